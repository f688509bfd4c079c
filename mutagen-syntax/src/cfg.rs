//! The `cfg`s that stand over a site. The macro cannot evaluate them, so it copies them for rustc to.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Attribute, Meta, Token};

/// Predicates that must all hold for a site to be compiled, and to be more than test code.
#[derive(Clone, Default)]
pub struct Conditions(Vec<TokenStream>);

impl Conditions {
    pub fn and(&self, attributes: &[Attribute]) -> Conditions {
        let added = attributes
            .iter()
            .filter_map(|attribute| predicate(&attribute.meta));
        let with_and_without_tests = added.map(|predicate| {
            let without_tests = without_tests(predicate.clone());
            quote!(all(#predicate, #without_tests))
        });
        Conditions(
            self.0
                .iter()
                .cloned()
                .chain(with_and_without_tests)
                .collect(),
        )
    }

    pub fn are_unconditional(&self) -> bool {
        self.0.is_empty()
    }

    pub fn predicate(&self) -> TokenStream {
        let all = &self.0;
        quote!(all(#(#all),*))
    }
}

/// Whether code with these attributes can only ever be test code.
pub fn is_test_only(attributes: &[Attribute]) -> bool {
    attributes
        .iter()
        .filter_map(|attribute| predicate(&attribute.meta))
        .any(|predicate| {
            let meta = syn::parse2(predicate);
            meta.is_ok_and(|meta| value_outside_tests(&meta) == Some(false))
        })
}

fn predicate(meta: &Meta) -> Option<TokenStream> {
    let list = meta.require_list().ok()?;
    if list.path.is_ident("cfg") {
        let tokens = &list.tokens;
        return Some(quote!(all(#tokens)));
    }
    let mut parts = list
        .path
        .is_ident("cfg_attr")
        .then(|| arguments(list))?
        .into_iter();
    let condition = parts.next()?;
    let inner: Vec<_> = parts.filter_map(|part| predicate(&part)).collect();
    (!inner.is_empty()).then(|| quote!(any(not(#condition), all(#(#inner),*))))
}

fn arguments(list: &syn::MetaList) -> Punctuated<Meta, Token![,]> {
    list.parse_args_with(Punctuated::parse_terminated)
        .unwrap_or_default()
}

fn is_test_flag(name: &Ident) -> bool {
    name == "test" || name == "doctest"
}

fn without_tests(predicate: TokenStream) -> TokenStream {
    let replace = |tree| match tree {
        TokenTree::Ident(name) if is_test_flag(&name) => quote!(any()),
        TokenTree::Group(group) => {
            TokenTree::from(Group::new(group.delimiter(), without_tests(group.stream()))).into()
        }
        other => other.into(),
    };
    predicate.into_iter().map(replace).collect()
}

/// `None` if it depends on something else.
fn value_outside_tests(predicate: &Meta) -> Option<bool> {
    let name = predicate.path().get_ident()?;
    let Meta::List(list) = predicate else {
        return is_test_flag(name).then_some(false);
    };
    let values: Vec<_> = arguments(list).iter().map(value_outside_tests).collect();
    let decided_by = |decisive: bool| {
        let all_known = !values.is_empty() && values.iter().all(Option::is_some);
        values
            .contains(&Some(decisive))
            .then_some(decisive)
            .or(all_known.then_some(!decisive))
    };
    match name.to_string().as_str() {
        "all" => decided_by(false),
        "any" => decided_by(true),
        "not" => values.first()?.map(|value| !value),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use syn::parse_quote;

    #[test]
    fn test_code_is_known_in_any_spelling() {
        assert!(is_test_only(&[parse_quote!(#[cfg(test)])]));
        assert!(is_test_only(&[
            parse_quote!(#[cfg(all(unix, any(test, doctest)))])
        ]));
        assert!(is_test_only(&[parse_quote!(#[cfg(not(not(test)))])]));
    }

    #[test]
    fn code_that_may_be_compiled_outside_tests_is_not() {
        assert!(!is_test_only(&[parse_quote!(#[cfg(not(test))])]));
        assert!(!is_test_only(&[
            parse_quote!(#[cfg(any(test, feature = "std"))])
        ]));
        assert!(!is_test_only(&[parse_quote!(#[cfg(feature = "test")])]));
    }
}
