//! A whole workspace, with every default operator.

use crate::marks::assert_marks;
use crate::support::*;
use mutagen_tests::{Project, find, run};

#[test]
fn a_workspace_gets_its_marked_verdicts_and_causes_and_is_left_as_it_was() {
    let project = Project::copy_of("tests/fixtures/verdicts");
    run(&mut project.cargo_command("generate-lockfile --offline")).exits(0);
    let before = files(&project);
    run(&mut traced_command(
        &project,
        "--workspace --all --jobs 2 --timeout 1 --memory-cap 256M",
    ))
    .exits(2);

    assert_eq!(assert_marks(&project), 25);
    assert!(files(&project) == before, "the checkout has changed");
    #[cfg(target_os = "linux")]
    assert_no_process_is_left(&project);

    let mutants = project.mutants();
    let cause = |function, old, new| {
        field(
            &project,
            &find(&mutants, function, old, new).id,
            "/mutagen/cause",
        )
    };
    assert_eq!(cause("free_shipping", ">=", ">"), "sameValue");
    assert_eq!(cause("with_tax", "+", "-"), "unnoticed");
    assert_eq!(cause("refund", "+", "-"), "unreached");
}
