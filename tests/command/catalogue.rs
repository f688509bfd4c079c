//! What each operator plants.

use crate::support::list;
use mutagen_syntax::operators::ALL;
use mutagen_tests::{Mutant, Project, Ran, find, repository, run};
use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

static MUTANTS: LazyLock<Vec<Mutant>> =
    LazyLock::new(|| list(&Project::copy_of("tests/fixtures/catalogue"), "--lib"));

/// Checks each edited file as a module of one crate, which is much quicker than a crate for each.
fn compile<'a>(mutants: impl IntoIterator<Item = &'a Mutant>) -> Ran {
    let project = Project::library("");
    for Mutant { id, edited, .. } in mutants {
        project
            .write(format!("src/m{id}.rs"), edited)
            .append("src/lib.rs", &format!("pub mod m{id};\n"));
    }
    let arguments = "--edition=2024 --crate-type=lib --emit=metadata --allow=warnings src/lib.rs";
    run(project.command("rustc").args(arguments.split(' ')))
}

#[test]
fn every_operator_has_a_mutant_that_compiles_behind_its_guard() {
    let viable = MUTANTS.iter().filter(|mutant| mutant.status == "Pending");
    assert_eq!(
        BTreeSet::from_iter(viable.map(|mutant| &*mutant.operator)),
        names()
    );
    assert_eq!(find(&MUTANTS, "swaps", "pay", "refund").status, "Pending");
}

fn names() -> BTreeSet<&'static str> {
    ALL.iter().map(|operator| operator.name).collect()
}

#[test]
fn the_manual_has_a_row_for_every_operator() {
    let manual = std::fs::read_to_string(repository().join("docs/operators.md")).unwrap();
    for name in names() {
        assert!(manual.contains(&format!("| `{name}`")), "{name}");
    }
}

#[test]
fn operators_prints_the_whole_catalogue_with_examples_and_needs_no_project() {
    let ran = Project::empty()
        .mutagen("operators")
        .exits(0)
        .says("a + b")
        .says("a - b");
    let is_operator = |line: &&str| line.starts_with("  ") && !line.starts_with("   ");
    let printed = ran
        .stdout
        .lines()
        .filter(is_operator)
        .filter_map(|line| line.split_whitespace().next());
    assert_eq!(BTreeSet::from_iter(printed), names());
}

#[test]
fn every_viable_edit_compiles() {
    compile(
        MUTANTS
            .iter()
            .filter(|mutant| mutant.status != "CompileError"),
    )
    .exits(0);
}

#[test]
fn the_mutants_that_rustc_rejects_are_compile_errors() {
    assert_eq!(
        find(&MUTANTS, "unviable_in_generic_code", "+", "-").status,
        "CompileError"
    );
    assert_eq!(
        find(&MUTANTS, "unviable_for_the_types", "-", "+").status,
        "CompileError"
    );
    for mutant in MUTANTS
        .iter()
        .filter(|mutant| mutant.status == "CompileError")
    {
        let Mutant {
            function,
            original,
            replacement,
            ..
        } = mutant;
        assert_eq!(
            compile([mutant]).code,
            Some(1),
            "`{original}` to `{replacement}` in `{function}` compiles"
        );
    }
}

#[test]
fn every_regex_mutant_is_a_valid_pattern() {
    let mutants: Vec<_> = MUTANTS
        .iter()
        .filter(|mutant| mutant.operator == "regex")
        .collect();
    assert_eq!(
        BTreeSet::from_iter(mutants.iter().map(|mutant| mutant.line)).len(),
        3
    );
    for Mutant { replacement, .. } in mutants {
        let pattern = match replacement.strip_prefix('r') {
            Some(raw) => raw.trim_matches('"').to_owned(),
            None => serde_json::from_str(replacement).unwrap(),
        };
        regex_syntax::parse(&pattern).unwrap();
    }
}

#[test]
fn every_mutant_has_its_own_id_and_its_own_edit() {
    assert_eq!(
        BTreeSet::from_iter(MUTANTS.iter().map(|mutant| &mutant.id)).len(),
        MUTANTS.len()
    );
    let mut seen = HashMap::new();
    for Mutant {
        edited,
        operator,
        original,
        replacement,
        line,
        ..
    } in &*MUTANTS
    {
        assert_ne!(original, replacement);
        let earlier = seen.insert(edited.split_whitespace().collect::<String>(), operator);
        assert_eq!(
            earlier, None,
            "{operator} makes the same edit at line {line}"
        );
    }
}
