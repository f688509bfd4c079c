//! Judges the mutants that are behind guards, all in the one build.

use super::Judging;
use super::ledger::{Need, Standing};
use super::planting::Planted;
use crate::build::plain::Plain;
use crate::build::plan::{Crates, Style};
use crate::judge::suite::Suite;
use crate::judge::{self, Activation, Effort, Forecast, Judged, Judgement, Task};
use crate::model::error::{Error, Result};
use crate::model::listing::Subject;
use crate::model::verdict::Cause;
use crate::sandbox::job::SandboxExecutor;
use std::collections::HashSet;
use std::time::{Duration, Instant};

/// Up to this many mutants, the last run's killers are tried before the other tests are even run
/// clean.
const SMALL_SELECTION: usize = 200;

/// An optimised build takes about this many times as long as a quick one, and must save more.
const OPTIMISING: u32 = 4;
/// What optimising a package is taken to cost, since its last build may have been long ago.
const DEPENDENCY: Duration = Duration::from_secs(4);
/// Starting cargo again, and another clean run.
const SWITCHING: Duration = Duration::from_secs(3);

/// One go at the mutants that are waiting.
#[derive(Clone, Copy)]
enum Round<'a> {
    /// With only the tests of these names.
    Killers(&'a HashSet<String>),
    /// It is given up if trials would take longer than this.
    Quick(Option<Forecast>),
    /// It is given up if a test fails with no mutant.
    Optimised,
}

/// Gives the suites that judged. `building` takes the time of any further builds.
pub fn judge(
    judging: &Judging,
    planted: &mut Planted,
    effort: &mut Effort,
    building: &mut Duration,
) -> Result<Vec<Suite>> {
    let observer = judging.setup.site.observer;
    let binaries = planted.builder.suites(&planted.built);
    if let Some(killers) = last_killers(judging) {
        run(
            judging,
            planted,
            &binaries,
            Round::Killers(&killers),
            effort,
        )?;
        if waiting(judging).is_empty() {
            observer.notice("the tests that detected these mutants last time still do, so no other test was run");
            return Ok(binaries);
        }
    }

    let doctests = timed(building, || {
        planted.builder.doctests(&planted.built, &planted.snapshot)
    });
    let doctests = doctests.map_err(|error| judging.plain.blame(error, Plain::passes))?;
    let mut judge_in = |planted: &Planted, round| {
        let suites = [planted.builder.suites(&planted.built), doctests.clone()].concat();
        Ok((run(judging, planted, &suites, round, effort)?, suites))
    };
    // Even with every mutant settled by the build, the tests must pass.
    let crates = match judge_in(planted, Round::Quick(patience(judging, planted)))? {
        (Judged::All, suites) => return Ok(suites),
        (Judged::TooSlow(excess), _) if excess.in_any_code > excess.in_mutated_code => Crates::All,
        (Judged::TooSlow(_), _) => Crates::Members,
    };
    observer.stage("Building again, optimised, since the tests are slow", None);
    let built = timed(building, || planted.build_again(Style::Optimised(crates)));
    let judged = match built.and_then(|()| judge_in(planted, Round::Optimised)) {
        Err(Error::BrokenProject(failure)) => {
            observer.detail(&format!(
                "the optimised build is of no use, since {failure}"
            ));
            timed(building, || planted.build_again(Style::Quick))?;
            judge_in(planted, Round::Quick(None))
        }
        judged => judged,
    };
    judged.map(|(_, suites)| suites)
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let (started, result) = (Instant::now(), work());
    *total += started.elapsed();
    result
}

fn waiting(judging: &Judging) -> Vec<Subject> {
    judging
        .ledger
        .subjects(|standing| *standing == Standing::Guarded)
}

/// The time in trials from which an optimised build would pay, if one may be made.
fn patience(judging: &Judging, planted: &Planted) -> Option<Forecast> {
    let config = judging.setup.config;
    let is_free = config.test_command.is_none()
        && !config.options.exhaustive
        && planted.builder.style() == Style::Quick;
    let compiling = planted.built.unoptimised_time().filter(|_| is_free)?;
    let members = OPTIMISING * compiling + SWITCHING;
    let all = members + DEPENDENCY * planted.built.stamps.len() as u32;
    Some(Forecast {
        in_mutated_code: members,
        in_any_code: all,
    })
}

/// `None` unless there are few subjects, and each has one.
fn last_killers(judging: &Judging) -> Option<HashSet<String>> {
    let (config, subjects) = (judging.setup.config, waiting(judging));
    let is_small = config.is_narrowed() && (1..=SMALL_SELECTION).contains(&subjects.len());
    let killers = subjects
        .iter()
        .map(|subject| judging.store.recall(&subject.mutant.id).last_killer);
    (is_small && !config.options.exhaustive).then(|| killers.collect())?
}

fn run(
    judging: &Judging,
    planted: &Planted,
    suites: &[Suite],
    round: Round,
    effort: &mut Effort,
) -> Result<Judged> {
    let (only_tests, patience) = match round {
        Round::Killers(names) => (Some(names), None),
        Round::Quick(patience) => (None, patience),
        Round::Optimised => (None, None),
    };
    let Judging {
        setup,
        ledger,
        store,
        context,
        plain,
    } = judging;
    let at_build_time = setup.config.workspace.running_at_build_time();
    let deliver = |Subject { mutant, .. }: &Subject, judgement: Judgement| {
        let verdict = judgement.verdict.clone();
        let is_correction = verdict.cause == Some(Cause::NotRun);
        // Some of the tests can show that a mutant is detected, and nothing else.
        let is_open = is_correction || only_tests.is_some() && !verdict.status.is_detected();
        let may_run_in_rustc = at_build_time.contains(&planted.selection.owners[&mutant.file]);
        let standing = match verdict {
            _ if is_open => Standing::Guarded,
            _ if may_run_in_rustc && verdict.status.is_undetected() => {
                Standing::NeedsBuild(Need::RunsInBuild)
            }
            _ if judgement.is_reused => Standing::Reused(verdict),
            _ => Standing::Judged(verdict),
        };
        let is_rebuilt =
            matches!(standing, Standing::NeedsBuild(_)) && store.rebuilt(&mutant.id).is_some();
        ledger.set(&mutant.id, standing);
        if is_correction || !(is_open || is_rebuilt) {
            store.keep(&mutant.id, &judgement, context.ran(&judgement.entered))?;
        }
        Ok(())
    };
    let task = Task {
        subjects: &waiting(judging),
        suites,
        only_tests,
        patience,
        activation: Activation::Guard,
        recall: &|subject| store.recall(&subject.mutant.id),
        uses_statics: &|subject| context.uses_statics(&subject.mutant),
        passes_plainly: &|| Ok(!matches!(round, Round::Optimised) && plain.passes()?),
        deliver: &deliver,
    };
    let options = &setup.config.options;
    let mut executors = SandboxExecutor::all(&planted.builder.sandbox, options)?;
    judge::judge(&mut executors, &task, options, setup.site.observer, effort)
}
