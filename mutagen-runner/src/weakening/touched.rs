//! Which tests of the base a change has touched. That goes by what each was seen to run and to read.

use super::changes::TestChanges;
use crate::build::plan::Unit;
use crate::evidence::present::Present;
use crate::evidence::{Ground, Scope, Store};
use crate::index::test_places;
use crate::judge::suite::{Origin, Suite};
use crate::judge::test::Test;
use crate::pipeline::planting::Planted;
use crate::select::{is_product, probes};
use std::collections::{BTreeSet, HashSet};

pub struct Touched<'a> {
    changes: &'a TestChanges,
    /// The digests of the changed functions that have probes.
    bodies: HashSet<u64>,
    /// The stems of the crates in which something has changed whose use cannot be seen.
    crates: HashSet<String>,
    /// The same, of the libraries whose documentation may have.
    documented: HashSet<String>,
    /// Such a crate is a library of helpers, which any test may link.
    is_everything: bool,
}

impl<'a> Touched<'a> {
    pub fn new(changes: &'a TestChanges, planted: &Planted, present: &Present) -> Self {
        let (mut bodies, mut unseen) = (HashSet::new(), BTreeSet::new());
        for (file, lost) in &changes.code {
            let probed = planted.probes.files.get(file).map(|it| &it.bodies);
            for lines in &lost.functions {
                let mut all = probed.into_iter().flatten();
                let body = all.find(|it| it.extent.end.line == *lines.end());
                // Functions that share a line cannot be told apart here.
                match body.filter(|_| all.all(|it| it.extent.end.line != *lines.end())) {
                    Some(body) => {
                        let functions = present.code.functions.get(&probes::key(file, body));
                        bodies.extend(functions.into_iter().flatten().map(|it| it.digest));
                    }
                    None => _ = unseen.insert(file),
                }
            }
            unseen.extend(lost.has_declarations.then_some(file));
        }

        let units = planted.built.units.iter();
        let units = units.map(|(_, target, unit)| (unit, is_product(target) && !unit.is_libtest));
        let linked = Vec::from_iter(units.clone().filter_map(|(unit, it)| it.then_some(unit)));
        let is_data = |file: &String| changes.data.contains(file);
        let is_test_data =
            |file: &String| is_data(file) && !linked.iter().any(|it| it.data.contains(file));
        let has_unseen = |unit: &Unit, file: &String| {
            unseen.contains(file) || unit.is_as_written && changes.code.contains_key(file)
        };
        let crates = units.filter(|&(unit, is_linked)| {
            let has_code = unit.files.iter().any(|it| has_unseen(unit, it));
            !is_linked && (has_code || unit.data.iter().any(is_test_data))
        });
        let documented = linked.iter().filter(|it| it.data.iter().any(is_data));
        let has_helper = |unit: &&Unit| {
            unit.files
                .iter()
                .any(|it| is_data(it) && has_unseen(unit, it))
        };
        Touched {
            changes,
            bodies,
            crates: crates.map(|(it, _)| it.stem.clone()).collect(),
            documented: documented.map(|it| it.stem.clone()).collect(),
            is_everything: linked.iter().any(has_helper),
        }
    }

    /// A test of which the store has no recording may have used anything.
    pub fn has(&self, test: &Test, store: &Store) -> bool {
        let data = &self.changes.data;
        let is_changed = |ground: &Ground| match ground {
            Ground::Body(digest, _) => self.bodies.contains(digest),
            Ground::File(name, ..) => data.contains(&name.to_string_lossy().replace('\\', "/")),
            Ground::Context(Scope::Files, _) => !data.is_empty(),
            Ground::Context(..) | Ground::Guards(..) => false,
        };
        self.has_all_of(test.suite) || store.has_used(&test.name, is_changed).unwrap_or(true)
    }

    fn has_all_of(&self, suite: &Suite) -> bool {
        let TestChanges {
            code,
            data,
            packages,
        } = self.changes;
        let is_changed = match &suite.origin {
            Origin::Crate(stem) => self.crates.contains(stem),
            Origin::Doctests { library, files, .. } => {
                let is_lost = |(file, line): (String, u32)| {
                    let mut examples = code.get(&file).into_iter().flat_map(|it| &it.examples);
                    examples.any(|it| it.contains(&line))
                };
                test_places::of_doctest(&suite.name).is_none_or(is_lost)
                    || self.documented.contains(library)
                    || !files.is_disjoint(data)
            }
            Origin::Unknown => true,
        };
        is_changed || self.is_everything || packages.iter().any(|it| suite.name.starts_with(it))
    }
}
