//! Names a test after what it calls, its [`outcome`], and its [`circumstance`].

pub mod circumstance;
pub mod outcome;

use super::home::Home;
use circumstance::Clue;
use outcome::{Outcome, WRITES};
use std::collections::BTreeSet;

/// Such a name as `cmp` says little without its type.
const LONGEST_VAGUE_NAME: usize = 4;
/// A method that begins so only shows a value that another call has made.
const VIEWS: [&str; 4] = ["as_", "get_ref", "into_inner", "clone"];
/// A method of a standard trait, how an outcome begins, and the promise that this shows.
const PROMISES: [(&str, &str, &str); 5] = [
    ("clone", "", "copies_the_contents"),
    ("clone_from", "", "copies_the_source"),
    ("eq", "differs", "is_false_for_different_contents"),
    ("eq", "is_equal", "is_true_for_the_same_contents"),
    ("hash", "is_equal", "is_the_same_for_equal_values"),
];
const SIGNS: [&str; 5] = [" + ", " - ", " * ", " / ", " % "];

/// What a check shows. Checks with one claim show one behaviour.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Title {
    /// Such as `get_returns_none_after_clear`, or `split_handles_tab`.
    pub claim: String,
    /// For when its name is taken: what may follow that, and the type that may come before it.
    pub details: Vec<String>,
    pub owner: String,
}

/// The names that a package gives.
#[derive(Default)]
pub struct Names {
    pub functions: BTreeSet<String>,
    pub types: BTreeSet<String>,
}

/// What there is to name a check by.
pub struct Facts<'a> {
    /// Its statements, with its subject in place of its assertion.
    pub code: &'a str,
    /// The texts that the package's own tests use, which are not odd whatever they hold.
    pub samples: &'a BTreeSet<String>,
    pub outcome: Outcome,
    /// Where its mutants are, and what the code there says of them.
    pub function: &'a str,
    pub clue: Option<&'a Clue>,
    /// What that function looks up, such as `key`.
    pub lookup: Option<&'a str>,
}

/// What a sequence has besides.
pub struct Sequence<'a> {
    /// Its constructor, its changes and its look.
    pub calls: &'a [&'a str],
    pub variable: &'a str,
    /// What its last change did, if it looks at the contents.
    pub effect: Option<&'static str>,
}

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

/// `cart` and `total` for `<Cart<T> as Price>::total`.
fn owner_and_name(function: &str) -> (String, String) {
    let (owner, name) = function.rsplit_once("::").unwrap_or(("", function));
    let owner = owner.trim_start_matches('<').split(['<', ' ']).next();
    let owner = owner.filter(|it| it.len() > 1);
    (snake_case(owner.unwrap_or_default()), snake_case(name))
}

impl Names {
    /// Whether a type, by its full name, is neither the package's nor a standard one.
    pub fn is_foreign(&self, of_type: &str) -> bool {
        let mut words = of_type.split(|it: char| !it.is_alphanumeric() && it != '_');
        let is_known = |it: &str| ["std", "core", "alloc"].contains(&it) || self.types.contains(it);
        of_type.contains("::") && !words.any(is_known)
    }

    /// The last of the package's functions that some code calls outside any arguments, with its type.
    fn subject(&self, code: &str, mutated: &str) -> String {
        let (mut depth, mut found, mut start) = (0, Vec::<(i32, String)>::new(), 0);
        let mut of_type = None;
        for (at, character) in code.char_indices().chain([(code.len(), ' ')]) {
            if character.is_alphanumeric() || character == '_' {
                continue;
            }
            let (before, word) = (&code[..start], &code[start..at]);
            if self.types.contains(word) {
                let is_parsed = before.rsplit_once('<').is_some_and(|(before, path)| {
                    before.ends_with("parse::") && !path.contains('>')
                });
                found.push((
                    depth,
                    word.to_owned() + if is_parsed { " parse" } else { "" },
                ));
                of_type = Some(word);
            } else if character == '('
                && self.functions.contains(word)
                && (word == mutated || !VIEWS.iter().any(|it| word.starts_with(it)))
            {
                let is_vague = before.ends_with('.') && word.len() <= LONGEST_VAGUE_NAME;
                let owner = of_type.filter(|_| is_vague || before.ends_with("::"));
                found.push((depth, format!("{} {word}", owner.unwrap_or_default())));
            }
            depth += i32::from(character == '(') - i32::from(character == ')');
            start = at + character.len_utf8();
        }
        let outermost = found.into_iter().rev().min_by_key(|(depth, _)| *depth);
        outermost.map_or("result".into(), |(_, name)| snake_case(&name))
    }
}

