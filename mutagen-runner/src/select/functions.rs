//! Gathers the functions and constants in an item, and what could choose each.

use crate::index::tokens;
use crate::model::piece::Reason;
use mutagen_syntax::functions::{self, Code, Marks, Segment, Surroundings, Visitor};
use mutagen_syntax::protocol::{FunctionKey, Instructions};
use proc_macro2::{TokenStream, TokenTree};
use std::ops::RangeInclusive;
use syn::spanned::Spanned;
use syn::{Ident, Item};

pub struct Function {
    pub key: FunctionKey,
    pub lines: RangeInclusive<u32>,
    /// Those of its lines that could hold a fault.
    pub code_lines: Vec<u32>,
    /// From the crate's name on.
    pub path: Vec<Segment>,
    pub is_marked: bool,
    pub kind: Kind,
    /// The macro whose definition it is in, and whether that is exported.
    pub definition: Option<(String, bool)>,
    pub skip: Option<Skip>,
    /// What keeps the macro from mutating any of it.
    pub rule: Option<Reason>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub enum Skip {
    OptedOut,
    Test,
}

impl Skip {
    pub fn by(attributes: &[syn::Attribute]) -> Option<Skip> {
        let marks = Marks::of(attributes);
        Skip::when(marks.is_skipped, marks.is_test)
    }

    fn when(is_skipped: bool, is_test: bool) -> Option<Skip> {
        is_skipped.then_some(if is_test { Skip::Test } else { Skip::OptedOut })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Ordinary,
    /// These two can hold guards only if nothing evaluates them at compile time.
    ConstFn,
    MacroRule,
}

impl Function {
    /// The modules that its path begins with.
    pub fn module(&self) -> &[Segment] {
        let modules = self.path.iter().take_while(|segment| segment.is_module);
        &self.path[..modules.count()]
    }
}

#[derive(Default)]
pub struct Contents {
    pub functions: Vec<Function>,
    /// The line of every mark, even in code that is left alone.
    pub marks: Vec<u32>,
    /// The line and name of each macro call that may make functions.
    pub macros: Vec<(u32, String)>,
    /// The name and the lines of code of each macro call that may hold logic.
    pub unread: Vec<(String, Vec<u32>)>,
}

pub fn within(item: &mut Item, module: &[Segment]) -> Contents {
    let mut contents = Contents::default();
    functions::walk(item, Surroundings::at(module.to_vec()), &mut contents);
    contents
}

impl Visitor for Contents {
    type Entered = ();

    fn enter(&mut self, function: &mut functions::Function, here: &Surroundings) {
        if !here.is_test {
            let key = function.key();
            self.functions.push(Function {
                skip: Skip::when(here.is_skipped, here.is_test),
                rule: rule(function, here),
                lines: key.line..=function.end.end().line as u32,
                code_lines: code_lines(function.code.tokens()),
                key,
                path: here.path.clone(),
                is_marked: here.is_marked,
                kind: match &function.code {
                    Code::Rule(_) => Kind::MacroRule,
                    Code::Body(signature, _)
                        if signature.constness.is_some() && here.definition.is_none() =>
                    {
                        Kind::ConstFn
                    }
                    _ => Kind::Ordinary,
                },
                definition: here
                    .definition
                    .as_ref()
                    .map(|it| (it.name.to_string(), it.is_exported)),
            });
        }
    }

    fn mark(&mut self, line: u32) {
        self.marks.push(line);
    }

