//! A mutant is buggy code. It must not harm the machine, the checkout or another mutant's verdict.

use crate::marks::assert_marks;
use crate::support::*;
use mutagen_tests::Project;

#[test]
fn memory_output_and_core_dumps_are_bounded() {
    let project = Project::library(
        r#"pub fn hoards(one: i32) {
            if one - 1 != 0 { //~ - => + : Killed
                std::hint::black_box(Vec::<u8>::with_capacity(1 << 29));
            }
        }
        pub fn floods(one: i32) {
            if one - 1 != 0 { //~ - => + : Killed
                for _ in 0..1000 {
                    std::io::Write::write_all(&mut std::io::stderr(), &[b'x'; 1 << 16]).unwrap();
                }
                panic!("the last words");
            }
        }
        #[test] fn hoard() { hoards(1); }
        #[test] fn flood() { floods(1); }
        #[test] fn no_core() {
            let limit = std::process::Command::new("sh").args(["-c", "ulimit -Hc"]).output().unwrap();
            assert_eq!(limit.stdout, b"0\n");
        }"#,
    );
    judge(&project, "--lib --memory-cap 256M --timeout 60").exits(0);
    assert_marks(&project);
    assert!(field(&project, &id_in(&project, "hoards"), "/statusReason").contains("memory cap"));
    let output = field(&project, &id_in(&project, "floods"), "/mutagen/output");
    assert!(output.contains("the last words") && output.len() < 100_000);
}

#[test]
fn a_test_that_needs_more_memory_than_the_cap_runs_without_it() {
    let project = Project::library(
        "pub fn unchecked(n: i32) -> i32 {
            n + 1 //~ + => - : Survived
        }
        #[test] fn large() { std::hint::black_box(Vec::<u8>::with_capacity(1 << 29)); unchecked(5); }",
    );
    project.append(
        "Cargo.toml",
        "[package.metadata.mutagen]\nmemory-cap = \"256M\"\n",
    );
    judge(&project, "--lib").exits(2);
    assert_marks(&project);
    assert_notice(&project, &["large", "memory-cap"]);
}

#[test]
fn daemons_end_with_the_trial_whether_it_passes_fails_or_hangs() {
    let project = Project::library(
        r#"/// In a session of its own, and holding the test's output open.
        fn start_daemon() {
            assert!(std::process::Command::new("setsid").args(["--fork", "sleep", "300"]).status().unwrap().success());
        }
        pub fn passes(one: i32) {
            if one - 1 != 0 { start_daemon(); } //~ - => + : Survived
        }
        pub fn fails(one: i32) {
            if one - 1 != 0 { start_daemon(); panic!(); } //~ - => + : Killed
        }
        pub fn hangs(one: i32) {
            if one - 1 != 0 { start_daemon(); loop { std::thread::park(); } } //~ - => + : Timeout
        }
        #[test] fn pass() { passes(1); }
        #[test] fn fail() { fails(1); }
        #[test] fn hang() { hangs(1); }"#,
    );
    judge(&project, "--lib --timeout 1").exits(2);
    assert_marks(&project);
    assert_no_process_is_left(&project);
}

#[test]
fn mutants_that_wreck_the_working_directory_sway_no_other_verdict_and_spare_the_checkout() {
    let project = Project::library(
        r#"use std::fs;
        pub fn wrecks(one: i32, other: i32) -> [i32; 4] {
            if one - 1 != 0 { //~ - => + : Killed
                fs::remove_dir_all(std::env::current_dir().unwrap()).unwrap();
            }
            let a = other + 1; //~ + => - : Survived
            if one - 1 != 0 { //~ - => + : Killed
                fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/data/stock.txt"), "ruined").unwrap();
            }
            let b = other + 2; //~ + => - : Survived
            if one - 1 != 0 { //~ - => + : Killed
                fs::rename("data", "moved").unwrap();
            }
            let c = other + 3; //~ + => - : Survived
            if one - 1 != 0 { //~ - => + : Killed
                fs::write("data/stray.txt", "").unwrap();
            }
            let d = other + 4; //~ + => - : Survived
            [a, b, c, d]
        }
        #[test] fn stock_is_intact() {
            wrecks(1, 5);
            std::thread::sleep(std::time::Duration::from_millis(10));
            assert_eq!(fs::read_to_string("data/stock.txt").unwrap(), "apples");
            assert_eq!(fs::read_dir("data").unwrap().count(), 1);
        }"#,
    );
    project.write("data/stock.txt", "apples");
    let before = files(&project);
    judge(&project, "--lib").exits(2);
    assert_marks(&project);
    assert_eq!(
        notices(&project)
            .iter()
            .find(|notice| notice.contains("stock_is_intact")),
        None
    );
    let mut after = files(&project);
    after.remove("Cargo.lock");
    assert!(after == before, "the checkout has changed");
}

/// Each mutant overwrites a file that it has no business with. Only the test `keeps_a_log` needs to write outside.
const TRESPASSERS: &str = r#"
fn write_outside(name: &str) -> std::io::Result<()> {
    std::fs::write(std::path::Path::new(&std::env::var("OUTSIDE").unwrap()).join(name), "written")
}
pub fn by_absolute_path(one: i32) {
    if one - 1 != 0 { _ = write_outside("absolute"); } //~ - => + : Survived
}
pub fn by_climbing(one: i32) {
    if one - 1 != 0 { _ = std::fs::write("../outside/climbed", "written"); } //~ - => + : Survived
}
pub fn beside_the_log(one: i32) {
    if one - 1 != 0 { _ = write_outside("beside"); } //~ - => + : Survived
}
#[test] fn keeps_to_itself() {
    by_absolute_path(1);
    by_climbing(1);
    std::fs::write("/dev/null", "harmless").unwrap();
    std::fs::write(std::env::temp_dir().join("own"), "harmless").unwrap();
}
#[test] fn keeps_a_log() {
    beside_the_log(1);
    write_outside("logs/log").unwrap();
}
"#;

/// Says whether the system could confine the mutants.
fn judge_trespassers(project: &Project) -> bool {
    std::fs::create_dir(outside(project).join("logs")).unwrap();
    judge(project, "--lib").exits(2);
    assert_marks(project);
    assert_eq!(written(project, "logs/log"), "written");
    assert!(!has_notice(project, &["keeps_to_itself"]));
    !has_notice(project, &["no Landlock"])
}

fn trespasses(project: &Project) -> [bool; 3] {
    ["absolute", "climbed", "beside"].map(|name| outside(project).join(name).exists())
}

#[test]
fn only_a_test_that_needs_to_write_outside_the_copy_is_let_out() {
    let project = Project::library(TRESPASSERS);
    let is_confined = judge_trespassers(&project);
    assert_eq!(trespasses(&project), [!is_confined, !is_confined, true]);
    assert_eq!(
        has_notice(&project, &["keeps_a_log", "unconfined", "writable"]),
        is_confined
    );
}

#[test]
fn a_writable_path_keeps_that_test_confined() {
    let project = Project::library(TRESPASSERS);
    project.append(
        "Cargo.toml",
        "[package.metadata.mutagen]\nwritable = [\"../outside/logs\"]\n",
    );
    let is_confined = judge_trespassers(&project);
    assert_eq!(trespasses(&project), [!is_confined; 3]);
    assert!(!has_notice(&project, &["keeps_a_log"]));
}
