//! Says in a few words what is special about a test's input.
//!
//! An input has been cut down, so what is still odd about it is its point. Failing that, a test that
//! detects a mutant must have taken that mutant's branch, and the branch's head says when that is.

use super::snake_case;
use crate::index::layout::{BranchKind, Layout};
use crate::model::mutant::Mutant;
use crate::model::source::{Location, Source};
use crate::suggest::survey::Reach;
use mutagen_syntax::protocol::{Effect, effect_of};
use proc_macro2::{TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};

type Words = BTreeMap<String, Reach>;

const MOST_WORDS: usize = 7;
/// Any condition may have these names, which alone say nothing.
const GENERAL: [&str; 5] = ["self", "other", "len", "is_empty", "result"];
/// The marks of a longer text are mostly those of its form.
const SHORT_TEXT: usize = 8;
const MARKS: &str = "\0nul \ttab \nnewline \rcarriage_return \u{1b}escape !bang \"double_quote #hash \
    $dollar %percent &ampersand 'single_quote (parenthesis )parenthesis *star +plus ,comma -hyphen .dot \
    /slash :colon ;semicolon <less_than_sign =equals_sign >greater_than_sign ?question_mark @at_sign [bracket \
    \\backslash ]bracket ^caret _underscore `backtick {brace |bar }brace ~tilde";
/// What code shows of the values in it, the most telling first.
const SIGNS: [(&str, &str); 9] = [
    ("[0u8; ", "a_full_writer"),
    ("Bound::Excluded", "an_excluded_start"),
    ("usize::MAX", "usize_max"),
    ("..=", "an_inclusive_range"),
    ("[0; 0]", "an_empty_buffer"),
    ("\"{:#}", "the_alternate_flag"),
    ("\"{:.", "a_precision"),
    ("24}\"", "a_width"),
    ("(-", "a_negative_number"),
];
const OPERATORS: [(&str, &str); 11] = [
    ("self.", ""),
    ("()", ""),
    ("==", " is "),
    ("!=", " is not "),
    ("<=", " is at most "),
    (">=", " is at least "),
    (" < ", " is below "),
    (" > ", " exceeds "),
    ("&&", " and "),
    ("||", " or "),
    ("!", " not "),
];

/// What the code round a mutant says of the tests that detect it.
#[derive(Debug, PartialEq)]
pub enum Clue {
    /// Such as `week`, from a pattern.
    Input(String),
    /// Such as `when_items_is_empty`.
    Condition(String),
}

impl Clue {
    /// A condition is one only if all its names are `known` to the readers of a test.
    pub fn of(mutant: &Mutant, source: &Source, layout: &Layout, known: &Words) -> Option<Clue> {
        let limit = Clue::of_limit(mutant, source, layout, known);
        limit.or_else(|| Clue::of_branch(mutant, source, layout, known))
    }

    /// Whether a reader can see in this code what it speaks of, as with `week` in `f("2w")`.
    pub fn shows_in(&self, code: &str) -> bool {
        let Clue::Input(input) = self else {
            return true;
        };
        let texts = literals(code.parse().unwrap_or_default());
        let texts = Vec::from_iter(texts.iter().filter_map(text))
            .join(" ")
            .to_lowercase();
        let mut words = texts.split(|it: char| !it.is_alphabetic());
        let is_mark = texts
            .chars()
            .any(|it| of_text(&it.to_string()).as_ref() == Some(input));
        is_mark
            || words.any(|it| it.len() > usize::from(it == "a") && input.starts_with(it))
            || variant(code).as_ref() == Some(input)
    }

    /// For a mutant that moves the boundary of a comparison.
    fn of_limit(mutant: &Mutant, source: &Source, layout: &Layout, known: &Words) -> Option<Clue> {
        let place = match effect_of(&mutant.operator) {
            Effect::ChangesComparison => "at",
            Effect::ShiftsLiteral => "near",
            _ => return None,
        };
        let (start, end) = (
            layout.code_around(mutant.location).start,
            mutant.location.end,
        );
        let clause = source
            .slice(Location { start, end })
            .rsplit(['&', '|'])
            .next()?;
        let (operand, _) = clause.split_once(" <").or(clause.split_once(" >"))?;
        let operand = in_words(
            operand
                .trim_start_matches("if ")
                .trim_start_matches("return "),
            |it| known.contains_key(it),
        )?;
        Some(Clue::Condition(format!("{place}_the_{operand}_limit")))
    }

