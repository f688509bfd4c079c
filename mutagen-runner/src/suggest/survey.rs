//! A package's modules, functions and types, those of its tests included.

use crate::index::tokens::position;
use crate::index::{Index, SourceFile, modules, parse_items};
use cargo_metadata::Edition;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;
use syn::spanned::Spanned;
use syn::{Attribute, ImplItem, Item, ReturnType, UseTree, Visibility};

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

#[derive(Default)]
pub struct Survey {
    pub crates: Vec<Crate>,
    pub modules: Vec<Module>,
    pub functions: Vec<Function>,
    pub types: Vec<Type>,
    pub impls: Vec<Impl>,
    /// By its name, the module of each alias, and what it stands for.
    pub aliases: BTreeMap<String, (usize, syn::Type)>,
    /// The methods that traits provide, each with its trait's name and parameters.
    provided: Vec<(String, syn::Generics, Function)>,
    /// The `impl`s of traits that have yet to get those, with the names of their own methods.
    heirs: Vec<(Owner, Vec<String>)>,
    /// The `cfg` attributes in each macro's definition, which it may put on the items that it is given.
    macros: BTreeMap<String, Vec<String>>,
}

impl Survey {
    /// What cannot be read or parsed is passed over, since it only gives fewer suggestions.
    pub fn add_crate(&mut self, krate: Crate, index: &Index) {
        let module = Module {
            krate: self.crates.len(),
            parent: None,
            path: Vec::new(),
            file: krate.file.clone(),
            content: SourceFile::of("").into(),
            text: "".into(),
            range: 0..0,
            depth: 0,
            is_public: krate.kind == CrateKind::Library,
            is_for_tests: krate.kind == CrateKind::Test,
            is_new: false,
            conditions: Vec::new(),
            imports: Vec::new(),
        };
        let files = index.follow(Path::new(&krate.file)).modules;
        self.crates.push(krate);
        if let Some(root) = files.first() {
            self.add_file(module, root, &files);
        }
        self.inherit();
    }

    /// Gives each `impl` of one of the package's traits the methods that it leaves to that trait.
    fn inherit(&mut self) {
        for (owner, own) in std::mem::take(&mut self.heirs) {
            for (of_trait, generics, method) in &self.provided {
                let is_own = own.contains(&method.definition.name);
                if owner.of_trait.as_ref() == Some(of_trait) && !is_own {
                    let mut owner = owner.clone();
                    owner.generics.params.extend(generics.params.clone());
                    self.functions.push(Function {
                        owner: Some(owner),
                        ..method.clone()
                    });
                }
            }
        }
    }

    fn add_file(&mut self, mut module: Module, own: &modules::Module, files: &[modules::Module]) {
        let (text, (attributes, items)) = (own.file.text(), own.file.items());
        (module.text, module.range, module.depth) = (text.into(), 0..text.len(), 0);
        (module.file, module.content) = (own.file.name.clone(), own.file.clone());
        module.take_conditions(&attributes);
        let is_known = |it: &Module| it.krate == module.krate && it.file == module.file;
        if own.file.check().is_ok() && !self.modules.iter().any(is_known) {
            self.add_module(module, items, files);
        }
    }

    fn add_module(&mut self, module: Module, items: Vec<Item>, files: &[modules::Module]) {
        let index = self.modules.len();
        self.modules.push(module);
        self.add_items(index, items, files);
    }

    fn add_items(&mut self, index: usize, items: Vec<Item>, files: &[modules::Module]) {
        for item in items {
            match item {
                Item::Use(it) => {
                    let imports = &mut self.modules[index].imports;
                    flatten(&it.tree, Vec::new(), reach(&it.vis), imports);
                }
                Item::Mod(it) => self.add_child(index, it, files),
                Item::Fn(it) => self.functions.push(Function {
                    definition: self.define(index, &it.sig.ident, reach(&it.vis), &it.attrs),
                    owner: None,
                    attributes: it.attrs,
                    signature: it.sig,
                    body: *it.block,
                }),
                Item::Impl(it) => self.add_impl(index, it),
                Item::Struct(it) => self.add_struct(index, it),
                Item::Trait(it) => self.add_trait(index, it),
                Item::Type(it) if it.generics.params.is_empty() => {
                    self.aliases.insert(it.ident.to_string(), (index, *it.ty));
                }
                Item::Enum(it) => self.add_enum(index, it),
                Item::Macro(it) => self.add_macro(index, it, files),
                _ => {}
            }
        }
    }

