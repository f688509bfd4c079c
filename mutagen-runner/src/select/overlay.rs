//! A file's text with the runner's attributes added, on the lines that it already has.

use super::outline::Anchor;
use crate::model::source::{Position, Source};
use mutagen_syntax::attribute::{export_text, overlay_text};
use mutagen_syntax::protocol::Request;

pub struct Overlay {
    pub source: Source,
    /// It is the root of a crate that exports a mutated macro.
    pub exports_runtime: bool,
    /// In order.
    insertions: Vec<Insertion>,
}

struct Insertion {
    /// As rustc counts, which leaves out a byte-order mark.
    at: Position,
    text: String,
    /// The text that assumes nothing about the rest of the workspace.
    cautious: String,
}

impl Overlay {
    pub fn new(source: Source) -> Self {
        Overlay {
            source,
            exports_runtime: false,
            insertions: Vec::new(),
        }
    }

    pub fn add(&mut self, at: Position, item: &Anchor, mut request: Request) {
        let attribute = |request: &Request| {
            let attribute = overlay_text(request);
            match item.place.conditions.join(", ").replace('\n', " ") {
                none if none.is_empty() => format!("#[{attribute}]"),
                conditions => format!("#[cfg_attr(all({conditions}), {attribute})]"),
            }
        };
        let text = attribute(&request);
        request.unevaluated.clear();
        let cautious = match item.defines {
            Some(_) => String::new(),
            None => attribute(&request),
        };
        self.insertions.push(Insertion { at, text, cautious });
    }

    /// Keeps every `const fn` as it is, and every macro that is defined outside a function or an
    /// inline module. Says whether that changes anything.
    pub fn be_cautious(&mut self) -> bool {
        let before = self.text();
        for insertion in &mut self.insertions {
            insertion.text = insertion.cautious.clone();
        }
        self.text() != before
    }

    /// Adds text that [`Overlay::be_cautious`] takes out again.
    pub fn add_probes(&mut self, probes: impl Iterator<Item = (Position, String)>) {
        let cautious = String::new;
        self.insertions.extend(probes.map(|(at, text)| Insertion {
            at,
            text,
            cautious: cautious(),
        }));
        self.insertions.sort_by_key(|it| it.at);
    }

    /// Adds code, with no line break in it, at a byte offset in the text after any byte-order mark.
    pub fn insert(&mut self, offset: usize, text: String) {
        let before = &self.source.text().trim_start_matches('\u{feff}')[..offset];
        let last_line = before.rsplit('\n').next().unwrap_or_default();
        let at = Position {
            line: before.matches('\n').count() as u32 + 1,
            column: last_line.chars().count() as u32 + 1,
        };
        let place = self.insertions.partition_point(|it| it.at < at);
        let cautious = text.clone();
        self.insertions
            .insert(place, Insertion { at, text, cautious });
    }

    pub fn text(&self) -> String {
        let (original, mut text, mut from) = (self.source.text(), String::new(), 0);
        for insertion in &self.insertions {
            let to = self.source.offset(self.source.counting_mark(insertion.at));
            text.extend([&original[from..to], &insertion.text]);
            from = to;
        }
        text += &original[from..];
        if self.exports_runtime {
            text.extend(["\n", &export_text()]);
        }
        text
    }

    /// Where a position in [`Overlay::text`] is without the attributes.
    pub fn unshift(&self, mut compiled: Position) -> Position {
        let first = self
            .insertions
            .partition_point(|it| it.at.line < compiled.line);
        for Insertion { at, text, .. } in &self.insertions[first..] {
            if at.line > compiled.line || at.column >= compiled.column {
                break;
            }
            compiled.column = compiled.column.saturating_sub(text.chars().count() as u32);
        }
        compiled
    }
}
