//! A test's first run, with no mutant: what it needs in order to pass, and what it takes.

use super::executor::{Execution, Invocation, Mode};
use super::steadiness;
use super::test::{Memory, Needs, Test};
use super::worker::Worker;
use crate::model::error::{Result, fault};
use crate::system::process::Ending;
use std::time::Duration;

/// A failing test that is quicker than this is given more than one chance.
const QUICK: Duration = Duration::from_secs(2);
const CHANCES: u32 = 3;
/// What it takes to record one mutant, which a trial does not.
const RECORDING: Duration = Duration::from_micros(10);

/// Records a test, which may be idle for as long as `clock`. Gives its pass, or its first failure.
pub fn record(worker: &mut Worker, test: &Test, clock: Option<Duration>) -> Result<Execution> {
    let is_serial = worker
        .options
        .serial
        .iter()
        .any(|part| test.is_whole_binary() || test.name.contains(part));
    test.learn(|profile| profile.needs.is_alone |= is_serial);

    let tests = [test];
    let invocation = Invocation::new(&tests, Mode::Record);
    let mut first = worker.run(Invocation {
        clock,
        ..invocation
    })?;
    if let Ending::OutOfTime(busy) = first.ending {
        if steadiness::was_idle(busy, first.time) {
            first.output += &format!("\n(it was idle for {:.0?})", first.time);
            return Ok(first);
        }
        first = worker.run(invocation)?;
    }
    if first.passed() {
        learn_from(worker, test, &first)?;
        return Ok(first);
    }
    Ok(rescue(worker, test, &first)?.unwrap_or(first))
}

pub fn learn_from(worker: &Worker, test: &Test, pass: &Execution) -> Result<()> {
    if !pass.record.started && worker.executor.holds_guards(test.suite) {
        return Err(fault!(
            "the guards in {} never reported in, so nothing can be judged. `{}` must run the mutated \
             build, pass on the MUTAGEN_ variables, and let it write to the file in MUTAGEN_LOG",
            test.name,
            test.suite.launch.words[0].display()
        ));
    }
    test.tolerate(&pass.refused);
    test.learn(|profile| {
        profile.time = pass.time;
        profile.busy = pass
            .busy
            .saturating_sub(RECORDING * pass.record.sightings.len() as u32);
        profile.steps = pass.record.steps;
        profile.needs.is_alone |= pass.wrote && worker.executor.shares_files();
    });
    Ok(())
}

/// A pass in other conditions, or on another try.
struct Rescue {
    needs: Needs,
    pass: Execution,
    /// It came only after another failure in the same conditions.
    was_late: bool,
}

/// Looks for the strictest conditions in which a test that has just failed can pass.
fn rescue(worker: &mut Worker, test: &Test, failure: &Execution) -> Result<Option<Execution>> {
    worker.observer.detail(&format!(
        "{} failed with no mutant, and is tried again",
        test.name
    ));
    let (strictest, is_capped) = (test.profile().needs, worker.options.memory_cap.is_some());
    let chances = if failure.time < QUICK { CHANCES } else { 1 };
    let mut attempt = |memory| {
        pass_with(
            worker,
            test,
            Needs {
                memory,
                ..strictest
            },
            chances,
        )
    };
    let mut found = attempt(strictest.memory)?;
    // The loosest comes next, so that a test that is simply broken is soon given up.
    if found.is_none()
        && is_capped
        && let Some(loosest) = attempt(Memory::Uncapped)?
    {
        found = Some(attempt(Memory::SmallStacks)?.unwrap_or(loosest));
    }
    let Some(Rescue {
        needs,
        pass,
        was_late,
    }) = found
    else {
        return Ok(None);
    };

    test.learn(|profile| profile.needs = needs);
    learn_from(worker, test, &pass)?;
    if needs.memory == Memory::Uncapped {
        let name = &test.name;
        worker.observer.advise_setting(
            &format!("{name} needs more memory than the cap, so it runs without one"),
            "Raise `memory-cap` to cap it",
        );
    }
    if was_late || needs == strictest {
        steadiness::explain_failure(worker, test, was_late || strictest.is_alone)?;
    }
    Ok(Some(pass))
}

fn pass_with(
    worker: &mut Worker,
    test: &Test,
    needs: Needs,
    chances: u32,
) -> Result<Option<Rescue>> {
    let tests = [test];
    let invocation = Invocation {
        needs,
        ..Invocation::new(&tests, Mode::Record)
    };
    for chance in 0..chances {
        let pass = worker.run(invocation.alone())?;
        if pass.passed() {
            return Ok(Some(Rescue {
                needs,
                pass,
                was_late: chance > 0,
            }));
        }
    }
    Ok(None)
}
