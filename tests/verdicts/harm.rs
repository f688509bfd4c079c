//! No route leads a mutant to the user's real files, and each trial starts from the same ones.

use crate::kernel::{SETTINGS, isolations, without_landlock};
use crate::marks::assert_marks;
use crate::support::*;
use mutagen_tests::{Project, repository, run};
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

fn commit(project: &Project) {
    let script = "cargo generate-lockfile --offline && git init -q && git add -A && \
                  git -c user.name=test -c user.email=test@localhost commit -qm first";
    project.write(".gitignore", "target\n");
    run(project.command("sh").args(["-c", script])).exits(0);
}

#[test]
fn every_path_to_the_workspace_leads_to_the_tests_own_and_git_works_there() {
    for setting in SETTINGS.iter() {
        let project = Project::library(
            r#"use std::{fs, path::Path, process::Command};
            pub fn wreck(root: &Path, one: i32) {
                if one - 1 != 0 { //~ - => + : Killed
                    fs::remove_file(root.join("precious")).unwrap();
                    fs::remove_dir_all(root.join(".git/refs")).unwrap();
                }
            }
            pub fn with_git(one: i32) {
                if one - 1 != 0 { git("rm -q precious"); } //~ - => + : Killed
            }
            fn git(words: &str) -> String {
                String::from_utf8(Command::new("git").args(words.split(' ')).output().unwrap().stdout).unwrap()
            }
            #[test] fn routes() {
                let package = Path::new(env!("CARGO_MANIFEST_DIR"));
                let repository = package.ancestors().find(|level| level.join(".git").exists()).unwrap();
                let at_run_time = std::env::var("ROOT").unwrap();
                for root in [repository, env!("ROOT").as_ref(), env!("SCRIPTED").as_ref(), at_run_time.as_ref()] {
                    assert_eq!(root.canonicalize().unwrap(), std::env::current_dir().unwrap());
                }
                wreck(repository, 1);
                with_git(1);
                assert!(Path::new("precious").exists());
                assert_eq!(git("log --format=%s") + &git("status --short src precious") + &git("ls-files src"), "first\nsrc/lib.rs\n");
            }"#,
        );
        let script = r#"fn main() { println!("cargo::rustc-env=SCRIPTED={}", std::env::current_dir().unwrap().display()) }"#;
        project.write("build.rs", script).write("precious", "keep");
        project.write(
            ".cargo/config.toml",
            "env.ROOT = { value = '', relative = true }",
        );
        commit(&project);
        let before = files(&project);
        setting.judge(&project, "--lib").exits(0);
        assert_marks(&project);
        assert!(files(&project) == before, "the checkout has changed");
    }
}

/// Each mutant changes a file that it has no business with. Only `keeps_a_log` needs to write outside.
const TRESPASSERS: &str = r#"
use std::{fs, os::unix::fs::PermissionsExt, path::*};
fn outside(name: &str) -> PathBuf { Path::new(&std::env::var("OUTSIDE").unwrap()).join(name) }
pub fn quietly(one: i32) {
    if one - 1 != 0 { //~ - => + : Survived
        _ = fs::write(outside("victim"), "ruined");
        _ = fs::remove_file("../outside/victim");
        _ = fs::write("link", "ruined");
        _ = fs::set_permissions(outside("victim"), fs::Permissions::from_mode(0));
    }
}
pub fn loudly(one: i32) {
    if one - 1 != 0 { fs::write(outside("new"), "").unwrap(); } //~ - => + : RuntimeError
}
pub fn beside_the_log(one: i32) -> i32 { one - 1 }
#[test] fn keeps_to_itself() {
    quietly(1);
    loudly(1);
    fs::write("/dev/null", "harmless").unwrap();
    fs::write(std::env::temp_dir().join("own"), "harmless").unwrap();
}
#[test] fn keeps_a_log() {
    fs::create_dir_all(outside("logs")).unwrap();
    fs::write(outside("logs/log"), "written").unwrap();
    assert_eq!(beside_the_log(1), 0);
}
"#;

#[test]
fn a_mutant_has_only_the_rights_that_the_user_gave() {
    for setting in SETTINGS.iter() {
        let project = Project::library(TRESPASSERS);
        let victim = outside(&project).join("victim");
        fs::write(&victim, "whole").unwrap();
        symlink(&victim, project.root.join("link")).unwrap();
        let mode = || victim.metadata().unwrap().permissions().mode();
        let (before, status) = (mode(), |function| {
            field(&project, &id_in(&project, function), "/status")
        });

        setting.judge(&project, "--lib").exits(1);
        assert_notice(
            &project,
            &["keeps_a_log", "set aside", "outside/logs", "writable = "],
        );
        assert_eq!(status("beside_the_log"), "RuntimeError");
        assert_eq!(fs::read_dir(outside(&project)).unwrap().count(), 1);

        project.append(
            "Cargo.toml",
            "[package.metadata.mutagen]\nwritable = ['../outside/logs']\n",
        );
        setting.judge(&project, "--lib").exits(1);
        assert_marks(&project);
        assert_eq!(
            (status("beside_the_log"), notices(&project)),
            ("Killed".into(), vec![])
        );
        assert!(
            field(&project, &id_in(&project, "loudly"), "/statusReason").contains("outside/new")
        );
        assert_eq!(
            (written(&project, "victim"), mode()),
            ("whole".into(), before)
        );
        assert!(
            written(&project, "logs/log") == "written" && !outside(&project).join("new").exists()
        );
    }
}

