use super::prelude::*;
use crate::edit::Piece;
use crate::facts::Kind;
use crate::tokens::names_in;
use quote::ToTokens;

pub const OPERATOR: Operator = Operator {
    name: "parameter",
    family: "inputs_outputs",
    planted: Planted::OnRequest,
    about: "a parameter changed on entry",
    example: ("fn f(n: u8) {", "fn f(n: u8) { let n = n + 1;"),
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let Node::Body(body) = site.node else { return vec![] };
    let (Some(first), used) = (body.stmts.first(), names_in(body)) else { return vec![] };
    let perturbed = |parameter: &syn::PatType| {
        let syn::Pat::Ident(pattern) = &*parameter.pat else { return None };
        let name = Some(pattern.ident.to_string()).filter(|name| used.contains(name) && pattern.by_ref.is_none())?;
        let (before, after) = Kind::of(&parameter.ty).perturbation()?;
        let (value, mutable) =
            (format!("{before}{name}{after}"), if pattern.mutability.is_some() { "mut " } else { "" });
        let edit = edit!(first => format!("let {mutable}{name} = {value}; "), Piece::Code(first.to_token_stream()));
        let guard = Guard::Rebind { name: pattern.clone(), value };
        Some(Mutation::new(edit, guard, Tier::Checked).giving(Evidence::Differs).about(parameter))
    };
    site.function.parameters().filter_map(perturbed).collect()
}
