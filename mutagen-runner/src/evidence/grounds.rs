//! The things that a fact can depend on, each as it was when the fact was learnt.

use crate::sandbox::protocol::Look;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::OsString;

/// Each number is a digest.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Ground {
    /// A function that ran, with its name.
    Body(u64, String),
    /// The guards that were in a body, or with `None` outside all bodies. A recording knows of no others.
    Guards(Option<u64>, u64),
    /// A file that was looked at. Its path is absolute, or from the workspace root.
    File(OsString, Look, u64),
    /// What cannot be seen being used.
    Context(Scope, Parts),
}

pub type Parts = BTreeMap<Change, u64>;

/// A suite is known by its name, and a crate's doctests together by the crate's.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Scope {
    /// All that is compiled into a suite but the bodies with probes, and how it is run.
    Suite(String),
    /// Which tests it has.
    Tests(String),
    /// Its bodies with probes.
    Bodies(String),
    /// What another program could use: the workspace's other crates, and any variable.
    Programs,
    /// Every file of the repository.
    Files,
}

/// Something that can change, as the user would name it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Change {
    Settings,
    Variable(String),
    File(String),
    /// What is outside the functions of this file.
    Declarations(String),
    Function(String),
    /// Flags, dependencies and what build scripts make.
    Build,
    Tests,
    Mutants,
}
