use super::prelude::*;

pub const OPERATOR: Operator = Operator {
    name: "bitwise",
    family: "operators",
    planted: Planted::ByDefault,
    about: "`& | ^`, shifts and their assigning forms, each for another",
    example: ("a & b", "a | b"),
    advice: "Assert on the result of `{site}`, in a case where `{replacement}` gives another.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let Some(Expr::Binary(binary)) = site.expr() else {
        return vec![];
    };
    let new = match shape::symbol(&binary.op).trim_end_matches('=') {
        "<<" | ">>" | "^" if shape::is_number(&binary.right, 0) => return vec![],
        "&" | "^" => "|",
        "|" => "&",
        "<<" => ">>",
        ">>" => "<<",
        _ => return vec![],
    };
    let edit = match shape::is_assigning(&binary.op) {
        true => edit!(binary.op => new, "="),
        false => site.operator_edit(binary, new),
    };
    vec![super::arithmetic::swap(binary, new, edit)]
}

table! {
    "a & b" => ["& → |"],
    "a | b" => ["| → &"],
    "a ^= b;" => ["^= → |="],
    "a << 1" => ["<< → >>"],
    "a as u8 >> b" => ["a as u8 >> b → (a as u8) << b"],
    "a & b | c" => ["a & b | c → (a & b) & c", "a & b → (a | b)"],
    "(a << 0, a >> 0, a ^ 0, a + b)" => [],
}
