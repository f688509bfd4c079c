//! The `cfg`s that stand over a site. The macro cannot evaluate them, so it copies them for rustc to.

use crate::model::shape::has_fragment;
use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Attribute, Meta, Token};

/// Predicates that must all hold for a site to be compiled, and to be more than test code.
#[derive(Clone, Default)]
pub(crate) struct Conditions(Vec<TokenStream>);

impl PartialEq for Conditions {
    fn eq(&self, other: &Self) -> bool {
        let [one, other] = [self, other].map(|all| all.0.iter().map(TokenStream::to_string));
        one.eq(other)
    }
}

impl Conditions {
    pub fn and(&self, attributes: &[Attribute]) -> Conditions {
        let mut all = self.0.clone();
        // One that a macro's caller gives cannot be copied out of the macro.
        for predicate in predicates(attributes).filter(|it| !has_fragment(it)) {
            let without_tests = without_tests(predicate.clone());
            all.push(quote!(all(#predicate, #without_tests)));
        }
        Conditions(all)
    }

    pub fn are_unconditional(&self) -> bool {
        self.0.is_empty()
    }

    pub fn predicate(&self) -> TokenStream {
        let all = &self.0;
        quote!(all(#(#all),*))
    }
}

/// The predicates among these attributes that mention tests, as they would be outside tests.
pub fn outside_tests(attributes: &[Attribute]) -> Vec<String> {
    let changed = |predicate: TokenStream| {
        let outside = without_tests(predicate.clone()).to_string();
        (outside != predicate.to_string()).then_some(outside)
    };
    predicates(attributes).filter_map(changed).collect()
}

/// Whether code with these attributes can only ever be test code.
pub fn is_test_only(attributes: &[Attribute]) -> bool {
    let mut predicates = predicates(attributes).flat_map(syn::parse2);
    predicates.any(|predicate| value_outside_tests(&predicate) == Some(false))
}

/// The attributes, with those inside each `cfg_attr` in its place, whatever its condition.
pub fn flatten(attributes: &[Attribute]) -> Vec<Meta> {
    fn inside(meta: Meta) -> Vec<Meta> {
        match &meta {
            Meta::List(list) if list.path.is_ident("cfg_attr") => arguments(list)
                .into_iter()
                .skip(1)
                .flat_map(inside)
                .collect(),
            _ => vec![meta],
        }
    }
    let lists = attributes
        .iter()
        .filter(|each| !each.path().is_ident("doc"));
    lists.flat_map(|each| inside(each.meta.clone())).collect()
}

fn predicates(attributes: &[Attribute]) -> impl Iterator<Item = TokenStream> + '_ {
    attributes.iter().filter_map(|each| predicate(&each.meta))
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

/// The parts of `cfg_attr(..)`, `all(..)` and their like.
pub fn arguments(list: &syn::MetaList) -> Punctuated<Meta, Token![,]> {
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
    fn conditions_are_copied_and_must_hold_outside_tests_too() {
        let predicate = |attribute: Attribute| {
            let conditions = Conditions::default().and(&[attribute]);
            conditions.predicate().to_string().replace(' ', "")
        };
        assert_eq!(
            predicate(parse_quote!(#[cfg(any(a, test))])),
            "all(all(all(any(a,test)),all(any(a,any()))))"
        );
        let implied = "any(not(a),all(all(b)))";
        assert_eq!(
            predicate(parse_quote!(#[cfg_attr(a, inline, cfg(b))])),
            format!("all(all({implied},{implied}))")
        );
        assert_eq!(predicate(parse_quote!(#[cfg_attr(a, inline)])), "all()");
        assert_eq!(
            predicate(parse_quote!(#[cfg(__mutagen_fragment_a)])),
            "all()"
        );
    }

    #[test]
    fn only_predicates_that_mention_tests_are_given_as_outside_them() {
        let found = outside_tests(&[parse_quote!(#[cfg(a)]), parse_quote!(#[cfg(not(doctest))])]);
        assert_eq!(found, [quote!(all(not(any()))).to_string()]);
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
