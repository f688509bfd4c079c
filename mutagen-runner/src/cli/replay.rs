//! `cargo mutagen replay`.

use super::args::{Cli, Command};
use super::console::{self, Console};
use super::last_run::LastRun;
use super::output::{self, MessageFormat};
use super::run;
use crate::config::Config;
use crate::config::flags::{RunArgs, TargetArgs};
use crate::model::error::{Exit, Result, fault};
use crate::model::mutant::Mutant;
use crate::pipeline::{Findings, Goal, Pipeline};
use crate::report::terminal::{self, BOLD};
use crate::report::{self, MutantResult, Report, capitalised, diagnostics};
use clap::{Args, Parser};
use std::collections::HashSet;

#[derive(Args)]
pub struct ReplayArgs {
    /// Ids of gaps or mutants, or unique prefixes [default: every undetected mutant]
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Print the command that runs one test with the mutant active, for a debugger
    #[arg(long, requires = "ids", conflicts_with = "message_format")]
    print_command: bool,
    /// How to print the gaps that remain
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t)]
    message_format: MessageFormat,
    #[command(flatten)]
    last: LastRun,
    #[command(flatten)]
    targets: TargetArgs,
}

pub fn replay(replay: &ReplayArgs, console: &Console) -> Result<Exit> {
    let (ids, last, format) = (&replay.ids[..], &replay.last, replay.message_format);
    let goal = match replay.print_command {
        true => Goal::Debug,
        false => Goal::Replay,
    };
    if goal == Goal::Debug && ids.len() > 1 {
        return Err(fault!("--print-command takes one id"));
    }
    let (workspace, reports) = last.open()?;
    let ids = &last.current_ids(ids, &workspace, &reports)?;
    let (mut old, arguments) = chosen(ids, &reports)?;
    let Some(arguments) = arguments else {
        format.tell("No mutant is undetected.\n");
        return Ok(finish(Exit::Success, format));
    };
    if goal == Goal::Debug {
        // A gap's example.
        old.truncate(1);
    }
    let mut args = RunArgs {
        shard: None,
        output: last.output.clone(),
        ..flags_of(&arguments, last)?
    };
    if replay.targets != TargetArgs::default() {
        args.cargo.targets = replay.targets.clone();
    }
    let config = &Config::replaying(&args, &workspace, old.clone())?;
    let supervisors = &run::supervisors(None)?;
    let findings = Pipeline {
        config,
        goal,
        arguments,
        supervisors,
        judges: None,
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
        print(&report, last, format)?;
    }
    let is_gone = |old: &&Mutant| !report.results.iter().any(|new| new.mutant.id == old.id);
    if let Some(Mutant { id, function, .. }) = old.iter().find(is_gone).filter(|_| !ids.is_empty())
    {
        return Err(fault!(
            "{id} is no longer a mutant, since `{function}` has changed. Run `cargo mutagen` again"
        ));
    }
    let score = report.score();
    let exit = match score.undetected {
        _ if score.detected + score.undetected < report.results.len() => Exit::Fault,
        0 => Exit::Success,
        _ => Exit::Undetected,
    };
    Ok(finish(exit, format))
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
        Cli {
            command: Some(Command::Tests(args)),
            ..
        } => args.run,
        Cli { run, .. } => run,
    };
    args.cargo.manifest_path = last.manifest_path.clone();
    Ok(args)
}

/// The gaps are read as `show` reads them, so that both give them the same ids.
fn print(replayed: &Report, last: &LastRun, format: MessageFormat) -> Result<()> {
    let (workspace, reports) = last.open()?;
    let is_human = format == MessageFormat::Human;
    if let ([only], true) = (&replayed.results[..], is_human) {
        let source = replayed.source_of(&only.mutant);
        console::print(&(terminal::details(only, source) + "\n"));
    }
    let undetected = replayed.results.iter().filter(|it| it.is_undetected());
    let mut left = HashSet::<_>::from_iter(undetected.map(|it| &it.mutant.id));
    for report in &reports {
        let mut gaps = report.gaps();
        gaps.retain(|gap| {
            gap.results
                .iter()
                .filter(|it| left.remove(&it.mutant.id))
                .count()
                > 0
        });
        if !is_human {
            output::warn_of(&gaps, report, format, Some(&workspace));
            continue;
        }
        for gap in &gaps {
            let text = match replayed.results.len() {
                1 => terminal::gap_heading(gap),
                _ => terminal::whole_gap(gap, report),
            };
            console::print(&(text + "\n"));
        }
    }

    let mut ending = String::new();
    for result in replayed
        .results
        .iter()
        .filter(|_| replayed.results.len() > 1 || !is_human)
    {
        let is_in_gap = result.is_undetected() && !left.contains(&result.mutant.id);
        if !is_in_gap && !result.verdict.status.is_detected() {
            ending += &(terminal::entry(result, replayed.source_of(&result.mutant)) + "\n");
        }
    }
    // The tests' output may have scrolled the headings away.
    for result in &replayed.results {
        let status = capitalised(result.verdict.status);
        ending += &format!("{BOLD}{status}{BOLD:#} {}\n", result.mutant.id);
    }
    if let count @ 2.. = replayed.results.len() {
        ending += &format!("Now detected: {} of {count}\n", replayed.score().detected);
    }
    format.tell(&ending);
    Ok(())
}

fn finish(exit: Exit, format: MessageFormat) -> Exit {
    if format == MessageFormat::Json {
        console::print_raw(diagnostics::finished(exit == Exit::Success).as_bytes());
    }
    exit
}
