//! Generated functions, marked, against the same functions as plain source with each reported edit made.
//!
//! `MUTAGEN_TEST_SEED=N` tries other functions.

mod generator;

use crate::support::{Build, REGISTRY_TEST, TestBinary, core_dependency, manifest, package};
use mutagen_tests::{Mutant, Project, run};
use std::collections::HashMap;

/// Random arithmetic may overflow or divide by zero, and rustc can sometimes tell.
const ALLOWANCE: &str = "#![allow(warnings, arithmetic_overflow, unconditional_panic)]\n";
const OBSERVER: &str = include_str!("observer.rs");

#[test]
fn generated_functions_behave_as_written_and_each_mutant_as_its_edit() {
    check(9, "2024");
}

/// Closures capture whole variables, and the temporaries of a block's last expression live longer.
#[test]
fn so_they_do_in_edition_2018() {
    check(4, "2018");
}

fn check(count: usize, edition: &str) {
    let seed = std::env::var("MUTAGEN_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut rng = fastrand::Rng::with_seed(seed + count as u64);
    let names: Vec<_> = (0..=count).map(|index| format!("f{index}")).collect();
    let random = |name: &String| generator::function(&mut rng, name, edition);
    let mut functions = vec![generator::closures(&names[0])];
    functions.extend(names[1..].iter().map(random));
    let originals = observe_unmarked(&functions, edition);

    let name = format!("generated{edition}");
    let project = package(&name, &marked_crate(&functions, &originals));
    project.write("Cargo.toml", manifest(&name, edition) + &core_dependency());
    let tests = TestBinary::build(&project, &name);
    tests.run("").exits(0);

    project.mutagen("--lib --rebuild --min-score 0").exits(0);
    let (unviable, viable): (Vec<_>, _) = project
        .mutants()
        .into_iter()
        .partition(|mutant| mutant.status == "CompileError");
    let edits = observe_unmarked(
        &viable.iter().map(edited_function).collect::<Vec<_>>(),
        edition,
    );
    let (registry, outputs) = (tests.registry(), outputs_by_id(&project));
    let (mut disagreements, mut activated) = (Vec::new(), 0);
    for (mutant, edit) in viable.iter().zip(&edits) {
        let index = names
            .iter()
            .position(|name| *name == mutant.function)
            .unwrap();
        let mut disagree = |how| {
            disagreements.push(format!(
                "{how}: {}\n-{}\n+{}",
                mutant.operator,
                functions[index],
                edited_function(mutant)
            ));
        };
        let agrees = match mutant.status.as_str() {
            "Killed" => *edit != originals[index] && outputs[&mutant.id].contains(edit),
            "Survived" | "NoCoverage" => *edit == originals[index],
            _ => false,
        };
        if !agrees {
            disagree(mutant.status.as_str());
        }
        if registry.iter().any(|registered| registered.id == mutant.id) {
            activated += 1;
            if !tests
                .run_with(&mutant.id, &format!("--exact check_{index} --nocapture"))
                .stdout
                .contains(edit)
            {
                disagree("under plain cargo test");
            }
        }
    }
    assert!(
        disagreements.is_empty(),
        "seed {seed}, {} in all:\n{}",
        disagreements.len(),
        disagreements.join("\n")
    );
    assert!(
        activated > 10 * count && activated < viable.len(),
        "{activated} of {} activated",
        viable.len()
    );
    assert_eq!(
        those_that_compile(unviable.iter().map(edited_function).collect(), edition),
        [""; 0],
        "called unviable"
    );
}

/// Each function has a test, which prints what it observes and fails unless the unmarked function did the same.
fn marked_crate(functions: &[String], originals: &[String]) -> String {
    let marked = functions.iter().zip(originals).enumerate().map(|(index, (function, original))| {
        let check = format!("let seen = observe(f{index}); println!(\"{{}}\", seen); assert_eq!(seen, {original:?});");
        format!("#[mutagen::mutate]\n{function}\n#[test] fn check_{index}() {{ {check} }}\n")
    });
    [
        ALLOWANCE,
        OBSERVER,
        &marked.collect::<String>(),
        REGISTRY_TEST,
    ]
    .concat()
}

fn edited_function(mutant: &Mutant) -> String {
    mutant
        .edited
        .lines()
        .nth(mutant.line - 1)
        .unwrap()
        .to_owned()
}

/// What the killing test printed.
fn outputs_by_id(project: &Project) -> HashMap<String, String> {
    let report = project.report();
    let mutants = report["files"]["src/lib.rs"]["mutants"]
        .as_array()
        .unwrap()
        .iter();
    mutants
        .map(|mutant| {
            (
                mutant["id"].as_str().unwrap().into(),
                mutant["mutagen"]["output"].to_string(),
            )
        })
        .collect()
}

/// A program that prints an observation of each function. Function `n` is on line `n + 3`.
fn unmarked_program(functions: &[String], edition: &str) -> Project {
    let calls = functions.iter().map(|function| {
        let name = function.split([' ', '(']).nth(2).unwrap();
        format!("{{ {function} println!(\"{{}}\", observe({name})); }}\n")
    });
    let project = Project::library("");
    project
        .write(
            "Cargo.toml",
            manifest(&format!("unmarked{edition}"), edition),
        )
        .write("src/observer.rs", OBSERVER);
    project.write(
        "src/main.rs",
        format!(
            "{ALLOWANCE}include!(\"observer.rs\"); fn main() {{\n{}}}",
            calls.collect::<String>()
        ),
    );
    project
}

fn observe_unmarked(functions: &[String], edition: &str) -> Vec<String> {
    let project = unmarked_program(functions, edition);
    let printed = run(&mut project
        .command(Build::of(&project, "build --bins").executable(&format!("unmarked{edition}"))))
    .exits(0)
    .stdout;
    assert_eq!(printed.lines().count(), functions.len());
    printed.lines().map(String::from).collect()
}

fn those_that_compile(functions: Vec<String>, edition: &str) -> Vec<String> {
    let errors = Build::of(&unmarked_program(&functions, edition), "check --bins").diagnostics();
    let compiles = |line: &u64| errors.iter().all(|error| error.line != *line);
    (3..)
        .zip(functions)
        .filter(|(line, _)| compiles(line))
        .map(|(_, function)| function)
        .collect()
}
