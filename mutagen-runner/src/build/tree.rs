//! The copy of the snapshot that rustc reads, which has the mutants.

use crate::model::error::Result;
use crate::sandbox::snapshot::Snapshot;
use crate::sandbox::survey::Entry;
use crate::sandbox::tree::Tree;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// Text to compile in place of files, by their path from the root.
pub type Texts = BTreeMap<String, String>;

/// Any Rust file may get an overlay later, which cargo would not notice in place of a link, since it
/// remembers where a link led. Other files are links, which rustc only reads.
pub fn update(tree: &mut Tree, snapshot: &Snapshot, texts: &Texts) -> Result<()> {
    let mut manifest = snapshot.manifest_for(tree);
    for (path, entry) in &mut manifest {
        if let Entry::File(original, _) = entry {
            let text = is_rust(path).then(|| fs::read(&original).ok()).flatten();
            *entry = text.map_or_else(|| Entry::leading_to(original.clone()), Entry::Text);
        }
    }
    for (file, text) in texts {
        crate::sandbox::survey::insert(
            &mut manifest,
            file.into(),
            Entry::Text(text.clone().into_bytes()),
        );
    }
    tree.update(tree.surround(manifest)).map(drop)
}

/// How the name of a draft ends: a file of code that `suggest` wrote, and that may not compile.
pub const DRAFT: &str = ".mutagen-draft.rs";

pub fn is_rust(file: impl AsRef<Path>) -> bool {
    file.as_ref().extension().is_some_and(|kind| kind == "rs")
}
