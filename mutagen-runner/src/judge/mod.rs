//! The engine, which both the command and the harness use: baseline, plan, trials, verdicts.

mod baseline;
mod cause;
pub mod lab;
mod plan;
mod record;
mod steadiness;
pub mod suite;
mod test;
mod trial;
#[cfg(feature = "cli")]
pub mod whole;

use crate::error::Result;
use crate::listing::Subject;
use crate::mutant::MutantId;
use crate::report::{Seconds, counted};
use crate::verdict::{Status, Verdict};
use baseline::Baseline;
use lab::{Bench, Lab};
use plan::Prospect;
use record::Infection;
use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;
use std::time::Instant;
use suite::Suite;
use test::{Test, Trust};
use trial::Finding;

/// Which code a test reaches can vary from run to run, so a mutant that never fired is tried this many times.
const TRIES_TO_FIRE: usize = 6;

/// The mutants to judge, and the tests to judge them with.
pub struct Case<'a> {
    pub subjects: &'a [Subject],
    pub suites: &'a [Suite],
    /// Whether the test of this name may judge.
    pub admit: &'a dyn Fn(&str) -> bool,
    /// The test that detected each mutant last time.
    pub last_killers: &'a HashMap<MutantId, String>,
    /// Gets each verdict as it is reached. A later one for the same mutant corrects the earlier.
    pub deliver: &'a (dyn Fn(&Subject, Verdict) -> Result<()> + Sync),
}

/// Returns how many tests could judge.
pub fn judge(lab: &Lab, case: &Case, seconds: &mut Seconds) -> Result<usize> {
    let mut benches = lab.benches()?;
    let started = Instant::now();
    let baseline = baseline::record(&mut benches, case.suites, case.admit, case.subjects)?;
    let (subjects, last_killers, deliver) = (case.subjects, case.last_killers, case.deliver);
    let court = Court {
        baseline: &baseline,
        subjects,
        last_killers,
        exhaustive: lab.options.exhaustive,
        kills: Mutex::default(),
        killers: Mutex::default(),
    };
    let needed: BTreeSet<u32> = (0..subjects.len())
        .flat_map(|index| court.candidates(index))
        .map(|(test, _)| test)
        .collect();
    steadiness::rehearse(
        &mut benches,
        needed
            .into_iter()
            .map(|number| court.test(number))
            .collect(),
    )?;
    seconds.clean_run += started.elapsed().as_secs_f64();

    let started = Instant::now();
    let before = seconds.trials;
    let mut waiting: Vec<usize> = (0..subjects.len()).collect();
    while !waiting.is_empty() {
        lab.progress.stage(
            &format!("Judging {}", counted(waiting.len(), "mutant")),
            Some(waiting.len()),
        );
        let judged = lab::share(&mut benches, &waiting, |bench, &index| {
            deliver(&subjects[index], court.verdict(bench, index)?)?;
            lab.progress.step();
            Ok(())
        });
        seconds.trials = before + started.elapsed().as_secs_f64();
        judged?;
        waiting = court.take_doubtful_kills();
    }
    Ok(baseline.judges.len())
}

type KillsByTest<'a> = HashMap<&'a str, u32>;

struct Court<'a> {
    baseline: &'a Baseline<'a>,
    subjects: &'a [Subject],
    last_killers: &'a HashMap<MutantId, String>,
    exhaustive: bool,
    /// By file and function.
    kills: Mutex<HashMap<(&'a str, &'a str), KillsByTest<'a>>>,
    /// Each detected subject, its killer, and how far that was trusted at the time.
    killers: Mutex<Vec<(usize, &'a Test<'a>, Trust)>>,
}

impl<'a> Court<'a> {
    fn test(&self, number: u32) -> &'a Test<'a> {
        &self.baseline.tests[number as usize]
    }

    fn candidates(&self, index: usize) -> Vec<(u32, Infection)> {
        match self.exhaustive {
            true => self
                .baseline
                .judges
                .iter()
                .map(|&test| (test, Infection::Unknown))
                .collect(),
            false => plan::candidates(
                &self.baseline.coverage[index],
                self.subjects[index].evidence,
            )
            .collect(),
        }
    }

