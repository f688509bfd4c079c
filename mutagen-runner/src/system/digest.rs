//! Digests that tell whether something has changed. They hold within one version of the runner.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::Path;

/// A larger file is known by its length and time, since reading it on every run would be slow.
const LARGEST_READ: u64 = 4 << 20;

/// Stands for the runner's own code. The program's file would not do: it may be a test binary,
/// which is linked again after every edit.
#[cfg(feature = "cli")]
pub const OF_RUNNER: &str = env!("RUNNER_DIGEST");

pub fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// Changes whenever the file is written.
pub fn of_writing(path: &Path) -> u64 {
    let found = path.metadata().ok();
    digest(found.map(|file| (file.len(), file.modified().ok())))
}

/// Changes whenever the file's content does.
pub fn of_content(path: &Path) -> u64 {
    match path.metadata() {
        Ok(file) if file.len() > LARGEST_READ => of_writing(path),
        _ => digest(std::fs::read(path).ok()),
    }
}
