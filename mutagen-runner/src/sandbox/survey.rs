//! What belongs in a copy of the workspace.

use crate::model::error::{Context, Result};
use crate::system::files;
use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use walkdir::{DirEntry, WalkDir};

const VERSION_CONTROL: &[&str] = &[".git", ".hg", ".jj", ".svn", ".pijul", ".bzr"];

/// What a tree holds, by path from its root. A directory comes before its content.
pub type Manifest = BTreeMap<PathBuf, Entry>;

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    Directory,
    /// A copy of this file.
    File(PathBuf, Stat),
    Link(PathBuf),
    /// This text, with the time at which it last changed, which is what cargo goes by.
    Text(Vec<u8>),
}

impl Entry {
    /// A link to this absolute path. Windows has none to a file, without a privilege, so it gets a
    /// copy.
    pub fn leading_to(path: PathBuf) -> Entry {
        if cfg!(windows)
            && let Ok(found) = path.metadata()
            && found.is_file()
        {
            return Entry::File(path, Stat::of(&found));
        }
        Entry::Link(path)
    }
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Stat {
    length: u64,
    modified: Option<SystemTime>,
    mode: u32,
}

impl Stat {
    pub fn of(file: &Metadata) -> Stat {
        Stat {
            length: file.len(),
            modified: file.modified().ok(),
            mode: files::mode(file),
        }
    }
}

#[derive(Default)]
pub struct Survey {
    pub manifest: Manifest,
    /// The directories of version control, which the manifest leaves out, from the root.
    pub repositories: Vec<PathBuf>,
}

/// Everything below `root` but build directories and `excluded`.
pub fn survey(root: &Path, excluded: &[PathBuf]) -> Result<Survey> {
    let mut survey = Survey::default();
    let excluded: HashSet<&OsStr> = excluded.iter().map(|path| path.as_os_str()).collect();
    let mut walk = WalkDir::new(root).min_depth(1).into_iter();
    while let Some(entry) = walk.next() {
        let (found, entry) = match entry.and_then(|entry| Ok((entry.metadata()?, entry))) {
            Ok(found) => found,
            Err(error) if error.io_error().is_some_and(is_out_of_reach) => continue,
            Err(error) => return Err(error).cannot("read", root),
        };
        let path = entry
            .path()
            .strip_prefix(root)
            .expect("the walk began at the root")
            .to_owned();
        let is_repository = found.is_dir()
            && VERSION_CONTROL
                .iter()
                .any(|name| entry.file_name() == *name);
        if is_repository
            || is_build_directory(&entry)
            || excluded.contains(entry.path().as_os_str())
        {
            survey.repositories.extend(is_repository.then_some(path));
            if found.is_dir() {
                walk.skip_current_dir();
            }
            continue;
        }
        // Sockets, pipes and devices are left out.
        let kind = match found.file_type() {
            kind if kind.is_dir() => Some(Entry::Directory),
            kind if kind.is_symlink() && cfg!(windows) => {
                files::canonical(entry.path()).ok().map(Entry::leading_to)
            }
            kind if kind.is_symlink() => fs::read_link(entry.path()).ok().map(Entry::Link),
            kind => kind
                .is_file()
                .then(|| Entry::File(entry.into_path(), Stat::of(&found))),
        };
        survey.manifest.extend(kind.map(|kind| (path, kind)));
    }
    Ok(survey)
}

fn is_build_directory(entry: &DirEntry) -> bool {
    let is_link_at_root = entry.depth() == 1 && entry.path_is_symlink();
    entry.file_name() == "target" && (is_link_at_root || entry.path().join("CACHEDIR.TAG").exists())
}

/// A file that is gone, or that the user may not read, is out of a test's reach too.
pub fn is_out_of_reach(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::NotFound | ErrorKind::PermissionDenied
    )
}

/// Adds an entry with real directories above it, so that making it writes through no link.
pub fn insert(manifest: &mut Manifest, path: PathBuf, entry: Entry) {
    // A tree is inspected by the bytes of its paths.
    let path = PathBuf::from_iter(path.components());
    for directory in path
        .ancestors()
        .skip(1)
        .filter(|path| !path.as_os_str().is_empty())
    {
        manifest.insert(directory.to_owned(), Entry::Directory);
    }
    if entry != Entry::Directory {
        let inside = manifest.range(path.clone()..).map(|(inner, _)| inner);
        let inside: Vec<_> = inside
            .take_while(|inner| inner.starts_with(&path))
            .cloned()
            .collect();
        inside.iter().for_each(|inner| _ = manifest.remove(inner));
    }
    manifest.insert(path, entry);
}

/// The root of the git repository that holds the workspace, if that is further up.
pub fn repository_above(workspace: &Path) -> Option<&Path> {
    let root = workspace
        .ancestors()
        .find(|directory| directory.join(".git").exists());
    root.filter(|root| *root != workspace)
}

/// A git directory that can be changed freely. It borrows the objects of the real one.
pub fn private_git(real: &Path) -> Result<Manifest> {
    let is_store = |entry: &DirEntry| entry.file_name() == "objects" && entry.file_type().is_dir();
    let (mut stores, mut walk) = (Vec::new(), WalkDir::new(real).into_iter());
    while let Some(entry) = walk.next() {
        if let Some(store) = entry.ok().filter(is_store) {
            stores.push(store.into_path());
            walk.skip_current_dir();
        }
    }
    let mut manifest = survey(real, &stores)?.manifest;
    for store in &stores {
        let below = store.strip_prefix(real).expect("the walk began there");
        let line = [store.as_os_str().as_encoded_bytes(), b"\n"].concat();
        insert(
            &mut manifest,
            below.join("info/alternates"),
            Entry::Text(line),
        );
    }
    Ok(manifest)
}
