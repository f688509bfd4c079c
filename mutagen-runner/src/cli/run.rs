//! `cargo mutagen`, and its commands `list` and `tests`.

use super::console::{self, Console};
use super::output::{MessageFormat, Output};
use crate::config::Config;
use crate::config::flags::RunArgs;
use crate::config::workspace::Workspace;
use crate::evidence::Change;
use crate::model::error::{Exit, Result, fault};
use crate::pipeline::news::News;
use crate::pipeline::{Findings, Goal, Pipeline};
use crate::report::terminal;
use crate::sandbox::supervisors::Supervisors;
use crate::weakening;
use crate::wording::counted;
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
pub fn run(
    args: &RunArgs,
    arguments: Vec<String>,
    goal: Goal,
    format: MessageFormat,
    console: &Console,
) -> Result<Exit> {
    let supervisors = &supervisors(args.max_time)?;
    let workspace = Workspace::load(args.cargo.manifest_path.as_deref())?;
    let config = &Config::new(args, &workspace)?;
    let pipeline = Pipeline {
        config,
        goal,
        arguments,
        supervisors,
        judges: None,
    };
    // The gate goes first, so that the log that stays is the run's own.
    let findings =
        weakening::find(&pipeline, console).and_then(|it| Ok((it, pipeline.run(console)?)));
    console.finish();
    let (weakening, findings) = findings?;
    let Findings {
        mut report,
        news,
        ending,
        ..
    } = findings;
    let weakened = terminal::printable(&weakening.add_to(&mut report));

    let output = Output {
        directory: &config.output(),
        format,
        workspace: Some(&workspace),
    };
    let exit = if goal == Goal::List {
        console::print(&terminal::listing(&report));
        let left_out = report.run.account.left_out.sentences();
        left_out
            .iter()
            .for_each(|it| console::say(&terminal::printable(it)));
        let written = args.output.iter().try_for_each(|_| output.write(&report));
        written.map(|()| Exit::Success)
    } else if goal == Goal::Appraise {
        super::weak_tests::conclude(&output, &report, &workspace)
    } else {
        output.conclude(&report, &(weakened + &describe(news)), config.gate)
    };
    ending.and(exit)
}

fn describe(news: News) -> String {
    let News {
        reused,
        newly_detected,
        newly_undetected,
        known,
        cause,
    } = news;
    if known + reused == 0 {
        return String::new();
    }
    let changed = cause.map(|change| match change {
        Change::Settings => "the settings or flags".to_owned(),
        Change::Variable(name) => format!("the variable {name}"),
        Change::File(file) => file,
        Change::Declarations(file) => format!("something outside the function bodies of {file}"),
        Change::Function(name) if name.is_empty() => "the code".to_owned(),
        Change::Function(name) => format!("the function `{name}`"),
        Change::Build => "the compiler, its flags, a dependency or generated code".to_owned(),
        Change::Tests => "the set of tests".to_owned(),
        Change::Mutants => "the set of mutants".to_owned(),
    });
    let why = changed.map(|it| format!("Little could be reused, since {it} changed\n"));
    terminal::printable(&format!(
        "Since the last run: {newly_detected} newly detected, {newly_undetected} newly \
         undetected, {} reused\n{}",
        counted(reused, "verdict"),
        why.unwrap_or_default()
    ))
}
