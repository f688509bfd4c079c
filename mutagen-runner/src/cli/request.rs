//! What a run has been asked to do: the flags, laid over the settings.

use super::args::RunArgs;
use super::settings::Settings;
use crate::build::plan::Style;
use crate::build::workspace::{self, Workspace};
use crate::error::{Context, Result};
use crate::judge::lab::Options;
use crate::judge::suite::TestArguments;
use crate::report::Gate;
use crate::select::choice::{Choice, FileGlob};
use crate::select::diff::Changes;
use crate::select::rules::{Operators, Rules};
use crate::select::{PackageChoice, Selection};
use cargo_metadata::Package;
use std::io::Read;
use std::path::{Path, PathBuf};

pub struct Request<'a> {
    pub args: &'a RunArgs,
    pub workspace: &'a Workspace,
    /// The workspace's, and then each chosen package's.
    pub settings: Settings,
    pub wanted: Vec<PackageChoice<'a>>,
    pub changes: Option<Changes>,
    pub operators: Operators,
}

fn workspace_settings(workspace: &Workspace) -> Result<Settings> {
    Settings::default().with(
        &workspace.metadata.workspace_metadata,
        &workspace.root.join("Cargo.toml"),
    )
}

impl<'a> Request<'a> {
    pub fn new(args: &'a RunArgs, workspace: &'a Workspace) -> Result<Self> {
        let shared = workspace_settings(workspace)?;
        let here = std::env::current_dir()
            .and_then(std::fs::canonicalize)
            .cannot("find", "the working directory")?;
        let (mut settings, mut wanted) = (shared.clone(), Vec::new());
        let packages = workspace.chosen(&args.cargo)?;
        for &package in &packages {
            let (manifest, directory) = (
                package.manifest_path.as_std_path(),
                workspace::directory(package),
            );
            settings = settings.with(&package.metadata, manifest)?;
            let own = shared.clone().with(&package.metadata, manifest)?;
            let globs = |texts: &[String]| -> Result<Vec<_>> {
                texts
                    .iter()
                    .map(|text| FileGlob::new(text, &workspace.root, &[&directory, &here]))
                    .collect()
            };
            let choices = |all: bool,
                           functions: &[String],
                           modules: &[String],
                           files: &[String]|
             -> Result<Vec<Choice>> {
                let named = functions
                    .iter()
                    .cloned()
                    .map(Choice::Function)
                    .chain(modules.iter().cloned().map(Choice::Module));
                Ok(named
                    .chain(globs(files)?.into_iter().map(Choice::File))
                    .chain(all.then_some(Choice::All))
                    .collect())
            };
            let set_in = |settings: &Settings| {
                choices(
                    settings.all,
                    &settings.functions,
                    &settings.modules,
                    &settings.files,
                )
            };
            let flagged = choices(args.all, &args.function, &args.module, &args.file)?;
            let (chosen, demanded) = if flagged.is_empty() {
                // The workspace's settings may be about a package that is left out.
                let package_only = Settings::default().with(&package.metadata, manifest)?;
                let binding = if packages.len() < workspace.members().len() {
                    &package_only
                } else {
                    &own
                };
                (
                    [vec![Choice::Marked], set_in(&own)?].concat(),
                    set_in(binding)?,
                )
            } else {
                (flagged.clone(), flagged)
            };
            wanted.push(PackageChoice {
                package,
                choices: chosen,
                demanded,
                excluded: globs(&[&args.exclude_file[..], &own.exclude_files].concat())?,
            });
        }
        let names = |lists: &[&[String]]| {
            lists
                .concat()
                .iter()
                .map(|name| name.trim().replace('-', "_"))
                .collect()
        };
        let operators = Operators {
            only: names(&[if args.only.is_empty() {
                &settings.only
            } else {
                &args.only
            }]),
            except: names(&[
                &args.except,
                if args.only.is_empty() {
                    &settings.except
                } else {
                    &[]
                },
            ]),
            also: names(&[&args.also, &settings.also]),
        };
        operators.check()?;
        Ok(Request {
            args,
            workspace,
            settings,
            wanted,
            changes: changes(args, &workspace.root)?,
            operators,
        })
    }

    pub fn output(&self) -> PathBuf {
        self.args.output.clone().unwrap_or(self.workspace.home())
    }

    pub fn test_command(&self) -> Option<&str> {
        self.args
            .test_command
            .as_deref()
            .or(self.settings.test_command.as_deref())
    }

    /// Whether the flags name only a part of the code that is usually judged.
    pub fn is_narrowed(&self) -> bool {
        let RunArgs {
            function,
            module,
            file,
            ..
        } = self.args;
        self.changes.is_some()
            || [function, module, file]
                .iter()
                .any(|names| !names.is_empty())
    }

    pub fn style(&self) -> Style {
        let is_all = |want: &PackageChoice| {
            want.choices
                .iter()
                .any(|choice| matches!(choice, Choice::All))
        };
        if self.changes.is_none() && self.wanted.iter().any(is_all) {
            Style::Bulk
        } else {
            Style::Quick
        }
    }

    pub fn gate(&self) -> Gate {
        Gate {
            min_score: self.args.min_score.or(self.settings.min_score),
            allow_pending: self.settings.allow_pending,
        }
    }

    pub fn rules(&self) -> Rules {
        Rules {
            operators: self.operators.clone(),
            mutate_unsafe: self.args.mutate_unsafe || self.settings.mutate_unsafe,
            skip_calls: self.settings.skip_calls.clone(),
            swaps: self.settings.swaps.clone(),
        }
    }

    /// The packages whose tests judge, less those that cannot reach the chosen code.
    pub fn judging_packages(&self, selection: &Selection) -> Result<Vec<&'a Package>> {
        let (flags, everyone) = (
            &self.args.cargo,
            self.args.test_workspace || self.settings.test_workspace,
        );
        let named = self
            .workspace
            .named(&[&self.args.test_package[..], &self.settings.test_packages].concat())?;
        let is_asked = |package: &Package| {
            everyone
                || named
                    .iter()
                    .copied()
                    .chain(self.wanted.iter().map(|want| want.package))
                    .any(|asked| asked.id == package.id)
        };
        // Cargo would refuse a feature or a target that only a package left out has.
        let must_keep_all = !flags.features.is_empty()
            || !flags.named_targets().is_empty()
            || self.test_command().is_some();
        let affected = self
            .workspace
            .with_dependents(selection.owners.values().collect());
        Ok(self
            .workspace
            .members()
            .iter()
            .filter(|package| {
                is_asked(package) && (must_keep_all || affected.contains(&package.id))
            })
            .collect())
    }

    /// `built` is where a test command's own cargo writes.
    pub fn options(&self, built: PathBuf) -> Options {
        let (args, settings, usual) = (self.args, &self.settings, Options::default());
        let unless_zero =
            |limit: Option<u64>, usual: Option<u64>| limit.or(usual).filter(|&limit| limit > 0);
        let writable = settings
            .writable
            .iter()
            .cloned()
            .chain(self.test_command().map(|_| built));
        Options {
            jobs: args.jobs.map_or(usual.jobs, usize::from),
            timeout: args.timeout.or(settings.timeout).unwrap_or(usual.timeout),
            step_budget: unless_zero(args.step_budget.or(settings.step_budget), usual.step_budget),
            memory_cap: unless_zero(args.memory_cap.or(settings.memory_cap), usual.memory_cap),
            writable: settings.confine.unwrap_or(true).then(|| writable.collect()),
            serial: settings.serial.clone(),
            arguments: TestArguments::sort(&args.test_arguments),
            exhaustive: args.exhaustive,
        }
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
