//! Where tokens are, and what they say apart from their layout.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::HashSet;
use std::fmt;

/// Lines and columns count from 1, in characters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point {
    pub line: usize,
    pub column: usize,
}

impl Point {
    pub fn start_of(span: Span) -> Point {
        Point {
            line: span.unwrap().line(),
            column: span.unwrap().column(),
        }
    }

    pub fn end_of(span: Span) -> Point {
        Point::start_of(span.unwrap().end().into())
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

/// From one token to another. Stable Rust cannot join spans.
#[derive(Clone)]
pub struct Extent {
    first: TokenTree,
    last: TokenTree,
}

impl Extent {
    pub fn of(node: &impl ToTokens) -> Extent {
        let mut trees = node.to_token_stream().into_iter();
        let first = trees.next().expect("a node has tokens");
        Extent {
            last: trees.last().unwrap_or_else(|| first.clone()),
            first,
        }
    }

    pub fn first_span(&self) -> Span {
        self.first.span()
    }

    pub fn last_span(&self) -> Span {
        self.last.span()
    }

    pub fn start(&self) -> Point {
        Point::start_of(self.first_span())
    }

    pub fn end(&self) -> Point {
        Point::end_of(self.last_span())
    }

    /// Whether the user wrote these tokens in `outer`, and no macro made them or brought them there.
    pub fn is_written_in(&self, outer: &Extent) -> bool {
        // Another attribute may have put a body of its own round the user's.
        let is_inside = !outer.is_written()
            || [outer.start(), self.start(), self.end(), outer.end()].is_sorted();
        self.is_written() && is_inside && self.start() < self.end()
    }

    fn is_written(&self) -> bool {
        [&self.first, &self.last].into_iter().all(|tree| {
            let text = tree.span().source_text().unwrap_or_default();
            match tree {
                TokenTree::Group(group) => text.starts_with(match group.delimiter() {
                    Delimiter::Parenthesis => '(',
                    Delimiter::Bracket => '[',
                    Delimiter::Brace => '{',
                    Delimiter::None => return false,
                }),
                // A label's two tokens share one span.
                other => {
                    text == other.to_string()
                        || text.starts_with('\'') && text.contains(&other.to_string())
                }
            }
        })
    }
}

impl fmt::Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.start(), self.end())
    }
}

/// Hands out empty spans that differ from one another. All of a mutant's code is placed at one of them, so that the
/// runner can tell from the position of an error whose it is.
pub struct Landmarks {
    tokens: Vec<Span>,
    taken: HashSet<Point>,
}

impl Landmarks {
    pub fn among(item: TokenStream) -> Self {
        let mut tokens = Vec::new();
        walk(item, &mut |tree| tokens.push(tree.span()));
        Landmarks {
            tokens,
            taken: HashSet::new(),
        }
    }

    /// As near as may be, so that a panic in the mutant names the right line.
    pub fn take_near(&mut self, site: &Extent) -> Span {
        let start = site.start();
        let (before, after) = self.tokens.split_at(
            self.tokens
                .partition_point(|&span| Point::start_of(span) < start),
        );
        let free = after
            .iter()
            .chain(before.iter().rev())
            .find(|&&span| self.taken.insert(Point::start_of(span)));
        free.copied()
            .unwrap_or(site.first_span())
            .unwrap()
            .start()
            .into()
    }
}

/// Visits every token in order, and each group before its content.
pub fn walk(tokens: TokenStream, visit: &mut impl FnMut(&TokenTree)) {
    for tree in tokens {
        visit(&tree);
        if let TokenTree::Group(group) = tree {
            walk(group.stream(), visit);
        }
    }
}

pub fn names_in(node: &impl ToTokens) -> HashSet<String> {
    let mut names = HashSet::new();
    walk(node.to_token_stream(), &mut |tree| {
        if let TokenTree::Ident(name) = tree {
            names.insert(name.to_string());
        }
    });
    names
}

pub fn respan(tokens: TokenStream, span_for: &impl Fn(&TokenTree) -> Span) -> TokenStream {
    let moved = |tree: TokenTree| {
        let span = span_for(&tree);
        let mut tree = match tree {
            TokenTree::Group(group) => {
                Group::new(group.delimiter(), respan(group.stream(), span_for)).into()
            }
            other => other,
        };
        tree.set_span(span);
        tree
    };
    tokens.into_iter().map(moved).collect()
}

/// A type or path as rustfmt would put it on one line, whatever the compiler's version.
pub fn spell(tokens: TokenStream) -> String {
    let mut text = String::new();
    let mut after_word = false;
    for tree in tokens {
        let piece = match &tree {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket => {
                format!("[{}]", spell(group.stream()))
            }
            TokenTree::Group(group) => format!("({})", spell(group.stream())),
            other => other.to_string(),
        };
        let is_word = matches!(tree, TokenTree::Ident(_) | TokenTree::Literal(_));
        if piece == ">" && text.ends_with(',') {
            text.pop();
        } else if text.ends_with([',', ';'])
            || piece == "as"
            || after_word && (is_word || piece.starts_with('['))
        {
            text.push(' ');
        }
        text += &piece;
        after_word = is_word;
    }
    text.trim_end_matches(',').to_owned()
}

/// FNV-1a. Ids are stored by users, so the hash is fixed here and not left to a library's next version.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Digest(u64);

impl Digest {
    pub const EMPTY: Digest = Digest(0xcbf2_9ce4_8422_2325);

    pub fn text(self, text: &str) -> Digest {
        let bytes = text.bytes().chain([0xff]);
        Digest(bytes.fold(self.0, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        }))
    }

    /// Leaves out what rustfmt adds and removes: commas, semicolons, braces and a pattern's leading bar.
    pub fn code(mut self, node: &impl ToTokens) -> Digest {
        for tree in node.to_token_stream() {
            self = match &tree {
                TokenTree::Punct(punct) if matches!(punct.as_char(), ',' | ';' | '|') => self,
                TokenTree::Group(group) => match group.delimiter() {
                    Delimiter::Brace | Delimiter::None => self.code(&group.stream()),
                    Delimiter::Parenthesis | Delimiter::Bracket => {
                        self.text("(").code(&group.stream()).text(")")
                    }
                },
                other => self.text(&other.to_string()),
            };
        }
        self
    }
}

/// Twelve hexadecimal digits.
impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // FNV mixes its last bytes poorly, and shards split by these digits.
        let mixed = (self.0 ^ self.0 >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        write!(f, "{:012x}", mixed >> 16)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use quote::quote;

    fn digest(code: TokenStream) -> String {
        Digest::EMPTY.code(&code).to_string()
    }

    #[test]
    fn a_digest_ignores_what_rustfmt_changes() {
        assert_eq!(
            digest(quote!(f(|x| x + 1, y))),
            digest(quote!(f(|x| { x + 1 }, y,)))
        );
        assert_ne!(digest(quote!((a + b) * c)), digest(quote!(a + b * c)));
    }
}