    /// The items that a macro is given count as written there, under its conditions.
    fn add_macro(&mut self, index: usize, item: syn::ItemMacro, files: &[modules::Module]) {
        let module = &self.modules[index];
        if let Some(name) = &item.ident {
            let starts = module.source(&item.mac.tokens).split("#[cfg(").skip(1);
            let conditions = starts.filter_map(|it| Some(it.split_once(")]")?.0));
            let conditions = conditions.filter(|it| !it.contains('$') && *it != "test");
            let conditions = conditions.take(1).map(|it| format!("#[cfg({it})]"));
            self.macros.insert(name.to_string(), conditions.collect());
            return;
        }
        let name = super::literals::name_of(&item.mac.path);
        let outer = module.conditions.clone();
        let defined = self.macros.get(&name).cloned().unwrap_or_default();
        let around = [outer.clone(), module.conditions_in(&item.attrs), defined].concat();
        for (condition, code) in modules::branches(&name, item.mac.tokens) {
            let own = condition
                .meta
                .require_list()
                .map(|it| it.tokens.to_string());
            let own = own.ok().filter(|it| it.replace(' ', "") != "all()");
            self.modules[index].conditions = around.clone();
            (self.modules[index].conditions).extend(own.map(|it| format!("#[cfg({it})]")));
            // Its tests are made by rules that a new one would have to follow.
            let mut items = parse_items(code).1;
            items.retain(|it| !matches!(it, Item::Fn(it) if has(&it.attrs, "test")));
            self.add_items(index, items, files);
        }
        self.modules[index].conditions = outer;
    }

    fn add_child(&mut self, parent: usize, item: syn::ItemMod, files: &[modules::Module]) {
        let mut module = Module {
            parent: Some(parent),
            imports: Vec::new(),
            ..self.modules[parent].clone()
        };
        module.path.push(item.ident.to_string());
        module.is_public &= reach(&item.vis) == Reach::Public;
        module.take_conditions(&item.attrs);
        if let Some((braces, items)) = item.content {
            module.range =
                braces.span.open().byte_range().end..braces.span.close().byte_range().start;
            module.depth += 1;
            return self.add_module(module, items, files);
        }
        let at = (&module.file, Some(position(item.ident.span().start())));
        let is_meant = |file: &&modules::Module| {
            file.declared_by
                .last()
                .is_some_and(|it| (&it.file, it.at) == at)
        };
        for file in files.iter().filter(is_meant) {
            self.add_file(module.clone(), file, files);
        }
    }

    fn add_impl(&mut self, module: usize, item: syn::ItemImpl) {
        let last = |path: &syn::Path| path.segments.last().map(|it| it.ident.to_string());
        let own = match &*item.self_ty {
            syn::Type::Reference(it) => &it.elem,
            other => other,
        };
        let owner = Owner {
            module,
            name: super::arguments::parts(own).unwrap_or_default().0,
            written: (*item.self_ty).clone(),
            generics: item.generics,
            of_trait: item.trait_.and_then(|(path, _)| last(&path)),
            associated: Vec::from_iter(item.items.iter().filter_map(|it| match it {
                ImplItem::Type(it) => Some((it.ident.to_string(), it.ty.clone())),
                _ => None,
            })),
        };
        self.impls
            .extend(owner.of_trait.clone().map(|of_trait| Impl {
                module,
                of_trait,
                of_type: owner.name.clone(),
                has_macros: item.items.iter().any(|it| matches!(it, ImplItem::Macro(_))),
            }));
        let mut names = Vec::new();
        for member in item.items {
            let ImplItem::Fn(it) = member else { continue };
            names.push(it.sig.ident.to_string());
            let reach = match owner.of_trait {
                Some(_) => Reach::Public,
                None => reach(&it.vis),
            };
            let attributes = [item.attrs.clone(), it.attrs].concat();
            self.functions.push(Function {
                definition: self.define(module, &it.sig.ident, reach, &attributes),
                owner: Some(owner.clone()),
                attributes,
                signature: it.sig,
                body: it.block,
            });
        }
        self.heirs.push((owner, names));
    }

    fn add_trait(&mut self, module: usize, item: syn::ItemTrait) {
        self.add_type(module, &item.ident, &item.vis, &item.attrs);
        for member in item.items {
            if let syn::TraitItem::Fn(it) = member
                && let Some(body) = it.default
            {
                let method = Function {
                    definition: self.define(module, &it.sig.ident, Reach::Public, &it.attrs),
                    owner: None,
                    attributes: it.attrs,
                    signature: it.sig,
                    body,
                };
                let name = item.ident.to_string();
                self.provided.push((name, item.generics.clone(), method));
            }
        }
    }

