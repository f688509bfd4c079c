//! The result of a run, its gaps, and its forms: terminal, JSON, HTML, SARIF and GitHub's.

mod account;
mod gaps;
mod gate;
mod hunk;
mod left_out;
#[cfg(feature = "cli")]
mod lookup;
mod shard;
mod suggestions;
#[cfg(feature = "cli")]
mod table;
pub mod terminal;
mod text;
mod unexamined;

#[cfg(feature = "cli")]
pub mod diagnostics;
#[cfg(feature = "cli")]
pub mod github;
#[cfg(feature = "cli")]
pub mod html;
#[cfg(feature = "cli")]
pub mod json;
#[cfg(feature = "cli")]
pub mod merge;
#[cfg(feature = "cli")]
pub mod patch;
#[cfg(test)]
pub mod sample;
#[cfg(feature = "cli")]
pub mod sarif;
#[cfg(feature = "cli")]
mod weak_tests;

pub use account::Account;
pub use gaps::{Gap, GapId};
pub use gate::Gate;
#[cfg(feature = "cli")]
pub use lookup::{Found, find};
pub use shard::Shard;
pub use suggestions::{SuggestedTest, Suggestions};
pub use text::{capitalised, change, shell_word};

use crate::accepted::{Acceptance, Accepted};
use crate::model::mutant::{Mutant, MutantId};
use crate::model::source::Source;
use crate::model::verdict::{Cause, Score, Status, Verdict};
use crate::model::weakness::TestFindings;
use crate::wording::counted;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// The files that have mutants, by their path from the workspace root.
    pub sources: BTreeMap<String, Source>,
    /// In order of file, location and id.
    pub results: Vec<MutantResult>,
    pub run: RunInfo,
    pub suggestions: Suggestions,
}

/// A mutant, and what became of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MutantResult {
    pub mutant: Mutant,
    pub verdict: Verdict,
    /// Undetected, but accepted as known debt: it counts in the score and fails no run.
    pub debt: bool,
}

