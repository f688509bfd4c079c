//! Divides one function's undetected mutants by the branch, condition or statement that they show
//! to be untested.

use super::Kind;
use super::worth::{Aside, is_often_harmless};
use crate::index::layout::{Branch, BranchKind, Layout};
use crate::model::source::Location;
use crate::model::verdict::{Cause, Status};
use crate::report::MutantResult;
use mutagen_syntax::protocol::{Effect, effect_of};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

pub struct Cluster<'a> {
    pub kind: Kind,
    pub site: Site,
    /// Never empty. The most telling comes first.
    pub results: Vec<&'a MutantResult>,
    /// Its condition never varied, and looks as if no test could make it.
    pub is_defensive: bool,
    /// Its code is of a form that often gives the same either way.
    pub is_often_harmless: bool,
    pub aside: Option<Aside>,
}

#[derive(Clone, Copy)]
pub enum Site {
    Function,
    Branch(Branch),
    /// A condition or a statement.
    Code(Location),
}

impl<'a> Cluster<'a> {
    fn new(kind: Kind, site: Site, mut results: Vec<&'a MutantResult>) -> Self {
        results.sort_by_key(|result| rank(result));
        Cluster {
            kind,
            site,
            results,
            is_defensive: false,
            is_often_harmless: false,
            aside: None,
        }
    }

    /// The mutant that shows what kind of cluster it is.
    pub fn lead(&self) -> &'a MutantResult {
        self.results[0]
    }

    pub fn function(&self) -> &'a str {
        &self.lead().mutant.function
    }

    /// Its function's own name, without its type or its module.
    pub fn name(&self) -> &'a str {
        self.function().rsplit("::").next().unwrap_or_default()
    }

    /// Whether tests run its statement, and pass without it.
    pub fn is_deleted(&self) -> bool {
        let lead = self.lead();
        let is_removed = effect(lead) == Effect::RemovesCode && lead.mutant.replacement.is_empty();
        self.kind == Kind::UncheckedValue && is_removed
    }
}

/// `function` has all of a function's mutants, whatever became of them.
pub fn clusters<'a>(
    function: &[&'a MutantResult],
    layout: &Layout,
    self_checks: &BTreeSet<&str>,
) -> Vec<Cluster<'a>> {
    let mut clusters = divided(function, layout);
    for cluster in &mut clusters {
        cluster.is_often_harmless = is_often_harmless(cluster, layout);
        cluster.is_defensive = is_defensive(cluster.lead(), layout);
        cluster.aside = Aside::of(cluster, layout, self_checks);
    }
    clusters
}

fn divided<'a>(function: &[&'a MutantResult], layout: &Layout) -> Vec<Cluster<'a>> {
    let mut left = function.to_vec();
    left.retain(|result| result.is_undetected());
    if left.is_empty() {
        return Vec::new();
    }
    let mut clusters = Vec::new();
    for &branch in &layout.branches {
        if is_unreachable(branch, layout) {
            let is_idle = |it: &mut &MutantResult| {
                let is_untaken = removes(branch, it) && (never_varied(it) || !was_reached(it));
                is_untaken || branch.body.contains(it.mutant.location) && !replaces_body(it)
            };
            let idle = Vec::from_iter(left.extract_if(.., is_idle));
            if !idle.is_empty() {
                clusters.push(Cluster::new(Kind::Unreachable, Site::Branch(branch), idle));
            }
        }
    }
    let whole = if !function.iter().any(|result| was_reached(result)) {
        Some(Kind::UnreachedFunction)
    } else {
        let is_unchecked = left.iter().any(|it| replaces_body(it) && was_reached(it));
        is_unchecked.then_some(Kind::UncheckedFunction)
    };
    if let Some(kind) = whole.filter(|_| !left.is_empty()) {
        clusters.push(Cluster::new(kind, Site::Function, left));
        return clusters;
    }

    // An outer branch comes first, and takes the mutants of those within it.
    for &branch in &layout.branches {
        let is_inside = |result: &&MutantResult| holds(branch, result);
        if left.iter().any(is_inside)
            && !is_unreachable(branch, layout)
            && let Some(kind) = branch_kind(branch, function, layout)
        {
            let inside = left.extract_if(.., |result| is_inside(result));
            clusters.push(Cluster::new(kind, Site::Branch(branch), inside.collect()));
        }
    }

    let mut by_site = BTreeMap::<_, Vec<&MutantResult>>::new();
    for result in left {
        let site = layout.code_around(result.mutant.location);
        let key = (site, loses_error(result));
        by_site.entry(key).or_default().push(result);
    }
    for ((site, _), results) in by_site {
        let mut cluster = Cluster::new(Kind::UncheckedValue, Site::Code(site), results);
        cluster.kind = match cluster.lead() {
            lead if loses_error(lead) => Kind::ErrorPath,
            lead if misses_boundary(lead) => Kind::Boundary,
            lead if !was_reached(lead) => Kind::UnreachedBranch,
            _ => Kind::UncheckedValue,
        };
        clusters.push(cluster);
    }
    clusters
}

/// Whether all that it does is to say that it never runs.
fn is_unreachable(branch: Branch, layout: &Layout) -> bool {
    let mut words = layout.words_at(branch.body);
    let name = words.by_ref().take_while(|it| *it != "(");
    let name = String::from_iter(name.filter(|it| !["unsafe", "return"].contains(it)));
    let name = name.rsplit("::").next().unwrap_or_default();
    [
        "unreachable!",
        "debug_unreachable!",
        "unreachable_unchecked",
    ]
    .contains(&name)
}

