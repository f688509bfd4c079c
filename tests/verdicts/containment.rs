//! A mutant is buggy code. It must not harm the machine, the checkout or another mutant's verdict.

use crate::marks::assert_marks;
use crate::support::*;
use mutagen_tests::Project;

#[test]
fn memory_output_and_core_dumps_are_bounded() {
    let project = Project::library(
        r#"pub fn hoards(one: i32) {
            if one - 1 != 0 { //~ - => + : Killed
                let _hoard = std::hint::black_box(vec![1u8; 1 << 29]);
                std::thread::sleep(std::time::Duration::from_secs(30));
            }
        }
        pub fn reserves(one: i32) {
            if one - 1 != 0 { //~ - => + : Survived
                let _untouched = std::hint::black_box(vec![0u8; 1 << 29]);
                std::thread::sleep(std::time::Duration::from_millis(100));
            }
        }
        #[test] fn reserve() { reserves(1); }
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
            // Only exactly 1 keeps the kernel from piping a dump to a crash reporter.
            let limits = std::fs::read_to_string("/proc/self/limits").unwrap();
            let core = limits.lines().find_map(|line| line.strip_prefix("Max core file size")).unwrap();
            assert_eq!(core.split_whitespace().collect::<Vec<_>>(), ["1", "1", "bytes"]);
        }"#,
    );
    judge(&project, "--lib --memory-cap 256M --timeout 60").exits(2);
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
        #[test] fn large() {
            let _hoard = std::hint::black_box(vec![1u8; 1 << 27]);
            std::thread::sleep(std::time::Duration::from_millis(200));
            unchecked(5);
        }",
    );
    project.append(
        "Cargo.toml",
        "[package.metadata.mutagen]\nmemory-cap = \"64M\"\n",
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
