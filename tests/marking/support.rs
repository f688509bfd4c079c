//! Projects that depend on this repository's crates, and the test binaries that plain cargo builds from them.

use mutagen_syntax::protocol::{Record, decode};
use mutagen_tests::{Mutant, Project, Ran, mutants_of, repository, run, sharing_builds};
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::PathBuf;

/// A test for a marked crate, which [`TestBinary::registry`] runs.
pub const REGISTRY_TEST: &str = r#"
#[test]
fn print_registry() {
    extern crate std;
    mutagen::__private::registry().for_each(|listing| std::print!("\n{}", listing));
}
"#;

/// The `path` key of a dependency on one of this repository's crates.
pub fn path_to(package: &str) -> String {
    format!("path = {:?}", repository().join(package))
}

pub fn manifest(name: &str, edition: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.0.0\"\nedition = \"{edition}\"\n")
}

pub fn core_dependency() -> String {
    format!(
        "[dependencies]\nmutagen-core = {{ {} }}\n",
        path_to("mutagen-core")
    )
}

/// With this repository's versions of everything, so that all projects share one build of them.
pub fn locked(project: Project) -> Project {
    project.write(
        "Cargo.lock",
        std::fs::read(repository().join("Cargo.lock")).unwrap(),
    );
    project
}

/// A library that depends on `mutagen-core`. Projects share a build directory, so each needs a name of its own.
pub fn package(name: &str, source: &str) -> Project {
    let project = locked(Project::library(source));
    project.write("Cargo.toml", manifest(name, "2024") + &core_dependency());
    project
}

/// What `cargo mutagen list` reports.
pub fn listed(project: &Project, arguments: &str) -> Vec<Mutant> {
    let mut list = project.mutagen_command(&format!("list --output listed {arguments}"));
    run(sharing_builds(&mut list)).exits(0);
    mutants_of(&serde_json::from_str(&project.read("listed/report.json")).unwrap())
}

pub struct Build {
    ran: Ran,
    messages: Vec<Value>,
}

/// An error or a warning.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    pub file: String,
    pub line: u64,
    pub points_at: String,
    pub message: String,
}

impl Build {
    pub fn of(project: &Project, arguments: &str) -> Build {
        let (command, flags) = arguments.split_once(' ').unwrap();
        let ran =
            run(&mut project.cargo_command(&format!("{command} --message-format json {flags}")));
        Build {
            messages: ran
                .stdout
                .lines()
                .map(|line| serde_json::from_str(line).unwrap())
                .collect(),
            ran,
        }
    }

    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let read = |message: &Value| {
            let span = message["spans"]
                .as_array()?
                .iter()
                .find(|span| span["is_primary"] == true)?;
            let line = &span["text"][0];
            let [start, end] = ["highlight_start", "highlight_end"]
                .map(|key| line[key].as_u64().unwrap_or(1) as usize);
            Some(Diagnostic {
                file: text(&span["file_name"]),
                line: span["line_start"].as_u64()?,
                points_at: line["text"]
                    .as_str()
                    .unwrap_or("")
                    .chars()
                    .take(end - 1)
                    .skip(start - 1)
                    .collect(),
                message: text(&message["message"]),
            })
        };
        let mut diagnostics: Vec<_> = self
            .messages
            .iter()
            .filter_map(|line| read(&line["message"]))
            .collect();
        diagnostics.sort();
        diagnostics
    }

    /// The program built from this target, by a build that had nothing to complain of.
    #[track_caller]
    pub fn executable(&self, target: &str) -> PathBuf {
        assert_eq!(self.diagnostics(), [], "{}", self.ran.stderr);
        let mut artifacts = self
            .messages
            .iter()
            .filter(|message| message["target"]["name"] == target);
        let path = artifacts.find_map(|artifact| artifact["executable"].as_str());
        path.unwrap_or_else(|| panic!("`{target}` was not built:\n{}", self.ran.stderr))
            .into()
    }
}

/// A library's unit tests, as plain `cargo test` builds them.
pub struct TestBinary<'a> {
    pub project: &'a Project,
    pub path: PathBuf,
}

/// A mutant as the registry gives it.
#[derive(Debug)]
pub struct Registered {
    pub id: String,
    pub function: String,
    pub operator: String,
}

impl<'a> TestBinary<'a> {
    #[track_caller]
    pub fn build(project: &'a Project, name: &str) -> Self {
        TestBinary {
            project,
            path: Build::of(project, "test --lib --no-run").executable(name),
        }
    }

    /// An empty id activates nothing.
    pub fn run_with(&self, id: &str, arguments: &str) -> Ran {
        let mut command = self.project.command(&self.path);
        run(command
            .args(arguments.split_whitespace())
            .env("MUTAGEN_MUTANT", id)
            .env("RUST_BACKTRACE", "0"))
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.run_with("", arguments)
    }

    pub fn registry(&self) -> Vec<Registered> {
        let (mut function, mut mutants) = (String::new(), Vec::new());
        let printed = self.run("print_registry --nocapture").exits(0).stdout;
        for record in printed.lines().filter_map(decode) {
            match record {
                Record::Function(header) => function = header.path,
                Record::Mutant(mutant) => mutants.push(Registered {
                    id: mutant.id,
                    function: function.clone(),
                    operator: mutant.operator,
                }),
                _ => {}
            }
        }
        mutants
    }
}

/// Sorted, and each once.
pub fn distinct<'a>(words: impl IntoIterator<Item = &'a String>) -> Vec<&'a str> {
    words
        .into_iter()
        .map(String::as_str)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}
