//! Logic in macros, patterns and `const fn`s.

use crate::support::{git, list, notices, statuses};
use mutagen_tests::{Project, find};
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
            Some("uncalled") => statuses.contains(&"NoCoverage"),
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

#[test]
fn a_run_says_what_it_did_not_examine() {
    let project = Project::library("");
    project.write(".gitignore", "target\n");
    for arguments in ["init", "add .", "commit --message first"] {
        git(&project, arguments);
    }
    project.write(
        "src/lib.rs",
        "pub const LIMIT: u8 = 7; fn cancel() -> ! { todo!() }
        pub struct Seats(u8);
        impl Seats {
            fn reserve(self, _: u8) -> Self {
                self
            }
        }
        pub fn book(seats: Seats, n: u8) -> Seats { seats.reserve(n + 1) }
        #[cfg(any())] fn absent() { sum!(1 plus 2) }
        #[test] fn books() { book(Seats(0), 1); }
        #[cfg_attr(any(), mutagen::mutate(skip))] macro_rules! sum { ($a:tt plus $b:tt) => { $b }; }
        pub fn three() -> u8 { sum!(1 plus 2) }",
    );
    project
        .mutagen("--lib --since HEAD")
        .exits(2)
        .says("2 changed lines with no mutant to judge (src/lib.rs:5, src/lib.rs:9)")
        .says("1 function with no mutant to judge (`cancel` at src/lib.rs:")
        .says("1 macro call that could not be read (`sum!` at src/lib.rs:12)");
    assert_eq!(
        find(&project.mutants(), "LIMIT", "7", "0").status,
        "Survived"
    );
    let second = &project.report()["mutagen"]["unexamined"][1];
    assert!(second["kind"] == "changedLine" && second["line"] == 5);
    assert!(
        project
            .read("target/mutagen/report.html")
            .contains("Not examined: 1 function")
    );
}
