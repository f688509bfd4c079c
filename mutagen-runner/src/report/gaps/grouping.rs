//! Makes gaps of one file's clusters. Each is a gap by itself, unless others show the same thing.

use super::clusters::{self, Cluster, Site, loses_error};
use super::worth::{Aside, weight};
use super::{Gap, GapId, Kind, Urgency, self_checks, sentence};
use crate::index::layout::{BranchKind, Layout, digest};
use crate::report::{MutantResult, Report};
use std::collections::BTreeMap;

/// What a gap's clusters have in common. With the file, it is all that the gap's id depends on.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding<'a> {
    /// No test runs the functions of this name, such as the `size_hint` of each iterator.
    Uncalled(&'a str),
    /// No test runs some functions of one type or module, whose bodies have the form with this digest.
    Siblings(String),
    /// This function's patterns can lose some alternatives.
    Alternatives(&'a str),
    /// The file's code that few would test, for this reason.
    Aside(Aside),
    /// No test takes some match arms of this function.
    Arms(&'a str),
    /// This function can lose the errors of its calls.
    LostErrors(&'a str),
    /// A call of this can be deleted, whatever its arguments.
    DroppedCall(String),
    /// The digest of an edit and of the code round it, wherever that is repeated.
    Edit(String),
    /// The file's branches that are meant never to run.
    Unreachable,
}

/// `file` has all the mutants of one file of the report.
pub fn gaps<'a>(report: &'a Report, file: &'a [MutantResult]) -> Vec<Gap<'a>> {
    let layout = &Layout::of(report.source_of(&file[0].mutant));
    let mut functions = BTreeMap::<&str, Vec<&MutantResult>>::new();
    for result in file {
        let function = functions.entry(&result.mutant.function).or_default();
        function.push(result);
    }
    let (mut groups, self_checks) = (BTreeMap::<_, Vec<Cluster>>::new(), self_checks::of(layout));
    for function in functions.values() {
        for cluster in clusters::clusters(function, layout, &self_checks) {
            let group = groups.entry(finding(&cluster, layout)).or_default();
            group.push(cluster);
        }
    }
    join_siblings(&mut groups, layout);
    let gap = |(finding, clusters)| gap(&finding, clusters, report);
    groups.into_iter().map(gap).collect()
}

/// Uncalled functions that share their name with no other may share their form, as `kb` and `mb` do.
fn join_siblings<'a>(groups: &mut BTreeMap<Finding<'a>, Vec<Cluster<'a>>>, layout: &Layout) {
    let mut forms = BTreeMap::<_, Vec<_>>::new();
    for (finding, clusters) in &*groups {
        if let (Finding::Uncalled(name), [only]) = (finding, &clusters[..])
            && let Some(function) = layout.function_around(only.lead().mutant.location)
        {
            let is_mark = |word: &&str| !word.contains(char::is_alphanumeric);
            let words = layout.words_at(function.body);
            let form = words.map(|it| Some(it).filter(is_mark).unwrap_or("_"));
            let owner = only.function().strip_suffix(name).into_iter();
            forms
                .entry(digest(owner.chain(form)))
                .or_default()
                .push(finding.clone());
        }
    }
    for (form, findings) in forms.into_iter().filter(|it| it.1.len() > 1) {
        let clusters = findings
            .iter()
            .filter_map(|it| groups.remove(it))
            .flatten()
            .collect();
        groups.insert(Finding::Siblings(form), clusters);
    }
}

fn finding<'a>(cluster: &Cluster<'a>, layout: &Layout) -> Finding<'a> {
    let (lead, function, name) = (cluster.lead(), cluster.function(), cluster.name());
    if let Some(aside) = cluster.aside.filter(|_| cluster.kind != Kind::Unreachable) {
        return Finding::Aside(aside);
    }
    match (cluster.kind, cluster.site) {
        (Kind::Unreachable, _) => return Finding::Unreachable,
        (Kind::UnreachedFunction, _) => return Finding::Uncalled(name),
        (Kind::UnreachedBranch, Site::Branch(it)) if it.kind == BranchKind::Arm => {
            return Finding::Arms(function);
        }
        (Kind::ErrorPath, Site::Code(_)) if loses_error(lead) => {
            return Finding::LostErrors(function);
        }
        _ => {}
    }
    let mut original = Vec::from_iter(layout.words_at(lead.mutant.location));
    if let Some(callee) = callee(&original).filter(|_| cluster.is_deleted()) {
        return Finding::DroppedCall(callee);
    } else if matches!(original[..], ["|", ..] | [.., "|"]) && lead.mutant.replacement.is_empty() {
        return Finding::Alternatives(function);
    }
    let (around, side) = match cluster.site {
        Site::Function => {
            original.clear();
            (vec![name], None)
        }
        Site::Branch(it) => (layout.words_at(it.head).collect(), Some(it.kind)),
        Site::Code(code) => (layout.words_at(code).collect(), None),
    };
    // A lone literal or name is the same edit elsewhere only by chance.
    let is_slight = matches!(cluster.site, Site::Code(_)) && around.len() < 3;
    let kind = format!("{:?} {side:?}", cluster.kind);
    let replacement = String::from_iter(lead.mutant.replacement.split_whitespace());
    let edit = [&*kind, &replacement, if is_slight { function } else { "" }];
    Finding::Edit(digest(edit.into_iter().chain(original).chain(around)))
}

