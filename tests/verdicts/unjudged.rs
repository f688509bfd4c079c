//! A run passes only if it has judged the code, and that as it is now.

use crate::kernel::isolations;
use crate::marks::assert_marks;
use crate::support::*;
use mutagen_tests::{Project, run};

const TESTED: &str = "pub fn next(n: i32) -> i32 {
    n + 1 //~ + => - : Killed
}
#[test] fn two() { assert_eq!(next(1), 2); }
";

fn statuses(project: &Project) -> Vec<String> {
    project
        .mutants()
        .into_iter()
        .map(|mutant| mutant.status)
        .collect()
}

#[test]
fn a_crate_with_its_own_panic_handler_is_judged() {
    let project = Project::library(&format!(
        "#![cfg_attr(not(test), no_std)]\n{TESTED}
        #[cfg(not(test))] #[panic_handler] fn stop(_: &core::panic::PanicInfo) -> ! {{ loop {{}} }}"
    ));
    judge(&project, "").exits(0);
    assert_marks(&project);
}

#[test]
fn a_function_that_does_not_compile_with_guards_fails_the_run_until_it_is_rebuilt() {
    // Any guard makes the future larger.
    let project = Project::library(
        "pub async fn next(n: u8) -> u8 { std::future::ready(()).await; n + 1 }
        const fn size<F>(_: fn(u8) -> F) -> usize { size_of::<F>() }
        const _: () = assert!(size(next) < 8);",
    );
    judge(&project, "--lib --min-score 0")
        .exits(1)
        .says("could not be judged");
    assert_eq!(statuses(&project), ["RuntimeError"]);
    judge(&project, "--lib --rebuild").exits(2);
    assert_eq!(statuses(&project), ["Survived"]);
}

#[test]
fn source_that_a_build_script_writes_is_judged_as_it_is_after_the_script() {
    for setting in isolations() {
        let project = Project::library(
            r#"mod generated;
            #[test] fn nine() { assert!(generated::add(8) >= 8 && include_str!("step.txt") == include_str!("../step")); }"#,
        );
        project.write(
            "build.rs",
            r#"fn main() {
                println!("cargo::rerun-if-changed=step");
                let step = std::fs::read_to_string("step").unwrap();
                std::fs::write("src/generated.rs", format!("pub fn add(n: i32) -> i32 {{ n + {step} }}")).unwrap();
                std::fs::write("src/step.txt", step).unwrap();
            }"#,
        );
        project.append("src/lib.rs", TESTED);
        for (step, status) in [("1", "Killed"), ("n.signum() / 2", "Survived")] {
            setting.judge(project.write("step", step), "--lib");
            let mutants = project.mutants();
            assert!(
                mutants[0].status == status && mutants[0].edited.contains(step),
                "{mutants:?}"
            );
        }
    }
}

#[test]
fn edits_during_a_run_change_none_of_its_verdicts() {
    for setting in isolations() {
        let project = library_with_notes(
            r#"mod other;
            pub const UNCHECKED: [u8; 2] = [
                5 + 1, //~ + => - : Survived
                5 + 2, //~ + => - : Survived
            ];
            #[test] fn waits_for_the_edit() {
                if std::env::var("MUTAGEN_MUTANT").is_ok() {
                    notes::add("arrived", "");
                    while !notes::path("edited").exists() { std::thread::yield_now(); }
                }
                assert_eq!(std::fs::read("data").unwrap(), b"old");
            }"#,
        );
        project
            .write("src/other.rs", "")
            .write("data", "old")
            .write("build.rs", "fn main() {}");
        std::thread::scope(|scope| {
            let runner = scope.spawn(|| setting.judge(&project, "--lib --rebuild --timeout 10m"));
            wait_until("a test runs", || {
                outside(&project).join("arrived").exists() || runner.is_finished()
            });
            for file in ["src/other.rs", "data", "build.rs", "../outside/edited"] {
                project.write(file, "fn half_typed(");
            }
            runner.join().unwrap().exits(2);
        });
        assert_marks(&project);
    }
}

