//! What `show`, `replay` and `accept` work from.

use crate::config::workspace::Workspace;
use crate::model::error::{Result, fault};
use crate::report::{Report, RunInfo, json};
use crate::store::worklist;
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
    /// The report in the directory, and then those of the workspace's earlier runs.
    pub fn open(&self) -> Result<(Workspace, Vec<Report>)> {
        let workspace = Workspace::load(self.manifest_path.as_deref())?;
        let directory = self.output.clone().unwrap_or(workspace.home());
        let path = directory.join(json::FILE_NAME);
        if !path.exists() {
            return Err(fault!(
                "there is no report at {}. Run `cargo mutagen` first, or give its --output",
                path.display()
            ));
        }
        let mut reports = vec![json::read(&path)?];
        reports.extend(worklist::read(&workspace.home()));
        // The run may have been started from another directory.
        let (output, manifest) = (self.output.as_deref(), self.manifest_path.as_deref());
        for report in &mut reports {
            report.run.found_with = RunInfo::options_to_find(output, manifest);
        }
        Ok((workspace, reports))
    }
}
