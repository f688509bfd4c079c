//! A file's text with the runner's attributes added, on the lines that it already has.

use super::outline::Anchor;
use crate::source::{Position, Source};
use cargo_metadata::Edition;
use mutagen_syntax::attribute::overlay_text;
use mutagen_syntax::protocol::{FunctionKey, Request};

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
        chosen: Vec<FunctionKey>,
        edition: Edition,
    ) {
        let request = Request {
            file: file.to_owned(),
            scope: item.scope.clone(),
            chosen,
            operators: item.operators.clone(),
            captures_whole_variables: edition < Edition::E2021,
        };
        let attribute = overlay_text(&request, edition == Edition::E2015);
        let conditions = item.conditions.join(", ");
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
            let to = self.source.offset(self.source.counting_mark(*at));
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
