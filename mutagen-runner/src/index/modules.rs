//! Follows a crate's modules from its root. It goes by tokens, and lexes only the files that may
//! declare one, so following a crate costs much less than parsing it.

use super::tokens::{is, is_block, is_end, position};
use super::{Index, SourceFile};
use crate::model::source::Position;
use mutagen_syntax::cfg;
use mutagen_syntax::functions::Marks;
use proc_macro2::{TokenStream, TokenTree};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::{Attribute, Expr, ExprLit, Lit, Meta};

/// A file, as a module of a crate.
pub struct Module {
    pub file: Rc<SourceFile>,
    /// Each `mod` that leads to it, outermost first.
    pub declared_by: Vec<Rc<Declaration>>,
}

/// A `mod name;`.
#[derive(Clone, Default)]
pub struct Declaration {
    /// Where its name is.
    pub file: String,
    pub at: Option<Position>,
    /// The inline modules round it and then itself, each with what its `#[path]` may be.
    pub steps: Vec<(String, Vec<String>)>,
    /// All in its file that stand over it. A macro round it counts as a `cfg`.
    pub attributes: Vec<Attribute>,
    /// It has a `#[path]` under no `cfg_attr`.
    is_always_named: bool,
}

#[derive(Default)]
pub struct Crate {
    /// The root comes first, and each module before those in it.
    pub modules: Vec<Module>,
    /// The modules' files that are outside the workspace.
    pub outside: Vec<PathBuf>,
}

impl Module {
    pub fn attributes(&self) -> Vec<Attribute> {
        (self.declared_by.iter())
            .flat_map(|it| it.attributes.clone())
            .collect()
    }

    /// Without the crate's name.
    pub fn path(&self) -> impl Iterator<Item = &String> {
        (self.declared_by.iter()).flat_map(|it| it.steps.iter().map(|(name, _)| name))
    }
}

impl Index {
    /// A file that is missing is compiled out, or else rustc will say so.
    pub fn follow(&self, root: &Path) -> Crate {
        let (mut found, mut seen) = (Crate::default(), HashSet::new());
        let mut waiting = vec![(root.to_owned(), root.with_file_name(""), Vec::new())];
        while let Some((path, children, declared_by)) = waiting.pop() {
            let module = match self.file(&path) {
                Some(Ok(file)) => Module { file, declared_by },
                other => {
                    found.outside.extend(other.and_then(Result::err));
                    continue;
                }
            };
            // Tests may have a file of the product as a module of their own.
            let is_skipped = Marks::of(&module.attributes()).is_skipped;
            if !seen.insert((module.file.name.clone(), is_skipped)) {
                continue;
            }
            for declaration in declarations(&module.file).into_iter().rev().map(Rc::new) {
                let declared_by =
                    [&module.declared_by[..], std::slice::from_ref(&declaration)].concat();
                let files = declaration.files(&path, &children).into_iter().rev();
                waiting.extend(files.map(|(file, children)| (file, children, declared_by.clone())));
            }
            found.modules.push(module);
        }
        found
    }
}

impl Declaration {
    pub fn name(&self) -> &str {
        self.steps.last().map_or("", |(name, _)| name)
    }

    /// The files that it may mean, each with the directory of its own modules. It is in `parent`,
    /// whose modules are in `children`.
    fn files(&self, parent: &Path, children: &Path) -> Vec<(PathBuf, PathBuf)> {
        let (mut children, mut base) = (children.to_owned(), parent.with_file_name(""));
        let ((name, paths), inline) = self.steps.split_last().expect("it has a name");
        for (name, paths) in inline {
            children = paths
                .first()
                .map_or(children.join(name), |it| base.join(it));
            base = children.clone();
        }
        let named = paths.iter().map(|path| base.join(path));
        let named = named.map(|file| (file.clone(), file.with_file_name("")));
        let own = children.join(name);
        let usual = [children.join(format!("{name}.rs")), own.join("mod.rs")];
        let usual = usual.into_iter().filter(|_| !self.is_always_named);
        named.chain(usual.map(|file| (file, own.clone()))).collect()
    }

