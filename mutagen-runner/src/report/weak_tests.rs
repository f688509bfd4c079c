//! The findings of `cargo mutagen tests`, for people and as a compiler's diagnostics.

use super::terminal::{BOLD, printable};
use crate::model::source::{Location, Position, Source};
use crate::model::weakness::{TestFindings, WeakTest, Weakness};
use crate::wording::counted;
use cargo_metadata::Package;
use serde_json::json;

impl Weakness {
    pub fn heading(self) -> &'static str {
        match self {
            Weakness::DetectsNothing => "Tests that run the chosen code and detect no mutant",
            Weakness::OnlyCrashes => {
                "Tests that detect only crashes and hangs, and nothing by an assertion"
            }
            Weakness::NothingAlone => "Tests that detect only what other tests detect too",
        }
    }
}

impl WeakTest {
    fn place(&self) -> String {
        format!("{}:{}:{}", self.file, self.at.line, self.at.column)
    }

    /// To share its kills is no fault in a test.
    fn level_and_message(&self) -> (&'static str, String) {
        let (level, fact) = match self.kind {
            Weakness::DetectsNothing => ("warning", "runs the chosen code and detects no mutant"),
            Weakness::OnlyCrashes => (
                "warning",
                "detects only crashes and hangs, and nothing by an assertion",
            ),
            Weakness::NothingAlone => ("note", "detects only what other tests detect too"),
        };
        (level, format!("The test {} {fact}.", self.name))
    }

    pub fn short(&self) -> String {
        let (level, message) = self.level_and_message();
        printable(&format!("{}: {level}: {message}", self.place())).replace('\n', " ") + "\n"
    }

    /// One `compiler-message` line, whose span is the rest of the line on which the test is named.
    pub fn json(&self, source: &Source, package: Option<&Package>) -> String {
        let ((level, message), start) = (self.level_and_message(), self.at);
        let text = source.lines(start.line..=start.line).trim_end();
        let column = start.column.max(text.chars().count() as u32 + 1);
        let end = Position { column, ..start };
        let bytes = source.range(Location { start, end });
        let span = json!({
            "file_name": self.file, "byte_start": bytes.start, "byte_end": bytes.end,
            "line_start": start.line, "line_end": end.line,
            "column_start": start.column, "column_end": end.column, "is_primary": true,
            "text": [{ "text": text, "highlight_start": start.column, "highlight_end": end.column }],
            "label": null, "suggested_replacement": null, "suggestion_applicability": null, "expansion": null,
        });
        let line = json!({
            "reason": "compiler-message",
            "package_id": package.map(|it| &it.id),
            "manifest_path": package.map(|it| &it.manifest_path),
            "target": package.and_then(|it| it.targets.first()),
            "message": {
                "$message_type": "diagnostic", "message": message, "level": level,
                "code": { "code": "mutagen", "explanation": null },
                "spans": [span], "children": [],
                "rendered": printable(&format!("{level}: {message}\n --> {}\n\n", self.place())),
            },
        });
        format!("{line}\n")
    }
}

impl TestFindings {
    pub fn by_kind(&self) -> impl Iterator<Item = &[WeakTest]> {
        self.weak.chunk_by(|one, other| one.kind == other.kind)
    }

    pub fn lists(&self) -> String {
        let list = |tests: &[WeakTest]| {
            let line = |it: &WeakTest| printable(&format!("  {} {}\n", it.place(), it.name));
            let (heading, lines) = (
                tests[0].kind.heading(),
                String::from_iter(tests.iter().map(line)),
            );
            format!("\n{BOLD}{heading}{BOLD:#}\n{lines}")
        };
        self.by_kind().map(list).collect()
    }

    pub fn totals(&self) -> String {
        let count = |kind| self.weak.iter().filter(|it| it.kind == kind).count();
        let mut text = format!(
            "{} of the chosen code: {} with no kill, {} with only crashes, {} with only shared kills\n",
            counted(self.reaching, "test"),
            count(Weakness::DetectsNothing),
            count(Weakness::OnlyCrashes),
            count(Weakness::NothingAlone),
        );
        if let Some(first) = self.unsure.first() {
            text += &printable(&format!(
                "Nothing is said of {} that may be flaky, share state or have been refused a write, such as {first}\n",
                counted(self.unsure.len(), "test")
            ));
        }
        text
    }
}

#[test]
fn a_finding_is_a_diagnostic_that_cargos_own_types_read() {
    let test = WeakTest {
        kind: Weakness::DetectsNothing,
        file: "a.rs".into(),
        at: Position { line: 2, column: 4 },
        name: "t (a.rs)".into(),
    };
    let source = Source::new("#[test]\r\nfn t() {}\r\n".into());
    let mut line: serde_json::Value = serde_json::from_str(&test.json(&source, None)).unwrap();
    let read: cargo_metadata::diagnostic::Diagnostic =
        serde_json::from_value(line["message"].take()).unwrap();
    let span = &read.spans[0];
    assert_eq!(
        &source.text()[span.byte_start as usize..span.byte_end as usize],
        "t() {}"
    );
    assert_eq!(
        test.short(),
        format!("a.rs:2:4: warning: {}\n", read.message)
    );
}
