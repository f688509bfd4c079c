//! Runs suites whole and to their end, as `cargo test --no-fail-fast` does, and names every test that
//! fails. Beside a run with no mutant, that judges a plain edit of which nothing else is known.

use super::batches::TIME_FACTOR;
use super::executor::{Execution, Executor, Invocation, Mode, Refusal};
use super::facts::{Recording, Role, Trace};
use super::options::Options;
use super::suite::Suite;
use super::test::{Profile, Test};
use super::trial;
use crate::model::error::{Error, Result};
use crate::sandbox::protocol::Contacts;
use crate::system::process::Ending;
use std::time::Duration;

/// Each test that hangs costs a whole clock, so once this many of a suite have, the rest are not run.
const MOST_HANGS: usize = 3;
/// A whole suite whose usual time is unknown gets this many times the timeout.
const FIRST_TIMEOUTS: u32 = 4;

#[derive(Clone, Copy)]
pub struct Clocks {
    whole: Duration,
    single: Duration,
}

impl Clocks {
    /// `usual` is what the suite takes with no mutant.
    pub fn new(usual: Option<Duration>, options: &Options) -> Clocks {
        let single = options.timeout + TIME_FACTOR * usual.unwrap_or_default();
        let whole = usual.map_or(FIRST_TIMEOUTS * single, |_| single);
        Clocks { whole, single }
    }
}

/// What one or more suites did.
#[derive(Default)]
pub struct Run {
    /// The longest that any of them took.
    pub time: Duration,
    failures: Vec<Failure>,
    /// What was refused in the processes that passed.
    tolerated: Vec<Refusal>,
    /// What each of those used, where that can be seen.
    contacts: Vec<Option<Contacts>>,
    not_run: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Failure {
    pub test: String,
    /// Such as "failed".
    pub how: String,
    pub output: String,
    refused: Vec<Refusal>,
    /// The clock that ended it.
    clock: Option<Duration>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Finding {
    pub detections: Vec<Failure>,
    /// Why tests that failed may not have detected it.
    pub doubts: Vec<String>,
    /// How many tests were left out, since others had hung.
    pub not_run: usize,
}

impl From<Recording> for Run {
    fn from(pass: Recording) -> Run {
        Run {
            time: pass.profile.time,
            tolerated: pass.tolerated,
            ..Run::default()
        }
    }
}

impl Run {
    pub fn unbuilt(suite: &str, output: String) -> Run {
        let failure = Failure {
            test: suite.to_owned(),
            how: "did not all compile as they should".to_owned(),
            output,
            ..Failure::default()
        };
        Run {
            failures: vec![failure],
            ..Run::default()
        }
    }

    pub fn has_failed(&self) -> bool {
        !self.failures.is_empty()
    }

    pub fn has_hung(&self) -> bool {
        self.hangs() > 0
    }

    /// What there is to keep of it, if it passed.
    pub fn as_pass(&self) -> Option<(Recording, Trace)> {
        let join = |mut all: Contacts, more: &Option<Contacts>| {
            let more = more.as_ref()?;
            for (path, &look) in &more.files {
                all.add_file(path.clone(), look);
            }
            all.written.extend(more.written.iter().cloned());
            all.started_program |= more.started_program;
            all.used_socket |= more.used_socket;
            Some(all)
        };
        let trace = Trace {
            contacts: self.contacts.iter().try_fold(Contacts::default(), join),
            ..Trace::default()
        };
        let recording = Recording {
            role: Role::Judge,
            profile: Profile {
                time: self.time,
                ..Profile::default()
            },
            tolerated: self.tolerated.clone(),
            sightings: Default::default(),
        };
        (!self.has_failed()).then_some((recording, trace))
    }

    /// With no mutant, only confinement may fail a test.
    pub fn check_clean(&self) -> Result<()> {
        match self.failures.iter().find(|it| it.refused.is_empty()) {
            Some(Failure { test, output, .. }) => Err(Error::BrokenProject(format!(
                "the test {test} fails with no mutant:\n{output}"
            ))),
            None => Ok(()),
        }
    }

    pub fn add(
        &mut self,
        executor: &mut dyn Executor,
        suite: &Suite,
        clocks: Option<Clocks>,
    ) -> Result<()> {
        let (whole, clock) = (Test::new(suite, None), clocks.map(|it| it.whole));
        if self.hangs() >= MOST_HANGS {
            self.not_run += 1;
            return Ok(());
        }
        let Some((together, run)) = self.run(executor, &whole, clock)? else {
            return Ok(());
        };
        if !whole.is_whole_binary() {
            self.failures.push(together);
            return Ok(());
        }
        if let Some(names) = failed_tests(&run.output).filter(|_| run.refused.is_empty()) {
            self.failures.extend(names.into_iter().map(|name| Failure {
                test: suite.name_of(Some(name)),
                output: trial::end_of(output_of(name, &run.output)),
                ..together.clone()
            }));
            return Ok(());
        }

        // The process did not live to name them, or it is not known which of them was refused something.
        let before = self.failures.len();
        for name in executor.list(suite)? {
            if self.hangs() >= MOST_HANGS {
                self.not_run += 1;
                continue;
            }
            let (test, clock) = (Test::new(suite, Some(&name)), clocks.map(|it| it.single));
            let failure = self.run(executor, &test, clock)?;
            self.failures.extend(failure.map(|(it, _)| it));
        }
        if self.failures.len() == before {
            self.failures.push(together);
        }
        Ok(())
    }

    fn hangs(&self) -> usize {
        self.failures.iter().filter(|it| it.clock.is_some()).count()
    }

    fn run(
        &mut self,
        executor: &mut dyn Executor,
        test: &Test,
        clock: Option<Duration>,
    ) -> Result<Option<(Failure, Execution)>> {
        let tests = [test];
        let run = executor.run(Invocation {
            clock,
            ..Invocation::new(&tests, Mode::Control)
        })?;
        self.time = self.time.max(run.time);
        if run.passed() {
            self.tolerated.extend(run.refused);
            self.contacts.push(run.trace.contacts);
            return Ok(None);
        }
        let detection = trial::detection(test, &run);
        let failure = Failure {
            test: test.name.clone(),
            how: detection.how,
            output: detection.output,
            refused: run.refused.clone(),
            clock: clock.filter(|_| matches!(run.ending, Ending::OutOfTime(_))),
        };
        Ok(Some((failure, run)))
    }
}

/// Takes each run that failed with the mutant, and the run with none. Gives nothing if a clock
/// has proved too short, so that the mutant must run again.
pub fn compare<'a>(
    runs: impl Iterator<Item = (&'a Run, &'a Run)>,
    options: &Options,
) -> Option<Finding> {
    let mut finding = Finding::default();
    for (run, clean) in runs {
        finding.not_run += run.not_run;
        for failure in &run.failures {
            let least = options.timeout / 2 + TIME_FACTOR * clean.time;
            if failure.clock.is_some_and(|clock| clock < least) {
                return None;
            }
            let also = clean.failures.iter().filter(|it| it.test == failure.test);
            let new = failure.refused.iter();
            let new = new.filter(|it| !clean.tolerated.contains(it));
            match also.flat_map(|it| &it.refused).chain(new).next() {
                Some(refusal) => finding.doubts.push(format!(
                    "{} failed, but perhaps only because {refusal}",
                    failure.test
                )),
                None => finding.detections.push(failure.clone()),
            }
        }
    }
    Some(finding)
}

/// The list with which libtest ends, if the output has all of it.
fn failed_tests(output: &str) -> Option<Vec<&str>> {
    let (before, totals) = output.rsplit_once("\ntest result: FAILED. ")?;
    let count = totals.split("; ").nth(1)?.strip_suffix(" failed")?;
    let list = before.rsplit_once("\nfailures:\n")?.1.lines();
    let names = Vec::from_iter(list.filter_map(|it| it.strip_prefix("    ")));
    (count.parse() == Ok(names.len())).then_some(names)
}

fn output_of<'a>(test: &str, output: &'a str) -> &'a str {
    let section = output.split_once(&format!("\n---- {test} stdout ----\n"));
    let rest = section.map_or("", |(_, rest)| rest);
    let ends = ["\n---- ", "\nfailures:\n"].map(|it| rest.find(it));
    &rest[..ends.into_iter().flatten().min().unwrap_or(rest.len())]
}

