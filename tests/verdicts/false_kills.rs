//! A failure counts only if the mutant caused it.

use crate::marks::assert_marks;
use crate::support::*;
use mutagen_tests::Project;
use std::collections::BTreeSet;
use std::net::TcpListener;

/// Several survivors, so that jobs overlap, and a mutant that must still be killed. Tests call `exercise`.
const MOSTLY_SURVIVORS: &str = "
pub fn unchecked(n: i32) -> [i32; 3] {
    [
        n + 1, //~ + => - : Survived
        n + 2, //~ + => - : Survived
        n + 3, //~ + => - : Survived
    ]
}
pub fn checked(n: i32) -> i32 {
    n + 1 //~ + => - : Killed
}
#[cfg(test)]
fn exercise() {
    unchecked(5);
    assert_eq!(checked(5), 6);
}
";

fn tested_by(tests: &str) -> Project {
    library_with_notes(&[MOSTLY_SURVIVORS, tests].concat())
}

#[test]
fn flaky_tests_are_named_and_judge_nothing() {
    let project = tested_by(
        r#"
        pub fn reached_by_flaky_tests(n: i32) -> i32 {
            n + 1 //~ + => - : RuntimeError
        }
        #[test] fn steady() { exercise(); }
        #[test] fn fails_first() {
            reached_by_flaky_tests(unchecked(5)[0]);
            assert!(notes::add("first", "") % 2 == 0);
        }
        #[test] fn fails_second() {
            reached_by_flaky_tests(unchecked(5)[0]);
            assert!(notes::add("second", "") % 2 == 1);
        }
        #[test] fn breaks_once_trials_begin() {
            reached_by_flaky_tests(unchecked(5)[0]);
            notes::active_mutant().map(|id| notes::add("broken", &id));
            assert!(!notes::path("broken").exists());
        }"#,
    );
    judge(&project, "--lib").exits(1);
    assert_marks(&project);
    for test in ["fails_first", "fails_second", "breaks_once_trials_begin"] {
        assert_notice(&project, &[test, "flaky"]);
    }
    assert!(!has_notice(&project, &["steady"]));
}

/// A test that needs something to itself. `take` is an expression that gives it, or `None` if another job has it.
fn greedy_project(take: &str) -> Project {
    let test = r#"#[test] fn greedy() {
        let Some(_held) = TAKE else {
            notes::add("clashes", "");
            panic!("a message that gives no hint");
        };
        // However busy the machine is, the first jobs to run this together meet.
        for _ in 0..400 {
            std::thread::sleep(std::time::Duration::from_millis(10));
            if notes::path("clashes").exists() || std::env::var("MUTAGEN_MUTANT").is_err() { break; }
        }
        exercise();
    }"#;
    tested_by(&test.replace("TAKE", take))
}

#[test]
fn jobs_that_clash_over_a_port_kill_nothing_and_the_setting_is_named() {
    let free_address = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let project = greedy_project(&format!(
        "std::net::TcpListener::bind(\"{free_address}\").ok()"
    ));
    judge(&project, "--lib").exits(2);
    assert_marks(&project);
    assert_notice(&project, &["greedy", "serial"]);
}

#[test]
fn jobs_that_clash_over_a_file_kill_nothing_and_the_setting_is_named() {
    let project = greedy_project("notes::lock(\"database\")");
    judge(&project, "--lib").exits(2);
    assert_marks(&project);
    assert_notice(&project, &["greedy", "serial"]);
}

#[test]
fn tests_that_write_one_file_in_the_package_kill_nothing() {
    let project = tested_by(
        r#"#[test] fn writes() {
            assert!(std::fs::File::create_new("output.txt").is_ok());
            std::thread::sleep(std::time::Duration::from_millis(20));
            std::fs::remove_file("output.txt").unwrap();
            exercise();
        }"#,
    );
    judge(&project, "--lib").exits(2);
    assert_marks(&project);
}

#[test]
fn serial_tests_never_meet() {
    let project = tested_by(
        r#"#[cfg(test)] fn use_database() {
            if !notes::can_hold("database", 20) {
                notes::add("clashes", "met");
            }
            exercise();
        }
        #[test] fn database_one() { use_database(); }
        #[test] fn database_two() { use_database(); }"#,
    );
    project.append("Cargo.toml", "serial = [\"database_\"]\n");
    judge(&project, "--lib").exits(2);
    assert_marks(&project);
    assert_eq!(written(&project, "clashes"), "");
}

#[test]
fn each_job_has_a_number_and_an_empty_temporary_directory_of_its_own() {
    let project = tested_by(
        r#"#[test] fn litters() {
            let (job, temporary) = (std::env::var("MUTAGEN_JOB").unwrap(), std::env::temp_dir());
            notes::add("jobs", &format!("{job} {}", temporary.display()));
            if !notes::can_hold(&job, 10) || std::fs::File::create_new(temporary.join("litter")).is_err() {
                notes::add("clashes", &job);
            }
            exercise();
        }"#,
    );
    judge(&project, "--lib").exits(2);
    assert_marks(&project);
    assert_eq!(written(&project, "clashes"), "");
    let seen = written(&project, "jobs");
    let (jobs, directories): (BTreeSet<_>, BTreeSet<_>) =
        seen.lines().flat_map(|line| line.split_once(' ')).unzip();
    assert_eq!((jobs, directories.len()), (["0", "1"].into(), 2));
}

