//! Writing files so that nobody reads half of one.

use crate::error::{Context, Result};
use std::fs;
use std::io::Write;
use std::path::Path;

/// Replaces `path` in one step, making its directory if need be. On failure the old file stays whole.
pub fn write_atomically(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let directory = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    fs::create_dir_all(directory).cannot("create", directory)?;
    // `File::create_new` gives the usual permissions, where tempfile's own are private.
    let draft = tempfile::Builder::new().make_in(directory, |draft| fs::File::create_new(draft));
    let mut draft = draft.cannot("write", path)?;
    draft.write_all(content.as_ref()).cannot("write", path)?;
    draft.persist(path).map(drop).cannot("write", path)
}

/// Leaves a file that already has this content untouched, so that cargo still takes it as fresh.
pub fn write_if_changed(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let is_file = fs::symlink_metadata(path).is_ok_and(|found| found.is_file());
    if is_file && fs::read(path).is_ok_and(|old| old == content.as_ref()) {
        return Ok(());
    }
    write_atomically(path, content)
}
