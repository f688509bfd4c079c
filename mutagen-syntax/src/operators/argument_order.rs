use super::prelude::*;
use quote::quote;

pub const OPERATOR: Operator = Operator {
    name: "argument_order",
    family: "variables",
    planted: Planted::OnRequest,
    about: "two neighbouring arguments swapped",
    example: ("pay(from, to)", "pay(to, from)"),
    advice: "Add a case where these two arguments of `{site}` differ.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let (Some(Expr::Call(syn::ExprCall { args, .. }))
    | Some(Expr::MethodCall(syn::ExprMethodCall { args, .. }))) = site.expr()
    else {
        return vec![];
    };
    let commas = args.pairs().filter_map(|pair| pair.punct().copied());
    let swapped = |(position, ((first, second), comma)): (usize, ((&Expr, &Expr), _))| {
        let has_closure = matches!(first, Expr::Closure(_)) || matches!(second, Expr::Closure(_));
        let edit = edit!(quote!(#first #comma #second) => second, ", ", first);
        (!has_closure).then(|| Mutation::checked(edit).labelled(position.to_string()))
    };
    args.iter()
        .zip(args.iter().skip(1))
        .zip(commas)
        .enumerate()
        .filter_map(swapped)
        .collect()
}

table! {
    "g(a, b, c)" => ["a, b → b, a", "b, c → c, b"],
    "x.g(a, b)" => ["a, b → b, a"],
    "g(a, || b, c)" => [],
    "g(a)" => [],
}
