//! The runner's own directory, and the two copies of the workspace in it.
//!
//! rustc reads one, which has the overlay. Tests run in the other, which has the files as the user wrote them, and
//! which a mutant can damage without making the build stale.

use super::workspace::Workspace;
use crate::error::{Context, Result};
use crate::progress::Progress;
use crate::sandbox::tree::{self, Entry, Manifest};
use crate::sandbox::wardens::Wardens;
use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Tells backup tools, and this one, that a directory holds nothing of the user's.
const CACHE_TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55\n";

/// Only one run at a time has it.
pub struct WorkDirectory {
    pub path: PathBuf,
    _lock: File,
}

impl WorkDirectory {
    pub fn take(
        workspace: &Workspace,
        wardens: &Wardens,
        progress: &dyn Progress,
    ) -> Result<WorkDirectory> {
        let (target, path) = (
            &workspace.metadata.target_directory,
            workspace.home().join("work"),
        );
        let is_new = !target.exists();
        fs::create_dir_all(&path).cannot("create", &path)?;
        if is_new {
            fs::write(target.join("CACHEDIR.TAG"), CACHE_TAG).cannot("write to", target)?;
        }
        let lock = File::create(path.join("lock")).cannot("write to", &path)?;
        for turn in 0.. {
            match lock.try_lock() {
                Ok(()) => break,
                Err(TryLockError::WouldBlock) if turn == 0 => {
                    progress.stage("Waiting for another run in this workspace", None)
                }
                Err(TryLockError::WouldBlock) => wardens
                    .check_running()
                    .map(|()| std::thread::sleep(Duration::from_millis(50)))?,
                Err(error) => return Err(error).cannot("lock", &path),
            }
        }
        Ok(WorkDirectory {
            path: path.canonicalize().cannot("find", &path)?,
            _lock: lock,
        })
    }
}

/// What the workspace holds, apart from what builds and runs put there.
pub fn survey(workspace: &Workspace, reports: &[PathBuf]) -> Result<Manifest> {
    let built = [
        Some(&workspace.metadata.target_directory),
        workspace.metadata.build_directory.as_ref(),
    ];
    let excluded = built
        .into_iter()
        .flatten()
        .map(|path| path.as_std_path())
        .chain(reports.iter().map(PathBuf::as_path));
    tree::survey(
        &workspace.root,
        &excluded
            .filter_map(|path| path.canonicalize().ok())
            .collect::<Vec<_>>(),
    )
}

/// Any Rust file may get an overlay later, which cargo would not notice in place of a link, since it remembers where a
/// link led. Other files are links, which rustc only reads.
pub fn for_building(
    workspace: &Path,
    mut manifest: Manifest,
    texts: &BTreeMap<String, String>,
) -> Manifest {
    for (path, entry) in manifest
        .iter_mut()
        .filter(|(_, entry)| matches!(entry, Entry::File(_)))
    {
        let original = workspace.join(path);
        let text = is_rust(path).then(|| fs::read(&original).ok()).flatten();
        *entry = text.map_or(Entry::Link(original), Entry::Text);
    }
    manifest.extend(
        texts
            .iter()
            .map(|(file, text)| (file.into(), Entry::Text(text.clone().into_bytes()))),
    );
    manifest
}

pub fn is_rust(file: impl AsRef<Path>) -> bool {
    file.as_ref().extension().is_some_and(|kind| kind == "rs")
}
