//! Copies of the workspace: what belongs in one, bringing it up to date, and noticing damage to it.

use super::os::{self, Watch};
use crate::error::{Context, Result, fault};
use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;
use walkdir::WalkDir;

const VERSION_CONTROL: &[&str] = &[".git", ".hg", ".jj", ".svn", ".pijul", ".bzr"];
/// What `CARGO_TARGET_TMPDIR` becomes. Its neighbours hold the builds of tests that run cargo, and are left as they are.
pub const TARGET_TMP: &str = "target/tmp";

/// What a copy holds, by path from the root. A directory comes before its content.
pub type Manifest = BTreeMap<PathBuf, Entry>;

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    Directory,
    File(Stat),
    Link(PathBuf),
    /// This text, with the time at which it last changed, which is what cargo goes by.
    Text(Vec<u8>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stat {
    pub length: u64,
    pub modified: Option<SystemTime>,
    permissions: Permissions,
}

impl Entry {
    /// `None` for a socket, a pipe or a device.
    fn at(path: &Path, found: &Metadata) -> Option<Entry> {
        let stat = || Stat {
            length: found.len(),
            modified: found.modified().ok(),
            permissions: found.permissions(),
        };
        match found.file_type() {
            kind if kind.is_dir() => Some(Entry::Directory),
            kind if kind.is_symlink() => fs::read_link(path).ok().map(Entry::Link),
            kind => kind.is_file().then(|| Entry::File(stat())),
        }
    }
}

/// Everything below `root` but version control, build directories and `excluded`. Ignore files do not apply, since
/// `include_str!` and tests read ignored files too.
pub fn survey(root: &Path, excluded: &[PathBuf]) -> Result<Manifest> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        let is_build_directory =
            entry.file_name() == "target" && entry.path().join("CACHEDIR.TAG").exists();
        !(is_build_directory
            || VERSION_CONTROL
                .iter()
                .any(|name| entry.file_name() == *name)
            || excluded.iter().any(|path| path == entry.path()))
    };
    let mut manifest = Manifest::new();
    for entry in WalkDir::new(root)
        .min_depth(1)
        .into_iter()
        .filter_entry(is_wanted)
    {
        match entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path()))) {
            Ok((found, path)) => manifest.extend(
                Entry::at(&path, &found).map(|entry| (below(root, &path).to_owned(), entry)),
            ),
            Err(error) if error.io_error().is_some_and(is_out_of_reach) => {}
            Err(error) => return Err(error).cannot("read", root),
        }
    }
    for directory in Path::new(TARGET_TMP).ancestors().take(2) {
        manifest
            .entry(directory.to_owned())
            .or_insert(Entry::Directory);
    }
    Ok(manifest)
}

/// A file that is gone, or that the user may not read, is out of a test's reach too.
fn is_out_of_reach(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::NotFound | ErrorKind::PermissionDenied
    )
}

fn below<'a>(root: &Path, path: &'a Path) -> &'a Path {
    path.strip_prefix(root).expect("the walk began at the root")
}

/// A copy of the workspace. It stands at the workspace's own absolute path below `top`, among links to the real
/// neighbours, so that paths which climb out of it still resolve.
pub struct Tree {
    original: PathBuf,
    top: PathBuf,
    pub root: PathBuf,
    manifest: Manifest,
    damage: Mutex<Damage>,
}

#[derive(Default)]
struct Damage {
    watch: Option<Watch>,
    is_seen: bool,
}

impl Tree {
    pub fn new(original: &Path, top: PathBuf) -> Tree {
        let root = top.join(
            original
                .components()
                .filter(|part| matches!(part, Component::Normal(_)))
                .collect::<PathBuf>(),
        );
        Tree {
            original: original.to_owned(),
            top,
            root,
            manifest: Manifest::new(),
            damage: Mutex::default(),
        }
    }

    pub fn top(&self) -> &Path {
        &self.top
    }

