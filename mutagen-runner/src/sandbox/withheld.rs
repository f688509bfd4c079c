//! Bulky data that git ignores is copied only once a command asks for it.
//!
//! The snapshot has a link to the real data, for rustc. Commands find an empty file or directory in
//! its place. The supervisor ends one that is about to touch that, the data is supplied, and the
//! command runs again.

use super::survey::{self, Entry, Manifest};
use crate::model::error::Result;
use crate::system::files;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use walkdir::WalkDir;

const MOST_BYTES: u64 = 1 << 20;
const MOST_ENTRIES: usize = 256;

/// What commands have asked for in earlier runs, and the snapshot therefore holds.
fn list_in(work: &Path) -> PathBuf {
    work.join("data-in-use")
}

fn paths(list: &[u8]) -> impl Iterator<Item = PathBuf> {
    let texts = list.split(|&byte| byte == 0).flat_map(str::from_utf8);
    let texts = texts.map(|text| text.trim_end_matches('/'));
    texts
        .filter(|text| !["", "."].contains(text))
        .map(PathBuf::from)
}

/// What a snapshot can do without, from the workspace's root.
pub fn choose(workspace: &Path, work: &Path, excluded: &[PathBuf]) -> BTreeSet<PathBuf> {
    let has_repository = workspace
        .ancestors()
        .any(|level| level.join(".git").exists());
    // Elsewhere nothing tells what a command touches.
    if !cfg!(target_os = "linux") || !has_repository {
        return BTreeSet::new();
    }
    let ignored = Command::new("git")
        .args([
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--directory",
        ])
        .current_dir(workspace)
        .stdin(Stdio::null())
        .output();
    let ignored = ignored.map(|output| output.stdout).unwrap_or_default();
    let in_use: Vec<_> = paths(&fs::read(list_in(work)).unwrap_or_default()).collect();
    let may_withhold = |path: &PathBuf| {
        let real = workspace.join(path);
        !in_use.iter().any(|used| path.starts_with(used))
            && !excluded.iter().any(|other| other.starts_with(&real))
            && is_bulky_data(&real)
    };
    paths(&ignored).filter(may_withhold).collect()
}

/// It goes by as many entries as make it bulky.
fn is_bulky_data(path: &Path) -> bool {
    let mut bytes = 0;
    for (count, entry) in WalkDir::new(path)
        .follow_root_links(false)
        .into_iter()
        .flatten()
        .enumerate()
    {
        let is_code = entry.path().extension().is_some_and(|kind| kind == "rs");
        if is_code || entry.file_name() == "Cargo.toml" {
            return false;
        }
        bytes += entry.metadata().map_or(0, |found| found.len());
        if count == MOST_ENTRIES {
            return true;
        }
    }
    bytes > MOST_BYTES
}

/// What one sandbox has and lacks of that data. Paths are from the workspace's root.
#[derive(Default)]
pub struct Withheld {
    /// Where commands find the workspace.
    root: PathBuf,
    lacking: BTreeSet<PathBuf>,
    wanted: BTreeSet<PathBuf>,
    /// The stand-ins, and the data that has been supplied.
    pub entries: Manifest,
}

impl Withheld {
    pub fn new(root: &Path) -> Withheld {
        Withheld {
            root: root.to_owned(),
            ..Withheld::default()
        }
    }

    /// What has been supplied stays.
    pub fn add(&mut self, workspace: &Path, path: &Path) {
        if !self.entries.contains_key(path) {
            let stand_in = match workspace.join(path).is_dir() {
                true => Entry::Directory,
                false => Entry::Text(Vec::new()),
            };
            self.entries.insert(path.to_owned(), stand_in);
            self.lacking.insert(path.to_owned());
        }
    }

    /// Where commands find the stand-ins.
    pub fn stand_ins(&self) -> Vec<PathBuf> {
        self.lacking
            .iter()
            .map(|path| self.root.join(path))
            .collect()
    }

    pub fn want(&mut self, stand_ins: &[PathBuf]) {
        let paths = stand_ins
            .iter()
            .flat_map(|path| path.strip_prefix(&self.root));
        self.wanted.extend(paths.map(Path::to_owned));
    }

    /// Whether a command has been ended for want of data, and must run again.
    pub fn is_wanted(&self) -> bool {
        !self.wanted.is_empty()
    }

    /// Puts what is wanted among the entries.
    pub fn supply(&mut self, workspace: &Path, work: &Path) -> Result<()> {
        let mut in_use = fs::read(list_in(work)).unwrap_or_default();
        for path in std::mem::take(&mut self.wanted) {
            self.lacking.remove(&path);
            in_use.extend(path.as_os_str().as_encoded_bytes().iter().chain(b"\0"));
            let real = workspace.join(&path);
            if !real.is_dir() {
                let file = real
                    .metadata()
                    .map(|found| Entry::File(real, survey::Stat::of(&found)));
                self.entries.extend(file.map(|file| (path, file)));
                continue;
            }
            let mut inside = survey::survey(&real, &[])?;
            for git in inside.repositories.iter().filter(|it| it.ends_with(".git")) {
                for (rest, entry) in survey::private_git(&real.join(git))? {
                    survey::insert(&mut inside.manifest, git.join(rest), entry);
                }
            }
            let entries = inside.manifest.into_iter();
            self.entries
                .extend(entries.map(|(rest, entry)| (path.join(rest), entry)));
        }
        files::write_atomically(&list_in(work), in_use)
    }
}
