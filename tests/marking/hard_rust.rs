//! Valid Rust that a rewrite without types tends to break.

use crate::support::{Build, REGISTRY_TEST, TestBinary, core_dependency, distinct, locked};
use mutagen_tests::Project;
use serde_json::json;

/// The fixture with its cases in inline modules, on the lines where they were.
fn inlined(library: &str, mark: &str) -> Project {
    let project = locked(Project::copy_of("tests/fixtures/hard-rust"));
    project.write(
        "Cargo.toml",
        project.read("Cargo.toml").replace("hard-rust", library) + &core_dependency(),
    );
    for module in ["cases", "more_cases"] {
        let file = format!("src/{module}.rs");
        project.write(
            &file,
            format!("{mark} pub mod {module} {{ {}}}", project.read(&file)),
        );
        let (declaration, inclusion) = (
            format!("pub mod {module};"),
            format!("include!(\"{module}.rs\");"),
        );
        project.write(
            "src/lib.rs",
            project.read("src/lib.rs").replace(&declaration, &inclusion),
        );
    }
    project
}

#[test]
fn marked_hard_rust_passes_under_plain_cargo_test_with_no_warning() {
    let project = inlined("hard-rust", "#[mutagen::mutate]");
    project.append("src/lib.rs", REGISTRY_TEST);
    let tests = TestBinary::build(&project, "hard_rust");
    tests.run("").exits(0).says("20 passed");

    let registry = tests.registry();
    let functions = distinct(registry.iter().map(|mutant| &mutant.function));
    assert!(
        functions.len() > 130,
        "too few functions have mutants: {functions:?}"
    );
}

#[test]
fn clippy_says_the_same_of_marked_and_unmarked_code() {
    let lints = |project: Project| {
        let mut lints = Build::of(
            &project,
            "clippy --tests -- -W clippy::pedantic --cap-lints warn",
        )
        .diagnostics();
        lints.retain(|lint| lint.file.ends_with("cases.rs"));
        lints
    };
    let unmarked = lints(inlined("linted-unmarked", ""));
    assert!(
        unmarked.len() > 100,
        "clippy should dislike much of this code: {unmarked:#?}"
    );
    assert_eq!(
        lints(inlined("linted-marked", "#[mutagen::mutate]")),
        unmarked
    );
}

#[test]
fn the_command_judges_all_of_hard_rust_and_leaves_no_function_alone() {
    let project = Project::copy_of("tests/fixtures/hard-rust");
    project.mutagen("--all --lib").exits(2);

    let mutants = project.mutants();
    let statuses = distinct(mutants.iter().map(|mutant| &mutant.status));
    assert!(
        statuses.contains(&"Killed") && !statuses.contains(&"RuntimeError"),
        "{statuses:?}"
    );
    let functions = distinct(mutants.iter().map(|mutant| &mutant.function));
    assert!(
        functions.len() > 150,
        "too few functions have mutants: {functions:?}"
    );
    assert_eq!(project.report()["mutagen"]["notices"], json!([]));
}
