//! What each test is found to contribute.

use super::*;
use crate::model::weakness::Weakness::{self, *};

const IN_PRODUCT: &str = "thread 'a' panicked at product.rs:3:5:\n";
const IN_TEST: &str = "thread 'a' panicked at test.rs:3:5:\n";
const NAMES: [&str; 5] = ["a", "b", "c", "d", "e"];

/// A row for each test. For each mutant it has `.` to pass, `c` to crash, or `a` to fail an assertion.
fn project(matrix: &[String]) -> Script {
    let mut script = Script::new("0123").with(|it| it.appraises = true);
    for (name, row) in NAMES.into_iter().zip(matrix.to_vec()) {
        script = script.test(name, move |call| {
            let mutant = call.mutant.as_ref().and_then(|it| it.parse::<usize>().ok());
            let prints = match mutant.map(|it| &row[it..=it]) {
                Some("c") => IN_PRODUCT,
                Some("a") => IN_TEST,
                _ => "",
            };
            Step {
                prints: prints.into(),
                ..reach("0123").fails_if(!prints.is_empty())
            }
        });
    }
    script
}

fn of_whole_matrix(matrix: &[String], row: &str) -> Option<Weakness> {
    let killers = |at: usize| matrix.iter().filter(|it| &it[at..=at] != ".").count();
    let is_alone = (0..4).any(|at| &row[at..=at] != "." && killers(at) == 1);
    match row {
        "...." => Some(DetectsNothing),
        _ if !row.contains('a') => Some(OnlyCrashes),
        _ => (!is_alone).then_some(NothingAlone),
    }
}

#[test]
fn the_findings_are_those_of_the_whole_matrix_and_cost_nothing_the_second_time() {
    let mut random = fastrand::Rng::with_seed(22);
    for _ in 0..200 {
        let mut row = |_| {
            String::from_iter(
                (0..4).flat_map(|_| random.choice("....ca".chars().collect::<Vec<_>>())),
            )
        };
        let matrix = NAMES.map(&mut row);
        let first = project(&matrix).try_run().unwrap();
        let expected = matrix.each_ref().map(|it| of_whole_matrix(&matrix, it));
        assert_eq!(first.weaknesses, expected, "{matrix:?}");

        let second = project(&matrix)
            .with(|it| it.known = first.kept)
            .try_run()
            .unwrap();
        assert!(
            second.calls.is_empty() && second.weaknesses == expected,
            "{matrix:?}"
        );
    }
}

#[test]
fn tests_that_are_known_to_assert_meet_a_mutant_only_until_it_has_two_killers() {
    let seen = project(&NAMES.map(|_| "aaaa".to_owned())).run();
    assert_eq!(
        ["0", "1", "2", "3"].map(|id| seen.met(id).len()),
        [5, 2, 2, 2]
    );
}

#[test]
fn nothing_is_said_of_a_test_that_fails_after_a_refused_write() {
    let script = Script::new("1").test("a", |call| Step {
        refused: call.has("1").then_some("/etc/x"),
        ..reach("1").fails_if(call.has("1"))
    });
    assert_eq!(script.with(|it| it.appraises = true).run().weaknesses, []);
}
