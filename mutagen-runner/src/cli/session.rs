//! The pipeline: overlay, build, clean run, trials. `run`, `list` and `replay` each take what they need of it.

use super::console::Console;
use super::journal::{Journal, Killers};
use super::request::Request;
use crate::build::candidates::{Candidates, Planting};
use crate::build::copies::{self, WorkDirectory};
use crate::build::plan::Style;
use crate::build::{self, Builder, Built, Failure, Job, workspace};
use crate::error::{Error, Result};
use crate::judge::lab::{Lab, Options};
use crate::judge::suite::Suite;
use crate::judge::whole::Control;
use crate::judge::{self, Case};
use crate::listing::Subject;
use crate::progress::Progress;
use crate::report::{Seconds, counted};
use crate::sandbox::tree::{Entry, Manifest, Tree};
use crate::sandbox::wardens::Wardens;
use crate::select::Selection;
use crate::verdict::{Cause, Status, Verdict};
use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

/// Up to this many mutants, the last run's killers are tried before the other tests are even run clean.
const SMALL_SELECTION: usize = 200;

pub struct Session<'a> {
    request: &'a Request<'a>,
    selection: &'a Selection,
    work: &'a Path,
    wardens: &'a Arc<Wardens>,
    console: &'a Console,
    builder: Builder<'a>,
    manifest: Manifest,
    copy: Tree,
    built: Built,
    pub options: Options,
    pub seconds: Seconds,
}

impl<'a> Session<'a> {
    pub fn new(
        request: &'a Request,
        selection: &'a Selection,
        work: &'a WorkDirectory,
        wardens: &'a Arc<Wardens>,
        console: &'a Console,
    ) -> Result<Self> {
        let Request {
            workspace, args, ..
        } = request;
        let manifest = copies::survey(workspace, &super::output::files(&request.output()))?;
        let copy = Tree::new(&workspace.root, work.path.join("tests"));
        // Sources that were not outlined count whole.
        let chosen: Vec<_> = request
            .wanted
            .iter()
            .map(|want| workspace::directory(want.package))
            .collect();
        let members: Vec<_> = workspace
            .members()
            .iter()
            .map(workspace::directory)
            .collect();
        let is_chosen = |path: &Path| {
            let owners = members
                .iter()
                .filter(|member| workspace.root.join(path).starts_with(member));
            owners.max().is_some_and(|owner| chosen.contains(owner))
        };
        let has_others = chosen.len() < workspace.members().len();
        let others = stamp(&manifest, |path| {
            path.ends_with("Cargo.toml") || has_others && copies::is_rust(path) && !is_chosen(path)
        });
        let job = Job {
            workspace,
            work: &work.path,
            flags: &args.cargo,
            packages: request.judging_packages(selection)?,
            test_command: request.test_command(),
            rules: request.rules(),
            interface: (!args.exhaustive).then(|| build::digest((selection.interface, others))),
        };
        let builder = Builder::new(job, &copy.root, wardens.start(None)?, console)?;
        let (options, built, seconds) = (
            request.options(builder.target_directory()),
            Built::default(),
            Seconds::default(),
        );
        Ok(Session {
            request,
            selection,
            work: &work.path,
            wardens,
            console,
            builder,
            manifest,
            copy,
            built,
            options,
            seconds,
        })
    }

    fn update_copy(&mut self) -> Result<()> {
        let mut manifest = self.manifest.clone();
        self.builder.link_products(&mut manifest);
        self.copy.update(manifest)
    }

