//! What one module must write to name an item of another. A wrong guess only fails to compile.

use super::{CrateKind, Definition, Import, Reach, Survey, Type};
use cargo_metadata::Edition;
use std::collections::BTreeMap;

/// How many `use`s in a row are followed.
const LONGEST_CHAIN: usize = 4;

impl Survey {
    /// The shortest path to the item that works in `module`.
    pub fn path_to(&self, item: &Definition, module: usize) -> Option<String> {
        if let Some(name) = self.name_for(item, module) {
            return self.can_see(module, item).then_some(name);
        }
        let (here, there) = (&self.modules[module], &self.modules[item.module]);
        let is_inside = here.krate == there.krate;
        let krate = &self.crates[there.krate];
        let root = match is_inside {
            true => "crate".to_owned(),
            false if krate.edition == Edition::E2015 => format!("::{}", krate.name),
            false => krate.name.clone(),
        };
        let path = match self.export(item) {
            _ if here.parent == Some(item.module) => return Some(format!("super::{}", item.name)),
            Some(path) => path,
            None if self.can_see(module, item) && is_inside && !there.is_for_tests => {
                [there.path.clone(), vec![item.name.clone()]].concat()
            }
            None => return None,
        };
        Some(format!("{root}::{}", path.join("::")))
    }

    /// The path by which other crates know it, after the crate's name.
    pub fn export(&self, item: &Definition) -> Option<Vec<String>> {
        let public = self.modules.iter().enumerate();
        let public = public.filter(|(_, module)| module.is_public && item.reach == Reach::Public);
        let paths = public.filter_map(|(index, module)| {
            let name = self.name_in(
                item,
                index,
                &|_, it| it.reach == Reach::Public,
                LONGEST_CHAIN,
            )?;
            Some([module.path.clone(), vec![name]].concat())
        });
        paths.min_by_key(Vec::len)
    }

    pub fn can_see(&self, module: usize, item: &Definition) -> bool {
        match item.reach {
            Reach::Module => self.is_within(module, item.module),
            Reach::Crate => self.modules[module].krate == self.modules[item.module].krate,
            Reach::Public => true,
        }
    }

    /// The type of this package that a path in `module` names, by its last segment.
    pub fn type_named(&self, name: &str, module: usize) -> Option<&Type> {
        let mut named = self.types.iter().filter(|it| it.definition.name == name);
        named.find(|it| self.name_for(&it.definition, module).as_deref() == Some(name))
    }

    fn is_within(&self, inner: usize, outer: usize) -> bool {
        std::iter::successors(Some(inner), |it| self.modules[*it].parent).any(|it| it == outer)
    }

    /// What the module has imported it as. A glob brings only those imports that it can see.
    fn name_for(&self, item: &Definition, module: usize) -> Option<String> {
        let is_visible = |of, it: &Import| it.reach > Reach::Module || self.is_within(module, of);
        self.name_in(item, module, &is_visible, LONGEST_CHAIN)
    }

    /// The paths from `std` that the module has imported, itself or by a glob, with their names.
    pub fn imports_from_std(&self, module: usize) -> Vec<(String, String)> {
        let imports = &self.modules[module].imports;
        let globs = imports.iter().filter(|it| it.name.is_none());
        let globbed = globs.filter_map(|it| self.module_at(&it.path, module));
        let outer = globbed.filter(|it| Some(*it) == self.modules[module].parent);
        let all = imports
            .iter()
            .chain(outer.flat_map(|it| &self.modules[it].imports));
        all.filter(|it| it.path.len() > 1 && ["std", "core", "alloc"].contains(&&*it.path[0]))
            .filter_map(|it| {
                Some((
                    format!("std::{}", it.path[1..].join("::")),
                    it.name.clone()?,
                ))
            })
            .collect()
    }

    /// For [`Home::constructors`](crate::suggest::home::Home::constructors).
    pub fn constructors(&self, module: usize) -> BTreeMap<(String, String), String> {
        let mut all = BTreeMap::new();
        for of in &self.types {
            let Some(path) = self.path_to(&of.definition, module) else {
                continue;
            };
            let (name, forms) = (&of.definition.name, of.forms.iter());
            let forms = forms.filter(|it| self.can_see(module, &it.definition));
            let units = of.unit_variants.iter().map(Some);
            for variant in units.chain(forms.map(|it| it.variant.as_ref())) {
                let whole = variant.map_or(path.clone(), |it| format!("{path}::{it}"));
                all.insert((name.clone(), variant.unwrap_or(name).clone()), whole);
            }
        }
        all
    }

    fn name_in(
        &self,
        item: &Definition,
        module: usize,
        counts: &dyn Fn(usize, &Import) -> bool,
        chain: usize,
    ) -> Option<String> {
        if module == item.module {
            return Some(item.name.clone());
        }
        let chain = chain.checked_sub(1)?;
        let mut imports = self.modules[module]
            .imports
            .iter()
            .filter(|it| counts(module, it));
        imports.find_map(|import| {
            let (last, from) = import.path.split_last()?;
            let name_at = |path| self.name_in(item, self.module_at(path, module)?, counts, chain);
            match &import.name {
                None => name_at(&import.path),
                Some(_) if *last != item.name => None,
                Some(name) => name_at(from).map(|_| name.clone()),
            }
        })
    }

    fn module_at(&self, path: &[String], from: usize) -> Option<usize> {
        let root_of = |krate| self.modules.iter().position(|it| it.krate == krate);
        let own_root = root_of(self.modules[from].krate)?;
        let child = |parent, name: &String| {
            let mut all = self.modules.iter();
            all.position(|it| it.parent == Some(parent) && it.path.last() == Some(name))
        };
        let library = |name: &String| {
            let mut all = self.crates.iter();
            root_of(all.position(|it| it.kind == CrateKind::Library && it.name == *name)?)
        };
        path.iter().try_fold(from, |at, name| match name.as_str() {
            "self" => Some(at),
            "super" => self.modules[at].parent,
            "crate" => Some(own_root),
            // In edition 2015, a path begins at the root.
            _ => child(at, name)
                .or_else(|| library(name))
                .or_else(|| child(own_root, name)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_is_named_as_the_module_has_imported_it_or_else_by_its_public_path() {
        let survey = Survey::example(&[
            ("src/lib.rs", "mod cart; pub use cart::{total as sum, tax};"),
            (
                "src/cart.rs",
                "pub fn total() {} pub fn tax() {} fn round() {} mod tests { use super::*; }",
            ),
            (
                "tests/all.rs",
                "use shop::tax; use util::*; mod util { use shop::cart::total; }",
            ),
        ]);
        let paths = |module| {
            let all = survey.functions.iter();
            Vec::from_iter(all.map(|it| survey.path_to(&it.definition, module).unwrap_or_default()))
        };
        assert_eq!(paths(2), ["total", "tax", "round"]);
        assert_eq!(paths(3), ["shop::sum", "tax", ""]);
    }
}
