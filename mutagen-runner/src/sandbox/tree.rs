//! A copy of the workspace: bringing it up to date, and undoing damage to it.

use super::os::{self, Watch};
use super::survey::{self, Entry, Manifest, Stat};
use crate::model::error::{Context, Result};
use crate::system::{digest, files};
use std::collections::hash_map::Entry::Occupied;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;
use walkdir::{DirEntry, WalkDir};

/// It stands at the workspace's own absolute path below `top`, among links to the real neighbours,
/// so that paths which climb out of it still resolve.
pub struct Tree {
    original: PathBuf,
    top: PathBuf,
    pub root: PathBuf,
    /// By path from `top`.
    manifest: Manifest,
    /// What a new directory has.
    directory_mode: Option<u32>,
    damage: Mutex<Damage>,
}

#[derive(Default)]
struct Damage {
    watch: Option<Watch>,
    is_seen: bool,
}

/// How a tree differs from its manifest.
struct Inspection {
    /// The paths of the manifest that are not there as they should be, each after its directory.
    missing: Vec<PathBuf>,
    /// These should not be there, or not as they are.
    strays: Vec<PathBuf>,
}

#[derive(Default)]
struct Mending {
    written: Vec<PathBuf>,
    /// Entries of the manifest that cannot be made here.
    left_out: HashSet<PathBuf>,
}

/// What bringing a tree up to date did.
pub struct Update {
    /// The paths, from the workspace's root, whose content it changed.
    pub changed: Vec<PathBuf>,
    /// All that it wrote, or tried to.
    pub written: HashSet<PathBuf>,
}

/// An absolute path, as it is from the top of a tree.
pub fn from_top(path: &Path) -> PathBuf {
    path.components()
        .filter(|part| matches!(part, Component::Normal(_)))
        .collect()
}

/// On Windows, files would have to be copied, and some tools delete what is behind a junction. So
/// there the copy shows only the rest of the repository, and never the user's home.
fn shows_neighbours(level: &Path, workspace: &Path) -> bool {
    let holds_home = || std::env::home_dir().is_some_and(|home| home.starts_with(level));
    cfg!(unix)
        || survey::repository_above(workspace).is_some_and(|root| level.starts_with(root))
            && !holds_home()
}

impl Tree {
    pub fn new(original: &Path, top: PathBuf) -> Tree {
        Tree {
            original: original.to_owned(),
            root: top.join(from_top(original)),
            top,
            manifest: Manifest::new(),
            directory_mode: None,
            damage: Mutex::default(),
        }
    }

    pub fn top(&self) -> &Path {
        &self.top
    }

    /// The path in the copy that stands for a path in the workspace.
    pub fn inside(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(&self.original) {
            Ok(rest) => files::joined(&self.root, rest),
            Err(_) => path.to_owned(),
        }
    }

    /// The workspace's entries among its neighbours, by path from the top.
    pub fn surround(&self, workspace: Manifest) -> Manifest {
        let mut manifest = Manifest::new();
        let levels = self.original.ancestors().skip(1);
        for level in levels.filter(|level| shows_neighbours(level, &self.original)) {
            for neighbour in fs::read_dir(level).into_iter().flatten().flatten() {
                let path = neighbour.path();
                manifest.insert(from_top(&path), Entry::leading_to(path));
            }
        }
        let root = from_top(&self.original);
        survey::insert(&mut manifest, root.clone(), Entry::Directory);
        let own = workspace
            .into_iter()
            .map(|(path, entry)| (root.join(path), entry));
        manifest.append(&mut own.collect());
        manifest
    }

    /// Makes the tree hold exactly this, writing only what differs.
    pub fn update(&mut self, manifest: Manifest) -> Result<Update> {
        let probe = self.top.join("new");
        self.open_top()?;
        files::empty_directory(&probe).cannot("create", &probe)?;
        self.directory_mode = probe.metadata().ok().as_ref().map(files::mode);
        self.manifest = manifest;

        let inspection = self.inspect();
        let content = |path: &PathBuf| (path.clone(), digest::of_content(path));
        let own = inspection
            .strays
            .iter()
            .filter(|path| path.starts_with(&self.root));
        let mut before: Vec<_> = own.map(content).collect();
        let Mending { written, left_out } = self.mend(inspection)?;
        // They would pass for damage ever after.
        left_out
            .iter()
            .for_each(|path| _ = self.manifest.remove(path));
        let replaced: HashSet<_> = before.iter().map(|(path, _)| path.clone()).collect();
        before.retain(|old| *old != content(&old.0));
        let new = written.iter().filter(|path| !replaced.contains(*path));
        let changed = before.iter().map(|(path, _)| path).chain(new);
        let changed =
            changed.filter_map(|path| Some(path.strip_prefix(&self.root).ok()?.to_owned()));
        let tried = left_out.iter().map(|path| self.top.join(path));
        Ok(Update {
            changed: changed.collect(),
            written: written.into_iter().chain(tried).collect(),
        })
    }

