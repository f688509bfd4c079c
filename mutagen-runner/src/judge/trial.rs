//! Runs tests against one mutant until one detects it, and makes sure that it was the mutant that they detected.

use super::lab::{Bench, Ending, Mode, Order, Run};
use super::test::{Test, Trust};
use super::{plan, steadiness};
use crate::error::Result;
use crate::mutant::MutantId;
use crate::verdict::{Status, Verdict};
use std::collections::VecDeque;
use std::time::Duration;

/// This much of the end of a test's output goes into the report.
const REPORTED_OUTPUT: usize = 2000;

pub enum Finding<'t> {
    Detected(&'t Test<'t>, Verdict),
    Passed,
    /// The tests passed, but no steady one is known to have run the mutant.
    NeverFired,
}

struct Trial<'b, 'l, 't> {
    bench: &'b mut Bench<'l>,
    mutant: &'t MutantId,
    has_fired: bool,
}

/// Batches still to run. Those that stall go to the back, and then get the whole clock.
struct Queue<'t> {
    fresh: VecDeque<Vec<&'t Test<'t>>>,
    stalled: VecDeque<Vec<&'t Test<'t>>>,
    time_stalled: Duration,
}

pub fn run<'t>(
    bench: &mut Bench,
    mutant: &'t MutantId,
    tests: &[&'t Test<'t>],
) -> Result<Finding<'t>> {
    let timeout = bench.lab.options.timeout;
    let mut trial = Trial {
        bench,
        mutant,
        has_fired: false,
    };
    let mut queue = Queue {
        fresh: plan::batches(tests, plan::growing()).into(),
        stalled: VecDeque::new(),
        time_stalled: Duration::ZERO,
    };
    let mut failed_together = None;
    let flaky_tests = || {
        tests
            .iter()
            .filter(|test| test.habits().trust == Trust::Flaky)
            .count()
    };
    let flaky_before = flaky_tests();
    loop {
        let can_wait = queue.time_stalled < timeout;
        let Some((mut batch, is_fresh)) = queue
            .fresh
            .pop_front()
            .map(|batch| (batch, true))
            .or_else(|| Some((queue.stalled.pop_front()?, false)))
        else {
            break;
        };
        batch.retain(|test| test.habits().trust != Trust::Flaky);
        if batch.is_empty() {
            continue;
        }
        let others_wait = batch.len() > 1 || !queue.fresh.is_empty();
        let run = trial.attempt(Order {
            patience: (is_fresh && can_wait && others_wait).then(|| plan::patience(&batch)),
            ..trial.order(&batch)
        })?;
        let suspect = if let [only] = batch[..] {
            Some(only)
        } else {
            steadiness::find_suspect(&batch, &run)
        };
        let rest: Vec<_> = batch
            .iter()
            .copied()
            .filter(|&test| suspect.is_none_or(|suspect| !std::ptr::eq(test, suspect)))
            .collect();
        match (&run.ending, suspect) {
            (Ending::Passed, _) => {}
            (Ending::Runaway, Some(test)) if run.record.fired => return Ok(detected(test, &run)),
            (Ending::Stalled, Some(test)) => {
                queue.time_stalled += run.time;
                queue.stalled.push_back(vec![test]);
                queue.fresh.push_front(rest);
            }
            (_, Some(test)) if batch.len() == 1 => {
                if let Some(run) = trial.confirm(test, run)? {
                    return Ok(detected(test, &run));
                }
            }
            // A batch only saves time. The test that seems to have failed in it is run again by itself.
            (ending, _) => {
                match suspect {
                    Some(suspect) => [rest, vec![suspect]]
                        .into_iter()
                        .for_each(|part| queue.fresh.push_front(part)),
                    None => rest
                        .into_iter()
                        .rev()
                        .for_each(|test| queue.fresh.push_front(vec![test])),
                }
                failed_together =
                    failed_together.or((*ending != Ending::Stalled).then_some((batch, suspect)));
            }
        }
    }
    // Tests that share state may fail only together, as they would under `cargo test`.
    if let Some((batch, suspect)) = failed_together.filter(|(batch, _)| {
        batch
            .iter()
            .all(|test| test.habits().trust == Trust::Steady)
    }) {
        // Run to its end, since a test may print what looks like libtest's word for a failure.
        let run = trial.attempt(
            Order {
                stops_early: false,
                ..trial.order(&batch)
            }
            .alone(),
        )?;
        let control = Order {
            stops_early: false,
            ..steadiness::control(trial.bench, &batch)
        }
        .alone();
        if !run.passed() && run.record.fired && trial.bench.run(control)?.passed() {
            return Ok(detected(suspect.unwrap_or(batch[0]), &run));
        }
    }
    // A test that has turned out flaky meanwhile may be the only one that ran the mutant.
    Ok(if trial.has_fired && flaky_tests() == flaky_before {
        Finding::Passed
    } else {
        Finding::NeverFired
    })
}

