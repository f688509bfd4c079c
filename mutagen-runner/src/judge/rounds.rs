//! Runs the trials that the plan names, until every mutant has the facts for its verdict.

use super::baseline::Baseline;
use super::facts::{Fact, Facts, Outcome, Shown, Trace};
use super::pace::Pace;
use super::plan::{Kills, Plan};
use super::test::{Test, Trust};
use super::trial::Trial;
use super::worker::{self, Worker};
use super::{Completion, Effort, Origin, Task, sharing, steadiness, verdicts};
use crate::model::error::Result;
use crate::model::event::{Event, Stage};
use crate::model::mutant::MutantId;
use crate::model::verdict::{Status, Verdict};
use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;
use std::time::Instant;

struct Rounds<'a> {
    task: &'a Task<'a>,
    plan: Plan<'a>,
    /// By the subject's number.
    outcomes: Vec<Mutex<Vec<Outcome>>>,
    last_killers: Vec<Option<String>>,
    /// By file and function.
    kills: Mutex<HashMap<(&'a str, &'a str), Kills>>,
}

pub fn run<'a>(
    workers: &mut [Worker],
    task: &'a Task<'a>,
    baseline: &'a Baseline<'a>,
    mut known: Facts,
    effort: &mut Effort,
) -> Result<Completion> {
    let ids = || task.subjects.iter().map(|subject| &subject.mutant.id);
    let rounds = Rounds {
        task,
        plan: Plan::new(task, baseline),
        outcomes: (ids().map(|id| known.outcomes.remove(id).unwrap_or_default().into())).collect(),
        last_killers: ids().map(|id| known.last_killers.remove(id)).collect(),
        kills: Mutex::default(),
    };
    let (client, observer) = (workers[0].client, workers[0].observer);
    let mut waiting = task.wanted.to_vec();
    waiting.retain(|&number| {
        let outcomes = &mut *rounds.outcomes[number].lock().unwrap();
        let is_settled = rounds.plan.is_settled(number, outcomes);
        let verdict = is_settled.then(|| verdicts::of(&rounds.plan, number, outcomes));
        match verdict {
            // What left it unjudged may not happen again.
            Some(verdict) if verdict.status == Status::RuntimeError && !outcomes.is_empty() => {
                outcomes.clear()
            }
            Some(verdict) => {
                let origin = match outcomes.is_empty() && !baseline.is_reused {
                    true => Origin::New,
                    false => Origin::Reused,
                };
                client.deliver(&task.subjects[number], verdict, origin);
                return false;
            }
            None => {}
        }
        true
    });

    while !waiting.is_empty() {
        let (started, doubts) = (Instant::now(), baseline.doubts());
        let (mut tests, mut weighed) = (BTreeSet::new(), Vec::new());
        for number in waiting.drain(..) {
            let missing = rounds
                .plan
                .missing(number, &rounds.outcomes[number].lock().unwrap());
            weighed.push((
                number,
                Pace::weigh(missing.iter().map(|it| baseline.test(it.0))),
            ));
            tests.extend(missing.into_iter().map(|(test, _)| test));
        }
        let rehearsed = steadiness::rehearse(
            workers,
            tests.into_iter().map(|it| baseline.test(it)).collect(),
        );
        effort.clean_run += started.elapsed();

        let started = Instant::now();
        let pace = Pace::new(task.patience, weighed.iter().map(|it| it.1).sum());
        let judged = rehearsed.and_then(|()| {
            observer.stage(Stage::Judging {
                mutants: weighed.len(),
            });
            worker::share(workers, &weighed, |worker, &(number, weight)| {
                if pace.excess().is_none() {
                    rounds.settle(worker, number, &pace)?;
                    pace.count_mutant(weight);
                    observer.on(Event::Step);
                }
                Ok(())
            })
        });
        effort.trials += started.elapsed();

        // Even if the run ends here, no verdict may rest on a test that has lost its trust.
        for &number in task.wanted.iter().filter(|_| baseline.doubts() != doubts) {
            let outcomes = rounds.outcomes[number].lock().unwrap();
            let verdict = match rounds.plan.is_settled(number, &outcomes) {
                true => verdicts::of(&rounds.plan, number, &outcomes),
                false => {
                    waiting.push(number);
                    Verdict::not_run()
                }
            };
            client.deliver(&task.subjects[number], verdict, Origin::New);
        }
        judged?;
        if let Some(excess) = pace.excess() {
            return Ok(Completion::TooSlow(excess));
        }
    }

    if let Some(appraisal) = client.appraisal() {
        let (started, doubts) = (Instant::now(), baseline.doubts());
        let completed = appraisal.complete(workers, &rounds.plan, &rounds.outcomes);
        effort.trials += started.elapsed();
        completed?;
        if baseline.doubts() != doubts {
            let outcomes = rounds
                .outcomes
                .into_iter()
                .map(|it| it.into_inner().unwrap());
            known.outcomes = ids().cloned().zip(outcomes).collect();
            return run(workers, task, baseline, known, effort);
        }
        appraisal.tally(&rounds.plan, &rounds.outcomes);
    }
    Ok(Completion::Done)
}

