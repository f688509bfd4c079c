//! Drops the mutants of code that no reasonable test checks, such as logging,
//! messages, capacity hints and tables of data, and of `unsafe` code.

mod futile;
#[cfg(test)]
mod tests;

pub use futile::is_futile;

use crate::model::facts::Facts;
use crate::model::mutation::Guard;
use crate::model::shape::{self, last_name, peel};
use crate::model::site::{Node, Role};
use crate::parse::functions::{Code, Function, Surroundings};
use crate::parse::macros;
use crate::parse::nodes::Placed;
use crate::protocol::Instructions;
use crate::tokens;
use crate::validate::find::Found;
use proc_macro2::TokenTree;
use quote::ToTokens;
use std::collections::{HashMap, HashSet};
use syn::{Block, Expr, Path, Safety, Stmt};

pub const HINTS: &[&str] = &[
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

/// Methods whose arguments are a message.
const MESSAGES: &[&str] = &[
    "expect",
    "expect_err",
    "context",
    "with_context",
    "wrap_err",
    "wrap_err_with",
    "instrument",
];

/// A constant with more literals than this is data, and most likely generated.
const MOST_LITERALS: usize = 100;

/// Whether nothing in a function is worth a mutant.
pub fn is_all_noise(function: &Function, here: &Surroundings, instructions: &Instructions) -> bool {
    here.is_in_debug_impl
        || function.is_naked()
        || match &function.code {
            Code::Constant(value) | Code::Lazy(value) => is_table(value),
            Code::Rule(_) => here
                .path
                .last()
                .is_some_and(|name| macros::has_quiet_name(&name.text)),
            // Like a capacity, a size hint only makes things faster.
            Code::Body(signature, _) => {
                let is_unsafe = matches!(signature.safety, Safety::Unsafe(_));
                signature.ident == "size_hint" || is_unsafe && !instructions.mutate_unsafe
            }
        }
}

/// The calls to leave alone.
pub struct Filter<'a> {
    instructions: &'a Instructions,
    hints: Vec<&'static str>,
    /// The function mentions one of them.
    has_hints: bool,
    messages: &'static [&'static str],
}

impl<'a> Filter<'a> {
    pub fn new(instructions: &'a Instructions, false_hints: &[String], facts: &Facts) -> Self {
        let is_hint = |name: &&str| !false_hints.iter().any(|other| other == name);
        let hints = HINTS.iter().copied().filter(is_hint).collect();
        Filter {
            instructions,
            hints,
            has_hints: HINTS.iter().any(|name| facts.names.contains(*name)),
            messages: MESSAGES,
        }
    }

    /// The filter of version 0.1.0. Twins are numbered among the mutants that it lets through.
    pub fn first_released(instructions: &'a Instructions, facts: &Facts) -> Self {
        Filter {
            messages: &MESSAGES[..2],
            ..Filter::new(instructions, &[], facts)
        }
    }

    /// For each mutant, whether it is noise.
    pub fn judge(&self, found: &[Found], nodes: &[Placed]) -> Vec<bool> {
        let quiet = quiet_nodes(nodes, self);
        let is_noise = |found: &Found| match (nodes[found.node].node, &found.mutation.guard) {
            _ if quiet[found.node] != Quiet::No => true,
            (Node::Body(block), Guard::Return(_) | Guard::Panic) | (Node::Branch(block, _), _) => {
                is_only_noise(block, self)
            }
            _ => false,
        };
        found.iter().map(is_noise).collect()
    }

    /// The nodes that are not noise, and the outermost `unsafe` blocks that are for no other reason.
    pub fn audible<'n, 'code>(&self, nodes: &'n [Placed<'code>]) -> Vec<&'n Placed<'code>> {
        let judged = nodes.iter().zip(quiet_nodes(nodes, self));
        judged
            .filter(|(_, quiet)| matches!(quiet, Quiet::No | Quiet::Unsafe))
            .map(|(placed, _)| placed)
            .collect()
    }
}

/// How much of a node is noise.
#[derive(Clone, Copy, PartialEq)]
enum Quiet {
    No,
    /// A method call and its arguments, but not what it is called on.
    Call,
    All,
    /// All, since it is an `unsafe` block.
    Unsafe,
}

