//! The `#[mutate]` attribute. Use it through `mutagen-core`, which re-exports it.

use mutagen_syntax::attribute::{self, Spans};
use mutagen_syntax::protocol::Point;
use proc_macro::TokenStream;

const SPANS: Spans = Spans {
    start: |span| span.unwrap().start().into(),
    end: |span| span.unwrap().end().into(),
    point: |span| Point {
        line: span.unwrap().line() as u32,
        column: span.unwrap().column() as u32,
    },
};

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
    attribute::mutate(arguments.into(), item.into()).into()
}

/// An array of the features that this crate is being compiled with, for `harness!(full)`.
#[doc(hidden)]
#[proc_macro]
pub fn features(_: TokenStream) -> TokenStream {
    attribute::features().into()
}

/// What `#[mutate]` becomes in a test build.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn instrument(arguments: TokenStream, item: TokenStream) -> TokenStream {
    attribute::instrument(arguments.into(), item.into()).into()
}

/// What the runner puts on each chosen item, in its copy of the source.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn overlay(arguments: TokenStream, item: TokenStream) -> TokenStream {
    SPANS.install();
    attribute::overlay(arguments.into(), item.into()).into()
}

/// Passes a record to the runner, if the place where it stands is compiled.
#[doc(hidden)]
#[proc_macro]
pub fn announce(record: TokenStream) -> TokenStream {
    attribute::pass_on(record.into()).into()
}
