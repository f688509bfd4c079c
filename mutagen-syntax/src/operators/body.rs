use super::prelude::*;
use crate::model::facts::Kind;
use crate::model::shape::last_name;
use crate::tokens::names_in;
use syn::Type;

pub const OPERATOR: Operator = Operator {
    name: "body",
    family: "results",
    planted: Planted::ByDefault,
    about: "the function's body replaced by a value of its type",
    example: ("{ a.find(b) }", "{ None }"),
    advice: "Assert on what `{function}` returns or does.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let (Node::Body(body), Some(signature)) = (site.node, &site.function.signature) else {
        return vec![];
    };
    let statements = &body.stmts[..];
    if statements.is_empty() || is_trivial(statements) {
        return vec![];
    }
    let values = site
        .function
        .output()
        .map_or(vec![String::new()], values_of);
    let replaced = |value: String| {
        let edit = if value.is_empty() {
            edit!(body => "{}")
        } else {
            edit!(body => format!("{{ {value} }}"))
        };
        let is_open = value.contains(DEFAULT) || names_in(&signature.output).contains("impl");
        let tier = if is_open {
            Tier::Checked
        } else {
            Tier::Written
        };
        Mutation::new(edit, Guard::Return(value), tier)
    };
    values
        .into_iter()
        .filter(|value| signature.ident != "default" || value != DEFAULT)
        .map(replaced)
        .collect()
}

pub const DEFAULT: &str = "Default::default()";

/// A lone literal has its own mutants, and `T::new()` most likely is the default.
fn is_trivial(statements: &[syn::Stmt]) -> bool {
    match statements {
        [syn::Stmt::Expr(Expr::Lit(_), None)] => true,
        [syn::Stmt::Expr(Expr::Call(call), None)] => {
            call.args.is_empty()
                && shape::callee(call)
                    .is_some_and(|path| ["new", "default"].contains(&&*last_name(path)))
        }
        _ => false,
    }
}

pub fn values_of(output: &Type) -> Vec<String> {
    let texts = |values: &[&str]| values.iter().map(|&value| value.to_owned()).collect();
    match output {
        Type::Reference(reference) if reference.mutability.is_none() => match &*reference.elem {
            Type::Slice(_) => texts(&["&[]"]),
            Type::Path(name) if name.path.is_ident("str") => texts(&["\"\"", "\"xyzzy\""]),
            _ => vec![],
        },
        Type::Tuple(tuple) if tuple.elems.is_empty() => texts(&["()"]),
        Type::Tuple(_) | Type::Array(_) if !names_in(output).contains("impl") => texts(&[DEFAULT]),
        // The type behind `impl Trait` is whatever the body gives.
        Type::Path(name) if !names_in(output).contains("impl") => match Kind::of(output) {
            Kind::Bool => texts(&["true", "false"]),
            Kind::Integer => texts(&["0", "1"]),
            Kind::Float => texts(&["0.0", "1.0"]),
            Kind::Option => texts(&["None"]),
            Kind::Result(value) => value
                .map_or(texts(&["()"]), values_of)
                .iter()
                .map(|value| format!("Ok({value})"))
                .collect(),
            Kind::Other if name.path.is_ident("String") => {
                texts(&["String::new()", "String::from(\"xyzzy\")"])
            }
            Kind::Other if name.path.segments[0].ident == "Vec" => texts(&["Vec::new()"]),
            Kind::Other => texts(&[DEFAULT]),
        },
        _ => vec![],
    }
}

table! {
    "fn f() { g(); }" => ["{ g(); } → {}"],
    "fn f() -> bool { a }" => ["{ a } → { true }", "{ a } → { false }"],
    "fn f() -> u8 { a }" => ["{ a } → { 0 }", "{ a } → { 1 }"],
    "fn f() -> f32 { a }" => ["{ a } → { 0.0 }", "{ a } → { 1.0 }"],
    "fn f() -> &str { a }" => [r#"{ a } → { "" }"#, r#"{ a } → { "xyzzy" }"#],
    "fn f() -> String { a }" => [
        "{ a } → { String::new() }",
        r#"{ a } → { String::from("xyzzy") }"#,
    ],
    "fn f() -> &[u8] { a }" => ["{ a } → { &[] }"],
    "fn f() -> Vec<u8> { a }" => ["{ a } → { Vec::new() }"],
    "fn f() -> Result<Option<T>, E> { a }" => ["{ a } → { Ok(None) }"],
    "fn f() -> Result<(), E> { a }" => ["{ a } → { Ok(()) }"],
    "fn f() -> fmt::Result { a }" => ["{ a } → { Ok(()) }"],
    "fn f() -> (A, B) { a }" => ["{ a } → { Default::default() }"],
    "fn f() -> T { T::new(a) }" => ["{ T::new(a) } → { Default::default() }"],
    "fn f() -> T { g() }" => ["{ g() } → { Default::default() }"],
    "fn f() -> T { T::new() }" => [],
    "fn default() -> T { a }" => [],
    "fn f() -> u8 { 7 }" => [],
    "fn f() -> &mut [u8] { a }" => [],
    "fn f() -> &T { a }" => [],
    "fn f() -> Option<impl T> { a }" => [],
    "fn f() -> (impl T, u8) { a }" => [],
    "fn f() {}" => [],
}
