//! Marks, flags and settings that choose the code and the operators.

use crate::support::{core_dependency, functions, list, manifest, shop, statuses};
use mutagen_tests::{Mutant, Project};
use std::collections::BTreeSet;

fn operators<'a>(mutants: &'a [Mutant], function: &str) -> Vec<&'a str> {
    let in_function = mutants.iter().filter(|mutant| mutant.function == function);
    Vec::from_iter(BTreeSet::from_iter(
        in_function.map(|mutant| mutant.operator.as_str()),
    ))
}

#[test]
fn marks_choose_the_code_and_its_operators_and_integration_tests_judge_it() {
    let project = Project::library(
        "#[cfg_attr(test, mutagen::mutate)]
        pub fn marked(a: u8, b: u8) -> u8 { a + b }
        pub fn unmarked(a: u8) -> u8 { a + 2 }

        #[cfg_attr(test, mutagen::mutate(only(arithmetic)))]
        pub fn only(a: u8) -> u8 { a + 2 }
        #[cfg_attr(test, mutagen::mutate(except(operators, body)))]
        pub fn except(a: u8) -> u8 { a + 2 }

        pub struct Meter;
        #[cfg_attr(test, mutagen::mutate)]
        impl Meter {
            pub fn read(&self) -> u8 { 2 }
            #[cfg_attr(test, mutagen::mutate(skip))]
            pub fn skipped(&self) -> u8 { 2 }
        }
        #[cfg_attr(test, mutagen::mutate)]
        pub trait Shape { fn sides(&self) -> u8 { 4 } }
        #[cfg_attr(test, mutagen::mutate)]
        pub mod inline { pub fn inside() -> u8 { 2 } }",
    );
    project.append(
        "Cargo.toml",
        &format!("[dev-dependencies]\n{}", core_dependency()),
    );
    project.write(
        "tests/sums.rs",
        "#[test] fn adds() { assert_eq!(subject::marked(3, 2), 5) }",
    );
    project.mutagen("--offline --tests").exits(2);

    let mutants = project.mutants();
    assert_eq!(
        functions(&mutants),
        [
            "Meter::read",
            "Shape::sides",
            "except",
            "inline::inside",
            "marked",
            "only"
        ]
    );
    assert_eq!(statuses(&mutants, "marked"), ["Killed"]);
    assert_eq!(operators(&mutants, "only"), ["arithmetic"]);
    assert_eq!(operators(&mutants, "except"), ["integer"]);

    assert_eq!(
        functions(&list(&project, "--offline --lib --function unmarked")),
        ["unmarked"]
    );

    project.write(
        "Cargo.toml",
        manifest("subject", &format!("[dependencies]\n{}", core_dependency())),
    );
    project.write(
        "src/lib.rs",
        "use mutagen::mutate;\n#[mutate] pub fn marked() -> u8 { 2 }\npub fn not() -> u8 { 2 }",
    );
    assert_eq!(functions(&list(&project, "--offline --lib")), ["marked"]);
}

fn compiler() -> Project {
    let project = Project::library("pub mod lexer;\npub mod parser;\npub fn version() -> u8 { 2 }");
    project.write(
        "src/lexer.rs",
        "pub mod tables;\npub struct Lexer;\nimpl Lexer { pub fn next() -> u8 { 2 } }",
    );
    project.write("src/lexer/tables.rs", "pub fn width() -> u8 { 2 }");
    project.write(
        "src/parser.rs",
        "pub fn next() -> u8 { 2 }\npub mod inline { pub fn depth() -> u8 { 2 } }",
    );
    project
}

#[test]
fn flags_choose_functions_modules_files_or_everything() {
    let project = compiler();
    for (flags, expected) in [
        (
            "--all",
            &["Lexer::next", "inline::depth", "next", "version", "width"][..],
        ),
        ("--function next", &["Lexer::next", "next"]),
        (
            "--function Lexer::next --function crate::parser::inline::depth",
            &["Lexer::next", "inline::depth"],
        ),
        ("--module lexer", &["Lexer::next", "width"]),
        (
            "--module parser::inline --file src/lexer.rs",
            &["Lexer::next", "inline::depth"],
        ),
        ("--file src/**/t*.rs", &["width"]),
        (
            "--all --exclude-file src/lexer/** --exclude-file parser.rs",
            &["Lexer::next", "version"],
        ),
    ] {
        assert_eq!(
            functions(&list(&project, &format!("--lib {flags}"))),
            expected,
            "{flags}"
        );
    }
}

