//! `cargo mutagen merge`.

use super::args::MergeArgs;
use super::output::Output;
use crate::config::Config;
use crate::config::flags::RunArgs;
use crate::config::workspace::Workspace;
use crate::model::error::{Exit, Result};
use crate::report::{Gate, RunInfo, json, merge};

pub fn merge(args: &MergeArgs) -> Result<Exit> {
    let mut parts = Vec::new();
    for part in &args.parts {
        let file = if part.is_file() {
            part.clone()
        } else {
            part.join(json::FILE_NAME)
        };
        parts.push((part.clone(), json::read(&file)?));
    }
    let mut report = merge::merge(parts)?;
    report.run.found_with = RunInfo::options_to_find(Some(&args.output), None);

    // The job that merges may have no checkout, and then has no settings.
    let (workspace, min_score) = (Workspace::load(None).ok(), args.min_score);
    let flags = RunArgs {
        min_score,
        ..RunArgs::default()
    };
    let gate = match &workspace {
        Some(workspace) => Config::new(&flags, workspace)?.gate,
        None => Gate {
            min_score,
            ..Gate::default()
        },
    };
    let output = Output {
        directory: &args.output,
        format: args.message_format,
        workspace: workspace.as_ref(),
    };
    output.conclude(&report, "", gate)
}
