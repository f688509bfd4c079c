//! Has rustc warn of a type with no default, where the edit as written would be an error.

use super::switch::Switch;
use crate::model::mutation::Guard;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

/// Says whether the mutant's value is a default, which it then asks the runtime for.
pub fn soften(mutant: &mut Switch) -> bool {
    let softened = match mutant.guard {
        Guard::Return(_) | Guard::Replace => softened(mutant.copy.clone(), mutant),
        _ => None,
    };
    softened.map(|code| mutant.copy = code).is_some()
}

/// `None` unless the code is `Default::default()`, perhaps inside `Ok`.
fn softened(code: TokenStream, mutant: &Switch) -> Option<TokenStream> {
    let trees = Vec::from_iter(code.clone().into_iter().take(6));
    let (name, parentheses) = match &trees[..] {
        [TokenTree::Ident(name), .., TokenTree::Group(last)] => (name, last),
        _ => return None,
    };
    if trees.len() == 2 && name == "Ok" {
        let mut inner = Group::new(
            Delimiter::Parenthesis,
            softened(parentheses.stream(), mutant)?,
        );
        inner.set_span(parentheses.span());
        return Some(quote!(#name #inner));
    }
    let is_default = name == "Default" && code.to_string().replace(' ', "") == "Default::default()";
    let runtime = &mutant.runtime.path;
    // The first statement fails if the user has given the name another meaning.
    is_default.then(|| {
        quote_spanned! {mutant.glue=> {
            let () = #code;
            let __default = #runtime::Defaulted::UNKNOWN;
            if false { __default.witness() } else { __default.value() }
        }}
    })
}

#[cfg(test)]
mod tests {
    use crate::protocol::Proviso::{self, HasDefault, IsAlone, Nothing};
    use crate::testing::Case;

    fn provisos(case: Case) -> Vec<Proviso> {
        Vec::from_iter(case.mutants().iter().map(|mutant| mutant.proviso))
    }

    #[test]
    fn a_function_whose_mutants_all_need_a_default_has_a_panic_in_reserve() {
        for (code, expected) in [
            ("fn f() -> T { a }", &[HasDefault, IsAlone][..]),
            (
                "fn f() -> Result<T, E> { Err(a) }",
                &[HasDefault, HasDefault, IsAlone],
            ),
            ("fn f() -> T { g(); a }", &[HasDefault, Nothing]),
            ("fn f() -> Option<T> { a }", &[Nothing]),
        ] {
            assert_eq!(provisos(Case::new(code)), expected, "{code}");
        }
    }
}