#[test]
fn a_choice_that_matches_nothing_is_an_error_even_beside_one_that_matches() {
    let project = compiler();
    project
        .mutagen("--function verison")
        .exits(1)
        .says("verison")
        .says("`version`");
    project
        .mutagen("--function version --module absent")
        .exits(1)
        .says("absent");
    project
        .mutagen("--file src/absent*.rs")
        .exits(1)
        .says("src/absent*.rs");
}

#[test]
fn with_nothing_marked_or_chosen_it_says_how_to_choose() {
    shop()
        .mutagen("")
        .exits(1)
        .says("mutate")
        .says("--all")
        .says("--function");
}

#[test]
fn only_and_except_choose_operators_and_families() {
    let project = shop();
    assert_eq!(
        operators(
            &list(&project, "--all --lib --only literals,body"),
            "is_adult"
        ),
        ["body", "integer"]
    );
    assert_eq!(
        operators(
            &list(&project, "--all --lib --except literals,body"),
            "is_adult"
        ),
        ["comparison"]
    );
    project
        .mutagen("--all --only arithmetc")
        .exits(1)
        .says("`arithmetic`");
}

#[test]
fn package_settings_choose_code_and_flags_replace_their_choice() {
    let project = compiler();
    let settings =
        "functions = ['version']\nmodules = ['lexer']\nexclude-files = ['src/lexer/tables.rs']\n";
    project.append(
        "Cargo.toml",
        &format!("[package.metadata.mutagen]\n{settings}"),
    );
    assert_eq!(
        functions(&list(&project, "--lib")),
        ["Lexer::next", "version"]
    );
    assert_eq!(
        functions(&list(&project, "--lib --function depth")),
        ["inline::depth"]
    );

    project.append("Cargo.toml", "exclude-file = []\n");
    project
        .mutagen("")
        .exits(1)
        .says("Cargo.toml")
        .says("Did you mean `exclude-files`?");
}

fn workspace(settings: &str) -> Project {
    let project = Project::empty();
    project.write(
        "Cargo.toml",
        format!("[workspace]\nmembers = ['app', 'base', 'other']\nresolver = '3'\n{settings}"),
    );
    project.write(
        "app/Cargo.toml",
        manifest("app", "[dependencies]\nbase = { path = '../base' }"),
    );
    project.write(
        "app/src/lib.rs",
        "pub fn twice() -> u8 { base::two() * 2 }\n",
    );
    project.append(
        "app/src/lib.rs",
        "#[test] fn four() { assert_eq!(twice(), 4) }",
    );
    project
        .write("base/Cargo.toml", manifest("base", ""))
        .write("base/src/lib.rs", "pub fn two() -> u8 { 2 }");
    project
        .write("other/Cargo.toml", manifest("other", ""))
        .write("other/src/lib.rs", "pub fn six() -> u8 { 6 }");
    project
}

#[test]
fn workspace_settings_hold_for_every_package_and_cargo_flags_narrow_them() {
    let project =
        workspace("[workspace.metadata.mutagen]\nall = true\nexclude-files = ['other/**']");
    let mutants = list(&project, "--lib");
    assert_eq!(functions(&mutants), ["twice", "two"]);
    assert_eq!(mutants[0].file, "app/src/lib.rs");
    assert_eq!(
        functions(&list(&project, "--lib --workspace --exclude app")),
        ["two"]
    );
}

#[test]
fn the_workspaces_settings_may_name_code_in_a_package_that_is_left_out() {
    let project = workspace("[workspace.metadata.mutagen]\nfunctions = ['twice', 'two']");
    assert_eq!(functions(&list(&project, "--lib -p app")), ["twice"]);
}

#[test]
fn only_the_packages_that_the_choice_needs_are_built() {
    let project = workspace("");
    project.append(
        "other/src/lib.rs",
        "compile_error!(\"nothing needs this package\");",
    );
    project.mutagen("--lib --all -p app").exits(0);
    assert_eq!(functions(&project.mutants()), ["twice"]);

    project.mutagen("--lib --workspace --function two").exits(0);
    assert_eq!(
        statuses(&project.mutants(), "two"),
        ["Killed"],
        "a dependent package's test judges it"
    );
}
