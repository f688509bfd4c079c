//! All that the policy asks of the world: to list tests, and to run some of them once.

use super::facts::Trace;
use super::record::Record;
use super::suite::Suite;
use super::test::{Needs, Test};
use crate::model::error::Result;
pub use crate::model::event::Refusal;
use crate::model::mutant::MutantId;
use crate::model::verdict::Status;
use crate::system::process::Ending;
use std::time::Duration;

/// One job. Each has a thread of its own.
pub trait Executor: Send {
    /// The names of a libtest binary's tests.
    fn list(&mut self, suite: &Suite) -> Result<Vec<String>>;

    fn run(&mut self, invocation: Invocation) -> Result<Execution>;

    /// Whether a process of this suite must report in.
    fn holds_guards(&self, suite: &Suite) -> bool;

    /// Whether jobs see what one another's tests write.
    fn shares_files(&self) -> bool;

    /// Makes a mutant ready for its trials. Gives its status and the reason, if that settles it.
    fn prepare(&mut self, _: &MutantId) -> Result<Option<(Status, String)>> {
        Ok(None)
    }
}

/// One process to run.
#[derive(Clone, Copy)]
pub struct Invocation<'a> {
    /// All of one suite.
    pub tests: &'a [&'a Test<'a>],
    pub mode: Mode<'a>,
    pub needs: Needs,
    pub clock: Option<Duration>,
    /// Give up after this long without a step.
    pub patience: Option<Duration>,
    /// From this time on, give up if nothing could wake the process.
    pub deadlock_after: Option<Duration>,
    pub budget: Option<u64>,
    /// End the process as soon as libtest reports a failure.
    pub stops_early: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode<'a> {
    /// With no mutant, and the guards recording.
    Record,
    /// As a trial, with no mutant.
    Control,
    Trial(&'a MutantId),
}

impl<'a> Invocation<'a> {
    /// As the tests need it, with no limit on time.
    pub fn new(tests: &'a [&'a Test<'a>], mode: Mode<'a>) -> Self {
        Invocation {
            tests,
            mode,
            needs: tests[0].profile().needs,
            clock: None,
            patience: None,
            deadlock_after: None,
            budget: None,
            stops_early: tests.len() > 1,
        }
    }

    pub fn alone(mut self) -> Self {
        self.needs.is_alone = true;
        self
    }

    pub fn suite(&self) -> &'a Suite {
        self.tests[0].suite
    }
}

/// What came of an invocation.
pub struct Execution {
    pub ending: Ending,
    pub output: String,
    pub time: Duration,
    /// The processor time of a run that records.
    pub busy: Duration,
    pub record: Record,
    pub trace: Trace,
    /// It may have used something that all jobs share, such as a port.
    pub is_exposed: bool,
    pub refused: Vec<Refusal>,
    /// It changed its workspace, which has been restored.
    pub wrote: bool,
}

impl Execution {
    pub fn passed(&self) -> bool {
        self.ending == Ending::Passed
    }

    pub fn overflowed_stack(&self) -> bool {
        !self.passed() && self.output.contains("has overflowed its stack")
    }
}