impl<'t> Trial<'_, '_, 't> {
    fn order<'a>(&self, tests: &'a [&'a Test<'a>]) -> Order<'a>
    where
        't: 'a,
    {
        let options = self.bench.lab.options;
        Order {
            clock: Some(plan::clock(tests, options)),
            budget: plan::budget(tests, options),
            ..Order::new(tests, Mode::Trial(self.mutant))
        }
    }

    fn attempt(&mut self, order: Order) -> Result<Run> {
        let run = self.bench.run(order)?;
        self.has_fired |= run.record.fired;
        Ok(run)
    }

    /// The run to report, if this failure is the mutant's doing.
    fn confirm(&mut self, test: &Test, mut run: Run) -> Result<Option<Run>> {
        let tests = [test];
        let mut order = self.order(&tests);
        if let Some(clock) = fair_clock(&run) {
            order.clock = Some(clock);
            run = self.attempt(order)?;
        }
        let is_doubtful =
            !run.record.fired || test.habits().trust != Trust::Steady || is_outside_cause(&run);
        if is_doubtful && !run.passed() {
            run = self.attempt(
                Order {
                    budget: order.budget.filter(|_| run.record.fired),
                    ..order
                }
                .alone(),
            )?;
        }
        if run.passed() {
            return Ok(None);
        }
        if !run.record.fired {
            return steadiness::explain_failure(self.bench, test, true).map(|()| None);
        }
        // A pass with no mutant is remembered, and renewed each time the test's kills have doubled past its passes.
        let is_due = test.learn(|habits| {
            habits.kills += 1;
            habits.kills == 1
                || habits.kills.is_power_of_two() && habits.kills > habits.clean_passes
        });
        let control = steadiness::control(self.bench, &tests);
        let control = if is_doubtful {
            control.alone()
        } else {
            control
        };
        if (is_doubtful || is_due) && !self.bench.run(control)?.passed() {
            steadiness::explain_failure(self.bench, test, control.arrangement.is_alone)?;
        }
        match test.habits().trust {
            Trust::Flaky => Ok(None),
            Trust::Doubted if !is_doubtful => self.confirm(test, run),
            _ => Ok(Some(run)),
        }
    }
}

/// A run that the clock ended may only have been kept waiting for a processor. This is the time that it would then need.
fn fair_clock(run: &Run) -> Option<Duration> {
    match run.ending {
        Ending::Clock(used) if steadiness::was_idle(used, run.time) => Some(run.time.mul_f32(1.5)),
        Ending::Clock(used) if used < run.time.mul_f32(0.8) => Some(
            run.time
                .mul_f32((1.2 * run.time.div_duration_f32(used)).min(20.0)),
        ),
        _ => None,
    }
}

/// Whether the failure may come from a busy port, a full disk or the like.
fn is_outside_cause(run: &Run) -> bool {
    ["Os {", "os error", "database is locked"]
        .iter()
        .any(|sign| run.output.contains(sign))
        || matches!(&run.ending, Ending::Crashed(signal) if signal.contains("SIGKILL") || signal.contains("SIGTERM"))
}

fn detected<'t>(test: &'t Test<'t>, run: &Run) -> Finding<'t> {
    let (status, what) = match &run.ending {
        Ending::Runaway => (Status::Timeout, "ran past its step budget".to_owned()),
        Ending::Clock(_) | Ending::Stalled => (
            Status::Timeout,
            format!("was still running after {:.0?}", run.time),
        ),
        Ending::Crashed(_) if run.output.contains("memory allocation of") => {
            (Status::Killed, "hit the memory cap".to_owned())
        }
        Ending::Crashed(signal) => (Status::Killed, format!("crashed ({signal})")),
        Ending::Failed | Ending::Passed => (Status::Killed, "failed".to_owned()),
    };
    let output = run.output.trim();
    let start = (output.len().saturating_sub(REPORTED_OUTPUT)..)
        .find(|&at| output.is_char_boundary(at))
        .unwrap_or_default();
    let verdict = Verdict::new(status, format!("The test {} {what}.", test.name));
    Finding::Detected(
        test,
        Verdict {
            tests: vec![test.name.clone()],
            output: Some(output[start..].to_owned()),
            ..verdict
        },
    )
}
