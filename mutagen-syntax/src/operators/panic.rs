use super::prelude::*;
use crate::model::edit::Piece;
use crate::tokens::names_in;
use quote::ToTokens;
use syn::{Stmt, Type};

pub const OPERATOR: Operator = Operator {
    name: "panic",
    family: "results",
    planted: Planted::ByDefault,
    about: "the body replaced by a panic, in a function that has no other mutant",
    example: ("{ &self.inner }", "{ panic!() }"),
    advice: "Add a test that calls `{function}` and expects it to return.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let (Node::Body(body), Some(signature)) = (site.node, &site.function.signature) else {
        return vec![];
    };
    let returns = match body.stmts.last() {
        _ if matches!(site.function.output(), Some(Type::Never(_))) => false,
        Some(Stmt::Expr(last, _)) => matches!(last, Expr::Return(_)) || !shape::diverges(last),
        // Items alone do nothing.
        _ => body.stmts.iter().any(|it| !matches!(it, Stmt::Item(_))),
    };
    if !returns {
        return vec![];
    }
    // The body may be what gives a hidden type, implements a trait, or moves a `const fn`'s parameter.
    let is_needed = signature.constness.is_some()
        || names_in(&signature.output).contains("impl")
        || site.function.names.contains("impl");
    let edit = match is_needed {
        true => edit!(body => "{ panic!(); ", Piece::Code(body.to_token_stream()), " }"),
        false => edit!(body => "{ panic!() }"),
    };
    vec![Mutation::new(edit, Guard::Panic, Tier::Fragile).labelled("")]
}

table! {
    "fn f() -> &T { a }" => ["{ a } → { panic!() }"],
    "fn f() -> &T { return a; }" => ["{ return a; } → { panic!() }"],
    "fn f() { let _a = b; }" => ["{ let _a = b; } → { panic!() }"],
    "fn f() -> impl T { a }" => ["{ a } → { panic!(); { a } }"],
    "const fn f(a: T) -> T { a }" => ["{ a } → { panic!(); { a } }"],
    "fn f() {}" => [],
    "fn f() { use a; }" => [],
    "fn f() -> ! { g() }" => [],
    "fn f() -> &T { todo!() }" => [],
    "fn f(self) -> &T { match self {} }" => [],
    "fn f() { debug!(a); }" => [],
    "unsafe fn f() -> &T { a }" => [],
}
