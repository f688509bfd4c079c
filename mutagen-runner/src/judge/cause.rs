//! Says why a mutant went undetected, and what test to write, from what the clean run recorded and nothing else.

use super::record::{Coverage, Infection, Pair};
use crate::model::listing::{Evidence, Probe, Subject};
use crate::model::verdict::{Cause, Status, Verdict};
use crate::wording::{brief, counted};

/// This many tests are named in a reason, and this many in the report.
const NAMED_TESTS: usize = 3;
const REPORTED_TESTS: usize = 50;
/// A condition that has run this many times with one value may be unable to have the other.
const OFTEN: u64 = 1000;

pub fn unreached() -> Verdict {
    Verdict {
        cause: Some(Cause::Unreached),
        next_step: Some("Write a test that runs it.".to_owned()),
        ..Verdict::new(Status::NoCoverage, "No test runs this line.")
    }
}

pub fn reached_by_chance(test: &str) -> Verdict {
    let reason =
        format!("No test runs this line, but for {test}, which did once and then did not.");
    Verdict {
        reason: Some(reason),
        next_step: Some("Write a test that always runs it.".to_owned()),
        ..unreached()
    }
}

/// `reaching` has the names of the tests that reach the mutant and passed.
pub fn survivor(subject: &Subject, coverage: &Coverage, reaching: &[(&str, Infection)]) -> Verdict {
    let differs =
        |infection| infection == Infection::Differs || subject.evidence == Evidence::Differs;
    let changed: Vec<&str> = reaching
        .iter()
        .filter(|(_, infection)| differs(*infection))
        .map(|(name, _)| *name)
        .collect();
    let all: Vec<&str> = reaching.iter().map(|(name, _)| *name).collect();
    let (site, function) = (brief(&subject.site), &subject.mutant.function);

    let (cause, reason, next_step) = if !changed.is_empty() {
        let example = match &coverage.example {
            Some((_, (old, new))) => format!(": `{site}` gave {new} in place of {old}"),
            None => String::new(),
        };
        let reason = format!(
            "The value changed and no test noticed{example}. It changed in {}.",
            some_of(&changed)
        );
        (
            Cause::Unnoticed,
            reason,
            format!("Assert on what `{function}` does with this value."),
        )
    } else if !reaching.is_empty()
        && reaching
            .iter()
            .all(|(_, infection)| *infection == Infection::Same)
    {
        let (detail, next_step) = same_value(subject, coverage, &site);
        let ran = counted(coverage.times_same as usize, "time");
        let reason = format!(
            "Tests run it, but never with an input where the change matters: `{site}` ran {ran} and {detail}."
        );
        (Cause::SameValue, reason, next_step)
    } else {
        let reason = format!(
            "The changed code ran and no test noticed. It ran in {}.",
            some_of(&all)
        );
        (Cause::Unchecked, reason, advice(subject))
    };
    let tests = if changed.is_empty() { all } else { changed }
        .into_iter()
        .take(REPORTED_TESTS)
        .map(String::from)
        .collect();
    Verdict {
        cause: Some(cause),
        next_step: Some(next_step),
        tests,
        ..Verdict::new(Status::Survived, reason)
    }
}

fn same_value(subject: &Subject, coverage: &Coverage, site: &str) -> (String, String) {
    let nearest: Vec<&Pair> = coverage.nearest.iter().flatten().collect();
    let (left, right) = match &subject.probe {
        Probe::Forced(value) => {
            let doubt = match coverage.times_same >= OFTEN {
                true => ". If there is none, the condition is dead code",
                false => "",
            };
            let next_step = format!("Add a case where `{site}` is {}{doubt}.", !value);
            return (format!("was always {value}"), next_step);
        }
        Probe::Errors => return ("never failed".to_owned(), advice(subject)),
        Probe::Matches => {
            return (
                "both forms matched the same values".to_owned(),
                advice(subject),
            );
        }
        Probe::Sides(left, right) if !nearest.is_empty() => (brief(left), brief(right)),
        _ => {
            let next_step = "Add a case where the two forms differ.".to_owned();
            return ("both forms gave the same value".to_owned(), next_step);
        }
    };
    let is_literal =
        |side: &str| side.starts_with(|first: char| first.is_ascii_digit() || first == '\'');
    let (target, values): (_, Vec<String>) = match is_literal(&right) {
        true => (
            right,
            nearest.iter().map(|(left, _)| left.clone()).collect(),
        ),
        false => (
            format!("equal to `{right}`"),
            nearest
                .iter()
                .map(|(left, right)| format!("{left} against {right}"))
                .collect(),
        ),
    };
    (
        format!(
            "`{left}` was never {target} (nearest: {})",
            values.join(" and ")
        ),
        format!("Add a case where `{left}` is {target}."),
    )
}