    fn add_type(
        &mut self,
        module: usize,
        name: &syn::Ident,
        visibility: &Visibility,
        attributes: &[Attribute],
    ) -> &mut Type {
        let written = attributes.iter().filter(|it| !it.path().is_ident("doc"));
        self.types.push(Type {
            definition: self.define(module, name, reach(visibility), attributes),
            unit_variants: Vec::new(),
            forms: Vec::new(),
            generics: syn::Generics::default(),
            attributes: written.map(|it| self.modules[module].source(it)).collect(),
        });
        self.types.last_mut().expect("it was just added")
    }

    fn add_struct(&mut self, module: usize, item: syn::ItemStruct) {
        let added = self.add_type(module, &item.ident, &item.vis, &item.attrs);
        added.generics = item.generics;
        let mut definition = added.definition.clone();
        let reaches = item.fields.iter().map(|field| reach(&field.vis));
        definition.reach = reaches.fold(definition.reach, Reach::min);
        added.forms.push(Form {
            definition,
            variant: None,
            fields: item.fields,
        });
    }

    fn add_enum(&mut self, module: usize, item: syn::ItemEnum) {
        let added = self.add_type(module, &item.ident, &item.vis, &item.attrs);
        added.generics = item.generics;
        for variant in item
            .variants
            .into_iter()
            .filter(|it| !has(&it.attrs, "cfg") && !is_hidden(&it.attrs))
        {
            let name = variant.ident.to_string();
            match variant.fields {
                syn::Fields::Unit => added.unit_variants.push(name),
                fields => added.forms.push(Form {
                    definition: added.definition.clone(),
                    variant: Some(name),
                    fields,
                }),
            }
        }
    }

    fn define(&self, at: usize, name: &syn::Ident, reach: Reach, all: &[Attribute]) -> Definition {
        let module = &self.modules[at];
        Definition {
            module: at,
            name: name.to_string(),
            reach,
            conditions: [module.conditions.clone(), module.conditions_in(all)].concat(),
        }
    }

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

    /// The `cfg` attributes, but for `cfg(test)`.
    fn conditions_in(&self, attributes: &[Attribute]) -> Vec<String> {
        let conditions = attributes.iter().filter(|it| it.path().is_ident("cfg"));
        let conditions = conditions.map(|it| format!("#[{}]", self.source(&it.meta)));
        conditions.filter(|it| it != "#[cfg(test)]").collect()
    }

    fn take_conditions(&mut self, attributes: &[Attribute]) {
        let needs_tests = |it: &Attribute| {
            let condition = self.source(&it.meta);
            ["cfg(test", "cfg(all(test"]
                .iter()
                .any(|it| condition.starts_with(it))
        };
        self.is_for_tests |= attributes.iter().any(needs_tests);
        self.conditions.extend(self.conditions_in(attributes));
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

/// It has `#[doc(hidden)]`, and so is not for callers.
fn is_hidden(attributes: &[Attribute]) -> bool {
    let mut lists = attributes
        .iter()
        .filter_map(|it| it.meta.require_list().ok());
    lists.any(|it| it.path.is_ident("doc") && it.tokens.to_string() == "hidden")
}

fn reach(visibility: &Visibility) -> Reach {
    match visibility {
        Visibility::Public(_) => Reach::Public,
        Visibility::Restricted(_) => Reach::Crate,
        _ => Reach::Module,
    }
}

fn flatten(tree: &UseTree, mut path: Vec<String>, reach: Reach, imports: &mut Vec<Import>) {
    let (last, name) = match tree {
        UseTree::Path(it) => {
            path.push(it.ident.to_string());
            return flatten(&it.tree, path, reach, imports);
        }
        UseTree::Group(group) => {
            let mut trees = group.items.iter();
            return trees
                .by_ref()
                .for_each(|it| flatten(it, path.clone(), reach, imports));
        }
        UseTree::Name(it) => (Some(&it.ident), Some(&it.ident)),
        UseTree::Rename(it) => (Some(&it.ident), Some(&it.rename)),
        UseTree::Glob(_) => (None, None),
    };
    path.extend(last.map(ToString::to_string));
    imports.push(Import {
        path,
        name: name.map(ToString::to_string),
        reach,
    });
}

#[cfg(test)]
impl Survey {
    /// A library `shop` in `src/lib.rs`, and an integration test for each file in `tests`.
    pub fn example(files: &[(&str, &str)]) -> Survey {
        let (index, _directory) = Index::example(files);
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
