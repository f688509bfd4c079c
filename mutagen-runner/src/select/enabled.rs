//! Finds the files that a diff switches on with a `mod`. Their code is new, though their text is not.

use super::diff::Changes;
use super::is_product;
use crate::index::modules::{Declaration, declarations};
use crate::index::{Index, SourceFile, on_deep_stack};
use crate::model::error::Result;
use cargo_metadata::Package;
use mutagen_syntax::cfg;
use std::collections::BTreeSet;
use std::path::Path;

/// `packages` are those that have a changed file.
pub fn mark(changes: &mut Changes, root: &Path, packages: &[&Package]) -> Result<()> {
    on_deep_stack(|| {
        let (index, mut gained, mut lost) = (Index::new(root), Vec::new(), Vec::new());
        for name in changes.files() {
            let old = declarations(&SourceFile::of(changes.old_text(&name).unwrap_or_default()));
            let file = index.file(&name).and_then(|it| it.ok());
            let (old, new) = unmatched(old, file.map_or(Vec::new(), |it| declarations(&it)));
            lost.extend(old);
            gained.extend(new);
        }
        // A declaration may move to another file.
        let (lost, gained) = unmatched(lost, gained);
        let is_gained = |it: &Declaration| {
            gained
                .iter()
                .any(|new| (&new.file, new.at) == (&it.file, it.at))
        };
        let targets = packages.iter().flat_map(|package| &package.targets);
        for target in targets.filter(|it| is_product(it) && !gained.is_empty()) {
            for module in index.follow(target.src_path.as_ref()).modules {
                // A file that is new, or may only be renamed, can hold code that moved.
                let old = changes.old_text(&module.file.name);
                let was_idle = old.is_none_or(|old| !old.is_empty() && lost.is_empty());
                if was_idle && module.declared_by.iter().any(|it| is_gained(it)) {
                    changes.mark_new(&module.file.name);
                }
            }
        }
    })
}

/// Those that are gone, and those that may be compiled where no earlier one was.
fn unmatched(
    mut old: Vec<Declaration>,
    mut new: Vec<Declaration>,
) -> (Vec<Declaration>, Vec<Declaration>) {
    new.retain(|new| {
        let covers =
            |old: &Declaration| old.name() == new.name() && gates(old).is_subset(&gates(new));
        old.iter()
            .position(covers)
            .map(|at| old.remove(at))
            .is_none()
    });
    (old, new)
}

/// What decides whether a module is compiled, and from which file.
fn gates(declaration: &Declaration) -> BTreeSet<String> {
    let all = cfg::flatten(&declaration.attributes);
    let lists = all.iter().flat_map(|meta| meta.require_list());
    let conditions = lists
        .filter(|it| it.path.is_ident("cfg"))
        .map(|it| it.tokens.to_string());
    let paths = declaration
        .steps
        .iter()
        .flat_map(|(_, paths)| paths.clone());
    conditions.chain(paths).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gained(old: &str, new: &str) -> Vec<String> {
        let [old, new] = [old, new].map(|text| declarations(&SourceFile::of(text)));
        Vec::from_iter(unmatched(old, new).1.iter().map(|it| it.name().to_owned()))
    }

    #[test]
    fn a_module_is_switched_on_when_it_is_declared_or_loses_a_condition() {
        for (old, new) in [
            ("mod b;", "mod b; pub mod a;"),
            ("// mod a;", "mod outer { mod r#a; }"),
            ("#[cfg(test)] pub(crate) mod a;", "pub(crate) mod a;"),
            ("#[cfg(any())] mod m { mod a; }", "mod m { mod a; }"),
            ("#[path = \"x.rs\"] mod a;", "#[path = \"y.rs\"] mod a;"),
        ] {
            assert_eq!(gained(old, new), ["a"], "{new}");
        }
    }

    #[test]
    fn it_is_not_when_it_moves_or_gains_a_word_or_a_condition() {
        for (old, new) in [
            (
                "mod a; mod b;",
                "mod b; /// The path.\n#[macro_use] pub mod a;",
            ),
            ("mod a;", "#[cfg(unix)] mod a;"),
            ("#[cfg(unix)] use x; mod a;", "mod a;"),
        ] {
            assert_eq!(gained(old, new), [""; 0], "{new}");
        }
    }
}
