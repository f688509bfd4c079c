//! Runs the command on small projects, and looks at what it leaves behind.
//!
//! Only `arithmetic` is mutated. So code that is given 1 misbehaves under its mutant with `if one - 1 != 0 { … }`.

use mutagen_tests::{Project, Ran, run};
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};
use walkdir::WalkDir;

/// A folder beside the project. Its tests find it in the variable `OUTSIDE`.
pub fn outside(project: &Project) -> PathBuf {
    let folder = project.root.with_file_name("outside");
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// What the project's tests have written to a file in that folder, if anything.
pub fn written(project: &Project, name: &str) -> String {
    fs::read_to_string(outside(project).join(name)).unwrap_or_default()
}

/// A library whose tests may write to the folder beside it.
pub fn library_that_writes_outside(source: &str) -> Project {
    let project = Project::library(source);
    project.append(
        "Cargo.toml",
        "[package.metadata.mutagen]\nwritable = [\"../outside\"]\n",
    );
    project
}

/// Its tests write there through the functions of `notes`, which need Rust 1.89.
pub fn library_with_notes(source: &str) -> Project {
    library_that_writes_outside(&[source, NOTES].concat())
}

const NOTES: &str = r#"
#[cfg(test)]
#[allow(dead_code)]
mod notes {
    use std::io::{Seek, Write};

    pub fn path(name: &str) -> std::path::PathBuf {
        std::path::Path::new(&std::env::var("OUTSIDE").unwrap()).join(name)
    }

    /// Appends a line, and gives the length of the file up to its end.
    pub fn add(name: &str, line: &str) -> u64 {
        let mut file = std::fs::File::options().create(true).append(true).open(path(name)).unwrap();
        file.write_all(format!("{line}\n").as_bytes()).unwrap();
        file.stream_position().unwrap()
    }

    pub fn lock(name: &str) -> Option<std::fs::File> {
        Some(std::fs::File::create(path(name)).unwrap()).filter(|file| file.try_lock().is_ok())
    }

    /// Holds a lock for a while, unless another process has it.
    pub fn can_hold(name: &str, milliseconds: u64) -> bool {
        lock(name).inspect(|_| std::thread::sleep(std::time::Duration::from_millis(milliseconds))).is_some()
    }

    pub fn active_mutant() -> Option<String> {
        std::env::var("MUTAGEN_MUTANT").ok().filter(|id| id.len() == 12)
    }
}
"#;

/// `cargo mutagen`, in such a way that [`assert_no_process_is_left`] knows its descendants.
pub fn traced_command(project: &Project, arguments: &str) -> Command {
    let mut command = project.mutagen_command(arguments);
    // A runner that is killed cannot remove its temporary directory.
    let temporary = project.root.with_file_name("tmp");
    fs::create_dir_all(&temporary).unwrap();
    command
        .env("OUTSIDE", outside(project))
        .env("TMPDIR", temporary);
    command
}

pub fn judge_command(project: &Project, arguments: &str) -> Command {
    traced_command(
        project,
        &format!("--all --only arithmetic --jobs 2 {arguments}"),
    )
}

pub fn judge(project: &Project, arguments: &str) -> Ran {
    run(&mut judge_command(project, arguments))
}

/// The content of the project's own files, by path.
pub fn files(project: &Project) -> BTreeMap<String, Vec<u8>> {
    let entries = WalkDir::new(&project.root)
        .into_iter()
        .filter_entry(|entry| entry.file_name() != "target");
    let paths = entries
        .map(Result::unwrap)
        .filter(|entry| !entry.file_type().is_dir())
        .map(|entry| entry.into_path());
    paths
        .map(|path| {
            (
                path.strip_prefix(&project.root)
                    .unwrap()
                    .to_string_lossy()
                    .replace('\\', "/"),
                fs::read(path).unwrap(),
            )
        })
        .collect()
}

/// A field of the report's entry for the mutant with this id, such as `/mutagen/cause`.
pub fn field(project: &Project, id: &str, pointer: &str) -> String {
    let report = project.report();
    let mut mutants = report["files"]
        .as_object()
        .unwrap()
        .values()
        .flat_map(|file| file["mutants"].as_array().unwrap());
    let mutant = mutants.find(|mutant| mutant["id"] == id).unwrap();
    mutant
        .pointer(pointer)
        .and_then(|value| value.as_str())
        .unwrap_or_default()
        .to_owned()
}

/// The id of a function's only mutant.
pub fn id_in(project: &Project, function: &str) -> String {
    let ids: Vec<_> = project
        .mutants()
        .into_iter()
        .filter(|mutant| mutant.function == function)
        .collect();
    assert_eq!(ids.len(), 1, "the mutants of {function}");
    ids[0].id.clone()
}

pub fn notices(project: &Project) -> Vec<String> {
    serde_json::from_value(project.report()["mutagen"]["notices"].clone()).unwrap()
}

/// Whether one notice has all these parts.
pub fn has_notice(project: &Project, parts: &[&str]) -> bool {
    notices(project)
        .iter()
        .any(|notice| parts.iter().all(|part| notice.contains(part)))
}

#[track_caller]
pub fn assert_notice(project: &Project, parts: &[&str]) {
    assert!(
        has_notice(project, parts),
        "no notice has {parts:?}: {:#?}",
        notices(project)
    );
}

/// The command lines of the live processes that descend from a run in this project.
pub fn processes(project: &Project) -> Vec<String> {
    let variable = format!("OUTSIDE={}", outside(project).display());
    let text = |path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
    let all = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .map(|entry| entry.path());
    let ours = all.filter(|process| {
        text(process.join("environ"))
            .split('\0')
            .any(|entry| entry == variable)
    });
    ours.map(|process| text(process.join("cmdline")).replace('\0', " "))
        .collect()
}

#[track_caller]
pub fn assert_no_process_is_left(project: &Project) {
    assert_eq!(processes(project), [""; 0]);
}

/// The limit only keeps a broken build from hanging: the first run on a machine has to build the runtime.
#[track_caller]
pub fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_done() {
        assert!(
            started.elapsed() < Duration::from_secs(600),
            "gave up waiting until {what}"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
}
