use super::prelude::*;
use crate::model::shape::last_name;
use crate::model::skipping;

pub const OPERATOR: Operator = Operator {
    name: "deletion",
    family: "statements",
    planted: Planted::ByDefault,
    about: "a call, an assignment or an early return deleted",
    example: ("log.push(x);", ""),
    advice: "Assert on the effect of `{site}`.",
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
        Expr::Return(_) => match site.parent {
            Some(Node::Branch(block, choice))
                if block.stmts.len() == 1 && skipping::surely_compiles(choice, site) =>
            {
                Tier::Written
            }
            _ => Tier::Flow,
        },
        Expr::Binary(binary) if shape::is_assigning(&binary.op) => Tier::Checked,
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
        Expr::Call(call) => shape::callee(call).is_none_or(|path| last_name(path) != "drop"),
        Expr::MethodCall(_) => true,
        Expr::Macro(call) => shape::std_macro(&call.mac).is_some(),
        Expr::Try(syn::ExprTry { expr, .. }) | Expr::Await(syn::ExprAwait { base: expr, .. }) => {
            is_call(expr)
        }
        _ => false,
    }
}

table! {
    "g(); x.h().await?; a = b; a += b;" => ["g(); →", "x.h().await?; →", "a = b; →", "a += b; →"],
    r#"if a { return; } println!("a");"# => ["return; →", r#"println!("a"); →"#],
    "match a { 0 => g(), _ => {} }" => ["g() → {}"],
    "#[cfg(unix)] g();" => ["g() → {}"],
    "let v = Vec::new(); v.push(a);" => ["v.push(a) → if false { v.push(a); }"],
    "let a; a = b; _ = c; drop(d); a == b; assert!(a);" => [],
    "fn f() -> u8 { return g(); }" => [],
}
