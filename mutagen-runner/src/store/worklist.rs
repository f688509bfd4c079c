//! The last verdict of every mutant, whichever run reached it, so that a narrow run leaves the rest
//! to be shown, replayed and accepted.
//!
//! It is the reports of earlier runs, each without the mutants that a later one has.

use crate::error::{Context, Result};
use crate::files;
use crate::mutant::Mutant;
use crate::report::{Outcome, Report, json};
use crate::verdict::Cause;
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
    let keep = |report: &Report, wanted: &dyn Fn(&Outcome) -> bool| {
        let outcomes = report
            .outcomes
            .iter()
            .filter(|outcome| wanted(outcome))
            .cloned()
            .collect();
        Report::new(report.sources.clone(), outcomes, report.run.clone())
    };
    let judged = keep(latest, &|outcome| {
        outcome.verdict.cause != Some(Cause::NotRun)
    });
    let superseded: HashSet<_> = judged
        .outcomes
        .iter()
        .map(|outcome| outcome.mutant.id.clone())
        .collect();
    let stands =
        |Outcome { mutant, .. }: &Outcome| !superseded.contains(&mutant.id) && !is_gone(mutant);
    let mut reports = vec![judged];
    reports.extend(read(home).iter().map(|earlier| keep(earlier, &stands)));
    reports.retain(|report| !report.outcomes.is_empty());
    for (age, report) in reports.iter().enumerate() {
        files::write_if_changed(&file(home, age), json::render(report))?;
    }
    let mut spare = (reports.len()..)
        .map(|age| file(home, age))
        .take_while(|file| file.exists());
    spare.try_for_each(|file| files::remove(&file).cannot("remove", &file))
}

fn file(home: &Path, age: usize) -> PathBuf {
    home.join(format!("work/worklist/{age}.json"))
}
