//! Questions about the shape of an expression.

use crate::tokens::{names_in, template};
use std::borrow::Cow;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, BinOp, Expr, ExprCall, Ident, Lit, Macro, Pat, Path, Stmt, Token, UnOp};

/// The expression inside any parentheses.
pub fn peel(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) if inner.attrs.is_empty() => peel(&inner.expr),
        _ => expr,
    }
}

pub fn last_name(path: &Path) -> String {
    let last = path.segments.last();
    last.map(|last| last.ident.to_string()).unwrap_or_default()
}

pub fn symbol(op: &impl quote::ToTokens) -> String {
    op.to_token_stream()
        .into_iter()
        .map(|punct| punct.to_string())
        .collect()
}

pub fn is_assigning(op: &BinOp) -> bool {
    let symbol = symbol(op);
    symbol.ends_with('=') && !["==", "!=", "<=", ">="].contains(&symbol.as_str())
}

/// Whether it names a constant, a type or a variant, by convention.
pub fn is_capitalised(path: &Path) -> bool {
    last_name(path).starts_with(char::is_uppercase)
}

pub fn callee(call: &ExprCall) -> Option<&Path> {
    match &*call.func {
        Expr::Path(path) => Some(&path.path),
        _ => None,
    }
}

/// The name, if this is one and not that of a constant or a variant.
pub fn variable(expr: &Expr) -> Option<&Ident> {
    let Expr::Path(name) = peel(expr) else {
        return None;
    };
    let name = name.path.get_ident()?;
    (is_variable_name(name) && !template::is_fragment(name)).then_some(name)
}

fn is_variable_name(name: &Ident) -> bool {
    !name.to_string().starts_with(char::is_uppercase)
}

pub fn binds_a_variable(pattern: &Pat) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_pat_ident(&mut self, name: &syn::PatIdent) {
            self.0 |= is_variable_name(&name.ident);
        }
    }
    let mut search = Search(false);
    search.visit_pat(pattern);
    search.0
}

/// The outermost literals, ranges and sets of alternatives in a pattern.
pub fn testing_parts(pattern: &Pat) -> Vec<&Pat> {
    struct Search<'a>(Vec<&'a Pat>);
    impl<'a> Visit<'a> for Search<'a> {
        fn visit_pat(&mut self, pattern: &'a Pat) {
            match pattern {
                Pat::Lit(_) | Pat::Range(_) | Pat::Or(_) => self.0.push(pattern),
                _ => visit::visit_pat(self, pattern),
            }
        }

        fn visit_expr(&mut self, _: &Expr) {}
    }
    let mut search = Search(Vec::new());
    search.visit_pat(pattern);
    search.0
}

/// The `x` of `Some(x)`, given `"Some"`.
pub fn wrapped_in<'a>(variant: &str, expr: &'a Expr) -> Option<&'a Expr> {
    let Expr::Call(call) = expr else { return None };
    callee(call)?.is_ident(variant).then(|| call.args.first())?
}

pub fn integer(expr: &Expr) -> Option<u128> {
    match peel(expr) {
        Expr::Lit(syn::ExprLit {
            lit: Lit::Int(literal),
            ..
        }) => literal.base10_parse().ok(),
        _ => None,
    }
}

/// Whether a literal is this number, written as an integer or a float.
pub fn is_number(expr: &Expr, number: u8) -> bool {
    match peel(expr) {
        Expr::Lit(syn::ExprLit {
            lit: Lit::Float(literal),
            ..
        }) => literal.base10_parse().ok() == Some(f64::from(number)),
        other => integer(other) == Some(number.into()),
    }
}

/// The name of one of the standard macros whose arguments are ordinary expressions.
pub fn std_macro(call: &Macro) -> Option<String> {
    const NAMES: &[&str] = &[
        "vec", "matches", "format", "write", "writeln", "print", "println", "eprint", "eprintln",
        "try",
    ];
    let first = &call.path.segments.first()?.ident;
    let is_std =
        call.path.segments.len() == 1 || first == "std" || first == "core" || first == "alloc";
    let name = last_name(&call.path).replace("r#", "");
    (is_std && NAMES.contains(&name.as_str())).then_some(name)
}

pub fn macro_arguments(call: &Macro) -> Option<Punctuated<Expr, Token![,]>> {
    call.parse_body_with(Punctuated::parse_terminated).ok()
}

/// Whether this is a `let`, or a chain with one in it. Such a condition cannot be put in parentheses.
pub fn has_let(condition: &Expr) -> bool {
    match condition {
        Expr::Let(_) => true,
        Expr::Binary(chain) => {
            matches!(chain.op, BinOp::And(_)) && (has_let(&chain.left) || has_let(&chain.right))
        }
        _ => false,
    }
}

