//! What GitHub Actions shows: annotations beside the code, and the summary of the job.

use super::{Outcome, Report, brief, counted};
use crate::mutant::Mutant;
use crate::source::Location;
use crate::verdict::{Score, Status};

/// GitHub drops a summary of more than 1 MiB. Ours has three lists, and leaves room for what else the step adds.
const LIST_BYTES: usize = 200_000;

/// `workspace_prefix` is the workspace's path below the root of the repository: `""` or `"sub/dir/"`.
pub fn annotations(report: &Report, workspace_prefix: &str) -> String {
    let annotation = |outcome: &Outcome| {
        let Mutant {
            id,
            file,
            location: Location { start, end },
            ..
        } = &outcome.mutant;
        let file = command_property(&format!("{workspace_prefix}{file}"));
        // GitHub takes columns only within one line.
        let extent = if start.line == end.line {
            format!("col={},endColumn={}", start.column, end.column)
        } else {
            format!("endLine={}", end.line)
        };
        let title = command_property(&format!("Undetected mutant {id}"));
        let message = command_data(&message(report, outcome));
        format!(
            "::warning file={file},line={},{extent},title={title}::{message}\n",
            start.line
        )
    };
    new_undetected(report).into_iter().map(annotation).collect()
}

/// Markdown for the file that `GITHUB_STEP_SUMMARY` names.
pub fn summary(report: &Report) -> String {
    let notices = report
        .run
        .notices
        .iter()
        .map(|notice| format!("- {}\n", prose(notice)));
    let mutants = new_undetected(report)
        .into_iter()
        .map(|outcome| mutant_row(report, outcome));
    [
        headline(report),
        list("### Notices\n\n", notices, "notice"),
        list(
            "### Undetected mutants\n\n| Place | Change | Why | Id |\n|---|---|---|---|\n",
            mutants,
            "mutant",
        ),
        list(
            "### Files\n\n| File | Score | Detected | Undetected |\n|---|--:|--:|--:|\n",
            file_rows(report),
            "file",
        ),
    ]
    .concat()
}

/// An undetected mutant in plain text, a line each: the change, why it went undetected, and what to do.
pub(super) fn message(
    report: &Report,
    Outcome {
        mutant, verdict, ..
    }: &Outcome,
) -> String {
    let change = match (
        brief(report.source_of(mutant).slice(mutant.location)),
        brief(&mutant.replacement),
    ) {
        (original, replacement) if replacement.is_empty() => format!("Deleting `{original}`"),
        (original, replacement) if original.is_empty() => format!("Inserting `{replacement}`"),
        (original, replacement) => format!("Replacing `{original}` with `{replacement}`"),
    };
    let mut lines = vec![format!("{change} in `{}` fails no test.", mutant.function)];
    lines.extend(verdict.reason.iter().chain(&verdict.next_step).cloned());
    lines.push(format!(
        "To try it again: `cargo mutagen replay {}`",
        mutant.id
    ));
    lines.join("\n")
}

/// The most telling first, since GitHub shows only the first few annotations of a step.
fn new_undetected(report: &Report) -> Vec<&Outcome> {
    let is_new = |outcome: &&Outcome| outcome.verdict.status.is_undetected() && !outcome.debt;
    let mut outcomes: Vec<_> = report.outcomes.iter().filter(is_new).collect();
    outcomes.sort_by_key(|outcome| outcome.verdict.cause);
    outcomes
}

fn headline(report: &Report) -> String {
    let counts = [
        (report.count(Status::Killed), "killed"),
        (report.count(Status::Timeout), "timed out"),
        (report.count(Status::Survived), "survived"),
        (report.count(Status::NoCoverage), "not reached"),
        (report.count(Status::CompileError), "did not compile"),
        (report.count(Status::Ignored), "accepted as harmless"),
        (
            report.count(Status::RuntimeError),
            "**could not be judged**",
        ),
        (report.count(Status::Pending), "**not run**"),
    ];
    let counts: Vec<_> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(n, what)| format!("{n} {what}"))
        .collect();
    let mut text = format!(
        "## Mutation score: {}\n\n{}",
        report.score(),
        counted(report.outcomes.len(), "mutant")
    );
    if let Some(shard) = report.run.shard {
        text += &format!(" in shard {}/{}", shard.index, shard.count);
    }
    if !counts.is_empty() {
        text += &format!(": {}", counts.join(", "));
    }
    match report
        .outcomes
        .iter()
        .filter(|outcome| outcome.debt)
        .count()
    {
        0 => text + ".\n\n",
        debt => format!(
            "{text}. Known debt, not listed here: {}.\n\n",
            counted(debt, "undetected mutant")
        ),
    }
}

fn mutant_row(
    report: &Report,
    Outcome {
        mutant, verdict, ..
    }: &Outcome,
) -> String {
    let side = |text: &str| {
        if text.trim().is_empty() {
            "*nothing*".into()
        } else {
            code(&brief(text))
        }
    };
    let why: Vec<_> = verdict
        .reason
        .iter()
        .chain(&verdict.next_step)
        .map(|text| prose(text))
        .collect();
    format!(
        "| {}<br>{} | {} → {} | {} | {} |\n",
        code(&mutant.place()),
        code(&mutant.function),
        side(report.source_of(mutant).slice(mutant.location)),
        side(&mutant.replacement),
        why.join("<br>"),
        code(&mutant.id.0),
    )
}

