use super::prelude::*;

pub const OPERATOR: Operator = Operator {
    name: "condition",
    family: "branches",
    planted: Planted::ByDefault,
    about: "the condition of an `if`, `while` or match guard forced",
    example: ("if a < b", "if true"),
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
        .filter(|expr| !values.is_empty() && !syntax::has_let(expr) && !is_fixed(expr))
    else {
        return vec![];
    };
    let tier = if syntax::assigns(condition) {
        Tier::Flow
    } else {
        Tier::Safe
    };
    let evidence = if syntax::is_pure(condition) {
        Evidence::Proof
    } else {
        Evidence::Values
    };
    let forced = |&value: &bool| {
        let edit = match site.function.may_fix_a_type(condition) {
            true => {
                edit!(condition => if value { "(true || " } else { "(false && (" }, condition, if value { ")" } else { "))" })
            }
            false => edit!(condition => value.to_string()),
        };
        Mutation::new(edit, Guard::Force(value), tier)
            .giving(evidence)
            .labelled(value.to_string())
    };
    values.iter().map(forced).collect()
}
