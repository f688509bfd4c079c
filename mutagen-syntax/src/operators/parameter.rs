use super::prelude::*;
use crate::model::facts::Kind;
use quote::quote_spanned;

pub const OPERATOR: Operator = Operator {
    name: "parameter",
    family: "inputs_outputs",
    planted: Planted::OnRequest,
    about: "a parameter changed on entry",
    example: ("fn f(n: u8) {", "fn f(n: u8) { let n = n + 1;"),
    advice: "Assert on a case where this parameter decides what `{function}` does.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    // No statement may come before an inner attribute.
    let (Node::Body(body), false) = (site.node, site.function.has_inner_attributes) else {
        return vec![];
    };
    // An edit's target is tokens, and a lone brace is none, so an empty group stands at its place.
    let (opening_brace, used) = (
        quote_spanned!(body.brace_token.span.open()=> {}),
        &site.function.names,
    );
    let perturbed = |parameter: &syn::PatType| {
        let syn::Pat::Ident(pattern) = &*parameter.pat else {
            return None;
        };
        let name = Some(pattern.ident.to_string())
            .filter(|name| used.contains(name) && pattern.by_ref.is_none())?;
        let (before, after) = Kind::of(&parameter.ty).perturbation()?;
        let (value, mutable) = (
            format!("{before}{name}{after}"),
            if pattern.mutability.is_some() {
                "mut "
            } else {
                ""
            },
        );
        let edit = edit!(opening_brace => format!("{{ let {mutable}{name} = {value};"));
        let guard = Guard::Rebind {
            name: pattern.clone(),
            value,
        };
        Some(
            Mutation::new(edit, guard, Tier::Checked)
                .giving(Evidence::Differs)
                .about(parameter),
        )
    };
    site.function.parameters().filter_map(perturbed).collect()
}

table! {
    "fn f(mut a: u8, b: bool) { g(a, b) }" => ["{ → { let mut a = a + 1;", "{ → { let b = !b;"],
    "fn f(x: f64, unused: u8, s: &str, ref r: u8) { g(x, s, r) }" => ["{ → { let x = x + 1.0;"],
    "fn f(a: u8) { #![allow(x)] g(a) }" => [],
}
