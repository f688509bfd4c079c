//! Says what a gap is, in one sentence that claims only what its verdicts show.

use super::Kind;
use super::clusters::{Cluster, Site, forced_value, never_varied, replaces_body, was_reached};
use super::grouping::Finding;
use crate::index::layout::{Branch, BranchKind};
use crate::model::source::{Location, Source};
use crate::wording::{brief, counted};

/// A sentence names this many things of a kind.
const NAMED: usize = 3;

/// The first cluster has the example.
pub fn of(finding: &Finding, clusters: &[Cluster], source: &Source) -> String {
    let first = &clusters[0];
    let functions = |conjunction| {
        let names = clusters.iter().map(|it| it.function().to_owned());
        enumeration(names, conjunction, "other function")
    };
    let sites = |other| {
        let code = |cluster: &Cluster| match cluster.site {
            Site::Branch(arm) => source.slice(arm.head),
            _ => source.slice(cluster.lead().mutant.location),
        };
        let code = |cluster| brief(code(cluster).trim_end_matches(['?', ';']));
        enumeration(clusters.iter().map(code), "or", other)
    };
    let claim = match finding {
        // A diff or a shard may show only an untaken branch of a function that tests do call.
        Finding::Uncalled(_) if clusters.iter().all(|it| replaces_body(it.lead())) => {
            return format!("No test calls {}.", functions("or"));
        }
        Finding::Uncalled(_) => {
            return format!("No test runs the mutated code of {}.", functions("or"));
        }
        Finding::Unreachable => {
            let functions = functions("and");
            return format!("Code that is marked as unreachable in {functions} needs no test.");
        }
        Finding::Arms(_) => format!("no test takes the match arm for {}", sites("other pattern")),
        Finding::LostErrors(_) => {
            format!(
                "no test checks what happens when {} fails",
                sites("other call")
            )
        }
        Finding::DroppedCall(callee) => {
            format!("no test fails if the call of `{callee}` is deleted")
        }
        Finding::Edit(_) => claim(first, source),
    };
    if clusters.iter().all(|it| it.function() == first.function()) {
        return format!("In `{}`, {claim}.", first.function());
    }
    let (initial, rest) = claim.split_at(1);
    format!("{}{rest}, in {}.", initial.to_uppercase(), functions("or"))
}

/// What one cluster shows. It begins with a word.
fn claim(cluster: &Cluster, source: &Source) -> String {
    let lead = cluster.lead();
    let code = |location| brief(source.slice(location));
    let (original, replacement) = (code(lead.mutant.location), brief(&lead.mutant.replacement));
    match (cluster.kind, cluster.site) {
        (Kind::UncheckedFunction, _) if replacement == "{}" => {
            "no test fails if the whole body is deleted".to_owned()
        }
        (Kind::UncheckedFunction, _) => {
            format!("no test fails if the whole body is just `{replacement}`")
        }
        (Kind::ErrorPath, Site::Branch(branch)) => {
            format!("no test checks the error of {}", named(branch, source))
        }
        _ if never_varied(lead) => match (pattern_test(&original), forced_value(lead)) {
            (Some((pattern, value)), false) => format!("no test makes `{value}` match `{pattern}`"),
            (Some((pattern, value)), true) => {
                format!("no test makes `{value}` anything but `{pattern}`")
            }
            (None, held) => format!("no test makes `{original}` {}", !held),
        },
        (Kind::UnreachedBranch, Site::Branch(branch)) => {
            format!("no test takes {}", named(branch, source))
        }
        (Kind::UncheckedBranch, Site::Branch(branch)) => {
            format!("no test fails if {} is skipped", named(branch, source))
        }
        (Kind::Boundary, Site::Code(site)) => {
            let site = around(lead.mutant.location, site, source);
            format!("no test is on the boundary of the `{original}` in `{site}`")
        }
        (_, site) => {
            // A lone operator or literal says little without the code round it.
            let within = match site {
                Site::Code(site) if code(site).len() > original.len() + "if ;".len() => {
                    format!(" in `{}`", around(lead.mutant.location, site, source))
                }
                _ => String::new(),
            };
            let old = source.slice(lead.mutant.location);
            match difference(old, &lead.mutant.replacement) {
                _ if !was_reached(lead) => format!("no test reaches `{original}`{within}"),
                (old, new) if new.is_empty() => {
                    format!("no test fails if `{old}`{within} is deleted")
                }
                (old, new) if old.is_empty() => {
                    format!("no test fails if `{new}` is inserted{within}")
                }
                (old, new) => format!("no test fails if `{old}`{within} becomes `{new}`"),
            }
        }
    }
}

/// A site in brief. Where that would cut off the edit, it begins shortly before that.
fn around(edit: Location, site: Location, source: &Source) -> String {
    const CONTEXT: usize = 24;
    let (whole, start) = (brief(source.slice(site)), site.start);
    let before = source.slice(Location {
        start,
        end: edit.start,
    });
    let skipped = before.chars().count().saturating_sub(CONTEXT);
    if !whole.ends_with('…') || skipped < CONTEXT {
        return whole;
    }
    format!(
        "…{}",
        brief(&String::from_iter(source.slice(site).chars().skip(skipped)))
    )
}

/// The pattern and the value of a condition that is one `let`.
fn pattern_test(condition: &str) -> Option<(&str, &str)> {
    let is_simple = !condition.contains("&&");
    let rest = condition.strip_prefix("let ").filter(|_| is_simple)?;
    rest.split_once(" = ")
}

/// Both in brief. Where that would hide how they differ, they begin shortly before they do.
fn difference(old: &str, new: &str) -> (String, String) {
    const CONTEXT: usize = 20;
    if brief(old) != brief(new) {
        return (brief(old), brief(new));
    }
    let same = old.chars().zip(new.chars()).take_while(|(a, b)| a == b);
    let skipped = same.count().saturating_sub(CONTEXT);
    let rest = |code: &str| format!("…{}", brief(&String::from_iter(code.chars().skip(skipped))));
    (rest(old), rest(new))
}

fn named(branch: Branch, source: &Source) -> String {
    let head = brief(source.slice(branch.head));
    match branch.kind {
        BranchKind::Then => format!("the branch for `{head}`"),
        BranchKind::Arm => format!("the match arm for `{head}`"),
        BranchKind::Else => format!("the `else` branch of `if {head}`"),
    }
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
