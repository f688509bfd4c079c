//! Trials that hang, stall or crash.

use super::*;

/// With the mutant, the only test ends so the first few times, and passes after that.
fn ending(times: usize, ending: Ending, prints: &str) -> script::Seen {
    let prints = prints.to_owned();
    Script::new("1")
        .test("a", move |call| {
            match call.has("1") && call.trials < times {
                true => Step {
                    ending: ending.clone(),
                    prints: prints.clone(),
                    ..reach("1").taking(ms(1000))
                },
                false => reach("1"),
            }
        })
        .run()
}

#[test]
fn each_ending_has_its_status_and_only_a_doubtful_one_must_come_again() {
    let crash = |signal: &str| Ending::Crashed(signal.into());
    let (doubtful, sure) = (true, false);
    for (end, prints, status, words, is_doubtful) in [
        (Ending::Failed, "", Killed, "failed", sure),
        (
            Ending::Failed,
            "Os { code: 98 }",
            Killed,
            "failed",
            doubtful,
        ),
        (Ending::Failed, "(os error 28)", Killed, "failed", doubtful),
        (
            Ending::Failed,
            "database is locked",
            Killed,
            "failed",
            doubtful,
        ),
        (crash("SIGSEGV"), "", Killed, "crashed (SIGSEGV)", sure),
        (crash("SIGKILL"), "", Killed, "crashed (SIGKILL)", doubtful),
        (crash("SIGTERM"), "", Killed, "crashed (SIGTERM)", doubtful),
        (
            crash("SIGABRT"),
            "memory allocation of 9 bytes",
            Killed,
            "hit the memory cap",
            sure,
        ),
        (
            Ending::OutOfSteps,
            "os error",
            Timeout,
            "ran past its step budget",
            sure,
        ),
        (
            Ending::Deadlocked,
            "",
            Timeout,
            "blocked with nothing to wake it",
            doubtful,
        ),
        (
            Ending::OutOfTime(ms(801)),
            "",
            Timeout,
            "was still running after 1s",
            sure,
        ),
        (
            Ending::OutOfTime(ms(799)),
            "",
            Timeout,
            "was still running after 1s",
            doubtful,
        ),
    ] {
        let always = ending(9, end.clone(), prints);
        assert_eq!(
            (always.statuses(), always.reason("1")),
            (vec![status], &*format!("The test a (lib) {words}."))
        );
        assert_eq!(
            always.trials("1").len(),
            1 + usize::from(is_doubtful),
            "{end:?}"
        );
        assert_eq!(
            always
                .details
                .iter()
                .any(|detail| detail.contains("runs again with 1")),
            is_doubtful
        );
        assert_eq!(
            ending(1, end, prints).statuses(),
            [if is_doubtful { Survived } else { status }]
        );
    }
}

#[test]
fn a_run_that_was_kept_from_a_processor_gets_the_time_that_it_lacked() {
    for (busy, expected) in [(500, 2400), (30, 20_000), (0, 1500)] {
        let clock = ending(1, Ending::OutOfTime(ms(busy)), "").trials("1")[1]
            .clock
            .unwrap();
        assert!(clock.abs_diff(ms(expected)) < ms(1), "{clock:?}");
    }
    let seen = ending(1, Ending::Failed, "os error");
    let [first, again] = seen.trials("1")[..] else {
        panic!()
    };
    assert_eq!(
        (first.clock, first.budget),
        (Some(ms(4005)), Some(3_000_000))
    );
    assert_eq!(
        (first.deadlock_after, first.stops_early),
        (Some(ms(45)), false)
    );
    assert!(!first.needs.is_alone && again.needs.is_alone && again.budget == first.budget);
}

#[test]
fn the_report_has_the_end_of_the_output_without_colours() {
    let output = |prints: &str| {
        ending(9, Ending::Failed, prints)
            .verdict("1")
            .output
            .clone()
            .unwrap()
    };
    assert_eq!(output("short\n\n"), "test a ... FAILED\nshort");
    #[cfg(feature = "cli")]
    assert_eq!(output("\x1b[31mred\x1b[0m\n"), "test a ... FAILED\nred");
    assert_eq!(
        output(&("é".repeat(1000) + "x")),
        format!("[… 20 earlier bytes left out]\n{}x", "é".repeat(999))
    );
}

