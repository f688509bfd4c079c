//! Tells that a command can never go on, so that a mutant which blocks need not wait out its clock.
//!
//! Every thread must be asleep with no timer, on something that only the command's own processes
//! could change. Whatever cannot be read, or is not known here, counts as a way to wake.

use rustix::net::sockopt::{self, Timeout};
use rustix::net::{self, AddressFamily, SocketAddrAny};
use rustix::process::{self, Pid, PidfdFlags, PidfdGetfdFlags};
use std::fs;
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

/// The `status` of each thread, which counts how often it has run. Two equal ones in a row show
/// that nothing woke between them.
#[derive(PartialEq)]
pub struct Sleepers(Vec<String>);

impl Sleepers {
    pub fn among(processes: &[Pid]) -> Option<Sleepers> {
        let (mut threads, mut sockets) = (Vec::new(), Vec::new());
        for &process in processes {
            // Those of `timer_create`, which a kernel may be built not to list.
            let timers = fs::read(format!("/proc/{process}/timers")).ok();
            if timers.as_ref().is_some_and(|timers| !timers.is_empty()) {
                return None;
            }
            for thread in fs::read_dir(format!("/proc/{process}/task")).ok()? {
                threads.push(asleep(&thread.ok()?.path(), timers.is_some())?);
            }
            sockets.extend(sockets_if_closed_off(process)?);
        }
        let own: Vec<_> = sockets
            .iter()
            .filter_map(|socket| net::getsockname(socket).ok())
            .collect();
        let is_closed_off = sockets
            .iter()
            .all(|socket| is_internal(socket, &own, processes));
        (is_closed_off && !threads.is_empty()).then_some(Sleepers(threads))
    }
}

fn asleep(thread: &Path, are_timers_listed: bool) -> Option<String> {
    let status = fs::read_to_string(thread.join("status")).ok()?;
    let field = |name| {
        status
            .lines()
            .find_map(|line| line.strip_prefix(name))
            .map(str::trim)
    };
    let caught = u64::from_str_radix(field("SigCgt:")?, 16).ok()?;
    let bit = |signal: i32| 1u64 << (signal - 1);
    let may_have_alarm = match are_timers_listed {
        true => caught & bit(libc::SIGALRM) != 0,
        // Rust catches the first two in every program, and the C library the others.
        false => caught & !(bit(libc::SIGSEGV) | bit(libc::SIGBUS) | bit(32) | bit(33)) != 0,
    };
    let is_stuck = match field("State:")?.chars().next()? {
        'Z' => true,
        'S' => !may_have_alarm && is_untimed(&fs::read_to_string(thread.join("syscall")).ok()?)?,
        _ => false,
    };
    let counts = [
        field("Pid:")?,
        field("voluntary_ctxt_switches:")?,
        field("nonvoluntary_ctxt_switches:")?,
    ];
    is_stuck.then(|| counts.join(" "))
}

/// `call` is the number of a system call, and its arguments in hexadecimal.
fn is_untimed(call: &str) -> Option<bool> {
    let mut words = call.split_whitespace();
    let number: libc::c_long = words.next()?.parse().ok()?;
    let arguments: Vec<u64> = words
        .filter_map(|word| u64::from_str_radix(word.get(2..)?, 16).ok())
        .collect();
    let is_null = |index: usize| arguments.get(index) == Some(&0);
    let is_minus_one = |index: usize| arguments.get(index).is_some_and(|&time| time as i32 == -1);
    Some(match number {
        libc::SYS_futex => is_null(3),
        libc::SYS_ppoll => is_null(2),
        libc::SYS_epoll_pwait => is_minus_one(3),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_epoll_wait => is_minus_one(3),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_poll => is_minus_one(2),
        libc::SYS_read
        | libc::SYS_recvfrom
        | libc::SYS_accept4
        | libc::SYS_wait4
        | libc::SYS_waitid => true,
        _ => false,
    })
}

/// The process's sockets, unless it holds something else that could wake it, such as a timer.
fn sockets_if_closed_off(process: Pid) -> Option<Vec<OwnedFd>> {
    let (handle, mut sockets) = (
        process::pidfd_open(process, PidfdFlags::empty()).ok()?,
        Vec::new(),
    );
    for entry in fs::read_dir(format!("/proc/{process}/fd")).ok()? {
        let path = entry.ok()?.path();
        let target = fs::read_link(&path).ok()?;
        let (name, kind) = (
            target.to_string_lossy(),
            fs::metadata(&path).ok()?.file_type(),
        );
        let is_own = [
            "pipe:",
            "anon_inode:[event",
            "anon_inode:[pidfd",
            "/dev/null",
        ]
        .iter()
        .any(|start| name.starts_with(start));
        if kind.is_socket() {
            let number = path.file_name()?.to_str()?.parse().ok()?;
            sockets.push(process::pidfd_getfd(&handle, number, PidfdGetfdFlags::empty()).ok()?);
        } else if !(is_own || target.is_absolute() && (kind.is_file() || kind.is_dir())) {
            return None;
        }
    }
    Some(sockets)
}

/// Whether the socket has no timeout, and listens or leads back to one of these processes.
fn is_internal(socket: &OwnedFd, own: &[SocketAddrAny], processes: &[Pid]) -> bool {
    let is_untimed = sockopt::socket_timeout(socket, Timeout::Recv) == Ok(None);
    let leads_back = || match net::getpeername(socket) {
        Ok(Some(peer)) if peer.address_family() != AddressFamily::UNIX => own.contains(&peer),
        Ok(_) => sockopt::socket_peercred(socket).is_ok_and(|peer| processes.contains(&peer.pid)),
        Err(_) => sockopt::socket_acceptconn(socket) == Ok(true),
    };
    is_untimed && leads_back()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_wait_with_no_timeout_is_untimed() {
        let untimed = |number, arguments| is_untimed(&format!("{number} {arguments}"));
        assert_eq!(
            untimed(libc::SYS_futex, "0x7f 0x89 0x1 0x0 0x0"),
            Some(true)
        );
        assert_eq!(
            untimed(libc::SYS_futex, "0x7f 0x89 0x1 0x7ffc 0x0"),
            Some(false)
        );
        assert_eq!(
            untimed(libc::SYS_epoll_pwait, "0x3 0x7f 0x400 0xffffffff"),
            Some(true)
        );
        assert_eq!(
            untimed(libc::SYS_epoll_pwait, "0x3 0x7f 0x400 0x3e8"),
            Some(false)
        );
        assert_eq!(
            untimed(libc::SYS_clock_nanosleep, "0x1 0x0 0x7f 0x0"),
            Some(false)
        );
        assert_eq!(is_untimed("running"), None);
    }
}
