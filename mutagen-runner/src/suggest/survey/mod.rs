//! A package's modules, functions and types, those of its tests included.

mod paths;
mod read;

use crate::index::SourceFile;
use cargo_metadata::Edition;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;
use syn::spanned::Spanned;
use syn::{Attribute, ReturnType};

/// A library, a program or an integration test.
pub struct Crate {
    pub name: String,
    /// Its first file, from the workspace root. Its suite has this name.
    pub file: String,
    pub kind: CrateKind,
    pub edition: Edition,
}

#[derive(Clone, Copy, PartialEq)]
pub enum CrateKind {
    Library,
    Program,
    Test,
}

#[derive(Clone)]
pub struct Module {
    pub krate: usize,
    pub parent: Option<usize>,
    pub path: Vec<String>,
    pub file: String,
    pub content: Rc<SourceFile>,
    /// Its file's text, without a byte-order mark.
    pub text: Rc<str>,
    /// Where its items are in the text, and how many inline modules are round them.
    pub range: Range<usize>,
    pub depth: usize,
    /// Other crates can name it.
    pub is_public: bool,
    pub is_for_tests: bool,
    /// It is not in the source. A test would bring it.
    pub is_new: bool,
    pub conditions: Vec<String>,
    pub imports: Vec<Import>,
}

#[derive(Clone)]
pub struct Import {
    pub path: Vec<String>,
    /// A glob has none.
    pub name: Option<String>,
    pub reach: Reach,
}

/// Where an item is defined, and how widely it can be seen.
#[derive(Clone)]
pub struct Definition {
    pub module: usize,
    pub name: String,
    pub reach: Reach,
    pub conditions: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Module,
    Crate,
    Public,
}

#[derive(Clone)]
pub struct Function {
    pub definition: Definition,
    pub owner: Option<Owner>,
    pub attributes: Vec<Attribute>,
    pub signature: syn::Signature,
    pub body: syn::Block,
}

/// The `impl` that a function is in.
#[derive(Clone)]
pub struct Owner {
    /// Where the `impl` is.
    pub module: usize,
    /// The type's last name, if it has one, and the whole type, which may be a reference to that.
    pub name: String,
    pub written: syn::Type,
    pub generics: syn::Generics,
    pub of_trait: Option<String>,
    /// The types that the `impl` gives names to.
    pub associated: Vec<(String, syn::Type)>,
}

/// An `impl` of a trait, by the last names of the two.
pub struct Impl {
    pub module: usize,
    pub of_trait: String,
    pub of_type: String,
    pub has_macros: bool,
}

/// A struct, an enum or a trait.
pub struct Type {
    pub definition: Definition,
    pub unit_variants: Vec<String>,
    /// A struct has one, and an enum one for each of its other variants.
    pub forms: Vec<Form>,
    pub generics: syn::Generics,
    /// The text of its attributes, without its documentation.
    attributes: String,
}

impl Type {
    /// Whether it has this attribute, or derives this trait.
    pub fn has(&self, name: &str) -> bool {
        self.attributes.contains(name)
    }
}

/// Each is equal only to itself.
impl PartialEq for Type {
    fn eq(&self, other: &Type) -> bool {
        std::ptr::eq(self, other)
    }
}

/// A way to write a value field by field.
pub struct Form {
    /// The type's, with the reach of its least visible field.
    pub definition: Definition,
    pub variant: Option<String>,
    pub fields: syn::Fields,
}

/// An alias with parameters, such as `type Map<K> = Table<K, Chained<K>>`.
pub struct Shorthand {
    pub definition: Definition,
    /// The last name of what it stands for.
    pub of_type: String,
    pub parameters: usize,
}

#[derive(Default)]
pub struct Survey {
    pub crates: Vec<Crate>,
    pub modules: Vec<Module>,
    pub functions: Vec<Function>,
    pub types: Vec<Type>,
    pub impls: Vec<Impl>,
    /// By its name, the module of each alias, and what it stands for.
    pub aliases: BTreeMap<String, (usize, syn::Type)>,
    pub shorthands: Vec<Shorthand>,
    /// The methods that traits provide, each with its trait's name and parameters.
    provided: Vec<(String, syn::Generics, Function)>,
    /// The `impl`s of traits that have yet to get those, with the names of their own methods.
    heirs: Vec<(Owner, Vec<String>)>,
    /// The `cfg` attributes in each macro's definition, which it may put on the items that it is given.
    macros: BTreeMap<String, Vec<String>>,
}

