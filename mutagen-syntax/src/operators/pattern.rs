use super::prelude::*;
use super::{character, integer};
use crate::tokens::spell;
use proc_macro2::Literal;
use quote::{quote, ToTokens};
use std::collections::HashSet;
use syn::{ExprRange, Pat, PatOr, RangeLimits};

pub const OPERATOR: Operator = Operator {
    name: "pattern",
    family: "branches",
    planted: Planted::ByDefault,
    about: "an alternative dropped, a range's end moved or a literal changed, in a pattern",
    example: ("'0'..='7'", "'0'..='8'"),
    advice: "Add a case that `{site}` matches with only one of its two forms.",
    find,
};

/// A pattern with more alternatives than this is a table.
const MOST_ALTERNATIVES: usize = 32;

fn find(site: &Site) -> Vec<Mutation> {
    match site.node {
        // Whatever detects the deletion of the arm detects another literal too.
        Node::Pattern(Pat::Lit(whole)) if is_all_of_an_arm(whole, site) => vec![],
        Node::Pattern(part) => mutations(part),
        // A `let` has no place for a guard, so its `if` or `while` is copied.
        Node::Expr(choice @ (Expr::If(_) | Expr::While(_))) => {
            let parts = tested_patterns(choice)
                .into_iter()
                .flat_map(shape::testing_parts);
            let mut found = Vec::from_iter(parts.flat_map(mutations));
            found
                .iter_mut()
                .for_each(|mutation| mutation.hoist(Tier::Fragile));
            found
        }
        _ => vec![],
    }
}

fn is_all_of_an_arm(literal: &syn::PatLit, site: &Site) -> bool {
    matches!(site.parent, Some(Node::Arm(syn::Arm { pat: Pat::Lit(all), .. }, _)) if std::ptr::eq(all, literal))
}

fn tested_patterns(code: &Expr) -> Vec<&Pat> {
    match code {
        Expr::Let(test) => vec![&test.pat],
        Expr::Binary(chain) => {
            [tested_patterns(&chain.left), tested_patterns(&chain.right)].concat()
        }
        Expr::While(repeat) => tested_patterns(&repeat.cond),
        Expr::If(choice) => {
            let is_let = |condition: &&Expr| shape::has_let(condition);
            let later = choice.else_branch.iter().map(|(_, other)| &**other);
            let tests = Some(&*choice.cond).filter(is_let).into_iter().chain(later);
            tests.flat_map(tested_patterns).collect()
        }
        _ => vec![],
    }
}

fn mutations(part: &Pat) -> Vec<Mutation> {
    let found = match part {
        _ if shape::has_fragment(part) => vec![],
        Pat::Or(choice) if choice.cases.len() > MOST_ALTERNATIVES => vec![],
        Pat::Or(choice) if shape::binds_a_variable(part) => excluded_variants(choice),
        Pat::Or(choice) => {
            let inner = choice
                .cases
                .iter()
                .filter(|case| !matches!(case, Pat::Lit(_)));
            let inner = inner.flat_map(shape::testing_parts).flat_map(mutations);
            let dropped = (0..choice.cases.len()).filter_map(|at| without(choice, at));
            dropped.chain(inner).collect()
        }
        Pat::Range(range) => moved_ends(range),
        Pat::Lit(literal) => Vec::from_iter(another(&literal.lit)),
        _ => vec![],
    };
    found
        .into_iter()
        .map(|mutation| mutation.speaking_of(part))
        .collect()
}

fn mutation(edit: crate::edit::Edit) -> Mutation {
    let mutation = Mutation::new(edit, Guard::Pattern, Tier::Fragile);
    mutation.giving(Evidence::Proof).probing(Probe::Matches)
}

