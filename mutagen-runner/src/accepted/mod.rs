//! The accepted list: undetected mutants that the user has set aside, in a file meant for version
//! control.

#[cfg(feature = "cli")]
mod edit;
pub mod follow;
mod format;
#[cfg(all(test, feature = "cli"))]
mod tests;

use crate::model::error::{Context, Result};
use crate::model::mutant::{Mutant, MutantId};
use follow::Fingerprint;
use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::Path;

pub const FILE_NAME: &str = "mutagen-accepted.txt";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Accepted {
    /// The comments above the version line.
    header: Vec<String>,
    entries: BTreeMap<MutantId, Commented>,
    /// The comments below the last entry.
    footer: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Commented {
    comments: Vec<String>,
    fingerprint: Option<Fingerprint>,
    entry: Entry,
}

/// `id` and `twins` name the mutant. `file`, `function` and `operator` say where it was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub id: MutantId,
    pub twins: u32,
    pub file: String,
    pub function: String,
    pub operator: String,
    pub acceptance: Acceptance,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Acceptance {
    /// Needs no test, and is left out of the score.
    Harmless { reason: String },
    /// Counts in the score, but fails no run.
    Debt,
    /// A test that the light harness cannot run detects it. All else takes no notice of this, and
    /// so fails if that test is lost.
    Elsewhere { reason: String },
}

impl Entry {
    pub fn new(mutant: &Mutant, acceptance: Acceptance) -> Entry {
        Entry {
            id: mutant.id.clone(),
            twins: mutant.twins,
            file: format::field(&mutant.file),
            function: format::field(&mutant.function),
            operator: format::field(&mutant.operator),
            acceptance,
        }
    }
}

impl Accepted {
    /// With no file, the list is empty.
    pub fn load(workspace_root: &Path) -> Result<Accepted> {
        let path = workspace_root.join(FILE_NAME);
        match std::fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Accepted::default()),
            text => format::parse(&text.cannot("read", &path)?, &path),
        }
    }

    /// An entry holds only while the number of twins does, or else its id may have moved to
    /// another twin.
    pub fn get(&self, mutant: &Mutant) -> Option<&Acceptance> {
        let entry = &self.entries.get(&mutant.id)?.entry;
        (entry.twins == mutant.twins).then_some(&entry.acceptance)
    }

    /// For the light harness: what is detected elsewhere needs no test here.
    pub fn waive_detected_elsewhere(&mut self) {
        for Commented { entry, .. } in self.entries.values_mut() {
            if let Acceptance::Elsewhere { reason } = entry.acceptance.clone() {
                entry.acceptance = Acceptance::Harmless { reason };
            }
        }
    }

    /// In order of id.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values().map(|commented| &commented.entry)
    }

    /// The entries that hold for none of these mutants.
    pub fn unmatched(&self, mutants: &[Mutant]) -> Vec<&Entry> {
        let present: BTreeSet<_> = mutants.iter().map(|it| (&it.id, it.twins)).collect();
        let is_unmatched = |entry: &&Entry| !present.contains(&(&entry.id, entry.twins));
        self.entries().filter(is_unmatched).collect()
    }
}
