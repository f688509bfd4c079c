//! The facts that runs in a workspace have learnt, each with the [`grounds`] that it was seen to
//! depend on. A fact holds for as long as the [`present`] has all its grounds.
//!
//! Nothing is ever marked as out of date, so the store is right wherever it came from: another
//! branch, another checkout or another machine.

mod code;
mod files;
mod grounds;
mod journal;
pub mod present;
pub mod results;
#[cfg(test)]
mod tests;

pub use grounds::{Change, Ground, Scope};

use crate::judge::Activation;
use crate::judge::facts::{Fact, Facts, Shown};
use crate::model::error::{Context, Result};
use crate::model::mutant::MutantId;
use journal::Journal;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;

/// The store keeps this many times the facts that one run has needed at most, and a few more.
const VERSIONS: usize = 4;
const SPARE_FACTS: usize = 10_000;

/// Which earlier facts may stand in for running a test.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reuse {
    Everything,
    /// Only those of a run that was stopped.
    Unfinished,
    /// Only those of runs with no mutant.
    CleanRuns,
    Nothing,
}

#[derive(Serialize, Deserialize)]
enum Entry {
    /// Facts refer to grounds by their order.
    Ground(Ground),
    Fact(Stored),
    /// Takes back the earlier facts about a test.
    Forget(String),
    /// A run has come to its end. None so far has needed more facts than this.
    Finished(usize),
}

#[derive(Clone, Serialize, Deserialize)]
struct Stored {
    activation: Activation,
    grounds: Vec<u32>,
    fact: Fact,
    /// It has held in this run, or was learnt in it.
    #[serde(skip)]
    is_in_use: bool,
}

pub struct Store(Mutex<Inner>);

struct Inner {
    journal: Journal,
    grounds: Vec<Ground>,
    numbers: HashMap<Ground, u32>,
    /// The oldest first.
    facts: Vec<Stored>,
    /// When the last run ended, there were this many. None has needed more than the other number.
    finished: usize,
    most_needed: usize,
    /// The grounds of each test's recording, which its profile shares.
    recorded: HashMap<String, Vec<u32>>,
}

/// What earlier runs have to offer.
#[derive(Default)]
pub struct Recalled {
    pub facts: Facts,
    /// What ended the latest outcome of each mutant whose latest no longer holds.
    pub changes: HashMap<MutantId, Change>,
    /// Some of the facts are from a run that was stopped.
    pub is_resumed: bool,
}

impl Store {
    /// With [`Reuse::Nothing`] it is emptied at once, so that a stopped run cannot resume into older facts.
    pub fn open(path: &Path, reuse: Reuse) -> Result<Store> {
        if reuse == Reuse::Nothing {
            crate::system::files::remove(path).cannot("remove", path)?;
        }
        let (journal, entries) = Journal::open(path)?;
        let mut inner = Inner::new(journal);
        entries.into_iter().for_each(|entry| inner.apply(entry));
        Ok(Store(Mutex::new(inner)))
    }

    /// `change` says how a ground differs from the present, if it does.
    pub fn recall(
        &self,
        activation: Activation,
        reuse: Reuse,
        change: impl Fn(&Ground) -> Option<Change>,
    ) -> Recalled {
        let inner = &mut *self.0.lock().unwrap();
        let (mut recalled, mut changes) = (Recalled::default(), vec![None; inner.grounds.len()]);
        let first = if reuse == Reuse::Unfinished {
            inner.finished
        } else {
            0
        };
        for (number, stored) in inner.facts.iter_mut().enumerate() {
            if let Fact::Outcome(mutant, outcome) = &stored.fact
                && let Shown::Detected(_) = outcome.shown
            {
                let killers = &mut recalled.facts.last_killers;
                killers.insert(mutant.clone(), outcome.tests[0].clone());
            }
            if stored.activation != activation || number < first {
                continue;
            }
            let found = stored.grounds.iter().find_map(|&it| {
                let known = &mut changes[it as usize];
                known
                    .get_or_insert_with(|| change(&inner.grounds[it as usize]))
                    .clone()
            });
            match (&stored.fact, &found) {
                (Fact::Outcome(mutant, _), Some(it)) => {
                    _ = recalled.changes.insert(mutant.clone(), it.clone())
                }
                (Fact::Recording(test, _), None) => {
                    _ = inner.recorded.insert(test.clone(), stored.grounds.clone())
                }
                _ => {}
            }
            if found.is_none() {
                recalled.is_resumed |=
                    number >= inner.finished && matches!(stored.fact, Fact::Outcome(..));
                recalled.facts.add(stored.fact.clone());
                stored.is_in_use = true;
            }
        }
        recalled
    }

