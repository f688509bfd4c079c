//! Every test that `cargo test` would run can judge, and sees what cargo would give it.

use crate::marks::assert_marks;
use crate::support::*;
use mutagen_tests::{Project, run};

const DOCTESTS: &str = r#"
/// ```
/// assert_eq!(subject::checked(5), 6);
/// ```
pub fn checked(n: i32) -> i32 {
    n + 1 //~ + => - : Killed
}

/// ```
/// subject::unchecked(5);
/// ```
pub fn unchecked(n: i32) -> i32 {
    n + 1 //~ + => - : Survived
}

/// ```should_panic
/// subject::panics_at_one(1);
/// ```
pub fn panics_at_one(n: i32) {
    if n - 1 == 0 { //~ - => + : Killed
        panic!("one");
    }
}

/// ```should_panic
/// subject::always_panics(1);
/// ```
pub fn always_panics(n: i32) {
    let next = n + 1; //~ + => - : Survived
    panic!("{}", next);
}

/// ```no_run
/// assert_eq!(subject::only_compiled(5), 6);
/// ```
/// ```compile_fail
/// assert_eq!(subject::only_compiled("five"), 6);
/// ```
/// ```ignore
/// assert_eq!(subject::only_compiled(5), 6);
/// ```
pub fn only_compiled(n: i32) -> i32 {
    n + 1 //~ + => - : NoCoverage
}

/// ```
/// assert_eq!(subject::capture(5), 6);
/// ```
pub fn capture(n: i32) -> i32 {
    n + 1 //~ + => - : NoCoverage
}

/// ```standalone_crate
/// assert_eq!(subject::checked_apart(5), 6);
/// ```
pub fn checked_apart(n: i32) -> i32 {
    n + 1 //~ + => - : Killed
}
"#;

fn judge_doctests(edition: &str) {
    let project = Project::library(DOCTESTS);
    project.write(
        "Cargo.toml",
        project.read("Cargo.toml").replace("2024", edition),
    );
    judge(&project, "-- --nocapture --skip capture").exits(2);
    assert_marks(&project);
}

#[test]
fn doctests_of_every_kind_judge_when_each_is_a_program() {
    judge_doctests("2021");
}

#[test]
fn doctests_of_every_kind_judge_when_they_are_merged() {
    judge_doctests("2024");
}

/// Only Linux shows a process the variables of its ancestors.
#[cfg(target_os = "linux")]
#[test]
fn a_target_with_its_own_main_and_a_binary_started_with_no_environment_judge() {
    let project = Project::library(
        "pub fn checked(n: i32) -> i32 {
            n + 1 //~ + => - : Killed
        }
        pub fn unchecked(n: i32) -> i32 {
            n + 1 //~ + => - : Survived
        }",
    );
    project.append(
        "Cargo.toml",
        "[lib]\ntest = false\ndoctest = false\n[[test]]\nname = \"plain\"\nharness = false\n",
    );
    project.write(
        "src/main.rs",
        r#"fn main() {
            let count = std::env::args().count();
            println!("{}", count + 1); //~ + => - : Killed
        }"#,
    );
    project.write(
        "tests/plain.rs",
        r#"fn main() {
            assert_eq!(std::env::args().count(), 1, "libtest's arguments mean nothing here");
            assert_eq!(subject::checked(5), 6);
            subject::unchecked(5);
            let output = std::process::Command::new(env!("CARGO_BIN_EXE_subject")).env_clear().output().unwrap();
            assert_eq!(output.stdout, b"2\n");
        }"#,
    );
    judge(&project, "").exits(2);
    assert_marks(&project);
}

fn statuses(project: &Project) -> Vec<String> {
    project
        .mutants()
        .into_iter()
        .map(|mutant| format!("{} {}", mutant.function, mutant.status))
        .collect()
}

#[test]
fn arguments_after_two_dashes_choose_the_tests_and_ignored_ones_judge_only_when_asked() {
    let project = Project::library(
        "pub fn quick(n: i32) -> i32 { n + 1 }
        pub fn slow(n: i32) -> i32 { n + 1 }
        #[test] fn quick_test() { assert_eq!(quick(5), 6); }
        #[test] #[ignore] fn slow_test() { assert_eq!(slow(5), 6); }",
    );
    for (arguments, code, expected) in [
        ("", 2, ["quick Killed", "slow NoCoverage"]),
        ("--include-ignored", 0, ["quick Killed", "slow Killed"]),
        ("--ignored", 2, ["quick NoCoverage", "slow Killed"]),
        (
            "--include-ignored --skip quick",
            2,
            ["quick NoCoverage", "slow Killed"],
        ),
        (
            "--include-ignored --nocapture quick",
            2,
            ["quick Killed", "slow NoCoverage"],
        ),
    ] {
        judge(&project, &format!("--lib -- {arguments}")).exits(code);
        assert_eq!(statuses(&project), expected, "with `{arguments}`");
    }
}

