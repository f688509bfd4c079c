use super::prelude::*;
use crate::model::known::Known;
use quote::{quote, ToTokens};
use syn::ExprMethodCall;

pub const OPERATOR: Operator = Operator {
    name: "dropped_call",
    family: "methods",
    planted: Planted::ByDefault,
    about: "`rev`, `filter`, `trim`, `abs` or `sort` dropped",
    example: ("s.trim().len()", "s.len()"),
    advice: "Add a case where the dropped call changes `{site}`.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    // Dropping a call changes the type at that point, so the guard goes round the code that uses the value up.
    let mut dropped = Vec::new();
    match site.expr() {
        Some(Expr::ForLoop(repeat)) => adaptors(&repeat.expr, &mut dropped),
        Some(Expr::MethodCall(call)) => {
            let name = call.method.to_string();
            if name.starts_with("sort") || name.starts_with("dedup") || name == "reverse" {
                return site
                    .deletion()
                    .map(|edit| Mutation::new(edit, Guard::Skip, Tier::Checked).labelled(""))
                    .into_iter()
                    .collect();
            }
            if !is_lazy(call) {
                adaptors(&call.receiver, &mut dropped);
                call.args
                    .iter()
                    .filter(|_| name == "extend")
                    .for_each(|items| adaptors(items, &mut dropped));
            }
            if let Expr::MethodCall(inner) = peel(&call.receiver) {
                dropped.extend(is_trim(inner).then_some(inner));
            }
            let keeps_type = name == "abs" || !matches!(site.role, Role::Receiver) && is_trim(call);
            dropped.extend(keeps_type.then_some(call));
        }
        _ => {}
    }
    let without = |call: &ExprMethodCall| {
        let ExprMethodCall {
            dot_token,
            method,
            turbofish,
            paren_token,
            args,
            ..
        } = call;
        let mut tail = quote!(#dot_token #method #turbofish);
        paren_token.surround(&mut tail, |inside| args.to_tokens(inside));
        Mutation::checked_unless(keeps_known_type(call, site), edit!(tail =>)).about(call)
    };
    dropped.into_iter().map(without).collect()
}

/// Whether the site is sure to have the same type without this call.
fn keeps_known_type(dropped: &ExprMethodCall, site: &Site) -> bool {
    let Some(Expr::MethodCall(host)) = site.expr() else {
        return false;
    };
    let is_simple = |argument: &Expr| matches!(argument, Expr::Lit(_) | Expr::Path(_));
    let is_host = std::ptr::eq(host, dropped);
    match (
        Known::of(&dropped.receiver, site.function),
        &*dropped.method.to_string(),
    ) {
        (Some(Known::Integer | Known::Float), "abs") => true,
        (Some(text @ Known::Str), "trim" | "trim_start" | "trim_end") => {
            is_host || text.has(&host.method.to_string()) && host.args.iter().all(is_simple)
        }
        _ => false,
    }
}

fn is_trim(call: &ExprMethodCall) -> bool {
    call.method.to_string().starts_with("trim")
}

/// Whether the call's type names the type of the iterator that it is called on.
pub fn is_lazy(call: &ExprMethodCall) -> bool {
    const NAMES: &str =
        "rev filter map enumerate zip skip take chain cloned copied peekable flat_map flatten filter_map \
        take_while skip_while step_by by_ref into_iter inspect fuse scan map_while cycle";
    NAMES.split(' ').any(|name| call.method == name)
}

/// Gathers each `rev` and `filter` in a chain of lazy calls.
fn adaptors<'a>(chain: &'a Expr, found: &mut Vec<&'a ExprMethodCall>) {
    let Expr::MethodCall(call) = peel(chain) else {
        return;
    };
    if is_lazy(call) {
        found.extend((call.method == "rev" || call.method == "filter").then_some(call));
        std::iter::once(&*call.receiver)
            .chain(&call.args)
            .for_each(|inner| adaptors(inner, found));
    }
}

table! {
    "v.sort(); v.dedup(); v.reverse();" => ["v.sort(); →", "v.dedup(); →", "v.reverse(); →"],
    "for x in v.iter().rev().map(g) {}" => [".rev() →"],
    "v.filter(g).chain(w.rev()).count()" => [".filter(g) →", ".rev() →"],
    "v.extend(w.rev()); v.push(w.rev());" => [".rev() →"],
    "g(s.trim().len(), t.trim_end(), n.abs())" => [".trim() →", ".trim_end() →", ".abs() →"],
    "g(v.rev())" => [],
}
