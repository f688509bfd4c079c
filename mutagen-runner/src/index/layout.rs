//! Where a file's functions, branches and statements are.
//!
//! It is read from tokens alone, so it needs nothing but the source that a report holds, and any
//! edition's syntax will do. A file that does not lex has no layout.

use super::tokens::{self, is, is_block, position};
use crate::model::source::{Location, Position, Source};
use mutagen_syntax::Digest;
use proc_macro2::{Spacing, Span, TokenStream, TokenTree};
use std::ops::Range;

/// Every list is in order of start, so what encloses comes before what it encloses.
#[derive(Default)]
pub struct Layout {
    pub functions: Vec<Function>,
    pub branches: Vec<Branch>,
    /// The runs of tokens in a block between its semicolons, commas and inner blocks.
    pub statements: Vec<Location>,
    pub words: Vec<Word>,
}

#[derive(Clone, Copy)]
pub struct Function {
    /// From its name to its end.
    pub whole: Location,
    pub body: Location,
}

/// A token that rustfmt neither adds nor removes.
pub struct Word {
    pub start: Position,
    pub text: String,
}

/// Code that runs only if its head says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Branch {
    pub kind: BranchKind,
    /// The condition, or the arm's pattern and guard. For an `else`, the condition before it.
    pub head: Location,
    pub body: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BranchKind {
    /// The body of an `if` or a `while`.
    Then,
    Else,
    Arm,
}

/// Twelve hexadecimal digits, which users may store: no later version changes them.
pub fn digest<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let digest = words.into_iter().fold(Digest::EMPTY, Digest::text);
    digest.to_string()
}

impl Layout {
    pub fn of(source: &Source) -> Layout {
        let mut layout = Layout::default();
        layout.read(source.text().parse().unwrap_or_default(), true);
        layout.functions.sort_by_key(|function| function.whole);
        layout.statements.sort();
        layout.branches.sort_by_key(|branch| branch.body.start);
        layout
    }

    /// The indices of the words that start within a location.
    pub fn range(&self, location: Location) -> Range<usize> {
        let index = |at| self.words.partition_point(|word| word.start < at);
        let first = index(location.start);
        first..index(location.end).max(first)
    }

    /// The code at a location, in a form that reformatting and comments do not change.
    pub fn words_at(&self, location: Location) -> impl ExactSizeIterator<Item = &str> {
        let words = &self.words[self.range(location)];
        words.iter().map(|word| word.text.as_str())
    }

    /// The innermost function round a location.
    pub fn function_around(&self, location: Location) -> Option<Function> {
        let mut functions = self.functions.iter().copied();
        functions.rfind(|function| function.whole.contains(location))
    }

    /// The innermost condition or statement round a location, or failing that the location itself.
    pub fn code_around(&self, location: Location) -> Location {
        let heads = self.branches.iter().map(|branch| branch.head);
        let candidates = heads.chain(self.statements.iter().copied());
        let around = candidates.filter(|&code| code.contains(location));
        around.max_by_key(|code| code.start).unwrap_or(location)
    }

    fn read(&mut self, tokens: TokenStream, in_block: bool) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let is_break = |token: &TokenTree| {
            is_block(token) || is_any_of(token, if in_block { ";," } else { ";" })
        };
        if in_block {
            let statements = tokens.split(is_break).filter_map(extent);
            self.statements.extend(statements);
            self.read_arms(&tokens);
        }
        for (at, token) in tokens.iter().enumerate() {
            match token {
                TokenTree::Group(group) if is_block(token) => self.read(group.stream(), true),
                TokenTree::Group(group) => {
                    self.add_word(group.span_open(), "(".into());
                    self.read(group.stream(), false);
                    self.add_word(group.span_close(), ")".into());
                }
                _ if is_any_of(token, ";,") => {}
                _ => self.add_word(token.span(), token.to_string()),
            }
            if let Some(function) = tokens::function(&tokens[at..]) {
                self.add_function(function);
            } else if is(token, "if") || is(token, "while") {
                self.read_conditional(&tokens[at + 1..]);
            }
        }
    }

    fn add_word(&mut self, span: Span, text: String) {
        self.words.push(Word {
            start: position(span.start()),
            text,
        });
    }

    fn add_function(&mut self, tokens: &[TokenTree]) -> Option<()> {
        let (whole, body) = (extent(tokens)?, location(tokens.last()?.span()));
        self.functions.push(Function { whole, body });
        Some(())
    }

    fn read_conditional(&mut self, after_keyword: &[TokenTree]) -> Option<()> {
        let (head, rest) = after_keyword.split_at(condition_length(after_keyword)?);
        let mut add = |kind, body: &TokenTree| {
            let (head, body) = (extent(head)?, location(body.span()));
            self.branches.push(Branch { kind, head, body });
            Some(())
        };
        add(BranchKind::Then, &rest[0])?;
        match rest {
            [_, word, body, ..] if is(word, "else") && is_block(body) => {
                add(BranchKind::Else, body)
            }
            _ => None,
        }
    }

    fn read_arms(&mut self, mut tokens: &[TokenTree]) {
        while let Some(arrow) = (0..tokens.len()).find(|&at| starts_with_arrow(&tokens[at..])) {
            let (head, rest) = (&tokens[..arrow], &tokens[arrow + 2..]);
            let length = match rest.first() {
                Some(first) if is_block(first) => Some(1),
                _ => rest.iter().position(|token| is_any_of(token, ",")),
            };
            let (body, later) = rest.split_at(length.unwrap_or(rest.len()));
            if let Some((head, body)) = extent(head).zip(extent(body)) {
                let kind = BranchKind::Arm;
                self.branches.push(Branch { kind, head, body });
            }
            tokens = match later {
                [comma, later @ ..] if is_any_of(comma, ",") => later,
                _ => later,
            };
        }
    }
}

