//! Has the kernel hold chosen system calls until this process has answered them.

use super::calls::{self, Call, Effect};
use libc::{BPF_ABS, BPF_JEQ, BPF_JGT, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W};
use libc::{c_long, c_ulong, seccomp_data, seccomp_notif, sock_filter};
use rustix::io::Errno;
use std::fs::File;
use std::io;
use std::mem::offset_of;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::Arc;

/// Which calls are held.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// Those that change or execute a file. A build reads too many files to wait for an answer each time.
    Changes,
    Everything,
}

pub const WRITING: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;

const ALLOW: sock_filter = step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0, 0);
const HOLD: sock_filter = step(BPF_RET, libc::SECCOMP_RET_USER_NOTIF, 0, 0);

const fn step(code: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    let code = (code | BPF_K) as u16;
    sock_filter { code, jt, jf, k }
}

fn load(offset: usize) -> sock_filter {
    step(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0, 0)
}

/// Skips one number of steps if the test holds, and the other if not.
fn skip(test: u32, value: u32, if_so: u8, if_not: u8) -> sock_filter {
    step(BPF_JMP | test, value, if_so, if_not)
}

/// The steps that decide about one call. There are none if it is never held.
fn steps_for(call: Call, scope: Scope) -> Vec<sock_filter> {
    let argument = |index| offset_of!(seccomp_data, args) + 8 * index;
    match (call, scope) {
        (Call::Open(_, flags), Scope::Changes) => vec![
            load(argument(flags)),
            skip(BPF_JSET, WRITING as u32, 0, 1),
            HOLD,
            ALLOW,
        ],
        (Call::Control, _) => vec![
            load(argument(1)),
            skip(BPF_JEQ, calls::SET_ATTRIBUTES[0], 1, 0),
            skip(BPF_JEQ, calls::SET_ATTRIBUTES[1], 0, 1),
            HOLD,
            ALLOW,
        ],
        // The file of a descriptor was seen when it was opened.
        (Call::Status(flags), Scope::Everything) => vec![
            load(argument(0)),
            skip(BPF_JEQ, libc::AT_FDCWD as u32, 2, 0),
            load(argument(flags)),
            skip(BPF_JSET, libc::AT_EMPTY_PATH as u32, 1, 0),
            HOLD,
            ALLOW,
        ],
        // Every `send` is a `sendto` with an address of no length.
        (Call::Reach(address), Scope::Everything) => vec![
            load(argument(address + 1)),
            skip(BPF_JEQ, 0, 1, 0),
            HOLD,
            ALLOW,
        ],
        (Call::Filter, Scope::Everything) => vec![
            load(argument(1)),
            skip(
                BPF_JSET,
                libc::SECCOMP_FILTER_FLAG_NEW_LISTENER as u32,
                0,
                1,
            ),
            HOLD,
            ALLOW,
        ],
        (Call::Look(_, Effect::Execute), _) => vec![HOLD],
        (Call::Look(..) | Call::Status(_) | Call::Opaque | Call::Filter, Scope::Changes) => vec![],
        (Call::Reach(_) | Call::Send | Call::Listen | Call::Signal, Scope::Changes) => vec![],
        _ => vec![HOLD],
    }
}

/// `unknown` decides about the calls of another architecture, and those newer than the tables.
fn install(
    cases: impl Iterator<Item = (u32, Vec<sock_filter>)>,
    unknown: sock_filter,
    flags: c_ulong,
) -> io::Result<c_long> {
    let architecture = calls::ARCHITECTURE.ok_or(io::ErrorKind::Unsupported)?;
    let mut steps = vec![
        load(offset_of!(seccomp_data, arch)),
        skip(BPF_JEQ, architecture, 0, 2),
        load(offset_of!(seccomp_data, nr)),
        skip(BPF_JGT, calls::LAST_KNOWN, 0, 1),
        unknown,
    ];
    for (number, case) in cases.filter(|(_, case)| !case.is_empty()) {
        steps.push(skip(BPF_JEQ, number, 0, case.len() as u8));
        steps.extend(case);
    }
    steps.push(ALLOW);
    let program = libc::sock_fprog {
        len: steps.len() as u16,
        filter: steps.as_mut_ptr(),
    };
    let (mode, flags) = (
        libc::SECCOMP_SET_MODE_FILTER,
        flags | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW,
    );
    // SAFETY: the program outlives the call, which copies it.
    match unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, &program) } {
        -1 => Err(io::Error::last_os_error()),
        result => Ok(result),
    }
}

