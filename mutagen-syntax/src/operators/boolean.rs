use super::prelude::*;

pub const OPERATOR: Operator = Operator {
    name: "boolean",
    family: "literals",
    planted: Planted::ByDefault,
    about: "`true` for `false`, and the reverse",
    example: ("true", "false"),
    advice: "Assert on a case where `{site}` here decides what `{function}` does.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let Some(Lit::Bool(literal)) = site.literal() else {
        return vec![];
    };
    vec![Mutation::literal(
        edit!(literal => (!literal.value).to_string()),
    )]
}

table! {
    "g(true, false, 1)" => ["true → false", "false → true"],
}
