//! Names a test after what it calls, and what is special about its input or its result.

use super::home::Home;
use super::survey::Survey;
use std::collections::BTreeSet;

/// Of an error's message or a function's name, a test's name has so many words at most.
const MOST_WORDS: usize = 4;
const LONGEST_VAGUE_NAME: usize = 5;

pub fn snake_case(name: &str) -> String {
    let (mut snake, mut last) = (String::new(), ' ');
    for character in name.chars() {
        let is_new_word = character.is_ascii_uppercase() && last.is_ascii_lowercase();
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
    let message = rest.split('"').rev().nth(1).unwrap_or_default();
    let words = message
        .split([':', ',', '\'', '`', '('])
        .next()
        .unwrap_or_default();
    let words = words
        .split(' ')
        .take_while(|it| it.chars().all(char::is_alphabetic));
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
        _ if all(&|it| it.contains("\"\"")) => "with_empty_text",
        _ if all(&has_long_number) => "with_large_numbers",
        _ => return None,
    })
}

/// `subject` is what it calls, if that is one thing, and `function` is where its mutants are.
/// The name is added to those `taken`.
pub fn name(
    subject: Option<&str>,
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
    let subject = subject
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
    let numbered = (2..).map(|number| format!("{plain}_{number}"));
    first_free(
        [plain.clone()].into_iter().chain(longer).chain(numbered),
        home,
        taken,
    )
}

/// What the assertion at the end of this code expects, if that is nothing, or a variant.
pub fn expectation(code: &str, shown: Option<&str>) -> Option<String> {
    let kinds = [
        (".is_none());", "is_none"),
        (">().is_empty());", "is_empty"),
    ];
    let nothing = kinds.into_iter().find(|it| code.ends_with(it.0));
    let mut words = shown
        .unwrap_or_default()
        .split('"')
        .next()?
        .split(|it: char| !it.is_alphanumeric());
    let variant =
        words.find(|it| it.starts_with(char::is_uppercase) && !["Some", "Ok"].contains(it));
    let variant = variant.map(|it| format!("gives_{}", snake_case(it)));
    nothing.map(|it| it.1.to_owned()).or(variant)
}

/// The first of a builder's settings in this statement.
pub fn setting(statement: &str) -> Option<&str> {
    let mut methods = statement
        .split(").")
        .skip(1)
        .filter_map(|it| Some(it.split_once('(')?.0));
    methods.find(|it| {
        !["build", "unwrap"].contains(it) && it.chars().all(|it| it.is_alphanumeric() || it == '_')
    })
}

/// Such as `get_is_none_after_clear`: what it looks at, and after which of its `calls`. That is
/// the one that has its mutants, or else the last.
pub fn of_sequence(
    calls: &[&str],
    expected: Option<&str>,
    function: &str,
    home: &Home,
    taken: &mut BTreeSet<String>,
) -> String {
    let (look, before) = calls.split_last().expect("a sequence has a look");
    let function = function.rsplit("::").next().unwrap_or_default();
    let mutated = before
        .iter()
        .rposition(|it| it.ends_with(function) && it != look);
    let cause = mutated.unwrap_or(before.len() - 1);
    let prefix = if home.has_prefixes { "test_" } else { "" };
    let expected = expected.map(|it| format!("_{it}")).unwrap_or_default();
    let after = |cause: &str| match cause.starts_with("with_") {
        true => format!("{prefix}{look}{expected}_{cause}"),
        false => format!("{prefix}{look}{expected}_after_{cause}"),
    };
    let plain = after(before[cause]);
    let earlier = before[..cause].iter().rfind(|it| **it != before[cause]);
    let longer = earlier.map(|it| after(&format!("{it}_and_{}", before[cause])));
    let numbered = (2..).map(|number| format!("{plain}_{number}"));
    first_free(
        [plain.clone()].into_iter().chain(longer).chain(numbered),
        home,
        taken,
    )
}

fn first_free(
    mut names: impl Iterator<Item = String>,
    home: &Home,
    taken: &mut BTreeSet<String>,
) -> String {
    let is_free = |name: &String| !home.taken.contains(name) && taken.insert(name.clone());
    names.find(is_free).expect("the numbers go on")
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
        assert_eq!(failure("assert!(x.is_err());").unwrap(), "fails");
        assert_eq!(failure("assert!(x);"), None);
    }

    #[test]
    fn a_sequence_is_named_after_its_look_and_the_call_with_its_mutants() {
        let (calls, taken) = (["new", "add", "clear", "add", "get"], &mut BTreeSet::new());
        let mut name = || {
            of_sequence(
                &calls,
                Some("is_none"),
                "Desk::clear",
                &Home::default(),
                taken,
            )
        };
        assert_eq!(
            [name(), name()],
            ["get_is_none_after_clear", "get_is_none_after_add_and_clear"]
        );
    }

    #[test]
    fn no_name_is_given_twice() {
        let home = Home {
            taken: ["test_total_fails".to_owned()].into(),
            has_prefixes: true,
            ..Home::default()
        };
        let taken = &mut BTreeSet::new();
        let names =
            [(); 2].map(|()| name(Some("total"), Some("fails"), "Cart::round", &home, taken));
        assert_eq!(names, ["test_total_round_fails", "test_total_fails_2"]);
        let mixed = name(None, None, "<Cart<T> as Ord>::cmp", &home, taken);
        assert_eq!(mixed, "test_cart_cmp_edge_cases");
    }
}
