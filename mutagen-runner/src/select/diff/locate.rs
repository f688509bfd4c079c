//! Finding a diff's files on disk. A diff does not say where its paths start, so the files' content decides.

use super::parse::{Change, Entry};
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// One way to take all of a diff's paths: `prefix` stands for `directory`.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    prefix: &'a Path,
    directory: &'a Path,
}

impl<'a> Reading<'a> {
    /// The reading, from the repository's root or the workspace's, that agrees with the most files.
    pub fn best(files: &[&'a Entry], workspace_root: &'a Path) -> Self {
        let repository_root = workspace_root
            .ancestors()
            .find(|directory| directory.join(".git").exists());
        let directories =
            BTreeSet::from([repository_root.unwrap_or(workspace_root), workspace_root]);
        let prefixes: BTreeSet<&Path> = files
            .iter()
            .flat_map(|file| file.path.ancestors().skip(1))
            .collect();
        let readings = prefixes.iter().flat_map(|prefix| {
            directories
                .iter()
                .map(|directory| Reading { prefix, directory })
        });
        let best = readings.max_by_key(|reading| {
            let (matching, found) = reading.agreement(files);
            // In a tie git's default wins, the repository's root. But where nothing matches the workspace's does, so
            // that a stale diff is refused rather than taken to be about other code.
            let wins_tie = (reading.directory == workspace_root) == (matching == 0);
            (
                matching,
                found,
                Reverse(reading.prefix.components().count()),
                wins_tie,
            )
        });
        best.unwrap_or(Reading {
            prefix: Path::new(""),
            directory: workspace_root,
        })
    }

    /// Where the file is on disk, unless it lies outside the directory.
    pub fn resolve(self, file: &Entry) -> Option<PathBuf> {
        Some(
            self.directory
                .join(file.path.strip_prefix(self.prefix).ok()?),
        )
    }

    /// How many of the files match the diff, and how many exist.
    fn agreement(self, files: &[&Entry]) -> (usize, usize) {
        let matches = |file: &&Entry| {
            let on_disk = self.resolve(file)?;
            match &file.change {
                Change::Lines(lines) => {
                    Some(lines.first_mismatch(&fs::read(on_disk).ok()?).is_none())
                }
                Change::Binary | Change::Submodule(_) => on_disk.exists().then_some(true),
            }
        };
        let found: Vec<bool> = files.iter().filter_map(matches).collect();
        (found.iter().filter(|it| **it).count(), found.len())
    }
}
