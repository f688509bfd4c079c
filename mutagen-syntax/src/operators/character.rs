use super::prelude::*;
use proc_macro2::Literal;

pub const OPERATOR: Operator = Operator {
    name: "character",
    family: "literals",
    planted: Planted::ByDefault,
    about: "a character or byte for another",
    example: ("'a'", "'b'"),
    advice: "Add a case that tells `{site}` from `{replacement}` in this comparison.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let Some(literal) = site.literal() else {
        return vec![];
    };
    let new = match literal {
        Lit::Char(old) => Literal::character(another(old.value().try_into().unwrap_or(0)).into()),
        Lit::Byte(old) => Literal::byte_character(another(old.value())),
        _ => return vec![],
    };
    vec![Mutation::literal(edit!(literal => new.to_string()))]
}

/// The next one, where that is easy to read in a diff.
pub fn another(old: u8) -> u8 {
    match old {
        b'0'..=b'8' | b'a'..=b'y' | b'A'..=b'Y' => old + 1,
        _ => b'x',
    }
}

table! {
    "g('a', b'8', 'z', 'x', 'é')" => [
        "'a' → 'b'",
        "b'8' → b'9'",
        "'z' → 'x'",
        "'x' → 'y'",
        "'é' → 'x'",
    ],
}
