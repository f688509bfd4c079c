//! A mutant that is given as a unified diff.

use super::{Edit, plain, within};
use crate::model::error::{Result, fault};
use diffy::patch_set::{FileOperation, FilePatch, ParseOptions, PatchSet};
use diffy::{Line, Patch};
use std::cmp::Reverse;
use std::path::{Path, PathBuf};

/// The diff's paths may start at the repository's root, the workspace's, or the working directory, `here`.
pub fn edit(root: &Path, here: &Path, diff: &str) -> Result<Edit> {
    // A shell or an editor may have dropped the last line's end.
    let diff = plain(diff);
    let diff = format!("{}\n", diff.strip_suffix('\n').unwrap_or(&diff));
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
    let files: Result<Vec<_>, _> = PatchSet::parse(&diff, options).collect();
    let files = files.map_err(|cause| fault!("the diff is damaged: {cause}"))?;
    // The parser passes over what it does not know.
    let patches = files.iter().filter_map(|it| it.patch().as_text());
    if patches.map(|it| it.hunks().len()).sum::<usize>() < count("@@ -") {
        return Err(fault!(
            "the diff is damaged: one of its hunks follows neither a file's names nor a whole hunk"
        ));
    }

    // Each may have a `src/lib.rs`, so the one that counts is the first from which all of it applies.
    let repository = root.ancestors().find(|it| it.join(".git").exists());
    let mut bases = [repository.unwrap_or(root), root, here];
    if count("diff --git ") == 0 {
        bases.reverse();
    }
    let attempts = bases.map(|base| {
        let (paths, mut edit) = (Paths { root, base }, Edit::default());
        let applied = files.iter().try_for_each(|it| apply(it, &paths, &mut edit));
        let has_file = |it: &&FilePatch<str>| paths.old_file(&old_names(it), &edit).is_ok();
        let found = files.iter().filter(has_file).count();
        (applied.map(|()| edit), found)
    });
    let best = (attempts.into_iter()).min_by_key(|(edit, found)| (edit.is_err(), Reverse(*found)));
    best.expect("there are three").0
}

/// What the diff calls a file before the edit.
fn old_names<'a>(file: &'a FilePatch<str>) -> Vec<&'a str> {
    match file.operation() {
        FileOperation::Create(_) => Vec::new(),
        FileOperation::Modify { original, modified } => vec![original, modified],
        FileOperation::Delete(from)
        | FileOperation::Rename { from, .. }
        | FileOperation::Copy { from, .. } => vec![from],
    }
}

fn apply(file: &FilePatch<str>, paths: &Paths, edit: &mut Edit) -> Result<()> {
    let (root, patch) = (paths.root, file.patch().as_text());
    let old = paths.old_file(&old_names(file), edit);
    // `diff -N` shows a new file as one that was empty.
    let was_empty = |it: &Patch<str>| it.hunks().iter().map(|it| it.old_range().end()).eq([0]);
    let (from, to) = match file.operation() {
        FileOperation::Create(name) => (None, Some(paths.new_file(name)?)),
        FileOperation::Modify { modified, .. } if old.is_err() && patch.is_some_and(was_empty) => {
            (None, Some(paths.new_file(modified)?))
        }
        FileOperation::Delete(_) => (Some(old?), None),
        FileOperation::Modify { .. } => old.map(|it| (Some(it.clone()), Some(it)))?,
        FileOperation::Rename { to, .. } | FileOperation::Copy { to, .. } => {
            (Some(old?), Some(paths.new_file(to)?))
        }
    };
    let name = from.as_ref().or(to.as_ref()).expect("it has a side");
    let patch = patch.ok_or_else(|| fault!("the diff of {name} is binary"))?;
    let text = edit.text(root, name)?.unwrap_or_default();
    let edited = patched(&text, patch).map_err(|line| {
        let hint = match patched(&text, &patch.reverse()) {
            Ok(_) => ". It seems that the file has the edit already",
            Err(_) => "",
        };
        fault!("the diff does not match {name} near line {line}{hint}")
    })?;
    if let Some(from) = from.as_ref().filter(|_| !file.operation().is_copy()) {
        edit.set(root, from, None)?;
    }
    to.map_or(Ok(()), |to| edit.set(root, &to, Some(edited)))
}

