use super::prelude::*;
use super::{character, integer};
use crate::model::overlap::{self, number};
use crate::tokens::spell;
use proc_macro2::{Literal, Span};
use quote::{quote, ToTokens};
use std::collections::HashSet;
use syn::{ExprRange, Pat, PatOr, RangeLimits};

pub const OPERATOR: Operator = Operator {
    name: "pattern",
    family: "branches",
    planted: Planted::ByDefault,
    about: "an alternative dropped, a range's bound moved or a literal changed, in a pattern",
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
        // Rust tries the guard for each alternative that fits, and one test of the value would not.
        Node::Pattern(part)
            if matches!(site.role, Role::BeforeGuard) && overlap::may_match_twice(part) =>
        {
            copied(mutations(part, &earlier_parts(part, site))).collect()
        }
        Node::Pattern(part) => mutations(part, &earlier_parts(part, site)),
        // A `let` has no place for a guard, so its `if` or `while` is copied.
        Node::Expr(choice @ (Expr::If(_) | Expr::While(_))) => {
            copied(tested_patterns(choice).into_iter().flat_map(within)).collect()
        }
        Node::Local(local, [_, ..]) if local.init.iter().any(|it| it.diverge.is_some()) => {
            copied(within(&local.pat)).map(added).collect()
        }
        _ => vec![],
    }
}

/// Has each run as an edited copy of the code that the pattern is in.
fn copied(found: impl IntoIterator<Item = Mutation>) -> impl Iterator<Item = Mutation> {
    found.into_iter().map(|mut mutation| {
        mutation.hoist(Tier::Fragile);
        mutation
    })
}

fn added(mutation: Mutation) -> Mutation {
    mutation.in_series(Series::Third)
}

fn within(pattern: &Pat) -> Vec<Mutation> {
    let parts = shape::testing_parts(pattern).into_iter();
    parts.flat_map(|part| mutations(part, &[])).collect()
}

/// What stands in this part's place in the earlier arms that are otherwise the same.
fn earlier_parts<'a>(part: &Pat, site: &Site<'a>) -> Vec<&'a Pat> {
    let [.., Node::Expr(Expr::Match(choice)), Node::Arm(own, _)] = site.ancestors else {
        return vec![];
    };
    if !spell(part.to_token_stream()).contains("..") {
        return vec![];
    }
    let round = |part: &Pat, whole: &Pat| {
        let whole = match whole {
            Pat::Guard(guarded) if std::ptr::eq(whole, &own.pat) => &guarded.pat,
            _ => whole,
        };
        spell(edit!(part =>).apply(whole.to_token_stream(), &|_| Span::call_site()))
    };
    let (wanted, mut found) = (round(part, &own.pat), Vec::new());
    for arm in choice.arms.iter().take_while(|it| !std::ptr::eq(*it, *own)) {
        let parts = shape::testing_parts(&arm.pat).into_iter();
        found.extend(parts.filter(|other| round(other, &arm.pat) == wanted));
    }
    found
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

/// `others` match in the part's place before it does, or beside it.
fn mutations(part: &Pat, others: &[&Pat]) -> Vec<Mutation> {
    let found = match part {
        _ if shape::has_fragment(part) => vec![],
        Pat::Or(choice) if choice.cases.len() > MOST_ALTERNATIVES => vec![],
        Pat::Or(choice) => {
            let inner = choice.cases.iter().flat_map(|case| match case {
                Pat::Lit(_) => vec![],
                Pat::Range(_) => mutations(case, &[others, &[part]].concat()),
                _ => within(case),
            });
            let dropped = (0..choice.cases.len()).filter_map(|at| without(choice, at));
            // Only a copy can bind the variables from another alternative.
            match (shape::binds_a_variable(part), excluded_variants(choice)) {
                (false, _) => dropped.chain(inner).collect(),
                (true, Some(excluded)) => excluded
                    .into_iter()
                    .chain(copied(inner).map(added))
                    .collect(),
                (true, None) => copied(dropped.chain(inner)).map(added).collect(),
            }
        }
        Pat::Range(range) => moved_bounds(range, others),
        Pat::Lit(literal) => Vec::from_iter(another(&literal.lit)),
        _ => vec![],
    };
    found
        .into_iter()
        .map(|mutation| mutation.speaking_of(part))
        .collect()
}

fn mutation(edit: crate::model::edit::Edit) -> Mutation {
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
fn excluded_variants(choice: &PatOr) -> Option<Vec<Mutation>> {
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
    let all = variants.into_iter().enumerate().filter_map(excluded);
    (distinct.len() == choice.cases.len()).then(|| all.collect())
}

fn moved_bounds(range: &ExprRange, others: &[&Pat]) -> Vec<Mutation> {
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
    // It changes nothing to take in a value that another pattern has.
    let is_free = |&(_, start): &(&Lit, u128)| {
        start > 0
            && !others
                .iter()
                .any(|it| overlap::surely_matches(it, start - 1))
    };
    let widened = [
        end.and_then(up),
        start.filter(is_free).and_then(down).map(added),
    ];
    let moved = narrowed.into_iter().chain(widened).flatten();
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
    "matches!(a, '0'..='7')" => ["'0' → '1'", "'7' → '6'", "'7' → '8'", "'0' → '/'"],
    "matches!(a, (1..2, 3..=3, ..1, 255.., b'a'..))" => [
        "2 → 3",
        "1 → 0",
        "3 → 4",
        "3 → 2",
        "1 → 2",
        "255 → 254",
        "b'a' → b'b'",
        "b'a' → b'`'",
    ],
    "match a { S(0 | 4) => b, S(5..) if c => d, T(5..) => e, _ => f }" => [
        "0 | →",
        "| 4 →",
        "5 → 6",
        "5 → 6",
        "5 → 4",
    ],
    "matches!(a, 4 | 5..)" => ["4 | →", "| 5.. →", "5 → 6"],
    "matches!(a, (0..=1, A..=5, -5..=-1))" => ["0 → 1", "1 → 0", "1 → 2", "5 → 6"],
    r#"matches!(a, (true, "", "a", 255, 'z'))"# => [
        "true → false",
        r#""" → "xyzzy""#,
        r#""a" → """#,
        "255 → 254",
        "'z' → 'x'",
    ],
    "match a { 0 => b, S(1) | N => c, _ => d }" => ["S(1) | →", "| N →", "1 → 2"],
    "match a { A(x) | B { x } => x, _ => d }" => ["A(x) | →", "| B { x } →"],
    "matches!(a, A(x, 0) | B(x))" => ["0 → 1", "A(x, 0) | →", "| B(x) →"],
    "match a { (x, 0) | (1, x) => x, _ => d }" => ["(x, 0) | →", "| (1, x) →", "0 → 1", "1 → 2"],
    "let (A(x) | B(x, 1)) = a else { return }; let (C | D) = b;" => ["A(x) | →", "| B(x, 1) →", "1 → 2"],
    "macro_rules! m { () => { let A(1) = a else { return }; } }" => [],
    "match a { A | B => c, C => d }" => [],
    "if let S(1) = a {} else if b && let 2 = c {}" => ["1 → 2", "2 → 3"],
    "while let S(1) = a {}" => ["1 → 2"],
}
