//! What cannot be done is refused by name.

use crate::support::judge;
use mutagen_tests::{Project, run};

const SOURCE: &str = "pub fn next(n: i32) -> i32 { n + 1 }\n";

#[test]
fn a_misspelt_setting_is_refused_with_the_nearest_name() {
    let project = Project::library(SOURCE);
    project.append(
        "Cargo.toml",
        "[package.metadata.mutagen]\nmemroy-cap = \"1G\"\n",
    );
    judge(&project, "")
        .exits(1)
        .says("memroy-cap")
        .says("`memory-cap`");
}

#[test]
fn an_output_folder_that_cannot_be_made_is_named() {
    judge(
        &Project::library(SOURCE),
        "--lib --output Cargo.toml/reports",
    )
    .exits(1)
    .says("Cargo.toml/reports");
}

/// A limit on the size of files stands in for the disk, which a test cannot fill.
#[test]
fn a_report_that_does_not_fit_on_the_disk_is_named_and_the_last_one_is_kept() {
    let project = Project::library(&(SOURCE.to_owned() + &"// padding\n".repeat(20_000)));
    judge(&project, "--lib").exits(2);
    let last = project.report();
    let mut limited = project.command("sh");
    limited.args([
        "-c",
        "trap '' XFSZ; ulimit -f 200; exec \"$0\" mutagen --all --only arithmetic --lib",
    ]);
    run(limited.arg(project.mutagen_command("").get_program()))
        .exits(1)
        .says("cannot write")
        .says("report.json");
    assert_eq!(project.report(), last);
}

fn with_module(source: &str) -> Project {
    let project = Project::library(SOURCE);
    project
        .append("src/lib.rs", "pub mod generated;\n")
        .write("src/generated.rs", source);
    project
}

#[test]
fn an_oversized_source_file_is_refused_by_name() {
    let source = SOURCE.to_owned() + &"// padding\n".repeat((17 << 20) / 11);
    judge(&with_module(&source), "--lib")
        .exits(1)
        .says("src/generated.rs")
        .says("16 MiB");
}

#[test]
fn a_source_file_that_is_nested_too_deeply_is_refused_by_name() {
    for depth in [300, 100_000] {
        let source = format!(
            "pub fn deep(n: i32) -> i32 {{ {}n + 1{} }}",
            "(".repeat(depth),
            ")".repeat(depth)
        );
        judge(&with_module(&source), "--lib")
            .exits(1)
            .says("src/generated.rs")
            .says("256");
    }
}
