//! Decides, from rustc's errors, which mutants to withdraw.
//!
//! Most errors stand at a mutant's landmark, and can only be its edit's fault. Any other may come
//! of a guard, or of a mutant elsewhere in the function. Then the [`suspects`] are set apart, each as
//! a plain edit in a copy of the body, and the next attempt says which of them compile. The
//! [`search`] does that for all functions at once.

mod provisos;
mod search;
mod suspects;
#[cfg(test)]
mod tests;

pub use provisos::Defaults;
pub use search::Blame;

use crate::model::mutant::MutantId;
use crate::model::source::Location;
use mutagen_syntax::protocol::{Instructions, Region, Withdrawals};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// By the function's digest.
pub type Rulings = BTreeMap<String, Ruled>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ruled {
    pub mutants: BTreeMap<MutantId, Ruling>,
    /// Why the function cannot be rewritten at all.
    pub left_alone: Option<String>,
    /// It is a `const fn` or a macro's rule that something evaluates at compile time after all.
    pub is_evaluated: bool,
}

/// Each withdrawal has rustc's message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ruling {
    /// The edit, by itself, does not compile.
    Rejected(String),
    /// The edit may compile, but not behind a guard.
    Unguardable(String),
    /// It stays, with a plainer guard.
    Unwatched,
    /// It stays, as a plain edit in a copy of its function's body.
    Apart,
}

/// One of rustc's errors or warnings.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CompilerError {
    pub code: String,
    pub message: String,
    /// All that it points at, the main one first.
    pub spots: Vec<Spot>,
}

/// A file, and a location in it.
pub type Spot = (String, Location);

/// A check of some functions, for its errors alone.
pub struct Question {
    /// They leave no mutant in the other functions.
    pub rulings: Rulings,
    /// The file and region of each.
    pub functions: Vec<(String, Region)>,
}

/// What the macro is to plant.
pub fn instructions(rules: &crate::select::rules::Rules, rulings: &Rulings) -> Instructions {
    let withdrawals = rulings
        .iter()
        .map(|(digest, ruled)| (digest.clone(), ruled.withdrawals()));
    Instructions {
        withdrawals: withdrawals.collect(),
        ..rules.instructions()
    }
}

impl Ruled {
    fn withdrawals(&self) -> Withdrawals {
        let mut withdrawals = Withdrawals {
            is_left_alone: self.left_alone.is_some(),
            is_evaluated: self.is_evaluated,
            ..Withdrawals::default()
        };
        for (MutantId(id), ruling) in &self.mutants {
            match ruling {
                Ruling::Unwatched => withdrawals.unwatched.push(id.clone()),
                Ruling::Apart if !self.is_evaluated => withdrawals.apart.push(id.clone()),
                _ => withdrawals.mutants.push(id.clone()),
            }
        }
        withdrawals
    }
}