/// Whether any expression in this one, itself included, passes the test.
pub fn contains(expr: &Expr, test: impl Fn(&Expr) -> bool) -> bool {
    struct Search<F>(F, bool);
    impl<F: Fn(&Expr) -> bool> Visit<'_> for Search<F> {
        fn visit_expr(&mut self, expr: &Expr) {
            self.1 |= self.0(expr);
            visit::visit_expr(self, expr);
        }
    }
    let mut search = Search(test, false);
    search.visit_expr(expr);
    search.1
}

/// rustc follows `&&` and `||` to see what a condition has initialised, and cannot follow a guard.
pub fn assigns(condition: &Expr) -> bool {
    contains(condition, |expr| matches!(expr, Expr::Assign(_)))
}

/// Whether it mentions a `$name` of a macro, which may stand for any code.
pub fn has_fragment(code: &impl quote::ToTokens) -> bool {
    names_in(code).iter().any(template::is_fragment)
}

/// Whether it stands for a `$(..)*` of a macro's rule.
pub fn is_repetition(expr: &Expr) -> bool {
    matches!(expr, Expr::Macro(call) if template::is_repetition(&last_name(&call.mac.path)))
}

/// Whether a repetition is among its operands, bare. The tokens of that may hold looser operators,
/// so that the expression groups otherwise than it seems to.
pub fn may_regroup(expr: &Expr) -> bool {
    let is_open = |operand: &Expr| is_repetition(operand) || may_regroup(operand);
    match expr {
        Expr::Binary(binary) if !is_assigning(&binary.op) && !has_let(expr) => {
            is_open(&binary.left) || is_open(&binary.right)
        }
        Expr::Unary(syn::ExprUnary { expr, .. }) | Expr::Cast(syn::ExprCast { expr, .. }) => {
            is_open(expr)
        }
        _ => false,
    }
}

/// Whether it plainly never gives a value.
pub fn diverges(expr: &Expr) -> bool {
    const MACROS: &[&str] = &["panic", "todo", "unimplemented", "unreachable"];
    match peel(expr) {
        Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => true,
        Expr::Macro(call) => MACROS.contains(&last_name(&call.mac.path).as_str()),
        Expr::Match(choice) => choice.arms.is_empty(),
        Expr::Block(syn::ExprBlock {
            block, label: None, ..
        }) => {
            matches!(block.stmts.last(), Some(Stmt::Expr(last, _)) if diverges(last))
        }
        _ => false,
    }
}

/// Whether it is an item that means the same wherever in its block it stands.
pub fn is_unordered(statement: &Stmt) -> bool {
    matches!(statement, Stmt::Item(item) if !matches!(item, syn::Item::Macro(_) | syn::Item::Verbatim(_)))
}

/// The call to a macro that may expand to anything.
pub fn is_opaque_macro(expr: &Expr) -> bool {
    matches!(expr, Expr::Macro(call) if std_macro(&call.mac).is_none())
}

/// Whether it can be a statement with no semicolon.
pub fn is_block_like(expr: &Expr) -> bool {
    match expr {
        Expr::Macro(call) => matches!(call.mac.delimiter, syn::MacroDelimiter::Brace(_)),
        Expr::Block(_) | Expr::Const(_) | Expr::TryBlock(_) | Expr::Unsafe(_) => true,
        Expr::ForLoop(_) | Expr::If(_) | Expr::Loop(_) | Expr::Match(_) | Expr::While(_) => true,
        _ => false,
    }
}

/// Whether evaluating it surely runs none of the user's code. Even `a < b` may.
pub fn is_pure(expr: &Expr) -> bool {
    let is_primitive = |side: &Expr| matches!(peel(side), Expr::Lit(side) if !matches!(side.lit, Lit::Str(_) | Lit::ByteStr(_)));
    let is_variable = |side: &Expr| matches!(peel(side), Expr::Path(_));
    match peel(expr) {
        _ if has_fragment(expr) => false,
        Expr::Path(_) | Expr::Lit(_) => true,
        Expr::Binary(binary) => match binary.op {
            BinOp::And(_) | BinOp::Or(_) => is_pure(&binary.left) && is_pure(&binary.right),
            _ => is_variable(&binary.left) && is_primitive(&binary.right),
        },
        _ => false,
    }
}

