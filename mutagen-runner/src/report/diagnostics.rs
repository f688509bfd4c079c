//! Gaps as a compiler's warnings, for editors and scripts: cargo's JSON, or one line each.

use super::terminal::printable;
use super::text::story;
use super::{Gap, MutantResult, Report, change};
use crate::model::source::{Location, Position, Source};
use crate::wording::counted;
use cargo_metadata::Package;
use serde_json::{Value, json};
use similar::{DiffTag, TextDiff};
use std::collections::BTreeMap;

/// A gap, placed in the file as it is now.
pub struct Diagnostic<'a> {
    gap: &'a Gap<'a>,
    file: &'a CurrentFile,
    /// Never empty. The first is the one that the warning points at.
    placed: Vec<(&'a MutantResult, Location)>,
}

/// A file that may have been edited since the run.
pub struct CurrentFile {
    source: Source,
    /// Today's number of each line that is still there, by its number in the report.
    lines: BTreeMap<u32, u32>,
}

impl CurrentFile {
    pub fn new(reported: &Source, source: Source) -> Self {
        let [old, new] = [reported, &source].map(|it| Vec::from_iter(it.text().lines()));
        let mut lines = BTreeMap::new();
        for operation in TextDiff::from_slices(&old, &new).ops() {
            if let (DiffTag::Equal, old, new) = operation.as_tag_tuple() {
                lines.extend(
                    old.zip(new)
                        .map(|(old, new)| (old as u32 + 1, new as u32 + 1)),
                );
            }
        }
        CurrentFile { source, lines }
    }

    /// `None` if the first or the last line has been edited.
    fn locate(&self, Location { start, end }: Location) -> Option<Location> {
        let moved = |at: Position| {
            let line = *self.lines.get(&at.line)?;
            Some(Position { line, ..at })
        };
        let (start, end) = (moved(start)?, moved(end)?);
        Some(Location { start, end })
    }
}

impl<'a> Diagnostic<'a> {
    /// `None` if the code of all the gap's mutants has been edited since.
    pub fn new(gap: &'a Gap<'a>, file: &'a CurrentFile) -> Option<Self> {
        let place =
            |&result: &&'a MutantResult| Some((result, file.locate(result.mutant.location)?));
        let placed: Vec<_> = gap.results.iter().filter_map(place).collect();
        (!placed.is_empty()).then_some(Diagnostic { gap, file, placed })
    }

    /// `file:line:column: warning: …`, as `cargo check --message-format short` has it.
    pub fn short(&self) -> String {
        let (result, Location { start, .. }) = self.placed[0];
        let (file, line, column) = (&result.mutant.file, start.line, start.column);
        let text = printable(&format!(
            "{file}:{line}:{column}: warning: {}",
            self.title()
        ));
        text.replace('\n', " ") + "\n"
    }

    /// One `compiler-message` line. `package` is the one that the file is part of.
    pub fn json(&self, report: &Report, package: Option<&Package>) -> String {
        let (id, example) = (&self.gap.id, self.placed[0].0);
        let command = |name: &str| report.run.command(&format!("{name} {id}"));
        let mut remarks = vec![("note", story(report, example))];
        if let Some(test) = self.gap.suggestion {
            remarks.push((
                "help",
                format!("{}\n{}", self.gap.heading_of(test), test.code.trim_end()),
            ));
        }
        remarks.push(("help", format!("To see its mutants: {}", command("show"))));
        remarks.push(("help", format!("To try a new test: {}", command("replay"))));

        let child = |(level, message): &(&str, String)| {
            json!({
                "message": message, "code": null, "level": level,
                "spans": [], "children": [], "rendered": null,
            })
        };
        let target = package.and_then(|package| package.targets.first());
        let line = json!({
            "reason": "compiler-message",
            "package_id": package.map(|package| &package.id),
            "manifest_path": package.map(|package| &package.manifest_path),
            "target": target,
            "message": {
                "$message_type": "diagnostic",
                "message": self.title(),
                "code": { "code": "mutagen", "explanation": null },
                "level": "warning",
                "spans": self.spans(report),
                "children": Value::from_iter(remarks.iter().map(child)),
                "rendered": self.rendered(&remarks),
            },
        });
        format!("{line}\n")
    }

    fn title(&self) -> String {
        let size = counted(self.gap.results.len(), "mutant");
        format!("{} (gap {}, {size})", self.gap.summary, self.gap.id)
    }

