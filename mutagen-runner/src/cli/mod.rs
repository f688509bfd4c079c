//! `cargo mutagen`.

mod accept;
mod args;
mod catalogue;
pub mod console;
mod last_run;
mod merge;
mod output;
mod replay;
pub mod role;
mod run;
mod show;
mod suggest;
mod time_left;
mod trying;
mod weak_tests;

use crate::model::error::{Exit, Result, fault};
use crate::pipeline::Goal;
use args::{Cli, Command};
use clap::{ColorChoice, CommandFactory, Parser};
use console::Console;

pub fn command() -> Result<Exit> {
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
    let console = &Console::new(cli.verbose);
    let run = |args, goal, format| run::run(args, arguments, goal, format, console);
    match &cli.command {
        None => return run(&cli.run, Goal::Judge, cli.message_format),
        Some(Command::List(args)) => return run(args, Goal::List, cli.message_format),
        Some(Command::Show(args)) => return show::show(args),
        Some(Command::Replay(args)) => return replay::replay(args, console),
        Some(Command::Tests(args)) if args.run.shard.is_some() => {
            return Err(fault!(
                "`tests` takes no --shard, since what a test adds depends on every mutant"
            ));
        }
        Some(Command::Tests(args)) => return run(&args.run, Goal::Appraise, args.message_format),
        Some(Command::Try(args)) => return trying::try_mutants(args, console),
        Some(Command::Suggest(args)) => return suggest::suggest(args, console),
        Some(Command::Accept(args)) => return accept::accept(args),
        Some(Command::Merge(args)) => return merge::merge(args),
        Some(Command::Operators) => console::print(&catalogue::describe()),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(
                *shell,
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
