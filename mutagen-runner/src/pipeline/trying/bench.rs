//! Builds the snapshot with one edit or with none, and runs its suites.

use super::passes::Passes;
use crate::build::packages::Packages;
use crate::build::paths::Paths;
use crate::build::plan::Style;
use crate::build::setup::Setup;
use crate::build::tree::{Texts, is_rust};
use crate::build::{Builder, Built, Failure as BuildFailure};
use crate::config::toolchain;
use crate::config::workspace::{Workspace, directory};
use crate::edits::{self, Edit, Versions};
use crate::evidence::present::Present;
use crate::index::test_code::Product;
use crate::judge::plainly::{self, Run};
use crate::judge::suite::{Origin, Suite};
use crate::model::error::{Context, Error, Result, fault};
use crate::model::event::Stage;
use crate::pipeline::planting::Planted;
use crate::sandbox::job::{Job, SandboxExecutor};
use crate::sandbox::protocol::{Confinement, Request};
use crate::sandbox::snapshot::Snapshot;
use crate::system::files;
use crate::system::process::Launch;
use cargo_metadata::{PackageId, Target};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

/// Doctests are named by their lines, which an edit moves. So those of a crate are compared as one suite.
const DOCTESTS: &str = "the doctests";
/// An edit may send a macro or a constant into a loop, and nothing tells how long a build should take.
const BUILD_TIMEOUTS: u32 = 900;

/// By the suite's name.
pub type Runs = HashMap<String, Run>;

pub struct Bench<'a> {
    setup: &'a Setup<'a>,
    snapshot: Snapshot,
    taken: SystemTime,
    /// The files that any of the edits changes.
    files: BTreeMap<&'a str, &'a Versions>,
    /// Cargo must see the edits, and not only rustc. It would keep what it made of them once an older
    /// file is back, so they are built in this directory, which no other build uses.
    apart: Option<PathBuf>,
    has_fetched: bool,
    /// What suites do with no edit, and what they did in earlier runs that still hold.
    pub clean: Runs,
    pub recalled: Runs,
    pub passes: Passes,
}

