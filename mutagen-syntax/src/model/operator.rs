//! One kind of fault.

use crate::model::mutation::Mutation;
use crate::model::site::Site;
use crate::protocol::OperatorChoice;

pub struct Operator {
    /// Goes into ids, so it never changes.
    pub name: &'static str,
    pub family: &'static str,
    pub planted: Planted,
    pub about: &'static str,
    /// Before and after.
    pub example: (&'static str, &'static str),
    /// What test to write for a survivor of which only reach is known. `{site}`, `{function}` and
    /// `{replacement}` stand for their text.
    pub advice: &'static str,
    pub(crate) find: fn(&Site) -> Vec<Mutation>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Planted {
    ByDefault,
    /// It has so many mutants that they would drown the rest.
    OnRequest,
}

impl Operator {
    pub fn answers_to(&self, name: &str) -> bool {
        name == self.name || name == self.family
    }

    /// Whether all of these choices allow it. An opt-in one must be asked for by one of them.
    pub fn is_chosen_by(&self, choices: &[&OperatorChoice]) -> bool {
        let is_in = |names: &[String]| names.iter().any(|name| self.answers_to(name));
        let allows = |choice: &&OperatorChoice| {
            !is_in(&choice.except) && (choice.only.is_empty() || is_in(&choice.only))
        };
        let asks = |choice: &&OperatorChoice| is_in(&choice.only) || is_in(&choice.also);
        let is_wanted = self.planted == Planted::ByDefault || choices.iter().any(asks);
        is_wanted && choices.iter().all(allows)
    }
}
