//! Builds the mutated workspace with cargo, and learns from cargo how to run its tests.
//!
//! Cargo sees the workspace as it is. Its [`tools`] are this program, whose [`wrapper`] has rustc
//! compile another [`tree`] instead.

mod argfile;
pub mod blame;
pub mod candidates;
mod doctests;
mod messages;
pub mod packages;
pub mod paths;
pub mod plain;
pub mod plan;
pub mod runtime;
pub mod setup;
mod suites;
pub mod tools;
pub mod tree;
mod wrapper;

pub use messages::Built;

use crate::config::workspace;
use crate::judge::record::Record;
use crate::model::error::{Context, Error, Result, fault};
use crate::sandbox::Sandbox;
use crate::sandbox::isolation::Products;
use crate::sandbox::protocol::{Confinement, Request};
use crate::sandbox::snapshot::Snapshot;
use crate::sandbox::supervisors::Supervisor;
use crate::sandbox::tree::Tree;
use crate::system::digest::{self, digest};
use crate::system::env::build::{PLAN, RULES_STAMP, STAMP};
use crate::system::process::{Ending, Launch};
use crate::system::{env, files};
use cargo_metadata::{Package, Target};
use packages::Packages;
use paths::Paths;
use plan::{Crates, Plan, Style};
use setup::Setup;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tools::Tool;
use tree::Texts;
use wrapper::Caller;

/// Dependencies that only this tool will use build sooner without it.
const DEBUG_INFORMATION: &str = "CARGO_PROFILE_DEV_DEBUG";

const BUILD_LOG: &str = "run-in-build";

pub struct Builder<'a> {
    setup: &'a Setup<'a>,
    pub packages: Packages<'a>,
    /// Where the tests of its builds run.
    pub sandbox: Sandbox<'a>,
    /// The text of the files that have probes and no mutants.
    pub probed: Texts,
    supervisor: Supervisor,
    scratch: tempfile::TempDir,
    tree: Tree,
    plan: Plan,
    /// The user's build directory, if dependencies come from there.
    shared: Option<PathBuf>,
}

pub enum Failure {
    DoesNotCompile(String),
    TakesTooLong,
}

impl<'a> Builder<'a> {
    /// `work` is the site's, or for a build beside another, a directory inside that.
    pub fn new(
        setup: &'a Setup<'a>,
        packages: Packages<'a>,
        snapshot: &Snapshot,
        work: &Path,
        style: Style,
    ) -> Result<Self> {
        let (config, site, workspace) = (setup.config, setup.site, setup.config.workspace);
        let (sandbox, tree) = (
            Sandbox::new(site, work),
            Tree::new(
                &workspace.root,
                work.join(if style == Style::Verbatim {
                    "edited"
                } else {
                    "build"
                }),
            ),
        );
        let paths = Paths {
            real: workspace.root.clone(),
            spelled: workspace.metadata.workspace_root.clone().into(),
            snapshot: snapshot.root().to_owned(),
            mutated: tree.root.clone(),
            tested: sandbox.root().to_owned(),
            target_tmp: sandbox.target_tmp(),
            built: [workspace.build_directories(), vec![site.work.clone()]].concat(),
        };
        let member = |package| {
            let directory = workspace::directory(package)
                .strip_prefix(&workspace.root)
                .ok()?
                .to_owned();
            Some((directory, names_for_runtime(package)))
        };
        let plan = Plan {
            paths,
            style,
            is_bulk: config.mutates_everything(),
            members: workspace.members().iter().filter_map(member).collect(),
            runtimes: setup.runtimes.clone(),
            host: setup.toolchain.host().to_owned(),
            wrapper: setup.wrapper.clone(),
            outer_wrapper: setup.outer_wrapper(),
            rustdoc: setup.rustdoc.clone(),
            overlaid: Default::default(),
            rules: config.rules.clone(),
            memory: (!config.options.exhaustive).then(|| work.join("withdrawals")),
            rulings: work.join("rulings.json"),
            for_drafts: Vec::new(),
        };
        let builds = site.scratch("builds")?;
        let mut builder = Builder {
            setup,
            packages,
            sandbox,
            probed: Texts::new(),
            tree,
            plan,
            supervisor: site.supervisors.start(&Confinement::Anywhere)?,
            scratch: tempfile::tempdir_in(&builds).cannot("write to", &builds)?,
            shared: shareable_directory(setup, work),
        };
        builder.fill_sandbox(snapshot)?;
        if builder.is_confined() {
            let own = [
                site.work.clone(),
                builder.scratch.path().to_owned(),
                builder.build_directory(),
            ];
            std::fs::create_dir_all(&own[2]).cannot("create", &own[2])?;
            builder.supervisor = builder.sandbox.build_supervisor(&own)?;
        }
        Ok(builder)
    }

