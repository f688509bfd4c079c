//! The commands that work from a report: `show`, `replay`, `accept` and `merge`.

use super::args::{AcceptArgs, Cli, Command, LastRun, RunArgs};
use super::console::{self, Console};
use super::journal::{Journal, Killers};
use super::request::Request;
use super::session::Session;
use super::{output, run};
use crate::accepted::{self, Acceptance, Accepted};
use crate::build::copies::WorkDirectory;
use crate::build::plan::Style;
use crate::build::workspace::{self, Workspace};
use crate::error::{Exit, Result, fault};
use crate::judge::suite::Suite;
use crate::judge::whole;
use crate::mutant::Mutant;
use crate::report::terminal::{self, BOLD, printable};
use crate::report::{Gate, Outcome, Report, counted, json, merge, patch};
use crate::select::{self, choice::Choice};
use crate::source::Source;
use crate::verdict::Status;
use clap::Parser;
use std::path::{Path, PathBuf};

/// `replay` shows the output of this many of the tests that a mutant survives.
const SHOWN_TESTS: usize = 5;

impl LastRun {
    fn open(&self) -> Result<(Workspace, Report)> {
        let workspace = Workspace::load(self.manifest_path.as_deref())?;
        let path = self
            .output
            .clone()
            .unwrap_or(workspace.home())
            .join(json::FILE_NAME);
        if !path.exists() {
            return Err(fault!(
                "there is no report at {}. Run `cargo mutagen` first, or give its --output",
                path.display()
            ));
        }
        Ok((workspace, json::read(&path)?))
    }
}

fn find<'a>(report: &'a Report, prefix: &str) -> Result<&'a Outcome> {
    let found: Vec<_> = report
        .outcomes
        .iter()
        .filter(|outcome| {
            outcome
                .mutant
                .id
                .0
                .starts_with(&prefix.trim().to_lowercase())
        })
        .collect();
    match found[..] {
        [only] => Ok(only),
        [] => Err(fault!(
            "the last run has no mutant `{prefix}`. Run `cargo mutagen` again on its code"
        )),
        [one, other, ..] => Err(fault!(
            "`{prefix}` is ambiguous: {} ids begin so, such as {} and {}",
            found.len(),
            one.mutant.id,
            other.mutant.id
        )),
    }
}

fn describe(outcome: &Outcome, source: &Source) -> String {
    let mut text = terminal::entry(outcome, source);
    if !outcome.verdict.tests.is_empty() {
        text += &format!("\n{BOLD}Tests{BOLD:#}\n");
        text.extend(
            outcome
                .verdict
                .tests
                .iter()
                .map(|test| format!("  {}\n", printable(test))),
        );
    }
    text.extend(
        outcome
            .verdict
            .output
            .iter()
            .map(|output| format!("\n{BOLD}Output{BOLD:#}\n{}\n", printable(output))),
    );
    text
}

pub fn show(id: &str, as_patch: bool, last: &LastRun) -> Result<Exit> {
    let (workspace, report) = last.open()?;
    let outcome = find(&report, id)?;
    let source = report.source_of(&outcome.mutant);
    match as_patch {
        true => console::print_raw(
            patch::render(&outcome.mutant, source, &workspace.prefix()).as_bytes(),
        ),
        false => console::print(&describe(outcome, source)),
    }
    Ok(Exit::Success)
}

/// The last run's flags, narrowed to one mutant.
fn arguments_for(
    mutant: &Mutant,
    report: &Report,
    workspace: &Workspace,
    last: &LastRun,
) -> Result<RunArgs> {
    let words =
        std::iter::once("cargo-mutagen").chain(report.run.arguments.iter().map(String::as_str));
    let mut args = match Cli::try_parse_from(words)
        .map_err(|_| fault!("the report's arguments are not this version's"))?
    {
        Cli {
            command: Some(Command::List(args)),
            ..
        } => *args,
        Cli { run, .. } => run,
    };
    (args.in_diff, args.since, args.shard, args.rebuild) = (None, None, None, true);
    (args.file, args.only, args.except) = (
        vec![globset::escape(&mutant.file)],
        vec![mutant.operator.clone()],
        Vec::new(),
    );
    (args.cargo.manifest_path, args.output) = (last.manifest_path.clone(), last.output.clone());
    let holds_file = |package: &&cargo_metadata::Package| {
        workspace
            .root
            .join(&mutant.file)
            .starts_with(workspace::directory(package))
    };
    let owner = workspace
        .members()
        .iter()
        .filter(holds_file)
        .max_by_key(|package| workspace::directory(package));
    let chosen = workspace.chosen(&args.cargo)?;
    args.cargo.package = chosen
        .into_iter()
        .chain(owner)
        .map(|package| package.id.repr.clone())
        .collect();
    Ok(args)
}

