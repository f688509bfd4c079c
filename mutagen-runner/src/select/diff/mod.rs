//! The lines that a diff changes, for `--in-diff` and `--since`.

mod canonical;
pub mod git;
mod locate;
mod novelty;
mod parse;
#[cfg(all(test, unix))]
mod tests;

pub use novelty::Novelty;

use crate::model::error::{Context, Result, fault};
use locate::Reading;
use parse::{Change, Entry, Fate, Lines, is_rust};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// What changed in the workspace's Rust files, by their paths from its root.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Changes(BTreeMap<PathBuf, File>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct File {
    fate: Fate,
    edits: Edits,
    /// Every line counts as changed.
    is_whole: bool,
    /// Empty if the file is new, or its old text is unknown.
    old_text: String,
}

/// Line numbers of the new side.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Edits {
    added: BTreeSet<u32>,
    deleted_after: BTreeSet<u32>,
}

impl Changes {
    /// Reads a unified diff, called `name` in messages, whose new side must be the source on disk.
    pub fn from_diff(diff: &[u8], name: &str, root: &Path) -> Result<Changes> {
        let entries = parse::entries(diff, name)?;
        // A file with no lines to look for says nothing of where the diff's paths start.
        let is_telling = |entry: &&Entry| match &entry.change {
            Change::Lines(lines) => lines.edits != Edits::default(),
            Change::Binary | Change::Submodule(_) => true,
        };
        let reading = Reading::best(&Vec::from_iter(entries.iter().filter(is_telling)), root);
        let stale = |place: String| {
            fault!(
                "{name} does not match the source at {place}: make one diff whose new side is the \
                 present source"
            )
        };
        let (check, mut changes) = (format!("check {name} against"), Changes::default());
        let mut submodules = Vec::<(PathBuf, _)>::new();
        for entry in &entries {
            let on_disk = reading.resolve(entry).unwrap_or_default();
            let Ok(path) = on_disk.strip_prefix(root) else {
                continue;
            };
            match &entry.change {
                Change::Lines(lines) if !is_telling(&entry) => changes.record(path, lines, root),
                Change::Lines(lines) => {
                    let source = std::fs::read(&on_disk).cannot(&check, path)?;
                    if let Some(line) = lines.first_mismatch(&source) {
                        return Err(stale(format!("{}:{line}", path.display())));
                    }
                    changes.record(path, lines, root);
                }
                Change::Binary => {
                    on_disk.metadata().cannot(&check, path)?;
                    changes.mark_new(path);
                }
                // Git names a submodule's own submodule from there, and it is compared with that.
                Change::Submodule(_)
                    if !on_disk.exists()
                        && (submodules.iter())
                            .any(|(outer, _)| root.join(outer).join(&entry.path).exists()) => {}
                Change::Submodule(commits) => {
                    on_disk.metadata().cannot(&check, path)?;
                    submodules.push((path.to_owned(), commits));
                }
            }
        }
        for (path, [old, new]) in submodules {
            let directory = root.join(&path);
            if let Some((head, new)) = commit_in("HEAD", &directory).zip(new.as_ref())
                && !head.starts_with(new)
                && rust_files(&directory).next().is_some()
            {
                let path = path.display();
                return Err(stale(format!(
                    "the submodule {path}, which is not at {new}"
                )));
            }
            changes.add_submodule(&path, old.as_deref(), root)?;
        }
        Ok(changes)
    }

    /// Compares the working tree with the last commit that `reference` and `HEAD` have in common.
    pub fn since(reference: &str, root: &Path) -> Result<Changes> {
        Changes::against(&git::merge_base(reference, root)?, root)
    }

    fn against(commit: &str, root: &Path) -> Result<Changes> {
        let mut changes = Changes::default();
        for Entry { path, change } in parse::entries(&git::diff(commit, root)?, "git's diff")? {
            if let Change::Lines(lines) = change {
                changes.record(&path, &lines, root);
            }
        }
        for path in git::untracked(root)? {
            changes.add_all_below(&path, root);
        }
        for path in git::submodules(root)? {
            let old = git::resolve(&format!("{commit}:./{path}"), root);
            changes.add_submodule(Path::new(&path), old.as_deref(), root)?;
        }
        Ok(changes)
    }

