//! `mutagen_runner::harness!(full)`, which runs the command from inside `cargo test`.

use mutagen_tests::{Project, Ran, find, run};
use std::fs;
use std::path::PathBuf;

const SOURCE: &str = r#"
pub fn smaller(a: u32, b: u32) -> u32 { a.min(b) }

/// ```
/// assert_eq!(subject::tidy(" A "), "a");
/// ```
pub fn tidy(text: &str) -> String { text.trim().to_lowercase() }

#[cfg(feature = "extra")]
pub fn is_adult(age: u32) -> bool { age >= 18 }

#[cfg(feature = "usual")]
compile_error!("the outer test was built without this feature");

// This would not compile in a crate that links the harness.
#[test] fn infers() { assert_eq!(Vec::<u8>::new(), []); }
"#;

const INTEGRATION_TESTS: &str = r#"
#[test] fn smaller() { assert_eq!((subject::smaller(2, 3), subject::smaller(5, 4)), (2, 4)); }
#[test] fn adults() { assert!(subject::is_adult(30) && !subject::is_adult(5)); }
"#;

/// The runner with the command in it, as cargo last built it for these tests. A dependency on it
/// would take minutes to build again.
fn built_runner() -> PathBuf {
    let deps = std::env::current_exe().unwrap().with_file_name("");
    let library_of = |inputs: PathBuf| {
        let name = inputs.file_name()?.to_str()?.strip_suffix(".d")?;
        let hash = name.strip_prefix("mutagen_runner-")?;
        let library = deps.join(format!("libmutagen_runner-{hash}.rlib"));
        let built = library.metadata().ok()?.modified().ok()?;
        let has_command = fs::read_to_string(&inputs).ok()?.contains("role.rs");
        has_command.then_some((built, library))
    };
    let files = fs::read_dir(&deps).unwrap().flatten();
    let libraries = files.filter_map(|file| library_of(file.path()));
    libraries.max().unwrap().1
}

fn project() -> Project {
    let project = Project::library(SOURCE);
    let runner = built_runner();
    let flags = [
        format!("--extern=mutagen_runner={}", runner.display()),
        format!("-Ldependency={}", runner.with_file_name("").display()),
        "-Cstrip=debuginfo".to_owned(),
    ];
    let manifest = "[features]\ndefault = ['usual']\nusual = []\nextra = []\n\
                    [package.metadata.mutagen]\nall = true\nexcept = ['integer']\n";
    let harness = "#![forbid(unsafe_code, warnings)]\nmutagen_runner::harness!(full);";
    project
        .append("Cargo.toml", manifest)
        .write(".cargo/config.toml", format!("build.rustflags = {flags:?}"))
        .write("tests/outside.rs", INTEGRATION_TESTS)
        .write("tests/mutagen.rs", harness);
    project
}

const FEATURES: &str = "--no-default-features --features extra";

fn harness(project: &Project, run_id: &str) -> Ran {
    let mut cargo = project.command(env!("CARGO"));
    cargo
        .args(["test", "--test", "mutagen"])
        .args(FEATURES.split(' '));
    run(cargo.env("NEXTEST_RUN_ID", run_id))
}

#[test]
fn the_full_harness_gives_the_commands_verdicts_and_reuses_them_after_an_edit() {
    let project = project();
    harness(&project, "1")
        .exits(101)
        .says("mutagen: 1 mutant went undetected")
        .says("{ age > 18 }");
    let verdicts = || Vec::from_iter(project.mutants().into_iter().map(|it| (it.id, it.status)));
    let (mutants, of_harness) = (project.mutants(), verdicts());
    for (function, old, new) in [("smaller", "min", "max"), ("tidy", ".trim()", "")] {
        assert_eq!(find(&mutants, function, old, new).status, "Killed");
    }

    // The test binary, which is the program, is linked again.
    project.write("src/lib.rs", SOURCE.replace("age >= 18", "age > 17"));
    let ran = harness(&project, "2").exits(101).says("verdicts reused");
    assert!(!ran.stdout.contains(" 0 verdicts reused"), "{}", ran.stdout);

    project.write("src/lib.rs", SOURCE);
    project.mutagen(&format!("--fresh {FEATURES}")).exits(2);
    assert_eq!(verdicts(), of_harness);

    // A waiver is for the light harness. The command still needs the test.
    let swap = &find(&mutants, "smaller", "min", "max").id;
    let waived = project.mutagen(&format!("accept {swap} --reason outside"));
    waived.exits(0).says("waived 1 mutant");
    let weak = INTEGRATION_TESTS.replace(
        "(2, 3), subject::smaller(5, 4)",
        "(2, 2), subject::smaller(4, 4)",
    );
    project.write("tests/outside.rs", weak);
    harness(&project, "3").exits(101).says("a.max(b)");
    project.write("tests/outside.rs", INTEGRATION_TESTS);

    // Asking whether plain `cargo test` fails too runs the harness inside the harness.
    let confined =
        r#"#[test] fn only_plainly() { assert!(std::env::var("MUTAGEN_JOB").is_err()) }"#;
    let boundary = "#[test] fn boundary() { assert!(subject::is_adult(18)) }";
    project.append("tests/outside.rs", &format!("{confined}\n{boundary}"));
    harness(&project, "4")
        .exits(0)
        .says("only_plainly (tests/outside.rs) is set aside")
        .says("Score: 100.0%");
}
