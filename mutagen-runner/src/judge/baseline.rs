//! What the tests do with no mutant. Each one whose recording is missing runs in a process of its own.

use super::executor::{Execution, Invocation, Mode};
use super::facts::{Fact, Facts, Recording, Role, Trace};
use super::record::Coverage;
use super::sharing::{self, Binary};
use super::suite::{self, Kind, Suite};
use super::test::{Test, Trust};
use super::worker::{self, Worker};
use super::{Task, batches, clean_run};
use crate::model::error::{Error, Result};
use crate::model::event::{Event, Stage, Trouble};
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

/// A test that has been idle for this long is taken to be waiting for another test.
const LONELY: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Baseline<'a> {
    pub tests: Vec<Test<'a>>,
    /// The numbers of the tests that passed, and so may judge.
    pub judges: Vec<u32>,
    /// For each subject.
    pub coverage: Vec<Coverage>,
    pub binaries: Vec<Binary>,
    /// The numbers of the tests that cannot pass here, though nothing is wrong with them.
    pub set_aside: Vec<u32>,
    /// The keys of the functions that ran in this run's recordings.
    pub entered: BTreeSet<String>,
    /// No test had to be recorded.
    pub is_reused: bool,
    subject_by_id: HashMap<&'a str, usize>,
}

/// The tests of one suite.
pub struct Family {
    pub members: Range<u32>,
    /// The number of the test that runs them in one process, if there are several.
    pub whole: Option<u32>,
    /// What that did in an earlier run, unless one of them has been recorded since.
    pub recording: Option<Recording>,
    /// Its pass in this run, if there was a job to spare for that while they were recorded.
    pub early: Mutex<Option<Execution>>,
    /// The first to fail by itself. The rest wait until that is explained.
    failure: OnceLock<(u32, Execution)>,
}

impl<'a> Baseline<'a> {
    pub fn test(&self, number: u32) -> &Test<'a> {
        &self.tests[number as usize]
    }

    /// The number of the subject with this id.
    pub fn subject(&self, id: &str) -> Option<usize> {
        self.subject_by_id.get(id).copied()
    }

    /// Lets no other test judge.
    pub fn keep_only(&mut self, is_kept: impl Fn(&Test) -> bool) {
        let kept = Vec::from_iter(self.tests.iter().map(is_kept));
        if kept.contains(&false) {
            self.judges.retain(|&it| kept[it as usize]);
            self.binaries.retain(|it| kept[it.whole as usize]);
            for coverage in &mut self.coverage {
                coverage.tests.retain(|it| kept[it.0 as usize]);
            }
        }
    }

    /// It changes whenever a test loses trust.
    pub fn doubts(&self) -> Vec<Trust> {
        self.tests.iter().map(Test::trust).collect()
    }

    /// Each recording is folded in at once, since all of them together can be large.
    fn add(&mut self, test: u32, recording: Recording) {
        self.judges
            .extend((recording.role != Role::Ignored).then_some(test));
        for (id, sighting) in recording.sightings.iter() {
            if let Some(subject) = self.subject(id) {
                self.coverage[subject].add(test, sighting);
            }
        }
    }
}

/// Takes what it can from `known`, and runs the rest.
pub fn complete<'a>(
    workers: &mut [Worker],
    task: &Task<'a>,
    known: &mut Facts,
) -> Result<Baseline<'a>> {
    let ids = task.subjects.iter().map(|subject| &*subject.mutant.id.0);
    let mut baseline = Baseline {
        coverage: task.subjects.iter().map(|_| Coverage::default()).collect(),
        subject_by_id: ids.zip(0..).collect(),
        ..Baseline::default()
    };
    let (mut tests, mut families, mut missing) = (Vec::new(), Vec::new(), Vec::new());
    for suite in task.suites {
        let first = tests.len() as u32;
        tests.extend(list(&mut workers[0], suite, known)?);
        let members = first..tests.len() as u32;
        let whole = (members.len() > 1).then_some(members.end);
        tests.extend(whole.map(|_| Test::new(suite, None)));

        let mut recording = whole.and_then(|_| known.recordings.remove(&suite.name));
        let inseparable = recording.take_if(|it| matches!(it.role, Role::Inseparable(_)));
        let judges = whole.filter(|_| inseparable.is_some());
        known
            .recordings
            .extend(inseparable.map(|it| (suite.name.clone(), it)));
        for number in judges.map_or(members.clone(), |whole| whole..whole + 1) {
            let test = &tests[number as usize];
            match known.recordings.remove(&test.name) {
                Some(recorded) => {
                    clean_run::recall(&workers[0], test, &recorded);
                    baseline.add(number, recorded);
                }
                None => {
                    missing.push((number, families.len()));
                    recording = None;
                }
            }
        }
        families.push(Family {
            members,
            whole,
            recording,
            early: Mutex::default(),
            failure: OnceLock::new(),
        });
    }

    baseline.is_reused = missing.is_empty();
    if !missing.is_empty() {
        let observer = workers[0].observer;
        observer.stage(Stage::Recording {
            tests: missing.len(),
        });
    }
    let recorder = Recorder {
        tests: &tests,
        baseline: Mutex::new(baseline),
    };
    // A whole binary takes longest, so it begins first. It is run again later if that goes wrong.
    let has_room = workers.len() > 1 && task.options.serial.is_empty();
    let wholes = (0..)
        .zip(&families)
        .filter(|(_, it)| has_room && it.recording.is_none());
    let is_due = |(_, family): &(u32, usize)| missing.iter().any(|it| it.1 == *family);
    let wholes = wholes
        .filter_map(|(family, it)| Some((it.whole?, family)))
        .filter(is_due);
    let wholes = Vec::from_iter(wholes.filter(|it| !missing.contains(it)));
    worker::share(
        workers,
        &[&wholes[..], &missing].concat(),
        |worker, &(number, family)| {
            let (is_early, family): (_, &Family) =
                (wholes.contains(&(number, family)), &families[family]);
            if is_early {
                let tests = [&tests[number as usize]];
                let invocation = Invocation::new(&tests, Mode::Record);
                let run = worker.run(Invocation {
                    clock: Some(LONELY),
                    ..invocation
                })?;
                *family.early.lock().unwrap() = run.passed().then_some(run);
                return Ok(());
            }
            if family.failure.get().is_none()
                && let Some(failure) = recorder.record(worker, number, family)?
            {
                _ = family.failure.set((number, failure));
            }
            worker.observer.on(Event::Step);
            Ok(())
        },
    )?;
    for family in &mut families {
        if let Some(failure) = family.failure.take() {
            recorder.recover(&mut workers[0], family, failure)?;
        }
        let members = &tests[family.members.start as usize..family.members.end as usize];
        let starting = batches::starting_time(members.iter().map(|it| it.profile().time).collect());
        for test in members {
            test.learn(|profile| profile.starting = starting);
        }
    }

    // The order must not depend on which job was quicker.
    let mut baseline = recorder.baseline.into_inner().unwrap();
    baseline.tests = tests;
    baseline.judges.sort_unstable();
    baseline.set_aside.sort_unstable();
    for coverage in &mut baseline.coverage {
        coverage.tests.sort_unstable();
    }
    sharing::examine(workers, &mut baseline, task.subjects, &families)?;
    Ok(baseline)
}

