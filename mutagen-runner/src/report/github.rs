//! What GitHub Actions shows: annotations beside the code, and the summary of the job.

use super::text::story;
use super::{Gap, MutantResult, Report};
use crate::model::source::Location;
use crate::model::verdict::Score;
use crate::wording::counted;
use std::cmp::Reverse;

/// GitHub drops a summary of more than 1 MiB. Ours has three lists, and leaves room for what else
/// the step adds.
const LIST_BYTES: usize = 200_000;

/// A warning for each gap, the most telling first, since GitHub shows only a step's first few.
///
/// `prefix` is the workspace's path below the root of the repository: `""` or `"sub/dir/"`.
pub fn annotations(report: &Report, gaps: &[Gap], prefix: &str) -> String {
    let annotation = |gap: &Gap| {
        let example = &gap.example().mutant;
        let file = command_property(&format!("{prefix}{}", example.file));
        let Location { start, end } = example.location;
        // GitHub takes columns only within one line.
        let extent = if start.line == end.line {
            format!("col={},endColumn={}", start.column, end.column)
        } else {
            format!("endLine={}", end.line)
        };
        let size = counted(gap.results.len(), "undetected mutant");
        let title = format!("Gap {} ({size})", gap.id);
        let replay = report.run.command(&format!("replay {}", gap.id));
        let (summary, story) = (&gap.summary, story(report, gap.example()));
        let message = format!("{summary}\n{story}\nTo try a new test: `{replay}`");
        let (line, message) = (start.line, command_data(&message));
        format!("::warning file={file},line={line},{extent},title={title}::{message}\n")
    };
    Gap::open(gaps).iter().map(annotation).collect()
}

/// Markdown for the file that `GITHUB_STEP_SUMMARY` names.
pub fn summary(report: &Report, gaps: &[Gap]) -> String {
    let notices = [report.run.account.sentences(), report.run.notices.clone()].concat();
    let notices = notices
        .iter()
        .map(|notice| format!("- {}\n", prose(notice)));
    let gaps = Gap::open(gaps).iter().map(|gap| gap_row(report, gap));
    let gaps_heading = "### Gaps\n\n| Place | Gap | Example | Mutants |\n|---|---|---|--:|\n";
    let files_heading =
        "### Files\n\n| File | Score | Detected | Undetected |\n|---|--:|--:|--:|\n";
    [
        headline(report),
        list("### Notices\n\n", notices, "notice"),
        list(gaps_heading, gaps, "gap"),
        list(files_heading, file_rows(report), "file"),
    ]
    .concat()
}

fn headline(report: &Report) -> String {
    let (score, tally) = (report.score(), report.tally());
    let mut text = format!("## Mutation score: {score}\n\n{tally}.");
    if let Some(shard) = report.run.shard {
        text += &format!(" This is shard {shard}.");
    }
    let debt = report.count_where(|result| result.debt);
    if debt > 0 {
        let debt = counted(debt, "undetected mutant");
        text += &format!(" Known debt, not listed here: {debt}.");
    }
    text + "\n\n"
}

fn gap_row(report: &Report, gap: &Gap) -> String {
    let story: Vec<_> = story(report, gap.example()).lines().map(prose).collect();
    let example = &gap.example().mutant;
    format!(
        "| {} | {}<br>{} | {}<br>{} | {} |\n",
        code(&example.place()),
        prose(&gap.summary),
        code(&gap.id.0),
        story.join("<br>"),
        code(&example.id.0),
        gap.results.len(),
    )
}

/// The files with the most undetected mutants first.
fn file_rows(report: &Report) -> impl ExactSizeIterator<Item = String> {
    let score = |results: &[MutantResult]| Score::of(results.iter().map(|it| it.verdict.status));
    let files = report.by_file();
    let mut scores: Vec<_> = files.map(|(file, all)| (file, score(all))).collect();
    scores.sort_by_key(|(_, score)| Reverse(score.undetected));
    scores.into_iter().map(|(file, score)| {
        let (file, detected, undetected) = (code(file), score.detected, score.undetected);
        format!("| {file} | {score} | {detected} | {undetected} |\n")
    })
}

/// As many rows as fit in [`LIST_BYTES`], and a count of the rest. No rows get no heading either.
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
    let styles = [escaped, code].into_iter().cycle();
    let parts = text.split('`').zip(styles);
    parts.map(|(part, style)| style(part)).collect()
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
    use crate::model::verdict::Status::*;
    use crate::report::sample;

    fn annotations(report: &Report, prefix: &str) -> String {
        super::annotations(report, &report.gaps(), prefix)
    }

    fn summary(report: &Report) -> String {
        super::summary(report, &report.gaps())
    }

    #[test]
    fn an_annotation_gives_a_gaps_place_below_the_prefix_and_the_whole_story() {
        let report = sample::with_statuses(&[Survived, Killed, Survived]);
        let id = &report.gaps()[0].id;
        assert_eq!(
            annotations(&report, "shop/"),
            format!(
                "::warning file=shop/src/lib.rs,line=2,col=11,endColumn=13,\
                 title=Gap {id} (2 undetected mutants)::\
                 In `free_shipping`, no test is on the boundary of the `>=` in `total >= 100`.%0A\
                 Replacing `>=` with `>` in `free_shipping` fails no test.%0A\
                 `total` was never 100.%0ATest with `total` at 100.%0A\
                 To try a new test: `cargo mutagen replay {id}`\n"
            )
        );
    }

    #[test]
    fn known_debt_is_not_annotated() {
        let mut report = sample::with_statuses(&[Survived, Ignored]);
        report.results[0].debt = true;
        assert_eq!(annotations(&report, ""), "");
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
        assert!(text.contains("%0ADeleting `a %25 b;` in"), "{text}");
        assert_eq!(text.lines().count(), 1);
    }

    #[test]
    fn the_summary_gives_the_score_and_owns_up_to_debt_and_unjudged_mutants() {
        let mut report = sample::with_statuses(&[Killed, Survived, RuntimeError]);
        report.results[1].debt = true;
        assert_eq!(
            summary(&report),
            "## Mutation score: 50.0%\n\n\
             3 mutants: 1 killed, 1 survived, 1 runtime error. \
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
            text.contains(r"<code>\|\|</code> with <code>\<img\></code>"),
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
        let mut report = sample::with_statuses(&[Survived; 2_000]);
        for result in &mut report.results {
            result.mutant.function = result.mutant.id.to_string();
            result.mutant.replacement = result.mutant.id.to_string();
        }
        report.run.notices = vec!["x".repeat(2 << 20)];
        let text = summary(&report);
        assert!(text.len() < 1 << 20);
        let shown = text.matches("Replacing").count();
        assert!(
            shown > 0 && text.contains(&format!("Left out for length: {} gaps.", 2_000 - shown))
        );
    }
}
