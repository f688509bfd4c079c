//! Judges the mutants that a user supplies, each as a plain edit of the snapshot.
//!
//! Every test runs with the edit first. Only the suites that fail, and are not known to pass with no
//! edit, then run so. Most mutants therefore cost one build.

mod bench;
mod passes;

use super::work::WorkDirectory;
use crate::build::setup::Setup;
use crate::config::Config;
use crate::edits::Edit;
use crate::judge::plainly;
use crate::model::error::Result;
use crate::model::event::{Observer, Stage};
use crate::sandbox::Site;
use crate::sandbox::supervisors::Supervisors;
use bench::{Bench, Runs};
use std::collections::BTreeMap;
use std::sync::Arc;

pub use crate::judge::plainly::Finding;

/// Gives each mutant's finding, or why it does not compile. They come with their names.
pub fn judge(
    config: &Config,
    edits: &[(&str, &Edit)],
    supervisors: &Arc<Supervisors>,
    observer: &dyn Observer,
) -> Result<Vec<Result<Finding, String>>> {
    let (workspace, options) = (config.workspace, &config.options);
    let work = WorkDirectory::take(workspace, supervisors, observer)?;
    let (root, rights) = (&workspace.root, config.rights.clone());
    let site = Site::new(
        root,
        &work.path,
        rights,
        config.isolation,
        supervisors,
        observer,
    )?;
    let setup = Setup::new(config, &site)?;
    let mut bench = Bench::new(&setup, edits)?;

    let mut findings = vec![None; edits.len()];
    while findings.contains(&None) {
        let mut tried = Vec::new();
        for (number, (name, edit)) in edits.iter().enumerate() {
            if findings[number].is_none() {
                observer.stage(Stage::Trying(name));
                let runs;
                (bench, runs) = bench.run_with(edit)?;
                tried.push((number, runs));
            }
        }
        let all = tried.iter().flat_map(|(_, runs)| runs).flatten();
        // If a clock is to decide, what a suite usually takes must be measured under today's load.
        if !all.clone().any(|(_, run)| run.has_hung()) {
            bench.clean.extend(bench.recalled.drain());
        }
        let failed = all.filter(|(name, run)| run.has_failed() && !bench.clean.contains_key(*name));
        let failed = Vec::from_iter(failed.map(|(name, _)| name.as_str()));
        if !failed.is_empty() || tried.iter().any(|(_, runs)| runs.is_err()) {
            observer.stage(Stage::CheckingWithNoMutant);
            bench = bench.check_clean(&failed)?;
        }
        for (number, runs) in tried {
            let compare = |runs: Runs| {
                let runs = BTreeMap::from_iter(runs);
                let failed = runs.iter().filter(|(_, run)| run.has_failed());
                plainly::compare(failed.map(|(name, run)| (run, &bench.clean[name])), options)
            };
            findings[number] = runs.map(compare).transpose();
        }
    }
    bench.passes.finish()?;
    Ok(findings.into_iter().flatten().collect())
}
