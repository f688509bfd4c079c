//! What a test could have learnt of a file: its content, its mode, where it leads, or that it is absent.

use crate::sandbox::protocol::Look;
use crate::sandbox::survey::repository_above;
use crate::sandbox::tree::from_top;
use crate::system::digest::{self, digest};
use crate::system::files;
use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

/// They describe the process or the machine's limits, and every test binary reads some.
const KERNELS: [&str; 4] = ["/dev", "/proc/self", "/proc/thread-self", "/sys/fs/cgroup"];

pub struct Files {
    root: PathBuf,
    /// The tops of the runner's copies, which stand for the top of the disk.
    copies: Vec<PathBuf>,
    /// What is below these was made for the run.
    built: Vec<PathBuf>,
    /// Tests may have seen a file that changed after this as it was before.
    since: SystemTime,
    known: Mutex<HashMap<(PathBuf, Look), Option<u64>>>,
}

impl Files {
    pub fn new(root: &Path, copies: Vec<PathBuf>, built: Vec<PathBuf>, since: SystemTime) -> Files {
        Files {
            root: root.to_owned(),
            copies,
            built,
            since,
            known: Mutex::default(),
        }
    }

    /// The paths by which to know a file that a test named, so that they hold if the checkout moves.
    pub fn names(&self, seen: &Path) -> Vec<PathBuf> {
        let top = self.root.ancestors().last().unwrap_or(&self.root);
        let in_copy = self.copies.iter().find_map(|it| seen.strip_prefix(it).ok());
        let path = in_copy.map_or(seen.to_owned(), |rest| top.join(rest));
        let own_process = path
            .strip_prefix("/proc")
            .ok()
            .and_then(|rest| rest.iter().next());
        let normal = crate::sandbox::normal(&path);
        if KERNELS.iter().any(|it| path.starts_with(it))
            || own_process.is_some_and(|it| it.as_encoded_bytes().iter().all(u8::is_ascii_digit))
            || self.built.iter().any(|it| normal.starts_with(it))
            || files::is_cargos_bookkeeping(&path)
        {
            return Vec::new();
        }
        let mut levels = self.root.ancestors().enumerate();
        let Some((steps, shared)) = levels.find(|(_, it)| path.starts_with(it) && *it != top)
        else {
            return vec![path];
        };
        let up = PathBuf::from_iter(std::iter::repeat_n(Component::ParentDir, steps));
        let relative = up.join(path.strip_prefix(shared).unwrap_or(&path));
        // Further out, the test may have spelled the path or climbed to it.
        match shared.starts_with(repository_above(&self.root).unwrap_or(&self.root)) {
            true => vec![relative],
            false => vec![relative, path],
        }
    }

    pub fn is_in_workspace(&self, seen: &Path) -> bool {
        let is_inside =
            |name: &PathBuf| crate::sandbox::normal(&self.root.join(name)).starts_with(&self.root);
        self.names(seen).iter().any(is_inside)
    }

    /// `None` if it has changed during the run, or is no ordinary file.
    pub fn state(&self, name: &Path, look: Look) -> Option<u64> {
        let key = (name.to_owned(), look);
        let known = self.known.lock().unwrap().get(&key).copied();
        known.unwrap_or_else(|| {
            let state = self.examine(&self.root.join(name), look);
            self.known.lock().unwrap().insert(key, state);
            state
        })
    }

    fn examine(&self, path: &Path, look: Look) -> Option<u64> {
        let link = fs::read_link(path).ok();
        let found = match path.metadata() {
            Ok(found) => found,
            // In the workspace, tests see the snapshot, which may still have it.
            Err(error) => {
                let mut above = path
                    .ancestors()
                    .skip(1)
                    .take_while(|it| it.starts_with(&self.root));
                let parent = above.find_map(|it| it.metadata().ok());
                return (!parent.is_some_and(|it| self.is_new(&it)))
                    .then(|| digest((link, error.kind())));
            }
        };
        let content = match look {
            Look::Examined if found.is_dir() => 0,
            _ if self.is_new(&found) && !path.starts_with("/proc") && !path.starts_with("/sys") => {
                return None;
            }
            Look::Read if found.is_dir() => {
                let entries = fs::read_dir(path).ok()?.flatten();
                let own = entries.filter(|it| !self.built.contains(&it.path()));
                let kinds = own.map(|it| digest((it.file_name(), it.file_type().ok())));
                kinds.fold(0, u64::wrapping_add)
            }
            _ if found.is_file() => digest::of_content(path),
            _ => return None,
        };
        Some(digest((link, files::mode(&found), content)))
    }

    fn is_new(&self, found: &Metadata) -> bool {
        files::last_change(found).is_none_or(|time| time >= self.since)
    }

    /// Each file of the repository, and what git says is checked out, for tests that cannot be observed.
    pub fn everything(&self) -> Vec<(PathBuf, Option<u64>)> {
        let top = repository_above(&self.root).unwrap_or(&self.root);
        let is_wanted = |entry: &walkdir::DirEntry| {
            let in_git = entry.path().parent().is_some_and(|it| it.ends_with(".git"));
            let is_reference = ["HEAD", "packed-refs", "refs"]
                .iter()
                .any(|it| entry.file_name() == *it);
            (!in_git || is_reference)
                && entry.file_name() != crate::accepted::FILE_NAME
                && !self.built.iter().any(|it| it == entry.path())
                && !entry.path().join("CACHEDIR.TAG").exists()
        };
        let entries = walkdir::WalkDir::new(top)
            .into_iter()
            .filter_entry(is_wanted);
        let state = |entry: walkdir::DirEntry| {
            let name = from_top(entry.path().strip_prefix(top).unwrap_or(entry.path()));
            (name, self.examine(entry.path(), Look::Examined))
        };
        entries.flatten().map(state).collect()
    }
}
