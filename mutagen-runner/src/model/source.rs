//! Source text and positions in it.

use mutagen_syntax::protocol::{Point, Region};
use serde::{Deserialize, Serialize};
use std::ops::{Range, RangeInclusive};

/// Lines and columns count from 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// The end is exclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    pub start: Position,
    pub end: Position,
}

impl Location {
    pub fn contains(self, inner: Location) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }
}

impl From<Point> for Position {
    fn from(Point { line, column }: Point) -> Self {
        Position { line, column }
    }
}

impl From<Region> for Location {
    fn from(Region { start, end }: Region) -> Self {
        Location {
            start: start.into(),
            end: end.into(),
        }
    }
}

/// A file's text exactly as saved, with any byte-order mark and carriage returns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    text: String,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn new(text: String) -> Self {
        let line_starts = std::iter::once(0)
            .chain(text.match_indices('\n').map(|(at, _)| at + 1))
            .collect();
        Source { text, line_starts }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The place of one of rustc's positions, which leave out a byte-order mark.
    pub fn counting_mark(&self, Position { line, column }: Position) -> Position {
        let column = column + u32::from(line == 1 && self.text.starts_with('\u{feff}'));
        Position { line, column }
    }

    /// The byte offset of a position. One past the end of its line or of the file is held at that end.
    pub fn offset(&self, at: Position) -> usize {
        let Some(&start) = self.line_starts.get((at.line as usize).saturating_sub(1)) else {
            return self.text.len();
        };
        let line = &self.text[start
            ..self
                .line_starts
                .get(at.line.max(1) as usize)
                .map_or(self.text.len(), |next| next - 1)];
        let mut rest = line.chars();
        (at.column as usize)
            .checked_sub(2)
            .map(|before| rest.nth(before));
        start + line.len() - rest.as_str().len()
    }

    pub fn range(&self, location: Location) -> Range<usize> {
        let start = self.offset(location.start);
        start..self.offset(location.end).max(start)
    }

    pub fn slice(&self, location: Location) -> &str {
        &self.text[self.range(location)]
    }

    pub fn lines(&self, lines: RangeInclusive<u32>) -> &str {
        let [start, end] =
            [*lines.start(), lines.end() + 1].map(|line| Position { line, column: 1 });
        self.slice(Location { start, end })
    }

    /// The whole text, with `replacement` in place of `location`.
    pub fn edited(&self, location: Location, replacement: &str) -> String {
        let Range { start, end } = self.range(location);
        [&self.text[..start], replacement, &self.text[end..]].concat()
    }
}
