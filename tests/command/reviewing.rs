//! `show` and `replay`.

use crate::support::{BOUNDARY_TEST, boundary, edit, git, shop};
use mutagen_tests::{find, run};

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

    // There are more mutants than hexadecimal digits.
    let [one, other] = mutants
        .iter()
        .flat_map(|one| mutants.iter().map(move |other| [&one.id, &other.id]))
        .find(|[one, other]| one != other && one[..1] == other[..1])
        .unwrap();
    project
        .mutagen(&format!("show {}", &one[..1]))
        .exits(1)
        .says(one)
        .says(other);

    for mutant in &mutants {
        project.write(
            "mutant.patch",
            project
                .mutagen(&format!("show {} --patch", mutant.id))
                .exits(0)
                .stdout,
        );
        git(&project, "apply mutant.patch");
        assert_eq!(project.read("src/lib.rs"), mutant.edited);
        git(&project, "apply --reverse mutant.patch");
    }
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
    run(project.command("sh").args(["-c", &printed]))
        .exits(101)
        .says("running 1 test")
        .says("eighteen is adult");
}
