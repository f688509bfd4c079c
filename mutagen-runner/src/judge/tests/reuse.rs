//! A run does only what the facts of earlier runs leave to do.

use super::*;
use crate::judge::facts::Fact;

/// `b` detects mutant 1, and mutant 2 survives both tests.
fn project(b_reaches: &'static str) -> Script {
    Script::new("12")
        .test("a", |_| reach("12"))
        .test("b", move |call| {
            reach(b_reaches).taking(ms(50)).fails_if(call.has("1"))
        })
}

/// A second run, with those facts of the first that are not `is_void`.
fn rerun(script: Script, is_void: impl Fn(&Fact) -> bool) -> script::Seen {
    let mut known = project("12").run().kept;
    known.retain(|fact| !is_void(fact));
    script.with(|script| script.known = known).run()
}

fn is_about(fact: &Fact, test: &str) -> bool {
    fact.tests().iter().any(|it| it == test)
}

#[test]
fn with_every_fact_known_nothing_runs() {
    let seen = rerun(project("12"), |_| false);
    assert_eq!(
        (seen.statuses(), seen.reason("1")),
        (vec![Killed, Survived], "The test b (lib) failed.")
    );
    assert!(seen.calls.is_empty() && seen.stages.is_empty() && seen.kept.is_empty());
    assert!(seen.is_reused("1") && seen.is_reused("2"));
}

#[test]
fn a_changed_test_is_recorded_again_and_meets_only_the_survivors() {
    let seen = rerun(project("12"), |fact| is_about(fact, "a (lib)"));
    assert_eq!(["1", "2"].map(|id| seen.met(id)), ["", "a"]);
    assert!(
        seen.calls
            .iter()
            .all(|call| call.test == "a" || call.is_whole)
    );
    assert!(seen.is_reused("1") && !seen.is_reused("2"));
}

#[test]
fn a_kill_stands_only_while_its_test_exists_and_runs_and_reaches_the_mutant() {
    let is_recording = |fact: &Fact| !matches!(fact, Fact::Outcome(..));
    let without_b = || Script::new("12").test("a", |_| reach("12"));
    let ignored = |_: &script::Call| Step {
        prints: "test result: ok. 0 passed; 0 failed; 1 ignored;".into(),
        ..reach("")
    };
    let flaky = |call: &script::Call| reach("12").fails_if(call.runs == 0);
    for script in [
        without_b(),
        without_b().test("b", ignored),
        without_b().test("b", flaky),
        project("2"),
    ] {
        assert_eq!(rerun(script, is_recording).statuses(), [Survived; 2]);
    }
    assert_eq!(
        rerun(project("12"), is_recording).statuses(),
        [Killed, Survived]
    );
}

#[test]
fn nothing_is_kept_of_an_unsteady_test_or_of_a_timeout_by_the_clock() {
    let flaky = Script::new("123").test("a", |call| {
        reach("123")
            .taking(ms(30))
            .fails_if(call.mutant.is_some() || call.trials > 1)
    });
    assert!(
        flaky
            .run()
            .kept
            .iter()
            .all(|fact| !is_about(fact, "a (lib)"))
    );
    let kept = |ending: Ending| {
        let script = Script::new("1").test("a", move |call| {
            reach("1").ends_if(call.has("1"), ending.clone())
        });
        script
            .run()
            .kept
            .iter()
            .any(|fact| matches!(fact, Fact::Outcome(..)))
    };
    assert_eq!(
        [Ending::OutOfTime(ms(1)), Ending::OutOfSteps].map(kept),
        [false, true]
    );
}

#[test]
fn a_mutant_that_was_left_unjudged_is_tried_again() {
    let shy = Script::new("1").test("a", |call| reach(if call.has("1") { "" } else { "1" }));
    let (first, bold) = (shy.run(), Script::new("1").test("a", |_| reach("1")));
    assert_eq!(first.statuses(), [RuntimeError]);
    assert_eq!(
        bold.with(|script| script.known = first.kept)
            .run()
            .statuses(),
        [Survived]
    );
}

#[test]
fn the_functions_that_the_clean_run_entered_are_known() {
    let script = Script::new("123").test("a", |_| reach("1"));
    let entered = script.test("b", |_| reach("3")).run().effort.entered;
    assert_eq!(Vec::from_iter(entered), ["1", "3"]);
}
