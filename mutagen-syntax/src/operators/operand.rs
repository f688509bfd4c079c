use super::prelude::*;

pub const OPERATOR: Operator = Operator {
    name: "operand",
    family: "branches",
    planted: Planted::ByDefault,
    about: "one side of `&&` or `||` made to decide nothing",
    example: ("a && b", "a && true"),
    advice: "Add a case that `{site}` alone decides.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let (Some(side), Some(Node::Expr(whole @ Expr::Binary(chain)))) = (site.expr(), site.parent)
    else {
        return vec![];
    };
    let joint = shape::symbol(&chain.op);
    // A test at the boundary of such a comparison is one that this side decides.
    let (neutral, with_boundary) = match joint.as_str() {
        // Each link of a `let` chain is a condition.
        _ if shape::has_let(whole) => return vec![],
        "&&" => (true, ["<", ">"]),
        "||" => (false, ["<=", ">="]),
        _ => return vec![],
    };
    let is_covered = |own: String| own == joint || with_boundary.contains(&own.as_str());
    match side {
        Expr::Binary(side) if is_covered(shape::symbol(&side.op)) => vec![],
        // It may never give a value, and a guard that takes one would draw a warning.
        Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) | Expr::Block(_) => vec![],
        _ if shape::is_opaque_macro(side) => vec![],
        _ => Vec::from_iter(super::condition::forced(site, neutral)),
    }
}

table! {
    "a && g() && (b || c)" => [
        "a → true",
        "g() → true",
        "b || c → true",
        "b → false",
        "c → false",
    ],
    "(a < b && c <= d, a < b || c <= d)" => ["c <= d → true", "a < b → false"],
    "a || panic!() || return" => ["a → false"],
    "if let A = a && b {} (cfg!(unix) || true, a & b)" => [],
}
