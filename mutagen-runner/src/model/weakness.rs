//! What `cargo mutagen tests` finds.

use crate::model::source::Position;
use serde::{Deserialize, Serialize};

/// The gravest comes first. A test has only the gravest that holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Weakness {
    DetectsNothing,
    /// It detects only mutants that hang, crash or panic outside the tests' own code.
    OnlyCrashes,
    /// Another test detects each mutant that it does.
    NothingAlone,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct WeakTest {
    pub kind: Weakness,
    pub file: String,
    #[serde(flatten)]
    pub at: Position,
    pub name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TestFindings {
    /// How many tests reach the chosen code.
    pub reaching: usize,
    pub weak: Vec<WeakTest>,
    /// The tests of which it is not known what each detects by itself.
    pub unsure: Vec<String>,
}
