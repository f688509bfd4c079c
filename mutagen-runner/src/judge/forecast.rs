//! How much of the trials' time an optimised build could shorten, going by the clean run.

use super::test::{Profile, Test};
use std::time::Duration;

/// What a step takes in a build with no optimisation, at most.
const STEP_NANOSECONDS: u64 = 200;
/// The processor time of a process that does nothing.
const OVERHEAD: Duration = Duration::from_millis(3);
const ONE_SURVIVOR_IN: u32 = 6;

/// Processor time, over all jobs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Forecast {
    pub in_mutated_code: Duration,
    pub in_any_code: Duration,
}

impl Forecast {
    /// Adds a mutant. It meets the quickest of its tests, and if it survives, all of them.
    pub fn add<'t>(&mut self, tests: impl Iterator<Item = &'t Test<'t>>) {
        let profiles: Vec<Profile> = tests.map(Test::profile).collect();
        let likely = |time: &dyn Fn(&Profile) -> Duration| {
            let quickest = profiles.iter().map(time).min().unwrap_or_default();
            quickest + profiles.iter().map(time).sum::<Duration>() / ONE_SURVIVOR_IN
        };
        let working = |test: &Profile| test.busy.saturating_sub(OVERHEAD);
        let stepping = |test: &Profile| Duration::from_nanos(test.steps * STEP_NANOSECONDS);
        self.in_any_code += likely(&working);
        self.in_mutated_code += likely(&|test| working(test).min(stepping(test)));
    }

    /// By how much each time is longer than the limit's.
    pub fn beyond(self, limit: Forecast) -> Forecast {
        Forecast {
            in_mutated_code: self.in_mutated_code.saturating_sub(limit.in_mutated_code),
            in_any_code: self.in_any_code.saturating_sub(limit.in_any_code),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::suite::Suite;
    use super::*;

    #[test]
    fn a_test_that_does_no_work_leaves_nothing_to_shorten() {
        let (suite, mut forecast) = (Suite::example("lib"), Forecast::default());
        forecast.add([&Test::new(&suite, Some("idle"))].into_iter());
        assert_eq!(forecast, Forecast::default());
    }

    #[test]
    fn a_time_within_the_limit_is_not_beyond_it() {
        let of = |mutated, any| Forecast {
            in_mutated_code: Duration::from_secs(mutated),
            in_any_code: Duration::from_secs(any),
        };
        assert_eq!(of(1, 9).beyond(of(2, 5)), of(0, 4));
        assert_eq!(of(3, 4).beyond(of(2, 5)), of(1, 0));
    }
}
