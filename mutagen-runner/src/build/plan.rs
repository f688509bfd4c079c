//! What passes between the command and the programs that stand in for cargo's tools.

use super::blame::Rulings;
use super::paths::Paths;
use super::runtime::Runtime;
use crate::model::error::{Context, Result};
use crate::select::rules::Rules;
use crate::system::env::build::PLAN;
use crate::system::process::Launch;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    pub paths: Paths,
    /// Each member's directory from the root, and its names for `mutagen-core`.
    pub members: BTreeMap<PathBuf, Vec<String>>,
    /// By target triple. The host's has none.
    pub runtimes: BTreeMap<String, Runtime>,
    /// The triple of a crate for which cargo names no target.
    pub host: String,
    /// The project's own workspace wrapper, and its rustdoc.
    pub wrapper: Option<PathBuf>,
    pub rustdoc: PathBuf,
    /// Its `rustc-wrapper`, which is given only the crates of others.
    pub outer_wrapper: Option<Launch>,
    /// The files that differ from the user's.
    pub overlaid: BTreeSet<String>,
    pub style: Style,
    /// There are mutants everywhere.
    pub is_bulk: bool,
    pub rules: Rules,
    /// The directory in which withdrawals are remembered, if they are.
    pub memory: Option<PathBuf>,
    /// The file of those that the build made, which an optimised build or a test's own cargo begins
    /// with. It has those of crates as others link them, and then of crates with their tests.
    pub rulings: PathBuf,
    /// What drafts need among the arguments of a crate with its tests.
    pub for_drafts: Vec<String>,
}

impl Plan {
    pub fn read() -> Result<Plan> {
        let path = std::env::var(PLAN).cannot("read", PLAN)?;
        serde_json::from_slice(&std::fs::read(&path).cannot("read", &path)?).cannot("read", &path)
    }
}

#[derive(Clone, Copy, PartialEq, Hash, Serialize, Deserialize)]
pub enum Style {
    /// Without debug information, which takes time.
    Quick,
    /// As `Quick`, for tests that are slow. It follows a quick build, and leaves that as it is.
    Optimised(Crates),
    Debuggable,
    /// The copy holds one mutant as a plain edit, so there is nothing to withdraw.
    Verbatim,
}

#[derive(Clone, Copy, PartialEq, Hash, Serialize, Deserialize)]
pub enum Crates {
    Members,
    All,
}

/// What the wrapper found in one crate. It travels in a diagnostic, which cargo repeats while the
/// crate is fresh.
#[derive(Default, Serialize, Deserialize)]
pub struct Unit {
    /// The name of the file that it makes.
    pub stem: String,
    pub is_libtest: bool,
    pub listing: String,
    pub rulings: Rulings,
    /// Why the whole crate had to be built unmutated.
    pub left_alone: Option<String>,
    /// The file and line of each error in a draft, and its message.
    pub rejected: Vec<(String, u32, String)>,
    /// How often rustc ran, and how long the last time took.
    pub attempts: u32,
    pub time: Duration,
    /// Its profile has no optimisation.
    pub is_unoptimised: bool,
    /// The workspace's Rust files that went into it, and its other files that did, from the root.
    pub files: Vec<String>,
    pub data: Vec<String>,
    /// A digest of its flags, and of the files and variables from elsewhere that it read.
    pub surroundings: u64,
    /// The names of the files of the crates that it links.
    pub links: Vec<String>,
    /// It was compiled from the snapshot, and so has no probes.
    pub is_as_written: bool,
}

/// How cargo would have run something. A stand-in prints this among cargo's messages instead.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Call {
    MutagenTest(Launch),
    MutagenRustdoc(Launch),
}
