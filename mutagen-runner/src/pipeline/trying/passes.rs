//! The suites that have passed with no mutant. While all that one depended on is the same, a mutant
//! that fails it needs no second build.

use crate::build::setup::Setup;
use crate::evidence::present::Present;
use crate::evidence::{Reuse, Store};
use crate::judge::Activation;
use crate::judge::facts::Fact;
use crate::judge::plainly::Run;
use crate::judge::suite::Suite;
use crate::model::error::Result;
use std::collections::HashMap;

/// Apart from the evidence of runs, whose recordings have the same names and come from other builds.
pub struct Passes(Store, Reuse);

impl Passes {
    pub fn open(setup: &Setup) -> Result<Passes> {
        let reuse = setup.config.reuse;
        let store = Store::open(&setup.site.work.join("passes"), reuse)?;
        Ok(Passes(store, reuse))
    }

    /// Those that still hold, by their names.
    pub fn recall(&self, present: &Present) -> HashMap<String, Run> {
        let recalled = (self.0).recall(Activation::Build, self.1, |it| present.change(it));
        let recordings = recalled.facts.recordings.into_iter();
        recordings.map(|(name, it)| (name, it.into())).collect()
    }

    /// `suite` is any of those that the run is made of.
    pub fn keep(&self, present: &Present, suite: &Suite, name: &str, run: &Run) -> Result<()> {
        let Some((recording, trace)) = run.as_pass() else {
            return Ok(());
        };
        let fact = Fact::Recording(name.to_owned(), recording);
        present.keep(&self.0, Activation::Build, suite, &fact, &trace)
    }

    pub fn finish(self) -> Result<()> {
        self.0.finish()
    }
}
