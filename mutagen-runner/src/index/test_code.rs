//! Tells the code of tests from the code that they test.

use super::tokens::{is, is_end};
use super::{Index, SourceFile, on_deep_stack};
use crate::model::error::Result;
use cargo_metadata::{DependencyKind, Package, Target};
use mutagen_syntax::functions::Marks;
use proc_macro2::{TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::Path;
use std::rc::Rc;
use syn::parse::Parser;
use syn::{Attribute, Expr, ExprLit, Lit};

pub type Lines = RangeInclusive<u32>;

/// What follows one of these ends with a block or a semicolon, and not with a comma as a field does.
const ITEMS: [&str; 8] = [
    "const", "enum", "fn", "impl", "static", "struct", "trait", "type",
];

/// The parts of one file that only tests have.
#[derive(Default)]
pub struct TestCode {
    /// Tests, and whatever is under `#[cfg(test)]`.
    pub items: Vec<Lines>,
    /// Each doc comment that holds examples, with their code.
    pub examples: Vec<(Lines, String)>,
}

impl TestCode {
    pub fn of(file: &SourceFile) -> TestCode {
        let mut found = TestCode::default();
        found.add(&Vec::from_iter(file.tokens()));
        found
    }

    pub fn has_item_at(&self, line: u32) -> bool {
        self.items.iter().any(|it| it.contains(&line))
    }

    pub fn has_example_at(&self, line: u32) -> bool {
        self.examples.iter().any(|(it, _)| it.contains(&line))
    }

    fn add(&mut self, trees: &[TokenTree]) {
        let (inner, mut rest) = split_attributes(trees, true);
        if self.add_attributes(inner, Attribute::parse_inner) {
            return self.items.push(lines(trees));
        }
        while !rest.is_empty() {
            let (outer, item) = split_attributes(rest, false);
            if self.add_attributes(outer, Attribute::parse_outer) {
                let mut start = item.iter().take(4);
                let is_item = start.any(|it| ITEMS.iter().any(|word| is(it, word)));
                let ends = |it: &TokenTree| is_end(it) || !is_item && is(it, ",");
                let length = item.iter().position(ends).map_or(item.len(), |it| it + 1);
                self.items.push(lines(&rest[..outer.len() + length]));
                rest = &item[length..];
                continue;
            }
            if let Some(TokenTree::Group(group)) = item.first() {
                self.add(&Vec::from_iter(group.stream()));
            }
            rest = item.get(1..).unwrap_or_default();
        }
    }

    /// Says whether they are those of test code.
    fn add_attributes(
        &mut self,
        trees: &[TokenTree],
        parse: fn(syn::parse::ParseStream) -> syn::Result<Vec<Attribute>>,
    ) -> bool {
        if trees.is_empty() {
            return false;
        }
        let attributes = parse.parse2(TokenStream::from_iter(trees.to_vec()));
        let attributes = attributes.unwrap_or_default();
        let docs = Vec::from_iter(attributes.iter().filter_map(doc));
        let code = examples(docs.iter().flat_map(|(_, text)| text.lines()));
        if !code.is_empty() {
            let (first, last) = (&docs[0].0, &docs[docs.len() - 1].0);
            self.examples.push((*first.start()..=*last.end(), code));
        }
        Marks::of(&attributes).is_test
    }
}

/// The inner or the outer attributes that some tokens begin with, and the rest.
pub fn split_attributes(trees: &[TokenTree], are_inner: bool) -> (&[TokenTree], &[TokenTree]) {
    let is_attribute = |trees: &&[TokenTree]| match trees {
        [hash, bang, TokenTree::Group(_)] => is(hash, "#") && is(bang, "!"),
        [hash, TokenTree::Group(_)] => is(hash, "#"),
        _ => false,
    };
    let length = if are_inner { 3 } else { 2 };
    trees.split_at(length * trees.chunks_exact(length).take_while(is_attribute).count())
}

/// Of tokens, of which there must be some.
pub fn lines(trees: &[TokenTree]) -> Lines {
    let (first, last) = (trees[0].span(), trees[trees.len() - 1].span());
    first.start().line as u32..=last.end().line as u32
}

fn doc(attribute: &Attribute) -> Option<(Lines, String)> {
    match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit {
            lit: Lit::Str(text),
            ..
        }) if attribute.path().is_ident("doc") => {
            let (start, end) = (text.span().start().line, text.span().end().line);
            Some((start as u32..=end as u32, text.value()))
        }
        _ => None,
    }
}

/// The fenced and the indented lines of some Markdown, with the fences, which say how they run.
fn examples<'a>(text: impl Iterator<Item = &'a str>) -> String {
    let (mut code, mut is_fenced) = (String::new(), false);
    for line in text {
        let is_fence = line.contains("```") || line.contains("~~~");
        is_fenced ^= is_fence;
        if is_fence || is_fenced || line.starts_with("     ") {
            code.extend([line.trim(), "\n"]);
        }
    }
    code
}

/// The files of libraries, programs and build scripts, by their path from the workspace root. A
/// module that only tests have is not among them.
pub struct Product(BTreeMap<String, (String, TestCode)>);

