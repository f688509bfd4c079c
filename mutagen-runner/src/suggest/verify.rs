//! Compiles each test as it will be given, and runs it with the real code and with its mutants.

use super::compose::{Composer, Sketch};
use super::conduct::Objection;
use super::draft_build::{DraftBuild, Item, Run};
use super::findings::Test;
use super::lints::remedies;
use super::plan::Plan;
use crate::judge::executor::Mode;
use crate::model::error::Result;
use crate::model::event::Stage;
use crate::model::mutant::MutantId;
use crate::report::SuggestedTest;
use crate::sandbox::job::Job;
use crate::system::process::Ending;
use std::collections::{BTreeMap, BTreeSet};

/// Each is a process of its own, so a hash map's order differs among them. The first has none of
/// the user's variables, so that no test pins one.
const CLEAN_RUNS: usize = 5;
const MOST_BUILDS: usize = 8;
/// After so many builds, no other case is tried in place of one that was lost.
const LAST_NEW_START: usize = 3;

#[derive(Default)]
pub struct Verified {
    pub tests: Vec<Test>,
    /// Why each mutant that was told apart has no test.
    pub lost: BTreeMap<MutantId, String>,
    pub is_unlinted: bool,
}

/// A sketch that fails is repaired if it can be. If not, another case is tried for its mutants.
pub fn verify(build: &mut DraftBuild, plan: &Plan, mut composer: Composer) -> Result<Verified> {
    let (mut tests, mut taken) = (Vec::<Test>::new(), vec![BTreeSet::new(); plan.homes.len()]);
    let (mut sketches, mut lost) = (Vec::<Sketch>::new(), composer.withheld.clone());
    let mut is_unlinted = false;
    let covered = |tests: &[Test]| {
        BTreeSet::from_iter(tests.iter().flat_map(|it| it.suggested.mutants.clone()))
    };
    let (observer, root) = (
        build.setup.site.observer,
        &build.setup.config.workspace.root,
    );
    for turn in 0..MOST_BUILDS {
        if turn <= LAST_NEW_START {
            let mut settled = covered(&tests);
            settled.extend(sketches.iter().flat_map(Sketch::mutants).cloned());
            sketches.extend(composer.compose(settled));
        }
        if sketches.is_empty() {
            break;
        }
        observer.stage(Stage::Verifying {
            tests: sketches.len(),
        });
        let mut reserved = taken.clone();
        let write = |sketch: &Sketch| {
            let (name, code) = sketch.written(plan, &mut reserved[sketch.home]);
            let (home, code) = (sketch.home, plan.homes[sketch.home].format(&code, root));
            (name, Item { home, code })
        };
        let (names, items): (Vec<_>, Vec<_>) = sketches.iter().map(write).unzip();
        let rejected = build.build(&items)?;
        // A crate with an error in it has none of its tests.
        let suite_of = |item: &Item| &plan.homes[item.home].suite;
        let unbuilt: BTreeSet<_> = rejected.keys().map(|it| suite_of(&items[*it])).collect();

        let is_built = |it: &usize| !unbuilt.contains(suite_of(&items[*it]));
        let built = Vec::from_iter((0..items.len()).filter(is_built));
        let mut lints = BTreeMap::new();
        if !built.is_empty() && !is_unlinted {
            let all = build.lint(&Vec::from_iter(built.iter().map(|it| &items[*it])))?;
            is_unlinted = all.is_none();
            lints.extend(built.into_iter().zip(all.unwrap_or_default()));
        }

        let (mut job, mut again) = (build.job(0)?, Vec::new());
        // A binary's first start finds its libraries by another way than the later ones do.
        for home in BTreeSet::from_iter(items.iter().map(|it| it.home)) {
            build.usual_contacts(&mut job, home)?;
        }
        // The search cannot try a mutant that crashes with other inputs, so like tests try it here.
        let mut claimed = BTreeMap::<_, BTreeSet<_>>::new();
        for sketch in &sketches {
            claimed
                .entry(sketch.claim())
                .or_default()
                .extend(sketch.mutants());
        }
        for (index, sketch) in sketches.iter().enumerate() {
            let (name, item) = (&names[index], &items[index]);
            let known = covered(&tests);
            if sketch.mutants().iter().all(|it| known.contains(it)) {
                continue;
            }
            let reason = if let Some(error) = rejected.get(&index) {
                again.extend(sketch.repaired(Some(error)));
                format!("does not compile: {error}")
            } else if unbuilt.contains(suite_of(item)) {
                again.push(sketch.clone());
                "is in a crate with another that does not compile".to_owned()
            } else if let Some(lints @ [first, ..]) = lints.get(&index).map(Vec::as_slice) {
                observer.detail(&format!("`{}` objects to this:\n{}", first.name, item.code));
                taken[sketch.home].insert(name.clone());
                again.extend(sketch.reworded(name, remedies(&item.code, lints)));
                match first.name.as_str() {
                    "E0453" => "draws a lint that the project forbids".to_owned(),
                    name => format!("draws the lint `{name}`"),
                }
            } else {
                match detected(build, &mut job, sketch.home, name, &claimed[sketch.claim()])? {
                    Ok(mutants) if !sketch.is_served_by(&mutants) && sketch.has_spare() => {
                        again.extend(sketch.repaired(None));
                        "passes with the mutant too".to_owned()
                    }
                    Ok(mutants) => {
                        taken[sketch.home].insert(name.clone());
                        tests.extend((!mutants.is_empty()).then(|| test(item, mutants, plan)));
                        "passes with the mutant too, or does harm with it".to_owned()
                    }
                    Err(objection) => {
                        let what = objection.map_or("fails".into(), |it| it.to_string());
                        observer
                            .detail(&format!("with the real code, this {what}:\n{}", item.code));
                        again.extend(sketch.repaired(None));
                        format!("{what} with the real code")
                    }
                }
            };
            lost.extend(
                sketch
                    .mutants()
                    .into_iter()
                    .map(|id| (id.clone(), reason.clone())),
            );
        }
        sketches = again;
    }
    let covered = covered(&tests);
    lost.retain(|id, _| !covered.contains(id));
    Ok(Verified {
        tests,
        lost,
        is_unlinted,
    })
}

