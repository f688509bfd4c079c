//! The result of a run, and its forms: terminal, JSON, HTML, SARIF and GitHub's.

mod gate;
pub mod terminal;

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
#[cfg(all(test, feature = "cli"))]
pub mod sample;
#[cfg(feature = "cli")]
pub mod sarif;

pub use crate::wording::{brief, counted};
pub use gate::Gate;

use crate::accepted::{Acceptance, Accepted};
use crate::mutant::Mutant;
use crate::source::Source;
use crate::verdict::{Cause, Score, Status, Verdict};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// The files that have mutants, by their path from the workspace root.
    pub sources: BTreeMap<String, Source>,
    /// In order of file, location and id.
    pub outcomes: Vec<Outcome>,
    pub run: Run,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub mutant: Mutant,
    pub verdict: Verdict,
    /// Undetected, but accepted as known debt: it counts in the score and fails no run.
    pub debt: bool,
}

/// What a report says about the run as a whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Run {
    /// The command line after `cargo mutagen`, which `replay` builds with again.
    pub arguments: Vec<String>,
    /// What the user should know: code left alone, flaky tests, stale accepted entries.
    pub notices: Vec<String>,
    /// Accepted entries that no longer name a mutant.
    pub stale: Vec<crate::mutant::MutantId>,
    pub shard: Option<Shard>,
    /// A digest of the workspace's Rust sources and of every id before sharding. Shards of one run share it.
    pub digest: String,
    pub seconds: Seconds,
}

/// Part `index`, counted from 0, of `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: u64,
    pub count: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Seconds {
    pub build: f64,
    pub clean_run: f64,
    pub trials: f64,
}

impl Outcome {
    /// The verdict, as the accepted list changes it. A mutant that is detected stays so, whatever the list says.
    pub fn new(mutant: Mutant, verdict: Verdict, accepted: &Accepted) -> Outcome {
        let is_open = verdict.status.is_undetected()
            || verdict.status == Status::Pending
            || verdict.cause == Some(Cause::RefusedWrite);
        match accepted.get(&mutant).filter(|_| is_open) {
            Some(Acceptance::Harmless { reason }) => Outcome {
                mutant,
                verdict: Verdict::new(Status::Ignored, reason),
                debt: false,
            },
            debt => Outcome {
                debt: debt.is_some() && verdict.status.is_undetected(),
                mutant,
                verdict,
            },
        }
    }
}

impl Report {
    pub fn new(
        mut sources: BTreeMap<String, Source>,
        mut outcomes: Vec<Outcome>,
        run: Run,
    ) -> Report {
        outcomes.sort_by(|Outcome { mutant: a, .. }, Outcome { mutant: b, .. }| {
            (&a.file, a.location, &a.id).cmp(&(&b.file, b.location, &b.id))
        });
        sources.retain(|file, _| {
            outcomes
                .binary_search_by(|outcome| outcome.mutant.file.cmp(file))
                .is_ok()
        });
        Report {
            sources,
            outcomes,
            run,
        }
    }

    pub fn score(&self) -> Score {
        Score::of(self.outcomes.iter().map(|outcome| outcome.verdict.status))
    }

    pub fn count(&self, status: Status) -> usize {
        self.outcomes
            .iter()
            .filter(|outcome| outcome.verdict.status == status)
            .count()
    }

    pub fn count_cause(&self, cause: Cause) -> usize {
        self.outcomes
            .iter()
            .filter(|outcome| outcome.verdict.cause == Some(cause))
            .count()
    }

    pub fn source_of(&self, mutant: &Mutant) -> &Source {
        &self.sources[&mutant.file]
    }
}

/// The files that a run writes to its output directory.
#[cfg(feature = "cli")]
pub fn files(directory: &std::path::Path) -> [std::path::PathBuf; 3] {
    [json::FILE_NAME, html::FILE_NAME, sarif::FILE_NAME].map(|name| directory.join(name))
}

#[cfg(all(test, feature = "cli"))]
mod tests {
    use super::*;
    use Status::*;

    /// The status and the debt of a mutant that the list has in this way.
    fn listed(status: Status, acceptance: Option<Acceptance>) -> (Status, bool) {
        let (mut report, mut accepted) = (sample::with_statuses(&[status]), Accepted::default());
        let Outcome {
            mutant, verdict, ..
        } = report.outcomes.remove(0);
        acceptance
            .into_iter()
            .for_each(|acceptance| accepted.insert(&mutant, report.source_of(&mutant), acceptance));
        let outcome = Outcome::new(mutant, verdict, &accepted);
        (outcome.verdict.status, outcome.debt)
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
            mut outcomes,
            run,
        } = sorted.clone();
        sources.insert("src/other.rs".into(), Source::new(String::new()));
        outcomes.reverse();
        assert_eq!(Report::new(sources, outcomes, run), sorted);
    }
}