    /// The path in the copy that stands for a path in the workspace.
    pub fn inside(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.original)
            .map_or(path.to_owned(), |rest| {
                self.root.components().chain(rest.components()).collect()
            })
    }

    /// Makes the copy hold exactly this, writing only what differs.
    pub fn update(&mut self, mut manifest: Manifest) -> Result<()> {
        for (path, entry) in &mut manifest {
            // The user's own link to another part of the workspace must not lead out of the copy.
            if let Entry::Link(target) = entry
                && self.original.join(path).is_symlink()
            {
                *target = self.inside(target);
            }
        }
        self.manifest = manifest;
        self.mend(|_, _| Ok(()))
    }

    fn mend(&self, before_copying: impl Fn(&Path, &Stat) -> Result<()>) -> Result<()> {
        self.link_neighbours()?;
        let (intact, strays) = self.inspect();
        for stray in strays {
            remove(&stray).cannot("remove", &stray)?;
        }
        for (path, entry) in self
            .manifest
            .iter()
            .filter(|(path, _)| !intact.contains(path.as_path()))
        {
            let (from, to) = (self.original.join(path), self.root.join(path));
            match entry {
                Entry::Directory => fs::create_dir(&to).cannot("create", &to)?,
                Entry::Link(target) => os::link(target, &to).cannot("create", &to)?,
                Entry::Text(text) => crate::files::write_if_changed(&to, text)?,
                Entry::File(stat) => {
                    before_copying(&from, stat)?;
                    let copied = fs::copy(&from, &to).and_then(|_| {
                        File::open(&to)?
                            .set_modified(stat.modified.unwrap_or(SystemTime::UNIX_EPOCH))
                    });
                    copied
                        .or_else(|error| {
                            if File::open(&from).is_err() {
                                Ok(())
                            } else {
                                Err(error)
                            }
                        })
                        .cannot("write", &to)?;
                }
            }
        }
        Ok(())
    }

    /// The paths of the manifest that are as they should be, and the files that should not be there as they are.
    fn inspect(&self) -> (HashSet<&Path>, Vec<PathBuf>) {
        let (mut intact, mut strays) = (HashSet::new(), Vec::new());
        let mut walk = WalkDir::new(&self.root).min_depth(1).into_iter();
        while let Some(entry) = walk.next() {
            let Ok(entry) = entry.map_err(|error| strays.extend(error.path().map(Path::to_owned)))
            else {
                continue;
            };
            let found = entry
                .metadata()
                .ok()
                .and_then(|found| Entry::at(entry.path(), &found));
            let path = below(&self.root, entry.path());
            match (self.manifest.get_key_value(path), &found) {
                (Some((path, wanted)), Some(found)) if wanted == found => {
                    _ = intact.insert(path.as_path())
                }
                (Some((_, Entry::Text(_))), Some(Entry::File(_))) => {}
                (_, Some(Entry::Directory)) => {
                    walk.skip_current_dir();
                    strays.extend(
                        (path.parent() != Path::new(TARGET_TMP).parent())
                            .then(|| entry.path().to_owned()),
                    );
                }
                _ => strays.push(entry.into_path()),
            }
        }
        (intact, strays)
    }

    /// Each level above the root, in the copy and as it really is.
    fn levels(&self) -> impl Iterator<Item = (&Path, &Path)> {
        self.root.ancestors().zip(self.original.ancestors()).skip(1)
    }

    fn link_neighbours(&self) -> Result<()> {
        // A run that was killed, in a workspace that shares this build directory, may have left a link on the way here.
        for level in self
            .root
            .ancestors()
            .take_while(|level| *level != self.top)
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
        {
            if level.is_symlink() {
                remove(level).cannot("remove", level)?;
            }
        }
        fs::create_dir_all(&self.root).cannot("create", &self.root)?;
        for (copy, real) in self.levels() {
            for neighbour in fs::read_dir(real).into_iter().flatten().flatten() {
                _ = os::link(&neighbour.path(), &copy.join(neighbour.file_name()));
            }
        }
        Ok(())
    }

    /// Starts to notice damage. Without the system's help, that takes a walk of the copy each time.
    pub fn watch(&self) {
        let damage = &mut *self.damage.lock().unwrap();
        let directories = self
            .manifest
            .iter()
            .filter(|(_, entry)| **entry == Entry::Directory)
            .map(|(path, _)| self.root.join(path));
        let watch = damage.watch.take().or_else(|| Watch::new().ok());
        damage.watch = watch.filter(|watch| {
            directories
                .chain([self.root.clone()])
                .all(|path| watch.add(&path).is_ok())
        });
        damage.watch.as_ref().map(Watch::take_changes);
        damage.is_seen = false;
    }

    /// Whether anything has changed since the copy was last restored.
    pub fn is_damaged(&self) -> bool {
        let damage = &mut *self.damage.lock().unwrap();
        damage.is_seen |= damage
            .watch
            .as_ref()
            .map(Watch::take_changes)
            .unwrap_or_else(|| {
                let (intact, strays) = self.inspect();
                intact.len() < self.manifest.len() || !strays.is_empty()
            });
        damage.is_seen
    }

    /// Undoes any damage, and says whether there was some. Nothing may be running in the copy.
    pub fn restore(&self) -> Result<bool> {
        if !self.is_damaged() {
            return Ok(false);
        }
        self.mend(|original, stat| {
            match fs::metadata(original)
                .ok()
                .and_then(|found| Entry::at(original, &found))
            {
                Some(Entry::File(now)) if now == *stat => Ok(()),
                _ => Err(fault!(
                    "{} changed during the run, so its copy cannot be restored",
                    original.display()
                )),
            }
        })?;
        self.watch();
        Ok(true)
    }
}

/// Tools that follow links should find none to the rest of the disk.
impl Drop for Tree {
    fn drop(&mut self) {
        for entry in self
            .levels()
            .flat_map(|(copy, _)| fs::read_dir(copy))
            .flatten()
            .flatten()
        {
            if !self.root.starts_with(entry.path()) {
                _ = remove(&entry.path());
            }
        }
    }
}

/// Removes a file, a link or a whole directory, even one that has been made read-only. It never follows a link.
pub fn remove(path: &Path) -> io::Result<()> {
    let remove = || match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    };
    remove().or_else(|_| {
        path.parent().map(os::unlock_directory);
        let directories = WalkDir::new(path)
            .follow_root_links(false)
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_dir());
        directories.for_each(|directory| os::unlock_directory(directory.path()));
        remove()
    })
}
