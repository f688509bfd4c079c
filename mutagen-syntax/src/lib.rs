//! The rewriting behind the `#[mutate]` attribute. Not a stable interface.
//!
//! `items` finds the functions, and `body` walks each one. At every node `planter` asks the `operators` for
//! mutations, `guards` compiles those in, and `listing` describes them.

mod body;
mod cfg;
mod edit;
mod facts;
mod guards;
mod items;
mod listing;
mod mark;
mod mutation;
mod noise;
mod operators;
mod orders;
mod planter;
mod scope;
mod site;
mod syntax;
mod tokens;

use items::Expansion;
use mark::Mark;
use orders::Orders;
use proc_macro2::{Span, TokenStream};
use quote::quote;

pub fn mutate(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mark = syn::parse2::<Mark>(arguments.clone())
        .and_then(|mark| mark::check_target(&item).map(|()| mark));
    let added = match mark {
        Err(error) => error.into_compile_error(),
        Ok(Mark::Skip) => quote!(),
        // The overlay turns every mark that it finds into `skip`.
        Ok(Mark::Mutate(_)) if Orders::from_runner().is_some() => {
            listing::announce_unseen(Span::call_site());
            quote!()
        }
        Ok(Mark::Mutate(_)) => {
            let runtime = orders::runtime_path();
            // Clippy runs no test, and guards would both add lints and hide the user's own.
            quote!(#[cfg_attr(all(test, not(clippy)), #runtime::instrument(#arguments))])
        }
    };
    quote!(#added #item)
}

/// What `#[mutate]` becomes in a test build.
pub fn instrument(arguments: TokenStream, item: TokenStream) -> TokenStream {
    // An outer mark cannot recognise an inner one that was imported under another name.
    if guards::are_in(&item) {
        return item;
    }
    let (file, scope) = scope::locate(Span::call_site());
    let mark = syn::parse2(arguments).unwrap_or(Mark::Skip);
    Expansion::new(&Orders::default(), file, scope, None).run(mark, item)
}

/// What the runner puts on each chosen item, in its copy of the source.
pub fn overlay(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let (
        Ok(orders::Overlay {
            file,
            scope,
            chosen,
            mark,
        }),
        Some(orders),
    ) = (syn::parse2(arguments), Orders::from_runner())
    else {
        return item;
    };
    Expansion::new(orders, file, scope, Some(chosen)).run(mark, item)
}

/// Tells the runner that these mutants are compiled out. It stands under the negation of their `cfg`.
pub fn absent(ids: TokenStream) -> TokenStream {
    let ids: syn::LitStr = syn::parse2(ids).expect("the rewriter wrote them");
    listing::announce_absent(&ids.value());
    TokenStream::new()
}

/// The operators, as an array of `(name, family, planted by default, about, before, after)`.
pub fn catalogue() -> TokenStream {
    let rows = operators::ALL.iter().map(|operator| {
        let operators::Operator {
            name,
            family,
            about,
            example: (before, after),
            ..
        } = operator;
        let by_default = operator.planted == operators::Planted::ByDefault;
        quote!((#name, #family, #by_default, #about, #before, #after))
    });
    quote!([#(#rows),*])
}
