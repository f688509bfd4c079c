//! Finds the tests that fail with no mutant now and then, or beside other jobs.

use super::executor::{Execution, Invocation};
use super::test::{Test, Trust};
use super::worker::{self, Worker};
use super::{batches, trial};
use crate::model::error::Result;
use crate::model::event::Trouble;
use std::ops::RangeInclusive;
use std::time::Duration;

/// The repeats of a test may take this long, or this many times the test's own time if that is less.
const REHEARSAL: Duration = Duration::from_millis(25);
const REPEATS: u32 = 5;
/// A busy machine makes a test seem slower than it is, so small batches would mostly time their own start.
const BATCH: Duration = Duration::from_millis(100);
/// Tests that could clash must run at the same moment in each job.
const EXPOSED_BATCH: Duration = Duration::from_millis(5);
/// The time that explaining one failure may take.
const INQUIRY: Duration = Duration::from_secs(2);

/// Repeats the tests on every job at once, where that is cheap or they could clash with themselves.
/// Any other test is run again with no mutant when it first fails.
pub fn rehearse(workers: &mut [Worker], mut tests: Vec<&Test>) -> Result<()> {
    tests.retain(|test| {
        let profile = test.profile();
        let is_worthwhile = profile.is_exposed || profile.own_time() < REHEARSAL;
        is_worthwhile && profile.clean_passes == 0 && !test.is_flaky()
    });
    tests.sort_by_key(|test| test.profile().time);
    let (exposed, others): (Vec<_>, Vec<_>) = tests.iter().partition(|it| it.profile().is_exposed);
    let mut batches = batches::of(&others, std::iter::repeat(BATCH));
    batches.extend(batches::of(&exposed, std::iter::repeat(EXPOSED_BATCH)));
    while let Some(batch) = batches.pop() {
        let control = workers[0].control(&batch);
        let share = |test: &&Test| (REPEATS * test.profile().own_time()).min(REHEARSAL);
        let time = REHEARSAL.max(batch.iter().map(share).sum());
        let failures = worker::on_each(workers, |it| first_failure(it, control, time, 1..=8))?;
        let (worker, was_alone) = (&mut workers[0], control.needs.is_alone);
        let Some(failure) = failures.into_iter().flatten().next() else {
            batch
                .iter()
                .try_for_each(|test| worker.keep_profile(test))?;
            continue;
        };
        match (&batch[..], trial::find_suspect(&batch, &failure)) {
            ([test], _) => explain_failure(worker, test, was_alone)?,
            (_, None) => batches.extend(batch.iter().map(|&test| vec![test])),
            (_, Some(suspect)) => {
                if worker.run(control.alone())?.passed() {
                    explain_failure(worker, suspect, was_alone)?;
                } else {
                    suspect.learn(|profile| profile.needs_own_process = true);
                    batches.push(vec![suspect]);
                }
                batches.push(trial::without(&batch, suspect));
            }
        }
    }
    Ok(())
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

/// Decides why a test failed with no mutant. `was_alone` is about that run: another job may since
/// have learnt that the test must be alone.
pub fn explain_failure(worker: &mut Worker, test: &Test, was_alone: bool) -> Result<()> {
    let tests = [test];
    let control = worker.control(&tests).alone();
    let may_clash = !was_alone && worker.options.jobs > 1;
    let found = match may_clash && first_failure(worker, control, INQUIRY, 2..=30)?.is_none() {
        true => Trust::Doubted,
        false => Trust::Flaky,
    };
    let is_news = test.learn(|profile| {
        let before = profile.trust;
        (profile.needs.is_alone, profile.trust) = (true, before.max(found));
        found > before
    });
    let (name, filter) = (&test.name, test.filter.as_ref().unwrap_or(&test.name));
    match found {
        _ if !is_news => return Ok(()),
        Trust::Flaky => worker.observer.trouble(name, Trouble::Flaky),
        _ => worker
            .observer
            .trouble(name, Trouble::Clashes(filter.clone())),
    }
    worker.client.forget(name)
}