#[test]
fn other_packages_judge_when_asked_and_are_not_mutated() {
    let project = Project::library(
        "pub fn one(n: i32) -> i32 { n + 1 }\npub fn two(n: i32) -> i32 { n + 1 }\n",
    );
    project.append("Cargo.toml", "[workspace]\nmembers = [\"one\", \"two\"]\n");
    for name in ["one", "two"] {
        let manifest = format!(
            "[package]\nname = \"{name}\"\nedition = \"2024\"\n[dependencies]\nsubject.path = \"..\"\n"
        );
        let source = format!(
            "pub fn own(n: i32) -> i32 {{ n + 1 }}\n#[test] fn t() {{ assert_eq!(subject::{name}(5), own(5)); }}"
        );
        project
            .write(format!("{name}/Cargo.toml"), manifest)
            .write(format!("{name}/src/lib.rs"), source);
    }
    for (arguments, code, expected) in [
        ("", 2, ["one NoCoverage", "two NoCoverage"]),
        ("--test-package one", 2, ["one Killed", "two NoCoverage"]),
        ("--test-workspace", 0, ["one Killed", "two Killed"]),
    ] {
        judge(&project, &format!("-p subject --lib {arguments}")).exits(code);
        assert_eq!(statuses(&project), expected, "with `{arguments}`");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn tests_get_the_variables_of_cargo_and_run_under_the_configured_runner() {
    use std::{fs, os::unix::fs::PermissionsExt};
    let project = Project::library(
        r#"
        /// ```
        /// assert_eq!(std::env::var("RUNNER_WAS_GIVEN").unwrap(), "word");
        /// assert_eq!(subject::documented(5), 6);
        /// ```
        pub fn documented(n: i32) -> i32 {
            n + 1 //~ + => - : Killed
        }
        pub fn unchecked(n: i32) -> i32 {
            n + 1 //~ + => - : Survived
        }
        #[test]
        fn surroundings() {
            let variable = |name| std::env::var(name).expect(name);
            let read = |folder, name| std::fs::read_to_string(std::path::Path::new(&variable(folder)).join(name)).unwrap();
            assert!(std::env::args().all(|argument| argument != "--quiet"), "it would hide which test has failed");
            assert_eq!(variable("CARGO_PKG_NAME"), "subject");
            assert_eq!(variable("FROM_BUILD_SCRIPT"), "yes");
            assert_eq!(variable("FROM_CONFIGURATION"), "yes");
            assert_eq!(variable("RUNNER_WAS_GIVEN"), "word");
            assert_eq!(read("OUT_DIR", "generated"), "text");
            assert_eq!(read("CARGO_MANIFEST_DIR", "Cargo.toml"), std::fs::read_to_string("Cargo.toml").unwrap());
            assert!(variable("LD_LIBRARY_PATH").split(':').any(|folder| folder == variable("OUT_DIR")));
            unchecked(5);
        }"#,
    );
    project.write(
        "build.rs",
        r#"fn main() {
            let out = std::env::var("OUT_DIR").unwrap();
            std::fs::write(format!("{out}/generated"), "text").unwrap();
            println!("cargo::rustc-env=FROM_BUILD_SCRIPT=yes\ncargo::rustc-link-search=native={out}");
        }"#,
    );
    project.write(
        ".cargo/config.toml",
        "[env]\nFROM_CONFIGURATION = \"yes\"\n[target.'cfg(unix)']\nrunner = [\"tools/run.sh\", \"word\"]\n",
    );
    project.write(
        "tools/run.sh",
        "#!/bin/sh\nexport RUNNER_WAS_GIVEN=$1\nshift\nexec \"$@\"\n",
    );
    fs::set_permissions(
        project.root.join("tools/run.sh"),
        fs::Permissions::from_mode(0o755),
    )
    .unwrap();
    judge(&project, "").exits(2);
    assert_marks(&project);
}

const FOR_A_COMMAND: &str = "
pub fn checked(n: i32) -> i32 {
    n + 1 //~ + => - : Killed
}
pub fn unchecked(n: i32) -> i32 {
    n + 1 //~ + => - : Survived
}
pub fn unreached(n: i32) -> i32 {
    n + 1 //~ + => - : NoCoverage
}
";

#[cfg(unix)]
#[test]
fn a_script_that_runs_the_built_program_judges_only_the_mutants_that_it_reaches() {
    let project = library_that_writes_outside(FOR_A_COMMAND);
    project.write(
        "src/main.rs",
        r#"fn main() { subject::unchecked(5); println!("{}", subject::checked(5)); }"#,
    );
    project.write(
        "check.sh",
        "echo \"$MUTAGEN_MUTANT\" >> \"$OUTSIDE/trials\"\ntest \"$(./target/debug/subject)\" = 6\n",
    );
    run(judge_command(&project, "--test-command").arg("sh check.sh")).exits(2);
    assert_marks(&project);
    let was_tried = |function| written(&project, "trials").contains(&id_in(&project, function));
    assert_eq!(
        ["checked", "unchecked", "unreached"].map(was_tried),
        [true, true, false]
    );
}

#[test]
fn cargo_itself_can_be_the_test_command() {
    let project = Project::library(FOR_A_COMMAND);
    project.append(
        "src/lib.rs",
        "#[test] fn both() { unchecked(5); assert_eq!(checked(5), 6); }",
    );
    run(judge_command(&project, "--test-command").arg("cargo test")).exits(2);
    assert_marks(&project);
}

#[test]
fn slow_tests_judge_in_an_optimised_build_with_the_same_checks() {
    let terms = "n + 1, ".repeat(200);
    let project = Project::library(&format!(
        "        pub fn many(n: u8) -> [u8; 200] {{ [{terms}] }}
        pub fn overflows(n: u8) {{
            std::hint::black_box(n + 9); //~ + => - : Killed
        }}
        #[test] fn slow() {{ 
            // Optimisation removes this.
            for _ in 0..100_000_000 {{}}
            overflows(1);
            assert_eq!(many(1), [2; 200]);
        }}"
    ));
    let log = || project.read("target/mutagen/log.txt");
    judge(&project, "--lib").exits(0).says("optimised");
    assert_marks(&project);
    assert!(!log().contains("is of no use"));
}