fn hangs(call: &script::Call) -> Step {
    let end = call
        .patience
        .map_or(Ending::OutOfTime(ms(3000)), |_| Ending::Stalled);
    if call.has("1") {
        reach("1").taking(ms(3000)).ends_if(true, end)
    } else {
        reach("1")
    }
}

#[test]
fn a_test_that_stalls_waits_until_the_others_have_had_their_turn() {
    let slow = |fails: bool| {
        move |call: &script::Call| reach("1").taking(ms(50)).fails_if(fails && call.has("1"))
    };
    let seen = Script::new("1")
        .test("a", hangs)
        .test("b", slow(true))
        .run();
    assert_eq!((seen.statuses(), &*seen.met("1")), (vec![Killed], "ab"));
    let seen = Script::new("1")
        .test("a", hangs)
        .test("b", slow(false))
        .run();
    assert_eq!((seen.statuses(), &*seen.met("1")), (vec![Timeout], "aba"));
    assert_eq!(Script::new("1").test("a", hangs).run().met("1"), "a");
}

#[test]
fn stalls_cost_no_more_than_one_timeout_in_all() {
    let seen = ["a", "b", "c", "d"]
        .into_iter()
        .fold(Script::new("1"), |script, name| script.test(name, hangs))
        .run();
    let patient: Vec<_> = seen
        .trials("1")
        .iter()
        .map(|call| call.patience.is_some())
        .collect();
    assert_eq!(
        (seen.statuses(), patient),
        (vec![Timeout], vec![true, true, false, false])
    );
}

#[test]
fn a_failure_in_a_batch_is_run_again_by_itself() {
    let script = Script::new("1")
        .test("a", |_| reach("1"))
        .test("b", |_| reach("1"));
    let seen = script
        .test("c", |call| reach("1").fails_if(call.has("1")))
        .test("d", |_| reach("1"))
        .run();
    assert_eq!(
        (
            seen.verdict("1").tests.first().map(String::as_str),
            &*seen.met("1")
        ),
        (Some("c (lib)"), "abcc")
    );
    assert!(seen.trials("1")[1].stops_early);
}

#[test]
fn a_failure_that_names_no_test_splits_its_batch() {
    let crashes = |call: &script::Call| Step {
        prints: "\ntest unknown".into(),
        ..reach("1").ends_if(call.has("1"), Ending::Crashed("SIGSEGV".into()))
    };
    let seen = Script::new("1")
        .test("a", |_| reach("1"))
        .test("b", |_| reach("1"))
        .test("c", crashes)
        .run();
    assert_eq!(
        (
            seen.verdict("1").tests.first().map(String::as_str),
            &*seen.met("1")
        ),
        (Some("c (lib)"), "abcbc")
    );
}

#[test]
fn running_out_of_steps_counts_only_where_the_mutant_fired() {
    let seen = Script::new("1")
        .test("a", |call| match call.mutant {
            Some(_) => reach(if call.budget.is_some() { "" } else { "1" })
                .ends_if(call.budget.is_some(), Ending::OutOfSteps),
            None => Step {
                events: "steps\n",
                ..reach("1")
            },
        })
        .run();
    assert_eq!(
        (seen.statuses(), seen.trials("1")[0].budget),
        (vec![Survived], Some(3_000_000 + 20 * 65_536))
    );
}

#[test]
fn an_overflow_that_a_larger_stack_mends_is_left_to_a_build_with_no_guards() {
    let verdict = |is_endless: bool| {
        let a = move |call: &script::Call| Step {
            prints: "has overflowed its stack".into(),
            ..reach("1").fails_if(call.has("1") && (is_endless || !call.needs.has_large_stack))
        };
        let seen = Script::new("1").test("a", a).run();
        (seen.verdict("1").status, seen.verdict("1").cause)
    };
    assert_eq!(verdict(true), (Killed, None));
    assert_eq!(verdict(false), (Pending, Some(Cause::NeedsRebuild)));
}
