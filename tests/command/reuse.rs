//! Reusing earlier results never changes a verdict, and never loses the worklist.

use crate::support::{boundary, edit, shop, verdicts};
use mutagen_tests::{Project, find, run};

const LIBRARY: &str = r#"
pub const LIMIT: i32 = 10;
pub fn is_large(n: i32) -> bool { n > LIMIT }
pub fn damp(n: i32) -> i32 { n.min(7) }
pub fn total(n: i32) -> i32 { damp(n + 2) }
pub fn scaled(n: i32) -> i32 { n * 3 }
#[cfg(test)] fn sample() -> i32 { 0 }
#[test] fn large() { assert!(is_large(11 * LIMIT / 10 + 20)); }
#[test] fn totals() { assert!(total(30) >= 7 && total(30) % 25 == 7); }
#[test] fn scales() {
    let n: i32 = std::fs::read_to_string("data").unwrap().parse().unwrap();
    assert_eq!(scaled(n + sample()) / 3, n + sample());
}
#[test] fn optional() {
    if std::fs::exists("../flag").unwrap() && std::fs::read("../flag").unwrap() == b"on" {
        assert_eq!(scaled(2), 6);
    }
    if include_str!("sample.rs").contains("exact") { assert_eq!(total(1), 3); }
    [by_name].iter().for_each(|test| test());
}
#[test] #[ignore] fn by_name() { is_large(11); }
#[test] #[ignore = "slow"] fn ignored() { assert_eq!(damp(-9), -9); assert_eq!(scaled(-1), -3); }
#[cfg(feature = "strict")] #[test] fn strict() { assert!(!is_large(LIMIT)); }
"#;

/// Each can be undone, and changes some verdict: a body that another's mutant runs, a test, a
/// helper, a constant, a data file, the features, a file outside the workspace, a comment in included
/// text, a test that another calls, and whether a test is ignored.
const EDITS: [(&str, &str, &str); 10] = [
    ("../flag", "off", "on"),
    ("src/sample.rs", "// loose", "// exact"),
    (
        "src/lib.rs",
        "{ is_large(11); }",
        "{ assert!(is_large(LIMIT + 1) && !is_large(LIMIT)); }",
    ),
    (
        "src/lib.rs",
        r#"#[ignore = "slow"] fn ignored"#,
        "#[inline] fn ignored",
    ),
    ("src/lib.rs", "n.min(7)", "n.min(70)"),
    (
        "src/lib.rs",
        "#[test] fn large",
        "#[test] fn new() { assert!(!is_large(10)); }\n#[test] fn large",
    ),
    ("src/lib.rs", "{ 0 }", "{ 10 }"),
    ("src/lib.rs", "LIMIT: i32 = 10", "LIMIT: i32 = 200"),
    ("data", "0", "09"),
    ("Cargo.toml", "default = []", "default = ['strict']"),
];

