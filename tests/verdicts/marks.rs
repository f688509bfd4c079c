//! Expected verdicts, written beside the code that they are about.
//!
//! A line that ends in `//~ OLD => NEW : STATUS` has a mutant that makes that edit and gets that status, where
//! `Detected` stands for `Killed` or `Timeout`. A line that ends in `//~ none` has no mutant.

use crate::support::files;
use mutagen_tests::{Mutant, Project};

/// Checks the last report against every mark, and says how many there are.
#[track_caller]
pub fn assert_marks(project: &Project) -> usize {
    let mutants = project.mutants();
    let (mut count, mut broken) = (0, Vec::new());
    for file in files(project)
        .into_keys()
        .filter(|file| file.ends_with(".rs"))
    {
        for (number, line) in (1..).zip(project.read(&file).lines()) {
            let Some((code, mark)) = line.split_once("//~") else {
                continue;
            };
            let here: Vec<_> = mutants
                .iter()
                .filter(|mutant| mutant.file == file && mutant.line == number)
                .collect();
            count += 1;
            if !holds(code, mark, &here) {
                let found: Vec<_> = here
                    .iter()
                    .map(|mutant| (&mutant.replacement, &mutant.status))
                    .collect();
                broken.push(format!("{file}:{number}: expected{mark}, found {found:?}"));
            }
        }
    }
    assert!(count > 0, "the project has no marks");
    assert!(
        broken.is_empty(),
        "{}\nnotices: {}",
        broken.join("\n"),
        project.report()["mutagen"]["notices"]
    );
    count
}

fn holds(code: &str, mark: &str, mutants: &[&Mutant]) -> bool {
    let (old, new, status) = match mark.split_whitespace().collect::<Vec<_>>()[..] {
        ["none"] => return mutants.is_empty(),
        [old, "=>", new, ":", status] => (old, new, status),
        _ => panic!("malformed mark:{mark}"),
    };
    let edited = essence(&code.replacen(&format!(" {old} "), new, 1));
    let makes_the_edit = |mutant: &&&Mutant| {
        mutant.edited.lines().nth(mutant.line - 1).map(essence) == Some(edited.clone())
    };
    let found: Vec<&str> = mutants
        .iter()
        .filter(makes_the_edit)
        .map(|mutant| &*mutant.status)
        .collect();
    let allowed = if status == "Detected" {
        &["Killed", "Timeout"][..]
    } else {
        &[status]
    };
    !found.is_empty() && found.iter().all(|status| allowed.contains(status))
}

/// A line without its mark, its spacing, or the parentheses that an edit may add.
fn essence(line: &str) -> String {
    line.split("//~")
        .take(1)
        .flat_map(str::chars)
        .filter(|c| !c.is_whitespace() && !"()".contains(*c))
        .collect()
}