    fn of_branch(mutant: &Mutant, source: &Source, layout: &Layout, known: &Words) -> Option<Clue> {
        let (at, branches) = (mutant.location, layout.branches.iter());
        let is_in_head = |head: Location| head.contains(at) || head.start == at.start;
        let branch = branches.rev().find(|it| {
            it.body.contains(at) || it.kind != BranchKind::Else && is_in_head(it.head)
        })?;
        let (head, own) = (source.slice(branch.head), source.slice(at));
        let holds = |code, is_true: bool| {
            let (code, is_true) = match str::strip_prefix(code, '!').filter(|it| !it.contains(' '))
            {
                Some(code) => (code, !is_true),
                None => (code, is_true),
            };
            let joint = if is_true { "when" } else { "unless" };
            let is_public = |it: &str| known.get(it) == Some(&Reach::Public);
            Some(Clue::Condition(format!(
                "{joint}_{}",
                in_words(code, is_public)?
            )))
        };
        match (branch.kind, &*mutant.replacement) {
            (BranchKind::Arm, _) if own.contains('|') && branch.head.contains(at) => pattern(own),
            (BranchKind::Arm, _) => pattern(head).or_else(|| pattern(source.slice(branch.body))),
            (kind, _) if branch.body.contains(at) => holds(head, kind == BranchKind::Then),
            (_, forced @ ("true" | "false")) => holds(own, forced == "false"),
            _ => None,
        }
    }

    /// That a condition was false says too little to lead a name.
    pub fn is_telling(&self) -> bool {
        !matches!(self, Clue::Condition(words) if words.starts_with("unless"))
    }

    pub fn condition(&self) -> String {
        match self {
            Clue::Input(input) => format!("for_{input}"),
            Clue::Condition(words) => words.clone(),
        }
    }
}

/// `None` unless it is short, and all its names mean something.
fn in_words(condition: &str, is_known: impl Fn(&str) -> bool) -> Option<String> {
    let spell = |text: String, (sign, words): &(&str, &str)| text.replace(sign, words);
    let text = OPERATORS.iter().fold(condition.to_owned(), spell);
    let is_plain = text
        .chars()
        .all(|it| it.is_ascii_alphanumeric() || "_. *".contains(it));
    let names = || condition.split(|it: char| !it.is_alphanumeric() && it != '_');
    let is_general = |it: &str| GENERAL.contains(&it) || !it.starts_with(char::is_alphabetic);
    let words = snake_case(&text);
    let is_short = words.split('_').count() <= MOST_WORDS;
    let mut fields = condition.split("self.").skip(1);
    let is_cryptic = fields.any(|it| it.starts_with(char::is_numeric))
        || names().any(|it| !is_general(it) && (it.len() < 3 || !is_known(it)));
    (is_plain && is_short && !is_cryptic && !names().all(is_general)).then_some(words)
}

/// The one variant or literal that a pattern names.
fn pattern(code: &str) -> Option<Clue> {
    let code = code.trim_matches([' ', '|']);
    if code.contains(" | ") || code.contains("..=") || code.contains(" if ") || code.contains(';') {
        return None;
    }
    let name = match &literals(code.parse().ok()?)[..] {
        [only] => match text(only)? {
            word if word.contains(char::is_alphabetic) && !word.trim().contains(' ') => {
                Some(snake_case(&word))
            }
            other => of_text(&other).filter(|_| other.len() == 1),
        },
        _ => variant(code),
    };
    name.filter(|it| !it.is_empty()).map(Clue::Input)
}

/// The last that some code names.
fn variant(code: &str) -> Option<String> {
    let mut paths = code.rsplit(|it: char| !it.is_alphanumeric() && !"_:".contains(it));
    let name = paths.find_map(|path| {
        let (owner, name) = path.rsplit_once("::")?;
        let owner = owner.rsplit("::").next()?;
        [owner, name]
            .iter()
            .all(|it| it.starts_with(char::is_uppercase))
            .then_some(name)
    });
    name.map(snake_case)
}

