//! The one policy that decides every verdict, for the command and the harness. It starts no process
//! itself, but asks an [`executor`].
//!
//! [`baseline`] records each test, [`sharing`] each binary whole, and [`steadiness`] finds the tests
//! that cannot be trusted. Then [`verdicts`] gives each mutant a [`trial`], as [`plan`] arranges it.

mod baseline;
mod cause;
mod clean_run;
pub mod executor;
mod forecast;
pub mod options;
mod plan;
pub mod record;
mod sharing;
mod steadiness;
pub mod suite;
pub mod test;
#[cfg(test)]
mod tests;
mod trial;
mod verdicts;
mod worker;

pub use forecast::Forecast;

use crate::model::error::Result;
use crate::model::event::{Event, Observer};
use crate::model::listing::Subject;
use crate::model::verdict::Verdict;
use crate::wording::counted;
use executor::Executor;
use options::Options;
use std::collections::{BTreeSet, HashSet};
use std::time::{Duration, Instant};
use suite::Suite;
use verdicts::Verdicts;
use worker::Worker;

/// The mutants to judge, and the tests to judge them with.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub subjects: &'a [Subject],
    pub suites: &'a [Suite],
    pub activation: Activation,
    /// The names of the only tests to run, if not all.
    pub only_tests: Option<&'a HashSet<String>>,
    /// Give up after the clean run, if trials would take longer than this.
    pub patience: Option<Forecast>,
    pub recall: &'a (dyn Fn(&Subject) -> Recollection + Sync),
    /// Whether the mutant's function names a static that can change.
    pub uses_statics: &'a (dyn Fn(&Subject) -> bool + Sync),
    /// Whether plain `cargo test` passes. It is asked only when a test fails with no mutant.
    pub passes_plainly: &'a (dyn Fn() -> Result<bool> + Sync),
    /// Gets each judgement as it is reached. A later one for the same mutant corrects the earlier.
    pub deliver: &'a (dyn Fn(&Subject, Judgement) -> Result<()> + Sync),
}

/// How the executors bring a mutant into play.
#[derive(Clone, Copy, PartialEq)]
pub enum Activation {
    Guard,
    /// It is built in as a plain edit, so nothing is known of which tests reach it.
    Build,
}

/// What earlier runs showed about a mutant.
#[derive(Default)]
pub struct Recollection {
    pub last_killer: Option<String>,
    /// That test's verdict, if nothing that it depends on has changed.
    pub detection: Option<Verdict>,
    /// The tests that passed with the mutant, and on which nothing has changed.
    pub passed: HashSet<String>,
}

/// A verdict, with what is worth remembering of how it was reached.
#[derive(Clone)]
pub struct Judgement {
    pub verdict: Verdict,
    /// No test had to run, thanks to the recollection.
    pub is_reused: bool,
    pub killer: Option<String>,
    /// The tests that passed with the mutant this time.
    pub passed: Vec<String>,
    /// The functions that ran, each by the id of its first guard.
    pub entered: BTreeSet<String>,
}

impl Judgement {
    pub fn of(verdict: Verdict) -> Judgement {
        Judgement {
            verdict,
            is_reused: false,
            killer: None,
            passed: Vec::new(),
            entered: BTreeSet::new(),
        }
    }
}

/// What judging took. It is filled in even if judging is cut short.
#[derive(Clone, Default)]
pub struct Effort {
    pub clean_run: Duration,
    pub trials: Duration,
    /// How many tests could judge.
    pub judges: usize,
    /// The functions that they ran, each by the id of its first guard.
    pub entered: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Judged {
    All,
    /// None, since that would take this much longer than the task's patience.
    TooSlow(Forecast),
}

pub fn judge(
    executors: &mut [impl Executor],
    task: &Task,
    options: &Options,
    observer: &dyn Observer,
    effort: &mut Effort,
) -> Result<Judged> {
    let mut workers: Vec<_> = executors
        .iter_mut()
        .map(|executor| Worker {
            executor,
            options,
            observer,
        })
        .collect();
    let started = Instant::now();
    let is_admitted = |name: &str| task.only_tests.is_none_or(|only| only.contains(name));
    let mut baseline = baseline::record(&mut workers, task, &is_admitted)?;
    if let Some(patience) = task.patience {
        let forecast = Verdicts::new(task, &baseline, &[], options.exhaustive).forecast();
        observer.detail(&format!("{forecast:.1?} of at most {patience:.1?}"));
        let excess = forecast.beyond(patience);
        if excess != Forecast::default() {
            effort.clean_run += started.elapsed();
            return Ok(Judged::TooSlow(excess));
        }
    }
    let binaries = match task.only_tests {
        None => sharing::examine(&mut workers, &mut baseline, task.subjects)?,
        Some(_) => Vec::new(),
    };
    let verdicts = Verdicts::new(task, &baseline, &binaries, options.exhaustive);
    let unmet = |(number, subject)| verdicts.unmet(number, &(task.recall)(subject));
    let needed: BTreeSet<u32> = task
        .subjects
        .iter()
        .enumerate()
        .flat_map(unmet)
        .map(|(test, _)| test)
        .collect();
    steadiness::rehearse(
        &mut workers,
        needed
            .into_iter()
            .map(|number| baseline.test(number))
            .collect(),
    )?;
    effort.clean_run += started.elapsed();
    effort.judges = baseline.judges.len();
    effort.entered = baseline.entered.clone();

    let mut waiting: Vec<usize> = (0..task.subjects.len()).collect();
    while !waiting.is_empty() {
        observer.stage(
            &format!("Judging {}", counted(waiting.len(), "mutant")),
            Some(waiting.len()),
        );
        let started = Instant::now();
        let judged = worker::share(&mut workers, &waiting, |worker, &number| {
            (task.deliver)(&task.subjects[number], verdicts.judge(worker, number)?)?;
            observer.on(Event::Step);
            Ok(())
        });
        effort.trials += started.elapsed();
        waiting = verdicts.take_doubtful_kills();
        // If the run ends here, no kill by a test that proved flaky may stand.
        for &number in &waiting {
            (task.deliver)(&task.subjects[number], Judgement::of(Verdict::not_run()))?;
        }
        judged?;
    }
    Ok(Judged::All)
}
