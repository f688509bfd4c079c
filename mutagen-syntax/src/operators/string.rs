use super::prelude::*;
use proc_macro2::Literal;

pub const OPERATOR: Operator = Operator {
    name: "string",
    family: "literals",
    planted: Planted::ByDefault,
    about: "a string emptied or filled, or a byte string changed",
    example: (r#""[""#, r#""""#),
    advice: "Add a case that tells `{site}` from `{replacement}`.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let Some(literal) = site.literal().filter(|_| !matches!(site.role, Role::Regex)) else {
        return vec![];
    };
    let new = match literal {
        Lit::Str(old) => Literal::string(if old.value().is_empty() { "xyzzy" } else { "" }),
        // Its length is part of its type.
        Lit::ByteStr(old) => match old.value().split_first() {
            Some((&first, rest)) => {
                Literal::byte_string(&[&[super::character::another(first)], rest].concat())
            }
            None => return vec![],
        },
        _ => return vec![],
    };
    vec![Mutation::literal(edit!(literal => new.to_string()))]
}

/// A string literal with this value, raw if the original is.
pub fn respell(value: &str, original: &syn::LitStr) -> String {
    let original = original.token().to_string();
    match original
        .strip_prefix('r')
        .and_then(|rest| rest.split('"').next())
    {
        Some(hashes) if !value.contains(&format!("\"{hashes}")) => {
            format!("r{hashes}\"{value}\"{hashes}")
        }
        _ => Literal::string(value).to_string(),
    }
}

table! {
    r#"g("a", "", b"az", b"")"# => [r#""a" → """#, r#""" → "xyzzy""#, r#"b"az" → b"bz""#],
    r#"Regex::new("a")"# => [],
}