    /// Gives the number by which facts refer to a ground.
    pub fn number(&self, ground: &Ground) -> Result<u32> {
        self.0.lock().unwrap().number(ground)
    }

    /// A profile takes the grounds of its test's recording, and is dropped if that was not kept.
    pub fn keep(&self, activation: Activation, fact: &Fact, mut grounds: Vec<u32>) -> Result<()> {
        let inner = &mut *self.0.lock().unwrap();
        match fact {
            Fact::Recording(test, _) => _ = inner.recorded.insert(test.clone(), grounds.clone()),
            Fact::Profile(test, _) => match inner.recorded.get(test) {
                Some(recorded) => grounds = recorded.clone(),
                None => return Ok(()),
            },
            _ => {}
        }
        inner.add(Entry::Fact(Stored {
            activation,
            grounds,
            fact: fact.clone(),
            is_in_use: true,
        }))
    }

    /// Whether a test's recording has such a ground, if there is one that holds.
    pub fn has_used(&self, test: &str, is_such: impl Fn(&Ground) -> bool) -> Option<bool> {
        let inner = self.0.lock().unwrap();
        let mut numbers = inner.recorded.get(test)?.iter();
        Some(numbers.any(|&it| is_such(&inner.grounds[it as usize])))
    }

    pub fn forget(&self, test: &str) -> Result<()> {
        self.0.lock().unwrap().add(Entry::Forget(test.to_owned()))
    }

    /// Marks the end of a run. If there are too many facts, the oldest that it did not use are dropped.
    pub fn finish(self) -> Result<()> {
        let mut inner = self.0.into_inner().unwrap();
        let used = inner.facts.iter().filter(|it| it.is_in_use).count();
        let needed = inner.most_needed.max(used);
        let room = VERSIONS * needed + SPARE_FACTS;
        if inner.facts.len() > room {
            let Inner {
                facts,
                grounds,
                journal,
                ..
            } = inner;
            let mut surplus = 0..facts.len() - room / 2;
            inner = Inner::new(journal.emptied()?);
            for mut stored in facts
                .into_iter()
                .filter(|it| it.is_in_use || surplus.next().is_none())
            {
                for ground in &mut stored.grounds {
                    *ground = inner.number(&grounds[*ground as usize])?;
                }
                inner.add(Entry::Fact(stored))?;
            }
        }
        match inner.finished == inner.facts.len() {
            true => Ok(()),
            false => inner.add(Entry::Finished(needed)),
        }
    }
}

impl Inner {
    fn new(journal: Journal) -> Inner {
        Inner {
            journal,
            grounds: Vec::new(),
            numbers: HashMap::new(),
            facts: Vec::new(),
            finished: 0,
            most_needed: 0,
            recorded: HashMap::new(),
        }
    }

    fn add(&mut self, entry: Entry) -> Result<()> {
        self.journal.add(&entry)?;
        self.apply(entry);
        Ok(())
    }

    fn apply(&mut self, entry: Entry) {
        match entry {
            Entry::Ground(ground) => {
                self.numbers
                    .insert(ground.clone(), self.grounds.len() as u32);
                self.grounds.push(ground);
            }
            Entry::Fact(fact) => self.facts.push(fact),
            Entry::Forget(test) => {
                let is_about = |it: &Stored| it.fact.tests().contains(&test);
                self.finished -= self.facts[..self.finished]
                    .iter()
                    .filter(|it| is_about(it))
                    .count();
                self.facts.retain(|it| !is_about(it));
                self.recorded.remove(&test);
            }
            Entry::Finished(needed) => {
                (self.finished, self.most_needed) = (self.facts.len(), needed)
            }
        }
    }

    fn number(&mut self, ground: &Ground) -> Result<u32> {
        if !self.numbers.contains_key(ground) {
            self.add(Entry::Ground(ground.clone()))?;
        }
        Ok(self.numbers[ground])
    }
}
