//! Writes assertions that differ only in their texts as one loop over a table.

use proc_macro2::{TokenStream, TokenTree};
use std::ops::Range;

const FEWEST_ROWS: usize = 3;
pub const MOST_ROWS: usize = 12;

/// An assertion, cut at its texts.
pub struct Row<'a> {
    /// The code before each text, and after the last.
    pub shape: Vec<&'a str>,
    texts: Vec<&'a str>,
}

impl<'a> Row<'a> {
    pub fn of(code: &'a str) -> Row<'a> {
        let (mut places, mut from) = (Vec::new(), 0);
        find_texts(code.parse().unwrap_or_default(), &mut places);
        let (mut shape, mut texts) = (Vec::new(), Vec::new());
        // A format must be a literal.
        places.retain(|it| !code[..it.start].ends_with("format!("));
        for place in places {
            shape.push(&code[from..place.start]);
            from = place.end;
            texts.push(&code[place]);
        }
        shape.push(&code[from..]);
        Row { shape, texts }
    }
}

fn find_texts(tokens: TokenStream, places: &mut Vec<Range<usize>>) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => find_texts(group.stream(), places),
            TokenTree::Literal(it) if it.to_string().starts_with('"') => {
                places.push(it.span().byte_range());
            }
            _ => {}
        }
    }
}

/// `None` unless there are several assertions, each alone, and no more than two texts vary.
pub fn written(assertions: &[&str]) -> Option<String> {
    let rows = Vec::from_iter(assertions.iter().map(|it| Row::of(it)));
    let first = rows.first()?;
    let is_alike = rows.iter().all(|it| it.shape == first.shape);
    if rows.len() < FEWEST_ROWS || !is_alike || assertions[0].contains('\n') {
        return None;
    }
    let column = |at: usize| Vec::from_iter(rows.iter().map(|it| it.texts[at]));
    let varies = |at: &usize| column(*at).iter().any(|it| *it != first.texts[*at]);
    let varying = Vec::from_iter((0..first.texts.len()).filter(varies));
    let is_expected = |at: usize| {
        [");", "]);"].contains(&first.shape[at + 1]) || first.shape[at].ends_with(", Some(")
    };
    let names = match varying[..] {
        [only] if !is_expected(only) => ["input"; 2],
        [one, other] if column(one) == column(other) => ["input"; 2],
        [_, other] if is_expected(other) => ["input", "expected"],
        [_, _] => ["left", "right"],
        _ => return None,
    };
    let mut assertion = first.shape[0].to_owned();
    for (at, text) in first.texts.iter().enumerate() {
        assertion += varying
            .iter()
            .position(|it| *it == at)
            .map_or(text, |it| names[it]);
        assertion += first.shape[at + 1];
    }
    let item = |texts: [&str; 2]| match names[0] == names[1] {
        true => texts[0].to_owned(),
        false => format!("({})", texts.join(", ")),
    };
    // Otherwise a failure would not say in which row it is.
    if !varying.iter().any(|it| is_expected(*it)) {
        let start = assertion.strip_suffix(");")?;
        assertion = format!("{start}, \"{{:?}}\", {});", item(names));
    }
    let ends = [varying[0], varying[varying.len() - 1]];
    let items = Vec::from_iter(rows.iter().map(|row| item(ends.map(|it| row.texts[it]))));
    let (pattern, items) = (item(names), items.join(", "));
    Some(format!("for {pattern} in [{items}] {{\n{assertion}\n}}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(assertion: &str, rows: [[&str; 2]; 3]) -> Option<String> {
        let fill = |[one, other]: [&str; 2]| assertion.replace("$1", one).replace("$2", other);
        let all = rows.map(fill);
        written(&all.each_ref().map(String::as_str))
    }

    #[test]
    fn only_the_texts_that_vary_go_into_the_table() {
        let rows = [["é", "A"], ["\\\"", "B"], ["c", "C"]];
        assert_eq!(
            table(r#"assert!(f("$1", "same").is_err());"#, rows).unwrap(),
            "for input in [\"é\", \"\\\"\", \"c\"] {\nassert!(f(input, \"same\").is_err(), \"{:?}\", input);\n}"
        );
        let pairs = table(r#"assert_eq!(f("$1"), "$2");"#, rows).unwrap();
        assert!(
            pairs.starts_with(r#"for (input, expected) in [("é", "A"), "#),
            "{pairs}"
        );
        assert!(pairs.contains("assert_eq!(f(input), expected);"), "{pairs}");
        let same = table(r#"assert_eq!(f("$2"), "$2");"#, rows).unwrap();
        assert!(
            same.contains("[\"A\", \"B\", \"C\"] {\nassert_eq!(f(input), input);"),
            "{same}"
        );
    }

    #[test]
    fn assertions_that_differ_in_more_than_their_texts_make_no_table() {
        let rows = [["a", "1"], ["b", "2"], ["c", "3"]];
        assert_eq!(table(r#"assert_eq!(f("$1"), $2);"#, rows), None);
        assert_eq!(table(r#"assert!(f(format!("{:$2}", "$1")));"#, rows), None);
    }
}
