//! Finds where a test is written, from the name that reports give it.

use super::tokens::{is, position};
use super::{Index, SourceFile};
use crate::model::source::Position;
use proc_macro2::{TokenStream, TokenTree};
use std::collections::HashMap;
use std::path::Path;

const START: Position = Position { line: 1, column: 1 };

/// The file and line in a name such as `src/lib.rs - parse (line 7)`.
pub fn of_doctest(name: &str) -> Option<(String, u32)> {
    let (start, line) = name.strip_suffix(')')?.rsplit_once("(line ")?;
    let file = crate::sandbox::normal(Path::new(start.split_once(" - ")?.0));
    Some((
        file.to_string_lossy().replace('\\', "/"),
        line.parse().ok()?,
    ))
}

/// A test that a macro names is placed as near as its name leads.
pub fn find<'a>(index: &Index, names: impl Iterator<Item = &'a str>) -> Vec<(String, Position)> {
    let mut crates = HashMap::new();
    let place = |name: &'a str| {
        if let Some((file, line)) = of_doctest(name) {
            return (file, Position { line, column: 1 });
        }
        let Some((test, root)) = name.strip_suffix(')').and_then(|it| it.split_once(" (")) else {
            return (name.to_owned(), START);
        };
        let path = Vec::from_iter(test.split("::").map(|it| it.trim_start_matches("r#")));
        let modules = &crates
            .entry(root)
            .or_insert_with(|| index.follow(Path::new(root)))
            .modules;
        let around = modules.iter().filter_map(|module| {
            let own = Vec::from_iter(module.path().map(String::as_str));
            Some((
                &module.file,
                path.strip_prefix(&own[..]).filter(|it| !it.is_empty())?,
            ))
        });
        match around.min_by_key(|(_, rest)| rest.len()) {
            Some((file, rest)) => (file.name.clone(), in_file(file, rest)),
            None => (root.to_owned(), START),
        }
    };
    names.map(place).collect()
}

fn in_file(file: &SourceFile, path: &[&str]) -> Position {
    let (mut code, mut at) = (file.tokens(), START);
    for name in path {
        let trees = Vec::from_iter(code.clone());
        let module = trees.windows(3).find_map(|trees| match trees {
            [keyword, own, TokenTree::Group(body)] if is(keyword, "mod") && is_named(own, name) => {
                Some((body.stream(), position(own.span().start())))
            }
            _ => None,
        });
        match module {
            Some(module) => (code, at) = module,
            None => {
                let find = |after| mention(code.clone(), after, name);
                return find(Some("fn")).or_else(|| find(None)).unwrap_or(at);
            }
        }
    }
    at
}

/// The first place of a name, perhaps after a keyword. It looks in inner modules for none.
fn mention(code: TokenStream, keyword: Option<&str>, name: &str) -> Option<Position> {
    let trees = Vec::from_iter(code);
    let follows = |at: usize, by, word| {
        at.checked_sub(by)
            .is_some_and(|it: usize| is(&trees[it], word))
    };
    let own = (0..trees.len())
        .find(|&at| is_named(&trees[at], name) && keyword.is_none_or(|it| follows(at, 1, it)));
    let inner = |at: usize| match &trees[at] {
        TokenTree::Group(group) if !follows(at, 2, "mod") => mention(group.stream(), keyword, name),
        _ => None,
    };
    let own = own.map(|at| position(trees[at].span().start()));
    own.or_else(|| (0..trees.len()).find_map(inner))
}

fn is_named(tree: &TokenTree, name: &str) -> bool {
    matches!(tree, TokenTree::Ident(own) if own.to_string().trim_start_matches("r#") == name)
}

#[test]
fn a_test_is_found_in_its_module_in_a_macro_or_in_a_doc_comment() {
    let root = "mod a;\nmod b { fn t() {} }\nfn t() {}\ncases! { made: 1 }\n#[rstest] fn each() {}";
    let (index, _directory) = Index::example(&[("lib.rs", root), ("a.rs", "mod c {\nfn t() {} }")]);
    let names = ["t", "b::t", "a::c::t", "made", "each::case_1", "b::pasted"];
    let names = names.map(|it| format!("{it} (lib.rs)"));
    let others = ["x/../README.md - f (line 7)", "tests/own.rs"];
    let places = find(&index, names.iter().map(String::as_str).chain(others));
    let places = Vec::from_iter(
        places
            .iter()
            .map(|(file, at)| format!("{file}:{}", at.line)),
    );
    let expected = "lib.rs:3 lib.rs:2 a.rs:2 lib.rs:4 lib.rs:5 lib.rs:2 README.md:7 tests/own.rs:1";
    assert_eq!(places.join(" "), expected);
}
