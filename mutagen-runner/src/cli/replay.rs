//! `cargo mutagen replay`.

use super::args::{Cli, Command, LastRun};
use super::console::{self, Console};
use super::review::{describe, find};
use super::run;
use crate::config::Config;
use crate::config::flags::RunArgs;
use crate::error::{Exit, Result, fault};
use crate::mutant::Mutant;
use crate::pipeline::{Findings, Goal, Pipeline};
use crate::report::terminal::BOLD;
use crate::report::{Outcome, Report};
use clap::Parser;

pub fn replay(ids: &[String], goal: Goal, last: &LastRun, console: &Console) -> Result<Exit> {
    let (workspace, reports) = last.open()?;
    let chosen: Vec<(&Report, &Outcome)> = match ids {
        [] => undetected(&reports),
        _ => ids
            .iter()
            .map(|id| find(&reports, id))
            .collect::<Result<_>>()?,
    };
    let Some((report, _)) = chosen.first() else {
        console::print("No mutant is undetected.\n");
        return Ok(Exit::Success);
    };
    if goal == Goal::Debug && chosen.len() > 1 {
        return Err(fault!("--print-command takes one id"));
    }
    let old: Vec<Mutant> = chosen
        .iter()
        .map(|(_, outcome)| outcome.mutant.clone())
        .collect();
    let args = RunArgs {
        shard: None,
        output: last.output.clone(),
        ..flags_of(report, last)?
    };
    let config = &Config::replaying(&args, &workspace, old.clone())?;
    let (arguments, supervisors) = (report.run.arguments.clone(), &run::supervisors(None)?);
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
        command,
        ending,
        ..
    } = findings?;
    ending?;

    if let Some(command) = command {
        console::print_raw(command.as_bytes());
    } else {
        print(&report);
    }
    let is_gone = |old: &&Mutant| !report.outcomes.iter().any(|new| new.mutant.id == old.id);
    if let Some(Mutant { id, function, .. }) = old.iter().find(is_gone).filter(|_| !ids.is_empty())
    {
        return Err(fault!(
            "{id} is no longer a mutant, since `{function}` has changed. Run `cargo mutagen` again"
        ));
    }
    let score = report.score();
    Ok(match score.undetected {
        _ if score.detected + score.undetected < report.outcomes.len() => Exit::Fault,
        0 => Exit::Success,
        _ => Exit::Undetected,
    })
}

/// Each mutant whose latest verdict is undetected.
fn undetected(reports: &[Report]) -> Vec<(&Report, &Outcome)> {
    let mut seen = std::collections::HashSet::new();
    let all = reports
        .iter()
        .flat_map(|report| report.outcomes.iter().map(move |outcome| (report, outcome)));
    all.filter(
        |(
            _,
            Outcome {
                mutant, verdict, ..
            },
        )| {
            verdict.cause != Some(crate::verdict::Cause::NotRun)
                && seen.insert(&mutant.id)
                && verdict.status.is_undetected()
        },
    )
    .collect()
}

/// A report keeps its run's flags as the words of the command line.
fn flags_of(report: &Report, last: &LastRun) -> Result<RunArgs> {
    let words = report.run.arguments.iter().map(String::as_str);
    let cli = Cli::try_parse_from(["cargo-mutagen"].into_iter().chain(words));
    let mut args = match cli.map_err(|_| fault!("the report's arguments are not this version's"))? {
        Cli {
            command: Some(Command::List(args)),
            ..
        } => *args,
        Cli { run, .. } => run,
    };
    args.cargo.manifest_path = last.manifest_path.clone();
    Ok(args)
}

fn print(report: &Report) {
    let is_single = report.outcomes.len() == 1;
    for outcome in report
        .outcomes
        .iter()
        .filter(|outcome| is_single || !outcome.verdict.status.is_detected())
    {
        console::print(&(describe(outcome, report.source_of(&outcome.mutant)) + "\n"));
    }
    // The tests' output may have scrolled the headings away.
    for Outcome {
        mutant, verdict, ..
    } in &report.outcomes
    {
        console::print(&format!(
            "{BOLD}{:?}{BOLD:#} {}\n",
            verdict.status, mutant.id
        ));
    }
}
