use super::prelude::*;
use crate::tokens::Extent;

pub const OPERATOR: Operator = Operator {
    name: "comparison",
    family: "operators",
    planted: Planted::ByDefault,
    about: "a comparison negated, or its boundary moved",
    example: ("a >= b", "a > b"),
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let Some(Expr::Binary(binary)) = site.expr() else {
        return vec![];
    };
    let negation = |new: &str| {
        Mutation::new(edit!(binary.op => new), Guard::Negate, Tier::Safe).giving(Evidence::Proof)
    };
    let ordering = |new| Mutation {
        sides: Some((Extent::of(&binary.left), Extent::of(&binary.right))),
        ..Mutation::new(
            site.operator_edit(binary, new),
            Guard::Compare(new),
            Tier::Safe,
        )
        .giving(Evidence::Proof)
        .labelled(new)
    };
    let (boundary, opposite) = match syntax::symbol(&binary.op).as_str() {
        "==" => return vec![negation("!=")],
        "!=" => return vec![negation("==")],
        "<" => ("<=", ">="),
        "<=" => ("<", ">"),
        ">" => (">=", "<="),
        ">=" => (">", "<"),
        _ => return vec![],
    };
    vec![ordering(boundary), ordering(opposite)]
}
