//! Finds the tests that share state through their process.
//!
//! `cargo test` runs a binary's tests in one process, and the baseline runs each in its own. So each
//! binary is also recorded whole. Where the two records differ, and not by chance, the whole binary
//! is what judges.

use super::baseline::{Baseline, Family};
use super::clean_run;
use super::executor::{Execution, Invocation, Mode};
use super::facts::{Recording, Role};
use super::record::{Infection, Sighting, Sightings};
use super::test::{Test, Trust};
use super::worker::{self, Worker};
use crate::model::error::{Error, Result};
use crate::model::event::Trouble;
use crate::model::listing::Subject;
use crate::model::mutant::MutantId;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::sync::Mutex;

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
type Reach = HashMap<usize, Infection>;

fn reach_of(sightings: &Sightings, baseline: &Baseline) -> Reach {
    let of_one = |(id, it): (&str, Sighting)| baseline.subject(id).zip(it.infection());
    sightings.iter().filter_map(of_one).collect()
}

/// What a record can be relied on to repeat: whether the mutant is reached, and whether its value
/// may change.
fn extent(infection: Option<&Infection>) -> Option<bool> {
    infection.map(|infection| *infection != Infection::Same)
}

/// These subjects, and the others in their functions.
fn in_same_functions(subjects: &[Subject], some: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let function = |subject: usize| {
        let mutant = &subjects[subject].mutant;
        (&mutant.file, &mutant.function)
    };
    let functions: HashSet<_> = some.into_iter().map(function).collect();
    let is_among = |&subject: &usize| functions.contains(&function(subject));
    (0..subjects.len()).filter(is_among).collect()
}

pub fn examine(
    workers: &mut [Worker],
    baseline: &mut Baseline,
    subjects: &[Subject],
    families: &[Family],
) -> Result<()> {
    let found = Mutex::new(Vec::new());
    worker::share(workers, families, |worker, family| {
        if let Some(whole) = family.whole.filter(|_| can_run_whole(baseline, family)) {
            let recording = match &family.recording {
                Some(known) => {
                    clean_run::recall(worker, baseline.test(whole), known);
                    Some(known.clone())
                }
                None => record(worker, baseline, subjects, whole, family)?,
            };
            let members = family.members.clone();
            found
                .lock()
                .unwrap()
                .extend(recording.map(|it| (whole, members, it)));
        }
        Ok(())
    })?;
    let mut found = found.into_inner().unwrap();
    found.sort_by_key(|(whole, ..)| *whole);
    for (whole, members, recording) in found {
        let reach = reach_of(&recording.sightings, baseline);
        let disputed = match &recording.role {
            Role::Whole(ids) => ids.iter().filter_map(|id| baseline.subject(id)).collect(),
            _ => Vec::new(),
        };
        let shares_state = !disputed.is_empty();
        for subject in in_same_functions(subjects, disputed) {
            let tests = &mut baseline.coverage[subject].tests;
            tests.retain(|(test, _)| !members.contains(test));
            tests.extend(reach.get(&subject).map(|&infection| (whole, infection)));
        }
        baseline.binaries.push(Binary {
            whole,
            members,
            reach,
            shares_state,
        });
    }
    Ok(())
}

/// Whether several of its tests judge, and none of them would fail the rest.
fn can_run_whole(baseline: &Baseline, family: &Family) -> bool {
    let count = |tests: &[u32]| {
        tests
            .iter()
            .filter(|it| family.members.contains(it))
            .count()
    };
    let has_flaky = family
        .members
        .clone()
        .any(|it| baseline.test(it).is_flaky());
    count(&baseline.judges) > 1 && count(&baseline.set_aside) == 0 && !has_flaky
}