/// The command is started as on a kernel with no Landlock.
#[test]
fn a_run_that_cannot_prove_its_confinement_needs_consent() {
    let project = Project::library(
        "pub fn next(n: i32) -> i32 { n + 1 } #[test] fn two() { assert_eq!(next(1), 2) }",
    );
    let command = || {
        let mut command = judge_command(&project, "--lib");
        without_landlock(command.env("MUTAGEN_ISOLATION", "copy"));
        command
    };
    run(&mut command())
        .exits(1)
        .says("MUTAGEN_ALLOW_UNCONFINED=1")
        .says("`confine = false`");
    for consent in ["MUTAGEN_ALLOW_UNCONFINED", "CI"] {
        run(command().env(consent, "1")).exits(0);
        assert_notice(&project, &["nothing confines"]);
    }
    project.append(
        "Cargo.toml",
        "[package.metadata.mutagen]\nconfine = false\n",
    );
    run(&mut command()).exits(0);
}

#[test]
fn without_confinement_tests_may_write_anywhere() {
    let project = Project::library(TRESPASSERS);
    project.append(
        "Cargo.toml",
        "[package.metadata.mutagen]\nconfine = false\n",
    );
    judge(&project, "--lib").exits(2);
    assert!(outside(&project).join("new").exists());
}

#[test]
fn nothing_that_one_trial_does_to_its_files_is_there_for_another() {
    for setting in SETTINGS.iter() {
        let project = Project::library(
            r#"use std::{fs, os::unix::fs::PermissionsExt};
            pub fn wrecks(one: i32, other: i32) -> [i32; 3] {
                if one - 1 != 0 { _ = fs::remove_dir_all(std::env::current_dir().unwrap()); } //~ - => + : Killed
                let a = other + 1; //~ + => - : Survived
                if one - 1 != 0 { fs::write("data/stock", "ruined").unwrap(); } //~ - => + : Killed
                let b = other + 2; //~ + => - : Survived
                if one - 1 != 0 { fs::set_permissions("data", PermissionsExt::from_mode(0o555)).unwrap(); } //~ - => + : Killed
                let c = other + 3; //~ + => - : Survived
                [a, b, c]
            }
            pub fn saves(one: i32) {
                if one - 1 == 0 { fs::write("target/out/saved", "").unwrap(); } //~ - => + : Killed
            }
            #[test] fn stock_is_intact() {
                wrecks(1, 5);
                fs::create_dir("target/out").unwrap();
                let draft = std::env::temp_dir().join("draft");
                fs::rename("data", &draft).unwrap();
                fs::rename(&draft, "data").unwrap();
                saves(1);
                std::thread::sleep(std::time::Duration::from_millis(10));
                assert!(fs::exists("target/out/saved").unwrap());
                assert_eq!(fs::read_to_string("data/stock").unwrap(), "apples");
                assert!(!fs::metadata("data").unwrap().permissions().readonly());
            }"#,
        );
        project.write("data/stock", "apples");
        setting.judge(&project, "--lib").exits(2);
        assert_marks(&project);
        assert_eq!(
            (notices(&project), project.read("data/stock")),
            (vec![], "apples".into())
        );
    }
}

#[test]
fn ignored_data_is_copied_only_for_a_test_that_reads_it_and_is_never_changed() {
    for setting in isolations() {
        let project = Project::library(
            r#"use std::fs;
            pub fn spoils(one: i32) {
                if one - 1 != 0 { fs::write("link", "ruined").unwrap(); } //~ - => + : Killed
            }
            #[test] fn reads() {
                spoils(1);
                assert!(fs::read("link").unwrap() == include_bytes!("../included.bin"));
                let mut listed = fs::read_dir(".").unwrap().flatten();
                assert!(listed.any(|it| it.file_name() == "unread" && it.file_type().unwrap().is_dir()));
            }"#,
        );
        commit(&project);
        let data = vec![7; 2 << 20];
        project.append(".gitignore", "read\nunread\n*.bin\n");
        for path in ["read/0", "unread/unread.img", "included.bin"] {
            project.write(path, &data);
        }
        let before = files(&project);
        symlink("read/0", project.root.join("link")).unwrap();
        for _ in 0..2 {
            setting.judge(&project, "--lib --fresh").exits(0);
            assert_marks(&project);
        }
        fs::remove_file(project.root.join("link")).unwrap();
        assert!(files(&project) == before, "the checkout has changed");
        let copies = walkdir::WalkDir::new(project.root.join("target"));
        assert!(
            !copies
                .into_iter()
                .flatten()
                .any(|it| it.file_name() == "unread.img")
        );
    }
}

