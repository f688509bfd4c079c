//! `--shard` and `merge`.

use crate::support::{edit, shop, verdicts};
use mutagen_tests::mutants_of;

#[test]
fn three_merged_shards_equal_one_run_and_any_other_set_is_refused() {
    let project = shop();
    let run_shard = |shard: &str, output: &str| {
        let ran = project.mutagen(&format!(
            "--all --lib --shard {shard} --output target/{output} --min-score 0"
        ));
        ran.exits(0)
    };
    project.mutagen("--all --lib").exits(2);
    for (shard, output) in [("0/3", "a"), ("1/3", "b"), ("2/3", "c")] {
        run_shard(shard, output);
    }
    let merge = |parts: &str| project.mutagen(&format!("merge {parts} --output target/whole"));
    merge("target/c target/a target/b").exits(2).says("Score");
    let merged =
        mutants_of(&serde_json::from_str(&project.read("target/whole/report.json")).unwrap());
    assert_eq!(merged.len(), project.mutants().len());
    assert_eq!(verdicts(&merged), verdicts(&project.mutants()));
    merge("target/a target/b target/c --min-score 10").exits(0);

    merge("target/a target/c")
        .exits(1)
        .says("shard 1/3 is missing");
    merge("target/a target/b target/b target/c")
        .exits(1)
        .says("both are shard 1/3");
    merge("target/a target/b target/mutagen")
        .exits(1)
        .says("not the report of a run with --shard");
    merge("target/a target/b target/absent")
        .exits(1)
        .says("target/absent");
    edit(&project, "src/lib.rs", "ships_free(150)", "ships_free(100)");
    run_shard("2/3", "c");
    merge("target/a target/b target/c").exits(1).says("sources");
}
