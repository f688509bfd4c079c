//! Which packages to build, and which mutated files the tests of each can reach.

use super::setup::Setup;
use crate::select::Selection;
use cargo_metadata::{Package, PackageId};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

#[derive(Clone)]
pub struct Packages<'a> {
    pub built: Vec<&'a Package>,
    /// Those whose tests judge, each with the mutated files that it can reach.
    pub judging: BTreeMap<&'a PackageId, Arc<BTreeSet<String>>>,
}

impl<'a> Packages<'a> {
    /// Leaves out those that cannot reach the chosen code, if the rest are built the same without.
    pub fn choose(setup: &Setup<'a>, selection: &Selection) -> Self {
        let (config, workspace) = (setup.config, setup.config.workspace);
        let mut reach = BTreeMap::<&PackageId, BTreeSet<String>>::new();
        let mut programs = BTreeSet::new();
        for member in workspace.members() {
            let owned = selection
                .owners
                .iter()
                .filter(|(_, owner)| **owner == member.id);
            let files: Vec<_> = owned.map(|(file, _)| file.clone()).collect();
            if files.is_empty() {
                continue;
            }
            for dependent in workspace.with_dependents([&member.id].into()) {
                reach.entry(dependent).or_default().extend(files.clone());
            }
        }
        // Any test can run any package's program.
        for member in workspace
            .members()
            .iter()
            .filter(|member| member.targets.iter().any(|target| target.is_bin()))
        {
            programs.extend(reach.get(&member.id).into_iter().flatten().cloned());
        }

        let mut narrowed = config.testing.clone();
        narrowed.retain(|package| reach.contains_key(&package.id));
        // Cargo would refuse a feature or a target that only a package left out has.
        let flags = &config.args.cargo;
        let names_parts = !flags.features.is_empty() || !flags.named_targets().is_empty();
        let judging = if names_parts || config.test_command.is_some() {
            &config.testing
        } else {
            &narrowed
        };
        let built = if judging.len() == config.testing.len() || unify_alike(setup, judging) {
            judging
        } else {
            &config.testing
        };
        let with_files = |package: &&'a Package| {
            let own = reach.get(&package.id).into_iter().flatten();
            (
                &package.id,
                Arc::new(own.chain(&programs).cloned().collect()),
            )
        };
        Packages {
            built: built.clone(),
            judging: judging.iter().map(with_files).collect(),
        }
    }
}

/// Whether every crate that these packages need has the features that it has among all packages.
fn unify_alike(setup: &Setup, fewer: &[&Package]) -> bool {
    let features = |packages: &[&Package]| {
        let mut tree = setup.cargo("tree", packages);
        tree.add(setup.config.args.cargo.resolving());
        tree.add(["--prefix=none", "--format={p} {f}"]);
        setup.site.observer.detail(&format!("running {tree}"));
        let output = tree
            .command()
            .output()
            .ok()
            .filter(|output| output.status.success())?;
        let text = String::from_utf8_lossy(&output.stdout);
        Some(
            text.lines()
                .map(|line| line.trim_end_matches("(*)").trim().to_owned())
                .collect::<BTreeSet<_>>(),
        )
    };
    features(fewer)
        .zip(features(&setup.config.testing))
        .is_some_and(|(fewer, all)| fewer.is_subset(&all))
}
