use super::prelude::*;

pub const OPERATOR: Operator = Operator {
    name: "float",
    family: "literals",
    planted: Planted::ByDefault,
    about: "a float plus one, or zero where one more is no more",
    example: ("0.5", "1.5"),
    advice: "Add a case that tells `{site}` from `{replacement}` in this comparison.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let Some(Lit::Float(literal)) = site.literal() else {
        return vec![];
    };
    let Ok(value) = literal.base10_parse::<f64>() else {
        return vec![];
    };
    // Past this, an `f32` cannot hold one more.
    let new = if value < f64::from(1 << 23) {
        value + 1.0
    } else {
        0.0
    };
    vec![Mutation::literal(
        edit!(literal => format!("{new:?}{}", literal.suffix())),
    )]
}

table! {
    "g(0.5, 2.0f32, 8388607.0, 8388608.0)" => [
        "0.5 → 1.5",
        "2.0f32 → 3.0f32",
        "8388607.0 → 8388608.0",
        "8388608.0 → 0.0",
    ],
}
