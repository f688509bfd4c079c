use super::prelude::*;
use crate::model::edit::Piece;
use crate::model::skipping;
use quote::ToTokens;

pub const OPERATOR: Operator = Operator {
    name: "empty_branch",
    family: "branches",
    planted: Planted::ByDefault,
    about: "the body of an `if` or `else` emptied",
    example: ("else { a(); b(); }", "else {}"),
    advice: "Assert on the effect of `{site}`.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let Node::Branch(block, choice) = site.node else {
        return vec![];
    };
    // One statement under a plain `if` already has two mutants that do the same: its deletion, and `if false`.
    let is_plain = choice.else_branch.is_none() && !shape::has_let(&choice.cond);
    let least = if is_plain { 2 } else { 1 };
    if !site.role.is_unit() || block.stmts.len() < least {
        return vec![];
    }
    let edit = match site.function.may_fix_a_type(block) {
        true => edit!(block => "{ if false ", Piece::Code(block.to_token_stream()), " }"),
        false => edit!(block => "{}"),
    };
    let tier = match skipping::surely_compiles(choice, site) {
        true => Tier::Written,
        false => Tier::Flow,
    };
    vec![Mutation::new(edit, Guard::Skip, tier).labelled("")]
}

table! {
    "if a { g(); h(); }" => ["{ g(); h(); } → {}"],
    "if a { g(); } else { h(); }" => ["{ g(); } → {}", "{ h(); } → {}"],
    "if let A = a { g(); }" => ["{ g(); } → {}"],
    "let v = vec![]; if a { g(v); h(); }" => ["{ g(v); h(); } → { if false { g(v); h(); } }"],
    "if a { g(); }" => [],
    "let x = if a { g() } else { h() };" => [],
}
