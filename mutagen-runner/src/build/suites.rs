//! Turns the calls that cargo would have made into suites that run in the sandbox.

use super::argfile::{self, values};
use super::plan::Unit;
use super::tools::Tool;
use super::wrapper::Caller;
use super::{Builder, Built, DEBUG_INFORMATION, doctests};
use crate::config::workspace;
use crate::judge::suite::{Kind, Origin, Suite};
use crate::model::error::Result;
use crate::model::event::Stage;
use crate::sandbox::os;
use crate::sandbox::snapshot::Snapshot;
use crate::system::digest::{digest, of_content};
use crate::system::files;
use crate::system::process::Launch;
use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A line of shell, whose `$@` is the arguments.
pub fn shell(line: &str, directory: &Path, arguments: &[String]) -> Launch {
    let program = os::SHELL[0];
    let mut launch = Launch::new(program, directory);
    launch.add(os::SHELL[1..].iter().chain([&line]));
    if cfg!(unix) {
        launch.add([program]);
        launch.add(arguments);
    }
    launch.set("PWD", directory);
    launch
}

impl Builder<'_> {
    /// Tests find the package's programs beside their own directory, so they must run from beside
    /// the mutated ones.
    pub(super) fn relocate_tests(&self, built: &mut Built) -> Result<()> {
        let (from, to) = (self.build_directory(), self.target_directory());
        for test in &mut built.tests {
            let original = test.directory.join(&test.words[0]);
            let rest = original
                .strip_prefix(&from)
                .ok()
                .filter(|_| !original.starts_with(&to));
            let moved = rest.map_or(original.clone(), |rest| to.join(rest));
            files::link_or_copy(&original, &moved)?;
            test.words[0] = moved.into();
        }
        Ok(())
    }

    /// The test binaries, or the user's command.
    pub fn suites(&self, built: &Built) -> Vec<Suite> {
        match &self.setup.config.test_command {
            Some(line) => vec![self.command_suite(line)],
            None => built
                .tests
                .iter()
                .filter_map(|call| self.binary_suite(call, built))
                .collect(),
        }
    }

    fn command_suite(&self, line: &str) -> Suite {
        let paths = &self.plan.paths;
        let directory = files::joined(
            &paths.tested,
            &paths.inside(&self.setup.here).unwrap_or_default(),
        );
        let mut launch = shell(line, &directory, &self.setup.config.args.test_arguments);
        self.wrap(&mut launch);
        launch.set("CARGO_BUILD_BUILD_DIR", self.target_directory());
        Suite {
            name: format!("`{line}`"),
            launch,
            kind: Kind::Whole,
            program: None,
            files: None,
            origin: Origin::Unknown,
        }
    }

    fn binary_suite(&self, call: &Launch, built: &Built) -> Option<Suite> {
        let program = PathBuf::from(&call.words[0]);
        let stem = program.file_stem().unwrap_or_default().to_string_lossy();
        let unit = built.units.iter().find(|(_, _, unit)| unit.stem == stem);
        let roots = [&self.plan.paths.tested, &self.plan.paths.spelled];
        let source = unit.and_then(|(_, target, _)| {
            roots
                .iter()
                .find_map(|root| target.src_path.strip_prefix(root).ok())
        });
        let kind = match unit {
            Some((_, _, unit)) if !unit.is_libtest => Kind::Whole,
            _ => Kind::Libtest,
        };
        let mut launch = self.runner_for(call, built);
        launch.add(&call.words);
        if kind == Kind::Whole {
            launch.add(&self.setup.config.args.test_arguments);
        }
        Some(Suite {
            name: source.map_or(stem.to_string(), |source| {
                source.as_str().replace('\\', "/")
            }),
            files: Some(self.reach_of(&call.directory)?),
            launch,
            kind,
            origin: Origin::Crate(stem.to_string()),
            program: Some(program),
        })
    }

    /// The mutated files that the package in this directory can reach, if its tests judge.
    fn reach_of(&self, directory: &Path) -> Option<Arc<BTreeSet<String>>> {
        let paths = &self.plan.paths;
        let real = paths
            .inside(directory)
            .map_or(directory.to_owned(), |inside| paths.real.join(inside));
        let real = files::canonical(real).ok()?;
        let package = self
            .packages
            .built
            .iter()
            .find(|package| workspace::directory(package) == real)?;
        self.packages.judging.get(&package.id).cloned()
    }

    pub fn doctests(&mut self, built: &Built, snapshot: &Snapshot) -> Result<Vec<Suite>> {
        let setup = self.setup;
        let mut suites = Vec::new();
        for call in built
            .rustdocs
            .iter()
            .filter(|_| setup.config.test_command.is_none())
        {
            let mut arguments = argfile::expand(&call.words)?;
            let after = |flag| {
                values(&arguments, flag)
                    .next()
                    .unwrap_or_default()
                    .to_owned()
            };
            let (name, directory) = (
                after("--crate-name"),
                PathBuf::from(after("--test-run-directory")),
            );
            let Some(files) = self.reach_of(&directory) else {
                continue;
            };
            let runner = self.runner_for(
                &Launch {
                    directory,
                    ..call.clone()
                },
                built,
            );

            let choosing = setup.config.options.arguments.all();
            let showing = ["--nocapture", "--no-capture", "--show-output"];
            let choosing = choosing.filter(|argument| !showing.contains(&argument.as_str()));
            arguments.extend(choosing.map(|argument| format!("--test-args={argument}")));
            let mut rustdoc = Launch {
                words: vec![setup.rustdoc.clone().into()],
                directory: snapshot.root().to_owned(),
                ..runner.clone()
            };
            rustdoc.set("TMPDIR", self.scratch.path());
            self.watch(&mut rustdoc);
            let is_library = |unit: &&Unit| {
                values(&arguments, "--extern")
                    .any(|it| it.starts_with(&format!("{name}=")) && it.contains(&unit.stem))
            };
            let library = built.units.iter().map(|(_, _, unit)| unit).find(is_library);
            let origin = library.map_or(Origin::Unknown, |library| Origin::Doctests {
                name: name.clone(),
                library: library.stem.clone(),
                files: doctests::named_files(library, snapshot).into(),
            });
            let inputs = match &origin {
                Origin::Doctests { files, .. } => digest(Vec::from_iter(
                    files
                        .iter()
                        .map(|it| (it, of_content(&snapshot.root().join(it)))),
                )),
                _ => snapshot.stamp(),
            };
            let compilation = doctests::Compilation {
                setup,
                rustdoc,
                stamp: digest((&arguments, &built.stamps, inputs)),
                directory: self
                    .sandbox
                    .work
                    .join(if self.is_confined() {
                        "edited-doctests"
                    } else {
                        "doctests"
                    })
                    .join(&name),
                arguments,
            };
            if !self.is_confined() {
                setup
                    .site
                    .observer
                    .stage(Stage::BuildingDoctests { of: &name });
            }
            let doctests = compilation.run(&mut self.supervisor)?;
            suites.extend(
                doctests
                    .iter()
                    .map(|doctest| doctest.suite(&runner, files.clone(), origin.clone())),
            );
        }
        Ok(suites)
    }

    /// The user's target runner, with what cargo set for this call, pointed into the sandbox.
    fn runner_for(&self, call: &Launch, built: &Built) -> Launch {
        let (setup, paths) = (self.setup, &self.plan.paths);
        let runner_variable = setup.runner_variable();
        let only_for_building = [
            "CARGO_TARGET_DIR",
            "CARGO_BUILD_BUILD_DIR",
            "RUSTDOC",
            "RUSTC_WORKSPACE_WRAPPER",
            DEBUG_INFORMATION,
            crate::system::env::LOG,
            crate::system::env::MUTANT,
            &runner_variable,
        ];
        let mut launch = Launch {
            words: setup.runner.clone(),
            variables: Vec::new(),
            directory: paths.for_tests(call.directory.as_ref()).into(),
        };
        for (name, value) in call
            .variables
            .iter()
            .filter(|(name, _)| !only_for_building.iter().any(|own| name == own))
        {
            let moved = value.as_deref().map(|value| paths.for_tests(value));
            if moved != env::var_os(name) {
                launch.variables.push((name.clone(), moved));
            }
        }
        launch.set("PWD", launch.directory.clone());

        // A test's own cargo builds the mutated crates, and only where it may write.
        launch.set(
            "RUSTC_WRAPPER",
            setup.tools.path(Tool::Wrapper(Caller::Test)),
        );
        if setup.config.workspace.metadata.target_directory != paths.spelled.join("target")
            || env::var_os("CARGO_TARGET_DIR").is_some()
        {
            launch.set("CARGO_TARGET_DIR", paths.tested.join("target"));
        }

        // Cargo adds a build script's libraries only if they are below the target directory.
        let linked = built
            .linked
            .iter()
            .filter(|path| path.starts_with(self.build_directory()));
        let usual = call
            .variables
            .iter()
            .filter(|(name, _)| name.eq_ignore_ascii_case(os::LIBRARY_PATH));
        let usual = usual
            .filter_map(|(_, paths)| paths.as_ref())
            .flat_map(env::split_paths::<OsString>);
        if let Ok(paths) = env::join_paths(linked.cloned().chain(usual)) {
            launch.set(os::LIBRARY_PATH, paths);
        }
        launch
    }
}
