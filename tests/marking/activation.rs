//! `MUTAGEN_MUTANT=<id> cargo test`

use crate::support::{listed, package};
use mutagen_tests::{find, run};

const SOURCE: &str = r#"
pub struct A;
pub struct B;
impl A { #[mutagen::mutate] pub fn new(n: u8) -> u8 { n + 2 } }
impl B { #[mutagen::mutate] pub fn new(n: u8) -> u8 { n + 2 } }

#[test]
fn values() {
    let values = [A::new(5), B::new(5)];
    assert!(values == [7, 7], "{values:?}");
}

#[test]
fn small_input() {
    assert!(A::new(1) > 0);
}
"#;

#[test]
fn a_listed_id_activates_that_mutant_and_not_its_twin_in_another_impl() {
    let project = package("twins", SOURCE);
    let mutants = listed(&project, "--lib");
    let test_with = |function, old, new| {
        run(project
            .cargo_command("test --lib")
            .env("MUTAGEN_MUTANT", &find(&mutants, function, old, new).id))
    };
    test_with("B::new", "+", "-").exits(101).says("[7, 3]");
    test_with("B::new", "2", "3").exits(101).says("[7, 8]");
    // The overflow is reported where the edit would report it.
    test_with("A::new", "+", "-")
        .exits(101)
        .says("[3, 7]")
        .says("src/lib.rs:4:")
        .says("subtract with overflow");
}

#[test]
fn an_unknown_id_is_reported_once_on_stderr_and_the_tests_pass_as_before() {
    let project = package("unknown_id", SOURCE);
    let test_with = |id| {
        run(project
            .cargo_command("test --lib")
            .env("MUTAGEN_MUTANT", id))
        .exits(0)
        .says("2 passed")
    };
    for id in ["0123456789ab", "integer"] {
        let stderr = test_with(id).stderr;
        assert_eq!(
            stderr
                .matches(&format!("mutagen: this binary has no mutant `{id}`"))
                .count(),
            1,
            "{stderr}"
        );
    }
    assert!(!test_with("").stderr.contains("no mutant"));
}
