//! The file that events go to.

use crate::primitive::Value;
use crate::protocol::{Event, LOG_FAILURE, LOG_HEADER, LOG_MARK, LOG_ROOM};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed};

pub struct Log {
    path: OsString,
    file: File,
    identity: Option<(u64, u64)>,
    shared: Option<&'static Shared>,
}

/// The start of the runner's log. What is put there outlives a process however that ends.
#[repr(C)]
struct Shared {
    mark: AtomicU32,
    taken: AtomicU32,
    room: [AtomicU8; LOG_ROOM],
}

const _: () = assert!(size_of::<Shared>() == LOG_HEADER + LOG_ROOM);

impl Shared {
    #[cfg(all(
        any(target_os = "linux", target_os = "macos"),
        target_pointer_width = "64"
    ))]
    fn map(file: &File) -> Option<&'static Shared> {
        use std::ffi::c_void;
        unsafe extern "C" {
            fn mmap(
                at: *mut c_void,
                length: usize,
                rights: i32,
                flags: i32,
                file: i32,
                offset: i64,
            ) -> *mut c_void;
        }
        const READ_AND_WRITE: i32 = 3;
        const SHARED: i32 = 1;
        let (length, descriptor) = (size_of::<Shared>(), std::os::fd::AsRawFd::as_raw_fd(file));
        file.metadata()
            .ok()
            .filter(|found| found.len() >= length as u64)?;
        // SAFETY: it makes a new mapping, where nothing was.
        let start = unsafe {
            mmap(
                std::ptr::null_mut(),
                length,
                READ_AND_WRITE,
                SHARED,
                descriptor,
                0,
            )
        };
        // SAFETY: the mapping is aligned, is never undone, and holds only atomics, for which any bytes will do.
        (start as isize != -1).then(|| unsafe { &*start.cast::<Shared>() })
    }

    #[cfg(not(all(
        any(target_os = "linux", target_os = "macos"),
        target_pointer_width = "64"
    )))]
    fn map(_: &File) -> Option<&'static Shared> {
        None
    }

    /// Says whether there was room.
    fn add(&self, line: &[u8]) -> bool {
        let fits = |taken: usize| taken + line.len() <= LOG_ROOM;
        // The first test keeps the count from wrapping.
        if !fits(self.taken.load(Relaxed) as usize) {
            return false;
        }
        let start = self.taken.fetch_add(line.len() as u32, Relaxed) as usize;
        if fits(start) {
            let place = self.room[start..].as_ptr() as *mut u8;
            // SAFETY: the line fits, the bytes are in cells, and nobody else has taken these.
            unsafe { place.copy_from_nonoverlapping(line.as_ptr(), line.len()) };
        }
        fits(start)
    }
}

impl Log {
    pub fn open(path: OsString) -> Log {
        let file = open(&path).unwrap_or_else(give_up);
        let identity = identity(&file);
        let is_marked = |shared: &&Shared| shared.mark.load(Relaxed).to_ne_bytes() == LOG_MARK;
        let log = Log {
            shared: Shared::map(&file).filter(is_marked),
            path,
            file,
            identity,
        };
        log.add(Event::Started);
        log
    }

    /// Threads and child processes share the file, so each line is placed in one step. It never
    /// allocates.
    pub fn add(&self, event: Event<'_, Value>) {
        let mut buffer = io::Cursor::new([0; 160]);
        writeln!(buffer, "{event}").unwrap_or_else(give_up);
        let line = &buffer.get_ref()[..buffer.position() as usize];
        if self.shared.is_some_and(|shared| shared.add(line)) {
            return;
        }
        // A daemon closes every descriptor, and the number may since have gone to another file.
        let written = match identity(&self.file) == self.identity {
            true => (&self.file).write_all(line),
            false => open(&self.path).and_then(|mut file| file.write_all(line)),
        };
        written.unwrap_or_else(give_up);
    }
}

fn open(path: &OsString) -> io::Result<File> {
    File::options().read(true).append(true).open(path)
}

#[cfg(unix)]
fn identity(file: &File) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    file.metadata().ok().map(|found| (found.dev(), found.ino()))
}

#[cfg(not(unix))]
fn identity(_: &File) -> Option<(u64, u64)> {
    None
}

/// A lost event would be a false verdict, and a failed test is only a fault.
fn give_up<T>(error: io::Error) -> T {
    let _ = writeln!(io::stderr(), "{LOG_FAILURE}: {error}");
    std::process::abort()
}
