//! What a run has been asked to do: the flags, laid over the settings.

pub mod cargo;
mod choices;
pub mod flags;
mod place;
pub mod quantities;
mod settings;
pub mod toolchain;
pub mod workspace;

use crate::evidence::Reuse;
use crate::judge::options::Options;
use crate::judge::suite::TestArguments;
use crate::model::error::{Context, Result};
use crate::model::event::Notice;
use crate::model::mutant::Mutant;
use crate::report::Gate;
use crate::sandbox::Rights;
use crate::sandbox::isolation::Isolation;
use crate::select::choice::Choice;
use crate::select::diff::Changes;
use crate::select::rules::{Operators, Rules};
use crate::select::{PackageChoice, enabled};
use cargo_metadata::Package;
use flags::RunArgs;
use settings::Settings;
use std::io::Read;
use std::path::{Path, PathBuf};
use workspace::Workspace;

pub struct Config<'a> {
    pub args: &'a RunArgs,
    pub workspace: &'a Workspace,
    pub wanted: Vec<PackageChoice<'a>>,
    /// The members that a diff changes, and that are not selected.
    pub passed_over: Vec<PackageChoice<'a>>,
    pub scope: Scope,
    pub rules: Rules,
    /// The packages whose tests may judge.
    pub testing: Vec<&'a Package>,
    /// The user's own command, in place of `cargo test`.
    pub test_command: Option<String>,
    pub options: Options,
    pub rights: Rights,
    pub isolation: Option<Isolation>,
    pub reuse: Reuse,
    /// Whether code that no guard can reach is judged too.
    pub rebuilds: bool,
    pub gate: Gate,
}

/// Which of the chosen code's mutants count.
pub enum Scope {
    All,
    Changed(Changes),
    These(Vec<Mutant>),
}

impl Scope {
    pub fn holds(&self, mutant: &Mutant) -> bool {
        let Mutant {
            id,
            file,
            location,
            twins,
            ..
        } = mutant;
        match self {
            Scope::All => true,
            Scope::Changed(changes) => {
                changes.touches(file, location.start.line..=location.end.line)
            }
            Scope::These(mutants) => mutants
                .iter()
                .any(|old| old.id == *id && old.twins == *twins),
        }
    }

    pub fn changes(&self) -> Option<&Changes> {
        match self {
            Scope::Changed(changes) => Some(changes),
            _ => None,
        }
    }
}

impl<'a> Config<'a> {
    pub fn new(args: &'a RunArgs, workspace: &'a Workspace) -> Result<Self> {
        let scope = changes(args, &workspace.root)?.map_or(Scope::All, Scope::Changed);
        Config::with(args, workspace, workspace.chosen(&args.cargo)?, scope)
    }

    /// Judges these mutants anew, with the tests and features that `args` choose.
    pub fn replaying(
        args: &'a RunArgs,
        workspace: &'a Workspace,
        mutants: Vec<Mutant>,
    ) -> Result<Self> {
        let mut packages = workspace.chosen(&args.cargo)?;
        packages.extend(
            mutants
                .iter()
                .filter_map(|mutant| workspace.owner(&mutant.file)),
        );
        packages.sort_by_key(|package| &package.id);
        packages.dedup_by_key(|package| &package.id);

        let name = |mutant: &Mutant| mutant.function.rsplit("::").next().map(String::from);
        let functions: Vec<_> = mutants
            .iter()
            .filter_map(name)
            .map(Choice::Function)
            .collect();
        let only = mutants
            .iter()
            .map(|mutant| mutant.operator.clone())
            .collect();
        let mut config = Config::with(args, workspace, packages, Scope::These(mutants))?;
        for want in &mut config.wanted {
            (want.choices, want.demanded) = (functions.clone(), Vec::new());
        }
        config.rules.operators = Operators {
            only,
            ..Operators::default()
        };
        Ok(Config {
            reuse: Reuse::CleanRuns,
            rebuilds: true,
            ..config
        })
    }

    fn with(
        args: &'a RunArgs,
        workspace: &'a Workspace,
        packages: Vec<&'a Package>,
        mut scope: Scope,
    ) -> Result<Self> {
        let shared = Settings::read(
            &workspace.metadata.workspace_metadata,
            &workspace.root.join("Cargo.toml"),
        )?;
        let (mut settings, mut wanted) = (shared.clone(), Vec::new());
        let has_every_package = packages.len() == workspace.members().len();
        for &package in &packages {
            let own = Settings::read(&package.metadata, package.manifest_path.as_std_path())?;
            let joined = shared.clone().with(own.clone());
            // The workspace's settings may be about a package that is left out.
            let binding = if has_every_package { &joined } else { &own };
            wanted.push(choices::for_package(
                package,
                &workspace.root,
                args,
                &joined,
                binding,
            )?);
            settings = settings.with(own);
        }

        let mut passed_over = Vec::new();
        if let Scope::Changed(changes) = &mut scope {
            passed_over = choices::passed_over(changes, &packages, workspace, args, &shared)?;
            let owners = Vec::from_iter(choices::owners(changes, workspace).into_values());
            enabled::mark(changes, &workspace.root, &owners)?;
        }

        let named = workspace.named(&[&args.test_package[..], &settings.test_packages].concat())?;
        let tests_all = args.test_workspace || settings.test_workspace == Some(true);
        let is_testing = |package: &&Package| {
            tests_all
                || named
                    .iter()
                    .chain(&packages)
                    .any(|asked| asked.id == package.id)
        };
        // A diff changes few constants.
        let rebuilds = args.rebuild || scope.changes().is_some();
        Ok(Config {
            args,
            workspace,
            wanted,
            passed_over,
            scope,
            rules: rules(args, &settings)?,
            testing: workspace.members().iter().filter(is_testing).collect(),
            options: options(args, &settings),
            test_command: args.test_command.clone().or(settings.test_command),
            rights: match settings.confine {
                Some(false) => Rights::Unconfined,
                _ => Rights::Confined(settings.writable),
            },
            isolation: Isolation::from_variable()?.or(settings.isolation),
            reuse: reuse(
                args,
                std::env::var_os("CI").is_some_and(|value| !value.is_empty()),
            ),
            rebuilds,
            gate: Gate {
                min_score: args.min_score.or(settings.min_score),
                allow_pending: settings.allow_pending == Some(true),
            },
        })
    }

