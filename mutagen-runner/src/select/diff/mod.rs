//! The lines that a diff changes, for `--in-diff` and `--since`.

mod git;
mod locate;
mod parse;
#[cfg(all(test, unix))]
mod tests;

use crate::error::{Context, Result, fault};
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
        let files = parse::rust_files(diff, name)?;
        let reading = Reading::best(&files, workspace_root);
        let mut changes = Changes::default();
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
                    "{name} does not match the source at {}:{line}: make one diff whose new side is the present source",
                    path.display()
                ));
            }
            changes.record(path, file);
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
            changes.record(&file.path, &file);
        }
        Ok(changes)
    }

    /// Whether one of these lines is new, or something between two of them was deleted.
    pub fn touches(&self, file: &str, lines: RangeInclusive<u32>) -> bool {
        let (file, (first, last)) = (Path::new(file), lines.into_inner());
        self.untracked.contains(file)
            || self.edited.get(file).is_some_and(|edits| {
                edits
                    .added
                    .range(first..)
                    .next()
                    .is_some_and(|&line| line <= last)
                    || edits
                        .deleted_after
                        .range(first..)
                        .next()
                        .is_some_and(|&line| line < last)
            })
    }

    fn record(&mut self, path: &Path, file: &FileDiff) {
        let edits = self.edited.entry(path.to_owned()).or_default();
        edits.added.extend(&file.edits.added);
        edits.deleted_after.extend(&file.edits.deleted_after);
    }
}
