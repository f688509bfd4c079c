//! `tests`, and the gate on weakened tests.

use crate::support::{edit, git};
use mutagen_tests::Project;

const CODE: &str = "pub fn is_adult(age: u8) -> bool {
    age >= 18
}
pub fn last(items: &[u8]) -> u8 {
    items[items.len() - 1]
}
#[cfg(test)]
mod tests {
    use super::*;
    fn check(age: u8, adult: bool) { assert_eq!(is_adult(age), adult); }
    #[test] fn boundary() { check(17, false); check(18, true); check(19, true); }
    #[test] fn again() { assert!(is_adult(30)); }
    #[test] fn idle() { is_adult(3); }
    #[test] fn smoke() { last(&[1]); }
    #[test] fn unrelated() {}
}
";

#[test]
fn tests_that_add_nothing_are_named_at_their_places_in_every_form() {
    let project = Project::library(CODE);
    let ran = project.mutagen("tests --all --lib --message-format short");
    let expected = "\
        src/lib.rs:13:16: warning: The test tests::idle (src/lib.rs) runs the chosen code and detects no mutant.\n\
        src/lib.rs:14:16: warning: The test tests::smoke (src/lib.rs) detects only crashes and hangs, and nothing by an assertion.\n\
        src/lib.rs:12:16: note: The test tests::again (src/lib.rs) detects only what other tests detect too.\n";
    assert_eq!(ran.exits(0).stdout, expected);

    let ran = project.mutagen("tests --all --lib").exits(0);
    assert!(!ran.stderr.contains("Finding what"), "{}", ran.stderr);
    ran.says("  src/lib.rs:13:16 tests::idle (src/lib.rs)");
    let found = &project.report()["mutagen"]["tests"];
    assert_eq!(found["reaching"], 4);
    assert_eq!(found["weak"][1]["kind"], "onlyCrashes");
    assert!(
        project
            .read("target/mutagen/report.html")
            .contains("tests::idle")
    );
    project.mutagen("show").exits(0).says("`last`");
}

#[test]
fn new_only_fails_a_change_that_loses_a_kill_and_passes_one_that_loses_none() {
    let project = Project::library(CODE);
    project.write(".gitignore", "target\nCargo.lock\n");
    for arguments in ["init", "add .", "commit --message first"] {
        git(&project, arguments);
    }
    let gate = |old: &str, new: &str| {
        project.write("src/lib.rs", CODE);
        edit(&project, "src/lib.rs", old, new);
        project.mutagen("--all --lib --since HEAD --new-only")
    };
    let ran = gate(
        "fn unrelated() {}",
        "fn unrelated() {} #[test] fn more() {}",
    )
    .exits(0);
    assert!(!ran.stderr.contains("Building"), "{}", ran.stderr);
    gate("#[test] fn again", "#[test] #[ignore] fn again")
        .exits(0)
        .says("still are");

    let ran = gate(
        "assert_eq!(is_adult(age), adult);",
        "_ = (is_adult(age), adult);",
    );
    ran.exits(2)
        .says("No longer detected: src/lib.rs:2:9 Replacing `>=` with `>`")
        .says("which used to fail tests::boundary (src/lib.rs)");
    let report = project.report();
    let weakened = report["mutagen"]["weakened"].as_object().unwrap();
    assert_eq!(weakened.len(), project.mutants().len());
    assert_eq!(
        git(&project, "status --porcelain").stdout,
        " M src/lib.rs\n"
    );
}
