//! The clean run: each test in a process of its own, recording what it reaches.

use super::lab::{self, Bench, Ending, Mode, Order, Run};
use super::record::{Coverage, Record};
use super::suite::{self, Kind, Suite};
use super::test::{Arrangement, Test};
use super::{plan, steadiness};
use crate::error::{Error, Result};
use crate::listing::Subject;
use crate::mutant::MutantId;
use std::collections::HashMap;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

/// A test that has been idle for this long is taken to be waiting for another test.
const LONELY: Duration = Duration::from_secs(60);
/// A failing test that is quicker than this is given more than one chance.
const QUICK: Duration = Duration::from_secs(2);

pub struct Baseline<'a> {
    pub tests: Vec<Test<'a>>,
    /// The numbers of the tests that passed, and so may judge.
    pub judges: Vec<u32>,
    /// For each subject.
    pub coverage: Vec<Coverage>,
}

/// The tests of one suite.
struct Family<'a> {
    suite: &'a Suite,
    numbers: std::ops::Range<u32>,
    /// The name and output of the first to fail by itself. After that they are run together or not at all.
    failure: OnceLock<(String, String)>,
}

/// Runs the tests whose names `admit` takes.
pub fn record<'a>(
    benches: &mut [Bench],
    suites: &'a [Suite],
    admit: &dyn Fn(&str) -> bool,
    subjects: &[Subject],
) -> Result<Baseline<'a>> {
    let progress = benches[0].lab.progress;
    let (mut tests, mut families) = (Vec::new(), Vec::new());
    for suite in suites {
        let first = tests.len() as u32;
        tests.extend(
            list(&mut benches[0], suite)?
                .into_iter()
                .filter(|test| admit(&test.name)),
        );
        families.push(Family {
            suite,
            numbers: first..tests.len() as u32,
            failure: OnceLock::new(),
        });
    }

    progress.stage("Running the tests with no mutant", Some(tests.len()));
    let tally = Mutex::new(Tally::new(subjects));
    let members: Vec<_> = families
        .iter()
        .flat_map(|family| family.numbers.clone().map(move |number| (family, number)))
        .collect();
    lab::share(benches, &members, |bench, &(family, number)| {
        if family.failure.get().is_none() {
            let test = &tests[number as usize];
            let run = clean_run(bench, test, (family.numbers.len() > 1).then_some(LONELY))?;
            if !run.passed() {
                _ = family.failure.set((test.name.clone(), run.output));
            } else if test.filter.is_none() || !suite::was_ignored(&run.output) {
                tally.lock().unwrap().add(number, run.record);
            }
        }
        progress.step();
        Ok(())
    })?;

    let mut tally = tally.into_inner().unwrap();
    for Family {
        suite,
        numbers,
        failure,
    } in families
    {
        let members = &tests[numbers.start as usize..numbers.end as usize];
        let starting = plan::starting_time(members.iter().map(|test| test.habits().time).collect());
        members
            .iter()
            .for_each(|test| test.learn(|habits| habits.starting = starting));
        let Some((name, output)) = failure.into_inner() else {
            continue;
        };
        let whole = Test::new(suite, None);
        let together = (numbers.len() > 1)
            .then(|| clean_run(&mut benches[0], &whole, None))
            .transpose()?;
        let Some(run) = together.filter(Run::passed) else {
            return Err(Error::BrokenProject(format!(
                "the test {name} fails with no mutant:\n{}",
                output.trim_end()
            )));
        };
        progress.notice(format!(
            "{name} passes only in one process with other tests, so those of {} judge as one",
            suite.name
        ));
        tally.keep(|number| !numbers.contains(&number));
        tally.add(tests.len() as u32, run.record);
        tests.push(whole);
    }
    Ok(tally.into_baseline(tests))
}

/// Whether any of these tests reaches the mutant in another clean run.
pub fn reach_again<'a>(
    bench: &mut Bench,
    tests: impl Iterator<Item = &'a Test<'a>>,
    id: &MutantId,
) -> Result<bool> {
    for test in tests {
        let tests = [test];
        let run = bench.run(Order {
            mode: Mode::Record,
            ..steadiness::control(bench, &tests)
        })?;
        if !run.passed() || run.record.sightings.contains_key(&id.0) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn list<'a>(bench: &mut Bench, suite: &'a Suite) -> Result<Vec<Test<'a>>> {
    Ok(match suite.kind {
        Kind::Libtest => bench
            .list(&suite.launch)?
            .iter()
            .map(|name| Test::new(suite, Some(name)))
            .collect(),
        Kind::Whole | Kind::MustFail => vec![Test::new(suite, None)],
    })
}

/// The records so far. Each is folded in at once, since all of them together can be large.
struct Tally<'s> {
    subject_by_id: HashMap<&'s str, usize>,
    judges: Vec<u32>,
    coverage: Vec<Coverage>,
}

