//! How a run ends: the exit codes, and one error type that gives both a message and a code.

use std::fmt::{self, Display};
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    /// A usage error, a fault, or a run that left a mutant unjudged.
    Fault = 1,
    /// Undetected mutants, or a score that is too low.
    Undetected = 2,
    /// The project does not build, or its tests fail with no mutant.
    BrokenProject = 4,
}

#[derive(Debug)]
pub enum Error {
    Fault(String),
    BrokenProject(String),
    /// A signal or the time limit ended the run.
    Stopped,
}

impl Error {
    pub fn exit(&self) -> Exit {
        match self {
            Error::Fault(_) | Error::Stopped => Exit::Fault,
            Error::BrokenProject(_) => Exit::BrokenProject,
        }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Fault(message) | Error::BrokenProject(message) => f.write_str(message),
            Error::Stopped => f.write_str("the run was stopped"),
        }
    }
}

/// An [`Error::Fault`] with a formatted message.
macro_rules! fault {
    ($($message:tt)*) => { $crate::model::error::Error::Fault(format!($($message)*)) };
}
pub(crate) use fault;

pub trait Context<T> {
    /// Turns a failure into "cannot ACTION PATH: CAUSE".
    fn cannot(self, action: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn cannot(self, action: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| fault!("cannot {action} {}: {cause}", path.as_ref().display()))
    }
}
