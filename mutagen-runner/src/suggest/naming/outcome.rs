//! Says in a few words what an assertion expects.

use super::snake_case;
use crate::suggest::engine::protocol::{Assertion, SUBJECT};

/// Of an error's message, a test's name has so many words at most.
const MOST_WORDS: usize = 5;
const LONGEST_NUMBER: usize = 14;
/// For a look at an argument that the call has filled.
pub const WRITES: &str = "writes_the_output";
/// In an error's message, the words that a name does without, and those that begin its details.
const FILLERS: [&str; 9] = ["a", "an", "the", "is", "are", "was", "were", "there", "be"];
const JOINTS: [&str; 11] = [
    "or", "because", "while", "when", "where", "in", "at", "for", "but", "with", "after",
];
/// A comparison, and what it says if it is true and if it is false.
const COMPARISONS: [(&str, &str, &str); 6] = [
    (" == ", "is_equal", "differs"),
    (" != ", "differs", "is_equal"),
    (" < ", "is_less", "is_not_less"),
    (" <= ", "is_not_greater", "is_greater"),
    (" > ", "is_greater", "is_not_greater"),
    (" >= ", "is_not_less", "is_less"),
];

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// It is the point of the test, as with `returns_none`.
    Sharp(String),
    /// The input says more, if anything is odd about that.
    Vague(String),
}

impl Outcome {
    /// `code` has the statements before the assertion, and then what is in its hole.
    pub fn of(assertion: &Assertion, code: &str, is_compound: bool) -> Outcome {
        let (setup, subject) = code.rsplit_once('\n').unwrap_or(("", code));
        let (before, after) = assertion.text.split_once(SUBJECT).unwrap_or_default();
        let shown = assertion.comparable.as_ref().map(|it| &*it.0);
        let written = after
            .split_once(", ")
            .and_then(|it| it.1.strip_suffix(");"));
        let value = shown.or(written).unwrap_or_default();
        let (is_true, is_items) = (!before.ends_with('!'), subject.ends_with("<Vec<_>>()"));
        let comparison = COMPARISONS
            .iter()
            .find(|it| is_compound && subject.contains(it.0));
        let sharp = match after.trim_start_matches(".unwrap()") {
            _ if assertion.panic.is_some() => "panics".into(),
            _ if after.contains("err()") => failure(shown, after),
            _ if subject.contains("_err(") && value.starts_with('"') => failure(None, after),
            ");" if subject.ends_with(".is_err()") && is_true => "fails".into(),
            ");" if subject.ends_with("+ additional") => "makes_room".into(),
            ");" if subject.contains("hash_one") && !is_true => "depends_on_the_contents".into(),
            ");" => match comparison {
                Some((_, yes, no)) => if is_true { yes } else { no }.to_string(),
                None => format!("returns_{is_true}"),
            },
            ".is_ok());" => "succeeds".into(),
            ".is_none());" => "returns_none".into(),
            ".is_empty());" if is_items => "yields_nothing".into(),
            rest if rest == ".is_empty());" || ["[]", "\"\""].contains(&value) => "is_empty".into(),
            _ if before.contains("{:?}")
                && !value.contains([' ', '['])
                && variant(value).is_none() =>
            {
                return Outcome::Vague("shows_the_contents".into());
            }
            _ => match variant(value).filter(|_| !value.starts_with('[')) {
                Some(variant) => format!("returns_{}", snake_case(variant)),
                None => return Outcome::Vague(vague(value, setup, subject, after)),
            },
        };
        Outcome::Sharp(sharp)
    }

    /// Whether it needs no word on how the value was made.
    pub fn holds_for_any_value(&self) -> bool {
        let words = self.words();
        words.contains("_the_") || words == "makes_room"
    }

    pub fn words(&self) -> &str {
        let (Outcome::Sharp(words) | Outcome::Vague(words)) = self;
        words
    }
}

fn numbers(code: &str) -> Vec<&str> {
    let words = code.split(|it: char| !it.is_alphanumeric());
    words
        .filter(|it| it.starts_with(char::is_numeric))
        .collect()
}

fn vague(value: &str, setup: &str, subject: &str, after: &str) -> String {
    let is_text = value.starts_with('"') || value.starts_with("b\"");
    let is_items = subject.ends_with("<Vec<_>>()");
    let ends_in = |method: &str| subject.ends_with(&format!(".{method}()"));
    // A reference can be to what the call itself has stored.
    let stored_in = if value.starts_with('&') {
        [setup, subject]
    } else {
        [setup, ""]
    };
    let (given, expected) = (stored_in.map(numbers).concat(), numbers(value));
    let is_stored = !expected.is_empty() && expected.iter().all(|it| given.contains(it));
    match () {
        _ if ["out", "&out[..]"].contains(&subject) => WRITES,
        _ if (ends_in("len") || ends_in("count")) && value != "0" => "counts_the_items",
        _ if ends_in("next_back") || ends_in("last") => "yields_the_last_item",
        _ if ends_in("next") => "yields_the_next_item",
        _ if value.len() < LONGEST_NUMBER && value.replace('_', "").parse::<u64>().is_ok() => {
            return format!("returns_{value}");
        }
        _ if is_text && subject.contains(value) && after.contains(".to_string()") => "round_trips",
        _ if is_text && subject.contains(value) => "keeps_the_text",
        _ if subject.starts_with("format!(\"{:?}") => "shows_the_contents",
        _ if is_items => "yields_the_items",
        _ if value.starts_with('[') => "returns_the_items",
        _ if ends_in("size_hint") && expected.first() == expected.get(1) => "counts_the_items",
        _ if ends_in("size_hint") => "bounds_the_number_of_items",
        _ if is_stored && (value.starts_with('&') || value.starts_with("Some(")) => {
            "returns_the_stored_value"
        }
        _ if value.contains("UNIX_EPOCH") => "returns_the_time",
        _ if after.contains("is_some") || value.starts_with("Some(") => "returns_some",
        _ if is_text && after.contains(".to_string()") => "formats_the_value",
        _ if is_text => "returns_the_expected_text",
        _ => "returns_the_expected_value",
    }
    .into()
}

