//! Reads from a held call's arguments, and its caller's memory, what it is about to do.

use super::calls::{self, Call, Effect, Links, Name};
use super::seccomp::WRITING;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// One thing that a call does to one file.
#[derive(Debug)]
pub struct Touch {
    /// As the caller named it. It is relative only for a descriptor of something with no name.
    pub path: PathBuf,
    pub effect: Effect,
    pub follows_link: bool,
}

#[derive(Default)]
pub struct Attempt {
    pub touches: Vec<Touch>,
    /// A new name, and the old one whose file it will lead to.
    pub alias: Option<(PathBuf, PathBuf)>,
    pub uses_socket: bool,
    /// The flags of a rename. It and a hard link touch the old name first, and then the new.
    pub rename_flags: Option<u32>,
    pub signalled: Option<i32>,
    /// It wants a seccomp listener, and cannot have one below another.
    pub wants_listener: bool,
}

impl Attempt {
    /// `None` if it cannot be told.
    pub fn of(held: &libc::seccomp_notif) -> Option<Attempt> {
        let is_native = Some(held.data.arch) == calls::ARCHITECTURE;
        let (_, call) = calls::all().find(|row| is_native && row.0 == held.data.nr as u32)?;
        let caller = Caller {
            thread: held.pid,
            arguments: held.data.args,
        };
        match caller.attempt(call) {
            Ok(attempt) => Some(attempt),
            // The call is bound to fail, or its caller has been killed.
            Err(error) => match error.raw_os_error()? {
                libc::EFAULT | libc::ENAMETOOLONG | libc::ENOENT | libc::ESRCH => {
                    Some(Attempt::default())
                }
                _ => None,
            },
        }
    }

    fn touch(&mut self, path: PathBuf, effect: Effect, follows_link: bool) {
        let ends_with = |end: &[u8]| path.as_os_str().as_bytes().ends_with(end);
        let names_inside = ends_with(b"/") || ends_with(b"/.");
        let follows_link = follows_link || effect == Effect::Alter && names_inside;
        self.touches.push(Touch {
            path,
            effect,
            follows_link,
        });
    }

    fn open(&mut self, path: PathBuf, flags: i32) {
        let has = |flag| flags & flag == flag;
        let follows_link = !has(libc::O_NOFOLLOW);
        if has(libc::O_PATH) {
            self.touch(path, Effect::Examine, follows_link);
        } else if flags & WRITING == 0 {
            self.touch(path, Effect::Read, follows_link);
        } else if has(libc::O_CREAT | libc::O_EXCL) {
            self.touch(path, Effect::Create, false);
        } else {
            if !has(libc::O_WRONLY) && !has(libc::O_TRUNC) && !has(libc::O_TMPFILE) {
                self.touch(path.clone(), Effect::Read, follows_link);
            }
            self.touch(path, Effect::Write, follows_link);
        }
    }

    fn name_anew(&mut self, old: PathBuf, on_old: Effect, new: PathBuf, on_new: Effect) {
        self.alias = Some((new.clone(), old.clone()));
        self.touch(old, on_old, false);
        self.touch(new, on_new, false);
    }
}

/// The program that a script's first line names, which the kernel opens with no call.
fn interpreter_of(script: &Path) -> Option<PathBuf> {
    let (mut file, mut start) = (
        script.is_file().then(|| fs::File::open(script))?.ok()?,
        [0; 256],
    );
    let length = io::Read::read(&mut file, &mut start).ok()?;
    let line = start[..length].strip_prefix(b"#!")?.trim_ascii_start();
    let word = line.split(u8::is_ascii_whitespace).next()?;
    (!word.is_empty()).then(|| OsStr::from_bytes(word).into())
}

struct Caller {
    thread: u32,
    arguments: [u64; 6],
}

impl Caller {
    fn attempt(&self, call: Call) -> io::Result<Attempt> {
        let (mut attempt, arguments) = (Attempt::default(), self.arguments);
        match call {
            Call::Look(name, Effect::Execute) => {
                let program = self.path(name)?;
                let interpreter = interpreter_of(&program);
                attempt.touch(program, Effect::Execute, true);
                if let Some(interpreter) = interpreter {
                    attempt.touch(
                        self.joined(libc::AT_FDCWD, interpreter)?,
                        Effect::Read,
                        true,
                    );
                }
            }
            Call::Look(name, effect) => attempt.touch(self.path(name)?, effect, true),
            Call::Status(_) => attempt.touch(self.path(Name::At(0))?, Effect::Examine, true),
            Call::Control => attempt.touch(self.path(Name::Descriptor)?, Effect::Alter, false),
            Call::Change(name, effect, links) => {
                let follows_link = match links {
                    Links::Followed => true,
                    Links::Kept => false,
                    Links::Flagged(at) => arguments[at] as i32 & libc::AT_SYMLINK_NOFOLLOW == 0,
                };
                attempt.touch(self.path(name)?, effect, follows_link);
            }
            Call::Open(name, flags) => attempt.open(self.path(name)?, arguments[flags] as i32),
            Call::OpenHow => attempt.open(self.path(Name::At(0))?, self.word(arguments[2])? as i32),
            Call::Rename(old, new, flags) => {
                let (old, new) = (self.path(old)?, self.path(new)?);
                attempt.name_anew(old, Effect::Remove, new, Effect::Replace);
                attempt.rename_flags = Some(flags.map_or(0, |at| arguments[at] as u32));
            }
            Call::HardLink(old, new) => {
                let (old, new) = (self.path(old)?, self.path(new)?);
                attempt.name_anew(old, Effect::Examine, new, Effect::Create);
            }
            Call::SymbolicLink(name) => {
                let link = self.path(name)?;
                attempt.alias = Some((link.clone(), link.with_file_name(self.text(arguments[0])?)));
                attempt.touch(link, Effect::Create, false);
            }
            Call::Bind => {
                attempt.uses_socket = true;
                if let Some(path) = self.socket_path(1)? {
                    attempt.touch(path, Effect::Create, false);
                }
            }
            Call::Reach(address) => match self.socket_path(address)? {
                // The C library tries the sockets of several servers that few systems run.
                Some(path) if !path.exists() => attempt.touch(path, Effect::Examine, true),
                _ => attempt.uses_socket = true,
            },
            Call::Send => attempt.uses_socket = self.word(arguments[1])? != 0,
            Call::Listen => attempt.uses_socket = true,
            Call::Signal => attempt.signalled = Some(arguments[0] as i32),
            Call::Filter => attempt.wants_listener = true,
            Call::Opaque => return Err(io::ErrorKind::Unsupported.into()),
        }
        Ok(attempt)
    }