/// Fills in the operator's template. Braces in the user's code are not taken for placeholders.
fn advice(subject: &Subject) -> String {
    let fill = |part: &str| match part.split_once('}') {
        Some(("site", rest)) => brief(&subject.site) + rest,
        Some(("function", rest)) => subject.mutant.function.clone() + rest,
        Some(("replacement", rest)) => brief(subject.mutant.replacement.trim()) + rest,
        _ => part.to_owned(),
    };
    subject.advice.split('{').map(fill).collect()
}

fn some_of(tests: &[&str]) -> String {
    let (named, rest) = tests.split_at(tests.len().min(NAMED_TESTS));
    let more = if rest.is_empty() {
        String::new()
    } else {
        format!(" and {} more", rest.len())
    };
    named.join(", ") + &more
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::mutant::{Mutant, MutantId};
    use crate::model::source::{Location, Position};

    fn subject(site: &str, probe: Probe) -> Subject {
        let at = Position { line: 1, column: 1 };
        let mutant = Mutant {
            id: MutantId("0".into()),
            file: "src/lib.rs".into(),
            function: "f".into(),
            operator: "operator".into(),
            location: Location { start: at, end: at },
            replacement: " new".into(),
            twins: 1,
        };
        Subject {
            site: site.into(),
            probe,
            ..Subject::example(mutant, Evidence::Proof)
        }
    }

    fn comparison(site: &str) -> Subject {
        let (left, right) = site.split_once(" >= ").unwrap();
        subject(site, Probe::Sides(left.into(), right.into()))
    }

    fn told(
        subject: &Subject,
        coverage: &Coverage,
        reaching: &[(&str, Infection)],
    ) -> (Cause, String) {
        let Verdict {
            cause,
            reason,
            next_step,
            ..
        } = survivor(subject, coverage, reaching);
        (
            cause.unwrap(),
            format!("{} {}", reason.unwrap(), next_step.unwrap()),
        )
    }

    fn pair(left: &str, right: &str) -> Pair {
        (left.into(), right.into())
    }

    const NEVER: &str = "Tests run it, but never with an input where the change matters:";

    #[test]
    fn a_boundary_that_no_test_meets_gives_the_nearest_values() {
        let coverage = Coverage {
            times_same: 14,
            nearest: [Some(pair("150", "100")), Some(pair("20", "100"))],
            ..Coverage::default()
        };
        let tell = |site| told(&comparison(site), &coverage, &[("t", Infection::Same)]);
        let literal = "`total >= 100` ran 14 times and `total` was never 100 (nearest: 150 and 20). Add a case where `total` is 100.";
        assert_eq!(
            tell("total >= 100"),
            (Cause::SameValue, format!("{NEVER} {literal}"))
        );
        let variable = "`a >= b` ran 14 times and `a` was never equal to `b` (nearest: 150 against 100 and 20 against 100). \
                        Add a case where `a` is equal to `b`.";
        assert_eq!(tell("a >= b").1, format!("{NEVER} {variable}"));
        assert!(tell("a >= 'x'").1.ends_with("where `a` is 'x'."));
        assert!(tell("a >= b2").1.ends_with("where `a` is equal to `b2`."));
    }

    #[test]
    fn a_condition_that_never_varies_asks_for_the_other_case() {
        let coverage = Coverage {
            times_same: 1,
            ..Coverage::default()
        };
        let (_, text) = told(
            &subject("done", Probe::Forced(false)),
            &coverage,
            &[("t", Infection::Same)],
        );
        assert_eq!(
            text,
            format!(
                "{NEVER} `done` ran 1 time and was always false. Add a case where `done` is true."
            )
        );
        let forced = subject("done", Probe::Forced(true));
        assert!(
            told(&forced, &coverage, &[("t", Infection::Same)])
                .1
                .ends_with("where `done` is false.")
        );
    }

    #[test]
    fn a_question_mark_that_never_failed_and_a_condition_that_may_be_dead_are_called_so() {
        let tell = |probe, times_same| {
            let coverage = Coverage {
                times_same,
                ..Coverage::default()
            };
            told(&subject("x", probe), &coverage, &[("t", Infection::Same)]).1
        };
        assert_eq!(
            tell(Probe::Errors, 2),
            format!("{NEVER} `x` ran 2 times and never failed. Test `x`.")
        );
        assert!(tell(Probe::Matches, 2).ends_with("matched the same values. Test `x`."));
        assert!(
            tell(Probe::Forced(true), 1000)
                .ends_with("is false. If there is none, the condition is dead code.")
        );
        assert!(tell(Probe::Forced(true), 999).ends_with("is false."));
    }

    #[test]
    fn a_changed_value_names_only_the_tests_in_which_it_changed() {
        let coverage = Coverage {
            example: Some((1, pair("58", "44"))),
            ..Coverage::default()
        };
        let reaching = [("same", Infection::Same), ("weak", Infection::Differs)];
        let text = "The value changed and no test noticed: `net + 7` gave 44 in place of 58. It changed in weak. \
                    Assert on what `f` does with this value.";
        assert_eq!(
            told(&subject("net + 7", Probe::Results), &coverage, &reaching),
            (Cause::Unnoticed, text.into())
        );
        assert_eq!(
            survivor(&subject("", Probe::Results), &coverage, &reaching).tests,
            ["weak"]
        );
    }

    #[test]
    fn without_values_nothing_is_said_about_them() {
        let reaching = ["a", "b", "c", "d", "e"].map(|name| (name, Infection::Unknown));
        let text = "The changed code ran and no test noticed. It ran in a, b, c and 2 more. Test `save()`.";
        assert_eq!(
            told(
                &subject("save()", Probe::Results),
                &Coverage::default(),
                &reaching
            ),
            (Cause::Unchecked, text.into())
        );
    }

    #[test]
    fn the_same_value_is_claimed_only_if_every_test_saw_it() {
        let (subject, coverage) = (comparison("a >= b"), Coverage::default());
        let text = "`a >= b` ran 0 times and both forms gave the same value. Add a case where the two forms differ.";
        assert_eq!(
            told(&subject, &coverage, &[("t", Infection::Same)]).1,
            format!("{NEVER} {text}")
        );
        let verdict = survivor(
            &subject,
            &coverage,
            &[("t", Infection::Same), ("u", Infection::Unknown)],
        );
        assert_eq!(
            (verdict.cause, verdict.tests),
            (Some(Cause::Unchecked), vec!["t".into(), "u".into()])
        );
    }

    #[test]
    fn advice_is_filled_in_and_the_users_braces_stay_text() {
        let subject = Subject {
            advice: "Tell `{site}` from `{replacement}` in `{function}`.".into(),
            ..subject("S {function}", Probe::Results)
        };
        assert_eq!(advice(&subject), "Tell `S {function}` from `new` in `f`.");
    }

    #[test]
    fn a_line_that_is_not_covered_asks_for_a_test() {
        let text = |verdict: Verdict| {
            format!("{} {}", verdict.reason.unwrap(), verdict.next_step.unwrap())
        };
        assert_eq!(
            text(unreached()),
            "No test runs this line. Write a test that runs it."
        );
        let by_chance = "No test runs this line, but for t, which did once and then did not. Write a test that always runs it.";
        assert_eq!(text(reached_by_chance("t")), by_chance);
    }
}
