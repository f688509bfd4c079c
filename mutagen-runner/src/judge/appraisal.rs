//! Finds what each test contributes, once every mutant has its verdict.
//!
//! That needs far less than every test against every mutant. Two killers of a mutant show that neither
//! is its only one, and one kill by an assertion shows that a test checks something.

use super::facts::{Detection, Outcome, Shown};
use super::pace::Pace;
use super::plan::{Candidate, Kills, Plan};
use super::record::Infection;
use super::suite::{Origin, Suite};
use super::test::Test;
use super::worker::{self, Worker};
use super::{Activation, rounds};
use crate::model::error::Result;
use crate::model::event::{Event, Stage};
use crate::model::mutant::MutantId;
use crate::model::verdict::Status;
use crate::model::weakness::Weakness;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Mutex;

/// Whether a line of a file is the product's, and not a test's.
type IsProduct = Box<dyn Fn(&str, u32) -> bool + Sync>;

pub struct Appraisal {
    mutants: HashSet<MutantId>,
    is_product: IsProduct,
    /// By the test's name. Each way of activating mutants adds to it.
    merits: Mutex<BTreeMap<String, Merit>>,
}

#[derive(Clone, Copy, Default)]
pub struct Merit {
    reaches: bool,
    detects: bool,
    asserts: bool,
    is_alone: bool,
    /// What it does with some mutant is not known.
    is_unsure: bool,
}

impl Merit {
    pub fn weakness(self) -> Option<Weakness> {
        match self {
            Merit { detects: false, .. } => Some(Weakness::DetectsNothing),
            Merit { asserts: false, .. } => Some(Weakness::OnlyCrashes),
            _ => (!self.is_alone).then_some(Weakness::NothingAlone),
        }
    }

    pub fn is_in_doubt(self) -> bool {
        self.is_unsure && self.weakness().is_some()
    }
}

/// What is known of one mutant.
#[derive(Default)]
struct Row<'a> {
    /// Each with whether an assertion was the cause.
    killers: Vec<(&'a Test<'a>, bool)>,
    unmet: Vec<Candidate>,
    /// These failed only together, or perhaps through confinement.
    unsure: Vec<&'a Test<'a>>,
    hangs: bool,
}

impl Appraisal {
    pub fn new(mutants: HashSet<MutantId>, is_product: IsProduct) -> Appraisal {
        Appraisal {
            mutants,
            is_product,
            merits: Mutex::default(),
        }
    }

    /// Of the tests that reach the mutants.
    pub fn merits(&self) -> BTreeMap<String, Merit> {
        let mut merits = self.merits.lock().unwrap().clone();
        merits.retain(|_, it| it.reaches);
        merits
    }

    fn subjects(&self, plan: &Plan) -> Vec<usize> {
        let subjects = plan.task.subjects;
        let is_chosen = |&it: &usize| self.mutants.contains(&subjects[it].mutant.id);
        (0..subjects.len()).filter(is_chosen).collect()
    }

    /// Runs the trials that are missing. `outcomes` are by the subject's number.
    pub(super) fn complete(
        &self,
        workers: &mut [Worker],
        plan: &Plan,
        outcomes: &[Mutex<Vec<Outcome>>],
    ) -> Result<()> {
        let function = |subject: usize| {
            let mutant = &plan.task.subjects[subject].mutant;
            (&mutant.file, &mutant.function)
        };
        let asserting = self.merits.lock().unwrap().clone().into_iter();
        let asserting = asserting.filter_map(|(name, it)| it.asserts.then_some(name));
        let known = Mutex::new((
            HashSet::<_>::from_iter(asserting),
            HashMap::<_, Kills>::new(),
        ));
        // The tests that a mutant has still to meet, best first.
        let missing = |subject: usize| {
            let row = self.row(plan, subject, &outcomes[subject].lock().unwrap());
            let (asserting, kills) = &mut *known.lock().unwrap();
            let nearby = kills.entry(function(subject)).or_default();
            for (test, asserts) in &row.killers {
                asserting.extend(asserts.then(|| test.name.clone()));
                *nearby.entry(test.name.clone()).or_default() += 1;
            }
            let mut tests = plan.best_first(row.unmet, None, Some(nearby));
            let needs_any = row.killers.len() < 2 || plan.task.options.exhaustive;
            tests.retain(|it| needs_any || !asserting.contains(&it.name));
            tests.sort_by_key(|it| asserting.contains(&it.name));
            (tests, row.hangs)
        };

        // A mutant that hangs takes long, and shows no assertion. By its turn fewer tests need it.
        let mut waiting = self.subjects(plan);
        waiting.sort_by_cached_key(|&subject| missing(subject).1);
        waiting.retain(|&subject| !missing(subject).0.is_empty());
        if !waiting.is_empty() {
            let observer = workers[0].observer;
            observer.stage(Stage::Appraising {
                mutants: waiting.len(),
            });
        }
        let pace = Pace::new(None, 0.0);
        worker::share(workers, &waiting, |worker, &subject| {
            let id = &plan.task.subjects[subject].mutant.id;
            let mut may_have_more = true;
            while let (tests, _) = missing(subject)
                && may_have_more
                && !tests.is_empty()
            {
                let new = rounds::meet(worker, plan, id, &tests, &pace)?;
                // A trial ends at its first kill.
                may_have_more = new.iter().any(|it| matches!(it.shown, Shown::Detected(_)));
                outcomes[subject].lock().unwrap().extend(new);
            }
            worker.observer.on(Event::Step);
            Ok(())
        })
    }

