//! `accept`, and what later runs make of its list.

use crate::support::{boundary, edit, notices, shop, statuses};
use mutagen_tests::{Project, run};
use serde_json::json;

const LIST: &str = "mutagen-accepted.txt";
const RUN: &str = "--all --lib --only comparison";

/// Runs, and accepts the only survivor as harmless.
fn accept_boundary(project: &Project) -> String {
    project.mutagen(RUN).exits(2);
    let id = boundary(project).id;
    project
        .mutagen(&format!("accept {} --reason rounded", &id[..6]))
        .exits(0);
    id
}

#[test]
fn a_harmless_mutant_is_ignored_and_needs_a_reason() {
    let project = shop();
    let id = accept_boundary(&project);
    assert!(project.read(LIST).contains(&format!(
        "harmless | {id} | 1 | src/lib.rs | ships_free | comparison | rounded"
    )));
    project
        .mutagen(RUN)
        .exits(0)
        .says("1 ignored")
        .says("Score: 100");
    assert_eq!(boundary(&project).status, "Ignored");

    let list = project.read(LIST);
    project
        .mutagen("accept --existing --reason lost")
        .exits(1)
        .says("ID");
    project
        .mutagen(&format!("accept {id}"))
        .exits(1)
        .says("--reason");
    project
        .mutagen(&format!("accept {id} absent --reason other"))
        .exits(1)
        .says("absent");
    assert_eq!(project.read(LIST), list);
}

#[test]
fn known_debt_counts_in_the_score_but_only_new_survivors_fail_a_run() {
    let project = shop();
    project.mutagen(RUN).exits(2);
    project.mutagen("accept --existing").exits(0);
    project
        .mutagen(RUN)
        .exits(0)
        .says("Score: 75")
        .says("known debt");
    assert_eq!(boundary(&project).status, "Survived");

    project.append(
        "src/lib.rs",
        "pub fn is_empty(count: u8) -> bool { count == 0 }\n",
    );
    let ran = project.mutagen(RUN).exits(2).says("is_empty");
    assert!(!ran.stdout.contains("ships_free"), "{}", ran.stdout);
}

#[test]
fn an_entry_whose_code_changed_is_stale_in_a_whole_run_only_and_prune_removes_it() {
    let project = shop();
    let id = accept_boundary(&project);
    edit(&project, "src/lib.rs", "total >= 100", "total >= 90");

    project.mutagen("--lib --function ships_free").exits(2);
    assert_eq!(project.report()["mutagen"]["stale"], json!([]));
    project.mutagen("accept --prune").exits(0);
    assert!(project.read(LIST).contains(&id));

    project
        .mutagen("--all --lib")
        .exits(2)
        .says(&id)
        .says("--prune");
    assert_eq!(project.report()["mutagen"]["stale"], json!([id]));
    assert_eq!(boundary(&project).status, "Survived");
    project.mutagen("accept --prune").exits(0).says("| rounded");
    assert!(!project.read(LIST).contains(&id));
}

#[test]
fn an_entry_never_moves_to_a_new_twin() {
    let project = shop();
    let id = accept_boundary(&project);
    edit(
        &project,
        "src/lib.rs",
        "total >= 100",
        "total >= 100 && total >= 100",
    );
    project.mutagen("--all --lib").exits(2);
    assert_eq!(
        statuses(&project.mutants(), "ships_free"),
        ["Killed", "Survived"]
    );
    assert!(notices(&project).contains(&id));

    project
        .mutagen(&format!("accept {id} --reason again"))
        .exits(0);
    project.mutagen("accept --prune").exits(0);
    assert!(
        project.read(LIST).contains(&format!("{id} | 2 |")),
        "an entry that was renewed is no longer stale"
    );
}

#[test]
fn entries_hold_after_cargo_fmt_with_another_width_and_follow_their_function() {
    let project = Project::library(
        "pub fn total(prices: &[u32], discount: Option<u32>, shipping: u32) -> (u32, Vec<u32>) {
    let sum: u32 = prices.iter().rev().filter(|price| **price + shipping > discount.unwrap_or(1000)).sum();
    let reduced = match discount {
        Some(amount) if amount < sum => sum.saturating_sub(amount) + shipping.min(amount) * shipping,
        Some(0) => shipping.max(sum) + shipping.max(sum) + u32::from(prices.is_empty() || sum == 0),
        _ => return (shipping + 1, vec![shipping * 2, shipping * 3, shipping * 4, shipping * 5]),
    };
    (reduced, prices.iter().map(|price| price * shipping + price * reduced + price * sum).collect())
}
",
    );
    project.mutagen("--all --lib").exits(2);
    project.mutagen("accept --existing").exits(0);
    project.write(
        "src/lib.rs",
        format!("pub struct Added;\n\n{}", project.read("src/lib.rs")),
    );
    run(&mut project.cargo_command("fmt -- --config max_width=60")).exits(0);
    assert!(
        project
            .read("src/lib.rs")
            .lines()
            .all(|line| line.len() <= 60)
    );
    project.mutagen("--all --lib").exits(0);
    assert_eq!(project.report()["mutagen"]["stale"], json!([]));

    project.write(
        "src/sums.rs",
        project.read("src/lib.rs").replace("fn total", "fn bill"),
    );
    project.write("src/lib.rs", "pub mod sums;\n");
    project
        .mutagen("--all --lib")
        .exits(0)
        .says("still applies");
    assert_eq!(project.report()["mutagen"]["stale"], json!([]));
    project
        .mutagen("accept --prune")
        .exits(0)
        .says("removed 0 stale");
    let list = project.read(LIST);
    assert!(
        list.contains("| src/sums.rs | bill |") && !list.contains("| total |"),
        "{list}"
    );
}