    /// Adds the declarations among these items, which stand under this.
    fn find(mut self, code: TokenStream, found: &mut Vec<Declaration>) {
        for item in Vec::from_iter(code).split_inclusive(is_end) {
            self.attributes.extend(attributes(item, true));
            let within = |more: Option<Attribute>| {
                let mut inner = self.clone();
                inner.attributes.extend(attributes(item, false).chain(more));
                inner
            };
            match item {
                [.., keyword, TokenTree::Ident(name), end] if is(keyword, "mod") => {
                    let own = Vec::from_iter(attributes(item, false));
                    let is_always_named = own.iter().any(|it| it.path().is_ident("path"));
                    let paths = Vec::from_iter(cfg::flatten(&own).iter().filter_map(written_path));
                    // Under a `cfg_attr`, only one of several files is read.
                    let is_one_of = !paths.is_empty() && !is_always_named;
                    let mut inner = within(is_one_of.then(|| condition("all()")).flatten());
                    inner.steps.push((name.unraw().to_string(), paths));
                    (inner.at, inner.is_always_named) =
                        (Some(position(name.span().start())), is_always_named);
                    match end {
                        TokenTree::Group(body) => inner.find(body.stream(), found),
                        _ => found.push(inner),
                    }
                }
                [.., keyword, _, _, TokenTree::Group(rules)] if is(keyword, "macro_rules") => {
                    for body in rules.stream().into_iter().filter(is_block) {
                        within(condition("all()")).find(content(&body), found);
                    }
                }
                [
                    ..,
                    TokenTree::Ident(name),
                    bang,
                    arguments @ TokenTree::Group(_),
                ]
                | [.., TokenTree::Ident(name), bang, arguments, _]
                    if is(bang, "!") =>
                {
                    for (condition, code) in branches(&name.to_string(), content(arguments)) {
                        within(Some(condition)).find(code, found);
                    }
                }
                _ => {}
            }
        }
    }
}

/// The modules that a file declares in other files, in macros too.
pub fn declarations(file: &SourceFile) -> Vec<Declaration> {
    let may_declare = |rest: &str| {
        let is_in_name = |it: char| it.is_alphanumeric() || "_#".contains(it);
        rest.trim_start_matches(is_in_name)
            .trim_start()
            .starts_with([';', '/'])
    };
    let mut found = Vec::new();
    if file.after("mod").any(may_declare) {
        let outermost = Declaration {
            file: file.name.clone(),
            ..Declaration::default()
        };
        outermost.find(file.tokens(), &mut found);
    }
    found
}

/// The parts of a macro's arguments that may be items, each with a `cfg` for when it is compiled.
/// That always holds where only the macro knows. A macro that may be for tests has none.
pub fn branches(name: &str, arguments: TokenStream) -> Vec<(Attribute, TokenStream)> {
    if !["cfg_if", "cfg_select"].contains(&name) {
        let unknown = condition("all()").filter(|_| !name.contains("test"));
        return Vec::from_iter(unknown.map(|condition| (condition, arguments)));
    }
    let mut earlier = Vec::new();
    let branch = |trees: &[TokenTree]| {
        let (body, head) = trees.split_last().filter(|(body, _)| is_block(body))?;
        let own = match head {
            [.., hash, attribute] if is(hash, "#") => {
                content(attribute).to_string().replacen("cfg", "all", 1)
            }
            [predicate @ .., last, _, arrow] if is(arrow, ">") && !is(last, "_") => {
                let predicate = predicate.iter().chain([last]).filter(|it| !is(it, ","));
                TokenStream::from_iter(predicate.cloned()).to_string()
            }
            _ => "all()".to_owned(),
        };
        let whole = condition(&format!("all({own}, not(any({})))", earlier.join(", ")));
        earlier.push(own);
        Some((whole?, content(body)))
    };
    (Vec::from_iter(arguments).split_inclusive(is_block))
        .filter_map(branch)
        .collect()
}

fn condition(predicate: &str) -> Option<Attribute> {
    Attribute::parse_outer
        .parse_str(&format!("#[cfg({predicate})]"))
        .ok()?
        .pop()
}

fn content(tree: &TokenTree) -> TokenStream {
    match tree {
        TokenTree::Group(group) => group.stream(),
        _ => TokenStream::new(),
    }
}