/// A guard against what should never happen, or the last case of a chain that tests one value.
fn is_defensive(result: &MutantResult, layout: &Layout) -> bool {
    let mut branches = layout.branches.iter();
    let branch = branches.find(|it| it.head.contains(result.mutant.location));
    let Some(branch) = branch.filter(|_| never_varied(result)) else {
        return false;
    };
    if !forced_value(result) {
        let mut words = layout.words_at(branch.body);
        return matches!(words.next(), Some("abort" | "handle_alloc_error"));
    }
    let word = |at: usize| layout.words.get(at).map(|it| it.text.as_str());
    let (start, end) = (
        layout.range(branch.head).start,
        layout.range(branch.body).end,
    );
    let is_previous = |other: &Branch| {
        let after = layout.range(other.body).end;
        let has_same_subject = word(layout.range(other.head).start) == word(start);
        after + 2 == start && word(after) == Some("else") && has_same_subject
    };
    word(end) != Some("else") && layout.branches.iter().any(is_previous)
}

/// What is wrong with a branch as a whole, if anything is.
fn branch_kind(branch: Branch, function: &[&MutantResult], layout: &Layout) -> Option<Kind> {
    let is_in_body = |result: &&&MutantResult| branch.body.contains(result.mutant.location);
    let body = || function.iter().filter(is_in_body);
    let mut removals = function.iter().filter(|it| removes(branch, it));

    // A mutant in a branch within it says nothing of this one.
    let is_deeper = |result: &MutantResult| {
        let is_inner = |it: &&Branch| it.body != branch.body && branch.body.contains(it.body);
        let mut inner = layout.branches.iter().filter(is_inner);
        inner.any(|it| it.body.contains(result.mutant.location))
    };
    let has_unreached_body =
        body().any(|it| it.verdict.status == Status::NoCoverage && !is_deeper(it));
    let was_never_chosen = removals.clone().any(|it| never_varied(it));
    let kind = if (has_unreached_body || was_never_chosen) && !body().any(|it| was_reached(it)) {
        Kind::UnreachedBranch
    } else if removals.any(|it| it.verdict.status == Status::Survived) {
        Kind::UncheckedBranch
    } else {
        return None;
    };
    let mut words = layout
        .words_at(branch.body)
        .skip_while(|&it| it == "return");
    let is_error = matches!(words.next(), Some("Err" | "bail"));
    Some(if is_error { Kind::ErrorPath } else { kind })
}

fn holds(branch: Branch, result: &MutantResult) -> bool {
    let at = result.mutant.location;
    branch.head.contains(at) || branch.body.contains(at) || removes(branch, result)
}

/// Whether the mutant keeps this very branch from running.
fn removes(branch: Branch, result: &MutantResult) -> bool {
    let at = result.mutant.location;
    match effect(result) {
        Effect::ForcesCondition => {
            let is_else = branch.kind == BranchKind::Else;
            at.end == branch.head.end && forced_value(result) == is_else
        }
        Effect::EmptiesBranch => at == branch.body,
        Effect::RemovesArm => at.start == branch.head.start,
        _ => false,
    }
}

/// Lower is more telling. A mutant that removes much says more than one that changes a little.
fn rank(result: &MutantResult) -> impl Ord {
    let telling = match effect(result) {
        Effect::ReplacesBody => 0,
        Effect::ForcesCondition if never_varied(result) => 1,
        Effect::ChangesComparison if misses_boundary(result) => 2,
        Effect::ForcesCondition if !forced_value(result) => 3,
        Effect::ForcesCondition | Effect::EmptiesBranch | Effect::RemovesArm => 4,
        Effect::RemovesCode | Effect::LosesError => 5,
        Effect::ChangesComparison | Effect::Other => 6,
        Effect::ShiftsLiteral => 7,
    };
    let (is_unreached, mutant) = (!was_reached(result), &result.mutant);
    (is_unreached, telling, mutant.location, Reverse(&mutant.id))
}

fn effect(result: &MutantResult) -> Effect {
    effect_of(&result.mutant.operator)
}

pub fn was_reached(result: &MutantResult) -> bool {
    result.verdict.status == Status::Survived || result.verdict.status.is_detected()
}

pub fn replaces_body(result: &MutantResult) -> bool {
    result.mutant.replaces_body()
}

/// A forced condition that already had that value in every test.
pub fn never_varied(result: &MutantResult) -> bool {
    effect(result) == Effect::ForcesCondition && result.verdict.cause == Some(Cause::SameValue)
}

/// The value at which a mutant holds a condition.
pub fn forced_value(result: &MutantResult) -> bool {
    let replacement = result.mutant.replacement.trim_start_matches([' ', '(']);
    replacement.starts_with("true")
}

/// Of a comparison's mutants, only the one that moves its boundary can give the same value.
pub fn misses_boundary(result: &MutantResult) -> bool {
    changes_comparison(result) && result.verdict.cause == Some(Cause::SameValue)
}

pub fn changes_comparison(result: &MutantResult) -> bool {
    effect(result) == Effect::ChangesComparison
}

pub fn loses_error(result: &MutantResult) -> bool {
    effect(result) == Effect::LosesError
}