impl<'s> Tally<'s> {
    fn new(subjects: &'s [Subject]) -> Self {
        let subject_by_id = subjects
            .iter()
            .map(|subject| &*subject.mutant.id.0)
            .zip(0..)
            .collect();
        Tally {
            subject_by_id,
            judges: Vec::new(),
            coverage: subjects.iter().map(|_| Coverage::default()).collect(),
        }
    }

    fn add(&mut self, test: u32, record: Record) {
        self.judges.push(test);
        for (id, sighting) in record.sightings {
            if let Some(&subject) = self.subject_by_id.get(&*id) {
                self.coverage[subject].add(test, sighting);
            }
        }
    }

    fn keep(&mut self, is_kept: impl Fn(u32) -> bool) {
        self.judges.retain(|&test| is_kept(test));
        self.coverage
            .iter_mut()
            .for_each(|coverage| coverage.tests.retain(|&(test, _)| is_kept(test)));
    }

    /// In an order that does not depend on which job was quicker.
    fn into_baseline(mut self, tests: Vec<Test>) -> Baseline {
        self.judges.sort_unstable();
        self.coverage
            .iter_mut()
            .for_each(|coverage| coverage.tests.sort_unstable());
        Baseline {
            tests,
            judges: self.judges,
            coverage: self.coverage,
        }
    }
}

/// Records a test, and learns what it needs and what it takes. It may be idle for as long as `clock`.
fn clean_run(bench: &mut Bench, test: &Test, clock: Option<Duration>) -> Result<Run> {
    let is_whole_suite = test.filter.is_none() && test.suite.kind == Kind::Libtest;
    let is_serial = bench
        .lab
        .options
        .serial
        .iter()
        .any(|part| is_whole_suite || test.name.contains(part));
    test.learn(|habits| habits.arrangement.is_alone = is_serial);

    let tests = [test];
    let order = Order::new(&tests, Mode::Record);
    let mut run = bench.run(Order { clock, ..order })?;
    if let Ending::Clock(used) = run.ending {
        if steadiness::was_idle(used, run.time) {
            return Ok(Run {
                output: format!("{}\n(it was idle for {:.0?})", run.output, run.time),
                ..run
            });
        }
        run = bench.run(order)?;
    }
    if run.passed() {
        learn_from(test, &run);
        return Ok(run);
    }
    Ok(rescue(bench, test, &run)?.unwrap_or(run))
}

fn learn_from(test: &Test, pass: &Run) {
    test.learn(|habits| {
        (habits.time, habits.steps) = (pass.time, pass.record.steps);
        habits.arrangement.is_alone |= pass.wrote;
    });
}

/// Looks for the strictest arrangement in which a test that has just failed can pass.
fn rescue(bench: &mut Bench, test: &Test, failure: &Run) -> Result<Option<Run>> {
    let (lab, tests, strictest) = (bench.lab, [test], test.habits().arrangement);
    let chances = if failure.time < QUICK { 3 } else { 1 };
    // The pass, and whether it came only after another failure.
    let mut pass_with = |arrangement| -> Result<_> {
        for chance in 0..chances {
            let run = bench.run(
                Order {
                    arrangement,
                    ..Order::new(&tests, Mode::Record)
                }
                .alone(),
            )?;
            if run.passed() {
                return Ok(Some((arrangement, run, chance > 0)));
            }
        }
        Ok(None)
    };
    let unconfined = Arrangement {
        is_unconfined: lab.options.writable.is_some(),
        ..strictest
    };
    let uncapped = Arrangement {
        is_uncapped: lab.options.memory_cap.is_some(),
        ..strictest
    };
    let (arrangement, run, failed_alone) = match pass_with(strictest)? {
        Some(pass) => pass,
        // The loosest comes next, so that a test that is simply broken is soon given up.
        None => match pass_with(Arrangement {
            is_uncapped: uncapped.is_uncapped,
            ..unconfined
        })? {
            Some(loosest) => [unconfined, uncapped]
                .into_iter()
                .find_map(|between| pass_with(between).transpose())
                .unwrap_or(Ok(loosest))?,
            None => return Ok(None),
        },
    };

    test.learn(|habits| habits.arrangement = arrangement);
    learn_from(test, &run);
    let notice = |need: &str| lab.progress.notice(format!("{} {need}", test.name));
    if arrangement.is_unconfined {
        notice(
            "writes outside the copy and its temporary directory, so it runs unconfined. List that path under `writable` to confine it",
        );
    }
    if arrangement.is_uncapped {
        notice(
            "needs more memory than the cap, so it runs without one. Raise `memory-cap` to cap it",
        );
    }
    if failed_alone || arrangement == strictest {
        steadiness::explain_failure(bench, test, failed_alone || strictest.is_alone)?;
    }
    Ok(Some(run))
}
