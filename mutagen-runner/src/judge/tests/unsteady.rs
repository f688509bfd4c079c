//! Tests that fail with no mutant, now and then or beside other jobs.

use super::*;

const FLAKY: &str = "a (lib) is flaky";

#[test]
fn a_test_that_fails_in_any_clean_run_or_rehearsal_judges_nothing() {
    for failing_run in 0..=8 {
        let seen = Script::new("1")
            .test("a", move |call| {
                reach("1").fails_if(call.runs == failing_run || call.has("1"))
            })
            .run();
        assert_eq!((seen.statuses(), &*seen.met("1")), (vec![RuntimeError], ""));
        assert_eq!(
            seen.reason("1"),
            "Only flaky tests reach it, such as a (lib)."
        );
        seen.assert_notices(&[FLAKY]);
    }
}

#[test]
fn a_rehearsal_is_repeated_while_it_is_cheap() {
    let rehearsals = |time| {
        let seen = Script::new("1")
            .test("a", move |_| Step {
                is_exposed: time > 25,
                ..reach("1").taking(ms(time))
            })
            .run();
        let controls: Vec<_> = seen
            .calls
            .iter()
            .filter(|call| !call.is_recording && call.mutant.is_none())
            .collect();
        assert_eq!(controls[0].clock, Some(2 * ms(4000 + 5 * time)));
        controls.len()
    };
    assert_eq!([1, 5, 26].map(rehearsals), [8, 6, 1]);
}

#[test]
fn a_steady_test_still_judges_beside_a_flaky_one() {
    for failing_run in 0..6 {
        let script = Script::new("12").test("a", move |call| {
            reach("12").fails_if(
                call.runs == failing_run && !call.is_whole
                    || call.mutant.is_some() && failing_run != 1,
            )
        });
        let seen = script
            .test("b", |call| reach("12").fails_if(call.has("1")))
            .run();
        assert_eq!(seen.statuses(), [Killed, Survived]);
        assert_eq!(seen.passed("2").len(), 1 + usize::from(failing_run == 1));
    }
}

#[test]
fn a_failure_in_which_the_mutant_never_fired_shows_a_flaky_test() {
    let seen = Script::new("1")
        .test("a", |call| {
            if call.has("1") {
                reach("").fails_if(true)
            } else {
                reach("1")
            }
        })
        .run();
    assert_eq!(seen.statuses(), [RuntimeError]);
    seen.assert_notices(&[FLAKY]);
}

#[test]
fn a_pass_with_no_mutant_is_renewed_as_kills_double_and_a_failure_takes_them_back() {
    let seen = Script::new("123456789")
        .test("a", |call| {
            reach("123456789")
                .taking(ms(30))
                .fails_if(call.mutant.is_some())
        })
        .run();
    let controls = seen
        .calls
        .iter()
        .filter(|call| call.mutant.is_none() && call.trials > 0);
    assert_eq!(
        controls.map(|call| call.trials).collect::<Vec<_>>(),
        [1, 2, 4, 8]
    );

    let seen = Script::new("1234")
        .test("a", |call| {
            reach("1234")
                .taking(ms(30))
                .fails_if(call.mutant.is_some() || call.trials > 2)
        })
        .run();
    let history: Vec<Status> = seen.verdicts["1"]
        .iter()
        .map(|(verdict, _)| verdict.status)
        .collect();
    assert_eq!(
        (history, seen.statuses()),
        (vec![Killed, RuntimeError], vec![RuntimeError; 4])
    );
}

#[test]
fn a_test_that_clashes_with_other_jobs_runs_alone_and_has_every_failure_confirmed() {
    for first_clash in [0, 1] {
        let script = Script::new("12").test("a", move |call| {
            reach("12").fails_if(call.has("1") || call.runs >= first_clash && !call.needs.is_alone)
        });
        let seen = script.with(|script| script.options.jobs = 2).run();
        assert_eq!(
            (seen.statuses(), &*seen.met("1")),
            (vec![Killed, Survived], "aa")
        );
        seen.assert_notices(&["a (lib) clashes with other jobs"]);
        assert!(seen.notices[0].contains("`serial = [\"a\"]`"));
    }
}

#[test]
fn a_clash_that_shows_only_in_a_trial_kills_nothing() {
    let script = Script::new("1").test("a", |call| {
        reach("1").fails_if(!call.needs.is_alone && (call.has("1") || call.trials > 0))
    });
    let seen = script.with(|script| script.options.jobs = 2).run();
    assert_eq!(seen.statuses(), [Survived]);
    seen.assert_notices(&["a (lib) clashes"]);
}

#[test]
fn a_test_that_also_fails_alone_is_flaky_and_no_clash() {
    let script = Script::new("1").test("a", |call| {
        reach("1").fails_if([1, 25].contains(&call.runs))
    });
    script
        .with(|script| script.options.jobs = 2)
        .run()
        .assert_notices(&[FLAKY]);
}

#[test]
fn a_test_that_fails_in_a_batch_and_also_by_itself_is_flaky() {
    let script = Script::new("1")
        .test("b", |_| reach("1"))
        .test("a", |call| reach("1").fails_if(call.runs > 1));
    let seen = script.run();
    assert_eq!((seen.statuses(), &*seen.met("1")), (vec![Survived], "b"));
    seen.assert_notices(&[FLAKY]);
}

#[test]
fn a_crash_in_a_rehearsal_that_names_no_test_is_traced_to_its_own() {
    let crashes = |call: &script::Call| match call.runs {
        2 | 3 => Step {
            prints: "\ntest unknown".into(),
            ..reach("1").ends_if(true, Ending::Crashed("SIGSEGV".into()))
        },
        _ => reach("1"),
    };
    Script::new("1")
        .test("b", |_| reach("1"))
        .test("a", crashes)
        .run()
        .assert_notices(&[FLAKY]);
}

#[test]
fn every_batch_is_rehearsed_and_its_passes_put_off_the_next_control() {
    let script = Script::new("1").test("a", |call| {
        reach("1").taking(ms(20)).fails_if(call.runs == 2)
    });
    script
        .test("b", |_| reach("1").taking(ms(24)))
        .run()
        .assert_notices(&[FLAKY]);

    let seen = Script::new("123456789")
        .test("a", |call| {
            reach("123456789").fails_if(call.mutant.is_some())
        })
        .run();
    assert_eq!(
        seen.calls
            .iter()
            .filter(|call| call.mutant.is_none() && call.trials > 0)
            .count(),
        1
    );
}

#[test]
fn a_real_kill_stands_when_its_test_turns_out_to_clash() {
    let script = Script::new("1").test("a", |call| {
        reach("1").fails_if(call.has("1") || call.trials > 0 && !call.needs.is_alone)
    });
    let seen = script.with(|script| script.options.jobs = 2).run();
    assert_eq!((seen.statuses(), &*seen.met("1")), (vec![Killed], "aa"));
    assert!(seen.trials("1")[1].needs.is_alone);
}

#[test]
fn a_test_that_needs_two_more_tries_is_flaky_even_with_several_jobs() {
    let script = Script::new("1").test("a", |call| reach("1").fails_if(call.runs < 2));
    script
        .with(|script| script.options.jobs = 2)
        .run()
        .assert_notices(&[FLAKY]);
}
