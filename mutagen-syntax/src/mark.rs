//! The attribute's arguments, and the other attributes that say what to leave alone.

use crate::operators::{self, Operator, Planted};
use proc_macro2::{Span, TokenStream};
use quote::{quote, ToTokens};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Ident, Item, MacroDelimiter, Meta, MetaList, Path, Token};

pub enum Mark {
    Mutate(Choice),
    Skip,
}

/// Names of operators and families.
#[derive(Clone, Default, PartialEq)]
pub struct Choice {
    pub only: Vec<String>,
    pub except: Vec<String>,
    /// Operators that are not planted by default, wanted beside the rest.
    pub also: Vec<String>,
}

impl Choice {
    pub fn allow_together(&self, other: &Choice, operator: &Operator) -> bool {
        let in_list = |names: &[String]| names.iter().any(|name| operator.answers_to(name));
        let allows = |choice: &Choice| {
            !in_list(&choice.except) && (choice.only.is_empty() || in_list(&choice.only))
        };
        let requests = |choice: &Choice| in_list(&choice.only) || in_list(&choice.also);
        allows(self)
            && allows(other)
            && (operator.planted == Planted::ByDefault || requests(self) || requests(other))
    }
}

impl Parse for Mark {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        const EXPECTED: &str = "expected `only(..)`, `except(..)` or `skip`";
        let mut choice = Choice::default();
        while !input.is_empty() {
            let word = input
                .call(Ident::parse_any)
                .map_err(|error| Error::new(error.span(), EXPECTED))?;
            let names = match word.to_string().as_str() {
                "only" => &mut choice.only,
                "except" => &mut choice.except,
                "skip" => {
                    let _: Option<Token![,]> = input.parse()?;
                    if input.is_empty() && choice == Choice::default() {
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
    match names.iter().find(|name| {
        !operators::ALL
            .iter()
            .any(|operator| operator.answers_to(&name.to_string()))
    }) {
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

/// What an item's attributes ask for. Each `mutate` among them becomes `mutate(skip)`, so that the item is not mutated
/// twice, while an import of the attribute is still used.
pub fn take(attributes: &mut [Attribute]) -> Option<Mark> {
    let mut found = None;
    for attribute in attributes {
        take_from(&mut attribute.meta, &mut found);
    }
    found
}

fn take_from(meta: &mut Meta, found: &mut Option<Mark>) {
    let name = last_name(meta.path());
    if let ("cfg_attr", Meta::List(list)) = (name.as_str(), &mut *meta) {
        let Ok(mut parts) = list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
        else {
            return;
        };
        parts
            .iter_mut()
            .skip(1)
            .for_each(|inner| take_from(inner, found));
        list.tokens = parts.into_token_stream();
    } else if name == "mutate" {
        let arguments = meta
            .require_list()
            .map(|list| list.tokens.clone())
            .unwrap_or_default();
        // A wrong argument stays, for that attribute to report.
        let Ok(mark) = syn::parse2(arguments) else {
            return *found = Some(Mark::Skip);
        };
        let delimiter = MacroDelimiter::Paren(Default::default());
        *meta = Meta::List(MetaList {
            path: meta.path().clone(),
            delimiter,
            tokens: quote!(skip),
        });
        if !matches!(found, Some(Mark::Skip)) {
            *found = Some(mark);
        }
    } else if is_test_attribute(&name)
        || meta
            .path()
            .segments
            .iter()
            .map(|part| &part.ident)
            .eq(["mutants", "skip"])
    {
        *found = Some(Mark::Skip);
    }
}

/// `test`, `tokio::test`, `rstest`, `test_case`, `wasm_bindgen_test` and their like.
fn is_test_attribute(name: &str) -> bool {
    name.split('_').any(|word| word == "test")
        || ["bench", "rstest", "proptest", "quickcheck"].contains(&name)
}

pub fn last_name(path: &Path) -> String {
    path.segments
        .last()
        .map(|segment| segment.ident.to_string())
        .unwrap_or_default()
}
