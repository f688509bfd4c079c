//! The report as text. Its colours are ANSI codes, which a stream drops where they are unwanted.

use super::hunk::Hunk;
use super::text::capitalised;
use super::{Gap, MutantResult, Report, SuggestedTest, change};
use crate::model::mutant::Mutant;
use crate::model::source::Source;
use crate::model::verdict::{Cause, Status};
use crate::wording::{brief, counted};
use anstyle::{AnsiColor, Style};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();

/// Each side of a diff is cut to about this many lines.
const MOST_LINES: usize = 8;
/// A run prints this many gaps, and this many mutants that could not be judged.
const MOST_ENTRIES: usize = 10;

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
    let hunk = Hunk::of(mutant, source);
    let (first, context) = (hunk.first, hunk.before.len() + hunk.after.len());
    let (old, new) = (hunk.removed.len() + context, hunk.added.len() + context);
    [
        format!("{CYAN}@@ -{first},{old} +{first},{new} @@{CYAN:#}\n"),
        diff_lines(Style::new(), ' ', &hunk.before),
        diff_lines(RED, '-', &hunk.removed),
        diff_lines(GREEN, '+', &hunk.added),
        diff_lines(Style::new(), ' ', &hunk.after),
    ]
    .concat()
}

fn diff_lines(style: Style, sign: char, lines: &[impl AsRef<str>]) -> String {
    let mut lines: Vec<String> = lines.iter().map(|line| printable(line.as_ref())).collect();
    if lines.len() > MOST_LINES + 1 {
        let cut = lines.drain(MOST_LINES..).count();
        lines.push(format!("    … {cut} more lines"));
    }
    let signed = |line| format!("{style}{sign}{line}{style:#}\n");
    lines.into_iter().map(signed).collect()
}

/// One mutant: where it is, its diff, why it has its status, and what to do.
pub fn entry(result: &MutantResult, source: &Source) -> String {
    let (mutant, verdict) = (&result.mutant, &result.verdict);
    let status = verdict.status;
    let colour = if status.is_detected() { GREEN } else { YELLOW }.bold();
    let (place, function) = (printable(&mutant.place()), printable(&mutant.function));
    let name = printable(&format!("{} {}", mutant.operator, mutant.id));
    let status = capitalised(status);
    let mut text = format!(
        "{colour}{status}{colour:#} {BOLD}{place}{BOLD:#} in {function} {DIM}({name}){DIM:#}\n"
    );
    text += &diff(mutant, source);
    if let Some(reason) = &verdict.reason {
        text += &format!("  {}\n", printable(reason));
    }
    if let Some(step) = &verdict.next_step {
        text += &format!("  {BOLD}Next:{BOLD:#} {}\n", printable(step));
    }
    text
}

/// A gap's id, size and sentence.
pub fn gap_heading(gap: &Gap) -> String {
    let (id, size) = (&gap.id, counted(gap.results.len(), "mutant"));
    let debt = if gap.is_debt() { ", known debt" } else { "" };
    let summary = printable(&gap.summary);
    format!("{BOLD}Gap {id}{BOLD:#} {DIM}({size}{debt}){DIM:#} {BOLD}{summary}{BOLD:#}\n")
}

/// A gap with its example.
pub fn gap(gap: &Gap, report: &Report) -> String {
    let mut example = gap.example().clone();
    if !gap.wants_test() {
        let accept = report
            .run
            .command(&format!("accept {} --reason unreachable", gap.id));
        example.verdict.next_step = Some(accept);
    }
    let mut text = gap_heading(gap) + &entry(&example, report.source_of(&example.mutant));
    let remark = report.suggestions.remark_on(&example.mutant.id);
    text.extend(remark.map(|remark| format!("  {remark}\n")));
    text.extend(gap.suggestion.map(|it| suggested_test(gap, it)));
    text
}

fn suggested_test(gap: &Gap, test: &SuggestedTest) -> String {
    let lines = test.code.lines().map(|line| format!("    {line}\n"));
    printable(&format!(
        "  {}\n{}",
        gap.heading_of(test),
        String::from_iter(lines)
    ))
}

/// A mutant with its tests, and what they printed.
pub fn details(result: &MutantResult, source: &Source) -> String {
    let (mut text, verdict) = (entry(result, source), &result.verdict);
    if !verdict.tests.is_empty() {
        text += &format!("\n{BOLD}Tests{BOLD:#}\n");
        let line = |test: &String| format!("  {}\n", printable(test));
        text.extend(verdict.tests.iter().map(line));
    }
    if let Some(output) = &verdict.output {
        let output = printable(output);
        text += &format!("\n{BOLD}Output{BOLD:#}\n{output}\n");
    }
    text
}

/// A line for each mutant.
pub fn listing(report: &Report) -> String {
    let line = |MutantResult {
                    mutant, verdict, ..
                }: &MutantResult| {
        let old = brief(report.source_of(mutant).slice(mutant.location));
        let change = match brief(&mutant.replacement) {
            new if new.is_empty() => format!("`{old}` deleted"),
            new => format!("`{old}` => `{new}`"),
        };
        let remark = match (verdict.status, verdict.cause) {
            (status @ Status::CompileError, _) => format!(" ({status})"),
            (Status::RuntimeError, _) | (_, Some(Cause::NeedsRebuild)) => {
                " (needs --rebuild)".to_owned()
            }
            _ => String::new(),
        };
        let (id, place) = (&mutant.id, mutant.place());
        let (function, operator) = (&mutant.function, &mutant.operator);
        printable(&format!(
            "{id} {place} in {function}: {operator} {change}{remark}\n"
        ))
    };
    report.results.iter().map(line).collect()
}

