//! Shares tests out among processes, and sets the limits of each.

use super::options::Options;
use super::test::Test;
use std::collections::HashMap;
use std::time::Duration;

/// The most that it can cost to start a test binary.
const STARTING: Duration = Duration::from_millis(10);
/// The least that a test in a batch costs.
const LEAST: Duration = Duration::from_micros(80);
/// The length of a batch's names. Windows takes no command line of over 32,767 characters.
const LONGEST_NAMES: usize = 24_000;
/// How many times the clean run's time, and steps, a trial may take on top of the floor.
pub const TIME_FACTOR: u32 = 5;
const STEP_FACTOR: u64 = 20;

/// What each test of a binary spent on starting it, going by their times. A test in a batch does not pay that.
pub fn starting_time(mut times: Vec<Duration>) -> Duration {
    times.sort_unstable();
    times
        .get(times.len() / 3)
        .map_or(Duration::ZERO, |&typical| typical.min(STARTING))
}

/// The best test alone, and then ever more time for each process.
pub fn growing() -> impl Iterator<Item = Duration> {
    let later = std::iter::successors(Some(Duration::from_millis(5)), |time| {
        time.checked_mul(3).or(Some(*time))
    });
    std::iter::once(Duration::ZERO).chain(later)
}

/// Shares the tests out among processes, which keep the order of their first tests. Each takes one of `allowances`.
pub fn of<'t>(
    tests: &[&'t Test<'t>],
    mut allowances: impl Iterator<Item = Duration>,
) -> Vec<Vec<&'t Test<'t>>> {
    let mut batches: Vec<(Vec<&Test>, Duration, usize)> = Vec::new();
    let mut open = HashMap::<_, usize>::new();
    for &test in tests {
        let (group, cost) = (test.group(), test.profile().own_time().max(LEAST));
        let length = test.filter.as_ref().map_or(0, |name| name.len() + 3);
        match group.and_then(|group| batches.get_mut(*open.get(&group)?)) {
            Some((batch, left, names)) if cost <= *left && *names + length <= LONGEST_NAMES => {
                *names += length;
                batch.push(test);
                *left -= cost;
            }
            _ => {
                open.extend(group.map(|group| (group, batches.len())));
                batches.push((
                    vec![test],
                    allowances.next().unwrap_or_default().saturating_sub(cost),
                    length,
                ));
            }
        }
    }
    batches.into_iter().map(|(batch, ..)| batch).collect()
}

fn clean_time(tests: &[&Test]) -> Duration {
    tests.iter().map(|test| test.profile().time).sum()
}

pub fn clock(tests: &[&Test], options: &Options) -> Duration {
    options.timeout + TIME_FACTOR * clean_time(tests)
}

/// How long the tests may go without a step before the others get their turn.
pub fn patience(tests: &[&Test]) -> Duration {
    Duration::from_millis(100)
        + TIME_FACTOR
            * tests
                .iter()
                .map(|test| test.profile().time)
                .max()
                .unwrap_or_default()
}

/// When to begin asking whether the tests can ever go on. A process outside may yet wake them, as it
/// did in the clean run, so they get several times as long as that took.
pub fn deadlock_time(tests: &[&Test], options: &Options) -> Option<Duration> {
    (!options.exhaustive).then(|| Duration::from_millis(40) + TIME_FACTOR * clean_time(tests))
}

/// For each thread, and so for each test.
pub fn budget(tests: &[&Test], options: &Options) -> Option<u64> {
    let most = tests
        .iter()
        .map(|test| test.profile().steps)
        .max()
        .unwrap_or_default();
    options
        .step_budget
        .filter(|_| !options.exhaustive)
        .map(|floor| floor.saturating_add(STEP_FACTOR * most))
}

#[cfg(test)]
mod tests {
    use super::super::suite::Suite;
    use super::*;

    fn suite() -> Suite {
        Suite::example("src/lib.rs")
    }

    fn taking<'a>(suite: &'a Suite, name: &str, milliseconds: u64) -> Test<'a> {
        let test = Test::new(suite, Some(name));
        test.learn(|profile| {
            (profile.time, profile.steps) = (Duration::from_millis(milliseconds), 10 * milliseconds)
        });
        test
    }

    fn names(tests: &[Test]) -> Vec<String> {
        let batches = of(&tests.iter().collect::<Vec<_>>(), growing());
        batches
            .iter()
            .map(|batch| batch.iter().flat_map(|test| test.filter.clone()).collect())
            .collect()
    }

    #[test]
    fn the_best_test_runs_alone_and_later_batches_grow() {
        let suite = suite();
        let tests = [("a", 1), ("b", 2), ("c", 3), ("d", 1), ("e", 14), ("f", 1)]
            .map(|(name, time)| taking(&suite, name, time));
        assert_eq!(names(&tests), ["a", "bc", "de", "f"]);
    }

    #[test]
    fn starting_takes_what_the_quicker_tests_take_up_to_a_limit() {
        let starting = |times: &[u64]| {
            starting_time(times.iter().copied().map(Duration::from_millis).collect())
        };
        assert_eq!(starting(&[900, 3, 2, 1, 40, 4]), Duration::from_millis(3));
        assert_eq!(starting(&[900, 800]), STARTING);
        assert_eq!(starting(&[]), Duration::ZERO);
    }

    #[test]
    fn only_tests_of_one_suite_with_the_same_needs_share_a_process() {
        let (one, other) = (suite(), suite());
        let tests = [
            (&one, "a"),
            (&one, "b"),
            (&other, "c"),
            (&one, "d"),
            (&one, "e"),
            (&one, "f"),
        ]
        .map(|(suite, name)| taking(suite, name, 1));
        tests[3].learn(|profile| profile.needs.is_alone = true);
        tests[4].learn(|profile| profile.needs_own_process = true);
        assert_eq!(names(&tests), ["a", "bf", "c", "d", "e"]);
    }

    #[test]
    fn limits_are_a_floor_and_a_multiple_of_the_clean_run() {
        let (suite, options) = (
            suite(),
            Options {
                timeout: Duration::from_secs(1),
                step_budget: Some(7),
                ..Options::default()
            },
        );
        let tests = [&taking(&suite, "a", 10), &taking(&suite, "b", 30)];
        assert_eq!(clock(&tests, &options), Duration::from_millis(1200));
        assert_eq!(patience(&tests), Duration::from_millis(250));
        assert_eq!(
            deadlock_time(&tests, &options),
            Some(Duration::from_millis(240))
        );
        assert_eq!(budget(&tests, &options), Some(6007));
        assert_eq!(
            budget(
                &tests,
                &Options {
                    exhaustive: true,
                    ..options
                }
            ),
            None
        );
    }

    #[test]
    fn the_largest_step_budget_does_not_wrap_round() {
        let options = Options {
            step_budget: Some(u64::MAX),
            ..Options::default()
        };
        assert_eq!(
            budget(&[&taking(&suite(), "a", 1)], &options),
            Some(u64::MAX)
        );
    }

    #[test]
    fn a_batch_fits_on_a_command_line() {
        let suite = suite();
        let test = taking(&suite, &"a".repeat(997), 0);
        let batches = of(&[&test; 25], std::iter::repeat(Duration::MAX));
        assert_eq!(batches.iter().map(Vec::len).collect::<Vec<_>>(), [24, 1]);
    }
}
