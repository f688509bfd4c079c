//! A mutant as a short hunk of a unified diff, for reading. `patch` writes one for git.

use crate::model::mutant::Mutant;
use crate::model::source::Source;

/// Lines of context on each side of a change.
const CONTEXT: usize = 1;

pub struct Hunk<'a> {
    /// The number of its first line.
    pub first: usize,
    pub before: Vec<&'a str>,
    pub removed: Vec<&'a str>,
    pub added: Vec<String>,
    pub after: Vec<&'a str>,
}

impl<'a> Hunk<'a> {
    pub fn of(mutant: &Mutant, source: &'a Source) -> Self {
        let (text, range) = (source.text(), source.range(mutant.location));
        let start = text[..range.start].rfind('\n').map_or(0, |at| at + 1);
        let line_end = text[range.end..].find('\n');
        let end = line_end.map_or(text.len(), |at| range.end + at + 1);
        let (prefix, suffix) = (&text[start..range.start], &text[range.end..end]);
        let mut edited = [prefix, &mutant.replacement, suffix].concat();
        if edited.trim().is_empty() {
            edited.clear();
        }

        let mut before: Vec<&str> = text[..start].lines().rev().take(CONTEXT).collect();
        before.reverse();
        let mut hunk = Hunk {
            first: (mutant.location.start.line as usize).saturating_sub(before.len()),
            before,
            removed: text[start..end].lines().collect(),
            added: edited.lines().map(String::from).collect(),
            after: text[end..].lines().take(CONTEXT).collect(),
        };
        hunk.narrow();
        hunk
    }

    /// Turns the lines that both sides begin with into context, so that the change is at the top.
    fn narrow(&mut self) {
        let pairs = self.removed.iter().zip(&self.added);
        let shared = pairs.take_while(|(old, new)| old == new).count();
        self.before.extend(self.removed.drain(..shared));
        self.added.drain(..shared);
        let spare = self.before.len().saturating_sub(CONTEXT);
        self.before.drain(..spare);
        self.first += spare;
    }
}
