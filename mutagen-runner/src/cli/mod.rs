//! `cargo mutagen`.

pub mod args;
mod catalogue;
mod console;
mod journal;
mod output;
mod request;
mod review;
mod run;
mod session;
pub mod settings;
mod stale;

use crate::build::stand_in;
use crate::error::{Exit, Result, fault};
use crate::sandbox::warden;
use args::{Cli, Command};
use clap::{ColorChoice, CommandFactory, Parser};
use run::Goal;
use std::process::ExitCode;

/// The command, or one of the helpers that it starts as.
pub fn main() -> ExitCode {
    if std::env::var_os(crate::env::WARDEN).is_some() {
        warden::serve();
    }
    let code = stand_in::run()
        .unwrap_or_else(|| command().map(|exit| exit as i32))
        .unwrap_or_else(|error| {
            console::error(&error.to_string());
            error.exit() as i32
        });
    ExitCode::from(u8::try_from(code).unwrap_or(1))
}

fn command() -> Result<Exit> {
    // Cargo passes its subcommand's name first.
    let mut words: Vec<_> = std::env::args_os().collect();
    if words.get(1).is_some_and(|word| word == "mutagen") {
        words.remove(1);
    }
    let cli = match Cli::try_parse_from(&words) {
        Ok(cli) => cli,
        // clap would exit with 2, which here means that mutants survived.
        Err(usage) => {
            _ = usage.print();
            return Ok(if usage.use_stderr() {
                Exit::Fault
            } else {
                Exit::Success
            });
        }
    };
    match cli.color {
        ColorChoice::Auto => {}
        ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
        ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
    }
    let arguments = words[1..]
        .iter()
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    match cli.command {
        None => return run::run(&cli.run, arguments, Goal::Judge),
        Some(Command::List(args)) => return run::run(&args, arguments, Goal::List),
        Some(Command::Show { id, patch, last }) => return review::show(&id, patch, &last),
        Some(Command::Replay {
            id,
            print_command,
            last,
        }) => return review::replay(&id, print_command, &last),
        Some(Command::Accept(args)) => return review::accept(&args),
        Some(Command::Merge {
            parts,
            output,
            min_score,
        }) => return review::merge(&parts, &output, min_score),
        Some(Command::Operators) => console::print(&catalogue::describe()),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(
                shell,
                &mut with_every_option(Cli::command()),
                "cargo-mutagen",
                &mut script,
            );
            console::print_raw(&script);
        }
        Some(Command::Help { topic }) => {
            console::print(&help(topic.as_deref())?.render_help().ansi().to_string())
        }
    }
    Ok(Exit::Success)
}

fn with_every_option(command: clap::Command) -> clap::Command {
    command
        .mut_args(|option| option.hide(false))
        .mut_subcommands(with_every_option)
}

fn help(topic: Option<&str>) -> Result<clap::Command> {
    let mut everything = with_every_option(Cli::command());
    everything.build();
    match topic {
        None => Ok(Cli::command()),
        Some("all") => Ok(everything),
        Some(name) => everything
            .find_subcommand(name)
            .cloned()
            .ok_or_else(|| fault!("there is no command `{name}`")),
    }
}
