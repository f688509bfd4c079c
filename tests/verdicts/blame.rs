//! Errors that do not say whose they are.

use mutagen_tests::{Project, find};

const LIBRARY: &str = r#"
pub struct Reader(pub u8);
fn take(reader: Reader) -> Result<u8, ()> { reader.0.checked_sub(1).ok_or(()) }

pub fn read(reader: Reader, is_short: bool) -> Result<u8, ()> {
    if is_short {
        let byte = take(reader)?;
        return Ok(byte);
    }
    Ok(reader.0)
}

/// Either assignment may go, but not both.
pub fn refill(mut text: String) -> usize {
    drop(text);
    text = "a".into();
    text = "bc".into();
    text.len()
}

/// Without `trim` the variable has another type.
pub fn length(text: String) -> usize {
    let trimmed = text.trim();
    trimmed.len()
}

#[test]
fn all() {
    assert_eq!([read(Reader(3), true), read(Reader(3), false)], [Ok(2), Ok(3)]);
    assert_eq!((refill(String::new()), length(" a".into())), (2, 1));
}
"#;

#[test]
fn only_an_edit_that_fails_by_itself_is_a_compile_error_and_none_gets_a_build() {
    let project = Project::library(LIBRARY);
    let ran = project.mutagen("--all --lib").exits(2);
    assert!(!ran.stderr.contains("Rebuilding"), "{}", ran.stderr);
    let mutants = project.mutants();
    for (function, old, new, status) in [
        ("read", "return Ok(byte);", "", "CompileError"),
        ("read", "?", ".unwrap()", "Survived"),
        ("refill", r#"text = "a".into();"#, "", "Survived"),
        ("refill", r#"text = "bc".into();"#, "", "Killed"),
        ("length", ".trim()", "", "Killed"),
    ] {
        assert_eq!(find(&mutants, function, old, new).status, status, "{old}");
    }
}

const DEFAULTS: &str = r#"
#![forbid(deprecated)]
#[derive(Clone, Default, PartialEq)]
pub struct Has(u8);
#[derive(Clone, PartialEq)]
pub struct Lacks(u8);
pub fn has(it: &Has) -> Has { it.clone() }
pub fn lacks(it: &Lacks) -> Lacks { it.clone() }
pub fn bounded<T: Default>(it: T) -> T { it }
pub fn unbounded<T>(it: T) -> T { it }
pub fn fails<E>(error: E) -> Result<Lacks, E> { Err(error) }

#[test]
fn all() {
    assert!(has(&Has(1)) == Has(1) && lacks(&Lacks(1)) == Lacks(1));
    assert!(bounded(0) == unbounded(0) && fails(()).is_err());
}
"#;

#[test]
fn a_type_with_no_default_costs_no_second_attempt() {
    let project = Project::library(DEFAULTS);
    project.mutagen("--all --lib").exits(2);
    assert!(!project.read("target/mutagen/log.txt").contains("attempts"));
    let mutants = project.mutants();
    for (function, expected) in [
        ("has", "body Killed"),
        ("lacks", "body CompileError, panic Killed"),
        ("bounded", "body Survived"),
        ("unbounded", "body CompileError, panic Killed"),
        ("fails", "panic Killed, swallowed_error CompileError"),
    ] {
        let own = mutants.iter().filter(|it| it.function == function);
        let mut found = Vec::from_iter(own.map(|it| format!("{} {}", it.operator, it.status)));
        found.sort();
        assert_eq!(found.join(", "), expected, "{function}");
    }
}
