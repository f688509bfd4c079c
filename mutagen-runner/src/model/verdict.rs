//! What became of a mutant, and the score that follows.

use serde::{Deserialize, Serialize};

/// Named as in the Stryker report schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Status {
    Killed,
    Timeout,
    Survived,
    NoCoverage,
    CompileError,
    Ignored,
    RuntimeError,
    Pending,
}

impl Status {
    pub fn is_detected(self) -> bool {
        matches!(self, Status::Killed | Status::Timeout)
    }

    pub fn is_undetected(self) -> bool {
        matches!(self, Status::Survived | Status::NoCoverage)
    }
}

/// Why a mutant is undetected, pending or unjudged. The undetected ones come in order, the most telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Cause {
    /// It computed another value, and no test noticed.
    Unnoticed,
    /// Tests ran with it and passed. Its values could not be recorded.
    Unchecked,
    /// Tests reach it, but never with an input where it computes another value.
    SameValue,
    /// No test runs it.
    Unreached,
    /// Pending: only a build of its own can judge it.
    NeedsRebuild,
    /// Pending: the run was a listing, or it ended first.
    NotRun,
    /// Unjudged: a test failed, perhaps only because confinement refused it a write.
    RefusedWrite,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdict {
    pub status: Status,
    pub cause: Option<Cause>,
    /// Why it has this status, in plain words. Code in it stands between backticks.
    pub reason: Option<String>,
    /// What to do about an undetected mutant.
    pub next_step: Option<String>,
    /// The test that detected it, or else the tests that reach it.
    pub tests: Vec<String>,
    /// What the detecting test printed, cut to a bound.
    pub output: Option<String>,
}

impl Verdict {
    pub fn new(status: Status, reason: impl Into<String>) -> Self {
        Verdict {
            status,
            cause: None,
            reason: Some(reason.into()),
            next_step: None,
            tests: Vec::new(),
            output: None,
        }
    }

    pub fn not_run() -> Self {
        Verdict::pending(Cause::NotRun, "It was not run.")
    }

    pub fn pending(cause: Cause, reason: impl Into<String>) -> Self {
        Verdict {
            cause: Some(cause),
            ..Verdict::new(Status::Pending, reason)
        }
    }
}

/// The share of judged mutants that the tests detected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Score {
    pub detected: usize,
    pub undetected: usize,
}

impl Score {
    pub fn of(statuses: impl IntoIterator<Item = Status>) -> Self {
        statuses
            .into_iter()
            .fold(Score::default(), |score, status| Score {
                detected: score.detected + usize::from(status.is_detected()),
                undetected: score.undetected + usize::from(status.is_undetected()),
            })
    }

    /// From 0 to 100, or `None` when nothing was judged.
    pub fn percent(self) -> Option<f64> {
        let judged = self.detected + self.undetected;
        (judged > 0).then(|| (100 * self.detected) as f64 / judged as f64)
    }
}

/// Rounded down, so that only a perfect score shows as 100%.
impl std::fmt::Display for Score {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (1000 * self.detected).checked_div(self.detected + self.undetected) {
            Some(tenths) => write!(f, "{}.{}%", tenths / 10, tenths % 10),
            None => f.write_str("none"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_score_counts_only_judged_mutants_and_is_shown_rounded_down() {
        use Status::*;
        let score = Score::of([
            Killed,
            Timeout,
            NoCoverage,
            CompileError,
            Ignored,
            RuntimeError,
            Pending,
        ]);
        assert_eq!(
            (score.percent(), &*score.to_string()),
            (Some(200.0 / 3.0), "66.6%")
        );
        assert_eq!(Score::of([Survived]).percent(), Some(0.0));
        assert_eq!(
            (
                Score::of([Pending]).percent(),
                &*Score::of([Pending]).to_string()
            ),
            (None, "none")
        );
    }
}
