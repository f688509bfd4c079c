//! Puts a probe at the start of every function that the tests could call, chosen or not. A test then
//! tells which bodies it ran, and an edit to any other leaves its results standing.

use super::Selection;
use super::overlay::Overlay;
use crate::config::Config;
use crate::index::fingerprint::{Body, Fingerprint};
use crate::model::source::Source;
use crate::sandbox::snapshot::Snapshot;
use crate::system::digest::digest;
use cargo_metadata::{Edition, Package};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

#[derive(Default)]
pub struct Probes {
    /// The files that have them, by their path from the workspace root.
    pub files: BTreeMap<String, Fingerprint>,
    /// The text of those that have no mutants.
    pub texts: BTreeMap<String, String>,
}

/// What a function's probe logs.
pub fn key(file: &str, body: &Body) -> String {
    format!("{:012x}", (digest((file, body.identity)) >> 16).max(1))
}

impl Probes {
    pub fn place(config: &Config, snapshot: &Snapshot, selection: &mut Selection) -> Probes {
        let mut modules = modules(config, snapshot);
        // Code that reads a file as text must find it as it was written.
        let included = modules
            .values()
            .flat_map(|(_, print, _)| print.included.clone());
        let included = BTreeSet::from_iter(included);
        modules.retain(|file, _| !included.iter().any(|end| file.ends_with(end)));

        let mut probes = Probes::default();
        for (file, (source, print, edition)) in modules {
            let root = if edition == Edition::E2015 { "" } else { "::" };
            let call = |body| format!("{root}__mutagen::__private::enter(0x{});", key(&file, body));
            let calls = print.bodies.iter().map(|body| (body.start, call(body)));
            match selection.overlays.get_mut(&file) {
                Some(overlay) => overlay.add_probes(calls),
                None => {
                    let mut overlay = Overlay::new(source);
                    overlay.add_probes(calls);
                    probes.texts.insert(file.clone(), overlay.text());
                }
            }
            probes.files.insert(file, print);
        }
        probes
    }
}

/// The files that may be modules of a crate that the tests use, going by the names that are declared.
fn modules(
    config: &Config,
    snapshot: &Snapshot,
) -> BTreeMap<String, (Source, Fingerprint, Edition)> {
    let workspace = config.workspace;
    let is_used = |package: &&Package| {
        let users = workspace.with_dependents([&package.id].into());
        config.testing.iter().any(|it| users.contains(&it.id))
    };
    let mut by_name = HashMap::<_, Vec<&Path>>::new();
    for (path, _) in snapshot
        .files()
        .filter(|it| it.0.extension() == Some("rs".as_ref()))
    {
        let named = path.parent().filter(|_| path.ends_with("mod.rs"));
        let name = named.unwrap_or(path).file_stem().unwrap_or_default();
        by_name
            .entry(name.to_string_lossy())
            .or_default()
            .push(path);
    }

    let mut found = BTreeMap::new();
    for package in workspace.members().iter().filter(is_used) {
        let home = crate::config::workspace::directory(package);
        let targets = package.targets.iter().filter(|it| !it.is_custom_build());
        let roots = targets.flat_map(|it| crate::system::files::canonical(&it.src_path));
        let roots = Vec::from_iter(roots);
        let mut waiting =
            Vec::from_iter(roots.iter().flat_map(|it| it.strip_prefix(&workspace.root)));
        while let Some(path) = waiting.pop() {
            let file = path.to_string_lossy().replace('\\', "/");
            let read = || {
                let text = std::fs::read_to_string(snapshot.root().join(path)).ok()?;
                Some((Fingerprint::of(text.trim_start_matches('\u{feff}'))?, text))
            };
            if let Some((print, text)) = (!found.contains_key(&file)).then(read).flatten() {
                let named = print
                    .modules
                    .iter()
                    .flat_map(|name| by_name.get(name.as_str()));
                waiting.extend(
                    named
                        .flatten()
                        .filter(|it| workspace.root.join(it).starts_with(&home)),
                );
                found.insert(file, (Source::new(text), print, package.edition));
            }
        }
    }
    found
}
