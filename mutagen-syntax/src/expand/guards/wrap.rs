//! Puts the guards of one node round it.

use super::layout::Layout;
use super::operators::{assignment, binary_operator, comparison, logic, negation, unary_operator};
use super::switch::{operand, Switch};
use crate::model::mutation::Guard;
use crate::model::shape;
use proc_macro2::TokenStream;
use quote::{quote_spanned, ToTokens};
use syn::{Block, Expr, Lifetime, Stmt};

/// The statements by which a body's mutants act, as the function begins.
pub fn on_entry(switches: &[Switch]) -> TokenStream {
    let mutants = switches.iter().map(|mutant| {
        let is_off = mutant.is_off();
        match &mutant.guard {
            Guard::Return(value) if mutant.landmark.is_none() => return_if_it_fits(value, mutant),
            Guard::Panic => {
                let runtime = &mutant.runtime.path;
                quote_spanned!(mutant.glue=> if #is_off {} else { #runtime::panic!() })
            }
            Guard::Return(_) | Guard::Replace => {
                let body = &mutant.copy;
                quote_spanned!(mutant.glue=> if #is_off {} else { return #body; })
            }
            Guard::Rebind {
                name: pattern,
                value,
            } => {
                let (name, value) = (&pattern.ident, mutant.parse(value));
                quote_spanned!(mutant.glue=> let #pattern = if #is_off { #name } else { #value };)
            }
            _ => unreachable!("a body's mutants act on entry"),
        }
    });
    mutants.collect()
}

/// Where rustc's errors cannot withdraw a mutant, the runtime makes the value from its code.
fn return_if_it_fits(value: &str, mutant: &Switch) -> TokenStream {
    let (runtime, index) = (&mutant.runtime.path, &mutant.index);
    let (is_idle, table) = (mutant.is_idle(), mutant.table());
    quote_spanned! {mutant.glue=>
        if !#is_idle {
            let __returns = #runtime::Returns::UNKNOWN;
            if false { return __returns.witness(); }
            if let ::core::option::Option::Some(__value) = #table.returns(#index, __returns.value(#value)) {
                return __value;
            }
        }
    }
}

pub fn branch(block: &mut Block, switches: &[Switch]) {
    for mutant in switches {
        let (is_off, statements) = (mutant.is_off(), &block.stmts);
        let guarded = quote_spanned!(mutant.glue=> if #is_off { #(#statements)* });
        block.stmts = vec![Stmt::Expr(Expr::Verbatim(guarded), None)];
    }
}

/// Puts guards round a block's statements from a `let` on, less the items among them.
pub fn rest(block: &mut Block, at: usize, switches: &[Switch]) {
    let Some(first) = switches.first() else {
        return;
    };
    let (items, statements): (Vec<_>, Vec<_>) =
        block.stmts.drain(at..).partition(shape::is_unordered);
    // The edition of a block's braces decides when its temporaries are dropped.
    let written = first.host.first_span();
    let original = quote_spanned!(written=> { #(#statements)* });
    let code = switches.iter().fold(original, |others, mutant| {
        let (is_off, copy) = (mutant.is_off(), &mutant.copy);
        let copy = mutant.at_landmark(quote_spanned!(written=> { #copy }));
        quote_spanned!(mutant.glue=> { if #is_off #others else #copy })
    });
    block.stmts.extend(items);
    block.stmts.push(Stmt::Expr(Expr::Verbatim(code), None));
}

/// The condition on which an arm is there.
pub fn arm(mutant: &Switch) -> TokenStream {
    let is_off = mutant.is_off();
    quote_spanned!(mutant.glue=> (#is_off))
}

/// Puts the guards of an expression round it, from the innermost out.
pub fn expr(expr: &mut Expr, switches: &[Switch], layout: Layout) {
    let Some(first) = switches.first() else {
        return;
    };
    let with = |is_kind: fn(&Guard) -> bool| {
        switches
            .iter()
            .filter(|mutant| is_kind(&mutant.guard))
            .collect::<Vec<_>>()
    };
    let on_operands = with(Guard::binds_operands);
    let mut code = match (&*expr, &on_operands[..]) {
        (_, []) => operand(expr, first.glue),
        (Expr::Unary(unary), [mutant]) => unary_operator(unary, mutant),
        (Expr::Binary(binary), mutants @ [mutant, ..]) => match mutant.guard {
            Guard::Negate => negation(expr, mutant),
            Guard::Logic => logic(binary, mutant),
            Guard::Compare(_) => comparison(binary, mutants),
            Guard::Assign(new) => assignment(binary, new, mutant),
            _ => binary_operator(binary, mutants),
        },
        _ => unreachable!("only operators have their operands bound"),
    };
    for mutant in with(|guard| matches!(guard, Guard::Attempt)) {
        code = replacement(passed(code, mutant), mutant, layout);
    }
    for mutant in with(|guard| matches!(guard, Guard::Replace)) {
        code = replacement(code, mutant, layout);
    }
    for mutant in with(|guard| matches!(guard, Guard::Skip)) {
        let is_off = mutant.is_off();
        code = quote_spanned!(mutant.glue=> if #is_off { #code; });
    }
    code = forced(code, &with(|guard| matches!(guard, Guard::Force(_))));

    // Under the runner, where lints are off, the user's span keeps the positions of panics in the code round this.
    let span = if first.landmark.is_some() {
        first.host.first_span()
    } else {
        first.glue
    };
    let code = Expr::Verbatim(code);
    *expr = if shape::is_block_like(expr) {
        let block = Block {
            brace_token: syn::token::Brace(first.glue),
            stmts: vec![Stmt::Expr(code, None)],
        };
        Expr::Block(syn::ExprBlock {
            attrs: Vec::new(),
            label: None,
            block,
        })
    } else {
        Expr::Paren(syn::ExprParen {
            attrs: Vec::new(),
            paren_token: syn::token::Paren(span),
            expr: code.into(),
        })
    };
}

/// Records that a `?` met no error. If it does meet one, the evaluation is never seen to end.
fn passed(attempt: TokenStream, mutant: &Switch) -> TokenStream {
    let none = mutant.none();
    let saw = mutant.ask("saw", quote_spanned!(mutant.glue=> , #none, true));
    quote_spanned!(mutant.glue=> match #attempt { __value => { let _ = #saw; __value } })
}

fn replacement(original: TokenStream, mutant: &Switch, layout: Layout) -> TokenStream {
    let is_off = match mutant.guard {
        Guard::Attempt => {
            let none = mutant.none();
            mutant.ask("asks", quote_spanned!(mutant.glue=> , #none))
        }
        _ => mutant.is_off(),
    };
    let copy = &mutant.copy;
    match layout {
        Layout::Branches => quote_spanned!(mutant.glue=> if #is_off { #original } else { (#copy) }),
        Layout::Statements => {
            quote_spanned!(mutant.glue=> if #is_off { #original; } else { (#copy); })
        }
        Layout::EarlyExit => {
            let label = Lifetime::new(&format!("'mutagen_{}", mutant.index), mutant.glue);
            quote_spanned!(mutant.glue=> #label: { if #is_off {} else { break #label (#copy); } #original })
        }
    }
}

/// One guard serves both of a condition's mutants.
fn forced(condition: TokenStream, mutants: &[&Switch]) -> TokenStream {
    let Some(first) = mutants.first() else {
        return condition;
    };
    let index_forcing = |value: bool| {
        let mutant = mutants
            .iter()
            .find(|mutant| matches!(mutant.guard, Guard::Force(forced) if forced == value));
        mutant.map_or_else(|| first.none(), |mutant| mutant.index.to_token_stream())
    };
    let (if_true, if_false) = (index_forcing(true), index_forcing(false));
    let (flags, table) = (mutants.iter().map(|it| it.is_idle()), first.table());
    let is_idle = quote_spanned!(first.glue=> #(#flags)&&*);
    quote_spanned! {first.glue=>
        if #is_idle || #table.asks(#if_true, #if_false) {
            match (#condition) { __value => if #is_idle { __value } else { #table.saw(#if_true, #if_false, __value) } }
        } else {
            #table.forced(#if_true)
        }
    }
}

/// Puts a statement at the start of a loop's body.
pub fn begin_turn(repeat: &mut Expr, statement: TokenStream) {
    if let Expr::While(syn::ExprWhile { body, .. })
    | Expr::ForLoop(syn::ExprForLoop { body, .. })
    | Expr::Loop(syn::ExprLoop { body, .. }) = repeat
    {
        prepend(body, statement);
    }
}

pub fn prepend(block: &mut Block, statements: TokenStream) {
    let statements = Stmt::Item(syn::Item::Verbatim(statements));
    block.stmts.insert(0, statements);
}

#[test]
fn a_guarded_match_is_still_a_statement_with_no_semicolon() {
    let code = "match a { Some(c @ '+') | Some(c @ '-') => g(c), _ => () } b";
    let rewritten = crate::testing::Case::new(code).only("pattern").rewritten();
    let code = rewritten.code.to_string();
    assert!(
        code.matches("match a").count() > 1 && !code.contains(") b"),
        "{code}"
    );
}
