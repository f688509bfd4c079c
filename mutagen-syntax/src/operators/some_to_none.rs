use super::prelude::*;
use crate::tokens::names_in;

pub const OPERATOR: Operator = Operator {
    name: "some_to_none",
    family: "results",
    planted: Planted::ByDefault,
    about: "a returned `Some` for `None`",
    example: ("Some(x)", "None"),
    advice: "Assert on what `{function}` returns when it ends with `{site}`.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let (Some(result), Role::Result) = (site.expr(), site.role) else {
        return vec![];
    };
    let is_opaque = site
        .function
        .output()
        .is_some_and(|output| names_in(output).contains("impl"));
    let value = shape::wrapped_in("Ok", result).unwrap_or(result);
    match shape::wrapped_in("Some", value) {
        Some(_) if !is_opaque && !site.function.may_fix_a_type(value) => {
            vec![Mutation::checked(edit!(value => "None")).giving(Evidence::Differs)]
        }
        _ => vec![],
    }
}

table! {
    "fn f() -> Option<u8> { g(Some(a)); Some(b) }" => ["Some(b) → None"],
    "fn f() -> Result<T, E> { Ok(Some(b)) }" => ["Some(b) → None"],
    "fn f() -> Option<impl T> { Some(b) }" => [],
    "fn f() -> Option<T> { let v = vec![]; Some(v) }" => [],
}
