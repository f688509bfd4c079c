//! During a build, cargo takes this program for its rustc wrapper, its target runner and rustdoc.

use super::plan::{Call, Plan, RUNNER_ARGUMENT};
use super::{doctests, wrapper};
use crate::env::build::{DOCTESTS, PLAN};
use crate::error::{Context, Result};
use crate::sandbox::warden::Launch;
use std::ffi::OsString;
use std::{env, fs};

/// The exit code, if cargo or rustdoc started this process as one of their tools.
pub fn run() -> Option<Result<i32>> {
    let words: Vec<OsString> = env::args_os().skip(1).collect();
    if let Some(directory) = env::var_os(DOCTESTS) {
        return Some(doctests::keep(
            directory.as_ref(),
            words.last().map(AsRef::as_ref),
        ));
    }
    let (plan, first) = (
        env::var_os(PLAN)?,
        words.first()?.to_string_lossy().into_owned(),
    );
    if first == RUNNER_ARGUMENT {
        Some(report(Call::MutagenTest, &words[1..]))
    } else if words.iter().any(|word| word == "--test-run-directory") {
        Some(report(Call::MutagenRustdoc, &words))
    } else if first.contains(['/', '\\']) || first.contains("rustc") {
        let read = || {
            serde_json::from_slice::<Plan>(&fs::read(&plan).cannot("read", &plan)?)
                .cannot("read", &plan)
        };
        Some(read().and_then(|plan| wrapper::run(&plan, words)))
    } else {
        None
    }
}

/// Runs nothing, and says exactly how cargo would have run it.
fn report(kind: fn(Launch) -> Call, words: &[OsString]) -> Result<i32> {
    let directory = env::current_dir().cannot("find", "the working directory")?;
    let launch = Launch {
        words: words.to_vec(),
        variables: env::vars_os()
            .map(|(name, value)| (name, Some(value)))
            .collect(),
        directory,
    };
    println!(
        "\n{}",
        serde_json::to_string(&kind(launch)).cannot("describe", &words[0])?
    );
    Ok(0)
}