/// As [`gap`], with its other tests and a line for each of its other mutants.
pub fn whole_gap(whole: &Gap, report: &Report) -> String {
    let mut text = gap(whole, report);
    let tests = whole.tests(report).into_iter().skip(1);
    text.extend(tests.map(|it| suggested_test(whole, it)));
    for MutantResult { mutant, .. } in &whole.results[1..] {
        let change = change(mutant, report.source_of(mutant));
        let line = printable(&format!("{} {change}", mutant.place()));
        text += &format!("  Also: {line} {DIM}({}){DIM:#}\n", mutant.id);
    }
    text
}

/// All that needs the user's attention, for the harness, which has no report to look at later.
pub fn survivors(report: &Report) -> String {
    let gaps = report.gaps();
    let entries = Gap::open(&gaps)
        .iter()
        .map(|gap| whole_gap(gap, report) + "\n");
    String::from_iter(entries) + &unjudged(report)
}

/// The most telling gaps, and how to see the rest.
pub fn findings(report: &Report, gaps: &[Gap]) -> String {
    let gaps = Gap::open(gaps);
    let shown = gaps.iter().take(MOST_ENTRIES);
    let mut text: String = shown.map(|it| gap(it, report) + "\n").collect();
    if gaps.len() > MOST_ENTRIES {
        let (count, show) = (gaps.len(), report.run.command("show"));
        text += &printable(&format!(
            "These are {MOST_ENTRIES} of {count} gaps. To see all: {show}\n"
        ));
    }
    text.extend(
        gaps.first()
            .map(|first| next_commands(first, report) + "\n"),
    );
    text
}

pub fn next_commands(gap: &Gap, report: &Report) -> String {
    let command = |name: &str| report.run.command(&format!("{name} {}", gap.id));
    let (show, replay) = (command("show"), command("replay"));
    printable(&format!(
        "To see a gap's mutants: {show}\nTo try a new test on them: {replay}\n"
    ))
}

pub fn how_to_close(gap: &Gap, report: &Report) -> String {
    let command = |name: &str| report.run.command(&format!("{name} {}", gap.id));
    let (replay, accept) = (command("replay"), command("accept"));
    printable(&format!(
        "To try a new test on them: {replay}\nIf all are harmless: {accept} --reason TEXT\n"
    ))
}

/// The first few mutants that could not be judged, with the reasons.
pub fn unjudged(report: &Report) -> String {
    let results = report.results.iter();
    let unjudged = results.filter(|result| result.verdict.status == Status::RuntimeError);
    let entry = |result: &MutantResult| entry(result, report.source_of(&result.mutant)) + "\n";
    unjudged.take(MOST_ENTRIES).map(entry).collect()
}

pub fn totals(report: &Report) -> String {
    let score = report.score();
    let colour = if score.undetected == 0 { GREEN } else { YELLOW }.bold();
    let (detected, judged) = (score.detected, score.detected + score.undetected);
    let debt = match report.count_where(|result| result.debt) {
        0 => String::new(),
        debt => format!("; {debt} of the rest are known debt"),
    };
    let tally = report.tally();
    let mut text = format!(
        "{tally}\n{colour}Score: {score}{colour:#} ({detected} of {judged} detected{debt})\n"
    );
    let account = report.run.account.sentences();
    text.extend(account.iter().map(|it| printable(it) + "\n"));
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::sample;

    fn plain(text: &str) -> String {
        anstream::adapter::strip_str(text).to_string()
    }

    #[test]
    fn a_long_diff_begins_at_its_change() {
        let old: String = (1..=30).map(|line| format!("f({line});\n")).collect();
        let (old, new) = (old.trim(), old.trim().replace("f(29)", "g(29)"));
        let report = sample::survivor(sample::FILE, old, old, &new);
        let mutant = &report.results[0].mutant;
        assert_eq!(
            plain(&diff(mutant, report.source_of(mutant))),
            "@@ -28,3 +28,3 @@\n f(28);\n-f(29);\n-f(30);\n+g(29);\n+f(30);\n"
        );
    }

    #[test]
    fn a_run_prints_ten_gaps_and_commands_that_find_its_report() {
        let names: Vec<String> = ('a'..='l').map(|name| format!("{name}_")).collect();
        let line = |name| (name, "comparison", name, "x", Some(Cause::SameValue));
        let lines: Vec<_> = names.iter().map(String::as_str).map(line).collect();
        let mut report = sample::of(&names.join(";\n"), &lines);
        report.run.found_with = vec!["--output".into(), "my out".into()];

        let text = plain(&findings(&report, &report.gaps()));
        assert_eq!(text.matches("\nSurvived src/lib.rs:").count(), 10);
        let rest = "These are 10 of 12 gaps. To see all: cargo mutagen show --output 'my out'\n";
        assert!(text.contains(rest), "{text}");
        let everything = plain(&survivors(&report));
        assert_eq!(everything.matches("\nSurvived src/lib.rs:").count(), 12);
    }
}
