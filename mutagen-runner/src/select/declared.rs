//! What the macro cannot see from one item: the enums, macros and hints that a package declares.

use crate::index::tokens::{self, is, is_block};
use crate::index::{Index, SourceFile};
use crate::system::digest::digest;
use cargo_metadata::Package;
use mutagen_syntax::HINTS;
use mutagen_syntax::protocol::{Declarations, Enum};
use proc_macro2::{TokenStream, TokenTree};
use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::rc::Rc;

#[derive(Default)]
pub struct Declared {
    enums: Vec<Enum>,
    false_hints: BTreeSet<String>,
    declaring_macros: BTreeSet<String>,
    files: Vec<Rc<SourceFile>>,
}

impl Declared {
    /// Of a package, and of those in the workspace that it depends on. It may lack what has none of these names.
    pub fn by(package: &Package, names: &HashSet<&str>, index: &Index, root: &Path) -> Declared {
        let own = package.manifest_path.parent();
        let others = package
            .dependencies
            .iter()
            .filter_map(|it| it.path.as_deref());
        let mut declared = Declared::default();
        for directory in own
            .into_iter()
            .chain(others)
            .filter(|it| it.starts_with(root))
        {
            for file in index.below(directory.as_std_path(), &["rs"], &[]) {
                declared.add(file, |name| names.contains(name));
            }
        }
        declared
    }

    fn add(&mut self, file: Rc<SourceFile>, is_wanted: impl Fn(&str) -> bool) {
        let after = |keyword| {
            file.after(keyword)
                .filter_map(|rest| tokens::names(rest).next())
        };
        let hints = after("fn").filter(|name| HINTS.contains(name));
        if after("enum")
            .chain(after("macro_rules"))
            .chain(hints)
            .any(is_wanted)
        {
            // A collection's own `reserve` is a hint like any other.
            self.scan(file.tokens(), file.text().contains("capacity"));
        }
        self.files.push(file);
    }

    fn scan(&mut self, code: TokenStream, has_capacity: bool) {
        let trees = Vec::from_iter(code);
        for (at, tree) in trees.iter().enumerate() {
            let body = || match trees[at..].iter().find(|tree| is_block(tree))? {
                TokenTree::Group(body) => Some(body.stream()),
                _ => None,
            };
            match &trees[at..] {
                [keyword, TokenTree::Ident(name), ..] if is(keyword, "enum") => {
                    self.enums.push(Enum {
                        name: name.to_string(),
                        variants: body().map(variants).unwrap_or_default(),
                        is_imported: false,
                    })
                }
                [keyword, name, ..] if is(keyword, "fn") && !has_capacity => {
                    self.false_hints.extend(
                        HINTS
                            .iter()
                            .filter(|hint| is(name, hint))
                            .map(|it| it.to_string()),
                    );
                }
                [keyword, _, name, TokenTree::Group(rules), ..] if is(keyword, "macro_rules") => {
                    self.declaring_macros
                        .extend(declares(rules.stream()).then(|| name.to_string()));
                }
                _ => {}
            }
            if let TokenTree::Group(group) = tree {
                self.scan(group.stream(), has_capacity);
            }
        }
    }

    /// Those that matter to some code, which is in a file with this text.
    pub fn used_by(&self, code: &str, file: &str) -> Declarations {
        let words = HashSet::<_>::from_iter(tokens::names(code));
        let used = |known: &Enum| {
            let has_variant = known
                .variants
                .iter()
                .any(|(name, _)| words.contains(&**name));
            let imports = |list| file.contains(&format!("{}::{list}", known.name));
            let is_imported = has_variant && (imports("*") || imports("{"));
            let is_named = has_variant && words.contains(&*known.name);
            (is_imported || is_named).then(|| Enum {
                is_imported,
                ..known.clone()
            })
        };
        let named = |names: &BTreeSet<String>| {
            names
                .iter()
                .filter(|name| words.contains(name.as_str()))
                .cloned()
                .collect()
        };
        Declarations {
            enums: self.enums.iter().filter_map(used).collect(),
            false_hints: named(&self.false_hints),
            declaring_macros: named(&self.declaring_macros),
        }
    }

