//! The text of all the Rust that could refer to the chosen code, whether or not a build uses it.

use super::limits;
use proc_macro2::{TokenStream, TokenTree};
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// The files below a directory that have one of these extensions, in order. One that cannot be read
/// is no part of a build that works.
pub fn below(directory: &Path, extensions: &[&str]) -> Vec<(PathBuf, String)> {
    let is_source = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_built = name == "node_modules" || entry.path().join("CACHEDIR.TAG").exists();
        let is_built = is_built || name == "target" && entry.depth() == 1;
        entry.depth() == 0 || !(name.starts_with('.') || is_built)
    };
    let read = |entry: DirEntry| {
        let extension = entry.path().extension()?.to_str()?;
        let file = entry.path().metadata().ok()?;
        let is_wanted = extensions.contains(&extension) && file.is_file();
        let text = (is_wanted && file.len() <= limits::LARGEST_FILE)
            .then(|| std::fs::read_to_string(entry.path()))?;
        Some((entry.into_path(), text.ok()?))
    };
    let entries = WalkDir::new(directory).sort_by_file_name().into_iter();
    entries
        .filter_entry(is_source)
        .flatten()
        .filter_map(read)
        .collect()
}

/// Nothing, if it is not Rust or is past the limits.
pub fn tokens(text: &str) -> TokenStream {
    let tokens = text.parse().ok();
    let is_bounded = |tokens: &TokenStream| limits::check_nesting(tokens.clone()).is_ok();
    tokens.filter(is_bounded).unwrap_or_default()
}

/// Whether a token is this word or this symbol.
pub fn is(tree: &TokenTree, text: &str) -> bool {
    match tree {
        TokenTree::Ident(word) => word == text,
        TokenTree::Punct(punct) => text.chars().eq([punct.as_char()]),
        _ => false,
    }
}
