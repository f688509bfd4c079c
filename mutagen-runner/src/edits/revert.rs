//! The mutant that undoes what a commit did to the product, and leaves today's tests as they are.

use super::{Edit, plain};
use crate::build::tree::is_rust;
use crate::config::workspace::Workspace;
use crate::index::test_code::{Product, TestCode};
use crate::index::{SourceFile, on_deep_stack};
use crate::model::error::{Context, Result, fault};
use crate::select::diff::git;
use similar::{Algorithm, DiffTag};
use std::collections::{HashMap, HashSet};
use std::path::Path;

pub fn edit(workspace: &Workspace, revision: &str) -> Result<Edit> {
    let root = &workspace.root;
    let commit = git::resolve(&format!("{revision}^{{commit}}"), root)
        .ok_or_else(|| fault!("git knows no commit `{revision}` here"))?;
    let parent = git::resolve(&format!("{commit}^"), root).ok_or_else(|| {
        fault!("`{revision}` has no parent. If this clone is shallow, fetch more of its history")
    })?;
    let (product, mut edit) = (Product::of(root, workspace.members())?, Edit::default());
    let files = git::changed_between(&parent, &commit, root)?;
    let at = |commit: &str, file: &str| -> Result<Option<String>> {
        let text = git::content(commit, file, root).map(String::from_utf8);
        Ok(text.transpose().cannot("read", file)?.as_deref().map(plain))
    };
    let mut sources = Vec::new();
    for file in files.iter().filter(|it| is_rust(it)) {
        let [old, new] = [&parent, &commit].map(|it| at(it, file).unwrap_or_default());
        sources.push((&**file, old, new));
    }
    let moves = moves(&sources);

    for file in files.iter().cloned() {
        if moves.values().any(|it| *it == file) {
            continue;
        } else if !is_of_product(&file, &product, workspace) {
            edit.left_out.push(file);
            continue;
        }
        let origin = moves.get(&*file).copied().unwrap_or(&file);
        let (old, new) = (at(&parent, origin)?, at(&commit, &file)?);
        let now = edit.text(root, &file)?;
        let undone = match (old, &new) {
            (Some(old), Some(new)) if is_rust(&file) => {
                Some(on_deep_stack(|| with_old_product(new, &old))?)
            }
            (old, _) => old,
        };
        let merged = match (new, now, undone) {
            (new, _, undone) if new == undone && origin == file => {
                edit.left_out.push(file);
                continue;
            }
            (new, now, undone) if new == now || now == undone => Some(undone),
            (Some(new), Some(now), Some(undone)) => {
                diffy::merge(&new, &now, &undone).ok().map(Some)
            }
            // It added the file, which has changed since.
            (_, Some(_), None) => Some(None),
            _ => None,
        };
        let merged = merged.ok_or_else(|| {
            fault!("later changes to {file} conflict with undoing `{revision}`. Check out that commit, or give a diff")
        })?;
        edit.set(root, &file, None)?;
        edit.set(root, origin, merged)?;
    }
    if edit.files.is_empty() {
        return Err(fault!(
            "there is nothing to undo: `{revision}` changed none of the code that libraries and programs have here, or this checkout lacks its changes"
        ));
    }
    Ok(edit)
}

/// Takes each file with its old and its new text. Gives the old name of each that was moved, so that
/// its tests can move back with it. Such a file has most of the lines of one that was removed.
fn moves<'a>(files: &[(&'a str, Option<String>, Option<String>)]) -> HashMap<&'a str, &'a str> {
    let lines = |text: &str| -> HashSet<String> {
        let lines = text.lines().map(str::trim);
        (lines
            .filter(|it| it.contains(char::is_alphanumeric))
            .map(String::from))
        .collect()
    };
    let added = files.iter().filter(|(_, old, _)| old.is_none());
    let added =
        Vec::from_iter(added.filter_map(|(file, _, new)| Some((*file, lines(new.as_ref()?)))));
    let mut moves = HashMap::new();
    for (origin, old, _) in files.iter().filter(|(_, _, new)| new.is_none()) {
        let old = lines(old.as_deref().unwrap_or_default());
        let free = added.iter().filter(|(file, _)| !moves.contains_key(file));
        let best = free
            .map(|(file, new)| (old.intersection(new).count(), *file))
            .max();
        if let Some((_, file)) = best.filter(|(shared, _)| 2 * shared > old.len()) {
            moves.insert(file, *origin);
        }
    }
    moves
}

/// A file that has gone counts if it was beside the modules of today.
fn is_of_product(file: &str, product: &Product, workspace: &Workspace) -> bool {
    let path = Path::new(file);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if is_rust(file) && !workspace.root.join(file).exists() {
        let homes = product.files().map(|it| Path::new(it).with_file_name(""));
        let mut homes = homes.filter(|it| !workspace.root.join(it).join("Cargo.toml").exists());
        return homes.any(|home| path.starts_with(home));
    }
    // Markdown that the code includes is documentation, whose examples are tests.
    let is_data = !name.ends_with(".md") && !name.starts_with("Cargo.");
    product.has(file) || is_data && product.reads(file)
}

