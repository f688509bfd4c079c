use super::prelude::*;
use crate::edit::Piece;
use crate::noise;
use crate::site::Alternatives;
use quote::ToTokens;

pub const OPERATOR: Operator = Operator {
    name: "empty_branch",
    family: "branches",
    planted: Planted::ByDefault,
    about: "the body of an `if` or `else` emptied",
    example: ("else { a(); b(); }", "else {}"),
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let Node::Branch(block, alternatives) = site.node else {
        return vec![];
    };
    // One statement under a plain `if` already has two mutants that do the same: its deletion, and `if false`.
    let least = if alternatives == Alternatives::OnlyCondition {
        2
    } else {
        1
    };
    if !site.role.is_unit() || block.stmts.len() < least || noise::is_only_noise(block, site.orders)
    {
        return vec![];
    }
    let edit = match site.function.may_fix_a_type(block) {
        true => edit!(block => "{ if false ", Piece::Code(block.to_token_stream()), " }"),
        false => edit!(block => "{}"),
    };
    vec![Mutation::new(edit, Guard::Skip, Tier::Flow).labelled("")]
}
