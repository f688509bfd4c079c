//! Every environment variable of mutagen's own.

pub use mutagen::__private::{
    BUDGET_VARIABLE as BUDGET, LOG_VARIABLE as LOG, MUTANT_VARIABLE as MUTANT,
};

/// For tests: the number of the job that runs them, from 0.
pub const JOB: &str = "MUTAGEN_JOB";
/// Users may set this in place of the setting `isolation`, which the harness does not read.
pub const ISOLATION: &str = "MUTAGEN_ISOLATION";
/// Makes this program a supervisor.
pub const SUPERVISOR: &str = "MUTAGEN_SUPERVISOR";
/// Set for all that a supervisor runs, so that a harness there stands aside.
pub const SUPERVISED: &str = "MUTAGEN_SUPERVISED";
/// Lets a test binary play the command's roles.
pub const FULL_HARNESS: &str = "MUTAGEN_FULL_HARNESS";

/// Variables that pass from the command to the programs that stand in for cargo's tools.
#[cfg(feature = "cli")]
pub mod build {
    /// The path of the build's plan.
    pub const PLAN: &str = "MUTAGEN_PLAN";
    /// A digest of what every crate's build depends on. Cargo rebuilds when it changes.
    pub const STAMP: &str = "MUTAGEN_STAMP";
    /// As `STAMP`, for crates with mutants.
    pub const RULES_STAMP: &str = "MUTAGEN_RULES_STAMP";
    /// For the macro: the path of its instructions.
    pub const INSTRUCTIONS: &str = mutagen_syntax::protocol::INSTRUCTIONS_VARIABLE;
    /// The directory to keep doctest binaries in.
    pub const DOCTESTS: &str = "MUTAGEN_DOCTESTS";
    /// The kept copy of a binary of merged doctests.
    pub const DOCTEST_BUNDLE: &str = "MUTAGEN_DOCTEST_BUNDLE";
    /// Users may set this to move the cache of built runtimes.
    pub const CACHE: &str = "MUTAGEN_CACHE_DIR";
}
