//! What the marked code of this test binary says of itself.

use crate::model::error::{Context, Result, fault};
use crate::model::listing::{DistinctEdits, Listing, Subject};
use crate::model::source::Source;
use mutagen_syntax::protocol::Function;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

pub struct Registry {
    pub sources: BTreeMap<String, Source>,
    pub subjects: Vec<Subject>,
    /// Every marked one, with mutants or without, in order of place.
    pub functions: Vec<Function>,
}

impl Registry {
    pub fn read(root: &Path) -> Result<Registry> {
        let listing = Listing::parse(&mutagen::__private::registry().collect::<String>());
        if listing.functions.is_empty() {
            return Err(fault!(
                "this test binary has no mutants. Put `#[cfg_attr(test, mutagen::mutate)]` on the \
                 code to judge, and `harness!()` among the unit tests of the same crate. In tests/, \
                 use `harness!(full)`"
            ));
        }
        let mut functions = listing.functions.clone();
        functions.sort_by_key(|function| (function.file.clone(), function.region.start));
        functions.dedup();

        let mut sources = BTreeMap::new();
        for Function { file, .. } in &functions {
            if !sources.contains_key(file) {
                let path = root.join(file);
                let text = std::fs::read_to_string(&path).cannot("read", &path)?;
                sources.insert(file.clone(), Source::new(text));
            }
        }
        let mut subjects = Vec::new();
        for (function, listed) in listing.present() {
            let source = &sources[&function.file];
            subjects.push(listed.in_source(function, source, |at| at));
        }
        // Of two that make the same edit, the inner one stays, as it does under the command.
        subjects.sort_by_key(|subject| Reverse(subject.mutant.location.start));
        let mut edits = DistinctEdits::default();
        subjects.retain(|Subject { mutant, .. }| edits.admit(mutant, &sources[&mutant.file]));
        subjects.sort_by_cached_key(|it| (it.mutant.file.clone(), it.mutant.location.start));
        Ok(Registry {
            sources,
            subjects,
            functions,
        })
    }
}
