//! 0, 1, 2 and 4.

use crate::support::{edit, shop, statuses};
use mutagen_tests::Project;

#[test]
fn a_run_with_nothing_undetected_exits_0() {
    let project = shop();
    project
        .mutagen("--function is_adult")
        .exits(0)
        .says("Score: 100");
    assert_eq!(statuses(&project.mutants(), "is_adult"), ["Killed"]);
}

#[test]
fn undetected_mutants_exit_2_unless_the_minimum_score_is_met() {
    let project = shop();
    let half_detected = "--lib --function ships_free --only comparison";
    project
        .mutagen(half_detected)
        .exits(2)
        .says("1 killed, 1 survived");
    project
        .mutagen(&format!("{half_detected} --min-score 50"))
        .exits(0);
    project
        .mutagen(&format!("{half_detected} --min-score 50.1"))
        .exits(2)
        .says("below the minimum");
}

#[test]
fn usage_errors_exit_1_and_never_pass_for_undetected_mutants() {
    let project = shop();
    for arguments in [
        "--absent",
        "absent",
        "--all --jobs 0",
        "--all --min-score 101",
        "--all --shard 3/3",
        "show",
    ] {
        project.mutagen(arguments).exits(1).says("error");
    }
    project.mutagen("--all -p absent").exits(1).says("absent");
    Project::empty()
        .mutagen("--all")
        .exits(1)
        .says("Cargo.toml");
}

#[test]
fn a_test_that_fails_unmutated_exits_4_with_its_name_and_output() {
    let project = shop();
    edit(&project, "src/lib.rs", "age >= 18", "age >= 19");
    project
        .mutagen("--all --lib")
        .exits(4)
        .says("adults_are_eighteen_or_more")
        .says("eighteen is adult");
}

#[test]
fn a_project_that_does_not_build_exits_4_with_rustcs_own_error() {
    let project = shop();
    edit(&project, "src/lib.rs", "price + fee", "price + tax");
    let ran = project
        .mutagen("--all --lib")
        .exits(4)
        .says("cannot find value `tax`")
        .says("lib.rs:12:13");
    assert!(!ran.stderr.contains("__mutagen"), "{}", ran.stderr);

    edit(&project, "src/lib.rs", "price + tax", "price +");
    project
        .mutagen("--function with_fee --lib")
        .exits(4)
        .says("expected expression");
    edit(&project, "src/lib.rs", "price +", "(price");
    project.mutagen("--all --lib").exits(4).says("delimiter");
}

/// The cargo of such a toolchain may fail, or print what cannot be read.
#[cfg(unix)]
#[test]
fn too_old_a_rust_exits_1_with_one_line_whatever_its_cargo_says() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::library("pub fn next(n: u8) -> u8 { n + 1 }");
    let rustc = project.root.join("rustc");
    project.write(
        "rustc",
        "#!/bin/sh\nrustc \"$@\" | sed 's/^release: .*/release: 1.84.1/'",
    );
    std::fs::set_permissions(&rustc, PermissionsExt::from_mode(0o755)).unwrap();
    for cargo in ["cargo", "false"] {
        let mut command = project.mutagen_command("--all");
        let ran = mutagen_tests::run(command.env("RUSTC", &rustc).env("CARGO", cargo)).exits(1);
        assert_eq!(
            ran.stderr,
            "error: this project uses Rust 1.84.1, and mutagen needs 1.85 or later\n"
        );
    }
}
