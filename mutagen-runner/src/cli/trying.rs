//! `cargo mutagen try`.

use super::console::{self, Console};
use super::run;
use crate::config::flags::{CargoArgs, Place, RunArgs};
use crate::config::quantities::{duration, size};
use crate::config::workspace::Workspace;
use crate::config::{self, Config};
use crate::edits::{self, Edit};
use crate::model::error::{Context, Exit, Result, fault};
use crate::pipeline::trying::{self, Finding};
use crate::report::terminal::{BOLD, GREEN, RED, YELLOW, printable};
use crate::wording::counted;
use clap::{ArgGroup, Args};
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Args)]
#[command(group = ArgGroup::new("mutant").required(true))]
pub struct TryArgs {
    /// Unified diffs, each of which is one mutant; `-` reads one from stdin
    #[arg(value_name = "FILE", group = "mutant")]
    diffs: Vec<PathBuf>,
    /// Replace text that starts on this line
    #[arg(long, value_name = "FILE:LINE", group = "mutant", requires_all = ["old", "new"])]
    at: Option<Place>,
    /// The text to replace
    #[arg(long, value_name = "TEXT", requires = "at", conflicts_with_all = ["diffs", "revert"], allow_hyphen_values = true)]
    old: Option<String>,
    /// The text to put in its place
    #[arg(long, value_name = "TEXT", requires = "at", conflicts_with_all = ["diffs", "revert"], allow_hyphen_values = true)]
    new: Option<String>,
    /// Undo what this commit did to code other than tests
    #[arg(long, value_name = "REV", group = "mutant")]
    revert: Option<String>,

    /// Let this package's tests judge too
    #[arg(long, value_name = "SPEC", hide = true, value_delimiter = ',')]
    test_package: Vec<String>,
    /// Let the whole workspace's tests judge
    #[arg(long, hide = true)]
    test_workspace: bool,
    /// Judge with this shell command; exit 0 is survival
    #[arg(long, value_name = "CMD", hide = true)]
    test_command: Option<String>,
    /// What a test may take beyond five times its suite's usual time [default: 4s]
    #[arg(long, value_name = "TIME", value_parser = duration, hide = true)]
    timeout: Option<Duration>,
    /// The memory that a test process may use; 0 for no limit [default: 2G]
    #[arg(long, value_name = "SIZE", value_parser = size, hide = true)]
    memory_cap: Option<u64>,
    /// Run the failed suites with no mutant even if they are known to pass [default where CI is set]
    #[arg(long, hide = true)]
    fresh: bool,
    #[command(flatten)]
    cargo: CargoArgs,
    /// Arguments for the tests
    #[arg(last = true, value_name = "TEST_ARGS", hide = true)]
    test_arguments: Vec<String>,
}

pub fn try_mutants(args: &TryArgs, console: &Console) -> Result<Exit> {
    let workspace = Workspace::load(args.cargo.manifest_path.as_deref())?;
    let made = args.edits(&workspace)?;
    let edits = made
        .iter()
        .filter_map(|(name, it)| Some((&**name, it.as_ref().ok()?)));
    let edits = Vec::from_iter(edits);
    let mut findings = Vec::new().into_iter();
    if !edits.is_empty() {
        let flags = args.of_a_run(&edits, &workspace);
        let config = Config::new(&flags, &workspace)?;
        let judged = trying::judge(&config, &edits, &run::supervisors(None)?, console);
        console.finish();
        findings = judged?.into_iter();
    }

    let mut exits = Vec::new();
    for (name, edit) in &made {
        let (exit, text) = match edit {
            Err(why) => (Exit::Fault, format!("  It does not apply: {why}\n")),
            Ok(edit) => {
                let (exit, text) = match findings.next().expect("each edit has one") {
                    Ok(finding) => describe(&finding),
                    Err(errors) => (Exit::Fault, format!("  It does not compile:\n{errors}\n")),
                };
                (exit, extent(edit, args.revert.is_some()) + &text)
            }
        };
        let (colour, status) = match exit {
            Exit::Success => (GREEN.bold(), "Detected"),
            Exit::Undetected => (YELLOW.bold(), "Survived"),
            _ => (RED.bold(), "No verdict for"),
        };
        let (name, text) = (printable(name), printable(&text));
        console::print(&format!(
            "\n{colour}{status}{colour:#} {BOLD}{name}{BOLD:#}\n{text}"
        ));
        exits.push(exit);
    }
    if exits.len() > 1 {
        let detected = exits.iter().filter(|it| **it == Exit::Success).count();
        console::print(&format!("\nDetected: {detected} of {}\n", exits.len()));
    }
    let worst = [Exit::Fault, Exit::Undetected]
        .into_iter()
        .find(|it| exits.contains(it));
    Ok(worst.unwrap_or(Exit::Success))
}