impl Survey {
    pub fn module_of(&self, function: &Function) -> &Module {
        &self.modules[function.definition.module]
    }

    /// The modules that have tests. A macro may write all those of one that is called `tests`.
    pub fn test_modules(&self) -> BTreeSet<usize> {
        let tests = self.functions.iter().filter(|it| it.is_test());
        let is_called_so = |it: &Module| {
            it.is_for_tests && !it.is_new && it.path.last().is_some_and(|it| it == "tests")
        };
        let named = (0..self.modules.len()).filter(|it| is_called_so(&self.modules[*it]));
        tests.map(|it| it.definition.module).chain(named).collect()
    }

    /// The code of its tests, and its documentation.
    pub fn examples(&self) -> String {
        let tests = self
            .functions
            .iter()
            .filter(|it| self.module_of(it).is_for_tests || it.is_test());
        let tests = tests.map(|it| &self.module_of(it).text[it.range()]);
        tests.chain(self.documentation()).collect()
    }

    fn documentation(&self) -> impl Iterator<Item = &str> {
        let files = self.modules.iter().filter(|it| it.depth == 0);
        let lines = files.flat_map(|it| it.text.lines());
        lines.filter(|line| matches!(line.trim_start().get(..3), Some("///" | "//!")))
    }

    /// The names that mean something outside a function's body, unlike those of its variables, and
    /// how widely each is known. A word of the documentation may be a variable's name only by chance.
    pub fn known_words(&self) -> BTreeMap<String, Reach> {
        let prose = self.documentation().filter(|it| !it.contains([';', '=']));
        let words = prose.flat_map(|it| it.split(|it: char| !it.is_alphanumeric() && it != '_'));
        let mut all = Vec::from_iter(words.map(|it| (it.to_lowercase(), Reach::Module)));
        for form in self.types.iter().flat_map(|it| &it.forms) {
            let fields = form.fields.iter().flat_map(|it| &it.ident);
            all.extend(fields.map(|it| (it.to_string(), form.definition.reach)));
        }
        for function in &self.functions {
            // The short ones are mostly abbreviations.
            let parameters = function.parameters().filter(|it| it.len() > 3);
            let names = parameters.chain([function.name().to_owned()]);
            all.extend(names.map(|it| (it, function.definition.reach)));
        }
        // The widest comes last, and so stays.
        all.sort();
        all.into_iter().collect()
    }

    /// The plainest that the package's `async` tests have. A wrong guess only fails to compile.
    pub fn attribute_for_async_tests(&self) -> String {
        let written = self.functions.iter().filter_map(|test| {
            let is_plain = test.signature.asyncness.is_some() && test.signature.inputs.is_empty();
            let attribute = test
                .test_attribute()
                .filter(|it| is_plain && it.path().segments.len() > 1)?;
            Some(self.module_of(test).source(&attribute.meta))
        });
        format!(
            "#[{}]",
            written.min_by_key(|it| it.len()).unwrap_or("tokio::test")
        )
    }

    /// Gives a test module to each file of the product that has none, and says which they are.
    pub fn add_missing_test_modules(&mut self) -> Vec<usize> {
        let (tests, first) = (self.test_modules(), self.modules.len());
        let is_tested = |at| tests.iter().any(|it| self.modules[*it].parent == Some(at));
        let mut added = Vec::new();
        for (index, module) in self.modules.iter().enumerate() {
            if module.is_for_tests || module.depth > 0 || is_tested(index) {
                continue;
            }
            let is_taken = module.text.contains("mod tests");
            let name = if is_taken { "more_tests" } else { "tests" };
            added.push(Module {
                parent: Some(index),
                path: [module.path.clone(), vec![name.into()]].concat(),
                range: module.text.len()..module.text.len(),
                depth: 1,
                is_public: false,
                is_for_tests: true,
                is_new: true,
                imports: vec![Import {
                    path: vec!["super".into()],
                    name: None,
                    reach: Reach::Module,
                }],
                ..module.clone()
            });
        }
        self.modules.extend(added);
        (first..self.modules.len()).collect()
    }
}

impl Module {
    /// The text of some of its code.
    pub fn source(&self, code: &impl Spanned) -> &str {
        self.text.get(code.span().byte_range()).unwrap_or_default()
    }
}

