//! Decides, from what a draft was seen to do, whether it is fit to run on anyone's machine.

use crate::sandbox::normal;
use crate::sandbox::protocol::{Contacts, Look};
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

/// The kernel's own files, which the standard library and the C library read as they need.
const SYSTEM: [&str; 3] = ["/proc", "/sys", "/dev"];

#[derive(Debug, PartialEq)]
pub enum Objection {
    Unobserved,
    StartsProgram,
    UsesNetwork,
    Writes(PathBuf),
    Reads(PathBuf),
}

impl Display for Objection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Objection::Unobserved => write!(f, "cannot be observed"),
            Objection::StartsProgram => write!(f, "starts a program"),
            Objection::UsesNetwork => write!(f, "uses the network"),
            Objection::Writes(path) => write!(f, "changes {}", path.display()),
            Objection::Reads(path) => write!(f, "depends on {}", path.display()),
        }
    }
}

/// Where one job's drafts run.
pub struct Grounds {
    pub workspace: PathBuf,
    /// The runner's files for the job are here.
    pub job: PathBuf,
    /// Inside that. Under plain `cargo test`, it is shared with every other program.
    pub temporary: PathBuf,
}

impl Grounds {
    /// An attempt counts as much as a success: elsewhere it may succeed.
    pub fn harm(&self, contacts: Option<&Contacts>) -> Option<Objection> {
        let Some(contacts) = contacts else {
            return Some(Objection::Unobserved);
        };
        let mut written = contacts.written.iter();
        let outside = written.find(|path| !self.is_own(path) && *path != Path::new("/dev/null"));
        let program = contacts.started_program.then_some(Objection::StartsProgram);
        let network = contacts.used_socket.then_some(Objection::UsesNetwork);
        program
            .or(network)
            .or(outside.cloned().map(Objection::Writes))
    }

    /// A test that looks at this machine's files would pin them. `usual` is what its binary does
    /// with no test to run.
    pub fn dependence(&self, contacts: &Contacts, usual: &Contacts) -> Option<Objection> {
        let is_foreign = |(path, look): &(&PathBuf, &Look)| {
            let plain = normal(path);
            // What it lists there it may go on to remove.
            if plain == self.temporary {
                return **look == Look::Read;
            }
            !self.is_own(path)
                && !plain.starts_with(&self.workspace)
                && !SYSTEM.iter().any(|root| plain.starts_with(root))
                && !usual.files.contains_key(*path)
        };
        let (path, _) = contacts.files.iter().find(is_foreign)?;
        Some(Objection::Reads(path.clone()))
    }

    fn is_own(&self, path: &Path) -> bool {
        let root = match path.starts_with(&self.temporary) {
            true => &self.temporary,
            false => &self.job,
        };
        normal(path).parent().is_some_and(|it| it.starts_with(root))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grounds() -> Grounds {
        Grounds {
            workspace: "/project".into(),
            job: "/job".into(),
            temporary: "/job/tmp".into(),
        }
    }

    #[test]
    fn a_draft_may_write_only_inside_its_temporary_directory() {
        for (path, is_harm) in [
            ("/job/tmp/a/b", false),
            ("/job/log", false),
            ("/dev/null", false),
            ("/job/tmp", true),
            ("/job/tmp/.", true),
            ("/job/tmp/../a", true),
            ("/project/notes.txt", true),
            ("/dev/shm/a", true),
        ] {
            let contacts = Contacts {
                written: [path.into()].into(),
                ..Contacts::default()
            };
            let expected = is_harm.then(|| Objection::Writes(path.into()));
            assert_eq!(grounds().harm(Some(&contacts)), expected);
        }
    }

    #[test]
    fn a_program_a_socket_and_what_was_not_seen_are_harm() {
        let harm = |started_program, used_socket| {
            grounds().harm(Some(&Contacts {
                started_program,
                used_socket,
                ..Contacts::default()
            }))
        };
        assert_eq!(harm(false, false), None);
        assert_eq!(harm(true, false), Some(Objection::StartsProgram));
        assert_eq!(harm(false, true), Some(Objection::UsesNetwork));
        assert_eq!(grounds().harm(None), Some(Objection::Unobserved));
    }

    #[test]
    fn a_draft_may_read_the_project_but_not_the_machine() {
        let looking = |path: &str, look| Contacts {
            files: [(path.into(), look)].into(),
            ..Contacts::default()
        };
        let usual = looking("/lib/libc.so", Look::Read);
        for (path, look, depends) in [
            ("/project/data", Look::Read, false),
            ("/lib/libc.so", Look::Read, false),
            ("/proc/self/maps", Look::Read, false),
            ("/job/tmp/a", Look::Read, false),
            ("/job/tmp", Look::Examined, false),
            ("/job/tmp", Look::Read, true),
            ("/project/../other", Look::Examined, true),
            ("/home/me/.config", Look::Read, true),
        ] {
            let found = grounds().dependence(&looking(path, look), &usual);
            assert_eq!(found, depends.then(|| Objection::Reads(path.into())));
        }
    }
}
