//! Decides which entries of the accepted list no longer name a mutant.

use super::args::RunArgs;
use super::request::Request;
use crate::accepted::{self, Accepted};
use crate::mutant::Mutant;
use crate::select::Selection;

/// The accepted entries that this run would have matched if their code were still there.
pub fn entries<'a>(
    accepted: &'a Accepted,
    mutants: &[Mutant],
    request: &Request,
    selection: &Selection,
) -> Vec<&'a accepted::Entry> {
    let RunArgs {
        shard,
        only,
        except,
        exclude_file,
        ..
    } = request.args;
    if request.is_narrowed()
        || shard.is_some()
        || [only, except, exclude_file]
            .iter()
            .any(|names| !names.is_empty())
    {
        return Vec::new();
    }
    let was_mutated = |entry: &accepted::Entry| {
        mutants
            .iter()
            .any(|mutant| mutant.file == entry.file && mutant.function == entry.function)
    };
    // A function that is still written may only be unmarked, or compiled out.
    let is_gone = |entry: &accepted::Entry| match std::fs::read_to_string(
        request.workspace.root.join(&entry.file),
    ) {
        Ok(text) if selection.outlined.contains(&entry.file) => {
            let written: Vec<&str> = words(&text).collect();
            !words(&entry.function)
                .filter(|part| !["", "as"].contains(part))
                .all(|part| written.contains(&part))
        }
        other => other.is_err(),
    };
    let mut unmatched = accepted.unmatched(mutants);
    unmatched.retain(|entry| {
        was_mutated(entry) && request.operators.include(&entry.operator) || is_gone(entry)
    });
    unmatched
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|character: char| !character.is_alphanumeric() && character != '_')
}
