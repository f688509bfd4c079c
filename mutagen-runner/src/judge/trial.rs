//! Runs tests against one mutant until one detects it, and makes sure that it was the mutant that
//! they detected.

use super::executor::{Execution, Invocation, Mode};
use super::test::{self, Test, Trust};
use super::worker::Worker;
use super::{plan, steadiness, suite};
use crate::model::error::Result;
use crate::model::mutant::MutantId;
use crate::model::verdict::{Status, Verdict};
use crate::system::process::Ending;
use std::collections::{BTreeSet, VecDeque};
use std::path::PathBuf;
use std::time::Duration;

/// This much of the end of a test's output goes into the report.
const REPORTED_OUTPUT: usize = 2000;

type Batch<'t> = Vec<&'t Test<'t>>;

pub struct Detection<'t> {
    pub test: &'t Test<'t>,
    pub verdict: Verdict,
}

/// What the runs with one mutant have shown so far.
pub struct Trial<'t> {
    mutant: &'t MutantId,
    /// The tests of each run in which the mutant fired.
    fired_in: Batch<'t>,
    /// The functions that ran, each by the id of its first guard.
    pub entered: BTreeSet<String>,
    /// The tests of each run that changed its workspace.
    pub writers: Batch<'t>,
    /// A test that failed after it was refused this write.
    pub refusal: Option<(&'t Test<'t>, PathBuf)>,
}

/// Batches still to run. Those that stall go to the back, and then get the whole clock.
struct Queue<'t> {
    fresh: VecDeque<Batch<'t>>,
    stalled: VecDeque<Batch<'t>>,
    /// How much more time may go on runs that stall.
    patience_left: Duration,
}

impl<'t> Queue<'t> {
    /// The next batch, and how long it may go without a step.
    fn next(&mut self) -> Option<(Batch<'t>, Option<Duration>)> {
        loop {
            let is_fresh = !self.fresh.is_empty();
            let mut batch = self
                .fresh
                .pop_front()
                .or_else(|| self.stalled.pop_front())?;
            batch.retain(|test| !test.is_flaky());
            if !batch.is_empty() {
                let others_wait = batch.len() > 1 || !self.fresh.is_empty();
                let may_stall = is_fresh && others_wait && !self.patience_left.is_zero();
                let patience = may_stall.then(|| plan::patience(&batch));
                return Some((batch, patience));
            }
        }
    }

    /// A batch only saves time. The test that seems to have failed in it is run again by itself.
    fn split(&mut self, batch: &[&'t Test<'t>], suspect: Option<&'t Test<'t>>) {
        let parts = match suspect {
            Some(suspect) => vec![vec![suspect], steadiness::without(batch, suspect)],
            None => batch.iter().map(|&test| vec![test]).collect(),
        };
        parts
            .into_iter()
            .rev()
            .for_each(|part| self.fresh.push_front(part));
    }
}

impl<'t> Trial<'t> {
    pub fn new(mutant: &'t MutantId) -> Self {
        Trial {
            mutant,
            fired_in: Vec::new(),
            entered: BTreeSet::new(),
            writers: Vec::new(),
            refusal: None,
        }
    }

    /// Whether a test that can still be trusted has run the mutant.
    pub fn has_fired(&self) -> bool {
        self.fired_in.iter().any(|test| !test.is_flaky())
    }

