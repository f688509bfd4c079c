//! A file of entries that is only ever added to, so that a run which is killed loses at most one.

use crate::model::error::{Context, Result};
use crate::system::digest::{OF_RUNNER, digest};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

/// Each entry follows its length and its seal.
pub struct Journal {
    path: PathBuf,
    file: File,
}

impl Journal {
    pub fn open<T: DeserializeOwned>(path: &Path) -> Result<(Journal, Vec<T>)> {
        let mut options = File::options();
        let file = options.read(true).append(true).create(true).open(path);
        let (mut file, mut bytes) = (file.cannot("open", path)?, Vec::new());
        file.read_to_end(&mut bytes).cannot("read", path)?;
        let (entries, length) = parse(&bytes);
        if length < bytes.len() {
            let whole = File::options().write(true).open(path);
            whole
                .and_then(|it| it.set_len(length as u64))
                .cannot("write", path)?;
        }
        let path = path.to_owned();
        Ok((Journal { path, file }, entries))
    }

    pub fn emptied(self) -> Result<Journal> {
        let Journal { path, file } = self;
        drop(file);
        crate::system::files::remove(&path).cannot("remove", &path)?;
        Ok(Journal::open::<()>(&path)?.0)
    }

    pub fn add(&mut self, entry: &impl Serialize) -> Result<()> {
        let bytes = sealed(entry).cannot("write", &self.path)?;
        self.file.write_all(&bytes).cannot("write", &self.path)
    }
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Vec<T> {
    parse(&std::fs::read(path).unwrap_or_default()).0
}

/// Makes the file hold these entries, in one step.
pub fn write(path: &Path, entries: &[impl Serialize]) -> Result<()> {
    let entries: Result<Vec<_>, _> = entries.iter().map(sealed).collect();
    crate::system::files::write_atomically(path, entries.cannot("write", path)?.concat())
}

/// The entries, and how many bytes they take. A later entry may correct an earlier, so nothing can be
/// trusted in a file with a damaged one. A last entry that was never finished is no damage.
fn parse<T: DeserializeOwned>(bytes: &[u8]) -> (Vec<T>, usize) {
    let (mut entries, mut rest) = (Vec::new(), bytes);
    while let Ok(((seal, body), later)) = postcard::take_from_bytes::<(u64, &[u8])>(rest) {
        match (seal == seal_of(body)).then(|| postcard::from_bytes(body)) {
            Some(Ok(entry)) => entries.push(entry),
            _ => return (Vec::new(), 0),
        }
        rest = later;
    }
    (entries, bytes.len() - rest.len())
}

fn sealed(entry: &impl Serialize) -> postcard::Result<Vec<u8>> {
    let body = postcard::to_stdvec(entry)?;
    Ok([postcard::to_stdvec(&(seal_of(&body), body.len()))?, body].concat())
}

/// Another version of the runner may mean something else by the same bytes.
fn seal_of(body: &[u8]) -> u64 {
    digest((OF_RUNNER, body))
}
