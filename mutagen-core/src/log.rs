//! The file that events are appended to.

use crate::primitive::Value;
use crate::protocol::{Event, LOG_FAILURE};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};

pub struct Log {
    path: OsString,
    file: File,
    identity: Option<(u64, u64)>,
}

impl Log {
    pub fn open(path: OsString) -> Log {
        let file = open(&path).unwrap_or_else(give_up);
        let identity = identity(&file);
        let log = Log {
            path,
            file,
            identity,
        };
        log.add(Event::Started);
        log
    }

    /// Appends in one write, so that threads and child processes can share the file, and never
    /// allocates.
    pub fn add(&self, event: Event<'_, Value>) {
        let mut buffer = io::Cursor::new([0; 160]);
        writeln!(buffer, "{event}").unwrap_or_else(give_up);
        let line = &buffer.get_ref()[..buffer.position() as usize];
        // A daemon closes every descriptor, and the number may since have gone to another file.
        let written = match identity(&self.file) == self.identity {
            true => (&self.file).write_all(line),
            false => open(&self.path).and_then(|mut file| file.write_all(line)),
        };
        written.unwrap_or_else(give_up);
    }
}

fn open(path: &OsString) -> io::Result<File> {
    File::options().append(true).open(path)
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
