//! Runs the project's tests as the user would, with no mutant and no guard, to learn whether a
//! failure is the project's or mutagen's.

use super::setup::Setup;
use crate::model::error::{Error, Result, fault};
use crate::model::event::Stage;
use crate::sandbox::job::BLESSINGS;
use crate::sandbox::protocol::{Confinement, Request};
use crate::system::process::{Ending, Launch};
use std::sync::Mutex;

pub struct Plain<'a> {
    setup: &'a Setup<'a>,
    passes: Mutex<Option<bool>>,
}

impl<'a> Plain<'a> {
    pub fn new(setup: &'a Setup<'a>) -> Self {
        Plain {
            setup,
            passes: Mutex::default(),
        }
    }

    pub fn passes(&self) -> Result<bool> {
        let passes = &mut *self.passes.lock().unwrap();
        if passes.is_none() {
            let config = self.setup.config;
            let launch = match &config.test_command {
                Some(line) => {
                    super::suites::shell(line, &self.setup.here, &config.args.test_arguments)
                }
                None => {
                    let mut cargo = self.cargo_test();
                    cargo.add(["--"]);
                    cargo.add(&config.args.test_arguments);
                    cargo
                }
            };
            *passes = Some(self.run(launch)?);
        }
        Ok(*passes == Some(true))
    }

    pub fn builds(&self) -> Result<bool> {
        let mut cargo = self.cargo_test();
        // Cargo takes only one of the two.
        cargo.add((!self.setup.config.args.cargo.targets.doc).then_some("--no-run"));
        self.run(cargo)
    }

    /// Makes a broken project a fault of mutagen's, if `is_sound` finds nothing wrong with it.
    pub fn blame(&self, error: Error, is_sound: fn(&Self) -> Result<bool>) -> Error {
        let Error::BrokenProject(failure) = &error else {
            return error;
        };
        match is_sound(self) {
            Ok(true) => {
                fault!("plain `cargo test` works, so mutagen is the cause of this: {failure}")
            }
            Ok(false) => error,
            Err(other) => other,
        }
    }

    fn cargo_test(&self) -> Launch {
        let config = self.setup.config;
        let mut cargo = self.setup.cargo("test", &config.testing);
        cargo.add([config.args.cargo.common(), config.args.cargo.targets()].concat());
        // The copy of a change's base has its own, whatever the user's settings say.
        let metadata = &config.workspace.metadata;
        cargo.add([format!("--target-dir={}", metadata.target_directory)]);
        let build = metadata
            .build_directory
            .iter()
            .map(|it| toml::Value::from(it.as_str()));
        cargo.add(build.map(|it| format!("--config=build.build-dir={it}")));
        cargo
    }

    fn run(&self, mut launch: Launch) -> Result<bool> {
        BLESSINGS.iter().for_each(|name| launch.unset(name));
        let site = self.setup.site;
        site.observer.stage(Stage::CheckingPlainly);
        site.observer.detail(&format!("running {launch}"));
        let mut supervisor = site.supervisors.start(&Confinement::Anywhere)?;
        let reply = supervisor.run(Request {
            launch,
            ..Request::default()
        })?;
        site.observer.detail(&reply.output);
        Ok(reply.ending == Ending::Passed)
    }
}
