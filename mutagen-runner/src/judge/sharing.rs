//! Finds the tests that share state through their process.
//!
//! `cargo test` runs a binary's tests in one process, and the baseline runs each in its own. So each
//! binary is also recorded whole. Where the two records differ, and do so again, the whole binary is
//! what judges.

use super::baseline::Baseline;
use super::clean_run;
use super::executor::{Invocation, Mode};
use super::record::{Infection, Record};
use super::suite::Kind;
use super::test::{Test, Trust};
use super::worker::{self, Worker};
use crate::model::error::Result;
use crate::model::listing::Subject;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Mutex;

/// How often a difference must come again, in a binary whose runs are seen to vary.
const REPEATS_AMID_CHANCE: usize = 4;

/// A libtest binary that passes whole, and whose tests also pass apart.
pub struct Binary {
    /// The number of the test that runs it whole, and those of its own tests.
    pub whole: u32,
    pub members: Range<u32>,
    /// What it reaches when run whole.
    pub reach: Reach,
    pub shares_state: bool,
}

/// By the subject's number.
type Reach = BTreeMap<usize, Infection>;

/// What a record can be relied on to repeat: whether the mutant is reached, and whether its value
/// may change. In order: not reached, always the same, and changed.
fn extent(infection: Option<&Infection>) -> Option<bool> {
    infection.map(|infection| *infection != Infection::Same)
}

fn reach_of(record: &Record, baseline: &Baseline) -> Reach {
    let sightings = record.sightings.iter();
    sightings
        .filter_map(|(id, sighting)| baseline.subject(id).zip(sighting.infection()))
        .collect()
}

/// Those of a binary's tests that reached the subject by themselves.
fn reaching<'b>(
    baseline: &'b Baseline,
    members: &Range<u32>,
    subject: usize,
) -> impl Iterator<Item = &'b (u32, Infection)> {
    let tests = baseline.coverage[subject].tests.iter();
    tests.filter(|(test, _)| members.contains(test))
}

/// The most that any of a binary's tests did to the subject by itself.
fn apart<'b>(
    baseline: &'b Baseline,
    members: &Range<u32>,
    subject: usize,
) -> Option<&'b Infection> {
    let own = reaching(baseline, members, subject);
    own.map(|(_, infection)| infection).min()
}

/// These subjects, and the others in their functions.
fn in_same_functions(subjects: &[Subject], some: &BTreeSet<usize>) -> Vec<usize> {
    let function = |subject: usize| {
        let mutant = &subjects[subject].mutant;
        (&mutant.file, &mutant.function)
    };
    let functions: BTreeSet<_> = some.iter().map(|&subject| function(subject)).collect();
    let is_among = |&subject: &usize| functions.contains(&function(subject));
    (0..subjects.len()).filter(is_among).collect()
}

pub fn examine(
    workers: &mut [Worker],
    baseline: &mut Baseline,
    subjects: &[Subject],
) -> Result<Vec<Binary>> {
    let mut pairs = Vec::new();
    for members in baseline.families.clone() {
        if let Some(whole) = whole_of(baseline, &members) {
            pairs.push((baseline.push(whole), members));
        }
    }
    let found = Mutex::new(Vec::new());
    worker::share(workers, &pairs, |worker, (whole, members)| {
        let binary = compare(worker, baseline, subjects, *whole, members.clone())?;
        found.lock().unwrap().extend(binary);
        Ok(())
    })?;
    let mut found = found.into_inner().unwrap();
    found.sort_by_key(|(binary, _)| binary.whole);
    for (binary, disputed) in &found {
        judge_whole(baseline, subjects, binary, disputed);
    }
    Ok(found.into_iter().map(|(binary, _)| binary).collect())
}

/// `None` unless there are several tests, and none of them would fail the rest.
fn whole_of<'a>(baseline: &Baseline<'a>, members: &Range<u32>) -> Option<Test<'a>> {
    let tests = || members.clone().map(|number| baseline.test(number));
    let judges = baseline
        .judges
        .iter()
        .filter(|judge| members.contains(judge));
    let has_trouble =
        tests().any(Test::is_flaky) || baseline.set_aside.iter().any(|test| members.contains(test));
    let suite = tests().next()?.suite;
    if judges.count() < 2 || has_trouble || suite.kind != Kind::Libtest {
        return None;
    }
    let whole = Test::new(suite, None);
    for member in tests().map(Test::profile) {
        whole.learn(|profile| {
            profile.needs.is_alone |= member.needs.is_alone;
            profile.needs.memory = profile.needs.memory.max(member.needs.memory);
            profile.time += member.time;
        });
    }
    Some(whole)
}