/// `self.log.push` for the words of `self.log.push(x)`, if they are one plain call.
fn callee(words: &[&str]) -> Option<String> {
    let (path, arguments) = words.split_at(words.iter().position(|it| *it == "(")?);
    let is_name = |word: &str| word.starts_with(|it: char| it.is_alphabetic() || it == '_');
    let is_path = path.iter().all(|it| is_name(it) || [".", ":"].contains(it))
        && path.windows(2).all(|it| !it.iter().all(|it| is_name(it)));
    let mut depth = 0;
    let end = arguments.iter().position(|word| {
        depth += i32::from(*word == "(") - i32::from(*word == ")");
        depth == 0
    })?;
    (is_path && !path.is_empty() && end + 1 == arguments.len()).then(|| path.concat())
}

fn gap<'a>(finding: &Finding, mut clusters: Vec<Cluster<'a>>, report: &'a Report) -> Gap<'a> {
    let urgency = |result: &&MutantResult| Urgency::of(result, report);
    clusters.sort_by_key(|it| {
        let most_urgent = it.results.iter().map(urgency).min();
        (most_urgent, it.lead().mutant.location)
    });
    let members = clusters.iter().flat_map(|cluster| &cluster.results);
    let mut results: Vec<&MutantResult> = members.copied().collect();
    results.sort_by_key(urgency);

    let example = &results[0].mutant;
    let ids: Vec<_> = results.iter().map(|result| &result.mutant.id).collect();
    let suggestion = report.suggestions.best_for(&ids);
    Gap {
        id: id(&example.file, finding),
        kind: clusters[0].kind,
        summary: sentence::of(finding, &clusters, report.source_of(example)),
        suggestion,
        weight: weight(&clusters, results.len(), suggestion.is_some()),
        results,
    }
}

fn id(file: &str, finding: &Finding) -> GapId {
    let digits = match finding {
        Finding::Uncalled(name) => digest([file, "uncalled", name]),
        Finding::Siblings(form) => digest([file, "siblings", form]),
        Finding::Alternatives(function) => digest([file, "alternatives", function]),
        Finding::Aside(Aside::Retired) => digest([file, "retired"]),
        Finding::Aside(Aside::SelfCheck) => digest([file, "checks"]),
        Finding::Aside(Aside::Room) => digest([file, "room"]),
        Finding::Arms(function) => digest([file, "arms", function]),
        Finding::LostErrors(function) => digest([file, "errors", function]),
        Finding::DroppedCall(callee) => digest([file, "call", callee]),
        Finding::Edit(edit) => digest([file, "edit", edit]),
        Finding::Unreachable => digest([file, "unreachable"]),
    };
    GapId(format!("g{}", &digits[1..]))
}
