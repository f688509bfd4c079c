use super::prelude::*;
use crate::edit::Piece;
use crate::tokens::Digest;
use quote::ToTokens;

pub const OPERATOR: Operator = Operator {
    name: "match_arm",
    family: "branches",
    planted: Planted::ByDefault,
    about: "a match arm deleted, where a wildcard follows",
    example: ("0 => a, _ => b", "_ => b"),
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let Node::Arm(arm, Some(catch_all)) = site.node else {
        return vec![];
    };
    // An arm with a guard is deleted by forcing that guard false.
    if matches!(arm.pat, syn::Pat::Guard(_))
        || Digest::EMPTY.code(&arm.body) == Digest::EMPTY.code(&catch_all.body)
    {
        return vec![];
    }
    // The arm may be all that gives the match its type, as `Some(x)` does beside `None`.
    let may_fix_the_type = matches!(
        site.role,
        Role::Value | Role::Receiver | Role::Operand(..) | Role::Iterable
    );
    let edit = match may_fix_the_type || site.function.may_fix_a_type(arm) {
        true => edit!(arm.pat => Piece::Code(arm.pat.to_token_stream()), " if false"),
        false => edit!(arm =>),
    };
    // Under a guard, what the pattern borrows stays borrowed in the later arms.
    let tier = if syntax::binds_a_variable(&arm.pat) {
        Tier::Flow
    } else {
        Tier::Safe
    };
    vec![Mutation::new(edit, Guard::Skip, tier).labelled("")]
}
