//! Says what follows from the facts about a mutant, once the plan misses none. It runs nothing.

use super::executor::Refusal;
use super::facts::{Outcome, Shown};
use super::plan::{Candidate, Plan};
use super::{Activation, cause};
use crate::model::verdict::{Cause, Status, Verdict};

pub fn of(plan: &Plan, subject: usize, outcomes: &[Outcome]) -> Verdict {
    match plan.decisive(subject, outcomes) {
        Some(Shown::Detected(detection)) => {
            let reason = format!("The test {} {}.", detection.test, detection.how);
            Verdict {
                tests: vec![detection.test.clone()],
                output: Some(detection.output.clone()),
                ..Verdict::new(detection.status, reason)
            }
        }
        Some(Shown::Unbuilt(status, reason)) => Verdict::new(*status, reason),
        _ => doubt(plan, subject, outcomes).unwrap_or_else(|| undetected(plan, subject, outcomes)),
    }
}

fn unjudged(reason: String) -> Verdict {
    Verdict::new(Status::RuntimeError, reason)
}

/// Why it is not sure that no test detects the subject.
fn doubt(plan: &Plan, subject: usize, outcomes: &[Outcome]) -> Option<Verdict> {
    let of_outcome = |Outcome { tests, shown }: &Outcome| {
        match shown {
        Shown::Overflowed if plan.judge(&tests[0]).is_some() => Some(Verdict::pending(
            Cause::NeedsRebuild,
            format!("Its guards may be why {} overflows its stack.", tests[0]),
        )),
        Shown::Refused(refusal) => Some(Verdict {
            cause: Some(Cause::RefusedWrite),
            next_step: Some(match refusal {
                Refusal::Write(_) => "Accept the mutant, or list that path under `writable` if no harm can come to it.".into(),
                Refusal::Privileges(_) => "Accept the mutant, or leave that test out.".into(),
            }),
            ..unjudged(format!("The test {} failed, but perhaps only because {refusal}.", tests[0]))
        }),
        _ => None,
    }
    };
    outcomes.iter().find_map(of_outcome).or_else(|| {
        let file = &plan.task.subjects[subject].mutant.file;
        let set_aside = plan.baseline.set_aside.iter();
        let mut set_aside = set_aside.map(|&test| plan.baseline.test(test));
        let name = &set_aside.find(|test| test.suite.may_reach(file))?.name;
        Some(unjudged(format!(
            "No test detected it, but {name} is set aside, and might have."
        )))
    })
}

fn undetected(plan: &Plan, number: usize, outcomes: &[Outcome]) -> Verdict {
    let (subject, coverage) = (&plan.task.subjects[number], &plan.baseline.coverage[number]);
    let test = |&(test, _): &Candidate| plan.baseline.test(test);
    let steady = coverage.tests.iter().filter(|it| !test(it).is_flaky());
    let reaching = Vec::from_iter(steady.map(|it| (&*test(it).name, it.1)));
    let candidates = plan.candidates(number);
    let has_steady_candidate = candidates.iter().any(|it| !test(it).is_flaky());
    let flaky = |tests: &[Candidate]| {
        let name = &test(&tests[0]).name;
        unjudged(format!("Only flaky tests reach it, such as {name}."))
    };
    let is_unreached = coverage.tests.is_empty();
    match plan.task.activation {
        Activation::Build if !candidates.is_empty() && !has_steady_candidate => flaky(&candidates),
        Activation::Build => Verdict {
            cause: Some(Cause::Unchecked),
            next_step: Some("Assert on a case that depends on this code.".to_owned()),
            ..Verdict::new(Status::Survived, "Built with this edit, every test passed.")
        },
        _ if plan.has_fired(outcomes)
            && (!reaching.is_empty() || plan.task.options.exhaustive && is_unreached) =>
        {
            cause::survivor(subject, coverage, &reaching)
        }
        _ if is_unreached && coverage.is_inapplicable => Verdict::new(
            Status::CompileError,
            "Its guard works only with primitives and other plain types.",
        ),
        _ if is_unreached => cause::unreached(),
        _ if reaching.is_empty() => flaky(&coverage.tests),
        // The record proves that it never changes a value.
        _ if !has_steady_candidate => cause::survivor(subject, coverage, &reaching),
        _ if coverage.tests.iter().all(|it| test(it).profile().varies) => {
            cause::reached_by_chance(reaching[0].0)
        }
        _ => unjudged("Tests reached it in the clean run, but not while it was active.".into()),
    }
}
