//! Says what a gap is, in one sentence that claims only what its verdicts show.

use super::Kind;
use super::clusters::{Cluster, Site, forced_value, never_varied, replaces_body, was_reached};
use super::grouping::Finding;
use super::worth::Aside;
use crate::index::layout::{Branch, BranchKind};
use crate::model::source::{Location, Source};
use crate::wording::{brief, counted};

/// A sentence names this many things of a kind, or one more if that is all.
const NAMED: usize = 3;

/// The first cluster has the example.
pub fn of(finding: &Finding, clusters: &[Cluster], source: &Source) -> String {
    let first = &clusters[0];
    let functions = |conjunction| {
        let names = clusters.iter().map(|it| short(it.function()));
        enumeration(names, conjunction, "other function")
    };
    let sites = |other| {
        let code = |cluster: &Cluster| match cluster.site {
            Site::Branch(arm) => brief(source.slice(arm.head)),
            Site::Code(site) => failing_call(cluster.lead().mutant.location, site, source),
            Site::Function => brief(source.slice(cluster.lead().mutant.location)),
        };
        enumeration(clusters.iter().map(code), "or", other)
    };
    let claim = match finding {
        // A diff or a shard may show only an untaken branch of a function that tests do call.
        Finding::Uncalled(_) | Finding::Siblings(_)
            if clusters.iter().all(|it| replaces_body(it.lead())) =>
        {
            return format!("No test calls {}.", functions("or"));
        }
        Finding::Uncalled(_) | Finding::Siblings(_) => {
            return format!("No test runs this code in {}.", functions("or"));
        }
        Finding::Unreachable => {
            let functions = functions("and");
            return format!("Code that is marked as unreachable in {functions} needs no test.");
        }
        Finding::Aside(Aside::Retired) => {
            let functions = functions("and");
            return format!(
                "Changes go undetected in deprecated, hidden or dead code: {functions}."
            );
        }
        Finding::Aside(Aside::SelfCheck) => {
            "changes to what only serves debug assertions go undetected".into()
        }
        Finding::Aside(Aside::Room) => {
            "changes to how much memory is reserved go undetected".into()
        }
        Finding::Alternatives(_) => {
            let lost = |it: &Cluster| {
                brief(
                    source
                        .slice(it.lead().mutant.location)
                        .trim_matches([' ', '|']),
                )
            };
            let lost = enumeration(clusters.iter().map(lost), "or", "other alternative");
            format!("no test fails if a pattern loses {lost}")
        }
        Finding::Arms(_) if sites("other pattern") == "`_`" => {
            "no test takes the catch-all match arm, `_`".to_owned()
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
        return format!("In `{}`, {claim}.", short(first.function()));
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
            let inner = replacement
                .strip_prefix("{ ")
                .and_then(|it| it.strip_suffix(" }"));
            let value = inner.unwrap_or(&replacement);
            format!("no test fails if the whole body is just `{value}`")
        }
        (Kind::ErrorPath, Site::Branch(branch)) if branch.kind == BranchKind::Then => {
            format!(
                "no test checks the error that is returned if `{}`",
                code(branch.head)
            )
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

/// `Iter::len` for `<Iter<'_, T> as ExactSizeIterator>::len`. The trait stays for `fmt`, and
/// for a type that says little, such as `T`, `str` or `&[u8]`.
fn short(function: &str) -> String {
    let (mut name, mut arguments, mut last) = (String::new(), 0, ' ');
    for character in function.chars() {
        match character {
            '<' if arguments > 0 || last.is_alphanumeric() => arguments += 1,
            '>' if arguments > 0 && last != '-' => arguments -= 1,
            _ if arguments == 0 => name.push(character),
            _ => {}
        }
        last = character;
    }
    let parts = || {
        let (outer, rest) = name.split_once('<')?;
        let (of_type, rest) = rest.split_once(" as ")?;
        let (_, method) = rest.split_once(">::").filter(|it| it.1 != "fmt")?;
        let is_named = of_type.contains(char::is_uppercase)
            && of_type.starts_with(char::is_alphabetic)
            && of_type.len() > 1;
        is_named.then(|| format!("{outer}{of_type}::{method}"))
    };
    parts().unwrap_or_else(|| name.clone())
}

/// The call whose error an edit loses. The edit may have no more of it than its `?`.
fn failing_call(edit: Location, site: Location, source: &Source) -> String {
    let (start, end) = (site.start, edit.end);
    let whole = match source.slice(edit) {
        "?" => source.slice(Location { start, end }),
        own => own,
    };
    let whole = whole.trim_end_matches(['?', ';']);
    let mut depth = 0;
    let before = whole.char_indices().rfind(|&(at, character)| {
        depth += i32::from(")]}".contains(character)) - i32::from("([{".contains(character));
        let goes_on = character.is_whitespace() && whole[at..].trim_start().starts_with('.');
        depth < 0 || depth == 0 && character.is_whitespace() && !goes_on
    });
    brief(before.map_or(whole, |(at, it)| &whole[at + it.len_utf8()..]))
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
    from_word_at(source.slice(site), skipped)
}

/// The code in brief, from the start of the word that has the character with this index.
fn from_word_at(code: &str, index: usize) -> String {
    const LONGEST_WORD: usize = 12;
    let at = code.char_indices().nth(index).map_or(code.len(), |it| it.0);
    let start = code[..at].rfind([' ', '\n', '(']).map(|it| it + 1);
    let start = start.filter(|it| at - it <= LONGEST_WORD).unwrap_or(at);
    format!("…{}", brief(&code[start..]))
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
    (from_word_at(old, skipped), from_word_at(new, skipped))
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
    if names.len() > NAMED + 1 {
        let unnamed = names.drain(NAMED..).count();
        names.push(counted(unnamed, other));
    }
    let last = names.pop().unwrap_or_default();
    if names.is_empty() {
        return last;
    }
    format!("{} {conjunction} {last}", names.join(", "))
}
