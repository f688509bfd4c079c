//! macOS enforces no limit on a process's heap, so a thread keeps an eye on it.

use nix::libc::{self, c_int, pid_t};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::time::Duration;
use std::{mem, thread};

const INTERVAL: Duration = Duration::from_millis(50);

/// Aborts each process of the group that uses more than this, as a failed allocation would.
pub fn cap(group: Pid, bytes: u64) {
    thread::spawn(move || {
        while let Some(members) = members(group) {
            let is_over = |process: &pid_t| footprint(*process) > bytes;
            for process in members.into_iter().filter(is_over) {
                _ = kill(Pid::from_raw(process), Signal::SIGABRT);
            }
            thread::sleep(INTERVAL);
        }
    });
}

/// `None` once the group has ended.
fn members(group: Pid) -> Option<Vec<pid_t>> {
    let mut members: Vec<pid_t> = vec![0; 256];
    let size = size_of_val(&members[..]) as c_int;
    // SAFETY: it writes no more than `size` bytes.
    unsafe { libc::proc_listpgrppids(group.as_raw(), members.as_mut_ptr().cast(), size) };
    members.retain(|process| *process > 0);
    (!members.is_empty()).then_some(members)
}

/// Zero if the process has gone.
fn footprint(process: pid_t) -> u64 {
    // SAFETY: all its fields are integers.
    let mut usage: libc::rusage_info_v0 = unsafe { mem::zeroed() };
    // SAFETY: the pointer is to the structure of the version that is asked for.
    unsafe { libc::proc_pid_rusage(process, libc::RUSAGE_INFO_V0, (&raw mut usage).cast()) };
    usage.ri_phys_footprint
}
