//! Reading unified diffs, as git and `diff -u` write them.

use super::Edits;
use crate::model::error::{Result, fault};
use std::path::{Component, Path, PathBuf};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// What a diff says about the new side of one file.
#[derive(Debug, Default)]
pub struct FileDiff {
    /// Relative, and without git's `b/`. The directory that it starts from is unknown.
    pub path: PathBuf,
    pub edits: Edits,
    /// The added and context lines, with their numbers.
    shown: Vec<(u32, String)>,
    /// The removed lines, each with the number of the new line that comes before it.
    removed: Vec<(u32, String)>,
}

impl FileDiff {
    /// Whether the diff changes lines that still exist, or what stands between them.
    pub fn has_edits(&self) -> bool {
        self.edits != Edits::default()
    }

    /// The text from which the diff made `new_side`.
    pub fn old_side(&self, new_side: &str) -> String {
        let kept = (1..).zip(new_side.lines());
        let kept = kept.filter(|(number, _)| !self.edits.added.contains(number));
        let removed = self
            .removed
            .iter()
            .map(|(after, line)| (*after, line.as_str()));
        let mut lines: Vec<(u32, &str)> = kept.chain(removed).collect();
        lines.sort_by_key(|&(number, _)| number);
        lines.iter().flat_map(|&(_, line)| [line, "\n"]).collect()
    }

    /// The first line at which `source` is not the diff's new side.
    pub fn first_mismatch(&self, source: &[u8]) -> Option<u32> {
        let source = String::from_utf8_lossy(source);
        let lines: Vec<&str> = source.lines().collect();
        let line = |number: u32| lines.get(number as usize - 1).copied().map(essence);
        let differing = self
            .shown
            .iter()
            .find(|(number, text)| line(*number) != Some(essence(text)));
        let missing = self
            .edits
            .deleted_after
            .iter()
            .find(|&&number| line(number).is_none());
        differing.map(|(number, _)| number).or(missing).copied()
    }
}

/// A line without what checkouts and editors add or drop.
fn essence(line: &str) -> &str {
    line.trim_start_matches(BYTE_ORDER_MARK).trim_end()
}

/// The Rust files that the diff changes or deletes.
pub fn rust_files(diff: &[u8], name: &str) -> Result<Vec<FileDiff>> {
    let text = String::from_utf8_lossy(diff);
    let lines: Vec<&str> = text
        .trim_start_matches(BYTE_ORDER_MARK)
        .lines()
        .map(|line| line.trim_end_matches('\r'))
        .collect();
    let mut parser = Parser { rest: &lines };
    let files = parser
        .files()
        .map_err(|cause| fault!("{name}:{}: {cause}", lines.len() - parser.rest.len()))?;
    if is_diff(&lines) {
        Ok(files)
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

fn is_diff(lines: &[&str]) -> bool {
    // All that `diff -ru` prints when no text file differs.
    let is_remark = |line: &&str| {
        line.trim().is_empty() || starts_with_any(line, &["Only in ", "Binary files "])
    };
    let is_git_header = |pair: &[&str]| {
        pair[0].starts_with("diff --git ") && starts_with_any(pair[1], GitHeader::DETAILS)
    };
    lines.iter().any(|line| line.starts_with("@@ -"))
        || lines.windows(2).any(is_git_header)
        || lines.iter().all(is_remark)
}

fn starts_with_any(line: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| line.starts_with(start))
}

/// An error is about the line last taken.
struct Parser<'a> {
    rest: &'a [&'a str],
}

