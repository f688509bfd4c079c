//! Follows the mutants of a function that a change has moved or renamed, which gives them other ids.

use crate::accepted::follow::{Fingerprint, Fingerprinter};
use crate::index::layout::{Layout, digest};
use crate::model::mutant::{Mutant, MutantId};
use crate::model::source::Source;
use std::collections::{BTreeMap, BTreeSet};

/// By their path from the workspace root.
pub type Sources = BTreeMap<String, Source>;

/// Each of these mutants of the base, with the file and the name of each function of today that has
/// its function's body. That is enough to choose what to plant.
pub fn destinations(strays: &[&Mutant], then: &Sources, today: &Sources) -> Vec<Mutant> {
    let mut homes = BTreeMap::<_, Vec<_>>::new();
    for (file, source) in today {
        let layout = Layout::of(source);
        for function in &layout.functions {
            let name = layout.words_at(function.whole).next().unwrap_or_default();
            let body = digest(layout.words_at(function.body));
            homes.entry(body).or_default().push((file, name.to_owned()));
        }
    }
    let (mut fingerprinter, mut found) = (Fingerprinter::new(then), Vec::new());
    for &stray in strays {
        let homes = fingerprinter.of(stray).and_then(|it| homes.get(&it.body));
        found.extend(homes.into_iter().flatten().map(|(file, name)| Mutant {
            file: file.to_string(),
            function: name.clone(),
            ..stray.clone()
        }));
    }
    found
}

/// The old id of each mutant that has a new one, where no other mutant could be taken for it.
pub fn old_ids(
    then: (Vec<&Mutant>, &Sources),
    today: (Vec<&Mutant>, &Sources),
) -> BTreeMap<MutantId, MutantId> {
    let known = BTreeSet::from_iter(then.0.iter().map(|it| it.id.clone()));
    let mut alike = BTreeMap::<(Fingerprint, Option<&str>), [Vec<&MutantId>; 2]>::new();
    for (side, (mutants, sources)) in [then, today].into_iter().enumerate() {
        let mut fingerprinter = Fingerprinter::new(sources);
        for mutant in mutants {
            let Some(fingerprint) = fingerprinter.of(mutant) else {
                continue;
            };
            // Only their names tell two functions with one body apart.
            for name in [None, Some(&*mutant.function)] {
                alike.entry((fingerprint.clone(), name)).or_default()[side].push(&mutant.id);
            }
        }
    }
    let pair = |[old, new]: [Vec<&MutantId>; 2]| match (&old[..], &new[..]) {
        (&[old], &[new]) if !known.contains(new) => Some((new.clone(), old.clone())),
        _ => None,
    };
    alike.into_values().filter_map(pair).collect()
}
