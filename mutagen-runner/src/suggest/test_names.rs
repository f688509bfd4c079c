//! Names a test after what it calls, and what is special about its input or its result.

use super::engine::protocol::{Assertion, SUBJECT};
use super::home::Home;
use super::survey::Survey;
use std::collections::BTreeSet;

/// Of an error's message or a function's name, a test's name has so many words at most.
const MOST_WORDS: usize = 5;
/// In an error's message, the words that a name does without, and those that begin its details.
const FILLERS: [&str; 9] = ["a", "an", "the", "is", "are", "was", "were", "there", "be"];
const JOINTS: [&str; 10] = [
    "or", "because", "while", "when", "in", "at", "for", "but", "with", "after",
];
const LONGEST_VAGUE_NAME: usize = 5;

pub fn snake_case(name: &str) -> String {
    let (mut snake, mut last) = (String::new(), ' ');
    for character in name.chars() {
        let is_new_word =
            character.is_ascii_uppercase() && (last.is_ascii_lowercase() || last.is_ascii_digit());
        snake.extend(is_new_word.then_some('_'));
        snake.push(character.to_ascii_lowercase());
        last = character;
    }
    let words = snake.split(|it: char| !it.is_ascii_alphanumeric());
    Vec::from_iter(words.filter(|it| !it.is_empty())).join("_")
}

/// The last of the package's functions that some code calls outside any arguments, with its type.
pub fn subject(code: &str, survey: &Survey) -> String {
    let (mut depth, mut found, mut start) = (0, Vec::new(), 0);
    let mut previous = "";
    for (at, character) in code.char_indices().chain([(code.len(), ' ')]) {
        if character.is_alphanumeric() || character == '_' {
            continue;
        }
        let word = &code[start..at];
        let is_function = character == '(' && survey.functions.iter().any(|it| it.name() == word);
        let is_type = survey.types.iter().any(|it| it.definition.name == word);
        if is_function && code[..start].ends_with("::") && previous.starts_with(char::is_uppercase)
        {
            found.push((depth, format!("{previous}_{word}")));
        } else if is_function || is_type {
            found.push((depth, word.to_owned()));
        }
        previous = if word.is_empty() { previous } else { word };
        depth += i32::from(character == '(') - i32::from(character == ')');
        start = at + character.len_utf8();
    }
    let outermost = found.into_iter().rev().min_by_key(|(depth, _)| *depth);
    outermost.map_or("result".into(), |(_, name)| snake_case(&name))
}

/// What the assertion says of its subject, if that is a failure.
pub fn failure(assertion: &str) -> Option<String> {
    let (_, rest) = assertion.split_once("err()")?;
    let message = rest.split('"').nth(1).unwrap_or_default();
    let message = message.replace("n't", "nt");
    let words = message
        .split([':', ',', '\'', '`', '(', '\\'])
        .next()
        .unwrap_or_default();
    let words = words
        .split(' ')
        .take_while(|it| it.chars().all(char::is_alphabetic) && !JOINTS.contains(it))
        .filter(|it| !FILLERS.contains(it));
    let mut words: Vec<_> = words.take(MOST_WORDS).collect();
    while words.last().is_some_and(|it| it.len() <= 2) {
        words.pop();
    }
    Some(match snake_case(&words.join(" ")) {
        words if words.is_empty() => "fails".into(),
        words => format!("reports_{words}"),
    })
}

/// What all these inputs have in common, if it is worth a name.
pub fn peculiarity(inputs: &[String]) -> Option<&'static str> {
    let has_long_number = |code: &str| {
        let mut numbers = code.split(|it: char| !it.is_ascii_digit() && it != '_');
        numbers.any(|it| it.len() >= 9)
    };
    let all = |holds: &dyn Fn(&str) -> bool| inputs.iter().all(|it| holds(it));
    Some(match () {
        _ if all(&|it| it.contains("[0u8; ")) => "with_a_small_writer",
        _ if all(&|it| it.contains("let mut out")) => "output",
        _ if all(&|it| it.contains("\"{:")) => "formatted",
        _ if all(&|it| !it.is_ascii()) => "with_non_ascii_text",
        _ if all(&|it| it.contains("\\u{1b}")) => "with_escape_sequences",
        _ if all(&|it| it.contains("\\r")) => "with_carriage_returns",
        _ if all(&|it| it.contains("\\n")) => "with_line_breaks",
        _ if all(&|it| it.contains("\\t")) => "with_tabs",
        _ if all(&|it| {
            ["(\"\"", " \"\"", "b\"\""]
                .iter()
                .any(|empty| it.contains(empty))
        }) =>
        {
            "with_empty_text"
        }
        _ if all(&has_long_number) => "with_large_numbers",
        _ => return None,
    })
}

