//! A Rust file, cut into the parts that can change apart from one another: each function's body,
//! and all the rest. Comments and layout count for nothing.

use super::SourceFile;
use super::tokens::{is, position};
use crate::model::source::{Location, Position};
use crate::system::digest::digest;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use std::collections::BTreeSet;
use std::path::Path;

/// Attributes that are sure to read neither doc comments nor the text of a body.
const INERT: &str = "allow async_trait cfg cfg_attr clippy cold deny deprecated doc expect forbid ignore inline instrument \
    macro_use must_use mutagen mutants mutate path proc_macro proc_macro_attribute proc_macro_derive rustfmt \
    should_panic target_feature tokio tracing track_caller warn";
/// Parts of the names of types whose values can change behind a shared reference.
const CHANGEABLE: [&str; 4] = ["Atomic", "Cell", "Mutex", "RwLock"];
/// Functions that change something for the whole process.
const PROCESS_WIDE: [&str; 3] = ["remove_var", "set_current_dir", "set_var"];

#[derive(Default)]
pub struct Fingerprint {
    /// Of all that is not in `bodies`, and so can bear on code that never calls it.
    pub outside: u64,
    /// The same, without what only its crate's tests have.
    pub outside_of_product: u64,
    /// Of the doc comments that no macro reads, on which only doctests depend.
    pub docs: u64,
    /// Of the names and attributes of its tests.
    pub tests: u64,
    pub bodies: Vec<Body>,
    /// The names of the statics whose value may change, and of functions that stand for such state.
    pub statics: BTreeSet<String>,
    /// How the names end of the Rust files that it may include as text.
    pub included: BTreeSet<String>,
    /// It asks where in its file some code is.
    pub minds_positions: bool,
}

/// A function that only acts when it is called.
pub struct Body {
    pub name: String,
    /// Of the whole function.
    pub extent: Location,
    /// Where its first statement could go.
    pub start: Position,
    /// Of its signature and the items round it, and of those with its code.
    pub identity: u64,
    pub digest: u64,
    /// The names in it that may be among the `statics`.
    pub globals: BTreeSet<String>,
}

/// The items that an item is in.
#[derive(Default)]
struct Scope {
    digest: u64,
    /// One of them has an attribute that may be a macro.
    has_macro: bool,
    is_for_tests: bool,
}

impl Fingerprint {
    /// `None` unless it can be read as tokens.
    pub fn of_file(path: &Path) -> Option<Fingerprint> {
        Fingerprint::of(&SourceFile::of(&std::fs::read_to_string(path).ok()?))
    }

    pub fn of(file: &SourceFile) -> Option<Fingerprint> {
        let tokens = Some(file.tokens()).filter(|_| file.check().is_ok())?;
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
            included: included(&all),
            minds_positions: all.windows(2).any(|pair| {
                pair == ["line", "!"] || pair == ["column", "!"] || pair == ["caller", "("]
            }),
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
                    let is_for_tests = scope.is_for_tests || is_for_tests(&item);
                    self.add_outside(&words(item), is_for_tests);
                }
                other => heading.push(other),
            }
        }
        self.add_outside(&words(heading), scope.is_for_tests);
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
        let is_for_tests = scope.is_for_tests || is_for_tests(heading);
        let names_function =
            |pair: &[TokenTree]| is(&pair[0], "fn") && matches!(pair[1], TokenTree::Ident(_));
        let Some(at) = heading.windows(2).position(names_function) else {
            self.add_outside(&signature, is_for_tests);
            return match has("mod") || has("impl") || has("trait") {
                true => {
                    let inner = Scope {
                        digest: digest((scope.digest, &signature)),
                        has_macro: scope.has_macro || has_macro(heading),
                        is_for_tests,
                    };
                    self.add_items(block.stream(), called, &inner)
                }
                false => self.add_outside(&words([block.into()]), is_for_tests),
            };
        };

        let (name, content) = (heading[at + 1].to_string(), words(block.stream()));
        let is_const = heading[..at].iter().any(|tree| is(tree, "const"));
        let defines = ["impl", "macro_export", "no_mangle", "export_name"];
        let defines = content.iter().any(|word| defines.contains(&&**word));
        // A macro may do anything with a body, but one that makes a test surely runs it.
        let is_test = heading[..at].iter().any(is_test_attribute);
        if is_const || defines || !is_test && (scope.has_macro || has_macro(heading)) {
            return self.add_outside(&[signature, content].concat(), is_for_tests);
        } else if is_test && !called.contains(&*name) {
            self.tests = digest((self.tests, scope.digest, &signature));
        } else {
            self.add_outside(&signature, is_for_tests || is_test);
        }
        if content.windows(2).any(|pair| pair == ["doc", "="]) {
            self.docs = digest((self.docs, &content));
        }
        let is_global = |word: &&String| {
            word.starts_with(char::is_uppercase) && !word.contains(char::is_lowercase)
                || PROCESS_WIDE.contains(&word.as_str())
        };
        let identity = digest((scope.digest, &signature));
        self.bodies.push(Body {
            name,
            extent: Location {
                start: position(heading[0].span().start()),
                end: position(block.span().end()),
            },
            start: first_statement(&block),
            identity,
            digest: digest((identity, &content)),
            globals: content.iter().filter(is_global).cloned().collect(),
        });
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

    fn add_outside(&mut self, words: &[String], is_for_tests: bool) {
        self.outside = digest((self.outside, words));
        if !is_for_tests && !words.is_empty() {
            self.outside_of_product = digest((self.outside_of_product, words));
        }
    }
}

