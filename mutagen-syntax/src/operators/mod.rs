//! The catalogue. An operator is one file here, and one line in [`ALL`].

use crate::mutation::Mutation;
use crate::protocol::OperatorChoice;
use crate::site::Site;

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

/// The test of an operator: pieces of code, each with every edit that the operator makes to it.
macro_rules! table {
    ($($code:literal => [$($edit:literal),* $(,)?],)*) => {
        #[test]
        fn table() {
            crate::testing::assert_edits(OPERATOR.name, &[$(($code, &[$($edit),*])),*]);
        }
    };
}

mod argument_order;
mod arithmetic;
mod bitwise;
mod body;
mod boolean;
mod branch_result;
mod character;
mod comparison;
mod condition;
mod deletion;
mod dropped_call;
mod empty_branch;
mod float;
mod format_text;
mod integer;
mod jump;
mod logic;
mod match_arm;
mod omitted_field;
mod operand;
mod panic;
mod parameter;
mod pattern;
mod predicate;
mod range;
mod regex;
mod return_value;
mod some_to_none;
mod string;
mod swallowed_error;
mod swapped_call;
mod unary;
mod unchecked;
mod unwrapped_error;
mod variable;
mod variant;

/// Where two make the same edit, the one that comes first at a node keeps it.
pub const ALL: &[Operator] = &[
    arithmetic::OPERATOR,
    bitwise::OPERATOR,
    comparison::OPERATOR,
    logic::OPERATOR,
    unary::OPERATOR,
    condition::OPERATOR,
    operand::OPERATOR,
    predicate::OPERATOR,
    empty_branch::OPERATOR,
    match_arm::OPERATOR,
    pattern::OPERATOR,
    jump::OPERATOR,
    swapped_call::OPERATOR,
    dropped_call::OPERATOR,
    unchecked::OPERATOR,
    deletion::OPERATOR,
    omitted_field::OPERATOR,
    integer::OPERATOR,
    float::OPERATOR,
    boolean::OPERATOR,
    character::OPERATOR,
    string::OPERATOR,
    format_text::OPERATOR,
    variant::OPERATOR,
    range::OPERATOR,
    body::OPERATOR,
    panic::OPERATOR,
    branch_result::OPERATOR,
    some_to_none::OPERATOR,
    swallowed_error::OPERATOR,
    unwrapped_error::OPERATOR,
    regex::OPERATOR,
    parameter::OPERATOR,
    return_value::OPERATOR,
    variable::OPERATOR,
    argument_order::OPERATOR,
];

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

/// Every name that `only` and `except` take.
pub fn describe_names() -> String {
    let families = ALL
        .chunk_by(|one, next| one.family == next.family)
        .map(|family| {
            let names: Vec<_> = family.iter().map(|operator| operator.name).collect();
            format!("\n  {}: {}", family[0].family, names.join(", "))
        });
    format!("a family or an operator{}", families.collect::<String>())
}

/// What every operator's file imports.
mod prelude {
    pub(super) use super::{Operator, Planted};
    pub(super) use crate::edit::edit;
    pub(super) use crate::mutation::{Guard, Mutation, Series, Tier};
    pub(super) use crate::protocol::{Evidence, Probe};
    pub(super) use crate::shape::{self, peel};
    pub(super) use crate::site::{Node, Role, Site};
    pub(super) use syn::{Expr, Lit};
}

#[test]
fn every_operator_is_described_and_has_an_example_that_changes_something() {
    for operator in ALL {
        let Operator {
            name,
            family,
            about,
            advice,
            example: (before, after),
            ..
        } = operator;
        assert!(
            [name, family, about, advice, before]
                .iter()
                .all(|text| !text.is_empty()),
            "{name}"
        );
        assert_eq!(after.is_empty(), *name == "deletion", "{name}");
        assert_ne!(before, after);
        let is_opt_in = ["inputs_outputs", "variables"].contains(family);
        assert_eq!(operator.planted == Planted::OnRequest, is_opt_in, "{name}");
    }
}
