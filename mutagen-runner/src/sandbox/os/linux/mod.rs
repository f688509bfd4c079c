//! Linux: a mount namespace or Landlock confines writes, and seccomp tells which were refused.

mod deadlock;
mod namespace;
mod processes;
mod refusals;
mod seccomp;
mod watch;

pub use deadlock::Sleepers;
pub use processes::{Group, become_supervisor, lift_memory_cap, wait_for};
pub use watch::Watch;

use crate::sandbox::protocol::Confinement;
use landlock::{ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus};
use namespace::Mounts;
use refusals::Refusals;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const HARMLESS_DEVICES: &[&str] = &[
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts",
];

/// The supervisor gets a session of its own, which Ctrl-C does not reach. It has no terminal there,
/// so a test that sets one up is not stopped as a background job would be.
pub fn prepare_supervisor(command: &mut Command, confinement: &Confinement) {
    let entry = matches!(confinement, Confinement::Mounts { .. }).then(namespace::Entry::new);
    let prepare = move || {
        rustix::process::setsid()?;
        entry.as_ref().map_or(Ok(()), namespace::Entry::enter)
    };
    // SAFETY: between fork and exec it only makes system calls, and allocates nothing.
    unsafe { command.pre_exec(prepare) };
}

/// The confinement of this thread and of the commands that it starts.
#[derive(Default)]
pub struct Confined {
    mounts: Option<Mounts>,
    refusals: Option<Refusals>,
    has_landlock: bool,
}

impl Confined {
    pub fn enter(confinement: &Confinement) -> io::Result<Confined> {
        Ok(match confinement {
            Confinement::Anywhere => Confined::default(),
            Confinement::Paths(writable) => Confined {
                mounts: None,
                refusals: Refusals::watch(writable.clone()).ok(),
                has_landlock: enter_landlock(writable),
            },
            Confinement::Mounts { mounts, scratch } => {
                let mounts = Mounts::new(mounts, scratch)?;
                Confined {
                    refusals: Refusals::watch(mounts.writable()).ok(),
                    mounts: Some(mounts),
                    has_landlock: false,
                }
            }
        })
    }

    pub fn is_enforced(&self) -> bool {
        self.mounts.is_some() || self.has_landlock
    }

    /// The paths that commands were kept from changing since the last call.
    pub fn take_refused(&self) -> Vec<PathBuf> {
        self.refusals
            .as_ref()
            .map(Refusals::take)
            .unwrap_or_default()
    }

    /// Throws away what was written to overlays, and says whether anything was.
    pub fn reset(&mut self) -> io::Result<bool> {
        self.mounts.as_mut().map_or(Ok(false), Mounts::reset)
    }
}

/// False if the kernel has no Landlock.
fn enter_landlock(writable: &[PathBuf]) -> bool {
    let writes = AccessFs::from_write(ABI::V3);
    let devices = HARMLESS_DEVICES.iter().map(Path::new);
    let paths = writable.iter().map(PathBuf::as_path).chain(devices);
    Ruleset::default()
        .handle_access(writes)
        .and_then(Ruleset::create)
        .and_then(|rules| rules.add_rules(landlock::path_beneath_rules(paths, writes)))
        .and_then(|rules| rules.restrict_self())
        .is_ok_and(|status| status.ruleset != RulesetStatus::NotEnforced)
}