    /// Builds every chosen mutant, once.
    pub fn build(&mut self, style: Style) -> Result<Vec<(Subject, Option<Verdict>)>> {
        self.console.stage("Building with mutants", None);
        let started = Instant::now();
        self.update_copy()?;
        let texts = self
            .selection
            .overlays
            .iter()
            .map(|(file, overlay)| (file.clone(), overlay.text()))
            .collect();
        self.built = self.builder.build(&self.manifest, &texts, style, None)??;
        // The build may have written a lock file.
        self.manifest = copies::survey(
            self.request.workspace,
            &super::output::files(&self.request.output()),
        )?;
        self.update_copy()?;
        self.seconds.build += started.elapsed().as_secs_f64();
        let candidates = Candidates::of(&self.built.units, self.selection);
        candidates
            .notices
            .iter()
            .for_each(|notice| self.console.notice(notice.clone()));
        let pending = |why: &str| {
            Some(Verdict::pending(
                Cause::NeedsRebuild,
                format!("{why}, so only `--rebuild` can judge it."),
            ))
        };
        let settled = |planting| match planting {
            Planting::Guarded => None,
            Planting::CompileTime => pending("It is part of a constant"),
            Planting::Unguardable(error) => pending(&format!("No guard can hold it ({error})")),
            Planting::RewriteFailed(_) => pending("Its function could not be rewritten"),
            Planting::Unviable(error) => Some(Verdict::new(Status::CompileError, error)),
        };
        Ok(candidates
            .entries
            .into_iter()
            .map(|(subject, planting)| (subject, settled(planting)))
            .collect())
    }

    /// A digest of all that a verdict is known to depend on.
    pub fn fingerprint(&self) -> u64 {
        let is_volatile = |name: &str| ["_", "OLDPWD", "SHLVL", "COLUMNS", "LINES"].contains(&name);
        let variables: BTreeMap<_, _> = std::env::vars_os()
            .filter(|(name, _)| !is_volatile(&name.to_string_lossy()))
            .collect();
        let (args, options) = (
            self.request.args,
            format!(
                "{:?}",
                Options {
                    jobs: 0,
                    ..self.options.clone()
                }
            ),
        );
        let tests = (
            self.request.test_command(),
            args.cargo.targets(),
            &args.test_arguments,
            args.rebuild,
        );
        build::digest((
            self.built.stamp,
            stamp(&self.manifest, |_| true),
            self.selection.text,
            options,
            tests,
            variables,
        ))
    }

    pub fn suites(&mut self) -> Result<Vec<Suite>> {
        let started = Instant::now();
        let mut suites = self
            .builder
            .suites(&self.built, &self.request.args.test_arguments)?;
        suites.extend(self.builder.doctests(
            &self.built,
            &self.options.arguments,
            stamp(&self.manifest, |_| true),
            self.console,
        )?);
        self.seconds.build += started.elapsed().as_secs_f64();
        Ok(suites)
    }