    /// Puts these entries, by path from the workspace's root, in place of what the tree has there.
    pub fn extend(&mut self, entries: Manifest) -> Result<()> {
        let mut manifest = std::mem::take(&mut self.manifest);
        survey::insert(&mut manifest, from_top(&self.original), Entry::Directory);
        for (path, entry) in entries {
            survey::insert(&mut manifest, from_top(&self.original.join(path)), entry);
        }
        self.update(manifest).map(drop)
    }

    fn open_top(&self) -> Result<()> {
        let probe = || tempfile::tempfile_in(&self.top).and(fs::read_dir(&self.top));
        if probe().is_err() {
            files::empty_directory(&self.top).cannot("create", &self.top)?;
        }
        Ok(())
    }

    fn mend(&self, Inspection { missing, strays }: Inspection) -> Result<Mending> {
        for stray in strays {
            files::remove(&stray).cannot("remove", &stray)?;
        }
        let mut mending = Mending::default();
        for path in missing {
            let to = self.top.join(&path);
            match make(&self.manifest[&path], &to).cannot("write", &to)? {
                true => mending.written.push(to),
                false => _ = mending.left_out.insert(path),
            }
        }
        Ok(mending)
    }

    fn inspect(&self) -> Inspection {
        // Bytes are much quicker to look up than paths. Only Windows has two separators.
        let key = |path: &Path| match cfg!(windows) {
            true => PathBuf::from_iter(path).into_os_string(),
            false => path.as_os_str().to_owned(),
        };
        let unseen = self
            .manifest
            .iter()
            .map(|(path, entry)| (key(&self.top.join(path)), (path, entry)));
        let (mut unseen, mut strays): (HashMap<_, _>, _) = (unseen.collect(), Vec::new());
        let mut walk = WalkDir::new(&self.top).min_depth(1).into_iter();
        while let Some(found) = walk.next() {
            let Ok(found) = found else { continue };
            match unseen.entry(key(found.path())) {
                Occupied(wanted) if self.is_as_wanted(&found, wanted.get().1) => {
                    _ = wanted.remove()
                }
                _ => {
                    if found.file_type().is_dir() {
                        walk.skip_current_dir();
                    }
                    strays.push(found.into_path());
                }
            }
        }
        let mut missing: Vec<_> = unseen.into_values().map(|(path, _)| path.clone()).collect();
        missing.sort_unstable();
        Inspection { missing, strays }
    }

    fn is_as_wanted(&self, found: &DirEntry, wanted: &Entry) -> bool {
        let (path, kind) = (found.path(), found.file_type());
        match wanted {
            Entry::Directory => {
                kind.is_dir()
                    && found.metadata().ok().as_ref().map(files::mode) == self.directory_mode
            }
            Entry::File(_, stat) => {
                kind.is_file()
                    && found
                        .metadata()
                        .is_ok_and(|found| Stat::of(&found) == *stat)
            }
            Entry::Link(target) => {
                fs::read_link(path).is_ok_and(|found| dunce::simplified(&found) == target)
            }
            Entry::Text(text) => kind.is_file() && fs::read(path).is_ok_and(|found| found == *text),
        }
    }

    /// Starts to notice damage. Without the system's help, that takes a walk of the copy each time.
    pub fn watch(&self) {
        let damage = &mut *self.damage.lock().unwrap();
        let directories = self
            .manifest
            .iter()
            .filter(|(_, entry)| **entry == Entry::Directory);
        let mut directories = directories
            .map(|(path, _)| self.top.join(path))
            .chain([self.top.clone()]);
        let watch = damage.watch.take().or_else(|| Watch::new().ok());
        damage.watch = watch.filter(|watch| directories.all(|path| watch.add(&path).is_ok()));
        damage.watch.as_ref().map(Watch::take_changes);
        damage.is_seen = false;
    }

