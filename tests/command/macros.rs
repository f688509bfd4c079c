//! Logic in macros, patterns and `const fn`s.

use crate::support::{list, notices, statuses};
use mutagen_tests::Project;
use std::collections::BTreeSet;

#[test]
fn each_line_of_the_fixture_is_judged_as_its_comment_says() {
    let project = Project::copy_of("tests/fixtures/macros");
    project.mutagen("--all").exits(2);
    let mutants = project.mutants();
    for (text, line) in project.read("src/lib.rs").lines().zip(1..) {
        let here = mutants
            .iter()
            .filter(|it| it.line == line && it.file == "src/lib.rs");
        let statuses = Vec::from_iter(BTreeSet::from_iter(here.map(|it| it.status.as_str())));
        let holds = match text.rsplit_once(" // ").map(|(_, comment)| comment) {
            Some("gap") => statuses.contains(&"Survived"),
            Some("tested") => statuses == ["Killed"],
            Some("pending") => statuses == ["Pending"],
            Some("unviable") => statuses == ["CompileError"],
            Some("none") => statuses.is_empty(),
            _ => !statuses.contains(&"RuntimeError"),
        };
        assert!(holds, "{line}: {text}: {statuses:?}");
    }
}

#[test]
fn a_const_fn_that_another_crate_evaluates_under_another_name_stays_const() {
    let project = Project::library("pub const fn next(n: u8) -> u8 { n + 1 }");
    project.write(
        "tests/uses.rs",
        "use subject::next as after; const _: u8 = after(1);",
    );
    assert_eq!(statuses(&list(&project, "--all"), "next"), ["Pending"]);
    assert!(notices(&project).contains("no `const fn` has guards"));
}
