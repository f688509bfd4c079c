//! Remembers one crate's withdrawals for as long as all that they could depend on is the same: its
//! flags, its dependencies, and whatever rustc read, apart from the bodies of other functions.

use super::compilation::Compilation;
use super::inputs::Inputs;
use crate::build::blame::Rulings;
use crate::build::tree::is_rust;
use crate::index::fingerprint::Fingerprint;
use crate::system::{digest, files};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize)]
struct Memory {
    inputs: Inputs,
    digest: u64,
    rulings: Rulings,
}

/// A file that is missing or damaged only costs attempts.
fn read<T: DeserializeOwned>(file: &Path) -> Option<T> {
    serde_json::from_slice(&std::fs::read(file).ok()?).ok()
}

pub fn of_the_build(compilation: &Compilation) -> Option<Rulings> {
    let [linked, tested] = read(&compilation.plan.rulings)?;
    Some(if compilation.is_libtest() {
        tested
    } else {
        linked
    })
}

pub fn recall(compilation: &Compilation) -> Option<Rulings> {
    let memory: Memory = read(&file(compilation)?)?;
    (memory.digest == digest_of(compilation, &memory.inputs)).then_some(memory.rulings)
}

/// A test command's cargo may not be allowed to, and loses nothing by that.
pub fn keep(compilation: &Compilation, inputs: Inputs, rulings: Rulings) {
    if let Some(file) = file(compilation).filter(|_| !rulings.is_empty()) {
        let memory = Memory {
            digest: digest_of(compilation, &inputs),
            inputs,
            rulings,
        };
        _ = serde_json::to_vec(&memory).map(|bytes| files::write_atomically(&file, bytes));
    }
}

fn file(compilation: &Compilation) -> Option<PathBuf> {
    Some(compilation.plan.memory.as_ref()?.join(&compilation.stem))
}

fn digest_of(compilation: &Compilation, inputs: &Inputs) -> u64 {
    let of_file = |file: &PathBuf| {
        let file = compilation.plan.paths.snapshot.join(file);
        let print = is_rust(&file)
            .then(|| Fingerprint::of_file(&file))
            .flatten();
        print.map_or_else(|| digest::of_content(&file), |print| print.outside)
    };
    let files: Vec<_> = inputs.files.iter().map(of_file).collect();
    let variables: Vec<_> = inputs.variables.iter().map(std::env::var_os).collect();
    let dependencies: Vec<_> = compilation.dependencies().map(digest::of_writing).collect();
    digest::digest((
        compilation.flags,
        &compilation.plan.runtimes,
        files,
        variables,
        dependencies,
    ))
}
