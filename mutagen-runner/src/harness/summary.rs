//! What the light harness says, and whether it passes. It must not pass for more than it judged.

use super::Judgement;
use super::light::NO_SETTINGS;
use crate::accepted::{self, Acceptance, Entry};
use crate::judge::Effort;
use crate::model::verdict::{Cause, Status};
use crate::report::{Gate, MutantResult, Report, terminal};
use crate::wording::counted;
use mutagen_syntax::protocol::Function;

pub struct Summary<'a> {
    pub report: &'a Report,
    /// Every marked function.
    pub functions: &'a [Function],
    pub effort: &'a Effort,
}

impl Summary<'_> {
    /// `file` holds the harness.
    pub fn totals(&self, file: &str) -> String {
        let mut text = format!(
            "judged by the {} of this test binary only, which holds {file}. Tests in tests/ and \
             doctests did not judge: `harness!(full)` runs them too\n",
            counted(self.effort.judges, "other test"),
        );
        let bare = self.without_mutants();
        if !bare.is_empty() {
            let count = counted(bare.len(), "marked function");
            text += &format!(
                "Not judged, for want of a mutant here: {count}\n{}",
                self.list(&bare)
            );
        }
        let left_out = self.functions.iter().map(|it| it.left_out).sum();
        if left_out > 0 {
            text += &format!(
                "Left out, since only a build can tell which of them compile: {}. \
                 `harness!(full)` and `cargo mutagen` judge those\n",
                counted(left_out, "more mutant"),
            );
        }
        text + &plain(&terminal::totals(self.report))
    }

    pub fn judgement(&self, min_score: Option<f64>) -> Judgement {
        let gate = Gate {
            min_score,
            allow_pending: true,
        };
        let mut failures = Vec::new();
        if let Err((_, reason)) = gate.check(self.report) {
            let mut report = self.report.clone();
            report.results.iter_mut().for_each(without_settings);
            failures.push(format!(
                "{reason}\n\n{}",
                plain(&terminal::survivors(&report))
            ));
        }
        if !failures.is_empty() {
            failures.extend(self.how_to_waive());
        }
        // One that has mutants fails through them. A score is all that `min_score` asks for.
        let unreached = Vec::from_iter(self.functions.iter().filter(|it| self.is_unreached(it)));
        if !unreached.is_empty() && min_score.is_none() {
            failures.push(format!(
                "no unit test calls {} with no mutant here:\n{}Call each from a unit test, mark it \
                 `mutate(skip)`, or let tests/ and doctests judge with `harness!(full)`.\n",
                counted(unreached.len(), "marked function"),
                self.list(&unreached),
            ));
        }
        let is_judged = |result: &MutantResult| result.verdict.status != Status::CompileError;
        if failures.is_empty() && self.report.count_where(is_judged) == 0 {
            failures.push(
                "this test binary has no mutants in its marked code, so nothing was judged. \
                 `harness!(full)` has more"
                    .to_owned(),
            );
        }
        match failures.is_empty() {
            true => Judgement::Pass,
            false => Judgement::Fail(failures.join("\n")),
        }
    }

    /// It gives whole lines, since the user may not have the command.
    fn how_to_waive(&self) -> Option<String> {
        let line = |result: &MutantResult| {
            let reason = "TEST".to_owned();
            let entry = Entry::new(&result.mutant, Acceptance::Elsewhere { reason });
            terminal::printable(&format!("  {entry}\n"))
        };
        let open = self.report.results.iter().filter(|result| result.is_open());
        let lines: String = open.map(line).collect();
        (!lines.is_empty()).then(|| {
            format!(
                "Tests in tests/ and doctests did not judge. If one of them detects a mutant, put \
                 its line in {} at the workspace root, below the line `version 1`, with the \
                 test's name. If it needs no test, write `harmless` and a reason.\n{lines}",
                accepted::FILE_NAME
            )
        })
    }

    fn is_unreached(&self, function: &Function) -> bool {
        function.tells_of_calls && !self.effort.entered.contains(&function.digest)
    }

    fn list(&self, functions: &[&Function]) -> String {
        let line = |function: &&Function| {
            let Function {
                file, path, region, ..
            } = function;
            let remark = if self.is_unreached(function) {
                " (never called)"
            } else {
                ""
            };
            terminal::printable(&format!("  {file}:{} {path}{remark}\n", region.start.line))
        };
        functions.iter().map(line).collect()
    }

    fn without_mutants(&self) -> Vec<&Function> {
        let results = self.report.results.iter();
        let viable = results.filter(|result| result.verdict.status != Status::CompileError);
        let mutants: Vec<_> = viable.map(|result| &result.mutant).collect();
        let has_none = |function: &&Function| {
            let lines = function.region.start.line..=function.region.end.line;
            !mutants.iter().any(|mutant| {
                (&mutant.file, &mutant.function) == (&function.file, &function.path)
                    && lines.contains(&mutant.location.start.line)
            })
        };
        let functions = self.functions.iter().filter(|it| it.has_statements);
        functions.filter(has_none).collect()
    }
}

fn without_settings(result: &mut MutantResult) {
    if result.verdict.cause == Some(Cause::RefusedWrite) {
        result.verdict.next_step = Some(format!("Accept the mutant. {NO_SETTINGS}."));
    }
}

/// Without the colours. Every escape code is one, since users' text has been made printable.
fn plain(text: &str) -> String {
    let mut parts = text.split('\x1b');
    let first = parts.next();
    let rest = parts.filter_map(|part| Some(part.split_once('m')?.1));
    first.into_iter().chain(rest).collect()
}
