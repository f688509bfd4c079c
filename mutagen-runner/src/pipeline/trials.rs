//! Judges the mutants that are behind guards, all in the one build.

use super::Judging;
use super::ledger::{Need, Standing};
use super::planting::Planted;
use crate::build::plain::Plain;
use crate::error::Result;
use crate::judge::suite::Suite;
use crate::judge::{self, Activation, Effort, Judgement, Task};
use crate::listing::Subject;
use crate::sandbox::job::SandboxExecutor;
use crate::verdict::Cause;
use std::collections::HashSet;
use std::time::{Duration, Instant};

/// Up to this many mutants, the last run's killers are tried before the other tests are even run
/// clean.
const SMALL_SELECTION: usize = 200;

/// Gives the suites that judged. `building` takes the time that the doctests need.
pub fn judge(
    judging: &Judging,
    planted: &mut Planted,
    effort: &mut Effort,
    building: &mut Duration,
) -> Result<Vec<Suite>> {
    let waiting = || {
        judging
            .ledger
            .subjects(|standing| *standing == Standing::Guarded)
    };
    let mut suites = planted.builder.suites(&planted.built);
    if let Some(killers) = last_killers(judging, &waiting()) {
        run(
            judging,
            planted,
            &waiting(),
            &suites,
            Some(&killers),
            effort,
        )?;
        if waiting().is_empty() {
            judging.setup.site.observer.notice("the tests that detected these mutants last time still do, so no other test was run");
            return Ok(suites);
        }
    }

    let started = Instant::now();
    let doctests = planted.builder.doctests(&planted.built, &planted.snapshot);
    suites.extend(doctests.map_err(|error| judging.plain.blame(error, Plain::passes))?);
    *building += started.elapsed();
    // Even with every mutant settled by the build, the tests must pass.
    run(judging, planted, &waiting(), &suites, None, effort).map(|()| suites)
}

/// `None` unless there are few subjects, and each has one.
fn last_killers(judging: &Judging, subjects: &[Subject]) -> Option<HashSet<String>> {
    let config = judging.setup.config;
    let is_small = config.is_narrowed() && (1..=SMALL_SELECTION).contains(&subjects.len());
    let killers = subjects
        .iter()
        .map(|subject| judging.store.recall(&subject.mutant.id).last_killer);
    (is_small && !config.options.exhaustive).then(|| killers.collect())?
}

fn run(
    judging: &Judging,
    planted: &Planted,
    subjects: &[Subject],
    suites: &[Suite],
    only_tests: Option<&HashSet<String>>,
    effort: &mut Effort,
) -> Result<()> {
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
        subjects,
        suites,
        only_tests,
        activation: Activation::Guard,
        recall: &|subject| store.recall(&subject.mutant.id),
        uses_statics: &|subject| context.uses_statics(&subject.mutant),
        passes_plainly: &|| plain.passes(),
        deliver: &deliver,
    };
    let options = &setup.config.options;
    let mut executors = SandboxExecutor::all(&planted.builder.sandbox, options)?;
    judge::judge(&mut executors, &task, options, setup.site.observer, effort)
}
