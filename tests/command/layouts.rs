//! Projects and sources that are legal but unusual.

use crate::support::{edit, manifest, shop, statuses, verdicts};
use mutagen_tests::{Project, find};

#[test]
fn modules_are_found_through_path_attributes_and_from_unusual_roots() {
    let project = Project::empty();
    project.write(
        "Cargo.toml",
        manifest(
            "subject",
            "[lib]\npath = 'root.rs'\n[[bin]]\nname = 'tool'\npath = 'a b/ü.rs'",
        ),
    );
    project.write(
        "root.rs",
        r#"#[path = "elsewhere/renamed.rs"] pub mod moved;
        #[path = "folder"] pub mod inline { pub mod r#type; }
        #[cfg_attr(all(), path = "elsewhere/../chosen.rs")] pub mod conditional;
        pub mod old_style;"#,
    );
    project.write(
        "elsewhere/renamed.rs",
        "pub mod sibling;\npub fn moved() -> u8 { 1 }",
    );
    project.write("elsewhere/sibling.rs", "pub fn sibling() -> u8 { 1 }");
    project.write("folder/type.rs", "pub fn raw() -> u8 { 1 }");
    project.write("chosen.rs", "pub fn chosen() -> u8 { 1 }");
    project.write("old_style/mod.rs", "pub fn old() -> u8 { 1 }");
    project.write(
        "a b/ü.rs",
        "#!/usr/bin/env tool
        use subject::*;
        fn main() {}
        fn own() -> u8 { 1 }
        #[test] fn all_are_one() {
            assert_eq!([moved::moved(), moved::sibling::sibling(), inline::r#type::raw()], [1; 3]);
            assert_eq!([conditional::chosen(), old_style::old(), own()], [1; 3]);
        }",
    );
    project.mutagen("--all --tests").exits(0);
    let mutants = project.mutants();
    for (function, file) in [
        ("moved", "elsewhere/renamed.rs"),
        ("sibling", "elsewhere/sibling.rs"),
        ("raw", "folder/type.rs"),
        ("chosen", "chosen.rs"),
        ("old", "old_style/mod.rs"),
        ("own", "a b/ü.rs"),
    ] {
        let mutant = find(&mutants, function, "1", "2");
        assert_eq!([&*mutant.file, &*mutant.status], [file, "Killed"]);
    }
}

#[test]
fn edition_2015_is_mutated_and_a_function_that_uses_a_later_keyword_is_named() {
    let project = Project::library(
        "pub trait Anonymous { fn takes(u8); }
        pub fn keywords(async: u8, dyn: u8) -> u8 { async + dyn }
        pub fn sum(a: u8, text: &str) -> Result<u8, ::std::num::ParseIntError> {
            let b: u8 = try!(text.parse());
            Ok(match b { 0...9 => a + b, _ => a })
        }
        macro_rules! getter { ($name:ident) => { pub fn $name(a: &u8) -> &u8 { a } } }
        getter!(same);
        #[test] fn sums() { assert_eq!(sum(*same(&3), \"2\"), Ok(5)) }",
    );
    edit(&project, "Cargo.toml", "2024", "2015");
    project
        .mutagen("--all --lib")
        .exits(1)
        .says("1 item that cannot be parsed (`keywords` at src/lib.rs:2)");
    let mutants = project.mutants();
    assert_eq!(find(&mutants, "sum", "+", "-").status, "Killed");
    assert_eq!(find(&mutants, "sum", "0", "1").status, "Survived");
    let in_macro = find(&mutants, "getter::$name", "{ a }", "{ panic!() }");
    assert_eq!(in_macro.status, "Killed");
}

#[test]
fn a_strict_no_std_crate_is_mutated() {
    let project = Project::library(
        "#![no_std]\n#![deny(warnings)]\n#![forbid(unsafe_code)]\npub fn sum(a: u8, b: u8) -> u8 { a + b }",
    );
    project.write(
        "tests/sums.rs",
        "#[test] fn sums() { assert_eq!(subject::sum(3, 2), 5) }",
    );
    project.mutagen("--all --tests").exits(0);
    assert_eq!(statuses(&project.mutants(), "sum"), ["Killed"]);
}

#[test]
fn a_profile_with_link_time_optimisation_is_mutated() {
    let project = shop();
    project.append(
        "Cargo.toml",
        "[profile.linked]\ninherits = 'dev'\nlto = 'thin'\n",
    );
    project
        .mutagen("--function is_adult --lib --profile linked")
        .exits(0);
    assert_eq!(statuses(&project.mutants(), "is_adult"), ["Killed"]);
}

#[test]
fn line_ends_a_byte_order_mark_and_wide_characters_change_no_id_and_no_verdict() {
    let project = Project::library(
        "pub fn first(a: u8) -> u8 { a + 2 }
        pub fn größe(text: &str) -> bool { text.len() > 3 || text == \"größer\nals\" }
        #[test] fn tries() { assert!(first(3) == 5 && größe(\"größe\") && !größe(\"\")) }\n",
    );
    project.mutagen("--all --lib").exits(2);
    let clean = project.mutants();

    let untidy = project
        .read("src/lib.rs")
        .replace("pub fn", "/* é\t🦀 */ pub fn")
        .replace('\n', "\r\n");
    project
        .write("src/lib.rs", format!("\u{feff}{untidy}"))
        .mutagen("--all --lib")
        .exits(2);
    let mut mutants = project.mutants();
    mutants
        .iter_mut()
        .for_each(|mutant| mutant.original = mutant.original.replace("\r\n", "\n"));
    assert_eq!(verdicts(&mutants), verdicts(&clean));
}

#[test]
fn files_outside_the_workspace_and_ignored_files_can_still_be_read() {
    let project = Project::library(
        r#"pub fn length() -> usize { include_str!("../../outside.txt").len() + include_str!("../ignored.txt").len() }
        #[test] fn reads() {
            assert_eq!(length(), 5);
            assert_eq!(std::fs::read_to_string("../outside.txt").unwrap(), "out");
        }"#,
    );
    project
        .write("../outside.txt", "out")
        .write("ignored.txt", "in")
        .write(".gitignore", "ignored.txt");
    // There the copy shows only the neighbours that are in the same repository.
    if cfg!(windows) {
        project.write("../.git/HEAD", "ref: refs/heads/main\n");
    }
    project.mutagen("--all --lib").exits(0);
    assert_eq!(statuses(&project.mutants(), "length"), ["Killed"]);
}
