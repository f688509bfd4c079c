//! Builds the mutated workspace with cargo, and learns from cargo how to run its tests.

pub mod blame;
pub mod candidates;
pub mod copies;
mod doctests;
mod flags;
mod messages;
pub mod plan;
mod runtime;
pub mod stand_in;
mod suites;
pub mod workspace;
mod wrapper;

use crate::cli::args::CargoArgs;
use crate::env::build::{ORDERS_STAMP, PLAN, STAMP};
use crate::error::{Context, Error, Result, fault};
use crate::files::write_if_changed;
use crate::progress::Progress;
use crate::sandbox::tree::{self, Entry, Manifest, Tree};
use crate::sandbox::warden::{End, Launch, Request};
use crate::sandbox::wardens::Warden;
use crate::select::rules::Rules;
use cargo_metadata::{Package, PackageId, Target};
use plan::{Plan, RUNNER_ARGUMENT, Style, Unit};
use runtime::{Runtime, Toolchain};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::{Path, PathBuf};
use std::time::Duration;
use workspace::Workspace;

/// Dependencies that only this tool will use build sooner without it.
const DEBUG_INFORMATION: &str = "CARGO_PROFILE_DEV_DEBUG";

/// What to build.
pub struct Job<'a> {
    pub workspace: &'a Workspace,
    pub work: &'a Path,
    pub flags: &'a CargoArgs,
    pub packages: Vec<&'a Package>,
    /// The user's own command, in place of `cargo test`.
    pub test_command: Option<&'a str>,
    pub rules: Rules,
    /// A digest of what withdrawals depend on, or `None` to reuse none.
    pub interface: Option<u64>,
}

pub struct Builder<'a> {
    job: Job<'a>,
    warden: Warden,
    copy: Tree,
    plan: Plan,
    triple: String,
    /// The user's target runner, and their rustdoc.
    runner: Vec<OsString>,
    rustdoc: PathBuf,
    /// The directory in a target directory that holds this build.
    product: String,
    /// The user's build directory, if dependencies come from there.
    shared: Option<PathBuf>,
}

#[derive(Default)]
pub struct Built {
    pub units: Vec<(PackageId, Target, Unit)>,
    tests: Vec<Launch>,
    rustdocs: Vec<Launch>,
    /// Where build scripts have put libraries.
    linked: BTreeSet<PathBuf>,
    /// A digest of the files that cargo made, which changes whenever it makes any again.
    pub stamp: u64,
}

pub enum Failure {
    DoesNotCompile(String),
    TakesTooLong,
}

fn cargo_program() -> OsString {
    std::env::var_os("CARGO").unwrap_or("cargo".into())
}

pub fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

impl Job<'_> {
    /// The user's build directory, if it has dependencies to offer and sharing it is safe: cargo gives wrapped crates
    /// other hashes, but a dynamic library has no hash in its name.
    fn shareable_directory(&self, product: &str) -> Option<PathBuf> {
        let is_unhashed = |target: &Target| target.is_dylib() || target.is_cdylib();
        let has_unhashed = !cfg!(target_os = "linux")
            || self
                .workspace
                .members()
                .iter()
                .flat_map(|package| &package.targets)
                .any(is_unhashed);
        let users = self.workspace.metadata.build_directory.as_ref()?;
        let has_own = self
            .work
            .join("target")
            .join(product)
            .join(".fingerprint")
            .exists();
        (users.join(product).exists() && !has_own && !has_unhashed && self.test_command.is_none())
            .then(|| users.into())
    }
}

