//! What `show`, `replay` and `accept` work from.

use crate::config::workspace::Workspace;
use crate::evidence::results::Results;
use crate::model::error::{Context, Result, fault};
use crate::report::{self, Report, RunInfo, json};
use clap::Args;
use std::path::PathBuf;

/// Where to find the last run's report.
#[derive(Args)]
pub struct LastRun {
    /// The directory of the report [default: target/mutagen]
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// The path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
}

impl LastRun {
    /// The report in the directory, with what has been judged since, and then those of other runs.
    pub fn open(&self) -> Result<(Workspace, Vec<Report>)> {
        let workspace = Workspace::load(self.manifest_path.as_deref())?;
        let path = self.report_in(&workspace);
        if !path.exists() {
            return Err(fault!(
                "there is no report at {}. Run `cargo mutagen` first, or give its --output",
                path.display()
            ));
        }
        let written = path.metadata().and_then(|it| it.modified());
        let (report, written) = (json::read(&path)?, written.cannot("read", &path)?);
        let mut reports =
            Results::read(&workspace.home()).around(report, written, self.output.is_some());
        // The run may have been started from another directory.
        let (output, manifest) = (self.output.as_deref(), self.manifest_path.as_deref());
        for report in &mut reports {
            report.run.found_with = RunInfo::options_to_find(output, manifest);
        }
        Ok((workspace, reports))
    }

    fn report_in(&self, workspace: &Workspace) -> PathBuf {
        let directory = self.output.clone().unwrap_or(workspace.home());
        directory.join(json::FILE_NAME)
    }

    /// A replay that detects part of a gap gives the rest another id. The report's id for the gap then
    /// stands for the mutants that are left of it, or for all once none is left.
    pub fn current_ids(
        &self,
        ids: &[String],
        workspace: &Workspace,
        reports: &[Report],
    ) -> Result<Vec<String>> {
        let mut current = Vec::new();
        for id in ids {
            let Err(error) = report::find(reports, id) else {
                current.push(id.clone());
                continue;
            };
            let as_written = [json::read(&self.report_in(workspace))?];
            let (_, gap) = report::find(&as_written, id).or(Err(error))?;
            let is_in_gap = |it: &&report::MutantResult| {
                gap.results().iter().any(|old| old.mutant == it.mutant)
            };
            let all = Vec::from_iter(reports[0].results.iter().filter(is_in_gap));
            let has_rest = all.iter().any(|it| it.is_undetected());
            let rest = all.into_iter().filter(|it| it.is_undetected() || !has_rest);
            current.extend(rest.map(|it| it.mutant.id.0.clone()));
        }
        Ok(current)
    }
}
