//! Finds the tests that fail with no mutant: now and then, beside other jobs, or in one process with other tests.

use super::lab::{self, Bench, Mode, Order, Run};
use super::plan;
use super::suite;
use super::test::{Test, Trust};
use crate::error::Result;
use std::time::Duration;

/// The time that the repeats of one batch may take.
const REHEARSAL: Duration = Duration::from_millis(25);
/// The time that explaining one failure may take.
const INQUIRY: Duration = Duration::from_secs(2);

/// Runs the tests as trials will, in batches and on every job at once. The clean run does not show a test that
/// clashes with itself.
pub fn rehearse(benches: &mut [Bench], mut tests: Vec<&Test>) -> Result<()> {
    tests.retain(|test| test.habits().trust != Trust::Flaky);
    tests.sort_by_key(|test| test.habits().time);
    let mut batches = plan::batches(&tests, std::iter::repeat(REHEARSAL / 5));
    while let Some(batch) = batches.pop() {
        let order = control(&benches[0], &batch);
        let failures = lab::on_each(benches, |bench| {
            first_failure(bench, order, REHEARSAL, 1..=8)
        })?;
        let Some(failure) = failures.into_iter().flatten().next() else {
            continue;
        };
        match (&batch[..], find_suspect(&batch, &failure)) {
            ([test], _) => explain_failure(&mut benches[0], test, order.arrangement.is_alone)?,
            (_, None) => batches.extend(batch.iter().map(|&test| vec![test])),
            (_, Some(suspect)) => {
                blame_in_batch(&mut benches[0], &batch, suspect)?;
                batches.push(
                    batch
                        .iter()
                        .copied()
                        .filter(|&test| !std::ptr::eq(test, suspect))
                        .collect(),
                );
            }
        }
    }
    Ok(())
}

pub fn find_suspect<'t>(batch: &[&'t Test<'t>], run: &Run) -> Option<&'t Test<'t>> {
    let name = suite::suspect(&run.output)?;
    batch
        .iter()
        .copied()
        .find(|test| test.filter.as_deref() == Some(name))
}

/// The tests with no mutant, under the clock of a trial.
pub fn control<'a>(bench: &Bench, tests: &'a [&'a Test<'a>]) -> Order<'a> {
    Order {
        clock: Some(2 * plan::clock(tests, bench.lab.options)),
        ..Order::new(tests, Mode::Control)
    }
}

/// Repeats a run while there is time, within these bounds.
fn first_failure(
    bench: &mut Bench,
    order: Order,
    time: Duration,
    times: std::ops::RangeInclusive<u32>,
) -> Result<Option<Run>> {
    let mut spent = Duration::ZERO;
    for done in 0..*times.end() {
        if done >= *times.start() && spent > time {
            break;
        }
        let run = bench.run(order)?;
        if !run.passed() {
            return Ok(Some(run));
        }
        spent += run.time;
        order
            .tests
            .iter()
            .for_each(|test| test.learn(|habits| habits.clean_passes += 1));
    }
    Ok(None)
}

/// Whether a run that had a processor for only this much of its time was waiting for something else.
pub fn was_idle(used: Duration, time: Duration) -> bool {
    used < time / 50
}

/// Decides why a test failed with no mutant in one process with others.
fn blame_in_batch(bench: &mut Bench, batch: &[&Test], suspect: &Test) -> Result<()> {
    let together = control(bench, batch).alone();
    if bench.run(together)?.passed() || bench.run(together)?.passed() {
        return explain_failure(bench, suspect, suspect.habits().arrangement.is_alone);
    }
    if !always_passes_alone(bench, suspect)? {
        return explain_failure(bench, suspect, true);
    }
    suspect.learn(|habits| habits.needs_own_process = true);
    let notice = format!(
        "{} fails in one process with other tests, so it gets a process of its own",
        suspect.name
    );
    bench.lab.progress.notice(notice);
    Ok(())
}

fn always_passes_alone(bench: &mut Bench, test: &Test) -> Result<bool> {
    Ok(first_failure(bench, control(bench, &[test]).alone(), INQUIRY, 2..=30)?.is_none())
}

/// Decides why a test failed with no mutant. `was_alone` is about that run: another job may since have learnt that
/// the test must be alone.
pub fn explain_failure(bench: &mut Bench, test: &Test, was_alone: bool) -> Result<()> {
    let is_clash = !was_alone && bench.lab.options.jobs > 1 && always_passes_alone(bench, test)?;
    let found = if is_clash {
        Trust::Doubted
    } else {
        Trust::Flaky
    };
    let is_news = test.learn(|habits| {
        habits.arrangement.is_alone = true;
        let is_worse = found > habits.trust;
        if is_worse {
            habits.trust = found;
        }
        is_worse
    });
    if is_news {
        let (name, filter) = (&test.name, test.filter.as_ref().unwrap_or(&test.name));
        bench.lab.progress.notice(match found {
            Trust::Flaky => {
                format!("{name} is flaky: it sometimes fails with no mutant, so it judges nothing")
            }
            _ => format!(
                "{name} clashes with other jobs, perhaps over a file or a port, so it runs alone. \
                 Set `serial = [{filter:?}]`, or have it use MUTAGEN_JOB"
            ),
        });
    }
    Ok(())
}
