//! The last verdict of every mutant, whichever run reached it, so that a narrow run leaves the rest
//! to be shown, replayed and accepted.
//!
//! It is the reports of earlier runs, each without the mutants that a later one has.

use crate::model::error::{Context, Result};
use crate::model::mutant::Mutant;
use crate::report::{MutantResult, Report, json};
use crate::system::files;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// `home` is where the runner keeps all that it has. The newest comes first.
pub fn read(home: &Path) -> Vec<Report> {
    let reports = (0..)
        .map(|age| file(home, age))
        .take_while(|file| file.exists());
    reports.filter_map(|file| json::read(&file).ok()).collect()
}

/// `is_gone` tells the mutants that this run would have had, if they still existed.
pub fn add(home: &Path, latest: &Report, is_gone: impl Fn(&Mutant) -> bool) -> Result<()> {
    let mut reports = vec![latest.only(|result| result.was_run())];
    let is_left = |result: &&MutantResult| !is_gone(&result.mutant);
    reports.extend(read(home).iter().map(|earlier| earlier.only(is_left)));
    let mut reports = without_repeats(&reports);
    reports.retain(|report| !report.results.is_empty());
    for (age, report) in reports.iter().enumerate() {
        files::write_if_changed(&file(home, age), json::render(report))?;
    }
    let mut spare = (reports.len()..)
        .map(|age| file(home, age))
        .take_while(|file| file.exists());
    spare.try_for_each(|file| files::remove(&file).cannot("remove", &file))
}

/// Leaves each mutant only in the first report that has a verdict for it.
pub fn without_repeats(reports: &[Report]) -> Vec<Report> {
    let mut seen = HashSet::new();
    let mut is_first = |it: &&MutantResult| it.was_run() && seen.insert(it.mutant.id.clone());
    reports.iter().map(|it| it.only(&mut is_first)).collect()
}

fn file(home: &Path, age: usize) -> PathBuf {
    home.join(format!("work/worklist/{age}.json"))
}