#[derive(PartialEq)]
pub enum Receiver {
    None,
    Owned,
    Shared,
    Mutable,
}

impl Function {
    pub fn receiver(&self) -> Receiver {
        match self.signature.receiver().map(|it| &it.kind) {
            None => Receiver::None,
            Some(syn::ReceiverKind::Reference(_, _, None)) => Receiver::Shared,
            Some(syn::ReceiverKind::Reference(..)) => Receiver::Mutable,
            Some(_) => match self.borrowing() {
                "" => Receiver::Owned,
                "&" => Receiver::Shared,
                _ => Receiver::Mutable,
            },
        }
    }

    /// What its receiver needs in front, if its `impl` is for a reference.
    pub fn borrowing(&self) -> &'static str {
        match self.owner.as_ref().map(|it| &it.written) {
            Some(syn::Type::Reference(it)) => it.mutability.map_or("&", |_| "&mut "),
            _ => "",
        }
    }

    pub fn result(&self) -> Option<&syn::Type> {
        match &self.signature.output {
            ReturnType::Type(_, it) => Some(it),
            ReturnType::Default => None,
        }
    }

    /// Whether its documentation has any of these words, in any case.
    pub fn says(&self, words: &[&str]) -> bool {
        let lines = self
            .attributes
            .iter()
            .filter(|it| it.path().is_ident("doc"));
        let lines = lines.filter_map(|it| it.span().source_text());
        let text = String::from_iter(lines).replace("///", "").to_lowercase();
        words.iter().any(|it| text.contains(it))
    }

    /// It has `#[test]`, or the like of `#[tokio::test]`.
    pub fn is_test(&self) -> bool {
        self.test_attribute().is_some()
    }

    fn test_attribute(&self) -> Option<&Attribute> {
        let is_test = |it: &&Attribute| {
            it.path()
                .segments
                .last()
                .is_some_and(|it| it.ident == "test")
        };
        self.attributes.iter().find(is_test)
    }

    /// Whether it is a `capacity` that depends on how the value has grown, and is not just a field.
    pub fn tells_spare_room(&self) -> bool {
        let is_field = matches!(self.body.stmts[..], [syn::Stmt::Expr(syn::Expr::Field(ref it), None)]
            if matches!(*it.base, syn::Expr::Path(_)));
        self.name() == "capacity" && !is_field
    }

    fn parameters(&self) -> impl Iterator<Item = String> {
        self.signature.inputs.iter().filter_map(|it| match it {
            syn::FnArg::Typed(it) => it.pat.span().source_text(),
            syn::FnArg::Receiver(_) => None,
        })
    }

    /// What its one parameter looks up, to judge by its name.
    pub fn lookup(&self) -> Option<&'static str> {
        match &*String::from_iter(self.parameters()) {
            "key" | "k" => Some("key"),
            "index" | "idx" | "i" => Some("index"),
            "id" => Some("id"),
            _ => None,
        }
    }

    /// It is in an `impl` of no trait.
    pub fn is_inherent(&self) -> bool {
        self.owner.is_some() && self.of_trait().is_none()
    }

    pub fn has(&self, attribute: &str) -> bool {
        has(&self.attributes, attribute)
    }

    pub fn name(&self) -> &str {
        &self.definition.name
    }

    pub fn of_trait(&self) -> Option<&str> {
        self.owner.as_ref()?.of_trait.as_deref()
    }

    /// Where it is in its file.
    pub fn range(&self) -> Range<usize> {
        let end = self.body.brace_token.span.close().byte_range().end;
        self.signature.ident.span().byte_range().start..end
    }
}

fn has(attributes: &[Attribute], name: &str) -> bool {
    attributes.iter().any(|it| it.path().is_ident(name))
}

#[cfg(test)]
impl Survey {
    /// A library `shop` in `src/lib.rs`, and an integration test for each file in `tests`.
    pub fn example(files: &[(&str, &str)]) -> Survey {
        let (index, _directory) = crate::index::Index::example(files);
        let mut survey = Survey::default();
        for (file, _) in files {
            let kind = match *file {
                "src/lib.rs" => CrateKind::Library,
                _ if file.starts_with("tests/") => CrateKind::Test,
                _ => continue,
            };
            let krate = Crate {
                name: "shop".into(),
                file: file.to_string(),
                kind,
                edition: Edition::E2021,
            };
            survey.add_crate(krate, &index);
        }
        survey
    }
}