impl<'a> Builder<'a> {
    pub fn new(
        job: Job<'a>,
        test_root: &Path,
        mut warden: Warden,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let unreadable = |cause| fault!("cannot read cargo's configuration: {cause}");
        let config = cargo_config2::Config::load().map_err(unreadable)?;
        let toolchain = Toolchain::find(config.build.rustc.clone().unwrap_or("rustc".into()))?;
        let target = config
            .build_target_for_cli(&job.flags.target)
            .map_err(unreadable)?
            .into_iter()
            .next();
        let triple = target.clone().unwrap_or(toolchain.host().to_owned());
        let runner = config
            .runner(&*triple)
            .map_err(unreadable)?
            .map(|runner| [vec![runner.path.into()], runner.args].concat());

        let mut runtimes = BTreeMap::from([(
            String::new(),
            Runtime::get(&toolchain, toolchain.host(), &mut warden, progress)?,
        )]);
        if triple != toolchain.host() {
            runtimes.insert(
                triple.clone(),
                Runtime::get(&toolchain, &triple, &mut warden, progress)?,
            );
        }
        let root = &job.workspace.root;
        let member = |package: &Package| {
            let own = package
                .dependencies
                .iter()
                .filter(|dependency| dependency.name == "mutagen-core");
            let names = own.map(|dependency| {
                dependency
                    .rename
                    .as_deref()
                    .unwrap_or("mutagen")
                    .replace('-', "_")
            });
            Some((
                workspace::directory(package)
                    .strip_prefix(root)
                    .ok()?
                    .to_owned(),
                names.collect(),
            ))
        };
        let (copy, memory) = (
            Tree::new(root, job.work.join("build")),
            job.work.join("withdrawals"),
        );
        let interface = job
            .interface
            .map(|interface| digest((interface, &runtimes)));
        if !interface.is_some_and(|interface| memory.join(format!("{interface:016x}")).exists()) {
            tree::remove(&memory).cannot("remove", &memory)?;
        }
        let plan = Plan {
            workspace: root.clone(),
            build_root: copy.root.clone(),
            test_root: test_root.to_owned(),
            members: job.workspace.members().iter().filter_map(member).collect(),
            runtimes,
            overlaid: BTreeSet::new(),
            style: Style::Quick,
            rules: job.rules.clone(),
            memory: interface.map(|interface| (memory, interface)),
        };
        let product = target.unwrap_or(job.flags.profile_directory().to_owned());
        let rustdoc = config.build.rustdoc.clone().unwrap_or("rustdoc".into());
        let shared = job.shareable_directory(&product);
        Ok(Builder {
            job,
            shared,
            warden,
            copy,
            plan,
            triple,
            runner: runner.unwrap_or_default(),
            rustdoc,
            product,
        })
    }

    /// Where finished programs go. The user's own stay as they are.
    pub fn target_directory(&self) -> PathBuf {
        self.job.work.join("target")
    }

    /// Where intermediate files go.
    fn build_directory(&self) -> PathBuf {
        self.shared.clone().unwrap_or(self.target_directory())
    }

    /// Lets tests find `target/debug/NAME` in their copy.
    pub fn link_products(&self, manifest: &mut Manifest) {
        manifest.insert(
            Path::new("target").join(&self.product),
            Entry::Link(self.target_directory().join(&self.product)),
        );
    }

    /// What makes any cargo, ours or a test's, build the mutated code.
    fn wrap(&self, launch: &mut Launch) -> Result<()> {
        let program = std::env::current_exe().cannot("find", "this program")?;
        let version = fs::metadata(&program)
            .and_then(|program| program.modified())
            .ok();
        let Plan {
            build_root,
            test_root,
            runtimes,
            overlaid,
            style,
            rules,
            memory,
            ..
        } = &self.plan;
        let in_place_of_links: Vec<_> = overlaid
            .iter()
            .filter(|file| !copies::is_rust(file))
            .collect();
        let stamp = digest((
            build_root,
            test_root,
            runtimes,
            in_place_of_links,
            style,
            version,
            memory.is_some(),
        ));
        launch.set(STAMP, stamp.to_string());
        launch.set(ORDERS_STAMP, digest(rules).to_string());
        launch.set(PLAN, self.job.work.join("plan.json"));
        launch.set("RUSTC_WORKSPACE_WRAPPER", program);
        // A cache such as sccache would look at the real sources, and not at the copy.
        launch.set("RUSTC_WRAPPER", "");
        if self.shared.is_none() {
            launch.set(DEBUG_INFORMATION, "0");
        }
        Ok(())
    }

