//! The one program has several parts to play. It is `cargo-mutagen`, or else the test binary that
//! holds `harness!(full)`.

use crate::build::tools::Tool;
use crate::cli;
use crate::model::error::Result;
use crate::sandbox::supervisor;
use crate::system::env;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The first argument that cargo gives the command.
pub const SUBCOMMAND: &str = "mutagen";

enum Role {
    /// `cargo mutagen`, as the user runs it.
    Command,
    /// Runs and ends the processes of one job.
    Supervisor,
    /// Stands in for one of cargo's tools, under that tool's name.
    Tool(Tool),
}

impl Role {
    fn of_this_process() -> Option<Role> {
        let mut words = std::env::args_os();
        match words.next().and_then(|name| Tool::named(name.as_ref())) {
            Some(tool) => Some(Role::Tool(tool)),
            None if std::env::var_os(env::SUPERVISOR).is_some() => Some(Role::Supervisor),
            None => (words.next()? == SUBCOMMAND).then_some(Role::Command),
        }
    }

    /// Gives the exit code.
    fn play(self) -> u8 {
        let played: Result<i32> = match self {
            Role::Command => cli::command().map(|exit| exit as i32),
            Role::Supervisor => supervisor::serve(),
            Role::Tool(tool) => tool.run(std::env::args_os().skip(1).collect()),
        };
        let code = played.unwrap_or_else(|error| {
            cli::console::error(&error.to_string());
            error.exit() as i32
        });
        u8::try_from(code).unwrap_or(1)
    }
}

pub fn main() -> ExitCode {
    let role = Role::of_this_process().unwrap_or(Role::Command);
    role.play().into()
}

static HAD_ARGUMENTS_BEFORE_MAIN: AtomicBool = AtomicBool::new(false);

/// With musl, for one, the standard library learns the arguments only in `main`.
pub fn can_play_before_main() -> bool {
    HAD_ARGUMENTS_BEFORE_MAIN.load(Relaxed)
}

// A test binary's `main` is libtest's, which would refuse the arguments that cargo gives its tools.
ctor::declarative::ctor! {
    // Sound before `main`: of what the standard library sets up there, a role needs only the
    // arguments, without which it is not chosen, and the handling of SIGPIPE.
    #[ctor(unsafe)]
    fn play_in_a_test_binary() {
        HAD_ARGUMENTS_BEFORE_MAIN.store(std::env::args_os().next().is_some(), Relaxed);
        if std::env::var_os(env::FULL_HARNESS).is_some()
            && let Some(role) = Role::of_this_process()
        {
            ignore_broken_pipes();
            std::process::exit(role.play().into());
        }
    }
}

fn ignore_broken_pipes() {
    #[cfg(unix)]
    // SAFETY: ignoring a signal installs no handler.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
    }
}
