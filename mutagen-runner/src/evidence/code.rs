//! The code that a run has built, as facts see it: bodies that tell when they run, and all the rest.

use super::grounds::{Change, Parts};
use crate::build::candidates::Planting;
use crate::build::plan::Unit;
use crate::config::workspace::Workspace;
use crate::index::fingerprint::{Body, Fingerprint};
use crate::model::mutant::Mutant;
use crate::pipeline::planting::Planted;
use crate::select::probes;
use crate::system::digest::{self, digest};
use cargo_metadata::{PackageId, Target};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

pub struct Function {
    pub name: String,
    pub digest: u64,
    /// It names a static that can change.
    pub keeps_state: bool,
}

/// One compilation of one of the workspace's crates.
pub struct Crate {
    pub package: PackageId,
    pub target: Target,
    pub stem: String,
    pub is_libtest: bool,
    /// All of it but the bodies with probes.
    pub parts: Parts,
    /// Digests of those, of its tests' names, and of its doc comments.
    pub bodies: u64,
    pub tests: u64,
    pub docs: u64,
}

#[derive(Default)]
pub struct Code {
    /// By the key that their probe logs.
    pub functions: HashMap<String, Vec<Function>>,
    pub digests: HashSet<u64>,
    /// A digest of the guards in each body that has any, and of those outside all bodies.
    pub guards: HashMap<Option<u64>, u64>,
    pub crates: Vec<Crate>,
    /// The mutants that may have acted while the tests were built.
    in_build: HashSet<String>,
}

impl Code {
    /// `in_build` has the keys of the functions that procedural macros and build scripts have run.
    pub fn of(workspace: &Workspace, planted: &Planted, in_build: &BTreeSet<String>) -> Code {
        let (prints, units) = (&planted.probes.files, &planted.built.units);
        let statics = BTreeSet::from_iter(prints.values().flat_map(|print| &print.statics));
        let minds_positions = prints.values().any(|print| print.minds_positions);
        let digest_of = |file: &str, body: &Body| {
            digest((file, body.digest, minds_positions.then_some(body.extent)))
        };
        let mut code = Code::default();
        for (file, body) in prints
            .iter()
            .flat_map(|(file, it)| it.bodies.iter().map(move |it| (file, it)))
        {
            let function = Function {
                name: body.name.clone(),
                digest: digest_of(file, body),
                keeps_state: body.globals.iter().any(|name| statics.contains(name)),
            };
            code.digests.insert(function.digest);
            code.functions
                .entry(probes::key(file, body))
                .or_default()
                .push(function);
        }

        // This build may have had none of the macros and build scripts that use such a crate.
        let mut at_build_time = workspace.running_at_build_time();
        at_build_time.retain(|&id| {
            let users = workspace.with_dependents([id].into());
            let mut macros = units.iter().filter(|(_, target, _)| target.is_proc_macro());
            let mut scripts = planted.built.generated.iter().filter(|(it, _)| it != id);
            macros.any(|(it, ..)| users.contains(it)) || scripts.any(|(it, _)| users.contains(it))
        });
        let has_run_in_build = |file: &str, body: &Body| {
            in_build.contains(&probes::key(file, body))
                || in_build.contains(mutagen::__private::UNKNOWN_FUNCTION)
        };
        for (subject, _) in planted
            .candidates
            .entries
            .iter()
            .filter(|it| it.1 == Planting::Guarded)
        {
            let Mutant {
                id, file, location, ..
            } = &subject.mutant;
            let mut bodies = prints.get(file).into_iter().flat_map(|print| &print.bodies);
            let body = bodies
                .find(|it| it.extent.start <= location.start && location.end <= it.extent.end);
            let guards = code
                .guards
                .entry(body.map(|it| digest_of(file, it)))
                .or_default();
            *guards = guards.wrapping_add(digest(id));
            let may_have_run = body.is_none_or(|it| has_run_in_build(file, it));
            if may_have_run && at_build_time.contains(&planted.selection.owners[file]) {
                code.in_build.insert(id.0.clone());
            }
        }

        let mut contents = HashMap::new();
        let own: HashSet<&str> = units.iter().map(|(_, _, unit)| &*unit.stem).collect();
        for (package, target, unit) in units {
            let mut made = Crate {
                package: package.clone(),
                target: target.clone(),
                stem: unit.stem.clone(),
                is_libtest: unit.is_libtest,
                parts: [(Change::Build, of_build(planted, package, unit, &own))].into(),
                bodies: 0,
                tests: 0,
                docs: 0,
            };
            for file in unit.files.iter().chain(&unit.data) {
                let Some(print) = prints.get(file).filter(|_| !unit.is_as_written) else {
                    let content = || digest::of_content(&planted.snapshot.root().join(file));
                    let content = *contents.entry(file).or_insert_with(content);
                    made.parts.insert(Change::File(file.clone()), content);
                    continue;
                };
                let Fingerprint {
                    bodies,
                    tests,
                    docs,
                    ..
                } = print;
                let is_product = !unit.is_libtest && crate::select::is_product(target);
                let outside = if is_product {
                    print.outside_of_product
                } else {
                    print.outside
                };
                made.parts
                    .insert(Change::Declarations(file.clone()), outside);
                let early = bodies
                    .iter()
                    .filter(|it| !in_build.is_empty() && has_run_in_build(file, it));
                merge(
                    &mut made.parts,
                    early.map(|it| (Change::Function(it.name.clone()), digest_of(file, it))),
                );
                made.bodies = digest((
                    made.bodies,
                    Vec::from_iter(bodies.iter().map(|it| digest_of(file, it))),
                ));
                (made.tests, made.docs) = (digest((made.tests, tests)), digest((made.docs, docs)));
            }
            code.crates.push(made);
        }
        code
    }

    pub fn may_act_in_build(&self, mutant: &Mutant) -> bool {
        self.in_build.contains(&mutant.id.0)
    }
}

/// Parts of the same name count together, in any order.
pub fn merge(parts: &mut Parts, more: impl IntoIterator<Item = (Change, u64)>) {
    for (part, digest) in more {
        let sum = parts.entry(part).or_default();
        *sum = sum.wrapping_add(digest);
    }
}

/// Cargo's name for a dependency's file stands for its version, its features and its profile.
fn of_build(planted: &Planted, package: &PackageId, unit: &Unit, own: &HashSet<&str>) -> u64 {
    let built = &planted.built;
    let links = Vec::from_iter(unit.links.iter().filter(|it| !own.contains(it.as_str())));
    let is_member = |id: &PackageId| built.units.iter().any(|(member, ..)| member == id);
    let is_local = |(id, _): &(&PackageId, _)| id.repr.starts_with("path+") && !is_member(id);
    let generated = built.generated.iter().filter(|(id, _)| id == package);
    let generated = generated.flat_map(|(_, it)| walkdir::WalkDir::new(it).sort_by_file_name());
    digest((
        unit.surroundings,
        links,
        BTreeMap::from_iter(built.stamps.iter().filter(is_local)),
        Vec::from_iter(generated.flatten().map(|it| digest::of_content(it.path()))),
    ))
}
