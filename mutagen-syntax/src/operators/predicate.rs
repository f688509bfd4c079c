use super::prelude::*;
use syn::BinOp;

pub const OPERATOR: Operator = Operator {
    name: "predicate",
    family: "branches",
    planted: Planted::ByDefault,
    about: "the closure of `filter`, `any` or their like, or an equality that is a value, forced",
    example: ("v.filter(|x| x.is_new())", "v.filter(|x| true)"),
    advice: "Assert on a case where `{site}` is not `{replacement}`.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let is_test = match (site.expr(), site.role, site.parent) {
        (_, Role::Predicate, _) => true,
        // `body` makes the same edits.
        (_, Role::Result, _) if site.function.is_one_expression => false,
        // It is forced as an operand, or as a part of a condition.
        (.., Some(Node::Expr(Expr::Binary(_) | Expr::Unary(_)))) => false,
        // An ordering has the mutant at its boundary, which is harder to detect.
        (Some(Expr::Binary(test)), Role::Value | Role::Result, _) => {
            matches!(test.op, BinOp::Eq(_) | BinOp::Ne(_))
        }
        _ => false,
    };
    let values = [true, false].into_iter().filter(|_| is_test);
    let forced = values.filter_map(|value| super::condition::forced(site, value));
    // A method of that name may want something other than a `bool`.
    let checked = |mutation: Mutation| Mutation {
        tier: mutation.tier.max(Tier::Checked),
        ..mutation
    };
    forced.map(checked).collect()
}

table! {
    "v.filter(|x| g(x)).map(|x| h(x))" => ["g(x) → true", "g(x) → false"],
    "v.any(|x| { g(); x })" => ["{ g(); x } → true", "{ g(); x } → false"],
    "v.all(|x| x == a)" => ["x == a → true", "x == a → false"],
    "a = b == c; g(d < e)" => ["b == c → true", "b == c → false"],
    "fn f() -> bool { g(); a != b }" => ["a != b → true", "a != b → false"],
    "fn f() -> bool { a == b }" => [],
    "if a == b {} g(!(a == b), c && (a == b), a == b || c)" => [],
    "v.filter(g).find(|x| -> bool { x }).all(|_| true)" => [],
}
