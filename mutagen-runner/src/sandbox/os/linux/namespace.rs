//! A mount namespace in which the real paths show throwaway overlays, and all else is read-only.

use crate::sandbox::protocol::{Content, Mount};
use crate::system::files;
use rustix::fs::{Mode, OFlags};
use rustix::mount::{self, MountFlags, MountPropagationFlags, UnmountFlags};
use rustix::thread::{self, CapabilitySet, UnshareFlags};
use std::ffi::{CStr, CString};
use std::fs::{self, Permissions};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// What mounting an overlay, and writing through it, takes of the process that mounts it.
const CAPABILITIES: [CapabilitySet; 4] = [
    CapabilitySet::SYS_ADMIN,
    CapabilitySet::DAC_OVERRIDE,
    CapabilitySet::FOWNER,
    CapabilitySet::CHOWN,
];

/// The way into a namespace, worked out before the fork.
pub struct Entry {
    files: [(&'static CStr, String); 3],
}

impl Entry {
    pub fn new() -> Entry {
        let (user, group) = (
            rustix::process::geteuid().as_raw(),
            rustix::process::getegid().as_raw(),
        );
        Entry {
            files: [
                (c"/proc/self/setgroups", "deny".to_owned()),
                (c"/proc/self/uid_map", format!("{user} {user} 1")),
                (c"/proc/self/gid_map", format!("{group} {group} 1")),
            ],
        }
    }

    /// Runs between fork and exec, since only a process with one thread may enter a user namespace.
    pub fn enter(&self) -> io::Result<()> {
        // SAFETY: only unsharing the table of descriptors could be unsound, and this does not.
        let unshare = |flags| unsafe { thread::unshare_unsafe(flags) };
        if unshare(UnshareFlags::NEWNS).is_ok() {
            return Ok(());
        }
        unshare(UnshareFlags::NEWUSER | UnshareFlags::NEWNS)?;
        for (path, text) in &self.files {
            let file = rustix::fs::open(*path, OFlags::WRONLY, Mode::empty())?;
            rustix::io::write(file, text.as_bytes())?;
        }
        // The user keeps their own id, and so would lose these at exec unless they are ambient.
        let mut held = thread::capabilities(None)?;
        held.inheritable = CAPABILITIES.into_iter().collect();
        thread::set_capabilities(None, held)?;
        for capability in CAPABILITIES {
            thread::configure_capability_in_ambient_set(capability, true)?;
        }
        Ok(())
    }
}

/// A real path, which can still be reached once a mount hides it.
struct Handle(OwnedFd);

impl Handle {
    fn open(path: &Path) -> io::Result<Handle> {
        let opened = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty());
        opened.map(Handle).map_err(about(path))
    }

    /// On a mount of its own, which stays writable.
    fn writable(path: &Path) -> io::Result<Handle> {
        mount::mount_bind_recursive(path, path).map_err(about(path))?;
        set_read_only(path, false, 0)?;
        Handle::open(path)
    }

    /// It has none of the characters that an overlay's options would need escaped.
    fn path(&self) -> String {
        format!("/proc/self/fd/{}", self.0.as_raw_fd())
    }
}

enum Source {
    Overlay {
        lowers: Vec<Handle>,
        permissions: Permissions,
        is_optional: bool,
    },
    Real(Handle),
    Socket(Option<Handle>),
}

impl Source {
    fn open(mount: &Mount) -> io::Result<Source> {
        let (lowers, is_optional) = match &mount.content {
            Content::Real(path) => return Handle::writable(path).map(Source::Real),
            Content::Socket => return Ok(Source::Socket(Handle::open(&mount.at).ok())),
            Content::Overlay(lowers) => (&lowers[..], false),
            Content::OverlayIfPossible => (std::slice::from_ref(&mount.at), true),
        };
        Ok(Source::Overlay {
            permissions: fs::metadata(&lowers[lowers.len() - 1])?.permissions(),
            lowers: lowers
                .iter()
                .map(|path| Handle::open(path))
                .collect::<io::Result<_>>()?,
            is_optional,
        })
    }
}

pub struct Mounts {
    /// In the order of mounting.
    mounted: Vec<(PathBuf, Source)>,
    scratch: Handle,
}

impl Mounts {
    pub fn new(mounts: &[Mount], scratch: &Path) -> io::Result<Mounts> {
        // No command that this thread starts gets them.
        thread::clear_ambient_capability_set()?;
        mount::mount_change(
            "/",
            MountPropagationFlags::PRIVATE | MountPropagationFlags::REC,
        )?;
        files::empty_directory(scratch)?;
        set_read_only(Path::new("/"), true, libc::AT_RECURSIVE)?;
        // A process sets up its own user namespace, or its name, by writing there.
        set_read_only(Path::new("/proc"), false, 0)?;
        let open = |mount: &Mount| Ok((mount.at.clone(), Source::open(mount)?));
        let mut mounts = Mounts {
            scratch: Handle::writable(scratch)?,
            mounted: mounts.iter().map(open).collect::<io::Result<_>>()?,
        };
        mounts.mount_all()?;
        Ok(mounts)
    }

