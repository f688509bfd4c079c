//! Chooses the tests that each mutant meets, and turns what they show into its verdict.

use super::baseline::Baseline;
use super::plan::{self, Prospect};
use super::record::Infection;
use super::sharing::{self, Binary};
use super::test::{Test, Trust};
use super::trial::{Detection, Trial};
use super::worker::Worker;
use super::{Activation, Forecast, Judgement, Recollection, Task, cause};
use crate::model::error::Result;
use crate::model::listing::Subject;
use crate::model::verdict::{Cause, Status, Verdict};
use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

/// Which code a test reaches can vary, so a mutant that never fired is tried this many times.
const TRIES_TO_FIRE: usize = 6;
/// A survivor that may act through shared state meets its binaries whole, if they are this quick.
const QUICK_BINARY: Duration = Duration::from_secs(1);

type KillsByTest<'a> = HashMap<&'a str, u32>;

pub struct Verdicts<'a> {
    task: &'a Task<'a>,
    baseline: &'a Baseline<'a>,
    binaries: &'a [Binary],
    /// The tests that every mutant meets, if the record is not to be relied on.
    everything: Option<Vec<u32>>,
    steady_by_name: HashMap<&'a str, &'a Test<'a>>,
    /// By file and function.
    kills: Mutex<HashMap<(&'a str, &'a str), KillsByTest<'a>>>,
    /// Each detected subject, its killer, and how far that was trusted at the time.
    killers: Mutex<Vec<(usize, &'a Test<'a>, Trust)>>,
}

impl<'a> Verdicts<'a> {
    pub fn new(
        task: &'a Task<'a>,
        baseline: &'a Baseline<'a>,
        binaries: &'a [Binary],
        exhaustive: bool,
    ) -> Self {
        let wholes = || binaries.iter().map(|binary| binary.whole);
        let everything = (exhaustive || task.activation == Activation::Build).then(|| {
            let is_apart =
                |test: &u32| !binaries.iter().any(|binary| binary.members.contains(test));
            baseline
                .judges
                .iter()
                .copied()
                .filter(is_apart)
                .chain(wholes())
                .collect()
        });
        let judges = baseline
            .judges
            .iter()
            .copied()
            .chain(wholes())
            .map(|number| baseline.test(number));
        let steady_by_name = judges
            .filter(|test| !test.is_flaky())
            .map(|test| (&*test.name, test))
            .collect();
        Verdicts {
            task,
            baseline,
            binaries,
            everything,
            steady_by_name,
            kills: Mutex::default(),
            killers: Mutex::default(),
        }
    }

    /// The tests that the subject has still to meet.
    pub fn unmet(&self, subject: usize, recalled: &Recollection) -> Vec<(u32, Infection)> {
        if self.recalled_detection(recalled).is_some() {
            return Vec::new();
        }
        let mut candidates = self.candidates(subject);
        candidates
            .retain(|&(number, _)| !recalled.passed.contains(&*self.baseline.test(number).name));
        candidates
    }

    pub fn forecast(&self) -> Forecast {
        let mut forecast = Forecast::default();
        for (number, subject) in self.task.subjects.iter().enumerate() {
            let unmet = self.unmet(number, &(self.task.recall)(subject));
            forecast.add(unmet.iter().map(|&(test, _)| self.baseline.test(test)));
        }
        forecast
    }

    fn candidates(&self, subject: usize) -> Vec<(u32, Infection)> {
        let (
            coverage,
            Subject {
                mutant, evidence, ..
            },
        ) = (
            &self.baseline.coverage[subject],
            &self.task.subjects[subject],
        );
        let Some(everything) = &self.everything else {
            return plan::candidates(coverage, *evidence).collect();
        };
        let may_reach = |number: &&u32| self.baseline.test(**number).suite.may_reach(&mutant.file);
        everything
            .iter()
            .filter(may_reach)
            .map(|&number| (number, Infection::Unknown))
            .collect()
    }

