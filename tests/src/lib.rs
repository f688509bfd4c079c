//! What the end-to-end tests share: scratch projects, and commands run in them.

use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use walkdir::WalkDir;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The repository's build directory for the profile that the tests were built with.
fn profile_directory() -> PathBuf {
    std::env::current_exe()
        .unwrap()
        .ancestors()
        .nth(2)
        .unwrap()
        .to_owned()
}

/// Where the command keeps the runtime that all tests share.
pub fn cache() -> PathBuf {
    profile_directory().join("mutagen-cache")
}

/// Projects share intermediate files, so that this repository's crates are built for them only once.
pub fn sharing_builds(command: &mut Command) -> &mut Command {
    let directory = profile_directory().join("projects");
    command
        .env("CARGO_BUILD_BUILD_DIR", directory)
        .env("CARGO_PROFILE_DEV_DEBUG", "0")
}

/// A project in a temporary directory, with room beside it.
pub struct Project {
    _scratch: tempfile::TempDir,
    pub root: PathBuf,
}

impl Project {
    pub fn empty() -> Project {
        Project::empty_in(&std::env::temp_dir())
    }

    pub fn empty_in(directory: &Path) -> Project {
        let scratch = tempfile::tempdir_in(directory).unwrap();
        let root = dunce::canonicalize(&scratch).unwrap().join("project");
        fs::create_dir(&root).unwrap();
        Project {
            _scratch: scratch,
            root,
        }
    }

    /// The package `subject`, with this `src/lib.rs`.
    pub fn library(source: &str) -> Project {
        let project = Project::empty();
        project.write(
            "Cargo.toml",
            "[package]\nname = \"subject\"\nversion = \"0.0.0\"\nedition = \"2024\"\n",
        );
        project.write("src/lib.rs", source);
        project
    }

    /// A copy of a directory of the repository, such as `tests/fixtures/verdicts`.
    pub fn copy_of(directory: &str) -> Project {
        let (project, from) = (Project::empty(), repository().join(directory));
        for entry in WalkDir::new(&from)
            .into_iter()
            .filter_entry(|entry| entry.file_name() != "target")
            .flatten()
        {
            if entry.file_type().is_file() {
                project.write(
                    entry.path().strip_prefix(&from).unwrap(),
                    fs::read(entry.path()).unwrap(),
                );
            }
        }
        project
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn append(&self, path: &str, text: &str) -> &Self {
        self.write(path, self.read(path) + text)
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// A program to run in the project, without what the outer `cargo test` or CI has set.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        for name in [
            "CARGO_TARGET_DIR",
            "CARGO_BUILD_BUILD_DIR",
            "CARGO_TERM_COLOR",
            "CI",
            "GITHUB_ACTIONS",
            "RUSTFLAGS",
        ] {
            command.env_remove(name);
        }
        command
            .env("MUTAGEN_CACHE_DIR", cache())
            .current_dir(&self.root);
        command
    }

    /// `cargo mutagen`, with arguments split at spaces.
    pub fn mutagen_command(&self, arguments: &str) -> Command {
        let mut command = self.command(profile_directory().join("mutagen-under-test"));
        command.arg("mutagen").args(arguments.split_whitespace());
        command
    }

    pub fn mutagen(&self, arguments: &str) -> Ran {
        run(&mut self.mutagen_command(arguments))
    }

    /// Plain cargo.
    pub fn cargo_command(&self, arguments: &str) -> Command {
        let mut command = self.command(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        sharing_builds(command.args(arguments.split_whitespace()));
        command
    }

    pub fn report(&self) -> Value {
        serde_json::from_str(&self.read("target/mutagen/report.json")).unwrap()
    }

    pub fn mutants(&self) -> Vec<Mutant> {
        mutants_of(&self.report())
    }
}

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ran {
        code: output.status.code(),
        stdout,
        stderr,
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }
}

/// A mutant as the report gives it.
#[derive(Clone, Debug)]
pub struct Mutant {
    pub id: String,
    pub file: String,
    pub line: usize,
    pub function: String,
    pub operator: String,
    pub status: String,
    pub original: String,
    pub replacement: String,
    /// The whole file, with the edit made.
    pub edited: String,
}

pub fn mutants_of(report: &Value) -> Vec<Mutant> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let number = |value: &Value| value.as_u64().unwrap() as usize;
    let mut mutants = Vec::new();
    for (file, entry) in report["files"].as_object().unwrap() {
        let source = entry["source"].as_str().unwrap();
        let offset = |at: &Value| {
            let line: usize = source
                .split_inclusive('\n')
                .take(number(&at["line"]) - 1)
                .map(str::len)
                .sum();
            line + source[line..]
                .chars()
                .take(number(&at["column"]) - 1)
                .map(char::len_utf8)
                .sum::<usize>()
        };
        for mutant in entry["mutants"].as_array().unwrap() {
            let (start, end) = (
                offset(&mutant["location"]["start"]),
                offset(&mutant["location"]["end"]),
            );
            let replacement = text(&mutant["replacement"]);
            mutants.push(Mutant {
                id: text(&mutant["id"]),
                file: file.clone(),
                line: number(&mutant["location"]["start"]["line"]),
                function: text(&mutant["mutagen"]["function"]),
                operator: text(&mutant["mutatorName"]),
                status: text(&mutant["status"]),
                original: source[start..end].to_owned(),
                edited: [&source[..start], &replacement, &source[end..]].concat(),
                replacement,
            });
        }
    }
    mutants
}

/// The one mutant of this function that puts `new` in place of `old`.
#[track_caller]
pub fn find<'a>(mutants: &'a [Mutant], function: &str, old: &str, new: &str) -> &'a Mutant {
    let in_function = || mutants.iter().filter(|mutant| mutant.function == function);
    let found: Vec<_> = in_function()
        .filter(|mutant| mutant.original == old && mutant.replacement == new)
        .collect();
    let edits: Vec<_> = in_function()
        .map(|mutant| (&mutant.original, &mutant.replacement))
        .collect();
    assert_eq!(
        found.len(),
        1,
        "`{old}` to `{new}` in `{function}`, among {edits:?}"
    );
    found[0]
}
