//! Lets an entry follow a function that is moved or renamed, which changes its mutants' ids.

use super::{Accepted, Entry};
use crate::index::layout::{Layout, digest};
use crate::model::mutant::{Mutant, MutantId};
use crate::model::source::Source;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

/// What a mutant keeps wherever its function goes, and however that is formatted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fingerprint {
    /// A digest of the function's body, or of a constant's whole item.
    pub body: String,
    /// A digest of the edit, and of its place in that body.
    pub change: String,
}

/// Reads each file once.
pub struct Fingerprinter<'a> {
    sources: &'a BTreeMap<String, Source>,
    layouts: HashMap<&'a str, Layout>,
}

impl<'a> Fingerprinter<'a> {
    pub fn new(sources: &'a BTreeMap<String, Source>) -> Self {
        let layouts = HashMap::new();
        Fingerprinter { sources, layouts }
    }

    pub fn of(&mut self, mutant: &Mutant) -> Option<Fingerprint> {
        let (file, source) = self.sources.get_key_value(&mutant.file)?;
        let layout = self
            .layouts
            .entry(file)
            .or_insert_with(|| Layout::of(source));
        let body = match layout.function_around(mutant.location) {
            Some(function) => function.body,
            None => layout.code_around(mutant.location),
        };
        let (all, own) = (layout.range(body), layout.range(mutant.location));
        // From the end, since a parameter's mutant stands before the body.
        let place = format!("{} {}", all.end.saturating_sub(own.start), own.len());
        let is_formatting = |c: char| c.is_whitespace() || ",;{}".contains(c);
        let replacement = mutant.replacement.replace(is_formatting, "");
        (!all.is_empty()).then(|| Fingerprint {
            body: digest(layout.words_at(body)),
            change: digest([&*mutant.operator, &place, &replacement]),
        })
    }
}

impl Accepted {
    /// Gives each entry whose function has been moved or renamed to the mutant that it is now, if
    /// there is no doubt which that is. Returns the old id and the new of each.
    pub fn follow(
        &mut self,
        mutants: &[Mutant],
        sources: &BTreeMap<String, Source>,
        workspace_root: &Path,
    ) -> BTreeMap<MutantId, MutantId> {
        let mut alike = BTreeMap::<&Fingerprint, (Vec<&Entry>, Vec<&Mutant>)>::new();
        for entry in self.unmatched(mutants) {
            if let Some(fingerprint) = &self.entries[&entry.id].fingerprint {
                alike.entry(fingerprint).or_default().0.push(entry);
            }
        }
        if alike.is_empty() {
            return BTreeMap::new();
        }
        let mut fingerprinter = Fingerprinter::new(sources);
        for mutant in mutants.iter().filter(|mutant| self.get(mutant).is_none()) {
            if let Some(pair) = fingerprinter.of(mutant).and_then(|it| alike.get_mut(&it)) {
                pair.1.push(mutant);
            }
        }

        let (mut moves, mut bodies) = (Vec::new(), HashMap::new());
        for (fingerprint, (entries, mutants)) in alike {
            if let ([entry], [mutant]) = (&entries[..], &mutants[..]) {
                // The run may cover only a copy, while the original is where it always was.
                let read = || bodies_in(&workspace_root.join(&entry.file));
                let in_old_file = bodies.entry(&entry.file).or_insert_with(read).iter();
                let left = in_old_file
                    .filter(|&body| *body == fingerprint.body)
                    .count();
                if left <= usize::from(entry.file == mutant.file) {
                    moves.push((entry.id.clone(), *mutant));
                }
            }
        }
        self.apply_moves(&moves);
        let ids = |(old, mutant): (MutantId, &Mutant)| (old, mutant.id.clone());
        moves.into_iter().map(ids).collect()
    }

    /// Gives the entry of each id to the mutant beside it, with its reason and comments.
    /// Returns how many of them there were.
    pub fn apply_moves(&mut self, moves: &[(MutantId, &Mutant)]) -> usize {
        // All leave before any arrives, since two functions may have swapped names.
        let take = |(id, mutant): &(MutantId, _)| Some((self.entries.remove(id)?, *mutant));
        let taken: Vec<_> = moves.iter().filter_map(take).collect();
        let count = taken.len();
        for (mut commented, mutant) in taken {
            commented.entry = Entry::new(mutant, commented.entry.acceptance);
            self.entries.insert(mutant.id.clone(), commented);
        }
        count
    }
}

/// The digests of a file's function bodies and constants. A file that is gone has none.
fn bodies_in(file: &Path) -> Vec<String> {
    let layout = Layout::of(&Source::new(
        std::fs::read_to_string(file).unwrap_or_default(),
    ));
    let bodies = layout.functions.iter().map(|function| function.body);
    let statements = layout.statements.iter().copied();
    let items = statements.filter(|&code| layout.function_around(code).is_none());
    let digest = |code| digest(layout.words_at(code));
    bodies.chain(items).map(digest).collect()
}
