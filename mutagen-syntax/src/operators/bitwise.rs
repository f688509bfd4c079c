use super::prelude::*;

pub const OPERATOR: Operator = Operator {
    name: "bitwise",
    family: "operators",
    planted: Planted::ByDefault,
    about: "`& | ^`, shifts and their assigning forms, each for another",
    example: ("a & b", "a | b"),
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let Some(Expr::Binary(binary)) = site.expr() else {
        return vec![];
    };
    let new = match syntax::symbol(&binary.op).trim_end_matches('=') {
        "<<" | ">>" | "^" if syntax::is_number(&binary.right, 0) => return vec![],
        "&" | "^" => "|",
        "|" => "&",
        "<<" => ">>",
        ">>" => "<<",
        _ => return vec![],
    };
    let edit = match syntax::is_assigning(&binary.op) {
        true => edit!(binary.op => new, "="),
        false => site.operator_edit(binary, new),
    };
    vec![super::arithmetic::swap(binary, new, edit)]
}
