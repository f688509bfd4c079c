//! The code that a run answers for, as the source shows it, and what the build showed of it.

use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;
use std::path::PathBuf;

/// A function, a constant, a macro or a whole file that is chosen or changed.
#[derive(Clone, Debug)]
pub struct Piece {
    pub part: Part,
    /// Its lines of code that a diff changes, if the run has a diff.
    pub changed_lines: Option<Vec<u32>>,
    pub intent: Intent,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Part {
    pub file: String,
    pub line: u32,
    pub end_line: u32,
    /// Of a function, a constant or a macro.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Intent {
    LeaveOut(Reason),
    Mutate(Excuses),
}

/// The only reasons for which a piece may come out of the build with no mutant.
#[derive(Clone, Debug)]
pub struct Excuses {
    /// The root of its crate, and what it means if that is not built.
    pub crate_root: PathBuf,
    pub if_unbuilt: Reason,
    /// A `cfg` stands over its file.
    pub is_file_conditional: bool,
    /// A `cfg` stands over it, within its file.
    pub is_conditional: bool,
    /// What keeps the macro from mutating it.
    pub rule: Option<Reason>,
    pub is_in_macro: bool,
}

/// Why code was not judged. The manual has a row for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reason {
    Skipped,
    Excluded,
    Generated,
    NotChosen,
    OtherPackage,
    OtherTarget,
    NoCrate,
    CompiledOut,
    Unexpanded,
    Unsafe,
    Noise,
    NoMutant,
    Macro,
    Included,
    OutsideWorkspace,
    Unselected,
    NotBuilt,
    NoModule,
    Unparsed,
    Interrupted,
    /// Also a reason that a later version wrote.
    #[serde(other)]
    Unexplained,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    /// It is no part of the chosen code, mostly by the user's word.
    Unchosen,
    /// It is chosen, and a rule in the manual leaves it alone.
    Ruled,
    /// Nobody meant to leave it out, so the run fails.
    Missed,
}

impl Reason {
    pub fn class(self) -> Class {
        use Reason::*;
        match self {
            Skipped | Excluded | Generated | NotChosen | OtherPackage | OtherTarget | NoCrate => {
                Class::Unchosen
            }
            CompiledOut | Unexpanded | Unsafe | Noise | NoMutant | Macro | Included
            | OutsideWorkspace => Class::Ruled,
            Unselected | NotBuilt | NoModule | Unparsed | Interrupted | Unexplained => {
                Class::Missed
            }
        }
    }
}

impl Part {
    pub fn new(file: &str, lines: RangeInclusive<u32>, name: Option<&str>) -> Part {
        Part {
            file: file.to_owned(),
            line: *lines.start(),
            end_line: *lines.end(),
            name: name.map(String::from),
        }
    }

    pub fn whole(file: &str) -> Part {
        Part::new(file, 1..=u32::MAX, None)
    }

    pub fn lines(&self) -> RangeInclusive<u32> {
        self.line..=self.end_line
    }
}

/// What rustc and the macro reported, over all the crates of a build.
#[derive(Default)]
pub struct Compiled {
    pub crate_roots: HashSet<PathBuf>,
    pub files: HashSet<String>,
    /// The files of chosen libraries and binaries that no `mod` leads to.
    pub included: BTreeSet<String>,
    /// A function comes once for each crate that has it.
    pub functions: Vec<Reported>,
}

pub struct Reported {
    /// Its name is its path.
    pub part: Part,
    pub presence: Presence,
    pub has_statements: bool,
    pub has_mutants: bool,
    /// The line and name of each macro call that could not be read.
    pub unread_calls: Vec<(u32, String)>,
    pub unsafe_blocks: Vec<u32>,
}

/// Where the builds of a crate differ, the later kind holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    CompiledOut,
    Unexpanded,
    Compiled,
}