    /// A plain edit may run during the build, so cargo itself runs where tests do.
    fn is_confined(&self) -> bool {
        self.plan.style == Style::Verbatim
    }

    /// Where finished programs go. The user's own stay as they are.
    fn target_directory(&self) -> PathBuf {
        self.sandbox.work.join("target")
    }

    /// Where intermediate files go.
    fn build_directory(&self) -> PathBuf {
        self.shared.clone().unwrap_or(self.target_directory())
    }

    /// Gives tests the snapshot, with `target/debug/NAME` and what build scripts have made.
    pub fn fill_sandbox(&mut self, snapshot: &Snapshot) -> Result<()> {
        let (product, paths) = (&self.setup.product, &self.plan.paths);
        let directories = [self.target_directory()]
            .into_iter()
            .chain(self.shared.clone());
        let directories: Vec<_> = directories
            .map(|directory| directory.join(product))
            .collect();
        let users = self
            .shared
            .iter()
            .filter_map(|shared| shared.strip_prefix(&paths.spelled).ok());
        let places = users
            .filter(|place| *place != "target")
            .chain([Path::new("target")]);
        let products = places.map(|place| Products {
            at: place.join(product),
            directories: directories.clone(),
        });
        self.sandbox.fill(snapshot, &products.collect::<Vec<_>>())
    }

    pub fn paths(&self) -> &Paths {
        &self.plan.paths
    }

    /// Has procedural macros and build scripts log the functions that they run. The log is only added
    /// to, since cargo does not run them again while they are fresh.
    fn watch(&self, launch: &mut Launch) {
        let log = self.sandbox.work.join(BUILD_LOG);
        let made = std::fs::File::options()
            .append(true)
            .create(true)
            .open(&log);
        if made.is_ok() && !self.is_confined() {
            launch.set(env::LOG, log);
            launch.set(env::MUTANT, mutagen::__private::NO_MUTANT);
        }
    }

    /// The keys of the functions that have run during builds.
    pub fn run_in_build(&self) -> BTreeSet<String> {
        let log = self.sandbox.work.join(BUILD_LOG);
        let events = std::fs::read_to_string(&log).unwrap_or_default();
        let distinct = BTreeSet::from_iter(events.split_inclusive('\n'));
        _ = files::write_if_changed(&log, String::from_iter(distinct));
        Record::parse(&events).entered
    }

    pub fn style(&self) -> Style {
        self.plan.style
    }

    /// For later builds. An optimised one and a quick one can follow each other.
    pub fn set_style(&mut self, style: Style) {
        self.plan.style = style;
    }

    /// Lets drafts use a library, under this name.
    pub fn offer(&mut self, name: &str, library: &Path) {
        self.plan.for_drafts = vec![format!("--extern={name}={}", library.display())];
    }

    /// Makes the next build compile every crate of the workspace again.
    pub fn start_over(&self) -> Result<()> {
        files::remove(self.tree.top()).cannot("remove", self.tree.top())
    }

