//! `cargo mutagen replay`.

use super::args::{Cli, Command};
use super::console::{self, Console};
use super::last_run::LastRun;
use super::run;
use crate::config::Config;
use crate::config::flags::RunArgs;
use crate::model::error::{Exit, Result, fault};
use crate::model::mutant::Mutant;
use crate::pipeline::{Findings, Goal, Pipeline};
use crate::report::terminal::{self, BOLD};
use crate::report::{self, MutantResult, Report, capitalised};
use clap::Parser;

pub fn replay(ids: &[String], goal: Goal, last: &LastRun, console: &Console) -> Result<Exit> {
    if goal == Goal::Debug && ids.len() > 1 {
        return Err(fault!("--print-command takes one id"));
    }
    let (workspace, reports) = last.open()?;
    let ids = &last.current_ids(ids, &workspace, &reports)?;
    let (mut old, arguments) = chosen(ids, &reports)?;
    let Some(arguments) = arguments else {
        console::print("No mutant is undetected.\n");
        return Ok(Exit::Success);
    };
    if goal == Goal::Debug {
        // A gap's example.
        old.truncate(1);
    }
    let args = RunArgs {
        shard: None,
        output: last.output.clone(),
        ..flags_of(&arguments, last)?
    };
    let config = &Config::replaying(&args, &workspace, old.clone())?;
    let supervisors = &run::supervisors(None)?;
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
    let is_gone = |old: &&Mutant| !report.results.iter().any(|new| new.mutant.id == old.id);
    if let Some(Mutant { id, function, .. }) = old.iter().find(is_gone).filter(|_| !ids.is_empty())
    {
        return Err(fault!(
            "{id} is no longer a mutant, since `{function}` has changed. Run `cargo mutagen` again"
        ));
    }
    let score = report.score();
    Ok(match score.undetected {
        _ if score.detected + score.undetected < report.results.len() => Exit::Fault,
        0 => Exit::Success,
        _ => Exit::Undetected,
    })
}

/// The mutants to judge, and the command line that judged the first. With no ids, they are all
/// whose latest verdict is undetected.
pub fn chosen(ids: &[String], reports: &[Report]) -> Result<(Vec<Mutant>, Option<Vec<String>>)> {
    let (mut mutants, mut arguments) = (Vec::new(), None);
    let mut add = |report: &Report, MutantResult { mutant, .. }: &MutantResult| {
        arguments.get_or_insert_with(|| report.run.arguments_for(&mutant.id).to_vec());
        mutants.push(mutant.clone());
    };
    for id in ids {
        let (report, found) = report::find(reports, id)?;
        found
            .results()
            .iter()
            .for_each(|result| add(report, result));
    }
    if ids.is_empty() {
        for report in reports {
            let undetected = report.results.iter().filter(|it| it.is_undetected());
            undetected.for_each(|result| add(report, result));
        }
    }
    Ok((mutants, arguments))
}

/// A report keeps its run's flags as the words of the command line.
pub fn flags_of(arguments: &[String], last: &LastRun) -> Result<RunArgs> {
    let words = arguments.iter().map(String::as_str);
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
    for result in &report.results {
        let source = report.source_of(&result.mutant);
        if report.results.len() == 1 {
            console::print(&(terminal::details(result, source) + "\n"));
        } else if !result.verdict.status.is_detected() {
            console::print(&(terminal::entry(result, source) + "\n"));
        }
    }
    // The tests' output may have scrolled the headings away.
    for result in &report.results {
        let status = capitalised(result.verdict.status);
        console::print(&format!("{BOLD}{status}{BOLD:#} {}\n", result.mutant.id));
    }
    if let count @ 2.. = report.results.len() {
        let detected = report.score().detected;
        console::print(&format!("Now detected: {detected} of {count}\n"));
    }
}
