//! What a unified diff says about Rust files and submodules. `diffy` reads each file's part.

use super::Edits;
use crate::model::error::{Result, fault};
use diffy::Line;
use diffy::patch_set::{FileOperation, FilePatch, ParseOptions, PatchSet};
use std::path::{Component, Path, PathBuf};

const BYTE_ORDER_MARK: char = '\u{feff}';

pub struct Entry {
    /// Relative, and without git's `b/`. The directory that it starts from is unknown.
    pub path: PathBuf,
    pub change: Change,
}

pub enum Change {
    Lines(Lines),
    /// A Rust file of which the diff says only that it differs.
    Binary,
    /// With its commit on each side, where the diff gives one.
    Submodule([Option<String>; 2]),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fate {
    #[default]
    Edited,
    Renamed,
    Copied,
    Deleted,
}

/// The hunks of one file.
#[derive(Default)]
pub struct Lines {
    pub fate: Fate,
    pub edits: Edits,
    /// The added and context lines, with their numbers.
    shown: Vec<(u32, String)>,
    /// The removed lines, each with the number of the new line that comes before it.
    removed: Vec<(u32, String)>,
}

impl Lines {
    fn of(hunks: &[diffy::Hunk<[u8]>], fate: Fate) -> Lines {
        let mut lines = Lines {
            fate,
            ..Lines::default()
        };
        let text = |line| {
            String::from_utf8_lossy(line)
                .trim_end_matches('\n')
                .to_owned()
        };
        for hunk in hunks {
            // An empty range names the line before it.
            let range = hunk.new_range();
            let before = range.start().saturating_sub(usize::from(!range.is_empty()));
            let mut number = u32::try_from(before).unwrap_or(u32::MAX);
            for line in hunk.lines() {
                match *line {
                    Line::Delete(old) => {
                        lines.removed.push((number, text(old)));
                        // Nothing spans the top of a file, where a deleted file's lines go too.
                        let after = (number > 0).then_some(number);
                        lines.edits.deleted_after.extend(after);
                    }
                    Line::Context(new) | Line::Insert(new) => {
                        number = number.saturating_add(1);
                        lines.shown.push((number, text(new)));
                    }
                }
                if let Line::Insert(_) = line {
                    lines.edits.added.insert(number);
                }
            }
        }
        lines
    }

    /// The text from which the diff made `new_side`.
    pub fn old_side(&self, new_side: &str) -> String {
        let kept = (1..).zip(new_side.lines());
        let kept = kept.filter(|(number, _)| !self.edits.added.contains(number));
        let removed = self.removed.iter().map(|(after, line)| (*after, &**line));
        let mut lines: Vec<(u32, &str)> = kept.chain(removed).collect();
        lines.sort_by_key(|&(number, _)| number);
        lines.iter().flat_map(|&(_, line)| [line, "\n"]).collect()
    }

