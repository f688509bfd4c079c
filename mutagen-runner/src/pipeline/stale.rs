//! Decides which mutants that earlier runs had, or that the accepted list names, no longer exist.

use crate::accepted::{self, Accepted};
use crate::config::Config;
use crate::config::flags::RunArgs;
use crate::model::mutant::{Mutant, MutantId};
use crate::select::Selection;
use std::collections::{HashMap, HashSet};

/// What a run has seen of the code.
pub struct Gone<'a> {
    config: &'a Config<'a>,
    ids: HashSet<MutantId>,
    /// The file and name of each function that has mutants.
    mutated: HashSet<(String, String)>,
    /// The words of each file that is part of a crate.
    written: HashMap<String, HashSet<String>>,
}

impl<'a> Gone<'a> {
    /// `mutants` are all that the run has.
    pub fn among(mutants: &[Mutant], config: &'a Config, selection: &Selection) -> Self {
        let read = |file: &String| {
            let text = std::fs::read_to_string(config.workspace.root.join(file)).ok()?;
            let distinct: HashSet<&str> = words(&text).collect();
            Some((
                file.clone(),
                distinct.into_iter().map(String::from).collect(),
            ))
        };
        Gone {
            config,
            ids: mutants.iter().map(|mutant| mutant.id.clone()).collect(),
            mutated: mutants
                .iter()
                .map(|mutant| (mutant.file.clone(), mutant.function.clone()))
                .collect(),
            written: selection.outlined.iter().filter_map(read).collect(),
        }
    }

    pub fn has(&self, old: &Mutant) -> bool {
        let sees_functions_whole = matches!(self.config.scope, crate::config::Scope::All);
        sees_functions_whole
            && !self.ids.contains(&old.id)
            && self.would_have_seen(&old.file, &old.function, &old.operator)
    }

    /// Whether the run would have had such a mutant, if there were one.
    fn would_have_seen(&self, file: &str, function: &str, operator: &str) -> bool {
        let was_mutated = self
            .mutated
            .contains(&(file.to_owned(), function.to_owned()));
        // A function that is still written may only be unmarked, or compiled out.
        let is_unwritten = match self.written.get(file) {
            Some(written) => {
                words(function).any(|part| !["", "as"].contains(&part) && !written.contains(part))
            }
            None => !self.config.workspace.root.join(file).exists(),
        };
        was_mutated && self.config.rules.operators.include(operator) || is_unwritten
    }
}

/// Whether the run has every mutant that the project usually has.
pub fn sees_everything(config: &Config) -> bool {
    let RunArgs {
        only,
        except,
        exclude_file,
        ..
    } = config.args;
    let is_filtered = [only, except, exclude_file]
        .iter()
        .any(|names| !names.is_empty());
    !(config.is_narrowed() || config.args.shard.is_some() || is_filtered)
}

/// The accepted entries that this run would have matched if their code were still there.
pub fn entries<'a>(
    accepted: &'a Accepted,
    mutants: &[Mutant],
    gone: &Gone,
) -> Vec<&'a accepted::Entry> {
    let mut unmatched = accepted.unmatched(mutants);
    unmatched.retain(|entry| gone.would_have_seen(&entry.file, &entry.function, &entry.operator));
    unmatched
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|character: char| !character.is_alphanumeric() && character != '_')
}
