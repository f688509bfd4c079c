//! The two ways to give tests a workspace of their own, and what each consists of.

use super::protocol::{Confinement, Content, Mount};
use super::snapshot::Snapshot;
use super::supervisors::Supervisors;
use super::survey::{self, Entry, Manifest, repository_above};
use super::tree::{Tree, from_top};
use crate::model::error::{Context, Error, Result, fault};
use crate::model::event::{Notice, Observer};
use crate::system::env;
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use walkdir::WalkDir;

/// What `CARGO_TARGET_TMPDIR` leads to, from the root of the tests' workspace.
pub const TARGET_TMP: &str = "target/tmp";
pub const SHARED_MEMORY: &str = "/dev/shm";
/// Tests spell this out, where they should ask for the temporary directory.
pub const SYSTEM_TMP: &str = "/tmp";
const ALLOW_UNCONFINED: &str = "MUTAGEN_ALLOW_UNCONFINED";

#[derive(Clone, Copy, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Isolation {
    /// Each job has a mount namespace, in which the workspace's real path shows an overlay.
    Namespace,
    /// All jobs share a copy at another path, which is restored when it changes.
    Copy,
}

/// Built files that tests should find in their workspace.
#[derive(Clone)]
pub struct Products {
    /// From the root, such as `target/debug`.
    pub at: PathBuf,
    /// The real directories that hold them. The first has the programs.
    pub directories: Vec<PathBuf>,
}

impl Isolation {
    pub fn from_variable() -> Result<Option<Isolation>> {
        match std::env::var(env::ISOLATION).unwrap_or_default().as_str() {
            "" => Ok(None),
            "namespace" => Ok(Some(Isolation::Namespace)),
            "copy" => Ok(Some(Isolation::Copy)),
            other => Err(fault!(
                "{} is `{other}`, not `namespace` or `copy`",
                env::ISOLATION
            )),
        }
    }

    /// The namespace if the system allows it, unless the user has chosen. Each is first seen to keep
    /// a write from a file in `scratch`.
    pub fn choose(
        wanted: Option<Isolation>,
        workspace: &Path,
        work: &Path,
        scratch: &Path,
        supervisors: &Arc<Supervisors>,
        observer: &dyn Observer,
    ) -> Result<Isolation> {
        if wanted != Some(Isolation::Copy) {
            let mounts = vec![Mount {
                at: workspace.to_owned(),
                content: Content::Overlay(vec![work.to_owned()]),
            }];
            let namespace = Confinement::Mounts {
                mounts,
                scratch: work.join("overlays/trial"),
            };
            let cause = match supervisors.prove(namespace, scratch) {
                Ok(true) => return Ok(Isolation::Namespace),
                Ok(false) => "a write got out of it".to_owned(),
                Err(Error::Fault(cause)) => cause,
                Err(other) => return Err(other),
            };
            if wanted.is_some() {
                return Err(fault!(
                    "this system gives no mount namespace with an overlay ({cause}). Set `isolation = \"copy\"`"
                ));
            }
            observer.detail(&format!(
                "tests run in a copy, for want of a namespace: {cause}"
            ));
        }
        let (files, builds) = (Vec::new(), Vec::new());
        if !supervisors.prove(Confinement::Paths { files, builds }, scratch)? {
            let variable = |name| std::env::var_os(name).unwrap_or_default();
            if variable("CI").is_empty() && variable(ALLOW_UNCONFINED) != "1" {
                return Err(fault!(
                    "{}. To run all the same, set {ALLOW_UNCONFINED}=1, or for \
                     the command and `harness!(full)`, put `confine = false` under [package.metadata.mutagen]",
                    Notice::Unconfined
                ));
            }
            observer.notice(&Notice::Unconfined);
        }
        Ok(Isolation::Copy)
    }
}

