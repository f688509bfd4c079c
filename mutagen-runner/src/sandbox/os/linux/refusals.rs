//! Learns which writes fail only because of confinement, whether or not the test reports the error.
//!
//! The namespace or Landlock is what enforces it. This also refuses the changes of mode, owner and
//! time that Landlock lets through.

use super::seccomp::{Effect, Listener};
use crate::system::files;
use rustix::fs::Access;
use rustix::io::Errno;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, mpsc};

const MOST_REPORTED: usize = 32;

pub struct Refusals(Arc<Mutex<Vec<PathBuf>>>);

impl Refusals {
    /// Watches the commands that this thread starts from now on.
    pub fn watch(writable: Vec<PathBuf>) -> io::Result<Refusals> {
        let writable: Vec<PathBuf> = writable
            .iter()
            .flat_map(crate::system::files::canonical)
            .collect();
        let refused = Arc::<Mutex<Vec<PathBuf>>>::default();
        let (sender, receiver) = mpsc::channel::<Listener>();
        let seen = refused.clone();
        let answer = move |path: PathBuf, effect| match decide(&path, effect, &writable) {
            Decision::Allow => Ok(()),
            Decision::Fail(error) => Err(error),
            Decision::Refuse(path) => {
                let mut seen = seen.lock().unwrap();
                if seen.len() < MOST_REPORTED && !seen.contains(&path) {
                    seen.push(path);
                }
                Err(Errno::ACCESS)
            }
        };
        // It starts before the filter, which would otherwise hold the thread that answers it.
        std::thread::spawn(move || {
            let Ok(listener) = receiver.recv() else {
                return;
            };
            // These two mean that a caller was killed, or a signal came.
            let is_passing = |error: io::Error| {
                matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::Interrupted
                )
            };
            while listener.answer_one(&answer).err().is_none_or(is_passing) {}
        });
        _ = sender.send(Listener::install()?);
        Ok(Refusals(refused))
    }

    pub fn take(&self) -> Vec<PathBuf> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

#[derive(Debug, PartialEq)]
enum Decision {
    /// The kernel decides.
    Allow,
    /// It would fail in this way with no confinement too.
    Fail(Errno),
    Refuse(PathBuf),
}

fn decide(written: &Path, effect: Effect, writable: &[PathBuf]) -> Decision {
    // Pipes have no path, and `/proc/self` and `/dev/stdout` would mean this process.
    let is_special = |path: &Path| {
        !path.is_absolute()
            || path.starts_with("/proc")
            || path.starts_with("/dev") && !path.starts_with("/dev/shm")
    };
    let Some(path) =
        resolved(written, effect).filter(|path| !is_special(written) && !is_special(path))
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

fn is_own(file: &std::fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::uid(file) == rustix::process::geteuid().as_raw()
}

/// With no link in it. `None` if its directory does not exist, so that the call fails in any case.
fn resolved(path: &Path, effect: Effect) -> Option<PathBuf> {
    let path = match effect {
        Effect::Write | Effect::Alter => files::end_of_links(path).ok()?,
        Effect::Create | Effect::Remove | Effect::Replace => path.to_owned(),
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
            assert_eq!(
                decide(&root.join(path), effect, &[root.join("own")]),
                expected,
                "{path}"
            );
        }
    }
}