fn list<'a>(worker: &mut Worker, suite: &'a Suite, known: &mut Facts) -> Result<Vec<Test<'a>>> {
    let names = match known.listings.remove(&suite.name) {
        _ if suite.kind != Kind::Libtest => return Ok(vec![Test::new(suite, None)]),
        Some(names) => names,
        None => {
            let names = worker.executor.list(suite)?;
            let fact = Fact::Listing(suite.name.clone(), names.clone());
            worker.client.keep(suite, &fact, &Trace::of_nothing())?;
            names
        }
    };
    Ok(names.iter().map(|it| Test::new(suite, Some(it))).collect())
}

struct Recorder<'r, 'a> {
    tests: &'r [Test<'a>],
    baseline: Mutex<Baseline<'a>>,
}

impl Recorder<'_, '_> {
    /// Gives the test's failure, unless confinement explains it.
    fn record(
        &self,
        worker: &mut Worker,
        number: u32,
        family: &Family,
    ) -> Result<Option<Execution>> {
        let test = &self.tests[number as usize];
        let execution = clean_run::record(worker, test, family.whole.map(|_| LONELY))?;
        if execution.passed() {
            let is_ignored = test.filter.is_some() && suite::was_ignored(&execution.output);
            let role = if is_ignored {
                Role::Ignored
            } else {
                Role::Judge
            };
            return self.add(worker, number, role, execution).map(|()| None);
        }
        let Some(refusal) = execution.refused.last() else {
            return Ok(Some(execution));
        };
        worker
            .observer
            .trouble(&test.name, Trouble::Refused(refusal.clone()));
        self.baseline.lock().unwrap().set_aside.push(number);
        Ok(None)
    }

    fn add(&self, worker: &Worker, number: u32, role: Role, pass: Execution) -> Result<()> {
        let entered = pass.trace.entered.clone();
        let recording = clean_run::keep(worker, &self.tests[number as usize], role, pass)?;
        let baseline = &mut *self.baseline.lock().unwrap();
        baseline.entered.extend(entered);
        baseline.add(number, recording);
        Ok(())
    }

    /// A test fails by itself. It may need the others of its binary, or be broken by mutagen, or be
    /// broken.
    fn recover(
        &self,
        worker: &mut Worker,
        family: &Family,
        (failed, failure): (u32, Execution),
    ) -> Result<()> {
        let name = &self.tests[failed as usize].name;
        if let Some(whole) = family.whole {
            let together = clean_run::record(worker, &self.tests[whole as usize], None)?;
            if together.passed() {
                let mut baseline = self.baseline.lock().unwrap();
                baseline.judges.retain(|it| !family.members.contains(it));
                for coverage in &mut baseline.coverage {
                    coverage.tests.retain(|it| !family.members.contains(&it.0));
                }
                drop(baseline);
                return self.add(worker, whole, Role::Inseparable(name.clone()), together);
            }
        }
        if worker.client.passes_plainly()? != Some(true) {
            let output = failure.output.trim_end();
            return Err(Error::BrokenProject(format!(
                "the test {name} fails with no mutant:\n{output}"
            )));
        }

        let mut known_failure = Some(failure);
        for number in family.members.clone() {
            let is_settled =
                |it: &Baseline| it.judges.contains(&number) || it.set_aside.contains(&number);
            let failure = match known_failure.take_if(|_| number == failed) {
                Some(failure) => Some(failure),
                None if is_settled(&self.baseline.lock().unwrap()) => None,
                None => self.record(worker, number, family)?,
            };
            if let Some(Execution { output, .. }) = failure {
                let name = &self.tests[number as usize].name;
                worker
                    .observer
                    .detail(&format!("{name} printed:\n{output}"));
                worker.observer.trouble(name, Trouble::FailsOnlyHere);
                self.baseline.lock().unwrap().set_aside.push(number);
            }
        }
        Ok(())
    }
}
