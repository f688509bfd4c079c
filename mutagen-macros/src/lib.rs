//! The `#[mutate]` attribute. Use it through `mutagen-core`, which re-exports it.

use proc_macro::TokenStream;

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
    mutagen_syntax::mutate(arguments.into(), item.into()).into()
}

/// What `#[mutate]` becomes in a test build.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn instrument(arguments: TokenStream, item: TokenStream) -> TokenStream {
    mutagen_syntax::instrument(arguments.into(), item.into()).into()
}

/// What the runner puts on each chosen item, in its copy of the source.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn overlay(arguments: TokenStream, item: TokenStream) -> TokenStream {
    mutagen_syntax::overlay(arguments.into(), item.into()).into()
}

/// Tells the runner that these mutants are compiled out. It stands under the negation of their `cfg`.
#[doc(hidden)]
#[proc_macro]
pub fn absent(ids: TokenStream) -> TokenStream {
    mutagen_syntax::absent(ids.into()).into()
}

/// The operators, as an array of `(name, family, planted by default, about, before, after)`.
#[doc(hidden)]
#[proc_macro]
pub fn catalogue(_: TokenStream) -> TokenStream {
    mutagen_syntax::catalogue().into()
}
