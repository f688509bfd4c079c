//! Finds the tests that fail with no mutant: now and then, beside other jobs, or in one process with other tests.

use super::lab::{self, Bench, Mode, Order, Run};
use super::plan;
use super::suite;
use super::test::{Habits, Test, Trust};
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
        let failures = lab::on_each(benches, |bench| first_failure(bench, control(bench, &batch), REHEARSAL, 1..=8))?;
        let Some(failure) = failures.into_iter().flatten().next() else { continue };
        match (&batch[..], find_suspect(&batch, &failure)) {
            ([test], _) => explain_failure(&mut benches[0], test)?,
            (_, None) => batches.extend(batch.iter().map(|&test| vec![test])),
            (_, Some(suspect)) => {
                blame_in_batch(&mut benches[0], &batch, suspect)?;
                batches.push(batch.iter().copied().filter(|&test| !std::ptr::eq(test, suspect)).collect());
            }
        }
    }
    Ok(())
}

pub fn find_suspect<'t>(batch: &[&'t Test<'t>], run: &Run) -> Option<&'t Test<'t>> {
    let name = suite::suspect(&run.output)?;
    batch.iter().copied().find(|test| test.filter.as_deref() == Some(name))
}

/// The tests with no mutant, under the clock of a trial.
pub fn control<'a>(bench: &Bench, tests: &'a [&'a Test<'a>]) -> Order<'a> {
    Order { clock: Some(2 * plan::clock(tests, bench.lab.options)), ..Order::new(tests, Mode::Control) }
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
        order.tests.iter().for_each(|test| test.learn(|habits| habits.clean_passes += 1));
    }
    Ok(None)
}

fn blame_in_batch(bench: &mut Bench, batch: &[&Test], suspect: &Test) -> Result<()> {
    let (together, alone) = (control(bench, batch).alone(), [suspect]);
    let always_fails_together = !bench.run(together)?.passed() && !bench.run(together)?.passed();
    if !always_fails_together || first_failure(bench, control(bench, &alone).alone(), INQUIRY, 2..=20)?.is_some() {
        return explain_failure(bench, suspect);
    }
    suspect.learn(|habits| habits.needs_own_process = true);
    bench
        .lab
        .progress
        .notice(format!("{} fails in one process with other tests, so it gets a process of its own", suspect.name));
    Ok(())
}

/// Decides why a test failed with no mutant, by running it with nothing else running.
pub fn explain_failure(bench: &mut Bench, test: &Test) -> Result<()> {
    let (Habits { arrangement, trust, .. }, tests) = (test.habits(), [test]);
    let had_company = bench.lab.options.jobs > 1 && !arrangement.is_alone;
    let is_clash = had_company && first_failure(bench, control(bench, &tests).alone(), INQUIRY, 2..=30)?.is_none();
    let found = if is_clash { Trust::Doubted } else { Trust::Flaky };
    let is_news = test.learn(|habits| {
        habits.arrangement.is_alone = true;
        habits.trust == trust && std::mem::replace(&mut habits.trust, found) != found
    });
    if is_news {
        let (name, filter) = (&test.name, test.filter.as_ref().unwrap_or(&test.name));
        bench.lab.progress.notice(match found {
            Trust::Flaky => format!("{name} is flaky: it sometimes fails with no mutant, so it judges nothing"),
            _ => format!(
                "{name} clashes with other jobs, perhaps over a file or a port, so it runs alone. \
                 Set `serial = [{filter:?}]`, or have it use MUTAGEN_JOB"
            ),
        });
    }
    Ok(())
}
