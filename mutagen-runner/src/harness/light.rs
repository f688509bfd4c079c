//! `harness!()`: judges the mutants in this test binary with its other tests. It builds nothing.

use super::registry::Registry;
use super::summary::Summary;
use super::{Harness, Judgement, say};
use crate::accepted::Accepted;
use crate::judge::facts::Facts;
use crate::judge::options::Options;
use crate::judge::suite::{Kind, Origin, Suite, TestArguments};
use crate::judge::{self, Activation, Client, Effort, Task};
use crate::model::error::{Context, Error, Result, fault};
use crate::model::event::{Event, Observer};
use crate::model::listing::Subject;
use crate::model::mutant::Mutant;
use crate::model::verdict::{Cause, Status, Verdict};
use crate::report::{MutantResult, Report, RunInfo, terminal};
use crate::sandbox::isolation::{Isolation, Products};
use crate::sandbox::job::SandboxExecutor;
use crate::sandbox::snapshot::Snapshot;
use crate::sandbox::supervisors::Supervisors;
use crate::sandbox::{Rights, Sandbox, Site};
use crate::system::files;
use crate::system::process::Launch;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// The name of the test that [`harness!`](crate::harness) adds.
const TEST_NAME: &str = "mutagen_harness";

/// What to say in place of advice that names a setting.
pub const NO_SETTINGS: &str = "`harness!()` reads no settings. `harness!(full)` does, and builds the tests for their isolation";

pub fn judge(harness: &Harness) -> Result<Judgement> {
    let package = canonical(Path::new(harness.package))?;
    let root = workspace_root(&package, harness.file);
    let Registry {
        sources,
        subjects,
        functions,
    } = Registry::read(root)?;
    let mut accepted = Accepted::load(root)?;
    let mutants: Vec<_> = subjects.iter().map(|it| it.mutant.clone()).collect();
    accepted.follow(&mutants, &sources, root);
    accepted.waive_detected_elsewhere();
    let (verdicts, effort) = try_all(harness, &package, root, &subjects).map_err(explain)?;
    let result = |mutant: Mutant| {
        let verdict = verdicts[&mutant.id.0].clone();
        MutantResult::new(mutant, verdict, &accepted)
    };
    let results = mutants.into_iter().map(result).collect();
    let summary = Summary {
        report: &Report::new(sources, results, RunInfo::default()),
        functions: &functions,
        effort: &effort,
    };
    say(&summary.totals(harness.file));
    Ok(summary.judgement(harness.min_score))
}

/// Only the `cargo test` that runs the harness can show whether the project itself is broken.
fn explain(error: Error) -> Error {
    match error {
        Error::BrokenProject(failure) => fault!(
            "nothing was judged, since in the harness's isolation {failure}\n\n\
             If that test passes by itself, the isolation is the cause: it gets a copy of the \
             workspace and an empty temporary directory, and its guards are recording. \
             `harness!(full)` sets such a test aside."
        ),
        other => other,
    }
}

/// Gives each verdict by its mutant's id.
fn try_all(
    harness: &Harness,
    package: &Path,
    root: &Path,
    subjects: &[Subject],
) -> Result<(BTreeMap<String, Verdict>, Effort)> {
    let program = canonical(&std::env::current_exe().cannot("find", "this test binary")?)?;
    // Cargo keeps test binaries in `TARGET/PROFILE/deps`.
    let profile = program.ancestors().nth(2).unwrap_or(&program);
    let work = profile.join("mutagen-harness");
    fs::create_dir_all(&work).cannot("create", &work)?;
    let lock = File::create(work.join("lock")).and_then(|lock| lock.lock().map(|()| lock));
    let _lock = lock.cannot("lock", &work)?;

    let path: Vec<_> = harness.module.split("::").chain([TEST_NAME]).collect();
    let supervisors = Supervisors::new(&["--exact", &path[1..].join("::")])?;
    let (rights, isolation) = (Rights::Confined(Vec::new()), Isolation::from_variable()?);
    let notices = Notices::default();
    let site = Site::new(root, &work, rights, isolation, &supervisors, &notices)?;
    let snapshot = Snapshot::take(root, &work, vec![root.join("target"), profile.to_owned()])?;
    let mut sandbox = Sandbox::new(&site, &work);
    let products = profile.strip_prefix(root).map(|at| Products {
        at: at.to_owned(),
        directories: vec![profile.to_owned()],
    });
    sandbox.fill(&snapshot, products.ok().as_slice())?;

    let below_root = package.strip_prefix(root).unwrap_or(package);
    let directory = files::joined(sandbox.root(), below_root);
    let options = Options {
        arguments: TestArguments::sort(&["--skip".into(), TEST_NAME.into()]),
        ..Options::default()
    };
    let task = Task {
        subjects,
        wanted: &Vec::from_iter(0..subjects.len()),
        suites: &[suite(path[0], &program, &directory)],
        activation: Activation::Guard,
        options: &options,
        patience: None,
    };
    let mut executors = SandboxExecutor::all(&sandbox, &options)?;
    let (verdicts, mut effort) = (Verdicts::default(), Effort::default());
    judge::judge(
        &mut executors,
        &task,
        Facts::default(),
        &verdicts,
        &notices,
        &mut effort,
    )?;
    Ok((verdicts.0.into_inner().unwrap(), effort))
}

/// By the mutant's id.
#[derive(Default)]
struct Verdicts(Mutex<BTreeMap<String, Verdict>>);

impl Client for Verdicts {
    fn deliver(&self, subject: &Subject, mut verdict: Verdict, _: judge::Origin) {
        // This harness builds nothing.
        if verdict.cause == Some(Cause::NeedsRebuild) {
            (verdict.status, verdict.cause) = (Status::RuntimeError, None);
        }
        self.0
            .lock()
            .unwrap()
            .insert(subject.mutant.id.0.clone(), verdict);
    }

    fn passes_plainly(&self) -> Result<Option<bool>> {
        Ok(None)
    }

    /// It does not read the source.
    fn keeps_state(&self, _: &BTreeSet<String>) -> bool {
        true
    }
}

fn suite(name: &str, program: &Path, directory: &Path) -> Suite {
    let mut launch = Launch::new(program, directory);
    launch.set("CARGO_MANIFEST_DIR", directory);
    Suite {
        name: name.to_owned(),
        launch,
        kind: Kind::Libtest,
        program: Some(program.to_owned()),
        files: None,
        origin: Origin::Unknown,
    }
}

/// rustc ran there, so `file!()` begins there.
fn workspace_root<'a>(package: &'a Path, file: &str) -> &'a Path {
    let holds_file = |root: &&Path| {
        let file = files::canonical(root.join(file));
        file.is_ok_and(|file| file.starts_with(package))
    };
    package.ancestors().find(holds_file).unwrap_or(package)
}

fn canonical(path: &Path) -> Result<PathBuf> {
    files::canonical(path).cannot("find", path)
}

/// Prints each notice once. Other tests are printing too, so there is no progress to show.
#[derive(Default)]
struct Notices(Mutex<HashSet<String>>);

impl Observer for Notices {
    fn on(&self, event: Event) {
        let Event::Notice(notice) = event else { return };
        let text = match notice.advice() {
            Some(_) => format!("{}. {NO_SETTINGS}", notice.finding()),
            None => notice.finding(),
        };
        if self.0.lock().unwrap().insert(text.clone()) {
            say(&terminal::printable(&text));
        }
    }
}
