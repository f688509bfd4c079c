//! Linux: a mount namespace or Landlock confines writes, and seccomp tells what a command
//! touched and which of its writes were refused.

mod attempt;
mod calls;
mod deadlock;
mod launcher;
mod loader;
mod moves;
mod namespace;
mod processes;
mod refusals;
mod seccomp;
mod stand_ins;
#[cfg(test)]
mod tests;
mod watch;
mod witness;

pub use deadlock::Sleepers;
pub use processes::{Group, become_supervisor, drain, lift_memory_cap, wait_for};
pub use watch::Watch;

use crate::sandbox::protocol::{Confinement, Reply, Request};
use crate::system::files;
use landlock::{ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr};
use landlock::{RulesetCreated, RulesetCreatedAttr};
use launcher::{Filtering, Launcher};
use moves::Moves;
use namespace::Mounts;
use std::collections::HashMap;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::Arc;
use witness::Bounds;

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

/// The confinement of the commands that this starts.
#[derive(Default)]
pub struct Confined {
    mounts: Option<Mounts>,
    landlock: Option<RulesetCreated>,
    /// `None` if they may write anywhere.
    bounds: Option<Arc<Bounds>>,
    launchers: HashMap<Filtering, Launcher>,
}

impl Confined {
    pub fn enter(confinement: &Confinement) -> io::Result<Confined> {
        let mut confined = Confined::default();
        let resolve = |paths: &[PathBuf]| paths.iter().flat_map(files::canonical).collect();
        let bounds = match confinement {
            Confinement::Anywhere => return Ok(confined),
            Confinement::Paths { files, builds } => {
                let writable = &[&files[..], builds].concat();
                confined.landlock = landlock(writable);
                let moves = match confined.landlock.is_some() && !landlock_has(AccessFs::Refer) {
                    true => Moves::WithinDirectories(resolve(writable)),
                    false => Moves::Unhindered,
                };
                Bounds {
                    writable: resolve(writable),
                    moves,
                }
            }
            Confinement::Mounts { mounts, scratch } => {
                let real = mounts
                    .iter()
                    .map(|mount| (mount.at.clone(), moves::device(&mount.at)));
                let mut real: Vec<_> = real.collect();
                let writable = confined
                    .mounts
                    .insert(Mounts::new(mounts, scratch)?)
                    .writable();
                real.retain(|(at, _)| writable.contains(at));
                Bounds {
                    writable: resolve(&writable),
                    moves: Moves::WithinMounts(real),
                }
            }
        };
        confined.bounds = Some(Arc::new(bounds));
        Ok(confined)
    }

    /// Does this as a command would, but with no listener to answer for the kernel.
    pub fn try_inside(&self, act: impl FnOnce() + Send) -> io::Result<()> {
        let landlock = self.landlock()?;
        let inside = || {
            _ = landlock.map(RulesetCreated::restrict_self);
            act();
        };
        std::thread::scope(|scope| _ = scope.spawn(inside));
        Ok(())
    }

    fn landlock(&self) -> io::Result<Option<RulesetCreated>> {
        self.landlock
            .as_ref()
            .map(RulesetCreated::try_clone)
            .transpose()
    }

    /// False if nothing could keep the command from its stand-ins.
    pub fn prepare(&mut self, request: &Request) -> io::Result<bool> {
        if let Some(mounts) = self.mounts.as_mut().filter(|_| request.needs_new_mounts) {
            mounts.renew()?;
        }
        let filtering = Filtering::of(request);
        if !self.launchers.contains_key(&filtering) {
            let launcher = Launcher::new(filtering, self.bounds.clone(), self.landlock()?)?;
            self.launchers.insert(filtering, launcher);
        }
        Ok(request.stand_ins.is_empty() || self.launchers[&filtering].has_listener)
    }

    pub fn spawn(&mut self, command: Command, request: &Request) -> io::Result<(Group, Child)> {
        self.launchers[&Filtering::of(request)].spawn(command, request)
    }

    /// Adds to the reply what the command was seen to do, and throws away what it wrote to overlays.
    /// Gives none if the command must run again unobserved.
    pub fn conclude(&mut self, request: &Request, reply: Reply) -> io::Result<Option<Reply>> {
        let wrote = self.mounts.as_mut().map_or(Ok(false), Mounts::reset)?;
        Ok(self.launchers[&Filtering::of(request)].testify(Reply { wrote, ..reply }))
    }
}

fn landlock_has(access: AccessFs) -> bool {
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    strict.handle_access(access).is_ok()
}

/// `None` if the kernel has no Landlock.
fn landlock(writable: &[PathBuf]) -> Option<RulesetCreated> {
    let writes = AccessFs::from_write(ABI::V3);
    let devices = HARMLESS_DEVICES.iter().map(Path::new);
    let paths = writable.iter().map(PathBuf::as_path).chain(devices);
    Ruleset::default()
        .handle_access(writes)
        .and_then(Ruleset::create)
        .and_then(|rules| rules.add_rules(landlock::path_beneath_rules(paths, writes)))
        .ok()
        .filter(|_| landlock_has(AccessFs::WriteFile))
}
