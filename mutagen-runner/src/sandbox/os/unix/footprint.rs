//! The memory that processes use on macOS.

use nix::libc::{self, c_int, pid_t};
use nix::unistd::Pid;
use std::mem;

/// That of the group's largest member.
pub fn largest(group: Pid) -> u64 {
    let mut members: Vec<pid_t> = vec![0; 256];
    let size = size_of_val(&members[..]) as c_int;
    // SAFETY: it writes no more than `size` bytes.
    unsafe { libc::proc_listpgrppids(group.as_raw(), members.as_mut_ptr().cast(), size) };
    members.retain(|process| *process > 0);
    members.into_iter().map(footprint).max().unwrap_or(0)
}

/// Zero if the process has gone.
fn footprint(process: pid_t) -> u64 {
    // SAFETY: all its fields are integers.
    let mut usage: libc::rusage_info_v0 = unsafe { mem::zeroed() };
    // SAFETY: the pointer is to the structure of the version that is asked for.
    unsafe { libc::proc_pid_rusage(process, libc::RUSAGE_INFO_V0, (&raw mut usage).cast()) };
    usage.ri_phys_footprint
}
