//! `mutagen_runner::harness!()`, which judges inside `cargo test`.

use crate::support::{TestBinary, listed, package, path_to};
use mutagen_tests::{Project, Ran, find, run, sharing_builds};

/// The tests miss one of the seven mutants: the boundary.
const SOURCE: &str = r#"#![deny(warnings)]
#[cfg_attr(test, mutagen::mutate)]
pub fn is_adult(age: u32) -> bool {
    age > 17
}

#[cfg_attr(test, mutagen::mutate)]
pub fn is_strict() -> bool {
    true
}

#[test] fn adults() { assert!(is_adult(18) && is_strict()); }
#[test] fn children() { assert!(!is_adult(5)); }

#[cfg(test)] mod everything { mutagen_runner::harness!(); }
#[cfg(test)] mod met { mutagen_runner::harness!(min_score = 85); }
#[cfg(test)] mod too_high { mutagen_runner::harness!(min_score = 85.8); }
"#;

const ACCEPTED: &str = "mutagen-accepted.txt";

fn with_harness(name: &str, source: &str) -> Project {
    let project = package(name, source);
    project.write(
        "Cargo.toml",
        project
            .read("Cargo.toml")
            .replace("[dependencies]", "[dev-dependencies]"),
    );
    let runner = format!(
        "mutagen-runner = {{ {}, default-features = false }}\n",
        path_to("mutagen-runner")
    );
    project.append("Cargo.toml", &runner);
    project
}

fn cargo_test(project: &Project, arguments: &str) -> Ran {
    run(&mut project.cargo_command(&format!("test {arguments}")))
}

#[test]
fn the_harness_fails_with_a_survivors_diff_until_a_test_of_its_own_binary_kills_it() {
    let project = with_harness("harness_diff", SOURCE);
    project.write(
        "tests/outside.rs",
        "#[test] fn boundary() { assert!(!harness_diff::is_adult(17)); }",
    );
    let ran = cargo_test(&project, "--lib everything")
        .exits(101)
        .says("Survived src/lib.rs:4:9 in is_adult")
        .says("\n-    age > 17\n+    age >= 17\n")
        .says("7 mutants: 6 killed, 1 survived")
        .says("judged by the 2 other tests of this test binary only")
        .says("Tests in tests/ and doctests did not judge");

    let waiver = ran.stdout.lines().find(|it| it.contains("elsewhere |"));
    project.write(ACCEPTED, format!("version 1\n{}", waiver.unwrap()));
    cargo_test(&project, "--lib everything")
        .exits(0)
        .says("1 ignored");
    std::fs::remove_file(project.root.join(ACCEPTED)).unwrap();

    project.append(
        "src/lib.rs",
        "#[test] fn boundary() { assert!(!is_adult(17)); }",
    );
    cargo_test(&project, "--lib")
        .exits(0)
        .says("6 passed")
        .says("7 mutants: 7 killed")
        .says("the 3 other tests");
}

#[test]
fn the_harness_passes_at_its_minimum_score_and_fails_below_it() {
    let project = with_harness("harness_score", SOURCE);
    cargo_test(&project, "--lib -- --exact met::mutagen_harness")
        .exits(0)
        .says("1 passed")
        .says("Score: 85.7");
    cargo_test(&project, "--lib too_high")
        .exits(101)
        .says("below the minimum of 85.8%")
        .says("age >= 17");
}

/// Only `total` is tested. The `namesakes` only seem to return a type of the standard library.
const MOSTLY_UNTESTED: &str = r#"#![deny(warnings)]
#[cfg_attr(test, mutagen::mutate)]
pub mod marked {
    pub fn total(a: u32, b: u32) -> u32 { a + b }
    pub fn tidy(s: &str) -> String { s.trim().to_lowercase() }
    pub fn smaller(a: u32, b: u32) -> u32 { a.min(b) }
    pub fn is_admin(admins: &[u32], user: u32) -> bool { admins.contains(&user) }
    pub fn items(all: &[u8]) -> impl Iterator<Item = &u8> { all.iter() }
    pub fn same<T>(value: &T) -> &T { value }
    pub const fn constant<T>(value: &T) -> &T { value }

