//! Finds the files that a diff switches on with a `mod`. Their code is new, though their text is not.

use super::diff::Changes;
use super::sources::{self, is};
use super::{PackageChoice, on_deep_stack, outline_of};
use crate::model::error::Result;
use proc_macro2::{TokenStream, TokenTree};
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

/// A `mod name;`, with the attributes that decide whether it is compiled, and from which file.
struct Declaration {
    name: String,
    gates: BTreeSet<String>,
}

pub fn mark<'a>(
    changes: &mut Changes,
    root: &Path,
    packages: impl Iterator<Item = &'a PackageChoice<'a>> + Send,
) -> Result<()> {
    on_deep_stack(|| {
        let (mut gained, mut lost) = (Vec::new(), Vec::new());
        for file in changes.files() {
            let new = std::fs::read_to_string(root.join(&file)).unwrap_or_default();
            let [old, new] = [changes.old_text(&file).unwrap_or_default(), &new]
                .map(|text| declarations(sources::tokens(text)));
            let (old, new) = unmatched(old, new);
            lost.extend(old);
            gained.extend(
                new.into_iter()
                    .map(|declaration| (file.clone(), declaration)),
            );
        }
        // A declaration may move to another file.
        gained.retain(|(_, new)| !lost.iter().any(|old| old.covers(new)));
        let gained = HashSet::<_>::from_iter(gained.into_iter().map(|(file, it)| (file, it.name)));
        let holds_one = |want: &&PackageChoice| {
            (gained.iter()).any(|(file, _)| root.join(file).starts_with(&want.directory))
        };
        for want in packages.filter(holds_one) {
            for (name, file) in outline_of(root, want)?.files {
                // A file that is new, or may only be renamed, can hold code that moved.
                let was_idle = match changes.old_text(&name) {
                    None => true,
                    Some(old) => !old.is_empty() && lost.is_empty(),
                };
                if was_idle && file.declared_by.iter().any(|it| gained.contains(it)) {
                    changes.mark_new(&name);
                }
            }
        }
        Ok(())
    })
}

impl Declaration {
    /// Whether this was compiled wherever the other is.
    fn covers(&self, other: &Declaration) -> bool {
        self.name == other.name && self.gates.is_subset(&other.gates)
    }
}

/// Those that are gone, and those that are new.
fn unmatched(
    mut old: Vec<Declaration>,
    mut new: Vec<Declaration>,
) -> (Vec<Declaration>, Vec<Declaration>) {
    new.retain(|new| {
        let earlier = old.iter().position(|old| old.covers(new));
        earlier.map(|at| old.remove(at)).is_none()
    });
    (old, new)
}

fn declarations(code: TokenStream) -> Vec<Declaration> {
    let (trees, mut found, mut gates) = (Vec::from_iter(code), Vec::new(), BTreeSet::new());
    for at in 0..trees.len() {
        match &trees[at..] {
            [hash, TokenTree::Group(attribute), ..] if is(hash, "#") => {
                let text = attribute.stream().to_string();
                let mut words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
                if !text.starts_with("doc") && words.any(|word| word == "cfg" || word == "path") {
                    gates.insert(text);
                }
            }
            [keyword, name, end, ..] if is(keyword, "mod") && is(end, ";") => {
                found.push(Declaration {
                    name: name.to_string().trim_start_matches("r#").to_owned(),
                    gates: gates.clone(),
                });
            }
            [TokenTree::Group(block), ..] if block.delimiter() == proc_macro2::Delimiter::Brace => {
                for mut inner in declarations(block.stream()) {
                    inner.gates.extend(gates.clone());
                    found.push(inner);
                }
                gates.clear();
            }
            [end, ..] if is(end, ";") => gates.clear(),
            _ => {}
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gained(old: &str, new: &str) -> Vec<String> {
        let [old, new] = [old, new].map(|text| declarations(sources::tokens(text)));
        Vec::from_iter(unmatched(old, new).1.into_iter().map(|it| it.name))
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
