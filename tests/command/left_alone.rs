//! Noise, test code and code that is skipped or compiled out. In the fixture, each 13 is such code and no 42 is.

use crate::support::{edit, functions, git, list, manifest};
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
    let left_out = left_out(&project);
    for file in ["src/included.rs", "src/generated.rs"] {
        assert!(
            left_out.contains(&format!("{file} included")),
            "{left_out:?}"
        );
    }
}

/// The name or the file of each piece, and its reason.
fn left_out(project: &Project) -> BTreeSet<String> {
    let report = project.report();
    let pieces = report["mutagen"]["leftOut"].as_array().unwrap().iter();
    let describe = |piece: &serde_json::Value| {
        let name = piece["name"].as_str().or(piece["file"].as_str());
        format!("{} {}", name.unwrap(), piece["reason"].as_str().unwrap())
    };
    pieces.map(describe).collect()
}

const TWICE: &str = "pub fn twice(n: u8) -> u8 { n * 2 }\n";

#[test]
fn code_is_left_alone_for_a_reason_and_a_crate_that_is_not_built_fails_the_run() {
    let project = Project::library(
        "#[cfg(any())] mod absent;
        pub mod table;
        #[cfg(any())] fn off() -> u8 { 1 }
        #[cfg_attr(any(), mutants::skip)] pub fn skipped() -> u8 { 1 }
        pub fn read(at: &u8) -> u8 { unsafe { std::ptr::read(at) } }
        #[test] fn reads() { assert_eq!(read(&7), 7) }",
    );
    project
        .write("src/absent.rs", "fn absent() -> u8 { 1 }")
        .write("src/table.rs", format!("// @generated\n{TWICE}"))
        .write("src/main.rs", "fn main() { println!() }")
        .append(
            "Cargo.toml",
            "[[bin]]\nname = 'tool'\npath = 'src/main.rs'\ntest = false\n",
        );
    project
        .mutagen("--all")
        .exits(1)
        .says("`main` at src/main.rs:1");
    let expected = [
        "absent compiledOut",
        "main notBuilt",
        "off compiledOut",
        "skipped skipped",
        "src/lib.rs unsafe",
        "src/table.rs generated",
    ];
    assert_eq!(left_out(&project), expected.map(String::from).into());

    project.mutagen("--all --exclude-file main.rs").exits(0);
    assert_eq!(functions(&list(&project, "--file table.rs")), ["twice"]);
}

#[test]
fn a_diff_answers_for_other_members_for_stray_files_and_for_what_it_switches_on() {
    let project = Project::library("#[cfg(any())] fn off() -> u8 { 1 }\n");
    project
        .write(
            "Cargo.toml",
            manifest("subject", "[workspace]\nmembers = ['other']"),
        )
        .write(
            "other/Cargo.toml",
            "[package]\nname = 'other'\nedition = '2021'",
        )
        .write("other/src/lib.rs", "")
        .write("src/idle.rs", TWICE)
        .write(".gitignore", "target\n");
    for arguments in [
        "init --initial-branch main",
        "add .",
        "commit --message first",
    ] {
        git(&project, arguments);
    }
    for file in [
        "other/src/lib.rs",
        "src/stray.rs",
        "data/sample.rs",
        "tests/ui/case.rs",
    ] {
        project.write(file, TWICE);
    }
    project.mutagen("--since main").exits(1);
    let expected = [
        "data/sample.rs noCrate",
        "src/stray.rs noModule",
        "twice unselected",
    ];
    assert_eq!(left_out(&project), expected.map(String::from).into());

    let gate =
        || project.mutagen("--since main --new-only -p subject --lib --exclude-file stray.rs");
    gate().exits(0);
    edit(&project, "src/lib.rs", "1", "2");
    gate().exits(1).says("none of the chosen code was judged");
    project.append("src/lib.rs", "pub mod idle;\n");
    gate().exits(2).says("src/idle.rs");
}
