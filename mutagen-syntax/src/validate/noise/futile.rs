//! Mutants that no test could detect, that say what another says, or that cannot compile.

use crate::model::mutation::Guard;
use crate::model::shape::{self, last_name, peel};
use crate::model::site::{Node, Role};
use crate::parse::nodes::{ancestry, Placed};
use crate::tokens::{spell, template};
use crate::validate::find::Found;
use proc_macro2::Span;
use quote::ToTokens;
use syn::{BinOp, Expr, ExprBinary, Lit, Stmt};

/// `is_const` says that the function is a `const fn`.
pub fn is_futile(found: &Found, nodes: &[Placed], is_const: bool) -> bool {
    let (placed, label) = (&nodes[found.node], found.mutation.label.as_str());
    let calls_a_trait = label.contains("Default::default") || label.contains("String::from");
    is_const && calls_a_trait
        || empties_a_repetition(found, nodes)
        || match (placed.node, &found.mutation.guard) {
            (Node::Expr(Expr::Binary(binary)), Guard::Compare(new)) => {
                let is_boundary = shape::symbol(&binary.op).starts_with(&new[..1]);
                is_boundary && are_known_to_differ(binary, found.node, nodes)
            }
            (Node::Body(body), Guard::Return(value)) => {
                let is_zero_too = syn::parse_str(value).is_ok_and(|value| is_zero(&value));
                matches!(&body.stmts[..], [Stmt::Expr(only, None)] if is_zero(only)) && is_zero_too
            }
            // To delete a mere check is to swallow its error.
            (Node::Expr(Expr::Try(attempt)), Guard::Skip) => {
                matches!(placed.role, Role::Statement(Some(_))) && is_a_check(&attempt.expr)
            }
            _ => false,
        }
}

/// Whether a comparison stands where a condition has just found its sides unequal.
fn are_known_to_differ(comparison: &ExprBinary, node: usize, nodes: &[Placed]) -> bool {
    let sides = |binary: &ExprBinary| {
        let mut sides = [&binary.left, &binary.right].map(|side| spell(side.to_token_stream()));
        sides.sort();
        sides
    };
    let tests = |condition: &Expr, symbol: &str| {
        let joint = if symbol == "!=" { "&&" } else { "||" };
        links(condition, joint).into_iter().any(|link| {
            matches!(link, Expr::Binary(test)
                if shape::symbol(&test.op) == symbol && sides(test) == sides(comparison))
        })
    };
    let rules_out = |outer: Node, inner: Node| match (outer, inner) {
        (Node::Branch(block, choice), _) => {
            let is_then = std::ptr::eq(block, &choice.then_branch);
            // An earlier statement could change either side.
            let is_first = matches!(block.stmts.first(), Some(Stmt::Expr(first, _))
                if Node::Expr(peel(first)).id() == inner.id());
            is_first && tests(&choice.cond, if is_then { "!=" } else { "==" })
        }
        (Node::Expr(Expr::If(choice)), Node::Expr(_)) => {
            Node::Expr(peel(&choice.cond)).id() != inner.id() && tests(&choice.cond, "==")
        }
        (Node::Expr(Expr::Binary(chain)), _)
            if Node::Expr(peel(&chain.right)).id() == inner.id() =>
        {
            match chain.op {
                BinOp::And(_) => tests(&chain.left, "!="),
                BinOp::Or(_) => tests(&chain.left, "=="),
                _ => false,
            }
        }
        _ => false,
    };
    let runs_once = |placed: &&Placed| match placed.node {
        Node::Expr(expr) => !matches!(
            expr,
            Expr::While(_) | Expr::Loop(_) | Expr::ForLoop(_) | Expr::Closure(_) | Expr::Block(_)
        ),
        _ => true,
    };
    let is_steady = |side: &Expr| {
        !shape::contains(side, |part| match part {
            Expr::MethodCall(call) => call.method != "len",
            _ => matches!(part, Expr::Call(_) | Expr::Macro(_)),
        })
    };
    let chain = Vec::from_iter(ancestry(nodes, node).take_while(runs_once));
    is_steady(&comparison.left)
        && is_steady(&comparison.right)
        && chain
            .windows(2)
            .any(|pair| rules_out(pair[1].node, pair[0].node))
}

/// The parts of a chain of `&&` or of `||`.
fn links<'a>(condition: &'a Expr, joint: &str) -> Vec<&'a Expr> {
    match peel(condition) {
        Expr::Binary(chain) if shape::symbol(&chain.op) == joint => {
            [links(&chain.left, joint), links(&chain.right, joint)].concat()
        }
        link => vec![link],
    }
}

/// Whether it spells the zero, empty or default value of its type.
fn is_zero(value: &Expr) -> bool {
    const CONVERSIONS: &[&str] = &["to_string", "to_owned", "to_vec", "into"];
    match peel(value) {
        Expr::Lit(literal) => match &literal.lit {
            Lit::Str(text) => text.value().is_empty(),
            Lit::Bool(flag) => !flag.value,
            _ => shape::is_number(value, 0),
        },
        Expr::Path(syn::ExprPath { path, .. }) => match last_name(path).as_str() {
            "MIN" => path.segments[0].ident.to_string().starts_with('u'),
            name => ["ZERO", "EMPTY", "None", "PhantomData"].contains(&name),
        },
        Expr::Call(call) => shape::callee(call).is_some_and(|path| {
            let name = last_name(path);
            let is_maker = ["new", "default", "zero", "empty"].contains(&name.as_str());
            let is_wrapper = shape::is_capitalised(path) && name != "Some" && name != "Err";
            (is_maker || is_wrapper || name.starts_with("from")) && call.args.iter().all(is_zero)
        }),
        Expr::MethodCall(call) => {
            CONVERSIONS.iter().any(|name| call.method == name) && is_zero(&call.receiver)
        }
        Expr::Macro(call) => call.mac.path.is_ident("vec") && call.mac.tokens.is_empty(),
        Expr::Struct(value) => {
            value.rest.is_none() && value.fields.iter().all(|it| is_zero(&it.expr))
        }
        Expr::Tuple(tuple) => tuple.elems.iter().all(is_zero),
        Expr::Array(array) => array.elems.is_empty(),
        Expr::Reference(reference) => is_zero(&reference.expr),
        _ => false,
    }
}

fn is_a_check(call: &Expr) -> bool {
    let name = match peel(call) {
        Expr::Call(call) => shape::callee(call).map(last_name).unwrap_or_default(),
        Expr::MethodCall(call) => call.method.to_string(),
        _ => return false,
    };
    name.split('_')
        .next()
        .is_some_and(|verb| ["check", "validate", "verify"].contains(&verb))
}

/// A macro's `$(..)*` must mention a fragment.
fn empties_a_repetition(found: &Found, nodes: &[Placed]) -> bool {
    ancestry(nodes, found.node)
        .skip(1)
        .any(|outer| match outer.node {
            Node::Expr(Expr::Macro(call))
                if template::is_repetition(&last_name(&call.mac.path)) =>
            {
                let edited = found
                    .mutation
                    .edit
                    .apply(call.mac.tokens.clone(), &|_| Span::call_site());
                !shape::has_fragment(&edited)
            }
            _ => false,
        })
}