/// How many tokens come before the block. A match guard has none, and belongs to its arm's head.
fn condition_length(tokens: &[TokenTree]) -> Option<usize> {
    let mut is_pattern = false;
    for (at, token) in tokens.iter().enumerate() {
        if starts_with_arrow(&tokens[at..]) {
            return None;
        } else if is(token, "let") {
            is_pattern = true;
        } else if is_any_of(token, "=") {
            is_pattern = false;
        } else if is_block(token) && !is_pattern {
            return Some(at);
        }
    }
    None
}

fn starts_with_arrow(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [TokenTree::Punct(first), second, ..]
        if first.as_char() == '=' && first.spacing() == Spacing::Joint && is_any_of(second, ">"))
}

fn is_any_of(token: &TokenTree, marks: &str) -> bool {
    matches!(token, TokenTree::Punct(mark) if marks.contains(mark.as_char()))
}

fn extent(tokens: &[TokenTree]) -> Option<Location> {
    Some(Location {
        start: position(tokens.first()?.span().start()),
        end: position(tokens.last()?.span().end()),
    })
}

fn location(span: Span) -> Location {
    Location {
        start: position(span.start()),
        end: position(span.end()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use BranchKind::*;

    #[track_caller]
    fn assert_branches(code: &str, expected: &[(BranchKind, &str, &str)]) {
        let source = Source::new(code.into());
        let spelt = |it: &Branch| (it.kind, source.slice(it.head), source.slice(it.body));
        let found: Vec<_> = Layout::of(&source).branches.iter().map(spelt).collect();
        assert_eq!(found, expected);
    }

    #[test]
    fn a_branch_has_its_condition_whatever_strings_comments_and_patterns_hold() {
        assert_branches(
            "\u{feff}if é == '{' /* { */ { \"}\" }\r\nelse if let S { x } = s { b } else { c }",
            &[
                (Then, "é == '{'", "{ \"}\" }"),
                (Then, "let S { x } = s", "{ b }"),
                (Else, "let S { x } = s", "{ c }"),
            ],
        );
    }

    #[test]
    fn an_arm_has_its_pattern_and_guard() {
        assert_branches(
            "match x { S { a } if a >= 1 => f(a, 2), 0 => { while b { c } } _ => d }",
            &[
                (Arm, "S { a } if a >= 1", "f(a, 2)"),
                (Arm, "0", "{ while b { c } }"),
                (Then, "b", "{ c }"),
                (Arm, "_", "d"),
            ],
        );
    }

    #[test]
    fn only_a_function_with_a_name_and_a_block_has_a_body() {
        let code = "trait T { fn a(); fn b(f: fn()) -> [u8; 2] { fn c() { 1 } } }";
        let source = Source::new(code.into());
        let functions = Layout::of(&source).functions;
        let bodies: Vec<_> = functions.iter().map(|it| source.slice(it.body)).collect();
        assert_eq!(bodies, ["{ fn c() { 1 } }", "{ 1 }"]);
    }

    #[test]
    fn the_words_of_code_survive_reformatting() {
        let words = |code: &str| {
            let layout = Layout::of(&Source::new(code.into()));
            Vec::from_iter(layout.words_at(layout.functions[0].body)).join(" ")
        };
        let tidy = words("fn f() { g(|x| x + 1, y) }");
        assert_eq!(tidy, "g ( | x | x + 1 y )");
        assert_eq!(tidy, words("fn f() {\n g(\n|x| { x + 1 }, // c\n y,\n) }"));
    }

    #[test]
    fn text_that_does_not_lex_has_no_layout() {
        assert_branches("if a { \"", &[]);
    }

    #[test]
    fn a_digest_is_fixed_and_depends_on_where_the_words_divide() {
        assert_eq!(digest(["ab", "c"]), "9de986494334");
        assert_ne!(digest(["ab", "c"]), digest(["a", "bc"]));
    }
}
