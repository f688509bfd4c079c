//! Code in a form that layout and the names of locals do not change, and that all else does.
//!
//! Each local is numbered where it is bound, and each use gets the number of what it refers to. So a
//! new name that captures another local gives other code.

use proc_macro2::{Group, Ident, Spacing, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::fmt::Write;
use std::mem::take;
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Lit, LitStr, Pat, Stmt, Token};

/// The macros that are known to use only the values of their arguments, with the place of any format
/// string. Another may make a field or a text of a local's name.
const PLAIN_MACROS: &[(Option<usize>, &[&str])] = &[
    (None, &["vec", "matches", "try", "dbg", "pin", "ready"]),
    (
        Some(0),
        &[
            "format",
            "format_args",
            "print",
            "println",
            "eprint",
            "eprintln",
        ],
    ),
    (
        Some(0),
        &[
            "panic",
            "unreachable",
            "todo",
            "unimplemented",
            "anyhow",
            "bail",
        ],
    ),
    (Some(0), &["trace", "debug", "info", "warn", "error"]),
    (
        Some(1),
        &["write", "writeln", "assert", "debug_assert", "ensure"],
    ),
    (
        Some(2),
        &[
            "assert_eq",
            "assert_ne",
            "debug_assert_eq",
            "debug_assert_ne",
        ],
    ),
];

/// Rewrites one item in place. [`text`] then spells any part of it.
#[derive(Default)]
pub struct Canonical {
    /// Each local in scope and what stands for it, the innermost last.
    scope: Vec<(String, String)>,
    bound: usize,
    /// Where the present pattern's names start in `scope`. Its alternatives share them.
    pattern: Option<usize>,
}

/// Without the trailing commas and the documentation.
pub fn text(code: impl ToTokens) -> String {
    let mut text = String::new();
    let mut tokens = code.into_token_stream().into_iter().peekable();
    while let Some(token) = tokens.next() {
        let next = tokens.peek();
        _ = match token {
            TokenTree::Group(it) => {
                write!(text, "{:?}({}) ", it.delimiter(), self::text(it.stream()))
            }
            TokenTree::Punct(it) => match (it.as_char(), next) {
                (',', None) => continue,
                (',', Some(TokenTree::Punct(next))) if next.as_char() == '>' => continue,
                ('#', Some(TokenTree::Group(next)))
                    if next.stream().to_string().starts_with("doc =") =>
                {
                    tokens.next();
                    continue;
                }
                // `&&` is not `& &`, but nothing joins with a separator.
                (',' | ';', _) => write!(text, "{it} "),
                (_, Some(TokenTree::Punct(next)))
                    if it.spacing() == Spacing::Joint && !",;".contains(next.as_char()) =>
                {
                    write!(text, "{it}")
                }
                _ => write!(text, "{it} "),
            },
            token => write!(text, "{token} "),
        };
    }
    text
}

impl Canonical {
    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let (depth, pattern) = (self.scope.len(), self.pattern.take());
        visit(self);
        self.scope.truncate(depth);
        self.pattern = pattern;
    }

    fn local(&self, name: &str) -> Option<&str> {
        let found = self.scope.iter().rfind(|(own, _)| own == name);
        found.map(|(_, number)| number.as_str())
    }

    fn rename(&self, name: &mut Ident) {
        if let Some(number) = self.local(&name.to_string()) {
            *name = Ident::new(number, name.span());
        }
    }

    /// Every word of some code that names a local, in a literal too, with what stands for it.
    fn mentioned(&self, code: impl ToTokens) -> Vec<(String, String)> {
        let code = code.into_token_stream().to_string();
        let words = code.split(|it| !is_in_name(it));
        let local = |word: &str| Some((word.to_owned(), format!("{word}{}", self.local(word)?)));
        words.filter_map(local).collect()
    }

    /// Renames `name` in `{name}`, `{name:?}` and `{:name$}`.
    fn rename_in_format(&self, format: &str) -> String {
        let (mut renamed, mut is_inside) = (String::new(), false);
        for piece in format.split_inclusive(|it| !is_in_name(it)) {
            let (word, end) = piece.split_at(piece.trim_end_matches(|it| !is_in_name(it)).len());
            let is_name = is_inside && (renamed.ends_with('{') || end == "$");
            renamed.extend([self.local(word).filter(|_| is_name).unwrap_or(word), end]);
            // A second `{` makes both of them text.
            is_inside = if end == "{" {
                !is_inside
            } else {
                is_inside && end != "}"
            };
        }
        renamed
    }
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// rustfmt puts the body of a closure or an arm in braces, or takes it out, by its length.
fn remove_braces(body: &mut Expr) {
    while let Expr::Block(it) = body
        && it.attrs.is_empty()
        && it.label.is_none()
    {
        *body = match &mut it.block.stmts[..] {
            [Stmt::Expr(inner, None)] => std::mem::replace(inner, Expr::PLACEHOLDER),
            [Stmt::Macro(it)] if it.semi_token.is_none() => Expr::Verbatim(it.to_token_stream()),
            _ => break,
        };
    }
}