    /// Builds the snapshot with these texts in place of those files.
    pub fn build(
        &mut self,
        snapshot: &Snapshot,
        texts: &Texts,
        clock: Option<Duration>,
    ) -> Result<Result<Built, Failure>> {
        let all = self.probed.iter().chain(texts);
        tree::update(
            &mut self.tree,
            snapshot,
            &all.map(|(file, it)| (file.clone(), it.clone())).collect(),
        )?;
        self.plan.overlaid = texts.keys().cloned().collect();
        write_json(&self.sandbox.work.join("plan.json"), &self.plan)?;

        let config = self.setup.config;
        let mut commands = vec![self.cargo("test", config.args.cargo.targets())];
        commands.extend(
            config
                .test_command
                .as_ref()
                .map(|_| self.cargo("build", Vec::new())),
        );
        let mut built = Built::default();
        for launch in commands {
            self.setup
                .site
                .observer
                .detail(&format!("running {launch}"));
            let request = || Request {
                launch: launch.clone(),
                clock,
                ..Request::default()
            };
            let run = || self.supervisor.capture(request(), self.scratch.path());
            let (reply, messages) = self.sandbox.with_data(run)?;
            let errors = built.read(&messages);
            let said = errors.clone().unwrap_or_default() + &without_progress(&reply.output);
            match reply.ending {
                Ending::Passed => {}
                Ending::OutOfTime(_) => return Ok(Err(Failure::TakesTooLong)),
                _ if errors.is_none() || said.contains("No space left on device") => {
                    return Err(fault!("{said}"));
                }
                _ => return Ok(Err(Failure::DoesNotCompile(said))),
            }
        }
        if !self.is_confined() {
            write_json(&self.plan.rulings, &built.rulings())?;
        }
        self.relocate_tests(&mut built)?;
        Ok(Ok(built))
    }

    fn cargo(&self, command: &str, targets: Vec<String>) -> Launch {
        let Builder {
            setup,
            packages,
            plan,
            ..
        } = self;
        let mut launch = setup.cargo(
            command,
            if self.is_confined() {
                &[]
            } else {
                &packages.built
            },
        );
        if self.is_confined() {
            launch
                .words
                .iter_mut()
                .skip(1)
                .for_each(|word| *word = plan.paths.for_tests(word));
            launch.directory = plan.paths.for_tests(launch.directory.as_ref()).into();
            // An id would name the real directory.
            launch.add(
                packages
                    .built
                    .iter()
                    .map(|package| format!("--package={}@{}", package.name, package.version)),
            );
            launch.set("TMPDIR", self.scratch.path());
        }
        launch.add([targets, setup.config.args.cargo.common()].concat());
        // Cargo would pass quietness on to the tests, whose names must be heard.
        launch.add(["--message-format=json", "--config=term.quiet=false"]);
        if plan.style == Style::Optimised(Crates::All) {
            let profile = setup.config.args.cargo.profile.as_deref();
            let usual = if setup.config.args.cargo.release {
                "release"
            } else {
                "test"
            };
            launch.add([format!(
                "--config=profile.{}.opt-level=1",
                profile.unwrap_or(usual)
            )]);
        }
        self.wrap(&mut launch);
        self.watch(&mut launch);
        if plan.outer_wrapper.is_some() && !self.is_confined() {
            launch.set("RUSTC_WRAPPER", setup.tools.path(Tool::OuterWrapper));
        }
        launch.set("CARGO_BUILD_BUILD_DIR", self.build_directory());
        launch.set("RUSTDOC", setup.tools.path(Tool::Rustdoc));

        let runner = setup.tools.path(Tool::Runner);
        if runner.to_string_lossy().contains(char::is_whitespace) {
            // Cargo splits the variable at spaces.
            let path = std::env::var_os("PATH").unwrap_or_default();
            let path =
                std::env::join_paths(std::env::split_paths(&path).chain([setup.tools.0.clone()]));
            launch.set("PATH", path.unwrap_or_default());
            launch.set(&setup.runner_variable(), Tool::Runner.name());
        } else {
            launch.set(&setup.runner_variable(), runner);
        }
        launch
    }

