//! An edit to the source. The one description gives both the reported text and the mutant's tokens.

use crate::protocol::{self, Point};
use crate::tokens::{self, end_of, regroup, start_of, template, Extent};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;

pub struct Edit {
    pub target: Extent,
    pub pieces: Vec<Piece>,
}

/// A part of the replacement.
pub enum Piece {
    Text(String),
    /// The user's own code. Only the runner has its exact text.
    Code(TokenStream),
}

impl From<&str> for Piece {
    fn from(text: &str) -> Self {
        Piece::Text(text.to_owned())
    }
}

impl From<String> for Piece {
    fn from(text: String) -> Self {
        Piece::Text(text)
    }
}

impl From<&syn::Expr> for Piece {
    fn from(code: &syn::Expr) -> Self {
        Piece::Code(code.to_token_stream())
    }
}

/// `edit!(target => "(", operand, ") + 1")` puts those pieces in place of the tokens of `target`.
macro_rules! edit {
    ($target:expr => $($piece:expr),*) => {
        $crate::model::edit::Edit { target: $crate::tokens::Extent::of(&$target), pieces: vec![$($piece.into()),*] }
    };
}
pub(crate) use edit;

impl Edit {
    /// The words that the edit adds, which tell it from others at the same site.
    pub fn label(&self) -> String {
        let words = self.pieces.iter().map(|piece| match piece {
            Piece::Text(text) => text,
            Piece::Code(_) => "_",
        });
        words.collect()
    }

    /// The replacement, as the runner is told it.
    pub fn listed_pieces(&self) -> Vec<protocol::Piece> {
        let listed = |piece: &Piece| match piece {
            Piece::Text(text) => protocol::Piece::Text(template::as_written(text)),
            Piece::Code(code) => protocol::Piece::Code(Extent::of(code).region()),
        };
        self.pieces.iter().map(listed).collect()
    }

    /// The tokens of `host`, which holds the target, with the edit made. New tokens get their span from `span_for`.
    pub fn apply(&self, host: TokenStream, span_for: &impl Fn(&TokenTree) -> Span) -> TokenStream {
        splice(
            host,
            self.target.start(),
            self.target.end(),
            &mut Some(self.replacement(span_for)),
        )
    }

    fn replacement(&self, span_for: &impl Fn(&TokenTree) -> Span) -> TokenStream {
        let (mut text, mut holes) = (String::new(), Vec::new());
        for piece in &self.pieces {
            match piece {
                Piece::Text(piece) => text += piece,
                Piece::Code(code) => {
                    text += &format!(" {HOLE} ");
                    holes.push(code.clone());
                }
            }
        }
        fill(
            tokens::respan(text.parse().expect("an edit is made of tokens"), span_for),
            &mut holes.into_iter(),
        )
    }
}

const HOLE: &str = "__mutagen_hole";

fn fill(template: TokenStream, holes: &mut impl Iterator<Item = TokenStream>) -> TokenStream {
    let filled = |tree| match tree {
        TokenTree::Ident(name) if name == HOLE => holes.next().unwrap_or_default(),
        TokenTree::Group(group) => regroup(&group, fill(group.stream(), holes)),
        other => other.into(),
    };
    template.into_iter().map(filled).collect()
}

fn splice(
    host: TokenStream,
    start: Point,
    end: Point,
    replacement: &mut Option<TokenStream>,
) -> TokenStream {
    let spliced = |tree: TokenTree| {
        let (from, to) = (start_of(tree.span()), end_of(tree.span()));
        match tree {
            _ if start <= from && to <= end => replacement.take().unwrap_or_default(),
            TokenTree::Group(group) if from < start && end < to => {
                regroup(&group, splice(group.stream(), start, end, replacement))
            }
            other => other.into(),
        }
    };
    host.into_iter().map(spliced).collect()
}
