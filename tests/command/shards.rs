//! `--shard` and `merge`.

use crate::support::{shop, verdicts};
use mutagen_tests::{Project, find, mutants_of};

fn merged(project: &Project) -> Vec<mutagen_tests::Mutant> {
    mutants_of(&serde_json::from_str(&project.read("target/whole/report.json")).unwrap())
}

#[test]
fn merged_shards_equal_one_run_and_a_second_set_of_features_detects_more() {
    let project = shop();
    project.append("Cargo.toml", "[features]\nexact = []\n");
    let test = "#[cfg(feature = \"exact\")] #[test] fn exact() { assert!(ships_free(100)) }";
    project.append("src/lib.rs", test);
    let run = |arguments: &str| project.mutagen(&format!("--all --lib {arguments}"));
    let merge = |parts: &str| project.mutagen(&format!("merge {parts} --output target/whole"));

    run("").exits(2);
    run("--shard 0/2 --output target/a --min-score 0").exits(0);
    run("--shard 1/2 --output target/b --min-score 0").exits(0);
    merge("target/b target/a").exits(2).says("Score");
    assert_eq!(verdicts(&merged(&project)), verdicts(&project.mutants()));
    merge("target/a target/b --min-score 10").exits(0);
    merge("target/a").exits(1).says("shard 1/2 is missing");
    merge("target/a target/absent")
        .exits(1)
        .says("target/absent");

    run("--features exact --output target/exact").exits(2);
    merge("target/a target/b target/exact").exits(2);
    assert_eq!(
        find(&merged(&project), "ships_free", ">=", ">").status,
        "Killed"
    );
}