/// `None` if it fails whole, though plain `cargo test` is not known to.
fn record(
    worker: &mut Worker,
    baseline: &Baseline,
    subjects: &[Subject],
    number: u32,
    family: &Family,
) -> Result<Option<Recording>> {
    let (whole, members) = (baseline.test(number), &family.members);
    for member in members.clone().map(|it| baseline.test(it).profile()) {
        whole.learn(|profile| {
            profile.needs = profile.needs.with(member.needs);
            profile.time += member.time;
        });
    }
    let early = family.early.lock().unwrap().take();
    let mut together = early.map_or_else(|| worker.record_again(whole), Ok)?;
    if !together.passed() {
        let (tests, mode) = ([whole], Mode::Record);
        together = worker.run(Invocation {
            mode,
            ..worker.control(&tests).alone()
        })?;
        whole.learn(|profile| (profile.needs.is_alone, profile.trust) = (true, Trust::Doubted));
    }
    let name = &whole.name;
    if !together.passed() && worker.client.passes_plainly()? == Some(false) {
        return Err(Error::BrokenProject(format!(
            "the tests of {name} fail with no mutant in one process, as `cargo test` runs them. If \
             they need a process each, pass `--test-command 'cargo nextest run'`:\n{}",
            together.output.trim_end()
        )));
    } else if !together.passed() {
        let detail = format!("{name} fails in one process, so its tests judge apart");
        worker.observer.detail(&detail);
        return Ok(None);
    }
    let disputed = disputed(worker, baseline, subjects, whole, members, &together)?;
    let ids = disputed
        .into_iter()
        .map(|it| subjects[it].mutant.id.0.clone());
    clean_run::keep(worker, whole, Role::Whole(ids.collect()), together).map(Some)
}

/// The subjects that the tests treat otherwise together than apart, unless chance explains that.
fn disputed(
    worker: &mut Worker,
    baseline: &Baseline,
    subjects: &[Subject],
    whole: &Test,
    members: &Range<u32>,
    together: &Execution,
) -> Result<BTreeSet<usize>> {
    let apart = |subject: usize| {
        let tests = baseline.coverage[subject].tests.iter();
        tests.filter(|(test, _)| members.contains(test))
    };
    let reach = reach_of(&together.record.encoded_sightings(), baseline);
    let differs = |&subject: &usize| {
        extent(apart(subject).map(|it| &it.1).min()) != extent(reach.get(&subject))
    };
    let mut disputed: BTreeSet<usize> = (0..subjects.len()).filter(differs).collect();
    if disputed.is_empty() || worker.may_leave_state(together) {
        return Ok(disputed);
    }

    // The state would have to be in a dependency, and chance is likelier.
    let nearby = in_same_functions(subjects, disputed.clone());
    let tests = nearby.into_iter().flat_map(apart).map(|(test, _)| *test);
    for number in BTreeSet::from_iter(tests) {
        let reached = |&it: &usize| apart(it).any(|(test, _)| *test == number);
        let own = in_same_functions(subjects, (0..subjects.len()).filter(reached));
        let test = baseline.test(number);
        if own.iter().any(|subject| disputed.contains(subject))
            && worker.record_again(test)?.record.pattern() != test.profile().pattern
        {
            own.iter().for_each(|subject| _ = disputed.remove(subject));
            note_varying(worker, test)?;
        }
    }
    if !disputed.is_empty() {
        let again = reach_of(
            &worker.record_again(whole)?.record.encoded_sightings(),
            baseline,
        );
        let before = disputed.len();
        disputed.retain(|subject| extent(again.get(subject)) == extent(reach.get(subject)));
        whole.learn(|profile| profile.varies = disputed.len() < before);
    }
    Ok(disputed)
}

/// A mutant has not fired in the tests that reached it. Finds those that did so only by chance.
pub fn look_for_chance(
    worker: &mut Worker,
    baseline: &Baseline,
    subject: usize,
    id: &MutantId,
) -> Result<()> {
    let reaching = baseline.coverage[subject].tests.iter();
    let tests = reaching.map(|&(test, _)| baseline.test(test));
    for test in tests.filter(|test| !test.profile().varies) {
        let again = worker.record_again(test)?;
        if !again.passed() || again.record.sightings.contains_key(&id.0) {
            break;
        }
        note_varying(worker, test)?;
    }
    Ok(())
}

fn note_varying(worker: &Worker, test: &Test) -> Result<()> {
    if !test.learn(|profile| std::mem::replace(&mut profile.varies, true)) {
        worker.observer.trouble(&test.name, Trouble::Varies);
    }
    worker.keep_profile(test)
}