    pub fn writable(&self) -> Vec<PathBuf> {
        self.mounted.iter().map(|(at, _)| at.clone()).collect()
    }

    /// Throws away what was written to the overlays, and says whether anything was.
    pub fn reset(&mut self) -> io::Result<bool> {
        if !(0..self.mounted.len()).any(|index| self.is_changed(index)) {
            return Ok(false);
        }
        self.renew().map(|()| true)
    }

    pub fn renew(&mut self) -> io::Result<()> {
        // Unmounting takes the mounts inside along, whatever has become of their paths.
        let mut gone: Vec<&Path> = Vec::new();
        for (at, _) in &self.mounted {
            if !gone.iter().any(|outer| at.starts_with(outer)) {
                mount::unmount(at, UnmountFlags::DETACH).map_err(about(at))?;
                gone.push(at);
            }
        }
        self.mount_all()
    }

    fn directory(&self, index: usize, name: &str) -> String {
        format!("{}/{name}-{index}", self.scratch.path())
    }

    fn is_changed(&self, index: usize) -> bool {
        let (_, Source::Overlay { permissions, .. }) = &self.mounted[index] else {
            return false;
        };
        let upper = self.directory(index, "upper");
        let is_empty = fs::read_dir(&upper).is_ok_and(|mut entries| entries.next().is_none());
        !is_empty || !fs::metadata(upper).is_ok_and(|found| found.permissions() == *permissions)
    }

    fn mount_all(&mut self) -> io::Result<()> {
        let mut index = 0;
        while let Some((at, source)) = self.mounted.get(index) {
            match (self.mount(index), source) {
                (Ok(()), _) => index += 1,
                (
                    Err(_),
                    Source::Overlay {
                        is_optional: true, ..
                    }
                    | Source::Socket(_),
                ) => _ = self.mounted.remove(index),
                (Err(error), _) => return Err(about(at)(error)),
            }
        }
        Ok(())
    }

    fn mount(&self, index: usize) -> io::Result<()> {
        let (at, lowers, permissions) = match &self.mounted[index] {
            (at, Source::Real(real) | Source::Socket(Some(real))) => {
                return Ok(mount::mount_bind(real.path(), at)?);
            }
            (_, Source::Socket(None)) => return Err(io::ErrorKind::NotFound.into()),
            (
                at,
                Source::Overlay {
                    lowers,
                    permissions,
                    ..
                },
            ) => (at, lowers, permissions),
        };
        let [upper, work] = ["upper", "work"].map(|name| self.directory(index, name));
        files::empty_directory(upper.as_ref())?;
        files::empty_directory(work.as_ref())?;
        fs::set_permissions(&upper, permissions.clone())?;
        let lowers: Vec<String> = lowers.iter().map(Handle::path).collect();
        // Without `volatile`, unmounting would wait for the whole disk to be synced.
        let options = format!(
            "lowerdir={},upperdir={upper},workdir={work},userxattr,volatile",
            lowers.join(":")
        );
        Ok(mount::mount(
            "overlay",
            at,
            "overlay",
            MountFlags::empty(),
            &*CString::new(options)?,
        )?)
    }
}

fn set_read_only(path: &Path, is_read_only: bool, flags: libc::c_int) -> io::Result<()> {
    let (set, clear) = if is_read_only {
        (libc::MOUNT_ATTR_RDONLY, 0)
    } else {
        (0, libc::MOUNT_ATTR_RDONLY)
    };
    let change = libc::mount_attr {
        attr_set: set,
        attr_clr: clear,
        propagation: 0,
        userns_fd: 0,
    };
    let (name, size) = (
        CString::new(path.as_os_str().as_bytes())?,
        size_of_val(&change),
    );
    // SAFETY: the name and the structure outlive the call, which only reads them.
    let result = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            name.as_ptr(),
            flags,
            &change,
            size,
        )
    };
    if result == 0 {
        Ok(())
    } else {
        Err(about(path)(io::Error::last_os_error()))
    }
}

fn about<E: std::fmt::Display>(path: &Path) -> impl Fn(E) -> io::Error {
    move |error| io::Error::other(format!("{}: {error}", path.display()))
}
