use super::prelude::*;
use crate::model::facts::Kind;

pub const OPERATOR: Operator = Operator {
    name: "return_value",
    family: "inputs_outputs",
    planted: Planted::OnRequest,
    about: "a result changed on return",
    example: ("return n", "return (n) + 1"),
    advice: "Assert on the exact value that `{function}` returns here.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let (Some(result), Role::Result) = (site.expr(), site.role) else {
        return vec![];
    };
    let Some((before, after)) = site
        .function
        .output()
        .and_then(|output| Kind::of(output).perturbation())
    else {
        return vec![];
    };
    let edit = match result {
        Expr::Path(_) | Expr::Field(_) | Expr::Index(_) | Expr::Call(_) | Expr::MethodCall(_) => {
            edit!(result => before, result, after)
        }
        Expr::Binary(_) | Expr::Unary(_) | Expr::Cast(_) => {
            edit!(result => before, "(", result, ")", after)
        }
        _ => return vec![],
    };
    vec![Mutation::checked(edit)
        .giving(Evidence::Differs)
        .labelled("")]
}

table! {
    "fn f() -> u8 { if a { return b; } c * d }" => ["b → b + 1", "c * d → (c * d) + 1"],
    "fn f() -> bool { g() }" => ["g() → !g()"],
    "fn f() -> T { g() }" => [],
}
