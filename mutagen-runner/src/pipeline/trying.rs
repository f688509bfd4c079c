//! Judges the mutants that a user supplies, each as a plain edit of the snapshot.
//!
//! Every test runs with the edit first. Only the suites that fail then run with no edit, so a mutant
//! that survives costs one build.

use super::work::WorkDirectory;
use crate::build::packages::Packages;
use crate::build::plan::Style;
use crate::build::setup::Setup;
use crate::build::tree::{Texts, is_rust};
use crate::build::{Builder, Built, Failure as BuildFailure};
use crate::config::workspace::{Workspace, directory};
use crate::config::{Config, toolchain};
use crate::edits::{self, Edit, Versions};
use crate::index::test_code::Product;
use crate::judge::plainly::{self, Run};
use crate::judge::suite::{Origin, Suite};
use crate::model::error::{Context, Error, Result, fault};
use crate::model::event::{Observer, Stage};
use crate::sandbox::Site;
use crate::sandbox::job::{Job, SandboxExecutor};
use crate::sandbox::protocol::{Confinement, Request};
use crate::sandbox::snapshot::Snapshot;
use crate::sandbox::supervisors::Supervisors;
use crate::system::files;
use crate::system::process::Launch;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub use crate::judge::plainly::Finding;

/// Doctests are named by their lines, which an edit moves. So they are compared as one suite.
const DOCTESTS: &str = "the doctests";
/// An edit may send a macro or a constant into a loop, and nothing tells how long a build should take.
const BUILD_TIMEOUTS: u32 = 900;

/// By the suite's name.
type Runs = HashMap<String, Run>;

/// Gives each mutant's finding, or why it does not compile. They come with their names.
pub fn judge(
    config: &Config,
    edits: &[(&str, &Edit)],
    supervisors: &Arc<Supervisors>,
    observer: &dyn Observer,
) -> Result<Vec<Result<Finding, String>>> {
    let (workspace, options) = (config.workspace, &config.options);
    let work = WorkDirectory::take(workspace, supervisors, observer)?;
    let (root, rights) = (&workspace.root, config.rights.clone());
    let site = Site::new(
        root,
        &work.path,
        rights,
        config.isolation,
        supervisors,
        observer,
    )?;
    let setup = Setup::new(config, &site)?;
    let mut bench = Bench::new(&setup, edits)?;

    let (mut findings, mut clean) = (vec![None; edits.len()], Runs::new());
    while findings.contains(&None) {
        let mut tried = Vec::new();
        for (number, (name, edit)) in edits.iter().enumerate() {
            if findings[number].is_none() {
                observer.stage(Stage::Trying(name));
                tried.push((number, bench.run(Some(edit), &clean, |_| true)?));
            }
        }
        let all = tried.iter().flat_map(|(_, runs)| runs).flatten();
        let failed = all.filter(|(name, run)| run.has_failed() && !clean.contains_key(*name));
        let failed = Vec::from_iter(failed.map(|(name, _)| name.as_str()));
        if !failed.is_empty() || tried.iter().any(|(_, runs)| runs.is_err()) {
            observer.stage(Stage::CheckingWithNoMutant);
            let runs = bench.run(None, &clean, |name| failed.contains(&name))?;
            let broken = |errors| Error::from(BuildFailure::DoesNotCompile(errors));
            clean.extend(runs.map_err(broken)?);
            clean.values().try_for_each(Run::check_clean)?;
        }
        for (number, runs) in tried {
            let compare = |runs: Runs| {
                let runs = BTreeMap::from_iter(runs);
                let pairs = runs.iter().map(|(name, run)| (run, clean.get(name)));
                plainly::compare(pairs, options)
            };
            findings[number] = runs.map(compare).transpose();
        }
    }
    Ok(findings.into_iter().flatten().collect())
}

struct Bench<'a> {
    setup: &'a Setup<'a>,
    snapshot: Snapshot,
    /// The files that any of the edits changes.
    files: BTreeMap<&'a str, &'a Versions>,
    /// Cargo must see the edits, and not only rustc. It would keep what it made of them once an older
    /// file is back, so they are built in this directory, which no other build uses.
    apart: Option<PathBuf>,
    has_fetched: bool,
}

