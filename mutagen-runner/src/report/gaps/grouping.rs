//! Makes gaps of one file's clusters.
//!
//! A large cluster is a gap by itself. Small ones that call for the same kind of test, or for a
//! test of the same function or type, go together.

use super::clusters::{self, Cluster, Site, never_varied, was_reached};
use super::{Gap, GapId, Kind, Urgency, sentence};
use crate::index::layout::{BranchKind, Layout, digest};
use crate::model::verdict::Cause;
use crate::report::{MutantResult, Report};
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

/// This many mutants make a gap of their own.
const ENOUGH: usize = 4;
/// What is left of a function joins the rest of its type if it is no more than this.
const FEW: usize = 2;
/// The same code in two functions is taken for a copy if it has this many tokens.
const COPY_TOKENS: usize = 8;

/// What a gap's clusters have in common. With the file, it is all that the gap's id depends on.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope<'a> {
    /// The functions of one type, or of one module, that no test runs.
    Unreached(&'a str),
    /// The large match arms of a function that no test takes.
    Arms(&'a str),
    /// One cluster: its function, its first tokens, and which of their repeats it is.
    Site(&'a str, String, usize),
    /// The error paths of a function, or of the whole file.
    Errors(Option<&'a str>),
    /// The rest of a function.
    Function(&'a str),
    /// The rest of a type, or of an inline module.
    Owner(&'a str),
}

type Groups<'a> = BTreeMap<Scope<'a>, Vec<Cluster<'a>>>;

/// `file` has all the mutants of one file of the report.
pub fn gaps<'a>(report: &'a Report, file: &'a [MutantResult]) -> Vec<Gap<'a>> {
    let layout = &Layout::of(report.source_of(&file[0].mutant));
    let mut functions = BTreeMap::<&str, Vec<&MutantResult>>::new();
    for result in file {
        let function = functions.entry(&result.mutant.function).or_default();
        function.push(result);
    }
    let clusters_of = |function: &Vec<_>| clusters::clusters(function, layout);
    let mut left: Vec<Cluster> = functions.values().flat_map(clusters_of).collect();

    let mut groups = Groups::new();
    let mut gather = |least: usize, scope_of: &mut dyn FnMut(&Cluster<'a>) -> Option<Scope<'a>>| {
        groups.extend(take_groups(&mut left, least, scope_of));
    };
    gather(1, &mut |cluster| {
        let is_unreached = cluster.kind == Kind::UnreachedFunction;
        is_unreached.then(|| Scope::Unreached(owner(cluster.function())))
    });
    gather(ENOUGH, &mut |cluster| {
        let is_arm = matches!(cluster.site, Site::Branch(it) if it.kind == BranchKind::Arm);
        let is_untaken = is_arm && cluster.kind == Kind::UnreachedBranch;
        (is_untaken && cluster.results.len() >= ENOUGH).then(|| Scope::Arms(cluster.function()))
    });
    let mut repeats = HashMap::new();
    gather(ENOUGH, &mut |cluster| {
        let opening = digest(layout.words_at(cluster.extent()?).take(COPY_TOKENS));
        let key = (cluster.function(), opening.clone());
        let repeat = repeats.entry(key).and_modify(|it| *it += 1).or_insert(0);
        Some(Scope::Site(cluster.function(), opening, *repeat))
    });
    let is_error = |cluster: &Cluster| cluster.kind == Kind::ErrorPath;
    gather(ENOUGH, &mut |cluster| {
        is_error(cluster).then(|| Scope::Errors(Some(cluster.function())))
    });
    gather(ENOUGH, &mut |cluster| {
        is_error(cluster).then_some(Scope::Errors(None))
    });
    gather(FEW + 1, &mut |cluster| {
        Some(Scope::Function(cluster.function()))
    });
    gather(1, &mut |cluster| match owner(cluster.function()) {
        "" => Some(Scope::Function(cluster.function())),
        owner => Some(Scope::Owner(owner)),
    });

    let groups = join_siblings(groups, layout).into_iter();
    let gap = |(scope, clusters)| gap(&scope, clusters, report);
    groups.map(gap).collect()
}

/// Takes out the clusters of each scope that has at least this many mutants.
fn take_groups<'a>(
    clusters: &mut Vec<Cluster<'a>>,
    least: usize,
    scope_of: &mut dyn FnMut(&Cluster<'a>) -> Option<Scope<'a>>,
) -> Groups<'a> {
    let mut groups = Groups::new();
    for cluster in std::mem::take(clusters) {
        match scope_of(&cluster) {
            Some(scope) => groups.entry(scope).or_default().push(cluster),
            None => clusters.push(cluster),
        }
    }
    groups.retain(|_, group| {
        let is_enough = size(group) >= least;
        if !is_enough {
            clusters.append(group);
        }
        group.sort_by_key(|it| (Reverse(weight(it)), it.lead().mutant.location));
        is_enough
    });
    groups
}

/// Joins what is left of two functions where one test would serve both.
fn join_siblings<'a>(groups: Groups<'a>, layout: &Layout) -> Groups<'a> {
    let mut joined = Groups::new();
    for (scope, clusters) in groups {
        let is_function = |scope: &Scope| matches!(scope, Scope::Function(_));
        let mut earlier = joined.iter_mut();
        let sibling = earlier.find(|(other_scope, others)| {
            is_function(&scope)
                && is_function(other_scope)
                && (is_copy(&clusters[0], &others[0], layout) || share_weak_test(&clusters, others))
        });
        match sibling {
            Some((_, others)) => others.extend(clusters),
            None => _ = joined.insert(scope, clusters),
        }
    }
    joined
}

fn is_copy(one: &Cluster, other: &Cluster, layout: &Layout) -> bool {
    let words = |cluster: &Cluster| Some(layout.words_at(cluster.extent()?));
    let both = words(one).zip(words(other));
    both.is_some_and(|(one, other)| one.len() >= COPY_TOKENS && one.eq(other))
}

/// Whether each has only a few mutants in code that one test runs and does not check.
fn share_weak_test(one: &[Cluster], other: &[Cluster]) -> bool {
    let is_slight = |clusters: &[Cluster]| {
        let is_unchecked =
            |it: &Cluster| matches!(it.kind, Kind::UncheckedValue | Kind::UncheckedBranch);
        size(clusters) <= FEW && clusters.iter().all(is_unchecked)
    };
    let [tests, other_tests] = [one, other].map(|it| &it[0].lead().verdict.tests);
    is_slight(one) && is_slight(other) && tests.iter().any(|test| other_tests.contains(test))
}

fn size(clusters: &[Cluster]) -> usize {
    clusters.iter().map(|cluster| cluster.results.len()).sum()
}

/// The type or module of a function: `Stack` for `<Stack<T> as Display>::fmt` and `Stack<T>::pop`.
fn owner(function: &str) -> &str {
    let (parent, _) = function.rsplit_once("::").unwrap_or_default();
    let parent = parent.trim_start_matches('<');
    parent.split(['<', ' ']).next().unwrap_or(parent)
}

fn gap<'a>(scope: &Scope, mut clusters: Vec<Cluster<'a>>, report: &'a Report) -> Gap<'a> {
    let urgency = |result: &&MutantResult| Urgency::of(result, report);
    clusters.sort_by_key(|cluster| cluster.results.iter().map(urgency).min());
    let members = clusters.iter().flat_map(|cluster| &cluster.results);
    let mut results: Vec<&MutantResult> = members.copied().collect();
    results.sort_by_key(urgency);

    let (example, first) = (&results[0].mutant, &clusters[0]);
    let others = results.len() - first.results.len();
    let ids: Vec<_> = results.iter().map(|result| &result.mutant.id).collect();
    Gap {
        id: id(&example.file, scope),
        kind: first.kind,
        summary: sentence::of(scope, &clusters, report.source_of(example)),
        suggestion: report.suggestions.best_for(&ids),
        weight: weight(first) + 2 * others.min(10) as u32,
        results,
    }
}

fn id(file: &str, scope: &Scope) -> GapId {
    let digits = match scope {
        Scope::Unreached(owner) => digest([file, "unreached", owner]),
        Scope::Site(function, opening, repeat) => {
            digest([file, "site", function, opening, &repeat.to_string()])
        }
        Scope::Errors(function) => digest([file, "errors", function.unwrap_or_default()]),
        Scope::Function(function) => digest([file, "function", function]),
        Scope::Arms(function) => digest([file, "arms", function]),
        Scope::Owner(owner) => digest([file, "owner", owner]),
    };
    GapId(format!("g{}", &digits[1..]))
}

/// Code that no input has tried can nearly always be tested. A change that tests already run
/// through is often harmless, as with a shortcut or a spare element, unless much depends on it.
fn weight(cluster: &Cluster) -> u32 {
    let lead = cluster.lead();
    let base = match cluster.kind {
        _ if cluster.is_defensive => 0,
        Kind::UncheckedFunction | Kind::UnreachedBranch => 30,
        Kind::Boundary | Kind::ErrorPath => 26,
        Kind::UnreachedFunction => 24,
        Kind::UncheckedValue if never_varied(lead) || !was_reached(lead) => 20,
        Kind::UncheckedBranch => 14,
        Kind::UncheckedValue if lead.verdict.cause == Some(Cause::SameValue) => 20,
        Kind::UncheckedValue => 10,
    };
    base + 4 * cluster.results.len().ilog2()
}
