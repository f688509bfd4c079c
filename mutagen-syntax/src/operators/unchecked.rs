use super::prelude::*;

pub const OPERATOR: Operator = Operator {
    name: "unchecked",
    family: "methods",
    planted: Planted::ByDefault,
    about: "plain arithmetic for checked or saturating, or an index for `get`",
    example: ("a.checked_mul(b)", "Some(a * b)"),
    advice: "Add a case where `{site}` is out of range.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let Some(whole @ Expr::MethodCall(call)) = site.expr() else {
        return vec![];
    };
    let ([right], left) = (&Vec::from_iter(&call.args)[..], &*call.receiver) else {
        return vec![];
    };
    let name = call.method.to_string();
    let (kind, operation) = name.split_once('_').unwrap_or((&name, ""));
    let symbols = [
        ("add", " + "),
        ("sub", " - "),
        ("mul", " * "),
        ("div", " / "),
        ("rem", " % "),
    ];
    let symbol = symbols.iter().find(|(name, _)| *name == operation);
    let (open, close) = match right {
        Expr::Binary(_) | Expr::If(_) | Expr::Match(_) => ("(", ")"),
        _ => ("", ""),
    };
    let edit = match (kind, operation, symbol) {
        ("get", "", _) => edit!(whole => "Some(&", left, "[", *right, "])"),
        ("get", "mut", _) => edit!(whole => "Some(&mut ", left, "[", *right, "])"),
        ("checked", _, Some((_, symbol))) => {
            edit!(whole => "Some(", left, *symbol, open, *right, close, ")")
        }
        ("saturating", _, Some((_, symbol))) => {
            edit!(whole => "(", left, *symbol, open, *right, close, ")")
        }
        _ => return vec![],
    };
    vec![Mutation::checked(edit).labelled("")]
}

table! {
    "a.checked_mul(b + 1)" => ["a.checked_mul(b + 1) → Some(a * (b + 1))"],
    "a.saturating_sub(b)" => ["a.saturating_sub(b) → (a - b)"],
    "g(v.get(i), v.get_mut(..n))" => [
        "v.get(i) → Some(&v[i])",
        "v.get_mut(..n) → Some(&mut v[..n])",
    ],
    "g(cell.get(), a.wrapping_add(b), a.checked_pow(b), m.get_or(k))" => [],
}