    /// The first line at which `source` is not the diff's new side.
    pub fn first_mismatch(&self, source: &[u8]) -> Option<u32> {
        let source = String::from_utf8_lossy(source);
        let lines: Vec<&str> = source.lines().collect();
        let line = |number: u32| lines.get(number as usize - 1).copied().map(essence);
        let mut shown = self.shown.iter();
        let differing = shown.find(|(number, text)| line(*number) != Some(essence(text)));
        let mut deleted_after = self.edits.deleted_after.iter();
        let missing = deleted_after.find(|&&number| line(number).is_none());
        differing.map(|(number, _)| number).or(missing).copied()
    }
}

/// A line without what checkouts and editors add or drop.
fn essence(line: &str) -> &str {
    line.trim_start_matches(BYTE_ORDER_MARK).trim_end()
}

/// `name` is what messages call the diff.
pub fn entries(diff: &[u8], name: &str) -> Result<Vec<Entry>> {
    let text = String::from_utf8_lossy(diff);
    let lines = text.trim_start_matches(BYTE_ORDER_MARK).lines();
    let lines = (1..).zip(lines.map(|line| line.trim_end_matches('\r')));
    // "No newline at end of file" changes no line, and `diff` says it in the user's language.
    let lines: Vec<_> = lines.filter(|(_, line)| !line.starts_with("\\ ")).collect();

    let (mut entries, mut is_diff) = (Vec::new(), false);
    // The lines of a hunk start with a sign, so none is taken for the start of a part.
    for part in lines.chunk_by(|_, (_, next)| !next.starts_with("diff ")) {
        let refuse = |(line, cause)| fault!("{name}:{line}: {cause}");
        is_diff |= read_part(part, &mut entries).map_err(refuse)?;
    }
    // All that is printed when no text file differs.
    let is_remark = |line: &str| {
        let starts = ["Only in ", "Binary files ", "Submodule "];
        line.trim().is_empty() || starts.iter().any(|start| line.starts_with(start))
    };
    if is_diff || !entries.is_empty() || lines.iter().all(|(_, line)| is_remark(line)) {
        Ok(entries)
    } else if text.contains("\x1b[") {
        Err(fault!(
            "{name} has colour codes: make the diff with `--color=never`"
        ))
    } else {
        Err(fault!(
            "{name} is not a unified diff in UTF-8: make one with `git diff` or `diff -u`"
        ))
    }
}

/// Reads the numbered lines from one `diff` line to the next, and says whether they held a patch.
/// `diffy` passes over what it does not know, so this refuses whatever it would lose.
fn read_part(part: &[(usize, &str)], entries: &mut Vec<Entry>) -> Result<bool, (usize, String)> {
    let starting = |start| part.iter().filter(move |(_, it)| it.starts_with(start));
    if let Some(&(line, _)) = starting("@@@ -").chain(starting("diff --cc ")).next() {
        let cause = "this is the combined diff of a merge: compare with one parent, as `git diff HEAD^` does";
        return Err((line, cause.into()));
    }
    entries.extend(starting("Submodule ").filter_map(|(_, line)| logged_submodule(line)));
    let text: String = part.iter().flat_map(|(_, line)| [*line, "\n"]).collect();
    let is_git = text.starts_with("diff --git ") && part.len() > 1;
    let options = if is_git {
        ParseOptions::gitdiff()
    } else {
        entries.extend(starting("Binary files ").filter_map(|(_, line)| binary_file(line)));
        if starting("+++ ").chain(starting("@@ -")).next().is_none() {
            return Ok(false);
        }
        ParseOptions::unidiff()
    };
    let stray = |&(line, _): &(usize, &str)| {
        let cause = "this hunk follows neither a file's `---` and `+++` lines nor a whole hunk";
        (line, cause.to_owned())
    };
    if let Some(hunk) = starting("@@ -").next()
        && starting("+++ ").next().is_none_or(|label| label > hunk)
    {
        return Err(stray(hunk));
    }
    // `diffy` drops the mode that an `index` line gives.
    let mut header = part.iter().take_while(|(_, it)| !it.starts_with("--- "));
    let is_link = is_git && header.any(|(_, line)| line.ends_with(" 120000"));
    let has_prefix = part[0]
        .1
        .strip_prefix("diff --git ")
        .is_some_and(has_prefixes);
    let mut hunks = 0;
    for file in PatchSet::parse_bytes(text.as_bytes(), options) {
        let file = file.map_err(|error| {
            let (line, _) = starting("@@ -").nth(hunks).unwrap_or(&part[0]);
            let message = error.to_string();
            let cause = message.rsplit(": ").next().unwrap_or_default();
            (
                *line,
                format!("the diff is cut short or damaged in the file that has this line: {cause}"),
            )
        })?;
        if let Some(patch) = file.patch().as_text() {
            let is_begun = patch.modified().is_some() || is_git && patch.original().is_some();
            if is_begun && patch.hunks().is_empty() {
                let cause = "the diff ends before this file's first hunk";
                return Err((part[part.len() - 1].0, cause.into()));
            }
            hunks += patch.hunks().len();
        }
        entries.extend(entry(&file, has_prefix).filter(|_| !is_link));
    }
    starting("@@ -").nth(hunks).map(stray).map_or(Ok(true), Err)
}

/// Git's prefixes differ between the sides, so two equal names have none.
fn has_prefixes(names: &str) -> bool {
    let halves = names.split_at_checked(names.len() / 2);
    halves.is_none_or(|(old, new)| new.strip_prefix(' ') != Some(old))
}

fn entry(file: &FilePatch<[u8]>, has_prefix: bool) -> Option<Entry> {
    let (name, has_prefix, fate) = match file.operation() {
        FileOperation::Modify { modified: name, .. } | FileOperation::Create(name) => {
            (name, has_prefix, Fate::Edited)
        }
        FileOperation::Delete(name) => (name, has_prefix, Fate::Deleted),
        FileOperation::Rename { to, .. } => (to, false, Fate::Renamed),
        FileOperation::Copy { to, .. } => (to, false, Fate::Copied),
    };
    let path = relative_path(&String::from_utf8_lossy(name), has_prefix);
    let change = match file.patch().as_text() {
        Some(patch) => Change::Lines(Lines::of(patch.hunks(), fate)),
        None if fate == Fate::Deleted => return None,
        None => Change::Binary,
    };
    if let Change::Lines(Lines { removed, shown, .. }) = &change
        && let [old, new @ Some(_)] = [removed, shown].map(|side| match &side[..] {
            [(_, line)] => line.strip_prefix("Subproject commit "),
            _ => None,
        })
    {
        let change = Change::Submodule([old, new].map(|it| commit(it?)));
        return Some(Entry { path, change });
    }
    is_rust(&path).then_some(Entry { path, change })
}

/// Reads what `diff.submodule=log` writes: `Submodule PATH OLD..NEW:`, perhaps with a third dot and
/// a remark, or `Submodule PATH contains modified content`.
fn logged_submodule(line: &str) -> Option<Entry> {
    let line = line.strip_prefix("Submodule ")?;
    let (name, commits) = match line.rsplit_once(" contains ") {
        Some((name, "modified content" | "untracked content")) => {
            (name, [Some("HEAD".to_owned()), None])
        }
        _ => {
            let (before, after) = line.rsplit_once("..")?;
            let (name, old) = before.trim_end_matches('.').rsplit_once(' ')?;
            let new = commit(after.split([':', ' ']).next()?)?;
            (name, [commit(old), Some(new)])
        }
    };
    Some(Entry {
        path: relative_path(name, false),
        change: Change::Submodule(commits),
    })
}

/// Zeros stand for a side that has no submodule.
fn commit(text: &str) -> Option<String> {
    let id = text.trim_end_matches("-dirty");
    let is_id = id.len() >= 4 && id.bytes().all(|it| it.is_ascii_hexdigit());
    (is_id && id.bytes().any(|it| it != b'0')).then(|| id.to_owned())
}

/// Reads what `diff` writes: `Binary files OLD and NEW differ`.
fn binary_file(line: &str) -> Option<Entry> {
    let (_, name) = line.strip_suffix(" differ")?.rsplit_once(" and ")?;
    let (path, change) = (
        relative_path(name.trim_matches(['\'', '"']), false),
        Change::Binary,
    );
    is_rust(&path).then_some(Entry { path, change })
}

pub fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs")
}

/// Drops `/`, `.` and `..`, which only say where the diff was made.
fn relative_path(name: &str, has_prefix: bool) -> PathBuf {
    let parts = Path::new(name.trim_end()).components();
    let parts = parts.filter(|part| matches!(part, Component::Normal(_)));
    parts.skip(usize::from(has_prefix)).collect()
}
