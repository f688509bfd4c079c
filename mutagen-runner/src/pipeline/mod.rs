//! A run, from its configuration to its report.
//!
//! It selects code, builds it with its mutants ([`planting`]), and enters those in the [`ledger`].
//! [`trials`] judges the ones behind guards, and [`rebuild`] the rest.

mod appraising;
mod client;
mod inspect;
mod ledger;
pub mod log;
pub mod news;
pub mod planting;
mod rebuild;
mod stale;
mod trials;
pub mod trying;
mod waivers;
pub mod work;

use crate::build::plain::Plain;
use crate::build::plan::Style;
use crate::build::setup::Setup;
use crate::config::{Config, Scope};
use crate::evidence::present::Present;
use crate::evidence::results::Results;
use crate::evidence::{Change, Store};
use crate::judge::{Activation, Effort, Origin};
use crate::model::error::{Context as _, Error, Result, fault};
use crate::model::event::{Notice, Observer, Stage};
use crate::model::mutant::{Mutant, MutantId};
use crate::model::verdict::Status;
use crate::model::weakness::TestFindings;
use crate::report::{Account, MutantResult, Report, RunInfo, Seconds};
use crate::sandbox::Site;
use crate::sandbox::isolation::Isolation;
use crate::sandbox::supervisors::Supervisors;
use crate::select::Selection;
use crate::system::digest::digest;
use crate::weakening::changes::TestChanges;
use crate::weakening::touched::Touched;
use client::RunClient;
use ledger::{Ledger, Standing};
use log::Log;
use news::News;
use planting::Planted;
use std::collections::{BTreeSet, HashMap};
use std::panic::resume_unwind;
use std::sync::Arc;
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};
use waivers::Waivers;
use work::WorkDirectory;

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    List,
    Judge,
    /// As `Judge`, and then what each test contributes.
    Appraise,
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

pub struct Pipeline<'a> {
    pub config: &'a Config<'a>,
    pub goal: Goal,
    /// The command line that the report gives.
    pub arguments: Vec<String>,
    pub supervisors: &'a Arc<Supervisors>,
    /// Only the tests that these touch judge.
    pub judges: Option<&'a TestChanges>,
}

/// What judging leaves besides verdicts, however far it gets.
#[derive(Default)]
struct Notes {
    building: Duration,
    effort: Effort,
    /// What ended the earlier outcome of each mutant.
    changes: HashMap<MutantId, Change>,
    /// For [`Goal::Debug`].
    command: Option<String>,
    /// For [`Goal::Appraise`].
    tests: Option<TestFindings>,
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
            // The store is read while the code is built.
            let (path, reuse) = (work.path.join("evidence"), config.reuse);
            findings.ending = thread::scope(|scope| {
                let open = || scope.spawn(|| Store::open(&path, reuse));
                let store = (self.goal != Goal::List).then(open);
                self.find(selection, &work, store, &mut waivers, &log, &mut findings)
            });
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
            Err(Error::Stopped) => log.notice(&Notice::Stopped {
                was_fresh: config.args.fresh,
            }),
            Err(Error::Fault(_)) if !is_empty => log.notice(&Notice::CutShort),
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
        store: Option<ScopedJoinHandle<Result<Store>>>,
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
        let mut notes = Notes {
            building: started.elapsed(),
            ..Notes::default()
        };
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

        let (ledger, mut ending) = (Ledger::new(entries, log), Ok(()));
        if let Some(store) = store.filter(|_| ledger.standings().next().is_some()) {
            let store = store.join().unwrap_or_else(|panic| resume_unwind(panic))?;
            ending = self.judge(&setup, &plain, &ledger, store, planted, &mut notes);
        }
        (findings.command, findings.report.run.tests) = (notes.command, notes.tests);

