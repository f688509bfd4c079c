//! The ways to choose code by name, and whether each one holds for a function.

use super::functions::Function;
use super::outline::File;
use crate::model::error::{Result, fault};
use crate::model::mutant::Mutant;
use globset::{GlobBuilder, GlobMatcher};
use mutagen_syntax::functions::Segment;
use std::path::Path;

#[derive(Clone)]
pub enum Choice {
    All,
    Marked,
    Function(String),
    Module(String),
    File(FileGlob),
    Place {
        file: FileGlob,
        line: u32,
        text: String,
    },
}

impl Choice {
    pub fn holds_for(&self, function: &Function, file: &str) -> bool {
        match self {
            Choice::Marked => function.is_marked,
            Choice::Function(path) => (function.module().len() + 1..=function.path.len())
                .any(|end| ends_with(&function.path[..end], path)),
            Choice::Place {
                file: glob, line, ..
            } => glob.matches(file) && function.lines.contains(line),
            _ => self.covers(function.module(), file),
        }
    }

    /// False if a file's name and text already rule it out, so that the file need not be parsed.
    pub fn may_hold_in(&self, file: &File) -> bool {
        let (name, text) = (&file.content.name, file.content.text());
        let mentions = |path| names(path).last().is_none_or(|last| text.contains(last));
        match self {
            Choice::Marked => {
                (file.content.after("mutate")).any(|it| it.starts_with([']', '(', ')', ',', '/']))
            }
            Choice::Function(path) => mentions(path),
            Choice::Module(path) if mentions(path) => true,
            Choice::Place { file: glob, .. } => glob.matches(name),
            _ => self.covers(&file.place.module, name),
        }
    }

    /// Whether it chooses everything in this module.
    pub fn covers(&self, module: &[Segment], file: &str) -> bool {
        match self {
            Choice::All => true,
            Choice::Marked | Choice::Function(_) | Choice::Place { .. } => false,
            Choice::Module(path) => (1..=module.len()).any(|end| ends_with(&module[..end], path)),
            Choice::File(glob) => glob.matches(file),
        }
    }

    /// Whether it names this file or something in it, and does not merely take that in with more.
    pub fn singles_out(&self, module: &[Segment], file: &str) -> bool {
        match self {
            Choice::All => false,
            Choice::Marked | Choice::Function(_) | Choice::Place { .. } => true,
            Choice::Module(_) => !self.covers(&module[..module.len() - 1], file),
            Choice::File(glob) => Path::new(file).file_name() == Path::new(&glob.text).file_name(),
        }
    }

    /// What the user wrote, and the kind of thing that it names.
    pub fn named(&self) -> Option<(&'static str, &str)> {
        match self {
            Choice::All | Choice::Marked => None,
            Choice::Function(path) => Some(("function", path)),
            Choice::Module(path) => Some(("module", path)),
            Choice::File(glob) => Some(("file", &glob.text)),
            Choice::Place { text, .. } => Some(("place", text)),
        }
    }
}

/// As [`Choice::Function`], from a report, which has only the file to tell the modules by.
pub fn names_function(written: &str, mutant: &Mutant) -> bool {
    let modules = mutant.file.trim_end_matches(".rs").split('/');
    let modules = modules.filter(|name| !["mod", "lib", "main"].contains(name));
    let mut path: Vec<String> = modules.map(String::from).collect();
    let written = names(written.trim_start_matches("crate::"));
    names(&mutant.function).into_iter().any(|name| {
        path.push(name);
        path.ends_with(&written)
    })
}

fn ends_with(path: &[Segment], written: &str) -> bool {
    let names = names(written);
    let Some(start) = path.len().checked_sub(names.len()) else {
        return false;
    };
    let answers = |(index, name): (usize, &String)| {
        name == "crate" && start + index == 0
            || path[start + index]
                .names
                .iter()
                .any(|own| own.trim_start_matches("r#") == name)
    };
    names.iter().enumerate().all(answers)
}

/// The parts of a path as a user or a report writes it: `<Stack<T> as Display>::fmt` is `Stack::fmt`.
fn names(written: &str) -> Vec<String> {
    let (mut parts, mut depth, mut previous) = (vec![String::new()], 0, ' ');
    for character in written.trim().trim_end_matches("()").chars() {
        depth += i32::from(character == '<') - i32::from(character == '>' && previous != '-');
        match character {
            ':' if depth == 0 => parts.push(String::new()),
            _ => parts
                .last_mut()
                .into_iter()
                .for_each(|part| part.push(character)),
        }
        previous = character;
    }
    let name = |part: &String| {
        let bare = part
            .trim_start_matches('<')
            .split(" as ")
            .next()?
            .split('<')
            .next()?;
        Some(
            bare.rsplit([':', ' ', '&'])
                .next()?
                .trim_start_matches("r#")
                .replace('-', "_"),
        )
    };
    parts
        .iter()
        .filter(|part| !part.is_empty())
        .filter_map(name)
        .collect()
}

/// Matches a file, or a directory above it. Without a `/` it matches a name at any depth, as in `.gitignore`.
#[derive(Clone)]
pub struct FileGlob {
    text: String,
    matchers: Vec<GlobMatcher>,
}

impl FileGlob {
    /// It may be written from the workspace root, or from any of `bases`.
    pub fn new(text: &str, root: &Path, bases: &[&Path]) -> Result<FileGlob> {
        let relative = Path::new(text)
            .strip_prefix(root)
            .map_or(text.into(), Path::to_string_lossy);
        let pattern = relative.trim_start_matches("./").trim_end_matches('/');
        let below = |base: &&Path| {
            Some(globset::escape(base.strip_prefix(root).ok()?.to_str()?).replace('\\', "/") + "/")
        };
        let anywhere = if pattern.contains('/') { "" } else { "**/" };
        let compile = |prefix: String| {
            GlobBuilder::new(&(prefix + pattern))
                .literal_separator(true)
                .build()
        };
        let globs: Result<Vec<_>, _> = bases
            .iter()
            .filter_map(below)
            .chain([anywhere.to_owned()])
            .map(compile)
            .collect();
        let globs =
            globs.map_err(|error| fault!("`{text}` is not a valid glob: {}", error.kind()))?;
        Ok(FileGlob {
            text: text.to_owned(),
            matchers: globs.iter().map(globset::Glob::compile_matcher).collect(),
        })
    }

    pub fn matches(&self, file: &str) -> bool {
        Path::new(file)
            .ancestors()
            .any(|path| self.matchers.iter().any(|matcher| matcher.is_match(path)))
    }
}
