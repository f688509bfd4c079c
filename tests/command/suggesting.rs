//! `cargo mutagen suggest`.

use crate::support::git;
use mutagen_tests::{Project, run};

/// Its one test leaves a boundary and a whole function unchecked.
const SOURCE: &str = r#"
pub fn fee(total: u32) -> u32 {
    if total >= 73_519 { 0 } else { 5 }
}

pub fn initial(name: &str) -> char {
    name.chars().next().unwrap().to_ascii_uppercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_order_has_a_fee() {
        assert_eq!(fee(10), 5);
    }
}"#;

#[test]
fn a_suggested_patch_passes_and_detects_what_was_undetected() {
    let project = Project::library("");
    let source = SOURCE.replace('\n', "\r\n");
    project.write("src/lib.rs", &source);
    project
        .mutagen("suggest")
        .exits(1)
        .says("there is no report");
    project.mutagen("--all").exits(2);

    // It stops as soon as every mutant is told apart.
    let ran = project.mutagen("suggest --patch --max-time 60").exits(0);
    let ran = ran.says("Possible bug: this panics at src/lib.rs:7");
    let ran = ran.says("initial(\"\");").says("check each value");
    assert!(ran.stdout.contains("assert_eq!(fee(73519), 0);"));
    assert_eq!(project.read("src/lib.rs"), source);
    let tests = project.report()["mutagen"]["suggestions"]["tests"].to_string();
    assert!(tests.contains("fee(73519)"), "{tests}");

    project.write("new.patch", &ran.stdout);
    git(&project, "apply new.patch");
    run(&mut project.cargo_command("test --lib")).exits(0);
    project.mutagen("--all").exits(0);
    project
        .mutagen("suggest")
        .exits(0)
        .says("nothing to search for");
}
