//! A test's first run, with no mutant: what it needs in order to pass, and what it takes.

use super::executor::{Execution, Invocation, Mode};
use super::facts::{Fact, Recording, Role};
use super::steadiness;
use super::test::{Needs, Profile, Test, Trust};
use super::worker::Worker;
use crate::model::error::{Result, fault};
use crate::model::event::Trouble;
use crate::system::process::Ending;
use std::time::Duration;

/// A failing test that is quicker than this is given more than one chance.
const QUICK: Duration = Duration::from_secs(2);
const CHANCES: u32 = 3;

/// Records a test, which may be idle for as long as `clock`. Gives its pass, or its first failure.
pub fn record(worker: &mut Worker, test: &Test, clock: Option<Duration>) -> Result<Execution> {
    let mut serial = worker.options.serial.iter();
    let is_serial = serial.any(|part| test.is_whole_binary() || test.name.contains(part));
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
    match first.passed() {
        true => Ok(first),
        false => Ok(rescue(worker, test, &first)?.unwrap_or(first)),
    }
}

/// Looks for conditions in which a test that has just failed can pass.
fn rescue(worker: &mut Worker, test: &Test, failure: &Execution) -> Result<Option<Execution>> {
    let detail = format!("{} failed with no mutant, and is tried again", test.name);
    worker.observer.detail(&detail);
    let (tests, before) = ([test], test.profile().needs);
    let (mut needs, mut chances) = (before, if failure.time < QUICK { CHANCES } else { 1 });
    let (mut failures, mut last) = (0, None);
    while chances > 0 {
        let failure: &Execution = last.as_ref().unwrap_or(failure);
        let looser = Needs {
            is_uncapped: needs.is_uncapped || failure.ending == Ending::OutOfMemory,
            has_large_stack: needs.has_large_stack || failure.overflowed_stack(),
            ..needs
        };
        if looser == needs {
            (failures, chances) = (failures + 1, chances - 1);
        }
        needs = looser;
        let invocation = Invocation {
            needs,
            ..Invocation::new(&tests, Mode::Record)
        };
        let again = worker.run(invocation.alone())?;
        if again.passed() {
            test.learn(|profile| (profile.needs, profile.time) = (needs, again.time));
            if failures > 0 {
                steadiness::explain_failure(worker, test, failures > 1 || before.is_alone)?;
            }
            return Ok(Some(again));
        }
        last = Some(again);
    }
    Ok(None)
}

/// Learns from a test's pass, and makes a fact of it.
pub fn keep(worker: &Worker, test: &Test, role: Role, pass: Execution) -> Result<Recording> {
    if !pass.record.started && worker.executor.holds_guards(test.suite) {
        return Err(fault!(
            "the guards in {} never reported in, so nothing can be judged. `{}` must run the mutated \
             build, pass on the MUTAGEN_ variables, and let it write to the file in MUTAGEN_LOG",
            test.name,
            test.suite.launch.words[0].display()
        ));
    }
    test.learn(|profile| {
        (profile.time, profile.busy) = (pass.time, pass.busy);
        (profile.steps, profile.pattern) = (pass.record.steps, pass.record.pattern());
        profile.needs.is_alone |= pass.wrote && worker.executor.shares_files();
        profile.is_exposed = pass.is_exposed;
        profile.starts_programs = pass
            .trace
            .contacts
            .as_ref()
            .is_none_or(|it| it.started_program);
    });
    let recording = Recording {
        role,
        profile: test.profile(),
        tolerated: pass.refused,
        sightings: pass.record.encoded_sightings(),
    };
    recall(worker, test, &recording);
    let fact = Fact::Recording(test.name.clone(), recording);
    if test.trust() == Trust::Steady {
        worker.client.keep(test.suite, &fact, &pass.trace)?;
    }
    let Fact::Recording(_, recording) = fact else {
        unreachable!("it was just made")
    };
    Ok(recording)
}

/// Takes in what a recording says of its test, and tells the user what is unusual.
pub fn recall(worker: &Worker, test: &Test, recording: &Recording) {
    let (name, profile) = (&test.name, recording.profile);
    // How many jobs there are may have changed since its rehearsal.
    let clean_passes = if profile.is_exposed {
        0
    } else {
        profile.clean_passes
    };
    test.learn(|known| {
        *known = Profile {
            clean_passes,
            ..profile
        }
    });
    test.tolerate(&recording.tolerated);
    if profile.needs.is_uncapped && !matches!(recording.role, Role::Whole(_)) {
        worker.observer.trouble(name, Trouble::NeedsMemory);
    }
    if let Role::Inseparable(member) = &recording.role {
        worker
            .observer
            .trouble(member, Trouble::Inseparable(name.clone()));
    }
    if profile.varies {
        worker.observer.trouble(name, Trouble::Varies);
    }
}