/// The `sought` mutants with which it fails, unless with none it ever fails or draws an objection.
fn detected(
    build: &DraftBuild,
    job: &mut Job,
    home: usize,
    test: &str,
    sought: &BTreeSet<&MutantId>,
) -> Result<Result<Vec<MutantId>, Option<Objection>>> {
    let (grounds, usual) = (build.grounds(job), build.usual_contacts(job, home)?);
    let mut run = |mode, has_variables| {
        let run = Run {
            home,
            test,
            mode,
            clock: build.setup.config.options.timeout,
            orders: None,
            has_variables,
        };
        build.run(job, run)
    };
    for turn in 0..CLEAN_RUNS {
        let (ending, contacts) = run(Mode::Control, turn > 0)?;
        let harm = grounds.harm(contacts.as_ref());
        let objection = harm.or_else(|| grounds.dependence(&contacts?, &usual));
        if objection.is_some() || ending != Ending::Passed {
            return Ok(Err(objection));
        }
    }
    let mut mutants = Vec::new();
    for &id in sought {
        // It is no merit of the test if the seal ends it.
        let (ending, contacts) = run(Mode::Trial(id), true)?;
        if ending != Ending::Passed && grounds.harm(contacts.as_ref()).is_none() {
            mutants.push(id.clone());
        }
    }
    Ok(Ok(mutants))
}

fn test(Item { home, code }: &Item, mutants: Vec<MutantId>, plan: &Plan) -> Test {
    let indentation = &code[..code.len() - code.trim_start().len()];
    let lines = code
        .lines()
        .map(|it| it.strip_prefix(indentation).unwrap_or(it));
    Test {
        suggested: SuggestedTest {
            file: plan.homes[*home].file.clone(),
            code: Vec::from_iter(lines).join("\n"),
            mutants,
        },
        home: *home,
        code: code.clone(),
    }
}