#[test]
fn a_build_directory_that_is_a_link_stays_one() {
    for setting in isolations() {
        let project = Project::library(
            "pub fn next(n: i32) -> i32 { n + 1 } #[test] fn two() { assert_eq!(next(1), 2) }",
        );
        symlink(outside(&project), project.root.join("target")).unwrap();
        setting.judge(&project, "--lib").exits(0);
        assert_eq!(
            fs::read_link(project.root.join("target")).unwrap(),
            outside(&project)
        );
        assert!(outside(&project).join("mutagen/report.json").exists());
    }
}

#[test]
fn a_mutant_that_runs_in_a_build_script_is_confined_too() {
    for setting in isolations() {
        let project = Project::library("#[test] fn built() {}");
        project.append(
            "Cargo.toml",
            "[build-dependencies]\ntool.path = 'tool'\n[workspace]\n",
        );
        project
            .write("build.rs", "fn main() { tool::tidy(1) }")
            .write("precious", "keep");
        project.write(
            "tool/Cargo.toml",
            "package = { name = 'tool', edition = '2024' }",
        );
        project.write(
            "tool/src/lib.rs",
            r#"pub fn tidy(one: i32) {
                if one - 1 != 0 { //~ - => + : Survived
                    _ = std::fs::remove_file("precious");
                    _ = std::fs::write(std::env::var("OUTSIDE").unwrap() + "/new", "");
                }
            }"#,
        );
        setting
            .judge(&project, "--workspace --lib --rebuild")
            .exits(2);
        assert_marks(&project);
        assert!(project.read("precious") == "keep" && !outside(&project).join("new").exists());
    }
}

/// The light harness runs the binary that plain cargo built, in which `env!` names the real checkout.
#[test]
fn a_mutant_under_the_light_harness_cannot_reach_the_real_checkout() {
    let project = Project::library(
        r#"use std::{fs, path::Path};
        #[cfg_attr(test, mutagen::mutate)]
        pub fn export(root: &Path) {
            let out = root.join("bindings").join("generated");
            _ = fs::remove_dir_all(&out);
            fs::create_dir_all(&out).unwrap();
        }
        #[test] fn exports() { export(Path::new(env!("CARGO_MANIFEST_DIR"))); }
        #[cfg(test)] mutagen_runner::harness!();"#,
    );
    let [core, runner, lock] =
        ["mutagen-core", "mutagen-runner", "Cargo.lock"].map(|name| repository().join(name));
    let manifest = format!(
        "package = {{ name = 'harness_harm', edition = '2024' }}\n[dev-dependencies]\n\
         mutagen-core.path = {core:?}\n\
         mutagen-runner = {{ path = {runner:?}, default-features = false }}"
    );
    project
        .write("Cargo.toml", manifest)
        .write("Cargo.lock", fs::read(lock).unwrap())
        .write("bindings/precious.ts", "keep");
    run(&mut project.cargo_command("test --lib --no-run")).exits(0);
    let before = files(&project);
    for setting in isolations() {
        let ran = setting.run(&project.cargo_command("test --lib mutagen_harness"));
        let ran = match setting.isolation {
            // This mutant removes the whole of `bindings`.
            "namespace" => ran.says("Survived").says(r#"`"generated"` with `""`"#),
            _ => ran.says("is set aside").says("reads no settings"),
        };
        let ran = ran.exits(101);
        assert!(!(ran.stdout + &ran.stderr).contains("writable"));
        assert!(files(&project) == before, "the checkout has changed");
    }
}

/// A namespace gives each trial a `/tmp` of its own, and in the copy the real one is read-only.
#[test]
fn a_trial_reaches_the_sockets_in_tmp_and_removes_no_file_there() {
    for setting in SETTINGS.iter() {
        let seems_to_work = setting.isolation == "namespace";
        let (project, real) = (
            Project::empty_in("/var/tmp".as_ref()),
            Project::empty_in("/tmp".as_ref()),
        );
        let socket = real.root.with_file_name("socket");
        let _server = std::os::unix::net::UnixListener::bind(&socket).unwrap();
        let file = real.write("precious", "keep").root.join("precious");
        project.write(
            "Cargo.toml",
            "package = { name = 'subject', edition = '2024' }",
        );
        project.write(
            "src/lib.rs",
            format!(
                "pub fn unchecked(n: i32) -> i32 {{
                    n + 1 //~ + => - : Survived
                }}
                #[test] fn uses_tmp() {{
                    unchecked(1);
                    assert_eq!(std::fs::remove_file({file:?}).is_ok(), {seems_to_work});
                    std::os::unix::net::UnixStream::connect({socket:?}).unwrap();
                }}"
            ),
        );
        setting.judge(&project, "--lib").exits(2);
        assert_marks(&project);
        assert_eq!(real.read("precious"), "keep");
    }
}