fn quiet_nodes(nodes: &[Placed], filter: &Filter) -> Vec<Quiet> {
    let hints = match nodes.first().map(|first| first.node) {
        Some(Node::Body(body)) if filter.has_hints => hint_variables(body, &filter.hints),
        _ => HashSet::new(),
    };
    let own = |node| match node {
        Node::Expr(Expr::Unsafe(_)) if !filter.instructions.mutate_unsafe => Quiet::Unsafe,
        Node::Expr(call @ Expr::MethodCall(_)) if is_skipped_call(call, filter) => Quiet::Call,
        Node::Expr(expr) if is_skipped_call(expr, filter) => Quiet::All,
        Node::Expr(expr) if decides_only_noise(expr, filter) => Quiet::All,
        // A number that is only there to size a buffer.
        Node::Local(local, _) if !hints.is_disjoint(&tokens::names_in(&local.pat)) => Quiet::All,
        _ => Quiet::No,
    };
    let mut quiet = Vec::new();
    for placed in nodes {
        let is_argument = !matches!(placed.role, Role::Receiver);
        let is_inherited = |parent: usize| match (quiet[parent], nodes[parent].node) {
            (Quiet::All | Quiet::Unsafe, _) => true,
            (Quiet::Call, _) => is_argument,
            (_, Node::Expr(Expr::MethodCall(call))) => {
                is_argument && filter.messages.iter().any(|name| call.method == name)
            }
            _ => false,
        };
        let is_inherited = placed.parent.is_some_and(is_inherited);
        quiet.push(if is_inherited {
            Quiet::All
        } else {
            own(placed.node)
        });
    }
    quiet
}

fn is_table(constant: &Expr) -> bool {
    let mut literals = 0;
    tokens::walk(constant.to_token_stream(), &mut |tree| {
        literals += usize::from(matches!(tree, TokenTree::Literal(_)));
    });
    literals > MOST_LITERALS
        && !shape::contains(constant, |part| {
            matches!(part, Expr::Closure(_) | Expr::Block(_))
        })
}

/// Whether this is a call to leave alone, with its arguments.
fn is_skipped_call(expr: &Expr, filter: &Filter) -> bool {
    match peel(expr) {
        Expr::Call(call) => shape::callee(call).is_some_and(|path| is_skipped_path(path, filter)),
        Expr::MethodCall(call) => is_skipped_path(&call.method.clone().into(), filter),
        Expr::Macro(call) => is_skipped_macro(&call.mac.path, filter),
        Expr::Try(syn::ExprTry { expr, .. }) | Expr::Await(syn::ExprAwait { base: expr, .. }) => {
            is_skipped_call(expr, filter)
        }
        _ => false,
    }
}

fn is_skipped_macro(path: &Path, filter: &Filter) -> bool {
    let name = last_name(path);
    LOGGING_MACROS.contains(&name.as_str())
        || name.starts_with("debug_assert")
        || is_skipped_path(path, filter)
}

fn is_skipped_path(path: &Path, filter: &Filter) -> bool {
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
            .is_some_and(|name| filter.hints.contains(&name.as_str()))
        || filter
            .instructions
            .skipped_calls
            .iter()
            .any(|call| ends_with(call))
}

/// Whether a block has statements, and all of them are skipped calls.
fn is_only_noise(block: &Block, filter: &Filter) -> bool {
    !block.stmts.is_empty()
        && block.stmts.iter().all(|statement| match statement {
            Stmt::Expr(expr, Some(_)) => is_skipped_call(expr, filter),
            Stmt::Expr(expr @ Expr::Macro(_), None) => is_skipped_call(expr, filter),
            Stmt::Expr(expr, None) => decides_only_noise(expr, filter),
            _ => false,
        })
}

/// An `if` that only decides whether to log, say. Its condition must do no work of its own.
fn decides_only_noise(expr: &Expr, filter: &Filter) -> bool {
    let Expr::If(choice) = expr else { return false };
    let takes_arguments = |expr: &Expr| match expr {
        Expr::Call(_) => true,
        Expr::MethodCall(call) => !call.args.is_empty(),
        _ => false,
    };
    !shape::contains(&choice.cond, takes_arguments)
        && is_only_noise(&choice.then_branch, filter)
        && choice
            .else_branch
            .as_ref()
            .is_none_or(|(_, other)| match &**other {
                Expr::Block(other) => is_only_noise(&other.block, filter),
                other => decides_only_noise(other, filter),
            })
}

/// The variables that a body mentions only where it declares them and in capacity hints.
fn hint_variables(body: &Block, hints: &[&str]) -> HashSet<String> {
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
        after_hint = hints.contains(&name.as_str());
        *mentions.entry(name).or_default() += 1;
    });
    let is_only_hint = |name: &&String| {
        mentions[*name] == 1 + in_hints.iter().filter(|other| other == name).count()
    };
    in_hints.iter().filter(is_only_hint).cloned().collect()
}
