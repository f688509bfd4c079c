//! Tests that do not simply pass with no mutant.

use super::*;
use crate::model::error::Error;

fn with_broken_test() -> Script {
    Script::new("12")
        .test("a", |_| Step {
            prints: "out of order\n".into(),
            ..reach("2").fails_if(true)
        })
        .test("b", |call| reach("12").fails_if(call.has("1")))
        .test("c", |_| reach("").fails_if(true))
}

#[test]
fn a_test_that_fails_under_plain_cargo_too_is_a_broken_project() {
    let Err(Error::BrokenProject(message)) = with_broken_test().try_run() else {
        panic!()
    };
    assert_eq!(
        message,
        "the test a (lib) fails with no mutant:\ntest a ... FAILED\nout of order"
    );
}

#[test]
fn a_test_that_fails_only_here_is_set_aside_and_leaves_the_undetected_unjudged() {
    let seen = with_broken_test()
        .with(|script| script.passes_plainly = Some(true))
        .run();
    assert_eq!(seen.statuses(), [Killed, RuntimeError]);
    assert_eq!(
        seen.reason("2"),
        "No test detected it, but a (lib) is set aside, and might have."
    );
    seen.assert_notices(&[
        "a (lib) is set aside. It passes under plain",
        "c (lib) is set aside",
    ]);
    assert!(
        seen.details
            .iter()
            .any(|detail| detail.contains("out of order"))
    );
    assert_eq!((&*seen.met("2"), seen.effort.judges), ("b", 1));
}

#[test]
fn a_test_that_must_write_outside_is_set_aside_with_the_setting_that_it_needs() {
    let script = Script::new("1").test("a", |_| Step {
        refused: Some("/var/log/a"),
        ..reach("1").fails_if(true)
    });
    let seen = script.run();
    assert_eq!((seen.statuses(), &*seen.met("1")), (vec![RuntimeError], ""));
    assert!(
        seen.notices[0].contains("write to /var/log/a.")
            && seen.notices[0].ends_with("`writable = [\"/var/log\"]`")
    );
    let elsewhere = script.with(|script| script.suite.files = Some(Default::default()));
    assert_eq!(elsewhere.run().statuses(), [NoCoverage]);
}

#[test]
fn guards_that_never_report_in_are_a_fault() {
    let script = Script::new("1")
        .test("a", |_| reach(""))
        .with(|script| script.reports_in = false);
    let Err(Error::Fault(message)) = script.try_run() else {
        panic!()
    };
    assert!(
        message.contains("a (lib) never reported in") && message.contains("`runner`"),
        "{message}"
    );
}

#[test]
fn an_ignored_test_is_no_judge() {
    let prints = "test result: ok. 0 passed; 0 failed; 1 ignored;";
    let script = Script::new("1").test("a", |_| Step {
        prints: prints.into(),
        ..reach("")
    });
    assert_eq!(script.run().effort.judges, 0);
    assert_eq!(
        script
            .with(|script| script.suite.kind = Kind::Whole)
            .run()
            .effort
            .judges,
        1
    );
}

#[test]
fn a_quick_failure_gets_three_more_chances_and_a_slow_one_gets_one() {
    let recovers = |failures, time| {
        let script = Script::new("1").test("a", move |call| {
            reach("1").taking(time).fails_if(call.runs < failures)
        });
        script
            .with(|script| script.options.memory_cap = None)
            .try_run()
            .is_ok()
    };
    assert_eq!(
        [3, 4].map(|failures| recovers(failures, ms(1999))),
        [true, false]
    );
    assert_eq!(
        [1, 2].map(|failures| recovers(failures, ms(2000))),
        [true, false]
    );
}

#[test]
fn serial_tests_and_those_that_write_shared_files_run_alone() {
    let script = || {
        Script::new("12")
            .test("db", |_| reach("1"))
            .test("writer", |_| Step {
                writes: true,
                ..reach("2")
            })
    };
    let alone = |script: Script| {
        let seen = script.run();
        let whole = seen.calls.iter().find(|call| call.is_whole).unwrap();
        [seen.trials("1")[0], seen.trials("2")[0], whole].map(|call| call.needs.is_alone)
    };
    assert_eq!(alone(script()), [false; 3]);
    assert_eq!(
        alone(script().with(|script| script.options.serial = vec!["db".into()])),
        [true, false, true]
    );
    assert_eq!(
        alone(script().with(|script| script.shares_files = true)),
        [false, true, true]
    );
}

#[test]
fn a_long_clean_run_goes_on_if_it_is_busy_and_is_given_its_fellows_if_it_is_idle() {
    let script = |busy| {
        Script::new("1")
            .test("a", |_| reach(""))
            .test("b", move |call| {
                let is_cut = call.is_recording && call.clock == Some(ms(60_000)) && !call.is_whole;
                reach("1")
                    .taking(ms(100_000))
                    .ends_if(is_cut, Ending::OutOfTime(busy))
            })
    };
    script(ms(2000)).run().assert_notices(&[]);
    let seen = script(ms(1999)).run();
    seen.assert_notices(&["b (lib) passes only in one process"]);
    assert_eq!(
        (seen.statuses(), &*seen.met("1"), seen.effort.judges),
        (vec![Survived], "ab", 1)
    );
    assert!(
        Script::new("1").test("a", |_| reach("")).run().calls[0]
            .clock
            .is_none()
    );
}

#[test]
fn a_test_gets_more_memory_or_stack_only_if_it_was_seen_to_lack_that() {
    let lacking = |prints: &'static str, ending: Ending, is_enough: fn(test::Needs) -> bool| {
        let a = move |call: &script::Call| Step {
            prints: prints.into(),
            ..reach("1").ends_if(!is_enough(call.needs), ending.clone())
        };
        Script::new("1")
            .test("a", a)
            .test("b", |_| reach(""))
            .try_run()
    };
    let seen = lacking("", Ending::OutOfMemory, |needs| needs.is_uncapped).unwrap();
    let uncapped = test::Needs {
        is_uncapped: true,
        ..Default::default()
    };
    assert_eq!(
        (seen.statuses(), seen.trials("1")[0].needs),
        (vec![Survived], uncapped)
    );
    seen.assert_notices(&["a (lib) needs more memory"]);
    let seen = lacking("has overflowed its stack", Ending::Failed, |needs| {
        needs.has_large_stack
    })
    .unwrap();
    assert!(
        seen.calls
            .iter()
            .all(|call| call.needs.has_large_stack || !call.is_whole)
    );
    seen.assert_notices(&[]);
    assert!(
        lacking("", Ending::Failed, |needs| needs.is_uncapped
            || needs.has_large_stack)
        .is_err()
    );
}