/// `subject` is what it calls, and `function` is where its mutants are.
/// The name is added to those `taken`.
pub fn name(
    subject: &str,
    remark: Option<&str>,
    function: &str,
    home: &Home,
    taken: &mut BTreeSet<String>,
) -> String {
    let (owner, function) = function.rsplit_once("::").unwrap_or(("", function));
    let owner = owner.trim_start_matches('<').split(['<', ' ']).next();
    let whole = snake_case(&format!("{} {function}", owner.unwrap_or_default()));
    let function = snake_case(function);
    // Such a name as `cmp` says little without its type.
    let subject = Some(subject)
        .filter(|it| *it != function || it.len() > LONGEST_VAGUE_NAME)
        .unwrap_or(&whole);
    let within = match function.as_str() {
        _ if subject == whole => String::new(),
        "fmt" => "_display".to_owned(),
        "new" | "default" | "from_str" => String::new(),
        _ if subject.contains(&function) || function.ends_with(subject) => String::new(),
        _ => format!(
            "_{}",
            function.trim_start_matches(subject).trim_start_matches('_')
        ),
    };
    let prefix = if home.has_prefixes { "test_" } else { "" };
    let plain = match remark {
        Some(remark) => format!("{prefix}{subject}_{remark}"),
        None if within.is_empty() => format!("{prefix}{subject}_edge_cases"),
        None => format!("{prefix}{subject}{within}"),
    };
    let longer = remark.map(|remark| format!("{prefix}{subject}{within}_{remark}"));
    let qualified = format!("{prefix}{whole}_{}", remark.unwrap_or("edge_cases"));
    let names = [plain].into_iter().chain(longer).chain([qualified]);
    first_free(names.collect(), home, taken)
}

/// What the assertion expects, if a word or two can say so.
pub fn expectation(assertion: &Assertion) -> Option<String> {
    let (before, after) = assertion.text.split_once(SUBJECT)?;
    let after = after.trim_start_matches(".unwrap()");
    let shown = assertion.comparable.as_ref().map(|it| &*it.0);
    let value = shown.or_else(|| after.strip_prefix(", ")?.strip_suffix(");"));
    let unquoted = value.and_then(|it| it.split(['"', '\'']).next());
    let mut words = unquoted
        .unwrap_or_default()
        .split(|it: char| !it.is_alphanumeric());
    let is_variant = |it: &&str| {
        it.starts_with(char::is_uppercase)
            && !["Some", "Ok", "Ordering", "Duration", "UNIX", "EPOCH"].contains(it)
    };
    Some(match (after, value) {
        (".is_ok());", _) => "succeeds".into(),
        (".is_empty());", _) | (_, Some("[]" | "\"\"")) => "is_empty".into(),
        (".is_none());", _) => "returns_none".into(),
        (");", _) => format!("returns_{}", !before.ends_with('!')),
        (_, Some(number)) if shown.is_none() && number.parse::<u8>().is_ok() => {
            format!("returns_{number}")
        }
        _ => match words.find(is_variant) {
            Some(variant) => format!("returns_{}", snake_case(variant)),
            None if after.contains("is_some") || after.starts_with(", Some(") => {
                "returns_some".into()
            }
            None => return None,
        },
    })
}

/// The first of a builder's settings in this statement.
fn setting(statement: &str) -> Option<&str> {
    let mut methods = statement
        .split(").")
        .skip(1)
        .filter_map(|it| Some(it.split_once('(')?.0));
    methods.find(|it| {
        !["build", "unwrap"].contains(it) && it.chars().all(|it| it.is_alphanumeric() || it == '_')
    })
}

/// What there is to name a sequence by.
pub struct Sequence<'a> {
    /// Its constructor, its changes and its look.
    pub calls: &'a [&'a str],
    pub first_line: &'a str,
    pub variable: &'a str,
    pub shows_contents: bool,
}

