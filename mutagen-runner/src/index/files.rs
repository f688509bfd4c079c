//! The files of a workspace, each with its text and its tokens.

use super::limits;
use super::tokens::is_end;
use crate::model::error::{Error, Result};
use crate::model::source::Source;
use crate::system::files::canonical;
use proc_macro2::TokenStream;
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Item};
use walkdir::{DirEntry, WalkDir};

/// Tokens belong to the thread that made them, so an index lives within [`super::on_deep_stack`].
pub struct Index {
    /// With no link in it.
    pub root: PathBuf,
    files: RefCell<HashMap<PathBuf, Rc<SourceFile>>>,
}

/// One that has a fault has no tokens.
pub struct SourceFile {
    /// Its path from the workspace root, with `/`.
    pub name: String,
    pub source: Source,
    tokens: OnceCell<TokenStream>,
    fault: OnceCell<Fault>,
}

enum Fault {
    Refused(String),
    /// On this line. rustc would not take it either.
    BadToken(usize),
}

impl Index {
    pub fn new(root: &Path) -> Index {
        Index {
            root: canonical(root).unwrap_or(root.to_owned()),
            files: RefCell::default(),
        }
    }

    /// `path` may be from the root. Gives its real path instead if that is outside the workspace,
    /// and `None` if there is no such file.
    pub fn file(&self, path: impl AsRef<Path>) -> Option<Result<Rc<SourceFile>, PathBuf>> {
        let real = canonical(self.root.join(path))
            .ok()
            .filter(|it| it.is_file())?;
        let Ok(name) = real.strip_prefix(&self.root) else {
            return Some(Err(real));
        };
        let name = name.to_string_lossy().replace('\\', "/");
        let mut files = self.files.borrow_mut();
        let read = |real: &PathBuf| Rc::new(SourceFile::read(name, real));
        Some(Ok(files.entry(real).or_insert_with_key(read).clone()))
    }

    /// The files below a directory that have one of these extensions, whether or not a build uses them.
    /// It does not go into the directories under `except`.
    pub fn below(
        &self,
        directory: &Path,
        extensions: &[&str],
        except: &[PathBuf],
    ) -> Vec<Rc<SourceFile>> {
        let is_source = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_built = name == "node_modules" || name == "target" && entry.depth() == 1;
            let is_cache = entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists();
            let is_excepted = || except.iter().any(|it| it == entry.path());
            entry.depth() == 0 || !(name.starts_with('.') || is_built || is_cache || is_excepted())
        };
        let read = |entry: DirEntry| {
            let extension = entry.path().extension()?.to_str()?;
            extensions
                .contains(&extension)
                .then(|| self.file(entry.path())?.ok())?
        };
        let entries = WalkDir::new(self.root.join(directory)).sort_by_file_name();
        let entries = entries.into_iter().filter_entry(is_source).flatten();
        entries.filter_map(read).collect()
    }
}

impl SourceFile {
    /// Some text that is in no file, such as an example or the old side of a diff.
    pub fn of(text: &str) -> SourceFile {
        SourceFile::new(String::new(), Ok(text.to_owned()))
    }

    fn read(name: String, path: &Path) -> SourceFile {
        let text = match fs::metadata(path).is_ok_and(|it| it.len() > limits::LARGEST_FILE) {
            true => Err(format!(
                "it is larger than the limit of {} MiB",
                limits::LARGEST_FILE >> 20
            )),
            false => fs::read_to_string(path).map_err(|cause| cause.to_string()),
        };
        SourceFile::new(name, text)
    }

    fn new(name: String, text: Result<String, String>) -> SourceFile {
        let fault = OnceCell::new();
        let text = text.map_err(|cause| fault.set(Fault::Refused(cause)));
        SourceFile {
            name,
            source: Source::new(text.unwrap_or_default()),
            tokens: OnceCell::new(),
            fault,
        }
    }

    /// As rustc counts, which leaves out a byte-order mark.
    pub fn text(&self) -> &str {
        self.source.text().trim_start_matches('\u{feff}')
    }

    pub fn tokens(&self) -> TokenStream {
        let lex = || {
            let text = self.text();
            let tokens: Result<TokenStream, _> = match text.strip_prefix("#!") {
                Some(script) if !script.trim_start().starts_with('[') => {
                    format!("//{script}").parse()
                }
                _ => text.parse(),
            };
            let tokens = tokens.map_err(|error| Fault::BadToken(error.span().start().line))?;
            limits::check_nesting(tokens.clone()).map_err(Fault::Refused)?;
            Ok(tokens)
        };
        let or_nothing = || {
            lex()
                .map_err(|fault| self.fault.set(fault))
                .unwrap_or_default()
        };
        self.tokens.get_or_init(or_nothing).clone()
    }

    /// Its inner attributes, and its items.
    pub fn items(&self) -> (Vec<Attribute>, Vec<Item>) {
        let (attributes, items) = parse_items(self.tokens());
        match limits::check_expressions(&items) {
            Ok(()) => return (attributes, items),
            Err(cause) => _ = self.fault.set(Fault::Refused(cause)),
        }
        Default::default()
    }

    /// What follows each place where its text has a keyword. That tells, with no lexing, what it
    /// cannot declare.
    pub fn after(&self, keyword: &str) -> impl Iterator<Item = &str> {
        let (text, places) = (self.text(), self.text().match_indices(keyword));
        let rests = places.map(move |(at, found)| &text[at + found.len()..]);
        rests
            .filter(|rest| !rest.starts_with(char::is_alphanumeric))
            .map(str::trim_start)
    }

    /// Fails if what has been read of it so far could not be.
    pub fn check(&self) -> Result<()> {
        let refusal = |cause: &str| {
            let name = &self.name;
            format!(
                "cannot mutate {name}: {cause}. List it under `exclude-files` to go on without it"
            )
        };
        match self.fault.get() {
            None => Ok(()),
            Some(Fault::Refused(cause)) => Err(Error::Fault(refusal(cause))),
            Some(Fault::BadToken(line)) => Err(Error::BrokenProject(refusal(&format!(
                "line {line} has an unmatched delimiter or a bad token"
            )))),
        }
    }
}

/// An item that does not parse, as some of edition 2015 do not, is verbatim and costs only itself.
pub fn parse_items(code: TokenStream) -> (Vec<Attribute>, Vec<Item>) {
    let parse = |input: ParseStream| {
        let (attributes, mut items) = (input.call(Attribute::parse_inner)?, Vec::new());
        while !input.is_empty() {
            let ahead = input.fork();
            if let Ok(item) = ahead.parse() {
                input.advance_to(&ahead);
                items.push(item);
                continue;
            }
            let mut trees = Vec::new();
            while !input.is_empty() && !trees.last().is_some_and(is_end) {
                trees.push(input.parse()?);
            }
            items.push(Item::Verbatim(trees.into_iter().collect()));
        }
        Ok((attributes, items))
    };
    let parsed = parse.parse2(code.clone());
    parsed.unwrap_or_else(|_| (Vec::new(), vec![Item::Verbatim(code)]))
}

#[cfg(test)]
impl Index {
    /// It reads these files until the directory is dropped.
    pub fn example(files: &[(&str, &str)]) -> (Index, tempfile::TempDir) {
        let directory = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = directory.path().join(name);
            fs::create_dir_all(path.with_file_name("")).unwrap();
            fs::write(path, text).unwrap();
        }
        (Index::new(directory.path()), directory)
    }
}
