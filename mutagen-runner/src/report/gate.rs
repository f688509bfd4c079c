//! Decides whether a run passes.

use super::{MutantResult, Report};
use crate::model::error::Exit;
use crate::model::verdict::{Cause, Status};
use crate::wording::counted;

/// What a run must achieve to pass.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gate {
    /// With none, any undetected mutant that is not known debt fails the run.
    pub min_score: Option<f64>,
    /// Lets a score pass although some mutants still need `--rebuild`.
    pub allow_pending: bool,
}

impl Gate {
    /// The exit code that a result earns, and the reason for any but success.
    pub fn check(self, report: &Report) -> Result<(), (Exit, String)> {
        let unjudged = report.count(Status::RuntimeError) + report.count_cause(Cause::NotRun);
        if unjudged > 0 {
            return Err((
                Exit::Fault,
                format!("{} could not be judged", counted(unjudged, "mutant")),
            ));
        }
        let (score, unbuilt) = (report.score(), report.count_cause(Cause::NeedsRebuild));
        let new = report.count_where(MutantResult::is_open);
        let failure = match self.min_score {
            None if new > 0 => format!("{} went undetected", counted(new, "mutant")),
            Some(minimum) if score.percent().is_some_and(|percent| percent < minimum) => {
                format!("the score, {score}, is below the minimum of {minimum}%")
            }
            Some(_) if unbuilt > 0 && !self.allow_pending => format!(
                "the score leaves out {}: judge them with --rebuild, or set \
                 `allow-pending = true`",
                counted(unbuilt, "pending mutant")
            ),
            _ => return Ok(()),
        };
        Err((Exit::Undetected, failure))
    }
}

#[cfg(all(test, feature = "cli"))]
mod tests {
    use super::super::sample::with_statuses;
    use super::*;
    use Status::*;

    fn minimum(score: f64) -> Gate {
        Gate {
            min_score: Some(score),
            allow_pending: false,
        }
    }

    fn fails(exit: Exit, reason: &str) -> Result<(), (Exit, String)> {
        Err((exit, reason.into()))
    }

    #[test]
    fn any_undetected_mutant_fails_a_plain_run_unless_it_is_known_debt() {
        let mut report = with_statuses(&[Survived, Killed, CompileError, Ignored]);
        assert_eq!(
            Gate::default().check(&report),
            fails(Exit::Undetected, "1 mutant went undetected")
        );
        report.results[0].debt = true;
        assert_eq!(Gate::default().check(&report), Ok(()));
    }

    #[test]
    fn a_score_passes_at_its_minimum() {
        let report = with_statuses(&[Killed, Timeout, Killed, NoCoverage]);
        assert_eq!(minimum(75.0).check(&report), Ok(()));
        let reason = "the score, 75.0%, is below the minimum of 75.1%";
        assert_eq!(
            minimum(75.1).check(&report),
            fails(Exit::Undetected, reason)
        );
        assert_eq!(
            minimum(100.0).check(&with_statuses(&[CompileError])),
            Ok(())
        );
    }

    #[test]
    fn an_unjudged_mutant_is_a_fault_whatever_the_score() {
        let check = |statuses| minimum(0.0).check(&with_statuses(statuses));
        assert_eq!(
            check(&[Killed, RuntimeError]),
            fails(Exit::Fault, "1 mutant could not be judged")
        );
        assert_eq!(
            check(&[Pending, RuntimeError]),
            fails(Exit::Fault, "2 mutants could not be judged")
        );
    }

    #[test]
    fn a_mutant_that_needs_a_build_fails_only_a_score_that_does_not_allow_it() {
        let mut report = with_statuses(&[Pending, Killed]);
        report.results[0].verdict.cause = Some(Cause::NeedsRebuild);
        let reason = "the score leaves out 1 pending mutant: judge them with --rebuild, or set \
                      `allow-pending = true`";
        assert_eq!(
            minimum(50.0).check(&report),
            fails(Exit::Undetected, reason)
        );
        assert_eq!(
            Gate {
                allow_pending: true,
                ..minimum(50.0)
            }
            .check(&report),
            Ok(())
        );
        assert_eq!(Gate::default().check(&report), Ok(()));
    }
}
