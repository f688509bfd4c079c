//! What any system can do: no memory cap, no confinement, and no ending of a process that has left its group.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

pub fn become_warden() {}

pub fn confine_writes(_: &[PathBuf]) -> bool {
    false
}

pub fn cap_memory(_: Option<u64>) {}

pub fn end_group(leader: u32) {
    let (program, arguments) = match cfg!(windows) {
        true => (
            "taskkill",
            ["/T", "/F", "/PID", &leader.to_string()].map(String::from),
        ),
        false => (
            "kill",
            ["-s", "KILL", "--", &format!("-{leader}")].map(String::from),
        ),
    };
    _ = Command::new(program)
        .args(arguments)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status();
}

pub fn end_orphans() {}

pub fn processor_time() -> Duration {
    Duration::ZERO
}

/// Never made, so the copy is compared with its manifest instead.
pub enum Watch {}

impl Watch {
    pub fn new() -> io::Result<Watch> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn add(&self, _: &Path) -> io::Result<()> {
        match *self {}
    }

    pub fn take_changes(&self) -> bool {
        match *self {}
    }
}
