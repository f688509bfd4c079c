//! Reads what cargo and the stand-ins print during a build.

use super::plan::{Call, Unit};
use super::{Built, digest};
use cargo_metadata::{PackageId, Target};
use serde::Deserialize;
use std::fs;
use std::path::PathBuf;

#[derive(Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
enum CargoLine {
    CompilerMessage {
        package_id: PackageId,
        target: Box<Target>,
        message: Note,
    },
    CompilerArtifact {
        filenames: Vec<PathBuf>,
    },
    BuildScriptExecuted {
        linked_paths: Vec<String>,
    },
    BuildFinished {
        success: bool,
    },
}

#[derive(Deserialize)]
struct Note {
    level: String,
    rendered: Option<String>,
    mutagen: Option<Unit>,
}

impl Built {
    /// Takes in cargo's messages. Gives rustc's errors if the build began and failed.
    pub(super) fn read(&mut self, messages: &str) -> Option<String> {
        let (mut errors, mut has_failed) = (Vec::new(), false);
        for line in messages.lines() {
            match (serde_json::from_str(line), serde_json::from_str(line)) {
                (
                    Ok(CargoLine::CompilerMessage {
                        package_id,
                        target,
                        message,
                    }),
                    _,
                ) => {
                    self.units
                        .extend(message.mutagen.map(|unit| (package_id, *target, unit)));
                    errors.extend(message.rendered.filter(|error| {
                        message.level.starts_with("error") && !errors.contains(error)
                    }));
                }
                // Cargo's order varies, and a sum does not.
                (Ok(CargoLine::CompilerArtifact { filenames }), _) => {
                    let stamps = filenames.iter().map(|file| {
                        digest((
                            file,
                            fs::metadata(file).and_then(|file| file.modified()).ok(),
                        ))
                    });
                    self.stamp = stamps.fold(self.stamp, u64::wrapping_add);
                }
                (Ok(CargoLine::BuildScriptExecuted { linked_paths }), _) => {
                    let without_kind = |path: &String| {
                        path.split_once('=')
                            .map_or(&**path, |(_, path)| path)
                            .into()
                    };
                    self.linked.extend(linked_paths.iter().map(without_kind));
                }
                (Ok(CargoLine::BuildFinished { success }), _) => has_failed = !success,
                (_, Ok(Call::MutagenTest(launch))) => self.tests.push(launch),
                (_, Ok(Call::MutagenRustdoc(launch))) => self.rustdocs.push(launch),
                _ => {}
            }
        }
        self.units
            .sort_by(|(_, _, one), (_, _, other)| one.stem.cmp(&other.stem));
        has_failed.then(|| errors.concat())
    }
}
