//! Code that no reasonable test checks: logging, messages, capacity hints and tables of data.

use crate::mark::last_name;
use crate::orders::Orders;
use crate::syntax::{self, peel};
use crate::tokens;
use proc_macro2::TokenTree;
use quote::ToTokens;
use std::collections::{HashMap, HashSet};
use syn::{Block, Expr, Path, Stmt};

const HINTS: &[&str] = &[
    "with_capacity",
    "with_capacity_and_hasher",
    "with_capacity_in",
    "reserve",
    "reserve_exact",
    "try_reserve",
    "try_reserve_exact",
    "shrink_to",
    "shrink_to_fit",
];

const LOGGING_MACROS: &[&str] = &[
    "trace", "debug", "info", "warn", "error", "log", "event", "dbg",
];

/// A constant with more literals than this is data, and most likely generated.
const MOST_LITERALS: usize = 100;

pub fn is_table(constant: &Expr) -> bool {
    let mut literals = 0;
    tokens::walk(constant.to_token_stream(), &mut |tree| {
        literals += usize::from(matches!(tree, TokenTree::Literal(_)));
    });
    literals > MOST_LITERALS
        && !syntax::contains(constant, |part| {
            matches!(part, Expr::Closure(_) | Expr::Block(_))
        })
}

/// Whether this is a call to leave alone, with its arguments.
pub fn is_skipped_call(expr: &Expr, orders: &Orders) -> bool {
    match peel(expr) {
        Expr::Call(call) => syntax::callee(call).is_some_and(|path| is_skipped_path(path, orders)),
        Expr::MethodCall(call) => is_skipped_path(&call.method.clone().into(), orders),
        Expr::Macro(call) => is_skipped_macro(&call.mac.path, orders),
        Expr::Try(syn::ExprTry { expr, .. }) | Expr::Await(syn::ExprAwait { base: expr, .. }) => {
            is_skipped_call(expr, orders)
        }
        _ => false,
    }
}

fn is_skipped_macro(path: &Path, orders: &Orders) -> bool {
    let name = last_name(path);
    LOGGING_MACROS.contains(&name.as_str())
        || name.starts_with("debug_assert")
        || is_skipped_path(path, orders)
}

fn is_skipped_path(path: &Path, orders: &Orders) -> bool {
    let names: Vec<String> = path
        .segments
        .iter()
        .map(|segment| segment.ident.to_string())
        .collect();
    let ends_with = |call: &str| {
        let parts: Vec<String> = call
            .trim_end_matches('!')
            .split("::")
            .map(String::from)
            .collect();
        names.ends_with(&parts)
    };
    names.len() > 1 && ["log", "tracing"].contains(&names[0].as_str())
        || names
            .last()
            .is_some_and(|name| HINTS.contains(&name.as_str()))
        || orders.skipped_calls.iter().any(|call| ends_with(call))
}

/// Whether a method's arguments are the message of a panic.
pub fn takes_message(method: &syn::Ident) -> bool {
    method == "expect" || method == "expect_err"
}

/// Whether a block has statements, and all of them are skipped calls.
pub fn is_only_noise(block: &Block, orders: &Orders) -> bool {
    !block.stmts.is_empty()
        && block.stmts.iter().all(|statement| match statement {
            Stmt::Macro(call) => is_skipped_macro(&call.mac.path, orders),
            Stmt::Expr(expr, Some(_)) => is_skipped_call(expr, orders),
            Stmt::Expr(expr @ Expr::Macro(_), None) => is_skipped_call(expr, orders),
            Stmt::Expr(expr, None) => decides_only_noise(expr, orders),
            _ => false,
        })
}

/// An `if` that only decides whether to log, say. Its condition must do no work of its own.
pub fn decides_only_noise(expr: &Expr, orders: &Orders) -> bool {
    let Expr::If(choice) = expr else { return false };
    let takes_arguments = |expr: &Expr| match expr {
        Expr::Call(_) => true,
        Expr::MethodCall(call) => !call.args.is_empty(),
        _ => false,
    };
    !syntax::contains(&choice.cond, takes_arguments)
        && is_only_noise(&choice.then_branch, orders)
        && choice
            .else_branch
            .as_ref()
            .is_none_or(|(_, other)| match &**other {
                Expr::Block(other) => is_only_noise(&other.block, orders),
                other => decides_only_noise(other, orders),
            })
}

/// The variables that a body mentions only where it declares them and in capacity hints.
pub fn hint_variables(body: &Block) -> HashSet<String> {
    let (mut mentions, mut in_hints) = (HashMap::<String, usize>::new(), Vec::new());
    let mut after_hint = false;
    tokens::walk(body.to_token_stream(), &mut |tree| {
        if let (TokenTree::Group(arguments), true) = (tree, after_hint) {
            in_hints
                .extend(syn::parse2::<syn::Ident>(arguments.stream()).map(|name| name.to_string()));
        }
        let name = if let TokenTree::Ident(name) = tree {
            name.to_string()
        } else {
            String::new()
        };
        after_hint = HINTS.contains(&name.as_str());
        *mentions.entry(name).or_default() += 1;
    });
    let is_only_hint = |name: &&String| {
        mentions[*name] == 1 + in_hints.iter().filter(|other| other == name).count()
    };
    in_hints.iter().filter(is_only_hint).cloned().collect()
}