/// After the brace and any inner attributes, or before the first token where one of those is a comment.
fn first_statement(block: &Group) -> Position {
    let trees = Vec::from_iter(block.stream());
    let is_inner =
        |trees: &&[TokenTree]| trees.len() == 3 && is(&trees[0], "#") && is(&trees[1], "!");
    position(match 3 * trees.chunks(3).take_while(is_inner).count() {
        0 => block.span_open().end(),
        count => trees
            .get(count)
            .map_or(block.span_close(), TokenTree::span)
            .start(),
    })
}

fn is_for_tests(heading: &[TokenTree]) -> bool {
    let mut attributes = heading.windows(2).filter(|pair| is(&pair[0], "#"));
    attributes.any(|pair| attribute(&pair[1]).is_some_and(|it| it == ["cfg", "(", "test", ")"]))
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
    let is_inert = |words: Vec<String>| {
        INERT
            .split(' ')
            .any(|name| words.first().is_some_and(|it| it == name))
    };
    let mut attributes = attributes
        .map(|pair| &pair[1])
        .filter(|it| !is_test_attribute(it));
    attributes.any(|tree| attribute(tree).is_some_and(|words| !is_inert(words)))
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
                words.extend((!closing.is_empty()).then(|| closing.to_string()));
                open.pop();
            }
        }
    }
    words
}

/// Those of a type that is plainly data, such as `&str` or `[u8; 4]`, are left out. So are lazy
/// ones, which every test finds with the same value, unless the file names a type that can change.
fn statics(words: &[String]) -> BTreeSet<String> {
    let can_change = |word: &String| CHANGEABLE.iter().any(|part| word.contains(part));
    let has_changeable = words.iter().any(can_change);
    let declared = |at: usize| {
        let rest = words[at + 1..]
            .iter()
            .take_while(|word| *word != "=")
            .take(40);
        let rest = Vec::from_iter(rest.map(String::as_str));
        let is_lazy = rest
            .iter()
            .any(|word| *word == "ref" || word.starts_with("Lazy"));
        match rest[..] {
            ["mut", name, ..] => Some(name),
            [.., "Once"] => None,
            ["ref", name, ..] | [name, ":", ..] if is_lazy => has_changeable.then_some(name),
            [name, ":", kind, ..] if kind.starts_with(['&', '[']) => {
                has_changeable.then_some(name).filter(|_| {
                    rest.iter()
                        .any(|word| word.starts_with(char::is_uppercase) && *word != name)
                })
            }
            [name, ":", ..] => Some(name),
            _ => None,
        }
    };
    // Each test has a thread of its own.
    let mut depth_in_local = None::<usize>;
    let is_shared = |&at: &usize| {
        depth_in_local = match (&*words[at], depth_in_local) {
            ("thread_local", None) if words.get(at + 1).is_some_and(|it| it == "!") => Some(0),
            ("{" | "(", Some(depth)) => Some(depth + 1),
            ("}" | ")", Some(depth)) => depth.checked_sub(1).filter(|&it| it > 0),
            (_, unchanged) => unchanged,
        };
        words[at] == "static" && depth_in_local.is_none() && (at == 0 || words[at - 1] != "'")
    };
    let names = (0..words.len()).filter(is_shared).filter_map(declared);
    names.chain(PROCESS_WIDE).map(String::from).collect()
}