impl TryArgs {
    /// Each mutant's name, and its edit if that applies.
    fn edits(&self, workspace: &Workspace) -> Result<Vec<(String, Result<Edit>)>> {
        let (root, here) = (&workspace.root, &config::working_directory()?);
        let mut all = Vec::new();
        for path in &self.diffs {
            let (name, text) = match path == Path::new("-") {
                true => (
                    "standard input".into(),
                    std::io::read_to_string(std::io::stdin()),
                ),
                false => (path.display().to_string(), std::fs::read_to_string(path)),
            };
            let text = text.cannot("read", &name);
            all.push((
                name,
                text.and_then(|it| edits::patch::edit(root, here, &it)),
            ));
        }
        if let (Some(at), Some(old), Some(new)) = (&self.at, &self.old, &self.new) {
            let edit = edits::place::edit(root, here, (&at.file, at.line), old, new);
            all.push((format!("the edit at {at}"), edit));
        }
        if let Some(revision) = &self.revert {
            let edit = edits::revert::edit(workspace, revision);
            all.push((format!("the revert of {revision}"), edit));
        }
        for (_, edit) in &mut all {
            if edit.as_ref().is_ok_and(|it| it.files.is_empty()) {
                *edit = Err(fault!("it changes nothing"));
            }
        }
        Ok(all)
    }

    /// Unless flags choose the packages, those that the edits change are tested beside cargo's own choice.
    fn of_a_run(&self, edits: &[(&str, &Edit)], workspace: &Workspace) -> RunArgs {
        let files = edits.iter().flat_map(|(_, edit)| edit.files.keys());
        let owners = files.filter_map(|file| workspace.owner(file));
        let is_free = self.cargo.package.is_empty() && !self.cargo.workspace;
        let owners = owners.filter(|_| is_free).map(|it| it.name.to_string());
        RunArgs {
            test_package: owners.chain(self.test_package.clone()).collect(),
            test_workspace: self.test_workspace,
            test_command: self.test_command.clone(),
            timeout: self.timeout,
            memory_cap: self.memory_cap,
            fresh: self.fresh,
            cargo: self.cargo.clone(),
            test_arguments: self.test_arguments.clone(),
            ..RunArgs::default()
        }
    }
}

/// The user wrote any other edit, and knows what it changes.
fn extent(edit: &Edit, is_revert: bool) -> String {
    let undone = Vec::from_iter(edit.files.keys().cloned());
    let lists = [("Undone in", &undone), ("Left as they are", &edit.left_out)].into_iter();
    let lists = lists.filter(|(_, files)| is_revert && !files.is_empty());
    (lists.map(|(label, files)| format!("  {label}: {}\n", files.join(", ")))).collect()
}

fn describe(finding: &Finding) -> (Exit, String) {
    let detections = finding.detections.iter();
    let mut lines = Vec::from_iter(detections.map(|it| format!("{} {}", it.test, it.how)));
    lines.extend(finding.doubts.clone());
    if finding.not_run > 0 {
        let tests = counted(finding.not_run, "more test");
        lines.push(format!("Since these hung, {tests} did not run."));
    }
    let exit = match finding.detections.first() {
        Some(first) => {
            if !first.output.is_empty() {
                lines.push("The first of them printed:".into());
                lines.extend(first.output.lines().map(|it| format!("  {it}")));
            }
            Exit::Success
        }
        None if finding.doubts.is_empty() => {
            lines.push("Built with this edit, every test passed.".into());
            Exit::Undetected
        }
        None => Exit::Fault,
    };
    (exit, lines.iter().map(|it| format!("  {it}\n")).collect())
}
