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
    let is_fixed = |condition: &Expr| match condition {
        Expr::Macro(call) => call.mac.path.is_ident("cfg"),
        _ => matches!(condition, Expr::Lit(_)),
    };
    let Some(condition) = site
        .expr()
        .filter(|expr| !values.is_empty() && !shape::has_let(expr) && !is_fixed(expr))
    else {
        return vec![];
    };
    let tier = if shape::assigns(condition) {
        Tier::Flow
    } else {
        Tier::Safe
    };
    let evidence = if shape::is_pure(condition) {
        Evidence::Proof
    } else {
        Evidence::Values
    };
    let forced = |&value: &bool| {
        let edit = match (site.function.may_fix_a_type(condition), value) {
            (true, true) => edit!(condition => "(true || ", condition, ")"),
            (true, false) => edit!(condition => "(false && (", condition, "))"),
            (false, _) => edit!(condition => value.to_string()),
        };
        Mutation::new(edit, Guard::Force(value), tier)
            .giving(evidence)
            .probing(Probe::Forced(value))
            .labelled(value.to_string())
    };
    values.iter().map(forced).collect()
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
