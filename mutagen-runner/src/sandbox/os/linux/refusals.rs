//! Learns which writes fail only because of confinement, whether or not the test reports the error.
//!
//! The namespace or Landlock is what enforces it. This also refuses the changes of mode, owner and
//! time that Landlock lets through.

use super::attempt::Touch;
use super::calls::Effect;
use crate::system::files;
use rustix::fs::Access;
use rustix::io::Errno;
use std::path::{Path, PathBuf};

#[derive(Debug, PartialEq)]
pub enum Decision {
    /// The kernel decides.
    Allow,
    /// It would fail in this way with no confinement too.
    Fail(Errno),
    Refuse(PathBuf),
}

/// `writable` have no links in them.
pub fn decide(touch: &Touch, writable: &[PathBuf]) -> Decision {
    let (written, effect) = (&touch.path, touch.effect);
    if !effect.is_change() {
        return Decision::Allow;
    }
    let Some(path) = resolved(touch).filter(|path| !is_special(written) && !is_special(path))
    else {
        return Decision::Allow;
    };
    if writable.iter().any(|root| path.starts_with(root)) {
        return Decision::Allow;
    }
    let found = path.symlink_metadata().ok();
    let changed = match (effect, &found) {
        (Effect::Create, Some(_)) => return Decision::Fail(Errno::EXIST),
        (Effect::Remove, None) => return Decision::Fail(Errno::NOENT),
        // It may be a descriptor of something with no name.
        (Effect::Alter, None) => return Decision::Allow,
        (Effect::Write, Some(found)) if !found.is_file() => return Decision::Allow,
        (Effect::Alter, Some(found)) if is_own(found) => return Decision::Refuse(path),
        (Effect::Write | Effect::Alter, Some(_)) => &path,
        _ => path.parent().unwrap_or(&path),
    };
    // The kernel checks the user's own rights before it minds a read-only mount.
    match rustix::fs::access(changed, Access::WRITE_OK) {
        Ok(()) | Err(Errno::ROFS) => Decision::Refuse(path),
        Err(error) => Decision::Fail(error),
    }
}

/// Pipes have no path, and `/proc/self` and `/dev/stdout` would mean this process.
pub fn is_special(path: &Path) -> bool {
    !path.is_absolute()
        || path.starts_with("/proc")
        || path.starts_with("/dev") && !path.starts_with("/dev/shm")
}

fn is_own(file: &std::fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::uid(file) == rustix::process::geteuid().as_raw()
}

/// With no link in it. `None` if its directory does not exist, so that the call fails in any case.
pub fn resolved(touch: &Touch) -> Option<PathBuf> {
    let path = match touch.follows_link {
        true => files::end_of_links(&touch.path).ok()?,
        false => touch.path.clone(),
    };
    match path.parent().zip(path.file_name()) {
        Some((parent, name)) => Some(crate::system::files::canonical(parent).ok()?.join(name)),
        None => crate::system::files::canonical(path).ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Effect::*;

    #[test]
    fn a_write_is_refused_only_if_it_leads_outside_and_would_have_worked() {
        let scratch = tempfile::tempdir().unwrap();
        let root = crate::system::files::canonical(&scratch).unwrap();
        for file in ["own/file", "real/file"] {
            files::write_atomically(&root.join(file), "").unwrap();
        }
        std::os::unix::fs::symlink("../real/file", root.join("own/link")).unwrap();
        let refuse = |path| Decision::Refuse(root.join(path));
        for (path, effect, expected) in [
            ("own/new", Write, Decision::Allow),
            ("own/link", Remove, Decision::Allow),
            ("own/link", Write, refuse("real/file")),
            ("own/link", Alter, refuse("real/file")),
            ("own/../real/new", Create, refuse("real/new")),
            ("real/file", Replace, refuse("real/file")),
            ("real/file", Create, Decision::Fail(Errno::EXIST)),
            ("real/absent", Remove, Decision::Fail(Errno::NOENT)),
            ("real/absent/file", Write, Decision::Allow),
            ("real", Write, Decision::Allow),
            ("/dev/stdout", Write, Decision::Allow),
        ] {
            let touch = Touch {
                path: root.join(path),
                effect,
                follows_link: matches!(effect, Write | Alter),
            };
            assert_eq!(decide(&touch, &[root.join("own")]), expected, "{path}");
        }
    }
}
