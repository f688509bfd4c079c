use super::prelude::*;
use crate::model::known::Known;

pub const OPERATOR: Operator = Operator {
    name: "swapped_call",
    family: "methods",
    planted: Planted::ByDefault,
    about: "a call for its opposite, or for one named in the settings",
    example: ("a.min(b)", "a.max(b)"),
    advice: "Add a case where `{site}` gives another result with `{replacement}`.",
    find,
};

const OPPOSITES: &[(&str, &str)] = &[
    ("min", "max"),
    ("min_by", "max_by"),
    ("min_by_key", "max_by_key"),
    ("any", "all"),
    ("first", "last"),
    ("first_mut", "last_mut"),
    ("starts_with", "ends_with"),
    ("strip_prefix", "strip_suffix"),
    ("trim_start", "trim_end"),
    ("is_some", "is_none"),
    ("is_ok", "is_err"),
    ("floor", "ceil"),
    ("to_lowercase", "to_uppercase"),
    ("to_ascii_lowercase", "to_ascii_uppercase"),
    ("checked_add", "checked_sub"),
    ("checked_mul", "checked_div"),
    ("wrapping_add", "wrapping_sub"),
    ("wrapping_mul", "wrapping_div"),
    ("saturating_add", "saturating_sub"),
    ("saturating_mul", "saturating_div"),
    ("overflowing_add", "overflowing_sub"),
    // These differ only at the limit, which is what such a call is there for.
    ("saturating_add", "wrapping_add"),
    ("saturating_sub", "wrapping_sub"),
    ("saturating_mul", "wrapping_mul"),
];

fn find(site: &Site) -> Vec<Mutation> {
    let name = match site.expr() {
        Some(Expr::MethodCall(call)) => Some(&call.method),
        Some(Expr::Call(call)) => shape::callee(call)
            .and_then(|path| path.segments.last())
            .map(|last| &last.ident),
        _ => None,
    };
    let Some((name, old)) = name.map(|name| (name, name.to_string())) else {
        return vec![];
    };
    let both_ways = OPPOSITES
        .iter()
        .flat_map(|&(one, other)| [(one, other), (other, one)]);
    let users = site
        .instructions
        .swaps
        .iter()
        .map(|(old, new)| (old.as_str(), new.as_str()));
    let receiver = match site.expr() {
        Some(Expr::MethodCall(call)) => Known::of(&call.receiver, site.function),
        _ => None,
    };
    let has_both = |new| receiver.is_some_and(|it| it.has(&old) && it.has(new));
    both_ways
        .chain(users)
        .filter(|&(from, _)| from == old)
        .map(|(_, new)| Mutation::checked_unless(has_both(new), edit!(name => new)))
        .collect()
}

table! {
    "g(a.min(b), cmp::max(a, b))" => ["min → max", "max → min"],
    "a.saturating_add(b)" => ["saturating_add → saturating_sub", "saturating_add → wrapping_add"],
}

#[test]
fn every_pair_is_of_two_methods_and_swaps_both_ways() {
    for &(one, other) in OPPOSITES {
        let code = format!("a.{one}(); a.{other}();");
        let edits = crate::testing::Case::new(&code).only(OPERATOR.name).edits();
        for edit in [format!("{one} → {other}"), format!("{other} → {one}")] {
            assert!(edits.contains(&edit), "{edit}");
        }
    }
}
