//! The flags of a run, and those of them that are passed on to cargo.

pub use super::place::Place;
use super::quantities::{duration, percentage, size};
use crate::report::Shard;
use clap::Args;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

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
    /// Mutate the function at this place
    #[arg(long, value_name = "FILE:LINE", hide = true)]
    pub at: Vec<Place>,
    /// Leave these files alone
    #[arg(long, value_name = "GLOB", hide = true)]
    pub exclude_file: Vec<String>,
    /// Only the lines that this diff changes; `-` reads it from stdin
    #[arg(long, value_name = "FILE", group = "changes")]
    pub in_diff: Option<PathBuf>,
    /// Only the lines changed since this git revision
    #[arg(long, value_name = "REF", group = "changes")]
    pub since: Option<String>,
    /// Fail only on mutants that the change introduced
    #[arg(long, requires = "changes", hide = true)]
    pub new_only: bool,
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
    /// Judge every mutant anew [default where CI is set]
    #[arg(long, hide = true, overrides_with = "reuse")]
    pub fresh: bool,
    /// Reuse the results of earlier runs that still hold [default elsewhere]
    #[arg(long, hide = true)]
    pub reuse: bool,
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
    #[command(flatten)]
    pub targets: TargetArgs,
}

/// Cargo's flags that choose targets.
#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "As for cargo test")]
pub struct TargetArgs {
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

fn switches(switches: &[(&str, bool)]) -> Vec<String> {
    switches
        .iter()
        .filter(|(_, is_on)| *is_on)
        .map(|(name, _)| format!("--{name}"))
        .collect()
}

fn valued<'a>(name: &str, values: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    values
        .into_iter()
        .map(|value| format!("--{name}={value}"))
        .collect()
}

impl CargoArgs {
    /// All but those that choose packages and targets.
    pub fn common(&self) -> Vec<String> {
        let profile = [
            switches(&[("release", self.release)]),
            valued("profile", &self.profile),
        ];
        [self.resolving(), profile.concat()].concat()
    }

    /// Those that bear on how dependencies and their features are resolved.
    pub fn resolving(&self) -> Vec<String> {
        let features = switches(&[
            ("all-features", self.all_features),
            ("no-default-features", self.no_default_features),
        ]);
        [
            features,
            valued("features", &self.features),
            self.network(),
            valued("target", &self.target),
        ]
        .concat()
    }

    pub fn network(&self) -> Vec<String> {
        switches(&[
            ("locked", self.locked),
            ("offline", self.offline),
            ("frozen", self.frozen),
        ])
    }

    pub fn targets(&self) -> Vec<String> {
        let kinds = [
            ("lib", self.targets.lib),
            ("bins", self.targets.bins),
            ("tests", self.targets.tests),
            ("examples", self.targets.examples),
            ("benches", self.targets.benches),
        ];
        [
            switches(&kinds),
            switches(&[
                ("all-targets", self.targets.all_targets),
                ("doc", self.targets.doc),
            ]),
            self.named_targets(),
        ]
        .concat()
    }

    pub fn named_targets(&self) -> Vec<String> {
        [
            valued("bin", &self.targets.bin),
            valued("test", &self.targets.test),
            valued("example", &self.targets.example),
            valued("bench", &self.targets.bench),
        ]
        .concat()
    }

    /// The profile's directory in a target directory.
    pub fn profile_directory(&self) -> &str {
        match self.profile.as_deref() {
            None if self.release => "release",
            None | Some("dev" | "test") => "debug",
            Some("bench") => "release",
            Some(custom) => custom,
        }
    }
}
