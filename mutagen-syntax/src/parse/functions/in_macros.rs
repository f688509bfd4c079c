//! The part of the walk that finds code in `macro_rules` definitions, and in the statics of
//! `thread_local!` and `lazy_static!`.

use super::function::{Code, Definition};
use super::path::Segment;
use super::walk::{Visitor, Walk};
use crate::model::cfg;
use crate::model::mutation::Series;
use crate::parse::macros::declares_statics;
use crate::tokens::{regroup, template};
use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::{quote, ToTokens};
use std::mem;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Block, Expr, Item, Macro, Signature, Stmt, Token};

impl<V: Visitor> Walk<'_, V> {
    /// A macro in the place of an item. `defined` is the name that a `macro_rules` gives.
    pub(super) fn macro_call(
        &mut self,
        attributes: &mut [Attribute],
        call: &mut Macro,
        defined: Option<&Ident>,
    ) {
        let outer = self.step_in(None, attributes);
        match defined {
            Some(name) if self.visitor.enters_macros() && outer.definition.is_none() => {
                let is_export = |meta: &syn::Meta| meta.path().is_ident("macro_export");
                self.here.definition = Some(Definition {
                    name: name.clone(),
                    is_exported: cfg::flatten(attributes).iter().any(is_export),
                });
                call.tokens = self.rules(call.tokens.clone(), name);
            }
            _ if self.statics(call) => {}
            _ => {
                let called = &call.path.segments[call.path.segments.len() - 1].ident;
                self.visitor
                    .unread_macro(defined.unwrap_or(called), &call.tokens, &self.here);
            }
        }
        self.here = outer;
    }

    /// False unless the call declares statics, and they could be read.
    pub(super) fn statics(&mut self, call: &mut Macro) -> bool {
        if !declares_statics(call) || !self.visitor.enters_macros() {
            return false;
        }
        let Ok(statics) = call.parse_body_with(parse_statics) else {
            return false;
        };
        call.tokens = TokenStream::new();
        for (header, mut value, semicolon) in statics {
            let (mut attributes, words) = attributes_and_words(&header);
            let name = words
                .iter()
                .skip_while(|word| *word != "static")
                .skip(1)
                .find(|word| *word != "ref");
            let end = crate::tokens::Extent::of(&value).last_span();
            let code = match value {
                Expr::Const(_) => Code::Constant(&mut value),
                _ => Code::Lazy(&mut value),
            };
            if let Some(name) = name {
                self.function(&mut attributes, name, end, code);
            }
            call.tokens.extend(quote!(#(#header)* #value #semicolon));
        }
        true
    }

    fn rules(&mut self, rules: TokenStream, name: &Ident) -> TokenStream {
        let (mut rewritten, mut is_body) = (TokenStream::new(), false);
        for tree in rules {
            let is_arrow = matches!(&tree, TokenTree::Punct(punct) if punct.as_char() == '>');
            rewritten.extend(match tree {
                TokenTree::Group(body) if is_body => {
                    let code = self.rule(&body, name);
                    regroup(&body, template::restore(code))
                }
                other => other.into(),
            });
            is_body = is_arrow;
        }
        rewritten
    }

    fn rule(&mut self, body: &Group, name: &Ident) -> TokenStream {
        let code = template::disguise(body.stream());
        if has_only_items(code.clone()) {
            self.here.path.push(Segment::named(name));
            let code = self.items(body, code, name);
            self.here.path.pop();
            return code;
        }
        // Each rule is a function, named for the macro and standing where the rule does.
        let block = self.block(body, code, name);
        self.statements(block, name)
    }

    fn statements(&mut self, mut block: Block, name: &Ident) -> TokenStream {
        let (mut placed, braces) = (name.clone(), block.brace_token.span);
        placed.set_span(braces.open());
        self.function(&mut [], &placed, braces.close(), Code::Rule(&mut block));
        let statements = &block.stmts;
        quote!(#(#statements)*)
    }

    /// Walks what stands among the items of a group, as one function that passes over the items.
    fn beside_items(&mut self, braces: &Group, code: TokenStream, name: &Ident) -> TokenStream {
        let pieces = split_items(code.clone());
        if pieces.iter().all(|piece| is_item(piece)) {
            return code;
        }
        let mut block = self.block(braces, TokenStream::new(), name);
        for run in pieces.chunk_by(|one, next| is_item(one) == is_item(next)) {
            let code = TokenStream::from_iter(run.concat());
            match is_item(&run[0]) {
                true => block.stmts.push(Stmt::Item(Item::Verbatim(code))),
                false => block.stmts.extend(self.block(braces, code, name).stmts),
            }
        }
        // Outside an `impl`, the path ends in the function's name already.
        let is_named = self.here.path.last().is_some_and(|last| name == &last.text);
        let last = self
            .here
            .path
            .split_off(self.here.path.len() - usize::from(is_named));
        let outer = mem::replace(&mut self.here.series, Series::Third);
        let code = self.statements(block, name);
        self.here.series = outer;
        self.here.path.extend(last);
        code
    }

    /// Headers are read by their words, since with repetitions in them few would parse.
    fn items(&mut self, braces: &Group, code: TokenStream, name: &Ident) -> TokenStream {
        let mut rewritten = TokenStream::new();
        for item in split_items(self.beside_items(braces, code, name)) {
            rewritten.extend(match item.split_last() {
                Some((TokenTree::Group(body), header)) if is_item(&item) => {
                    let content = self.item(header, body, name);
                    let body = regroup(body, content);
                    quote!(#(#header)* #body)
                }
                _ => item.into_iter().collect(),
            });
        }
        rewritten
    }

    /// Gives the new content of an item's last group.
    fn item(&mut self, header: &[TokenTree], body: &Group, name: &Ident) -> TokenStream {
        let (mut attributes, words) = attributes_and_words(header);
        let has = |keyword: &str| words.iter().any(|word| word == keyword);
        let is_repetition = matches!(header, [.., name, _] if template::is_repetition(name));
        if let Some(mut signature) =
            signature(header).filter(|_| body.delimiter() == Delimiter::Brace)
        {
            let mut block = self.block(body, body.stream(), name);
            self.body(&mut attributes, &mut signature, &mut block);
            let statements = &block.stmts;
            quote!(#(#statements)*)
        } else if is_repetition || has("impl") || has("trait") || has("mod") {
            let parsed = syn::parse2::<Item>(quote!(#(#header)* {})).ok();
            let outer = self.step_in(parsed.as_ref().and_then(Segment::of), &mut attributes);
            self.here.is_in_debug_impl |= words
                .windows(2)
                .any(|it| it[0] == "Debug" && it[1] == "for");
            let content = self.items(body, body.stream(), name);
            self.here = outer;
            content
        } else {
            body.stream()
        }
    }

    /// Statements that do not parse cost only themselves.
    fn block(&mut self, braces: &Group, code: TokenStream, name: &Ident) -> Block {
        let trees = Vec::from_iter(code);
        let mut stmts = Vec::new();
        for run in trees.split_inclusive(is_semicolon) {
            let code: TokenStream = run.iter().cloned().collect();
            match Block::parse_within.parse2(code.clone()) {
                Ok(parsed) => stmts.extend(parsed),
                Err(_) => {
                    let mut placed = name.clone();
                    placed.set_span(run[0].span());
                    self.visitor.unread_macro(&placed, &code, &self.here);
                    stmts.push(Stmt::Item(Item::Verbatim(code)));
                }
            }
        }
        let brace_token = syn::token::Brace(braces.delim_span());
        Block { brace_token, stmts }
    }
}

fn is_semicolon(tree: &TokenTree) -> bool {
    matches!(tree, TokenTree::Punct(punct) if punct.as_char() == ';')
}

fn split_items(code: TokenStream) -> Vec<Vec<TokenTree>> {
    let ends_item = |tree: &TokenTree| match tree {
        TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
        other => is_semicolon(other),
    };
    Vec::from_iter(code)
        .split_inclusive(ends_item)
        .map(<[_]>::to_vec)
        .collect()
}

/// Whether a piece is an item other than a constant, or repeats items of any kind.
fn is_item(piece: &[TokenTree]) -> bool {
    const KEYWORDS: &str = "fn impl trait mod struct enum union type use extern";
    let has = |piece: &[TokenTree], keywords: &str| {
        let words = attributes_and_words(piece).1;
        keywords
            .split(' ')
            .any(|it| words.iter().any(|word| word == it))
    };
    match piece {
        [.., name, _, TokenTree::Group(content)] if template::is_repetition(name) => {
            let mut pieces = split_items(content.stream()).into_iter();
            pieces.any(|piece| is_item(&piece) || has(&piece, "const static"))
        }
        _ => has(piece, KEYWORDS),
    }
}

/// Whether a rule declares functions, and no variable beside them.
fn has_only_items(code: TokenStream) -> bool {
    let declares = |item: &Vec<TokenTree>| match &item[..] {
        [.., name, _, TokenTree::Group(content)] if template::is_repetition(name) => {
            has_only_items(content.stream())
        }
        _ => attributes_and_words(item).1.iter().any(|word| {
            ["fn", "impl", "trait", "mod", "struct", "enum"]
                .iter()
                .any(|keyword| word == keyword)
        }),
    };
    let runs = |item: &Vec<TokenTree>| item[0].to_string() == "let";
    let items = split_items(code);
    items.iter().any(declares) && !items.iter().any(runs)
}

fn attributes_and_words(header: &[TokenTree]) -> (Vec<Attribute>, Vec<Ident>) {
    let attribute = |pair: &[TokenTree]| Attribute::parse_outer.parse2(quote!(#(#pair)*));
    let words = header.iter().filter_map(|tree| match tree {
        TokenTree::Ident(word) => Some(word.clone()),
        _ => None,
    });
    (
        header.windows(2).flat_map(attribute).flatten().collect(),
        words.collect(),
    )
}

/// If its parameters do not parse, it is taken to have none, and to return something unknown.
fn signature(header: &[TokenTree]) -> Option<Signature> {
    let is = |tree: &TokenTree, word: &str| matches!(tree, TokenTree::Ident(it) if it == word);
    let at = header
        .windows(2)
        .position(|pair| is(&pair[0], "fn") && matches!(pair[1], TokenTree::Ident(_)))?;
    let is_qualifier = |tree: &&TokenTree| {
        ["const", "async", "unsafe"]
            .iter()
            .any(|word| is(tree, word))
    };
    let qualifiers = Vec::from_iter(header[..at].iter().filter(is_qualifier));
    let (rest, named) = (&header[at..], &header[at..at + 2]);
    let whole = syn::parse2(quote!(#(#qualifiers)* #(#rest)*));
    whole
        .or_else(|_| syn::parse2(quote!(#(#qualifiers)* #(#named)*() -> _)))
        .ok()
}

/// A static's tokens through its `=`, its value, and its semicolon.
type Static = (Vec<TokenTree>, Expr, Option<Token![;]>);

fn parse_statics(input: ParseStream) -> syn::Result<Vec<Static>> {
    let mut statics = Vec::new();
    while !input.is_empty() {
        let mut header = TokenStream::new();
        while !input.peek(Token![:]) {
            input.parse::<TokenTree>()?.to_tokens(&mut header);
        }
        input.parse::<Token![:]>()?.to_tokens(&mut header);
        input.parse::<syn::Type>()?.to_tokens(&mut header);
        input.parse::<Token![=]>()?.to_tokens(&mut header);
        statics.push((Vec::from_iter(header), input.parse()?, input.parse()?));
    }
    Ok(statics)
}