    /// Builds the workspace with these texts in place of those files.
    pub fn build(
        &mut self,
        manifest: &Manifest,
        texts: &BTreeMap<String, String>,
        style: Style,
        clock: Option<Duration>,
    ) -> Result<Result<Built, Failure>> {
        self.copy.update(copies::for_building(
            &self.plan.workspace,
            manifest.clone(),
            texts,
        ))?;
        (self.plan.overlaid, self.plan.style) = (texts.keys().cloned().collect(), style);
        let plan = self.job.work.join("plan.json");
        write_if_changed(
            &plan,
            serde_json::to_vec(&self.plan).cannot("write", &plan)?,
        )?;

        let mut built = Built::default();
        let mut commands = vec![[vec!["test".to_owned()], self.job.flags.targets()].concat()];
        if self.job.test_command.is_some() {
            commands.push(vec!["build".to_owned()]);
        }
        for command in commands {
            // It holds the environment, so it is private and short-lived.
            let messages =
                tempfile::NamedTempFile::new().cannot("write to", std::env::temp_dir())?;
            let request = Request {
                launch: self.cargo(command)?,
                clock,
                stdout: Some(messages.path().to_owned()),
                ..Request::default()
            };
            let reply = self.warden.run(request)?;
            let errors = built.read(&String::from_utf8_lossy(
                &fs::read(&messages).cannot("read", &messages)?,
            ));
            let said = || without_progress(&reply.output);
            match (&reply.end, errors) {
                (End::Success, _) => {}
                (End::Clock(_), _) => return Ok(Err(Failure::TakesTooLong)),
                (_, Some(errors))
                    if !(errors.clone() + &reply.output).contains("No space left on device") =>
                {
                    return Ok(Err(Failure::DoesNotCompile(errors + &said())));
                }
                (_, errors) => return Err(fault!("{}{}", errors.unwrap_or_default(), said())),
            }
        }
        self.relocate_tests(&mut built)?;
        Ok(Ok(built))
    }

    fn cargo(&self, command: Vec<String>) -> Result<Launch> {
        let mut launch = Launch {
            directory: std::env::current_dir().cannot("find", "the working directory")?,
            ..Launch::default()
        };
        launch.add([cargo_program()]);
        launch.add(command.into_iter().chain(self.job.flags.common()));
        launch.add(
            self.job
                .packages
                .iter()
                .map(|package| format!("--package={}", package.id)),
        );
        launch.add(["--message-format=json", "--color=never", "--manifest-path"]);
        let manifest = self.job.flags.manifest_path.clone();
        launch.add([manifest.unwrap_or(
            self.job
                .workspace
                .metadata
                .workspace_root
                .join("Cargo.toml")
                .into(),
        )]);
        self.wrap(&mut launch)?;
        launch.set("CARGO_TARGET_DIR", self.target_directory());
        launch.set("CARGO_BUILD_BUILD_DIR", self.build_directory());
        [crate::env::MUTANT, crate::env::LOG]
            .iter()
            .for_each(|name| launch.unset(name));

        let program = std::env::current_exe()
            .cannot("find", "this program")?
            .to_string_lossy()
            .into_owned();
        launch.set("RUSTDOC", &program);
        // The variable overrides any configured runner, but cargo splits it at spaces.
        if program.contains(' ') {
            launch.add([format!(
                "--config=target.{:?}.runner={}",
                self.triple,
                serde_json::json!([program, RUNNER_ARGUMENT])
            )]);
        } else {
            launch.set(
                &self.runner_variable(),
                format!("{program} {RUNNER_ARGUMENT}"),
            );
        }
        Ok(launch)
    }

    fn runner_variable(&self) -> String {
        format!(
            "CARGO_TARGET_{}_RUNNER",
            self.triple.to_uppercase().replace(['-', '.'], "_")
        )
    }
}

/// Cargo's own error. `--quiet` would leave out the progress too, but cargo passes that flag on to the tests.
fn without_progress(output: &str) -> String {
    let from_error = output
        .strip_prefix("error: ")
        .or_else(|| Some(output.split_once("\nerror: ")?.1));
    from_error.unwrap_or(output).trim().to_owned()
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Error {
        Error::BrokenProject(match failure {
            Failure::DoesNotCompile(errors) => format!("the project does not build:\n{errors}"),
            Failure::TakesTooLong => "the project's build does not end".to_owned(),
        })
    }
}
