//! The one policy that decides every verdict, for the command and the harness. It starts no process
//! itself, but asks an [`executor`].
//!
//! [`facts`] are what runs of tests have shown. The [`baseline`] has those of runs with no mutant.
//! For each mutant, [`plan`] names the tests whose outcome is missing, a [`trial`] runs them, and
//! [`verdicts`] says what follows.

pub mod appraisal;
mod baseline;
mod batches;
mod cause;
mod clean_run;
pub mod executor;
pub mod facts;
pub mod options;
mod pace;
pub mod plainly;
mod plan;
pub mod record;
mod rounds;
mod sharing;
mod steadiness;
pub mod suite;
pub mod test;
#[cfg(test)]
mod tests;
mod trial;
mod verdicts;
mod worker;

pub use pace::Work;

use crate::model::error::Result;
use crate::model::event::Observer;
use crate::model::listing::Subject;
use crate::model::verdict::Verdict;
use appraisal::Appraisal;
use executor::Executor;
use facts::{Fact, Facts, Trace};
use options::Options;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};
use suite::Suite;
use test::Test;
use worker::Worker;

/// The mutants to judge, and the tests to judge them with.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    /// Every mutant that the tests can meet, since their recordings serve later runs too.
    pub subjects: &'a [Subject],
    /// The numbers of those that need a verdict.
    pub wanted: &'a [usize],
    pub suites: &'a [Suite],
    pub activation: Activation,
    pub options: &'a Options,
    /// Give up once the trials that are left would compute for longer than this.
    pub patience: Option<Work>,
}

/// How the executors bring a mutant into play.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Activation {
    Guard,
    /// It is built in as a plain edit, so nothing is known of which tests reach it.
    Build,
}

/// Whoever asks for the verdicts.
pub trait Client: Sync {
    /// A later verdict for the same mutant corrects the earlier.
    fn deliver(&self, subject: &Subject, verdict: Verdict, origin: Origin);

    /// Whether plain `cargo test` passes, if that can be known. It is asked only after a failure.
    fn passes_plainly(&self) -> Result<Option<bool>>;

    /// Whether one of these functions may leave something in its process for later tests to find.
    fn keeps_state(&self, entered: &BTreeSet<String>) -> bool;

    /// Whether a test that has been recorded is to judge.
    fn admits(&self, _: &Test) -> bool {
        true
    }

    /// Asks for what each test contributes, besides the verdicts.
    fn appraisal(&self) -> Option<&Appraisal> {
        None
    }

    /// Takes each new fact that a later run may use.
    fn keep(&self, _: &Suite, _: &Fact, _: &Trace) -> Result<()> {
        Ok(())
    }

    /// Takes back all the facts about a test that has proved unsteady.
    fn forget(&self, _test: &str) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    New,
    /// No test had to run for it, thanks to earlier runs.
    Reused,
}

/// What judging took. It is filled in even if judging is cut short.
#[derive(Clone, Default)]
pub struct Effort {
    pub clean_run: Duration,
    pub trials: Duration,
    /// How many tests could judge.
    pub judges: usize,
    /// The keys of the functions that ran in this run's recordings.
    pub entered: BTreeSet<String>,
    /// Some test may have started another program.
    pub starts_programs: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Completion {
    Done,
    /// The mutants that are left would take this much longer than the task's patience.
    TooSlow(Work),
}

pub fn judge(
    executors: &mut [impl Executor],
    task: &Task,
    mut known: Facts,
    client: &dyn Client,
    observer: &dyn Observer,
    effort: &mut Effort,
) -> Result<Completion> {
    let worker = |executor| Worker {
        executor,
        options: task.options,
        client,
        observer,
    };
    let executors = executors.iter_mut().map(|it| it as &mut dyn Executor);
    let mut workers: Vec<_> = executors.map(worker).collect();

    let started = Instant::now();
    let baseline = baseline::complete(&mut workers, task, &mut known);
    effort.clean_run += started.elapsed();
    let mut baseline = baseline?;
    baseline.keep_only(|test| client.admits(test));
    effort.judges = baseline.judges.len();
    effort.entered = baseline.entered.clone();
    effort.starts_programs |= baseline.tests.iter().any(|it| it.profile().starts_programs);

    rounds::run(&mut workers, task, &baseline, known, effort)
}
