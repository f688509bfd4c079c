//! `cargo test` runs a binary's tests in one process, where they can see what others have done.

use super::*;
use script::Call;

/// Only the first test of a process runs mutant 1, and only a later one runs mutant 2.
fn initialises(call: &Call) -> Step {
    let is_first = call.after.is_empty();
    reach(if is_first { "1" } else { "2" }).fails_if(call.has("2") && !is_first)
}

#[test]
fn code_that_only_a_second_test_reaches_is_judged_by_the_whole_binary() {
    let seen = Script::new("12")
        .test("a", initialises)
        .test("b", initialises)
        .run();
    assert_eq!(seen.statuses(), [Survived, Killed]);
    assert_eq!(
        (
            seen.verdict("2").tests.first().map(String::as_str),
            seen.reason("2")
        ),
        (Some("b (lib)"), "The test b (lib) failed.")
    );
    assert_eq!(seen.passed("1"), ["a (lib)", "b (lib)", "lib"]);
    seen.assert_notices(&[]);
}

#[test]
fn code_that_a_test_reaches_only_by_itself_is_not_covered_as_under_cargo() {
    let alone = |call: &Call| {
        reach(if call.after.is_empty() { "1" } else { "" })
            .fails_if(call.has("1") && call.after.is_empty())
    };
    assert_eq!(
        Script::new("1")
            .test("a", |_| reach(""))
            .test("b", alone)
            .run()
            .statuses(),
        [NoCoverage]
    );
}

#[test]
fn a_value_that_differs_only_in_the_whole_binary_is_tried_there() {
    let b = |call: &Call| Step {
        same: if call.after.is_empty() { "1" } else { "" },
        ..reach("1").fails_if(call.has("1"))
    };
    assert_eq!(
        Script::new("1")
            .test("a", |_| reach(""))
            .test("b", b)
            .run()
            .statuses(),
        [Killed]
    );
}

#[test]
fn a_difference_that_does_not_come_again_is_chance_and_not_shared_state() {
    for (lucky_run, status, notice) in [
        (1, NoCoverage, "lib reaches other code"),
        (0, NoCoverage, "b (lib) reaches other code"),
    ] {
        let script = Script::new("1")
            .test("a", |_| reach(""))
            .test("b", move |call| {
                reach(if call.runs == lucky_run { "1" } else { "" })
            });
        let seen = script.run();
        assert_eq!(seen.statuses(), [status]);
        assert!(seen.trials("1").iter().all(|call| !call.is_whole));
        seen.assert_notices(&[notice]);
    }
}

/// With the mutant, `a` leaves something behind on which `b` fails.
fn poisons(writes: bool, time: u64) -> Script {
    Script::new("1")
        .test("a", move |call| Step {
            writes: writes && call.has("1"),
            ..reach("1")
        })
        .test("b", move |call| {
            reach("")
                .taking(ms(time))
                .fails_if(call.has("1") && call.after == ["a"])
        })
}

#[test]
fn an_exhaustive_run_has_each_binary_whole_and_nothing_else() {
    let seen = poisons(false, 5000)
        .with(|script| script.options.exhaustive = true)
        .run();
    assert_eq!((seen.statuses(), &*seen.met("1")), (vec![Killed], "ab"));
    assert!(
        seen.trials("1")
            .iter()
            .all(|call| call.is_whole && call.budget.is_none())
    );
}

#[test]
fn tests_that_fail_only_together_and_only_with_the_mutant_detect_it() {
    let script = |fails: fn(&Call) -> bool| {
        Script::new("1")
            .test("a", |_| reach("1"))
            .test("b", |_| reach("1"))
            .test("c", move |call| {
                reach("1").fails_if(!call.after.is_empty() && fails(call))
            })
    };
    let seen = script(|call| call.has("1")).run();
    assert_eq!(
        (seen.statuses(), seen.reason("1")),
        (vec![Killed], "The test c (lib) failed.")
    );
    assert!(!seen.trials("1").last().unwrap().stops_early);
    assert_eq!(
        script(|call| call.has("1") && call.trials == 0)
            .run()
            .statuses(),
        [Survived]
    );
    assert_eq!(
        script(|call| call.has("1") || call.trials > 0)
            .run()
            .statuses(),
        [Survived]
    );
}