/// A line of the product, with the lines of tests that come just before it.
#[derive(Default)]
struct Line<'a> {
    /// Test items, and examples that document the module.
    tests: String,
    /// The doc comment of the item that starts here, if it has examples.
    examples: String,
    text: &'a str,
}

/// The last has no text.
fn split(text: &str) -> Vec<Line<'_>> {
    let (found, mut lines) = (TestCode::of(&SourceFile::of(text)), vec![Line::default()]);
    for (number, text) in (1..).zip(text.split_inclusive('\n')) {
        let line = lines.last_mut().expect("it starts with one");
        let is_example = found.has_example_at(number);
        if found.has_item_at(number) || is_example && text.trim_start().starts_with("//!") {
            line.tests += text;
        } else if is_example {
            line.examples += text;
        } else {
            line.text = text;
            lines.push(Line::default());
        }
    }
    lines
}

/// The tests of `new`, among the other lines of `old`. Examples go with an item that goes.
fn with_old_product(new: &str, old: &str) -> String {
    let [new, old] = [new, old].map(|it| format!("{}\n", it.strip_suffix('\n').unwrap_or(it)));
    let [new, old] = [&new, &old].map(|it| split(it));
    let [from, to] = [&new, &old].map(|lines| Vec::from_iter(lines.iter().map(|it| it.text)));
    // Blank lines come and go with the tests.
    let [from_code, to_code] = [&from, &to].map(|it| it.iter().filter(|it| !it.trim().is_empty()));
    let to = if from_code.eq(to_code) { &from } else { &to };

    let (mut text, mut next, mut placed) = (String::new(), 0, 0);
    for change in similar::capture_diff_slices(Algorithm::Patience, &from, to) {
        let (tag, going, coming) = change.as_tag_tuple();
        let going = next..next + going.len();
        next = going.end;
        if tag == DiffTag::Equal {
            for at in going {
                let tests = if at < placed { "" } else { &new[at].tests };
                text.extend([tests, &new[at].examples, new[at].text]);
            }
            continue;
        }
        let first = &new[going.start];
        // Nothing may come before a module's documentation.
        if going.start >= placed && (tag != DiffTag::Insert || first.tests.contains("//!")) {
            text += &first.tests;
            placed = going.start + 1;
        }
        let is_attribute = |it: &Line| it.text.trim_start().starts_with('#');
        if tag == DiffTag::Replace
            || tag == DiffTag::Delete && new[going.clone()].iter().all(is_attribute)
        {
            text += &first.examples;
        }
        text.extend(to[coming].iter().copied());
        text.extend(new[going].iter().skip(1).map(|it| &*it.tests));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    const TESTS: &str = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn new() {}\n}\n";

    fn example(name: &str) -> String {
        format!("/// ```\n/// {name}();\n/// ```\n")
    }

    #[test]
    fn the_fix_is_undone_and_its_tests_and_examples_stay() {
        let old = format!(
            "{}fn f() {{\n    1\n}}\n#[test]\nfn gone() {{}}\n",
            example("old")
        );
        let new = format!("{}fn f() {{\n    2\n}}\n{TESTS}", example("new"));
        assert_eq!(with_old_product(&new, &old), new.replace('2', "1"));
    }

    #[test]
    fn an_example_goes_with_its_function_and_stays_with_one_that_only_changes() {
        let (f, g) = (example("f"), example("g"));
        let new = format!("{g}fn g() {{}}\n{f}#[inline]\nfn f(a: u8) {{}}\n{TESTS}");
        let undone = |old| with_old_product(&new, old);
        assert_eq!(
            undone("#[inline]\nfn f(a: u8) {}\n"),
            format!("{f}#[inline]\nfn f(a: u8) {{}}\n{TESTS}")
        );
        assert_eq!(
            undone("fn g() {}\nfn f(a: u8) {}\n"),
            new.replace("#[inline]\n", "")
        );
        assert_eq!(
            undone("fn g() {}\n#[inline]\nfn f() {}\n"),
            new.replace("a: u8", "")
        );
    }

    #[test]
    fn what_comes_back_follows_the_documentation_of_its_module() {
        let docs = example("f").replace("///", "//!");
        let undone = with_old_product(&format!("{docs}fn f() {{}}\n"), "use a;\nfn f() {}\n");
        assert_eq!(undone, format!("{docs}use a;\nfn f() {{}}\n"));
    }

    #[test]
    fn a_file_has_moved_if_a_new_one_has_most_of_its_lines() {
        let text = |it: &str| Some(it.replace(' ', "\n"));
        let files = [
            ("a", text("1 2 3"), None),
            ("b", text("4 5 6"), None),
            ("changed", text("4"), text("4 5 6")),
            ("new", None, text("3 4")),
            ("moved", None, text("1 2 7 8 9")),
        ];
        assert_eq!(moves(&files), HashMap::from([("moved", "a")]));
    }

    #[test]
    fn a_commit_that_only_adds_tests_has_nothing_to_undo() {
        let new = format!("fn f() {{}}\n\n{TESTS}");
        assert_eq!(with_old_product(&new, "fn f() {}\n"), new);
    }
}
