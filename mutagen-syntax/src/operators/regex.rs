use super::prelude::*;

pub const OPERATOR: Operator = Operator {
    name: "regex",
    family: "regex",
    planted: Planted::ByDefault,
    about: "an anchor, quantifier or class changed in a regex constructor's pattern",
    example: (r#"Regex::new("^a+")"#, r#"Regex::new("^a*")"#),
    advice: "Add a text that only one of `{site}` and `{replacement}` matches.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let (Some(Lit::Str(literal)), Role::Regex) = (site.literal(), site.role) else {
        return vec![];
    };
    let mutant = |pattern: String| {
        Mutation::literal(edit!(literal => super::string::respell(&pattern, literal)))
    };
    variants(&literal.value()).into_iter().map(mutant).collect()
}

fn variants(pattern: &str) -> Vec<String> {
    // With `x` a pattern has comments, and without `u` a negated class is no longer valid text.
    let flags = pattern
        .split("(?")
        .skip(1)
        .filter_map(|rest| rest.split([')', ':']).next());
    if flags
        .filter(|flags| flags.chars().all(|flag| "imsRUux-".contains(flag)))
        .any(|flags| flags.contains(['x', 'u']))
    {
        return vec![];
    }
    let (mut variants, mut rest, mut can_repeat) = (Vec::new(), pattern, false);
    while !rest.is_empty() {
        let (before, (token, after)) = (
            &pattern[..pattern.len() - rest.len()],
            rest.split_at(token_length(rest)),
        );
        let is_quantifier = token.starts_with(['*', '+', '?', '{']);
        let is_repeated = after.starts_with(['*', '+', '?', '{']);
        let new = match token {
            "^" | "$" | r"\A" | r"\z" | r"\b" if !is_repeated => Some(String::new()),
            "+" if can_repeat => Some("*".into()),
            "*" if can_repeat => Some("+".into()),
            "?" if can_repeat && !is_repeated => Some(String::new()),
            r"\d" | r"\s" | r"\w" => Some(token.to_uppercase()),
            r"\D" | r"\S" | r"\W" => Some(token.to_lowercase()),
            _ if token.starts_with('{') => one_more(token),
            _ if token.starts_with("[^") => (!token.starts_with("[^^")
                && !token.starts_with("[^:"))
            .then(|| token.replacen('^', "", 1)),
            _ => token
                .strip_prefix('[')
                .map(|members| format!("[^{members}")),
        };
        variants.extend(new.map(|new| [before, &new, after].concat()));
        (rest, can_repeat) = (after, !is_quantifier && !token.starts_with(['(', '|']));
    }
    variants
}

/// The length of the escape, class, counted repetition, group opening or character that `pattern` begins with.
fn token_length(pattern: &str) -> usize {
    let through = |ends: &[char]| pattern.find(ends).map_or(pattern.len(), |end| end + 1);
    let characters = |count: usize| pattern.chars().take(count).map(char::len_utf8).sum();
    match pattern.as_bytes() {
        [b'\\', b'p' | b'P' | b'x' | b'u' | b'U' | b'b', b'{', ..] | [b'{', ..] => through(&['}']),
        [b'\\', ..] => characters(2),
        [b'(', b'?', ..] => through(&[':', ')', '>', '=', '!']),
        [b'[', ..] => {
            // A bracket straight after the opening is a member.
            let mut length = ["[^]", "[]", "[^", "["]
                .iter()
                .find(|opening| pattern.starts_with(**opening))
                .map_or(1, |opening| opening.len());
            while let Some(next) = pattern[length..].chars().next().filter(|&next| next != ']') {
                length += if matches!(next, '[' | '\\') {
                    token_length(&pattern[length..])
                } else {
                    next.len_utf8()
                };
            }
            pattern.len().min(length + 1)
        }
        _ => characters(1),
    }
}

/// `{3}` becomes `{4}`, and `{1,3}` becomes `{1,4}`.
fn one_more(repetition: &str) -> Option<String> {
    let end = repetition.rfind(|digit: char| digit.is_ascii_digit())? + 1;
    let start = repetition[..end]
        .trim_end_matches(|digit: char| digit.is_ascii_digit())
        .len();
    let count = repetition[start..end].parse::<u32>().ok()?.checked_add(1)?;
    Some(format!(
        "{}{count}{}",
        &repetition[..start],
        &repetition[end..]
    ))
}

table! {
    r#"g(Regex::new("^a"), RegexSet::new([r"b+"]), Text::new("^c"))"# => [
        r#""^a" → "a""#,
        r#"r"b+" → r"b*""#,
    ],
    r#"Regex::new(r"a?\W[^b]")"# => [
        r#"r"a?\W[^b]" → r"a\W[^b]""#,
        r#"r"a?\W[^b]" → r"a?\w[^b]""#,
        r#"r"a?\W[^b]" → r"a?\W[b]""#,
    ],
}

#[cfg(test)]
mod tests {
    use super::variants;

    #[test]
    fn anchors_quantifiers_and_classes_each_change_alone() {
        assert_eq!(
            variants(r"^\d+[a-z]{2}$"),
            [
                r"\d+[a-z]{2}$",
                r"^\D+[a-z]{2}$",
                r"^\d*[a-z]{2}$",
                r"^\d+[^a-z]{2}$",
                r"^\d+[a-z]{3}$",
                r"^\d+[a-z]{2}"
            ]
        );
    }

    #[test]
    fn escapes_flags_lazy_marks_and_class_members_are_not_operators() {
        assert_eq!(
            variants(r"(?i)\+\p{L}(?:a*?)[]+[:alpha:]]"),
            [
                r"(?i)\+\p{L}(?:a+?)[]+[:alpha:]]",
                r"(?i)\+\p{L}(?:a*?)[^]+[:alpha:]]"
            ]
        );
        assert!(variants(r"(?-u)\d").is_empty());
    }
}
