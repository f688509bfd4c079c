//! What cannot be done is refused by name.

use crate::support::judge;
use mutagen_tests::Project;

const SOURCE: &str = "pub fn next(n: i32) -> i32 { n + 1 }\n";

#[test]
fn a_misspelt_setting_is_refused_with_the_nearest_name() {
    let project = Project::library(SOURCE);
    project.append("Cargo.toml", "[package.metadata.mutagen]\nmemroy-cap = \"1G\"\n");
    judge(&project, "").exits(1).says("memroy-cap").says("`memory-cap`");
}

#[test]
fn an_output_folder_that_cannot_be_made_is_named() {
    judge(&Project::library(SOURCE), "--lib --output Cargo.toml/reports").exits(1).says("Cargo.toml/reports");
}

fn with_module(source: &str) -> Project {
    let project = Project::library(SOURCE);
    project.append("src/lib.rs", "pub mod generated;\n").write("src/generated.rs", source);
    project
}

#[test]
fn an_oversized_source_file_is_refused_by_name() {
    let source = SOURCE.to_owned() + &"// padding\n".repeat((17 << 20) / 11);
    judge(&with_module(&source), "--lib").exits(1).says("src/generated.rs").says("16 MiB");
}

#[test]
fn a_source_file_that_is_nested_too_deeply_is_refused_by_name() {
    for depth in [300, 100_000] {
        let source = format!("pub fn deep(n: i32) -> i32 {{ {}n + 1{} }}", "(".repeat(depth), ")".repeat(depth));
        judge(&with_module(&source), "--lib").exits(1).says("src/generated.rs").says("256");
    }
}
