//! What version 0.1.0 wrote for a project: its settings, accepted list and shards must keep working.

use crate::support::verdicts;
use mutagen_tests::{Project, mutants_of};
use serde_json::json;

const LIST: &str = "mutagen-accepted.txt";

#[test]
fn stored_settings_accepted_list_and_shards_still_work() {
    let project = Project::copy_of("tests/fixtures/released");
    let list = project.read(LIST);
    let merge = project.mutagen("merge shard-0 shard-1 --output merged");
    merge.exits(0).says("Score: 50.0%");
    let then = mutants_of(&serde_json::from_str(&project.read("merged/report.json")).unwrap());

    // Operators that came later have mutants of which the list knows nothing.
    let mut operators: Vec<&str> = then.iter().map(|mutant| &*mutant.operator).collect();
    operators.dedup();
    project
        .mutagen(&format!("--only {}", operators.join(",")))
        .exits(0);
    assert_eq!(verdicts(&project.mutants()), verdicts(&then));

    project.mutagen("--min-score 0").exits(0);
    assert_eq!(project.report()["mutagen"]["stale"], json!([]));
    project.mutagen("accept --prune").exits(0);
    let renewed = project.read(LIST);
    let (added, kept): (Vec<_>, Vec<_>) = renewed
        .lines()
        .partition(|line| line.starts_with("# fingerprint"));
    assert_eq!((added.len(), kept), (12, list.lines().collect()));
}