/// The first variant of one of the package's enums in a value.
fn variant(value: &str) -> Option<&str> {
    let unquoted = value.split(['"', '\'']).next()?;
    let mut words = unquoted.split(|it: char| !it.is_alphanumeric());
    let plain = [
        "Some", "None", "Ok", "Ordering", "Duration", "UNIX", "EPOCH", "MAX",
    ];
    words.find(|it| it.starts_with(char::is_uppercase) && !plain.contains(it))
}

/// By the error's variant, or else by the start of its message.
fn failure(shown: Option<&str>, assertion: &str) -> String {
    let kind = assertion.split_once("ErrorKind::").map(|it| it.1);
    let shown = shown.or(kind);
    let message = assertion
        .split('"')
        .nth(1)
        .unwrap_or_default()
        .replace("n't", "nt");
    let start = message.split([':', ',', '\'', '`', '(', '\\']).next();
    let words = (start.unwrap_or_default().split(' '))
        .take_while(|it| it.chars().all(char::is_alphabetic) && !JOINTS.contains(it))
        .filter(|it| !FILLERS.contains(it));
    let mut words = Vec::from_iter(words);
    // Part of a long message may say something else.
    if words.len() > MOST_WORDS || words.last() == Some(&"no") {
        words.clear();
    }
    while words.last().is_some_and(|it| it.len() <= 2) {
        words.pop();
    }
    match snake_case(shown.and_then(variant).unwrap_or(&words.join(" "))) {
        words if words.is_empty() => "fails".into(),
        words => format!("reports_{words}"),
    }
}

/// What a change did, from what pins the contents before and after it.
pub fn effect(before: &str, after: &str) -> &'static str {
    let items = |assertion: &str| {
        let (_, value) = assertion.split_once(", ").unwrap_or_default();
        let words = value.split(|it: char| !it.is_alphanumeric());
        let mut items = Vec::from_iter(words.filter(|it| !it.is_empty()).map(String::from));
        items.sort();
        items
    };
    let (old, new) = (items(before), items(after));
    let is_within = |some: &[String], all: &[String]| some.iter().all(|it| all.contains(it));
    match () {
        _ if new.is_empty() => "leaves_it_empty",
        _ if before == after => "keeps_the_items",
        _ if old == new => "reorders_the_items",
        _ if old.len() < new.len() && is_within(&old, &new) => "adds_items",
        _ if new.len() < old.len() && is_within(&new, &old) => "removes_items",
        _ => "replaces_items",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assertion(text: &str) -> Assertion {
        Assertion {
            text: text.replacen('X', SUBJECT, 1),
            ..Assertion::default()
        }
    }

    #[test]
    fn an_outcome_says_what_is_expected() {
        for (text, subject, expected) in [
            ("assert!(!X);", "f()", "returns_false"),
            ("assert!(!X);", "a <= b", "is_greater"),
            ("assert_eq!(X.unwrap(), 3);", "f()", "returns_3"),
            (
                "assert_eq!(X, std::cmp::Ordering::Less);",
                "f()",
                "returns_less",
            ),
            (
                r#"assert_eq!(X.to_string(), "Up");"#,
                r#"f("Up")"#,
                "round_trips",
            ),
            (
                r#"assert_eq!(X.unwrap_err(), "invalid digit at 3");"#,
                "f()",
                "reports_invalid_digit",
            ),
            (
                r#"assert_eq!(X.unwrap_err(), "text has no or a bad date");"#,
                "f()",
                "fails",
            ),
            ("assert!(X.is_err());", "f()", "fails"),
            ("assert_eq!(X, 2);", "v.len()", "counts_the_items"),
            (
                "assert_eq!(X, Some(&7));",
                "v.put(7);\nv.top()",
                "returns_the_stored_value",
            ),
            (
                "assert_eq!(X, Some(8));",
                "v.put(7);\nv.top()",
                "returns_some",
            ),
        ] {
            let outcome = Outcome::of(&assertion(text), subject, subject.contains(' '));
            assert_eq!(outcome.words(), expected);
        }
    }

    #[test]
    fn a_change_is_named_after_what_it_did_to_the_items() {
        let items = |it| format!("assert_eq!(X, {it});");
        let effects = ["[1, 2]", "[2, 1]", "[1, 2, 3]", "[2]", "[1, 3]"].map(|it| {
            effect(&items("[1, 2]"), &items(it))
                .split('_')
                .next()
                .unwrap()
        });
        assert_eq!(
            effects,
            ["keeps", "reorders", "adds", "removes", "replaces"]
        );
    }
}
