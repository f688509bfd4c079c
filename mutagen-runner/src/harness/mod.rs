//! Mutation testing inside `cargo test`, as the one test that [`harness!`](crate::harness) adds.
//!
//! The [`light`] harness judges the mutants that its own binary holds. The [`full`] one runs the
//! command.

#[cfg(feature = "cli")]
mod full;
mod light;
mod registry;
mod summary;

use crate::model::error::Result;
use crate::sandbox::supervisor;
use crate::system::env;
use std::io::Write;

/// What [`harness!`](crate::harness) knows of the place where it stands.
pub struct Harness {
    /// `module_path!()`
    pub module: &'static str,
    /// `file!()`
    pub file: &'static str,
    /// The package's directory.
    pub package: &'static str,
    /// From 0 to 100.
    pub min_score: Option<f64>,
}

enum Judgement {
    Pass,
    /// With all that the user has to read.
    Fail(String),
}

impl Harness {
    #[track_caller]
    pub fn run(&self) {
        self.conclude(|| light::judge(self));
    }

    /// `features` are those that rustc compiled the test with.
    #[cfg(feature = "cli")]
    #[track_caller]
    pub fn run_full(&self, features: &[&str]) {
        self.conclude(|| full::judge(self, features));
    }

    /// Panics unless the mutants are detected.
    #[track_caller]
    fn conclude(&self, judge: impl FnOnce() -> Result<Judgement>) {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        if is_set(env::SUPERVISOR) {
            supervisor::serve();
        }
        // It would fail for a survivor, and so kill every mutant, or wait for the run that it is in.
        if [env::SUPERVISED, env::LOG, env::MUTANT]
            .into_iter()
            .any(is_set)
        {
            return;
        }
        let is_percentage = |score| (0.0..=100.0).contains(&score);
        assert!(
            self.min_score.is_none_or(is_percentage),
            "mutagen: `min_score` is from 0 to 100"
        );
        match judge() {
            Ok(Judgement::Pass) => {}
            Ok(Judgement::Fail(text)) => panic!("mutagen: {text}"),
            Err(error) => panic!("mutagen: {error}"),
        }
    }
}

/// Not `eprintln!`, which libtest would hide when the test passes.
fn say(text: &str) {
    _ = std::io::stderr().write_all(format!("mutagen: {}\n", text.trim_end()).as_bytes());
}