pub fn replay(id: &str, prints_command: bool, last: &LastRun) -> Result<Exit> {
    let (workspace, report) = last.open()?;
    let old = &find(&report, id)?.mutant;
    let args = arguments_for(old, &report, &workspace, last)?;
    let (wardens, console) = (run::wardens(None)?, Console::new());
    let mut request = Request::new(&args, &workspace)?;
    let name = old.function.rsplit("::").next().unwrap_or_default();
    for want in &mut request.wanted {
        (want.choices, want.demanded) = (vec![Choice::Function(name.to_owned())], Vec::new());
    }
    let gone = || {
        fault!(
            "{} is no longer a mutant, since `{}` has changed. Run `cargo mutagen` again",
            old.id,
            old.function
        )
    };
    let mut selection =
        select::select(&workspace.root, &request.wanted, None).map_err(|_| gone())?;
    selection.overlays.retain(|file, _| *file == old.file);
    selection.owners.retain(|file, _| *file == old.file);
    let source = &selection.overlays.get(&old.file).ok_or_else(gone)?.source;

    let work = WorkDirectory::take(&workspace, &wardens, &console)?;
    let mut session = Session::new(&request, &selection, &work, &wardens, &console)?;
    let mut entries = session.build(if prints_command {
        Style::Debuggable
    } else {
        Style::Quick
    })?;
    entries.retain(|(subject, _)| subject.mutant.id == old.id && subject.mutant.twins == old.twins);
    let (mutant, settled) = entries
        .first()
        .map(|(subject, settled)| (subject.mutant.clone(), settled.clone()))
        .ok_or_else(gone)?;
    // Not the journal of the workspace, which may hold a run that is yet to be resumed.
    let journal = Journal::open(&work.path.join("replay"), 0)?;
    session.judge(&entries, &journal, &Killers::load(&work.path))?;
    if !prints_command {
        session.rebuild(&entries, &journal)?;
    }
    let is_guarded = settled.is_none();
    let mut verdict = journal.get(&mutant.id).or(settled).ok_or_else(gone)?;
    journal.close()?;

    if prints_command {
        let suites = session.suites()?;
        console.finish();
        let test = verdict
            .tests
            .first()
            .and_then(|name| whole::find(&suites, name));
        let (suite, filter) = test.ok_or_else(|| {
            fault!(
                "no test runs {} behind a guard, so there is no command to print",
                mutant.id
            )
        })?;
        console::print_raw(shell_command(suite, filter, &mutant).as_bytes());
    } else {
        if is_guarded && verdict.status == Status::Survived {
            session
                .options
                .arguments
                .options
                .push("--show-output".into());
            let (suites, mut outputs) = (session.suites()?, String::new());
            for test in verdict.tests.iter().take(SHOWN_TESTS) {
                outputs.extend(whole::output_of(
                    &session.lab()?,
                    &suites,
                    test,
                    &mutant.id,
                )?);
            }
            verdict.output = Some(outputs.trim().to_owned());
        }
        console.finish();
        // The tests' output may have scrolled the heading away.
        let ending = format!("\n{BOLD}{:?}{BOLD:#} {}\n", verdict.status, mutant.id);
        console::print(
            &(describe(
                &Outcome {
                    mutant,
                    verdict: verdict.clone(),
                    debt: false,
                },
                source,
            ) + &ending),
        );
    }
    Ok(match verdict.status {
        status if status.is_detected() => Exit::Success,
        status if status.is_undetected() => Exit::Undetected,
        _ => Exit::Fault,
    })
}

