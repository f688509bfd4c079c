//! Has the kernel hold each system call that changes a file until this process has answered it.

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W, c_long};
use rustix::io::Errno;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::mem::offset_of;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

/// What a call does to the file that it names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// Opens it for writing, and may make it.
    Write,
    /// Makes it, and fails if it exists.
    Create,
    /// Removes or renames it.
    Remove,
    /// Puts another file in its place.
    Replace,
    /// Changes its mode, owner, times or length.
    Alter,
}

/// Which of a call's arguments name a file.
#[derive(Clone, Copy)]
enum Name {
    Path(usize),
    /// A directory's descriptor, followed by a path from there.
    At(usize),
    Descriptor,
}

use {Effect::*, Name::*};

/// This is newer than the `libc` crate's tables, and has one number on every architecture.
const SYS_FCHMODAT2: c_long = 452;

const CALLS: &[(c_long, Name, Effect)] = &[
    (libc::SYS_openat, At(0), Write),
    (libc::SYS_mkdirat, At(0), Create),
    (libc::SYS_mknodat, At(0), Create),
    (libc::SYS_symlinkat, At(1), Create),
    (libc::SYS_linkat, At(2), Create),
    (libc::SYS_unlinkat, At(0), Remove),
    (libc::SYS_renameat2, At(0), Remove),
    (libc::SYS_renameat2, At(2), Replace),
    (libc::SYS_truncate, Path(0), Alter),
    (libc::SYS_fchmod, Descriptor, Alter),
    (libc::SYS_fchmodat, At(0), Alter),
    (SYS_FCHMODAT2, At(0), Alter),
    (libc::SYS_fchown, Descriptor, Alter),
    (libc::SYS_fchownat, At(0), Alter),
    (libc::SYS_utimensat, At(0), Alter),
    (libc::SYS_setxattr, Path(0), Alter),
];

#[cfg(target_arch = "x86_64")]
const OLDER_CALLS: &[(c_long, Name, Effect)] = &[
    (libc::SYS_open, Path(0), Write),
    (libc::SYS_creat, Path(0), Write),
    (libc::SYS_mkdir, Path(0), Create),
    (libc::SYS_symlink, Path(1), Create),
    (libc::SYS_link, Path(1), Create),
    (libc::SYS_unlink, Path(0), Remove),
    (libc::SYS_rmdir, Path(0), Remove),
    (libc::SYS_rename, Path(0), Remove),
    (libc::SYS_rename, Path(1), Replace),
    (libc::SYS_renameat, At(0), Remove),
    (libc::SYS_renameat, At(2), Replace),
    (libc::SYS_chmod, Path(0), Alter),
    (libc::SYS_chown, Path(0), Alter),
];
#[cfg(not(target_arch = "x86_64"))]
const OLDER_CALLS: &[(c_long, Name, Effect)] = &[];

/// The kernel's `AUDIT_ARCH_` value for the numbers above, on the machines that this knows.
const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xc000_003e)
} else if cfg!(all(target_arch = "aarch64", target_endian = "little")) {
    Some(0xc000_00b7)
} else {
    None
};

/// The argument that holds the flags, if the call may open a file only to read it.
fn flags_argument(call: c_long) -> Option<usize> {
    match call {
        libc::SYS_openat => Some(2),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_open => Some(1),
        _ => None,
    }
}

fn filter(architecture: u32) -> Vec<libc::sock_filter> {
    let step = |code: u32, k: u32, jt, jf| libc::sock_filter {
        code: code as u16,
        jt,
        jf,
        k,
    };
    let load = |offset: usize| step(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0, 0);
    let unless_equal = |value, skipped| step(BPF_JMP | BPF_JEQ | BPF_K, value, 0, skipped);
    let allow = step(BPF_RET | BPF_K, libc::SECCOMP_RET_ALLOW, 0, 0);
    let hold = step(BPF_RET | BPF_K, libc::SECCOMP_RET_USER_NOTIF, 0, 0);
    let writing = (libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC) as u32;

    let mut program = vec![
        load(offset_of!(libc::seccomp_data, arch)),
        step(BPF_JMP | BPF_JEQ | BPF_K, architecture, 1, 0),
        allow,
        load(offset_of!(libc::seccomp_data, nr)),
    ];
    for &(call, ..) in CALLS.iter().chain(OLDER_CALLS) {
        match flags_argument(call) {
            None => program.extend([unless_equal(call as u32, 1), hold]),
            Some(index) => program.extend([
                unless_equal(call as u32, 4),
                load(offset_of!(libc::seccomp_data, args) + 8 * index),
                step(BPF_JMP | BPF_JSET | BPF_K, writing, 0, 1),
                hold,
                allow,
            ]),
        }
    }
    program.push(allow);
    program
}

