use super::prelude::*;
use crate::model::edit::Piece;
use crate::tokens::{self, Digest};
use quote::ToTokens;

pub const OPERATOR: Operator = Operator {
    name: "match_arm",
    family: "branches",
    planted: Planted::ByDefault,
    about: "a match arm deleted, where a wildcard follows",
    example: ("0 => a, _ => b", "_ => b"),
    advice: "Assert on a case where this arm and the wildcard differ.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let Node::Arm(arm, Some(catch_all)) = site.node else {
        return vec![];
    };
    // An arm with a guard is deleted by forcing that guard false.
    if matches!(arm.pat, syn::Pat::Guard(_)) || is_same(&arm.body, &catch_all.body) {
        return vec![];
    }
    // The arm may be all that gives the match its type, as `Some(x)` does beside `None`.
    let may_fix_the_type = matches!(
        site.role,
        Role::Value | Role::Predicate | Role::Receiver | Role::Operand(..) | Role::Iterable
    );
    let edit = match may_fix_the_type || site.function.may_fix_a_type(arm) {
        true => edit!(arm.pat => Piece::Code(arm.pat.to_token_stream()), " if false"),
        false => edit!(arm =>),
    };
    // Under a guard, what the pattern borrows stays borrowed in the later arms.
    let tier = if shape::binds_a_variable(&arm.pat) {
        Tier::Flow
    } else {
        Tier::Safe
    };
    vec![Mutation::new(edit, Guard::Skip, tier).labelled("")]
}

/// Apart from layout. A digest leaves out bars, so their places are compared too.
fn is_same(one: &Expr, other: &Expr) -> bool {
    let words_and_bars = |code: &Expr| {
        let trees = tokens::flatten(code.to_token_stream()).into_iter();
        let leaves = trees.filter(|tree| !matches!(tree, proc_macro2::TokenTree::Group(_)));
        let texts = leaves.map(|tree| tree.to_string());
        texts
            .filter(|text| text != "," && text != ";")
            .collect::<Vec<_>>()
    };
    Digest::EMPTY.code(one) == Digest::EMPTY.code(other)
        && words_and_bars(one) == words_and_bars(other)
}

table! {
    "match a { 0 => b, 1 => c, _ => c }" => ["0 => b, →"],
    "match a { 0 => b, other => c }" => ["0 => b, →"],
    "let x = match a { 0 => b, _ => c };" => ["0 → 0 if false"],
    "match a { A => f |= b, _ => f = b }" => ["A => f |= b, →"],
    "match a { A => g(b)[c], _ => g(b[c]) }" => ["A => g(b)[c], →"],
    "match a { A => { g(b,) } _ => g(b) }" => [],
    "match a { 0 if b => c, _ => d }" => [],
    "match a { 0 => b, None => c, x @ 1 => d, #[cfg(unix)] _ => e }" => [],
}
