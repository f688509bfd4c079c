//! What every build of a run has in common: the toolchain, the runtime, and the tools.

use super::runtime::{Recipe, Runtime};
use super::tools::Tools;
use crate::config::Config;
use crate::config::cargo::CargoConfig;
use crate::config::toolchain::{self, Toolchain};
use crate::model::error::{Context, Result};
use crate::sandbox::Site;
use crate::sandbox::protocol::Confinement;
use crate::system::process::Launch;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

pub struct Setup<'a> {
    pub config: &'a Config<'a>,
    pub site: &'a Site<'a>,
    pub toolchain: Toolchain,
    pub tools: Tools,
    /// By target triple. The host's has none.
    pub runtimes: BTreeMap<String, Runtime>,
    pub triple: String,
    /// The directory in a target directory that holds the build.
    pub product: String,
    /// The project's own target runner, workspace wrapper and rustdoc.
    pub runner: Vec<OsString>,
    pub wrapper: Option<PathBuf>,
    pub rustdoc: PathBuf,
    outer_wrapper: Option<PathBuf>,
    /// The user's working directory.
    pub here: PathBuf,
}

impl<'a> Setup<'a> {
    pub fn new(config: &'a Config, site: &'a Site) -> Result<Self> {
        let here = std::env::current_dir().cannot("find", "the working directory")?;
        let (cargo, flags) = (CargoConfig::load(&here)?, &config.args.cargo);
        let toolchain = Toolchain::find(&cargo)?;
        toolchain.check_age()?;
        let host = toolchain.host();
        let target = flags.target.clone().or_else(|| cargo.target());
        let target = target.map(|target| {
            if target == "host-tuple" {
                host.to_owned()
            } else {
                target
            }
        });
        let triple = target.clone().unwrap_or(host.to_owned());

        let mut supervisor = site.supervisors.start(&Confinement::Anywhere)?;
        let is_offline = flags.offline || flags.frozen || cargo.is_offline();
        let mut runtime = |target| {
            let recipe = Recipe {
                toolchain: &toolchain,
                target,
                is_offline,
                observer: site.observer,
            };
            // Tests see the work directory, wherever the cache is.
            Runtime::get(&recipe, &mut supervisor)?.install(&site.work.join("runtime").join(target))
        };
        let mut runtimes = BTreeMap::from([(String::new(), runtime(host)?)]);
        if triple != host {
            runtimes.insert(triple.clone(), runtime(&triple)?);
        }
        Ok(Setup {
            config,
            site,
            runtimes,
            here,
            tools: Tools::install(site.work.join("tools"))?,
            product: target.unwrap_or(flags.profile_directory().to_owned()),
            runner: cargo.runner(&triple, |flags| toolchain.cfgs(&triple, flags))?,
            wrapper: cargo.tool("rustc-workspace-wrapper"),
            outer_wrapper: cargo.tool("rustc-wrapper"),
            rustdoc: cargo.tool("rustdoc").unwrap_or("rustdoc".into()),
            triple,
            toolchain,
        })
    }

    pub fn manifest(&self) -> PathBuf {
        let root = self
            .config
            .workspace
            .metadata
            .workspace_root
            .join("Cargo.toml");
        self.here.join(
            self.config
                .args
                .cargo
                .manifest_path
                .clone()
                .unwrap_or(root.into()),
        )
    }

    /// A command of cargo's for these packages, in the real workspace.
    pub fn cargo(&self, command: &str, packages: &[&cargo_metadata::Package]) -> Launch {
        let mut launch = Launch::new(toolchain::cargo(), &self.here);
        launch.add([command, "--color=never", "--manifest-path"]);
        launch.add([self.manifest()]);
        launch.add(
            packages
                .iter()
                .map(|package| format!("--package={}", package.id)),
        );
        launch.unset(crate::system::env::MUTANT);
        launch.unset(crate::system::env::LOG);
        launch
    }

    /// The project's `rustc-wrapper`. sccache files what it makes under cargo's variables, so it
    /// gets those that the user's own builds have.
    pub fn outer_wrapper(&self) -> Option<Launch> {
        let mut launch = Launch::new(self.outer_wrapper.as_ref()?, ".");
        let runner = self.runner_variable();
        let names = ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR", &runner];
        launch.variables = Vec::from(names.map(|name| (name.into(), std::env::var_os(name))));
        Some(launch)
    }

    /// The variable that overrides any configured runner.
    pub fn runner_variable(&self) -> String {
        crate::config::cargo::variable(&["target", &self.triple, "runner"])
    }
}
