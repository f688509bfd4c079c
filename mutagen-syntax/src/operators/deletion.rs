use super::prelude::*;
use crate::mark::last_name;

pub const OPERATOR: Operator = Operator {
    name: "deletion",
    family: "statements",
    planted: Planted::ByDefault,
    about: "a call, an assignment or an early return deleted",
    example: ("log.push(x);", ""),
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let Some(statement) = site.expr().filter(|_| site.role.is_unit()) else {
        return vec![];
    };
    let is_first_value = |target: &Expr| match target {
        Expr::Path(path) => site.function.uninitialised.contains(&last_name(&path.path)),
        _ => matches!(target, Expr::Infer(_)),
    };
    let tier = match statement {
        Expr::Assign(assignment) if !is_first_value(&assignment.left) => Tier::Flow,
        Expr::Return(_) => Tier::Flow,
        Expr::Binary(binary) if syntax::is_assigning(&binary.op) => Tier::Checked,
        _ if is_call(statement) => Tier::Checked,
        _ => return vec![],
    };
    site.deletion()
        .map(|edit| Mutation::new(edit, Guard::Skip, tier).labelled(""))
        .into_iter()
        .collect()
}

fn is_call(statement: &Expr) -> bool {
    match statement {
        // The value is dropped soon after in any case.
        Expr::Call(call) => syntax::callee(call).is_none_or(|path| last_name(path) != "drop"),
        Expr::MethodCall(_) => true,
        Expr::Macro(call) => syntax::std_macro(&call.mac).is_some(),
        Expr::Try(syn::ExprTry { expr, .. }) | Expr::Await(syn::ExprAwait { base: expr, .. }) => {
            is_call(expr)
        }
        _ => false,
    }
}
