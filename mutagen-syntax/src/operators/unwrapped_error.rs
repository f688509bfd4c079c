use super::prelude::*;
use crate::model::facts::Kind;

pub const OPERATOR: Operator = Operator {
    name: "unwrapped_error",
    family: "results",
    planted: Planted::ByDefault,
    about: "an error that panics where it was passed on",
    example: ("let n = parse(s)?;", "let n = parse(s).unwrap();"),
    advice: "Make `{site}` fail, and assert that `{function}` does too.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let Some(Expr::Try(attempt)) = site.expr() else {
        return vec![];
    };
    let is_formatting = site
        .function
        .output()
        .is_some_and(|output| matches!(Kind::of(output), Kind::Result(None)));
    // A statement's error is swallowed instead, and a receiver may borrow from a temporary that a guard would drop.
    if is_formatting || site.role.is_unit() || matches!(site.role, Role::Receiver) {
        return vec![];
    }
    let edit = edit!(attempt.question_token => ".unwrap()");
    vec![Mutation::on_error(edit, attempt)]
}

table! {
    "fn f() -> Result<u8, E> { g()?; let a = h()?; i()?.j() }" => ["? → .unwrap()"],
    "fn f() -> fmt::Result { let a = h()?; }" => [],
}
