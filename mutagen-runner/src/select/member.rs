//! One package of a run. Its modules are followed only if the run needs them.

use super::choice::Choice;
use super::functions::Function;
use super::outline::File;
use super::{PackageChoice, is_product};
use crate::index::Index;
use crate::model::error::Result;
use cargo_metadata::Target;
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::PathBuf;

pub struct Member<'a> {
    pub want: &'a PackageChoice<'a>,
    index: &'a Index,
    product: OnceCell<Product>,
}

/// Its libraries and binaries.
#[derive(Default)]
pub struct Product {
    /// By their path from the workspace root.
    pub files: BTreeMap<String, File>,
    pub outside: Vec<PathBuf>,
}

impl<'a> Member<'a> {
    pub fn new(want: &'a PackageChoice, index: &'a Index) -> Self {
        let product = OnceCell::new();
        Member {
            want,
            index,
            product,
        }
    }

    pub fn product(&self) -> &Product {
        self.product.get_or_init(|| {
            let (mut product, mut files) = (Product::default(), Vec::new());
            let targets = self.want.package.targets.iter().enumerate();
            for (number, target) in targets.filter(|(_, it)| is_product(it)) {
                let found = self.index.follow(target.src_path.as_ref());
                product.outside.extend(found.outside);
                files.extend(
                    (found.modules.into_iter()).map(|it| File::new(it, &target.name, number)),
                );
            }
            // Of the modules that share a file, one that is not skipped speaks for it.
            files.sort_by_key(|file| file.place.skip);
            for file in files {
                product
                    .files
                    .entry(file.content.name.clone())
                    .or_insert(file);
            }
            product
        })
    }

    /// The functions that a choice takes in, but for those that are skipped.
    pub fn chosen_by(&self, choice: &Choice) -> impl Iterator<Item = (&String, &Function)> {
        let files = self
            .product()
            .files
            .iter()
            .filter(|(_, file)| choice.may_hold_in(file));
        let functions = files.flat_map(|(name, file)| {
            let items = file.outline().items.iter();
            items
                .flat_map(|item| &item.functions)
                .map(move |function| (name, function))
        });
        functions.filter(|(name, it)| it.skip.is_none() && choice.holds_for(it, name))
    }

    /// Whether a file is in its directory.
    pub fn holds(&self, file: &str) -> bool {
        self.index.root.join(file).starts_with(&self.want.directory)
    }

    /// Whether a file is a module of one of these targets.
    pub fn has_in(&self, file: &str, is_kind: impl Fn(&Target) -> bool) -> bool {
        let targets = self.want.package.targets.iter().filter(|it| is_kind(it));
        let mut modules = targets.flat_map(|it| self.index.follow(it.src_path.as_ref()).modules);
        modules.any(|module| module.file.name == file)
    }

    /// Whether a file is a part of its tests, examples or benchmarks, or lies among them.
    pub fn has_among_tests(&self, file: &str) -> bool {
        let holds = |name: &&str| {
            self.index
                .root
                .join(file)
                .starts_with(self.want.directory.join(name))
        };
        ["tests", "examples", "benches"].iter().any(holds)
            || self.has_in(file, |it| !is_product(it) && !it.is_custom_build())
    }

    /// Fails if a file that it may mutate could not be read when it was needed.
    pub fn check(&self) -> Result<()> {
        let files = self.product.get().into_iter().flat_map(|it| &it.files);
        let mut own =
            files.filter(|(name, file)| file.place.skip.is_none() && !self.want.excludes(name));
        own.try_for_each(|(_, file)| file.content.check())
    }
}