/// A macro's arguments as one expression, if they are a list, `value; count`, or those of `matches!`.
fn arguments(name: &str, tokens: &TokenStream) -> syn::Result<Expr> {
    let as_match = |input: ParseStream| {
        let (value, _): (Expr, Token![,]) = (input.parse()?, input.parse()?);
        let mut pattern = Vec::from_iter(input.parse::<TokenStream>()?);
        pattern.pop_if(|last| matches!(last, TokenTree::Punct(it) if it.as_char() == ','));
        syn::parse2(quote!(match (#value) { #(#pattern)* => () }))
    };
    match name {
        "matches" => as_match.parse2(tokens.clone()),
        _ => syn::parse2(quote!([#tokens])),
    }
}

impl VisitMut for Canonical {
    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        let outer = self.pattern;
        let start = *self.pattern.get_or_insert(self.scope.len());
        match pattern {
            // One with a capital is a constant or a variant.
            Pat::Ident(it) if !it.ident.to_string().starts_with(char::is_uppercase) => {
                let name = it.ident.to_string();
                if self.scope[start..].iter().all(|(own, _)| *own != name) {
                    self.bound += 1;
                    self.scope.push((name, format!("__local_{}", self.bound)));
                }
                self.rename(&mut it.ident);
            }
            Pat::Or(it) => it.leading_vert = None,
            _ => {}
        }
        visit_mut::visit_pat_mut(self, pattern);
        self.pattern = outer;
        if let Pat::Or(it) = pattern
            && it.cases.len() == 1
        {
            *pattern = it.cases[0].clone();
        }
    }

    fn visit_pat_guard_mut(&mut self, it: &mut syn::PatGuard) {
        self.visit_pat_mut(&mut it.pat);
        let pattern = self.pattern.take();
        self.visit_expr_mut(&mut it.guard);
        self.pattern = pattern;
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Path(it) if it.qself.is_none() && it.path.get_ident().is_some() => {
                self.rename(&mut it.path.segments[0].ident)
            }
            Expr::Let(it) => {
                self.visit_expr_mut(&mut it.expr);
                self.visit_pat_mut(&mut it.pat);
            }
            Expr::If(it) => {
                self.scoped(|this| {
                    this.visit_expr_mut(&mut it.cond);
                    this.visit_block_mut(&mut it.then_branch);
                });
                if let Some((_, otherwise)) = &mut it.else_branch {
                    self.visit_expr_mut(otherwise);
                }
            }
            Expr::While(it) => self.scoped(|this| visit_mut::visit_expr_while_mut(this, it)),
            Expr::ForLoop(it) => self.scoped(|this| {
                this.visit_expr_mut(&mut it.expr);
                this.visit_pat_mut(&mut it.pat);
                this.visit_block_mut(&mut it.body);
            }),
            Expr::Closure(it) => {
                self.scoped(|this| visit_mut::visit_expr_closure_mut(this, it));
                it.inputs = take(&mut it.inputs).into_iter().collect();
                remove_braces(&mut it.body);
            }
            // Its comma is all that tells it from a value in brackets.
            Expr::Tuple(it) if it.elems.len() == 1 => {
                self.visit_expr_mut(&mut it.elems[0]);
                it.elems.push(Expr::Verbatim(quote!(..)));
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.scoped(|this| visit_mut::visit_arm_mut(this, arm));
        remove_braces(&mut arm.body);
        arm.comma = Some(Default::default());
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        if let Some(value) = &mut local.init {
            self.visit_local_init_mut(value);
        }
        self.visit_pat_mut(&mut local.pat);
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        // rustfmt adds this semicolon.
        if let Some(Stmt::Expr(Expr::Return(_) | Expr::Break(_) | Expr::Continue(_), end)) =
            block.stmts.last_mut()
        {
            *end = None;
        }
        self.scoped(|this| {
            // An item may hide a local in the whole block, so the names that it has must stay.
            for item in block.stmts.iter().filter(|it| matches!(it, Stmt::Item(_))) {
                this.scope.extend(this.mentioned(item));
            }
            visit_mut::visit_block_mut(this, block);
        });
    }

    fn visit_item_mut(&mut self, item: &mut syn::Item) {
        self.scoped(|this| visit_mut::visit_item_mut(this, item));
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        field.colon_token = Some(Default::default());
        self.visit_expr_mut(&mut field.expr);
    }

    fn visit_field_pat_mut(&mut self, field: &mut syn::FieldPat) {
        field.colon_token = Some(Default::default());
        self.visit_pat_mut(&mut field.pat);
    }

    /// A line that continues a string may be indented anew.
    fn visit_lit_str_mut(&mut self, literal: &mut LitStr) {
        *literal = LitStr::new(&literal.value(), literal.span());
    }

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        let name = call.path.segments.last().map(|it| it.ident.to_string());
        let name = name.unwrap_or_default();
        let mentioned = self.mentioned(&call.tokens);
        let mut plain = PLAIN_MACROS.iter().find(|(_, all)| all.contains(&&*name));
        match arguments(&name, &call.tokens) {
            Ok(mut arguments) => {
                self.scoped(|this| this.visit_expr_mut(&mut arguments));
                if let (Some(&(Some(place), _)), Expr::Array(list)) = (plain, &mut arguments) {
                    match list.elems.get_mut(place) {
                        Some(Expr::Lit(syn::ExprLit {
                            lit: Lit::Str(it), ..
                        })) => *it = LitStr::new(&self.rename_in_format(&it.value()), it.span()),
                        Some(_) => plain = None,
                        None => {}
                    }
                }
                call.tokens = arguments.into_token_stream();
            }
            Err(_) => plain = None,
        }
        if plain.is_none() {
            let names = mentioned
                .iter()
                .map(|(_, it)| Ident::new(it, Span::call_site()));
            let tokens = Group::new(proc_macro2::Delimiter::Parenthesis, take(&mut call.tokens));
            call.tokens = quote!(#tokens #(#names)*);
        }
    }
}
