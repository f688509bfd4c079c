//! A mutant that is given as a unified diff.

use super::{Edit, plain, within};
use crate::model::error::{Result, fault};
use diffy::patch_set::{FileOperation, FilePatch, ParseOptions, PatchSet};
use std::path::{Path, PathBuf};

/// The diff's paths may start at the repository's root, the workspace's, or the working directory, `here`.
pub fn edit(root: &Path, here: &Path, diff: &str) -> Result<Edit> {
    let diff = plain(diff);
    let count = |start| diff.lines().filter(|it| it.starts_with(start)).count();
    let options = match count("diff --git ") {
        0 if count("+++ ") == 0 => {
            return Err(fault!(
                "it is not a unified diff: make one with `git diff --color=never` or `diff -u`"
            ));
        }
        0 => ParseOptions::unidiff(),
        _ => ParseOptions::gitdiff(),
    };
    let repository = root.ancestors().find(|it| it.join(".git").exists());
    let paths = Paths {
        root,
        bases: [repository.unwrap_or(root), root, here],
    };
    let (mut edit, mut hunks) = (Edit::default(), 0);
    for file in PatchSet::parse(&diff, options) {
        let file = file.map_err(|cause| fault!("the diff is damaged: {cause}"))?;
        hunks += apply(&file, &paths, &mut edit)?;
    }
    // The parser passes over what it does not know.
    if hunks < count("@@ -") {
        return Err(fault!(
            "the diff is damaged: one of its hunks follows neither a file's names nor a whole hunk"
        ));
    }
    Ok(edit)
}

/// Gives the number of its hunks.
fn apply(file: &FilePatch<str>, paths: &Paths, edit: &mut Edit) -> Result<usize> {
    let root = paths.root;
    let (from, to) = match file.operation() {
        FileOperation::Create(name) => (None, Some(paths.new_file(name)?)),
        FileOperation::Delete(name) => (Some(paths.old_file(&[name], edit)?), None),
        FileOperation::Modify { original, modified } => {
            let name = paths.old_file(&[original, modified], edit)?;
            (Some(name.clone()), Some(name))
        }
        FileOperation::Rename { from, to } | FileOperation::Copy { from, to } => {
            let from = paths.old_file(&[from], edit)?;
            (Some(from), Some(paths.new_file(to)?))
        }
    };
    let name = from.as_ref().or(to.as_ref()).expect("it has a side");
    let Some(patch) = file.patch().as_text() else {
        return Err(fault!("the diff of {name} is binary"));
    };
    let text = edit.text(root, name)?.unwrap_or_default();
    let edited = diffy::apply(&text, patch).map_err(|cause| {
        let hint = match diffy::apply(&text, &patch.reverse()) {
            Ok(_) => ". It seems that the file has the edit already",
            Err(_) => "",
        };
        fault!("the diff does not match {name}: {cause}{hint}")
    })?;
    if let Some(from) = from.as_ref().filter(|_| !file.operation().is_copy()) {
        edit.set(root, from, None)?;
    }
    if let Some(to) = &to {
        edit.set(root, to, Some(edited))?;
    }
    Ok(patch.hunks().len())
}

struct Paths<'a> {
    root: &'a Path,
    bases: [&'a Path; 3],
}

impl Paths<'_> {
    /// The files of the workspace that a name may mean, with or without a prefix such as git's.
    fn readings(&self, name: &str) -> impl Iterator<Item = String> {
        let whole = PathBuf::from(name.trim_end());
        let rest = whole.is_relative().then(|| whole.iter().skip(1).collect());
        let mut names = Vec::from_iter([whole].into_iter().chain(rest));
        if name.starts_with("a/") || name.starts_with("b/") {
            names.reverse();
        }
        let paths = (names.into_iter()).flat_map(|name| self.bases.map(|it| it.join(&name)));
        paths.filter_map(|it| within(self.root, &it).filter(|it| !it.is_empty()))
    }

    /// Of two names, such as `a.rs` and `a.rs.orig`, the shorter is the file's own.
    fn old_file(&self, names: &[&str], edit: &Edit) -> Result<String> {
        let mut names = names.to_vec();
        names.sort_by_key(|it| it.len());
        let exists = |it: &String| self.root.join(it).is_file() || edit.files.contains_key(it);
        let found = names.iter().find_map(|it| self.readings(it).find(exists));
        found.ok_or_else(|| fault!("the workspace has no file {}", names[0]))
    }

    /// The reading that needs the fewest new directories.
    fn new_file(&self, name: &str) -> Result<String> {
        let missing = |it: &String| {
            let path = self.root.join(it);
            path.ancestors().take_while(|it| !it.exists()).count()
        };
        match self.readings(name).min_by_key(missing) {
            Some(file) if missing(&file) > 0 => Ok(file),
            Some(file) => Err(fault!("the diff creates {file}, which exists")),
            None => Err(fault!("{name} is outside the workspace")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HUNK: &str = "@@ -1,2 +1,2 @@\n one\n-two\n+three\n";

    /// Each file with its new text, or the error.
    fn applied(diff: &str) -> String {
        let files = [
            (".git/HEAD", ""),
            ("sub/src/a.rs", "one\r\ntwo\r\n"),
            ("b.rs", "one\ntwo\n"),
        ];
        let (top, _directory) = super::super::example(&files);
        let root = top.join("sub");
        match edit(&root, &root.join("src"), diff) {
            Ok(edit) => (edit.files.iter())
                .map(|(file, it)| format!("{file}={}", it.after.as_deref().unwrap_or("gone ")))
                .collect(),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn a_file_is_found_however_the_diff_names_it() {
        for head in [
            "diff --git a/sub/src/a.rs b/sub/src/a.rs\n--- a/sub/src/a.rs\n+++ b/sub/src/a.rs\n",
            "--- a/src/a.rs\n+++ b/src/a.rs\n",
            "\u{feff}--- a.rs\t2020-01-01\r\n+++ /elsewhere/new.rs\t2020-01-01\r\n",
            "--- src/a.rs.orig\n+++ src/a.rs\n",
        ] {
            assert_eq!(
                applied(&format!("{head}{HUNK}")),
                "src/a.rs=one\r\nthree\r\n",
                "{head}"
            );
        }
    }

    #[test]
    fn files_can_be_made_and_removed() {
        let diff = "--- a/src/a.rs\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-one\n-two\n\
                    --- /dev/null\n+++ b/src/a/mod.rs\n@@ -0,0 +1 @@\n+one\n";
        assert_eq!(applied(diff), "src/a.rs=gone src/a/mod.rs=one\n");
    }

    #[test]
    fn a_diff_that_does_not_apply_says_why() {
        let head = "--- src/a.rs\n+++ src/a.rs\n";
        for (diff, why) in [
            ("two".to_owned(), "not a unified diff"),
            (
                format!("--- ../../b.rs\n+++ ../../b.rs\n{HUNK}"),
                "no file ../../b.rs",
            ),
            (
                format!("{head}@@ -1 +1 @@\n-six\n+ten\n"),
                "does not match src/a.rs",
            ),
            (
                format!("{head}@@ -1 +1 @@\n-six\n+one\n"),
                "has the edit already",
            ),
            (format!("{head}@@ -1,5 +1,5 @@\n-one\n+ten\n"), "damaged"),
            (format!("{head}{HUNK}stray\n{HUNK}"), "damaged"),
            (
                "--- /dev/null\n+++ src/a.rs\n@@ -0,0 +1 @@\n+x\n".into(),
                "which exists",
            ),
        ] {
            assert!(applied(&diff).contains(why), "{diff}: {}", applied(&diff));
        }
    }
}
