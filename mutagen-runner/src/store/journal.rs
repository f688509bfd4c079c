//! A file of entries that is only ever added to, so that a run which is killed loses at most one.

use crate::model::error::{Context, Result};
use crate::system::digest::digest;
use crate::system::files::write_atomically;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

/// Each line is a digest and an entry.
pub struct Journal {
    path: PathBuf,
    file: File,
}

/// A later entry may correct an earlier, so nothing can be trusted in a file with a damaged line.
/// A last line that was never finished is no damage.
pub fn read<T: DeserializeOwned>(path: &Path) -> Vec<T> {
    let bytes = fs::read(path).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let entry = |line: &str| {
        let (_, entry) = line.trim_end().split_once(' ')?;
        (sealed(entry) == line).then(|| serde_json::from_str(entry).ok())?
    };
    let finished = text
        .split_inclusive('\n')
        .filter(|line| line.ends_with('\n'));
    finished
        .map(entry)
        .collect::<Option<_>>()
        .unwrap_or_default()
}

impl Journal {
    /// Makes the file hold these entries.
    pub fn start(path: PathBuf, entries: impl Iterator<Item = impl Serialize>) -> Result<Journal> {
        let lines = entries.map(|entry| serde_json::to_string(&entry).map(|entry| sealed(&entry)));
        write_atomically(
            &path,
            lines
                .collect::<Result<String, _>>()
                .cannot("write", &path)?,
        )?;
        let file = File::options()
            .append(true)
            .open(&path)
            .cannot("write", &path)?;
        Ok(Journal { path, file })
    }

    pub fn add(&mut self, entry: &impl Serialize) -> Result<()> {
        let line = sealed(&serde_json::to_string(entry).cannot("write", &self.path)?);
        self.file
            .write_all(line.as_bytes())
            .cannot("write", &self.path)
    }
}

fn sealed(entry: &str) -> String {
    format!("{:016x} {entry}\n", digest(entry))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unfinished_line_costs_itself_and_a_damaged_one_costs_all() {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().join("journal");
        Journal::start(path.clone(), ["one"].iter())
            .unwrap()
            .add(&"two")
            .unwrap();
        assert_eq!(read::<String>(&path), ["one", "two"]);
        let text = fs::read_to_string(&path).unwrap();
        fs::write(&path, &text[..text.len() - 3]).unwrap();
        assert_eq!(read::<String>(&path), ["one"]);
        fs::write(&path, text.replace("two", "too")).unwrap();
        assert_eq!(read::<String>(&path), [""; 0]);
    }
}
