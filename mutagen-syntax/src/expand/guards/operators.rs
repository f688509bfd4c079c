//! Guards that bind an operator's operands once, and give them to the original or to the mutant.

use super::switch::{cloaked, operand, Switch};
use crate::model::mutation::Guard;
use crate::model::shape;
use crate::tokens;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned, ToTokens};
use syn::{BinOp, Expr, ExprBinary};

pub fn negation(original: &Expr, mutant: &Switch) -> TokenStream {
    let (index, is_idle, table) = (&mutant.index, mutant.is_idle(), mutant.table());
    quote_spanned! {mutant.glue=>
        match (#original) { __value => if #is_idle { __value } else { #table.negate(#index, __value) } }
    }
}

/// Each side stays a condition or a branch, and so still drops its temporaries at once.
pub fn logic(binary: &ExprBinary, mutant: &Switch) -> TokenStream {
    let (left, right, is_off) = (
        operand(&binary.left, mutant.glue),
        operand(&binary.right, mutant.glue),
        mutant.is_off(),
    );
    let negation = matches!(binary.op, BinOp::And(_)).then(|| quote_spanned!(mutant.glue=> !));
    quote_spanned! {mutant.glue=>
        match #negation (#is_off) { __is_or => if (if #left { !__is_or } else { __is_or }) { #right } else { __is_or } }
    }
}

/// The runtime's character for an operator. `~` is for a sign, and `=` for none.
fn op(symbol: &str) -> char {
    match symbol {
        "<<" => '«',
        ">>" => '»',
        "<=" => '≤',
        ">=" => '≥',
        _ => symbol.chars().next().unwrap_or('='),
    }
}

/// `original`, unless the mutant's operator is to take these operands. rustc sees that operator only under the
/// runner, which can withdraw it. Otherwise it is computed at run time, for primitives.
fn swap(
    original: TokenStream,
    mutant: &Switch,
    (old, new): (&str, &str),
    operands: TokenStream,
    edited: TokenStream,
) -> TokenStream {
    let (runtime, old, new) = (&mutant.runtime.path, op(old), op(new));
    let (method, edited) = match mutant.landmark {
        Some(_) => ("keeps_operator", mutant.at_landmark(edited)),
        None => (
            "keeps_primitive",
            quote_spanned!(mutant.glue=> #runtime::compute(#new, #operands)),
        ),
    };
    let is_off = mutant.ask(
        method,
        quote_spanned!(mutant.glue=> , #old, #new, #operands),
    );
    quote_spanned!(mutant.glue=> if #is_off { #original } else { #edited })
}

/// `left op right`, or the same with the operator of one of the mutants. `operands` are the two, borrowed.
fn swap_each(
    (left, op, right): (&dyn ToTokens, &BinOp, &dyn ToTokens),
    operands: TokenStream,
    mutants: &[&Switch],
) -> TokenStream {
    let old = shape::symbol(op);
    mutants
        .iter()
        .fold(quote!(#left #op #right), |original, mutant| {
            let (Guard::Operator(new) | Guard::Compare(new)) = mutant.guard else {
                unreachable!("it has no operator")
            };
            let tokens = mutant.parse(new);
            swap(
                original,
                mutant,
                (&old, new),
                operands.clone(),
                quote!(#left #tokens #right),
            )
        })
}

pub fn binary_operator(
    ExprBinary {
        left, op, right, ..
    }: &ExprBinary,
    mutants: &[&Switch],
) -> TokenStream {
    let (glue, (a, b)) = (mutants[0].glue, mutants[0].operand_names());
    let variable = shape::variable(right).filter(|_| mutants[0].landmark.is_none());
    let b = variable.unwrap_or(&b);
    let choice = swap_each((&a, op, b), quote_spanned!(glue=> &#a, &#b), mutants);
    let (left, right) = (operand(left, glue), operand(right, glue));
    match variable {
        // Binding a `&mut` would move it, where the operator only borrows it again.
        Some(_) => quote_spanned!(glue=> match (#left,) { (#a,) => #choice }),
        None => quote_spanned!(glue=> match (#left, #right) { (#a, #b) => #choice }),
    }
}

pub fn unary_operator(
    syn::ExprUnary { op, expr, .. }: &syn::ExprUnary,
    mutant: &Switch,
) -> TokenStream {
    let (value, (_, a)) = (operand(expr, mutant.glue), mutant.operand_names());
    let old = if matches!(op, syn::UnOp::Not(_)) {
        "!"
    } else {
        "~"
    };
    let choice = swap(
        quote!(#op #a),
        mutant,
        (old, ""),
        quote_spanned!(mutant.glue=> &#a, &#a),
        quote!(#a),
    );
    // The tuple moves a place, as the operator did.
    quote_spanned!(mutant.glue=> match (#value,) { (#a,) => #choice })
}

pub fn comparison(
    ExprBinary {
        left, op, right, ..
    }: &ExprBinary,
    mutants: &[&Switch],
) -> TokenStream {
    let (glue, (a, b)) = (mutants[0].glue, mutants[0].operand_names());
    let star = quote_spanned!(a.span()=> *);
    let (one, other) = (quote!(#star #a), quote!(#star #b));
    let choice = swap_each((&one, op, &other), quote!(#a, #b), mutants);
    let (left, right) = (operand(left, glue), operand(right, glue));
    quote_spanned!(glue=> match (&#left, &#right) { (#a, #b) => #choice })
}

/// Without the runner. The place may be a packed field, which cannot be borrowed, and is evaluated only once.
pub fn assignment(original: &ExprBinary, new: &str, mutant: &Switch) -> TokenStream {
    let Ok(Expr::Binary(ExprBinary {
        left,
        op: old,
        right,
        ..
    })) = syn::parse2(mutant.copy.clone())
    else {
        return original.to_token_stream();
    };
    let (runtime, new, place, value) = (
        &mutant.runtime.path,
        op(new),
        operand(&left, mutant.glue),
        operand(&right, mutant.glue),
    );
    let old: TokenStream = old
        .into_token_stream()
        .into_iter()
        .map(|tree| cloaked(tree, mutant.glue))
        .collect();
    let witness = quote_spanned! {mutant.glue=>
        , { let __type = #runtime::Witness::UNKNOWN; if false { __type.learn(&raw const #place) } __type }
    };
    let is_off = mutant.ask("keeps_assignment", witness);
    let table = mutant.table();
    let assign = |value: &TokenStream| {
        quote_spanned! {mutant.glue=>
            if !#table.can_assign(&#value) {
                #place #old #value
            } else {
                // Sound: the user's own code assigns to this place.
                unsafe { #runtime::assign(#new, &#value, &raw mut #place) }
            }
        }
    };
    let edited = match shape::variable(&right) {
        // Binding a `&mut` would move it, where the operator only borrows it again.
        Some(name) if !tokens::names_in(&left).contains(&name.to_string()) => assign(&value),
        _ => {
            let bound = assign(&quote_spanned!(mutant.glue=> __value));
            quote_spanned!(mutant.glue=> match #value { __value => #bound })
        }
    };
    quote_spanned!(mutant.glue=> if #is_off { #original } else { #edited })
}
