//! What only Linux offers: confining writes, seeing a deadlock, and hearing of changes at once.

use crate::sandbox::protocol::Confinement;
use std::io;
use std::path::{Path, PathBuf};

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
