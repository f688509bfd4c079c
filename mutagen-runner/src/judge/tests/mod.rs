//! The whole policy, against tests whose every outcome is scripted.

mod appraising;
mod clean_runs;
mod endings;
mod property;
mod reuse;
mod script;
mod shared_state;
mod unsteady;

use super::suite::Kind;
use super::*;
use crate::model::verdict::Cause;
use crate::model::verdict::Status::{self, *};
use crate::system::process::Ending;
use script::{Script, Step, ms, reach};

#[test]
fn a_mutant_meets_only_the_tests_that_reach_it_until_one_fails() {
    let seen = Script::new("123")
        .test("a", |_| reach("12").taking(ms(30)))
        .test("b", |call| {
            reach("12").taking(ms(20)).fails_if(call.has("1"))
        })
        .test("c", |_| reach(""))
        .run();
    assert_eq!(seen.statuses(), [Killed, Survived, NoCoverage]);
    assert_eq!(["1", "2", "3"].map(|id| seen.met(id)), ["b", "ba", ""]);
    assert_eq!(seen.reason("1"), "The test b (lib) failed.");
    assert_eq!(seen.verdict("1").tests, ["b (lib)"]);
    assert_eq!(seen.passed("2"), ["b (lib)", "a (lib)"]);
    assert!(!["1", "2", "3"].iter().any(|id| seen.is_reused(id)));
    assert_eq!(seen.verdict("3").cause, Some(Cause::Unreached));
    seen.assert_notices(&[]);

    let stages = [
        ("Running the tests with no mutant".into(), Some(3)),
        ("Judging 2 mutants".into(), Some(2)),
    ];
    assert_eq!(
        (&seen.stages[..], seen.steps, seen.effort.judges),
        (&stages[..], 5, 3)
    );
    assert!(!seen.effort.clean_run.is_zero() && !seen.effort.trials.is_zero());
    assert_eq!(
        seen.calls.iter().filter(|call| call.test == "c").count(),
        2,
        "no trial needs it rehearsed"
    );
}

#[test]
fn a_test_that_has_killed_in_the_function_goes_before_a_quicker_one() {
    let script = Script::new("12")
        .test("a", |_| reach("12").taking(ms(10)))
        .test("b", |call| {
            reach("12").taking(ms(20)).fails_if(call.mutant.is_some())
        });
    assert_eq!(script.run().met("2"), "ab");
    assert_eq!(
        script
            .with(|script| script.function = Some("f"))
            .run()
            .met("2"),
        "b"
    );
}

#[test]
fn a_mutant_whose_value_never_differs_survives_with_no_run() {
    let seen = Script::new("1")
        .test("a", |_| Step {
            same: "1",
            ..reach("1")
        })
        .run();
    assert_eq!(
        (seen.verdict("1").cause, &*seen.met("1")),
        (Some(Cause::SameValue), "")
    );
    assert!(!seen.is_reused("1"));
}

#[test]
fn a_guard_that_cannot_compute_with_its_operands_is_no_mutant() {
    let seen = Script::new("12")
        .test("a", |_| Step {
            events: "inapplicable\t1\ninapplicable\t2\n",
            ..reach("2")
        })
        .run();
    assert_eq!(seen.statuses(), [CompileError, Survived]);
    assert!(seen.reason("1").contains("only with primitives"));
}

#[test]
fn a_mutant_that_never_fires_is_tried_again_and_then_left_unjudged() {
    let firing_at = |trial| {
        Script::new("1")
            .test("a", move |call| match call.mutant {
                Some(_) if call.trials != trial => reach(""),
                _ => reach("1").fails_if(call.has("1")),
            })
            .run()
    };
    assert_eq!(firing_at(5).statuses(), [Killed]);
    let seen = firing_at(6);
    assert_eq!(
        (seen.statuses(), &*seen.met("1")),
        (vec![RuntimeError], "aaaaaa")
    );
    assert_eq!(
        seen.reason("1"),
        "Tests reached it in the clean run, but not while it was active."
    );
}