    pub mod namesakes {
        pub struct String(pub u8);
        pub type Result<T> = std::result::Result<Option<T>, ()>;
        pub fn own(n: u8) -> String { String(n) }
        pub fn aliased(it: Result<bool>) -> Result<bool> { it }
    }
    pub fn spend(all: &mut Vec<String>, frozen: Option<String>) {
        if let Some(_reason) = frozen { return; }
        all.pop();
    }
}
#[test] fn total() { assert_eq!(marked::total(2, 3), 5); }
#[test] fn calls() {
    use marked::namesakes::*;
    _ = (marked::same(&1), own(1), aliased(Err(())));
}
#[cfg(test)] mutagen_runner::harness!();

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[cfg_attr(test, mutagen::mutate)]
#[unsafe(naked)]
pub extern "C" fn takes_no_guard() { core::arch::naked_asm!("ret") }
"#;

#[test]
fn the_harness_fails_for_untested_functions_and_names_those_without_a_mutant() {
    let project = with_harness("harness_untested", MOSTLY_UNTESTED);
    let ran = cargo_test(&project, "--lib")
        .exits(101)
        .says("calls 1 marked function with no mutant here:\n  src/lib.rs:8 marked::items (never")
        .says("5 marked functions\n")
        .says("which of them compile: 1 more mutant. `harness!(full)` and")
        .says("marked::same\n  src/lib.rs:10 marked::constant\n  src/lib.rs:15 marked::namesakes::own");

    let waivers = ran.stdout.lines().filter(|it| it.contains("elsewhere |"));
    let undetected = Vec::from_iter(waivers.map(|line| line.split(" | ").nth(1).unwrap()));
    let of_command = listed(&project, "--lib");
    let expected = [
        ("tidy", "{ s.trim().to_lowercase() }", "{ String::new() }"),
        ("tidy", ".trim()", ""),
        ("tidy", "to_lowercase", "to_uppercase"),
        ("smaller", "{ a.min(b) }", "{ 0 }"),
        ("smaller", "min", "max"),
        ("is_admin", "{ admins.contains(&user) }", "{ true }"),
        ("spend", "return;", ""),
    ];
    for (function, old, new) in expected {
        let id = &find(&of_command, &format!("marked::{function}"), old, new).id;
        assert!(
            undetected.iter().any(|it| it == id),
            "{old}: {}",
            ran.stdout
        );
    }
}

#[test]
fn the_harness_fails_when_nothing_is_marked() {
    let project = with_harness(
        "harness_empty",
        "#[cfg(test)] mutagen_runner::harness!(min_score = 0);",
    );
    cargo_test(&project, "--lib")
        .exits(101)
        .says("this test binary has no mutants")
        .says("mutagen::mutate");
}

#[test]
fn the_harness_judges_nothing_when_a_test_fails_unmutated() {
    let project = with_harness(
        "harness_failing",
        &SOURCE.replace("!is_adult(5)", "is_adult(5)"),
    );
    let ran = cargo_test(&project, "--lib everything")
        .exits(101)
        .says("in the harness's isolation the test children")
        .says("is_adult(5)");
    assert!(!ran.stderr.contains("Score"), "{}", ran.stderr);
}

#[test]
fn the_harness_stands_aside_under_an_active_mutant_and_under_the_command() {
    let project = with_harness("harness_aside", SOURCE);
    // Had the harness run, it would have failed the clean run, or been what killed the survivor.
    run(sharing_builds(&mut project.mutagen_command("--lib"))).exits(2);
    let mutants = project.mutants();
    let survivor = find(&mutants, "is_adult", ">", ">=");
    assert_eq!(survivor.status, "Survived");

    let ran = TestBinary::build(&project, "harness_aside")
        .run_with(&survivor.id, "")
        .exits(0)
        .says("5 passed");
    assert_eq!(ran.stderr, "");
}
