//! The workspace as it was at one moment. All that a run builds and tests comes from here, however
//! the user edits meanwhile.

use super::survey::{self, Entry, Manifest, Stat, Survey};
use super::tree::Tree;
use crate::model::error::Result;
use crate::system::files;
use std::path::{Path, PathBuf};

pub struct Snapshot {
    /// The real workspace.
    pub original: PathBuf,
    /// Its files are those of the snapshot.
    pub manifest: Manifest,
    /// The real directories of version control, from the root.
    pub repositories: Vec<PathBuf>,
    excluded: Vec<PathBuf>,
    tree: Tree,
}

impl Snapshot {
    /// `excluded` need not exist yet.
    pub fn take(original: &Path, work: &Path, excluded: Vec<PathBuf>) -> Result<Snapshot> {
        let mut snapshot = Snapshot {
            original: original.to_owned(),
            manifest: Manifest::new(),
            repositories: Vec::new(),
            excluded,
            tree: Tree::new(original, work.join("snapshot")),
        };
        snapshot.retake()?;
        Ok(snapshot)
    }

    /// Gives the paths whose content has changed.
    pub fn retake(&mut self) -> Result<Vec<PathBuf>> {
        let excluded: Vec<_> = self.excluded.iter().flat_map(files::canonical).collect();
        let Survey {
            mut manifest,
            repositories,
        } = survey::survey(&self.original, &excluded)?;
        let changed = self.tree.update(self.tree.surround(manifest.clone()))?;
        // A file may have changed, or gone, between the survey and its copy.
        manifest.retain(|path, entry| {
            let Entry::File(from, stat) = entry else {
                return true;
            };
            *from = self.tree.root.join(path);
            from.metadata()
                .map(|copied| *stat = Stat::of(&copied))
                .is_ok()
        });
        (self.manifest, self.repositories) = (manifest, repositories);
        Ok(changed)
    }

    pub fn root(&self) -> &Path {
        &self.tree.root
    }

    /// The manifest for another copy, in which no link of the user's leads to the real workspace.
    pub fn manifest_for(&self, copy: &Tree) -> Manifest {
        let mut manifest = self.manifest.clone();
        for entry in manifest.values_mut() {
            if let Entry::Link(target) = entry {
                *target = copy.inside(target);
            }
        }
        manifest
    }

    /// Changes when any file is written.
    pub fn stamp(&self) -> u64 {
        let stamps = self
            .files()
            .map(|(path, copy)| (path, crate::system::digest::of_writing(copy)));
        crate::system::digest::digest(stamps.collect::<Vec<_>>())
    }

    /// Each file by its path from the root, and where the snapshot has it.
    pub fn files(&self) -> impl Iterator<Item = (&Path, &Path)> {
        self.manifest
            .iter()
            .filter_map(|(path, entry)| match entry {
                Entry::File(copy, _) => Some((path.as_path(), copy.as_path())),
                _ => None,
            })
    }
}
