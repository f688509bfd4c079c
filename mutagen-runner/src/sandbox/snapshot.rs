//! The workspace as it was at one moment. All that a run builds and tests comes from here, however
//! the user edits meanwhile.

use super::survey::{self, Entry, Manifest, Stat, Survey};
use super::tree::{Tree, Update};
use super::withheld;
use crate::model::error::Result;
use crate::system::files;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub struct Snapshot {
    /// The real workspace.
    pub original: PathBuf,
    /// Its files are those of the snapshot.
    pub manifest: Manifest,
    /// The real directories of version control, from the root.
    pub repositories: Vec<PathBuf>,
    /// The data to which the manifest has only a link, from the root.
    pub withheld: BTreeSet<PathBuf>,
    excluded: Vec<PathBuf>,
    /// What the real workspace held when it was last copied.
    surveyed: Option<Manifest>,
    tree: Tree,
}

impl Snapshot {
    /// `excluded` need not exist yet.
    pub fn take(original: &Path, work: &Path, excluded: Vec<PathBuf>) -> Result<Snapshot> {
        let real = excluded
            .iter()
            .flat_map(files::canonical)
            .chain([work.to_owned()]);
        let mut snapshot = Snapshot {
            withheld: withheld::choose(original, work, &real.collect::<Vec<_>>()),
            surveyed: None,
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
        let withheld = self.withheld.iter().map(|path| self.original.join(path));
        let excluded = self
            .excluded
            .iter()
            .flat_map(files::canonical)
            .chain(withheld);
        let Survey {
            mut manifest,
            repositories,
        } = survey::survey(&self.original, &excluded.collect::<Vec<_>>())?;
        self.repositories = repositories;
        // Git also lists what is inside a build directory, or inside another entry of its list.
        let has_place = |path: &Path| {
            path.parent()
                .is_some_and(|it| it.as_os_str().is_empty() || manifest.contains_key(it))
        };
        self.withheld.retain(|path| has_place(path));
        let link = |path: &PathBuf| (path.clone(), Entry::Link(self.original.join(path)));
        manifest.extend(self.withheld.iter().map(link));
        if self.surveyed.as_ref() == Some(&manifest) {
            return Ok(Vec::new());
        }
        self.surveyed = Some(manifest.clone());
        let Update { changed, written } = self.tree.update(self.tree.surround(manifest.clone()))?;
        // A file may have changed, or gone, between the survey and its copy.
        manifest.retain(|path, entry| {
            let Entry::File(from, stat) = entry else {
                return true;
            };
            *from = self.tree.root.join(path);
            !written.contains(from)
                || from
                    .metadata()
                    .map(|copied| *stat = Stat::of(&copied))
                    .is_ok()
        });
        self.manifest = manifest;
        Ok(changed)
    }

    pub fn root(&self) -> &Path {
        &self.tree.root
    }

    /// The manifest for another copy, in which no link of the user's leads to the real workspace.
    pub fn manifest_for(&self, copy: &Tree) -> Manifest {
        let mut manifest = self.manifest.clone();
        for (path, entry) in &mut manifest {
            if let Entry::Link(target) = entry
                && !self.withheld.contains(path)
            {
                *target = copy.inside(target);
            }
        }
        manifest
    }

    /// Changes when any file is written.
    pub fn stamp(&self) -> u64 {
        let stamps = self
            .manifest
            .iter()
            .filter_map(|(path, entry)| match entry {
                Entry::File(_, stat) => Some((path, stat)),
                _ => None,
            });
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
