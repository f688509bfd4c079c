use super::prelude::*;
use crate::tokens::Extent;

pub const OPERATOR: Operator = Operator {
    name: "comparison",
    family: "operators",
    planted: Planted::ByDefault,
    about: "a comparison negated, or its boundary moved",
    example: ("a >= b", "a > b"),
    advice: "Assert on a case that `{site}` decides.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let Some(Expr::Binary(binary)) = site.expr() else {
        return vec![];
    };
    let negation = |new: &str| {
        Mutation::new(edit!(binary.op => new), Guard::Negate, Tier::Safe).giving(Evidence::Proof)
    };
    let ordering = |new| {
        let [left, right] = [&binary.left, &binary.right].map(|side| Extent::of(side).region());
        let edit = site.operator_edit(binary, new);
        Mutation::new(edit, Guard::Compare(new), Tier::Safe)
            .giving(Evidence::Proof)
            .probing(Probe::Sides((left, right)))
            .labelled(new)
    };
    let (boundary, opposite) = match shape::symbol(&binary.op).as_str() {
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

table! {
    "a == b" => ["== → !="],
    "a != b" => ["!= → =="],
    "a < b" => ["< → <=", "< → >="],
    "a <= b" => ["<= → <", "<= → >"],
    "a > b" => ["> → >=", "> → <="],
    "a + b as u8 >= c" => [">= → >", "a + b as u8 >= c → (a + b as u8) < c"],
    "a + b" => [],
}