impl<'a> Bench<'a> {
    fn new(setup: &'a Setup<'a>, edits: &[(&str, &'a Edit)]) -> Result<Self> {
        let (workspace, work) = (setup.config.workspace, &setup.site.work);
        let reports = crate::report::files(&setup.config.output()).to_vec();
        let excluded = [workspace.build_directories(), reports].concat();
        let snapshot = Snapshot::take(&workspace.root, work, excluded)?;
        let all = || edits.iter().flat_map(|(_, edit)| &edit.files);
        for (file, versions) in all() {
            if edits::read(snapshot.root(), file)? != versions.before {
                return Err(fault!("{file} has just changed, or is not a source file"));
            }
        }
        let mut scripts = workspace.members().to_vec();
        for package in &mut scripts {
            package.targets.retain(|it| it.is_custom_build());
        }
        let scripts = Product::of(&workspace.root, &scripts)?;
        let is_for_rustc = |(file, it): (&String, &Versions)| {
            let is_changed = it.before.is_some() && it.after.is_some();
            is_changed && is_rust(file) && is_of_member(file, workspace) && !scripts.has(file)
        };
        let apart = (!all().all(is_for_rustc)).then(|| work.join("apart"));
        if let Some(directory) = &apart {
            files::empty_directory(directory).cannot("empty", directory)?;
        }
        Ok(Bench {
            setup,
            snapshot,
            files: all().map(|(file, it)| (&**file, it)).collect(),
            apart,
            has_fetched: false,
        })
    }

    /// Makes the snapshot hold this edit, and no other.
    fn show(&mut self, edit: Option<&Edit>) -> Result<()> {
        for (file, versions) in &self.files {
            let own = edit.and_then(|it| it.files.get(*file));
            let text = own.map_or(&versions.before, |it| &it.after).as_ref();
            edits::lay_over(&mut self.snapshot, file, text.map(|it| it.as_bytes()))?;
        }
        Ok(())
    }

    fn build(&mut self, edit: Option<&Edit>) -> Result<Result<(Builder<'a>, Built), String>> {
        let (setup, testing) = (self.setup, &self.setup.config.testing);
        let packages = Packages {
            built: testing.clone(),
            judging: testing.iter().map(|it| (&it.id, Arc::default())).collect(),
        };
        self.show(edit.filter(|_| self.apart.is_some()))?;
        let work = self.apart.as_ref().unwrap_or(&setup.site.work);
        let mut builder = Builder::new(setup, packages, &self.snapshot, work, Style::Verbatim)?;
        let files = edit.into_iter().flat_map(|it| &it.files);
        let texts = files.filter_map(|(file, it)| Some((file.clone(), it.after.clone()?)));
        let clock = edit.map(|_| BUILD_TIMEOUTS * setup.config.options.timeout);
        let built = match builder.build(&self.snapshot, &Texts::from_iter(texts), clock) {
            Ok(Ok(built)) => built,
            Ok(Err(BuildFailure::DoesNotCompile(errors))) => return Ok(Err(errors)),
            Ok(Err(BuildFailure::TakesTooLong)) => return Ok(Err("its build did not end".into())),
            Err(Error::Fault(_)) if !std::mem::replace(&mut self.has_fetched, true) => {
                drop(builder);
                self.fetch()?;
                return self.build(edit);
            }
            // Cargo itself may refuse an edit to a manifest.
            Err(Error::Fault(words)) if edit.is_some() => return Ok(Err(words)),
            Err(error) => return Err(error),
        };
        self.show(edit)?;
        builder.fill_sandbox(&self.snapshot)?;
        Ok(Ok((builder, built)))
    }

    /// A confined cargo cannot download. This one runs no code, and any lock file that it writes is
    /// the snapshot's. If it fails, so will the build, with the same words.
    fn fetch(&self) -> Result<()> {
        let (setup, site) = (self.setup, self.setup.site);
        let mut launch = Launch::new(toolchain::cargo(), &setup.here);
        launch.add([
            "fetch",
            "--target",
            setup.toolchain.host(),
            "--target",
            &setup.triple,
        ]);
        launch.add([
            "--manifest-path".into(),
            self.snapshot.root().join("Cargo.toml"),
        ]);
        launch.add(setup.config.args.cargo.network());
        site.observer.stage(Stage::Fetching);
        let request = Request {
            launch,
            ..Request::default()
        };
        let reply = site
            .supervisors
            .start(&Confinement::Anywhere)?
            .run(request)?;
        site.observer.detail(&reply.output);
        Ok(())
    }

    /// Runs the suites that are wanted, or gives the errors of the build.
    fn run(
        &mut self,
        edit: Option<&Edit>,
        clean: &Runs,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Result<Runs, String>> {
        let (mut builder, built) = match self.build(edit)? {
            Ok(both) => both,
            Err(errors) => return Ok(Err(errors)),
        };
        let (mut suites, mut runs) = (builder.suites(&built), Runs::new());
        suites.retain(|it| is_wanted(&it.name));
        let name_of = |suite: &Suite| match suite.origin {
            Origin::Crate(_) => suite.name.clone(),
            _ if suite.program.is_none() => suite.name.clone(),
            _ => DOCTESTS.to_owned(),
        };
        if is_wanted(DOCTESTS) {
            match builder.doctests(&built, &self.snapshot) {
                Err(Error::BrokenProject(output)) if edit.is_some() => {
                    let output = output.replacen(" with no mutant", "", 1);
                    runs.insert(DOCTESTS.into(), Run::unbuilt(DOCTESTS, output));
                }
                doctests => suites.extend(doctests?),
            }
        }

        let (sandbox, options) = (&builder.sandbox, &self.setup.config.options);
        let job = Job::new(0, sandbox, options)?;
        let mut executor = SandboxExecutor { job, sandbox };
        for suite in &suites {
            let name = name_of(suite);
            let usual: Option<Duration> = clean.get(&name).map(|it| it.time);
            let clocks = edit.map(|_| plainly::Clocks::new(usual, options));
            (runs.entry(name).or_default()).add(&mut executor, suite, clocks)?;
        }
        Ok(Ok(runs))
    }
}

/// Whether the nearest manifest above a file is a member's. Other crates are built as they are.
fn is_of_member(file: &str, workspace: &Workspace) -> bool {
    let path = workspace.root.join(file);
    let home = path
        .ancestors()
        .find(|it: &&Path| it.join("Cargo.toml").is_file());
    (workspace.members().iter()).any(|it| Some(&*directory(it)) == home)
}
