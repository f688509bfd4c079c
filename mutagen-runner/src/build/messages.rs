//! Reads what cargo and the stand-ins print during a build.

use super::blame::Rulings;
use super::plan::{Call, Unit};
use crate::system::digest::{self, digest};
use crate::system::process::Launch;
use cargo_metadata::{PackageId, Target};
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

#[derive(Default)]
pub struct Built {
    pub units: Vec<(PackageId, Target, Unit)>,
    pub(super) tests: Vec<Launch>,
    pub(super) rustdocs: Vec<Launch>,
    /// Where build scripts have put libraries.
    pub(super) linked: BTreeSet<PathBuf>,
    /// For each package, a digest that changes whenever cargo makes any of its files again.
    pub stamps: BTreeMap<PackageId, u64>,
    /// The `OUT_DIR` of each package's build script.
    pub generated: BTreeSet<(PackageId, PathBuf)>,
}

#[derive(Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
enum CargoLine {
    CompilerMessage {
        package_id: PackageId,
        target: Box<Target>,
        message: Note,
    },
    CompilerArtifact {
        package_id: PackageId,
        filenames: Vec<PathBuf>,
    },
    BuildScriptExecuted {
        package_id: PackageId,
        linked_paths: Vec<String>,
        out_dir: PathBuf,
    },
    BuildFinished {
        success: bool,
    },
}

#[derive(Deserialize)]
struct Note {
    level: String,
    rendered: Option<String>,
    mutagen: Option<Box<Unit>>,
}

impl Built {
    /// Takes in cargo's messages. Gives rustc's errors if the build began and failed.
    pub(super) fn read(&mut self, messages: &str) -> Option<String> {
        let (mut errors, mut has_failed) = (Vec::new(), false);
        for line in messages.lines() {
            match serde_json::from_str(line) {
                Ok(CargoLine::CompilerMessage {
                    package_id,
                    target,
                    message,
                }) => {
                    self.units
                        .extend(message.mutagen.map(|unit| (package_id, *target, *unit)));
                    let error = message
                        .rendered
                        .filter(|_| message.level.starts_with("error"));
                    errors.extend(error.filter(|error| !errors.contains(error)));
                }
                Ok(CargoLine::CompilerArtifact {
                    package_id,
                    filenames,
                }) => {
                    // Cargo's order varies, and a sum does not.
                    let stamp = self.stamps.entry(package_id).or_default();
                    let stamps = filenames
                        .iter()
                        .map(|file| digest((file, digest::of_writing(file))));
                    *stamp = stamps.fold(*stamp, u64::wrapping_add);
                }
                Ok(CargoLine::BuildScriptExecuted {
                    package_id,
                    linked_paths,
                    out_dir,
                }) => {
                    let without_kind = |path: &String| {
                        path.split_once('=')
                            .map_or(&**path, |(_, path)| path)
                            .into()
                    };
                    self.linked.extend(linked_paths.iter().map(without_kind));
                    self.generated.insert((package_id, out_dir));
                }
                Ok(CargoLine::BuildFinished { success }) => has_failed = !success,
                Err(_) => match serde_json::from_str(line) {
                    Ok(Call::MutagenTest(launch)) => self.tests.push(launch),
                    Ok(Call::MutagenRustdoc(launch)) => self.rustdocs.push(launch),
                    Err(_) => {}
                },
            }
        }
        self.units
            .sort_by(|(_, _, one), (_, _, other)| one.stem.cmp(&other.stem));
        has_failed.then(|| errors.concat())
    }

    /// What was withdrawn from the crates as others link them, and with their tests.
    pub(super) fn rulings(&self) -> [Rulings; 2] {
        [false, true].map(|is_libtest| {
            let units = self
                .units
                .iter()
                .filter(|(_, _, unit)| unit.is_libtest == is_libtest);
            units
                .flat_map(|(_, _, unit)| unit.rulings.clone())
                .collect()
        })
    }

    /// What compiling the workspace's crates took, unless their profile optimises them already.
    pub fn unoptimised_time(&self) -> Option<Duration> {
        let time = |(_, _, unit): &(_, _, Unit)| unit.is_unoptimised.then_some(unit.time);
        self.units.iter().map(time).sum()
    }
}