pub struct Listener(OwnedFd);

impl Listener {
    /// Filters this thread, and the threads and processes that it starts.
    pub fn install() -> io::Result<Listener> {
        let mut steps = filter(ARCHITECTURE.ok_or(io::ErrorKind::Unsupported)?);
        let program = libc::sock_fprog {
            len: steps.len() as u16,
            filter: steps.as_mut_ptr(),
        };
        rustix::thread::set_no_new_privs(true)?;
        // Without the last flag, a signal would fail a held call that could not otherwise fail.
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER
            | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW
            | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
        // SAFETY: the program outlives the call, which copies it.
        match unsafe {
            libc::syscall(
                libc::SYS_seccomp,
                libc::SECCOMP_SET_MODE_FILTER,
                flags,
                &program,
            )
        } {
            -1 => Err(io::Error::last_os_error()),
            // SAFETY: the call made this descriptor, and nothing else owns it.
            descriptor => Ok(Listener(unsafe { OwnedFd::from_raw_fd(descriptor as i32) })),
        }
    }

    /// Waits for a call, and lets it go on unless `decide` gives an error for one of its files.
    pub fn answer_one(
        &self,
        mut decide: impl FnMut(PathBuf, Effect) -> Result<(), Errno>,
    ) -> io::Result<()> {
        // SAFETY: the structure is plain numbers, and the kernel wants it zeroed.
        let mut held: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: this request fills in such a structure.
        if unsafe {
            libc::ioctl(
                self.0.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_RECV,
                &mut held,
            )
        } != 0
        {
            return Err(io::Error::last_os_error());
        }
        let is_own = fs::exists(format!("/proc/self/task/{}", held.pid)).unwrap_or_default();
        let rows = CALLS
            .iter()
            .chain(OLDER_CALLS)
            .filter(|(call, ..)| !is_own && *call == c_long::from(held.data.nr));
        let mut files = rows.filter_map(|&(_, name, effect)| Some((path_of(&held, name)?, effect)));
        let (error, flags) = match files.try_for_each(|(path, effect)| decide(path, effect)) {
            Ok(()) => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Err(error) => (-error.raw_os_error(), 0),
        };
        let mut answer = libc::seccomp_notif_resp {
            id: held.id,
            val: 0,
            error,
            flags,
        };
        // SAFETY: this request reads such a structure. It fails if the caller has been killed.
        unsafe {
            libc::ioctl(
                self.0.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_SEND,
                &mut answer,
            )
        };
        Ok(())
    }
}

/// `None` if the caller's memory cannot be read.
fn path_of(held: &libc::seccomp_notif, name: Name) -> Option<PathBuf> {
    let (thread, arguments) = (held.pid, held.data.args);
    let (directory, address) = match name {
        Path(index) => (libc::AT_FDCWD, arguments[index]),
        At(index) => (arguments[index] as i32, arguments[index + 1]),
        Descriptor => (arguments[0] as i32, 0),
    };
    let mut bytes = [0; libc::PATH_MAX as usize];
    if address != 0 {
        let memory = File::open(format!("/proc/{thread}/mem")).ok()?;
        memory.read_at(&mut bytes, address).ok()?;
    }
    let path = PathBuf::from(OsStr::from_bytes(bytes.split(|&byte| byte == 0).next()?));
    let base = match directory {
        _ if path.is_absolute() => return Some(path),
        // The empty path names nothing.
        libc::AT_FDCWD if path.as_os_str().is_empty() => return None,
        libc::AT_FDCWD => format!("/proc/{thread}/cwd"),
        _ => format!("/proc/{thread}/fd/{directory}"),
    };
    Some(crate::system::files::joined(
        &fs::read_link(base).ok()?,
        &path,
    ))
}