fn without(choice: &PatOr, at: usize) -> Option<Mutation> {
    let bars = Vec::from_iter(
        choice
            .cases
            .pairs()
            .filter_map(|pair| pair.punct().copied()),
    );
    let (case, bar) = (&choice.cases[at], bars.get(at.saturating_sub(1))?);
    let edit = match at {
        0 => edit!(quote!(#case #bar) =>),
        _ => edit!(quote!(#bar #case) =>),
    };
    Some(mutation(edit).about(case))
}

/// With variables to bind, a guard can drop an alternative only if no other overlaps it.
fn excluded_variants(choice: &PatOr) -> Vec<Mutation> {
    let variants = Vec::from_iter(choice.cases.iter().filter_map(|case| match case {
        Pat::TupleStruct(variant) => Some(variant.path.to_token_stream()),
        Pat::Struct(variant) => Some(variant.path.to_token_stream()),
        _ => None,
    }));
    let distinct: HashSet<_> = variants.iter().cloned().map(spell).collect();
    let excluded = |(at, variant)| {
        let guard = Guard::Exclude(variant);
        Some(Mutation {
            guard,
            ..without(choice, at)?
        })
    };
    match distinct.len() == choice.cases.len() {
        true => variants
            .into_iter()
            .enumerate()
            .filter_map(excluded)
            .collect(),
        false => vec![],
    }
}

/// The start does not move down, where an earlier arm most often hides it.
fn moved_ends(range: &ExprRange) -> Vec<Mutation> {
    let [start, end] = [&range.start, &range.end].map(|bound| match bound.as_deref()? {
        Expr::Lit(literal) => Some((&literal.lit, number(&literal.lit)?)),
        _ => None,
    });
    let least_width = 1 + u128::from(matches!(range.limits, RangeLimits::HalfOpen(_)));
    let can_narrow = match (start, end) {
        (Some((_, start)), Some((_, end))) => start + least_width <= end,
        _ => range.start.is_none() || range.end.is_none(),
    };
    let up = |(literal, value): (&Lit, u128)| {
        respelled(
            literal,
            (!integer::is_at_a_limit(value)).then(|| value + 1)?,
        )
    };
    let down = |(literal, value): (&Lit, u128)| {
        respelled(
            literal,
            value
                .checked_sub(1)
                .filter(|&new| new > 0 || start.is_some())?,
        )
    };
    let narrowed = [start.and_then(up), end.and_then(down)].map(|it| it.filter(|_| can_narrow));
    let moved = narrowed.into_iter().chain([end.and_then(up)]).flatten();
    moved.map(|mutation| mutation.about(range)).collect()
}

fn another(literal: &Lit) -> Option<Mutation> {
    let new = match literal {
        Lit::Bool(old) => (!old.value).to_string(),
        Lit::Str(old) if old.value().is_empty() => "\"xyzzy\"".to_owned(),
        Lit::Str(_) => "\"\"".to_owned(),
        Lit::Int(_) => {
            let old = number(literal)?;
            return respelled(
                literal,
                if integer::is_at_a_limit(old) {
                    old - 1
                } else {
                    old + 1
                },
            );
        }
        _ => {
            let new = character::another(number(literal)?.try_into().unwrap_or(0));
            return respelled(literal, new.into());
        }
    };
    Some(mutation(edit!(literal => new)))
}

fn number(literal: &Lit) -> Option<u128> {
    match literal {
        Lit::Int(integer) => integer.base10_parse().ok(),
        Lit::Char(character) => Some(u32::from(character.value()).into()),
        Lit::Byte(byte) => Some(byte.value().into()),
        _ => None,
    }
}

/// The mutant that gives a literal this number, if its type has it.
fn respelled(literal: &Lit, number: u128) -> Option<Mutation> {
    let new = match literal {
        Lit::Int(old) => integer::spell(number, old),
        Lit::Byte(_) => Literal::byte_character(number.try_into().ok()?).to_string(),
        _ => format!("{:?}", char::from_u32(number.try_into().ok()?)?),
    };
    Some(mutation(edit!(literal => new)))
}

table! {
    "matches!(a, A | B | 1)" => ["A | →", "| B →", "| 1 →"],
    "matches!(a, '0'..='7')" => ["'0' → '1'", "'7' → '6'", "'7' → '8'"],
    "matches!(a, (1..2, 3..=3, ..1, 255.., b'a'..))" => ["2 → 3", "3 → 4", "1 → 2", "b'a' → b'b'"],
    "matches!(a, (0..=1, A..=5, -5..=-1))" => ["0 → 1", "1 → 0", "1 → 2", "5 → 6"],
    r#"matches!(a, (true, "", "a", 255, 'z'))"# => [
        "true → false",
        r#""" → "xyzzy""#,
        r#""a" → """#,
        "255 → 254",
        "'z' → 'x'",
    ],
    "match a { 0 => b, S(1) | N => c, _ => d }" => ["S(1) | →", "| N →", "1 → 2"],
    "match a { A(x) | B { x } => x, (x, 0) | (0, x) => x, _ => d }" => ["A(x) | →", "| B { x } →"],
    "match a { A | B => c, C => d }" => [],
    "if let S(1) = a {} else if b && let 2 = c {}" => ["1 → 2", "2 → 3"],
    "while let S(1) = a {}" => ["1 → 2"],
}