    /// All of a submodule counts as changed where it is new, or lacks its `old` commit.
    fn add_submodule(&mut self, path: &Path, old: Option<&str>, root: &Path) -> Result<()> {
        let directory = root.join(path);
        match old.and_then(|old| commit_in(old, &directory)) {
            Some(old) => {
                let files = Changes::against(&old, &directory)?.0.into_iter();
                self.0
                    .extend(files.map(|(name, file)| (path.join(name), file)));
            }
            None => self.add_all_below(path, root),
        }
        Ok(())
    }

    /// `path` is a file or a directory.
    fn add_all_below(&mut self, path: &Path, root: &Path) {
        for file in rust_files(&root.join(path)) {
            let path = file.strip_prefix(root).expect("the walk began there");
            self.0.entry(path.to_owned()).or_default().is_whole = true;
        }
    }

    fn record(&mut self, path: &Path, lines: &Lines, root: &Path) {
        let old_text = match lines.fate {
            // Neither of two diffs of one file has its whole past.
            _ if self.0.contains_key(path) => String::new(),
            Fate::Copied => String::new(),
            Fate::Deleted => lines.old_side(""),
            Fate::Edited | Fate::Renamed => lines.old_side(&text_or_nothing(&root.join(path))),
        };
        let file = self.0.entry(path.to_owned()).or_default();
        (file.fate, file.old_text) = (lines.fate, old_text);
        file.edits.added.extend(&lines.edits.added);
        file.edits.deleted_after.extend(&lines.edits.deleted_after);
    }

    /// Takes a file as if the change had created it. Code that the change moved there stays old.
    pub fn mark_new(&mut self, file: impl AsRef<Path>) {
        let file = self.0.entry(file.as_ref().to_owned()).or_default();
        file.is_whole = true;
        if file.fate != Fate::Renamed {
            file.old_text.clear();
        }
    }

    /// Every Rust file that is new, edited, renamed or deleted.
    pub fn files(&self) -> impl Iterator<Item = String> {
        self.0
            .keys()
            .map(|path| path.to_string_lossy().replace(MAIN_SEPARATOR, "/"))
    }

    /// `None` if the file is as it was. Empty if it is new, or its old text is unknown.
    pub fn old_text(&self, file: impl AsRef<Path>) -> Option<&str> {
        Some(&self.0.get(file.as_ref())?.old_text)
    }

    /// Whether one of these lines is new, or something between two of them was deleted.
    pub fn touches(&self, file: &str, lines: RangeInclusive<u32>) -> bool {
        let (first, last) = lines.into_inner();
        self.0.get(Path::new(file)).is_some_and(|file| {
            let added = file.edits.added.range(first..).next();
            let deleted_after = file.edits.deleted_after.range(first..).next();
            file.is_whole
                || added.is_some_and(|&line| line <= last)
                || deleted_after.is_some_and(|&line| line < last)
        })
    }

    /// Tells the code that the change wrote from the code that it only moved or tidied.
    pub fn novelty(&self, root: &Path) -> Novelty {
        let versions = self.files().map(|file| novelty::Versions {
            old: self.old_text(&file).unwrap_or_default().to_owned(),
            new: text_or_nothing(&root.join(&file)),
            file,
        });
        Novelty::of(versions.collect())
    }
}

/// A submodule that is not checked out has no commits: git would answer for the repository round it.
fn commit_in(revision: &str, submodule: &Path) -> Option<String> {
    let is_checked_out = submodule.join(".git").exists();
    is_checked_out.then(|| git::resolve(&format!("{revision}^{{commit}}"), submodule))?
}

/// The Rust files at or below a path, but for those in a target directory.
fn rust_files(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_source = |it: &DirEntry| {
        !it.file_type().is_dir()
            || it.file_name() != ".git" && !it.path().join("CACHEDIR.TAG").exists()
    };
    let walk = WalkDir::new(path).follow_root_links(false).into_iter();
    let paths = walk
        .filter_entry(is_source)
        .flatten()
        .map(DirEntry::into_path);
    paths.filter(|path| is_rust(path))
}

/// A deleted file has no text.
fn text_or_nothing(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap_or_default()
}
