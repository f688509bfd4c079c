//! Guards in patterns. The mutated part of a pattern only borrows its value, and a condition on the
//! arm tests that, so the arm's body is not copied.

use super::switch::{operand, Switch};
use crate::model::mutation::Guard;
use crate::model::shape;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Pat;

/// Puts a binding in place of a part of a pattern, and gives the condition that goes with it.
pub fn part(part: &mut Pat, switches: &[Switch]) -> Option<TokenStream> {
    let first = switches.first()?;
    let value = Ident::new(&format!("__tested_{}", first.index), first.glue);
    let fits = |pattern: &TokenStream| quote_spanned!(first.glue=> match *#value { #pattern => true, _ => false });
    let (binding, original) = match first.guard {
        // The part binds variables, so it has to stay.
        Guard::Exclude(_) => (
            quote_spanned!(first.glue=> ref #value @ (#part)),
            quote!(true),
        ),
        _ => (
            quote_spanned!(first.glue=> ref #value),
            fits(&quote!(#part)),
        ),
    };
    let decisions = switches.iter().map(|mutant| {
        let edited = match &mutant.guard {
            Guard::Exclude(variant) => {
                let is_excluded = fits(&quote!(#variant { .. }));
                quote!(!#is_excluded)
            }
            _ => fits(&mutant.copy),
        };
        let (index, is_idle, table) = (&mutant.index, mutant.is_idle(), mutant.table());
        quote_spanned! {mutant.glue=>
            let __fits = if #is_idle { __fits } else { #table.matches(#index, __fits, #edited) };
        }
    });
    *part = Pat::Verbatim(binding);
    Some(quote_spanned!(first.glue=> ({ let __fits = #original; #(#decisions)* __fits })))
}

/// Has a pattern match only if these hold, which are tested before its own guard.
pub fn restrict(pattern: &mut Pat, conditions: Vec<TokenStream>) {
    if conditions.is_empty() {
        return;
    }
    let all = quote!(#(#conditions)&&*);
    *pattern = Pat::Verbatim(match &*pattern {
        Pat::Guard(syn::PatGuard {
            pat,
            if_token,
            guard,
            ..
        }) => {
            let own = match &**guard {
                chain if shape::has_let(chain) => quote!(#chain),
                other => operand(other, Span::mixed_site()),
            };
            quote_spanned!(if_token.span=> #pat #if_token #all && #own)
        }
        _ => quote!(#pattern if #all),
    });
}
