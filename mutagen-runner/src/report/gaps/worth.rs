//! How much a gap is likely to be worth a test.

use super::Kind;
use super::clusters::{Cluster, Site, changes_comparison, never_varied, was_reached};
use crate::index::layout::{Function, Layout};
use crate::model::verdict::Cause;
use std::collections::BTreeSet;

/// About one statement, in words.
const SHORT_BODY: usize = 16;

/// Why few would write a test for some code, whatever its mutants show.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aside {
    /// It is deprecated, hidden from the documentation, or allowed to be dead.
    Retired,
    /// It only serves debug assertions.
    SelfCheck,
    /// It only decides how much memory is reserved.
    Room,
}

impl Aside {
    pub fn of(cluster: &Cluster, layout: &Layout, self_checks: &BTreeSet<&str>) -> Option<Aside> {
        let (name, at) = (cluster.name(), cluster.lead().mutant.location);
        let function = layout.function_around(at)?;
        let is_old_error_method =
            ["description", "cause"].contains(&name) && cluster.function().contains("Error>::");
        let mut around = layout.functions.iter().filter(|it| it.whole.contains(at));
        if is_old_error_method || around.any(|it| is_retired(*it, layout)) {
            return Some(Aside::Retired);
        }
        let is_own = self_checks.contains(name) && !cluster.function().contains(" as ");
        if is_own || cluster.is_deleted() && layout.words_at(at).any(|it| self_checks.contains(it))
        {
            return Some(Aside::SelfCheck);
        }
        let is_about_room = |name: &str| {
            let name = name.trim_start_matches("try_");
            ["reserve", "shrink_to", "with_capacity"]
                .iter()
                .any(|it| name.starts_with(it))
        };
        let is_for_room = is_about_room(name) || name == "capacity";
        let code = match cluster.site {
            _ if cluster.kind == Kind::ErrorPath => return None,
            Site::Code(code) if name.starts_with("with_") || !is_for_room => code,
            _ if is_for_room => function.body,
            _ => return None,
        };
        // Elsewhere a capacity may be a limit that callers rely on.
        let calls = |it: &[&str]| {
            it[1] == "(" && (is_about_room(it[0]) || it[0] == "capacity" && is_for_room)
        };
        let words = Vec::from_iter(layout.words_at(code));
        words.windows(2).any(calls).then_some(Aside::Room)
    }
}

/// Reads back from its name, through its keywords and its attributes.
fn is_retired(function: Function, layout: &Layout) -> bool {
    let before = layout.words[..layout.range(function.whole).start].iter();
    let mut words = before.rev().map(|it| &*it.text);
    while let Some(word) = words.next() {
        if word == ")" {
            let mut depth = 1;
            let inside = words.by_ref().take_while(|it| {
                depth += i32::from(*it == ")") - i32::from(*it == "(");
                depth > 0
            });
            let inside = Vec::from_iter(inside);
            match (words.next(), &inside[..]) {
                (Some("#"), [.., "deprecated"] | [")", "hidden", "(", "doc"]) => return true,
                (Some("#"), [.., "allow" | "expect"]) if inside.contains(&"dead_code") => {
                    return true;
                }
                (Some("#" | "pub"), _) => {}
                _ => break,
            }
        } else if !["fn", "pub", "const", "async", "unsafe"].contains(&word) {
            break;
        }
    }
    false
}

/// Whether a cluster is of a form that often gives the same either way.
pub fn is_often_harmless(cluster: &Cluster, layout: &Layout) -> bool {
    let (lead, words) = (cluster.lead(), |code| Vec::from_iter(layout.words_at(code)));
    match (cluster.kind, cluster.site) {
        // A branch that only leaves early may only save work.
        (_, Site::Branch(branch)) => matches!(words(branch.body)[..], ["return" | "continue"]),
        // With equal sides, `if a > most { most = a }` does nothing.
        (Kind::Boundary, Site::Code(head)) => layout.branches.iter().any(|branch| {
            let is_name = |it: &&str| it.starts_with(char::is_alphabetic);
            let (names, body) = (
                || words(head).into_iter().filter(is_name),
                || words(branch.body),
            );
            branch.head == head
                && names().count() > 1
                && names().all(|it| body().contains(&it))
                && body().len() <= SHORT_BODY
                && !body().iter().any(|it| ["return", "Err", "!"].contains(it))
        }),
        // Tests take this way out, so the code after it may well come to the same.
        _ => cluster.is_deleted() && words(lead.mutant.location).first() == Some(&"return"),
    }
}

/// Code that no input has tried can nearly always be tested, and so can a statement that might as
/// well not be there. Other changes that tests run through are often harmless, as with a shortcut
/// or a spare element. What several functions show is seldom an accident, and what a suggested test
/// shows is not harmless.
pub fn weight(clusters: &[Cluster], mutants: usize, has_test: bool) -> u32 {
    let (cluster, lead) = (&clusters[0], clusters[0].lead());
    let is_hint = |it: &Cluster| it.name() == "size_hint" || it.function().ends_with("Debug>::fmt");
    // Such a function mostly passes a value on, and no wrong one could be made for it.
    let only_panics = |it: &Cluster| it.results.iter().all(|it| it.mutant.operator == "panic");
    let base = match cluster.kind {
        Kind::Unreachable => return 0,
        _ if cluster.is_defensive || cluster.aside == Some(Aside::Retired) => return 1,
        _ if cluster.aside.is_some() => return 2,
        _ if clusters.iter().all(is_hint) => 14,
        Kind::UncheckedBranch if cluster.is_often_harmless => 6,
        _ if cluster.is_often_harmless => 12,
        Kind::UncheckedFunction | Kind::UnreachedBranch => 30,
        Kind::Boundary | Kind::ErrorPath => 26,
        Kind::UncheckedValue if cluster.is_deleted() => 26,
        Kind::UnreachedFunction if clusters.iter().all(only_panics) => 21,
        Kind::UnreachedFunction => 24,
        Kind::UncheckedValue if never_varied(lead) || !was_reached(lead) => 20,
        Kind::UncheckedBranch => 14,
        Kind::UncheckedValue if lead.verdict.cause == Some(Cause::SameValue) => 20,
        // Tests are on this boundary, where both ways mostly come to the same.
        Kind::UncheckedValue if changes_comparison(lead) => 4,
        Kind::UncheckedValue => 10,
    };
    let functions = BTreeSet::from_iter(clusters.iter().map(Cluster::function));
    base + 4 * mutants.ilog2() + 2 * functions.len().min(4) as u32 + 32 * u32::from(has_test)
}
