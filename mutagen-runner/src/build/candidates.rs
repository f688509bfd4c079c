//! Gathers what each crate's build found into one list of mutants.

use super::blame::Ruling;
use super::plan::Unit;
use crate::model::listing::{DistinctEdits, Listing, Subject};
use crate::model::mutant::MutantId;
use crate::report::{Unexamined, What};
use crate::select::{self, Selection};
use cargo_metadata::{PackageId, Target};
use mutagen_syntax::protocol::{Function, Risk};
use std::collections::{BTreeSet, HashMap};

/// What the build made of a mutant. Where the builds of a crate differ, the later kind holds.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Planting {
    /// It is in the test binaries, behind a guard.
    Guarded,
    /// It is in code that runs at compile time.
    CompileTime,
    /// The edit may compile, but not behind a guard. This and the rest have rustc's message.
    Unguardable(String),
    /// Its function or its crate does not compile with guards.
    RewriteFailed(String),
    /// The edit does not compile.
    Unviable(String),
}

#[derive(Default)]
pub struct Candidates {
    /// In the order of their files and functions.
    pub entries: Vec<(Subject, Planting)>,
    pub notices: BTreeSet<String>,
    /// Every chosen function, and the macro calls in them that could not be read.
    spots: Unexamined,
}

impl Candidates {
    pub fn of(units: &[(PackageId, Target, Unit)], selection: &Selection) -> Candidates {
        let mut found = Candidates::default();
        let mut by_id = HashMap::<MutantId, usize>::new();
        for (package, target, unit) in units {
            let listing = Listing::parse(&unit.listing);
            if selection.owners.values().any(|owner| owner == package) && select::is_product(target)
            {
                let unseen = listing
                    .unseen
                    .iter()
                    .filter(|&mark| !selection.marks.contains(mark));
                found.notices.extend(unseen.map(|(file, line)| {
                    format!("{file}:{line}: cannot see this mark, which is in a macro or an included file")
                }));
                let unread = unit.files.iter().filter(|file| {
                    !unit.is_libtest
                        && !selection.outlined.contains(*file)
                        && !selection.whole_files.is_empty()
                });
                found.notices.extend(unread.map(|file| format!("{file} is compiled, but is not mutated: it is opted out, included, or a module that a macro declares")));
            }
            if let Some(error) = &unit.left_alone {
                found.notices.insert(format!(
                    "the crate `{}` was left alone, since its mutated form does not compile: {error}",
                    target.name
                ));
            }
            found.note_spots(&listing, selection);
            for (function, listed) in listing.present() {
                let Some(overlay) = selection.overlays.get(&function.file) else {
                    continue;
                };
                let ruled = unit.rulings.get(&function.digest);
                let left_alone = ruled.and_then(|ruled| ruled.left_alone.as_ref());
                if let Some(error) = left_alone.filter(|_| unit.left_alone.is_none()) {
                    let line = function.region.start.line;
                    found.notices.insert(format!(
                        "{}:{line}: `{}` was left alone, since its mutated form does not compile: {error}",
                        function.file, function.path
                    ));
                }
                let planting = match (
                    ruled.and_then(|ruled| ruled.mutants.get(&listed.id)),
                    left_alone.or(unit.left_alone.as_ref()),
                ) {
                    (_, Some(error)) => Planting::RewriteFailed(error.clone()),
                    _ if ruled.is_some_and(|ruled| ruled.is_evaluated) => Planting::CompileTime,
                    (Some(Ruling::Rejected(error)), _) => Planting::Unviable(error.clone()),
                    (Some(Ruling::Unguardable(error)), _) => Planting::Unguardable(error.clone()),
                    _ if listed.record.risk == Risk::Constant => Planting::CompileTime,
                    _ => Planting::Guarded,
                };
                // A crate is compiled with its tests and without. The edit must compile in both, and so must the guard.
                match by_id
                    .get(&listed.id)
                    .map(|&index| &mut found.entries[index].1)
                {
                    Some(earlier) => *earlier = planting.max(earlier.clone()),
                    None => {
                        by_id.insert(listed.id.clone(), found.entries.len());
                        found.entries.push((
                            listed.in_source(function, &overlay.source, |at| overlay.unshift(at)),
                            planting,
                        ));
                    }
                }
            }
        }
        // Of two that make the same edit, the inner one stays.
        found
            .entries
            .sort_by_key(|(subject, _)| std::cmp::Reverse(subject.mutant.location.start));
        let mut edits = DistinctEdits::default();
        found.entries.retain(|(Subject { mutant, .. }, _)| {
            edits.admit(mutant, &selection.overlays[&mutant.file].source)
        });
        found.entries.sort_by_cached_key(|(subject, _)| {
            (subject.mutant.file.clone(), subject.mutant.location.start)
        });
        found
    }

    fn note_spots(&mut self, listing: &Listing, selection: &Selection) {
        let counts =
            |it: &Function| listing.is_compiled(it) && selection.overlays.contains_key(&it.file);
        for function in listing
            .functions
            .iter()
            .filter(|it| counts(it) && it.has_statements)
        {
            let what = What::Function(function.path.clone());
            self.spots
                .add(&function.file, function.region.start.line, what);
        }
        for (index, line, name) in &listing.unread {
            let function = &listing.functions[*index];
            if counts(function) {
                self.spots
                    .add(&function.file, *line, What::MacroCall(name.clone()));
            }
        }
    }

    /// What is left when all the shards of a run have judged their mutants.
    pub fn unexamined(&self, selection: &Selection, rebuilds: bool) -> Unexamined {
        let judged = self.entries.iter().filter(|(_, planting)| match planting {
            Planting::Unviable(_) => false,
            Planting::CompileTime => rebuilds,
            _ => true,
        });
        let mut left = Unexamined(&self.spots.0 | &selection.changed_lines.0);
        left.clear_by(judged.map(|(subject, _)| &subject.mutant));
        left
    }
}
