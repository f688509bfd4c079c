use super::prelude::*;

pub const OPERATOR: Operator = Operator {
    name: "jump",
    family: "branches",
    planted: Planted::ByDefault,
    about: "`break` for `continue`, and the reverse",
    example: ("continue", "break"),
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let edit = match site.expr() {
        Some(Expr::Break(jump)) if jump.expr.is_none() => edit!(jump.break_token => "continue"),
        Some(Expr::Continue(jump)) => edit!(jump.continue_token => "break"),
        _ => return vec![],
    };
    vec![Mutation::new(edit, Guard::Replace, Tier::Flow)]
}
