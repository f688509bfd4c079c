//! A Rust file, cut into the parts that can change apart from one another: each function's body,
//! each test, and all the rest. Comments and layout count for nothing.

use crate::model::source::{Location, Position};
use crate::system::digest::digest;
use proc_macro2::{Delimiter, Group, LineColumn, TokenStream, TokenTree};
use std::collections::BTreeSet;
use std::path::Path;

/// Attributes that are sure not to read doc comments.
const BUILT_IN: &str = "allow cfg cold deprecated doc expect inline must_use test track_caller";

#[derive(Default)]
pub struct Fingerprint {
    /// Of all that is not in `bodies` or `tests`, and so can bear on code that never calls it.
    pub outside: u64,
    /// Of the doc comments that no macro reads, on which only doctests depend.
    pub docs: u64,
    pub bodies: Vec<Body>,
    /// Each with its attributes and signature. Nothing in the file calls them.
    pub tests: Vec<Body>,
    /// The names of the statics whose value may change.
    pub statics: BTreeSet<String>,
}

pub struct Body {
    pub name: String,
    /// Of the whole function.
    pub extent: Location,
    pub digest: u64,
    /// The names in it that are written as those of statics are.
    pub capitals: BTreeSet<String>,
}

/// The items that an item is in.
#[derive(Default)]
struct Scope {
    digest: u64,
    /// One of them has an attribute that may be a macro.
    has_macro: bool,
}

impl Fingerprint {
    /// `None` unless it can be read as tokens.
    pub fn of_file(path: &Path) -> Option<Fingerprint> {
        Fingerprint::of(&std::fs::read_to_string(path).ok()?)
    }

    pub fn of(code: &str) -> Option<Fingerprint> {
        let tokens: TokenStream = code.parse().ok()?;
        let all = words(tokens.clone());
        let is_call =
            |words: &&[String]| words[0] != "fn" && words[0] != "." && words[2..] == ["(", ")"];
        let called = all
            .windows(4)
            .filter(is_call)
            .map(|words| &*words[1])
            .collect();
        let mut print = Fingerprint {
            statics: statics(&all),
            ..Fingerprint::default()
        };
        print.add_items(tokens, &called, &Scope::default());
        Some(print)
    }

    fn add_items(&mut self, tokens: TokenStream, called: &BTreeSet<&str>, scope: &Scope) {
        let mut heading = Vec::new();
        for tree in tokens {
            let is_argument = heading.last().is_some_and(|last| is(last, "<"));
            match tree {
                TokenTree::Group(block)
                    if block.delimiter() == Delimiter::Brace && !is_argument =>
                {
                    let heading = self.without_docs(std::mem::take(&mut heading), scope);
                    self.add_item(&heading, block, called, scope);
                }
                end if is(&end, ";") => {
                    let item = self.without_docs(heading.drain(..).chain([end]).collect(), scope);
                    self.add_outside(&words(item));
                }
                other => heading.push(other),
            }
        }
        self.add_outside(&words(heading));
    }

    fn add_item(
        &mut self,
        heading: &[TokenTree],
        block: Group,
        called: &BTreeSet<&str>,
        scope: &Scope,
    ) {
        let has = |keyword| heading.iter().any(|tree| is(tree, keyword));
        let signature = words(heading.to_vec());
        let names_function =
            |pair: &[TokenTree]| is(&pair[0], "fn") && matches!(pair[1], TokenTree::Ident(_));
        let Some(at) = heading.windows(2).position(names_function) else {
            self.add_outside(&signature);
            return match has("mod") || has("impl") || has("trait") {
                true => {
                    let inner = Scope {
                        digest: digest((scope.digest, &signature)),
                        has_macro: scope.has_macro || has_macro(heading),
                    };
                    self.add_items(block.stream(), called, &inner)
                }
                false => self.add_outside(&words([block.into()])),
            };
        };

        let (name, content) = (heading[at + 1].to_string(), words(block.stream()));
        let extent = Location {
            start: position(heading[0].span().start()),
            end: position(block.span().end()),
        };
        let is_capital = |word: &&String| {
            word.starts_with(char::is_uppercase) && !word.contains(char::is_lowercase)
        };
        let capitals = content.iter().filter(is_capital).cloned().collect();
        let body = Body {
            digest: digest((scope.digest, &signature, &content)),
            name,
            extent,
            capitals,
        };

        let is_const = heading[..at].iter().any(|tree| is(tree, "const"));
        let defines = content
            .iter()
            .any(|word| ["impl", "macro_export", "no_mangle"].contains(&&**word));
        if is_const || defines {
            self.add_outside(&[signature, content].concat());
        } else if heading[..at].iter().any(is_test_attribute) && !called.contains(&*body.name) {
            self.tests.push(body);
        } else {
            self.add_outside(&signature);
            self.bodies.push(body);
        }
    }

