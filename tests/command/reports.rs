//! What a run and a listing print and write.

use crate::support::{boundary, list, shop};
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
fn a_run_prints_its_survivors_and_writes_reports_that_follow_their_schemas() {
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
    assert!(
        !ran.stdout.contains("age >") && !ran.stdout.contains("::warning"),
        "{}",
        ran.stdout
    );

    let [report, sarif]: [Value; 2] = ["out/report.json", "out/report.sarif"]
        .map(|file| serde_json::from_str(&project.read(file)).unwrap());
    assert_valid(&report, "stryker.json");
    assert_valid(&sarif, "sarif.json");

    let mutants = mutagen_tests::mutants_of(&report);
    let undetected = mutants
        .iter()
        .filter(|mutant| mutant.status == "Survived" || mutant.status == "NoCoverage");
    let results = sarif["runs"][0]["results"].as_array().unwrap();
    let warned: Vec<_> = results
        .iter()
        .map(|result| &result["partialFingerprints"]["mutantId/v1"])
        .collect();
    assert_eq!(
        warned,
        undetected.map(|mutant| &*mutant.id).collect::<Vec<_>>()
    );
    let html = project.read("out/report.html");
    assert!(mutants.iter().all(|mutant| html.contains(&mutant.id)));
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
    ran.says(&format!("\n::warning file=project/src/lib.rs,line=8,col=11,endColumn=13,title=Undetected mutant {id}::"));
    let summary = repository.read("summary.md");
    assert!(
        summary.starts_with("From an earlier step.\n## Mutation score: 50")
            && summary.contains(&id),
        "{summary}"
    );
}
