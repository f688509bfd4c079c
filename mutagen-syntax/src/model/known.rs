//! Expressions that are sure to have a type of the standard library, going by the types that are
//! written. An edit to a well-known method of one compiles without asking rustc.

use crate::model::facts::{Facts, Kind};
use crate::model::shape::peel;
use syn::{BinOp, Expr, ExprMethodCall, Lit, Type};

#[derive(Clone, Copy, PartialEq)]
pub enum Known {
    Integer,
    Float,
    Str,
    Slice,
    Iterator,
    Option,
}

impl Known {
    pub fn of(expr: &Expr, facts: &Facts) -> Option<Known> {
        match peel(expr) {
            Expr::Path(name) => {
                let written = facts.written_type(&name.path.get_ident()?.to_string())?;
                Known::written(&syn::parse_str(written).ok()?)
            }
            Expr::Cast(cast) => Known::written(&cast.ty),
            Expr::Binary(sum) if matches!(sum.op, BinOp::Add(_) | BinOp::Sub(_)) => {
                let left = Known::of(&sum.left, facts)?;
                let is_literal =
                    matches!(&*sum.right, Expr::Lit(it) if matches!(it.lit, Lit::Int(_)));
                let is_number = matches!(left, Known::Integer | Known::Float);
                (is_number && (is_literal || Known::of(&sum.right, facts)? == left)).then_some(left)
            }
            Expr::MethodCall(call) => Known::of(&call.receiver, facts)?.after(call),
            _ => None,
        }
    }

    /// Not `String` or `Vec`, for which crates have namesakes.
    fn written(written: &Type) -> Option<Known> {
        match written {
            Type::Reference(reference) if reference.mutability.is_none() => {
                match &*reference.elem {
                    Type::Slice(_) => Some(Known::Slice),
                    Type::Path(name) if name.path.is_ident("str") => Some(Known::Str),
                    _ => None,
                }
            }
            Type::Path(name) if name.path.segments.len() == 1 => match Kind::of(written) {
                Kind::Integer => Some(Known::Integer),
                Kind::Float => Some(Known::Float),
                Kind::Option => Some(Known::Option),
                _ => None,
            },
            _ => None,
        }
    }

    /// What a call on it gives.
    fn after(self, call: &ExprMethodCall) -> Option<Known> {
        match (self, &*call.method.to_string()) {
            (Known::Integer | Known::Float, "min" | "max" | "abs") => Some(self),
            (Known::Str, "trim" | "trim_start" | "trim_end") => Some(self),
            (Known::Str | Known::Slice, "len") => Some(Known::Integer),
            (Known::Str, "chars" | "bytes" | "lines") | (Known::Slice, "iter") => {
                Some(Known::Iterator)
            }
            (Known::Iterator, "map" | "filter" | "copied" | "cloned") => Some(self),
            _ => None,
        }
    }

    /// Whether it has this method itself, and not from some crate's trait.
    pub fn has(self, method: &str) -> bool {
        let names = match self {
            Known::Integer if method.split_once('_').is_some_and(is_arithmetic) => return true,
            Known::Integer => "min max",
            Known::Float => "min max floor ceil",
            Known::Str => {
                "starts_with ends_with strip_prefix strip_suffix trim_start trim_end to_lowercase \
                 to_uppercase to_ascii_lowercase to_ascii_uppercase to_owned to_string len \
                 is_empty contains parse chars lines split"
            }
            Known::Slice => "first last starts_with ends_with strip_prefix strip_suffix",
            Known::Iterator => "any all min max min_by max_by min_by_key max_by_key",
            Known::Option => "is_some is_none",
        };
        names.split(' ').any(|name| name == method)
    }
}

fn is_arithmetic((manner, operation): (&str, &str)) -> bool {
    ["checked", "wrapping", "saturating", "overflowing"].contains(&manner)
        && ["add", "sub", "mul", "div"].contains(&operation)
}

#[cfg(test)]
mod tests {
    use crate::testing::Case;

    fn plain_edits(code: &str) -> String {
        let case = Case::new(code).only("swapped_call dropped_call").plain();
        let edits = case.edits().into_iter();
        Vec::from_iter(edits.map(|edit| edit.trim().to_owned())).join(", ")
    }

    #[test]
    fn a_plain_build_edits_a_method_only_where_the_receivers_type_is_written() {
        for (code, expected) in [
            ("fn f(a: u8) { g((a + 1).min(b)) }", "min → max"),
            ("fn f(a: i8) { g(a.abs()) }", ".abs() →"),
            ("fn f(s: &str) { g(s.trim().len()) }", ".trim() →"),
            ("fn f(v: &[T]) { g(v.iter().any(h)) }", "any → all"),
            ("fn f(a: T) { g(a.min(b)) }", ""),
            ("fn f(a: u8) { let a = h(); g(a.min(b)) }", ""),
            ("fn f(s: String) { g(s.trim()) }", ""),
            ("fn f(s: &str) { g(s.first()) }", ""),
            (
                "fn f(a: f32) { g((a - a).abs().floor()) }",
                "floor → ceil, .abs() →",
            ),
            ("fn f(a: u8) { g(a.max(b).min(c)) }", "min → max, max → min"),
            (
                "fn f(a: T) { g((a as u8).checked_mul(b)) }",
                "checked_mul → checked_div",
            ),
            (
                "fn f(a: u8) { g(a.overflowing_add(b), a.is_some()) }",
                "overflowing_add → overflowing_sub",
            ),
            (
                "fn f(a: u8) { g(a.wrapping_div(b)) }",
                "wrapping_div → wrapping_mul",
            ),
            (
                "fn f(a: Option<T>) { g(a.is_some(), (a + 1).is_none()) }",
                "is_some → is_none",
            ),
            (
                "fn f(v: &[T]) { g(v.first(), v.len().min(a)) }",
                "first → last, min → max",
            ),
            (
                "fn f(v: &[T]) { g(v.iter().copied().cloned().map(h).all(i)) }",
                "all → any",
            ),
            (
                "fn f(s: &str) { g(s.chars().min(), s.bytes().max()) }",
                "min → max, max → min",
            ),
            (
                "fn f(s: &str) { g(s.lines().min(), s.len().max(a)) }",
                "min → max, max → min",
            ),
            (
                "fn f(a: u8, b: f32) { g((a + b).min(c), (a * 2).min(c), (a + c).min(c)) }",
                "",
            ),
            (
                "fn f(a: &mut [T], b: &T, c: m::u8) { g(a.first(), b.trim_end(), c.min(d)) }",
                "",
            ),
            // Each copy of a closure has a type of its own.
            ("fn f(s: &str) { g(s.trim().split(|c| h(c))) }", ""),
        ] {
            assert_eq!(plain_edits(code), expected, "{code}");
        }
    }
}
