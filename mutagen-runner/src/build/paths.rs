//! The places at which one build knows the workspace.

use serde::{Deserialize, Serialize};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

#[derive(Clone, Default, Hash, Serialize, Deserialize)]
pub struct Paths {
    /// The real workspace, with no link in its path, and as cargo spells it.
    pub real: PathBuf,
    pub spelled: PathBuf,
    /// Its snapshot, and the copy of that in which rustc finds the mutants.
    pub snapshot: PathBuf,
    pub mutated: PathBuf,
    /// Where tests find it, and their `CARGO_TARGET_TMPDIR`.
    pub tested: PathBuf,
    pub target_tmp: PathBuf,
    /// Directories of built files, which are where they are for everyone.
    pub built: Vec<PathBuf>,
}

impl Paths {
    /// The path from the root, of something that cargo names in the workspace or in the tests' copy.
    pub fn inside(&self, path: &Path) -> Option<PathBuf> {
        let path = crate::system::files::canonical(path).ok()?;
        let rest = [&self.tested, &self.real]
            .into_iter()
            .find_map(|root| path.strip_prefix(root).ok());
        rest.map(Path::to_owned)
    }

    /// The text without the places that change when the checkout moves.
    pub fn portable(&self, text: &str) -> String {
        let places = self.built.iter().rev().chain([&self.real, &self.spelled]);
        places.fold(text.to_owned(), |text, it| {
            text.replace(&*it.to_string_lossy(), "")
        })
    }

    /// Points a path among the workspace's own files into the tests' workspace, and leaves all else
    /// alone. The rest of the text is kept as it is, since code may append to it.
    pub fn for_tests(&self, value: &OsStr) -> OsString {
        let rest_after = |root: &PathBuf| {
            let rest = value.to_str()?.strip_prefix(root.to_str()?)?;
            (rest.is_empty() || rest.starts_with(std::path::is_separator)).then_some(rest)
        };
        let is_built = self
            .built
            .iter()
            .any(|built| Path::new(value).starts_with(built));
        match [&self.real, &self.spelled].into_iter().find_map(rest_after) {
            Some(rest) if !is_built => [self.tested.as_os_str(), rest.as_ref()]
                .into_iter()
                .collect(),
            _ => value.to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_workspaces_own_files_move_and_a_final_separator_stays() {
        let paths = Paths {
            real: "/real".into(),
            spelled: "/link".into(),
            tested: "/copy".into(),
            built: vec!["/real/target".into()],
            ..Paths::default()
        };
        for (value, expected) in [
            ("/real", "/copy"),
            ("/link/", "/copy/"),
            ("/real/a/b", "/copy/a/b"),
            ("/really", "/really"),
            ("/real/target/x", "/real/target/x"),
        ] {
            assert_eq!(paths.for_tests(value.as_ref()), expected);
        }
    }
}
