//! `cargo mutagen show`.

use super::args::ShowArgs;
use super::console;
use super::output::{self, MessageFormat};
use crate::accepted::Accepted;
use crate::config::flags::Place;
use crate::config::workspace::Workspace;
use crate::index::layout::Layout;
use crate::model::error::{Exit, Result, fault};
use crate::model::mutant::Mutant;
use crate::report::{self, Found, Gap, Report, diagnostics, patch, terminal};
use crate::select::choice::{self, FileGlob};
use crate::wording::counted;

const EARLIER: &str = "From an earlier run:";

pub fn show(args: &ShowArgs) -> Result<Exit> {
    let (workspace, mut reports) = args.last.open()?;
    match &args.id {
        Some(id) => {
            let ids = args
                .last
                .current_ids(std::slice::from_ref(id), &workspace, &reports)?;
            let shown = if args.patch { 1 } else { ids.len() };
            ids.iter()
                .take(shown)
                .try_for_each(|id| show_one(id, args, &reports, &workspace))?
        }
        None => {
            // A report that is asked for by name stands alone.
            if args.last.output.is_some() {
                reports.truncate(1);
            }
            list_gaps(args, &reports, &workspace)?;
        }
    }
    if args.message_format == MessageFormat::Json {
        console::print_raw(diagnostics::finished(true).as_bytes());
    }
    Ok(Exit::Success)
}

fn show_one(id: &str, args: &ShowArgs, reports: &[Report], workspace: &Workspace) -> Result<()> {
    let (report, found) = report::find(reports, id)?;
    let example = found.results()[0];
    let source = report.source_of(&example.mutant);
    if args.patch {
        let patch = patch::render(&example.mutant, source, &workspace.prefix());
        console::print_raw(patch.as_bytes());
        return Ok(());
    }
    let is_earlier = !std::ptr::eq(report, &reports[0]);
    if is_earlier && args.message_format == MessageFormat::Human {
        console::print(&format!("{EARLIER}\n\n"));
    }
    let warn_of = |gaps: &mut [Gap]| warn_of(gaps, report, is_earlier, args, workspace);
    match (args.message_format, found) {
        (MessageFormat::Human, Found::Mutant(result)) => {
            console::print(&terminal::details(result, source));
        }
        (MessageFormat::Human, Found::Gap(gap)) => {
            let whole = terminal::whole_gap(&gap, report);
            console::print(&format!(
                "{whole}\n{}",
                terminal::how_to_close(&gap, report)
            ));
        }
        (_, Found::Gap(gap)) => warn_of(&mut [gap]),
        (_, Found::Mutant(result)) => {
            let mut gaps = report.gaps();
            gaps.retain(|gap| gap.results.contains(&result));
            if gaps.is_empty() {
                let (id, status) = (&result.mutant.id, result.verdict.status);
                return Err(fault!("{id} is in no gap, since its status is {status}"));
            }
            warn_of(&mut gaps);
        }
    }
    Ok(())
}

/// An editor shows each warning by itself, so each says if it may be out of date.
fn warn_of(
    gaps: &mut [Gap],
    report: &Report,
    is_earlier: bool,
    args: &ShowArgs,
    workspace: &Workspace,
) {
    for gap in gaps.iter_mut().filter(|_| is_earlier) {
        gap.summary = format!("{EARLIER} {}", gap.summary);
    }
    output::warn_of(gaps, report, args.message_format, Some(workspace));
}

fn list_gaps(args: &ShowArgs, reports: &[Report], workspace: &Workspace) -> Result<()> {
    let accepted = Accepted::load(&workspace.root)?;
    let (mut listed, mut set_aside) = (Vec::new(), 0);
    let narrowing = Narrowing::new(args, workspace)?;
    narrowing.check(reports)?;
    for (age, report) in reports.iter().enumerate() {
        let mut gaps = report.gaps();
        gaps.retain(|gap| {
            gap.results
                .iter()
                .any(|it| narrowing.holds(&it.mutant, report))
        });
        // The list may have grown since the run.
        let is_open = |gap: &Gap| {
            let mut results = gap.results.iter();
            results.any(|it| !it.debt && accepted.get(&it.mutant).is_none())
        };
        let (mut open, closed): (Vec<_>, Vec<_>) = gaps.into_iter().partition(is_open);
        set_aside += closed.len();
        if args.message_format != MessageFormat::Human {
            warn_of(&mut open, report, age > 0, args, workspace);
        } else if !open.is_empty() {
            let heading = if age > 0 {
                format!("{EARLIER}\n\n")
            } else {
                String::new()
            };
            let entries = open.iter().map(|gap| terminal::gap(gap, report) + "\n");
            console::print(&format!("{heading}{}", String::from_iter(entries)));
        }
        listed.extend(open.into_iter().map(|gap| (gap, report)));
    }

    let mut ending = counted(listed.len(), "gap");
    if set_aside > 0 {
        ending += &format!(", and {set_aside} that report.html has as known debt or accepted");
    }
    ending += ".\n";
    let first = listed.first();
    ending.extend(first.map(|(gap, report)| terminal::next_commands(gap, report)));
    args.message_format.tell(&ending);
    Ok(())
}

/// As in a run, a mutant is chosen if any of the flags chooses it.
struct Narrowing<'a> {
    files: Vec<FileGlob>,
    functions: &'a [String],
    places: Vec<(FileGlob, u32)>,
}

impl<'a> Narrowing<'a> {
    fn new(args: &'a ShowArgs, workspace: &Workspace) -> Result<Self> {
        let (root, here) = (&workspace.root, crate::config::working_directory()?);
        let file = |text: &String| FileGlob::new(text, root, &[&here]);
        let place = |place: &Place| Ok((place.glob(root, &[&here])?, place.line));
        Ok(Narrowing {
            files: args.file.iter().map(file).collect::<Result<_>>()?,
            functions: &args.function,
            places: args.at.iter().map(place).collect::<Result<_>>()?,
        })
    }

    fn chooses_everything(&self) -> bool {
        self.files.is_empty() && self.functions.is_empty() && self.places.is_empty()
    }

    /// A misspelt name must not look like code that has no gap.
    fn check(&self, reports: &[Report]) -> Result<()> {
        let has_any = |report: &Report| {
            // One mutant of each function will do.
            let mut functions = report.results.chunk_by(|a, b| {
                (&a.mutant.file, &a.mutant.function) == (&b.mutant.file, &b.mutant.function)
            });
            functions.any(|function| self.holds(&function[0].mutant, report))
        };
        match self.chooses_everything() || reports.iter().any(has_any) {
            true => Ok(()),
            false => Err(fault!(
                "no run has judged code that matches. Run `cargo mutagen` on it"
            )),
        }
    }

    fn holds(&self, mutant: &Mutant, report: &Report) -> bool {
        let is_named = |written: &String| choice::names_function(written, mutant);
        let is_at = |(file, line): &(FileGlob, u32)| {
            file.matches(&mutant.file) && {
                let function =
                    Layout::of(report.source_of(mutant)).function_around(mutant.location);
                let extent = function.map_or(mutant.location, |function| function.whole);
                (extent.start.line..=extent.end.line).contains(line)
            }
        };
        self.chooses_everything()
            || self.files.iter().any(|glob| glob.matches(&mutant.file))
            || self.functions.iter().any(is_named)
            || self.places.iter().any(is_at)
    }
}
