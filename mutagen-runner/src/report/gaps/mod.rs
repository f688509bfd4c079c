//! Gaps: groups of undetected mutants that show one and the same thing about the tests.
//!
//! `clusters` divides a function's undetected mutants by what they show. `grouping` makes gaps of
//! a file's clusters, `sentence` says what each gap is, and `worth` how it ranks. All of it is a
//! function of the report.

mod clusters;
mod grouping;
mod self_checks;
mod sentence;
#[cfg(test)]
mod tests;
mod worth;

use super::{MutantResult, Report, SuggestedTest};
use crate::system::parallel;
use serde::Serialize;
use std::cmp::Reverse;
use std::fmt::{self, Display};

#[derive(Clone, Debug, PartialEq)]
pub struct Gap<'a> {
    pub id: GapId,
    /// The kind of its example's cluster.
    pub kind: Kind,
    /// One sentence. Code in it stands between backticks.
    pub summary: String,
    /// Never empty, and all in one file. The first is the example.
    pub results: Vec<&'a MutantResult>,
    /// The suggested test that detects the example, and the most of the rest.
    pub suggestion: Option<&'a SuggestedTest>,
    /// How much it is likely to be worth a test.
    weight: u32,
}

/// `g` and eleven hexadecimal digits, so that no prefix of it is a mutant's too.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(transparent)]
pub struct GapId(pub String);

impl Display for GapId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// What some undetected mutants show about the tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    /// A function runs, and its whole body can be replaced.
    UncheckedFunction,
    /// No test runs any of a function's mutants.
    UnreachedFunction,
    /// No test takes a branch, or runs some other part of a function.
    UnreachedBranch,
    /// A branch runs, and can be removed.
    UncheckedBranch,
    /// No test gives a comparison equal operands.
    Boundary,
    /// No test checks that an error is returned.
    ErrorPath,
    /// Any other change to a condition or statement.
    UncheckedValue,
    /// A branch is only `unreachable!()`, so no test is wanted.
    Unreachable,
}

/// Comes before all else in ordering gaps, and in choosing their examples.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    Open,
    PossiblyEquivalent,
    Debt,
}

impl Urgency {
    fn of(result: &MutantResult, report: &Report) -> Urgency {
        let possibly_equivalent = &report.suggestions.possibly_equivalent;
        if result.debt {
            Urgency::Debt
        } else if possibly_equivalent.contains_key(&result.mutant.id) {
            Urgency::PossiblyEquivalent
        } else {
            Urgency::Open
        }
    }
}

impl<'a> Gap<'a> {
    /// Its most telling mutant, and one that is not known debt if there is any.
    pub fn example(&self) -> &'a MutantResult {
        self.results[0]
    }

    /// Whether all its mutants are known debt.
    pub fn is_debt(&self) -> bool {
        self.example().debt
    }

    pub fn wants_test(&self) -> bool {
        self.kind != Kind::Unreachable
    }

    /// Of all a report's gaps, those that are not known debt.
    pub fn open(gaps: &[Self]) -> &[Self] {
        &gaps[..gaps.partition_point(|gap| !gap.is_debt())]
    }

    /// The suggested tests that it takes to detect all of its mutants that any does, its own first.
    pub fn tests(&self, report: &'a Report) -> Vec<&'a SuggestedTest> {
        let mut left = Vec::from_iter(self.results.iter().map(|it| &it.mutant.id));
        let next = || {
            let test = report.suggestions.best_for(&left)?;
            left.retain(|id| !test.mutants.contains(id));
            Some(test)
        };
        std::iter::from_fn(next).collect()
    }

    /// How many of its mutants a test detects.
    pub fn detected_by(&self, test: &SuggestedTest) -> usize {
        let ids = self.results.iter().map(|it| &it.mutant.id);
        ids.filter(|id| test.mutants.contains(id)).count()
    }

    /// The line that comes before a test's code.
    pub fn heading_of(&self, test: &SuggestedTest) -> String {
        let (file, detected, all) = (&test.file, self.detected_by(test), self.results.len());
        format!(
            "This test for {file} detects {detected} of {all}. It pins today's behaviour, so check what it expects:"
        )
    }

    /// Which of the report's suggested tests is its own.
    #[cfg(feature = "cli")]
    pub fn suggestion_index(&self, report: &Report) -> Option<usize> {
        let (own, mut tests) = (self.suggestion?, report.suggestions.tests.iter());
        tests.position(|test| test == own)
    }
}

impl Report {
    /// Each undetected mutant is in one. The most telling come first, and known debt last.
    ///
    /// This lexes every file that has a gap, so call it once and pass the gaps on.
    pub fn gaps(&self) -> Vec<Gap<'_>> {
        let files = self.by_file().map(|(_, results)| results);
        let files = files.filter(|results| results.iter().any(MutantResult::is_undetected));
        let by_file = parallel::map(&Vec::from_iter(files), |file| grouping::gaps(self, file));
        let mut gaps: Vec<Gap> = by_file.into_iter().flatten().collect();
        gaps.sort_by_cached_key(|gap| {
            let example = &gap.example().mutant;
            let place = (&example.file, example.location);
            (Urgency::of(gap.example(), self), Reverse(gap.weight), place)
        });
        gaps
    }
}
