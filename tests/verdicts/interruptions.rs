//! A run that ends early leaves nothing running, and loses nothing.

use crate::marks::assert_marks;
use crate::support::*;
use mutagen_tests::{Project, run};
use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

const ARGUMENTS: &str = "--lib --jobs 1 --timeout 10m";

/// The second of its three mutants starts a daemon, and holds the run up until the gate opens.
fn gated_project() -> Project {
    library_with_notes(
        r#"pub fn early(n: i32) -> i32 {
            n + 1 //~ + => - : Killed
        }
        pub fn gated(one: i32) -> i32 {
            one - 1 //~ - => + : Survived
        }
        pub fn late(n: i32) -> i32 {
            n + 1 //~ + => - : Killed
        }
        #[test] fn all() {
            if gated(1) != 0 {
                std::process::Command::new("setsid").args(["--fork", "sleep", "300"]).status().unwrap();
                notes::add("arrived", "");
                while !notes::path("gate").exists() {
                    std::thread::sleep(std::time::Duration::from_millis(10));
                }
            }
            notes::active_mutant().map(|id| notes::add("trials", &id));
            assert_eq!((early(5), late(5)), (6, 6));
        }"#,
    )
}

fn is_at_the_gate(project: &Project) -> bool {
    outside(project).join("arrived").exists()
}

fn open_gate(project: &Project) {
    fs::write(outside(project).join("gate"), "").unwrap();
}

/// A run in a process group of its own, as a shell would start it. It ends with the test.
struct Background(Child);

impl Background {
    /// What it prints goes to the file `log` beside the project.
    fn start(project: &Project, log: &str) -> Background {
        let log = fs::File::create(outside(project).join(log)).unwrap();
        let mut command = judge_command(project, ARGUMENTS);
        Background(
            command
                .process_group(0)
                .stdout(log.try_clone().unwrap())
                .stderr(log)
                .spawn()
                .unwrap(),
        )
    }

    fn held_at_the_gate(project: &Project) -> Background {
        let mut runner = Background::start(project, "log");
        wait_until("a mutant is at the gate", || {
            assert_eq!(
                runner.0.try_wait().unwrap(),
                None,
                "{}",
                written(project, "log")
            );
            is_at_the_gate(project)
        });
        runner
    }

    /// Signals the whole group, as a terminal does.
    fn stop(self, signal: &str) -> Option<i32> {
        run(Command::new("sh").args(["-c", &format!("kill -{signal} -{}", self.0.id())])).exits(0);
        self.exit_code()
    }