    fn without_docs(&mut self, mut heading: Vec<TokenTree>, scope: &Scope) -> Vec<TokenTree> {
        let is_doc = |tree: &TokenTree| {
            attribute(tree).is_some_and(|words| words.starts_with(&["doc".into(), "=".into()]))
        };
        let may_be_read = scope.has_macro || has_macro(&heading);
        while let Some(end) = heading.iter().position(is_doc).filter(|_| !may_be_read) {
            let start = heading[..end].iter().rposition(|tree| is(tree, "#"));
            self.docs = digest((self.docs, words(heading.drain(start.unwrap_or(end)..=end))));
        }
        heading
    }

    fn add_outside(&mut self, words: &[String]) {
        self.outside = digest((self.outside, words));
    }
}

fn is(tree: &TokenTree, word: &str) -> bool {
    match tree {
        TokenTree::Ident(ident) => ident == word,
        TokenTree::Punct(punct) => word.chars().eq([punct.as_char()]),
        _ => false,
    }
}

/// The words between square brackets.
fn attribute(tree: &TokenTree) -> Option<Vec<String>> {
    match tree {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket => {
            Some(words(group.stream()))
        }
        _ => None,
    }
}

fn has_macro(heading: &[TokenTree]) -> bool {
    let attributes = heading.windows(2).filter(|pair| is(&pair[0], "#"));
    let mut attributes = attributes.filter_map(|pair| attribute(&pair[1]));
    attributes.any(|words| {
        !BUILT_IN
            .split(' ')
            .any(|name| words.first().is_some_and(|first| first == name))
    })
}

/// `[test]`, or such as `[tokio::test(…)]`.
fn is_test_attribute(tree: &TokenTree) -> bool {
    let TokenTree::Group(attribute) = tree else {
        return false;
    };
    let path = attribute
        .stream()
        .into_iter()
        .take_while(|part| matches!(part, TokenTree::Ident(_)) || is(part, ":"));
    attribute.delimiter() == Delimiter::Bracket && path.last().is_some_and(|last| is(&last, "test"))
}

fn position(at: LineColumn) -> Position {
    Position {
        line: at.line as u32,
        column: at.column as u32 + 1,
    }
}

/// Every token and delimiter, with no recursion, since nothing has bounded the nesting.
fn words(tokens: impl IntoIterator<Item = TokenTree>) -> Vec<String> {
    let mut words = Vec::new();
    let mut open = vec![(tokens.into_iter().collect::<TokenStream>().into_iter(), "")];
    while let Some((rest, closing)) = open.last_mut() {
        match rest.next() {
            Some(TokenTree::Group(group)) => {
                let (opening, closing) = match group.delimiter() {
                    Delimiter::Parenthesis => ("(", ")"),
                    Delimiter::Bracket => ("[", "]"),
                    _ => ("{", "}"),
                };
                words.push(opening.to_owned());
                open.push((group.stream().into_iter(), closing));
            }
            // `a && b` is not `a & &b`.
            Some(TokenTree::Punct(punct)) if punct.as_char() == '&' => {
                words.push(format!("&{:?}", punct.spacing()))
            }
            Some(other) => words.push(other.to_string()),
            None => {
                words.push(closing.to_string());
                open.pop();
            }
        }
    }
    words
}

