//! The report as text. The colours are ANSI codes, which the stream that prints them drops where they are unwanted.

use super::{Outcome, Report, counted};
use crate::mutant::Mutant;
use crate::source::Source;
use crate::verdict::{Cause, Status};
use anstyle::{AnsiColor, Style};
use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();

/// Lines of context on each side of a change.
const CONTEXT: usize = 1;
/// A replaced body is cut to about this many lines.
const MOST_REMOVED: usize = 8;

/// Users' text must not be able to move the cursor or colour the terminal.
pub fn printable(text: &str) -> String {
    let shown = |character: char| match character {
        '\n' | '\t' => character.to_string(),
        '\r' | '\u{feff}' => String::new(),
        _ if character.is_control() => character.escape_default().to_string(),
        _ => character.to_string(),
    };
    text.chars().map(shown).collect()
}

/// The mutant as a hunk of a unified diff.
pub fn diff(mutant: &Mutant, source: &Source) -> String {
    let (text, range) = (source.text(), source.range(mutant.location));
    let start = text[..range.start].rfind('\n').map_or(0, |at| at + 1);
    let end = text[range.end..]
        .find('\n')
        .map_or(text.len(), |at| range.end + at + 1);
    let edited = [
        &text[start..range.start],
        &mutant.replacement,
        &text[range.end..end],
    ]
    .concat();
    let mut before: Vec<&str> = text[..start].lines().rev().take(CONTEXT).collect();
    before.reverse();
    let (old, after): (Vec<&str>, Vec<&str>) = (
        text[start..end].lines().collect(),
        text[end..].lines().take(CONTEXT).collect(),
    );
    let new: Vec<&str> = if edited.trim().is_empty() {
        Vec::new()
    } else {
        edited.lines().collect()
    };

    let (first, context) = (
        mutant.location.start.line as usize - before.len(),
        before.len() + after.len(),
    );
    let mut hunk = format!(
        "{CYAN}@@ -{first},{} +{first},{} @@{CYAN:#}\n",
        old.len() + context,
        new.len() + context
    );
    let mut add = |style: Style, sign: char, lines: &[&str]| {
        let shown = if lines.len() > MOST_REMOVED + 1 {
            MOST_REMOVED
        } else {
            lines.len()
        };
        lines[..shown]
            .iter()
            .for_each(|line| _ = writeln!(hunk, "{style}{sign}{}{style:#}", printable(line)));
        if shown < lines.len() {
            _ = writeln!(
                hunk,
                "{style}{sign}    … {} more lines{style:#}",
                lines.len() - shown
            );
        }
    };
    add(Style::new(), ' ', &before);
    add(RED, '-', &old);
    add(GREEN, '+', &new);
    add(Style::new(), ' ', &after);
    hunk
}

/// One mutant: where it is, its diff, why it has its status, and what to do.
pub fn entry(
    Outcome {
        mutant, verdict, ..
    }: &Outcome,
    source: &Source,
) -> String {
    let colour = if verdict.status.is_detected() {
        GREEN
    } else {
        YELLOW
    }
    .bold();
    let (status, place, function) = (
        verdict.status,
        printable(&mutant.place()),
        printable(&mutant.function),
    );
    let mut text = format!(
        "{colour}{status:?}{colour:#} {BOLD}{place}{BOLD:#} in {function} {DIM}({} {}){DIM:#}\n",
        mutant.operator, mutant.id
    );
    text += &diff(mutant, source);
    verdict
        .reason
        .iter()
        .for_each(|reason| _ = writeln!(text, "  {}", printable(reason)));
    verdict
        .next_step
        .iter()
        .for_each(|step| _ = writeln!(text, "  {BOLD}Next:{BOLD:#} {}", printable(step)));
    text
}

/// The mutants that need the user's attention, by function, the most telling first.
pub fn survivors(report: &Report) -> String {
    let function_of =
        |outcome: &Outcome| (outcome.mutant.file.clone(), outcome.mutant.function.clone());
    let was_reached = |outcome: &&Outcome| {
        matches!(
            outcome.verdict.status,
            Status::Killed
                | Status::Timeout
                | Status::Survived
                | Status::RuntimeError
                | Status::Ignored
        )
    };
    let reached: HashSet<_> = report
        .outcomes
        .iter()
        .filter(was_reached)
        .map(function_of)
        .collect();
    let mut functions = BTreeMap::<_, Vec<&Outcome>>::new();
    for outcome in &report.outcomes {
        if outcome.verdict.status.is_undetected() && !outcome.debt
            || outcome.verdict.status == Status::RuntimeError
        {
            functions
                .entry(function_of(outcome))
                .or_default()
                .push(outcome);
        }
    }
    let mut functions: Vec<_> = functions.into_iter().collect();
    functions
        .iter_mut()
        .for_each(|(_, outcomes)| outcomes.sort_by_key(|outcome| outcome.verdict.cause));
    functions.sort_by_key(|(_, outcomes)| {
        (
            outcomes[0].verdict.cause,
            &outcomes[0].mutant.file,
            outcomes[0].mutant.location,
        )
    });

    let mut text = String::new();
    for (function, outcomes) in functions {
        // A shard or a diff sees only some of a function's mutants.
        if reached.contains(&function) || outcomes.len() == 1 && !outcomes[0].mutant.replaces_body()
        {
            outcomes.iter().for_each(|outcome| {
                _ = writeln!(
                    text,
                    "{}",
                    entry(outcome, report.source_of(&outcome.mutant))
                )
            });
            continue;
        }
        let (colour, place, name) = (
            YELLOW.bold(),
            printable(&outcomes[0].mutant.place()),
            printable(&function.1),
        );
        _ = writeln!(
            text,
            "{colour}NoCoverage{colour:#} {BOLD}{place}{BOLD:#} in {name}"
        );
        _ = match outcomes.len() {
            1 => writeln!(text, "  No test runs this function."),
            count => writeln!(text, "  No test runs the {count} mutants in this function."),
        };
        _ = writeln!(
            text,
            "  {BOLD}Next:{BOLD:#} Write a test that calls `{name}`.\n"
        );
    }
    text
}

pub fn totals(report: &Report) -> String {
    let debt = report
        .outcomes
        .iter()
        .filter(|outcome| outcome.debt)
        .count();
    let counts = [
        (report.count(Status::Killed), "killed"),
        (report.count(Status::Timeout), "timed out"),
        (report.count(Status::Survived), "survived"),
        (report.count(Status::NoCoverage), "not covered"),
        (report.count(Status::Ignored), "accepted"),
        (report.count(Status::CompileError), "unviable"),
        (report.count_cause(Cause::NeedsRebuild), "pending --rebuild"),
        (report.count_cause(Cause::NotRun), "not run"),
        (report.count(Status::RuntimeError), "could not be judged"),
    ];
    let counts: Vec<_> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}"))
        .collect();
    let (score, debt) = (
        report.score(),
        if debt > 0 {
            format!("; {debt} of the rest are known debt")
        } else {
            String::new()
        },
    );
    let colour = if score.undetected == 0 { GREEN } else { YELLOW }.bold();
    format!(
        "{}: {}\n{colour}Score: {score}{colour:#} ({} of {} detected{debt})\n",
        counted(report.outcomes.len(), "mutant"),
        if counts.is_empty() {
            "nothing to judge".to_owned()
        } else {
            counts.join(", ")
        },
        score.detected,
        score.detected + score.undetected,
    )
}
