//! Gives a report to the user: on the terminal, in files, to an editor and to GitHub.

use super::console;
use crate::config::workspace::Workspace;
use crate::model::error::{Context, Exit, Result};
use crate::model::source::Source;
use crate::report::diagnostics::{self, CurrentFile, Diagnostic};
use crate::report::{Gap, Gate, Report, github, html, json, sarif, terminal};
use crate::system::files::write_atomically;
use crate::system::parallel;
use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::path::Path;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum MessageFormat {
    #[default]
    Human,
    Short,
    #[value(alias = "json-diagnostic-rendered-ansi")]
    Json,
}

impl MessageFormat {
    /// Prints what is meant for people. It keeps off standard output if a program reads that.
    pub fn tell(self, text: &str) {
        match self {
            MessageFormat::Human => console::print(text),
            _ => console::say(text.trim_end()),
        }
    }
}

pub struct Output<'a> {
    pub directory: &'a Path,
    pub format: MessageFormat,
    /// `merge` may run where there is none.
    pub workspace: Option<&'a Workspace>,
}

impl Output<'_> {
    pub fn write(&self, report: &Report) -> Result<()> {
        self.write_with(report, &report.gaps())
    }

    fn write_with(&self, report: &Report, gaps: &[Gap]) -> Result<()> {
        let prefix = self.prefix();
        let forms: [&(dyn Fn() -> String + Sync); 3] = [
            &|| json::render_with(report, gaps),
            &|| html::render(report, gaps),
            &|| sarif::render(report, gaps, &prefix),
        ];
        let texts = parallel::map(&forms, |render| render());
        let mut files = crate::report::files(self.directory).into_iter().zip(texts);
        files.try_for_each(|(path, text)| write_atomically(&path, text))
    }

    /// `news` goes before the totals.
    pub fn conclude(&self, report: &Report, news: &str, gate: Gate) -> Result<Exit> {
        let gaps = &report.gaps();
        match self.format {
            MessageFormat::Human => {
                console::print(&format!("\n{}", terminal::findings(report, gaps)))
            }
            format => warn_of(Gap::open(gaps), report, format, self.workspace),
        }
        let (unjudged, totals) = (terminal::unjudged(report), terminal::totals(report));
        self.format.tell(&format!("{unjudged}{news}{totals}"));

        self.write_with(report, gaps)?;
        self.say_where();
        if std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
            self.tell_github(report, gaps)?;
        }

        let result = gate.check(report);
        if self.format == MessageFormat::Json {
            console::print_raw(diagnostics::finished(result.is_ok()).as_bytes());
        }
        let Err((exit, reason)) = result else {
            return Ok(Exit::Success);
        };
        console::error(&reason);
        Ok(exit)
    }

    pub fn say_where(&self) {
        let here = std::env::current_dir().unwrap_or_default();
        let directory = self.directory.strip_prefix(here).unwrap_or(self.directory);
        console::say(&format!("Reports are in {}", directory.display()));
    }

    fn tell_github(&self, report: &Report, gaps: &[Gap]) -> Result<()> {
        self.format
            .tell(&github::annotations(report, gaps, &self.prefix()));
        let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY") else {
            return Ok(());
        };
        let file = File::options().create(true).append(true).open(&path);
        let summary = github::summary(report, gaps);
        let written = file.and_then(|mut file| file.write_all(summary.as_bytes()));
        written.cannot("write", &path)
    }

    /// The workspace's path in its repository.
    fn prefix(&self) -> String {
        self.workspace.map(Workspace::prefix).unwrap_or_default()
    }
}

/// Prints gaps as a compiler's warnings, at the places where their code is now.
pub fn warn_of(
    gaps: &[Gap],
    report: &Report,
    format: MessageFormat,
    workspace: Option<&Workspace>,
) {
    let current = |file: &String| {
        let reported = &report.sources[file];
        // A file that has been deleted has none of its lines left.
        let read = |it: &Workspace| std::fs::read_to_string(it.root.join(file)).unwrap_or_default();
        CurrentFile::new(
            reported,
            workspace.map(read).map_or(reported.clone(), Source::new),
        )
    };
    let mut files = HashMap::new();
    for gap in gaps {
        let name = &gap.example().mutant.file;
        let file = files.entry(name).or_insert_with(|| current(name));
        let Some(diagnostic) = Diagnostic::new(gap, file) else {
            continue;
        };
        let line = match format {
            MessageFormat::Json => diagnostic.json(report, workspace.and_then(|it| it.owner(name))),
            _ => diagnostic.short(),
        };
        console::print_raw(line.as_bytes());
    }
}
