//! What only Linux offers: confining writes, seeing a deadlock, and hearing of changes at once.

use super::Group;
use crate::sandbox::protocol::{Confinement, Reply, Request};
use std::io;
use std::path::Path;
use std::process::{Child, Command};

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

    pub fn spawn(&mut self, command: Command, request: &Request) -> io::Result<(Group, Child)> {
        Group::spawn(command, request.memory)
    }

    pub fn conclude(&mut self, _: &Request, _: &mut Reply) -> io::Result<()> {
        Ok(())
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
