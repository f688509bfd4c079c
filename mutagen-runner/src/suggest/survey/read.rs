//! Fills the survey from a crate's items.

use super::{
    Crate, CrateKind, Definition, Form, Function, Impl, Import, Module, Owner, Reach, Shorthand,
    Survey, Type, has,
};
use crate::index::tokens::position;
use crate::index::{Index, SourceFile, modules, parse_items};
use crate::suggest::arguments::parts;
use crate::suggest::literals::name_of;
use std::path::Path;
use syn::{Attribute, ImplItem, Item, UseTree, Visibility};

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
                Item::Type(it) => self.shorthands.push(Shorthand {
                    definition: self.define(index, &it.ident, reach(&it.vis), &it.attrs),
                    of_type: parts(&it.ty).unwrap_or_default().0,
                    parameters: it.generics.type_params().count(),
                }),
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
        let name = name_of(&item.mac.path);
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
            name: parts(own).unwrap_or_default().0,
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
}

impl Module {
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