impl Sequence<'_> {
    /// Such as `get_returns_none_after_clear`: what it looks at, what it expects, and after which
    /// call. That is the `function` that has its mutants, or else the last.
    pub fn name(
        &self,
        expected: Option<&str>,
        function: &str,
        home: &Home,
        taken: &mut BTreeSet<String>,
    ) -> String {
        let (look, before) = self.calls.split_last().expect("a sequence has a look");
        let function = snake_case(function.rsplit("::").next().unwrap_or_default());
        let mutated = (before.iter()).rposition(|it| it.ends_with(&function) && it != look);
        let cause = mutated.unwrap_or(before.len() - 1);
        let when = match (cause, setting(self.first_line)) {
            (0, Some(setting)) => format!("_with_{}", setting.trim_start_matches("with_")),
            (0, _) if before[0] == "default" => "_by_default".into(),
            (0, _) if self.first_line.ends_with("();") && mutated.is_none() => "_when_new".into(),
            (0, _) if mutated.is_none() => String::new(),
            _ if before[cause] == *look => "_when_repeated".into(),
            _ => format!("_after_{}", before[cause]),
        };
        let what = match (self.shows_contents && !look.ends_with(&function), expected) {
            (true, Some("is_empty")) => "is_empty".to_owned(),
            (true, _) => "contents".to_owned(),
            (false, Some(expected)) => format!("{look}_{expected}"),
            (false, None) => look.to_string(),
        };
        let (prefix, variable) = (if home.has_prefixes { "test_" } else { "" }, self.variable);
        let mut names = vec![format!("{prefix}{what}{when}")];
        let earlier = (before.iter().take(cause).skip(1)).rfind(|it| **it != before[cause]);
        names.extend(earlier.map(|it| format!("{prefix}{what}_after_{it}_and_{}", before[cause])));
        if !names[0].contains(&function) {
            names.push(format!("{prefix}{what}{when}_via_{function}"));
        }
        names.push(format!("{prefix}{variable}_{what}{when}"));
        first_free(names, home, taken)
    }
}

/// The first of the names that is free, or else the very first with a number.
fn first_free(names: Vec<String>, home: &Home, taken: &mut BTreeSet<String>) -> String {
    let numbered = (2..).map(|number| format!("{}_{number}", names[0]));
    let is_free = |name: &String| !home.taken.contains(name) && taken.insert(name.clone());
    let mut all = names.iter().cloned().chain(numbered);
    all.find(is_free).expect("the numbers go on")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_is_named_after_its_outermost_call_and_its_error() {
        let source = "struct TaxRate; impl TaxRate { fn parse() {} fn of() {} } fn price() {}";
        let survey = Survey::example(&[("src/lib.rs", source)]);
        assert_eq!(
            subject("TaxRate::parse(price(1)).len()", &survey),
            "tax_rate_parse"
        );
        assert_eq!(subject("TaxRate::parse(1).of(price())", &survey), "of");
        let assertion = r#"assert_eq!(x.unwrap_err().to_string(), "invalid digit at 3");"#;
        assert_eq!(failure(assertion).unwrap(), "reports_invalid_digit");
        let assertion = r#"assert_eq!(x.unwrap_err(), "couldn't parse \"a\"");"#;
        assert_eq!(failure(assertion).unwrap(), "reports_couldnt_parse");
        assert_eq!(failure("assert!(x.is_err());").unwrap(), "fails");
        assert_eq!(failure("assert!(x);"), None);
    }

    #[test]
    fn a_name_says_what_is_expected_if_that_is_simple() {
        for (text, expected) in [
            ("assert!(!x);", Some("returns_false")),
            ("assert_eq!(x.unwrap(), 3);", Some("returns_3")),
            ("assert_eq!(x, Some(300));", Some("returns_some")),
            (
                "assert_eq!(x, std::cmp::Ordering::Less);",
                Some("returns_less"),
            ),
            ("assert_eq!(x, \"Left\");", None),
        ] {
            let assertion = Assertion {
                text: text.replacen('x', SUBJECT, 1),
                ..Assertion::default()
            };
            assert_eq!(expectation(&assertion).as_deref(), expected);
        }
    }

    #[test]
    fn a_sequence_is_named_after_its_look_and_the_call_with_its_mutants() {
        let taken = &mut BTreeSet::new();
        let mut name = |calls: &[&str]| {
            let sequence = Sequence {
                calls,
                first_line: "let mut desk = Desk::new();",
                variable: "desk",
                shows_contents: calls.ends_with(&["iter"]),
            };
            sequence.name(Some("is_empty"), "Desk::clear", &Home::default(), taken)
        };
        let calls = ["new", "add", "clear", "add", "top"];
        assert_eq!(name(&calls), "top_is_empty_after_clear");
        assert_eq!(name(&calls), "top_is_empty_after_add_and_clear");
        assert_eq!(name(&["new", "clear", "iter"]), "is_empty_after_clear");
        assert_eq!(name(&["new", "top"]), "top_is_empty_when_new");
    }

    #[test]
    fn no_name_is_given_twice() {
        let home = Home {
            taken: ["test_total_fails".to_owned()].into(),
            has_prefixes: true,
            ..Home::default()
        };
        let taken = &mut BTreeSet::new();
        let names = [(); 2].map(|()| name("total", Some("fails"), "Cart::round", &home, taken));
        assert_eq!(names, ["test_total_round_fails", "test_cart_round_fails"]);
        let vague = name("cmp", None, "<Cart<T> as Ord>::cmp", &home, taken);
        assert_eq!(vague, "test_cart_cmp_edge_cases");
    }
}
