//! What a run and a listing print and write.

use crate::support::{boundary, functions, list, shop};
use cargo_metadata::Message;
use mutagen_tests::{Project, repository, run};
use serde_json::Value;

#[track_caller]
fn assert_valid(document: &Value, schema: &str) {
    let (mut schemas, path) = (
        boon::Schemas::new(),
        repository().join("tests/schemas").join(schema),
    );
    let index = boon::Compiler::new()
        .compile(path.to_str().unwrap(), &mut schemas)
        .unwrap();
    schemas
        .validate(document, index)
        .unwrap_or_else(|error| panic!("{error:#}"));
}

#[test]
fn a_run_prints_its_gaps_and_writes_reports_that_follow_their_schemas() {
    let project = shop();
    project.append(
        "src/lib.rs",
        "pub const LIMIT: u8 = 2;\npub fn same<T>(value: T) -> T { value }\n",
    );
    let ran = project.mutagen("--all --lib --output out").exits(2);
    let ran = ran
        .says("src/lib.rs:8:11")
        .says("-    total >= 100\n+    total > 100\n")
        .says("calls `with_fee`");
    let printed = &ran.stdout;
    assert!(
        !printed.contains("age >") && !printed.contains("::warning"),
        "{printed}"
    );

    let read = |file| serde_json::from_str::<Value>(&project.read(file)).unwrap();
    let (report, sarif) = (read("out/report.json"), read("out/report.sarif"));
    assert_valid(&report, "stryker.json");
    assert_valid(&sarif, "sarif.json");
    let first_gap = report["mutagen"]["gaps"][0]["id"].as_str().unwrap();
    ran.says(&format!("cargo mutagen replay {first_gap} --output out"));
    assert!(project.read("out/report.html").contains(first_gap));
}

#[test]
fn an_editor_chooses_by_place_and_reads_cargos_messages() {
    let project = shop();
    let ran = project.mutagen("--lib --at src/lib.rs:8:5 --message-format json");
    let ran = ran.exits(2).says("Score");
    assert_eq!(functions(&project.mutants()), ["ships_free"]);
    let messages = cargo_metadata::Message::parse_stream(ran.stdout.as_bytes());
    let messages: Vec<_> = messages.map(Result::unwrap).collect();
    let [
        Message::CompilerMessage(warning),
        Message::BuildFinished(end),
    ] = &messages[..]
    else {
        panic!("{}", ran.stdout)
    };
    let span = &warning.message.spans[0];
    assert_eq!(
        (&*span.file_name, span.line_start, span.column_start),
        ("src/lib.rs", 8, 11)
    );
    assert_eq!((&*warning.target.name, end.success), ("shop", false));

    project.write("src/lib.rs", format!("\n{}", project.read("src/lib.rs")));
    let short = project
        .mutagen("show --message-format short")
        .exits(0)
        .stdout;
    assert!(
        short.starts_with("src/lib.rs:9:11: warning: In `ships_free`"),
        "{short}"
    );
    assert_eq!(short.lines().count(), 1);
    project
        .mutagen("--at src/lib.rs:2")
        .exits(1)
        .says("src/lib.rs:2");
}

#[test]
fn list_prints_the_mutants_runs_no_test_and_writes_a_report_only_when_asked() {
    let project = shop();
    project.append("src/lib.rs", "#[test] fn fails() { panic!() }");
    let ran = project
        .mutagen("list --all --lib")
        .exits(0)
        .says("src/lib.rs:8:11");
    assert!(!project.root.join("target/mutagen/report.json").exists());

    let mutants = list(&project, "--all --lib");
    assert_valid(&project.report(), "stryker.json");
    assert_eq!(ran.stdout.lines().count(), mutants.len(), "{}", ran.stdout);
    assert!(
        mutants
            .iter()
            .all(|mutant| mutant.status == "Pending" && ran.stdout.contains(&mutant.id))
    );
}

#[test]
fn github_actions_gets_annotations_from_the_repository_root_and_a_summary() {
    let project = shop();
    let repository = Project::empty();
    repository.write("summary.md", "From an earlier step.\n");
    crate::support::git(&project, "init ..");
    let mut command = project.mutagen_command("--lib --function ships_free --only comparison");
    command
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_STEP_SUMMARY", repository.root.join("summary.md"));
    let ran = run(command.env("GITHUB_WORKSPACE", project.root.parent().unwrap())).exits(2);

    let id = boundary(&project).id;
    ran.says("\n::warning file=project/src/lib.rs,line=8,col=11,endColumn=13,title=Gap g");
    let summary = repository.read("summary.md");
    assert!(
        summary.starts_with("From an earlier step.\n## Mutation score: 50")
            && summary.contains(&id),
        "{summary}"
    );
}
