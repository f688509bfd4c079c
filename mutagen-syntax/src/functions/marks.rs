//! The attribute's arguments, and the other attributes that say what to leave alone.

use crate::cfg;
use crate::operators;
use crate::protocol::OperatorChoice;
use crate::shape::last_name;
use crate::tokens::start_of;
use proc_macro2::{Span, TokenStream};
use quote::{quote, ToTokens};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Ident, Item, MacroDelimiter, Meta, MetaList, Token};

/// The arguments of `mutate`.
pub enum Mark {
    Mutate(OperatorChoice),
    Skip,
}

impl Parse for Mark {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        const EXPECTED: &str = "expected `only(..)`, `except(..)` or `skip`";
        let mut choice = OperatorChoice::default();
        while !input.is_empty() {
            let word = input
                .call(Ident::parse_any)
                .map_err(|error| Error::new(error.span(), EXPECTED))?;
            let names = match word.to_string().as_str() {
                "only" => &mut choice.only,
                "except" => &mut choice.except,
                "skip" => {
                    let _: Option<Token![,]> = input.parse()?;
                    if input.is_empty() && choice == OperatorChoice::default() {
                        return Ok(Mark::Skip);
                    }
                    return Err(Error::new(
                        word.span(),
                        "`skip` stands alone, with no `only(..)` or `except(..)`",
                    ));
                }
                _ => {
                    return Err(Error::new(
                        word.span(),
                        format!("unknown argument `{word}`: {EXPECTED}"),
                    ))
                }
            };
            names.extend(operator_names(&word, input)?);
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(Mark::Mutate(choice))
    }
}

fn operator_names(word: &Ident, input: ParseStream) -> syn::Result<Vec<String>> {
    let error = |span, problem: &str| {
        Error::new(
            span,
            format!("{problem}: expected {}", operators::describe_names()),
        )
    };
    let no_list = || {
        error(
            word.span(),
            &format!("`{word}` takes a list, as in `{word}(arithmetic)`"),
        )
    };
    if !input.peek(syn::token::Paren) {
        return Err(no_list());
    }
    let list;
    syn::parenthesized!(list in input);
    let names = Punctuated::<Ident, Token![,]>::parse_terminated(&list)
        .map_err(|bad| error(bad.span(), "not a name"))?;
    let is_known = |name: &str| operators::ALL.iter().any(|known| known.answers_to(name));
    match names.iter().find(|name| !is_known(&name.to_string())) {
        Some(unknown) => Err(error(
            unknown.span(),
            &format!("unknown operator `{unknown}`"),
        )),
        None if names.is_empty() => Err(no_list()),
        None => Ok(names.iter().map(Ident::to_string).collect()),
    }
}

pub fn check_target(item: &TokenStream) -> syn::Result<()> {
    use Item::{Const, Fn, Impl, Mod, Static, Trait, Verbatim};
    match syn::parse2(item.clone()) {
        // Code that does not parse is half typed, and rustc will say so.
        Ok(Fn(_) | Impl(_) | Trait(_) | Mod(_) | Const(_) | Static(_) | Verbatim(_)) | Err(_) => {
            Ok(())
        }
        Ok(_) => Err(Error::new(
            Span::call_site(),
            "`mutate` goes on a function, method, impl, trait or inline module",
        )),
    }
}

/// What an item's attributes say about mutating it, under any `cfg_attr`.
#[derive(Default)]
pub struct Marks {
    /// The line of a `mutate`.
    pub line: Option<u32>,
    pub operators: OperatorChoice,
    /// It is test code, or the user has opted it out.
    pub is_skipped: bool,
}

impl Marks {
    pub fn of(attributes: &[Attribute]) -> Marks {
        let mut marks = Marks {
            is_skipped: cfg::is_test_only(attributes),
            ..Marks::default()
        };
        for meta in cfg::flatten(attributes) {
            let (path, name) = (meta.path(), last_name(meta.path()));
            let names = path.segments.iter().map(|part| &part.ident);
            marks.is_skipped |= is_test_attribute(&name) || names.eq(["mutants", "skip"]);
            if name == "mutate" {
                marks.line = Some(start_of(path.segments[0].ident.span()).line);
                match arguments(&meta) {
                    Ok(Mark::Mutate(operators)) => marks.operators = operators,
                    Ok(Mark::Skip) => marks.is_skipped = true,
                    // That attribute will report it.
                    Err(_) => {}
                }
            }
        }
        marks
    }
}

fn arguments(mark: &Meta) -> syn::Result<Mark> {
    let list = mark.require_list().map(|list| list.tokens.clone());
    syn::parse2(list.unwrap_or_default())
}

/// Turns a `mutate` into `mutate(skip)`, so that its item is not mutated twice, while an import of
/// the attribute is still used. One with a wrong argument stays, to report it.
pub fn disarm(meta: &mut Meta) {
    let name = last_name(meta.path());
    if name == "mutate" && arguments(meta).is_ok() {
        *meta = Meta::List(MetaList {
            path: meta.path().clone(),
            delimiter: MacroDelimiter::Paren(Default::default()),
            tokens: quote!(skip),
        });
    } else if let ("cfg_attr", Meta::List(list)) = (name.as_str(), meta) {
        let mut parts = cfg::arguments(list);
        if parts.len() > 1 {
            parts.iter_mut().skip(1).for_each(disarm);
            list.tokens = parts.into_token_stream();
        }
    }
}

/// `test`, `tokio::test`, `rstest`, `test_case`, `wasm_bindgen_test` and their like.
fn is_test_attribute(name: &str) -> bool {
    name.split('_').any(|word| word == "test")
        || ["bench", "rstest", "proptest", "quickcheck"].contains(&name)
}
