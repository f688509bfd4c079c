//! `cargo mutagen` and `cargo mutagen list`.

use super::console::{self, Console};
use super::output;
use crate::config::Config;
use crate::config::flags::RunArgs;
use crate::config::workspace::Workspace;
use crate::error::{Exit, Result, fault};
use crate::pipeline::{Findings, Goal, News, Pipeline};
use crate::report::{Outcome, Report, terminal};
use crate::sandbox::supervisors::Supervisors;
use crate::verdict::{Cause, Status};
use crate::wording::{brief, counted};
use std::sync::Arc;
use std::time::Duration;

/// Supervisors that a signal, or the time limit, stops.
pub fn supervisors(limit: Option<Duration>) -> Result<Arc<Supervisors>> {
    let supervisors = Supervisors::new(&[])?;
    let (on_signal, on_time) = (supervisors.clone(), supervisors.clone());
    ctrlc::set_handler(move || on_signal.stop())
        .map_err(|cause| fault!("cannot handle signals: {cause}"))?;
    if let Some(limit) = limit {
        std::thread::spawn(move || {
            std::thread::sleep(limit);
            on_time.stop();
        });
    }
    Ok(supervisors)
}

/// `arguments` are the words that `args` came from.
pub fn run(args: &RunArgs, arguments: Vec<String>, goal: Goal, console: &Console) -> Result<Exit> {
    let supervisors = &supervisors(args.max_time)?;
    let workspace = Workspace::load(args.cargo.manifest_path.as_deref())?;
    let config = &Config::new(args, &workspace)?;
    let findings = Pipeline {
        config,
        goal,
        arguments,
        supervisors,
    }
    .run(console);
    console.finish();
    let Findings {
        report,
        news,
        ending,
        ..
    } = findings?;

    let exit = if goal == Goal::List {
        console::print(&list(&report));
        let write =
            |directory: &std::path::PathBuf| output::write(&report, directory, &workspace.prefix());
        args.output
            .iter()
            .try_for_each(write)
            .map(|()| Exit::Success)
    } else {
        output::conclude(
            &report,
            &describe(news),
            &config.output(),
            config.gate,
            &workspace.prefix(),
        )
    };
    ending.and(exit)
}

fn describe(news: News) -> String {
    let News {
        reused,
        newly_detected,
        newly_undetected,
    } = news;
    match news == News::default() {
        true => String::new(),
        false => format!(
            "Since the last run: {newly_detected} newly detected, {newly_undetected} newly undetected, {} reused\n",
            counted(reused, "verdict")
        ),
    }
}

fn list(report: &Report) -> String {
    let mut text = String::new();
    for Outcome {
        mutant, verdict, ..
    } in &report.outcomes
    {
        let old = brief(report.source_of(mutant).slice(mutant.location));
        let change = match brief(&mutant.replacement).as_str() {
            "" => format!("`{old}` deleted"),
            new => format!("`{old}` => `{new}`"),
        };
        let remark = match (verdict.status, verdict.cause) {
            (Status::CompileError, _) => " (unviable)",
            (Status::RuntimeError, _) | (_, Some(Cause::NeedsRebuild)) => " (needs --rebuild)",
            _ => "",
        };
        let (id, place, function, operator) = (
            &mutant.id,
            mutant.place(),
            &mutant.function,
            &mutant.operator,
        );
        text += &terminal::printable(&format!(
            "{id} {place} in {function}: {operator} {change}{remark}\n"
        ));
    }
    text
}
