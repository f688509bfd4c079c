use super::prelude::*;

pub const OPERATOR: Operator = Operator {
    name: "condition",
    family: "branches",
    planted: Planted::ByDefault,
    about: "the condition of an `if`, `while` or match guard forced",
    example: ("if a < b", "if true"),
    advice: "Assert on a case where `{site}` is not `{replacement}`.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let values: &[bool] = match site.role {
        Role::Condition => &[true, false],
        // `while true` could only hang, which says nothing about the tests.
        Role::LoopCondition => &[false],
        _ => &[],
    };
    values
        .iter()
        .filter_map(|&value| forced(site, value))
        .collect()
}

/// The mutant that holds the site at this value, unless it is fixed already.
pub fn forced(site: &Site, value: bool) -> Option<Mutation> {
    let is_fixed = |condition: &Expr| match condition {
        Expr::Macro(call) => call.mac.path.is_ident("cfg"),
        _ => matches!(condition, Expr::Lit(_)),
    };
    let condition = site
        .expr()
        .filter(|expr| !shape::has_let(expr) && !is_fixed(expr))?;
    let tier = match shape::assigns(condition) {
        true => Tier::Flow,
        false => Tier::Safe,
    };
    let evidence = match shape::is_pure(condition) {
        true => Evidence::Proof,
        false => Evidence::Values,
    };
    let edit = match (site.function.may_fix_a_type(condition), value) {
        (true, true) => edit!(condition => "(true || ", condition, ")"),
        (true, false) => edit!(condition => "(false && (", condition, "))"),
        (false, _) => edit!(condition => value.to_string()),
    };
    let mutation = Mutation::new(edit, Guard::Force(value), tier).giving(evidence);
    Some(
        mutation
            .probing(Probe::Forced(value))
            .labelled(value.to_string()),
    )
}

table! {
    "if a { g() }" => ["a → true", "a → false"],
    "while a { g() }" => ["a → false"],
    "while a { break }" => ["a → true", "a → false"],
    "match x { 0 if a => g() }" => ["a → true", "a → false"],
    "if let Some(x) = o && a { g() }" => ["a → true", "a → false"],
    "let v = Vec::new(); while v.is(a) {}" => ["v.is(a) → (false && (v.is(a)))"],
    "let v = Vec::new(); if v.a {}" => ["v.a → (true || v.a)", "v.a → (false && (v.a))"],
    "if cfg!(unix) {} else if true {}" => [],
}
