//! Editions, `no_std`, the ways to name the dependency, and unusual source text.

use crate::support::{
    Build, REGISTRY_TEST, TestBinary, core_dependency, listed, locked, manifest, package,
};
use mutagen_tests::{Project, find, run};

const SOURCE: &str = r#"#![no_std] #[mutagen::mutate] pub fn first_line(n: u8) -> u8 { n + 2 }

pub struct Größe;
impl Größe {
    #[mutagen::mutate]
    pub fn label(mut n: u8) -> (&'static str, u8) {
        n += 1;
        if !(n > 3 && n != 9) { ("日本語🦀", n * 2) } else { ("", 0) }
    }
}

#[test]
fn values() {
    let values = (first_line(5), Größe::label(2).1);
    assert!(values == (7, 6), "{:?}", values);
}
"#;

#[test]
fn every_kind_of_crate_builds_cleanly_and_activates_the_mutants_that_the_command_lists() {
    let source = [SOURCE, REGISTRY_TEST].concat().replacen(
        ']',
        "] #![deny(warnings)] #![forbid(unsafe_code)]",
        1,
    );
    let (normal, development) = (
        core_dependency(),
        core_dependency().replace("[dep", "[dev-dep"),
    );
    let renamed = normal.replace("mutagen-core = {", "faults = { package = \"mutagen-core\",");
    let kinds = [
        (
            "edition_2015",
            "2015",
            &normal,
            source.clone() + "extern crate mutagen;",
        ),
        ("edition_2018", "2018", &normal, source.clone()),
        ("edition_2021", "2021", &normal, source.clone()),
        (
            "renamed",
            "2024",
            &renamed,
            source.replace("mutagen::", "faults::"),
        ),
        (
            "development",
            "2024",
            &development,
            source.replace("mutagen::mutate", "cfg_attr(test, mutagen::mutate)"),
        ),
        (
            "bom_and_crlf",
            "2024",
            &normal,
            format!("\u{feff}{}", source.replace('\n', "\r\n")),
        ),
    ];
    let project = locked(Project::empty());
    let members: Vec<_> = kinds.iter().map(|(name, ..)| name).collect();
    project.write(
        "Cargo.toml",
        format!("[workspace]\nresolver = \"3\"\nmembers = {members:?}\n"),
    );
    for (name, edition, dependencies, source) in &kinds {
        project.write(
            format!("{name}/Cargo.toml"),
            manifest(name, edition) + dependencies,
        );
        project.write(format!("{name}/src/lib.rs"), source);
    }

    let (build, listed) = (
        Build::of(&project, "test --lib --no-run"),
        listed(&project, "--workspace --lib"),
    );
    for name in members {
        let tests = TestBinary {
            project: &project,
            path: build.executable(name),
        };
        let own: Vec<_> = listed
            .iter()
            .filter(|mutant| mutant.file.starts_with(name))
            .cloned()
            .collect();
        tests.run("values").exits(0).says("1 passed");
        tests
            .run_with(&find(&own, "first_line", "+", "-").id, "values")
            .exits(101)
            .says("(3, 6)");
        tests
            .run_with(&find(&own, "Größe::label", "*", "/").id, "values")
            .exits(101)
            .says("(7, 1)");
        tests
            .run_with(&find(&own, "Größe::label", "+=", "-=").id, "values")
            .exits(101)
            .says("(7, 2)");
        for mutant in tests.registry() {
            assert!(
                own.iter().any(|listed| listed.id == mutant.id),
                "{name}: {mutant:?} is not listed"
            );
        }
    }
}

#[test]
fn a_release_binary_holds_nothing_of_the_runtime() {
    let project = package(
        "shipped",
        "#[mutagen::mutate] #[inline(never)] pub fn next(n: usize) -> usize { n + 1 }",
    );
    project.write(
        "src/main.rs",
        "#[mutagen::mutate] fn main() { print!(\"{}\", shipped::next(std::env::args().count())); }",
    );
    let program = Build::of(&project, "build --release").executable("shipped");
    assert_eq!(run(&mut project.command(&program)).exits(0).stdout, "2");

    let contents = String::from_utf8_lossy(&std::fs::read(program).unwrap()).to_lowercase();
    assert!(
        contents.contains("shipped"),
        "the symbols were stripped, so the search shows nothing"
    );
    for trace in ["mutagen", "inventory", "typeid::", "6typeid"] {
        assert!(!contents.contains(trace), "the binary mentions `{trace}`");
    }
}