    /// A digest of the files that call any of these macros.
    pub fn callers_of(&self, macros: &[&str]) -> String {
        let calls = Vec::from_iter(macros.iter().map(|name| format!("{name}!")));
        let texts = self.files.iter().map(|file| file.text());
        let callers = texts.filter(|text| calls.iter().any(|call| text.contains(call)));
        format!("{:x}", digest(Vec::from_iter(callers)))
    }
}

/// Without those that a `cfg` may remove.
fn variants(body: TokenStream) -> Vec<(String, String)> {
    let variant = |mut trees: &[TokenTree]| {
        while let [hash, TokenTree::Group(attribute), rest @ ..] = trees
            && is(hash, "#")
        {
            if attribute
                .stream()
                .into_iter()
                .next()
                .is_some_and(|name| is(&name, "cfg"))
            {
                return None;
            }
            trees = rest;
        }
        match trees {
            [TokenTree::Ident(name), TokenTree::Group(fields), ..] => {
                Some((name.to_string(), bare(fields.stream()) + "()"))
            }
            [TokenTree::Ident(name), ..] => Some((name.to_string(), String::new())),
            _ => None,
        }
    };
    Vec::from_iter(body)
        .split(|tree| is(tree, ","))
        .filter_map(variant)
        .collect()
}

/// Fields without their attributes and their last comma.
fn bare(fields: TokenStream) -> String {
    let (mut text, mut trees) = (String::new(), fields.into_iter());
    while let Some(tree) = trees.next() {
        match is(&tree, "#") {
            true => _ = trees.next(),
            false => text += &tree.to_string(),
        }
    }
    text.trim_end_matches(',').to_owned()
}

/// Whether any rule expands to a `let` or an item that is in no block.
fn declares(rules: TokenStream) -> bool {
    fn has_declaration(code: TokenStream) -> bool {
        let trees = Vec::from_iter(code);
        let begins_statement =
            |at: usize| at == 0 || !["if", "while", "&"].iter().any(|it| is(&trees[at - 1], it));
        trees.iter().enumerate().any(|(at, tree)| match tree {
            TokenTree::Group(inner) => {
                at > 0 && is(&trees[at - 1], "$") && has_declaration(inner.stream())
            }
            _ => {
                ["let", "fn", "struct", "const", "static", "use"]
                    .iter()
                    .any(|it| is(tree, it))
                    && begins_statement(at)
            }
        })
    }
    Vec::from_iter(rules).windows(2).any(|pair| match pair {
        [arrow, TokenTree::Group(body)] => is(arrow, ">") && has_declaration(body.stream()),
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn declared(texts: &[&str]) -> Declared {
        let mut declared = Declared::default();
        texts
            .iter()
            .for_each(|text| declared.add(SourceFile::of(text).into(), |_| true));
        declared
    }

    #[test]
    fn code_is_told_of_the_enums_that_it_names_or_imports() {
        let declared = declared(&[
            "mod m { enum K<T> { /** a */ A = 1, #[cfg(x)] B, C(#[from] T,), D { n: u8 } } }",
        ]);
        let enums = |code, file| declared.used_by(code, file).enums;
        let variants =
            [("A", ""), ("C", "T()"), ("D", "n:u8()")].map(|(a, b)| (a.into(), b.into()));
        assert_eq!(enums("K::A", "")[0].variants, variants);
        assert!(enums("A", "use K::*;")[0].is_imported && !enums("K::A", "")[0].is_imported);
        assert_eq!([enums("A", ""), enums("K::new()", "use K::*;")], [[], []]);
    }

    #[test]
    fn a_method_named_like_a_hint_is_one_only_beside_a_capacity() {
        let hints = |text| declared(&[text]).used_by("a.reserve(1)", "").false_hints;
        assert_eq!(hints("impl Seats { fn reserve() {} }"), ["reserve"]);
        assert_eq!(
            hints("impl Stack { fn reserve() {} fn capacity() {} }"),
            [""; 0]
        );
    }

    #[test]
    fn a_macro_declares_only_what_is_in_no_block() {
        let declared = declared(&["macro_rules! a { () => { $(let $x = 1;)* } }
            macro_rules! b { (let) => {{ let x = 1; }}; () => { if let A = a {} } }"]);
        assert_eq!(declared.used_by("a b", "").declaring_macros, ["a"]);
    }
}
