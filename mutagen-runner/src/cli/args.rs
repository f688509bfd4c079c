//! The command line.

use crate::config::flags::RunArgs;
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
    /// Show a mutant's diff, cause, tests and output
    Show {
        /// A mutant's id, or a unique prefix of it
        id: String,
        /// Print only a patch, for `git apply`
        #[arg(long)]
        patch: bool,
        #[command(flatten)]
        last: LastRun,
    },
    /// Judge mutants again, with today's tests
    Replay {
        /// Ids, or unique prefixes [default: every undetected mutant]
        #[arg(value_name = "ID")]
        ids: Vec<String>,
        /// Print the command that runs one test with the mutant active, for a debugger
        #[arg(long, requires = "ids")]
        print_command: bool,
        #[command(flatten)]
        last: LastRun,
    },
    /// Record mutants as harmless, or as known debt
    Accept(AcceptArgs),
    /// Join the reports of shards
    Merge {
        /// The output directory of each shard
        #[arg(required = true, value_name = "DIR")]
        parts: Vec<PathBuf>,
        /// Where to write the joined reports
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
        /// Pass at this score, from 0 to 100
        #[arg(long, value_name = "N", value_parser = percentage)]
        min_score: Option<f64>,
    },
    /// Print the catalogue of operators
    Operators,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print every option, or a command's help
    #[command(hide = true)]
    Help { topic: Option<String> },
}

/// Where to find the last run's report.
#[derive(Args)]
pub struct LastRun {
    /// The directory of the report [default: target/mutagen]
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// The path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("what").required(true).multiple(true))]
pub struct AcceptArgs {
    /// Ids, or unique prefixes, of harmless mutants
    #[arg(value_name = "ID", group = "what", requires = "reason")]
    pub ids: Vec<String>,
    /// Why they are harmless
    #[arg(long, value_name = "TEXT", value_parser = words, requires = "ids")]
    pub reason: Option<String>,
    /// Record every undetected mutant of the last run as known debt
    #[arg(long, group = "what")]
    pub existing: bool,
    /// Remove the entries that the last run found stale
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
