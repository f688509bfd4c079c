//! Carries out the renames and links that only isolation would fail, with `EXDEV`.
//!
//! The kernel renames nothing from one mount to another, and no directory of an overlay's lower
//! layers. Landlock's first version lets no file into another directory.

use super::attempt::Attempt;
use super::refusals;
use crate::system::files;
use rustix::fs::{self as raw, Access, AtFlags, CWD, RenameFlags};
use rustix::io::Errno;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};
use walkdir::WalkDir;

pub enum Moves {
    Unhindered,
    /// The kernel allows only those within one directory.
    WithinDirectories(Vec<PathBuf>),
    /// Each writable mount after those that it is inside, and the device that is really there.
    WithinMounts(Vec<(PathBuf, Option<u64>)>),
}

/// The device on which a path is, or would be made.
pub fn device(path: &Path) -> Option<u64> {
    path.ancestors()
        .find_map(|level| Some(level.metadata().ok()?.dev()))
}

impl Moves {
    /// `None` if the kernel's answer is the one that it would give with no isolation.
    pub fn carry_out(&self, attempt: &Attempt) -> Option<Result<(), Errno>> {
        let ([old, new], Some(_)) = (&attempt.touches[..], &attempt.alias) else {
            return None;
        };
        let (old, new) = (refusals::resolved(old)?, refusals::resolved(new)?);
        // This process may have more rights than the caller.
        let may_change =
            |path: &Path| raw::access(path.with_file_name(""), Access::WRITE_OK).is_ok();
        if !self.hinder(&old, &new)? || !may_change(&old) || !may_change(&new) {
            return None;
        }
        let Some(flags) = attempt.rename_flags.map(RenameFlags::from_bits_retain) else {
            return Some(raw::linkat(CWD, old, CWD, new, AtFlags::empty()));
        };
        Some(match raw::renameat_with(CWD, &old, CWD, &new, flags) {
            Err(Errno::XDEV)
                if matches!(self, Moves::WithinMounts(_))
                    && !flags.contains(RenameFlags::EXCHANGE) =>
            {
                move_by_copying(&old, &new, flags)
                    .map_err(|error| Errno::from_io_error(&error).unwrap_or(Errno::XDEV))
            }
            result => result,
        })
    }

    /// `None` unless both may be written.
    fn hinder(&self, old: &Path, new: &Path) -> Option<bool> {
        match self {
            Moves::Unhindered => None,
            Moves::WithinDirectories(writable) => {
                let is_writable = |path: &Path| {
                    let directory = path.with_file_name("");
                    writable.iter().any(|root| directory.starts_with(root))
                };
                (is_writable(old) && is_writable(new)).then(|| old.parent() != new.parent())
            }
            Moves::WithinMounts(mounts) => {
                let mount = |path: &Path| mounts.iter().rfind(|(at, _)| path.starts_with(at));
                let (from, to) = (mount(old)?, mount(new)?);
                let holds_mount = mounts.iter().any(|(at, _)| at.starts_with(old));
                let is_directory = old.symlink_metadata().is_ok_and(|found| found.is_dir());
                Some(from.1 == to.1 && !holds_mount && (from != to || is_directory))
            }
        }
    }
}

/// The copy gets its name by a real rename, which fails as the caller's would have.
fn move_by_copying(old: &Path, new: &Path, flags: RenameFlags) -> io::Result<()> {
    let draft = tempfile::tempdir_in(new.with_file_name(""))?;
    let top = draft.path().join("moved");
    let mut directories = Vec::new();
    for entry in WalkDir::new(old).follow_root_links(false) {
        let entry = entry?;
        let rest = entry
            .path()
            .strip_prefix(old)
            .expect("the walk began there");
        let (copy, found) = (files::joined(&top, rest), entry.path().symlink_metadata()?);
        if found.is_dir() {
            fs::create_dir(&copy)?;
            directories.push((copy, found.permissions()));
        } else if found.is_symlink() {
            std::os::unix::fs::symlink(fs::read_link(entry.path())?, copy)?;
        } else if found.is_file() {
            files::copy_with_time(entry.path(), &copy)?;
        } else {
            return Err(Errno::XDEV.into());
        }
    }
    raw::renameat_with(CWD, &top, CWD, new, flags)?;
    for (copy, permissions) in directories.into_iter().rev() {
        let rest = copy.strip_prefix(&top).expect("it was made there");
        fs::set_permissions(files::joined(new, rest), permissions)?;
    }
    files::remove(old)
}
