//! The catalogue. An operator is one file here, and one line in [`ALL`].

use crate::mutation::Mutation;
use crate::site::Site;

pub struct Operator {
    /// Goes into ids, so it never changes.
    pub name: &'static str,
    pub family: &'static str,
    pub planted: Planted,
    pub about: &'static str,
    /// Before and after.
    pub example: (&'static str, &'static str),
    pub find: fn(&Site) -> Vec<Mutation>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Planted {
    ByDefault,
    /// It has so many mutants that they would drown the rest.
    OnRequest,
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
mod parameter;
mod range;
mod regex;
mod return_value;
mod some_to_none;
mod string;
mod swallowed_error;
mod swapped_call;
mod unary;
mod unwrapped_error;
mod variable;

/// Where two make the same edit, the one that comes first at a node keeps it.
pub const ALL: &[Operator] = &[
    arithmetic::OPERATOR,
    bitwise::OPERATOR,
    comparison::OPERATOR,
    logic::OPERATOR,
    unary::OPERATOR,
    condition::OPERATOR,
    empty_branch::OPERATOR,
    match_arm::OPERATOR,
    jump::OPERATOR,
    swapped_call::OPERATOR,
    dropped_call::OPERATOR,
    deletion::OPERATOR,
    omitted_field::OPERATOR,
    integer::OPERATOR,
    float::OPERATOR,
    boolean::OPERATOR,
    character::OPERATOR,
    string::OPERATOR,
    format_text::OPERATOR,
    range::OPERATOR,
    body::OPERATOR,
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
    pub(super) use crate::mutation::{Evidence, Guard, Mutation, Tier};
    pub(super) use crate::site::{Node, Role, Site};
    pub(super) use crate::syntax::{self, peel};
    pub(super) use syn::{Expr, Lit};
}