fn literals(tokens: TokenStream) -> Vec<syn::Lit> {
    let inside = |token| match token {
        TokenTree::Group(group) => literals(group.stream()),
        TokenTree::Literal(it) => vec![syn::Lit::new(it)],
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(inside).collect()
}

fn text(literal: &syn::Lit) -> Option<String> {
    match literal {
        syn::Lit::Str(it) => Some(it.value()),
        syn::Lit::ByteStr(it) => Some(it.value().into_iter().map(char::from).collect()),
        syn::Lit::Char(it) => Some(it.value().into()),
        syn::Lit::Byte(it) => Some(char::from(it.value()).into()),
        _ => None,
    }
}

/// Its oddest character, or else the word that it has kept.
fn of_text(text: &str) -> Option<String> {
    let is_short = text.len() <= SHORT_TEXT;
    let commonness = |it: char| match it {
        _ if !it.is_ascii() => Some(0),
        '\t' | '\n' => Some(2),
        _ if it.is_ascii_control() => Some(1),
        _ if it.is_alphanumeric() || !is_short => None,
        '.' if text.split('.').all(|it| !it.is_empty()) => None,
        ' ' | '.' | '-' | '"' | '\'' => Some(3),
        _ => Some(2),
    };
    let marks = text
        .chars()
        .rev()
        .filter_map(|it| Some((commonness(it)?, it)));
    let mut words = text.split(|it: char| !it.is_ascii_alphabetic());
    let is_kept = |word: &&str| {
        let is_unit = word.len() == 1 && text.ends_with(word) && text.starts_with(char::is_numeric);
        let is_in_order = word.as_bytes().windows(2).all(|it| it[0] + 1 == it[1]);
        let is_plain = word.chars().all(|it| "abcxyzAZ".contains(it)) || word.contains("aa");
        !is_plain && (is_unit || !is_in_order)
    };
    Some(match marks.min_by_key(|it| it.0) {
        _ if text.is_empty() => "empty_text".into(),
        None => words.find(is_kept).filter(|_| is_short)?.to_lowercase(),
        Some((0, _)) => "non_ascii_text".into(),
        Some((_, ' ')) => "space".into(),
        Some((_, mark)) => {
            let name = MARKS.split(' ').find_map(|it| it.strip_prefix(mark));
            name.unwrap_or("control_character").into()
        }
    })
}

/// What is oddest about the values in some code.
pub fn of_input(code: &str, samples: &BTreeSet<String>) -> Option<String> {
    let literals = literals(code.parse().ok()?);
    let numbers = || {
        literals.iter().filter_map(|it| match it {
            syn::Lit::Int(it) => it.base10_parse::<u128>().ok(),
            _ => None,
        })
    };
    let sign = SIGNS.iter().find(|it| code.contains(it.0));
    let mut texts = literals
        .iter()
        .filter_map(text)
        .filter(|it| !it.starts_with("{:") && (it.len() < 3 || !samples.contains(it)));
    let has_zero = ["(0)", "(0,", " 0)", " 0,"]
        .iter()
        .any(|it| code.contains(it));
    (sign.map(|it| it.1.to_owned()))
        .or_else(|| variant(code))
        .or_else(|| texts.find_map(|it| of_text(&it)))
        .or_else(|| {
            numbers()
                .any(|it| it > u32::MAX.into())
                .then(|| "a_large_number".into())
        })
        .or_else(|| (has_zero && !code.contains('\n')).then(|| "zero".into()))
}

/// The first of a builder's settings in this statement.
pub fn setting(statement: &str) -> Option<&str> {
    if statement.contains("Cursor::new(Box::from(") {
        return Some("a_full_writer");
    }
    let calls = statement.split(").").skip(1);
    let mut methods = calls.filter_map(|it| Some(it.split_once('(')?.0));
    let is_name = |it: &str| it.chars().all(|it| it.is_alphanumeric() || it == '_');
    let setting = methods.find(|it| !["build", "unwrap"].contains(it) && is_name(it))?;
    Some(setting.trim_start_matches("with_"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::sample;

    #[test]
    fn an_input_is_named_after_what_is_oddest_about_it() {
        for (code, expected) in [
            (r#"f(b"\"a\\")"#, Some("backslash")),
            (r#"f("1.1Kb")"#, Some("kb")),
            (r#"f("aa", Align::Center)"#, Some("center")),
            (r#"f("foo bar")"#, None),
            (r#"f("d", "efg")"#, None),
            (r#"f("2w")"#, Some("w")),
            (r#"f("a", "")"#, Some("empty_text")),
            (r#"f("2018-02-32T00:28:07Z", 10).0"#, None),
        ] {
            assert_eq!(
                of_input(code, &["foo bar".into()].into()).as_deref(),
                expected,
                "{code}"
            );
        }
    }

    #[test]
    fn an_arm_names_an_input_only_if_the_test_shows_it() {
        let shows = |input: &str, code| Clue::Input(input.into()).shows_in(code);
        assert!(shows("week", r#"f("2w")"#) && shows("week", "f(Unit::Week)"));
        assert!(shows("colon", r#"f("1:2")"#));
        assert!(!shows("less", r#"f("1") == f("a")"#));
    }

    #[test]
    fn the_branch_of_a_mutant_says_when_it_shows() {
        let code = r#"fn f() { if self.items.is_empty() { 1 } else { 2 }
            if n == 0 || day > last { 3 } if rem > last { 7 } match u { Unit::Week => 4, "k" | "kb" => 5, 6 => "Jun" } }"#;
        let clue = |original, replacement| {
            let operator = if replacement == ">=" {
                "comparison"
            } else {
                ""
            };
            let report = sample::of(code, &[("f", operator, original, replacement, None)]);
            let mutant = &report.results[0].mutant;
            let source = report.source_of(mutant);
            let known = &["items", "day", "last"]
                .map(|it| (it.into(), Reach::Public))
                .into();
            Clue::of(mutant, source, &Layout::of(source), known).map(|it| it.condition())
        };
        assert_eq!(clue("1", "0").unwrap(), "when_items_is_empty");
        assert_eq!(clue("2", "0").unwrap(), "unless_items_is_empty");
        assert_eq!(clue("day «>»", ">=").unwrap(), "at_the_day_limit");
        assert_eq!(clue("n == 0", "false"), None);
        assert_eq!(clue("7", "0"), None);
        assert_eq!(clue("4", "0").unwrap(), "for_week");
        assert_eq!(clue(r#"| "kb""#, "").unwrap(), "for_kb");
        assert_eq!(clue("5", "0"), None);
        assert_eq!(clue(r#""Jun""#, "").unwrap(), "for_jun");
    }
}
