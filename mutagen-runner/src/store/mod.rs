//! What the runs in a workspace have learnt about each mutant, and how much of it still holds.
//!
//! A result is kept with the [`state`] in which it was reached and the bodies that ran for it. It is
//! reused while none of those has changed.

pub mod context;
mod journal;
mod state;
#[cfg(test)]
mod tests;
pub mod worklist;

pub use state::Ran;

use crate::judge::{Judgement, Recollection};
use crate::model::error::Result;
use crate::model::mutant::MutantId;
use crate::model::verdict::{Status, Verdict};
use crate::system::digest::digest;
use journal::Journal;
use serde::{Deserialize, Serialize};
use state::{Edits, State};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::Mutex;

/// Which earlier results may stand in for running a test.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reuse {
    Everything,
    /// Only those of a run that was stopped.
    Unfinished,
    Nothing,
}

#[derive(Serialize, Deserialize)]
enum Entry {
    State(u64, State),
    Mutant(MutantId, Memory),
    /// A run has come to its end.
    Finished,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Memory {
    /// Only ever a hint about order.
    killer: Option<String>,
    was_detected: Option<bool>,
    results: Vec<Remembered>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Remembered {
    state: u64,
    ran: Ran,
    result: Shown,
}

#[derive(Clone, Serialize, Deserialize)]
enum Shown {
    /// By the killer.
    Detected(Verdict),
    Passed(Vec<String>),
    /// The verdict of a build of its own, which may depend on anything.
    Rebuilt(Verdict),
}

pub struct Store {
    state: u64,
    /// By earlier state, for those from which anything may still hold.
    edits: HashMap<u64, Edits>,
    /// As this run found them.
    earlier: BTreeMap<MutantId, Memory>,
    /// The mutants that were judged since a run last came to its end.
    unfinished: HashSet<MutantId>,
    reuse: Reuse,
    journal: Mutex<Journal>,
}

impl Store {
    pub fn open(path: &Path, now: &State, reuse: Reuse) -> Result<Store> {
        let (mut states, mut earlier, mut unfinished) =
            (BTreeMap::new(), BTreeMap::new(), HashSet::new());
        for entry in journal::read(path) {
            match entry {
                Entry::State(id, state) => _ = states.insert(id, state),
                Entry::Finished => unfinished.clear(),
                Entry::Mutant(id, memory) => {
                    unfinished.insert(id.clone());
                    earlier.insert(id, memory);
                }
            }
        }
        let results = earlier.values().flat_map(|memory: &Memory| &memory.results);
        let used: HashSet<u64> = results.map(|result| result.state).collect();
        states.retain(|id, _| used.contains(id));
        let edits = states
            .iter()
            .filter_map(|(id, then)| Some((*id, now.edits_since(then)?)))
            .collect();
        let state = digest(now);
        states.insert(state, now.clone());

        let mutants = |is_unfinished: bool| {
            let unfinished = &unfinished;
            let these = earlier
                .iter()
                .filter(move |(id, _)| unfinished.contains(*id) == is_unfinished);
            these.map(|(id, memory)| Entry::Mutant(id.clone(), memory.clone()))
        };
        let entries = states
            .into_iter()
            .map(|(id, state)| Entry::State(id, state));
        let entries = entries
            .chain(mutants(false))
            .chain([Entry::Finished])
            .chain(mutants(true));
        let journal = Mutex::new(Journal::start(path.to_owned(), entries)?);
        Ok(Store {
            state,
            edits,
            earlier,
            unfinished,
            reuse,
            journal,
        })
    }

    /// The results that may be reused, each without the tests that have changed.
    fn holding(&self, id: &MutantId) -> Vec<Remembered> {
        let may_reuse = match self.reuse {
            Reuse::Everything => true,
            Reuse::Unfinished => self.unfinished.contains(id),
            Reuse::Nothing => false,
        };
        let Some(memory) = self.earlier.get(id).filter(|_| may_reuse) else {
            return Vec::new();
        };
        let holding = |old: &Remembered| {
            let edits = self
                .edits
                .get(&old.state)
                .filter(|edits| edits.spare_bodies(&old.ran))?;
            let mut kept = old.clone();
            let holds = match &mut kept.result {
                Shown::Detected(_) => edits.spare_test(memory.killer.as_ref()?),
                Shown::Rebuilt(_) => edits.are_none(),
                Shown::Passed(tests) => {
                    tests.retain(|test| edits.spare_test(test));
                    !tests.is_empty()
                }
            };
            holds.then_some(kept)
        };
        memory.results.iter().filter_map(holding).collect()
    }

    pub fn recall(&self, id: &MutantId) -> Recollection {
        let last_killer = self
            .earlier
            .get(id)
            .and_then(|memory| memory.killer.clone());
        let mut recalled = Recollection {
            last_killer,
            ..Recollection::default()
        };
        for Remembered { result, .. } in self.holding(id) {
            match result {
                Shown::Detected(verdict) => recalled.detection = Some(verdict),
                Shown::Passed(tests) => recalled.passed.extend(tests),
                Shown::Rebuilt(_) => {}
            }
        }
        recalled
    }

    pub fn rebuilt(&self, id: &MutantId) -> Option<Verdict> {
        self.holding(id)
            .into_iter()
            .find_map(|remembered| match remembered.result {
                Shown::Rebuilt(verdict) => Some(verdict),
                _ => None,
            })
    }

    /// Whether a stopped run left a result for it that still holds.
    pub fn resumes(&self, id: &MutantId) -> bool {
        self.unfinished.contains(id) && !self.holding(id).is_empty()
    }

    /// By the last run that judged it.
    pub fn was_detected(&self, id: &MutantId) -> Option<bool> {
        self.earlier.get(id)?.was_detected
    }

    /// Keeps what the trials of a guarded mutant showed.
    pub fn keep(&self, id: &MutantId, judgement: &Judgement, ran: Ran) -> Result<()> {
        if judgement.is_reused && self.was_detected(id) == Some(judgement.killer.is_some()) {
            return Ok(());
        }
        let (verdict, mut results) = (&judgement.verdict, self.holding(id));
        results.retain(|old| {
            verdict.status.is_undetected() && !matches!(old.result, Shown::Detected(_))
        });
        let result = match judgement.killer {
            Some(_) => Some(Shown::Detected(verdict.clone())),
            None if judgement.passed.is_empty() || !verdict.status.is_undetected() => None,
            None => Some(Shown::Passed(judgement.passed.clone())),
        };
        results.extend(result.map(|result| Remembered {
            state: self.state,
            ran,
            result,
        }));
        self.add(id, judgement, results)
    }

    pub fn keep_rebuilt(&self, id: &MutantId, judgement: &Judgement) -> Result<()> {
        let is_judged = !matches!(
            judgement.verdict.status,
            Status::Pending | Status::RuntimeError
        );
        let result = is_judged.then(|| Shown::Rebuilt(judgement.verdict.clone()));
        let result = result.map(|result| Remembered {
            state: self.state,
            ran: Ran::Unknown,
            result,
        });
        self.add(id, judgement, result.into_iter().collect())
    }

    fn add(&self, id: &MutantId, judgement: &Judgement, results: Vec<Remembered>) -> Result<()> {
        let status = judgement.verdict.status;
        let is_judged = status.is_detected() || status.is_undetected();
        let was_detected = if is_judged {
            Some(status.is_detected())
        } else {
            self.was_detected(id)
        };
        let memory = Memory {
            killer: judgement.killer.clone(),
            was_detected,
            results,
        };
        self.journal
            .lock()
            .unwrap()
            .add(&Entry::Mutant(id.clone(), memory))
    }

    pub fn finish(&self) -> Result<()> {
        self.journal.lock().unwrap().add(&Entry::Finished)
    }
}
