use super::prelude::*;

pub const OPERATOR: Operator = Operator {
    name: "logic",
    family: "operators",
    planted: Planted::ByDefault,
    about: "`&&` for `||`, and the reverse",
    example: ("a && b", "a || b"),
    advice: "Add a case where only one side of `{site}` is true.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let Some(expr @ Expr::Binary(binary)) = site.expr() else {
        return vec![];
    };
    let new = match binary.op {
        syn::BinOp::And(_) if !shape::has_let(expr) => "||",
        syn::BinOp::Or(_) => "&&",
        _ => return vec![],
    };
    let tier = if shape::assigns(expr) {
        Tier::Flow
    } else {
        Tier::Safe
    };
    vec![Mutation::new(site.operator_edit(binary, new), Guard::Logic, tier).labelled(new)]
}

table! {
    "a && b" => ["&& → ||"],
    "a || b && c" => ["a || b && c → a && (b && c)", "b && c → (b || c)"],
    "if let A = a && b {}" => [],
}
