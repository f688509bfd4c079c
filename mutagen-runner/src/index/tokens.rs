//! Small questions about tokens.

use crate::model::source::Position;
use proc_macro2::{Delimiter, LineColumn, TokenTree};

/// Whether a token is this word or this symbol.
pub fn is(tree: &TokenTree, text: &str) -> bool {
    match tree {
        TokenTree::Ident(word) => word == text,
        TokenTree::Punct(punct) => text.chars().eq([punct.as_char()]),
        _ => false,
    }
}

pub fn is_block(tree: &TokenTree) -> bool {
    matches!(tree, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

/// Whether an item or a statement can end with it.
pub fn is_end(tree: &TokenTree) -> bool {
    is_block(tree) || is(tree, ";")
}

/// The tokens of a function from its name through its body, if these begin with one.
pub fn function(trees: &[TokenTree]) -> Option<&[TokenTree]> {
    let rest = trees.get(1..).filter(|_| is(&trees[0], "fn"))?;
    let whole = &rest[..=rest.iter().position(is_end)?];
    // With no name, `fn` begins a type.
    matches!(whole, [TokenTree::Ident(_), .., TokenTree::Group(_)]).then_some(whole)
}

pub fn position(at: LineColumn) -> Position {
    Position {
        line: at.line as u32,
        column: at.column as u32 + 1,
    }
}

/// The names in some text, with those in its comments and strings.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    let names = text.split(|it: char| !it.is_alphanumeric() && it != '_');
    names.filter(|name| !name.is_empty())
}
