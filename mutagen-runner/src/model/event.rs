//! What the stages of a run say while it goes on. The fronts put it into words.

use crate::model::mutant::{Mutant, MutantId};
use crate::model::verdict::Verdict;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

pub enum Event<'a> {
    Stage(Stage<'a>),
    /// One of the stage's steps is done.
    Step,
    /// Something that the user should know. It also goes into the report.
    Notice(&'a Notice),
    /// A command, a withdrawal or a retry, for the log.
    Detail(&'a str),
    /// A later one for the same mutant corrects the earlier.
    Verdict(&'a Mutant, &'a Verdict),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage<'a> {
    Waiting,
    BuildingRuntime,
    Building,
    BuildingDoctests {
        of: &'a str,
    },
    BuildingOptimised,
    BuildingPlain,
    Rebuilding {
        number: usize,
        of: usize,
        mutant: &'a Mutant,
    },
    CheckingPlainly,
    Resuming,
    /// The mutant that the user calls this.
    Trying(&'a str),
    CheckingWithNoMutant,
    Fetching,
    Recording {
        tests: usize,
    },
    Judging {
        mutants: usize,
    },
    Appraising {
        mutants: usize,
    },
    /// The two runs of the gate on weakened tests.
    JudgingBase,
    JudgingOldKills,
    BuildingSearch,
    BuildingCalls(usize),
    Searching {
        mutants: usize,
        seconds: usize,
    },
    Verifying {
        tests: usize,
    },
}

impl Stage<'_> {
    pub fn steps(self) -> Option<usize> {
        match self {
            Stage::Recording { tests: steps }
            | Stage::Judging { mutants: steps }
            | Stage::Appraising { mutants: steps }
            | Stage::Searching { seconds: steps, .. } => Some(steps),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Notice {
    /// About the test that reports give this name.
    Test(String, Trouble),
    Unconfined,
    MutantsSettingsUnread,
    NextestSettingsUnread,
    /// The line and the name of each macro call.
    BlindSpots {
        file: String,
        calls: Vec<(u32, String)>,
    },
    OutsideWorkspace {
        file: String,
    },
    UnseenMark {
        file: String,
        line: u32,
    },
    /// These three have rustc's error.
    CrateLeftAlone {
        name: String,
        error: String,
    },
    FunctionLeftAlone {
        file: String,
        line: u32,
        name: String,
        error: String,
    },
    Cautious {
        error: String,
    },
    /// These two have the command that mends the accepted list.
    Moved {
        mutants: usize,
        prune: String,
    },
    Stale {
        id: MutantId,
        file: String,
        function: String,
        prune: String,
    },
    Stopped {
        was_fresh: bool,
    },
    CutShort,
    VerdictsNotSaved {
        error: String,
    },
    NoCalls,
    RejectedCalls {
        rejected: usize,
        all: usize,
    },
    HarmfulCalls(usize),
    NotSearched {
        mutants: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trouble {
    Flaky,
    /// With its name to libtest.
    Clashes(String),
    Varies,
    NeedsMemory,
    /// It passes only in one process with the rest of this suite.
    Inseparable(String),
    /// It is set aside, for either of these.
    Refused(Refusal),
    FailsOnlyHere,
}

/// Something that only confinement kept a test from doing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Refusal {
    Write(PathBuf),
    /// It started this program, such as `sudo`.
    Privileges(PathBuf),
}

pub trait Observer: Sync {
    fn on(&self, event: Event);

    fn stage(&self, stage: Stage) {
        self.on(Event::Stage(stage));
    }

    fn notice(&self, notice: &Notice) {
        self.on(Event::Notice(notice));
    }

    fn trouble(&self, test: &str, trouble: Trouble) {
        self.notice(&Notice::Test(test.to_owned(), trouble));
    }

    fn detail(&self, text: &str) {
        self.on(Event::Detail(text));
    }
}
