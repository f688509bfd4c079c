//! The runner's own directory in a workspace.

use crate::config::workspace::Workspace;
use crate::model::error::{Context, Result};
use crate::model::event::{Observer, Stage};
use crate::sandbox::supervisors::Supervisors;
use crate::system::files;
use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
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
        supervisors: &Supervisors,
        observer: &dyn Observer,
    ) -> Result<WorkDirectory> {
        let (target, path) = (
            workspace.metadata.target_directory.as_std_path(),
            workspace.home().join("work"),
        );
        if !target.exists() {
            let real = files::end_of_links(target).cannot("create", target)?;
            files::write_atomically(&real.join("CACHEDIR.TAG"), CACHE_TAG)?;
        }
        fs::create_dir_all(&path).cannot("create", &path)?;
        let lock = File::create(path.join("lock")).cannot("write to", &path)?;
        for turn in 0.. {
            match lock.try_lock() {
                Ok(()) => break,
                Err(TryLockError::Error(error)) => return Err(error).cannot("lock", &path),
                Err(TryLockError::WouldBlock) if turn == 0 => observer.stage(Stage::Waiting),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(50)),
            }
            supervisors.check_running()?;
        }
        Ok(WorkDirectory {
            path: files::canonical(&path).cannot("find", &path)?,
            _lock: lock,
        })
    }
}
