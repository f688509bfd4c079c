//! `cargo mutagen` and `cargo mutagen list`.

use super::console::{self, Console};
use super::output::{MessageFormat, Output};
use crate::config::Config;
use crate::config::flags::RunArgs;
use crate::config::workspace::Workspace;
use crate::model::error::{Exit, Result, fault};
use crate::pipeline::{Findings, Goal, News, Pipeline};
use crate::report::terminal;
use crate::sandbox::supervisors::Supervisors;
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
    } else {
        output.conclude(&report, &describe(news), config.gate)
    };
    ending.and(exit)
}

fn describe(news: News) -> String {
    let News {
        reused,
        newly_detected,
        newly_undetected,
        known,
    } = news;
    match known + reused == 0 {
        true => String::new(),
        false => format!(
            "Since the last run: {newly_detected} newly detected, {newly_undetected} newly \
             undetected, {} reused\n",
            counted(reused, "verdict")
        ),
    }
}