    fn path(&self, name: Name) -> io::Result<PathBuf> {
        let (directory, address) = match name {
            Name::Path(index) => (libc::AT_FDCWD, self.arguments[index]),
            Name::At(index) => (self.arguments[index] as i32, self.arguments[index + 1]),
            Name::Descriptor => (self.arguments[0] as i32, 0),
        };
        match address {
            0 => self.joined(directory, PathBuf::new()),
            _ => self.joined(directory, self.text(address)?),
        }
    }

    fn joined(&self, directory: i32, path: PathBuf) -> io::Result<PathBuf> {
        let base = match directory {
            _ if path.is_absolute() => return Ok(self.through_descriptor(&path).unwrap_or(path)),
            libc::AT_FDCWD if path.as_os_str().is_empty() => {
                return Err(io::Error::from_raw_os_error(libc::ENOENT));
            }
            libc::AT_FDCWD => format!("/proc/{}/cwd", self.thread),
            _ => format!("/proc/{}/fd/{directory}", self.thread),
        };
        match path.as_os_str().is_empty() {
            true => fs::read_link(base),
            false => Ok(fs::read_link(base)?.join(path)),
        }
    }

    /// The C library changes a file that it has opened by way of `/proc/self/fd`, which to any other
    /// process means something else.
    fn through_descriptor(&self, path: &Path) -> Option<PathBuf> {
        let rest = path
            .as_os_str()
            .as_bytes()
            .strip_prefix(b"/proc/self/fd/")?;
        let mut rest = Path::new(OsStr::from_bytes(rest)).iter();
        let descriptor = rest.next()?.to_str()?.parse().ok()?;
        let path = self.joined(descriptor, rest.collect()).ok();
        path.filter(|path| path.is_absolute())
    }

    /// The file that an address names, if any. The next argument is its length.
    fn socket_path(&self, index: usize) -> io::Result<Option<PathBuf>> {
        let mut address = [0; size_of::<libc::sockaddr_un>()];
        let length = address.len().min(self.arguments[index + 1] as u32 as usize);
        self.read(self.arguments[index], &mut address[..length])?;
        let (family, rest) = address.split_at(size_of::<libc::sa_family_t>());
        let path = &rest[..memchr::memchr(0, rest).unwrap_or(rest.len())];
        let is_file = family == (libc::AF_UNIX as u16).to_ne_bytes() && !path.is_empty();
        let path = is_file.then(|| self.joined(libc::AT_FDCWD, OsStr::from_bytes(path).into()));
        path.transpose()
    }

    fn text(&self, address: u64) -> io::Result<PathBuf> {
        const PAGE: usize = 4096;
        let (mut text, mut piece) = (Vec::new(), [0; 256]);
        while text.len() < libc::PATH_MAX as usize {
            // The next page need not exist.
            let at = address.wrapping_add(text.len() as u64);
            let length = piece.len().min(PAGE - at as usize % PAGE);
            self.read(at, &mut piece[..length])?;
            let end = memchr::memchr(0, &piece[..length]);
            text.extend_from_slice(&piece[..end.unwrap_or(length)]);
            if end.is_some() {
                return Ok(OsString::from_vec(text).into());
            }
        }
        Err(io::Error::from_raw_os_error(libc::ENAMETOOLONG))
    }

    fn word(&self, address: u64) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.read(address, &mut bytes)?;
        Ok(u64::from_ne_bytes(bytes))
    }

    fn read(&self, address: u64, bytes: &mut [u8]) -> io::Result<()> {
        let iov_len = bytes.len();
        let [local, remote] = [bytes.as_mut_ptr().cast(), address as *mut libc::c_void]
            .map(|iov_base| libc::iovec { iov_base, iov_len });
        // SAFETY: it writes only to `bytes`, and no more than their length.
        match unsafe { libc::process_vm_readv(self.thread as i32, &local, 1, &remote, 1, 0) } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}