        let results = ledger.standings().map(|(subject, standing)| {
            let (mutant, verdict) = (subject.mutant.clone(), standing.verdict());
            match standing {
                // It has no verdict for a waiver to change.
                Standing::Guarded => MutantResult {
                    mutant,
                    verdict,
                    debt: false,
                },
                _ => waivers.apply(mutant, verdict),
            }
        });
        let times = [notes.building, notes.effort.clean_run, notes.effort.trials];
        let [build, clean_run, trials] = times.map(|time| time.as_secs_f64());
        let run = RunInfo {
            seconds: Seconds {
                build,
                clean_run,
                trials,
            },
            ..findings.report.run.clone()
        };
        findings.report = Report::new(sources, results.collect(), run);
        if self.goal != Goal::List {
            let home = config.workspace.home();
            let earlier = Results::read(&home);
            findings.news = News::of(&ledger, &earlier, &notes.changes);
            if let Err(error) = earlier.save_with(&home, &findings.report, |old| gone.has(old)) {
                log.notice(&Notice::VerdictsNotSaved {
                    error: error.to_string(),
                });
            }
        }
        if self.goal == Goal::Replay {
            // It shows the verdicts themselves.
            let verdicts = ledger
                .standings()
                .map(|(it, standing)| (&it.mutant.id, standing.verdict()));
            let verdicts = HashMap::<_, _>::from_iter(verdicts);
            for result in &mut findings.report.results {
                (result.verdict, result.debt) = (verdicts[&result.mutant.id].clone(), false);
            }
        }
        ending
    }

    fn style(&self) -> Style {
        match self.goal {
            Goal::Debug => Style::Debuggable,
            _ => Style::Quick,
        }
    }

    fn judge<'a>(
        &self,
        setup: &'a Setup<'a>,
        plain: &Plain<'a>,
        ledger: &Ledger<'a>,
        store: Store,
        mut planted: Planted<'a>,
        notes: &mut Notes,
    ) -> Result<()> {
        let started = Instant::now();
        let doctests = planted.builder.doctests(&planted.built, &planted.snapshot);
        notes.building += started.elapsed();
        let doctests = doctests.map_err(|error| plain.blame(error, Plain::passes))?;
        let suites = |it: &Planted| [it.builder.suites(&it.built), doctests.clone()].concat();
        let present = &Present::new(setup, &planted, &suites(&planted));
        let touched = self.judges.map(|it| Touched::new(it, &planted, present));
        let begin = || appraising::begin(self.config.workspace, ledger);
        let appraisal = (self.goal == Goal::Appraise).then(begin).transpose()?;
        let is_a_run = matches!(self.goal, Goal::Judge | Goal::Appraise);
        let client = RunClient {
            setup,
            plain,
            ledger,
            present,
            appraisal: appraisal.as_ref(),
            touched: touched.as_ref(),
            store: &store,
            activation: Activation::Guard,
            is_optimised: false,
        };
        let recalled = client.recall();
        notes.changes = recalled.changes;
        let is_resumed = recalled.is_resumed;
        if is_resumed && is_a_run {
            setup.site.observer.stage(Stage::Resuming);
        }
        let Notes {
            effort, building, ..
        } = notes;
        trials::judge(
            client,
            &mut planted,
            &doctests,
            recalled.facts,
            effort,
            building,
        )?;

        let suites = suites(&planted);
        if let [(subject, standing)] = &ledger.standings().take(2).collect::<Vec<_>>()[..] {
            let (id, mut verdict) = (&subject.mutant.id, standing.verdict());
            if self.goal == Goal::Debug {
                notes.command = Some(inspect::command(&suites, &verdict.tests, id)?);
                return Ok(());
            } else if self.goal == Goal::Replay && verdict.status == Status::Survived {
                let (sandbox, options) = (&planted.builder.sandbox, &self.config.options);
                verdict.output = Some(inspect::output(
                    sandbox,
                    options,
                    &suites,
                    &verdict.tests,
                    id,
                )?);
                ledger.set(id, Standing::Judged(verdict, Origin::New));
            }
        }

        // Its directories are about to be used again.
        let packages = planted.builder.packages.clone();
        drop(planted.builder);
        let (snapshot, selection) = (&planted.snapshot, &planted.selection);
        if self.judges.is_none() || self.config.rebuilds {
            rebuild::judge(client, snapshot, selection, &packages, &suites, effort)?;
        }
        let findings = appraisal.map(|it| appraising::findings(&it, snapshot.root()));
        notes.tests = findings.transpose()?;
        // A replay is not the end of a run that is yet to be resumed.
        match is_a_run || !is_resumed {
            true => store.finish(),
            false => Ok(()),
        }
    }
}