    fn best_first(&self, index: usize) -> Vec<&'a Test<'a>> {
        let mutant = &self.subjects[index].mutant;
        let (mut candidates, last_killer) =
            (self.candidates(index), self.last_killers.get(&mutant.id));
        let kills = self.kills.lock().unwrap();
        let nearby = kills.get(&(&*mutant.file, &*mutant.function));
        candidates.sort_by_cached_key(|&(number, infection)| {
            let test = self.test(number);
            let kills_nearby = nearby
                .and_then(|kills| kills.get(&*test.name))
                .copied()
                .unwrap_or_default();
            Prospect {
                killed_it_last_time: last_killer == Some(&test.name),
                infection,
                kills_nearby,
                time: test.habits().time,
            }
            .rank()
        });
        candidates
            .into_iter()
            .map(|(number, _)| self.test(number))
            .collect()
    }

    fn verdict(&self, bench: &mut Bench, index: usize) -> Result<Verdict> {
        let (subject, coverage) = (&self.subjects[index], &self.baseline.coverage[index]);
        let is_steady = |test: &Test| test.habits().trust != Trust::Flaky;
        let tests = self.best_first(index);
        let (mut finding, mut is_reached_by_chance) =
            (trial::run(bench, &subject.mutant.id, &tests)?, false);
        for _ in 1..TRIES_TO_FIRE {
            if matches!(finding, Finding::NeverFired)
                && !coverage.tests.is_empty()
                && !tests.is_empty()
            {
                let reaching = coverage.tests.iter().map(|&(number, _)| self.test(number));
                is_reached_by_chance = is_reached_by_chance
                    || !baseline::reach_again(bench, reaching, &subject.mutant.id)?;
                finding = trial::run(bench, &subject.mutant.id, &tests)?;
            }
        }
        let reaching = coverage
            .tests
            .iter()
            .filter(|(number, _)| is_steady(self.test(*number)));
        let reaching: Vec<_> = reaching
            .map(|&(number, infection)| (&*self.test(number).name, infection))
            .collect();
        Ok(match finding {
            Finding::Detected(test, verdict) => {
                let place = (&*subject.mutant.file, &*subject.mutant.function);
                *self
                    .kills
                    .lock()
                    .unwrap()
                    .entry(place)
                    .or_default()
                    .entry(&test.name)
                    .or_default() += 1;
                self.killers
                    .lock()
                    .unwrap()
                    .push((index, test, test.habits().trust));
                verdict
            }
            Finding::NeverFired if coverage.tests.is_empty() && coverage.is_inapplicable => {
                Verdict::new(
                    Status::CompileError,
                    "Its operands are not primitives. `cargo mutagen` can judge it.",
                )
            }
            Finding::NeverFired if coverage.tests.is_empty() => cause::unreached(),
            Finding::NeverFired if reaching.is_empty() => {
                let flaky = &self.test(coverage.tests[0].0).name;
                Verdict::new(
                    Status::RuntimeError,
                    format!("Only flaky tests reach it, such as {flaky}."),
                )
            }
            Finding::NeverFired if is_reached_by_chance => cause::reached_by_chance(reaching[0].0),
            Finding::NeverFired if tests.iter().any(|test| is_steady(test)) => Verdict::new(
                Status::RuntimeError,
                "Tests reached it in the clean run, but not while it was active.",
            ),
            Finding::Passed | Finding::NeverFired => cause::survivor(subject, coverage, &reaching),
        })
    }

    /// The subjects detected by a test that has since failed with no mutant.
    fn take_doubtful_kills(&self) -> Vec<usize> {
        let mut killers = self.killers.lock().unwrap();
        let doubtful = killers.extract_if(.., |(_, test, then)| {
            test.habits().trust != *then || *then == Trust::Flaky
        });
        doubtful.map(|(index, ..)| index).collect()
    }
}