/// Those of a type that is plainly data, such as `&str` or `[u8; 4]`, are left out.
fn statics(words: &[String]) -> BTreeSet<String> {
    let declared = |words: &[String]| match words.iter().map(String::as_str).collect::<Vec<_>>()[..]
    {
        ["'", ..] => None,
        [_, "static", "mut" | "ref", name, _] => Some(name.to_owned()),
        [_, "static", name, ":", kind] if kind.starts_with(char::is_alphabetic) => {
            Some(name.to_owned())
        }
        _ => None,
    };
    let padded = [&[String::new()], words].concat();
    padded
        .windows(5)
        .filter(|words| words[1] == "static")
        .filter_map(declared)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CODE: &str = "
        const LIMIT: u8 = 1;
        const fn early() -> u8 { 2 }
        impl S { fn method(&self) -> u8 { 3 } }
        fn hides() { impl S { fn inner() -> u8 { 4 } } }
        macro_rules! made { () => { fn made() -> u8 { 5 } } }
        /// Plain.
        fn documented() {}
        #[api] impl S { /** Served. */ fn route() {} }
        /// Shown.
        #[derive(Parser)] struct Flags;
        mod tests {
            #[tokio::test(start)] async fn alone() { assert!(6) }
            #[test] fn shared() { assert!(7) }
            #[test] fn sharing() { shared() }
        }";

    /// The parts that differ after an edit.
    fn changed(old: &str, new: &str) -> Vec<String> {
        let [before, after] =
            [CODE, &CODE.replace(old, new)].map(|code| Fingerprint::of(code).unwrap());
        let old: Vec<_> = before
            .bodies
            .iter()
            .chain(&before.tests)
            .map(|body| body.digest)
            .collect();
        let new = after
            .bodies
            .iter()
            .chain(&after.tests)
            .filter(|body| !old.contains(&body.digest));
        let outside = (before.outside != after.outside).then(|| "outside".to_owned());
        let docs = (before.docs != after.docs).then(|| "docs".to_owned());
        outside
            .into_iter()
            .chain(docs)
            .chain(new.map(|body| body.name.clone()))
            .collect()
    }

    #[test]
    fn an_edit_changes_only_the_part_that_it_is_in() {
        for outside in ["1", "2", "4", "5"] {
            assert_eq!(changed(outside, "9"), ["outside"]);
        }
        assert_eq!(changed("Plain", "Other"), ["docs"]);
        assert_eq!(changed("Served", "Other"), ["outside", "route"]);
        assert_eq!(changed("Shown", "Other"), ["outside"]);
        assert_eq!(changed("3", "9"), ["method"]);
        assert_eq!(changed("&self", "self"), ["outside", "method"]);
        assert_eq!(changed("6", "9"), ["alone"]);
        assert_eq!(
            changed("mod tests {", "mod tests { #[test] fn new() {}"),
            ["new"]
        );
        assert_eq!(changed("{ 3 }", "{\n  // why\n  3\n}"), [""; 0]);
    }

    #[test]
    fn a_test_that_another_calls_is_a_function_like_any_other() {
        let print = Fingerprint::of(CODE).unwrap();
        let names = |bodies: &[Body]| {
            bodies
                .iter()
                .map(|body| body.name.clone())
                .collect::<Vec<_>>()
        };
        assert_eq!(
            names(&print.bodies),
            ["method", "documented", "route", "shared"]
        );
        assert_eq!(names(&print.tests), ["alone", "sharing"]);
    }

    #[test]
    fn statics_that_may_change_are_found_wherever_they_stand() {
        let code = "static A: Mutex<u8> = x; static B: &'static mut T = x; fn f() { static mut C: [u8; 1] = x; A }";
        let print = Fingerprint::of(code).unwrap();
        assert_eq!(print.statics, ["A".to_owned(), "C".to_owned()].into());
        assert_eq!(print.bodies[0].capitals, print.statics);
    }
}
