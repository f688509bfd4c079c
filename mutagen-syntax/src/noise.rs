//! The third pass: drops the mutants of code that no reasonable test checks, such as logging,
//! messages, capacity hints and tables of data, and of `unsafe` code.

use crate::find::Found;
use crate::functions::{Code, Function, Surroundings};
use crate::mutation::Guard;
use crate::nodes::Placed;
use crate::protocol::Instructions;
use crate::shape::{self, last_name, peel};
use crate::site::{Node, Role};
use crate::tokens;
use proc_macro2::TokenTree;
use quote::ToTokens;
use std::collections::{HashMap, HashSet};
use syn::{Block, Expr, Path, Safety, Stmt};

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

/// Whether nothing in a function is worth a mutant.
pub fn is_all_noise(function: &Function, here: &Surroundings, instructions: &Instructions) -> bool {
    here.is_in_debug_impl
        || match &function.code {
            Code::Constant(value) => is_table(value),
            // Like a capacity, a size hint only makes things faster.
            Code::Body(signature, _) => {
                let is_unsafe = matches!(signature.safety, Safety::Unsafe(_));
                signature.ident == "size_hint" || is_unsafe && !instructions.mutate_unsafe
            }
        }
}

pub fn filter(found: &mut Vec<Found>, nodes: &[Placed], instructions: &Instructions) {
    let quiet = quiet_nodes(nodes, instructions);
    found.retain(
        |found| match (nodes[found.node].node, &found.mutation.guard) {
            _ if quiet[found.node] != Quiet::No => false,
            (Node::Body(block), Guard::Return(_)) | (Node::Branch(block, _), _) => {
                !is_only_noise(block, &instructions.skipped_calls)
            }
            _ => true,
        },
    );
}

/// How much of a node is noise.
#[derive(Clone, Copy, PartialEq)]
enum Quiet {
    No,
    /// A method call and its arguments, but not what it is called on.
    Call,
    All,
}

fn quiet_nodes(nodes: &[Placed], instructions: &Instructions) -> Vec<Quiet> {
    let skipped = &instructions.skipped_calls;
    let hints = match nodes.first().map(|first| first.node) {
        Some(Node::Body(body)) => hint_variables(body),
        _ => HashSet::new(),
    };
    let own = |node| match node {
        Node::Expr(Expr::Unsafe(_)) if !instructions.mutate_unsafe => Quiet::All,
        Node::Expr(call @ Expr::MethodCall(_)) if is_skipped_call(call, skipped) => Quiet::Call,
        Node::Expr(expr) if is_skipped_call(expr, skipped) => Quiet::All,
        Node::Expr(expr) if decides_only_noise(expr, skipped) => Quiet::All,
        // A number that is only there to size a buffer.
        Node::Local(local) if !hints.is_disjoint(&tokens::names_in(&local.pat)) => Quiet::All,
        _ => Quiet::No,
    };
    let mut quiet = Vec::new();
    for placed in nodes {
        let is_argument = !matches!(placed.role, Role::Receiver);
        let is_inherited = |parent: usize| match (quiet[parent], nodes[parent].node) {
            (Quiet::All, _) => true,
            (Quiet::Call, _) => is_argument,
            (_, Node::Expr(Expr::MethodCall(call))) => is_argument && takes_message(&call.method),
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
fn is_skipped_call(expr: &Expr, skipped: &[String]) -> bool {
    match peel(expr) {
        Expr::Call(call) => shape::callee(call).is_some_and(|path| is_skipped_path(path, skipped)),
        Expr::MethodCall(call) => is_skipped_path(&call.method.clone().into(), skipped),
        Expr::Macro(call) => is_skipped_macro(&call.mac.path, skipped),
        Expr::Try(syn::ExprTry { expr, .. }) | Expr::Await(syn::ExprAwait { base: expr, .. }) => {
            is_skipped_call(expr, skipped)
        }
        _ => false,
    }
}

fn is_skipped_macro(path: &Path, skipped: &[String]) -> bool {
    let name = last_name(path);
    LOGGING_MACROS.contains(&name.as_str())
        || name.starts_with("debug_assert")
        || is_skipped_path(path, skipped)
}

fn is_skipped_path(path: &Path, skipped: &[String]) -> bool {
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
        || skipped.iter().any(|call| ends_with(call))
}

/// Whether a method's arguments are the message of a panic.
fn takes_message(method: &syn::Ident) -> bool {
    method == "expect" || method == "expect_err"
}

/// Whether a block has statements, and all of them are skipped calls.
fn is_only_noise(block: &Block, skipped: &[String]) -> bool {
    !block.stmts.is_empty()
        && block.stmts.iter().all(|statement| match statement {
            Stmt::Macro(call) => is_skipped_macro(&call.mac.path, skipped),
            Stmt::Expr(expr, Some(_)) => is_skipped_call(expr, skipped),
            Stmt::Expr(expr @ Expr::Macro(_), None) => is_skipped_call(expr, skipped),
            Stmt::Expr(expr, None) => decides_only_noise(expr, skipped),
            _ => false,
        })
}

/// An `if` that only decides whether to log, say. Its condition must do no work of its own.
fn decides_only_noise(expr: &Expr, skipped: &[String]) -> bool {
    let Expr::If(choice) = expr else { return false };
    let takes_arguments = |expr: &Expr| match expr {
        Expr::Call(_) => true,
        Expr::MethodCall(call) => !call.args.is_empty(),
        _ => false,
    };
    !shape::contains(&choice.cond, takes_arguments)
        && is_only_noise(&choice.then_branch, skipped)
        && choice
            .else_branch
            .as_ref()
            .is_none_or(|(_, other)| match &**other {
                Expr::Block(other) => is_only_noise(&other.block, skipped),
                other => decides_only_noise(other, skipped),
            })
}

/// The variables that a body mentions only where it declares them and in capacity hints.
fn hint_variables(body: &Block) -> HashSet<String> {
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