    /// Adds what the outcomes show of each test.
    pub(super) fn tally(&self, plan: &Plan, outcomes: &[Mutex<Vec<Outcome>>]) {
        let merits = &mut *self.merits.lock().unwrap();
        let mut note = |test: &Test, change: &dyn Fn(&mut Merit)| {
            if !test.is_whole_binary() {
                let merit = merits.entry(test.name.clone()).or_default();
                merit.is_unsure |= test.is_flaky();
                change(merit);
            }
        };
        let (mut unmet, mut entangled) = (HashSet::new(), HashSet::new());
        for subject in self.subjects(plan) {
            let row = self.row(plan, subject, &outcomes[subject].lock().unwrap());
            for &(test, _) in &plan.baseline.coverage[subject].tests {
                note(plan.baseline.test(test), &|it| it.reaches = true);
            }
            for &(test, asserts) in &row.killers {
                entangled.extend(test.is_whole_binary().then_some(&test.suite.name));
                note(test, &|it| {
                    it.detects = true;
                    it.asserts |= asserts;
                    it.is_alone |= row.killers.len() == 1;
                });
            }
            for test in row.unsure {
                entangled.extend(test.is_whole_binary().then_some(&test.suite.name));
                note(test, &|it| it.is_unsure = true);
            }
            unmet.extend(row.unmet.iter().map(|it| it.0));
        }
        for (number, test) in (0..).zip(&plan.baseline.tests) {
            if entangled.contains(&test.suite.name) {
                note(test, &|it| (it.reaches, it.is_unsure) = (true, true));
            } else if unmet.contains(&number) {
                note(test, &|it| it.is_unsure |= !it.asserts);
            }
        }
    }

    fn row<'a>(&self, plan: &Plan<'a>, subject: usize, outcomes: &[Outcome]) -> Row<'a> {
        let (mut row, mut met) = (Row::default(), HashSet::new());
        for Outcome { tests, shown } in outcomes {
            let judges = Vec::from_iter(tests.iter().filter_map(|it| plan.judge(it)));
            match (shown, &judges[..]) {
                (Shown::Unbuilt(..), _) => return Row::default(),
                (Shown::Passed { .. }, _) => {}
                (Shown::Detected(it), [first, ..]) if it.trust != first.trust() => continue,
                (Shown::Detected(it), &[test]) if tests.len() == 1 => {
                    row.hangs |= it.status == Status::Timeout;
                    if !row.killers.iter().any(|(other, _)| other.name == test.name) {
                        row.killers.push((test, !self.is_crash(it, test.suite)));
                    }
                }
                _ if judges.len() < tests.len() => continue,
                _ => row.unsure.extend(judges),
            }
            // A whole binary that fails says nothing of most of its tests.
            let has_passed = matches!(shown, Shown::Passed { .. });
            met.extend(tests.iter().map(|it| (&**it, has_passed)));
        }
        let members = row.killers.iter().filter(|(it, _)| !it.is_whole_binary());
        let explained = HashSet::<_>::from_iter(members.map(|(it, _)| &it.suite.name));
        (row.killers)
            .retain(|(it, _)| !(it.is_whole_binary() && explained.contains(&it.suite.name)));

        row.unmet = candidates(plan, subject);
        row.unmet.retain(|&(number, _)| {
            let test = plan.baseline.test(number);
            let signs = [
                (&*test.name, true),
                (&test.name, false),
                (&test.suite.name, true),
            ];
            !test.is_flaky() && !signs.iter().any(|it| met.contains(it))
        });
        row
    }

    /// Whether the test would have failed with no assertions. In doubt it would not: a panic in a
    /// dependency may be an assertion library's, and a doctest's own has the name of its file.
    fn is_crash(&self, detection: &Detection, suite: &Suite) -> bool {
        let is_doctest = matches!(suite.origin, Origin::Doctests { .. });
        let is_outside_tests = |place: &str| {
            let place = place.replace('\\', "/");
            let mut parts = place.trim_end_matches(':').rsplitn(3, ':').skip(1);
            let (line, file) = (parts.next()?.parse().ok()?, parts.next()?);
            let libraries = [
                "library/core/src/",
                "library/alloc/src/",
                "library/std/src/",
            ];
            let is_std = libraries.iter().any(|it| file.contains(it));
            let is_own = is_doctest && suite.name.starts_with(file);
            Some(is_std || !is_own && (self.is_product)(file, line))
        };
        let lines = detection.output.lines();
        let places = lines.filter_map(|it| Some(it.split_once(" panicked at ")?.1));
        let mut places = places.peekable();
        let has_panicked = places.peek().is_some()
            && places.all(|it| is_outside_tests(it) == Some(true))
            && !detection
                .output
                .contains("panic did not contain expected string");
        detection.how != FAILED || has_panicked
    }
}

/// How a test is said to end that neither hangs nor is killed.
pub const FAILED: &str = "failed";

/// Where the plan would run whole binaries, here each of their tests runs.
fn candidates(plan: &Plan, subject: usize) -> Vec<Candidate> {
    if !plan.task.options.exhaustive && plan.task.activation == Activation::Guard {
        return plan.candidates(subject);
    }
    let (file, baseline) = (&plan.task.subjects[subject].mutant.file, plan.baseline);
    let judges = baseline
        .judges
        .iter()
        .filter(|&&it| baseline.test(it).suite.may_reach(file));
    judges.map(|&it| (it, Infection::Unknown)).collect()
}
