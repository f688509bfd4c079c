//! Measures the part of the trials' time that an optimised build could shorten.

use super::executor::Execution;
use super::test::Test;
use std::sync::Mutex;
use std::time::Duration;

/// What a step takes in a build with no optimisation, at most.
const STEP_NANOSECONDS: u64 = 200;
/// The time of a process that does nothing.
const OVERHEAD: Duration = Duration::from_millis(5);
const ONE_SURVIVOR_IN: u32 = 6;
/// The pace is believed once this share of the patience has been spent.
const SAMPLE: u32 = 4;

/// Processor time, over all jobs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Work {
    pub in_mutated_code: Duration,
    pub in_any_code: Duration,
}

pub struct Pace {
    patience: Option<Work>,
    /// What all the mutants are expected to take, in a unit of no meaning.
    weight: f64,
    so_far: Mutex<SoFar>,
}

#[derive(Default)]
struct SoFar {
    work: Work,
    weight: f64,
    excess: Option<Work>,
}

impl Pace {
    pub fn new(patience: Option<Work>, weight: f64) -> Pace {
        let so_far = Mutex::default();
        Pace {
            patience,
            weight,
            so_far,
        }
    }

    /// A mutant meets the quickest of its tests, and if it survives, all of them.
    pub fn weigh<'t>(tests: impl Iterator<Item = &'t Test<'t>>) -> f64 {
        let times = Vec::from_iter(tests.map(|test| test.profile().busy.max(OVERHEAD)));
        let quickest = times.iter().min().copied().unwrap_or_default();
        (quickest + times.iter().sum::<Duration>() / ONE_SURVIVOR_IN).as_secs_f64()
    }

    /// The tests are taken to be as busy as in their recordings, and a hang to be no quicker when optimised.
    pub fn count_run(&self, tests: &[&Test], execution: &Execution) {
        let profiles = tests.iter().map(|test| test.profile());
        let usual: Duration = profiles.map(|it| it.busy.saturating_sub(OVERHEAD)).sum();
        let working = usual.min(execution.time.saturating_sub(OVERHEAD));
        let stepping = Duration::from_nanos(execution.record.steps * STEP_NANOSECONDS);
        let work = &mut self.so_far.lock().unwrap().work;
        work.in_any_code += working;
        work.in_mutated_code += working.min(stepping);
    }

    pub fn count_mutant(&self, weight: f64) {
        let so_far = &mut *self.so_far.lock().unwrap();
        so_far.weight += weight;
        let left = ((self.weight - so_far.weight) / so_far.weight).max(0.0);
        let beyond = |spent: Duration, limit: Duration| match spent * SAMPLE >= limit {
            true => spent.mul_f64(left).saturating_sub(limit),
            false => Duration::ZERO,
        };
        let excess = self.patience.map(|limit| Work {
            in_mutated_code: beyond(so_far.work.in_mutated_code, limit.in_mutated_code),
            in_any_code: beyond(so_far.work.in_any_code, limit.in_any_code),
        });
        so_far.excess = so_far.excess.or(excess.filter(|it| *it != Work::default()));
    }

    /// By how much the mutants that are left would go beyond the patience, at this pace.
    pub fn excess(&self) -> Option<Work> {
        self.so_far.lock().unwrap().excess
    }
}
