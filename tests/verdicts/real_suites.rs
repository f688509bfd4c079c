//! What real tests do, and real cargo set-ups.

use crate::kernel::isolations;
use crate::marks::assert_marks;
use crate::support::*;
use mutagen_tests::{Project, run};
use std::os::unix::fs::PermissionsExt;

#[test]
fn tests_that_share_a_process_judge_as_they_do_under_cargo() {
    let project = Project::library(
        "use std::sync::{Mutex, OnceLock};
        static CACHE: Mutex<Option<i32>> = Mutex::new(None);
        static LIMIT: OnceLock<i32> = OnceLock::new();
        pub fn answer() -> i32 {
            match CACHE.lock().unwrap().replace(41) {
                Some(hit) => hit + 1, //~ + => - : Killed
                None => 42,
            }
        }
        pub fn limit_unless_set(n: i32) -> i32 {
            *LIMIT.get_or_init(|| n + 1) //~ + => - : NoCoverage
        }
        #[test] fn a() { assert_eq!(answer(), 42); LIMIT.set(10).unwrap(); }
        #[test] fn b() { assert_eq!((answer(), limit_unless_set(9)), (42, 10)); }",
    );
    for flag in ["", "--exhaustive"] {
        judge(&project, &format!("--lib {flag} -- --test-threads=1")).exits(2);
        assert_marks(&project);
    }
}

#[test]
fn tests_may_fork_close_descriptors_bind_sockets_read_their_source_and_run_cargo() {
    for setting in isolations() {
        let project = Project::library(
            "pub fn forked(a: i32, b: i32) -> i32 {
                a + b //~ + => - : Killed
            }
            pub fn daemonised(n: i32) -> i32 {
                n + 1 //~ + => - : Killed
            }
            pub fn in_a_fixture(n: i32) -> i32 {
                n + 1 //~ + => - : Killed
            }",
        );
        project.write(
            "tests/odd.rs",
            r#"use std::{path::Path, process::Command};
            unsafe extern "C" { safe fn fork() -> i32; safe fn wait(status: &mut i32) -> i32; safe fn _exit(code: i32) -> !; safe fn close(file: i32) -> i32; }
            fn in_child(check: fn() -> bool) {
                let (child, mut status) = (fork(), 0);
                if child == 0 { _exit(!check() as i32) }
                wait(&mut status);
                assert_eq!(status, 0);
            }
            #[test] fn forks() {
                assert_eq!(subject::forked(5, 0), 5);
                in_child(|| subject::forked(5, 1) == 6);
                in_child(|| { (3..64).for_each(|file| _ = close(file)); subject::daemonised(1) == 2 });
            }
            #[test] fn socket() { std::os::unix::net::UnixListener::bind(concat!(env!("CARGO_TARGET_TMPDIR"), "/s")).unwrap(); }
            #[test] fn own_source() { assert_eq!(include_str!("../src/lib.rs"), std::fs::read_to_string("src/lib.rs").unwrap()); }
            #[test] fn orphan_goes() {
                let said = Command::new("sh").args(["-c", "true >/dev/null & echo -n /proc/$!"]).output().unwrap().stdout;
                while Path::new(std::str::from_utf8(&said).unwrap()).exists() { std::thread::yield_now(); }
            }
            #[test] fn threads() {
                let all = std::sync::Barrier::new(300);
                std::thread::scope(|scope| (0..300).for_each(|_| _ = std::thread::Builder::new().spawn_scoped(scope, || all.wait()).map_err(|_| _exit(1))));
            }
            #[test] fn seeded() { assert_eq!(std::env::var("PROPTEST_RNG_SEED").unwrap(), "1"); }
            #[test] fn fixture() {
                let ran = Command::new(env!("CARGO")).args(["run", "--offline"]).current_dir("fixture").output().unwrap();
                assert_eq!(ran.stdout, b"2", "{ran:?}");
            }"#,
        );
        project.write("fixture/Cargo.toml", "package = { name = 'fixture', edition = '2024' }\ndependencies.subject.path = '..'\n[workspace]");
        project.write(
            "fixture/src/main.rs",
            "fn main() { print!(\"{}\", subject::in_a_fixture(1)) }",
        );
        setting
            .judge(&project, "--test odd -- --test-threads=1")
            .exits(0);
        assert_marks(&project);
        assert_eq!(notices(&project), [""; 0]);
    }
}

