//! Code that runs inside rustc, where no guard can be switched.

use crate::support::{functions, list, manifest, statuses};
use mutagen_tests::{Project, find};

fn constants() -> Project {
    Project::library(
        "pub const LIMIT: u8 = 4 + 2;
        pub static SPARE: u8 = 4 - 2;
        pub const fn double(n: u8) -> u8 { n * 2 }
        pub const FOUR: u8 = double(2);
        pub fn next(n: u8) -> u8 { n + 1 }
        #[test] fn sums() { assert_eq!([LIMIT, double(2), next(2)], [6, 4, 3]) }",
    )
}

#[test]
fn constants_are_pending_and_fail_only_a_minimum_score_that_does_not_allow_them() {
    let project = constants();
    project
        .mutagen("--all --lib --only arithmetic")
        .exits(0)
        .says("1 killed, 3 pending --rebuild");
    for name in ["LIMIT", "SPARE", "double"] {
        assert_eq!(statuses(&project.mutants(), name), ["Pending"]);
    }
    project
        .mutagen("--all --lib --only arithmetic --min-score 50")
        .exits(2)
        .says("allow-pending");
    project.append(
        "Cargo.toml",
        "[package.metadata.mutagen]\nallow-pending = true\n",
    );
    project
        .mutagen("--all --lib --only arithmetic --min-score 50")
        .exits(0);
}

#[test]
fn rebuild_judges_constants_and_leaves_the_source_as_it_was() {
    let project = constants();
    let source = project
        .append("src/lib.rs", "\npub const OVERFLOWS: u8 = 2 + 4;")
        .read("src/lib.rs");
    project
        .mutagen("--all --lib --only arithmetic --rebuild")
        .exits(2);
    let mutants = project.mutants();
    assert_eq!(find(&mutants, "LIMIT", "+", "-").status, "Killed");
    assert_eq!(find(&mutants, "double", "*", "/").status, "Killed");
    assert_eq!(find(&mutants, "SPARE", "-", "+").status, "Survived");
    assert_eq!(find(&mutants, "OVERFLOWS", "+", "-").status, "CompileError");
    assert_eq!(project.read("src/lib.rs"), source);
}

#[test]
fn a_const_fn_takes_guards_though_its_const_callers_are_not_chosen() {
    let project = Project::library(
        "pub mod callers;
        pub const fn double(n: u8) -> u8 { n * 2 }
        #[test] fn sums() { assert_eq!(callers::eightfold(3), 24) }",
    );
    project.write(
        "src/callers.rs",
        "const fn fourfold(n: u8) -> u8 { crate::double(crate::double(n)) }
        pub const fn eightfold(n: u8) -> u8 { crate::double(fourfold(n)) }",
    );
    let arguments = "--function double --lib --only arithmetic";
    project.mutagen(arguments).exits(0);
    assert_eq!(statuses(&project.mutants(), "double"), ["Killed"]);

    // No name tells that this calls it.
    project.append(
        "src/lib.rs",
        "\nuse callers::eightfold as alias; pub const N: u8 = alias(1);",
    );
    project
        .mutagen(&format!("{arguments} --rebuild"))
        .exits(0)
        .says("Rebuilding for 1 of 1 mutant");
}

#[test]
fn a_proc_macro_gets_a_build_for_each_mutant_that_runs_in_one() {
    let project = Project::library(
        "use proc_macro::TokenStream;
        #[proc_macro]
        pub fn successor(n: TokenStream) -> TokenStream {
            (n.to_string().parse::<u8>().unwrap() + 1).to_string().parse().unwrap()
        }
        #[proc_macro]
        pub fn unused(n: TokenStream) -> TokenStream { (n.to_string().len() + 1).to_string().parse().unwrap() }",
    );
    project.write(
        "Cargo.toml",
        manifest("subject", "[lib]\nproc-macro = true"),
    );
    project.write(
        "tests/expands.rs",
        "#[test] fn three() { assert_eq!(subject::successor!(2), 3) }",
    );
    project
        .mutagen("--all --tests --only arithmetic")
        .exits(2)
        .says("Rebuilding for 1 of 1 mutant");
    assert_eq!(statuses(&project.mutants(), "unused"), ["NoCoverage"]);
    assert_eq!(statuses(&project.mutants(), "successor"), ["Killed"]);
}

#[test]
fn a_table_of_data_has_no_mutants() {
    let project = constants();
    project.append(
        "src/lib.rs",
        &format!("\npub const FEW: [u8; 100] = {:?};", [7; 100]),
    );
    project.append(
        "src/lib.rs",
        &format!("\npub const TABLE: [u8; 101] = {:?};", [7; 101]),
    );
    assert_eq!(
        functions(&list(&project, "--all --lib --only integer")),
        ["FEW", "FOUR", "LIMIT", "SPARE", "double", "next"]
    );
}
