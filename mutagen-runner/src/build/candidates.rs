//! Gathers what each crate's build found into one list of mutants.

use super::blame::Ruling;
use super::plan::Unit;
use crate::model::event::Notice;
use crate::model::listing::{DistinctEdits, Listing, Subject};
use crate::model::mutant::{Mutant, MutantId};
use crate::model::piece::{Compiled, Part, Presence, Reported};
use crate::select::{self, Selection};
use cargo_metadata::{PackageId, Target};
use mutagen_syntax::protocol::Risk;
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
    pub notices: BTreeSet<Notice>,
    pub compiled: Compiled,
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
                found
                    .notices
                    .extend(unseen.map(|(file, line)| Notice::UnseenMark {
                        file: file.clone(),
                        line: *line,
                    }));
                let included = unit.files.iter().filter(|file| {
                    !unit.is_libtest
                        && !selection.outlined.contains(*file)
                        && selection.has_whole_file
                });
                found.compiled.included.extend(included.cloned());
            }
            if let Some(error) = &unit.left_alone {
                found.notices.insert(Notice::CrateLeftAlone {
                    name: target.name.clone(),
                    error: error.clone(),
                });
            }
            found
                .compiled
                .crate_roots
                .insert(target.src_path.clone().into());
            found.compiled.files.extend(unit.files.iter().cloned());
            found.compiled.functions.extend(reported(&listing));
            for (function, listed) in listing.present() {
                let Some(overlay) = selection.overlays.get(&function.file) else {
                    continue;
                };
                let ruled = unit.rulings.get(&function.digest);
                let left_alone = ruled.and_then(|ruled| ruled.left_alone.as_ref());
                if let Some(error) = left_alone.filter(|_| unit.left_alone.is_none()) {
                    let line = function.region.start.line;
                    found.notices.insert(Notice::FunctionLeftAlone {
                        file: function.file.clone(),
                        line,
                        name: function.path.clone(),
                        error: error.clone(),
                    });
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

    /// Those that get a verdict in some shard of the run.
    pub fn to_judge(&self, rebuilds: bool) -> impl Iterator<Item = &Mutant> {
        let judged = self
            .entries
            .iter()
            .filter(move |(_, planting)| match planting {
                Planting::Unviable(_) => false,
                Planting::CompileTime => rebuilds,
                _ => true,
            });
        judged.map(|(subject, _)| &subject.mutant)
    }
}

fn reported(listing: &Listing) -> Vec<Reported> {
    let mut functions = Vec::from_iter(listing.functions.iter().map(|function| {
        let lines = function.region.start.line..=function.region.end.line;
        Reported {
            part: Part::new(&function.file, lines, Some(&function.path)),
            presence: match listing.is_compiled(function) {
                true => Presence::Compiled,
                false if function.awaits_expansion => Presence::Unexpanded,
                false => Presence::CompiledOut,
            },
            has_statements: function.has_statements,
            has_mutants: false,
            unread_calls: Vec::new(),
            unsafe_blocks: Vec::new(),
        }
    }));
    for (_, listed) in listing.present() {
        functions[listed.function].has_mutants = true;
    }
    for (index, line, name) in &listing.unread {
        functions[*index].unread_calls.push((*line, name.clone()));
    }
    for &(index, line) in &listing.unsafe_blocks {
        functions[index].unsafe_blocks.push(line);
    }
    functions
}
