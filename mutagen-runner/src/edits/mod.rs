//! The mutants that a user supplies: a [`patch`], a replacement at a [`place`], or a commit to
//! [`revert`]. Making one only reads the workspace.

pub mod patch;
pub mod place;
pub mod revert;

use crate::model::error::{Context, Result, fault};
use crate::sandbox::snapshot::Snapshot;
use crate::sandbox::survey::{self, Entry, Stat};
use crate::system::files;
use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// One mutant.
#[derive(Debug, Default)]
pub struct Edit {
    /// By their path from the workspace root.
    pub files: BTreeMap<String, Versions>,
    /// The other files that its commit changed.
    pub left_out: Vec<String>,
}

/// `None` where there is no such file.
#[derive(Debug, PartialEq)]
pub struct Versions {
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Edit {
    /// A file's text with the edit so far, as [`plain`] gives it.
    fn text(&self, root: &Path, file: &str) -> Result<Option<String>> {
        let text = match self.files.get(file) {
            Some(versions) => versions.after.clone(),
            None => read(root, file)?,
        };
        Ok(text.as_deref().map(plain))
    }

    /// Takes a plain text, and gives it the file's own line endings and byte-order mark.
    fn set(&mut self, root: &Path, file: &str, mut after: Option<String>) -> Result<()> {
        let before = read(root, file)?;
        if before.as_deref().map(plain) == after {
            self.files.remove(file);
            return Ok(());
        }
        if let (Some(before), Some(after)) = (&before, &mut after) {
            if 2 * before.matches("\r\n").count() > before.matches('\n').count() {
                *after = after.replace('\n', "\r\n");
            }
            if before.starts_with(BYTE_ORDER_MARK) {
                after.insert(0, BYTE_ORDER_MARK);
            }
        }
        (self.files).insert(file.to_owned(), Versions { before, after });
        Ok(())
    }
}

/// `None` if there is no such file.
pub fn read(root: &Path, file: &str) -> Result<Option<String>> {
    match fs::read_to_string(root.join(file)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        text => text.map(Some).cannot("read", file),
    }
}

/// Without what checkouts and editors add.
fn plain(text: &str) -> String {
    let text = text.trim_start_matches(BYTE_ORDER_MARK);
    text.replace("\r\n", "\n")
}

/// A path from the workspace root with no link in it, unless it leads outside. It need not exist.
fn within(root: &Path, path: &Path) -> Option<String> {
    let path = crate::sandbox::normal(path);
    let real = path.ancestors().find_map(|it| {
        let rest = path.strip_prefix(it).ok()?;
        Some(files::joined(&files::canonical(it).ok()?, rest))
    });
    let name = real?.strip_prefix(root).ok()?.to_str()?.to_owned();
    Some(name.replace(std::path::MAIN_SEPARATOR, "/"))
}

/// Gives a file of the snapshot this content and the present time, or with `None` removes it. The
/// next snapshot undoes that, however this run ends.
pub fn lay_over(snapshot: &mut Snapshot, file: &str, content: Option<&[u8]>) -> Result<()> {
    let (path, copy) = (Path::new(file), snapshot.root().join(file));
    let is_link = |it: &&Path| matches!(snapshot.manifest.get(*it), Some(Entry::Link(_)));
    if let Some(link) = path.ancestors().skip(1).find(is_link) {
        let link = link.display();
        return Err(fault!(
            "cannot change {file}: {link} is a link, or bulky data that git ignores"
        ));
    }
    let is_file = matches!(snapshot.manifest.get(path), Some(Entry::File(..)));
    if is_file && content.is_some() && fs::read(&copy).ok().as_deref() == content {
        return Ok(());
    }
    let permissions = copy.metadata().map(|it| it.permissions());
    files::remove(&copy).cannot("remove", &copy)?;
    snapshot.manifest.retain(|it, _| !it.starts_with(path));
    if let Some(content) = content {
        let write = || {
            fs::create_dir_all(copy.with_file_name(""))?;
            fs::write(&copy, content)?;
            if let (Ok(permissions), true) = (permissions, is_file) {
                fs::set_permissions(&copy, permissions)?;
            }
            copy.metadata()
        };
        let stat = Stat::of(&write().cannot("write", &copy)?);
        survey::insert(&mut snapshot.manifest, file.into(), Entry::File(copy, stat));
    }
    Ok(())
}

#[cfg(test)]
fn example(files: &[(&str, &str)]) -> (std::path::PathBuf, tempfile::TempDir) {
    let (_, directory) = crate::index::Index::example(files);
    (files::canonical(&directory).unwrap(), directory)
}
