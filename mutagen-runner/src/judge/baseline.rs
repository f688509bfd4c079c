//! Runs each test with no mutant, in a process of its own, and records what it reaches.

use super::executor::Execution;
use super::record::{Coverage, Record};
use super::suite::{self, Kind, Suite};
use super::test::Test;
use super::worker::{self, Worker};
use super::{Task, clean_run, plan};
use crate::model::error::{Error, Result};
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

/// A test that has been idle for this long is taken to be waiting for another test.
const LONELY: Duration = Duration::from_secs(60);

pub struct Baseline<'a> {
    pub tests: Vec<Test<'a>>,
    /// The numbers of the tests that passed, and so may judge.
    pub judges: Vec<u32>,
    /// For each subject.
    pub coverage: Vec<Coverage>,
    /// The numbers of each suite's tests.
    pub families: Vec<Range<u32>>,
    /// The numbers of the tests that cannot pass here, though nothing is wrong with them.
    pub set_aside: Vec<u32>,
    /// The functions that the judges ran, each by the id of its first guard.
    pub entered: BTreeSet<String>,
    subject_by_id: HashMap<&'a str, usize>,
}

impl<'a> Baseline<'a> {
    pub fn test(&self, number: u32) -> &Test<'a> {
        &self.tests[number as usize]
    }

    /// The number of the subject with this id.
    pub fn subject(&self, id: &str) -> Option<usize> {
        self.subject_by_id.get(id).copied()
    }

    /// Gives its number.
    pub fn push(&mut self, test: Test<'a>) -> u32 {
        self.tests.push(test);
        self.tests.len() as u32 - 1
    }

    /// Each record is folded in at once, since all of them together can be large.
    fn add(&mut self, test: u32, record: Record) {
        self.judges.push(test);
        self.entered.extend(record.entered);
        for (id, sighting) in record.sightings {
            if let Some(subject) = self.subject(&id) {
                self.coverage[subject].add(test, sighting);
            }
        }
    }

    fn forget(&mut self, tests: &Range<u32>) {
        self.judges.retain(|test| !tests.contains(test));
        for coverage in &mut self.coverage {
            coverage.tests.retain(|(test, _)| !tests.contains(test));
        }
    }
}

/// Runs the tests whose names `admit` takes.
pub fn record<'a>(
    workers: &mut [Worker],
    task: &Task<'a>,
    admit: &dyn Fn(&str) -> bool,
) -> Result<Baseline<'a>> {
    let (mut tests, mut families) = (Vec::new(), Vec::new());
    for suite in task.suites {
        let first = tests.len() as u32;
        tests.extend(
            list(&mut workers[0], suite)?
                .into_iter()
                .filter(|test| admit(&test.name)),
        );
        families.push(first..tests.len() as u32);
    }
    let baseline = Mutex::new(Baseline {
        tests: Vec::new(),
        judges: Vec::new(),
        coverage: task.subjects.iter().map(|_| Coverage::default()).collect(),
        families: families.clone(),
        set_aside: Vec::new(),
        entered: BTreeSet::new(),
        subject_by_id: task
            .subjects
            .iter()
            .map(|subject| &*subject.mutant.id.0)
            .zip(0..)
            .collect(),
    });

    workers[0]
        .observer
        .stage("Running the tests with no mutant", Some(tests.len()));
    // The first test of each suite to fail by itself. The rest wait until that is explained.
    let failures: Vec<OnceLock<(u32, Execution)>> =
        families.iter().map(|_| OnceLock::new()).collect();
    let members = families
        .iter()
        .zip(&failures)
        .flat_map(|(family, failure)| family.clone().map(move |number| (number, family, failure)));
    worker::share(
        workers,
        &members.collect::<Vec<_>>(),
        |worker, &(number, family, failure)| {
            if failure.get().is_none() {
                let clock = (family.len() > 1).then_some(LONELY);
                if let Some(execution) =
                    record_one(worker, &baseline, (number, &tests[number as usize]), clock)?
                {
                    _ = failure.set((number, execution));
                }
            }
            worker.observer.on(crate::model::event::Event::Step);
            Ok(())
        },
    )?;

    for (family, failure) in families.iter().zip(failures) {
        if let Some(failure) = failure.into_inner() {
            recover(
                &mut workers[0],
                task,
                &baseline,
                &mut tests,
                family,
                failure,
            )?;
        }
        let members = &tests[family.start as usize..family.end as usize];
        let starting =
            plan::starting_time(members.iter().map(|test| test.profile().time).collect());
        members
            .iter()
            .for_each(|test| test.learn(|profile| profile.starting = starting));
    }
    // The order must not depend on which job was quicker.
    let mut baseline = baseline.into_inner().unwrap();
    baseline.judges.sort_unstable();
    baseline.set_aside.sort_unstable();
    baseline
        .coverage
        .iter_mut()
        .for_each(|coverage| coverage.tests.sort_unstable());
    Ok(Baseline { tests, ..baseline })
}

