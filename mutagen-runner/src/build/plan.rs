//! What passes between the command and the programs that stand in for cargo's tools.

use super::blame::Rulings;
use super::runtime::Runtime;
use crate::sandbox::warden::Launch;
use crate::select::rules::Rules;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

/// The first argument of a stand-in for the target runner.
pub const RUNNER_ARGUMENT: &str = "stand-in-for-runner";

#[derive(Clone, Hash, Serialize, Deserialize)]
pub struct Plan {
    /// The real workspace, the copy that rustc reads, and the copy that tests run in.
    pub workspace: PathBuf,
    pub build_root: PathBuf,
    pub test_root: PathBuf,
    /// Each member's directory from the root, and its names for `mutagen-core`.
    pub members: BTreeMap<PathBuf, Vec<String>>,
    /// By target triple. The host's has none.
    pub runtimes: BTreeMap<String, Runtime>,
    /// The files of the copy that differ from the user's.
    pub overlaid: BTreeSet<String>,
    pub style: Style,
    pub rules: Rules,
    /// Where withdrawals are remembered, and a digest of all that they depend on beside their own function.
    pub memory: Option<(PathBuf, u64)>,
}

#[derive(Clone, Copy, PartialEq, Hash, Serialize, Deserialize)]
pub enum Style {
    /// Without debug information, which takes time.
    Quick,
    /// As `Quick`, and not incremental either: with mutants everywhere, that costs more than it saves.
    Bulk,
    Debuggable,
    /// The copy holds one mutant as a plain edit, so there is nothing to withdraw.
    Verbatim,
}

/// What the wrapper found in one crate. It travels in a diagnostic, which cargo repeats while the crate is fresh.
#[derive(Default, Serialize, Deserialize)]
pub struct Unit {
    /// The name of the file that it makes.
    pub stem: String,
    pub is_libtest: bool,
    pub listing: String,
    pub rulings: Rulings,
    /// Why the whole crate had to be built unmutated.
    pub left_alone: Option<String>,
    /// The Rust files that went into it, from the workspace root.
    pub files: Vec<String>,
}

/// How cargo would have run something. A stand-in prints this among cargo's messages instead.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Call {
    MutagenTest(Launch),
    MutagenRustdoc(Launch),
}
