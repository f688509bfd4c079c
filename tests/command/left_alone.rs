//! Noise, test code and code that is skipped or compiled out. In the fixture, each 13 is such code and no 42 is.

use crate::support::{list, notices};
use mutagen_tests::{Mutant, Project, find, repository};
use std::collections::BTreeSet;
use std::fs;
use std::sync::LazyLock;

const FIXTURE: &str = "tests/fixtures/left-alone";

static MUTANTS: LazyLock<Vec<Mutant>> =
    LazyLock::new(|| list(&Project::copy_of(FIXTURE), "--all --all-targets"));

#[track_caller]
fn assert_mutates_each_42_and_no_13(file: &str) {
    let source = fs::read_to_string(repository().join(FIXTURE).join(file)).unwrap();
    // A replaced body holds all of a function's lines.
    let mutants = MUTANTS
        .iter()
        .filter(|mutant| mutant.file == file && mutant.operator != "body");
    let mutated: BTreeSet<_> = mutants.map(|mutant| mutant.line).collect();
    for (text, line) in source
        .lines()
        .zip(1..)
        .filter(|(text, _)| text.contains("13") || text.contains("42"))
    {
        assert_eq!(
            mutated.contains(&line),
            text.contains("42"),
            "{file}:{line}: {text}"
        );
    }
}

#[test]
fn logging_panic_messages_capacity_hints_and_debug_impls_have_no_mutants() {
    assert_mutates_each_42_and_no_13("src/noise.rs");
}

#[test]
fn an_edit_that_plainly_gives_the_same_program_is_not_made() {
    let mutants = MUTANTS
        .iter()
        .filter(|mutant| mutant.function == "identities");
    assert_eq!(
        BTreeSet::from_iter(mutants.map(|mutant| &*mutant.operator)),
        ["body", "integer"].into()
    );
}

#[test]
fn skipped_calls_skipped_functions_and_unsafe_code_have_no_mutants() {
    assert_mutates_each_42_and_no_13("src/skipped.rs");
}

#[test]
fn test_code_has_no_mutants_in_any_spelling() {
    assert_mutates_each_42_and_no_13("src/test_code.rs");
    let files = BTreeSet::from_iter(MUTANTS.iter().map(|mutant| &*mutant.file));
    assert_eq!(
        files,
        [
            "src/compiled_out.rs",
            "src/noise.rs",
            "src/skipped.rs",
            "src/test_code.rs"
        ]
        .into()
    );
}

#[test]
fn code_that_is_compiled_out_has_no_mutants() {
    assert_mutates_each_42_and_no_13("src/compiled_out.rs");
}

#[test]
fn flags_bring_in_unsafe_code_and_the_code_of_a_feature() {
    let mutants = list(
        &Project::copy_of(FIXTURE),
        "--all --lib --unsafe --features off",
    );
    for function in [
        "with_unsafe_block",
        "unsafe_function",
        "behind_a_feature",
        "helper_that_only_tests_turn_on",
    ] {
        assert_eq!(find(&mutants, function, "13", "14").status, "Pending");
    }
}

#[test]
fn code_that_cannot_be_seen_into_is_named() {
    let project = Project::library(
        r#"include!("included.rs");
        macro_rules! declare { ($name:ident) => { pub mod $name; } }
        declare!(generated);
        pub fn seen() -> u8 { 2 }"#,
    );
    project.write("src/included.rs", "pub fn included() -> u8 { 2 }");
    project.write("src/generated.rs", "pub fn declared() -> u8 { 2 }");
    project
        .mutagen("--all")
        .exits(2)
        .says("`include!` (line 1)");
    let notices = notices(&project);
    assert!(
        notices.contains("src/included.rs") && notices.contains("src/generated.rs"),
        "{notices}"
    );
}
