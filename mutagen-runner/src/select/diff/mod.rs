//! The lines that a diff changes, for `--in-diff` and `--since`.

mod git;
mod locate;
mod novelty;
mod parse;
#[cfg(all(test, unix))]
mod tests;

pub use novelty::Novelty;

use crate::model::error::{Context, Result, fault};
use locate::Reading;
use parse::FileDiff;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

/// What changed in the workspace's Rust files, by their paths from its root.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Changes {
    edited: BTreeMap<PathBuf, Edits>,
    untracked: BTreeSet<PathBuf>,
    /// The text that each edited or deleted file had.
    old_sides: BTreeMap<PathBuf, String>,
}

/// Line numbers of the new side.
#[derive(Debug, Default, PartialEq, Eq)]
struct Edits {
    added: BTreeSet<u32>,
    deleted_after: BTreeSet<u32>,
}

impl Changes {
    /// Reads a unified diff, called `name` in messages, whose new side must be the source on disk.
    pub fn from_diff(diff: &[u8], name: &str, workspace_root: &Path) -> Result<Changes> {
        let files = parse::rust_files(diff, name)?.into_iter();
        let (files, emptied): (Vec<_>, Vec<_>) = files.partition(FileDiff::has_edits);
        let reading = Reading::best(&files, workspace_root);
        let mut changes = Changes::default();
        for file in &emptied {
            let on_disk = reading.resolve(file).unwrap_or_default();
            if let Ok(path) = on_disk.strip_prefix(workspace_root) {
                changes.record(path, file, workspace_root);
            }
        }
        for file in &files {
            let Some(on_disk) = reading.resolve(file) else {
                continue;
            };
            let Ok(path) = on_disk.strip_prefix(workspace_root) else {
                continue;
            };
            let source = std::fs::read(&on_disk).cannot(&format!("check {name} against"), path)?;
            if let Some(line) = file.first_mismatch(&source) {
                return Err(fault!(
                    "{name} does not match the source at {}:{line}: make one diff whose new side \
                     is the present source",
                    path.display()
                ));
            }
            changes.record(path, file, workspace_root);
        }
        Ok(changes)
    }

    /// Compares the working tree with the last commit that `reference` and `HEAD` have in common.
    pub fn since(reference: &str, workspace_root: &Path) -> Result<Changes> {
        let base = git::merge_base(reference, workspace_root)?;
        let mut changes = Changes {
            untracked: git::untracked(workspace_root)?,
            ..Changes::default()
        };
        for file in parse::rust_files(&git::diff(&base, workspace_root)?, "git's diff")? {
            changes.record(&file.path, &file, workspace_root);
        }
        Ok(changes)
    }

    /// Whether one of these lines is new, or something between two of them was deleted.
    pub fn touches(&self, file: &str, lines: RangeInclusive<u32>) -> bool {
        let (file, (first, last)) = (Path::new(file), lines.into_inner());
        let is_edited = |edits: &Edits| {
            let added = edits.added.range(first..).next();
            let deleted_after = edits.deleted_after.range(first..).next();
            added.is_some_and(|&line| line <= last)
                || deleted_after.is_some_and(|&line| line < last)
        };
        self.untracked.contains(file) || self.edited.get(file).is_some_and(is_edited)
    }

    /// Tells the code that the change wrote from the code that it only moved or touched up.
    pub fn novelty(&self, workspace_root: &Path) -> Novelty {
        let paths = self.old_sides.keys().chain(&self.untracked);
        let versions = paths.map(|path| novelty::Versions {
            path: path.clone(),
            old: self.old_sides.get(path).cloned().unwrap_or_default(),
            new: text_or_nothing(&workspace_root.join(path)),
        });
        Novelty::of(versions, |path, line| {
            self.touches(&path.to_string_lossy(), line..=line)
        })
    }

    fn record(&mut self, path: &Path, file: &FileDiff, workspace_root: &Path) {
        let old_side = file.old_side(&text_or_nothing(&workspace_root.join(path)));
        self.old_sides.insert(path.to_owned(), old_side);
        if !file.has_edits() {
            return;
        }
        let edits = self.edited.entry(path.to_owned()).or_default();
        edits.added.extend(&file.edits.added);
        edits.deleted_after.extend(&file.edits.deleted_after);
    }
}

/// A deleted file has no text.
fn text_or_nothing(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap_or_default()
}