#[test]
fn a_withdrawal_lasts_no_longer_than_what_it_depended_on() {
    let subtraction = |n: u8| {
        format!(
            "impl std::ops::Sub for M<{n}> {{ type Output = Self; fn sub(self, _: Self) -> Self {{ self }} }}"
        )
    };
    let kind = "#[derive(Clone, Copy)] pub struct M<const N: u8>;
        impl<const N: u8> std::ops::Add for M<N> { type Output = Self; fn add(self, _: Self) -> Self { self } }\n";
    let project = Project::library(&format!(
        r#"{kind} #[cfg(flagged)] {}
        include!("included.rs");
        include!(concat!(env!("OUT_DIR"), "/generated.rs"));
        pub fn outside(a: dep::M<0>) -> dep::M<0> {{ a + a }}
        pub fn included(a: M<1>) -> M<1> {{ a + a }}
        pub fn generated(a: M<2>) -> M<2> {{ a + a }}
        pub fn flagged(a: M<3>) -> M<3> {{ a + a }}"#,
        subtraction(3)
    ));
    let script = r#"fn main() { std::fs::copy("template", std::env::var("OUT_DIR").unwrap() + "/generated.rs").unwrap(); }"#;
    project
        .append("Cargo.toml", "[dependencies]\ndep.path = '../dep'\n")
        .write("build.rs", script);
    project
        .write(
            "../dep/Cargo.toml",
            "package = { name = 'dep', edition = '2024' }",
        )
        .write("../dep/src/lib.rs", kind);
    project.write("src/included.rs", "").write("template", "");
    let viable = |flags| {
        run(judge_command(&project, "--lib").env("RUSTFLAGS", flags));
        statuses(&project)
            .iter()
            .filter(|status| *status == "NoCoverage")
            .count()
    };
    assert_eq!(viable(""), 0);
    for (number, file) in (0..).zip(["../dep/src/lib.rs", "src/included.rs", "template"]) {
        project.append(file, &subtraction(number));
        assert_eq!(viable(""), usize::from(number) + 1, "{file}");
    }
    assert_eq!(viable("--cfg=flagged"), 4);
}

#[test]
fn guards_that_never_report_in_are_an_error_that_names_the_runner() {
    let project = Project::library(TESTED);
    project.write(
        ".cargo/config.toml",
        "target.'cfg(unix)'.runner = 'env MUTAGEN_LOG=/dev/null'",
    );
    judge(&project, "--lib")
        .exits(1)
        .says("never reported in")
        .says("`env`");
    assert_eq!(statuses(&project), ["Pending"]);
}

#[test]
fn a_test_that_only_guards_fail_is_set_aside_and_the_project_is_not_called_broken() {
    let project = Project::library(&format!(
        "{TESTED}
        pub async fn small(n: u8) -> u8 {{
            std::future::ready(()).await;
            n + 1 //~ + => - : RuntimeError
        }}
        #[test] fn size() {{ assert!(size_of_val(&small(1)) < 8); }}"
    ));
    judge(&project, "--lib").exits(1);
    assert_marks(&project);
    assert_notice(&project, &["size", "set aside", "mutagen is the cause"]);
}

#[test]
fn output_that_a_process_outside_holds_open_does_not_hold_up_the_run() {
    let project = library_with_notes(&format!(
        r#"{TESTED}
        #[test] fn hands_over_its_output() {{
            if !notes::path("held").exists() {{
                notes::add("process", &std::process::id().to_string());
                while !notes::path("held").exists() {{ std::thread::yield_now(); }}
            }}
        }}"#
    ));
    std::thread::scope(|scope| {
        let runner = scope.spawn(|| judge(&project, "--lib"));
        wait_until("a test runs", || {
            written(&project, "process").ends_with('\n') || runner.is_finished()
        });
        // The test may be running by itself, and in its whole binary.
        let processes = written(&project, "process");
        let output = format!(
            "/proc/{}/fd/1",
            processes.lines().next().unwrap_or_default()
        );
        let held = std::fs::File::options().write(true).open(output);
        project.write("../outside/held", "");
        let _held = held.unwrap();
        runner.join().unwrap().exits(0);
    });
}
