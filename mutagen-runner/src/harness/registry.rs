//! What the marked code of this test binary says of itself.

use crate::model::error::{Context, Result, fault};
use crate::model::listing::{DistinctEdits, Listing, Subject};
use crate::model::source::Source;
use mutagen_syntax::protocol::Function;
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
        let (mut subjects, mut edits) = (Vec::new(), DistinctEdits::default());
        for (function, listed) in listing.present() {
            let source = &sources[&function.file];
            let subject = listed.in_source(function, source, |at| at);
            if edits.admit(&subject.mutant, source) {
                subjects.push(subject);
            }
        }
        Ok(Registry {
            sources,
            subjects,
            functions,
        })
    }
}