    fn spans(&self, report: &Report) -> Value {
        let span = |(number, &(result, location)): (usize, &(&MutantResult, Location))| {
            let mutant = &result.mutant;
            let Location { start, end } = self.first_line_of(location);
            let bytes = self.file.source.range(Location { start, end });
            let text = json!({
                "text": self.line(start.line),
                "highlight_start": start.column,
                "highlight_end": end.column,
            });
            json!({
                "file_name": mutant.file,
                "byte_start": bytes.start, "byte_end": bytes.end,
                "line_start": start.line, "line_end": end.line,
                "column_start": start.column, "column_end": end.column,
                "is_primary": number == 0,
                "text": [text],
                "label": format!("{} ({})", change(mutant, report.source_of(mutant)), mutant.id),
                "suggested_replacement": null, "suggestion_applicability": null, "expansion": null,
            })
        };
        self.placed.iter().enumerate().map(span).collect()
    }

    /// In rustc's layout, which tools such as bacon read.
    fn rendered(&self, remarks: &[(&str, String)]) -> String {
        let (result, location) = self.placed[0];
        let Location { start, end } = self.first_line_of(location);
        let (file, line, column) = (&result.mutant.file, start.line, start.column);
        let margin = " ".repeat(line.to_string().len());
        let indent = " ".repeat((column as usize).saturating_sub(1));
        let carets = "^".repeat(end.column.saturating_sub(column).max(1) as usize);
        let code = self.line(line).replace('\t', " ");
        let mut lines = vec![
            format!("warning: {}", self.title()),
            format!("{margin}--> {file}:{line}:{column}"),
            format!("{margin} |"),
            format!("{line} | {code}"),
            format!("{margin} | {indent}{carets}"),
        ];
        for (level, message) in remarks {
            let message = message.replace('\n', &format!("\n{margin}         "));
            lines.push(format!("{margin} = {level}: {message}"));
        }
        printable(&(lines.join("\n") + "\n\n"))
    }

    /// An editor would underline a whole body.
    fn first_line_of(&self, Location { start, end }: Location) -> Location {
        let column = self.line(start.line).chars().count() as u32 + 1;
        let end = end.min(Position { column, ..start });
        Location { start, end }
    }

    fn line(&self, line: u32) -> &str {
        let source = &self.file.source;
        let rest = &source.text()[source.offset(Position { line, column: 1 })..];
        rest.lines().next().unwrap_or_default()
    }
}

/// The line with which cargo ends its messages.
pub fn finished(success: bool) -> String {
    format!(
        "{}\n",
        json!({ "reason": "build-finished", "success": success })
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::verdict::Status::*;
    use crate::report::sample::{self, TEXT};

    /// Shows the sample's one gap in a file that now has this text.
    fn shown(report: &Report, text: &str, show: impl Fn(Diagnostic) -> String) -> Option<String> {
        let file = CurrentFile::new(&report.sources[sample::FILE], Source::new(text.into()));
        Diagnostic::new(&report.gaps()[0], &file).map(show)
    }

    #[test]
    fn a_warning_follows_its_line_and_goes_when_that_is_edited() {
        let report = sample::with_statuses(&[Survived]);
        let short = |text: &str| shown(&report, text, |it| it.short());
        let id = &report.gaps()[0].id;
        let expected = format!(
            "src/lib.rs:2:11: warning: In `free_shipping`, no test is on the boundary of the `>=` \
             in `total >= 100`. (gap {id}, 1 mutant)\n"
        );
        assert_eq!(short(TEXT), Some(expected.clone()));
        let moved = format!("// One.\n// Two.\n{TEXT}").replace('\n', "\r\n");
        assert_eq!(short(&moved), Some(expected.replace(":2:", ":4:")));
        assert_eq!(short(&TEXT.replace("100", "90")), None);
    }

    #[test]
    fn a_json_line_holds_a_diagnostic_as_rustc_writes_them() {
        let mut report = sample::with_statuses(&[Survived, Survived]);
        report.suggestions.tests = vec![sample::suggested_test(&[0])];
        let line = shown(&report, TEXT, |it| it.json(&report, None)).unwrap();
        assert_eq!(line.lines().count(), 1);

        let message = serde_json::from_str::<Value>(&line).unwrap()["message"].take();
        let read: cargo_metadata::diagnostic::Diagnostic = serde_json::from_value(message).unwrap();
        let [first, second] = &read.spans[..] else {
            panic!("{line}")
        };
        assert!(first.is_primary && !second.is_primary);
        assert_eq!(
            &TEXT[first.byte_start as usize..first.byte_end as usize],
            ">="
        );
        let rendered = read.rendered.unwrap();
        let excerpt = " --> src/lib.rs:2:11\n  |\n2 |     total >= 100\n  |           ^^\n";
        assert!(rendered.contains(excerpt), "{rendered}");
        assert!(rendered.contains("fn at_100()"), "{rendered}");
    }
}
