//! Small reports for tests.

use super::{MutantResult, Report, SuggestedTest};
use crate::model::mutant::{Mutant, MutantId};
use crate::model::source::{Location, Position, Source};
use crate::model::verdict::{Cause, Status, Verdict};

pub const FILE: &str = "src/lib.rs";
pub const TEXT: &str = "fn free_shipping(total: u32) -> bool {\n    total >= 100\n}\n";

/// One mutant with each of these statuses, all turning the `>=` of [`TEXT`] into `>`.
pub fn with_statuses(statuses: &[Status]) -> Report {
    let mut report = survivor(FILE, TEXT, ">=", ">");
    let model = report.results.remove(0);
    for (number, &status) in statuses.iter().enumerate() {
        let mutant = Mutant {
            id: id(number),
            ..model.mutant.clone()
        };
        report.results.push(MutantResult {
            mutant,
            verdict: verdict(status),
            debt: false,
        });
    }
    report
}

/// One surviving mutant, which replaces the first `original` in `text`.
pub fn survivor(file: &str, text: &str, original: &str, replacement: &str) -> Report {
    let cause = Some(Cause::SameValue);
    let line = ("free_shipping", "comparison", original, replacement, cause);
    in_file(file, text, &[line])
}

/// A mutant's function, operator, original text, replacement, and its cause unless it is killed.
/// The original is the first such text. With `«` and `»` in it, the rest is only context.
pub type Line<'a> = (&'a str, &'a str, &'a str, &'a str, Option<Cause>);

pub fn of(text: &str, mutants: &[Line]) -> Report {
    in_file(FILE, text, mutants)
}

pub fn in_file(file: &str, text: &str, mutants: &[Line]) -> Report {
    let result = |(number, &(function, operator, original, replacement, cause)): (_, &Line)| {
        let mutant = Mutant {
            id: id(number),
            file: file.into(),
            function: function.into(),
            operator: operator.into(),
            location: locate(text, original),
            replacement: replacement.into(),
            twins: 1,
        };
        let status = match cause {
            None => Status::Killed,
            Some(Cause::Unreached) => Status::NoCoverage,
            Some(_) => Status::Survived,
        };
        MutantResult {
            mutant,
            verdict: Verdict {
                cause,
                ..verdict(status)
            },
            debt: false,
        }
    };
    let sources = [(file.into(), Source::new(text.into()))].into();
    let results = mutants.iter().enumerate().map(result).collect();
    Report::new(sources, results, Default::default())
}

fn locate(text: &str, marked: &str) -> Location {
    let (before, rest) = marked.split_once('«').unwrap_or(("", marked));
    let (original, after) = rest.split_once('»').unwrap_or((rest, ""));
    let found = text.find(&[before, original, after].concat());
    let start = found.expect("the text holds the original") + before.len();
    Location {
        start: end_of(&text[..start]),
        end: end_of(&text[..start + original.len()]),
    }
}

pub fn suggested_test(mutants: &[usize]) -> SuggestedTest {
    SuggestedTest {
        file: FILE.into(),
        code: "#[test]\nfn at_100() {\n    assert!(free_shipping(100));\n}\n".into(),
        mutants: mutants.iter().copied().map(id).collect(),
    }
}

pub fn id(number: usize) -> MutantId {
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
