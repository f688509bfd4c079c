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
        let missed = report.run.account.left_out.missed();
        if missed > 0 {
            let missed = counted(missed, "piece");
            return Err((Exit::Fault, format!("{missed} of code could not be judged")));
        }
        let (score, unbuilt) = (report.score(), report.count_cause(Cause::NeedsRebuild));
        let new = report.count_where(MutantResult::is_open);
        let lost = report
            .count_where(|it| it.is_open() && report.run.weakened.contains_key(&it.mutant.id));
        let failure = match self.min_score {
            _ if lost > 0 => format!("the tests no longer detect {}", counted(lost, "mutant")),
            None if new > 0 => format!("{} went undetected", counted(new, "mutant")),
            Some(minimum) if score.percent().is_some_and(|percent| percent < minimum) => {
                format!("the score, {score}, is below the minimum of {minimum}%")
            }
            Some(_) if unbuilt > 0 && !self.allow_pending => format!(
                "the score leaves out {}: judge them with --rebuild, or set \
                 `allow-pending = true`",
                counted(unbuilt, "pending mutant")
            ),
            _ => return check_something_was_judged(report),
        };
        Err((Exit::Undetected, failure))
    }
}

/// A shard may happen to get no mutant, so there `merge` decides.
fn check_something_was_judged(report: &Report) -> Result<(), (Exit, String)> {
    let has_verdict = |result: &MutantResult| {
        ![Status::CompileError, Status::Pending].contains(&result.verdict.status)
    };
    let is_due = report.run.account.has_code && report.run.shard.is_none();
    if !is_due || report.count_where(has_verdict) > 0 {
        return Ok(());
    }
    let remedy = match report.count_cause(Cause::NeedsRebuild) {
        0 => "To let code pass unjudged, mark it to skip or list its file under `exclude-files`",
        _ => "Pass --rebuild to judge its pending mutants",
    };
    let reason = format!("none of the chosen code was judged. {remedy}");
    Err((Exit::Fault, reason))
}

#[cfg(all(test, feature = "cli"))]
mod tests {
    use super::super::sample::with_statuses;
    use super::*;
    use crate::model::piece::{Part, Reason};
    use crate::report::Shard;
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
    fn a_mutant_that_is_no_longer_detected_fails_whatever_the_score() {
        let mut report = with_statuses(&[Survived, Killed]);
        report.run.weakened = [(report.results[0].mutant.id.clone(), "t".into())].into();
        let reason = "the tests no longer detect 1 mutant";
        assert_eq!(minimum(0.0).check(&report), fails(Exit::Undetected, reason));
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
    fn missed_code_is_a_fault_and_code_left_alone_on_purpose_is_not() {
        let mut report = with_statuses(&[Killed]);
        let mut check = |reason| {
            report.run.account.left_out.add(Part::whole("a.rs"), reason);
            minimum(0.0).check(&report)
        };
        assert_eq!(
            [Reason::Skipped, Reason::CompiledOut].map(&mut check),
            [Ok(()), Ok(())]
        );
        let reason = "1 piece of code could not be judged";
        assert_eq!(check(Reason::NotBuilt), fails(Exit::Fault, reason));
    }

    #[test]
    fn a_run_that_judged_nothing_passes_only_if_it_had_no_code_or_is_a_shard() {
        let exits = |statuses: &[Status], has_code, shard| {
            let mut report = with_statuses(statuses);
            (report.run.account.has_code, report.run.shard) = (has_code, shard);
            [Gate::default(), minimum(80.0)].map(|gate| gate.check(&report).err().map(|it| it.0))
        };
        assert_eq!(exits(&[], true, None), [Some(Exit::Fault); 2]);
        assert_eq!(exits(&[CompileError], true, None), [Some(Exit::Fault); 2]);
        assert_eq!(exits(&[Ignored], true, None), [None; 2]);
        assert_eq!(exits(&[CompileError], false, None), [None; 2]);
        assert_eq!(
            exits(&[], true, Some(Shard { index: 0, count: 2 })),
            [None; 2]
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
