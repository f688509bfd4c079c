//! What any system can do: no memory cap, no confinement, and no ending of a process that has left
//! its group.

use crate::sandbox::protocol::Confinement;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

pub fn prepare_supervisor(command: &mut Command, _: &Confinement) {
    lead_group(command);
}

fn lead_group(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command
}

pub fn become_supervisor() {}

pub fn lift_memory_cap() {}

pub struct Confined;

impl Confined {
    pub fn enter(confinement: &Confinement) -> io::Result<Confined> {
        match confinement {
            Confinement::Mounts { .. } => Err(io::ErrorKind::Unsupported.into()),
            _ => Ok(Confined),
        }
    }

    pub fn is_enforced(&self) -> bool {
        false
    }

    pub fn take_refused(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    pub fn reset(&mut self) -> io::Result<bool> {
        Ok(false)
    }
}

pub struct Group(u32);

#[derive(PartialEq)]
pub enum Sleepers {}

impl Group {
    pub fn spawn(mut command: Command, _: Option<u64>) -> io::Result<(Group, Child)> {
        let leader = lead_group(&mut command).spawn()?;
        Ok((Group(leader.id()), leader))
    }

    pub fn end(&self) {
        let (program, arguments) = match cfg!(windows) {
            true => (
                "taskkill",
                ["/T", "/F", "/PID", &self.0.to_string()].map(String::from),
            ),
            false => (
                "kill",
                ["-s", "KILL", "--", &format!("-{}", self.0)].map(String::from),
            ),
        };
        _ = Command::new(program)
            .args(arguments)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status();
    }

    pub fn end_orphans(&self) {}

    pub fn processor_time(&self) -> Duration {
        Duration::ZERO
    }

    pub fn sleepers(&self) -> Option<Sleepers> {
        None
    }
}

pub fn wait_for(mut leader: Child) -> ExitStatus {
    leader.wait().expect("only this thread waits for it")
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
