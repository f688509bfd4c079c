use super::prelude::*;
use crate::model::facts::Kind;

pub const OPERATOR: Operator = Operator {
    name: "swallowed_error",
    family: "results",
    planted: Planted::ByDefault,
    about: "an error ignored, or `Ok` returned in its place",
    example: ("save()?;", "_ = save();"),
    advice: "Make `{site}` fail, and assert that `{function}` does too.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let (Some(expr), Some(output)) = (site.expr(), site.function.output()) else {
        return vec![];
    };
    match (expr, site.role, Kind::of(output)) {
        // This is `fmt::Result`. Writing to a string cannot fail, so no test would tell.
        (_, _, Kind::Result(None)) => vec![],
        (Expr::Try(attempt), Role::Statement(Some(_)), _) => {
            vec![Mutation::on_error(
                edit!(expr => "_ = ", &*attempt.expr),
                attempt,
            )]
        }
        (_, Role::Result, Kind::Result(_)) if shape::wrapped_in("Err", expr).is_some() => {
            let success = super::body::values_of(output).into_iter().take(1);
            success
                .map(|value| Mutation::checked(edit!(expr => value)).giving(Evidence::Differs))
                .collect()
        }
        _ => vec![],
    }
}

table! {
    "fn f() -> Result<u8, E> { g()?; Err(h()?) }" => ["g()? → _ = g()", "Err(h()?) → Ok(0)"],
    "fn f() -> fmt::Result { g()?; Err(e) }" => [],
    "fn f() -> Result<u8, E> { Ok(a) }" => [],
}
