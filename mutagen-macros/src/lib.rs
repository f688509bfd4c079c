//! The `#[mutate]` attribute. Use it through `mutagen-core`, which re-exports it.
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
use proc_macro::TokenStream;
use proc_macro2::Span;
use quote::quote;

/// Compiles mutants into a function, method, `impl`, trait or inline module, in test builds only.
///
/// | Form | Meaning |
/// |---|---|
/// | `#[mutate]` | the default operators |
/// | `#[mutate(only(arithmetic, literals))]` | only these operators or families |
/// | `#[mutate(except(string))]` | all but these |
/// | `#[mutate(skip)]` | leave this inner item alone |
///
/// `cargo mutagen operators` prints the names. With `mutagen-core` as a dev-dependency, write
/// `#[cfg_attr(test, mutagen::mutate)]`.
#[proc_macro_attribute]
pub fn mutate(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let (arguments, item) = (
        proc_macro2::TokenStream::from(arguments),
        proc_macro2::TokenStream::from(item),
    );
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
    quote!(#added #item).into()
}

/// What `#[mutate]` becomes in a test build.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn instrument(arguments: TokenStream, item: TokenStream) -> TokenStream {
    // An outer mark cannot recognise an inner one that was imported under another name.
    if guards::are_in(&item.clone().into()) {
        return item;
    }
    let (file, scope) = scope::locate(Span::call_site());
    let mark = syn::parse(arguments).unwrap_or(Mark::Skip);
    Expansion::new(&Orders::default(), file, scope, None)
        .run(mark, item.into())
        .into()
}

/// What the runner puts on each chosen item, in its copy of the source.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn overlay(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let (
        Ok(orders::Overlay {
            file,
            scope,
            chosen,
            mark,
        }),
        Some(orders),
    ) = (syn::parse(arguments), Orders::from_runner())
    else {
        return item;
    };
    Expansion::new(orders, file, scope, Some(chosen))
        .run(mark, item.into())
        .into()
}

/// Tells the runner that these mutants are compiled out. It stands under the negation of their `cfg`.
#[doc(hidden)]
#[proc_macro]
pub fn absent(ids: TokenStream) -> TokenStream {
    listing::announce_absent(&syn::parse_macro_input!(ids as syn::LitStr).value());
    TokenStream::new()
}

/// The operators, as an array of `(name, family, planted by default, about, before, after)`.
#[doc(hidden)]
#[proc_macro]
pub fn catalogue(_: TokenStream) -> TokenStream {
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
    quote!([#(#rows),*]).into()
}