    pub fn output(&self) -> PathBuf {
        self.args.output.clone().unwrap_or(self.workspace.home())
    }

    /// The members that the run may build.
    pub fn used(&self) -> Vec<&Package> {
        match self.test_command {
            Some(_) => self.workspace.members().iter().collect(),
            None => self.workspace.with_dependencies(&self.testing),
        }
    }

    /// Whether the run is about only a part of the code that is usually judged.
    pub fn is_narrowed(&self) -> bool {
        let RunArgs {
            function,
            module,
            file,
            ..
        } = self.args;
        !matches!(self.scope, Scope::All)
            || !self.args.at.is_empty()
            || [function, module, file]
                .iter()
                .any(|names| !names.is_empty())
    }

    pub fn mutates_everything(&self) -> bool {
        let mut choices = self.wanted.iter().flat_map(|want| &want.choices);
        matches!(self.scope, Scope::All) && choices.any(|choice| matches!(choice, Choice::All))
    }

    /// Notices about other tools' settings, which a user may expect to apply.
    pub fn unread_settings(&self) -> Vec<Notice> {
        let has = |file| self.workspace.root.join(file).exists();
        let mutants = has(".cargo/mutants.toml").then_some(Notice::MutantsSettingsUnread);
        let nextest = has(".config/nextest.toml") && self.test_command.is_none();
        let nextest = nextest.then_some(Notice::NextestSettingsUnread);
        mutants.into_iter().chain(nextest).collect()
    }
}

pub fn working_directory() -> Result<PathBuf> {
    let here = std::env::current_dir().and_then(crate::system::files::canonical);
    here.cannot("find", "the working directory")
}

fn rules(args: &RunArgs, settings: &Settings) -> Result<Rules> {
    let names = |lists: &[&[String]]| {
        lists
            .concat()
            .iter()
            .map(|name| name.trim().replace('-', "_"))
            .collect()
    };
    let (only, except) = match args.only.is_empty() {
        true => (&settings.only[..], &settings.except[..]),
        false => (&args.only[..], &[][..]),
    };
    let operators = Operators {
        only: names(&[only]),
        except: names(&[&args.except, except]),
        also: names(&[&args.also, &settings.also]),
    };
    operators.check()?;
    Ok(Rules {
        operators,
        mutate_unsafe: args.mutate_unsafe || settings.mutate_unsafe == Some(true),
        skip_calls: settings.skip_calls.clone(),
        swaps: settings.swaps.clone(),
    })
}

fn options(args: &RunArgs, settings: &Settings) -> Options {
    let usual = Options::default();
    let unless_zero = |limit: Option<u64>| limit.filter(|&limit| limit > 0);
    Options {
        jobs: args.jobs.map_or(usual.jobs, usize::from),
        timeout: args.timeout.or(settings.timeout).unwrap_or(usual.timeout),
        step_budget: unless_zero(
            args.step_budget
                .or(settings.step_budget)
                .or(usual.step_budget),
        ),
        memory_cap: unless_zero(args.memory_cap.or(settings.memory_cap).or(usual.memory_cap)),
        serial: settings.serial.clone(),
        arguments: TestArguments::sort(&args.test_arguments),
        exhaustive: args.exhaustive,
    }
}

fn reuse(args: &RunArgs, is_ci: bool) -> Reuse {
    if args.fresh {
        Reuse::Nothing
    } else if args.reuse || !(is_ci || args.exhaustive) {
        Reuse::Everything
    } else {
        Reuse::Unfinished
    }
}

fn changes(args: &RunArgs, root: &Path) -> Result<Option<Changes>> {
    let Some(path) = &args.in_diff else {
        return args
            .since
            .as_ref()
            .map(|reference| Changes::since(reference, root))
            .transpose();
    };
    let mut diff = Vec::new();
    if path.as_os_str() == "-" {
        std::io::stdin()
            .read_to_end(&mut diff)
            .cannot("read", "standard input")?;
        return Changes::from_diff(&diff, "standard input", root).map(Some);
    }
    Changes::from_diff(
        &std::fs::read(path).cannot("read", path)?,
        &path.to_string_lossy(),
        root,
    )
    .map(Some)
}