#[cfg(test)]
mod tests {
    use super::*;

    const OUTPUT: &str = "test a ... FAILED\n\nfailures:\n\n---- a stdout ----\none\n\n---- m::b stdout ----\ntwo\n\n\
        failures:\n    a\n    m::b\n\ntest result: FAILED. 1 passed; 2 failed; 0 ignored";

    #[test]
    fn the_failures_are_read_only_from_a_whole_list() {
        assert_eq!(failed_tests(OUTPUT), Some(vec!["a", "m::b"]));
        assert_eq!(
            ["a", "m::b"].map(|it| output_of(it, OUTPUT)),
            ["one\n", "two\n"]
        );
        assert_eq!(failed_tests(&OUTPUT.replace("    a\n", "")), None);
        assert_eq!(failed_tests("test a ... FAILED\ntest b ... "), None);
    }

    #[test]
    fn neither_a_short_clock_nor_a_refused_write_makes_a_kill() {
        let (options, write) = (Options::default(), Refusal::Write("/etc/x".into()));
        let judged = |failure: &Failure, clean: Run| {
            let run = Run {
                failures: vec![failure.clone()],
                ..Run::default()
            };
            let finding = compare([(&run, &clean)].into_iter(), &options);
            finding.map(|it| (it.detections.len(), it.doubts.len()))
        };
        let hang = Failure {
            clock: Some(options.timeout),
            ..Failure::default()
        };
        let taking = |time| Run {
            time,
            ..Run::default()
        };
        assert_eq!(judged(&hang, taking(options.timeout / 20)), Some((1, 0)));
        assert_eq!(judged(&hang, taking(options.timeout / 2)), None);

        let refused = Failure {
            refused: vec![write.clone()],
            ..Failure::default()
        };
        let tolerant = Run {
            tolerated: vec![write],
            ..Run::default()
        };
        assert_eq!(judged(&refused, Run::default()), Some((0, 1)));
        assert_eq!(judged(&refused, tolerant), Some((1, 0)));
    }
}
