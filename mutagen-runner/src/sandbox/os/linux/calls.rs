//! The system calls that name a file or an address, and what each does to it.

use linux_raw_sys::general as kernel;
use {Call::*, Effect::*, Links::*, Name::*};

/// What a call does to a file that it names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// Learns whether it exists, its mode, or where it leads.
    Examine,
    Read,
    Execute,
    /// Opens it for writing, and may make it.
    Write,
    /// Makes it, and fails if it exists.
    Create,
    /// Removes or renames it.
    Remove,
    /// Puts another file in its place.
    Replace,
    /// Changes its mode, owner, times, attributes or length.
    Alter,
}

impl Effect {
    pub fn is_change(self) -> bool {
        !matches!(self, Examine | Read | Execute)
    }
}

/// Which of a call's arguments name a file.
#[derive(Clone, Copy)]
pub enum Name {
    Path(usize),
    /// A directory's descriptor, followed by a path from there.
    At(usize),
    Descriptor,
}

/// What a call does when the name is that of a symbolic link.
#[derive(Clone, Copy)]
pub enum Links {
    Followed,
    Kept,
    /// It follows it, unless this argument has `AT_SYMLINK_NOFOLLOW`.
    Flagged(usize),
}

#[derive(Clone, Copy)]
pub enum Call {
    Look(Name, Effect),
    /// It examines `At(0)`, or only a descriptor if this argument has `AT_EMPTY_PATH`.
    Status(usize),
    Change(Name, Effect, Links),
    /// With the argument that has the flags.
    Open(Name, usize),
    /// `openat2`, whose flags are in memory.
    OpenHow,
    /// With the argument that has the flags, if any has.
    Rename(Name, Name, Option<usize>),
    HardLink(Name, Name),
    /// The first argument is the link's text.
    SymbolicLink(Name),
    /// `ioctl`, of which only [`SET_ATTRIBUTES`] matter.
    Control,
    Bind,
    /// With the argument that has the address, which may be null.
    Reach(usize),
    /// The address, if any, is in the header of a message.
    Send,
    Listen,
    /// The first argument is the process, if it is named by its id.
    Signal,
    /// `seccomp`, which may ask for a listener.
    Filter,
    /// After it, calls no longer tell which files are used.
    Opaque,
}

/// The requests by which `chattr` changes a file that is open only for reading.
pub const SET_ATTRIBUTES: [u32; 2] = [
    linux_raw_sys::ioctl::FS_IOC_SETFLAGS,
    linux_raw_sys::ioctl::FS_IOC_FSSETXATTR,
];

/// The tables were checked against all of the kernel's calls up to this one.
pub const LAST_KNOWN: u32 = kernel::__NR_file_setattr;

/// The kernel's `AUDIT_ARCH_` value for these numbers, on the machines that this knows.
pub const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xc000_003e)
} else if cfg!(all(target_arch = "aarch64", target_endian = "little")) {
    Some(0xc000_00b7)
} else {
    None
};

pub fn all() -> impl Iterator<Item = (u32, Call)> {
    CALLS.iter().chain(OLDER_CALLS).copied()
}