fn list<'a>(worker: &mut Worker, suite: &'a Suite) -> Result<Vec<Test<'a>>> {
    Ok(match suite.kind {
        Kind::Libtest => {
            let names = worker.executor.list(suite)?;
            names
                .iter()
                .map(|name| Test::new(suite, Some(name)))
                .collect()
        }
        Kind::Whole | Kind::MustFail => vec![Test::new(suite, None)],
    })
}

/// Gives the test's failure, unless confinement explains it.
fn record_one(
    worker: &mut Worker,
    baseline: &Mutex<Baseline>,
    (number, test): (u32, &Test),
    clock: Option<Duration>,
) -> Result<Option<Execution>> {
    let execution = clean_run::record(worker, test, clock)?;
    if execution.passed() {
        if test.filter.is_none() || !suite::was_ignored(&execution.output) {
            baseline.lock().unwrap().add(number, execution.record);
        }
        return Ok(None);
    }
    let Some(path) = execution.refused.last() else {
        return Ok(Some(execution));
    };
    let directory = path.parent().unwrap_or(path);
    let (name, path) = (&test.name, path.display());
    worker.observer.advise_setting(
        &format!("{name} is set aside, since it may not write to {path}"),
        &format!("To let it and its mutants do so, set `writable = [{directory:?}]`"),
    );
    baseline.lock().unwrap().set_aside.push(number);
    Ok(None)
}

/// A test fails by itself. It may need the others of its binary, or be broken by mutagen, or be
/// broken.
fn recover<'a>(
    worker: &mut Worker,
    task: &Task,
    baseline: &Mutex<Baseline>,
    tests: &mut Vec<Test<'a>>,
    family: &Range<u32>,
    (failed, failure): (u32, Execution),
) -> Result<()> {
    let Test { name, suite, .. } = &tests[failed as usize];
    if family.len() > 1 {
        let whole = Test::new(suite, None);
        let together = clean_run::record(worker, &whole, None)?;
        if together.passed() {
            worker.observer.notice(&format!(
                "{name} passes only in one process with other tests, so those of {} judge as one",
                suite.name
            ));
            let baseline = &mut *baseline.lock().unwrap();
            baseline.forget(family);
            baseline.add(tests.len() as u32, together.record);
            tests.push(whole);
            return Ok(());
        }
    }
    if !(task.passes_plainly)()? {
        let output = failure.output.trim_end();
        return Err(Error::BrokenProject(format!(
            "the test {name} fails with no mutant:\n{output}"
        )));
    }
    let mut known_failure = Some(failure);
    for number in family.clone() {
        let test = &tests[number as usize];
        let is_settled = |baseline: &Baseline| {
            baseline.judges.contains(&number) || baseline.set_aside.contains(&number)
        };
        let failure = match known_failure.take_if(|_| number == failed) {
            Some(failure) => Some(failure),
            None if is_settled(&baseline.lock().unwrap()) => None,
            None => record_one(worker, baseline, (number, test), Some(LONELY))?,
        };
        if let Some(failure) = failure {
            worker
                .observer
                .detail(&format!("{} printed:\n{}", test.name, failure.output));
            worker.observer.notice(&format!(
                "{} is set aside. It passes under plain `cargo test`, so mutagen is the cause: its guards make \
                 code larger and slower, and its tests run isolated. The log has the test's output", test.name));
            baseline.lock().unwrap().set_aside.push(number);
        }
    }
    Ok(())
}
