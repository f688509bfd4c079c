//! Says why a mutant went undetected, and what test to write, from what the clean run recorded and nothing else.

use super::record::{Coverage, Infection, Pair};
use crate::listing::{Evidence, Subject};
use crate::report::{brief, counted};
use crate::verdict::{Cause, Status, Verdict};

/// This many tests are named in a reason, and this many in the report.
const NAMED_TESTS: usize = 3;
const REPORTED_TESTS: usize = 50;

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
    if subject.mutant.operator == "condition" {
        let is_forced_true = subject
            .mutant
            .replacement
            .trim_start_matches([' ', '('])
            .starts_with("true");
        return (
            format!("was always {is_forced_true}"),
            format!("Add a case where `{site}` is {}.", !is_forced_true),
        );
    }
    let nearest: Vec<&Pair> = coverage.nearest.iter().flatten().collect();
    let is_boundary = subject.mutant.operator == "comparison" && !nearest.is_empty();
    let Some((left, right)) = subject
        .sides
        .as_ref()
        .filter(|_| is_boundary)
        .map(|(left, right)| (brief(left), brief(right)))
    else {
        return (
            "both forms gave the same value".to_owned(),
            "Add a case where the two forms differ.".to_owned(),
        );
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

fn advice(subject: &Subject) -> String {
    let (site, function) = (brief(&subject.site), &subject.mutant.function);
    match subject.mutant.operator.as_str() {
        "body" => format!("Assert on what `{function}` returns or does."),
        "deletion" | "empty_branch" => format!("Assert on the effect of `{site}`."),
        "logic" => format!("Add a case where only one side of `{site}` is true."),
        "swallowed_error" => format!("Make `{site}` fail, and assert that `{function}` does too."),
        "integer" | "float" | "character" => {
            format!(
                "Add a case that tells `{site}` from `{}` in this comparison.",
                brief(&subject.mutant.replacement)
            )
        }
        "unwrapped_error" => {
            format!(
                "Make `{}` fail, and assert that `{function}` does too.",
                site.trim_end_matches('?')
            )
        }
        "omitted_field" => {
            "Assert on this field, in a case where the base has another value.".to_owned()
        }
        "match_arm" => "Assert on a case where this arm and the wildcard differ.".to_owned(),
        _ => format!("Assert on a case where this changes what `{function}` does."),
    }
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
    use crate::mutant::{Mutant, MutantId};
    use crate::source::{Location, Position};

    fn subject(operator: &str, site: &str, replacement: &str, evidence: Evidence) -> Subject {
        let at = Position { line: 1, column: 1 };
        let mutant = Mutant {
            id: MutantId("0".into()),
            file: "src/lib.rs".into(),
            function: "f".into(),
            operator: operator.into(),
            location: Location { start: at, end: at },
            replacement: replacement.into(),
            twins: 1,
        };
        let sides = site
            .split_once(" >= ")
            .map(|(left, right)| (left.into(), right.into()));
        Subject {
            mutant,
            evidence,
            site: site.into(),
            sides,
        }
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
        let tell = |site| {
            told(
                &subject("comparison", site, ">", Evidence::Proof),
                &coverage,
                &[("t", Infection::Same)],
            )
        };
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
            &subject("condition", "done", "false", Evidence::Values),
            &coverage,
            &[("t", Infection::Same)],
        );
        assert_eq!(
            text,
            format!(
                "{NEVER} `done` ran 1 time and was always false. Add a case where `done` is true."
            )
        );
        let forced = subject("condition", "done", " (true || done)", Evidence::Values);
        assert!(
            told(&forced, &coverage, &[("t", Infection::Same)])
                .1
                .ends_with("where `done` is false.")
        );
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
            told(
                &subject("arithmetic", "net + 7", "-", Evidence::Proof),
                &coverage,
                &reaching
            ),
            (Cause::Unnoticed, text.into())
        );
        assert_eq!(
            survivor(
                &subject("arithmetic", "", "", Evidence::Proof),
                &coverage,
                &reaching
            )
            .tests,
            ["weak"]
        );
    }

    #[test]
    fn without_values_nothing_is_said_about_them() {
        let reaching = ["a", "b", "c", "d", "e"].map(|name| (name, Infection::Unknown));
        let text = "The changed code ran and no test noticed. It ran in a, b, c and 2 more. Assert on the effect of `save()`.";
        assert_eq!(
            told(
                &subject("deletion", "save()", "", Evidence::Reach),
                &Coverage::default(),
                &reaching
            ),
            (Cause::Unchecked, text.into())
        );
    }

    #[test]
    fn the_same_value_is_claimed_only_if_every_test_saw_it() {
        let (subject, coverage) = (
            subject("comparison", "a >= b", ">", Evidence::Proof),
            Coverage::default(),
        );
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
    fn the_next_step_fits_the_operator() {
        for (operator, site, step) in [
            ("body", "{}", "Assert on what `f` returns or does."),
            (
                "logic",
                "a && b",
                "Add a case where only one side of `a && b` is true.",
            ),
            (
                "swallowed_error",
                "save()",
                "Make `save()` fail, and assert that `f` does too.",
            ),
            (
                "unwrapped_error",
                "load()?",
                "Make `load()` fail, and assert that `f` does too.",
            ),
            (
                "integer",
                "1",
                "Add a case that tells `1` from `2` in this comparison.",
            ),
            (
                "match_arm",
                "0 => a",
                "Assert on a case where this arm and the wildcard differ.",
            ),
            (
                "omitted_field",
                "S { a, ..b }",
                "Assert on this field, in a case where the base has another value.",
            ),
            (
                "jump",
                "break",
                "Assert on a case where this changes what `f` does.",
            ),
        ] {
            assert_eq!(advice(&subject(operator, site, "2", Evidence::Reach)), step);
        }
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