impl<'a> Rounds<'a> {
    fn settle(&self, worker: &mut Worker, number: usize, pace: &Pace) -> Result<()> {
        let (subject, plan) = (&self.task.subjects[number], &self.plan);
        let (id, function) = (
            &subject.mutant.id,
            (&*subject.mutant.file, &*subject.mutant.function),
        );
        let outcomes = &mut *self.outcomes[number].lock().unwrap();
        for attempt in 0.. {
            if plan.is_settled(number, outcomes) {
                break;
            } else if attempt > 0 && !plan.has_fired(outcomes) {
                sharing::look_for_chance(worker, plan.baseline, number, id)?;
            }
            let tests = {
                let kills = self.kills.lock().unwrap();
                let last_killer = self.last_killers[number].as_deref();
                plan.best_first(
                    plan.missing(number, outcomes),
                    last_killer,
                    kills.get(&function),
                )
            };
            for outcome in meet(worker, plan, id, &tests, pace)? {
                if let Shown::Detected(_) = outcome.shown {
                    let mut kills = self.kills.lock().unwrap();
                    let nearby = kills.entry(function).or_default();
                    *nearby.entry(outcome.tests[0].clone()).or_default() += 1;
                }
                outcomes.push(outcome);
            }
        }
        let verdict = verdicts::of(plan, number, outcomes);
        worker.client.deliver(subject, verdict, Origin::New);
        Ok(())
    }
}

/// Runs these tests with a mutant until one detects it, and keeps what they show.
pub fn meet<'t>(
    worker: &mut Worker,
    plan: &Plan,
    id: &'t MutantId,
    tests: &[&'t Test<'t>],
    pace: &'t Pace,
) -> Result<Vec<Outcome>> {
    let of_the_build = |shown| {
        let tests = tests.iter().take(1).map(|it| it.name.clone()).collect();
        vec![(Outcome { tests, shown }, Trace::of_nothing())]
    };
    let shown = match worker.executor.prepare(id)? {
        Some((status, reason)) => of_the_build(Shown::Unbuilt(status, reason)),
        None if tests.is_empty() => of_the_build(Shown::Passed {
            fired: false,
            left_state: false,
        }),
        None => Trial::new(id, pace).run(worker, tests)?,
    };
    for (outcome, trace) in &shown {
        let tests = Vec::from_iter(outcome.tests.iter().flat_map(|it| plan.judge(it)));
        if outcome.can_be_kept() && tests.iter().all(|it| it.trust() == Trust::Steady) {
            let fact = Fact::Outcome(id.clone(), outcome.clone());
            (tests.first().iter())
                .try_for_each(|test| worker.client.keep(test.suite, &fact, trace))?;
        }
    }
    Ok(shown.into_iter().map(|(outcome, _)| outcome).collect())
}