    /// What makes a cargo, ours or a test command's, build the mutated code.
    fn wrap(&self, launch: &mut Launch) {
        // Cargo keeps apart what different wrappers make, and shares the dependencies.
        let wrapper = self.setup.tools.path(match self.plan.style {
            Style::Optimised(_) => Tool::OptimisingWrapper,
            Style::Verbatim => Tool::VerbatimWrapper,
            Style::Quick | Style::Debuggable => Tool::Wrapper(Caller::Build),
        });
        let Plan {
            paths,
            runtimes,
            overlaid,
            style,
            rules,
            memory,
            ..
        } = &self.plan;
        let in_place_of_links: Vec<_> = overlaid
            .iter()
            .filter(|file| !tree::is_rust(file))
            .collect();
        let programs = (
            digest::OF_RUNNER,
            self.plan.wrapper.as_deref().map(digest::of_content),
        );
        let stamp = digest((paths, runtimes, in_place_of_links, style, programs, memory));
        launch.set(STAMP, stamp.to_string());
        launch.set(RULES_STAMP, digest(rules).to_string());
        launch.set(PLAN, self.sandbox.work.join("plan.json"));
        launch.set("CARGO_TARGET_DIR", self.target_directory());
        launch.set("RUSTC_WORKSPACE_WRAPPER", wrapper);
        // A cache such as sccache would look at the real sources, and not at the copy.
        // While this is empty, cargo asks rustc about itself on every call, so it is set only at need.
        if self.plan.outer_wrapper.is_some() {
            launch.set("RUSTC_WRAPPER", "");
        }
        if self.shared.is_none() && self.plan.outer_wrapper.is_none() {
            launch.set(DEBUG_INFORMATION, "0");
        }
    }
}

/// The user's build directory, if it has dependencies to offer and sharing it is safe: cargo gives
/// wrapped crates other hashes, but a dynamic library has no hash in its name.
fn shareable_directory(setup: &Setup, work: &Path) -> Option<PathBuf> {
    let workspace = setup.config.workspace;
    let mut targets = workspace
        .members()
        .iter()
        .flat_map(|package| &package.targets);
    let is_unhashed = |target: &Target| target.is_dylib() || target.is_cdylib();
    let is_safe = cfg!(target_os = "linux") && !targets.any(is_unhashed);
    let is_free = work == setup.site.work && setup.config.test_command.is_none();
    let own = work.join("target").join(&setup.product);
    let has_own = [".fingerprint", "build"]
        .iter()
        .any(|name| own.join(name).exists());
    let users = PathBuf::from(workspace.metadata.build_directory.as_ref()?);
    (is_safe && is_free && !has_own && users.join(&setup.product).exists()).then_some(users)
}

fn names_for_runtime(package: &Package) -> Vec<String> {
    let own = package
        .dependencies
        .iter()
        .filter(|dependency| dependency.name == "mutagen-core");
    own.map(|dependency| {
        dependency
            .rename
            .as_deref()
            .unwrap_or("mutagen")
            .replace('-', "_")
    })
    .collect()
}

fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    files::write_if_changed(path, serde_json::to_vec(value).cannot("write", path)?)
}

/// Cargo's own error. `--quiet` would leave out the progress too, but cargo passes that flag on to
/// the tests.
fn without_progress(output: &str) -> String {
    let later = || Some(output.split_once("\nerror: ")?.1);
    output
        .strip_prefix("error: ")
        .or_else(later)
        .unwrap_or(output)
        .trim()
        .to_owned()
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Error {
        Error::BrokenProject(match failure {
            Failure::DoesNotCompile(errors) => format!("the project does not build:\n{errors}"),
            Failure::TakesTooLong => "the project's build does not end".to_owned(),
        })
    }
}
