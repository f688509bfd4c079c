//! Opens the macro calls in a function: parses the arguments that are code.

mod arguments;
mod grammars;
mod known;

pub use arguments::{Arguments, Part};
pub use known::{declares_statics, has_quiet_name, is_conditional, Guarding};

use crate::model::shape::{self, peel};
use crate::tokens::{self, template};
use proc_macro2::{Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::{HashMap, HashSet};
use std::mem;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprMacro, Item, Macro, Stmt};

/// A call that is copied for each of its mutants may have this many tokens.
const MOST_COPIED: usize = 300;

/// The calls that could be read, by their address.
#[derive(Default)]
pub struct Opened {
    calls: HashMap<*const Macro, (Guarding, Arguments)>,
    /// Calls that may name a place, which a guard round them would turn into a value.
    places: HashSet<*const Macro>,
    statements: HashSet<*const Macro>,
    /// Brace-delimited calls with no semicolon.
    blocks: HashSet<*const Macro>,
    /// Calls with functions or constants among their arguments, where nothing looks for those.
    hiding: HashSet<*const Macro>,
    has_met_an_item: bool,
    declaring: Vec<String>,
    is_in_template: bool,
}

impl Opened {
    /// `declaring` has the workspace's macros that declare something for the code after them.
    pub fn new(declaring: &[String], is_in_template: bool) -> Self {
        Opened {
            declaring: declaring.to_vec(),
            is_in_template,
            ..Opened::default()
        }
    }

    pub fn get(&self, call: &Macro) -> Option<&(Guarding, Arguments)> {
        self.calls.get(&(call as *const Macro))
    }

    /// Whether the call may hold logic that was not seen.
    pub fn is_unread(&self, call: &Macro) -> bool {
        let is_repetition = template::is_repetition(&shape::last_name(&call.path));
        let is_closed = self.get(call).is_none() && !(known::is_quiet(call) || is_repetition);
        is_closed && may_hold_logic(&call.tokens) || self.hiding.contains(&(call as *const Macro))
    }

    /// The branches of `cfg_if!` and its like, in order.
    pub fn branches(&self) -> Vec<&Block> {
        let mut all = Vec::from_iter(self.calls.values().flat_map(|(_, it)| it.branches()));
        all.sort_by_key(|block| tokens::start_of(block.brace_token.span.open()));
        all
    }

    pub fn take(&mut self, call: &Macro) -> Option<Arguments> {
        Some(self.calls.remove(&(call as *const Macro))?.1)
    }

    fn open(&self, call: &Macro) -> Option<(Guarding, Arguments)> {
        let address = call as *const Macro;
        let (guarding, grammar) = known::treatment(call)?;
        let guarding = match guarding {
            Guarding::Standard if self.blocks.contains(&address) => Guarding::InPlace,
            Guarding::Copied => {
                let name = shape::last_name(&call.path);
                let may_declare = known::may_declare(&name) || self.declaring.contains(&name);
                let is_large = tokens::flatten(call.tokens.clone()).len() > MOST_COPIED;
                if may_declare && self.statements.contains(&address) {
                    Guarding::InPlace
                // In a macro that calls itself, copies would multiply at each level.
                } else if self.is_in_template || is_large || self.places.contains(&address) {
                    return None;
                } else {
                    Guarding::Copied
                }
            }
            other => other,
        };
        Some((guarding, call.parse_body_with(grammar).ok()?))
    }
}

impl VisitMut for Opened {
    /// A call that is a statement becomes an expression with the same tokens, to be like any other.
    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        if let Stmt::Macro(call) = statement {
            let (attrs, mac) = (mem::take(&mut call.attrs), call.mac.clone());
            *statement = Stmt::Expr(Expr::Macro(ExprMacro { attrs, mac }), call.semi_token);
            if let Stmt::Expr(Expr::Macro(call), semicolon) = statement {
                self.statements.insert(&call.mac);
                self.blocks
                    .extend(semicolon.is_none().then_some(&call.mac as *const Macro));
            }
        }
        visit_mut::visit_stmt_mut(self, statement);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Some(Expr::Macro(call)) = used_place(expr).map(peel) {
            self.places.insert(&call.mac);
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_expr_macro_mut(&mut self, ExprMacro { mac: call, .. }: &mut ExprMacro) {
        if let Some((guarding, mut arguments)) = self.open(call) {
            let outer = mem::take(&mut self.has_met_an_item);
            arguments.visit(self);
            if mem::replace(&mut self.has_met_an_item, outer) {
                self.hiding.insert(call);
            }
            self.calls.insert(call, (guarding, arguments));
        }
    }

    fn visit_item_mut(&mut self, item: &mut Item) {
        self.has_met_an_item |= match item {
            Item::Fn(_) | Item::Impl(_) | Item::Mod(_) | Item::Trait(_) => true,
            Item::Const(_) | Item::Static(_) | Item::Macro(_) => {
                may_hold_logic(&item.to_token_stream())
            }
            _ => false,
        };
    }
}

/// Whether tokens that could not be parsed have a number in them, or an operator, a method call or
/// a branch with something to work on. `T![+]` only names a token.
pub fn may_hold_logic(code: &TokenStream) -> bool {
    let trees = tokens::flatten(code.clone());
    let is_word = |tree: &&TokenTree| matches!(tree, TokenTree::Ident(_) | TokenTree::Literal(_));
    let words = trees.iter().filter(is_word).count();
    (0..trees.len()).any(|at| match &trees[at..] {
        [TokenTree::Literal(literal), ..] => literal
            .to_string()
            .starts_with(|it: char| it.is_ascii_digit()),
        [TokenTree::Punct(punct), ..] if "+-*/%^|.".contains(punct.as_char()) => words > 0,
        [TokenTree::Punct(first), TokenTree::Punct(second), ..] => {
            let pair = format!("{first}{second}");
            let is_test = ["==", "!=", "<=", ">=", "&&"].contains(&pair.as_str());
            is_test && first.spacing() == Spacing::Joint && words > 0
        }
        [TokenTree::Ident(word), ..] => (word == "if" || word == "match") && words > 1,
        _ => false,
    })
}

/// The part of an expression that it may write to.
fn used_place(expr: &Expr) -> Option<&Expr> {
    match expr {
        Expr::Assign(assignment) => Some(&assignment.left),
        Expr::Binary(binary) if shape::is_assigning(&binary.op) => Some(&binary.left),
        Expr::Reference(reference) => reference.mutability.and(Some(&reference.expr)),
        Expr::RawAddr(address) => Some(&address.expr),
        Expr::Field(field) => Some(&field.base),
        Expr::Index(index) => Some(&index.expr),
        _ => None,
    }
}

#[cfg(test)]
mod tests;
