//! Writing files so that nobody reads half of one, and removing them without following links.

use crate::model::error::{Context, Result};
use crate::system::digest;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// More links in a row than this are a loop.
const MOST_LINKS: usize = 40;

/// The absolute path with no link in it. On Windows it is spelled as cargo and users spell it, since
/// a path that begins `\\?\` takes neither `/` nor `..` after it.
pub fn canonical(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    dunce::canonicalize(path)
}

/// The permissions that a copy keeps. Windows adds attributes of its own to those of any file.
pub fn mode(found: &fs::Metadata) -> u32 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(found);
    #[cfg(windows)]
    return found.permissions().readonly().into();
}

/// When its content, its name or its permissions last changed, as far as the system tells.
pub fn last_change(found: &fs::Metadata) -> Option<std::time::SystemTime> {
    #[cfg(unix)]
    return {
        use std::os::unix::fs::MetadataExt;
        let since =
            std::time::Duration::new(found.ctime().try_into().ok()?, found.ctime_nsec() as u32);
        Some(std::time::UNIX_EPOCH + since)
    };
    #[cfg(windows)]
    return found.modified().ok();
}

/// Whether it is one of the locks and records of use that any cargo command keeps in the cargo home.
pub fn is_cargos_bookkeeping(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(".package-cache") || name.starts_with(".global-cache")
}

/// Replaces a file in one step, making its directory if need be. On failure the old file stays
/// whole. A symbolic link stays as it is, and the file that it leads to is the one replaced.
pub fn write_atomically(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let file = end_of_links(path).cannot("write", path)?;
    let directory = file
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty());
    let directory = directory.unwrap_or(Path::new("."));
    fs::create_dir_all(directory).cannot("create", directory)?;
    // `File::create_new` gives the usual permissions, where tempfile's own are private.
    let draft = tempfile::Builder::new().make_in(directory, |draft| File::create_new(draft));
    let mut draft = draft.cannot("write", path)?;
    draft.write_all(content.as_ref()).cannot("write", path)?;
    draft.persist(file).map(drop).cannot("write", path)
}

/// The path that this one leads to, which need not exist.
pub fn end_of_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        match fs::read_link(&path) {
            Ok(target) => path = path.with_file_name(target),
            Err(_) => return Ok(path),
        }
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

/// Leaves a file that already has this content untouched, so that cargo still takes it as fresh.
pub fn write_if_changed(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    match fs::read(path) {
        Ok(old) if old == content.as_ref() => Ok(()),
        _ => write_atomically(path, content),
    }
}

/// Copies a file with its permissions and the time at which it last changed.
pub fn copy_with_time(from: &Path, to: &Path) -> io::Result<()> {
    let found = fs::metadata(from)?;
    let mut copy = File::create(to)?;
    io::copy(&mut File::open(from)?, &mut copy)?;
    copy.set_modified(found.modified()?)?;
    copy.set_permissions(found.permissions())
}

/// Makes `to` the same file as `from`, or else a copy of it, unless it is one already.
pub fn link_or_copy(from: &Path, to: &Path) -> Result<()> {
    let is_done = || digest::of_writing(from) == digest::of_writing(to);
    if is_done() {
        return Ok(());
    }
    let directory = to.with_file_name("");
    fs::create_dir_all(&directory).cannot("create", &directory)?;
    let make = |draft: &Path| match cfg!(target_os = "macos") {
        // It may kill a program that runs from a new hard link. A copy there is a cheap clone.
        true => fs::copy(from, draft).map(drop),
        false => fs::hard_link(from, draft).or_else(|_| copy_with_time(from, draft)),
    };
    let draft = tempfile::Builder::new().make_in(directory, make);
    match draft.cannot("write", to)?.persist(to) {
        // Windows replaces no library that is loaded, and another process may have come first.
        Err(_) if is_done() => Ok(()),
        result => result.cannot("write", to),
    }
}

/// Removes a file, a link or a whole directory, even one that has been made read-only.
pub fn remove(path: &Path) -> io::Result<()> {
    let remove = || match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        // To Windows, a link to a directory is a directory.
        Ok(_) => fs::remove_file(path).or_else(|error| fs::remove_dir(path).or(Err(error))),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    };
    // A walk cannot enter a locked directory, so each one opens up another level.
    while let Err(error) = remove() {
        let entries = WalkDir::new(path).follow_root_links(false).into_iter();
        let directories = entries.flatten().filter(|entry| entry.file_type().is_dir());
        if directories.filter(|entry| unlock(entry.path())).count() == 0 {
            return Err(error);
        }
    }
    Ok(())
}

/// Gives the owner every right to a directory, and says whether any was lacking.
#[cfg(unix)]
fn unlock(directory: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    let is_locked = |found: fs::Metadata| found.permissions().mode() & 0o700 != 0o700;
    directory.metadata().is_ok_and(is_locked)
        && fs::set_permissions(directory, PermissionsExt::from_mode(0o700)).is_ok()
}

#[cfg(not(unix))]
fn unlock(_: &Path) -> bool {
    false
}

/// Makes a directory exist, and fails unless files can be made in it.
pub fn check_writable(directory: &Path) -> io::Result<()> {
    fs::create_dir_all(directory)?;
    tempfile::tempfile_in(directory).map(drop)
}

/// Makes a directory exist with nothing in it.
pub fn empty_directory(path: &Path) -> io::Result<()> {
    remove(path).and_then(|()| fs::create_dir_all(path))
}

/// `base` followed by `rest`, with no final separator if that is empty.
pub fn joined(base: &Path, rest: &Path) -> PathBuf {
    base.components().chain(rest.components()).collect()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use std::os::unix::fs::{PermissionsExt, symlink};

    #[test]
    fn a_link_is_kept_and_the_file_that_it_leads_to_is_written() {
        let root = tempfile::tempdir().unwrap();
        let [link, file, circle] =
            ["link", "team/file", "circle"].map(|name| root.path().join(name));
        symlink("team/file", &link).unwrap();
        for text in ["new", "newer"] {
            write_atomically(&link, text).unwrap();
            assert!(link.is_symlink());
            assert_eq!(fs::read_to_string(&file).unwrap(), text);
        }
        symlink("circle", &circle).unwrap();
        let error = write_atomically(&circle, "").unwrap_err().to_string();
        assert!(error.contains("loop") && circle.is_symlink(), "{error}");
    }

    #[test]
    fn removing_opens_locked_directories_and_follows_no_link() {
        let root = tempfile::tempdir().unwrap();
        let (doomed, kept) = (root.path().join("doomed"), root.path().join("kept/file"));
        write_atomically(&kept, "").unwrap();
        write_atomically(&doomed.join("a/b/file"), "").unwrap();
        symlink(root.path().join("kept"), doomed.join("link")).unwrap();
        for directory in ["a/b", "a"] {
            fs::set_permissions(doomed.join(directory), PermissionsExt::from_mode(0o000)).unwrap();
        }
        remove(&doomed).unwrap();
        assert!(!doomed.exists() && kept.exists());
    }
}