/// The files with the most undetected mutants first.
fn file_rows(report: &Report) -> impl ExactSizeIterator<Item = String> {
    let files = report
        .outcomes
        .chunk_by(|a, b| a.mutant.file == b.mutant.file);
    let mut scores: Vec<_> = files
        .map(|outcomes| {
            (
                &outcomes[0].mutant.file,
                Score::of(outcomes.iter().map(|outcome| outcome.verdict.status)),
            )
        })
        .collect();
    scores.sort_by_key(|(_, score)| std::cmp::Reverse(score.undetected));
    scores.into_iter().map(|(file, score)| {
        format!(
            "| {} | {score} | {} | {} |\n",
            code(file),
            score.detected,
            score.undetected
        )
    })
}

/// As many rows as fit in [`LIST_BYTES`], and a count of the rest. With no rows there is no heading either.
fn list(heading: &str, rows: impl ExactSizeIterator<Item = String>, noun: &str) -> String {
    let total = rows.len();
    if total == 0 {
        return String::new();
    }
    let mut text = heading.to_owned();
    for (shown, row) in rows.enumerate() {
        if text.len() + row.len() > LIST_BYTES {
            return format!(
                "{text}\nLeft out for length: {}. See `report.html`.\n\n",
                counted(total - shown, noun)
            );
        }
        text += &row;
    }
    text + "\n"
}

/// Markdown for a sentence whose only markup is code between backticks.
fn prose(text: &str) -> String {
    let text = text.trim();
    if text.matches('`').count() % 2 == 1 {
        return escaped(text);
    }
    text.split('`')
        .enumerate()
        .map(|(at, part)| {
            if at % 2 == 1 {
                code(part)
            } else {
                escaped(part)
            }
        })
        .collect()
}

/// A tag rather than backticks, between which nothing can be escaped.
fn code(text: &str) -> String {
    format!("<code>{}</code>", escaped(text))
}

/// Markdown that shows as `text` does, on one line.
fn escaped(text: &str) -> String {
    let mut markdown = String::new();
    for character in text.chars() {
        if character.is_ascii_punctuation() {
            markdown.push('\\');
        }
        markdown.push(if character.is_control() {
            ' '
        } else {
            character
        });
    }
    markdown
}

fn command_data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn command_property(text: &str) -> String {
    command_data(text).replace(':', "%3A").replace(',', "%2C")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::sample;
    use crate::verdict::Status::*;

    #[test]
    fn an_annotation_gives_the_place_below_the_prefix_and_the_whole_story() {
        assert_eq!(
            annotations(&sample::with_statuses(&[Survived]), "shop/"),
            "::warning file=shop/src/lib.rs,line=2,col=11,endColumn=13,title=Undetected mutant 000000000000::\
             Replacing `>=` with `>` in `free_shipping` fails no test.%0A`total` was never 100.%0A\
             Test with `total` at 100.%0ATo try it again: `cargo mutagen replay 000000000000`\n"
        );
    }

    #[test]
    fn only_new_undetected_mutants_are_annotated_and_the_most_telling_come_first() {
        let mut report = sample::with_statuses(&[NoCoverage, Killed, Survived, Survived, Ignored]);
        report.outcomes[2].debt = true;
        let text = annotations(&report, "");
        let ids: Vec<_> = text
            .lines()
            .map(|line| line.rsplit(' ').next().unwrap())
            .collect();
        assert_eq!(ids, ["000000000003`", "000000000000`"]);
    }

    #[test]
    fn an_annotation_over_several_lines_is_one_escaped_command_with_no_columns() {
        let text = annotations(
            &sample::survivor("a,b:c\n.rs", "a\r\n  % b;", "a\r\n  % b;", ""),
            "",
        );
        assert!(
            text.starts_with("::warning file=a%2Cb%3Ac%0A.rs,line=1,endLine=2,title="),
            "{text}"
        );
        assert!(text.contains("::Deleting `a %25 b;` in"), "{text}");
        assert_eq!(text.lines().count(), 1);
    }

    #[test]
    fn the_summary_gives_the_score_and_owns_up_to_debt_and_unjudged_mutants() {
        let mut report = sample::with_statuses(&[Killed, Survived, RuntimeError]);
        report.outcomes[1].debt = true;
        assert_eq!(
            summary(&report),
            "## Mutation score: 50.0%\n\n\
             3 mutants: 1 killed, 1 survived, 1 **could not be judged**. \
             Known debt, not listed here: 1 undetected mutant.\n\n\
             ### Files\n\n| File | Score | Detected | Undetected |\n|---|--:|--:|--:|\n\
             | <code>src\\/lib\\.rs</code> | 50.0% | 1 | 1 |\n\n"
        );
    }

    #[test]
    fn markup_in_code_and_notices_stays_text() {
        let mut report = sample::survivor(sample::FILE, "a || b", "||", "<img>");
        report.run.notices = vec!["`*x*` is\n# [flaky](y)".into(), "a lone ` stays".into()];
        let text = summary(&report);
        assert!(
            text.contains(r"| <code>\|\|</code> → <code>\<img\></code> |"),
            "{text}"
        );
        assert!(
            text.contains(r"- <code>\*x\*</code> is \# \[flaky\]\(y\)"),
            "{text}"
        );
        assert!(text.contains(r"- a lone \` stays"), "{text}");
    }

    #[test]
    fn a_huge_run_fits_the_size_limit_and_counts_what_is_left_out() {
        let mut report = sample::with_statuses(&[Survived; 10_000]);
        report.run.notices = vec!["x".repeat(2 << 20)];
        let text = summary(&report);
        assert!(text.len() < 1 << 20);
        let shown = text.matches(" → ").count();
        assert!(
            shown > 0
                && text.contains(&format!("Left out for length: {} mutants.", 10_000 - shown))
        );
    }
}
