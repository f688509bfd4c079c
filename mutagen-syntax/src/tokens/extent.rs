//! The positions of tokens.

use super::template;
use crate::protocol::{Point, Region};
use proc_macro2::{Delimiter, LineColumn, Span, TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::HashSet;
use std::sync::OnceLock;

/// The compiler's own view of spans. Before Rust 1.88, `proc-macro2` puts them all at line 0.
pub struct Spans {
    /// The empty spans at the start and at the end of another.
    pub start: fn(Span) -> Span,
    pub end: fn(Span) -> Span,
    pub point: fn(Span) -> Point,
}

static COMPILERS: OnceLock<Spans> = OnceLock::new();

impl Spans {
    /// Has this process use them from now on.
    pub fn install(self) {
        COMPILERS.get_or_init(|| self);
    }
}

pub fn start_of(span: Span) -> Point {
    match COMPILERS.get() {
        Some(spans) => (spans.point)(span),
        None => point(span.start()),
    }
}

pub fn end_of(span: Span) -> Point {
    match COMPILERS.get() {
        Some(spans) => (spans.point)((spans.end)(span)),
        None => point(span.end()),
    }
}

fn point(at: LineColumn) -> Point {
    Point {
        line: at.line as u32,
        column: at.column as u32 + 1,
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
        let trees = Vec::from_iter(node.to_token_stream());
        let last = match &trees[..] {
            [.., TokenTree::Ident(name), end, _] if template::is_repetition(name) => end,
            _ => trees.last().expect("a node has tokens"),
        };
        Extent {
            first: trees[0].clone(),
            last: last.clone(),
        }
    }

    pub fn first_span(&self) -> Span {
        self.first.span()
    }

    pub fn last_span(&self) -> Span {
        self.last.span()
    }

    pub fn start(&self) -> Point {
        let mut start = start_of(self.first_span());
        if matches!(&self.first, TokenTree::Ident(name) if template::is_fragment(name)) {
            start.column -= "$".len() as u32;
        }
        start
    }

    pub fn end(&self) -> Point {
        let mut end = end_of(self.last_span());
        // A negative literal in a pattern has only the span of its sign.
        if let TokenTree::Literal(number) = &self.last {
            if number.span().source_text().is_some_and(|text| text == "-") {
                end.column += number.to_string().trim_start_matches('-').len() as u32;
            }
        }
        end
    }

    pub fn region(&self) -> Region {
        Region {
            start: self.start(),
            end: self.end(),
        }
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

/// Hands out empty spans that differ from one another. All of a mutant's code is placed at one of
/// them, so that the runner can tell from the position of an error whose it is.
pub struct Landmarks {
    /// The start of each token, in order.
    starts: Vec<(Point, Span)>,
    taken: HashSet<Point>,
}

impl Landmarks {
    pub fn among(item: TokenStream) -> Self {
        let mut starts = Vec::new();
        for tree in super::trees::flatten(item) {
            starts.push((start_of(tree.span()), tree.span()));
        }
        Landmarks {
            starts,
            taken: HashSet::new(),
        }
    }

    /// Once this holds, mutants must share them.
    pub fn are_spent(&self) -> bool {
        self.starts
            .iter()
            .rev()
            .all(|(at, _)| self.taken.contains(at))
    }

    /// As near as may be, so that a panic in the mutant names the right line.
    pub fn take_near(&mut self, site: &Extent) -> Span {
        let start = site.start();
        let first = self.starts.partition_point(|(at, _)| *at < start);
        let (before, after) = self.starts.split_at(first);
        let mut nearest_first = after.iter().chain(before.iter().rev());
        let free = nearest_first.find(|(at, _)| self.taken.insert(*at));
        let span = free.map_or(site.first_span(), |(_, span)| *span);
        COMPILERS.get().map_or(span, |spans| (spans.start)(span))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use quote::quote;

    fn trees(code: &str) -> Vec<TokenTree> {
        Vec::from_iter(code.parse::<TokenStream>().unwrap())
    }

    #[test]
    fn code_is_written_in_what_is_round_it_unless_a_macro_made_it() {
        let all = trees("a (b) [c] {d} e");
        let part = |first: usize, last: usize| {
            let trees = &all[first..=last];
            Extent::of(&quote!(#(#trees)*))
        };
        assert!((1..=3).all(|at| part(at, at).is_written_in(&part(1, 3))));
        assert!(!part(0, 1).is_written_in(&part(1, 3)) && !part(3, 4).is_written_in(&part(1, 3)));

        let (made, first, last) = (Extent::of(&quote!(made)), &all[0], &all[4]);
        assert!(part(0, 0).is_written_in(&made) && !made.is_written_in(&made));
        assert!(!Extent::of(&quote!(#last #first)).is_written_in(&made));
        assert!(!Extent::of(&quote!(made #last)).is_written_in(&made));
        let mut unseen = proc_macro2::Group::new(Delimiter::None, quote!(b));
        unseen.set_span(all[1].span());
        assert!(!Extent::of(&unseen).is_written_in(&made));
    }

    #[test]
    fn a_negative_literal_ends_after_its_digits() {
        let mut number = proc_macro2::Literal::i8_unsuffixed(-12);
        number.set_span(trees("-")[0].span());
        assert_eq!(Extent::of(&number).end().column, 4);
    }

    #[test]
    fn landmarks_go_forward_from_the_site_and_then_back() {
        let all = trees("a b c d");
        let (mut landmarks, site) = (Landmarks::among(quote!(#(#all)*)), Extent::of(&all[2]));
        let columns = [(); 5].map(|()| start_of(landmarks.take_near(&site)).column);
        assert_eq!(columns, [5, 7, 3, 1, 5]);
    }
}
