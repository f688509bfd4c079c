//! Which values a pattern matches, as far as its text tells.

use crate::model::shape::{self, last_name};
use quote::ToTokens;
use std::ops::RangeInclusive;
use syn::visit::{self, Visit};
use syn::{Expr, Lit, Pat, PatOr, RangeLimits};

pub fn number(literal: &Lit) -> Option<u128> {
    match literal {
        Lit::Int(integer) => integer.base10_parse().ok(),
        Lit::Char(character) => Some(u32::from(character.value()).into()),
        Lit::Byte(byte) => Some(byte.value().into()),
        _ => None,
    }
}

/// Those of a literal, or of a range between literals.
fn numbers(pattern: &Pat) -> Option<RangeInclusive<u128>> {
    let bound = |bound: &Option<Box<Expr>>, missing| match bound.as_deref() {
        Some(Expr::Lit(literal)) => number(&literal.lit),
        Some(_) => None,
        None => Some(missing),
    };
    match pattern {
        Pat::Lit(literal) => number(&literal.lit).map(|only| only..=only),
        Pat::Range(range) => {
            let past = u128::from(matches!(range.limits, RangeLimits::HalfOpen(_)));
            let end = bound(&range.end, u128::MAX)?.checked_sub(past)?;
            Some(bound(&range.start, 0)?..=end)
        }
        _ => None,
    }
}

pub fn surely_matches(pattern: &Pat, number: u128) -> bool {
    match pattern {
        Pat::Or(choice) => choice.cases.iter().any(|it| surely_matches(it, number)),
        _ => numbers(pattern).is_some_and(|range| range.contains(&number)),
    }
}

/// Whether a value may match two alternatives, so that a guard is tried for each.
pub fn may_match_twice(pattern: &Pat) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_pat_or(&mut self, choice: &PatOr) {
            for (at, case) in choice.cases.iter().enumerate() {
                let mut earlier = choice.cases.iter().take(at);
                self.0 |= !earlier.all(|other| are_disjoint(other, case));
            }
            visit::visit_pat_or(self, choice);
        }
    }
    let mut search = Search(false);
    search.visit_pat(pattern);
    search.0
}

fn are_disjoint(one: &Pat, other: &Pat) -> bool {
    if let (Some(one), Some(other)) = (numbers(one), numbers(other)) {
        return one.end() < other.start() || other.end() < one.start();
    }
    if name(one).zip(name(other)).is_some_and(|(a, b)| a != b) {
        return true;
    }
    let (ones, others) = match (one, other) {
        (Pat::Lit(one), Pat::Lit(other)) => return text(one) != text(other),
        (Pat::Tuple(one), Pat::Tuple(other)) => (&one.elems, &other.elems),
        (Pat::TupleStruct(one), Pat::TupleStruct(other)) => (&one.elems, &other.elems),
        _ => return false,
    };
    // After a `..` the places no longer line up.
    let is_fixed = |pattern: &&Pat| !matches!(pattern, Pat::Rest(_));
    let [ones, others] = [ones, others].map(|parts| parts.iter().take_while(is_fixed));
    ones.zip(others)
        .any(|(one, other)| are_disjoint(one, other))
}

/// That of a variant or a constant. Two names are taken to mean two values.
fn name(pattern: &Pat) -> Option<String> {
    match pattern {
        Pat::Ident(name) if !shape::binds_a_variable(pattern) => Some(name.ident.to_string()),
        Pat::Path(syn::PatPath { path, .. })
        | Pat::Struct(syn::PatStruct { path, .. })
        | Pat::TupleStruct(syn::PatTupleStruct { path, .. }) => Some(last_name(path)),
        Pat::Macro(call) => Some(text(call)),
        _ => None,
    }
}

fn text(code: &impl ToTokens) -> String {
    code.to_token_stream().to_string()
}

#[test]
fn alternatives_overlap_unless_their_text_shows_otherwise() {
    use syn::parse::Parser;
    let overlaps = |code| may_match_twice(&Pat::parse_multi.parse_str(code).unwrap());
    for code in [
        "(true, _) | (_, true)",
        "1..=5 | 5",
        "A | 1",
        "A(_) | m::A(1)",
        "A((1, _) | (_, 1)) | B",
        "(.., 1) | (.., 2, _)",
    ] {
        assert!(overlaps(code), "{code}");
    }
    for code in [
        "(true, _) | (false, true)",
        "1..5 | 5 | 6..",
        r#""a" | "b""#,
        "A | m::B(_) | C { .. } | T![+] | T![-]",
        "A(1, ..) | A(2, _)",
    ] {
        assert!(!overlaps(code), "{code}");
    }
}