/// `last` is the line with the subject, and the mutants are in this `function` of this `owner`.
fn subject_of_call(
    setup: &str,
    last: &str,
    (owner, function): (&str, &str),
    outcome: &Outcome,
    names: &Names,
) -> String {
    let mut subject = names.subject(last, function);
    if subject == "result" {
        subject = names.subject(setup, function);
    }
    let is_of_type = names
        .types
        .iter()
        .any(|it| subject.starts_with(&snake_case(it)));
    match function {
        _ if last.contains("format!(\"{:") && !last.contains("{:?}") => subject + "_format",
        "fmt" if is_of_type && matches!(outcome, Outcome::Vague(_)) => format!("{owner}_display"),
        "deref" => format!("{owner}_deref"),
        "add" | "sub" | "mul" | "div" | "rem"
            if !subject.ends_with(function) && SIGNS.iter().any(|it| last.contains(it)) =>
        {
            format!("{subject}_{function}")
        }
        _ if subject == function || subject.len() <= LONGEST_VAGUE_NAME && last.contains(").") => {
            format!("{owner}_{subject}")
        }
        _ if last.ends_with("<Vec<_>>()") => subject.trim_end_matches("_new").into(),
        _ => subject,
    }
}

impl Title {
    /// Such as `split_handles_tab`, or `parse_fails_at_the_day_limit`.
    pub fn of_call(facts: Facts, names: &Names) -> Title {
        let (owner, function) = owner_and_name(facts.function);
        let (setup, last) = facts.code.rsplit_once('\n').unwrap_or(("", facts.code));
        let subject = subject_of_call(setup, last, (&owner, &function), &facts.outcome, names);
        let is_cause = setup.contains(&format!(".{function}(")) && !subject.ends_with(&function);
        let mut input = match facts.clue {
            _ if is_cause => None,
            Some(Clue::Input(input)) => Some(input.clone()),
            _ => circumstance::of_input(facts.code, facts.samples),
        };
        let (outcome, mut details) = (facts.outcome.words(), Vec::new());
        // An error says what is wrong with the input.
        if outcome.starts_with("reports_") {
            details.extend(input.take().map(|it| format!("for_{it}")));
        }
        let mut condition = facts.clue.filter(|it| matches!(it, Clue::Condition(_)));
        let claim = match (&facts.outcome, &input) {
            _ if is_cause => format!("{subject}_{outcome}_after_{function}"),
            (Outcome::Sharp(_), Some(input)) => format!("{subject}_{outcome}_for_{input}"),
            (Outcome::Vague(_), Some(input)) => format!("{subject}_handles_{input}"),
            _ => match condition.take_if(|it| it.is_telling()) {
                Some(condition) => format!("{subject}_{outcome}_{}", condition.condition()),
                None if outcome == "fails" && last.contains('"') => {
                    format!("{subject}_rejects_invalid_input")
                }
                None => format!("{subject}_{outcome}"),
            },
        };
        details.extend(condition.map(Clue::condition));
        let is_shown = |name: &String| snake_case(facts.code).contains(name);
        let inner = Some(function).filter(|it| is_shown(it) && !subject.contains(it));
        details.extend(inner.map(|it| format!("with_{it}")));
        Title {
            claim,
            details,
            owner: Some(owner).filter(is_shown).unwrap_or_default(),
        }
    }

