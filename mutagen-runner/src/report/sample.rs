//! Small reports for tests.

use super::{Outcome, Report};
use crate::mutant::{Mutant, MutantId};
use crate::source::{Location, Position, Source};
use crate::verdict::{Cause, Status, Verdict};

pub const FILE: &str = "src/lib.rs";
pub const TEXT: &str = "fn free_shipping(total: u32) -> bool {\n    total >= 100\n}\n";

/// One mutant with each of these statuses, all turning the `>=` of [`TEXT`] into `>`.
pub fn with_statuses(statuses: &[Status]) -> Report {
    let mut report = survivor(FILE, TEXT, ">=", ">");
    let model = report.outcomes.remove(0);
    for (number, &status) in statuses.iter().enumerate() {
        let mutant = Mutant {
            id: id(number),
            ..model.mutant.clone()
        };
        report.outcomes.push(Outcome {
            mutant,
            verdict: verdict(status),
            debt: false,
        });
    }
    report
}

/// One surviving mutant, which replaces the first `original` in `text`.
pub fn survivor(file: &str, text: &str, original: &str, replacement: &str) -> Report {
    let start = text.find(original).expect("the text holds the original");
    let mutant = Mutant {
        id: id(0),
        file: file.into(),
        function: "free_shipping".into(),
        operator: "comparison".into(),
        location: Location {
            start: end_of(&text[..start]),
            end: end_of(&text[..start + original.len()]),
        },
        replacement: replacement.into(),
        twins: 1,
    };
    Report {
        sources: [(file.into(), Source::new(text.into()))].into(),
        outcomes: vec![Outcome {
            mutant,
            verdict: verdict(Status::Survived),
            debt: false,
        }],
        ..Report::default()
    }
}

fn id(number: usize) -> MutantId {
    MutantId(format!("{number:012x}"))
}

fn end_of(text: &str) -> Position {
    let last_line = text.rsplit('\n').next().unwrap_or_default();
    Position {
        line: text.split('\n').count() as u32,
        column: last_line.chars().count() as u32 + 1,
    }
}

fn verdict(status: Status) -> Verdict {
    match status {
        Status::Killed | Status::Timeout => Verdict {
            tests: vec!["large_orders".into()],
            output: Some("assertion failed\n".into()),
            ..Verdict::new(status, "`large_orders` did not pass")
        },
        Status::Survived => Verdict {
            cause: Some(Cause::SameValue),
            next_step: Some("Test with `total` at 100.".into()),
            tests: vec!["small_orders".into(), "large_orders".into()],
            ..Verdict::new(status, "`total` was never 100.")
        },
        Status::NoCoverage => Verdict {
            cause: Some(Cause::Unreached),
            ..Verdict::new(status, "No test runs it.")
        },
        Status::Pending => Verdict::pending(Cause::NotRun, "The run ended first."),
        Status::CompileError | Status::Ignored | Status::RuntimeError => Verdict {
            reason: None,
            ..Verdict::new(status, "")
        },
    }
}
