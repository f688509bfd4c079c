//! Notices changes in directories, at the cost of one system call.

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;

pub struct Watch(OwnedFd);

impl Watch {
    pub fn new() -> io::Result<Watch> {
        Ok(Watch(inotify::init(
            CreateFlags::CLOEXEC | CreateFlags::NONBLOCK,
        )?))
    }

    pub fn add(&self, directory: &Path) -> io::Result<()> {
        let reads = WatchFlags::ACCESS | WatchFlags::OPEN | WatchFlags::CLOSE_NOWRITE;
        inotify::add_watch(&self.0, directory, WatchFlags::ALL_EVENTS - reads)?;
        Ok(())
    }

    /// Whether anything has changed since the last call.
    pub fn take_changes(&self) -> bool {
        let mut events = [0; 4096];
        std::iter::from_fn(|| rustix::io::read(&self.0, &mut events).ok()).count() > 0
    }
}
