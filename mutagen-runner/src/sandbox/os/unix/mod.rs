//! macOS and the other Unixes: a process group holds a command. A daemon that leaves it is lost.

#[cfg(target_os = "macos")]
mod footprint;
#[cfg(target_os = "macos")]
mod seatbelt;

#[cfg(target_os = "macos")]
pub use seatbelt::confine_writes;

use super::lacking::Sleepers;
use crate::sandbox::protocol::Confinement;
use nix::sys::resource::{Resource, UsageWho, getrlimit, getrusage, setrlimit};
use nix::sys::signal::{Signal, killpg};
use nix::sys::time::TimeValLike;
use nix::unistd::{Pid, setsid};
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

/// The supervisor gets a session of its own, which Ctrl-C does not reach.
pub fn prepare_supervisor(command: &mut Command, _: &Confinement) {
    // SAFETY: between fork and exec it makes one system call, and allocates nothing.
    unsafe { command.pre_exec(|| Ok(setsid().map(drop)?)) };
}

#[cfg(not(target_os = "macos"))]
pub fn confine_writes(_: &[std::path::PathBuf], _: &[std::path::PathBuf]) -> io::Result<()> {
    Ok(())
}

pub fn become_supervisor() {
    _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
}

/// Caps the heap of this process and of the children that it starts. macOS counts next to nothing
/// towards this limit, and has `footprint` instead.
fn cap_memory(bytes: Option<u64>) {
    if let Ok((_, maximum)) = getrlimit(Resource::RLIMIT_DATA)
        && !cfg!(target_os = "macos")
    {
        let current = bytes.map_or(maximum, |bytes| maximum.min(bytes as _));
        _ = setrlimit(Resource::RLIMIT_DATA, current, maximum);
    }
}

pub fn lift_memory_cap() {
    cap_memory(None);
}

/// A command, and the processes that it starts.
pub struct Group(Pid);

impl Group {
    pub fn spawn(mut command: Command, memory: Option<u64>) -> io::Result<(Group, Child)> {
        cap_memory(memory);
        let leader = command.process_group(0).spawn();
        lift_memory_cap();
        let leader = leader?;
        Ok((Group(Pid::from_raw(leader.id() as i32)), leader))
    }

    /// The memory that its largest process uses, where no limit bounds that.
    pub fn memory(&self) -> u64 {
        #[cfg(target_os = "macos")]
        return footprint::largest(self.0);
        #[cfg(not(target_os = "macos"))]
        return 0;
    }

    pub fn end(&self) {
        _ = killpg(self.0, Signal::SIGKILL);
    }

    /// Waits a little for the group to go, so that its files and ports are free. Another process
    /// reaps the orphans, and may never do so.
    pub fn end_orphans(&self) {
        for _ in 0..100 {
            if killpg(self.0, Signal::SIGKILL).is_err() {
                break;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Of this process, and of the children that it has reaped.
    pub fn processor_time(&self) -> Duration {
        let usages = [UsageWho::RUSAGE_SELF, UsageWho::RUSAGE_CHILDREN].map(getrusage);
        let times = usages.iter().flatten();
        let times = times.map(|usage| (usage.user_time() + usage.system_time()).num_microseconds());
        Duration::from_micros(times.sum::<i64>().unsigned_abs())
    }

    pub fn sleepers(&self) -> Option<Sleepers> {
        None
    }
}

pub fn wait_for(mut leader: Child) -> ExitStatus {
    leader.wait().expect("only this thread waits for it")
}
