//! What an item's attributes say about mutating it.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Attribute, Meta, Token};

#[derive(Default)]
pub struct Attributes {
    /// The line and the arguments of a `mutate`.
    pub mark: Option<(u32, String)>,
    /// It is test code, or the user has opted it out.
    pub is_skipped: bool,
    /// Its `cfg`s that mention tests, as they would be outside tests.
    pub conditions: Vec<String>,
    /// What `#[path]` may be.
    pub paths: Vec<String>,
}

impl Attributes {
    pub fn of(attributes: &[Attribute]) -> Attributes {
        let mut found = Attributes::default();
        attributes
            .iter()
            .for_each(|attribute| found.add(&attribute.meta));
        found
    }

    fn add(&mut self, meta: &Meta) {
        let names: Vec<String> = meta
            .path()
            .segments
            .iter()
            .map(|segment| segment.ident.to_string())
            .collect();
        let arguments = meta
            .require_list()
            .map(|list| list.tokens.clone())
            .unwrap_or_default();
        match (
            &names.iter().map(String::as_str).collect::<Vec<_>>()[..],
            meta,
        ) {
            (["cfg_attr"], _) => parts(meta).iter().skip(1).for_each(|inner| self.add(inner)),
            (["cfg"], _) => {
                self.is_skipped |= parts(meta).iter().any(needs_tests);
                let outside_tests = without_tests(arguments.clone()).to_string();
                self.conditions
                    .extend((outside_tests != arguments.to_string()).then_some(outside_tests));
            }
            (
                ["path"],
                Meta::NameValue(syn::MetaNameValue {
                    value: syn::Expr::Lit(value),
                    ..
                }),
            ) => {
                self.paths.extend(if let syn::Lit::Str(path) = &value.lit {
                    Some(path.value())
                } else {
                    None
                });
            }
            (["mutate"] | [_, "mutate"], _) => {
                let arguments = arguments.to_string();
                self.is_skipped |= arguments.starts_with("skip");
                self.mark = Some((
                    meta.path().segments[0].ident.span().start().line as u32,
                    arguments,
                ));
            }
            (["mutants", "skip"] | [.., "test" | "bench"], _) => self.is_skipped = true,
            _ => {}
        }
    }
}

fn parts(meta: &Meta) -> Punctuated<Meta, Token![,]> {
    meta.require_list()
        .and_then(|list| list.parse_args_with(Punctuated::parse_terminated))
        .unwrap_or_default()
}

/// The usual spellings. rustc decides the rest, from the conditions.
fn needs_tests(predicate: &Meta) -> bool {
    predicate.path().is_ident("test")
        || predicate.path().is_ident("all") && parts(predicate).iter().any(needs_tests)
}

fn without_tests(predicate: TokenStream) -> TokenStream {
    let replace = |tree| match tree {
        TokenTree::Ident(name) if name == "test" || name == "doctest" => quote!(any()),
        TokenTree::Group(group) => {
            TokenTree::from(Group::new(group.delimiter(), without_tests(group.stream()))).into()
        }
        other => other.into(),
    };
    predicate.into_iter().map(replace).collect()
}
