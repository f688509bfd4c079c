//! The clean run: each test in a process of its own, recording what it reaches.

use super::lab::{self, Bench, Ending, Mode, Order, Run};
use super::record::Coverage;
use super::steadiness;
use super::suite::{self, Kind, Suite};
use super::test::{Arrangement, Test};
use crate::error::{Error, Result};
use crate::listing::Subject;
use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

/// A test that takes no step for this long may be waiting for another test.
const LONELY: Duration = Duration::from_secs(30);
/// A failing test that is quicker than this is given more than one chance.
const QUICK: Duration = Duration::from_secs(2);

pub struct Baseline<'a> {
    pub tests: Vec<Test<'a>>,
    /// The numbers of the tests that passed, and so may judge.
    pub judges: Vec<u32>,
    /// For each subject.
    pub coverage: Vec<Coverage>,
}

/// Runs the tests whose names `admit` takes.
pub fn record<'a>(
    benches: &mut [Bench],
    suites: &'a [Suite],
    admit: &dyn Fn(&str) -> bool,
    subjects: &[Subject],
) -> Result<Baseline<'a>> {
    let lab = benches[0].lab;
    let mut tests = list(benches, suites)?;
    tests.retain(|test| admit(&test.name));
    lab.progress.stage("Running the tests with no mutant", Some(tests.len()));

    let by_id: HashMap<&str, usize> =
        subjects.iter().enumerate().map(|(index, subject)| (&*subject.mutant.id.0, index)).collect();
    let found = Mutex::new((Vec::new(), subjects.iter().map(|_| Coverage::default()).collect::<Vec<_>>()));
    let failures = Mutex::new(Vec::new());
    let run_clean = |bench: &mut Bench, number: u32, test: &Test| -> Result<()> {
        let run = pass_somehow(bench, test)?;
        if !run.passed() {
            failures.lock().unwrap().push((number, run.output));
        } else if test.filter.is_none() || !suite::was_ignored(&run.output) {
            test.learn(|habits| (habits.time, habits.steps) = (run.time, run.record.steps));
            let (judges, coverage) = &mut *found.lock().unwrap();
            judges.push(number);
            for (id, sighting) in run.record.sightings {
                by_id.get(&*id).inspect(|&&index| coverage[index].add(number, sighting));
            }
        }
        Ok(())
    };
    lab::share(benches, &(0..).zip(&tests).collect::<Vec<_>>(), |bench, &(number, test)| {
        // Once one test of a suite has failed, the rest will be run with it or not at all.
        let has_failed = |(failed, _): &(u32, String)| std::ptr::eq(tests[*failed as usize].suite, test.suite);
        if !failures.lock().unwrap().iter().any(has_failed) {
            run_clean(bench, number, test)?;
        }
        lab.progress.step();
        Ok(())
    })?;

    let mut failed = std::mem::take(&mut *failures.lock().unwrap());
    failed.sort();
    failed.dedup_by_key(|(number, _)| std::ptr::from_ref(tests[*number as usize].suite));
    for (number, output) in failed {
        let (suite, name) = (tests[number as usize].suite, tests[number as usize].name.clone());
        let whole = Test::new(suite, None);
        let can_join = tests.iter().filter(|test| std::ptr::eq(test.suite, suite)).count() > 1;
        if can_join {
            let (judges, coverage) = &mut *found.lock().unwrap();
            let is_elsewhere = |number: u32| !std::ptr::eq(tests[number as usize].suite, suite);
            judges.retain(|&number| is_elsewhere(number));
            coverage.iter_mut().for_each(|coverage| coverage.tests.retain(|&(number, _)| is_elsewhere(number)));
        }
        if !can_join
            || run_clean(&mut benches[0], tests.len() as u32, &whole).map(|()| !failures.lock().unwrap().is_empty())?
        {
            return Err(Error::BrokenProject(format!("the test {name} fails with no mutant:\n{}", output.trim_end())));
        }
        lab.progress.notice(format!(
            "{name} passes only in one process with other tests, so those of {} judge as one",
            suite.name
        ));
        tests.push(whole);
    }
    let (mut judges, mut coverage) = found.into_inner().unwrap();
    judges.sort_unstable();
    coverage.iter_mut().for_each(|coverage| coverage.tests.sort_unstable());
    Ok(Baseline { tests, judges, coverage })
}

fn list<'a>(benches: &mut [Bench], suites: &'a [Suite]) -> Result<Vec<Test<'a>>> {
    let mut tests = Vec::new();
    for suite in suites {
        match suite.kind {
            Kind::Libtest => {
                tests.extend(benches[0].list(&suite.launch)?.iter().map(|name| Test::new(suite, Some(name))))
            }
            Kind::Whole | Kind::MustFail => tests.push(Test::new(suite, None)),
        }
    }
    Ok(tests)
}

/// Finds the strictest arrangement in which the test passes. With none, gives its failure.
fn pass_somehow(bench: &mut Bench, test: &Test) -> Result<Run> {
    let (options, tests) = (bench.lab.options, [test]);
    let is_serial = options
        .serial
        .iter()
        .any(|part| test.name.contains(part) || test.filter.is_none() && test.suite.kind == Kind::Libtest);
    let strictest = Arrangement { is_alone: is_serial, ..Arrangement::default() };
    let order = Order {
        arrangement: strictest,
        patience: test.filter.as_ref().map(|_| LONELY),
        ..Order::new(&tests, Mode::Record)
    };
    let mut run = bench.run(order)?;
    if run.ending == Ending::Stalled {
        run.output += &format!("\n(it took no step for {} seconds)", LONELY.as_secs());
        return Ok(run);
    }

    let uncapped = Arrangement { is_uncapped: true, ..strictest };
    let looser = [
        options.memory_cap.map(|_| uncapped),
        options.writable.as_ref().map(|_| Arrangement { is_unconfined: true, ..strictest }),
    ];
    let loosest = looser[0].and(looser[1]).map(|_| Arrangement { is_unconfined: true, ..uncapped });
    let chances = if run.time < QUICK { 3 } else { 1 };
    let mut arrangement = strictest;
    let mut failures_here = usize::from(!run.passed());
    for next in
        [Some(strictest), looser[1], looser[0], loosest].into_iter().flatten().flat_map(|next| [next].repeat(chances))
    {
        if run.passed() {
            break;
        }
        failures_here *= usize::from(next == arrangement);
        arrangement = next;
        run = bench.run(Order { arrangement, ..order }.alone())?;
        failures_here += usize::from(!run.passed());
    }
    if !run.passed() {
        return Ok(run);
    }

    test.learn(|habits| habits.arrangement = Arrangement { is_alone: is_serial || run.wrote, ..arrangement });
    let notice = |need: &str| bench.lab.progress.notice(format!("{} {need}", test.name));
    if arrangement.is_unconfined {
        notice(
            "writes outside the copy and its temporary directory, so it runs unconfined. List that path under `writable` to confine it",
        );
    }
    if arrangement.is_uncapped {
        notice("needs more memory than the cap, so it runs without one. Raise `memory-cap` to cap it");
    }
    if failures_here > 0 {
        steadiness::explain_failure(bench, test)?;
    }
    Ok(run)
}
