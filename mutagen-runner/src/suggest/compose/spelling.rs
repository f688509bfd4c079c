//! The ways to write a check, from the one that reads best to the one that compiles anywhere.

use crate::suggest::engine::protocol::{Assertion, Rank};
use crate::suggest::home::Home;
use proc_macro2::{TokenStream, TokenTree};

/// What the prelude has only with `std`: a sign of its use in code, and its path.
const FROM_STD: [(&str, &str); 7] = [
    ("format!", "std::format"),
    ("vec!", "std::vec"),
    ("Vec", "std::vec::Vec"),
    ("String", "std::string::String"),
    (".to_string()", "std::string::ToString"),
    (".to_owned()", "std::borrow::ToOwned"),
    ("Box", "std::boxed::Box"),
];

/// The paths that this code needs in a crate without `std`, and does not import itself.
pub fn from_std(code: &str) -> impl Iterator<Item = &'static str> {
    let stands_alone = |sign: &str| {
        let is_in_name = |it: char| it.is_alphanumeric() || it == '_';
        let is_name = !sign.starts_with('.');
        code.match_indices(sign).any(|(at, _)| {
            let (before, after) = (&code[..at], &code[at + sign.len()..]);
            !(is_name && (before.ends_with(is_in_name) || after.starts_with(is_in_name)))
        })
    };
    let used = FROM_STD
        .into_iter()
        .filter(move |(sign, _)| stands_alone(sign) && !code.contains(&format!("::{sign};")));
    used.map(|(_, path)| path)
}

/// The code with the module's `name` for an item in place of its `path`.
pub fn with_import(code: &str, path: &str, name: &str) -> String {
    let rename = |code: String, end| code.replace(&format!("{path}{end}"), &format!("{name}{end}"));
    ["::", " ", ")", ","]
        .into_iter()
        .fold(code.to_owned(), rename)
}

pub fn is_in_alloc(path: &str) -> bool {
    FROM_STD.iter().any(|it| it.1 == path)
}

/// Whether rustc's message is about something that only `std` has.
pub fn lacks_std(message: &str) -> bool {
    let names = [
        "std",
        "alloc",
        "format",
        "vec",
        "Vec",
        "String",
        "to_string",
        "to_owned",
        "Box",
    ];
    let is_missing = ["cannot find", "undeclared", "unresolved", "no method"];
    names.iter().any(|it| message.contains(&format!("`{it}`")))
        && is_missing.iter().any(|it| message.contains(it))
}

/// `assert_eq!(x, (Side::Left, 1))` for an assertion that the `Debug` output is `(Left, 1)`.
pub fn by_value(assertion: &Assertion, home: &Home) -> Option<String> {
    let (shown, of_type) = assertion.comparable.as_ref()?;
    let subject = match assertion.text.strip_prefix("assert_eq!(format!(\"{:?}\", ") {
        Some(rest) => rest.split_once("), \"")?.0,
        None => {
            (assertion
                .text
                .strip_prefix("assert_eq!(")?
                .split_once(".to_string(), "))?
            .0
        }
    };
    let mut names = Vec::new();
    capitalised(shown.parse().ok()?, &mut names);
    let mut value = shown.clone();
    for name in names.iter().rev() {
        if ["Some", "None", "Ok", "Err"].iter().any(|it| name == it) {
            continue;
        }
        let mut words = of_type.rsplit(|it: char| !it.is_alphanumeric() && it != '_');
        let path =
            words.find_map(|it| home.constructors.get(&(it.to_owned(), name.to_string())))?;
        value.replace_range(name.span().byte_range(), path);
    }
    Some(match value.as_str() {
        _ if assertion.penalty.has(Rank::DEBUG) => {
            format!("assert!(matches!({subject}, {value}));")
        }
        "[]" => format!("assert!({subject}.is_empty());"),
        // Few collections can be compared with an array, but their slices can.
        _ if value.starts_with('[') => format!("assert_eq!({subject}[..], {value});"),
        _ => format!("assert_eq!({subject}, {value});"),
    })
}

fn capitalised(tokens: TokenStream, names: &mut Vec<proc_macro2::Ident>) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => capitalised(group.stream(), names),
            TokenTree::Ident(it) if it.to_string().starts_with(char::is_uppercase) => {
                names.push(it)
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn debug_output_becomes_a_value_if_its_names_are_known() {
        let home = Home {
            constructors: [(("Side".into(), "Left".into()), "Side::Left".into())].into(),
            ..Home::default()
        };
        let written = |shown: &str| {
            let assertion = Assertion {
                text: format!("assert_eq!(format!(\"{{:?}}\", x.unwrap()), {shown:?});"),
                comparable: Some((shown.into(), "(shop::Side, &str)".into())),
                ..Assertion::default()
            };
            by_value(&assertion, &home)
        };
        let expected = r#"assert_eq!(x.unwrap(), (Some(Side::Left), "Left"));"#;
        assert_eq!(written(r#"(Some(Left), "Left")"#).unwrap(), expected);
        assert_eq!(written("(Up, 1)"), None);
        assert_eq!(written("[1]").unwrap(), "assert_eq!(x.unwrap()[..], [1]);");
    }

    #[test]
    fn only_what_the_code_uses_is_taken_from_std() {
        let paths = Vec::from_iter(from_std("SmallVec::from(vec![1]).to_string()"));
        assert_eq!(paths, ["std::vec", "std::string::ToString"]);
        assert!(lacks_std("cannot find macro `format` in this scope"));
        assert!(!lacks_std("can't compare `Vec` with `u8`"));
    }
}
