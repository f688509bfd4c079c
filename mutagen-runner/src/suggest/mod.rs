//! Searches for inputs on which undetected mutants differ from the real code, and writes tests.
//!
//! 1. [`plan`] makes [`template`]s: calls with holes, [`from_tests`] and [`from_signatures`].
//! 2. The [`bench`] compiles them into the test binaries, where the [`engine`] fills the holes, in
//!    [`rounds`].
//! 3. [`compose`] makes tests of the fewest cases that detect the most, and [`verify`] runs each.

mod bench;
mod calls;
mod compose;
#[allow(
    dead_code,
    unused_imports,
    reason = "most of it runs only in the project's tests"
)]
mod engine;
mod from_signatures;
mod from_tests;
mod home;
mod names;
mod naming;
mod plan;
mod rounds;
mod survey;
mod template;
mod verify;

use crate::build::candidates::Planting;
use crate::build::plain::Plain;
use crate::build::plan::Style;
use crate::build::setup::Setup;
use crate::config::Config;
use crate::error::{Result, fault};
use crate::event::Observer;
use crate::mutant::{Mutant, MutantId};
use crate::pipeline::planting::{self, Planted};
use crate::pipeline::work::WorkDirectory;
use crate::report::{SuggestedTest, Suggestions, patch};
use crate::sandbox::Site;
use crate::sandbox::supervisors::Supervisors;
use crate::wording::counted;
use bench::Bench;
use engine::protocol::{PRIVATE_PENALTY, SUBJECT, Trouble};
use home::Home;
use plan::Plan;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

/// With fewer inputs than this, a mutant that none told apart has only been tried too little.
const MANY_TRIES: u64 = 1000;

#[derive(Default)]
pub struct Findings {
    pub tests: Vec<Test>,
    /// With the number of inputs that reached each.
    pub possibly_equivalent: BTreeMap<MutantId, u64>,
    pub possible_bugs: Vec<PossibleBug>,
    homes: Vec<Home>,
}

pub struct Test {
    pub suggested: SuggestedTest,
    home: usize,
    /// Indented for its module.
    code: String,
}

/// A call of the public API on which the real code panics or hangs.
pub struct PossibleBug {
    pub what: String,
    pub code: String,
}

/// `config` must plant the `sought` mutants. The search takes `time` at most.
pub fn suggest(
    config: &Config,
    sought: &[Mutant],
    time: Duration,
    supervisors: &Arc<Supervisors>,
    observer: &dyn Observer,
) -> Result<Findings> {
    let (workspace, rights) = (config.workspace, config.rights.clone());
    let selection = planting::select(config)?;
    if selection.overlays.is_empty() {
        return Err(changed());
    }
    let work = WorkDirectory::take(workspace, supervisors, observer)?;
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
        observer.notice("no test and no signature shows how to call this code with plain values");
        return Ok(Findings::default());
    }
    let mut bench = Bench::new(&setup, planted, &plan)?;
    let compiled = rounds::compile(&mut bench, &plan)?;
    let results = rounds::search(&bench, &plan, &compiled, &targets, time)?;
    let drafts = compose::compose(&plan, &results.cases, &targets);
    let tests = verify::verify(&mut bench, &plan, drafts)?;

    let told_apart: BTreeSet<_> = results.cases.iter().flat_map(|it| &it.mutants).collect();
    let tries = results.tries.iter();
    let untold = tries.filter(|(id, tries)| **tries >= MANY_TRIES && !told_apart.contains(id));
    Ok(Findings {
        tests,
        possibly_equivalent: untold
            .map(|(id, tries)| (MutantId(id.clone()), *tries))
            .collect(),
        possible_bugs: possible_bugs(&plan, &results.troubles),
        homes: plan.homes,
    })
}

fn changed() -> crate::error::Error {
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
        let count = counted(count, "mutant");
        observer.notice(&format!(
            "leaving out {count}, whose code has changed or has no guard"
        ));
    }
    Ok(entries.iter().map(|(it, _)| it.mutant.clone()).collect())
}

/// A panic in a test's own code only says that the input is not one that the test would give.
fn possible_bugs(plan: &Plan, troubles: &[Trouble]) -> Vec<PossibleBug> {
    let mut shortest = BTreeMap::<_, PossibleBug>::new();
    for Trouble {
        template,
        input,
        panic,
    } in troubles
    {
        let template = &plan.templates[*template as usize].template;
        let (key, what) = match panic {
            _ if template.rank >= PRIVATE_PENALTY => continue,
            None => (template.name.clone(), "this seems not to end.".to_owned()),
            Some(panic) if plan.is_in_product(&panic.file, panic.line as usize) => {
                let place = format!("{}:{}", panic.file, panic.line);
                let message = panic.message.lines().next().unwrap_or_default();
                (place.clone(), format!("this panics at {place}: {message}"))
            }
            Some(_) => continue,
        };
        let code = template.written(input, &format!("{SUBJECT};"));
        if shortest
            .get(&key)
            .is_none_or(|it| code.len() < it.code.len())
        {
            shortest.insert(key, PossibleBug { what, code });
        }
    }
    shortest.into_values().collect()
}

impl Findings {
    pub fn detected(&self) -> BTreeSet<&MutantId> {
        self.tests
            .iter()
            .flat_map(|it| &it.suggested.mutants)
            .collect()
    }

    /// What earlier searches found stays, unless these findings supersede it.
    pub fn add_to(&self, suggestions: &mut Suggestions, sought: &[Mutant]) {
        let detected = self.detected();
        let Suggestions {
            tests,
            possibly_equivalent,
        } = suggestions;
        tests.retain(|test| !test.mutants.iter().all(|it| detected.contains(it)));
        tests.extend(self.tests.iter().map(|it| it.suggested.clone()));
        possibly_equivalent.retain(|id, _| sought.iter().all(|it| it.id != *id));
        possibly_equivalent.extend(self.possibly_equivalent.clone());
        possibly_equivalent.retain(|id, _| !tests.iter().any(|it| it.mutants.contains(id)));
    }

    /// `prefix` is the workspace's path in its repository.
    pub fn patch(&self, prefix: &str) -> String {
        let mut by_file = BTreeMap::<_, BTreeMap<_, Vec<&str>>>::new();
        for Test { home, code, .. } in &self.tests {
            let homes = by_file.entry(&self.homes[*home].file).or_default();
            homes
                .entry((self.homes[*home].end, *home))
                .or_default()
                .push(code);
        }
        let mut whole = String::new();
        for (file, homes) in by_file {
            let first = homes.keys().next().expect("it has a test").1;
            let old = &self.homes[first].text;
            let add = |text: String, (&(_, home), tests): (&(usize, usize), &Vec<&str>)| {
                self.homes[home].with_tests(&text, tests)
            };
            // From the end, so that the places before stay where they are.
            let new = homes.iter().rev().fold(old.clone(), add);
            whole += &patch::between(old, &new, file, prefix);
        }
        whole
    }
}
