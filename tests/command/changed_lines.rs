//! `--in-diff` and `--since`.

use crate::support::{edit, functions, git, list, shop};
use mutagen_tests::{Project, run};
use std::fs::File;

fn committed_shop() -> Project {
    let project = shop();
    project.write(".gitignore", "target\n");
    for arguments in [
        "init --initial-branch main",
        "add .",
        "commit --message first",
    ] {
        git(&project, arguments);
    }
    project
}

fn save_diff(project: &Project) {
    project.write("change.diff", git(project, "diff").stdout);
}

#[test]
fn a_diff_from_a_file_or_stdin_narrows_the_choice_to_its_lines() {
    let project = committed_shop();
    edit(&project, "src/lib.rs", "total >= 100", "total >= 90");
    edit(&project, "src/lib.rs", "price + fee", "fee + price");
    save_diff(&project);

    let mutants = list(&project, "--lib --in-diff change.diff");
    assert_eq!(functions(&mutants), ["ships_free", "with_fee"]);

    let diff = File::open(project.root.join("change.diff")).unwrap();
    run(project
        .mutagen_command("--lib --in-diff - --function is_adult --function with_fee")
        .stdin(diff))
    .exits(2);
    assert_eq!(functions(&project.mutants()), ["with_fee"]);
}

#[test]
fn since_takes_committed_uncommitted_and_untracked_changes_but_not_their_neighbours() {
    let project = committed_shop();
    git(&project, "switch --create feature");
    edit(&project, "src/lib.rs", "age >= 18", "age > 17");
    git(&project, "commit --all --message second");
    edit(
        &project,
        "src/lib.rs",
        "    total >= 100",
        "    let total = total * 3;\n    total >= 100",
    );
    project
        .append("src/lib.rs", "pub mod new;\n")
        .write("src/new.rs", "pub fn added() -> u8 { 2 }\n");

    let mutants = list(&project, "--lib --since main");
    assert_eq!(functions(&mutants), ["added", "is_adult", "ships_free"]);
    assert!(mutants.iter().all(|mutant| mutant.original != "100"));
    project.mutagen("--since absent").exits(1).says("absent");
}

#[test]
fn a_diff_with_nothing_to_mutate_passes_and_replaces_the_last_report() {
    let project = committed_shop();
    assert!(!list(&project, "--lib --all").is_empty());
    edit(&project, "src/lib.rs", "One function", "A function");
    edit(&project, "src/lib.rs", "ships_free(150)", "ships_free(160)");
    project.append("Cargo.toml", "# A comment.\n");
    save_diff(&project);
    project
        .mutagen("--lib --in-diff change.diff --min-score 90")
        .exits(0);
    assert!(project.mutants().is_empty());

    project
        .write("change.diff", "")
        .mutagen("--lib --all --in-diff change.diff")
        .exits(0);
}

#[test]
fn new_only_passes_a_change_that_only_moves_and_tidies_and_fails_one_that_adds() {
    let project = committed_shop();
    let fee = "pub fn with_fee(price: u32, fee: u32) -> u32 {\n    price + fee\n}\n";
    edit(&project, "src/lib.rs", fee, "pub mod fees;\n");
    project.write("src/fees.rs", fee);
    edit(
        &project,
        "src/lib.rs",
        "total >= 100",
        "total >= 100 // Cents.",
    );
    let gate = || project.mutagen("--lib --since main --new-only");
    gate().exits(0).says("known debt");
    assert_eq!(functions(&project.mutants()), ["ships_free", "with_fee"]);

    edit(&project, "src/fees.rs", "price + fee", "price + fee * 2");
    gate().exits(2).says("with_fee");
    project.mutagen("--all --new-only").exits(1).says("--since");
    project
        .mutagen("--in-diff absent.diff")
        .exits(1)
        .says("absent.diff");
}
