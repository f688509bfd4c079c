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
