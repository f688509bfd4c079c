//! Finds the tests that fail with no mutant: now and then, beside other jobs, or in one process with
//! other tests.

use super::executor::{Execution, Invocation};
use super::test::{Test, Trust};
use super::worker::{self, Worker};
use super::{plan, suite};
use crate::model::error::Result;
use std::ops::RangeInclusive;
use std::time::Duration;

/// The time that the repeats of one batch may take.
const REHEARSAL: Duration = Duration::from_millis(25);
/// The time that explaining one failure may take.
const INQUIRY: Duration = Duration::from_secs(2);

/// Runs the tests as trials will, in batches and on every job at once. The clean run does not show
/// a test that clashes with itself.
pub fn rehearse(workers: &mut [Worker], mut tests: Vec<&Test>) -> Result<()> {
    tests.retain(|test| !test.is_flaky());
    tests.sort_by_key(|test| test.profile().time);
    let mut batches = plan::batches(&tests, std::iter::repeat(REHEARSAL / 5));
    while let Some(batch) = batches.pop() {
        let control = workers[0].control(&batch);
        let failures = worker::on_each(workers, |worker| {
            first_failure(worker, control, REHEARSAL, 1..=8)
        })?;
        let Some(failure) = failures.into_iter().flatten().next() else {
            continue;
        };
        match (&batch[..], find_suspect(&batch, &failure)) {
            ([test], _) => explain_failure(&mut workers[0], test, control.needs.is_alone)?,
            (_, None) => batches.extend(batch.iter().map(|&test| vec![test])),
            (_, Some(suspect)) => {
                blame_in_batch(&mut workers[0], &batch, suspect)?;
                batches.push(without(&batch, suspect));
            }
        }
    }
    Ok(())
}

/// The test of the batch that failed, or else was running last.
pub fn find_suspect<'t>(batch: &[&'t Test<'t>], execution: &Execution) -> Option<&'t Test<'t>> {
    let name = suite::suspect(&execution.output)?;
    batch
        .iter()
        .copied()
        .find(|test| test.filter.as_deref() == Some(name))
}

pub fn without<'t>(batch: &[&'t Test<'t>], one: &Test) -> Vec<&'t Test<'t>> {
    batch
        .iter()
        .copied()
        .filter(|&test| !std::ptr::eq(test, one))
        .collect()
}

/// Repeats a run while there is time, within these bounds.
fn first_failure(
    worker: &mut Worker,
    control: Invocation,
    time: Duration,
    times: RangeInclusive<u32>,
) -> Result<Option<Execution>> {
    let mut spent = Duration::ZERO;
    for done in 0..*times.end() {
        if done >= *times.start() && spent > time {
            break;
        }
        let execution = worker.run(control)?;
        if !execution.passed() {
            return Ok(Some(execution));
        }
        spent += execution.time;
        for test in control.tests {
            test.learn(|profile| profile.clean_passes += 1);
        }
    }
    Ok(None)
}

/// Whether a run that had a processor for only this much of its time was waiting for something else.
pub fn was_idle(busy: Duration, time: Duration) -> bool {
    busy < time / 50
}

/// Decides why a test failed with no mutant in one process with others.
fn blame_in_batch(worker: &mut Worker, batch: &[&Test], suspect: &Test) -> Result<()> {
    let together = worker.control(batch).alone();
    if worker.run(together)?.passed() || worker.run(together)?.passed() {
        return explain_failure(worker, suspect, suspect.profile().needs.is_alone);
    }
    if !always_passes_alone(worker, suspect)? {
        return explain_failure(worker, suspect, true);
    }
    suspect.learn(|profile| profile.needs_own_process = true);
    worker.observer.notice(&format!(
        "{} fails in one process with other tests, so it gets a process of its own",
        suspect.name
    ));
    Ok(())
}

fn always_passes_alone(worker: &mut Worker, test: &Test) -> Result<bool> {
    let tests = [test];
    let control = worker.control(&tests).alone();
    Ok(first_failure(worker, control, INQUIRY, 2..=30)?.is_none())
}

/// Decides why a test failed with no mutant. `was_alone` is about that run: another job may since
/// have learnt that the test must be alone.
pub fn explain_failure(worker: &mut Worker, test: &Test, was_alone: bool) -> Result<()> {
    let is_clash = !was_alone && worker.options.jobs > 1 && always_passes_alone(worker, test)?;
    let found = if is_clash {
        Trust::Doubted
    } else {
        Trust::Flaky
    };
    let is_news = test.learn(|profile| {
        profile.needs.is_alone = true;
        let is_worse = found > profile.trust;
        if is_worse {
            profile.trust = found;
        }
        is_worse
    });
    if is_news {
        let (name, filter) = (&test.name, test.filter.as_ref().unwrap_or(&test.name));
        match found {
            Trust::Flaky => worker.observer.notice(&format!(
                "{name} is flaky: it sometimes fails with no mutant, so it judges nothing"
            )),
            _ => worker.observer.advise_setting(
                &format!(
                    "{name} clashes with other jobs, perhaps over a file or a port, so it runs alone"
                ),
                &format!("Set `serial = [{filter:?}]`, or have it use MUTAGEN_JOB"),
            ),
        }
    }
    Ok(())
}
