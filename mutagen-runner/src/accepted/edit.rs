//! Changing the list, which only `cargo mutagen accept` does.

use super::follow::Fingerprinter;
use super::format::one_line;
use super::{Acceptance, Accepted, Commented, Entry, FILE_NAME};
use crate::model::error::Result;
use crate::model::mutant::{Mutant, MutantId};
use crate::model::source::Source;
use std::collections::BTreeMap;
use std::path::Path;

impl Accepted {
    pub fn save(&self, workspace_root: &Path) -> Result<()> {
        crate::system::files::write_atomically(&workspace_root.join(FILE_NAME), self.to_string())
    }

    /// Replaces any entry of that id and keeps its comments, but a mutant that is harmless never
    /// becomes debt.
    pub fn insert(&mut self, mutant: &Mutant, source: &Source, acceptance: Acceptance) {
        let tidy = |reason: String| one_line_or(&reason, "(no reason)");
        let acceptance = match (acceptance, self.get(mutant)) {
            (Acceptance::Debt, Some(kept @ Acceptance::Harmless { .. })) => kept.clone(),
            (Acceptance::Debt, _) => Acceptance::Debt,
            (Acceptance::Harmless { reason }, _) => Acceptance::Harmless {
                reason: tidy(reason),
            },
            (Acceptance::Elsewhere { reason }, _) => Acceptance::Elsewhere {
                reason: tidy(reason),
            },
        };
        let comments = match self.entries.remove(&mutant.id) {
            Some(old) => old.comments,
            None => {
                let (old, new) = (source.slice(mutant.location), &mutant.replacement);
                vec![format!("# {} => {}", excerpt(old), excerpt(new))]
            }
        };
        let commented = Commented {
            comments,
            fingerprint: None,
            entry: Entry::new(mutant, acceptance),
        };
        self.entries.insert(mutant.id.clone(), commented);
    }

    /// Removes an entry with its comments.
    pub fn remove(&mut self, id: &MutantId) -> Option<Entry> {
        self.entries.remove(id).map(|commented| commented.entry)
    }

    /// Brings up to date the fingerprint of each entry that holds for one of these mutants.
    pub fn take_fingerprints<'a>(
        &mut self,
        mutants: impl IntoIterator<Item = &'a Mutant>,
        sources: &BTreeMap<String, Source>,
    ) {
        let mut fingerprinter = Fingerprinter::new(sources);
        for mutant in mutants {
            if self.get(mutant).is_some()
                && let Some(commented) = self.entries.get_mut(&mutant.id)
            {
                commented.fingerprint = fingerprinter.of(mutant);
            }
        }
    }
}

fn one_line_or(text: &str, if_blank: &str) -> String {
    match one_line(text) {
        line if line.is_empty() => if_blank.to_owned(),
        line => line,
    }
}

fn excerpt(code: &str) -> String {
    let code = one_line_or(code, "(nothing)");
    match code.char_indices().nth(50) {
        Some((cut, _)) => format!("{}...", &code[..cut]),
        None => code,
    }
}