    /// The tests come best first.
    pub fn run(
        &mut self,
        worker: &mut Worker,
        tests: &[&'t Test<'t>],
    ) -> Result<Option<Detection<'t>>> {
        let mut queue = Queue {
            fresh: plan::batches(tests, plan::growing()).into(),
            stalled: VecDeque::new(),
            patience_left: worker.options.timeout,
        };
        let mut failed_together = None;
        while let Some((batch, patience)) = queue.next() {
            let invocation = Invocation {
                patience,
                ..self.invocation(worker, &batch)
            };
            let execution = self.attempt(worker, &batch, invocation)?;
            let suspect = match batch[..] {
                [only] => Some(only),
                _ => steadiness::find_suspect(&batch, &execution),
            };
            let (test, failure) = match (&execution.ending, suspect) {
                (Ending::Passed, _) => continue,
                (Ending::Stalled, Some(test)) => {
                    queue.patience_left = queue.patience_left.saturating_sub(execution.time);
                    queue.stalled.push_back(vec![test]);
                    queue.fresh.push_front(steadiness::without(&batch, test));
                    continue;
                }
                (Ending::OutOfSteps, Some(test))
                    if execution.record.fired && execution.refused.is_empty() =>
                {
                    (test, Some(execution))
                }
                (_, Some(test)) if batch.len() == 1 => {
                    (test, self.confirm(worker, test, execution)?)
                }
                (ending, _) => {
                    queue.split(&batch, suspect);
                    if *ending != Ending::Stalled {
                        failed_together.get_or_insert((batch, suspect));
                    }
                    continue;
                }
            };
            if let Some(detection) =
                failure.and_then(|failure| self.detection(&[test], test, &failure))
            {
                return Ok(Some(detection));
            }
        }
        match failed_together {
            Some((batch, suspect)) => {
                self.run_together(worker, &batch, suspect.unwrap_or(batch[0]))
            }
            None => Ok(None),
        }
    }

    /// Tests that share state may fail only together, as they would under `cargo test`.
    fn run_together(
        &mut self,
        worker: &mut Worker,
        batch: &[&'t Test<'t>],
        suspect: &'t Test<'t>,
    ) -> Result<Option<Detection<'t>>> {
        if batch
            .iter()
            .any(|test| test.profile().trust != Trust::Steady)
        {
            return Ok(None);
        }
        // Run to its end, since a test may print what looks like libtest's word for a failure.
        let to_the_end = |invocation| {
            Invocation {
                stops_early: false,
                ..invocation
            }
            .alone()
        };
        let execution = self.attempt(worker, batch, to_the_end(self.invocation(worker, batch)))?;
        let is_mutants_doing = !execution.passed()
            && execution.record.fired
            && worker.run(to_the_end(worker.control(batch)))?.passed();
        Ok(is_mutants_doing
            .then(|| self.detection(batch, suspect, &execution))
            .flatten())
    }

    fn invocation<'a>(&self, worker: &Worker, tests: &'a [&'a Test<'a>]) -> Invocation<'a>
    where
        't: 'a,
    {
        Invocation {
            clock: Some(plan::clock(tests, worker.options)),
            budget: plan::budget(tests, worker.options),
            deadlock_after: plan::deadlock_time(tests, worker.options),
            ..Invocation::new(tests, Mode::Trial(self.mutant))
        }
    }

    fn attempt(
        &mut self,
        worker: &mut Worker,
        tests: &[&'t Test<'t>],
        invocation: Invocation,
    ) -> Result<Execution> {
        let mut execution = worker.run(invocation)?;
        self.entered.append(&mut execution.record.entered);
        self.fired_in
            .extend(tests.iter().filter(|_| execution.record.fired));
        self.writers
            .extend(tests.iter().filter(|_| execution.wrote));
        Ok(execution)
    }

    /// The failure to report, if this one is the mutant's doing.
    fn confirm(
        &mut self,
        worker: &mut Worker,
        test: &'t Test<'t>,
        mut failure: Execution,
    ) -> Result<Option<Execution>> {
        let tests = [test];
        let mut invocation = self.invocation(worker, &tests);
        if let Some(clock) = fair_clock(&failure, invocation.clock) {
            self.log_retry(worker, test, "may only have been kept waiting");
            invocation.clock = Some(clock);
            failure = self.attempt(worker, &tests, invocation)?;
        }
        let is_doubtful = !failure.record.fired
            || test.profile().trust != Trust::Steady
            || has_outside_cause(&failure);
        if is_doubtful && !failure.passed() {
            self.log_retry(worker, test, "may have failed for another cause");
            invocation.budget = invocation.budget.filter(|_| failure.record.fired);
            failure = self.attempt(worker, &tests, invocation.alone())?;
        }
        if failure.passed() {
            return Ok(None);
        }
        if !failure.record.fired {
            return steadiness::explain_failure(worker, test, true).map(|()| None);
        }
        // A pass with no mutant is remembered, and renewed each time the test's kills have doubled
        // past its passes.
        let is_due = test.learn(|profile| {
            profile.kills += 1;
            profile.kills == 1
                || profile.kills.is_power_of_two() && profile.kills > profile.clean_passes
        });
        let mut control = worker.control(&tests);
        control.needs.is_alone |= is_doubtful;
        if (is_doubtful || is_due) && !worker.run(control)?.passed() {
            steadiness::explain_failure(worker, test, control.needs.is_alone)?;
        }
        match test.profile().trust {
            Trust::Flaky => Ok(None),
            Trust::Doubted if !is_doubtful => self.confirm(worker, test, failure),
            _ => Ok(Some(failure)),
        }
    }

    fn log_retry(&self, worker: &Worker, test: &Test, why: &str) {
        worker.observer.detail(&format!(
            "{} runs again with {}, since it {why}",
            test.name, self.mutant
        ));
    }

    /// `None` if a refused write may be the only cause of the failure.
    fn detection(
        &mut self,
        batch: &[&Test],
        test: &'t Test<'t>,
        failure: &Execution,
    ) -> Option<Detection<'t>> {
        if let Some(path) = test::refusal(batch, failure) {
            self.refusal.get_or_insert((test, path.to_owned()));
            return None;
        }
        Some(Detection {
            test,
            verdict: detected(test, failure),
        })
    }
}

