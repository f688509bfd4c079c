//! What several topics need.

use mutagen_tests::{Mutant, Project, Ran, find, repository, run};
use std::collections::{BTreeMap, BTreeSet};

pub fn shop() -> Project {
    Project::copy_of("tests/fixtures/shop")
}

/// The shop's survivor: no test has a total of exactly 100.
pub fn boundary(project: &Project) -> Mutant {
    find(&project.mutants(), "ships_free", ">=", ">").clone()
}

/// Detects [`boundary`].
pub const BOUNDARY_TEST: &str =
    "#[test]\nfn a_hundred_ships_free() { assert!(ships_free(100), \"on the line\") }\n";

pub fn manifest(name: &str, rest: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.0.0\"\nedition = \"2024\"\n{rest}\n")
}

/// The dependency that marks need.
pub fn core_dependency() -> String {
    format!(
        "mutagen-core = {{ path = {:?} }}\n",
        repository().join("mutagen-core")
    )
}

#[track_caller]
pub fn edit(project: &Project, file: &str, old: &str, new: &str) {
    let text = project.read(file);
    assert!(text.contains(old), "no {old:?} in {file}");
    project.write(file, text.replacen(old, new, 1));
}

/// Git, without the settings of whoever runs the tests.
#[track_caller]
pub fn git(project: &Project, arguments: &str) -> Ran {
    let mut git = project.command("git");
    git.env("GIT_CONFIG_GLOBAL", project.root.join("absent"))
        .env("GIT_CONFIG_NOSYSTEM", "1");
    git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"])
        .args(arguments.split_whitespace());
    run(&mut git).exits(0)
}

#[track_caller]
pub fn list(project: &Project, arguments: &str) -> Vec<Mutant> {
    project
        .mutagen(&format!("list --output target/mutagen {arguments}"))
        .exits(0);
    project.mutants()
}

/// The functions that have mutants, sorted.
pub fn functions(mutants: &[Mutant]) -> Vec<&str> {
    Vec::from_iter(BTreeSet::from_iter(
        mutants.iter().map(|mutant| mutant.function.as_str()),
    ))
}

/// The statuses that a function's mutants have, sorted.
pub fn statuses<'a>(mutants: &'a [Mutant], function: &str) -> Vec<&'a str> {
    let in_function = mutants.iter().filter(|mutant| mutant.function == function);
    Vec::from_iter(BTreeSet::from_iter(
        in_function.map(|mutant| mutant.status.as_str()),
    ))
}

/// Each id, with its edit and status.
pub fn verdicts(mutants: &[Mutant]) -> BTreeMap<&str, [&str; 3]> {
    mutants
        .iter()
        .map(|it| (&*it.id, [&*it.original, &*it.replacement, &*it.status]))
        .collect()
}

pub fn notices(project: &Project) -> String {
    project.report()["mutagen"]["notices"].to_string()
}