/// What a report says about the run as a whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RunInfo {
    /// The command line after `cargo mutagen`, which `replay` builds with again.
    pub arguments: Vec<String>,
    /// The options that lead `show`, `replay` and `accept` to this report, such as `--output DIR`.
    pub found_with: Vec<String>,
    /// What the user should know: code left alone, flaky tests, stale accepted entries.
    pub notices: Vec<String>,
    #[serde(flatten)]
    pub account: Account,
    /// Accepted entries that no longer name a mutant.
    pub stale: Vec<MutantId>,
    /// Accepted entries that followed their function: the id in the list, and the id of today.
    pub moved: BTreeMap<MutantId, MutantId>,
    /// In joined reports, the runs that judged undetected mutants with other `arguments`.
    pub other_runs: Vec<OtherRun>,
    /// The mutants that the change has left undetected, each with a test that used to detect it.
    pub weakened: BTreeMap<MutantId, String>,
    /// What `tests` found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests: Option<TestFindings>,
    pub shard: Option<Shard>,
    /// A digest of the workspace's Rust sources and of every id before sharding. Shards of one run
    /// share it.
    pub digest: String,
    pub seconds: Seconds,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OtherRun {
    pub arguments: Vec<String>,
    pub mutants: Vec<MutantId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Seconds {
    pub build: f64,
    pub clean_run: f64,
    pub trials: f64,
}

impl MutantResult {
    /// The verdict, as the accepted list changes it. A mutant that is detected stays so, whatever
    /// the list says.
    pub fn new(mutant: Mutant, verdict: Verdict, accepted: &Accepted) -> MutantResult {
        let can_be_accepted = verdict.status.is_undetected()
            || verdict.status == Status::Pending
            || verdict.cause == Some(Cause::RefusedWrite);
        match accepted.get(&mutant).filter(|_| can_be_accepted) {
            Some(Acceptance::Harmless { reason }) => MutantResult {
                mutant,
                verdict: Verdict::new(Status::Ignored, reason),
                debt: false,
            },
            debt => MutantResult {
                debt: debt == Some(&Acceptance::Debt) && verdict.status.is_undetected(),
                mutant,
                verdict,
            },
        }
    }

    pub fn is_undetected(&self) -> bool {
        self.verdict.status.is_undetected()
    }

    /// Whether a run got as far as giving it a verdict.
    pub fn was_run(&self) -> bool {
        self.verdict.cause != Some(Cause::NotRun)
    }

    /// Undetected, and not known debt.
    pub fn is_open(&self) -> bool {
        self.is_undetected() && !self.debt
    }
}

impl RunInfo {
    /// The value for [`Self::found_with`].
    pub fn options_to_find(output: Option<&Path>, manifest: Option<&Path>) -> Vec<String> {
        let mut words = Vec::new();
        for (flag, path) in [("--output", output), ("--manifest-path", manifest)] {
            if let Some(path) = path {
                words.extend([flag.to_owned(), path.display().to_string()]);
            }
        }
        words
    }

    /// The command line that judged this mutant.
    pub fn arguments_for(&self, id: &MutantId) -> &[String] {
        let other = self.other_runs.iter().find(|run| run.mutants.contains(id));
        other.map_or(&self.arguments, |run| &run.arguments)
    }

    /// A line for a shell that applies a subcommand, with these arguments, to this run's report.
    pub fn command(&self, words: &str) -> String {
        format!("cargo mutagen {words}{}", self.options())
    }

    /// [`Self::found_with`] for a shell, with a space before each word.
    fn options(&self) -> String {
        let words = self.found_with.iter();
        words.map(|word| format!(" {}", shell_word(word))).collect()
    }
}

impl Report {
    pub fn new(
        mut sources: BTreeMap<String, Source>,
        mut results: Vec<MutantResult>,
        run: RunInfo,
    ) -> Report {
        results.sort_by(
            |MutantResult { mutant: a, .. }, MutantResult { mutant: b, .. }| {
                (&a.file, a.location, &a.id).cmp(&(&b.file, b.location, &b.id))
            },
        );
        let search = |file: &String| results.binary_search_by(|it| it.mutant.file.cmp(file));
        sources.retain(|file, _| search(file).is_ok());
        Report {
            sources,
            results,
            run,
            suggestions: Suggestions::default(),
        }
    }

    pub fn score(&self) -> Score {
        Score::of(self.results.iter().map(|result| result.verdict.status))
    }

    pub fn count(&self, status: Status) -> usize {
        self.count_where(|result| result.verdict.status == status)
    }

    pub fn count_cause(&self, cause: Cause) -> usize {
        self.count_where(|result| result.verdict.cause == Some(cause))
    }

    pub fn count_where(&self, holds: impl Fn(&MutantResult) -> bool) -> usize {
        self.results.iter().filter(|it| holds(it)).count()
    }

    /// "5 mutants: 4 killed, 1 survived".
    pub fn tally(&self) -> String {
        let mut counts = BTreeMap::new();
        for MutantResult { verdict, .. } in &self.results {
            let needs_rebuild = verdict.cause == Some(Cause::NeedsRebuild);
            *counts.entry((verdict.status, needs_rebuild)).or_insert(0) += 1;
        }
        let spell = |((status, needs_rebuild), count)| {
            let flag = if needs_rebuild { " --rebuild" } else { "" };
            format!("{count} {status}{flag}")
        };
        let mut counts: Vec<String> = counts.into_iter().map(spell).collect();
        if counts.is_empty() {
            let account = &self.run.account;
            let is_due = account.has_code || account.left_out.missed() > 0;
            counts.push(
                if is_due {
                    "nothing was judged"
                } else {
                    "nothing to judge"
                }
                .into(),
            );
        }
        let total = counted(self.results.len(), "mutant");
        format!("{total}: {}", counts.join(", "))
    }

    pub fn mutants(&self) -> impl Iterator<Item = &Mutant> {
        self.results.iter().map(|result| &result.mutant)
    }

    pub fn by_file(&self) -> impl Iterator<Item = (&str, &[MutantResult])> {
        let files = self.results.chunk_by(|a, b| a.mutant.file == b.mutant.file);
        files.map(|results| (results[0].mutant.file.as_str(), results))
    }

    pub fn source_of(&self, mutant: &Mutant) -> &Source {
        &self.sources[&mutant.file]
    }
}

/// The files that a run writes to its output directory.
#[cfg(feature = "cli")]
pub fn files(directory: &Path) -> [std::path::PathBuf; 3] {
    [json::FILE_NAME, html::FILE_NAME, sarif::FILE_NAME].map(|name| directory.join(name))
}

#[cfg(all(test, feature = "cli"))]
mod tests {
    use super::*;
    use Status::*;

    /// The status and the debt of a mutant that the list has in this way.
    fn listed(status: Status, acceptance: Option<Acceptance>) -> (Status, bool) {
        let (mut report, mut accepted) = (sample::with_statuses(&[status]), Accepted::default());
        let MutantResult {
            mutant, verdict, ..
        } = report.results.remove(0);
        if let Some(acceptance) = acceptance {
            accepted.insert(&mutant, report.source_of(&mutant), acceptance);
        }
        let result = MutantResult::new(mutant, verdict, &accepted);
        (result.verdict.status, result.debt)
    }

    #[test]
    fn only_an_undetected_or_pending_mutant_is_ignored_as_harmless() {
        let harmless = |status| {
            listed(
                status,
                Some(Acceptance::Harmless {
                    reason: "any size works".into(),
                }),
            )
        };
        assert_eq!(
            [Survived, NoCoverage, Pending].map(harmless),
            [(Ignored, false); 3]
        );
        assert_eq!(
            [Killed, RuntimeError].map(harmless),
            [(Killed, false), (RuntimeError, false)]
        );
    }

    #[test]
    fn a_mutant_whose_write_was_refused_can_be_harmless() {
        let report = sample::with_statuses(&[RuntimeError]);
        let (mutant, mut accepted) = (report.results[0].mutant.clone(), Accepted::default());
        let reason = "it writes to the log".into();
        accepted.insert(
            &mutant,
            report.source_of(&mutant),
            Acceptance::Harmless { reason },
        );
        let verdict = Verdict {
            cause: Some(Cause::RefusedWrite),
            ..Verdict::new(RuntimeError, "A write was refused.")
        };
        let result = MutantResult::new(mutant, verdict, &accepted);
        assert_eq!(result.verdict.status, Ignored);
    }

    #[test]
    fn only_an_undetected_mutant_on_the_list_is_debt() {
        let debts =
            [Survived, Pending, Killed].map(|status| listed(status, Some(Acceptance::Debt)));
        assert_eq!(debts, [(Survived, true), (Pending, false), (Killed, false)]);
        assert_eq!(listed(Survived, None), (Survived, false));
    }

    #[test]
    fn a_report_is_sorted_and_has_only_the_files_with_mutants() {
        let sorted = sample::with_statuses(&[Killed, Survived, Timeout]);
        let Report {
            mut sources,
            mut results,
            run,
            ..
        } = sorted.clone();
        sources.insert("src/other.rs".into(), Source::new(String::new()));
        results.reverse();
        assert_eq!(Report::new(sources, results, run), sorted);
    }

    #[test]
    fn the_tally_names_each_status_and_sets_apart_what_needs_a_build() {
        let statuses = [Pending, NoCoverage, Killed, Pending, Killed, CompileError];
        let mut report = sample::with_statuses(&statuses);
        report.results[0].verdict.cause = Some(Cause::NeedsRebuild);
        assert_eq!(
            report.tally(),
            "6 mutants: 2 killed, 1 no coverage, 1 compile error, 1 pending, 1 pending --rebuild"
        );
        assert_eq!(Report::default().tally(), "0 mutants: nothing to judge");
        let mut stopped = Report::default();
        stopped.run.account.has_code = true;
        assert_eq!(stopped.tally(), "0 mutants: nothing was judged");
    }
}