#[test]
fn code_that_a_test_reached_only_by_chance_is_not_covered() {
    let seen = Script::new("1")
        .test("a", |call| reach(if call.runs == 0 { "1" } else { "" }))
        .run();
    assert_eq!(seen.statuses(), [NoCoverage]);
    assert!(seen.reason("1").contains("a (lib)"));
    seen.assert_notices(&["a (lib) reaches other code from one run to the next"]);
}

#[test]
fn a_test_that_was_seen_to_vary_explains_a_mutant_that_it_reaches_only_when_recorded() {
    let seen = Script::new("12")
        .test("a", |call| match (call.runs, call.is_recording) {
            (0, _) => reach("12"),
            (_, true) => reach("2"),
            _ => reach(""),
        })
        .run();
    assert_eq!(seen.statuses(), [NoCoverage, NoCoverage]);
    assert_eq!(seen.notices.len(), 1);
}

#[test]
fn a_failure_after_a_refused_write_is_no_kill_unless_the_test_passes_despite_that_write() {
    let refused = |always| {
        Script::new("1").test("a", move |call| Step {
            refused: (always || call.has("1")).then_some("/etc/x"),
            ..reach("1").fails_if(call.has("1"))
        })
    };
    let seen = refused(false).run();
    assert_eq!(
        (seen.statuses(), seen.verdict("1").cause),
        (vec![RuntimeError], Some(Cause::RefusedWrite))
    );
    assert!(seen.reason("1").ends_with("may not write to /etc/x.") && seen.passed("1").is_empty());
    assert!(
        seen.verdict("1")
            .next_step
            .as_ref()
            .unwrap()
            .contains("writable")
    );
    assert_eq!(refused(true).run().statuses(), [Killed]);
    let other = refused(false).test("b", |call| reach("1").taking(ms(9)).fails_if(call.has("1")));
    assert_eq!(other.run().statuses(), [Killed]);
}

#[test]
fn a_plain_edit_meets_every_suite_that_can_reach_its_file() {
    let built = || {
        Script::new("12")
            .test("a", |call| {
                reach(if call.mutant.is_some() { "12" } else { "" }).fails_if(call.has("1"))
            })
            .with(|script| (script.activation, script.reports_in) = (Activation::Build, false))
    };
    let seen = built().run();
    assert_eq!(
        (seen.statuses(), seen.verdict("2").cause),
        (vec![Killed, Survived], Some(Cause::Unchecked))
    );
    assert_eq!(seen.reason("2"), "Built with this edit, every test passed.");
    let elsewhere = built()
        .with(|script| script.suite.files = Some(Default::default()))
        .run();
    assert_eq!(
        (elsewhere.statuses(), &*elsewhere.met("1")),
        (vec![Survived; 2], "")
    );
    let unviable = built().with(|script| script.prepared = Some((CompileError, "no".into())));
    assert_eq!(unviable.run().statuses(), [CompileError; 2]);
    let out_of_reach = unviable.with(|script| script.suite.files = Some(Default::default()));
    assert_eq!(out_of_reach.run().statuses(), [CompileError; 2]);
    let flaky = Script::new("1").test("a", |call| reach("").fails_if(call.runs == 1));
    assert_eq!(
        flaky
            .with(|script| script.activation = Activation::Build)
            .run()
            .statuses(),
        [RuntimeError]
    );
}

#[test]
fn judging_is_given_up_once_the_pace_of_trials_is_beyond_the_patience() {
    let judged = |in_mutated_code, in_any_code| {
        // Each trial works for 45 ms, of which its steps could take 13.
        let script = Script::new("12345678").test("a", |_| Step {
            events: "steps\n",
            ..reach("12345678").taking(ms(100))
        });
        let patience = Work {
            in_mutated_code: ms(in_mutated_code),
            in_any_code: ms(in_any_code),
        };
        let seen = script.with(|script| script.patience = Some(patience)).run();
        assert_eq!(
            seen.completion == Some(Completion::Done),
            seen.verdicts.len() == 8
        );
        seen.verdicts.len()
    };
    assert_eq!(
        [
            judged(80, 280),
            judged(70, 280),
            judged(80, 260),
            judged(80, 180)
        ],
        [8, 2, 2, 1]
    );
}
