//! The commands that work from a report: `show`, `accept` and `merge`.

use super::args::{AcceptArgs, LastRun};
use super::{console, output};
use crate::accepted::{self, Acceptance, Accepted};
use crate::config::Config;
use crate::config::flags::RunArgs;
use crate::config::workspace::Workspace;
use crate::error::{Exit, Result, fault};
use crate::report::terminal::{self, BOLD, printable};
use crate::report::{Gate, Outcome, Report, json, merge, patch};
use crate::source::Source;
use crate::store::worklist;
use crate::verdict::Status;
use crate::wording::counted;
use std::path::{Path, PathBuf};

impl LastRun {
    /// The report in the directory, and then those of the workspace's earlier runs.
    pub(super) fn open(&self) -> Result<(Workspace, Vec<Report>)> {
        let workspace = Workspace::load(self.manifest_path.as_deref())?;
        let path = self
            .output
            .clone()
            .unwrap_or(workspace.home())
            .join(json::FILE_NAME);
        if !path.exists() {
            return Err(fault!(
                "there is no report at {}. Run `cargo mutagen` first, or give its --output",
                path.display()
            ));
        }
        let reports = [vec![json::read(&path)?], worklist::read(&workspace.home())].concat();
        Ok((workspace, reports))
    }
}

/// The mutant in the first report that has a verdict for it.
pub(super) fn find<'a>(reports: &'a [Report], prefix: &str) -> Result<(&'a Report, &'a Outcome)> {
    let start = prefix.trim().to_lowercase();
    let all = reports
        .iter()
        .flat_map(|report| report.outcomes.iter().map(move |outcome| (report, outcome)));
    let mut found: Vec<_> = all
        .filter(|(_, outcome)| outcome.mutant.id.0.starts_with(&start))
        .collect();
    found.sort_by_key(|(_, outcome)| {
        (
            &outcome.mutant.id,
            outcome.verdict.cause == Some(crate::verdict::Cause::NotRun),
        )
    });
    found.dedup_by_key(|(_, outcome)| &outcome.mutant.id);
    match found[..] {
        [only] => Ok(only),
        [] => Err(fault!(
            "the last run has no mutant `{prefix}`. Run `cargo mutagen` again on its code"
        )),
        [(_, one), (_, other), ..] => Err(fault!(
            "`{prefix}` is ambiguous: {} ids begin so, such as {} and {}",
            found.len(),
            one.mutant.id,
            other.mutant.id
        )),
    }
}

pub(super) fn describe(outcome: &Outcome, source: &Source) -> String {
    let mut text = terminal::entry(outcome, source);
    if !outcome.verdict.tests.is_empty() {
        text += &format!("\n{BOLD}Tests{BOLD:#}\n");
        text.extend(
            outcome
                .verdict
                .tests
                .iter()
                .map(|test| format!("  {}\n", printable(test))),
        );
    }
    text.extend(
        outcome
            .verdict
            .output
            .iter()
            .map(|output| format!("\n{BOLD}Output{BOLD:#}\n{}\n", printable(output))),
    );
    text
}

pub fn show(id: &str, as_patch: bool, last: &LastRun) -> Result<Exit> {
    let (workspace, reports) = last.open()?;
    let (report, outcome) = find(&reports, id)?;
    let source = report.source_of(&outcome.mutant);
    match as_patch {
        true => console::print_raw(
            patch::render(&outcome.mutant, source, &workspace.prefix()).as_bytes(),
        ),
        false => console::print(&describe(outcome, source)),
    }
    Ok(Exit::Success)
}

pub fn accept(args: &AcceptArgs) -> Result<Exit> {
    let (workspace, reports) = args.last.open()?;
    let report = &reports[0];
    let mut accepted = Accepted::load(&workspace.root)?;
    let mut done = Vec::new();
    if args.prune {
        // An entry that was stale for its twins may have been accepted again since the run.
        let mutants: Vec<_> = report
            .outcomes
            .iter()
            .map(|outcome| outcome.mutant.clone())
            .collect();
        let unmatched: Vec<_> = accepted
            .unmatched(&mutants)
            .iter()
            .map(|entry| entry.id.clone())
            .collect();
        let removed = report
            .run
            .stale
            .iter()
            .filter(|id| unmatched.contains(id) && accepted.remove(id))
            .count();
        done.push(format!("removed {removed} stale"));
    }
    if args.existing {
        let undetected: Vec<_> = report
            .outcomes
            .iter()
            .filter(|outcome| outcome.verdict.status.is_undetected())
            .collect();
        undetected.iter().for_each(|Outcome { mutant, .. }| {
            accepted.insert(mutant, report.source_of(mutant), Acceptance::Debt)
        });
        done.push(format!(
            "recorded {} as known debt",
            counted(undetected.len(), "mutant")
        ));
    }
    if let Some(reason) = args.reason.as_ref().filter(|_| !args.ids.is_empty()) {
        for id in &args.ids {
            let (
                report,
                Outcome {
                    mutant, verdict, ..
                },
            ) = find(&reports, id)?;
            if verdict.status.is_detected() || verdict.status == Status::CompileError {
                return Err(fault!(
                    "{} is {:?}, so there is nothing to accept",
                    mutant.id,
                    verdict.status
                ));
            }
            accepted.insert(
                mutant,
                report.source_of(mutant),
                Acceptance::Harmless {
                    reason: reason.clone(),
                },
            );
        }
        done.push(format!(
            "accepted {} as harmless",
            counted(args.ids.len(), "mutant")
        ));
    }
    accepted.save(&workspace.root)?;
    console::print(&format!("{}: {}\n", accepted::FILE_NAME, done.join(", ")));
    Ok(Exit::Success)
}

pub fn merge(parts: &[PathBuf], directory: &Path, min_score: Option<f64>) -> Result<Exit> {
    let read = |part: &PathBuf| {
        Ok((
            part.clone(),
            json::read(&if part.is_file() {
                part.clone()
            } else {
                part.join(json::FILE_NAME)
            })?,
        ))
    };
    let report = merge::merge(parts.iter().map(read).collect::<Result<_>>()?)?;
    // The job that merges may have no checkout, and then has no settings.
    let (gate, prefix) = match Workspace::load(None) {
        Ok(workspace) => (
            Config::new(
                &RunArgs {
                    min_score,
                    ..RunArgs::default()
                },
                &workspace,
            )?
            .gate,
            workspace.prefix(),
        ),
        Err(_) => (
            Gate {
                min_score,
                allow_pending: false,
            },
            String::new(),
        ),
    };
    output::conclude(&report, "", directory, gate, &prefix)
}