#[test]
fn tests_that_pass_only_in_one_process_judge_as_one() {
    let project = tested_by(
        "#[cfg(test)] static READY: std::sync::OnceLock<()> = std::sync::OnceLock::new();
        #[test] fn a_prepares() {
            std::thread::sleep(std::time::Duration::from_millis(20));
            READY.set(()).unwrap();
        }
        #[test] fn b_depends() { READY.get().unwrap(); exercise(); }",
    );
    judge(&project, "--lib -- --test-threads=1").exits(2);
    assert_marks(&project);
    assert_notice(&project, &["b_depends", "one process"]);
}

#[test]
fn tests_that_fail_in_one_process_as_under_cargo_are_a_broken_project() {
    let project = tested_by(
        "#[cfg(test)] static LOGGER: std::sync::OnceLock<()> = std::sync::OnceLock::new();
        #[test] fn a() { LOGGER.set(()).unwrap(); exercise(); }
        #[test] fn b() { LOGGER.set(()).unwrap(); exercise(); }
        #[test] fn c() { LOGGER.set(()).unwrap(); exercise(); }
        #[test] fn d() { LOGGER.set(()).unwrap(); exercise(); }",
    );
    judge(&project, "--lib").exits(4).says("cargo nextest run");
}

#[test]
fn mutants_that_are_slower_but_right_survive_unless_the_step_budget_is_lowered() {
    let project = Project::library(
        "pub fn naps(one: u64) {
            let tenths = one - 1; //~ - => + : Survived
            std::thread::sleep(std::time::Duration::from_millis(tenths.saturating_mul(100)));
        }
        pub fn last_below(n: u64, one: i32) -> u64 {
            if one - 1 == 0 { //~ - => + : Survived
                return n.saturating_sub(1);
            }
            let mut last = 0;
            for each in 0..n { last = each; }
            last
        }
        pub fn fibonacci(n: usize, one: i32, memo: &mut [u64; 32]) -> u64 {
            if n < 2 { return 1; }
            if memo[n] != 0 && one - 1 == 0 { //~ - => + : Survived
                return memo[n];
            }
            memo[n] = fibonacci(n.wrapping_sub(1), one, memo).wrapping_add(fibonacci(n.wrapping_sub(2), one, memo));
            memo[n]
        }
        #[test] fn nap() { naps(1); }
        #[test] fn shortcut() { assert_eq!(last_below(5_000_000, 1), 4_999_999); }
        #[test] fn memoised() { assert_eq!(fibonacci(31, 1, &mut [0; 32]), 2_178_309); }",
    );
    judge(&project, "--lib --timeout 60").exits(2);
    assert_marks(&project);

    judge(&project, "--lib --timeout 60 --step-budget 1000").exits(2);
    assert!(
        field(&project, &id_in(&project, "last_below"), "/statusReason").contains("step budget")
    );
}

#[test]
fn a_test_that_fails_spares_the_wait_for_one_that_hangs() {
    let project = Project::library(
        "pub fn pending(one: i32) -> i32 {
            one - 1 //~ - => + : Killed
        }
        #[test] fn a_hangs() { while pending(1) != 0 { std::thread::sleep(std::time::Duration::MAX); } }
        #[test] fn b_fails_later() {
            std::thread::sleep(std::time::Duration::from_millis(50));
            assert_eq!(pending(1), 0);
        }",
    );
    judge(&project, "--lib --timeout 60").exits(0);
    assert_marks(&project);
}

#[test]
fn a_timeout_that_does_not_come_again_does_not_count() {
    let project = library_with_notes(
        r#"pub fn unchecked(n: i32) -> i32 {
            n + 1 //~ + => - : Survived
        }
        #[test] fn held_up_once() {
            unchecked(5);
            if notes::active_mutant().is_some() && notes::add("trials", "") == 1 {
                std::thread::sleep(std::time::Duration::from_secs(100));
            }
        }"#,
    );
    judge(&project, "--lib --timeout 1").exits(2);
    assert_marks(&project);
}

#[test]
fn a_trial_in_which_the_mutant_never_fires_is_no_verdict() {
    let project = library_with_notes(
        "pub fn avoided(n: i32) -> i32 {
            n + 1 //~ + => - : RuntimeError
        }
        pub fn never_come_to(n: i32) -> i32 {
            n + 1 //~ + => - : RuntimeError
        }
        #[test] fn passes() { if notes::active_mutant().is_none() { avoided(5); } }
        #[test] fn fails() { assert!(notes::active_mutant().is_none()); never_come_to(5); }",
    );
    judge(&project, "--lib").exits(1);
    assert_marks(&project);
}

#[test]
fn a_line_that_a_test_reached_only_by_chance_is_not_covered() {
    let project = library_with_notes(
        r#"pub fn rare(n: i32) -> i32 {
            n + 1 //~ + => - : NoCoverage
        }
        #[test] fn lucky_once() { if notes::add("runs", "") == 1 { assert_eq!(rare(5), 6); } }"#,
    );
    judge(&project, "--lib").exits(2);
    assert_marks(&project);
    assert!(field(&project, &id_in(&project, "rare"), "/statusReason").contains("lucky_once"));
}

#[test]
fn a_test_that_always_fails_ends_the_run_with_its_name_and_output() {
    let project = tested_by(
        r#"#[test] fn good() { exercise(); } #[test] fn broken() { panic!("out of order"); }"#,
    );
    judge(&project, "--lib")
        .exits(4)
        .says("broken")
        .says("out of order");
}