/// A literal, perhaps negated or cast. A guard in the middle would change the type that the literal takes.
pub fn is_signed_or_cast_literal(expr: &Expr) -> bool {
    fn is_number(expr: &Expr) -> bool {
        match expr {
            Expr::Lit(literal) => matches!(literal.lit, Lit::Int(_) | Lit::Float(_)),
            Expr::Paren(inner) => is_number(&inner.expr),
            Expr::Unary(inner) => is_number(&inner.expr),
            Expr::Block(inner) => {
                matches!(inner.block.stmts.last(), Some(Stmt::Expr(tail, None)) if is_number(tail))
            }
            _ => false,
        }
    }
    match expr {
        Expr::Unary(unary) => is_number(&unary.expr),
        Expr::Cast(cast) => is_number(&cast.expr),
        _ => false,
    }
}

/// Whether rustc may give a borrow of this a `'static` life, which a guard inside it would take away.
pub fn is_promotable(expr: &Expr) -> bool {
    const CONSTANT_CALLS: &[&str] = &[
        "size_of",
        "align_of",
        "max_value",
        "min_value",
        "null",
        "null_mut",
    ];
    match expr {
        Expr::Lit(_) | Expr::Const(_) | Expr::Closure(_) | Expr::Group(_) => true,
        Expr::Path(path) => is_capitalised(&path.path) || path.path.segments.len() > 1,
        Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Cast(syn::ExprCast { expr, .. })
        | Expr::Reference(syn::ExprReference { expr, .. })
        | Expr::Repeat(syn::ExprRepeat { expr, .. })
        | Expr::Index(syn::ExprIndex { expr, .. })
        | Expr::Field(syn::ExprField { base: expr, .. }) => is_promotable(expr),
        Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && is_promotable(&unary.expr),
        Expr::Binary(binary) => is_promotable(&binary.left) && is_promotable(&binary.right),
        Expr::Range(range) => range
            .start
            .iter()
            .chain(&range.end)
            .all(|bound| is_promotable(bound)),
        // A plain name among constants may be a function, as in a table of handlers.
        Expr::Array(syn::ExprArray { elems, .. }) | Expr::Tuple(syn::ExprTuple { elems, .. }) => {
            elems.iter().all(is_promotable_or_name)
        }
        Expr::Struct(value) => value
            .fields
            .iter()
            .all(|field| is_promotable_or_name(&field.expr)),
        Expr::Call(call) => {
            callee(call).is_some_and(|path| {
                is_capitalised(path) || CONSTANT_CALLS.contains(&last_name(path).as_str())
            }) && call.args.iter().all(is_promotable_or_name)
        }
        Expr::Block(block) => {
            matches!(&block.block.stmts[..], [Stmt::Expr(tail, None)] if is_promotable(tail))
        }
        Expr::Macro(call) => std_macro(&call.mac).is_none() && !is_repetition(expr),
        _ => false,
    }
}

/// Whether it may be a constant, and is no call to a macro.
pub fn is_constant(expr: &Expr) -> bool {
    is_promotable(expr) && !matches!(expr, Expr::Macro(_))
}

fn is_promotable_or_name(expr: &Expr) -> bool {
    match expr {
        Expr::Cast(cast) => is_promotable_or_name(&cast.expr),
        _ => matches!(expr, Expr::Path(_)) || is_repetition(expr) || is_promotable(expr),
    }
}

/// Whether it names a place, which wrapping would turn into a moved value.
pub fn is_place(expr: &Expr) -> bool {
    match peel(expr) {
        Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)),
        other => matches!(other, Expr::Path(_) | Expr::Field(_) | Expr::Index(_)),
    }
}

/// After a cast, `<` would begin a list of generic arguments.
pub fn ends_in_cast(expr: &Expr) -> bool {
    match expr {
        Expr::Binary(binary) => ends_in_cast(&binary.right),
        _ => matches!(expr, Expr::Cast(_)),
    }
}

macro_rules! attributes_of {
    ($expr:ident, $($borrow:tt)*) => {
        attributes_of!(@ $expr [$($borrow)*] Array Assign Async Await Binary Block Break Call Cast
            Closure Const Continue Field ForLoop If Index Lit Loop Macro Match MethodCall Paren Path
            Range RawAddr Reference Repeat Return Struct Try Tuple Unary Unsafe While)
    };
    (@ $expr:ident $borrow:tt $($kind:ident)*) => {
        match $expr {
            $(Expr::$kind(node) => Some(attributes_of!(@@ $borrow node)),)*
            _ => None,
        }
    };
    (@@ [$($borrow:tt)*] $node:ident) => { $($borrow)* $node.attrs };
}

/// The attributes in front of an expression. A block's inner ones are part of it.
pub fn outer_attributes(expr: &Expr) -> &[Attribute] {
    let is_outer = |attribute: &Attribute| matches!(attribute.style, syn::AttrStyle::Outer);
    let all = attributes_of!(expr, &).map_or(&[][..], Vec::as_slice);
    &all[..all.partition_point(is_outer)]
}

