//! Opens the macro calls in a function: parses the arguments that are code.

use crate::shape;
use crate::site::Role;
use proc_macro2::{Punct, TokenStream, TokenTree};
use quote::{quote, ToTokens};
use std::collections::HashMap;
use std::mem;
use syn::parse::ParseStream;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprMacro, Macro, Stmt, Token};

/// The arguments of each call that could be read, by the call's address.
#[derive(Default)]
pub struct Opened(HashMap<*const Macro, Arguments>);

/// All the tokens of a call, in order.
#[derive(Default)]
pub struct Arguments(pub Vec<Part>);

pub enum Part {
    /// What is not code, or must stay as it is.
    Tokens(TokenStream),
    Expr(Box<Expr>, Role),
}

impl Opened {
    pub fn arguments(&self, call: &Macro) -> Option<&Arguments> {
        self.0.get(&(call as *const Macro))
    }

    pub fn take(&mut self, call: &Macro) -> Option<Arguments> {
        self.0.remove(&(call as *const Macro))
    }
}

impl VisitMut for Opened {
    /// A call that is a statement becomes an expression with the same tokens, to be like any other.
    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        if let Stmt::Macro(call) = statement {
            if shape::std_macro(&call.mac).is_none() || call.semi_token.is_none() {
                return;
            }
            let expr = ExprMacro {
                attrs: mem::take(&mut call.attrs),
                mac: call.mac.clone(),
            };
            *statement = Stmt::Expr(Expr::Macro(expr), call.semi_token);
        }
        visit_mut::visit_stmt_mut(self, statement);
    }

    fn visit_expr_macro_mut(&mut self, ExprMacro { mac: call, .. }: &mut ExprMacro) {
        let Some(mut arguments) = parse(call) else {
            return;
        };
        for part in &mut arguments.0 {
            if let Part::Expr(expr, _) = part {
                self.visit_expr_mut(expr);
            }
        }
        self.0.insert(call, arguments);
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

impl ToTokens for Arguments {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        for part in &self.0 {
            match part {
                Part::Tokens(kept) => kept.to_tokens(tokens),
                Part::Expr(expr, _) => expr.to_tokens(tokens),
            }
        }
    }
}

impl Arguments {
    fn keep(&mut self, tokens: impl ToTokens) {
        self.0.push(Part::Tokens(tokens.into_token_stream()));
    }

    fn add(&mut self, expr: Expr, role: Role) {
        self.0.push(Part::Expr(Box::new(expr), role));
    }
}

fn parse(call: &Macro) -> Option<Arguments> {
    let name = shape::std_macro(call)?;
    let grammar = |input: ParseStream| match name.as_str() {
        "matches" => matches(input),
        "vec" | "try" => list(input, None),
        "write" | "writeln" => list(input, Some(1)),
        _ => list(input, Some(0)),
    };
    call.parse_body_with(grammar).ok()
}

/// Expressions with `,` or `;` between. The one at `format` is a format string, and must stay a
/// literal.
fn list(input: ParseStream, format: Option<usize>) -> syn::Result<Arguments> {
    let mut arguments = Arguments::default();
    for position in (0..).take_while(|_| !input.is_empty()) {
        match input.parse()? {
            literal if Some(position) == format => arguments.keep(literal),
            Expr::Assign(syn::ExprAssign {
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
        arguments.keep(input.parse::<Option<Punct>>()?);
    }
    Ok(arguments)
}

fn matches(input: ParseStream) -> syn::Result<Arguments> {
    let mut arguments = Arguments::default();
    arguments.add(input.parse()?, Role::Value);
    while !input.is_empty() && !input.peek(Token![if]) {
        arguments.keep(input.parse::<TokenTree>()?);
    }
    if let Some(keyword) = input.parse::<Option<Token![if]>>()? {
        arguments.keep(keyword);
        arguments.add(input.parse()?, Role::Condition);
    }
    arguments.keep(input.parse::<TokenStream>()?);
    Ok(arguments)
}
