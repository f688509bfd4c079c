//! Finds the edits that change who owns a value.
//!
//! A guard keeps the original code, so the closure still captures a variable whose last mention the
//! edit removes. Unless that variable is `Copy`, it is then dropped at another time.

use crate::model::edit::Edit;
use crate::model::facts::Facts;
use crate::model::site::{Node, NodeId};
use crate::parse::nodes::{ancestry, Placed};
use crate::tokens::{start_of, Extent};
use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use quote::{quote, ToTokens};
use syn::Expr;

/// A variable, and the fields that follow it.
type Place = Vec<TokenTree>;

/// The places that the edit takes from a `move` closure round its node, each with that closure.
/// `is_whole` says that closures capture whole variables.
pub fn lost(
    edit: &Edit,
    nodes: &[Placed],
    node: usize,
    function: &Facts,
    is_whole: bool,
) -> Vec<(NodeId, TokenStream)> {
    let mut lost = Vec::new();
    for outer in ancestry(nodes, node)
        .skip(1)
        .filter(|outer| moves(outer.node))
    {
        let code = outer.node.to_token_stream();
        let start = Extent::of(&code).start();
        let is_captured = |place: &Place| {
            let (name, used) = (place[0].to_string(), start_of(place[0].span()));
            function
                .binding_of(&name, used)
                .is_some_and(|bound| bound < start)
                && function.may_need_drop(&name)
        };
        let kept = places(edit.apply(code.clone(), &|_| Span::call_site()));
        let mut seen: Vec<Place> = Vec::new();
        for mut place in places(code).into_iter().filter(is_captured) {
            if is_whole {
                place.truncate(1);
            }
            let covers = |other: &Place| {
                let is_same = other
                    .iter()
                    .zip(&place)
                    .all(|(a, b)| a.to_string() == b.to_string());
                is_same && (is_whole || other.len() <= place.len())
            };
            if !kept.iter().chain(&seen).any(covers) {
                lost.push((outer.node.id(), quote!(#(#place).*)));
                seen.push(place);
            }
        }
    }
    lost
}

/// Whether the edit removes a use of a whole parameter, which may have been its move. A `const fn`
/// cannot drop one, which rustc no longer checks once the `const` is gone.
pub fn may_drop_a_parameter(edit: &Edit, body: &Placed, function: &Facts) -> bool {
    let code = body.node.to_token_stream();
    let start = Extent::of(&code).start();
    let is_parameter = |place: &&Place| {
        let name = place[0].to_string();
        place.len() == 1
            && function.binding_of(&name, start).is_some()
            && function.may_need_drop(&name)
    };
    let uses = |code| places(code).iter().filter(is_parameter).count();
    uses(edit.apply(code.clone(), &|_| Span::call_site())) < uses(code)
}

fn moves(node: Node) -> bool {
    match node {
        Node::Expr(Expr::Closure(closure)) => closure.capture.is_some(),
        Node::Expr(Expr::Async(future)) => future.capture.is_some(),
        _ => false,
    }
}

/// Every mention of a name, read from tokens so that those in macros count.
fn places(code: TokenStream) -> Vec<Place> {
    let trees: Vec<TokenTree> = code.into_iter().collect();
    let is = |at: usize, symbol: char| matches!(trees.get(at), Some(TokenTree::Punct(punct)) if punct.as_char() == symbol);
    let is_called = |at: usize| match trees.get(at + 1) {
        Some(TokenTree::Group(group)) => group.delimiter() == Delimiter::Parenthesis,
        _ => is(at + 1, ':'),
    };
    // Two dots are a range, or the base of a struct.
    let is_member = |at: usize| at > 1 && is(at - 1, '.') && !is(at - 2, '.');
    let mut found = Vec::new();
    for (at, tree) in trees.iter().enumerate() {
        match tree {
            TokenTree::Group(group) => found.extend(places(group.stream())),
            TokenTree::Ident(_) if !is_member(at) => {
                let steps = (at + 2..trees.len()).step_by(2);
                let fields =
                    steps.take_while(|&at| is_member(at) && !is(at, '.') && !is_called(at));
                found.push(
                    [at].into_iter()
                        .chain(fields)
                        .map(|at| trees[at].clone())
                        .collect(),
                );
            }
            TokenTree::Literal(text) => {
                let names = formatted_names(&text.to_string(), text.span());
                found.extend(names.into_iter().map(|name| vec![name.into()]));
            }
            _ => {}
        }
    }
    found
}

/// The variables that a literal would name as a format string.
fn formatted_names(literal: &str, span: Span) -> Vec<Ident> {
    let placeholders = literal.split('{').skip(1);
    let names = placeholders.filter_map(|rest| rest.split(['}', ':']).next());
    let mut names: Vec<Ident> = names.flat_map(syn::parse_str).collect();
    names.iter_mut().for_each(|name| name.set_span(span));
    names
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Case;

    #[test]
    fn a_place_is_a_name_and_its_fields_but_no_method_and_no_range() {
        let spelled = |code: &str| {
            let found = places(code.parse().unwrap()).into_iter();
            let names = found.map(|place| quote!(#(#place).*).to_string().replace(' ', ""));
            Vec::from_iter(names).join(" ")
        };
        assert_eq!(spelled("a.b.c + (d.e)"), "a.b.c d.e");
        assert_eq!(spelled("a.b.g(c) + d.h::<T> + e.f[i]"), "a.b c d T e.f i");
        assert_eq!(spelled("a..b, ..c.d"), "a b c.d");
        assert_eq!(spelled(r#""{a} {b:?} {} {0} c}""#), "a b");
    }

    /// Whether deleting `g(..);` takes something from the closure.
    fn loses(code: &str, is_whole: bool) -> bool {
        let mut case = Case::new(&format!("fn f(a: T, n: u8) {{ {code} }}")).only("deletion");
        case.request.captures_whole_variables = is_whole;
        case.mutants()[0].capture_landmark.is_some()
    }

    #[test]
    fn only_the_last_mention_of_what_a_move_closure_owns_is_lost() {
        for (code, is_lost) in [
            ("move || { g(a); }", true),
            ("async move { g(a); }", true),
            ("move || { g(a); n }", true),
            ("move || { g(a); a.x }", true),
            ("move || { g(a.x); a.y }", true),
            ("move || { g(a.x); a.x }", false),
            ("move || { g(a.x); a }", false),
            ("move || { g(n); }", false),
            ("move || { g(b); }", false),
            ("move |b| { g(b); }", false),
            ("|| { g(a); }", false),
            ("async { g(a); }", false),
        ] {
            assert_eq!(loses(code, false), is_lost, "{code}");
        }
    }

    #[test]
    fn before_edition_2021_any_field_keeps_the_whole_variable() {
        assert!(!loses("move || { g(a.x); a.y }", true));
        assert!(!loses("move || { g(a); a.y }", true));
        assert!(loses("move || { g(a.x); n }", true));
    }

    #[test]
    fn a_place_is_checked_once_and_a_plain_build_leaves_the_mutant_out() {
        let case = Case::new("fn f(a: T) { move || { g(a, a); } }").only("deletion");
        let code = case.rewritten().code.to_string();
        assert_eq!(code.matches("is_copy (& a)").count(), 1, "{code}");

        let plain = |code| Case::new(code).only("condition").plain().mutants().len();
        assert_eq!(plain("fn f(a: T) { move || if a.b {} }"), 0);
        assert_eq!(plain("fn f(a: T) { || if a.b {} }"), 2);
    }
}
