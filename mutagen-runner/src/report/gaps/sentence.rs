//! Says what a gap is, in one sentence that claims only what its verdicts show.

use super::Kind;
use super::clusters::{Cluster, Site, forced_value, never_varied, replaces_body, was_reached};
use super::grouping::Scope;
use crate::index::layout::{Branch, BranchKind};
use crate::model::source::Source;
use crate::report::change;
use crate::wording::{brief, counted};

/// A sentence names this many things of a kind.
const NAMED: usize = 3;

/// The first cluster is the most telling.
pub fn of(scope: &Scope, clusters: &[Cluster], source: &Source) -> String {
    let (first, others) = clusters.split_first().expect("a gap has a cluster");
    match scope {
        // A diff or a shard may show only an untaken branch of a function that tests do call.
        Scope::Unreached(_) if clusters.iter().all(|it| replaces_body(it.lead())) => {
            format!("No test calls {}.", functions(clusters, "or"))
        }
        Scope::Unreached(_) => {
            let functions = functions(clusters, "or");
            format!("No test runs the mutated code of {functions}.")
        }
        Scope::Errors(_) if !others.is_empty() => {
            let (count, functions) = (clusters.len(), functions(clusters, "and"));
            format!("No test checks {count} error paths in {functions}.")
        }
        Scope::Arms(function) if !others.is_empty() => {
            let head = |cluster: &Cluster| match cluster.site {
                Site::Branch(arm) => Some(brief(source.slice(arm.head))),
                _ => None,
            };
            let heads = enumeration(clusters.iter().filter_map(head), "or", "other pattern");
            format!("In `{function}`, no test runs the code for {heads}.")
        }
        _ if others.is_empty() => format!("In `{}`, {}.", first.function(), claim(first, source)),
        _ => {
            let count = others.iter().map(|it| it.results.len()).sum();
            let verb = if count == 1 { "goes" } else { "go" };
            let is_elsewhere = others.iter().any(|it| it.function() != first.function());
            let place = match is_elsewhere {
                true => format!(" in {}", functions(others, "and")),
                false => String::new(),
            };
            let (function, changes) = (first.function(), counted(count, "other change"));
            let claim = claim(first, source);
            format!("In `{function}`, {claim}; {changes}{place} {verb} undetected too.")
        }
    }
}

/// What one cluster shows.
fn claim(cluster: &Cluster, source: &Source) -> String {
    let lead = cluster.lead();
    let code = |location| brief(source.slice(location));
    let (original, replacement) = (code(lead.mutant.location), brief(&lead.mutant.replacement));
    match (cluster.kind, cluster.site) {
        (Kind::UncheckedFunction, _) if replacement == "{}" => {
            "the whole body can be deleted without failing a test".to_owned()
        }
        (Kind::UncheckedFunction, _) => {
            format!("the whole body can be `{replacement}` without failing a test")
        }
        (Kind::ErrorPath, Site::Branch(branch)) => {
            format!("no test checks the error {}", when(branch, source))
        }
        (Kind::ErrorPath, Site::Code(site)) => {
            format!("no test checks a failure of `{}`", code(site))
        }
        _ if never_varied(lead) => {
            format!("no test makes `{original}` {}", !forced_value(lead))
        }
        (Kind::UnreachedBranch, Site::Branch(branch)) => {
            format!("no test runs the code {}", when(branch, source))
        }
        (Kind::UncheckedBranch, Site::Branch(branch)) => {
            let when = when(branch, source);
            format!("the branch {when} can be skipped without failing a test")
        }
        (Kind::Boundary, Site::Code(site)) => {
            let site = code(site);
            format!("no test is on the boundary of the `{original}` in `{site}`")
        }
        (_, site) => {
            // A lone operator or literal says little without the code round it.
            let within = match site {
                Site::Code(site) if code(site).len() > original.len() + "if ;".len() => {
                    format!(" in `{}`", code(site))
                }
                _ => String::new(),
            };
            if !was_reached(lead) {
                return format!("no test reaches `{original}`{within}");
            }
            let change = change(&lead.mutant, source);
            let (initial, rest) = change.split_at(1);
            format!("{}{rest}{within} fails no test", initial.to_lowercase())
        }
    }
}

fn when(branch: Branch, source: &Source) -> String {
    let head = brief(source.slice(branch.head));
    match branch.kind {
        BranchKind::Then | BranchKind::Arm => format!("for `{head}`"),
        BranchKind::Else => format!("for the `else` of `{head}`"),
    }
}

fn functions(clusters: &[Cluster], conjunction: &str) -> String {
    let names = clusters.iter().map(|cluster| cluster.function().to_owned());
    enumeration(names, conjunction, "other function")
}

/// "`a`", "`a` or `b`", "`a`, `b`, `c` or 2 other functions".
fn enumeration(all: impl Iterator<Item = String>, conjunction: &str, other: &str) -> String {
    let mut names = Vec::new();
    for name in all.map(|name| format!("`{name}`")) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    if names.len() > NAMED {
        let unnamed = names.drain(NAMED..).count();
        names.push(counted(unnamed, other));
    }
    let last = names.pop().unwrap_or_default();
    if names.is_empty() {
        return last;
    }
    format!("{} {conjunction} {last}", names.join(", "))
}