/// The inner or the outer attributes among some tokens, but for documentation.
fn attributes(trees: &[TokenTree], are_inner: bool) -> impl Iterator<Item = Attribute> {
    let (length, parse): (_, fn(syn::parse::ParseStream) -> _) = match are_inner {
        true => (3, Attribute::parse_inner),
        false => (2, Attribute::parse_outer),
    };
    let is_wanted = move |trees: &&[TokenTree]| {
        is(&trees[0], "#")
            && content(&trees[length - 1])
                .into_iter()
                .next()
                .is_some_and(|it| !is(&it, "doc"))
    };
    let found = trees.windows(length).filter(is_wanted);
    found.flat_map(move |trees| {
        parse
            .parse2(trees.iter().cloned().collect())
            .unwrap_or_default()
    })
}

fn written_path(meta: &Meta) -> Option<String> {
    match &meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit {
            lit: Lit::Str(path),
            ..
        }) if meta.path().is_ident("path") => Some(path.value()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each module's file and path, with "test" if only tests have it.
    fn followed(root: &str, others: &[(&str, &str)]) -> Vec<String> {
        let (index, _directory) = Index::example(&[&[("src/lib.rs", root)], others].concat());
        let describe = |module: &Module| {
            let path = Vec::from_iter(module.path().cloned()).join("::");
            let is_test = Marks::of(&module.attributes()).is_test;
            format!(
                "{} {path}{}",
                module.file.name,
                if is_test { " test" } else { "" }
            )
        };
        let modules = index.follow(Path::new("src/lib.rs")).modules;
        modules[1..].iter().map(describe).collect()
    }

    #[test]
    fn files_are_found_where_rustc_looks() {
        let root = "\u{feff}#!/bin/tool\r\npub(crate) mod a; mod missing; mod r#b { mod c; }";
        let others = [
            (
                "src/a.rs",
                r#"mod d; #[path = "e.rs"] mod x; #[path = "f"] mod y { mod g; }"#,
            ),
            ("src/a/d/mod.rs", r#"#[path = "../../lib.rs"] mod again;"#),
            ("src/e.rs", "mod /* beside it */ h;"),
            ("src/h.rs", ""),
            ("src/a/x.rs", ""),
            ("src/f/g.rs", ""),
            ("src/b/c.rs", ""),
        ];
        let expected = [
            "src/a.rs a",
            "src/a/d/mod.rs a::d",
            "src/e.rs a::x",
            "src/h.rs a::x::h",
            "src/f/g.rs a::y::g",
            "src/b/c.rs b::c",
        ];
        assert_eq!(followed(root, &others), expected);
    }

    #[test]
    fn a_module_is_found_in_a_macro_and_keeps_the_conditions_over_it() {
        let others = [("src/a.rs", ""), ("src/b.rs", "")];
        for root in [
            "cfg_if! { if #[cfg(not(test))] { mod a; } else { mod b; } }",
            "cfg_select! { not(test) => { mod a; }, _ => { mod b; } }",
            "wrap!(mod a;); #[cfg(test)] wrap! { mod b; } only_tests! { mod a; }",
            "macro_rules! all { () => { mod a; /** Why. */ #[cfg(test)] mod b; } }",
        ] {
            assert_eq!(
                followed(root, &others),
                ["src/a.rs a", "src/b.rs b test"],
                "{root}"
            );
        }
        assert_eq!(
            followed("#![cfg(test)] use x; mod a;", &others),
            ["src/a.rs a test"]
        );
    }

    #[test]
    fn a_file_is_read_once_and_is_lexed_only_if_it_may_declare_a_module() {
        let (index, _directory) = Index::example(&[("lib.rs", "mod a;"), ("a.rs", "mod b { (")]);
        let leaf = index.follow(Path::new("lib.rs")).modules.remove(1).file;
        assert!(leaf.check().is_ok());
        assert!(
            index.below(Path::new(""), &["rs"], &[])[0]
                .tokens()
                .is_empty()
        );
        assert!(
            leaf.check()
                .unwrap_err()
                .to_string()
                .contains("a.rs: line 1")
        );
    }
}