const CALLS: &[(u32, Call)] = &[
    (kernel::__NR_openat, Open(At(0), 2)),
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    (kernel::__NR_newfstatat, Status(3)),
    (kernel::__NR_statx, Status(2)),
    (kernel::__NR_openat2, OpenHow),
    (kernel::__NR_faccessat, Look(At(0), Examine)),
    (kernel::__NR_faccessat2, Look(At(0), Examine)),
    (kernel::__NR_readlinkat, Look(At(0), Examine)),
    (kernel::__NR_chdir, Look(Path(0), Examine)),
    (kernel::__NR_statfs, Look(Path(0), Examine)),
    (kernel::__NR_getxattr, Look(Path(0), Examine)),
    (kernel::__NR_lgetxattr, Look(Path(0), Examine)),
    (kernel::__NR_getxattrat, Look(At(0), Examine)),
    (kernel::__NR_listxattr, Look(Path(0), Examine)),
    (kernel::__NR_llistxattr, Look(Path(0), Examine)),
    (kernel::__NR_listxattrat, Look(At(0), Examine)),
    (kernel::__NR_file_getattr, Look(At(0), Examine)),
    (kernel::__NR_name_to_handle_at, Look(At(0), Examine)),
    (kernel::__NR_inotify_add_watch, Look(Path(1), Examine)),
    (kernel::__NR_fanotify_mark, Look(At(3), Examine)),
    (kernel::__NR_execve, Look(Path(0), Execute)),
    (kernel::__NR_execveat, Look(At(0), Execute)),
    (kernel::__NR_mkdirat, Change(At(0), Create, Kept)),
    (kernel::__NR_mknodat, Change(At(0), Create, Kept)),
    (kernel::__NR_symlinkat, SymbolicLink(At(1))),
    (kernel::__NR_linkat, HardLink(At(0), At(2))),
    (kernel::__NR_unlinkat, Change(At(0), Remove, Kept)),
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    (kernel::__NR_renameat, Rename(At(0), At(2), None)),
    (kernel::__NR_renameat2, Rename(At(0), At(2), Some(4))),
    (kernel::__NR_truncate, Change(Path(0), Alter, Followed)),
    (kernel::__NR_fchmod, Change(Descriptor, Alter, Kept)),
    (kernel::__NR_fchmodat, Change(At(0), Alter, Followed)),
    (kernel::__NR_fchmodat2, Change(At(0), Alter, Flagged(3))),
    (kernel::__NR_fchown, Change(Descriptor, Alter, Kept)),
    (kernel::__NR_fchownat, Change(At(0), Alter, Flagged(4))),
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    (kernel::__NR_utimensat, Change(At(0), Alter, Flagged(3))),
    (kernel::__NR_setxattr, Change(Path(0), Alter, Followed)),
    (kernel::__NR_lsetxattr, Change(Path(0), Alter, Kept)),
    (kernel::__NR_fsetxattr, Change(Descriptor, Alter, Kept)),
    (kernel::__NR_setxattrat, Change(At(0), Alter, Flagged(2))),
    (kernel::__NR_removexattr, Change(Path(0), Alter, Followed)),
    (kernel::__NR_lremovexattr, Change(Path(0), Alter, Kept)),
    (kernel::__NR_fremovexattr, Change(Descriptor, Alter, Kept)),
    (kernel::__NR_removexattrat, Change(At(0), Alter, Flagged(2))),
    (kernel::__NR_file_setattr, Change(At(0), Alter, Flagged(4))),
    (kernel::__NR_ioctl, Control),
    (kernel::__NR_bind, Bind),
    (kernel::__NR_connect, Reach(1)),
    (kernel::__NR_sendto, Reach(4)),
    (kernel::__NR_sendmsg, Send),
    (kernel::__NR_sendmmsg, Send),
    (kernel::__NR_listen, Listen),
    (kernel::__NR_kill, Signal),
    (kernel::__NR_tkill, Signal),
    (kernel::__NR_tgkill, Signal),
    (kernel::__NR_rt_sigqueueinfo, Signal),
    (kernel::__NR_rt_tgsigqueueinfo, Signal),
    (kernel::__NR_pidfd_send_signal, Signal),
    (kernel::__NR_seccomp, Filter),
    (kernel::__NR_io_uring_setup, Opaque),
    (kernel::__NR_open_by_handle_at, Opaque),
    (kernel::__NR_chroot, Opaque),
    (kernel::__NR_pivot_root, Opaque),
    (kernel::__NR_setns, Opaque),
    (kernel::__NR_mount, Opaque),
    (kernel::__NR_move_mount, Opaque),
    (kernel::__NR_fsmount, Opaque),
    (kernel::__NR_open_tree, Opaque),
    (kernel::__NR_open_tree_attr, Opaque),
];

#[cfg(target_arch = "x86_64")]
const OLDER_CALLS: &[(u32, Call)] = &[
    (kernel::__NR_open, Open(Path(0), 1)),
    (kernel::__NR_stat, Look(Path(0), Examine)),
    (kernel::__NR_lstat, Look(Path(0), Examine)),
    (kernel::__NR_access, Look(Path(0), Examine)),
    (kernel::__NR_readlink, Look(Path(0), Examine)),
    (kernel::__NR_creat, Change(Path(0), Write, Followed)),
    (kernel::__NR_mkdir, Change(Path(0), Create, Kept)),
    (kernel::__NR_mknod, Change(Path(0), Create, Kept)),
    (kernel::__NR_symlink, SymbolicLink(Path(1))),
    (kernel::__NR_link, HardLink(Path(0), Path(1))),
    (kernel::__NR_unlink, Change(Path(0), Remove, Kept)),
    (kernel::__NR_rmdir, Change(Path(0), Remove, Kept)),
    (kernel::__NR_rename, Rename(Path(0), Path(1), None)),
    (kernel::__NR_chmod, Change(Path(0), Alter, Followed)),
    (kernel::__NR_chown, Change(Path(0), Alter, Followed)),
    (kernel::__NR_lchown, Change(Path(0), Alter, Kept)),
    (kernel::__NR_utime, Change(Path(0), Alter, Followed)),
    (kernel::__NR_utimes, Change(Path(0), Alter, Followed)),
    (kernel::__NR_futimesat, Change(At(0), Alter, Followed)),
];
#[cfg(not(target_arch = "x86_64"))]
const OLDER_CALLS: &[(u32, Call)] = &[];
