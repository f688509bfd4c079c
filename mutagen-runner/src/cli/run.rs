//! `cargo mutagen` and `cargo mutagen list`.

use super::args::RunArgs;
use super::console::{self, Console};
use super::journal::{Journal, Killers};
use super::request::Request;
use super::session::Session;
use super::{output, stale};
use crate::accepted::{self, Accepted};
use crate::build::copies::WorkDirectory;
use crate::build::workspace::Workspace;
use crate::error::{Error, Exit, Result, fault};
use crate::listing::Subject;
use crate::mutant::{Mutant, MutantId};
use crate::progress::Progress;
use crate::report::{Outcome, Report, Run, brief, counted, terminal};
use crate::sandbox::wardens::Wardens;
use crate::select::{self, Selection};
use crate::verdict::{Cause, Status, Verdict};
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    Judge,
    List,
}

/// Wardens that a signal, or the time limit, stops.
pub fn wardens(limit: Option<Duration>) -> Result<Arc<Wardens>> {
    let wardens = Wardens::new(&[])?;
    let (on_signal, on_time) = (wardens.clone(), wardens.clone());
    ctrlc::set_handler(move || on_signal.stop())
        .map_err(|cause| fault!("cannot handle signals: {cause}"))?;
    if let Some(limit) = limit {
        std::thread::spawn(move || {
            std::thread::sleep(limit);
            on_time.stop();
        });
    }
    Ok(wardens)
}

/// `arguments` are the words that `args` came from.
pub fn run(args: &RunArgs, arguments: Vec<String>, goal: Goal) -> Result<Exit> {
    let (wardens, console) = (wardens(args.max_time)?, Console::new());
    let workspace = Workspace::load(args.cargo.manifest_path.as_deref())?;
    let request = Request::new(args, &workspace)?;
    if workspace.root.join(".cargo/mutants.toml").exists() {
        console.notice(
            ".cargo/mutants.toml is not read. mutagen's settings go under [package.metadata.mutagen] in Cargo.toml"
                .into(),
        );
    }
    let accepted = Accepted::load(&workspace.root)?;
    let selection = select::select(&workspace.root, &request.wanted, request.changes.as_ref())?;
    selection
        .notices
        .iter()
        .for_each(|notice| console.notice(notice.clone()));

    let mut findings = Findings {
        entries: Vec::new(),
        run: Run {
            arguments,
            shard: args.shard,
            ..Run::default()
        },
    };
    let work = WorkDirectory::take(&workspace, &wardens, &console)?;
    output::check_writable(&request.output())?;
    let ending = match selection.overlays.is_empty() {
        true => Ok(()),
        false => {
            Session::new(&request, &selection, &work, &wardens, &console).and_then(|mut session| {
                let ending = findings.gather(
                    &mut session,
                    &request,
                    &selection,
                    &accepted,
                    &console,
                    goal,
                );
                findings.run.seconds = session.seconds;
                ending
            })
        }
    };
    console.finish();
    match &ending {
        Ok(())
            if findings.entries.is_empty() && request.changes.is_none() && args.shard.is_none() =>
        {
            return Err(fault!("the chosen code has no mutants"));
        }
        Ok(()) => {}
        Err(Error::Stopped) => console.notice(
            "the run was stopped early. The same command resumes it, if nothing has changed".into(),
        ),
        Err(Error::Fault(_)) if !findings.entries.is_empty() => {
            console.notice("the run was cut short by a fault".into())
        }
        Err(_) => return ending.map(|()| Exit::Fault),
    }

    let not_run = || Verdict::pending(Cause::NotRun, "It was not run.");
    let outcome = |(subject, verdict): (Subject, Option<Verdict>)| match verdict {
        Some(verdict) => Outcome::new(subject.mutant, verdict, &accepted),
        None => Outcome {
            mutant: subject.mutant,
            verdict: not_run(),
            debt: false,
        },
    };
    let sources = selection
        .overlays
        .into_iter()
        .map(|(file, overlay)| (file, overlay.source))
        .collect();
    let report = Report::new(
        sources,
        findings.entries.into_iter().map(outcome).collect(),
        Run {
            notices: console.notices(),
            ..findings.run
        },
    );
    let exit = match goal {
        Goal::Judge => output::conclude(
            &report,
            &request.output(),
            request.gate(),
            &workspace.prefix(),
        ),
        Goal::List => {
            console::print(&list(&report));
            args.output
                .iter()
                .try_for_each(|directory| output::write(&report, directory, &workspace.prefix()))
                .map(|()| Exit::Success)
        }
    };
    ending.and(exit)
}