fn included(words: &[String]) -> BTreeSet<String> {
    let has = |name: &str| words.windows(2).any(|pair| pair == [name, "!"]);
    if !(has("include_str") || has("include_bytes")) {
        return BTreeSet::new();
    }
    let literals = words
        .iter()
        .filter_map(|word| word.trim_end_matches('#').strip_suffix('"'));
    let names = literals.filter_map(|text| text.rsplit(['/', '\\', '"']).next());
    let own = has("file").then_some(".rs");
    names
        .filter(|name| name.ends_with(".rs"))
        .chain(own)
        .map(String::from)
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

    fn of(code: &str) -> Fingerprint {
        Fingerprint::of(&SourceFile::of(code)).unwrap()
    }

    /// The parts that differ after an edit.
    fn changed(old: &str, new: &str) -> Vec<String> {
        let [before, after] = [CODE, &CODE.replace(old, new)].map(of);
        let old = Vec::from_iter(before.bodies.iter().map(|body| body.digest));
        let new = after
            .bodies
            .iter()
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
        assert_eq!(changed("Served", "Other"), ["outside"]);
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
    fn only_tests_depend_on_what_only_tests_have() {
        let print = |more: &str| of(&format!("use a;\n{more}"));
        let (plain, used) = (print(""), print("#[cfg(test)] mod tests { use b; }"));
        assert!(plain.outside != used.outside);
        assert_eq!(
            print("#[cfg(test)] mod tests {}").outside_of_product,
            used.outside_of_product
        );
        let [runs, ignored] =
            ["", "#[ignore]"].map(|it| print(&format!("#[test] {it} fn t() {{}}")));
        assert!(runs.tests != ignored.tests && runs.outside == ignored.outside);
    }

    #[test]
    fn a_first_statement_goes_after_inner_attributes() {
        let code = "fn a() { 1 }\nfn b() { #![allow(x)] 2 }\nfn c() {\n//! Why.\n}";
        let starts = of(code).bodies.into_iter();
        let starts = Vec::from_iter(starts.map(|it| (it.start.line, it.start.column)));
        assert_eq!(starts, [(1, 9), (2, 23), (5, 1)]);
    }

    #[test]
    fn statics_that_may_change_are_found_wherever_they_stand() {
        let statics = |code| {
            let mut names = Vec::from_iter(of(code).statics);
            names.retain(|name| name.len() == 1);
            names
        };
        let code = "static A: Mutex<u8> = x; static B: &'static str = x; static L: LazyLock<T> = x;
            fn f() { static mut C: [u8; 1] = x; static D: [Own; 1] = x; }";
        assert_eq!(statics(code), ["A", "C", "D", "L"]);
        let code = "thread_local! { static T: Cell<u8> = const { f() }; static U: X = x; } static O: Once = x; static S: X = x;";
        assert_eq!(statics(code), ["S"]);
        assert_eq!(
            statics("static L: LazyLock<Regex> = x; static D: [Own; 1] = x;"),
            [""; 0]
        );
    }

    #[test]
    fn rust_files_that_may_be_included_as_text_are_named() {
        let included = |code| Vec::from_iter(of(code).included);
        assert_eq!(
            included(r#"m!(include_str!("../a/b.rs"), "c.txt")"#),
            ["b.rs"]
        );
        assert_eq!(included("m!(include_bytes!(file!()))"), [".rs"]);
        assert_eq!(included(r#"m!("b.rs")"#), [""; 0]);
    }
}
