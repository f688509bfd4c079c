//! The copy of a body that runs while all its guards are idle.
//!
//! In unoptimised code even idle guards take most of a small function's time. A copy with none costs
//! time to compile, so only code that is likely to be hot gets one.

use super::switch::Runtime;
use super::wrap::begin_turn;
use crate::model::shape;
use crate::parse::functions::{Code, Function};
use crate::tokens;
use proc_macro2::{Span, TokenTree};
use quote::quote_spanned;
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Expr, Item, Macro, Stmt};

/// Macros that keep no state of their own, beside those whose arguments are ordinary expressions.
const STATELESS: &str = "assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne \
    cfg panic todo unimplemented unreachable";

/// Fewer guards than this cost little beside the call.
const LEAST_GUARDS: usize = 3;
/// A function with no more nodes than this may well be called from a loop, and is cheap to copy.
const SMALL: usize = 40;

pub fn is_wanted(function: &Function, guards: usize, nodes: usize, has_loops: bool) -> bool {
    let is_inline = |attribute: &Attribute| attribute.path().is_ident("inline");
    let may_be_hot = has_loops || nodes <= SMALL || function.attributes.iter().any(is_inline);
    may_be_hot
        && guards >= LEAST_GUARDS
        && matches!(&function.code, Code::Body(_, body) if can_be_doubled(body))
}

/// Whether a process may run now this body and now a copy, and never tell.
fn can_be_doubled(body: &Block) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_item(&mut self, item: &Item) {
            self.0 &= matches!(item, Item::Use(_));
        }

        fn visit_expr_const(&mut self, _: &syn::ExprConst) {
            self.0 = false;
        }

        fn visit_macro(&mut self, call: &Macro) {
            let name = shape::last_name(&call.path);
            self.0 &= shape::std_macro(call).is_some() || STATELESS.split(' ').any(|it| it == name);
            let trees = tokens::flatten(call.tokens.clone());
            self.0 &= !trees.windows(3).any(|trees| match trees {
                [TokenTree::Ident(word), ..] if word == "static" || word == "fn" => true,
                [TokenTree::Ident(_), TokenTree::Punct(bang), TokenTree::Group(_)] => {
                    bang.as_char() == '!'
                }
                _ => false,
            });
        }
    }
    let mut search = Search(true);
    search.visit_block(body);
    search.0
}

/// Its loops still count their turns, since a mutant elsewhere may keep one from ending.
pub(super) fn copy(body: &Block, runtime: &Runtime) -> Block {
    struct Counting<'a>(&'a Runtime);
    impl VisitMut for Counting<'_> {
        fn visit_expr_mut(&mut self, expr: &mut Expr) {
            visit_mut::visit_expr_mut(self, expr);
            if matches!(expr, Expr::While(_) | Expr::ForLoop(_) | Expr::Loop(_)) {
                let turn = self.0.turn(expr, false);
                begin_turn(expr, turn);
            }
        }
    }
    let mut copy = body.clone();
    Counting(runtime).visit_block_mut(&mut copy);
    copy
}

/// There is no `return`, since another attribute may yet do something with the body's value.
pub(super) fn choose(copy: Block, body: &mut Block) {
    let choice = quote_spanned!(Span::mixed_site()=> if __mutagen.0 #copy else #body);
    body.stmts = vec![Stmt::Expr(Expr::Verbatim(choice), None)];
}

#[test]
fn only_code_that_may_be_hot_and_keeps_no_state_is_copied() {
    use crate::testing::Case;
    let is_copied = |case: Case| {
        let code = case.only("boolean").rewritten().code.to_string();
        code.replace(' ', "").contains("if__mutagen.0{")
    };
    let function = |attribute: &str, rest: &str| {
        Case::new(&format!(
            "{attribute} fn f() {{ g(true, true, true); {rest} }}"
        ))
    };
    let long = "g(a);".repeat(SMALL);
    for case in [
        function("", "use a; assert!(vec.is_empty());"),
        function("#[inline]", &long),
        function("", &format!("loop {{ {long} }}")),
    ] {
        assert!(is_copied(case));
    }
    for rest in [
        &long,
        "static A: T = a;",
        "fn g() {}",
        "own!();",
        "vec![own!(); 2];",
        "const { loop {} };",
    ] {
        assert!(!is_copied(function("", rest)), "{rest}");
    }
    assert!(!is_copied(function("", "").plain()) && !is_copied(Case::new("g(true)")));
}