    /// Whether anything has changed since the copy was last restored.
    pub fn is_damaged(&self) -> bool {
        let damage = &mut *self.damage.lock().unwrap();
        damage.is_seen |= match &damage.watch {
            Some(watch) => watch.take_changes(),
            None => {
                let Inspection { missing, strays } = self.inspect();
                !missing.is_empty() || !strays.is_empty()
            }
        };
        damage.is_seen
    }

    /// Undoes any damage, and says whether there was some. Nothing may be running in the copy.
    pub fn restore(&self) -> Result<bool> {
        if !self.is_damaged() {
            return Ok(false);
        }
        self.open_top()?;
        self.mend(self.inspect())?;
        self.watch();
        Ok(true)
    }
}

/// Says whether it can be made.
fn make(entry: &Entry, at: &Path) -> std::io::Result<bool> {
    match entry {
        Entry::Directory => fs::create_dir(at)?,
        Entry::Link(target) => return os::link(target, at),
        Entry::Text(text) => fs::write(at, text)?,
        Entry::File(from, _) => match fs::File::open(from) {
            Err(error) if survey::is_out_of_reach(&error) => return Ok(false),
            _ => files::copy_with_time(from, at)?,
        },
    }
    Ok(true)
}

/// Tools that follow links should find none to the rest of the disk.
impl Drop for Tree {
    fn drop(&mut self) {
        let levels = self
            .root
            .ancestors()
            .skip(1)
            .take_while(|level| level.starts_with(&self.top));
        // A mutant may have put a link in place of a level.
        let real = levels.filter(|level| files::canonical(level).is_ok_and(|real| real == *level));
        for entry in real.flat_map(fs::read_dir).flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                _ = files::remove(&entry.path());
            }
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use std::os::unix::fs::{PermissionsExt, symlink};

    fn workspace() -> (tempfile::TempDir, PathBuf, Tree) {
        let scratch = tempfile::tempdir().unwrap();
        let base = files::canonical(&scratch).unwrap();
        for file in ["project/data/a", "project/b", "neighbour/precious"] {
            files::write_atomically(&base.join(file), file).unwrap();
        }
        let root = base.join("project");
        let tree = Tree::new(&root, base.join("top"));
        (scratch, root, tree)
    }

    fn update(tree: &mut Tree, root: &Path) -> Vec<PathBuf> {
        let manifest = tree.surround(survey::survey(root, &[]).unwrap().manifest);
        tree.update(manifest).unwrap().changed
    }

    #[test]
    fn an_update_names_what_changed_in_content_and_not_what_was_only_saved_again() {
        let (_scratch, root, mut tree) = workspace();
        update(&mut tree, &root);
        fs::write(root.join("b"), "other").unwrap();
        fs::write(root.join("c"), "").unwrap();
        fs::File::open(root.join("data/a"))
            .unwrap()
            .set_modified(std::time::UNIX_EPOCH)
            .unwrap();
        assert_eq!(update(&mut tree, &root), ["b", "c"].map(PathBuf::from));
    }

    #[test]
    fn restoring_undoes_modes_strays_and_links_and_writes_through_none() {
        let (_scratch, root, mut tree) = workspace();
        update(&mut tree, &root);
        tree.watch();
        let (data, neighbour) = (tree.root.join("data"), root.with_file_name("neighbour"));
        let mode = || data.metadata().unwrap().permissions();
        let before = mode();
        fs::set_permissions(&data, PermissionsExt::from_mode(0o555)).unwrap();
        fs::write(tree.root.join("../stray"), "").unwrap();
        assert!(tree.restore().unwrap());
        assert!(mode() == before && !tree.root.join("../stray").exists());

        fs::remove_dir_all(&data).unwrap();
        symlink(&neighbour, &data).unwrap();
        assert!(tree.restore().unwrap() && !tree.restore().unwrap());
        assert_eq!(
            fs::read_to_string(data.join("a")).unwrap(),
            "project/data/a"
        );
        assert_eq!(fs::read_dir(neighbour).unwrap().count(), 1);
    }
}
