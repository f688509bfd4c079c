//! The macro and the guards, built once for each toolchain, into the user's cache.

mod compile;
mod sources;

use crate::config::toolchain::Toolchain;
use crate::model::error::{Context, Result};
use crate::model::event::{Observer, Stage};
use crate::sandbox::supervisors::Supervisor;
use crate::system::digest::{digest, of_writing};
use crate::system::{env, files};
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// Its libraries, each with a digest of its content.
#[derive(Clone, Hash, Serialize, Deserialize)]
pub struct Runtime(Vec<(PathBuf, u64)>);

/// Which runtime is wanted, and how it may be built.
pub struct Recipe<'a> {
    pub toolchain: &'a Toolchain,
    pub target: &'a str,
    pub is_offline: bool,
    pub observer: &'a dyn Observer,
}

fn cache() -> PathBuf {
    let usual = || {
        dirs::cache_dir()
            .unwrap_or_else(std::env::temp_dir)
            .join("mutagen")
    };
    std::env::var_os(env::build::CACHE).map_or_else(usual, PathBuf::from)
}

impl Runtime {
    pub fn get(recipe: &Recipe, supervisor: &mut Supervisor) -> Result<Runtime> {
        let cache = cache();
        let key = digest((
            &recipe.toolchain.version,
            recipe.target,
            sources::FILES,
            sources::PROFILES,
            compile::RUSTFLAGS,
        ));
        let directory = std::path::absolute(cache.join(format!("runtime-{key:016x}")))
            .cannot("find", &cache)?;
        let index = directory.join("index.json");
        if let Some(runtime) = Runtime::load(&index) {
            return Ok(runtime);
        }

        recipe.observer.stage(Stage::BuildingRuntime);
        let lock =
            fs::create_dir_all(&directory).and_then(|()| File::create(directory.join("lock")));
        let _lock = lock
            .and_then(|lock| lock.lock().map(|()| lock))
            .cannot("write to", &directory)?;
        if let Some(runtime) = Runtime::load(&index) {
            return Ok(runtime);
        }
        let runtime = compile::compile(recipe, &directory, supervisor)?;
        runtime.save(&index)?;
        Ok(runtime)
    }

    fn save(&self, index: &Path) -> Result<()> {
        let text = serde_json::to_vec(&(self, self.stamp())).cannot("write", index)?;
        files::write_atomically(index, text)
    }

    /// `None` if it has not been built, or is damaged.
    fn load(index: &Path) -> Option<Runtime> {
        let (runtime, stamp): (Runtime, u64) =
            serde_json::from_slice(&fs::read(index).ok()?).ok()?;
        (runtime.stamp() == stamp || runtime.is_whole()).then_some(runtime)
    }

    /// Changes when a library is written, so that only then must they all be read.
    fn stamp(&self) -> u64 {
        digest(Vec::from_iter(self.0.iter().map(|it| of_writing(&it.0))))
    }

    fn is_whole(&self) -> bool {
        let is_intact = |(path, expected): &(PathBuf, u64)| {
            fs::read(path).is_ok_and(|bytes| digest(bytes) == *expected)
        };
        self.0.iter().all(is_intact)
    }

    /// The same libraries in another directory. Crates that know nothing of the runtime must find
    /// it where cargo tells rustc to look for the dependencies of dependencies.
    pub fn install(&self, directory: &Path) -> Result<Runtime> {
        let install = |(library, digest): &(PathBuf, u64)| {
            let installed = directory.join(library.file_name().unwrap_or_default());
            files::link_or_copy(library, &installed).map(|()| (installed, *digest))
        };
        self.0
            .iter()
            .map(install)
            .collect::<Result<_>>()
            .map(Runtime)
    }

    /// The arguments that give rustc `mutagen-core` under this name.
    pub fn externs(&self, name: &str) -> impl Iterator<Item = String> {
        let is_core = |path: &Path| {
            path.file_name()
                .is_some_and(|file| file.to_string_lossy().starts_with("libmutagen-"))
        };
        let core = self.0.iter().filter(move |(path, _)| is_core(path));
        core.map(move |(path, _)| format!("--extern={name}={}", path.display()))
    }
}

#[test]
fn a_library_that_was_only_touched_still_serves_and_a_damaged_one_does_not() {
    let scratch = tempfile::tempdir().unwrap();
    let (library, index) = (scratch.path().join("a"), scratch.path().join("index"));
    fs::write(&library, "whole").unwrap();
    let runtime = Runtime(vec![(library.clone(), digest(b"whole".to_vec()))]);
    runtime.save(&index).unwrap();
    for (text, serves) in [("whole", true), ("wrong", false)] {
        fs::write(&library, text).unwrap();
        let file = File::options().write(true).open(&library).unwrap();
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
        assert_eq!(Runtime::load(&index).is_some(), serves, "{text}");
    }
}
