use super::prelude::*;
use crate::model::edit::Edit;
use crate::tokens::names_in;
use syn::ExprBinary;

pub const OPERATOR: Operator = Operator {
    name: "arithmetic",
    family: "operators",
    planted: Planted::ByDefault,
    about: "`+ - * / %` and their assigning forms, each for another",
    example: ("a + b", "a - b"),
    advice: "Assert on the result of `{site}`, with a right side that is neither 0 nor 1.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let Some(Expr::Binary(binary)) = site.expr() else {
        return vec![];
    };
    let new = match shape::symbol(&binary.op).trim_end_matches('=') {
        "+" | "-" if shape::is_number(&binary.right, 0) => return vec![],
        "*" | "/" if shape::is_number(&binary.right, 1) => return vec![],
        "+" if is_text(&binary.left) || is_text(&binary.right) => return vec![],
        "+" => "-",
        "-" => "+",
        "*" | "%" => "/",
        "/" => "*",
        _ => return vec![],
    };
    vec![swap(
        binary,
        new,
        edit!(binary.op => new, if shape::is_assigning(&binary.op) { "=" } else { "" }),
    )]
}

/// The mutant that gives a binary operator's operands to `new` instead.
pub fn swap(binary: &ExprBinary, new: &'static str, edit: Edit) -> Mutation {
    // Binding the right side takes away the type that the operator expected of it, and evaluates it first.
    let may_be_coerced = matches!(
        peel(&binary.right),
        Expr::If(_) | Expr::Match(_) | Expr::Block(_)
    ) && shape::contains(&binary.right, |part| {
        matches!(part, Expr::Reference(_)) || is_text(part)
    });
    let may_be_moved_early = || {
        shape::contains(&binary.left, |part| {
            matches!(
                part,
                Expr::Call(_) | Expr::MethodCall(_) | Expr::Reference(_)
            )
        }) && !names_in(&binary.left).is_disjoint(&names_in(&binary.right))
    };
    let tier = |is_risky: bool| {
        if is_risky {
            Tier::Checked
        } else {
            Tier::Primitive
        }
    };
    let mutation = match shape::is_assigning(&binary.op) {
        true => Mutation::new(
            edit,
            Guard::Assign(new),
            tier(may_be_coerced || may_be_moved_early()),
        ),
        false => {
            Mutation::new(edit, Guard::Operator(new), tier(may_be_coerced)).giving(Evidence::Proof)
        }
    };
    mutation.labelled(new)
}

/// Strings are added, but never subtracted.
fn is_text(operand: &Expr) -> bool {
    match peel(operand) {
        Expr::Lit(literal) => matches!(literal.lit, Lit::Str(_)),
        Expr::MethodCall(call) => call.method == "to_string" || call.method == "as_str",
        Expr::Macro(call) => shape::std_macro(&call.mac).is_some_and(|name| name == "format"),
        Expr::Reference(reference) => is_text(&reference.expr),
        Expr::Binary(sum) => {
            matches!(sum.op, syn::BinOp::Add(_)) && (is_text(&sum.left) || is_text(&sum.right))
        }
        _ => false,
    }
}

table! {
    "a + b - c" => ["- → +", "+ → -"],
    "a * b" => ["* → /"],
    "a / b" => ["/ → *"],
    "a % 1" => ["% → /"],
    "a += 1;" => ["+= → -="],
    "(a + 0, a - 0.0, a * 1, a / (1), a == b)" => [],
    r#"(a + "s", a + &format!("s"), a.to_string() + b, a + b.as_str(), a + "s" + b)"# => [],
    "a + b.len()" => ["+ → -"],
    "a + vec![]" => ["+ → -"],
}
