//! The one program has several parts to play.

use crate::build::tools::Tool;
use crate::error::Result;
use crate::sandbox::supervisor;
use crate::{cli, env};
use std::process::ExitCode;

enum Role {
    /// `cargo mutagen`, as the user runs it.
    Command,
    /// Runs and ends the processes of one job.
    Supervisor,
    /// Stands in for one of cargo's tools, under that tool's name.
    Tool(Tool),
}

impl Role {
    fn of_this_process() -> Role {
        match std::env::args_os()
            .next()
            .and_then(|name| Tool::named(name.as_ref()))
        {
            Some(tool) => Role::Tool(tool),
            None if std::env::var_os(env::SUPERVISOR).is_some() => Role::Supervisor,
            None => Role::Command,
        }
    }

    fn play(self) -> Result<i32> {
        match self {
            Role::Command => cli::command().map(|exit| exit as i32),
            Role::Supervisor => supervisor::serve(),
            Role::Tool(tool) => tool.run(std::env::args_os().skip(1).collect()),
        }
    }
}

pub fn main() -> ExitCode {
    let code = Role::of_this_process().play().unwrap_or_else(|error| {
        cli::console::error(&error.to_string());
        error.exit() as i32
    });
    ExitCode::from(u8::try_from(code).unwrap_or(1))
}
