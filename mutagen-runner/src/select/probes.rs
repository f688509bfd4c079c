//! Puts a probe at the start of every function that the tests could call, chosen or not. A test then
//! tells which bodies it ran, and an edit to any other leaves its results standing.
//!
//! Since it rewrites all those files, it also takes the `const` from callers of guarded code.

use super::overlay::Overlay;
use super::{Selection, is_product};
use crate::config::Config;
use crate::index::Index;
use crate::index::fingerprint::{Body, Fingerprint};
use crate::index::modules::Module;
use crate::model::source::{Location, Source};
use crate::sandbox::snapshot::Snapshot;
use crate::system::digest::digest;
use cargo_metadata::{Edition, Target};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Probes {
    /// The files that have them, by their path from the workspace root.
    pub files: BTreeMap<String, Fingerprint>,
    /// The text of those that have no mutants.
    pub texts: BTreeMap<String, String>,
}

/// A module of a crate that the tests use.
pub struct Probed {
    pub source: Source,
    print: Fingerprint,
    edition: Edition,
}

/// What a function's probe logs.
pub fn key(file: &str, body: &Body) -> String {
    format!("{:012x}", (digest((file, body.identity)) >> 16).max(1))
}

impl Probes {
    pub fn place(snapshot: &Snapshot, selection: &mut Selection) -> Probes {
        let mut modules = std::mem::take(&mut selection.probed);
        // Code that reads a file as text must find it as it was written.
        let included =
            BTreeSet::from_iter(modules.values().flat_map(|it| it.print.included.clone()));
        modules.retain(|file, _| {
            !included.iter().any(|end| file.ends_with(end)) && snapshot.root().join(file).exists()
        });

        let mut probes = Probes::default();
        for (
            file,
            Probed {
                source,
                print,
                edition,
            },
        ) in modules
        {
            let root = if edition == Edition::E2015 { "" } else { "::" };
            let call = |body| format!("{root}__mutagen::__private::enter(0x{});", key(&file, body));
            let calls = print.bodies.iter().map(|body| (body.start, call(body)));
            let keywords = selection.const_callers.iter().filter(|it| it.0 == file);
            let comment =
                |(_, it): &(_, Location)| [(it.start, " /*".into()), (it.end, "*/".into())];
            let calls = calls.chain(keywords.flat_map(comment));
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

/// The modules of the crates that the tests use.
pub fn modules(index: &Index, config: &Config) -> BTreeMap<String, Probed> {
    let mut found = BTreeMap::new();
    for package in config.used() {
        let is_tested = config.testing.iter().any(|it| it.id == package.id);
        let is_built = |it: &&Target| is_product(it) || is_tested && !it.is_custom_build();
        for target in package.targets.iter().filter(is_built) {
            for Module { file, .. } in index.follow(target.src_path.as_ref()).modules {
                if !found.contains_key(&file.name)
                    && let Some(print) = Fingerprint::of(&file)
                {
                    let (source, edition) = (file.source.clone(), target.edition);
                    found.insert(
                        file.name.clone(),
                        Probed {
                            source,
                            print,
                            edition,
                        },
                    );
                }
            }
        }
    }
    found
}