/// What a run has found so far, which is reported even if it goes no further.
struct Findings {
    entries: Vec<(Subject, Option<Verdict>)>,
    run: Run,
}

impl Findings {
    fn gather(
        &mut self,
        session: &mut Session,
        request: &Request,
        selection: &Selection,
        accepted: &Accepted,
        console: &Console,
        goal: Goal,
    ) -> Result<()> {
        self.entries = session.build(request.style())?;
        let is_changed = |Mutant { file, location, .. }: &Mutant| {
            request.changes.as_ref().is_none_or(|changes| {
                changes.touches(file, location.start.line..=location.end.line)
            })
        };
        self.entries
            .retain(|(subject, _)| is_changed(&subject.mutant));
        let mutants: Vec<Mutant> = self
            .entries
            .iter()
            .map(|(subject, _)| subject.mutant.clone())
            .collect();
        let ids: std::collections::BTreeSet<&MutantId> =
            mutants.iter().map(|mutant| &mutant.id).collect();
        self.run.digest = format!("{:016x}", crate::build::digest((selection.text, ids)));
        for entry in stale::entries(accepted, &mutants, request, selection) {
            let (name, id, file) = (&entry.function, &entry.id, accepted::FILE_NAME);
            console.notice(format!(
                "{id} in {file} is stale, since `{name}` has changed. `cargo mutagen accept --prune` removes it"
            ));
            self.run.stale.push(id.clone());
        }
        self.entries.retain(|(subject, _)| {
            request
                .args
                .shard
                .is_none_or(|shard| shard.holds(&subject.mutant.id))
        });
        if goal == Goal::List {
            return Ok(());
        }

        let (journal, mut killers) = (
            Journal::open(session.work(), session.fingerprint())?,
            Killers::load(session.work()),
        );
        let resumed = self
            .entries
            .iter()
            .filter(|(subject, _)| journal.get(&subject.mutant.id).is_some())
            .count();
        if resumed > 0 {
            console.stage(
                &format!(
                    "Resuming with {} from the last run",
                    counted(resumed, "verdict")
                ),
                None,
            );
        }
        let mut ending = session.judge(&self.entries, &journal, &killers);
        if request.args.rebuild {
            ending = ending.and_then(|()| session.rebuild(&self.entries, &journal));
        }
        for (subject, verdict) in &mut self.entries {
            *verdict = journal.get(&subject.mutant.id).or(verdict.take());
            verdict
                .iter()
                .for_each(|verdict| killers.note(&subject.mutant.id, verdict));
        }
        ending
            .and_then(|()| killers.save(session.work()))
            .and_then(|()| journal.close())
    }
}

fn list(report: &Report) -> String {
    let line = |Outcome {
                    mutant, verdict, ..
                }: &Outcome| {
        let (old, new) = (
            brief(report.source_of(mutant).slice(mutant.location)),
            brief(&mutant.replacement),
        );
        let change = if new.is_empty() {
            format!("`{old}` deleted")
        } else {
            format!("`{old}` => `{new}`")
        };
        let remark = match (verdict.status, verdict.cause) {
            (Status::CompileError, _) => " (unviable)",
            (_, Some(Cause::NeedsRebuild)) => " (needs --rebuild)",
            _ => "",
        };
        terminal::printable(&format!(
            "{} {} in {}: {} {change}{remark}\n",
            mutant.id,
            mutant.place(),
            mutant.function,
            mutant.operator
        ))
    };
    report.outcomes.iter().map(line).collect()
}
