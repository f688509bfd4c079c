//! `harness!(full)`: runs `cargo mutagen` for the package. The test binary holds the whole command,
//! and starts itself in that [role](crate::cli::role).
//!
//! A process of its own keeps the run apart from other tests, which may change the environment or
//! the working directory.

use super::{Harness, Judgement, say};
use crate::cli::role;
use crate::config::workspace::{self, Workspace};
use crate::model::error::{Context, Result, fault};
use crate::system::process::Launch;
use crate::system::{env, files};
use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;
use std::process::Stdio;

/// The beginnings of the variables that cargo or nextest sets for one test process. They would
/// defeat reuse, make build scripts run again, and lead tests to programs that have no mutants.
const TEST_VARIABLES: [&str; 7] = [
    "CARGO_BIN_",
    "CARGO_MANIFEST_",
    "CARGO_PKG_",
    "CARGO_TARGET_TMPDIR",
    "NEXTEST",
    "OUT_DIR",
    "__NEXTEST",
];

pub fn judge(harness: &Harness, features: &[&str]) -> Result<Judgement> {
    if !role::can_play_before_main() {
        return Err(fault!(
            "`harness!(full)` does not work on this target, where a program cannot read its \
             arguments before `main`. Use `harness!()`, or install the command"
        ));
    }
    let mut command = command(harness, features)?.command();
    let mut results = tempfile::tempfile().cannot("write to", std::env::temp_dir())?;
    let mut run = || -> io::Result<_> {
        command.stdin(Stdio::null()).stderr(Stdio::piped());
        let mut process = command.stdout(results.try_clone()?).spawn()?;
        let error = relay(process.stderr.take().expect("it was piped"));
        let status = process.wait()?;
        results.rewind()?;
        Ok((status, error, io::read_to_string(&results)?))
    };
    let (status, error, results) = run().cannot("run", "this test binary as `cargo mutagen`")?;
    if status.success() {
        say(results.trim());
        return Ok(Judgement::Pass);
    }
    let reason = error.unwrap_or_else(|| format!("the run ended with {status}"));
    Ok(Judgement::Fail(format!("{reason}\n{results}")))
}

fn command(harness: &Harness, features: &[&str]) -> Result<Launch> {
    let directory = Path::new(harness.package);
    let workspace = Workspace::load(Some(&directory.join("Cargo.toml")))?;
    let real = files::canonical(directory).cannot("find", directory)?;
    let mut members = workspace.members().iter();
    let package = members.find(|package| workspace::directory(package) == real);
    let package = package.ok_or_else(|| fault!("there is no package in {}", real.display()))?;

    let program = std::env::current_exe().cannot("find", "this test binary")?;
    let mut launch = Launch::new(program, directory);
    launch.add([
        role::SUBCOMMAND,
        "--color=never",
        "--package",
        &package.name,
    ]);
    launch.add(feature_flags(&package.features, features));
    launch.add(profile_flag(Path::new(env!("OUT_DIR"))));
    launch.add(option_env!("RUNNER_CROSS_TARGET").map(|it| format!("--target={it}")));
    launch.add(harness.min_score.map(|it| format!("--min-score={it}")));

    for name in std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        if TEST_VARIABLES.iter().any(|start| name.starts_with(start)) {
            launch.unset(&name);
        }
    }
    launch.set(env::FULL_HARNESS, "1");
    Ok(launch)
}

/// The flags that turn on exactly these of a package's features.
fn feature_flags(declared: &BTreeMap<String, Vec<String>>, enabled: &[&str]) -> Vec<String> {
    let flag = |name: &String| match (name.as_str(), enabled.contains(&name.as_str())) {
        ("default", false) => Some("--no-default-features".to_owned()),
        ("default", true) | (_, false) => None,
        (_, true) => Some(format!("--features={name}")),
    };
    declared.keys().filter_map(flag).collect()
}

/// The profile that a build script ran for, from its output in `PROFILE/build/…`.
fn profile_flag(out_dir: &Path) -> Option<String> {
    let build = out_dir.ancestors().find(|path| path.ends_with("build"))?;
    let profile = build.parent()?.file_name()?;
    (profile != "debug").then(|| format!("--profile={}", profile.display()))
}

/// Passes on the command's progress as it comes. Gives its error, which belongs in the failure.
fn relay(stderr: impl Read) -> Option<String> {
    let lines = BufReader::new(stderr).split(b'\n').map_while(Result::ok);
    let mut lines = lines.map(|line| String::from_utf8_lossy(&line).into_owned());
    while let Some(line) = lines.next() {
        match line.strip_prefix("error: ") {
            Some(first) => return Some(lines.fold(first.into(), |all, next| all + "\n" + &next)),
            None => say(&line),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_flags_give_the_features_that_the_test_was_built_with() {
        let flags = |declared: &[&str], enabled| {
            let declared = declared.iter().map(|&name| (name.into(), Vec::new()));
            feature_flags(&declared.collect(), enabled).join(" ")
        };
        assert_eq!(flags(&["a", "default"], &["default"]), "");
        assert_eq!(flags(&["a", "b"], &["b", "scripted"]), "--features=b");
        assert_eq!(
            flags(&["a", "default"], &["a"]),
            "--features=a --no-default-features"
        );
    }

    #[test]
    fn the_profile_is_the_directory_above_the_last_one_named_build() {
        let flag = |out_dir| profile_flag(Path::new(out_dir)).unwrap_or_default();
        assert_eq!(flag("/build/target/debug/build/runner-1/out"), "");
        assert_eq!(flag("/t/release/build/runner-1/out"), "--profile=release");
        assert_eq!(flag("/t/triple/ci/build/runner/1/out"), "--profile=ci");
    }
}