    fn exit_code(mut self) -> Option<i32> {
        self.0.wait().unwrap().code()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn statuses(project: &Project) -> Vec<String> {
    project
        .mutants()
        .into_iter()
        .map(|mutant| mutant.status)
        .collect()
}

/// Lets a new run finish, and says whether it tried the first mutant again.
fn repeats_work(project: &Project) -> bool {
    open_gate(project);
    fs::write(outside(project).join("trials"), "").unwrap();
    let ran = judge(project, ARGUMENTS).exits(2);
    assert_marks(project);
    let repeats = written(project, "trials").contains(&id_in(project, "early"));
    if !repeats {
        ran.says("Resuming");
    }
    repeats
}

fn stop_politely_and_resume(signal: &str) {
    let project = gated_project();
    assert_eq!(Background::held_at_the_gate(&project).stop(signal), Some(1));
    assert_no_process_is_left(&project);
    assert_eq!(statuses(&project), ["Killed", "Pending", "Pending"]);
    assert!(!repeats_work(&project));
}

#[test]
fn ctrl_c_leaves_no_process_and_a_partial_report_that_the_next_run_resumes() {
    stop_politely_and_resume("INT");
}

#[test]
fn sigterm_leaves_no_process_and_a_partial_report_that_the_next_run_resumes() {
    stop_politely_and_resume("TERM");
}

fn killed_midway() -> Project {
    let project = gated_project();
    assert_eq!(Background::held_at_the_gate(&project).stop("KILL"), None);
    // The mutant at the gate would wait for ever.
    wait_until("no process is left", || processes(&project).is_empty());
    project
}

#[test]
fn a_runner_killed_outright_leaves_no_process_and_is_resumed() {
    assert!(!repeats_work(&killed_midway()));
}

#[test]
fn a_run_starts_afresh_if_what_its_tests_depend_on_has_changed_since() {
    let project = killed_midway();
    project.append("src/lib.rs", "\nuse std::fmt::Write as _;");
    assert!(repeats_work(&project));
}

#[test]
fn damaged_state_is_not_believed() {
    let project = killed_midway();
    let state = fs::read_dir(project.root.join("target/mutagen/work"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for file in state.filter(|path| path.is_file()) {
        fs::write(file, b"{\"id\": \xff\0\n[").unwrap();
    }
    assert!(repeats_work(&project));
}

#[test]
fn a_damaged_runtime_is_built_again_whatever_profile_the_user_has() {
    let project = Project::library(
        "pub fn next(n: i32) -> i32 { n + 1 } #[test] fn two() { assert_eq!(next(1), 2) }",
    );
    judge(&project, "--lib").exits(0);

    // A copy of the cache, since other tests are using it, in which every library is cut short.
    let (whole, damaged) = (mutagen_tests::cache(), outside(&project));
    let files = walkdir::WalkDir::new(&whole)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    for file in files.map(|entry| entry.into_path()) {
        let index = fs::read_to_string(&file)
            .ok()
            .filter(|_| file.ends_with("index.json"))
            .unwrap_or_default();
        let index = index.replace(whole.to_str().unwrap(), damaged.to_str().unwrap());
        project.write(damaged.join(file.strip_prefix(&whole).unwrap()), index);
    }
    let ran = {
        let profile = "profile.release = { panic = 'abort', lto = true }";
        // Cargo heeds this from 1.97.
        let lock = "resolver.lockfile-path = 'home/Cargo.lock'";
        project.write("../home/config.toml", [profile, lock].join("\n"));
        let home = project.root.with_file_name("home");
        let real = std::env::var_os("CARGO_HOME")
            .map_or(std::env::home_dir().unwrap().join(".cargo"), Into::into);
        std::os::unix::fs::symlink(real.join("registry"), home.join("registry")).unwrap();
        run(judge_command(&project, "--lib")
            .env("MUTAGEN_CACHE_DIR", damaged)
            .env("CARGO_HOME", home))
    };
    let lock = fs::read_to_string(project.root.join("../home/Cargo.lock"));
    assert!(!lock.unwrap_or_default().contains("mutagen"));
    ran.exits(0)
        .says("Building mutagen's runtime")
        .says("1 killed");
}

#[test]
fn the_time_limit_ends_a_run_as_an_interruption_does() {
    let project = gated_project();
    // On a busy machine the time may be up before the trials begin.
    let mut seconds = 1;
    wait_until("a mutant is at the gate", || {
        seconds *= 2;
        judge(&project, &format!("{ARGUMENTS} --max-time {seconds}"))
            .exits(1)
            .says("stopped");
        is_at_the_gate(&project)
    });
    assert_no_process_is_left(&project);
    assert_eq!(statuses(&project), ["Killed", "Pending", "Pending"]);
    assert!(!repeats_work(&project));
}

#[test]
fn a_second_run_in_one_workspace_waits_for_the_first() {
    let project = gated_project();
    let first = Background::held_at_the_gate(&project);
    let second = Background::start(&project, "second");
    wait_until("the second run waits", || {
        written(&project, "second").contains("Waiting for another run")
    });
    open_gate(&project);
    assert_eq!([first, second].map(Background::exit_code), [Some(2); 2]);
    assert_marks(&project);
}
