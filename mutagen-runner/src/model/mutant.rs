//! A mutant: one edit to one file.

use crate::model::source::Location;
use mutagen_syntax::protocol::{Effect, effect_of};
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};

/// Twelve hexadecimal digits that survive reformatting and edits elsewhere.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct MutantId(pub String);

impl Display for MutantId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mutant {
    pub id: MutantId,
    /// Relative to the workspace root, with `/`.
    pub file: String,
    /// The item's path within its file, such as `<Version as Display>::fmt`.
    pub function: String,
    pub operator: String,
    pub location: Location,
    pub replacement: String,
    /// How many mutants of the function, this one included, make the same change to the same tokens. Ids tell twins
    /// apart by their order, so when this number changes an id may have moved to another twin.
    pub twins: u32,
}

impl Mutant {
    /// Whether it puts a value in place of its function's whole body.
    pub fn replaces_body(&self) -> bool {
        effect_of(&self.operator) == Effect::ReplacesBody
    }

    /// `file:line:column`, which terminals and editors make a link of.
    pub fn place(&self) -> String {
        format!(
            "{}:{}:{}",
            self.file, self.location.start.line, self.location.start.column
        )
    }
}
