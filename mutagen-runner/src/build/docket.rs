//! Gathers what each crate's build found into one list of mutants, and settles those that need no trial.

use super::Built;
use super::blame::Ruling;
use crate::listing::{DistinctEdits, Listing, Nature, Subject};
use crate::mutant::MutantId;
use crate::select::{self, Selection};
use crate::verdict::{Cause, Status, Verdict};
use std::collections::{BTreeSet, HashMap};

#[derive(Default)]
pub struct Docket {
    /// In the order of their files and functions. Those with no verdict are for the tests to judge.
    pub entries: Vec<(Subject, Option<Verdict>)>,
    pub notices: BTreeSet<String>,
}

impl Docket {
    pub fn of(built: &Built, selection: &Selection) -> Docket {
        let mut docket = Docket::default();
        let mut by_id = HashMap::<MutantId, usize>::new();
        for (package, target, unit) in &built.units {
            let listing = Listing::parse(&unit.listing);
            if selection.owners.values().any(|owner| owner == package) && select::is_product(target)
            {
                let unseen = listing
                    .unseen
                    .iter()
                    .filter(|&mark| !selection.marks.contains(mark));
                docket.notices.extend(unseen.map(|(file, line)| {
                    format!("{file}:{line}: cannot see this mark, which is in a macro or an included file")
                }));
                let unread = unit.files.iter().filter(|file| {
                    !unit.is_libtest
                        && !selection.outlined.contains(*file)
                        && !selection.whole_files.is_empty()
                });
                docket.notices.extend(unread.map(|file| format!("{file} is compiled, but is not mutated: it is opted out, included, or a module that a macro declares")));
            }
            if let Some(error) = &unit.left_alone {
                docket.notices.insert(format!(
                    "the crate `{}` was left alone, since its mutated form does not compile: {error}",
                    target.name
                ));
            }
            for (function, listed) in listing.present() {
                let Some(overlay) = selection.overlays.get(&function.file) else {
                    continue;
                };
                let ruled = unit.rulings.get(&function.digest);
                let left_alone = ruled.and_then(|ruled| ruled.left_alone.as_ref());
                if let Some(error) = left_alone.filter(|_| unit.left_alone.is_none()) {
                    let line = function.extent.start.line;
                    docket.notices.insert(format!(
                        "{}:{line}: `{}` was left alone, since its mutated form does not compile: {error}",
                        function.file, function.path
                    ));
                }
                let needs_build = |why: &str| {
                    Some(Verdict::pending(
                        Cause::NeedsRebuild,
                        format!("{why}, so only `--rebuild` can judge it."),
                    ))
                };
                let verdict = match ruled.and_then(|ruled| ruled.mutants.get(&listed.id)) {
                    _ if left_alone.or(unit.left_alone.as_ref()).is_some() => {
                        needs_build("Its function could not be rewritten")
                    }
                    Some(Ruling::Rejected(error)) => {
                        Some(Verdict::new(Status::CompileError, error))
                    }
                    Some(Ruling::Unguardable(error)) => {
                        needs_build(&format!("No guard can hold it ({error})"))
                    }
                    _ if listed.nature == Nature::Constant => {
                        needs_build("It is part of a constant")
                    }
                    _ => None,
                };
                // A crate is compiled with its tests and without. The edit must compile in both, and so must the guard.
                match by_id
                    .get(&listed.id)
                    .map(|&index| &mut docket.entries[index].1)
                {
                    Some(Some(Verdict {
                        status: Status::CompileError,
                        ..
                    })) => {}
                    Some(earlier) => *earlier = verdict.or(earlier.take()),
                    None => {
                        by_id.insert(listed.id.clone(), docket.entries.len());
                        docket.entries.push((
                            listed.in_source(function, &overlay.source, |at| overlay.unshift(at)),
                            verdict,
                        ));
                    }
                }
            }
        }
        // Of two that make the same edit, the inner one stays.
        docket
            .entries
            .sort_by_key(|(subject, _)| std::cmp::Reverse(subject.mutant.location.start));
        let mut edits = DistinctEdits::default();
        docket.entries.retain(|(Subject { mutant, .. }, _)| {
            edits.admit(mutant, &selection.overlays[&mutant.file].source)
        });
        docket.entries.sort_by_cached_key(|(subject, _)| {
            (subject.mutant.file.clone(), subject.mutant.location.start)
        });
        docket
    }
}
