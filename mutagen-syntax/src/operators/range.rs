use super::dropped_call::is_lazy;
use super::prelude::*;
use syn::{ExprRange, RangeLimits};

pub const OPERATOR: Operator = Operator {
    name: "range",
    family: "ranges",
    planted: Planted::ByDefault,
    about: "`..` for `..=` and the reverse, or a bound off by one",
    example: ("0..n", "0..=n"),
    advice: "Add a case where the element at this bound matters.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    match site.expr() {
        Some(Expr::Range(range)) => moved_bounds(range),
        Some(user) => used_range(user)
            .and_then(other_limits)
            .into_iter()
            .collect(),
        None => vec![],
    }
}

/// `..` and `..=` are different types, so the guard goes round the code that uses the range up.
fn used_range(user: &Expr) -> Option<&ExprRange> {
    fn range(expr: &Expr) -> Option<&ExprRange> {
        match peel(expr) {
            Expr::Range(range) => Some(range),
            Expr::Index(index) => range(&index.index),
            Expr::MethodCall(call) if is_lazy(call) => {
                range(&call.receiver).filter(|_| !is_slice(&call.receiver))
            }
            _ => None,
        }
    }
    fn is_slice(expr: &Expr) -> bool {
        matches!(peel(expr), Expr::Index(_))
    }
    match user {
        Expr::ForLoop(repeat) => range(&repeat.expr),
        Expr::Reference(reference) if is_slice(&reference.expr) => range(&reference.expr),
        Expr::MethodCall(call)
            if is_slice(&call.receiver) || !is_lazy(call) && range(&call.receiver).is_some() =>
        {
            range(&call.receiver)
        }
        Expr::MethodCall(call)
            if call.method == "get" || call.method == "get_mut" || call.method == "drain" =>
        {
            range(call.args.first()?)
        }
        _ => None,
    }
}

fn other_limits(range: &ExprRange) -> Option<Mutation> {
    let new = if matches!(range.limits, RangeLimits::HalfOpen(_)) {
        "..="
    } else {
        ".."
    };
    range
        .end
        .as_ref()
        .map(|_| Mutation::checked(edit!(range.limits => new)).about(range))
}

/// The end moves the way that changing the limits does not. A literal in a bound has mutants of its own.
fn moved_bounds(range: &ExprRange) -> Vec<Mutation> {
    let end_step = if matches!(range.limits, RangeLimits::HalfOpen(_)) {
        " - 1"
    } else {
        " + 1"
    };
    let moved = |(bound, step, label): (&Option<Box<Expr>>, &str, &str)| {
        let bound = bound.as_deref()?;
        let edit = match peel(bound) {
            Expr::Lit(_)
            | Expr::Unary(syn::ExprUnary {
                op: syn::UnOp::Neg(_),
                ..
            }) => return None,
            Expr::Binary(sum) if matches!(*sum.right, Expr::Lit(_)) => return None,
            Expr::Binary(sum) if !shape::symbol(&sum.op).starts_with(['+', '-', '*', '/', '%']) => {
                edit!(bound => "(", bound, ")", step)
            }
            _ => edit!(bound => bound, step),
        };
        Some(Mutation::checked(edit).labelled(label))
    };
    [
        (&range.start, " + 1", "start"),
        (&range.end, end_step, "end"),
    ]
    .into_iter()
    .filter_map(moved)
    .collect()
}

table! {
    "for x in a..b {}" => [".. → ..=", "a → a + 1", "b → b - 1"],
    "g(a << b..=c * d)" => ["a << b → (a << b) + 1", "c * d → c * d + 1"],
    "g(-a..b + 1, 0..)" => [],
    "g(&v[..=1], v[..1].len(), v.get(..1), v.push(..1))" => ["..= → ..", ".. → ..=", ".. → ..="],
    "g((0..1).rev().sum(), (0..1).rev(), v[0..1].map(h).sum(), &(0..1))" => [
        ".. → ..=",
        ".. → ..=",
    ],
}
