//! The command line.

use crate::report::Shard;
use clap::{Args, ColorChoice, Parser, Subcommand};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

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
    /// Judge one mutant again, with today's tests
    Replay {
        /// A mutant's id, or a unique prefix of it
        id: String,
        /// Print the command that runs one test with the mutant active, for a debugger
        #[arg(long)]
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

/// Hidden options are those that `--help` leaves to `help all`, so that it fits a screen.
#[derive(Args, Clone, Default)]
pub struct RunArgs {
    /// Mutate everything, in place of the marked code
    #[arg(long)]
    pub all: bool,
    /// Mutate this function, such as `parse` or `Lexer::next`
    #[arg(long, value_name = "PATH")]
    pub function: Vec<String>,
    /// Mutate this module
    #[arg(long, value_name = "PATH")]
    pub module: Vec<String>,
    /// Mutate these files
    #[arg(long, value_name = "GLOB")]
    pub file: Vec<String>,
    /// Leave these files alone
    #[arg(long, value_name = "GLOB", hide = true)]
    pub exclude_file: Vec<String>,
    /// Only the lines that this diff changes; `-` reads it from stdin
    #[arg(long, value_name = "FILE", conflicts_with = "since")]
    pub in_diff: Option<PathBuf>,
    /// Only the lines changed since this git revision
    #[arg(long, value_name = "REF")]
    pub since: Option<String>,
    /// Only part K of N, counting from 0
    #[arg(long, value_name = "K/N", hide = true)]
    pub shard: Option<Shard>,

    /// Only these operators or families
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub only: Vec<String>,
    /// All but these operators or families
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub except: Vec<String>,
    /// These opt-in operators or families, beside the rest
    #[arg(long, value_name = "NAMES", value_delimiter = ',', hide = true)]
    pub also: Vec<String>,
    /// Mutate `unsafe` blocks and functions too
    #[arg(long = "unsafe", hide = true)]
    pub mutate_unsafe: bool,
    /// Judge the mutants of constants too, with a build for each
    #[arg(long, hide = true)]
    pub rebuild: bool,

    /// Pass at this score, from 0 to 100
    #[arg(long, value_name = "N", value_parser = percentage)]
    pub min_score: Option<f64>,
    /// How many tests to run at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Where to write the reports [default: target/mutagen]
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,

    /// Let this package's tests judge too
    #[arg(long, value_name = "SPEC", hide = true, value_delimiter = ',')]
    pub test_package: Vec<String>,
    /// Let the whole workspace's tests judge
    #[arg(long, hide = true)]
    pub test_workspace: bool,
    /// Judge with this shell command; exit 0 is survival
    #[arg(long, value_name = "CMD", hide = true)]
    pub test_command: Option<String>,
    /// Run every test for every mutant, with no reuse and no step budget
    #[arg(long, hide = true)]
    pub exhaustive: bool,
    /// What a trial may take beyond five times its clean run [default: 4s]
    #[arg(long, value_name = "TIME", value_parser = duration, hide = true)]
    pub timeout: Option<Duration>,
    /// The steps that a trial may take beyond twenty times its clean run's; 0 for no limit [default: 3000000]
    #[arg(long, value_name = "STEPS", hide = true)]
    pub step_budget: Option<u64>,
    /// The memory that a test process may use; 0 for no limit [default: 2G]
    #[arg(long, value_name = "SIZE", value_parser = size, hide = true)]
    pub memory_cap: Option<u64>,
    /// Stop after this long, with a partial report that the next run resumes
    #[arg(long, value_name = "TIME", value_parser = duration, hide = true)]
    pub max_time: Option<Duration>,

    #[command(flatten)]
    pub cargo: CargoArgs,
    #[arg(
        last = true,
        value_name = "TEST_ARGS",
        hide = true,
        help = "Arguments for the tests"
    )]
    pub test_arguments: Vec<String>,
}

/// As for `cargo test`.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "As for cargo test")]
pub struct CargoArgs {
    #[arg(short, long, value_name = "SPEC", hide = true)]
    pub package: Vec<String>,
    #[arg(long, hide = true)]
    pub workspace: bool,
    #[arg(long, value_name = "SPEC", requires = "workspace", hide = true)]
    pub exclude: Vec<String>,
    #[arg(long, value_name = "PATH", hide = true)]
    pub manifest_path: Option<PathBuf>,
    #[arg(short = 'F', long, hide = true)]
    pub features: Vec<String>,
    #[arg(long, hide = true)]
    pub all_features: bool,
    #[arg(long, hide = true)]
    pub no_default_features: bool,
    #[arg(short, long, hide = true, conflicts_with = "profile")]
    pub release: bool,
    #[arg(long, value_name = "NAME", hide = true)]
    pub profile: Option<String>,
    #[arg(long, value_name = "TRIPLE", hide = true)]
    pub target: Option<String>,
    #[arg(long, hide = true)]
    pub locked: bool,
    #[arg(long, hide = true)]
    pub offline: bool,
    #[arg(long, hide = true)]
    pub frozen: bool,
    #[arg(long, hide = true)]
    pub lib: bool,
    #[arg(long, hide = true)]
    pub bins: bool,
    #[arg(long, value_name = "NAME", hide = true)]
    pub bin: Vec<String>,
    #[arg(long, hide = true)]
    pub tests: bool,
    #[arg(long, value_name = "NAME", hide = true)]
    pub test: Vec<String>,
    #[arg(long, hide = true)]
    pub examples: bool,
    #[arg(long, value_name = "NAME", hide = true)]
    pub example: Vec<String>,
    #[arg(long, hide = true)]
    pub benches: bool,
    #[arg(long, value_name = "NAME", hide = true)]
    pub bench: Vec<String>,
    #[arg(long, hide = true)]
    pub all_targets: bool,
    #[arg(long, hide = true)]
    pub doc: bool,
}

pub fn percentage(text: &str) -> Result<f64, String> {
    let number = text.trim().trim_end_matches('%').parse().ok();
    number
        .filter(|number| (0.0..=100.0).contains(number))
        .ok_or("expected a number from 0 to 100".into())
}

/// Seconds, unless it has a unit.
pub fn duration(text: &str) -> Result<Duration, String> {
    let seconds = scaled(
        text,
        &[
            ("", 1.0),
            ("s", 1.0),
            ("ms", 0.001),
            ("m", 60.0),
            ("min", 60.0),
            ("h", 3600.0),
        ],
    );
    let within_reason = seconds.filter(|seconds| (0.001..1e8).contains(seconds));
    within_reason
        .map(Duration::from_secs_f64)
        .ok_or("expected a time such as 30, 500ms, 10m or 2h".into())
}

/// Mebibytes, unless it has a unit.
pub fn size(text: &str) -> Result<u64, String> {
    let units = [("", 1.0), ("k", 1.0 / 1024.0), ("m", 1.0), ("g", 1024.0)];
    let mebibytes = scaled(
        text.trim()
            .to_lowercase()
            .trim_end_matches("ib")
            .trim_end_matches('b'),
        &units,
    );
    mebibytes
        .map(|mebibytes| (mebibytes * 1048576.0) as u64)
        .ok_or("expected a size such as 512M or 2G".into())
}

fn scaled(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let (_, scale) = units.iter().find(|(name, _)| *name == unit.trim())?;
    number
        .trim()
        .parse::<f64>()
        .ok()
        .filter(|number| *number >= 0.0)
        .map(|number| number * scale)
}

fn words(text: &str) -> Result<String, String> {
    if text.trim().is_empty() {
        Err("it is empty".into())
    } else {
        Ok(text.to_owned())
    }
}
