//! A file's text with the runner's attributes added, on the lines that it already has.

use super::outline::Anchor;
use crate::source::{Position, Source};
use cargo_metadata::Edition;

pub struct Overlay {
    pub source: Source,
    /// In order. Positions are rustc's, which leave out a byte-order mark.
    insertions: Vec<(Position, String)>,
}

impl Overlay {
    pub fn new(source: Source) -> Self {
        Overlay {
            source,
            insertions: Vec::new(),
        }
    }

    /// Has the macro mutate these of the item's functions.
    pub fn add(
        &mut self,
        at: Position,
        file: &str,
        item: &Anchor,
        chosen: &[&str],
        edition: Edition,
    ) {
        let root = if edition == Edition::E2015 { "" } else { "::" };
        let (scope, chosen, conditions) = (
            item.scope.join("::"),
            chosen.join(" "),
            item.conditions.join(", "),
        );
        let attribute = format!(
            "{root}__mutagen::__private::overlay({file:?} {scope:?} {chosen:?} {})",
            item.mark
        );
        let text = if conditions.is_empty() {
            format!("#[{attribute}]")
        } else {
            format!("#[cfg_attr(all({conditions}), {attribute})]")
        };
        self.insertions.push((at, text.replace('\n', " ")));
    }

    pub fn text(&self) -> String {
        let (original, mut text, mut from) = (self.source.text(), String::new(), 0);
        for (at, attribute) in &self.insertions {
            let column = at.column + u32::from(at.line == 1 && original.starts_with('\u{feff}'));
            let to = self.source.offset(Position { column, ..*at });
            text.extend([&original[from..to], attribute]);
            from = to;
        }
        text + &original[from..]
    }

    /// Where a position in [`Overlay::text`] is without the attributes.
    pub fn unshift(&self, mut compiled: Position) -> Position {
        let first = self
            .insertions
            .partition_point(|(at, _)| at.line < compiled.line);
        for (at, attribute) in &self.insertions[first..] {
            if at.line > compiled.line || at.column >= compiled.column {
                break;
            }
            compiled.column = compiled
                .column
                .saturating_sub(attribute.chars().count() as u32);
        }
        compiled
    }
}
