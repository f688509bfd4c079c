//! A run, from its configuration to its report.
//!
//! It selects code, builds it with its mutants ([`planting`]), and enters those in the [`ledger`].
//! [`trials`] judges the ones behind guards, and [`rebuild`] the rest.

mod inspect;
mod ledger;
pub mod log;
pub mod planting;
mod rebuild;
mod stale;
mod trials;
mod waivers;
pub mod work;

use crate::build::plain::Plain;
use crate::build::plan::Style;
use crate::build::setup::Setup;
use crate::config::{Config, Scope};
use crate::judge::Effort;
use crate::model::error::{Context as _, Error, Result, fault};
use crate::model::event::Observer;
use crate::model::mutant::Mutant;
use crate::model::verdict::Status;
use crate::report::{Account, MutantResult, Report, RunInfo, Seconds};
use crate::sandbox::Site;
use crate::sandbox::isolation::Isolation;
use crate::sandbox::supervisors::Supervisors;
use crate::select::Selection;
use crate::store::context::Context;
use crate::store::{Store, worklist};
use crate::system::digest::digest;
use crate::wording::counted;
use ledger::{Ledger, Standing};
use log::Log;
use planting::Planted;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};
use waivers::Waivers;
use work::WorkDirectory;

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    List,
    Judge,
    /// As `Judge`, with what the tests print when a single mutant survives.
    Replay,
    /// The command that runs one test with a single mutant.
    Debug,
}

pub struct Findings {
    pub report: Report,
    pub news: News,
    /// For [`Goal::Debug`].
    pub command: Option<String>,
    /// What cut the run short, which leaves the report partial.
    pub ending: Result<()>,
}

/// How this run's verdicts stand to earlier ones.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct News {
    /// How many of its mutants an earlier run judged.
    pub known: usize,
    pub reused: usize,
    pub newly_detected: usize,
    pub newly_undetected: usize,
}

pub struct Pipeline<'a> {
    pub config: &'a Config<'a>,
    pub goal: Goal,
    /// The command line that the report gives.
    pub arguments: Vec<String>,
    pub supervisors: &'a Arc<Supervisors>,
}

/// What the two ways of judging share.
#[derive(Clone, Copy)]
struct Judging<'a> {
    setup: &'a Setup<'a>,
    plain: &'a Plain<'a>,
    ledger: &'a Ledger<'a>,
    context: &'a Context,
    store: &'a Store,
}