    fn unread_macro(&mut self, name: &Ident, code: &TokenStream, here: &Surroundings) {
        let makes_code = |word: &Ident| word == "fn" || word == "mod";
        let may_make_code = name == "include"
            || words(code.clone()).iter().any(makes_code)
            || here.definition.is_some() && mutagen_syntax::may_hold_logic(code);
        if may_make_code && !here.is_skipped {
            self.macros
                .push((name.span().start().line as u32, name.to_string()));
        }
        if (may_make_code || mutagen_syntax::may_hold_logic(code)) && !here.is_skipped {
            let lines = code_lines(code.clone());
            (self.unread).extend((!lines.is_empty()).then(|| (name.to_string(), lines)));
        }
    }
}

fn rule(function: &functions::Function, here: &Surroundings) -> Option<Reason> {
    let is_noise = |mutate_unsafe| {
        let instructions = Instructions {
            mutate_unsafe,
            ..Instructions::default()
        };
        mutagen_syntax::is_all_noise(function, here, &instructions)
    };
    let mut lists = function
        .attributes
        .iter()
        .flat_map(|it| it.meta.require_list());
    let is_naked = lists.any(|it| words(it.tokens.clone()).iter().any(|word| word == "naked"));
    if is_naked || is_noise(true) {
        Some(Reason::Noise)
    } else {
        is_noise(false).then_some(Reason::Unsafe)
    }
}

/// The lines with more on them than punctuation, `else` and attributes.
fn code_lines(code: TokenStream) -> Vec<u32> {
    let (mut lines, mut is_attribute) = (Vec::new(), false);
    for tree in code {
        match &tree {
            TokenTree::Group(_) if is_attribute => {}
            TokenTree::Group(group) => lines.extend(code_lines(group.stream())),
            TokenTree::Ident(word) if word == "else" => {}
            TokenTree::Punct(_) => {}
            _ => lines.push(tree.span().start().line as u32),
        }
        is_attribute = matches!(&tree, TokenTree::Punct(it) if it.as_char() == '#');
    }
    lines.dedup();
    lines
}

fn words(code: TokenStream) -> Vec<Ident> {
    let inside = |tree| match tree {
        TokenTree::Group(group) => words(group.stream()),
        TokenTree::Ident(word) => vec![word],
        _ => Vec::new(),
    };
    code.into_iter().flat_map(inside).collect()
}

/// The functions of an item that does not parse, as far as its words tell.
pub fn guess(code: &TokenStream, module: &[Segment]) -> Contents {
    let (words, span) = (words(code.clone()), code.span());
    // Among the words before its first function are the names of an impl's type and trait.
    let header = words.iter().take_while(|word| *word != "fn");
    let names: Vec<String> = header.map(Ident::to_string).collect();
    let is_container = |word: &String| ["impl", "trait", "mod"].contains(&word.as_str());
    let mut parents = module.to_vec();
    if names.iter().any(is_container) {
        parents.push(Segment {
            names,
            ..Segment::named(&"")
        });
    }
    let function = |name: &TokenTree| Function {
        key: FunctionKey {
            line: name.span().start().line as u32,
            name: name.to_string(),
        },
        lines: span.start().line as u32..=span.end().line as u32,
        code_lines: code_lines(code.clone()),
        path: [&parents[..], &[Segment::named(name)]].concat(),
        is_marked: words.iter().any(|word| word == "mutate"),
        kind: Kind::Ordinary,
        definition: None,
        skip: None,
        rule: Some(Reason::Unparsed),
    };
    Contents {
        functions: with_bodies(code.clone()).iter().map(function).collect(),
        ..Contents::default()
    }
}

/// The names of the functions that have a body.
fn with_bodies(code: TokenStream) -> Vec<TokenTree> {
    let trees = Vec::from_iter(code);
    let from = |at: usize| match &trees[at] {
        TokenTree::Group(group) => with_bodies(group.stream()),
        _ => tokens::function(&trees[at..]).map_or(Vec::new(), |it| it[..1].to_vec()),
    };
    (0..trees.len()).flat_map(from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contents(code: &str) -> Contents {
        within(&mut syn::parse_str(code).unwrap(), &[])
    }

    #[test]
    fn a_signature_a_comment_an_attribute_and_a_bracket_are_not_lines_of_code() {
        let code = "fn f(
            a: u8) {
                // Why.
                #[allow(unused)]
                if a {
                    1
                } else {
                }
            }";
        assert_eq!(contents(code).functions[0].code_lines, [5, 6]);
    }

    #[test]
    fn a_macro_in_the_place_of_an_item_has_lines_of_code_if_it_may_hold_logic() {
        let unread = |code| contents(code).unread;
        assert_eq!(unread("flags! {\nA = 1;\n}"), [("flags".into(), vec![2])]);
        assert_eq!(unread("derive_for!(Name);"), []);
        assert_eq!(unread("#[cfg(test)] cases!(1);"), []);
    }
}
