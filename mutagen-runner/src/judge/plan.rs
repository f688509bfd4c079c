//! Names the tests that a mutant has still to meet, given what is known. It runs nothing.

use super::baseline::Baseline;
use super::facts::{Outcome, Shown};
use super::record::Infection;
use super::suite::Kind;
use super::test::{Test, Trust};
use super::{Activation, Task};
use crate::model::listing::Evidence;
use std::collections::HashMap;

/// Which code a test reaches can vary, so a mutant that never fired is tried this many times.
const TRIES_TO_FIRE: usize = 6;

/// How many mutants of one function each test has detected, by its name.
pub type Kills = HashMap<String, u32>;
/// A test's number, and what the mutant does in it.
pub type Candidate = (u32, Infection);

pub struct Plan<'a> {
    pub task: &'a Task<'a>,
    pub baseline: &'a Baseline<'a>,
    /// The tests that every mutant meets, if the record is not to be relied on.
    everything: Option<Vec<u32>>,
    judges_by_name: HashMap<&'a str, u32>,
}

impl<'a> Plan<'a> {
    pub fn new(task: &'a Task<'a>, baseline: &'a Baseline<'a>) -> Self {
        let wholes = || baseline.binaries.iter().map(|binary| binary.whole);
        let judges = || baseline.judges.iter().copied().chain(wholes());
        let is_apart = |test: &u32| !baseline.binaries.iter().any(|it| it.members.contains(test));
        let is_blind = task.options.exhaustive || task.activation == Activation::Build;
        let named = |number| (&*baseline.test(number).name, number);
        Plan {
            task,
            baseline,
            everything: is_blind.then(|| judges().filter(is_apart).collect()),
            judges_by_name: judges().map(named).collect(),
        }
    }

    /// The test of this name, if it still exists and runs.
    pub fn judge(&self, name: &str) -> Option<&'a Test<'a>> {
        Some(self.baseline.test(*self.judges_by_name.get(name)?))
    }

    /// The tests that could detect the subject by running it.
    pub fn candidates(&self, subject: usize) -> Vec<Candidate> {
        let Some(everything) = &self.everything else {
            let reaching = self.baseline.coverage[subject].tests.iter().copied();
            return Vec::from_iter(reaching.filter(|it| self.could_detect(subject, it.1)));
        };
        let file = &self.task.subjects[subject].mutant.file;
        let may_reach = |number: &&u32| self.baseline.test(**number).suite.may_reach(file);
        let tests = everything.iter().filter(may_reach);
        tests.map(|&number| (number, Infection::Unknown)).collect()
    }

    fn could_detect(&self, subject: usize, infection: Infection) -> bool {
        infection != Infection::Same || self.task.subjects[subject].evidence != Evidence::Proof
    }