/// Keeps this thread, and all that it starts, from making a socket. It needs no listener, of which
/// a process can have only one.
pub fn deny_sockets() -> io::Result<()> {
    let deny = step(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0, 0);
    let calls = [libc::SYS_socket, libc::SYS_io_uring_setup];
    let cases = calls.map(|number| (number as u32, vec![deny]));
    install(cases.into_iter(), deny, 0).map(drop)
}

pub enum Answer {
    /// The kernel carries the call out.
    GoOn,
    /// This process has done so.
    Done,
    /// It gets a descriptor for this file.
    Open(Arc<File>),
    Fail(Errno),
}

pub struct Listener(OwnedFd);

impl Listener {
    /// Filters this thread, and the threads and processes that it starts.
    pub fn install(scope: Scope) -> io::Result<Listener> {
        let unknown = match scope {
            Scope::Changes => ALLOW,
            Scope::Everything => HOLD,
        };
        let install = |flags| {
            let cases = calls::all().map(|(number, call)| (number, steps_for(call, scope)));
            install(
                cases,
                unknown,
                libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | flags,
            )
        };
        // From Linux 5.19, a signal need not fail a call that is being answered.
        let descriptor =
            install(libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install(0))? as i32;
        // From Linux 6.6, the caller and the listener can take turns on one processor, which is
        // several times as quick as waking another.
        const SYNC_WAKE_UP: c_ulong = 1;
        // SAFETY: this request takes a number.
        unsafe {
            libc::ioctl(
                descriptor,
                libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS,
                SYNC_WAKE_UP,
            )
        };
        // SAFETY: installing made this descriptor, and nothing else owns it.
        Ok(Listener(unsafe { OwnedFd::from_raw_fd(descriptor) }))
    }

    pub fn serve(&self, mut decide: impl FnMut(&seccomp_notif) -> Answer) {
        let listener = self.0.as_raw_fd();
        loop {
            // SAFETY: the structure is plain numbers, and the kernel wants it zeroed.
            let mut held: seccomp_notif = unsafe { std::mem::zeroed() };
            // SAFETY: this request fills in such a structure.
            if unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut held) } != 0 {
                match io::Error::last_os_error().kind() {
                    // A caller was killed, or a signal came.
                    io::ErrorKind::NotFound | io::ErrorKind::Interrupted => continue,
                    _ => return,
                }
            }
            let (val, error, flags) = match decide(&held) {
                Answer::GoOn => (0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
                Answer::Done => (0, 0, 0),
                Answer::Open(file) => match self.hand_over(&file, held.id) {
                    -1 => (0, -libc::ENOENT, 0),
                    descriptor => (descriptor.into(), 0, 0),
                },
                Answer::Fail(error) => (0, -error.raw_os_error(), 0),
            };
            let id = held.id;
            let mut answer = libc::seccomp_notif_resp {
                id,
                val,
                error,
                flags,
            };
            // SAFETY: this request reads such a structure. It fails if the caller has been killed.
            unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &mut answer) };
        }
    }

    /// Gives the number that the caller of a held call now has for the file, or -1.
    fn hand_over(&self, file: &File, id: u64) -> i32 {
        let request = libc::seccomp_notif_addfd {
            id,
            flags: 0,
            srcfd: file.as_raw_fd() as u32,
            newfd: 0,
            newfd_flags: libc::O_CLOEXEC as u32,
        };
        // SAFETY: this request reads such a structure.
        unsafe {
            libc::ioctl(
                self.0.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_ADDFD,
                &request,
            )
        }
    }
}