/// One line of POSIX shell. The program comes last but for its arguments, so that a debugger's name can go before it.
fn shell_command(suite: &Suite, filter: Option<&str>, mutant: &Mutant) -> String {
    let quote = |word: &std::ffi::OsStr| match word.to_string_lossy() {
        plain
            if plain.chars().all(|character| {
                character.is_ascii_alphanumeric() || "/_-.:=".contains(character)
            }) && !plain.is_empty() =>
        {
            plain.into_owned()
        }
        other => format!("'{}'", other.replace('\'', r"'\''")),
    };
    let mut launch = suite.launch.clone();
    launch.set(crate::env::MUTANT, &mutant.id.0);
    launch.add(
        filter
            .into_iter()
            .flat_map(|filter| ["--exact", filter, "--include-ignored", "--nocapture"]),
    );
    let variables = launch.variables.iter().filter_map(|(name, value)| {
        Some(quote(
            &[name.as_os_str(), value.as_ref()?].join("=".as_ref()),
        ))
    });
    let words: Vec<String> = variables
        .chain(launch.words.iter().map(|word| quote(word)))
        .collect();
    format!(
        "(cd {} && env {})\n",
        quote(launch.directory.as_ref()),
        words.join(" ")
    )
}

pub fn accept(args: &AcceptArgs) -> Result<Exit> {
    let (workspace, report) = args.last.open()?;
    let mut accepted = Accepted::load(&workspace.root)?;
    let mut done = Vec::new();
    if args.prune {
        // An entry that was stale for its twins may have been accepted again since the run.
        let mutants: Vec<_> = report
            .outcomes
            .iter()
            .map(|outcome| outcome.mutant.clone())
            .collect();
        let unmatched: Vec<_> = accepted
            .unmatched(&mutants)
            .iter()
            .map(|entry| entry.id.clone())
            .collect();
        let removed = report
            .run
            .stale
            .iter()
            .filter(|id| unmatched.contains(id) && accepted.remove(id))
            .count();
        done.push(format!("removed {removed} stale"));
    }
    if args.existing {
        let undetected: Vec<_> = report
            .outcomes
            .iter()
            .filter(|outcome| outcome.verdict.status.is_undetected())
            .collect();
        undetected.iter().for_each(|Outcome { mutant, .. }| {
            accepted.insert(mutant, report.source_of(mutant), Acceptance::Debt)
        });
        done.push(format!(
            "recorded {} as known debt",
            counted(undetected.len(), "mutant")
        ));
    }
    if let Some(reason) = args.reason.as_ref().filter(|_| !args.ids.is_empty()) {
        for id in &args.ids {
            let Outcome {
                mutant, verdict, ..
            } = find(&report, id)?;
            if verdict.status.is_detected() || verdict.status == Status::CompileError {
                return Err(fault!(
                    "{} is {:?}, so there is nothing to accept",
                    mutant.id,
                    verdict.status
                ));
            }
            accepted.insert(
                mutant,
                report.source_of(mutant),
                Acceptance::Harmless {
                    reason: reason.clone(),
                },
            );
        }
        done.push(format!(
            "accepted {} as harmless",
            counted(args.ids.len(), "mutant")
        ));
    }
    accepted.save(&workspace.root)?;
    console::print(&format!("{}: {}\n", accepted::FILE_NAME, done.join(", ")));
    Ok(Exit::Success)
}

pub fn merge(parts: &[PathBuf], directory: &Path, min_score: Option<f64>) -> Result<Exit> {
    let read = |part: &PathBuf| {
        Ok((
            part.clone(),
            json::read(&if part.is_file() {
                part.clone()
            } else {
                part.join(json::FILE_NAME)
            })?,
        ))
    };
    let report = merge::merge(parts.iter().map(read).collect::<Result<_>>()?)?;
    // The job that merges may have no checkout, and then has no settings.
    let (gate, prefix) = match Workspace::load(None) {
        Ok(workspace) => (
            Request::new(
                &RunArgs {
                    min_score,
                    ..RunArgs::default()
                },
                &workspace,
            )?
            .gate(),
            workspace.prefix(),
        ),
        Err(_) => (
            Gate {
                min_score,
                allow_pending: false,
            },
            String::new(),
        ),
    };
    output::conclude(&report, directory, gate, &prefix)
}
