use super::prelude::*;

pub const OPERATOR: Operator = Operator {
    name: "logic",
    family: "operators",
    planted: Planted::ByDefault,
    about: "`&&` for `||`, and the reverse",
    example: ("a && b", "a || b"),
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let Some(expr @ Expr::Binary(binary)) = site.expr() else {
        return vec![];
    };
    let new = match binary.op {
        syn::BinOp::And(_) if !syntax::has_let(expr) => "||",
        syn::BinOp::Or(_) => "&&",
        _ => return vec![],
    };
    let tier = if syntax::assigns(expr) {
        Tier::Flow
    } else {
        Tier::Safe
    };
    vec![Mutation::new(site.operator_edit(binary, new), Guard::Logic, tier).labelled(new)]
}
