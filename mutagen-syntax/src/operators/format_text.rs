use super::prelude::*;
use std::ops::Range;

pub const OPERATOR: Operator = Operator {
    name: "format_text",
    family: "literals",
    planted: Planted::ByDefault,
    about: "a piece of the text in `format!`, `write!` or `print!` removed",
    example: (r#"format!("[{x}]")"#, r#"format!("{x}]")"#),
    advice: "Assert on the whole text of `{site}`.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let Some(Expr::Macro(call)) = site.expr() else {
        return vec![];
    };
    let position = match shape::std_macro(&call.mac).as_deref() {
        Some("write" | "writeln") => 1,
        Some("format" | "print" | "println" | "eprint" | "eprintln") => 0,
        _ => return vec![],
    };
    let argument =
        shape::macro_arguments(&call.mac).and_then(|arguments| arguments.into_iter().nth(position));
    let Some(Expr::Lit(syn::ExprLit {
        lit: Lit::Str(literal),
        ..
    })) = argument
    else {
        return vec![];
    };
    let format = literal.value();
    let without = |text: Range<usize>| {
        let shorter = [&format[..text.start], &format[text.end..]].concat();
        Mutation::literal(edit!(literal => super::string::respell(&shorter, &literal)))
    };
    texts(&format).into_iter().map(without).collect()
}

/// The runs of text between placeholders.
fn texts(format: &str) -> Vec<Range<usize>> {
    let (mut texts, mut start, mut at) = (Vec::new(), 0, 0);
    while let Some(open) = format[at..].find('{').map(|offset| at + offset) {
        if format[open..].starts_with("{{") {
            at = open + 2;
            continue;
        }
        texts.push(start..open);
        // A fill character may be a brace, as in `{:}<5}`.
        let is_end = |&(offset, _): &(usize, &str)| {
            !(format[..open + offset].ends_with(':')
                && format[open + offset + 1..].starts_with(['<', '^', '>']))
        };
        at = format[open..]
            .match_indices('}')
            .find(is_end)
            .map_or(format.len(), |(offset, _)| open + offset + 1);
        start = at;
    }
    texts.push(start..format.len());
    texts.retain(|text| !text.is_empty());
    texts
}

table! {
    r#"format!("[{x}]")"# => [r#""[{x}]" → "{x}]""#, r#""[{x}]" → "[{x}""#],
    r#"write!(f, r"a{}", "b")"# => [r#"r"a{}" → r"{}""#],
    r#"g(vec!["a"], format!("{x}"))"# => [],
}

#[cfg(test)]
mod tests {
    #[test]
    fn escaped_braces_are_text_and_placeholders_are_not() {
        let format = "{{é{name:>5}{}}} and {:}<3}";
        let texts: Vec<_> = super::texts(format)
            .into_iter()
            .map(|text| &format[text])
            .collect();
        assert_eq!(texts, ["{{é", "}} and "]);
    }
}