impl<'a> Bench<'a> {
    pub fn new(setup: &'a Setup<'a>, edits: &[(&str, &'a Edit)]) -> Result<Self> {
        let (workspace, work) = (setup.config.workspace, &setup.site.work);
        let reports = crate::report::files(&setup.config.output()).to_vec();
        let excluded = [workspace.build_directories(), reports].concat();
        let taken = SystemTime::now();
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
            taken,
            files: all().map(|(file, it)| (&**file, it)).collect(),
            apart,
            has_fetched: false,
            clean: Runs::new(),
            recalled: Runs::new(),
            passes: Passes::open(setup)?,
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

    /// Runs every suite, or gives the errors of the build.
    pub fn run_with(mut self, edit: &Edit) -> Result<(Self, Result<Runs, String>)> {
        let (mut builder, built) = match self.build(Some(edit))? {
            Ok(both) => both,
            Err(errors) => return Ok((self, Err(errors))),
        };
        let (mut suites, mut runs) = (builder.suites(&built), Runs::new());
        match builder.doctests(&built, &self.snapshot) {
            Err(Error::BrokenProject(output)) => {
                let output = output.replacen(" with no mutant", "", 1);
                runs.insert(DOCTESTS.into(), Run::unbuilt(DOCTESTS, output));
            }
            doctests => suites.extend(doctests?),
        }
        let clocks = |name: &str| {
            let usual = self.clean.get(name).map(|it| it.time);
            Some(plainly::Clocks::new(usual, &self.setup.config.options))
        };
        runs.extend(self.run(&builder, &suites, clocks)?);

        let is_known = |it: &String| self.clean.contains_key(it) || self.recalled.contains_key(it);
        let needs_pass = runs
            .iter()
            .any(|(it, run)| run.has_failed() && !is_known(it));
        if needs_pass && self.apart.is_none() {
            let present;
            (self, present) = self.present(builder, built, &suites)?;
            self.recalled.extend(self.passes.recall(&present));
        }
        Ok((self, Ok(runs)))
    }

    /// Fails unless the project builds with no edit, and the suites of these names pass.
    pub fn check_clean(mut self, names: &[&str]) -> Result<Self> {
        let (mut builder, built) = self.build(None)?.map_err(BuildFailure::DoesNotCompile)?;
        let mut suites = builder.suites(&built);
        if names.iter().any(|it| it.starts_with(DOCTESTS)) {
            suites.extend(builder.doctests(&built, &self.snapshot)?);
        }
        let mut wanted = suites.clone();
        wanted.retain(|it| names.contains(&&*name_of(it)));
        let mut runs = self.run(&builder, &wanted, |_| None)?;
        runs.values().try_for_each(Run::check_clean)?;

        if self.apart.is_none() && !wanted.is_empty() {
            let present;
            (self, present) = self.present(builder, built, &suites)?;
            let known = wanted.iter().filter(|it| it.origin.stem().is_some());
            for (name, suite) in BTreeMap::from_iter(known.map(|it| (name_of(it), it))) {
                self.passes.keep(&present, suite, &name, &runs[&name])?;
            }
        }
        // A suite that an edit adds has nothing to fail without it.
        for &name in names {
            let run = runs.remove(name).unwrap_or_default();
            self.clean.entry(name.to_owned()).or_insert(run);
        }
        Ok(self)
    }

    fn run(
        &self,
        builder: &Builder,
        suites: &[Suite],
        clocks: impl Fn(&str) -> Option<plainly::Clocks>,
    ) -> Result<Runs> {
        let (sandbox, options) = (&builder.sandbox, &self.setup.config.options);
        let job = Job::new(0, sandbox, options)?;
        let (mut executor, mut runs) = (SandboxExecutor { job, sandbox }, Runs::new());
        for suite in suites {
            let name = name_of(suite);
            let clocks = clocks(&name);
            (runs.entry(name).or_default()).add(&mut executor, suite, clocks)?;
        }
        Ok(runs)
    }

    /// What the suites depend on with no edit. A build with one serves to tell that: its files are
    /// read as they are without it, and if it changed which files those are, no pass will match.
    fn present(
        mut self,
        builder: Builder<'a>,
        built: Built,
        suites: &[Suite],
    ) -> Result<(Self, Present)> {
        self.show(None)?;
        let built = with_real_ids(built, builder.paths(), self.setup.config.workspace)?;
        let planted = Planted {
            snapshot: self.snapshot,
            taken: self.taken,
            builder,
            built,
            selection: Default::default(),
            probes: Default::default(),
            candidates: Default::default(),
        };
        let present = Present::new(self.setup, &planted, suites);
        self.snapshot = planted.snapshot;
        Ok((self, present))
    }
}

/// Cargo ran where the tests do, which may be a copy, and a package's id holds its directory.
fn with_real_ids(mut built: Built, paths: &Paths, workspace: &Workspace) -> Result<Built> {
    let key = |target: &Target| {
        let (path, roots) = (&target.src_path, [&paths.tested, &paths.spelled]);
        let inside = roots.iter().find_map(|it| path.strip_prefix(it).ok());
        (target.name.clone(), inside.unwrap_or(path).to_owned())
    };
    let mut ids = HashMap::new();
    for (id, target, _) in &mut built.units {
        let mut members = workspace.members().iter();
        let member = members.find(|it| it.targets.iter().any(|it| key(it) == key(target)));
        let member = member.ok_or_else(|| fault!("no package has {}", target.src_path))?;
        ids.insert(std::mem::replace(id, member.id.clone()), &member.id);
    }
    let real = |id: PackageId| ids.get(&id).map_or(id, |&it| it.clone());
    built.stamps = (built.stamps.into_iter().map(|(id, it)| (real(id), it))).collect();
    built.generated = (built.generated.into_iter().map(|(id, it)| (real(id), it))).collect();
    Ok(built)
}

fn name_of(suite: &Suite) -> String {
    match &suite.origin {
        Origin::Doctests { name, .. } => format!("{DOCTESTS} of {name}"),
        Origin::Unknown if suite.program.is_some() => DOCTESTS.to_owned(),
        _ => suite.name.clone(),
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
