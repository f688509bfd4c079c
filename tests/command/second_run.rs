//! What one run leaves behind must mislead neither the next run nor the user's own builds.

use crate::support::{BOUNDARY_TEST, boundary, edit, functions, list, shop, verdicts};
use mutagen_tests::{Project, find, run};
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use walkdir::WalkDir;

#[test]
fn each_run_judges_the_code_and_the_tests_as_they_are_now() {
    let project = shop();
    project
        .append("src/lib.rs", BOUNDARY_TEST)
        .mutagen("--all --lib")
        .exits(2);
    let first = project.mutants();
    assert_eq!(boundary(&project).status, "Killed");
    project.mutagen("--all --lib").exits(2);
    assert_eq!(verdicts(&project.mutants()), verdicts(&first));

    edit(&project, "src/lib.rs", "ships_free(100)", "ships_free(101)");
    edit(&project, "src/lib.rs", "price + fee", "price * fee");
    project.mutagen("--all --lib").exits(2);
    assert_eq!(boundary(&project).status, "Survived");
    assert_eq!(
        boundary(&project).id,
        find(&first, "ships_free", ">=", ">").id
    );
    assert_eq!(
        find(&project.mutants(), "with_fee", "*", "/").status,
        "NoCoverage"
    );
}

#[test]
fn a_withdrawn_mutant_comes_back_when_an_edit_elsewhere_makes_it_compile() {
    let project = Project::library("mod id;\npub fn make(n: u8) -> id::Id { id::Id(n) }");
    project
        .write("src/id.rs", "pub struct Id(pub u8);")
        .mutagen("--all --lib");
    assert_eq!(
        find(
            &project.mutants(),
            "make",
            "{ id::Id(n) }",
            "{ Default::default() }"
        )
        .status,
        "CompileError"
    );
    project
        .write("src/id.rs", "#[derive(Default)] pub struct Id(pub u8);")
        .mutagen("--all --lib")
        .exits(2);
    assert_eq!(
        find(
            &project.mutants(),
            "make",
            "{ id::Id(n) }",
            "{ Default::default() }"
        )
        .status,
        "NoCoverage"
    );
}

#[test]
fn a_wider_choice_is_built_again() {
    let project = Project::library("pub mod one;\npub mod two;");
    project
        .write("src/one.rs", "pub fn one() -> u8 { 1 }")
        .write("src/two.rs", "pub fn two() -> u8 { 2 }");
    assert_eq!(functions(&list(&project, "--lib --module one")), ["one"]);
    assert_eq!(functions(&list(&project, "--lib --all")), ["one", "two"]);
}

/// Every file but the build directory and cargo's lock file.
fn checkout(project: &Project) -> BTreeMap<PathBuf, Vec<u8>> {
    let is_cargos = |entry: &walkdir::DirEntry| {
        entry.file_name() == "target" || entry.file_name() == "Cargo.lock"
    };
    let entries = WalkDir::new(&project.root)
        .into_iter()
        .filter_entry(|entry| !is_cargos(entry))
        .flatten();
    entries
        .map(|entry| {
            (
                entry.path().to_owned(),
                fs::read(entry.path()).unwrap_or_default(),
            )
        })
        .collect()
}

#[test]
fn the_checkout_and_the_users_own_builds_are_unaffected() {
    let project = shop();
    project.write(
        "src/main.rs",
        "fn main() { println!(\"{}\", shop::is_adult(18)) }",
    );
    let cargo = |arguments: &str| {
        let mut cargo = project.command(env!("CARGO"));
        cargo.args(arguments.split(' '));
        cargo
    };
    run(&mut cargo("build")).exits(0);
    let before = checkout(&project);
    project.mutagen("--all --tests").exits(2);
    assert_eq!(checkout(&project), before);

    let killed = find(&project.mutants(), "is_adult", ">=", ">").id.clone();
    let ran = run(cargo("run --verbose").env("MUTAGEN_MUTANT", &killed))
        .exits(0)
        .says("Fresh shop");
    assert_eq!(ran.stdout, "true\n");
    run(cargo("test --lib").env("MUTAGEN_MUTANT", &killed))
        .exits(0)
        .says("2 passed");
}
