//! Searches for inputs on which undetected mutants differ from the real code, and writes tests.
//!
//! 1. [`survey`] reads the package. [`plan`] makes [`template`]s, which are calls with holes,
//!    [`from_tests`] and [`from_signatures`], and keeps those that come nearest to the mutants.
//!    For a type with state they are the parts of [`sequences`].
//! 2. [`drafts`] writes each as a function, and the [`draft_build`] compiles them into the test
//!    binaries. There the [`engine`] fills the holes, in [`rounds`].
//! 3. [`compose`] makes tests of the fewest cases that detect the most, and [`naming`] says what
//!    each shows. [`verify`] runs each, once the project's [`lints`] have nothing to say of it.
//!
//! Every process is sealed: it ends at its first attempt to do harm. [`conduct`] says what that is.

mod arguments;
mod compose;
mod conduct;
mod draft_build;
mod drafts;
#[allow(
    dead_code,
    unused_imports,
    reason = "most of it runs only in the project's tests"
)]
mod engine;
mod findings;
mod from_signatures;
mod from_tests;
mod generics;
mod home;
mod lints;
mod literals;
mod makers;
mod naming;
mod plan;
mod rounds;
mod sequences;
mod survey;
mod template;
mod verify;
mod vocabulary;

pub use findings::{Findings, PossibleBug};

use crate::build::candidates::Planting;
use crate::build::plain::Plain;
use crate::build::plan::Style;
use crate::build::setup::Setup;
use crate::config::Config;
use crate::model::error::{Result, fault};
use crate::model::event::{Notice, Observer};
use crate::model::mutant::Mutant;
use crate::pipeline::log::Log;
use crate::pipeline::planting::{self, Planted};
use crate::pipeline::work::WorkDirectory;
use crate::sandbox::Site;
use crate::sandbox::supervisors::Supervisors;
use draft_build::DraftBuild;
use plan::Plan;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

const LOG_FILE: &str = "suggest-log.txt";

/// `config` must plant the `sought` mutants. The search takes `time` at most.
pub fn suggest(
    config: &Config,
    sought: &[Mutant],
    time: Duration,
    supervisors: &Arc<Supervisors>,
    observer: &dyn Observer,
) -> Result<Findings> {
    if !cfg!(target_os = "linux") {
        return Err(unobservable());
    }
    let (workspace, rights) = (config.workspace, config.rights.clone());
    let selection = planting::select(config)?;
    if selection.overlays.is_empty() {
        return Err(changed());
    }
    let work = WorkDirectory::take(workspace, supervisors, observer)?;
    let observer = &Log::create(&workspace.home().join(LOG_FILE), observer)?;
    let isolation = config.isolation;
    let site = Site::new(
        &workspace.root,
        &work.path,
        rights,
        isolation,
        supervisors,
        observer,
    )?;
    let setup = Setup::new(config, &site)?;
    let planted = planting::plant(&setup, &Plain::new(&setup), selection, Style::Quick)?;
    let targets = guarded(sought, &planted, observer)?;

    let plan = Plan::new(config, &planted, &targets)?;
    if plan.templates.is_empty() {
        observer.notice(&Notice::NoCalls);
        return Ok(Findings::default());
    }
    let mut build = DraftBuild::new(&setup, planted, &plan)?;
    let compiled = drafts::compile(&mut build, &plan)?;
    let results = rounds::search(&build, &plan, &compiled, &targets, time)?;
    let composer = compose::Composer::new(&plan, &results);
    let verified = verify::verify(&mut build, &plan, composer)?;
    Ok(Findings::new(plan, &results, verified))
}

fn unobservable() -> crate::model::error::Error {
    fault!(
        "cannot search here: the search calls your code with inputs that nobody chose, and this \
         system cannot show which calls write files, start programs or use the network. That needs \
         Linux with seccomp's user notifications"
    )
}

fn changed() -> crate::model::error::Error {
    fault!("the code has changed since the last run. Run `cargo mutagen` again")
}

/// The sought mutants as they now stand, without those that no guard can switch on.
fn guarded(sought: &[Mutant], planted: &Planted, observer: &dyn Observer) -> Result<Vec<Mutant>> {
    let ids: BTreeSet<_> = sought.iter().map(|it| (&it.id, it.twins)).collect();
    let mut entries = Vec::from_iter(&planted.candidates.entries);
    entries.retain(|(it, _)| ids.contains(&(&it.mutant.id, it.mutant.twins)));
    if entries.is_empty() {
        return Err(changed());
    }
    entries.retain(|(_, planting)| *planting == Planting::Guarded);
    if let count @ 1.. = sought.len().saturating_sub(entries.len()) {
        observer.notice(&Notice::NotSearched { mutants: count });
    }
    Ok(entries.iter().map(|(it, _)| it.mutant.clone()).collect())
}
