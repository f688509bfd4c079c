//! `show` and `replay`.

use crate::support::{BOUNDARY_TEST, boundary, edit, git, shop};
use mutagen_tests::find;

#[test]
fn show_explains_a_mutant_and_gives_a_patch_that_git_applies() {
    let project = shop();
    project.mutagen("show 0").exits(1).says("cargo mutagen");
    project.mutagen("--all --lib").exits(2);
    let (survivor, mutants) = (boundary(&project), project.mutants());
    let ran = project
        .mutagen(&format!("show {}", &survivor.id[..6]))
        .exits(0);
    ran.says("+    total > 100")
        .says("never 100")
        .says("large_orders_ship_free");
    let ran = project
        .mutagen(&format!(
            "show {}",
            find(&mutants, "is_adult", ">=", ">").id
        ))
        .exits(0);
    ran.says("Killed")
        .says("adults_are_eighteen_or_more")
        .says("eighteen is adult");
    project.mutagen("show absent").exits(1).says("absent");

    let patch = project.mutagen(&format!("show {} --patch", survivor.id));
    project.write("mutant.patch", patch.exits(0).stdout);
    git(&project, "apply mutant.patch");
    assert_eq!(project.read("src/lib.rs"), survivor.edited);
}

#[test]
fn gaps_are_listed_narrowed_shown_replayed_and_accepted() {
    let project = shop();
    project.mutagen("--all --lib").exits(2);
    let listed = |arguments: &str| {
        let ran = project.mutagen(&format!("show {arguments}")).exits(0);
        let headings = ran
            .stdout
            .lines()
            .filter_map(|line| line.strip_prefix("Gap "));
        Vec::from_iter(headings.map(|heading| heading[..12].to_owned()))
    };
    let [boundary, fee] =
        ["--at src/lib.rs:7", "--function with_fee"].map(|it| listed(it).concat());
    assert_eq!(listed(""), [&*boundary, &fee]);
    assert_eq!(listed("--file lib.rs"), [&*boundary, &fee]);
    project.mutagen("show --function with_fees").exits(1);
    project
        .mutagen(&format!("show {fee}"))
        .exits(0)
        .says("Also: src/lib.rs:12");

    project
        .mutagen(&format!("accept {fee} --reason unused"))
        .exits(0);
    assert_eq!(listed(""), [&*boundary]);
    let replay = || project.mutagen(&format!("replay {boundary}"));
    project.append("src/lib.rs", BOUNDARY_TEST);
    let ran = replay().exits(2).says("Killed").says("+    total >= 99");
    ran.says(&format!("Gap {}", listed("").concat()));
    let ran = project.mutagen(&format!("replay {boundary} --lib --message-format short"));
    assert_eq!(
        ran.exits(2).stdout,
        project.mutagen("show --message-format short").stdout
    );
    project.append(
        "src/lib.rs",
        "#[test] fn below() { assert!(!ships_free(99)) }",
    );
    replay().exits(0);
    project.mutagen("--all --lib").exits(0);

    project.write("mutagen-accepted.txt", "");
    project.mutagen("--all --lib").exits(2);
    project.mutagen("--function is_adult --lib").exits(0);
    let ran = project.mutagen("show --message-format short").exits(0);
    ran.says("warning: From an earlier run: ");
}

#[test]
fn replay_exits_2_until_a_new_test_detects_the_mutant() {
    let project = shop();
    project.mutagen("--all --lib").exits(2);
    let id = boundary(&project).id;
    let (replay, count) = (format!("replay {id}"), project.mutants().len());
    assert_eq!(
        project
            .mutagen(&replay)
            .exits(2)
            .stdout
            .lines()
            .last()
            .unwrap(),
        format!("Survived {id}")
    );
    project.append("src/lib.rs", BOUNDARY_TEST);
    project
        .mutagen(&replay)
        .exits(0)
        .says("a_hundred_ships_free")
        .says("on the line");
    assert_eq!(
        project.mutants().len(),
        count,
        "the report still has the other mutants"
    );

    edit(&project, "src/lib.rs", "total >= 100", "total > 99");
    project.mutagen(&replay).exits(1).says("changed");
}

#[test]
#[cfg(unix)]
fn the_command_that_replay_prints_runs_a_test_with_the_mutant_active() {
    let project = shop();
    project.mutagen("--function is_adult --lib").exits(0);
    let id = find(&project.mutants(), "is_adult", ">=", ">").id.clone();
    let printed = project
        .mutagen(&format!("replay {id} --print-command"))
        .exits(0)
        .stdout;
    mutagen_tests::run(project.command("sh").args(["-c", &printed]))
        .exits(101)
        .says("running 1 test")
        .says("eighteen is adult");
}
