//! During a build, cargo takes this program for its rustc wrapper, its target runner and rustdoc.
//! Each is a link with a name of its own.

use super::plan::{Call, Plan};
use super::wrapper::{self, Caller};
use super::{argfile, doctests};
use crate::model::error::{Context, Result};
use crate::system::files;
use crate::system::process::Launch;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Clone, Copy)]
pub enum Tool {
    /// Compiles the workspace's crates with their mutants.
    Wrapper(Caller),
    /// The same, for builds that must not take the place of the usual one.
    OptimisingWrapper,
    VerbatimWrapper,
    /// Keeps those wrappers from the project's own, which may be a cache that goes by the real sources.
    OuterWrapper,
    /// These two say how cargo would have run a test binary, or rustdoc.
    Runner,
    Rustdoc,
    /// Keeps each binary that rustdoc would run.
    DoctestKeeper,
}

impl Tool {
    const ALL: [Tool; 8] = [
        Tool::OuterWrapper,
        Tool::OptimisingWrapper,
        Tool::VerbatimWrapper,
        Tool::Wrapper(Caller::Build),
        Tool::Wrapper(Caller::Test),
        Tool::Runner,
        Tool::Rustdoc,
        Tool::DoctestKeeper,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Tool::Wrapper(Caller::Build) => "mutagen-wrapper",
            Tool::Wrapper(Caller::Test) => "mutagen-wrapper-for-tests",
            Tool::OptimisingWrapper => "mutagen-wrapper-optimising",
            Tool::VerbatimWrapper => "mutagen-wrapper-verbatim",
            Tool::OuterWrapper => "mutagen-wrapper-outer",
            Tool::Runner => "mutagen-target-runner",
            Tool::Rustdoc => "mutagen-rustdoc",
            Tool::DoctestKeeper => "mutagen-doctest-keeper",
        }
    }

    pub fn named(program: &Path) -> Option<Tool> {
        Tool::ALL
            .into_iter()
            .find(|tool| program.file_stem() == Some(tool.name().as_ref()))
    }

    /// Gives the exit code.
    pub fn run(self, words: Vec<OsString>) -> Result<i32> {
        match self {
            Tool::Wrapper(caller) => wrapper::run(&Plan::read()?, caller, words),
            Tool::OptimisingWrapper | Tool::VerbatimWrapper => {
                Tool::Wrapper(Caller::Build).run(words)
            }
            Tool::OuterWrapper => {
                let inner = words.first().and_then(|first| Tool::named(first.as_ref()));
                if let Some(inner) = inner {
                    return inner.run(words[1..].to_vec());
                }
                let mut launch = Plan::read()?.outer_wrapper.unwrap_or_default();
                launch.add(words);
                exit_code(&mut launch.command())
            }
            Tool::Runner => report(Call::MutagenTest, words),
            Tool::Rustdoc => {
                let arguments = argfile::expand(&words)?;
                if arguments
                    .iter()
                    .any(|argument| argument == "--test-run-directory")
                {
                    return report(
                        Call::MutagenRustdoc,
                        arguments.into_iter().map(Into::into).collect(),
                    );
                }
                // A build script is asking.
                exit_code(Command::new(Plan::read()?.rustdoc).args(words))
            }
            Tool::DoctestKeeper => doctests::keep(words.last().map(AsRef::as_ref)),
        }
    }
}

/// The directory that holds every tool.
pub struct Tools(pub PathBuf);

impl Tools {
    pub fn install(directory: PathBuf) -> Result<Tools> {
        let tools = Tools(directory);
        // macOS gives the symbolic link by which the program was started, if it was.
        let program = env::current_exe().and_then(files::canonical);
        let mut program = program.cannot("find", "this program")?;
        // At most the first has to be copied from another file system.
        for tool in Tool::ALL {
            files::link_or_copy(&program, &tools.path(tool))?;
            program = tools.path(tool);
        }
        Ok(tools)
    }

    pub fn path(&self, tool: Tool) -> PathBuf {
        self.0
            .join(tool.name())
            .with_extension(env::consts::EXE_EXTENSION)
    }
}

pub fn exit_code(command: &mut Command) -> Result<i32> {
    let status = command.status().cannot("run", command.get_program())?;
    Ok(status.code().unwrap_or(1))
}

/// Runs nothing, and says exactly how cargo would have run it.
fn report(kind: fn(Launch) -> Call, words: Vec<OsString>) -> Result<i32> {
    let directory = env::current_dir().cannot("find", "the working directory")?;
    let variables = env::vars_os()
        .map(|(name, value)| (name, Some(value)))
        .collect();
    let call = kind(Launch {
        words,
        variables,
        directory,
    });
    println!(
        "\n{}",
        serde_json::to_string(&call).cannot("describe", "a test")?
    );
    Ok(0)
}