    pub fn lab(&self) -> Result<Lab<'_>> {
        Lab::new(&self.options, self.console, &self.copy, self.wardens)
    }

    /// Puts a verdict in the journal for each entry that has none there.
    pub fn judge(
        &mut self,
        entries: &[(Subject, Option<Verdict>)],
        journal: &Journal,
        killers: &Killers,
    ) -> Result<()> {
        let open = || {
            entries.iter().filter(|(subject, settled)| {
                settled.is_none() && journal.get(&subject.mutant.id).is_none()
            })
        };
        let subjects = || {
            open()
                .map(|(subject, _)| subject.clone())
                .collect::<Vec<_>>()
        };

        let first = subjects();
        let known: Option<HashSet<&str>> = first
            .iter()
            .map(|subject| killers.0.get(&subject.mutant.id).map(String::as_str))
            .collect();
        let is_small = self.request.is_narrowed()
            && (1..=SMALL_SELECTION).contains(&first.len())
            && !self.options.exhaustive;
        if let Some(known) = known.filter(|_| is_small) {
            let suites = self
                .builder
                .suites(&self.built, &self.request.args.test_arguments)?;
            let deliver = |subject: &Subject, verdict: Verdict| {
                if verdict.status.is_detected() {
                    journal.add(&subject.mutant.id, verdict)
                } else {
                    Ok(())
                }
            };
            self.run(&Case {
                subjects: &first,
                suites: &suites,
                admit: &|name| known.contains(name),
                last_killers: &killers.0,
                deliver: &deliver,
            })?;
            if open().next().is_none() {
                self.console.notice(
                    "the tests that detected these mutants last time still do, so no other test was run".into(),
                );
            }
        }

        let (subjects, at_build_time) =
            (subjects(), self.request.workspace.running_at_build_time());
        let owners = &self.selection.owners;
        let deliver = |Subject { mutant, .. }: &Subject, verdict: Verdict| {
            let may_run_in_rustc =
                verdict.status.is_undetected() && at_build_time.contains(&owners[&mutant.file]);
            let pending = || {
                Verdict::pending(
                    Cause::NeedsRebuild,
                    "It can run during the build, so only `--rebuild` can judge it.",
                )
            };
            journal.add(
                &mutant.id,
                if may_run_in_rustc { pending() } else { verdict },
            )
        };
        // With every mutant settled by the build, the tests must still pass.
        if !subjects.is_empty()
            || entries.iter().all(|(_, settled)| settled.is_some()) && !entries.is_empty()
        {
            let suites = self.suites()?;
            self.run(&Case {
                subjects: &subjects,
                suites: &suites,
                admit: &|_| true,
                last_killers: &killers.0,
                deliver: &deliver,
            })?;
        }
        Ok(())
    }

    fn run(&mut self, case: &Case) -> Result<()> {
        let mut seconds = self.seconds;
        let judged = judge::judge(&self.lab()?, case, &mut seconds);
        self.seconds = seconds;
        judged.map(drop)
    }

    /// Judges the mutants that no guard can, each as a plain edit with a build of its own.
    pub fn rebuild(
        &mut self,
        entries: &[(Subject, Option<Verdict>)],
        journal: &Journal,
    ) -> Result<()> {
        let needs_build = |(subject, settled): &&(Subject, Option<Verdict>)| {
            journal
                .get(&subject.mutant.id)
                .or(settled.clone())
                .is_some_and(|verdict| verdict.cause == Some(Cause::NeedsRebuild))
        };
        let mutants: Vec<_> = entries
            .iter()
            .filter(needs_build)
            .map(|(subject, _)| &subject.mutant)
            .collect();
        if mutants.is_empty() {
            return Ok(());
        }
        self.console.stage("Building with no mutant", None);
        let started = Instant::now();
        self.built =
            self.builder
                .build(&self.manifest, &BTreeMap::new(), Style::Verbatim, None)??;
        let clock = 3 * self.options.timeout + 5 * started.elapsed();
        let suites = self.suites()?;
        let control = Control::run(&self.lab()?, &suites)?;

        for (done, mutant) in mutants.iter().enumerate() {
            self.console.stage(
                &format!(
                    "Rebuilding for {} of {}: {}",
                    done + 1,
                    counted(mutants.len(), "mutant"),
                    mutant.place()
                ),
                None,
            );
            let edited = self.selection.overlays[&mutant.file]
                .source
                .edited(mutant.location, &mutant.replacement);
            let verdict = match self.builder.build(
                &self.manifest,
                &[(mutant.file.clone(), edited)].into(),
                Style::Verbatim,
                Some(clock),
            )? {
                Err(Failure::TakesTooLong) => {
                    Verdict::new(Status::Timeout, "Its build did not end.")
                }
                Err(Failure::DoesNotCompile(errors)) => Verdict::new(
                    Status::CompileError,
                    errors.lines().next().unwrap_or_default(),
                ),
                Ok(built) => {
                    self.built = built;
                    match self.suites() {
                        Err(Error::BrokenProject(failure)) => Verdict {
                            output: Some(failure),
                            ..Verdict::new(
                                Status::Killed,
                                "Built with this edit, a doctest failed.",
                            )
                        },
                        suites => control.judge(&self.lab()?, &suites?)?,
                    }
                }
            };
            journal.add(&mutant.id, verdict)?;
        }
        Ok(())
    }

    pub fn work(&self) -> &'a Path {
        self.work
    }
}

/// Changes when any of these files does.
fn stamp(manifest: &Manifest, is_wanted: impl Fn(&Path) -> bool) -> u64 {
    let files = manifest.iter().filter_map(|(path, entry)| match entry {
        Entry::File(stat) if is_wanted(path) => Some((path, stat.length, stat.modified)),
        _ => None,
    });
    build::digest(files.collect::<Vec<_>>())
}
