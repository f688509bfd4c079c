//! Judges the mutants that are behind guards, all in the one build.

use super::client::RunClient;
use super::ledger::{Need, Standing};
use super::planting::Planted;
use crate::build::candidates::Planting;
use crate::build::plan::{Crates, Style};
use crate::judge::executor::{Invocation, Mode};
use crate::judge::facts::Facts;
use crate::judge::suite::Suite;
use crate::judge::test::Test;
use crate::judge::{self, Activation, Completion, Effort, Task, Work};
use crate::model::error::{Error, Result};
use crate::model::event::Stage;
use crate::model::listing::Subject;
use crate::sandbox::job::{Job, SandboxExecutor};
use std::time::{Duration, Instant};

/// An optimised build takes about this many times as long as a quick one, and must save more.
const OPTIMISING: u32 = 6;
/// What optimising a package is taken to cost, since its last build may have been long ago.
const DEPENDENCY: Duration = Duration::from_secs(4);
/// Starting cargo again, and running the tests once.
const SWITCHING: Duration = Duration::from_secs(2);

/// `building` takes the time of any further builds.
pub fn judge(
    client: RunClient,
    planted: &mut Planted,
    doctests: &[Suite],
    known: Facts,
    effort: &mut Effort,
    building: &mut Duration,
) -> Result<()> {
    let observer = client.setup.site.observer;
    let guarded = planted.candidates.entries.iter();
    let guarded = guarded.filter(|(_, planting)| *planting == Planting::Guarded);
    let subjects = &Vec::from_iter(guarded.map(|(subject, _)| subject.clone()));
    let mut run = |planted: &Planted, client: RunClient, known, patience| {
        let is_waiting = |&it: &usize| client.ledger.is_guarded(&subjects[it].mutant.id);
        let task = Task {
            subjects,
            wanted: &Vec::from_iter((0..subjects.len()).filter(is_waiting)),
            suites: &[&planted.builder.suites(&planted.built), doctests].concat(),
            activation: Activation::Guard,
            options: &client.setup.config.options,
            patience,
        };
        let mut executors = SandboxExecutor::all(&planted.builder.sandbox, task.options)?;
        judge::judge(&mut executors, &task, known, &client, observer, effort)
    };
    let mut build = |planted: &mut Planted, style| {
        let (started, result) = (Instant::now(), planted.build_again(style));
        *building += started.elapsed();
        result
    };

    // Even with every mutant settled by the build, the tests must pass.
    if let Completion::TooSlow(excess) = run(planted, client, known, patience(client, planted))? {
        observer.stage(Stage::BuildingOptimised);
        let is_in_dependencies = excess.in_any_code > excess.in_mutated_code;
        let crates = if is_in_dependencies {
            Crates::All
        } else {
            Crates::Members
        };
        let optimised = RunClient {
            is_optimised: true,
            ..client
        };
        let built = build(planted, Style::Optimised(crates)).and_then(|()| check(client, planted));
        match built.and_then(|()| run(planted, optimised, optimised.recall().facts, None)) {
            Err(Error::BrokenProject(failure)) => {
                observer.detail(&format!(
                    "the optimised build is of no use, since {failure}"
                ));
                build(planted, Style::Quick)?;
                run(planted, client, client.recall().facts, None)?
            }
            completion => completion?,
        };
    }

    if effort.starts_programs {
        doubt_macros(client, planted);
    }
    Ok(())
}

/// The recordings of the first build serve this one too, provided that its tests pass.
fn check(client: RunClient, planted: &Planted) -> Result<()> {
    let (sandbox, options) = (&planted.builder.sandbox, &client.setup.config.options);
    let mut job = Job::new(0, sandbox, options)?;
    for suite in planted.builder.suites(&planted.built) {
        let tests = [&Test::new(&suite, None)];
        let run = job.run(sandbox, &suite, Invocation::new(&tests, Mode::Control))?;
        if !run.passed() {
            return Err(Error::BrokenProject(format!(
                "{} fails:\n{}",
                suite.name, run.output
            )));
        }
    }
    Ok(())
}

/// A test may have had a compiler run a procedural macro, in which no mutant is active.
fn doubt_macros(client: RunClient, planted: &Planted) {
    let at_build_time = client.setup.config.workspace.running_at_build_time();
    for (Subject { mutant, .. }, standing) in client.ledger.standings() {
        if at_build_time.contains(&planted.selection.owners[&mutant.file])
            && standing.verdict().status.is_undetected()
        {
            (client.ledger).set(&mutant.id, Standing::NeedsBuild(Need::Unsure));
        }
    }
}

/// The time in trials from which an optimised build would pay, if one may be made.
fn patience(client: RunClient, planted: &Planted) -> Option<Work> {
    let config = client.setup.config;
    let is_free = config.test_command.is_none()
        && !config.options.exhaustive
        && planted.builder.style() == Style::Quick;
    let compiling = planted.built.unoptimised_time().filter(|_| is_free)?;
    let members = OPTIMISING * compiling + SWITCHING;
    Some(Work {
        in_mutated_code: members,
        in_any_code: members + DEPENDENCY * planted.built.stamps.len() as u32,
    })
}
