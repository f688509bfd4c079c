//! What runs of tests have shown. Verdicts follow from these facts and from nothing else.

use super::executor::Refusal;
use super::record::Sightings;
use super::test::{Profile, Trust};
use crate::model::mutant::MutantId;
use crate::model::verdict::Status;
use crate::sandbox::protocol::Contacts;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap};

/// Suites and tests are known by the names that reports give them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Fact {
    /// A suite, and the names by which libtest knows its tests.
    Listing(String, Vec<String>),
    Recording(String, Recording),
    /// What has been learnt of a test since its recording.
    Profile(String, Profile),
    Outcome(MutantId, Outcome),
}

/// A pass with no mutant.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recording {
    pub role: Role,
    pub profile: Profile,
    /// What was refused, and did not fail it.
    pub tolerated: Vec<Refusal>,
    pub sightings: Sightings,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Role {
    Judge,
    Ignored,
    /// A whole binary, with the ids of the mutants that its tests treat otherwise by themselves.
    Whole(Vec<String>),
    /// A whole binary that judges in place of its tests, since this one fails by itself.
    Inseparable(String),
}

/// One process's run with a mutant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// If one of them failed, it comes first.
    pub tests: Vec<String>,
    pub shown: Shown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shown {
    Passed {
        fired: bool,
        /// It may have left something for later tests to find, in a static or in a file.
        left_state: bool,
    },
    Detected(Detection),
    /// It failed after it was refused this.
    Refused(Refusal),
    /// It overflowed its stack by so little that the guards may be the cause.
    Overflowed,
    /// No test ran, since the edit has no build. This is the status, and the reason.
    Unbuilt(Status, String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Detection {
    pub status: Status,
    /// The test that failed, which may be one in a whole binary, and what it did.
    pub test: String,
    pub how: String,
    pub output: String,
    pub is_by_the_clock: bool,
    /// How far the test was trusted at the time.
    pub trust: Trust,
}

/// What a run was seen to depend on.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The keys of the functions that ran.
    pub entered: BTreeSet<String>,
    /// `None` where the system cannot observe them.
    pub contacts: Option<Contacts>,
}

impl Trace {
    /// Of something that depends only on the code.
    pub fn of_nothing() -> Trace {
        Trace {
            entered: BTreeSet::new(),
            contacts: Some(Contacts::default()),
        }
    }
}

/// The facts of earlier runs that still hold.
#[derive(Clone, Default)]
pub struct Facts {
    pub listings: HashMap<String, Vec<String>>,
    pub recordings: HashMap<String, Recording>,
    pub outcomes: HashMap<MutantId, Vec<Outcome>>,
    /// Only a hint about order, so it need not hold.
    pub last_killers: HashMap<MutantId, String>,
}

impl Facts {
    /// A later fact corrects an earlier one.
    pub fn add(&mut self, fact: Fact) {
        match fact {
            Fact::Listing(suite, tests) => _ = self.listings.insert(suite, tests),
            Fact::Recording(test, recording) => _ = self.recordings.insert(test, recording),
            Fact::Profile(test, profile) => {
                if let Some(recording) = self.recordings.get_mut(&test) {
                    recording.profile = profile;
                }
            }
            Fact::Outcome(mutant, outcome) => {
                let outcomes = self.outcomes.entry(mutant).or_default();
                outcomes.retain(|earlier| !outcome.corrects(earlier));
                outcomes.push(outcome);
            }
        }
    }
}

impl Fact {
    /// The tests that it is about.
    pub fn tests(&self) -> &[String] {
        match self {
            Fact::Listing(..) => &[],
            Fact::Recording(test, _) | Fact::Profile(test, _) => std::slice::from_ref(test),
            Fact::Outcome(_, outcome) => &outcome.tests,
        }
    }
}

impl Outcome {
    pub fn has_passed(&self) -> bool {
        matches!(self.shown, Shown::Passed { .. })
    }

    /// Where a clock or confinement decided, the next run may go otherwise with nothing changed.
    pub fn can_be_kept(&self) -> bool {
        match &self.shown {
            Shown::Detected(detection) => !detection.is_by_the_clock,
            Shown::Unbuilt(status, _) => *status != Status::Timeout,
            Shown::Refused(_) => false,
            Shown::Passed { .. } | Shown::Overflowed => true,
        }
    }

    /// A pass corrects a failure of the same tests. A failure overrules passes in any case.
    fn corrects(&self, earlier: &Outcome) -> bool {
        !earlier.has_passed() && earlier.tests.iter().all(|test| self.tests.contains(test))
    }
}