/// Puts each hunk at the match that is nearest to its old line, or gives that line. `diffy::apply`
/// goes by the new line, which is wrong for a deletion, and for a hunk cut from a larger diff.
fn patched(text: &str, patch: &Patch<str>) -> Result<String, usize> {
    let (mut lines, mut shift) = (Vec::from_iter(text.split_inclusive('\n')), 0);
    for hunk in patch.hunks() {
        let (mut old, mut new) = (Vec::new(), Vec::new());
        for line in hunk.lines() {
            let (Line::Context(text) | Line::Delete(text) | Line::Insert(text)) = *line;
            old.extend((!matches!(line, Line::Insert(_))).then_some(text));
            new.extend((!matches!(line, Line::Delete(_))).then_some(text));
        }
        // An empty range has the number of the line before it.
        let line = hunk.old_range().start();
        let start = line.saturating_sub(usize::from(!old.is_empty()));
        let matches = (0..=lines.len()).filter(|&at| lines[at..].starts_with(&old));
        let at = matches.min_by_key(|at| at.abs_diff(start.saturating_add_signed(shift)));
        let at = at.ok_or(line)?;
        shift =
            ((at + new.len()) as isize).saturating_sub_unsigned(start.saturating_add(old.len()));
        lines.splice(at..at + old.len(), new);
    }
    Ok(lines.concat())
}

struct Paths<'a> {
    root: &'a Path,
    /// Where the diff's paths start.
    base: &'a Path,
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
        let paths = names.into_iter().map(|name| self.base.join(name));
        paths.filter_map(|it| within(self.root, &it).filter(|it| !it.is_empty()))
    }

    /// Of two names, such as `a.rs` and `a.rs.orig`, the shorter is the file's own.
    fn old_file(&self, names: &[&str], edit: &Edit) -> Result<String> {
        let mut names = names.to_vec();
        names.sort_by_key(|it| it.len());
        let exists = |it: &String| self.root.join(it).is_file() || edit.files.contains_key(it);
        let found = names.iter().find_map(|it| self.readings(it).find(exists));
        let name = names.first().map_or("", |it| it.trim_start_matches("a/"));
        found.ok_or_else(|| fault!("the workspace has no file {name}"))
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
            ("sub/src/twice.rs", "four\nfive\n"),
            ("sub/twice.rs", "x\ny\nx\ny\nx\n"),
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
    fn of_two_files_with_its_name_the_diff_means_the_one_that_it_matches() {
        let diff = "diff --git a/twice.rs b/twice.rs\n--- a/twice.rs\n+++ b/twice.rs\n\
                    @@ -1 +1 @@\n-four\n+six";
        assert_eq!(applied(diff), "src/twice.rs=six\nfive\n");
    }

    #[test]
    fn among_equal_lines_a_hunk_takes_those_at_its_old_place() {
        for (hunks, after) in [
            ("@@ -3 +2,0 @@\n-x\n", "x y y x"),
            ("@@ -1 +5 @@\n-x\n+z\n", "z y x y x"),
            (
                "@@ -0,0 +1,2 @@\n+a\n+b\n@@ -3 +5 @@\n-x\n+z\n",
                "a b x y z y x",
            ),
        ] {
            assert_eq!(
                applied(&format!("--- twice.rs\n+++ twice.rs\n{hunks}")),
                format!("twice.rs={}\n", after.replace(' ', "\n"))
            );
        }
    }

    #[test]
    fn files_can_be_made_and_removed() {
        let diff = "--- a/src/a.rs\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-one\n-two\n\
                    --- /dev/null\n+++ b/src/a/mod.rs\n@@ -0,0 +1 @@\n+one\n";
        assert_eq!(applied(diff), "src/a.rs=gone src/a/mod.rs=one\n");
        let diff = "diff --git a/sub/twice.rs b/sub/src/é b.rs\nsimilarity index 100%\n\
                    rename from sub/twice.rs\nrename to sub/src/é b.rs\n";
        assert_eq!(applied(diff), "src/é b.rs=x\ny\nx\ny\nx\ntwice.rs=gone ");
        let diff = format!(
            "--- old/src/a.rs\n+++ new/src/a.rs\n{HUNK}--- old/c.rs\n+++ new/c.rs\n@@ -0,0 +1 @@\n+c\n"
        );
        assert_eq!(applied(&diff), "c.rs=c\nsrc/a.rs=one\r\nthree\r\n");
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
