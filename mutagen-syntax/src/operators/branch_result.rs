use super::body::{values_of, DEFAULT};
use super::prelude::*;
use crate::model::facts::Kind;

pub const OPERATOR: Operator = Operator {
    name: "branch_result",
    family: "results",
    planted: Planted::ByDefault,
    about: "one of the function's results replaced by a value of its type",
    example: ("Kind::A => check(x),", "Kind::A => false,"),
    advice: "Assert on what `{function}` returns when it ends with `{site}`.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let (Some(result), Role::Result, Some(output)) =
        (site.expr(), site.role, site.function.output())
    else {
        return vec![];
    };
    // Operators, literals and constructors have mutants of their own, and so has a body that is one expression.
    let is_computed = match result {
        Expr::Call(call) => shape::callee(call).is_some_and(|path| !shape::is_capitalised(path)),
        Expr::Path(name) => !shape::is_capitalised(&name.path),
        _ => matches!(
            result,
            Expr::MethodCall(_) | Expr::Field(_) | Expr::Index(_)
        ),
    };
    if !is_computed || site.function.is_one_expression || site.function.may_fix_a_type(result) {
        return vec![];
    }
    let values = values_of(output)
        .into_iter()
        .filter(|value| !value.contains(DEFAULT));
    let wanted = if matches!(Kind::of(output), Kind::Bool) {
        2
    } else {
        1
    };
    let is_known = Kind::of(output).perturbation().is_some();
    values
        .take(wanted)
        .map(|value| Mutation::checked_unless(is_known, edit!(result => value)))
        .collect()
}

table! {
    "fn f() -> bool { if a { g() } else { true } }" => ["g() → true", "g() → false"],
    "fn f() -> u8 { if a { return x.y; } b }" => ["x.y → 0", "b → 0"],
    "fn f() -> u8 { match a { 0 => B, 1 => C(b), _ => b + 1 } }" => [],
    "fn f() -> u8 { g() }" => [],
    "fn f() -> T { g(); h() }" => [],
    "fn f() -> Vec<u8> { let v = Vec::new(); v }" => [],
}