/// The binary, and the subjects on which its two records disagree. `None` if it fails whole, as one
/// that is written for a process per test does.
fn compare(
    worker: &mut Worker,
    baseline: &Baseline,
    subjects: &[Subject],
    number: u32,
    members: Range<u32>,
) -> Result<Option<(Binary, BTreeSet<usize>)>> {
    let whole = baseline.test(number);
    let mut together = worker.record_again(whole)?;
    if !together.passed() {
        let tests = [whole];
        together = worker.run(
            Invocation {
                mode: Mode::Record,
                ..worker.control(&tests)
            }
            .alone(),
        )?;
        whole.learn(|profile| (profile.needs.is_alone, profile.trust) = (true, Trust::Doubted));
    }
    if !together.passed() {
        worker.observer.detail(&format!(
            "{} fails in one process, so its tests judge apart",
            whole.name
        ));
        return Ok(None);
    }
    clean_run::learn_from(worker, whole, &together)?;

    let reach = reach_of(&together.record, baseline);
    let differs = |&subject: &usize| {
        extent(apart(baseline, &members, subject)) != extent(reach.get(&subject))
    };
    let mut disputed: BTreeSet<usize> = (0..baseline.coverage.len()).filter(differs).collect();
    let (mut repeats, mut is_random) = (0, false);
    while !disputed.is_empty() && repeats < if is_random { REPEATS_AMID_CHANCE } else { 1 } {
        repeats += 1;
        let again = worker.record_again(whole)?.record;
        is_random |= again.sightings != together.record.sightings;
        let (again, before) = (reach_of(&again, baseline), disputed.clone());
        disputed.retain(|subject| extent(again.get(subject)) == extent(reach.get(subject)));
        if before
            .difference(&disputed)
            .any(|subject| again.contains_key(subject) != reach.contains_key(subject))
        {
            worker
                .observer
                .notice(&varies(&format!("a test in {}", whole.name)));
        }
        drop_those_that_vary_apart(worker, baseline, &members, &mut disputed)?;
    }
    if is_random {
        drop_those_missed_by_chance(worker, baseline, subjects, &members, &mut disputed)?;
    }
    let shares_state = !disputed.is_empty();
    Ok(Some((
        Binary {
            whole: number,
            members,
            reach,
            shares_state,
        },
        disputed,
    )))
}

fn drop_those_that_vary_apart(
    worker: &mut Worker,
    baseline: &Baseline,
    members: &Range<u32>,
    disputed: &mut BTreeSet<usize>,
) -> Result<()> {
    let mut sightings = BTreeMap::<u32, Vec<(usize, Infection)>>::new();
    for &subject in disputed.iter() {
        let own = reaching(baseline, members, subject);
        // One test is enough to bear out the record.
        if let Some(&(test, infection)) =
            own.min_by_key(|(test, infection)| (infection, baseline.test(*test).profile().time))
        {
            sightings
                .entry(test)
                .or_default()
                .push((subject, infection));
        }
    }
    for (number, first) in sightings {
        let test = baseline.test(number);
        let again = reach_of(&worker.record_again(test)?.record, baseline);
        for (subject, infection) in first {
            if extent(again.get(&subject)) != extent(Some(&infection)) {
                disputed.remove(&subject);
            }
            if !again.contains_key(&subject) {
                note_varying(worker, test);
            }
        }
    }
    Ok(())
}

/// The tests get as many chances apart as the whole binary has had, to do what only it has done.
fn drop_those_missed_by_chance(
    worker: &mut Worker,
    baseline: &Baseline,
    subjects: &[Subject],
    members: &Range<u32>,
    disputed: &mut BTreeSet<usize>,
) -> Result<()> {
    for _ in 0..REPEATS_AMID_CHANCE {
        let nearby = in_same_functions(subjects, disputed).into_iter();
        let own = nearby.flat_map(|subject| reaching(baseline, members, subject));
        let tests: BTreeSet<u32> = own.map(|(test, _)| *test).collect();
        for test in tests.into_iter().map(|it| baseline.test(it)) {
            if disputed.is_empty() {
                break;
            }
            let again = reach_of(&worker.record_again(test)?.record, baseline);
            let before = disputed.len();
            disputed.retain(|subject| {
                let first = apart(baseline, members, *subject);
                extent(again.get(subject)) <= extent(first)
            });
            if disputed.len() < before {
                note_varying(worker, test);
            }
        }
    }
    Ok(())
}

pub fn note_varying(worker: &Worker, test: &Test) {
    if !test.learn(|profile| std::mem::replace(&mut profile.varies, true)) {
        worker.observer.notice(&varies(&test.name));
    }
}

fn varies(test: &str) -> String {
    format!(
        "{test} reaches other code from one run to the next, so verdicts can vary. Seed whatever is random in it"
    )
}

/// In each function with a disputed mutant, the whole binary takes the place of its tests.
fn judge_whole(
    baseline: &mut Baseline,
    subjects: &[Subject],
    binary: &Binary,
    disputed: &BTreeSet<usize>,
) {
    for subject in in_same_functions(subjects, disputed) {
        let tests = &mut baseline.coverage[subject].tests;
        tests.retain(|(test, _)| !binary.members.contains(test));
        let infection = binary.reach.get(&subject);
        tests.extend(infection.map(|&infection| (binary.whole, infection)));
    }
}
