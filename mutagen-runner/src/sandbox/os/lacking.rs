//! What only Linux offers: observing a command, seeing a deadlock, and hearing of changes at once.

use super::Group;
use crate::sandbox::protocol::{Confinement, Reply, Request};
use std::io;
use std::path::Path;
use std::process::{Child, Command};

/// The confinement of this whole process, and of the commands that it starts.
pub struct Confined;

impl Confined {
    pub fn enter(confinement: &Confinement) -> io::Result<Confined> {
        match confinement {
            Confinement::Mounts { .. } => Err(io::ErrorKind::Unsupported.into()),
            Confinement::Paths { files, builds } => {
                super::confine_writes(files, builds).map(|()| Confined)
            }
            Confinement::Anywhere => Ok(Confined),
        }
    }

    pub fn try_inside(&self, act: impl FnOnce()) -> io::Result<()> {
        act();
        Ok(())
    }

    pub fn prepare(&mut self, request: &Request) -> io::Result<bool> {
        Ok(request.stand_ins.is_empty())
    }

    pub fn spawn(&mut self, command: Command, request: &Request) -> io::Result<(Group, Child)> {
        Group::spawn(command, request.memory)
    }

    pub fn conclude(&mut self, _: &Request, reply: Reply) -> io::Result<Option<Reply>> {
        Ok(Some(reply))
    }
}

/// Never seen, so a deadlock lasts until the clock runs out.
#[derive(PartialEq)]
pub enum Sleepers {}

/// Never made, so the copy is compared with its manifest instead. These systems report a change
/// only some time after it, which may be after the next test has begun.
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

/// A thread reads all output here.
pub fn drain(_: &mut io::PipeReader) -> Option<Vec<u8>> {
    None
}
