//! Builds one snapshot of the workspace with the chosen mutants in it.

use crate::build::candidates::Candidates;
use crate::build::packages::Packages;
use crate::build::plain::Plain;
use crate::build::plan::Style;
use crate::build::setup::Setup;
use crate::build::{Builder, Built, Failure, tree};
use crate::config::{Config, Scope};
use crate::model::error::{Error, Result};
use crate::model::event::{Notice, Stage};
use crate::report;
use crate::sandbox::snapshot::Snapshot;
use crate::select::probes::Probes;
use crate::select::{self, Selection};
use std::fs;
use std::path::Path;
use std::time::SystemTime;

/// A build script that writes a new source every time would otherwise never let a run begin.
const MOST_BUILDS: usize = 3;

pub struct Planted<'a> {
    pub snapshot: Snapshot,
    /// When the snapshot was last seen to match the workspace.
    pub taken: SystemTime,
    pub selection: Selection,
    pub probes: Probes,
    pub builder: Builder<'a>,
    pub built: Built,
    pub candidates: Candidates,
}

pub fn select(config: &Config) -> Result<Selection> {
    let mut selection = select::select(config)?;
    if let Scope::These(mutants) = &config.scope {
        let is_wanted = |file: &String| mutants.iter().any(|mutant| mutant.file == *file);
        let Selection {
            overlays, owners, ..
        } = &mut selection;
        overlays.retain(|file, overlay| is_wanted(file) || overlay.exports_runtime);
        owners.retain(|file, _| overlays.contains_key(file));
        // Such a run answers only for its mutants.
        selection.pieces.clear();
    }
    Ok(selection)
}

/// Build scripts may write sources, and the user may be editing, so it builds again if the
/// workspace is no longer what was built.
pub fn plant<'a>(
    setup: &'a Setup<'a>,
    plain: &Plain,
    mut selection: Selection,
    style: Style,
) -> Result<Planted<'a>> {
    let (config, site) = (setup.config, setup.site);
    let excluded = [
        config.workspace.build_directories(),
        report::files(&config.output()).to_vec(),
    ]
    .concat();
    let mut snapshot = Snapshot::take(&config.workspace.root, &site.work, excluded)?;
    let (mut taken, mut is_cautious) = (SystemTime::now(), false);
    for count in 1.. {
        while !is_of(&selection, &snapshot) {
            site.supervisors.check_running()?;
            snapshot.retake()?;
            selection = select(config)?;
        }
        site.observer.stage(Stage::Building);
        let mut builder = Builder::new(
            setup,
            Packages::choose(setup, &selection),
            &snapshot,
            &site.work,
            style,
        )?;
        let mut probes = Probes::default();
        if !is_cautious {
            probes = Probes::place(&snapshot, &mut selection);
        }
        builder.probed = std::mem::take(&mut probes.texts);
        let outcome = builder.build(&snapshot, &texts(&selection), None);

        let changed = if count < MOST_BUILDS {
            taken = SystemTime::now();
            snapshot.retake()?
        } else {
            Vec::new()
        };
        if let Some(file) = changed.iter().find(|file| bears_on(file, &outcome)) {
            site.observer
                .detail(&format!("{} changed during the build", file.display()));
            // Cargo goes by times, and the change may be older than what was built without it.
            builder.start_over()?;
            selection = select(config)?;
            continue;
        }
        if let Some(error) = failed_assumption(&outcome)
            && (selection.be_cautious() | !std::mem::replace(&mut is_cautious, true))
        {
            selection.notices.push(Notice::Cautious { error });
            continue;
        }
        let built = outcome?.map_err(|failure| plain.blame(Error::from(failure), Plain::builds))?;
        if !changed.is_empty() {
            builder.fill_sandbox(&snapshot)?;
        }
        for (_, target, unit) in built.units.iter().filter(|(_, _, unit)| unit.attempts > 1) {
            site.observer.detail(&format!(
                "rustc took {} attempts at `{}`",
                unit.attempts, target.name
            ));
        }
        let candidates = Candidates::of(&built.units, &selection);
        return Ok(Planted {
            snapshot,
            taken,
            probes,
            selection,
            builder,
            built,
            candidates,
        });
    }
    unreachable!("the last build stands")
}

impl Planted<'_> {
    /// Builds the same mutants in another style. If that fails, the last build stands.
    pub fn build_again(&mut self, style: Style) -> Result<()> {
        self.builder.set_style(style);
        self.built = self
            .builder
            .build(&self.snapshot, &texts(&self.selection), None)??;
        self.builder.fill_sandbox(&self.snapshot)
    }
}

pub fn texts(selection: &Selection) -> tree::Texts {
    let overlays = selection.overlays.iter();
    overlays
        .map(|(file, overlay)| (file.clone(), overlay.text()))
        .collect()
}

/// An error that may come of guards in a `const fn` or a macro, and that no one crate could mend.
fn failed_assumption(outcome: &Result<Result<Built, Failure>>) -> Option<String> {
    match outcome {
        Ok(Ok(built)) => built
            .units
            .iter()
            .find_map(|(_, _, unit)| unit.left_alone.clone()),
        Ok(Err(Failure::DoesNotCompile(errors))) => {
            let is_ours = errors.contains("E0015") || errors.contains("__mutagen");
            errors.lines().next().filter(|_| is_ours).map(String::from)
        }
        _ => None,
    }
}

fn is_of(selection: &Selection, snapshot: &Snapshot) -> bool {
    let text_of = |file| fs::read_to_string(snapshot.root().join(file)).ok();
    let (mut mutated, mut probed) = (selection.overlays.iter(), selection.probed.iter());
    mutated.all(|(file, it)| text_of(file).is_some_and(|text| text == it.source.text()))
        && probed.all(|(file, it)| text_of(file).is_none_or(|text| text == it.source.text()))
}

/// Whether a build might have come out otherwise with the file as it is now.
fn bears_on(file: &Path, outcome: &Result<Result<Built, Failure>>) -> bool {
    let was_read = |built: &Built| {
        built
            .units
            .iter()
            .flat_map(|(_, _, unit)| &unit.data)
            .any(|data| Path::new(data) == file)
    };
    match outcome {
        Ok(Ok(built)) => tree::is_rust(file) || was_read(built),
        _ => !file.ends_with("Cargo.lock"),
    }
}
