use super::prelude::*;

pub const OPERATOR: Operator = Operator {
    name: "unary",
    family: "operators",
    planted: Planted::ByDefault,
    about: "`!` or `-` removed",
    example: ("!done", "done"),
    advice: "Add a case that tells `{site}` from `{replacement}`.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let Some(expr @ Expr::Unary(unary)) = site.expr() else {
        return vec![];
    };
    let is_negation = matches!(unary.op, syn::UnOp::Neg(_));
    // `-0` is `0`, and `-128i8` has no positive twin.
    let is_edge = shape::integer(&unary.expr)
        .is_some_and(|value| value == 0 || super::integer::is_at_a_limit(value));
    if matches!(unary.op, syn::UnOp::Deref(_)) || is_negation && is_edge {
        return vec![];
    }
    let edit = edit!(expr => &*unary.expr);
    vec![match peel(&unary.expr) {
        Expr::Lit(_) => Mutation::literal(edit),
        // Bound to a name, it would lose its type.
        operand if shape::diverges(operand) => Mutation::new(edit, Guard::Replace, Tier::Fragile),
        _ if shape::is_signed_or_cast_literal(expr) => Mutation::checked(edit),
        _ => Mutation::new(edit, Guard::Operator(""), Tier::Primitive).giving(Evidence::Proof),
    }]
}

table! {
    "g(!a, -b, -1, *c)" => ["!a → a", "-b → b", "-1 → 1"],
    "g(-0, -128, !0)" => ["!0 → 0"],
}
