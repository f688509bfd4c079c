//! The command line.

use super::last_run::LastRun;
use super::output::MessageFormat;
use crate::config::flags::{Place, RunArgs};
use crate::config::quantities::percentage;
use clap::{Args, ColorChoice, Parser, Subcommand};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  cargo mutagen --all                  judge a whole crate, with no edit to it
  cargo mutagen --function parse       judge one function
  cargo mutagen --since main           judge what a branch has changed

Cargo's package, feature, profile and target flags work as for `cargo test`.
`cargo mutagen help all` lists every option.";

/// Mutation testing: shows the bugs that your tests would not notice.
#[derive(Parser)]
#[command(name = "cargo-mutagen", bin_name = "cargo mutagen", version, after_help = EXAMPLES)]
#[command(
    args_conflicts_with_subcommands = true,
    disable_help_subcommand = true,
    args_override_self = true
)]
#[command(override_usage = "cargo mutagen [COMMAND] [OPTIONS] [-- TEST_ARGS]")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub run: RunArgs,
    /// How to print gaps
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t, hide = true, help_heading = None)]
    pub message_format: MessageFormat,
    /// When to colour the output
    #[arg(
        long,
        global = true,
        value_name = "WHEN",
        default_value = "auto",
        hide = true
    )]
    pub color: ColorChoice,
    /// Print what goes into the log: commands, withdrawals and retries
    #[arg(short, long, global = true, hide = true)]
    pub verbose: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// List the mutants, without running tests
    List(Box<RunArgs>),
    /// List the gaps, or show a gap or a mutant
    Show(ShowArgs),
    /// Judge mutants again, with today's tests
    Replay(super::replay::ReplayArgs),
    /// Name the tests that detect nothing
    Tests(Box<TestsArgs>),
    /// Judge a mutant of your own, or the revert of a fix
    Try(Box<super::trying::TryArgs>),
    /// Search for tests that detect the undetected mutants
    Suggest(super::suggest::SuggestArgs),
    /// Record mutants as harmless, or as known debt
    Accept(AcceptArgs),
    /// Join the reports of shards, or of runs with other features or targets
    Merge(MergeArgs),
    /// Print the catalogue of operators
    Operators,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print every option, or a command's help
    #[command(hide = true)]
    Help { topic: Option<String> },
}

#[derive(Args)]
pub struct TestsArgs {
    #[command(flatten)]
    pub run: RunArgs,
    /// How to print the tests
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t, hide = true, help_heading = None)]
    pub message_format: MessageFormat,
}

#[derive(Args)]
pub struct ShowArgs {
    /// A gap's or a mutant's id, or a unique prefix of it [default: list every gap]
    pub id: Option<String>,
    /// Print only a patch, for `git apply`
    #[arg(long, requires = "id", conflicts_with = "message_format")]
    pub patch: bool,
    /// List only the gaps of these files
    #[arg(long, value_name = "GLOB", conflicts_with = "id")]
    pub file: Vec<String>,
    /// List only the gaps of this function, or of this type's functions
    #[arg(long, value_name = "PATH", conflicts_with = "id")]
    pub function: Vec<String>,
    /// List only the gaps of the function at this place
    #[arg(long, value_name = "FILE:LINE", conflicts_with = "id")]
    pub at: Vec<Place>,
    /// How to print gaps
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t)]
    pub message_format: MessageFormat,
    #[command(flatten)]
    pub last: LastRun,
}

#[derive(Args)]
pub struct MergeArgs {
    /// The output directory of each shard or run
    #[arg(required = true, value_name = "DIR")]
    pub parts: Vec<PathBuf>,
    /// Where to write the joined reports
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
    /// Pass at this score, from 0 to 100
    #[arg(long, value_name = "N", value_parser = percentage)]
    pub min_score: Option<f64>,
    /// How to print gaps
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t)]
    pub message_format: MessageFormat,
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("what").required(true).multiple(true))]
pub struct AcceptArgs {
    /// Ids, or unique prefixes, of harmless mutants or gaps
    #[arg(value_name = "ID", group = "what", requires = "reason")]
    pub ids: Vec<String>,
    /// Why they are harmless
    #[arg(long, value_name = "TEXT", value_parser = words, requires = "ids")]
    pub reason: Option<String>,
    /// Record every undetected mutant of the last run as known debt
    #[arg(long, group = "what")]
    pub existing: bool,
    /// Remove the entries that the last run found stale, and update those that moved
    #[arg(long, group = "what")]
    pub prune: bool,
    #[command(flatten)]
    pub last: LastRun,
}

fn words(text: &str) -> Result<String, String> {
    if text.trim().is_empty() {
        Err("it is empty".into())
    } else {
        Ok(text.to_owned())
    }
}
