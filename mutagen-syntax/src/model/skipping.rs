//! Finds the branches that can be emptied without asking rustc.
//!
//! With its branch emptied, an `if` that has no `else` goes on as if its condition were false. All
//! that differs is what its patterns have moved or borrowed.

use crate::model::shape::{self, peel};
use crate::model::site::{Node, Site};
use crate::tokens::{self, names_in, spell, start_of, Extent};
use proc_macro2::TokenTree;
use quote::ToTokens;
use syn::{Expr, ExprIf, ExprLet, Ident};

pub fn surely_compiles(choice: &ExprIf, site: &Site) -> bool {
    let may_take = |part: &Expr| match part {
        Expr::Let(test) => !takes_nothing(test, choice, site),
        _ => shape::is_opaque_macro(part),
    };
    choice.else_branch.is_none()
        && !shape::assigns(&choice.cond)
        && !shape::has_fragment(&choice.cond)
        && !shape::contains(&choice.cond, may_take)
}

/// Whether the pattern takes nothing that the code after the `if` could need.
fn takes_nothing(test: &ExprLet, choice: &ExprIf, site: &Site) -> bool {
    if !shape::binds_a_variable(&test.pat) || !shape::is_place(&test.expr) {
        return true;
    }
    let Some(root) = root(&test.expr).filter(|_| !names_in(&test.pat).contains("ref")) else {
        return false;
    };
    let (name, function) = (root.to_string(), site.function);
    let receiver = function.signature.as_ref().and_then(|it| it.receiver());
    let written = match receiver.filter(|_| name == "self") {
        Some(receiver) => spell(receiver.to_token_stream()),
        None => function.written_type(&name).unwrap_or("").to_owned(),
    };
    // Nothing moves out from behind a reference. A `&mut` may lend for as long as the result lives.
    let lends = |output: &syn::Type| spell(output.to_token_stream()).contains(['&', '\'']);
    let is_behind_a_reference = written.starts_with('&')
        && (!written.contains("mut ")
            || matches!(peel(&test.expr), Expr::Field(_)) && !function.output().is_some_and(lends));
    is_behind_a_reference || !may_be_used_after(&name, choice, site)
}

fn root(place: &Expr) -> Option<&Ident> {
    match peel(place) {
        Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Unary(syn::ExprUnary { expr: inner, .. }) => root(inner),
        other => shape::variable(other),
    }
}

fn may_be_used_after(name: &str, choice: &ExprIf, site: &Site) -> bool {
    use Expr::{Closure, ForLoop, Loop, While};
    let repeats =
        |it: &Node| matches!(it, Node::Expr(Closure(_) | ForLoop(_) | Loop(_) | While(_)));
    let end = Extent::of(choice).end();
    let mentions = |tree: &TokenTree| match tree {
        TokenTree::Ident(word) => word == name,
        TokenTree::Literal(text) => text.to_string().contains(&format!("{{{name}")),
        _ => false,
    };
    let trees = tokens::flatten(site.ancestors[0].to_token_stream());
    site.function.signature.is_none()
        || site.ancestors.iter().any(repeats)
        || trees
            .iter()
            .any(|it| end <= start_of(it.span()) && mentions(it))
}

#[test]
fn a_plain_build_deletes_an_early_return_unless_what_follows_may_need_it() {
    let count = |receiver: &str, body: &str| {
        let code = format!("fn f({receiver}, a: T, r: &T, m: &mut T) {{ {body} }}");
        let case = crate::testing::Case::new(&code).only("deletion");
        case.plain().mutants().len()
    };
    for (receiver, body, expected) in [
        ("self", "if b { return; }", 1),
        ("self", "if let A(1) = a { return; } g(a)", 1),
        ("self", "if let A(x) = a.g() { return; } g(a)", 1),
        ("self", "g(&a); if let A(x) = a { return g(a); }", 1),
        ("self", "if let A(x) = r { return; } g(r)", 1),
        ("self", "if let A(x) = m.b { return; } g(m)", 1),
        ("&self", "if let A(x) = self.b { return; } g(self)", 1),
        ("self", "if let A(x) = self.b { return; } g(self)", 0),
        ("self", "if let A(x) = a { return; } g(a)", 0),
        ("self", r#"if let A(x) = a { return; } print!("{a:?}")"#, 0),
        ("self", "if let A(x) = m { return; } g(m)", 0),
        ("self", "if let A(ref x) = m.b { return; }", 0),
        ("self", "loop { if let A(x) = a { return; } }", 0),
        ("self", "if b { g(a); return; }", 0),
        ("self", "if b { return; } else { c = d }", 0),
    ] {
        assert_eq!(count(receiver, body), expected, "{body}");
    }
}
