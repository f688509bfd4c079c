//! `tests`, and the gate on weakened tests.

use crate::support::{edit, git};
use mutagen_tests::Project;
use std::collections::BTreeSet;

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

    // That holds though the function moves to another file, under another name.
    let (function, rest) = CODE.split_at(CODE.find("pub fn last").unwrap());
    let rest = rest.replace("check(18, true);", "");
    let import = "mod ages;\npub use ages::of_age as is_adult;\n";
    project.write("src/lib.rs", format!("{import}{rest}"));
    project.write("src/ages.rs", function.replace("is_adult", "of_age"));
    let ran = project.mutagen("--all --lib --since HEAD --new-only");
    ran.exits(2)
        .says("No longer detected: src/ages.rs:2:9 Replacing `>=` with `>`");
}

#[test]
fn new_only_sees_a_kill_lost_through_a_doctest_a_file_of_data_or_a_manifest() {
    let code = "/// ```\n/// assert!(!subject::documented(false));\n/// ```\n\
        pub fn documented(it: bool) -> bool { it }\n\
        pub fn listed(it: bool) -> bool { it }\n\
        #[test] fn cases() {\n\
            for it in std::fs::read_to_string(\"data/cases\").unwrap().lines() {\n\
                assert_eq!(listed(it.parse().unwrap()).to_string(), it)\n\
            }\n\
        }\n";
    let (project, cases) = (Project::library(code), "true\nfalse\n");
    project.write(".gitignore", "target\nCargo.lock\n");
    project.write("data/cases", cases);
    for arguments in ["init", "add .", "commit --message first"] {
        git(&project, arguments);
    }
    let lost_by = || {
        project.mutagen("--all --since HEAD --new-only").exits(2);
        git(&project, "checkout .");
        let report = project.report();
        let tests = report["mutagen"]["weakened"].as_object().unwrap().values();
        BTreeSet::from_iter(tests.map(|it| it.as_str().unwrap().to_owned()))
    };
    let [doctest, test] = ["src/lib.rs - documented (line 1)", "cases (src/lib.rs)"]
        .map(|it| BTreeSet::from([it.to_owned()]));

    edit(&project, "src/lib.rs", "```", "```no_run");
    assert_eq!(lost_by(), doctest);
    project.write("data/cases", "true\n");
    assert_eq!(lost_by(), test);
    project.append("Cargo.toml", "[lib]\ndoctest = false\n");
    assert_eq!(lost_by(), doctest);
}
