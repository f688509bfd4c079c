use super::prelude::*;

pub const OPERATOR: Operator = Operator {
    name: "jump",
    family: "branches",
    planted: Planted::ByDefault,
    about: "`break` for `continue`, and the reverse",
    example: ("continue", "break"),
    advice: "Add a case where the loop has more to do after this `{site}`.",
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

table! {
    "loop { if a { continue } break }" => ["continue → break", "break → continue"],
    "loop { break a }" => [],
}