#[test]
fn tests_that_pass_only_in_a_process_each_get_one() {
    let lonely = |call: &Call| reach("1").fails_if(!call.after.is_empty());
    let seen = Script::new("1")
        .test("a", lonely)
        .test("b", lonely)
        .test("c", lonely)
        .run();
    assert_eq!((seen.statuses(), &*seen.met("1")), (vec![Survived], "abc"));
    assert!(
        seen.details
            .iter()
            .any(|detail| detail == "lib fails in one process, so its tests judge apart")
    );
}

#[test]
fn tests_that_pass_only_in_one_process_judge_as_one() {
    let script = Script::new("12")
        .test("a", |_| reach("2"))
        .test("b", |call| {
            reach("1").fails_if(call.after.is_empty() || call.has("1"))
        });
    let seen = script.run();
    assert_eq!(seen.statuses(), [Killed, Survived]);
    assert_eq!(seen.passed("2"), ["lib"]);
    seen.assert_notices(&[
        "b (lib) passes only in one process with other tests, so those of lib judge as one",
    ]);
}

#[test]
fn a_binary_that_passes_whole_only_alone_has_its_failures_confirmed() {
    let b = |call: &Call| Step {
        ending: if call.is_whole && !call.needs.is_alone {
            Ending::Failed
        } else {
            initialises(call).ending
        },
        ..initialises(call)
    };
    let seen = Script::new("12").test("a", initialises).test("b", b).run();
    assert_eq!(
        (seen.statuses(), &*seen.met("2")),
        (vec![Survived, Killed], "abab")
    );
}

#[test]
fn a_test_whose_own_reach_varies_is_named_and_keeps_judging_by_itself() {
    let a = |call: &Call| {
        reach(if call.runs == 0 || call.mutant.is_some() {
            "1"
        } else {
            ""
        })
        .fails_if(call.has("1"))
    };
    let seen = Script::new("1").test("a", a).test("b", |_| reach("")).run();
    assert_eq!(
        seen.verdict("1").tests.first().map(String::as_str),
        Some("a (lib)")
    );
    seen.assert_notices(&["a (lib) reaches other code"]);
}

#[test]
fn a_binary_with_a_flaky_test_or_one_set_aside_is_never_run_whole() {
    let runs_whole = |first: fn(&Call) -> Step| {
        let script = Script::new("1")
            .test("a", first)
            .test("b", |_| reach("1"))
            .test("c", |_| reach("1"));
        script.run().calls.iter().any(|call| call.is_whole)
    };
    assert!(runs_whole(|_| reach("")));
    assert!(!runs_whole(|call| reach("").fails_if(call.runs == 0)));
    assert!(!runs_whole(|_| Step {
        refused: Some("/x"),
        ..reach("").fails_if(true)
    }));
}

#[test]
fn a_survivor_that_wrote_a_file_or_ran_code_with_a_static_meets_its_binary_however_slow() {
    let status = |script: Script| script.run().statuses()[0];
    assert_eq!(status(poisons(false, 1)), Survived);
    assert_eq!(
        status(poisons(false, 9000).with(|script| script.uses_statics = true)),
        Killed
    );
    assert_eq!(status(poisons(true, 9000)), Killed);
}

#[test]
fn what_a_random_test_missed_by_itself_is_shared_state_only_if_statics_ran() {
    let is_judged_whole = |uses_statics| {
        let b = |call: &Call| Step {
            events: if call.runs == 0 { "reached\t9\n" } else { "" },
            ..reach(if call.is_whole { "12" } else { "2" })
        };
        let script = Script::new("12").test("a", |_| reach("")).test("b", b);
        let seen = script
            .with(|it| (it.function, it.uses_statics) = (Some("f"), uses_statics))
            .run();
        seen.assert_notices(if uses_statics {
            &[]
        } else {
            &["b (lib) reaches"]
        });
        seen.trials("1").iter().any(|call| call.is_whole)
    };
    assert_eq!([false, true].map(is_judged_whole), [false, true]);
}

#[test]
fn tests_that_fail_in_one_process_under_plain_cargo_too_are_a_broken_project() {
    let lonely = |call: &Call| reach("1").fails_if(!call.after.is_empty());
    let script = Script::new("1").test("a", lonely).test("b", lonely);
    let result = script
        .with(|script| script.passes_plainly = Some(false))
        .try_run();
    assert!(
        matches!(result, Err(crate::model::error::Error::BrokenProject(it)) if it.contains("nextest"))
    );
}