impl Pipeline<'_> {
    pub fn run(&self, observer: &dyn Observer) -> Result<Findings> {
        let (config, workspace) = (self.config, self.config.workspace);
        let mut waivers = Waivers::load(config)?;
        let selection = planting::select(config)?;
        let work = WorkDirectory::take(workspace, self.supervisors, observer)?;
        let log = Log::create(&workspace.home().join(log::FILE_NAME), observer)?;
        log.write(&format!(
            "mutagen {} {:?}",
            env!("CARGO_PKG_VERSION"),
            self.arguments
        ));
        // It should fail now, and not after the whole run.
        crate::system::files::check_writable(&config.output())
            .cannot("write reports to", config.output())?;
        config
            .unread_settings()
            .iter()
            .for_each(|notice| log.notice(notice));

        let run = RunInfo {
            arguments: self.arguments.clone(),
            found_with: RunInfo::options_to_find(
                config.args.output.as_deref(),
                config.args.cargo.manifest_path.as_deref(),
            ),
            shard: config.args.shard,
            account: Account::of(&selection.pieces, None, []),
            ..RunInfo::default()
        };
        let mut findings = Findings {
            report: Report {
                run,
                ..Report::default()
            },
            news: News::default(),
            command: None,
            ending: Ok(()),
        };
        if selection.overlays.is_empty() {
            selection
                .notices
                .iter()
                .for_each(|notice| log.notice(notice));
        } else {
            findings.ending = self.find(selection, &work, &mut waivers, &log, &mut findings);
        }
        if let Err(error) = &findings.ending {
            log.write(&format!("error: {error}"));
        }
        let (is_empty, expects_mutants) = (
            findings.report.results.is_empty(),
            matches!(config.scope, Scope::All) && config.args.shard.is_none(),
        );
        match findings.ending {
            Ok(()) if is_empty && expects_mutants => {
                let why = findings.report.run.account.sentences();
                let why = String::from_iter(why.iter().map(|sentence| format!("\n{sentence}")));
                return Err(fault!("the chosen code has no mutants{why}"));
            }
            Ok(()) => {}
            Err(Error::Stopped) if config.args.fresh => {
                log.notice("the run was stopped early. Leave out --fresh to resume it")
            }
            Err(Error::Stopped) => {
                log.notice("the run was stopped early. The same command resumes it")
            }
            Err(Error::Fault(_)) if !is_empty => log.notice("the run was cut short by a fault"),
            Err(error) => return Err(error),
        }
        findings.report.run.notices = log.notices();
        Ok(findings)
    }

    /// Fills in the findings as far as it gets.
    fn find(
        &self,
        selection: Selection,
        work: &WorkDirectory,
        waivers: &mut Waivers,
        log: &Log,
        findings: &mut Findings,
    ) -> Result<()> {
        let config = self.config;
        // A command that the user runs has no namespace, and must not meet the real workspace.
        let isolation = if self.goal == Goal::Debug {
            Some(Isolation::Copy)
        } else {
            config.isolation
        };
        let site = Site::new(
            &config.workspace.root,
            &work.path,
            config.rights.clone(),
            isolation,
            self.supervisors,
            log,
        )?;
        let setup = Setup::new(config, &site)?;
        log.detail(&format!(
            "{}\nisolation: {:?}",
            setup.toolchain.version, site.isolation
        ));
        let plain = Plain::new(&setup);

        let started = Instant::now();
        let planted = planting::plant(&setup, &plain, selection, self.style())?;
        let mut building = started.elapsed();
        planted
            .selection
            .notices
            .iter()
            .chain(&planted.candidates.notices)
            .for_each(|notice| log.notice(notice));

        findings.report.run.account = Account::of(
            &planted.selection.pieces,
            Some(&planted.candidates.compiled),
            planted.candidates.to_judge(config.rebuilds),
        );
        let mut entries = planted.candidates.entries.clone();
        entries.retain(|(subject, _)| config.scope.holds(&subject.mutant));
        let mutants: Vec<Mutant> = entries
            .iter()
            .map(|(subject, _)| subject.mutant.clone())
            .collect();
        let gone = stale::Gone::among(&mutants, config, &planted.selection);
        let ids: BTreeSet<_> = mutants.iter().map(|mutant| &mutant.id).collect();
        findings.report.run.digest = format!("{:016x}", digest((planted.selection.text, ids)));
        let overlays = planted.selection.overlays.iter();
        let sources = overlays
            .map(|(file, overlay)| (file.clone(), overlay.source.clone()))
            .collect();
        waivers.review(&mutants, &sources, &gone, &mut findings.report.run, log);
        entries.retain(|(subject, _)| {
            config
                .args
                .shard
                .is_none_or(|shard| shard.holds(&subject.mutant.id))
        });

        let (ledger, mut effort) = (Ledger::new(entries, log), Effort::default());
        let mut ending = Ok(());
        if self.goal != Goal::List && ledger.standings().next().is_some() {
            let context = Context::of(
                config,
                &planted.snapshot,
                &planted.built,
                &planted.candidates,
            );
            let store = Store::open(&work.path.join("verdicts"), &context.state, config.reuse)?;
            let judging = Judging {
                setup: &setup,
                plain: &plain,
                ledger: &ledger,
                context: &context,
                store: &store,
            };
            ending = self
                .judge(&judging, planted, &mut effort, &mut building)
                .map(|command| findings.command = command);
            findings.news = news(&ledger, &store);
        }

        let results = ledger
            .standings()
            .map(|(subject, standing)| self.result(&subject.mutant, &standing, waivers));
        let [build, clean_run, trials] =
            [building, effort.clean_run, effort.trials].map(|time| time.as_secs_f64());
        let run = RunInfo {
            seconds: Seconds {
                build,
                clean_run,
                trials,
            },
            ..findings.report.run.clone()
        };
        findings.report = Report::new(sources, results.collect(), run);
        if self.goal != Goal::List
            && let Err(error) = worklist::add(&config.workspace.home(), &findings.report, |old| {
                gone.has(old)
            })
        {
            log.notice(&format!(
                "later runs will not know this one's verdicts: {error}"
            ));
        }
        ending
    }

    fn style(&self) -> Style {
        match self.goal {
            Goal::Debug => Style::Debuggable,
            _ => Style::Quick,
        }
    }

    /// Gives the command for [`Goal::Debug`].
    fn judge(
        &self,
        judging: &Judging,
        mut planted: Planted,
        effort: &mut Effort,
        building: &mut Duration,
    ) -> Result<Option<String>> {
        let Judging {
            ledger,
            store,
            setup,
            ..
        } = judging;
        let resumed = ledger
            .standings()
            .filter(|(subject, _)| store.resumes(&subject.mutant.id))
            .count();
        if resumed > 0 {
            setup.site.observer.stage(
                &format!(
                    "Resuming with {} from the last run",
                    counted(resumed, "verdict")
                ),
                None,
            );
        }
        let suites = trials::judge(judging, &mut planted, effort, building)?;

        if let [(subject, standing)] = &ledger.standings().take(2).collect::<Vec<_>>()[..] {
            let (id, mut verdict) = (&subject.mutant.id, standing.verdict());
            if self.goal == Goal::Debug {
                return inspect::command(&suites, &verdict.tests, id).map(Some);
            } else if self.goal == Goal::Replay && verdict.status == Status::Survived {
                verdict.output = Some(inspect::output(
                    &planted.builder.sandbox,
                    &self.config.options,
                    &suites,
                    &verdict.tests,
                    id,
                )?);
                ledger.set(id, Standing::Judged(verdict));
            }
        }

        // Its directories are about to be used again.
        let packages = planted.builder.packages.clone();
        drop(planted.builder);
        rebuild::judge(
            judging,
            &planted.snapshot,
            &planted.selection,
            &packages,
            effort,
        )?;
        // A replay is not the end of a run that is yet to be resumed.
        if self.goal == Goal::Judge {
            store.finish()?;
        }
        Ok(None)
    }

    fn result(&self, mutant: &Mutant, standing: &Standing, waivers: &Waivers) -> MutantResult {
        let (mutant, verdict) = (mutant.clone(), standing.verdict());
        // A replay shows the verdict itself, and a mutant that was not run has none to change.
        match self.goal == Goal::Replay || *standing == Standing::Guarded {
            true => MutantResult {
                mutant,
                verdict,
                debt: false,
            },
            false => waivers.apply(mutant, verdict),
        }
    }
}

fn news(ledger: &Ledger, store: &Store) -> News {
    let mut news = News::default();
    for (subject, standing) in ledger.standings() {
        let (status, was_detected) = (
            standing.verdict().status,
            store.was_detected(&subject.mutant.id),
        );
        news.known += usize::from(was_detected.is_some());
        news.reused += usize::from(matches!(standing, Standing::Reused(_)));
        news.newly_detected += usize::from(status.is_detected() && was_detected == Some(false));
        news.newly_undetected += usize::from(status.is_undetected() && was_detected == Some(true));
    }
    news
}
