//! Runs the project's own lints on a copy of its source that has the new tests, and no mutants.

use super::draft_build::Item;
use super::home::{self, Home, MARK};
use crate::build::setup::Setup;
use crate::build::tree::{self, Texts};
use crate::config::toolchain;
use crate::model::error::Result;
use crate::pipeline::planting::Planted;
use crate::sandbox::protocol::{Confinement, Request};
use crate::sandbox::tree::Tree;
use crate::system::process::{Ending, Launch};
use cargo_metadata::Message;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpan};
use std::collections::BTreeSet;
use std::ops::Range;

/// An objection to one test.
#[derive(Clone, Debug, PartialEq)]
pub struct Lint {
    pub name: String,
    /// What it proposes in place of parts of the test's code.
    edits: Vec<(Range<usize>, String)>,
}

/// Gives each item's lints, or `None` if cargo could not check them.
pub fn check(
    setup: &Setup,
    planted: &Planted,
    homes: &[Home],
    items: &[&Item],
) -> Result<Option<Vec<Vec<Lint>>>> {
    let files = home::files_with(homes, items.iter().map(|it| (it.home, &*it.code)));
    let as_items_are = |text: &str| text.trim_start_matches(MARK).replace("\r\n", "\n");
    let texts = files
        .iter()
        .map(|(file, it)| (file.to_string(), as_items_are(&it.1)));
    let (texts, site) = (Texts::from_iter(texts), setup.site);
    let mut tree = Tree::new(&setup.config.workspace.root, site.work.join("linted"));
    tree::update(&mut tree, &planted.snapshot, &texts)?;

    let mut supervisor = site.supervisors.start(&Confinement::Anywhere)?;
    let scratch = site.scratch("lints")?;
    let mut cargo = |words: Vec<String>| {
        let mut launch = Launch::new(toolchain::cargo(), &setup.here);
        launch.add(words);
        launch.set("CARGO_TARGET_DIR", site.work.join("lints"));
        launch.set("CARGO_BUILD_BUILD_DIR", site.work.join("lints"));
        site.observer.detail(&format!("running {launch}"));
        let request = Request {
            launch,
            ..Request::default()
        };
        supervisor.capture(request, &scratch)
    };
    let (version, _) = cargo(vec!["clippy".into(), "--version".into()])?;
    let has_allowance = items.iter().any(|it| it.code.contains("#[allow("));
    let (command, rest): (_, &[_]) = match version.ending {
        // With lints capped, rustc would not say that a lint which is allowed here is forbidden.
        Ending::Passed if has_allowance => ("clippy", &["--no-deps"]),
        // A lint that is denied would keep the crates that need its crate from being checked.
        Ending::Passed => ("clippy", &["--no-deps", "--", "--cap-lints=warn"]),
        _ => ("check", &[]),
    };
    let manifest = tree.root.join("Cargo.toml");
    let manifest = format!("--manifest-path={}", manifest.display());
    let first = [
        command,
        &manifest,
        "--tests",
        "--keep-going",
        "--message-format=json",
    ];
    let mut words = Vec::from(first.map(String::from));
    let packages = planted.builder.packages.built.iter();
    words.extend(packages.map(|it| format!("--package={}@{}", it.name, it.version)));
    words.extend(setup.config.args.cargo.resolving());
    words.extend(rest.iter().map(ToString::to_string));
    let (reply, messages) = cargo(words)?;

    let place = |item: &&Item| {
        let file = &*homes[item.home].file;
        let start = texts[file].find(&item.code).unwrap_or(texts[file].len());
        (file, start..start + item.code.len())
    };
    let lints = read(&messages, &Vec::from_iter(items.iter().map(place)));
    if reply.ending != Ending::Passed && lints.iter().all(Vec::is_empty) {
        site.observer.detail(&reply.output);
        return Ok(None);
    }
    Ok(Some(lints))
}

/// The lints at each place. One of clippy's that other code draws too is not one that the project keeps.
fn read(messages: &str, places: &[(&str, Range<usize>)]) -> Vec<Vec<Lint>> {
    let within = |span: &DiagnosticSpan| {
        let (start, end) = (span.byte_start as usize, span.byte_end as usize);
        let at = (places.iter()).position(|(file, range)| {
            *file == span.file_name && range.start <= start && end <= range.end
        })?;
        Some((at, start - places[at].1.start..end - places[at].1.start))
    };
    let (mut all, mut unkept) = (vec![Vec::new(); places.len()], BTreeSet::new());
    for line in messages.lines() {
        let Ok(Message::CompilerMessage(message)) = serde_json::from_str(line) else {
            continue;
        };
        let Diagnostic {
            code: Some(code),
            spans,
            children,
            ..
        } = message.message
        else {
            continue;
        };
        let primary = spans.iter().find(|it| it.is_primary);
        let mut calls = std::iter::successors(primary, |it| Some(&it.expansion.as_ref()?.span));
        let Some((at, _)) = calls.find_map(within) else {
            unkept.extend(code.code.starts_with("clippy::").then_some(code.code));
            continue;
        };
        let edit = |span: &DiagnosticSpan| {
            let (_, range) = within(span).filter(|it| it.0 == at)?;
            Some((range, span.suggested_replacement.clone()?))
        };
        let mut proposals = children.iter().filter(|it| !it.spans.is_empty());
        let edits = proposals.find_map(|it| it.spans.iter().map(edit).collect());
        all[at].push(Lint {
            name: code.code,
            edits: edits.unwrap_or_default(),
        });
    }
    for lints in &mut all {
        lints.retain(|it: &Lint| !unkept.contains(&it.name));
    }
    all
}

/// What to try in place of the code: that with the lints' proposals, and then with leave to draw them.
pub fn remedies(code: &str, lints: &[Lint]) -> Vec<String> {
    let allowing = |code: &str, lints: Vec<&Lint>| {
        let names = BTreeSet::from_iter(lints.iter().map(|it| &*it.name));
        match Vec::from_iter(names).join(", ") {
            names if names.is_empty() => code.to_owned(),
            names => code.replacen("]\n", &format!("]\n#[allow({names})]\n"), 1),
        }
    };
    let mut edits = Vec::from_iter(lints.iter().flat_map(|it| &it.edits));
    edits.sort_by_key(|(range, new)| (range.start, range.end, new));
    edits.dedup();
    let (mut mended, mut untouched) = (code.to_owned(), code.len());
    for (range, new) in edits.into_iter().rev() {
        if range.end <= untouched {
            mended.replace_range(range.clone(), new);
            untouched = range.start;
        }
    }
    let unmended = lints.iter().filter(|it| it.edits.is_empty()).collect();
    let mut all = vec![
        allowing(&mended, unmended),
        allowing(code, lints.iter().collect()),
    ];
    all.dedup();
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proposal_is_tried_before_a_lint_is_allowed() {
        let lint = |name: &str, edits| Lint {
            name: name.into(),
            edits,
        };
        let unused = lint("unused_mut", vec![(21..25, String::new())]);
        let lints = [unused.clone(), unused, lint("clippy::odd", Vec::new())];
        assert_eq!(
            remedies("#[test]\nfn a() { let mut b; }", &lints),
            [
                "#[test]\n#[allow(clippy::odd)]\nfn a() { let b; }",
                "#[test]\n#[allow(clippy::odd, unused_mut)]\nfn a() { let mut b; }"
            ]
        );
    }
}