/// What the tests' copy holds.
pub fn copy_manifest(
    copy: &Tree,
    snapshot: &Snapshot,
    data: Manifest,
    products: &[Products],
) -> Result<Manifest> {
    let workspace = &snapshot.original;
    let mut own = snapshot.manifest_for(copy);
    own.extend(data);
    let mut manifest = copy.surround(own);
    let mut insert = |real: PathBuf, entry| survey::insert(&mut manifest, from_top(&real), entry);
    insert(workspace.join(TARGET_TMP), Entry::Directory);
    for Products { at, directories } in products {
        insert(workspace.join(at), Entry::Link(directories[0].clone()));
    }
    let inside = snapshot
        .repositories
        .iter()
        .map(|path| workspace.join(path));
    let above = repository_above(workspace).map(|root| root.join(".git"));
    for git in inside
        .chain(above)
        .filter(|path| path.ends_with(".git") && path.is_dir())
    {
        for (path, entry) in survey::private_git(&git)? {
            insert(git.join(path), entry);
        }
    }
    // Cargo finds these again as it climbs out of the copy, and would take each list twice.
    for level in workspace
        .ancestors()
        .filter(|level| copy.top().starts_with(level))
    {
        for name in [".cargo", ".cargo/config", ".cargo/config.toml"] {
            let path = from_top(&level.join(name));
            if manifest.get(&path) != Some(&Entry::Directory) {
                manifest.remove(&path);
            }
        }
    }
    Ok(manifest)
}

/// The overlays that stand in for the workspace and its repository.
pub fn source_mounts(snapshot: &Snapshot, data: &Path, work: &Path) -> Vec<Mount> {
    let workspace = &snapshot.original;
    let lowers = vec![
        mount_points(work),
        data.to_owned(),
        snapshot.root().to_owned(),
    ];
    let mut mounts = vec![Mount {
        at: workspace.clone(),
        content: Content::Overlay(lowers),
    }];
    let inside = snapshot
        .repositories
        .iter()
        .map(|path| workspace.join(path));
    let others = [repository_above(workspace), Some(Path::new(SHARED_MEMORY))];
    let others = others.into_iter().flatten().map(Path::to_owned);
    for at in inside
        .chain(others)
        .chain(temporary(workspace))
        .filter(|path| path.is_dir())
    {
        mounts.push(Mount {
            at,
            content: Content::OverlayIfPossible,
        });
    }
    mounts
}

/// A workspace in there has neighbours that are no more temporary than it is.
fn temporary(workspace: &Path) -> Option<PathBuf> {
    Some(PathBuf::from(SYSTEM_TMP)).filter(|path| !workspace.starts_with(path))
}

/// Servers such as PostgreSQL and X listen in the temporary directory, which an overlay would hide.
pub fn sockets(workspace: &Path) -> Vec<Mount> {
    let walk = |directory| WalkDir::new(directory).max_depth(2);
    let entries = temporary(workspace).into_iter().flat_map(walk).flatten();
    let is_special = |kind: fs::FileType| !(kind.is_dir() || kind.is_file() || kind.is_symlink());
    let special = entries.filter(move |entry| is_special(entry.file_type()));
    let mounts = special.map(|entry| Mount {
        at: entry.into_path(),
        content: Content::Socket,
    });
    mounts.collect()
}

/// The directory that adds to the snapshot the places for other mounts.
fn mount_points(work: &Path) -> PathBuf {
    work.join("mount-points")
}

/// Puts mounts in order, and makes the places for those inside the workspace.
pub fn namespace(
    mut mounts: Vec<Mount>,
    workspace: &Path,
    work: &Path,
    scratch: PathBuf,
) -> Result<Confinement> {
    mounts.sort_by(|one, other| one.at.cmp(&other.at));
    mounts.dedup_by(|later, earlier| later.at == earlier.at);
    let inside = mounts
        .iter()
        .filter_map(|mount| mount.at.strip_prefix(workspace).ok());
    for place in inside.chain([Path::new(TARGET_TMP)]) {
        let directory = mount_points(work).join(place);
        fs::create_dir_all(&directory).cannot("create", &directory)?;
    }
    Ok(Confinement::Mounts { mounts, scratch })
}