impl<'a> Parser<'a> {
    fn take(&mut self) -> Option<&'a str> {
        self.rest.split_off_first().copied()
    }

    /// Takes the next line if it has this start, and gives what follows the start.
    fn take_after(&mut self, start: &str) -> Option<&'a str> {
        self.rest
            .first()?
            .strip_prefix(start)
            .inspect(|_| self.rest = &self.rest[1..])
    }

    /// Skips what stands between files, such as commit messages and binary patches.
    fn files(&mut self) -> Result<Vec<FileDiff>, &'static str> {
        let (mut files, mut git_header) = (Vec::new(), None);
        while let Some(line) = self.take() {
            if let Some(names) = line.strip_prefix("diff --git ") {
                git_header = Some(self.git_header(names));
            } else if starts_with_any(line, &["diff --cc ", "diff --combined ", "@@@ -"]) {
                return Err(
                    "this is the combined diff of a merge: compare with one parent, as `git diff HEAD^` does",
                );
            } else if line.starts_with("@@ -") {
                return Err(
                    "this hunk follows neither a file's `---` and `+++` lines nor a whole hunk",
                );
            } else if line.starts_with("--- ")
                && let Some(label) = self.take_after("+++ ")
            {
                let is_deleted = label.starts_with("/dev/null");
                let label = if is_deleted { &line[4..] } else { label };
                files.extend(self.file(label, git_header.take())?);
            } else if git_header.take().is_some() && line.starts_with("--- ") {
                return Err("no `+++` line follows this `---` line");
            }
        }
        Ok(files)
    }

    fn git_header(&mut self, names: &'a str) -> GitHeader<'a> {
        let length = self
            .rest
            .iter()
            .take_while(|line| starts_with_any(line, GitHeader::DETAILS))
            .count();
        let details;
        (details, self.rest) = self.rest.split_at(length);
        GitHeader { names, details }
    }

    fn file(
        &mut self,
        label: &str,
        git_header: Option<GitHeader>,
    ) -> Result<Option<FileDiff>, &'static str> {
        // A timestamp follows the name after a tab.
        let name = label.split('\t').next().unwrap_or(label).trim_end();
        let path = git_header.map_or_else(|| Some(relative_path(name)), |header| header.path(name));
        let mut file = FileDiff {
            path: path.unwrap_or_default(),
            ..FileDiff::default()
        };
        if self.rest.is_empty() {
            return Err("the diff ends before this file's first hunk");
        }
        while let Some(ranges) = self.take_after("@@ -") {
            self.hunk(ranges, &mut file)?;
        }
        let is_rust = file
            .path
            .extension()
            .is_some_and(|extension| extension == "rs");
        Ok(is_rust.then_some(file))
    }

    /// Goes by the header's counts, since a hunk's lines may look like anything.
    fn hunk(&mut self, ranges: &str, file: &mut FileDiff) -> Result<(), &'static str> {
        let (mut old_left, mut new_left, mut number) =
            hunk_header(ranges).ok_or("this hunk header is malformed")?;
        while old_left > 0 || new_left > 0 {
            let line = self.take().ok_or("the diff ends in the middle of a hunk")?;
            // An empty line is context that lost its space.
            let (sign, text) = if line.is_empty() {
                (" ", "")
            } else {
                line.split_at_checked(1).unwrap_or_default()
            };
            match sign {
                " " if old_left > 0 && new_left > 0 => {
                    (old_left, new_left, number) = (old_left - 1, new_left - 1, number + 1);
                    file.shown.push((number, text.to_owned()));
                }
                "+" if new_left > 0 => {
                    (new_left, number) = (new_left - 1, number + 1);
                    file.shown.push((number, text.to_owned()));
                    file.edits.added.insert(number);
                }
                "-" if old_left > 0 => {
                    old_left -= 1;
                    file.removed.push((number, text.to_owned()));
                    // Nothing spans the top of a file, which is also where a deleted file's lines go.
                    file.edits
                        .deleted_after
                        .extend((number > 0).then_some(number));
                }
                "\\" => {}
                _ => return Err("the hunk does not have the lines that its header counts"),
            }
        }
        self.take_after("\\");
        Ok(())
    }
}

/// From `1,2 +3,4 @@`: the old and the new length, and the number of the new line that comes before the hunk.
fn hunk_header(ranges: &str) -> Option<(u32, u32, u32)> {
    let start_and_length = |range: &str| {
        let (start, length) = range.split_once(',').unwrap_or((range, "1"));
        let (start, length) = (start.parse::<u32>().ok()?, length.parse().ok()?);
        start.checked_add(length).map(|_| (start, length))
    };
    let (old, new) = ranges.split_once(" @@")?.0.split_once(" +")?;
    let ((_, old_length), (start, new_length)) = (start_and_length(old)?, start_and_length(new)?);
    Some((
        old_length,
        new_length,
        if new_length == 0 {
            start
        } else {
            start.checked_sub(1)?
        },
    ))
}

/// The rest of a `diff --git` line, and the lines between it and `---`.
struct GitHeader<'a> {
    names: &'a str,
    details: &'a [&'a str],
}

impl GitHeader<'_> {
    const DETAILS: &'static [&'static str] = &[
        "index ",
        "old ",
        "new ",
        "deleted ",
        "similarity ",
        "dissimilarity ",
        "rename ",
        "copy ",
    ];

    /// The path that `name` on the `+++` line stands for. Symbolic links and submodules have no source, and give none.
    fn path(&self, name: &str) -> Option<PathBuf> {
        if self
            .details
            .iter()
            .any(|line| line.ends_with(" 120000") || line.ends_with(" 160000"))
        {
            return None;
        }
        let mut details = self.details.iter();
        let moved_to = details.find_map(|line| {
            line.strip_prefix("rename to ")
                .or(line.strip_prefix("copy to "))
        });
        Some(match moved_to {
            Some(name) => relative_path(name),
            // Prefixes differ between the sides, so equal names have none.
            None if self.names.trim_end() == format!("{name} {name}") => relative_path(name),
            None => relative_path(name).components().skip(1).collect(),
        })
    }
}

/// Drops `/`, `.` and `..`, which only say where the diff was made.
fn relative_path(name: &str) -> PathBuf {
    let quoted = name
        .strip_prefix('"')
        .and_then(|name| name.strip_suffix('"'));
    let name = quoted.map_or_else(|| name.trim_end().to_owned(), unescape);
    Path::new(&name)
        .components()
        .filter(|part| matches!(part, Component::Normal(_)))
        .collect()
}

/// Undoes C's escapes, in which git and diff spell unusual names.
fn unescape(escaped: &str) -> String {
    let (mut rest, mut bytes) = (escaped.as_bytes(), Vec::new());
    loop {
        let byte;
        (byte, rest) = match rest {
            [
                b'\\',
                high @ b'0'..=b'3',
                middle @ b'0'..=b'7',
                low @ b'0'..=b'7',
                rest @ ..,
            ] => (
                (high - b'0') * 64 + (middle - b'0') * 8 + (low - b'0'),
                rest,
            ),
            [b'\\', letter, rest @ ..] => {
                let control = b"abtnvfr"
                    .iter()
                    .zip(b'\x07'..)
                    .find(|(known, _)| *known == letter);
                (control.map_or(*letter, |(_, code)| code), rest)
            }
            [byte, rest @ ..] => (*byte, rest),
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
        };
        bytes.push(byte);
    }
}
