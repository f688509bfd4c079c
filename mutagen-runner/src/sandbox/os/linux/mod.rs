//! Linux: a mount namespace or Landlock confines writes, and seccomp tells what a command
//! touched and which of its writes were refused.

mod attempt;
mod calls;
mod deadlock;
mod launcher;
mod namespace;
mod processes;
mod refusals;
mod seccomp;
#[cfg(test)]
mod tests;
mod watch;
mod witness;

pub use deadlock::Sleepers;
pub use processes::{Group, become_supervisor, lift_memory_cap, wait_for};
pub use watch::Watch;

use crate::sandbox::protocol::{Confinement, Reply, Request};
use crate::system::files;
use landlock::{ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus};
use launcher::{Filtering, Launcher};
use namespace::Mounts;
use std::collections::hash_map::{Entry, HashMap};
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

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
    /// With no link in them. `None` if commands may write anywhere.
    writable: Option<Vec<PathBuf>>,
    has_landlock: bool,
    launchers: HashMap<Filtering, Launcher>,
}

impl Confined {
    pub fn enter(confinement: &Confinement) -> io::Result<Confined> {
        let mut confined = Confined::default();
        let writable = match confinement {
            Confinement::Anywhere => return Ok(confined),
            Confinement::Paths(writable) => {
                confined.has_landlock = enter_landlock(writable);
                writable.clone()
            }
            Confinement::Mounts { mounts, scratch } => confined
                .mounts
                .insert(Mounts::new(mounts, scratch)?)
                .writable(),
        };
        confined.writable = Some(writable.iter().flat_map(files::canonical).collect());
        Ok(confined)
    }

    pub fn is_enforced(&self) -> bool {
        self.mounts.is_some() || self.has_landlock
    }

    pub fn spawn(&mut self, command: Command, request: &Request) -> io::Result<(Group, Child)> {
        let filtering = Filtering::of(request);
        let launcher = match self.launchers.entry(filtering) {
            Entry::Occupied(launcher) => launcher.into_mut(),
            Entry::Vacant(place) => place.insert(Launcher::new(filtering, self.writable.clone())?),
        };
        launcher.spawn(command, request)
    }

    /// Adds to the reply what the command was seen to do, and throws away what it wrote to overlays.
    pub fn conclude(&mut self, request: &Request, reply: &mut Reply) -> io::Result<()> {
        let mut witness = self.launchers[&Filtering::of(request)].take_witness();
        reply.contacts = witness.take_contacts();
        reply.refused = witness.refused;
        reply.wrote = self.mounts.as_mut().map_or(Ok(false), Mounts::reset)?;
        Ok(())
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