/// Puts these in place of the attributes in front of an expression, and returns those.
pub fn replace_attributes(expr: &mut Expr, new: Vec<Attribute>) -> Vec<Attribute> {
    let count = outer_attributes(expr).len();
    attributes_of!(expr, &mut).map_or(Vec::new(), |all| all.splice(..count, new).collect())
}

pub fn without_attributes(expr: &Expr) -> Cow<'_, Expr> {
    let mut bare = Cow::Borrowed(expr);
    if !outer_attributes(expr).is_empty() {
        replace_attributes(bare.to_mut(), Vec::new());
    }
    bare
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each list has ` ¦ ` between its expressions.
    #[track_caller]
    fn tells(test: impl Fn(&Expr) -> bool, passing: &str, failing: &str) {
        for (list, expected) in [(passing, true), (failing, false)] {
            for code in list.split(" ¦ ") {
                assert_eq!(test(&syn::parse_str(code).unwrap()), expected, "{code}");
            }
        }
    }

    #[test]
    fn pure_code_calls_nothing_and_compares_only_with_a_primitive() {
        tells(
            is_pure,
            "a ¦ (1) ¦ a < 1 ¦ a && b == 'c' ¦ a || b",
            r#"g() ¦ a < b ¦ a.b < 1 ¦ a == "s" ¦ a == b"s" ¦ a && g() ¦ g() || a ¦ __mutagen_fragment_a"#,
        );
    }

    #[test]
    fn what_may_be_a_constant_may_be_promoted() {
        tells(
            is_promotable,
            "1 ¦ const { a } ¦ || a ¦ A ¦ m::a ¦ (A) ¦ A as u8 ¦ &A ¦ [A; 2] ¦ A[i] ¦ A.b ¦ -A ¦ \
             A + B ¦ A..B ¦ [a, 1] ¦ (a as T, 1) ¦ S { a, b: 1 } ¦ S(a) ¦ size_of::<T>() ¦ \
             align_of() ¦ max_value() ¦ min_value() ¦ null() ¦ null_mut() ¦ { A } ¦ own!()",
            "a ¦ (a) ¦ *A ¦ -a ¦ A + b ¦ a + B ¦ A..b ¦ a..B ¦ [a, g()] ¦ (g() as T,) ¦ \
             S { a, b: g() } ¦ S(a, g()) ¦ g() ¦ { a } ¦ { g(); A } ¦ vec![] ¦ A.g()",
        );
        tells(is_constant, "A", "a ¦ own!()");
    }

    #[test]
    fn a_literal_is_known_through_signs_casts_and_brackets() {
        tells(
            is_signed_or_cast_literal,
            "-1 ¦ -1.0 ¦ 1 as u8 ¦ -(-1) ¦ -{ 1 }",
            "1 ¦ -a ¦ !true ¦ a as u8 ¦ -(-a) ¦ -{ a } ¦ -{ 1; } ¦ -g()",
        );
        tells(|it| is_number(it, 1), "1 ¦ (1.0) ¦ 1u8", "2 ¦ 0.0 ¦ a");
    }

    #[test]
    fn places_variables_and_casts_are_known_by_their_shape() {
        tells(is_place, "a ¦ (a.b) ¦ a[b] ¦ *g()", "-a ¦ g()");
        tells(
            |it| variable(it).is_some(),
            "a ¦ (a)",
            "A ¦ m::a ¦ __mutagen_fragment_a",
        );
        tells(ends_in_cast, "a as T ¦ a + b as T", "a ¦ a as T + b");
        tells(
            is_block_like,
            "m! {} ¦ for a in b {} ¦ while a {} ¦ if a {} ¦ match a {} ¦ loop {} ¦ unsafe {}",
            "m!() ¦ a ¦ async {}",
        );
        tells(
            has_let,
            "let A = a ¦ let A = a && b ¦ a && let B = b",
            "a && b ¦ a || let B = b",
        );
    }

    #[test]
    fn a_comparison_is_no_assignment() {
        let assigns = |expr: &Expr| matches!(expr, Expr::Binary(it) if is_assigning(&it.op));
        tells(
            assigns,
            "a += b ¦ a <<= b",
            "a + b ¦ a == b ¦ a != b ¦ a <= b ¦ a >= b",
        );
    }

    #[test]
    fn a_standard_macro_is_known_under_the_standard_crates_alone() {
        tells(
            is_opaque_macro,
            "own!() ¦ own::vec![] ¦ std::dbg!()",
            "a ¦ vec![] ¦ std::print!() ¦ core::write!() ¦ alloc::format!() ¦ r#try!(a)",
        );
    }
}