    /// The outcome that settles the subject. A kill stands only while each test that it needed is
    /// still a judge, and its killer is still trusted as it was and still reaches the mutant.
    pub fn decisive<'o>(&self, subject: usize, outcomes: &'o [Outcome]) -> Option<&'o Shown> {
        let stands = |outcome: &&Outcome| match &outcome.shown {
            Shown::Unbuilt(..) => true,
            Shown::Detected(detection) => {
                let numbers = outcome
                    .tests
                    .iter()
                    .map(|it| self.judges_by_name.get(&**it));
                let numbers = numbers.collect::<Option<Vec<_>>>().unwrap_or_default();
                let tests = [self.candidates(subject), self.wholes(subject, |_, _| true)].concat();
                numbers.first().is_some_and(|&&killer| {
                    let trust = self.baseline.test(killer).trust();
                    (trust == detection.trust && trust != Trust::Flaky)
                        && tests.iter().any(|(test, _)| *test == killer)
                })
            }
            _ => false,
        };
        outcomes.iter().find(stands).map(|outcome| &outcome.shown)
    }

    /// Whether a test that can still be trusted has run the mutant.
    pub fn has_fired(&self, outcomes: &[Outcome]) -> bool {
        let is_trusted = |name: &String| self.judge(name).is_some_and(|test| !test.is_flaky());
        outcomes.iter().any(|outcome| {
            matches!(outcome.shown, Shown::Passed { fired: true, .. })
                && outcome.tests.iter().any(is_trusted)
        })
    }

    /// Whether the subject's verdict follows. A plain edit must be built even if no test can reach it.
    pub fn is_settled(&self, subject: usize, outcomes: &[Outcome]) -> bool {
        let is_built = self.task.activation == Activation::Guard || !outcomes.is_empty();
        is_built && self.missing(subject, outcomes).is_empty()
    }

    /// The tests to run next.
    pub fn missing(&self, subject: usize, outcomes: &[Outcome]) -> Vec<Candidate> {
        if self.decisive(subject, outcomes).is_some() {
            return Vec::new();
        }
        // How often each test has met it, and whether that left something behind.
        let mut met = HashMap::<&str, (usize, bool)>::new();
        for outcome in outcomes {
            let (times, has_left) = match outcome.shown {
                Shown::Passed { left_state, .. } => (1, left_state),
                Shown::Refused(_) | Shown::Overflowed => (TRIES_TO_FIRE, false),
                Shown::Detected(_) | Shown::Unbuilt(..) => continue,
            };
            for test in &outcome.tests {
                let so_far = met.entry(test).or_default();
                *so_far = (so_far.0 + times, so_far.1 || has_left);
            }
        }
        let met = |test: u32| {
            let name = &*self.baseline.test(test).name;
            met.get(name).copied().unwrap_or_default()
        };
        let unmet = |mut tests: Vec<Candidate>, times: usize| {
            tests.retain(|&(test, _)| met(test).0 < times && !self.baseline.test(test).is_flaky());
            tests
        };

        let candidates = self.candidates(subject);
        let is_expected = !self.baseline.coverage[subject].tests.is_empty();
        let mut missing = unmet(candidates.clone(), 1);
        if missing.is_empty() && is_expected && !self.has_fired(outcomes) {
            missing = unmet(candidates.clone(), TRIES_TO_FIRE);
        }
        if missing.is_empty() {
            let may_linger = |members: &std::ops::Range<u32>, shares_state| {
                let mut own = candidates.iter().filter(|it| members.contains(&it.0));
                shares_state || own.any(|&(test, _)| met(test).1)
            };
            missing = unmet(self.wholes(subject, may_linger), 1);
        }
        missing
    }

    /// The binaries in which the subject may fail a test that does not run it, by way of a static or
    /// a file. `admits` is given the numbers of a binary's tests, and whether they share state.
    fn wholes(
        &self,
        subject: usize,
        admits: impl Fn(&std::ops::Range<u32>, bool) -> bool,
    ) -> Vec<Candidate> {
        let binaries = self.baseline.binaries.iter();
        let binaries = binaries.filter(|it| admits(&it.members, it.shares_state));
        binaries
            .filter_map(|binary| Some((binary.whole, *binary.reach.get(&subject)?)))
            .filter(|&(_, infection)| self.could_detect(subject, infection))
            .collect()
    }

    /// The last killer goes first, and doctests last. Between them go quick tests, and those that
    /// have detected other mutants of the function.
    pub fn best_first(
        &self,
        mut candidates: Vec<Candidate>,
        last_killer: Option<&str>,
        nearby: Option<&Kills>,
    ) -> Vec<&'a Test<'a>> {
        candidates.sort_by_cached_key(|&(number, infection)| {
            let test = self.baseline.test(number);
            let kills = nearby.and_then(|kills| kills.get(&test.name));
            (
                last_killer != Some(&test.name),
                test.suite.kind != Kind::Libtest,
                infection == Infection::Same,
                test.profile()
                    .time
                    .div_f32(likelihood_of_a_kill(kills.copied().unwrap_or(0))),
            )
        });
        let tests = candidates.into_iter();
        tests.map(|(test, _)| self.baseline.test(test)).collect()
    }
}

/// As a multiple of any other test's. It has a bound, since most tests that reach a mutant kill it, and
/// a slow test that has killed often should not go before them all.
fn likelihood_of_a_kill(earlier_kills: u32) -> f32 {
    4.0 - 3.0 / (1.0 + 2.0 * earlier_kills as f32)
}