#[test]
fn after_each_of_a_series_of_edits_reuse_gives_what_a_fresh_run_does() {
    let project = Project::library(LIBRARY);
    project
        .write("data", "0")
        .write("../flag", "off")
        .write("src/sample.rs", "// loose")
        .append("Cargo.toml", "[features]\nstrict = []\ndefault = []\n");
    // With a build directory of its own, so that it adds nothing to what the other run remembers.
    let fresh = || {
        let mut command = project.mutagen_command("--all --lib --fresh --output target/mutagen");
        run(command.env("CARGO_TARGET_DIR", project.root.with_file_name("fresh")));
        project.mutants()
    };
    project.mutagen("--all --lib").exits(2);
    let (mut random, mut edits) = (fastrand::Rng::with_seed(13), EDITS.to_vec());
    random.shuffle(&mut edits);
    let undone = edits.iter().map(|&(file, old, new)| (file, new, old));
    let (mut seen, mut reuses) = (Vec::new(), 0);
    for (file, old, new) in edits.iter().copied().chain(undone.take(3)) {
        edit(&project, file, old, new);
        let ran = project.mutagen("--all --lib").says("Score: ");
        reuses += usize::from(
            ran.stdout.contains("reused") && !ran.stdout.contains(" 0 verdicts reused"),
        );
        let reused = project.mutants();
        assert_eq!(
            verdicts(&reused),
            verdicts(&fresh()),
            "after `{old}` became `{new}`"
        );
        seen.push(format!("{:?}", verdicts(&reused)));
    }
    seen.dedup();
    assert!(
        reuses >= 5 && seen.len() >= 6,
        "{reuses} runs reused, and {} differed",
        seen.len()
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_starts_only_the_tests_that_a_change_bears_on_wherever_the_checkout_is() {
    let mut project = Project::library(
        r#"pub fn double(n: u8) -> u8 { n * 2 }
        pub fn next(n: u8) -> u8 { n + 1 }
        #[cfg(test)] fn three() -> u8 { 3 }
        #[test] fn doubles() { assert_eq!(double(three()), 6); }
        #[test] fn counts() { if std::env::var("RUN_STRICTLY").is_err() { assert_eq!(next(3), 4); } }"#,
    );
    let judge = |project: &Project, variable| {
        let ran = run(project
            .mutagen_command("--all --lib --verbose")
            .env(variable, "1"));
        let log = project.read("target/mutagen/log.txt");
        (
            ran,
            log.contains("Running the tests") || log.contains("Judging"),
        )
    };
    assert!(judge(&project, "GITHUB_RUN_ID").1);
    project
        .write("NOTES.md", "Nothing reads this.")
        .append("src/lib.rs", "// Nor this.");
    assert!(!judge(&project, "GITHUB_JOB").1);

    let moved = project.root.with_file_name("moved");
    std::fs::rename(&project.root, &moved).unwrap();
    project.root = moved;
    assert!(!judge(&project, "GITHUB_JOB").1);

    edit(&project, "src/lib.rs", "{ 3 }", "{ 1 + 2 }");
    judge(&project, "GITHUB_JOB")
        .0
        .exits(0)
        .says("Judging 5 mutants");
    edit(&project, "src/lib.rs", "{ 1 + 2 }", "{ 3 }");
    assert!(!judge(&project, "GITHUB_JOB").1);
    let (ran, _) = judge(&project, "RUN_STRICTLY");
    ran.exits(2)
        .says("Little could be reused, since the variable RUN_STRICTLY changed");
}

#[test]
fn a_snapshot_that_a_test_would_have_written_is_compared_once_it_is_there() {
    let project = Project::library(
        r#"pub fn next(n: u8) -> u8 { n + 1 }
        #[test] fn matches_snapshot() {
            match std::fs::exists("snapshot").unwrap() {
                true => assert_eq!(std::fs::read("snapshot").unwrap(), [next(48)]),
                false => std::fs::write("snapshot", [next(48)]).unwrap(),
            }
        }"#,
    );
    project.mutagen("--all --lib").exits(2);
    project
        .write("snapshot", "1")
        .mutagen("--all --lib")
        .exits(0);
}

#[test]
fn a_run_says_what_it_reused_and_what_is_new_and_ci_reuses_only_when_asked() {
    let (project, flags) = (shop(), "--lib --function ships_free --only comparison");
    project.mutagen(flags).exits(2);
    let in_ci = |more: &str, number: &str| {
        run(project
            .mutagen_command(&format!("{flags} {more}"))
            .env("CI", "true")
            .env("GITHUB_RUN_ID", number))
    };
    in_ci("", "1").exits(2).says("0 verdicts reused");
    in_ci("--reuse", "2").exits(2).says("2 verdicts reused");
    project.append("src/lib.rs", crate::support::BOUNDARY_TEST);
    project
        .mutagen(flags)
        .exits(0)
        .says("1 newly detected, 0 newly undetected, 1 verdict reused");
    assert!(
        project
            .read("target/mutagen/log.txt")
            .contains("--message-format=json")
    );
}

#[test]
fn a_narrow_run_leaves_every_other_mutant_to_be_shown_replayed_and_accepted() {
    let project = shop();
    project
        .mutagen("--all --lib --only comparison,arithmetic")
        .exits(2);
    let (survivor, unreached) = (
        boundary(&project).id,
        find(&project.mutants(), "with_fee", "+", "-").id.clone(),
    );
    project.mutagen("--lib --function is_adult").exits(0);
    assert!(
        project
            .mutants()
            .iter()
            .all(|mutant| mutant.function == "is_adult")
    );

    project
        .mutagen(&format!("show {survivor}"))
        .exits(0)
        .says("ships_free");
    project.append("src/lib.rs", crate::support::BOUNDARY_TEST);
    project
        .mutagen("replay")
        .exits(2)
        .says(&format!("Killed {survivor}"))
        .says(&format!("No coverage {unreached}"));
    assert!(!project.mutagen("replay").stdout.contains(&survivor));
    project
        .mutagen(&format!("replay {survivor} {unreached}"))
        .exits(2)
        .says(&format!("Killed {survivor}"))
        .says("Now detected: 1 of 2");
    project
        .mutagen(&format!("accept {unreached} --reason unused"))
        .exits(0);
    project
        .mutagen(&format!("accept {survivor} --reason stale"))
        .exits(1)
        .says("nothing to accept");
}