#[test]
fn cargos_configuration_applies_as_it_does_to_cargo_test() {
    for setting in isolations() {
        let project = Project::library(
            r#"/// ```
            /// assert_eq!(build_script_a::next(1), 2);
            /// ```
            pub fn next(n: i32) -> i32 {
                n + 1 //~ + => - : Killed
            }
            pub fn join(a: String, b: &str) -> String {
                a + b //~ + => - : CompileError
            }
            #[test] fn joins() { assert_eq!(join("a".into(), "b"), "ab"); }
            #[test] fn configured() { assert!(cfg!(wrapped) && std::env::var("VIA").is_ok()); }"#,
        );
        project.write(".cargo/config.toml", "include = ['more.toml']\nalias.unit = ['test', '--lib']\n[build]\ntarget = 'host-tuple'\nrustc-workspace-wrapper = './wrap'\nrustc-wrapper = './cache'\nrustflags = ['--cfg=flagged']");
        project.write(
            ".cargo/more.toml",
            "target.'cfg(flagged)'.runner = 'env VIA=1'\nterm.quiet = true\nbuild.rustflags = ['--remap-path-prefix', 'src=elsewhere']",
        );
        let cached = project.root.with_file_name("cached");
        let cache = format!("echo $CARGO_CRATE_NAME $CARGO_TARGET_DIR >>{cached:?}; exec \"$@\"");
        for (name, line) in [("wrap", "exec \"$@\" --cfg wrapped"), ("cache", &cache)] {
            project.write(name, format!("#!/bin/sh\n{line}"));
            std::fs::set_permissions(project.root.join(name), PermissionsExt::from_mode(0o755))
                .unwrap();
        }
        // The library's name is that of a build script.
        project.append(
            "Cargo.toml",
            "[lib]\nname = 'build_script_a'\n[dependencies]\nother.path = '../other'",
        );
        project.write("../other/Cargo.toml", "package.name = 'other'");
        project.write("../other/src/lib.rs", "");
        // So long an argument makes cargo put them all in a file.
        project.write("build.rs", r#"fn main() { println!("cargo::rustc-check-cfg=cfg(k, values({:?}))", "v".repeat(200_000)) }"#);
        project.write(".config/nextest.toml", "");

        let mut command = judge_command(&project, "");
        command
            .env("CARGO_TARGET_DIR", project.root.with_file_name("a b"))
            .args(["--output", "target/mutagen"]);
        command
            .env("RUST_TEST_NOCAPTURE", "1")
            .env("RUSTC_BOOTSTRAP", "1")
            .env("CARGO_UNSTABLE_NO_EMBED_METADATA", "true");
        setting
            .run(&command)
            .exits(0)
            .says("nextest.toml is not read");
        assert_marks(&project);
        assert_eq!(notices(&project).len(), 1);
        let users = project.root.with_file_name("a b");
        let cached = project.read("../cached");
        assert!(
            cached.contains(&format!("other {}\n", users.display())),
            "{cached}"
        );
        assert!(!cached.contains("build_script"), "{cached}");
        setting
            .run(judge_command(&project, "--lib --test-command").arg("cargo unit"))
            .exits(2);
    }
}

#[test]
fn a_narrowed_run_unifies_features_as_the_whole_workspace_does() {
    let project = Project::empty();
    project.write(
        "Cargo.toml",
        "workspace = { members = ['a', 'b', 'c'], resolver = '2' }",
    );
    for (name, more, source) in [
        (
            "a",
            "dependencies.c.path = '../c'",
            "pub fn next(n: i32) -> i32 { n + c::ONE } #[test] fn two() { assert_eq!(next(1), 2) }",
        ),
        (
            "b",
            "dependencies.c = { path = '../c', features = ['one'] }",
            "#[test] fn unrelated() { panic!() }",
        ),
        (
            "c",
            "features.one = []",
            "#[cfg(feature = \"one\")] pub const ONE: i32 = 1;",
        ),
    ] {
        project.write(
            format!("{name}/Cargo.toml"),
            format!("package = {{ name = '{name}', edition = '2024' }}\n{more}"),
        );
        project.write(format!("{name}/src/lib.rs"), source);
    }
    project
        .mutagen("--workspace --function next --lib --only arithmetic")
        .exits(0)
        .says("1 killed");
}

#[test]
fn offline_holds_for_the_runtime_too() {
    let project = Project::library("pub fn next(n: i32) -> i32 { n + 1 }");
    let mut command = judge_command(&project, "--offline");
    command
        .env("CARGO_HOME", outside(&project))
        .env("MUTAGEN_CACHE_DIR", outside(&project).join("cache"));
    run(&mut command)
        .exits(1)
        .says("for want of these crates")
        .says("syn");
    assert!(!outside(&project).join("registry/cache").exists());
}