    /// Such as `get_returns_none_after_clear`, or `retain_removes_items`. The cause is the call
    /// that has its mutants, or else the last.
    pub fn of_sequence(facts: Facts, sequence: Sequence) -> Title {
        let (look, before) = sequence.calls.split_last().expect("a sequence has a look");
        let (_, function) = owner_and_name(facts.function);
        let is_in_look = look.contains(&function);
        let mutated = before.iter().rposition(|it| it.ends_with(&function));
        let (last, mutated) = (before.len() - 1, mutated.filter(|_| !is_in_look));
        let cause = mutated.unwrap_or(last);
        let (start, _) = facts.code.split_once('\n').unwrap_or_default();
        let (_, subject) = facts.code.rsplit_once('\n').unwrap_or_default();
        let mut details = Vec::from_iter(facts.clue.map(Clue::condition));
        let input = circumstance::of_input(subject, facts.samples).filter(|it| it != "zero");
        let input = input.map(|it| format!("for_{it}"));
        let setting = circumstance::setting(start).map(|it| format!("with_{it}"));
        let missing = (facts.lookup).filter(|_| facts.outcome.words() == "returns_none");
        let missing = missing.map(|it| format!("for_a_missing_{it}"));
        let when = match cause {
            _ if is_in_look && missing.is_some() => missing.unwrap_or_default(),
            _ if is_in_look && setting.is_some() => setting.clone().unwrap_or_default(),
            _ if is_in_look && input.is_some() => input.clone().unwrap_or_default(),
            _ if is_in_look && facts.clue.is_some_and(Clue::is_telling) => details.remove(0),
            _ if is_in_look && facts.outcome.holds_for_any_value() => String::new(),
            0 if setting.is_some() => setting.clone().unwrap_or_default(),
            0 if before[0] == "default" && last == 0 => "by_default".into(),
            0 if mutated.is_some() => format!("after_{}", before[0]),
            0 if start.ends_with("();") => "when_new".into(),
            0 => input.clone().unwrap_or_default(),
            _ if before[cause] == *look => "when_repeated".into(),
            _ => format!("after_{}", before[cause]),
        };
        let promise = |call: &str| {
            let mut all = PROMISES.iter();
            let words = facts.outcome.words();
            let promise =
                all.find(|it| it.0 == call && call == function && words.starts_with(it.1));
            promise.map(|it| format!("{call}_{}", it.2))
        };
        let promise = promise(look).or_else(|| promise(before[last]));
        let claim = match sequence.effect.filter(|_| !is_in_look) {
            Some(effect) if cause == last => format!("{}_{effect}", before[last]),
            Some(effect) => format!("{}_{effect}_{when}", before[last]),
            None if facts.outcome.words() == WRITES => {
                format!("{}_{WRITES}_{when}", look.trim_end_matches("_output"))
            }
            None => format!("{look}_{}_{when}", facts.outcome.words()),
        };
        let earlier = (before.iter().take(cause).skip(1)).rfind(|it| **it != before[cause]);
        details.extend(setting.into_iter().chain(input));
        details.extend(earlier.map(|it| format!("following_{it}")));
        details.retain(|it| !claim.contains(it));
        Title {
            claim: promise.unwrap_or(claim),
            details,
            owner: sequence.variable.to_owned(),
        }
    }

