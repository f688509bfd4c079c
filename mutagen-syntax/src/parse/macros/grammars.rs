//! Parsers for the arguments of macros.

use super::arguments::{Arguments, Part};
use crate::model::site::Role;
use proc_macro2::{Delimiter, Group, Punct, TokenStream, TokenTree};
use quote::quote;
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::{parse_quote, Attribute, Block, Expr, ExprAssign, Lit, Pat, Result, Token};

pub type Grammar = fn(ParseStream) -> Result<Arguments>;

/// Expressions with `,` or `;` between. The one at `format` is a format string, and must stay a
/// literal.
pub fn standard(input: ParseStream, format: Option<usize>) -> Result<Arguments> {
    let mut arguments = Arguments::default();
    for position in (0..).take_while(|_| !input.is_empty()) {
        match input.parse()? {
            literal if Some(position) == format => arguments.keep(literal),
            value => add_maybe_named(&mut arguments, value),
        }
        arguments.keep(input.parse::<Option<Punct>>()?);
    }
    Ok(arguments)
}

fn add_maybe_named(arguments: &mut Arguments, argument: Expr) {
    match argument {
        Expr::Assign(ExprAssign {
            left,
            eq_token,
            right,
            ..
        }) => {
            arguments.keep(quote!(#left #eq_token));
            arguments.add(*right, Role::Value);
        }
        value => arguments.add(value, Role::Value),
    }
}

pub fn matches(input: ParseStream) -> Result<Arguments> {
    let mut arguments = Arguments::default();
    arguments.add(input.parse()?, Role::Value);
    arguments.keep(input.parse::<Token![,]>()?);
    let mut pattern = Pat::parse_multi_with_leading_vert(input)?;
    if let Some(if_token) = input.parse()? {
        let (attrs, pat, guard) = (Vec::new(), Box::new(pattern), input.parse()?);
        pattern = Pat::Guard(syn::PatGuard {
            attrs,
            pat,
            if_token,
            guard,
        });
    }
    arguments.0.push(Part::Pattern(Box::new(pattern)));
    arguments.keep(input.parse::<TokenStream>()?);
    Ok(arguments)
}

/// A condition, and then a message or an error.
pub fn condition(input: ParseStream) -> Result<Arguments> {
    let mut arguments = Arguments::default();
    arguments.add(input.parse()?, Role::Condition);
    arguments.keep(input.parse::<TokenStream>()?);
    Ok(arguments)
}

/// Statements, or else a list of expressions.
pub fn any_code(input: ParseStream) -> Result<Arguments> {
    match attempt(input, statements) {
        Some(arguments) => Ok(arguments),
        None => list(input),
    }
}

fn attempt(input: ParseStream, grammar: Grammar) -> Option<Arguments> {
    let ahead = input.fork();
    let arguments = grammar(&ahead).ok()?;
    input.advance_to(&ahead);
    Some(arguments)
}

fn statements(input: ParseStream) -> Result<Arguments> {
    let stmts = Block::parse_within(input)?;
    if matches!(stmts[..], [syn::Stmt::Expr(_, None)]) {
        return Err(input.error("one expression is a list"));
    }
    let brace_token = Default::default();
    Ok(Arguments(vec![Part::Statements(Box::new(Block {
        brace_token,
        stmts,
    }))]))
}

/// Expressions with `,`, `;`, `:` or `=>` between. Text that reads like a message is kept.
fn list(input: ParseStream) -> Result<Arguments> {
    let is_message =
        |text: &Lit| matches!(text, Lit::Str(text) if text.value().contains([' ', '{']));
    let mut arguments = Arguments::default();
    while !input.is_empty() {
        match input.parse()? {
            Expr::Lit(text) if is_message(&text.lit) => arguments.keep(text),
            value => add_maybe_named(&mut arguments, value),
        }
        if input.peek(Token![=>]) {
            arguments.keep(input.parse::<Token![=>]>()?);
        } else if input.peek(Token![;]) || input.peek(Token![:]) {
            arguments.keep(input.parse::<Punct>()?);
        } else if !input.is_empty() {
            arguments.keep(input.parse::<Token![,]>()?);
        }
    }
    Ok(arguments)
}

/// The branches of tokio's, futures' and crossbeam's `select!`.
pub fn select(input: ParseStream) -> Result<Arguments> {
    let mut arguments = Arguments::default();
    while !input.is_empty() {
        if input.peek2(Token![;]) {
            arguments.keep(input.parse::<syn::Ident>()?);
            arguments.keep(input.parse::<Token![;]>()?);
        }
        arguments
            .0
            .extend(attempt(input, awaited).unwrap_or_default().0);
        while !input.peek(Token![=>]) {
            arguments.keep(input.parse::<TokenTree>()?);
        }
        arguments.keep(input.parse::<Token![=>]>()?);
        let handler = Expr::parse_with_earlier_boundary_rule(input)?;
        arguments.0.push(Part::Handler(Box::new(handler)));
        arguments.keep(input.parse::<Option<Token![,]>>()?);
    }
    Ok(arguments)
}

/// `PATTERN = FUTURE, if CONDITION`
fn awaited(input: ParseStream) -> Result<Arguments> {
    let mut arguments = Arguments::default();
    arguments.keep(Pat::parse_multi(input)?);
    arguments.keep(input.parse::<Token![=]>()?);
    arguments.add(input.parse()?, Role::Value);
    if let Some(comma) = input.parse::<Option<Token![,]>>()? {
        arguments.keep(comma);
        arguments.keep(input.parse::<Token![if]>()?);
        arguments.add(input.parse()?, Role::Condition);
    }
    Ok(arguments)
}

/// `if #[cfg(..)] { .. } else if #[cfg(..)] { .. } else { .. }`
pub fn cfg_if(input: ParseStream) -> Result<Arguments> {
    let (mut arguments, mut earlier) = (Arguments::default(), Vec::new());
    while !input.is_empty() {
        arguments.keep(input.parse::<Option<Token![else]>>()?);
        arguments.keep(input.parse::<Option<Token![if]>>()?);
        let attributes = Attribute::parse_outer(input)?;
        arguments.keep(quote!(#(#attributes)*));
        let predicate = match attributes.first() {
            Some(cfg) => cfg.meta.require_list()?.tokens.clone(),
            None => quote!(),
        };
        let branch = branch(input)?;
        arguments
            .0
            .push(first_that_holds(predicate, &mut earlier, branch));
    }
    Ok(arguments)
}

/// `PREDICATE => { .. }` or `PREDICATE => EXPRESSION,`, where `_` always holds.
pub fn cfg_select(input: ParseStream) -> Result<Arguments> {
    let (mut arguments, mut earlier) = (Arguments::default(), Vec::new());
    while !input.is_empty() {
        arguments.keep(input.parse::<Option<Token![_]>>()?);
        let mut predicate = TokenStream::new();
        while !input.peek(Token![=>]) {
            predicate.extend([input.parse::<TokenTree>()?]);
        }
        arguments.keep(&predicate);
        arguments.keep(input.parse::<Token![=>]>()?);
        let branch = match input.peek(syn::token::Brace) {
            true => branch(input)?,
            false => Part::Handler(Box::new(Expr::parse_with_earlier_boundary_rule(input)?)),
        };
        arguments
            .0
            .push(first_that_holds(predicate, &mut earlier, branch));
        arguments.keep(input.parse::<Option<Token![,]>>()?);
    }
    Ok(arguments)
}

fn branch(input: ParseStream) -> Result<Part> {
    let group: Group = input.parse()?;
    let block = Block {
        brace_token: syn::token::Brace(group.delim_span()),
        stmts: Block::parse_within.parse2(group.stream())?,
    };
    Ok(Part::Group(
        group,
        Arguments(vec![Part::Branch(Box::new(block))]),
    ))
}

/// Puts a branch under its own predicate, and under the negation of the earlier ones.
fn first_that_holds(own: TokenStream, earlier: &mut Vec<TokenStream>, branch: Part) -> Part {
    let cfg = parse_quote!(#[cfg(all(not(any(#(#earlier),*)), #own))]);
    earlier.push(quote!(all(#own)));
    Part::Under(vec![cfg], Arguments(vec![branch]))
}

/// JSON values with commas between, each of which may follow a key.
pub fn json(input: ParseStream) -> Result<Arguments> {
    let mut arguments = Arguments::default();
    while !input.is_empty() {
        let ahead = input.fork();
        match (ahead.parse()?, ahead.is_empty() || ahead.peek(Token![,])) {
            (TokenTree::Group(group), true) if group.delimiter() != Delimiter::Parenthesis => {
                input.advance_to(&ahead);
                let inner = json.parse2(group.stream())?;
                arguments.0.push(Part::Group(group, inner));
            }
            _ => match input.parse::<Expr>()? {
                key if input.peek(Token![:]) => arguments.keep(key),
                value => arguments.add(value, Role::Value),
            },
        }
        arguments.keep(input.parse::<Option<Punct>>()?);
    }
    Ok(arguments)
}