/// A run that seemed to hang may only have been kept waiting. This is the time to give it again.
fn fair_clock(failure: &Execution, clock: Option<Duration>) -> Option<Duration> {
    let time = failure.time;
    match failure.ending {
        // Threads may have met in an unlucky order.
        Ending::Deadlocked => clock,
        Ending::OutOfTime(busy) if steadiness::was_idle(busy, time) => Some(time.mul_f32(1.5)),
        Ending::OutOfTime(busy) if busy < time.mul_f32(0.8) => {
            Some(time.mul_f32((1.2 * time.div_duration_f32(busy)).min(20.0)))
        }
        _ => None,
    }
}

/// Whether the failure may come from a busy port, a full disk or the like.
fn has_outside_cause(failure: &Execution) -> bool {
    let was_ended = |signal: &str| signal.contains("SIGKILL") || signal.contains("SIGTERM");
    ["Os {", "os error", "database is locked"]
        .iter()
        .any(|sign| failure.output.contains(sign))
        || matches!(&failure.ending, Ending::Crashed(signal) if was_ended(signal))
}

fn detected(test: &Test, failure: &Execution) -> Verdict {
    let (status, what) = match &failure.ending {
        Ending::OutOfSteps => (Status::Timeout, "ran past its step budget".to_owned()),
        Ending::Deadlocked => (
            Status::Timeout,
            "blocked with nothing to wake it".to_owned(),
        ),
        Ending::OutOfTime(_) | Ending::Stalled => (
            Status::Timeout,
            format!("was still running after {:.0?}", failure.time),
        ),
        Ending::Crashed(_) if failure.output.contains("memory allocation of") => {
            (Status::Killed, "hit the memory cap".to_owned())
        }
        Ending::OutOfMemory => (Status::Killed, "hit the memory cap".to_owned()),
        Ending::Crashed(signal) => (Status::Killed, format!("crashed ({signal})")),
        Ending::Failed | Ending::Passed => (Status::Killed, "failed".to_owned()),
    };
    let member = suite::failed_test(&failure.output).filter(|_| test.is_whole_binary());
    let name = member.map_or(test.name.clone(), |member| test.suite.name_of(Some(member)));
    let verdict = Verdict::new(status, format!("The test {name} {what}."));
    Verdict {
        tests: vec![name],
        output: Some(end_of(&failure.output)),
        ..verdict
    }
}

/// Without colours, and cut to a bound.
fn end_of(output: &str) -> String {
    // The light harness shows no killer's output, and does without the crates.
    #[cfg(feature = "cli")]
    let output = anstream::adapter::strip_str(output).to_string();
    let plain = output.trim().to_owned();
    let mut starts = plain.len().saturating_sub(REPORTED_OUTPUT)..;
    match starts.find(|&at| plain.is_char_boundary(at)) {
        None | Some(0) => plain,
        Some(start) => format!("[… {start} earlier bytes left out]\n{}", &plain[start..]),
    }
}
