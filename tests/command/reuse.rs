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
#[cfg(feature = "strict")] #[test] fn strict() { assert!(!is_large(LIMIT)); }
"#;

/// Each can be undone, and changes some verdict: a body that another's mutant runs, a test, a
/// helper, a constant, a data file, and the features.
const EDITS: [(&str, &str, &str); 6] = [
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
        let ran = project.mutagen("--all --lib");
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
        reuses >= 2 && seen.len() >= 5,
        "{reuses} runs reused, and {} differed",
        seen.len()
    );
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
    in_ci("--reuse", "2").exits(2).says("1 verdict reused");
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
}