impl Product {
    pub fn of<'a>(root: &Path, packages: impl IntoIterator<Item = &'a Package>) -> Result<Product> {
        Product::from_roots(root, roots(packages))
    }

    fn from_roots(root: &Path, crates: Vec<&Path>) -> Result<Product> {
        let describe = |file: Rc<SourceFile>| {
            let content = (file.text().to_owned(), TestCode::of(&file));
            (file.name.clone(), content)
        };
        on_deep_stack(|| Product(modules(root, &crates).into_iter().map(describe).collect()))
    }

    pub fn has_line(&self, file: &str, line: u32) -> bool {
        let tests = self.0.get(file).map(|(_, tests)| tests);
        tests.is_some_and(|it| !it.has_item_at(line))
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn has(&self, file: &str) -> bool {
        self.0.contains_key(file)
    }

    /// Whether the strings in one of its files spell a path to this one, whole or in parts. A fixture of
    /// the tests may have the name of a file that the product opens, but it is somewhere else.
    pub fn reads(&self, file: &str) -> bool {
        let file = Path::new(file);
        self.0.iter().any(|(source, (text, tests))| {
            let lines = (1..).zip(text.lines());
            let code =
                lines.filter(|&(at, _)| !(tests.has_item_at(at) || tests.has_example_at(at)));
            let strings = code.flat_map(|(_, line)| line.split('"').skip(1).step_by(2));
            // A build script's instruction ends with a path, and `concat!` may put a directory first.
            let strings = strings.filter_map(|it| it.rsplit(['=', '}']).next());
            let paths = Vec::from_iter(strings.map(|it| Path::new(it.trim_start_matches('/'))));
            let leads_there = |base: &Path, path: &Path| {
                let place = crate::sandbox::normal(&base.join(path));
                path.file_name().is_some() && file.starts_with(place)
            };
            let mut bases = Path::new(source).ancestors().skip(1);
            paths.iter().any(|it| it.file_name() == file.file_name())
                && bases.any(|base| paths.iter().any(|it| leads_there(base, it)))
        })
    }
}

/// The names of the files of a [`Product`], which cost much less than all of it.
pub fn product_files<'a>(
    root: &Path,
    packages: impl IntoIterator<Item = &'a Package>,
) -> Result<BTreeSet<String>> {
    let crates = roots(packages);
    on_deep_stack(|| {
        modules(root, &crates)
            .iter()
            .map(|it| it.name.clone())
            .collect()
    })
}

/// Leaves out a library of helpers: one that is private, and that only other members' tests use.
pub fn under_test(members: &[Package]) -> impl Iterator<Item = &Package> {
    members.iter().filter(|package| {
        let uses = members
            .iter()
            .filter(|it| it.id != package.id)
            .flat_map(|it| &it.dependencies);
        let mut uses = uses.filter(|it| it.name == *package.name).peekable();
        let is_private = package.publish.as_ref().is_some_and(Vec::is_empty);
        !(is_private
            && uses.peek().is_some()
            && uses.all(|it| it.kind == DependencyKind::Development))
    })
}

fn roots<'a>(packages: impl IntoIterator<Item = &'a Package>) -> Vec<&'a Path> {
    let is_test = |it: &&Target| it.is_test() || it.is_bench() || it.is_example();
    let targets = packages.into_iter().flat_map(|it| &it.targets);
    targets
        .filter(|it| !is_test(it))
        .map(|it| it.src_path.as_ref())
        .collect()
}

fn modules(root: &Path, crates: &[&Path]) -> Vec<Rc<SourceFile>> {
    let index = Index::new(root);
    let modules = crates.iter().flat_map(|it| index.follow(it).modules);
    modules
        .filter(|it| !Marks::of(&it.attributes()).is_test)
        .map(|it| it.file)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_and_examples_are_found_at_any_depth() {
        let text = "//! ```\n//! top();\n//! ```\n\
            /// Prose.\nstruct S {\n#[cfg(test)]\nspy: Vec<u8>,\nreal: u8 }\n\
            mod inner {\n#[tokio::test]\nasync fn t<A, B>() {\n}\nfn f() {} }\n\
            /// Why.\n/// ```no_run\n/// g();\n/// ```\n#[cfg(not(test))]\nfn g() {}\n\
            #[cfg(all(test, unix))]\nmod tests;";
        let found = TestCode::of(&SourceFile::of(text));
        assert_eq!(found.items, [6..=7, 10..=12, 20..=21]);
        let examples = [
            (1..=3, "```\ntop();\n```\n"),
            (14..=17, "```no_run\ng();\n```\n"),
        ];
        assert_eq!(found.examples, examples.map(|(at, it)| (at, it.to_owned())));
    }

    #[test]
    fn the_product_has_no_test_module_and_names_only_what_its_own_code_does() {
        let root = "mod a;\n#[cfg(test)]\nmod b;\n#[test] fn t() { read(\"x/case.txt\") }";
        let own = "const A: &str = include_str!(\"table.txt\");\n\
            fn f() { open(dir(\"data\").join(\"words.txt\")) }";
        let (_, directory) = Index::example(&[("lib.rs", root), ("a.rs", own), ("b.rs", "")]);
        let product = Product::from_roots(directory.path(), vec![Path::new("lib.rs")]).unwrap();
        assert_eq!(Vec::from_iter(product.files()), ["a.rs", "lib.rs"]);
        assert!(product.has_line("lib.rs", 1) && !product.has_line("lib.rs", 4));
        assert!(product.reads("table.txt") && product.reads("data/words.txt"));
        assert!(!product.reads("x/case.txt") && !product.reads("tests/table.txt"));
    }
}