    /// The shortest name that is free, which is added to those `taken`.
    pub fn name(&self, home: &Home, taken: &mut BTreeSet<String>) -> String {
        let plain = &self.claim;
        let joint = if plain.contains("_when_") {
            "and_"
        } else {
            "when_"
        };
        let detailed = self.details.iter();
        let detailed = detailed.map(|it| format!("{plain} {}", it.replacen("when_", joint, 1)));
        let owned = (!plain.starts_with(&self.owner)).then(|| format!("{} {plain}", self.owner));
        let numbered = (2..).map(|number| format!("{plain} {number}"));
        let prefix = if home.has_prefixes { "test" } else { "" };
        let all = [plain.clone()].into_iter().chain(detailed).chain(owned);
        let mut all = (all.chain(numbered)).map(|it| snake_case(&format!("{prefix} {it}")));
        let is_free = |name: &String| !home.taken.contains(name) && taken.insert(name.clone());
        all.find(is_free).expect("the numbers go on")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn facts<'a>(code: &'a str, outcome: Outcome, function: &'a str) -> Facts<'a> {
        Facts {
            code,
            samples: const { &BTreeSet::new() },
            outcome,
            function,
            clue: None,
            lookup: None,
        }
    }

    fn named(title: Title) -> String {
        title.name(&Home::default(), &mut BTreeSet::new())
    }

    #[test]
    fn a_call_is_named_after_its_outermost_function_and_what_is_odd_about_its_input() {
        let names = &Names {
            functions: ["parse", "of", "price"].map(String::from).into(),
            types: ["TaxRate".to_owned()].into(),
        };
        let vague = || Outcome::Vague("returns_the_value".into());
        let call = |code| named(Title::of_call(facts(code, vague(), "round"), names));
        assert_eq!(
            call("TaxRate::parse(price(0))"),
            "tax_rate_parse_handles_zero"
        );
        assert_eq!(
            call(r#""a\t".parse::<TaxRate>()"#),
            "tax_rate_parse_handles_tab"
        );
        assert_eq!(
            call("TaxRate::parse(1).of(price())"),
            "tax_rate_of_returns_the_value"
        );
        let facts = Facts {
            clue: Some(&Clue::Condition("at_the_day_limit".into())),
            ..facts("price(32)", Outcome::Sharp("fails".into()), "check")
        };
        assert_eq!(
            named(Title::of_call(facts, names)),
            "price_fails_at_the_day_limit"
        );
    }

    #[test]
    fn a_sequence_is_named_after_the_call_with_its_mutants() {
        let name = |calls: &[&str], effect| {
            let (code, variable) = ("let mut desk = Desk::new();\ndesk.top()", "desk");
            let facts = facts(code, Outcome::Sharp("is_empty".into()), "Desk::clear");
            named(Title::of_sequence(
                facts,
                Sequence {
                    calls,
                    variable,
                    effect,
                },
            ))
        };
        assert_eq!(
            name(&["new", "clear", "add", "top"], None),
            "top_is_empty_after_clear"
        );
        assert_eq!(name(&["new", "top"], None), "top_is_empty_when_new");
        let code = "let desk = Desk::new();\ndesk.get(1)";
        let facts = Facts {
            lookup: Some("key"),
            ..facts(code, Outcome::Sharp("returns_none".into()), "Desk::get")
        };
        let sequence = Sequence {
            calls: &["new", "get"],
            variable: "desk",
            effect: None,
        };
        let title = Title::of_sequence(facts, sequence);
        assert_eq!(named(title), "get_returns_none_for_a_missing_key");
        let effect = Some("removes_items");
        assert_eq!(
            name(&["new", "clear", "iter"], effect),
            "clear_removes_items"
        );
    }

    #[test]
    fn no_name_is_given_twice() {
        let home = Home {
            taken: ["test_total_handles_zero".to_owned()].into(),
            has_prefixes: true,
            ..Home::default()
        };
        let title = Title {
            claim: "total_handles_zero".into(),
            details: vec!["with_round".into()],
            owner: "cart".into(),
        };
        let taken = &mut BTreeSet::new();
        let names = [(); 3].map(|()| title.name(&home, taken).replace("total_handles_zero", "…"));
        assert_eq!(names, ["test_…_with_round", "test_cart_…", "test_…_2"]);
    }
}