    fn best_first(&self, subject: usize, recalled: &Recollection) -> Vec<&'a Test<'a>> {
        let mutant = &self.task.subjects[subject].mutant;
        let mut candidates = self.unmet(subject, recalled);
        let kills = self.kills.lock().unwrap();
        let nearby = kills.get(&(&*mutant.file, &*mutant.function));
        candidates.sort_by_cached_key(|&(number, infection)| {
            let test = self.baseline.test(number);
            let prospect = Prospect {
                killed_it_last_time: recalled.last_killer.as_ref() == Some(&test.name),
                infection,
                kills_nearby: nearby
                    .and_then(|kills| kills.get(&*test.name))
                    .copied()
                    .unwrap_or_default(),
                time: test.profile().time,
            };
            prospect.rank()
        });
        candidates
            .into_iter()
            .map(|(number, _)| self.baseline.test(number))
            .collect()
    }

    /// The last detection, if it still holds and its test still judges.
    fn recalled_detection(&self, recalled: &Recollection) -> Option<Detection<'a>> {
        let test = *self.steady_by_name.get(recalled.last_killer.as_deref()?)?;
        let verdict = recalled
            .detection
            .clone()
            .filter(|_| test.profile().trust == Trust::Steady)?;
        Some(Detection { test, verdict })
    }

    pub fn judge(&self, worker: &mut Worker, number: usize) -> Result<Judgement> {
        let subject = &self.task.subjects[number];
        let recalled = (self.task.recall)(subject);
        if let Some(detection) = self.recalled_detection(&recalled) {
            return Ok(Judgement {
                is_reused: true,
                ..self.count_kill(number, detection)
            });
        }
        let mut tests = self.best_first(number, &recalled);
        let has_passed_before = tests.len() < self.candidates(number).len();
        if (!tests.is_empty() || !has_passed_before)
            && let Some(verdict) = worker.executor.prepare(&subject.mutant.id)?
        {
            return Ok(Judgement::of(verdict));
        }

        let mut trial = Trial::new(&subject.mutant.id);
        let (mut detection, mut lucky) = (trial.run(worker, &tests)?, None);
        for _ in 1..TRIES_TO_FIRE {
            let is_expected = !tests.is_empty() && !self.baseline.coverage[number].tests.is_empty();
            if detection.is_none() && !trial.has_fired() && is_expected {
                lucky = lucky.or(self.reached_by_chance(worker, number)?);
                detection = trial.run(worker, &tests)?;
            }
        }
        if detection.is_none() {
            let mut wholes = self.whole_binaries(number, &trial);
            wholes.retain(|whole| {
                !recalled.passed.contains(&*whole.name)
                    && !tests.iter().any(|test| test.name == whole.name)
            });
            detection = trial.run(worker, &wholes)?;
            tests.extend(wholes);
        }

        let mut judgement = match detection {
            Some(detection) => self.count_kill(number, detection),
            None => {
                let has_fired = trial.has_fired() || has_passed_before;
                let mut judgement =
                    Judgement::of(self.undetected(number, &trial, has_fired, lucky));
                if has_fired && trial.refusal.is_none() {
                    let steady = tests.iter().filter(|test| !test.is_flaky());
                    judgement.passed = steady.map(|test| test.name.clone()).collect();
                }
                Judgement {
                    is_reused: has_passed_before && tests.is_empty(),
                    ..judgement
                }
            }
        };
        judgement.entered = trial.entered;
        Ok(judgement)
    }

    /// A test that reached the subject in its clean run, if each that did is seen to vary.
    fn reached_by_chance(
        &self,
        worker: &mut Worker,
        subject: usize,
    ) -> Result<Option<&'a Test<'a>>> {
        let id = &self.task.subjects[subject].mutant.id;
        let reaching = &self.baseline.coverage[subject].tests;
        let tests = reaching.iter().map(|&(test, _)| self.baseline.test(test));
        for test in tests.clone().filter(|test| !test.profile().varies) {
            let again = worker.record_again(test)?;
            if !again.passed() || again.record.sightings.contains_key(&id.0) {
                return Ok(None);
            }
            sharing::note_varying(worker, test);
        }
        Ok(tests.clone().next())
    }

    /// The binaries in which the mutant may fail a test that does not run it, by way of a static or
    /// a file.
    fn whole_binaries(&self, subject: usize, trial: &Trial) -> Vec<&'a Test<'a>> {
        let uses_statics = (self.task.uses_statics)(&self.task.subjects[subject]);
        let evidence = self.task.subjects[subject].evidence;
        let could_detect = |binary: &&Binary| {
            let whole = self.baseline.test(binary.whole);
            let has_written = trial
                .writers
                .iter()
                .any(|test| std::ptr::eq(test.suite, whole.suite));
            binary
                .reach
                .get(&subject)
                .is_some_and(|&infection| plan::could_detect(infection, evidence))
                && (binary.shares_state || uses_statics || has_written)
                && whole.profile().time <= QUICK_BINARY
        };
        self.binaries
            .iter()
            .filter(could_detect)
            .map(|binary| self.baseline.test(binary.whole))
            .collect()
    }

    fn count_kill(&self, subject: usize, Detection { test, verdict }: Detection<'a>) -> Judgement {
        let mutant = &self.task.subjects[subject].mutant;
        let mut kills = self.kills.lock().unwrap();
        let nearby = kills.entry((&mutant.file, &mutant.function)).or_default();
        *nearby.entry(&test.name).or_default() += 1;
        self.killers
            .lock()
            .unwrap()
            .push((subject, test, test.profile().trust));
        Judgement {
            killer: Some(test.name.clone()),
            ..Judgement::of(verdict)
        }
    }

    fn undetected(
        &self,
        number: usize,
        trial: &Trial,
        has_fired: bool,
        lucky: Option<&Test>,
    ) -> Verdict {
        let (subject, coverage) = (&self.task.subjects[number], &self.baseline.coverage[number]);
        let unjudged = |reason: String| Verdict::new(Status::RuntimeError, reason);
        if let Some((test, path)) = &trial.refusal {
            return Verdict {
                cause: Some(Cause::RefusedWrite),
                next_step: Some("Accept the mutant, or list that path under `writable` if no harm can come to it.".into()),
                ..unjudged(format!("The test {} failed, but perhaps only because it may not write to {}.", test.name, path.display()))
            };
        }
        let mut set_aside = self
            .baseline
            .set_aside
            .iter()
            .map(|&test| self.baseline.test(test));
        if let Some(test) = set_aside.find(|test| test.suite.may_reach(&subject.mutant.file)) {
            return unjudged(format!(
                "No test detected it, but {} is set aside, and might have.",
                test.name
            ));
        }

        let steady = |&(test, infection): &(u32, Infection)| {
            let test = self.baseline.test(test);
            (!test.is_flaky()).then_some((&*test.name, infection))
        };
        let reaching: Vec<_> = coverage.tests.iter().filter_map(steady).collect();
        let candidates = self.candidates(number);
        let flaky = |tests: &[(u32, Infection)]| {
            let name = &self.baseline.test(tests[0].0).name;
            unjudged(format!("Only flaky tests reach it, such as {name}."))
        };
        let has_steady_candidate = candidates
            .iter()
            .any(|candidate| steady(candidate).is_some());
        match self.task.activation {
            Activation::Build if !candidates.is_empty() && !has_steady_candidate => {
                flaky(&candidates)
            }
            Activation::Build => Verdict {
                cause: Some(Cause::Unchecked),
                next_step: Some("Assert on a case that depends on this code.".to_owned()),
                ..Verdict::new(Status::Survived, "Built with this edit, every test passed.")
            },
            _ if has_fired && (!reaching.is_empty() || coverage.tests.is_empty()) => {
                cause::survivor(subject, coverage, &reaching)
            }
            _ if coverage.tests.is_empty() && coverage.is_inapplicable => Verdict::new(
                Status::CompileError,
                "Its guard works only with primitives and other plain types.",
            ),
            _ if coverage.tests.is_empty() => cause::unreached(),
            _ if reaching.is_empty() => flaky(&coverage.tests),
            _ if lucky.is_some() => cause::reached_by_chance(reaching[0].0),
            _ if has_steady_candidate => {
                unjudged("Tests reached it in the clean run, but not while it was active.".into())
            }
            // The record proves that it never changes a value.
            _ => cause::survivor(subject, coverage, &reaching),
        }
    }

    /// The subjects detected by a test that has since failed with no mutant.
    pub fn take_doubtful_kills(&self) -> Vec<usize> {
        let mut killers = self.killers.lock().unwrap();
        let doubtful = killers.extract_if(.., |(_, test, then)| {
            test.profile().trust != *then || *then == Trust::Flaky
        });
        doubtful.map(|(subject, ..)| subject).collect()
    }
}
