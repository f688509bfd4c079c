//! Turns the calls that cargo would have made into suites that run in the copy.

use super::{Builder, Built, DEBUG_INFORMATION, digest, doctests};
use crate::error::{Context, Result};
use crate::judge::suite::{Kind, Suite, TestArguments};
use crate::progress::Progress;
use crate::sandbox::warden::Launch;
use crate::sandbox::{os, tree};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

impl Builder<'_> {
    /// Tests find the package's programs beside their own directory, so they must run from beside the mutated ones.
    pub(super) fn relocate_tests(&self, built: &mut Built) -> Result<()> {
        let (from, to) = (self.build_directory(), self.target_directory());
        for test in built.tests.iter_mut().filter(|_| from != to) {
            let original = test.directory.join(&test.words[0]);
            let Some(moved) = original
                .strip_prefix(&from)
                .ok()
                .filter(|_| !original.starts_with(&to))
                .map(|rest| to.join(rest))
            else {
                continue;
            };
            let link = || {
                fs::hard_link(&original, &moved).or_else(|_| fs::copy(&original, &moved).map(drop))
            };
            fs::create_dir_all(moved.with_file_name(""))
                .and_then(|()| tree::remove(&moved))
                .and_then(|()| link())
                .cannot("write", &moved)?;
            test.words[0] = moved.into();
        }
        Ok(())
    }

    /// The test binaries, or the user's command.
    pub fn suites(&self, built: &Built, arguments: &[String]) -> Result<Vec<Suite>> {
        if let Some(line) = self.job.test_command {
            let directory = env::current_dir()
                .and_then(fs::canonicalize)
                .ok()
                .filter(|here| here.starts_with(&self.plan.workspace));
            let mut launch = Launch {
                directory: self.in_copy(directory.as_ref().unwrap_or(&self.plan.workspace)),
                ..Launch::default()
            };
            launch.add(os::shell(line));
            // They are the shell's `$@`.
            launch.add(
                ["sh"]
                    .iter()
                    .map(|name| name.to_string())
                    .chain(arguments.iter().cloned())
                    .filter(|_| cfg!(unix)),
            );
            self.wrap(&mut launch)?;
            ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"]
                .iter()
                .for_each(|name| launch.set(name, self.target_directory()));
            launch.set("PWD", launch.directory.clone());
            return Ok(vec![Suite {
                name: format!("`{line}`"),
                launch,
                kind: Kind::Whole,
            }]);
        }
        let suite = |test: &Launch| {
            let stem = Path::new(&test.words[0])
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy();
            let unit = built.units.iter().find(|(_, _, unit)| unit.stem == stem);
            let source = unit.and_then(|(_, target, _)| {
                target
                    .src_path
                    .strip_prefix(&self.job.workspace.metadata.workspace_root)
                    .ok()
            });
            let kind = if unit.is_none_or(|(_, _, unit)| unit.is_libtest) {
                Kind::Libtest
            } else {
                Kind::Whole
            };
            let mut launch = self.runner_for(test, built);
            launch.add(&test.words);
            launch.add(arguments.iter().filter(|_| kind == Kind::Whole));
            Suite {
                name: source.map_or(stem.to_string(), |source| {
                    source.as_str().replace('\\', "/")
                }),
                launch,
                kind,
            }
        };
        Ok(built.tests.iter().map(suite).collect())
    }

    /// `sources` is a digest of the workspace, any file of which may hold a doctest.
    pub fn doctests(
        &mut self,
        built: &Built,
        arguments: &TestArguments,
        sources: u64,
        progress: &dyn Progress,
    ) -> Result<Vec<Suite>> {
        let mut suites = Vec::new();
        for call in built
            .rustdocs
            .iter()
            .filter(|_| self.job.test_command.is_none())
        {
            let after = |flag: &str| {
                call.words
                    .iter()
                    .skip_while(|word| *word != flag)
                    .nth(1)
                    .cloned()
                    .unwrap_or_default()
            };
            progress.stage(
                &format!(
                    "Building the doctests of {}",
                    after("--crate-name").display()
                ),
                None,
            );
            let runner = self.runner_for(
                &Launch {
                    directory: after("--test-run-directory").into(),
                    ..call.clone()
                },
                built,
            );
            let mut rustdoc = Launch {
                words: vec![self.rustdoc.clone().into()],
                directory: call.directory.clone(),
                ..runner.clone()
            };
            rustdoc.add(&call.words);
            let choosing = arguments
                .all()
                .filter(|argument| !argument.contains("capture") && *argument != "--show-output");
            rustdoc.add(choosing.map(|argument| format!("--test-args={argument}")));
            let directory = self.job.work.join("doctests").join(after("--crate-name"));
            let stamp = digest((&rustdoc.words, built.stamp, sources));
            suites.extend(doctests::compile(
                rustdoc,
                &runner,
                &directory,
                stamp,
                &mut self.warden,
            )?);
        }
        Ok(suites)
    }

    /// The user's target runner, with what cargo set for this call, pointed into the copy.
    fn runner_for(&self, call: &Launch, built: &Built) -> Launch {
        let only_for_building = [
            "CARGO_TARGET_DIR",
            "CARGO_BUILD_BUILD_DIR",
            "RUSTDOC",
            DEBUG_INFORMATION,
            &self.runner_variable(),
        ]
        .map(OsString::from);
        let is_cargos = |(name, value): &&(OsString, Option<OsString>)| {
            env::var_os(name) != *value && !only_for_building.contains(name)
        };
        let moved = |(name, value): &(OsString, Option<OsString>)| {
            (
                name.clone(),
                value
                    .as_ref()
                    .map(|value| self.in_copy(value.as_ref()).into()),
            )
        };
        let mut launch = Launch {
            words: self.runner.clone(),
            variables: call.variables.iter().filter(is_cargos).map(moved).collect(),
            directory: self.in_copy(&call.directory),
        };
        launch.set("PWD", launch.directory.clone());
        // Cargo adds a build script's libraries only if they are below the target directory.
        let linked = built
            .linked
            .iter()
            .filter(|path| path.starts_with(self.build_directory()))
            .cloned();
        let usual = call
            .variables
            .iter()
            .filter(|(name, _)| name == os::LIBRARY_PATH)
            .flat_map(|(_, paths)| paths);
        if let Ok(paths) = env::join_paths(linked.chain(usual.flat_map(env::split_paths))) {
            launch.set(os::LIBRARY_PATH, paths);
        }
        launch
    }

    /// Leaves alone anything that is not a path among the workspace's own files.
    fn in_copy(&self, path: &Path) -> PathBuf {
        let metadata = &self.job.workspace.metadata;
        let is_built = [
            self.job.work,
            metadata.target_directory.as_std_path(),
            &self.build_directory(),
        ]
        .iter()
        .any(|built| path.starts_with(built));
        let rest = [&self.plan.workspace, metadata.workspace_root.as_std_path()]
            .iter()
            .find_map(|root| path.strip_prefix(root).ok());
        rest.filter(|_| !is_built).map_or(path.to_owned(), |rest| {
            self.plan
                .test_root
                .components()
                .chain(rest.components())
                .collect()
        })
    }
}
