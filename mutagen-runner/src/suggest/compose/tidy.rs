//! Takes out of a test what its input has left with no purpose, and what lints would object to.
//!
//! It goes by names alone. That is safe, since the test is verified afterwards.

use proc_macro2::{TokenStream, TokenTree};
use std::collections::BTreeSet;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, Pat, Stmt, UnOp};

/// `readers` has the names of methods that are known not to take `&mut self`.
pub fn statements(code: &str, readers: &BTreeSet<String>) -> String {
    let block = format!("{{{code}}}");
    let Ok(parsed) = syn::parse_str::<syn::Block>(&block) else {
        return code.to_owned();
    };
    let mut later: Vec<String> = Vec::new();
    for statement in parsed.stmts.iter().rev() {
        let text = &block[statement.span().byte_range()];
        let kept = match statement {
            Stmt::Local(local) => binding(text, &local.pat, &in_scope(&local.pat, &later), readers),
            _ => Some(unnegated(text).unwrap_or(text.to_owned())),
        };
        later.splice(..0, kept);
    }
    later.join("\n")
}

/// The `later` code that can see this variable, which is up to the next of its name.
fn in_scope(pattern: &Pat, later: &[String]) -> String {
    let Pat::Ident(variable) = pattern else {
        return later.join("\n");
    };
    let mut code = String::new();
    for statement in later {
        let starts = ["let", "let mut"].map(|it| format!("{it} {} =", variable.ident));
        if let Some(value) = starts.iter().find_map(|it| statement.strip_prefix(it)) {
            return code + value;
        }
        code = code + statement + "\n";
    }
    code
}

/// A `let` with no needless `mut` or name, or nothing if no `later` code uses it.
fn binding(text: &str, pattern: &Pat, later: &str, readers: &BTreeSet<String>) -> Option<String> {
    let mut words = Vec::new();
    flatten(later.parse().unwrap_or_default(), &mut words);
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let is_used = |name: &str| words.contains(&name) || later.contains(&format!("{{{name}"));
    let only_reads = |at: usize| match (&words[..at], &words[at + 1..]) {
        ([.., "mut"], _) => false,
        (_, [".", method, "(", ..]) => readers.contains(*method),
        (_, [next, ..]) => [",", ")", ";"].contains(next),
        (_, []) => true,
    };
    match pattern {
        Pat::Type(typed) => binding(text, &typed.pat, later, readers),
        Pat::Ident(variable) => {
            let name = variable.ident.to_string();
            let is_constant = (0..words.len())
                .filter(|at| words[*at] == name)
                .all(only_reads);
            is_used(&name).then(|| match text.strip_prefix("let mut ") {
                Some(rest) if is_constant => format!("let {rest}"),
                _ => text.to_owned(),
            })
        }
        Pat::Tuple(tuple) => {
            let whole = tuple.span().source_text()?;
            let part = |it: &Pat| match it {
                Pat::Ident(it) if !is_used(&it.ident.to_string()) => Some("_".to_owned()),
                _ => it.span().source_text(),
            };
            let parts: Option<Vec<_>> = tuple.elems.iter().map(part).collect();
            Some(text.replacen(&whole, &format!("({})", parts?.join(", ")), 1))
        }
        _ => Some(text.to_owned()),
    }
}

/// Every kind of bracket becomes a parenthesis.
fn flatten(tokens: TokenStream, words: &mut Vec<String>) {
    for token in tokens {
        if let TokenTree::Group(group) = token {
            words.push("(".into());
            flatten(group.stream(), words);
            words.push(")".into());
        } else {
            words.push(token.to_string());
        }
    }
}

/// `assert!(a == b);` for `assert!(!(a != b));`, and likewise for the other comparisons.
fn unnegated(statement: &str) -> Option<String> {
    let condition = statement.strip_prefix("assert!(")?.strip_suffix(");")?;
    let Expr::Unary(syn::ExprUnary {
        op: UnOp::Not(_),
        expr,
        ..
    }) = syn::parse_str(condition).ok()?
    else {
        return None;
    };
    let Expr::Paren(inner) = *expr else {
        return None;
    };
    let Expr::Binary(comparison) = *inner.expr else {
        return None;
    };
    let opposite = match comparison.op {
        BinOp::Eq(_) => "!=",
        BinOp::Ne(_) => "==",
        BinOp::Lt(_) => ">=",
        BinOp::Le(_) => ">",
        BinOp::Gt(_) => "<=",
        BinOp::Ge(_) => "<",
        _ => return None,
    };
    let [left, right] =
        [comparison.left, comparison.right].map(|it| &condition[it.span().byte_range()]);
    Some(format!("assert!({left} {opposite} {right});"))
}

/// With `assert_eq!(a, b);` for a last `assert!(a == b);`, which shows both sides when it fails.
pub fn with_equality_macro(code: &str) -> String {
    let better = || {
        let (setup, last) = code.rsplit_once("assert!(")?;
        let condition = last.strip_suffix(");")?;
        let comparison = syn::parse_str::<syn::ExprBinary>(condition).ok()?;
        let name = match comparison.op {
            BinOp::Eq(_) => "assert_eq",
            BinOp::Ne(_) => "assert_ne",
            _ => return None,
        };
        let [left, right] =
            [comparison.left, comparison.right].map(|it| &condition[it.span().byte_range()]);
        Some(format!("{setup}{name}!({left}, {right});"))
    };
    better().unwrap_or(code.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tidied(code: &str) -> String {
        statements(code, &["total".to_owned()].into())
    }

    #[test]
    fn what_nothing_uses_goes_and_so_does_a_needless_mut() {
        assert_eq!(
            tidied("let a = 1;\nlet b = a;\nlet mut c = new();\nassert!(c.total());"),
            "let c = new();\nassert!(c.total());"
        );
        assert_eq!(
            tidied("let (mut a, b) = f();\ng(b);"),
            "let (_, b) = f();\ng(b);"
        );
        assert_eq!(
            tidied("let mut c = new();\nlet mut c = c.total();\nc.add();"),
            "let c = new();\nlet mut c = c.total();\nc.add();"
        );
        for used in ["c.add();", "f(&mut c);", "c += 1;", "c[0].x = 1;"] {
            let code = format!("let n = 1;\nlet mut c = format!(\"{{n}}\");\n{used}");
            assert_eq!(tidied(&code), code);
        }
    }

    #[test]
    fn a_comparison_is_turned_round_and_not_negated() {
        assert_eq!(
            tidied("assert!(!(f(\"é\") <= g()));"),
            "assert!(f(\"é\") > g());"
        );
        assert_eq!(tidied("assert!(!(a && b));"), "assert!(!(a && b));");
        let code = "let a = f();\nassert!(a != g(b == c));";
        assert_eq!(
            with_equality_macro(code),
            "let a = f();\nassert_ne!(a, g(b == c));"
        );
    }
}
