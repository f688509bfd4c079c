//! Runs tests against one mutant until one detects it, and makes sure that it was the mutant that
//! they detected.

use super::executor::{Execution, Invocation, Mode};
use super::facts::{Detection, Outcome, Shown, Trace};
use super::pace::Pace;
use super::test::{self, Test, Trust};
use super::worker::Worker;
use super::{batches, steadiness, suite};
use crate::model::error::Result;
use crate::model::mutant::MutantId;
use crate::model::verdict::Status;
use crate::system::process::Ending;
use std::collections::VecDeque;
use std::time::Duration;

/// This much of the end of a test's output goes into the report.
const REPORTED_OUTPUT: usize = 2000;

type Batch<'t> = Vec<&'t Test<'t>>;

/// The runs with one mutant.
pub struct Trial<'t> {
    mutant: &'t MutantId,
    pace: &'t Pace,
    shown: Vec<(Outcome, Trace)>,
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
                let patience = may_stall.then(|| batches::patience(&batch));
                return Some((batch, patience));
            }
        }
    }

    /// A batch only saves time. The test that seems to have failed in it is run again by itself.
    fn split(&mut self, batch: &[&'t Test<'t>], suspect: Option<&'t Test<'t>>) {
        let parts = match suspect {
            Some(suspect) => vec![vec![suspect], without(batch, suspect)],
            None => batch.iter().map(|&test| vec![test]).collect(),
        };
        parts
            .into_iter()
            .rev()
            .for_each(|part| self.fresh.push_front(part));
    }
}

impl<'t> Trial<'t> {
    pub fn new(mutant: &'t MutantId, pace: &'t Pace) -> Self {
        let shown = Vec::new();
        Trial {
            mutant,
            pace,
            shown,
        }
    }

    /// The tests come best first.
    pub fn run(
        mut self,
        worker: &mut Worker,
        tests: &[&'t Test<'t>],
    ) -> Result<Vec<(Outcome, Trace)>> {
        let mut queue = Queue {
            fresh: batches::of(tests, batches::growing()).into(),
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
                _ => find_suspect(&batch, &execution),
            };
            let (test, failure) = match (&execution.ending, suspect) {
                (Ending::Passed, _) => continue,
                (Ending::Stalled, Some(test)) => {
                    queue.patience_left = queue.patience_left.saturating_sub(execution.time);
                    queue.stalled.push_back(vec![test]);
                    queue.fresh.push_front(without(&batch, test));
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
            if let Some(failure) = failure
                && self.note_failure(worker, &[test], failure)?
            {
                return Ok(self.shown);
            }
        }
        if let Some((batch, suspect)) = failed_together {
            self.run_together(worker, &batch, suspect.unwrap_or(batch[0]))?;
        }
        Ok(self.shown)
    }

    /// Tests that share state may fail only together, as they would under `cargo test`.
    fn run_together(
        &mut self,
        worker: &mut Worker,
        batch: &[&'t Test<'t>],
        suspect: &'t Test<'t>,
    ) -> Result<()> {
        if batch.iter().any(|test| test.trust() != Trust::Steady) {
            return Ok(());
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
        if is_mutants_doing {
            let tests = [vec![suspect], without(batch, suspect)].concat();
            self.note_failure(worker, &tests, execution)?;
        }
        Ok(())
    }

    fn invocation<'a>(&self, worker: &Worker, tests: &'a [&'a Test<'a>]) -> Invocation<'a>
    where
        't: 'a,
    {
        Invocation {
            clock: Some(batches::clock(tests, worker.options)),
            budget: batches::budget(tests, worker.options),
            deadlock_after: batches::deadlock_time(tests, worker.options),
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
        self.pace.count_run(tests, &execution);
        if execution.passed() {
            let shown = Shown::Passed {
                fired: execution.record.fired,
                left_state: worker.may_leave_state(&execution),
            };
            self.note(tests, shown, std::mem::take(&mut execution.trace));
        }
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
        let is_doubtful =
            !failure.record.fired || test.trust() != Trust::Steady || has_outside_cause(&failure);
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

    fn note(&mut self, tests: &[&Test], shown: Shown, trace: Trace) {
        let tests = tests.iter().map(|test| test.name.clone()).collect();
        self.shown.push((Outcome { tests, shown }, trace));
    }

    /// The first of the tests has failed because of the mutant. Says whether it would with no
    /// confinement and no guards too.
    fn note_failure(
        &mut self,
        worker: &mut Worker,
        tests: &[&'t Test<'t>],
        failure: Execution,
    ) -> Result<bool> {
        let mut with_room = self.invocation(worker, tests);
        let may_lack_room =
            failure.overflowed_stack() && worker.executor.holds_guards(tests[0].suite);
        with_room.needs.has_large_stack = true;
        let shown = match test::refusal(tests, &failure) {
            Some(path) => Shown::Refused(path.to_owned()),
            None if may_lack_room && worker.run(with_room)?.passed() => Shown::Overflowed,
            None => Shown::Detected(detection(tests[0], &failure)),
        };
        let is_detected = matches!(shown, Shown::Detected(_));
        self.note(tests, shown, failure.trace);
        Ok(is_detected)
    }
}

/// The test of the batch that failed, or else was running last.
pub fn find_suspect<'t>(batch: &[&'t Test<'t>], execution: &Execution) -> Option<&'t Test<'t>> {
    let name = suite::suspect(&execution.output)?;
    let mut tests = batch.iter().copied();
    tests.find(|test| test.filter.as_deref() == Some(name))
}

pub fn without<'t>(batch: &[&'t Test<'t>], one: &Test) -> Batch<'t> {
    let tests = batch.iter().copied();
    tests.filter(|&test| !std::ptr::eq(test, one)).collect()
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

pub fn detection(test: &Test, failure: &Execution) -> Detection {
    let (status, how) = match &failure.ending {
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
        Ending::Failed | Ending::Passed => (Status::Killed, super::appraisal::FAILED.to_owned()),
    };
    let member = suite::failed_test(&failure.output).filter(|_| test.is_whole_binary());
    let name = member.map_or(test.name.clone(), |member| test.suite.name_of(Some(member)));
    Detection {
        status,
        test: name,
        how,
        output: end_of(&failure.output),
        is_by_the_clock: matches!(failure.ending, Ending::OutOfTime(_) | Ending::Stalled),
        trust: test.trust(),
    }
}

/// Without colours, and cut to a bound.
pub fn end_of(output: &str) -> String {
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
