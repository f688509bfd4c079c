//! Asking git what changed. Only its plumbing is used: that ignores display settings and never refreshes the index.

use crate::model::error::{Result, fault};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

const RUST_FILES: &str = ":(glob)**/*.rs";

/// The id of the last commit that `reference` and `HEAD` have in common.
pub fn merge_base(reference: &str, directory: &Path) -> Result<String> {
    let output = run(
        &["merge-base", "--end-of-options", reference, "HEAD"],
        directory,
    )?;
    let cause = match output.status.code() {
        Some(0) => return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned()),
        Some(1) => "it has no commit in common with HEAD".to_owned(),
        _ => complaint(&output),
    };
    let is_shallow = read(&["rev-parse", "--is-shallow-repository"], directory)
        .is_ok_and(|it| it.starts_with(b"true"));
    let advice = if is_shallow {
        "\nThis clone is shallow. Fetch that branch and the history: `git fetch --unshallow`, or `fetch-depth: 0` for \
         actions/checkout."
    } else {
        ""
    };
    Err(fault!(
        "cannot find the changes since `{reference}`: {cause}{advice}"
    ))
}

/// The Rust files below `directory` against `commit`, with paths from `directory`.
pub fn diff(commit: &str, directory: &Path) -> Result<Vec<u8>> {
    // `--text` overrides a `-diff` attribute, which would hide a file's lines.
    read(
        &[
            "diff-index",
            "--unified=0",
            "--find-renames",
            "--relative",
            "--text",
            commit,
            "--",
            RUST_FILES,
        ],
        directory,
    )
}

/// The files and repositories below `directory` that git neither tracks nor ignores.
pub fn untracked(directory: &Path) -> Result<Vec<PathBuf>> {
    let names = list(
        &["ls-files", "--others", "--exclude-standard", "-z"],
        directory,
    )?;
    Ok(names.into_iter().map(PathBuf::from).collect())
}

/// The submodules below `directory`, whatever the settings say to ignore.
pub fn submodules(directory: &Path) -> Result<BTreeSet<String>> {
    let entries = list(&["ls-files", "--stage", "-z"], directory)?;
    let path = |entry: &String| {
        Some(
            entry
                .strip_prefix("160000 ")?
                .split_once('\t')?
                .1
                .to_owned(),
        )
    };
    Ok(entries.iter().filter_map(path).collect())
}

/// The files below `directory` that differ between two commits.
pub fn changed_between(old: &str, new: &str, directory: &Path) -> Result<Vec<String>> {
    let form = [
        "diff-tree",
        "-r",
        "-z",
        "--name-only",
        "--no-renames",
        "--relative",
    ];
    list(&[&form[..], &[old, new]].concat(), directory)
}

/// The files below `directory` that differ from `commit`. A list of names alone would have those too
/// whose time has changed.
pub fn changed_since(commit: &str, directory: &Path) -> Result<Vec<String>> {
    let form = [
        "--numstat",
        "-z",
        "--no-renames",
        "--relative",
        "--ignore-submodules",
    ];
    let lines = list(&[&["diff-index"], &form[..], &[commit]].concat(), directory)?;
    let name = |line: &String| Some(line.splitn(3, '\t').nth(2)?.to_owned());
    Ok(lines.iter().filter_map(name).collect())
}

/// What a commit has in a file below `directory`, if it has that file.
pub fn content(commit: &str, file: &str, directory: &Path) -> Option<Vec<u8>> {
    read(
        &["cat-file", "blob", &format!("{commit}:./{file}")],
        directory,
    )
    .ok()
}

/// The id that a revision stands for, if it stands for any.
pub fn resolve(revision: &str, directory: &Path) -> Option<String> {
    let id = read(
        &["rev-parse", "--verify", "--end-of-options", revision],
        directory,
    )
    .ok()?;
    Some(String::from_utf8_lossy(&id).trim().to_owned())
}

fn list(arguments: &[&str], directory: &Path) -> Result<Vec<String>> {
    let output = read(arguments, directory)?;
    Ok(String::from_utf8_lossy(&output)
        .split_terminator('\0')
        .map(String::from)
        .collect())
}

fn read(arguments: &[&str], directory: &Path) -> Result<Vec<u8>> {
    let output = run(arguments, directory)?;
    if !output.status.success() {
        return Err(fault!(
            "`git {}` failed: {}",
            arguments[0],
            complaint(&output)
        ));
    }
    Ok(output.stdout)
}

fn run(arguments: &[&str], directory: &Path) -> Result<Output> {
    let mut git = Command::new("git");
    git.arg("--no-literal-pathspecs")
        .args(arguments)
        .current_dir(directory);
    // Hooks inherit these. With them git takes `directory` for the top of the working tree, and a
    // submodule for the repository round it.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        git.env_remove(name);
    }
    git.output()
        .map_err(|cause| fault!("cannot run git: {cause}"))
}

fn complaint(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr)
        .trim()
        .trim_start_matches("fatal: ")
        .to_owned()
}
