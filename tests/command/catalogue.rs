//! What each operator plants.

use crate::support::list;
use mutagen_tests::{Mutant, Project, Ran, find, run};
use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

static MUTANTS: LazyLock<Vec<Mutant>> =
    LazyLock::new(|| list(&Project::copy_of("tests/fixtures/catalogue"), "--lib"));

/// Operator, function, original and replacement.
const EXPECTED: &[[&str; 4]] = &[
    ["arithmetic", "operators", "*", "/"],
    ["arithmetic", "operators", "+=", "-="],
    ["arithmetic", "operators_on_other_types", "+", "-"],
    ["arithmetic", "macros", "-", "+"],
    ["arithmetic", "macros", "/", "*"],
    ["bitwise", "operators", "^=", "|="],
    ["bitwise", "operators", "<<", ">>"],
    ["comparison", "operators", ">", ">="],
    ["comparison", "operators", ">", "<="],
    ["comparison", "macros", "!=", "=="],
    ["comparison", "macros", "<", "<="],
    ["logic", "operators", "&&", "||"],
    ["unary", "operators", "-a", "a"],
    ["unary", "operators", "!is_on", "is_on"],
    ["condition", "branches", "item.is_ascii()", "true"],
    ["condition", "branches", "item.is_ascii()", "false"],
    ["condition", "branches", "kept.is_empty()", "false"],
    ["condition", "branches", "kept.len() > limit", "false"],
    [
        "empty_branch",
        "branches",
        "{\n            kept.pop();\n            kept.pop();\n        }",
        "{}",
    ],
    ["match_arm", "branches", "b'#' => break,", ""],
    ["jump", "branches", "break", "continue"],
    ["jump", "branches", "continue", "break"],
    ["deletion", "statements", "return;", ""],
    ["deletion", "statements", "log.push(entry);", ""],
    ["deletion", "statements", "*last = entry;", ""],
    ["omitted_field", "fields", "start,", ""],
    ["omitted_field", "fields", "end: span.start,", ""],
    ["integer", "literals", "7", "8"],
    ["integer", "literals", "7", "0"],
    ["float", "literals", "0.5", "1.5"],
    ["boolean", "literals", "true", "false"],
    ["character", "literals", "'a'", "'b'"],
    ["character", "literals", "b'k'", "b'l'"],
    ["string", "literals", r#""text""#, r#""""#],
    ["string", "literals", r#"b"abc""#, r#"b"bbc""#],
    ["format_text", "macros", r#""<{}""#, r#""{}""#],
    ["format_text", "macros", r#""total: {}""#, r#""{}""#],
    ["format_text", "macros", r#""[{n}]""#, r#""[{n}""#],
    ["range", "ranges", "..", "..="],
    ["range", "ranges", "start", "start + 1"],
    ["range", "ranges", "end", "end - 1"],
    [
        "body",
        "inputs_outputs",
        "{\n    count.count_ones()\n}",
        "{ 0 }",
    ],
    ["some_to_none", "results", "Some(position)", "None"],
    ["branch_result", "chosen_result", "text.len()", "0"],
    ["unwrapped_error", "results", "?", ".unwrap()"],
    [
        "swallowed_error",
        "errors",
        "text.parse::<u8>()?",
        "_ = text.parse::<u8>()",
    ],
    [
        "parameter",
        "inputs_outputs",
        "{",
        "{ let count = count + 1;",
    ],
    [
        "return_value",
        "inputs_outputs",
        "count.count_ones()",
        "count.count_ones() + 1",
    ],
    ["variable", "variables", "width", "height"],
    [
        "argument_order",
        "variables",
        "width, height",
        "height, width",
    ],
    ["swapped_call", "methods", "min", "max"],
    ["swapped_call", "methods", "first", "last"],
    ["swapped_call", "methods", "any", "all"],
    ["swapped_call", "methods", "is_some", "is_none"],
    ["swapped_call", "methods", "is_ok", "is_err"],
    ["swapped_call", "methods", "starts_with", "ends_with"],
    ["swapped_call", "methods", "checked_add", "checked_sub"],
    ["swapped_call", "methods", "wrapping_mul", "wrapping_div"],
    ["swapped_call", "methods", "saturating_sub", "wrapping_sub"],
    ["swapped_call", "swaps", "pay", "refund"],
    ["dropped_call", "methods", "numbers.sort();", ""],
    ["dropped_call", "methods", ".rev()", ""],
    [
        "dropped_call",
        "methods",
        ".filter(|n| n.is_negative())",
        "",
    ],
    ["dropped_call", "methods", ".trim()", ""],
    ["dropped_call", "methods", ".abs()", ""],
    [
        "regex",
        "regex",
        r#"r"^\d+[a-z]{2}$""#,
        r#"r"\d+[a-z]{2}$""#,
    ],
    [
        "regex",
        "regex",
        r#"r"^\d+[a-z]{2}$""#,
        r#"r"^\d*[a-z]{2}$""#,
    ],
    [
        "regex",
        "regex",
        r#"r"^\d+[a-z]{2}$""#,
        r#"r"^\d+[^a-z]{2}$""#,
    ],
];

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
fn every_operator_makes_its_edit() {
    for &[operator, function, old, new] in EXPECTED {
        let mutant = find(&MUTANTS, function, old, new);
        assert_eq!(
            [&*mutant.operator, &*mutant.status],
            [operator, "Pending"],
            "`{old}` to `{new}`"
        );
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
    assert_eq!(
        BTreeSet::from_iter(printed),
        EXPECTED.iter().map(|[operator, ..]| *operator).collect()
    );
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
