//! The result of a run, and its forms: terminal, JSON, HTML, SARIF and GitHub's.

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

use crate::accepted::{Acceptance, Accepted};
use crate::error::Exit;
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

/// What a run must achieve to pass.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gate {
    /// With none, any undetected mutant that is not known debt fails the run.
    pub min_score: Option<f64>,
    /// Lets a score pass although some mutants still need `--rebuild`.
    pub allow_pending: bool,
}

impl Outcome {
    /// The verdict, as the accepted list changes it. A mutant that is detected stays so, whatever the list says.
    pub fn new(mutant: Mutant, verdict: Verdict, accepted: &Accepted) -> Outcome {
        let is_open = verdict.status.is_undetected() || verdict.status == Status::Pending;
        match accepted.get(&mutant).filter(|_| is_open) {
            Some(Acceptance::Harmless { reason }) => {
                Outcome { mutant, verdict: Verdict::new(Status::Ignored, reason), debt: false }
            }
            debt => Outcome { debt: debt.is_some() && verdict.status.is_undetected(), mutant, verdict },
        }
    }
}

impl Report {
    pub fn new(mut sources: BTreeMap<String, Source>, mut outcomes: Vec<Outcome>, run: Run) -> Report {
        outcomes.sort_by(|Outcome { mutant: a, .. }, Outcome { mutant: b, .. }| {
            (&a.file, a.location, &a.id).cmp(&(&b.file, b.location, &b.id))
        });
        sources.retain(|file, _| outcomes.binary_search_by(|outcome| outcome.mutant.file.cmp(file)).is_ok());
        Report { sources, outcomes, run }
    }

    pub fn score(&self) -> Score {
        Score::of(self.outcomes.iter().map(|outcome| outcome.verdict.status))
    }

    pub fn count(&self, status: Status) -> usize {
        self.outcomes.iter().filter(|outcome| outcome.verdict.status == status).count()
    }

    pub fn count_cause(&self, cause: Cause) -> usize {
        self.outcomes.iter().filter(|outcome| outcome.verdict.cause == Some(cause)).count()
    }

    pub fn source_of(&self, mutant: &Mutant) -> &Source {
        &self.sources[&mutant.file]
    }

    /// The exit code that this result earns, and the reason for any but success.
    pub fn judge(&self, gate: Gate) -> Result<(), (Exit, String)> {
        let unjudged = self.count(Status::RuntimeError) + self.count_cause(Cause::NotRun);
        if unjudged > 0 {
            return Err((Exit::Fault, format!("{} could not be judged", counted(unjudged, "mutant"))));
        }
        let (score, unbuilt) = (self.score(), self.count_cause(Cause::NeedsRebuild));
        let new =
            self.outcomes.iter().filter(|outcome| outcome.verdict.status.is_undetected() && !outcome.debt).count();
        let failure = match gate.min_score {
            None if new > 0 => format!("{} went undetected", counted(new, "mutant")),
            Some(minimum) if score.percent().is_some_and(|percent| percent < minimum) => {
                format!("the score, {score}, is below the minimum of {minimum}%")
            }
            Some(_) if unbuilt > 0 && !gate.allow_pending => format!(
                "the score leaves out {}: judge them with --rebuild, or set `allow-pending = true`",
                counted(unbuilt, "pending mutant")
            ),
            _ => return Ok(()),
        };
        Err((Exit::Undetected, failure))
    }
}

/// "1 test", "2 tests".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Code on one line, cut to a length that fits in a sentence.
pub fn brief(code: &str) -> String {
    const LONGEST: usize = 60;
    let line = code.split_whitespace().collect::<Vec<_>>().join(" ");
    line.char_indices().nth(LONGEST).map_or(line.clone(), |(at, _)| format!("{}…", &line[..at]))
}
