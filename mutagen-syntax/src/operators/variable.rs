use super::prelude::*;
use crate::tokens::start_of;
use syn::Ident;

pub const OPERATOR: Operator = Operator {
    name: "variable",
    family: "variables",
    planted: Planted::OnRequest,
    about: "a variable for another of the same written type",
    example: ("width * 2", "height * 2"),
    advice: "Add a case where `{replacement}` differs from the variable that it replaces.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    // A variable may be a place, so the guard goes round the expression that uses it.
    let used: Vec<&Expr> = match site.expr() {
        Some(Expr::Binary(binary))
            if !shape::has_let(&binary.left) && !shape::has_let(&binary.right) =>
        {
            vec![&binary.left, &binary.right]
        }
        Some(Expr::Call(call)) => call.args.iter().collect(),
        Some(Expr::MethodCall(call)) => {
            std::iter::once(&*call.receiver).chain(&call.args).collect()
        }
        Some(Expr::Assign(assignment)) => vec![&assignment.right],
        Some(Expr::Cast(cast)) => vec![&cast.expr],
        Some(Expr::Reference(reference)) => vec![&reference.expr],
        Some(Expr::Tuple(tuple)) => tuple.elems.iter().collect(),
        Some(variable @ Expr::Path(_)) if matches!(site.role, Role::Result | Role::Condition) => {
            vec![variable]
        }
        _ => vec![],
    };
    let replaced = |(position, variable): (usize, &Expr)| {
        let Expr::Path(path) = peel(variable) else {
            return None;
        };
        let name = path.path.get_ident()?;
        let is_earlier =
            |(other, _): &&(Ident, String)| start_of(other.span()) < start_of(name.span());
        let mut declared = site.function.typed.iter().rev().filter(is_earlier);
        let (_, written) = declared.clone().find(|(other, _)| other == name)?;
        let (other, _) =
            declared.find(|(other, other_type)| other != name && other_type == written)?;
        Some(
            Mutation::new(edit!(name => other.to_string()), Guard::Replace, Tier::Flow)
                .labelled(format!("{position} {other}")),
        )
    };
    used.into_iter().enumerate().filter_map(replaced).collect()
}

table! {
    "fn f(a: u8, b: u8, c: i8) { g(a, c); b + 1; }" => ["a → b", "b → a"],
    "fn f(a: u8) { a.g(); let b: u8 = 1; x = b; }" => ["b → a"],
    "fn f(a: T, b: T) -> T { g(&a, (b, 1), a as u8); a }" => ["a → b", "b → a", "a → b", "a → b"],
}
