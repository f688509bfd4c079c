//! Whatever else goes on, a mutant that changes nothing is never detected by a steady test.

use super::*;
use script::Call;

/// A test that passes every time under `cargo test`, with a quirk that trips a careless runner.
fn steady_test(random: &mut fastrand::Rng) -> impl Fn(&Call) -> Step + Sync + use<> {
    let (quirk, time, moment) = (random.u8(..9), ms(random.u64(1..40)), random.usize(..3));
    let reaches = ["", "n", "nk", "k"][random.usize(..4)];
    move |call| {
        let step = reach(reaches)
            .taking(time)
            .fails_if(call.has("k") && reaches.contains('k'));
        let is_unlucky = call.has("n") && call.trials == moment;
        match quirk {
            0 => step.fails_if(!call.needs.is_alone && call.runs > 0),
            1 if !call.needs.has_large_stack => Step {
                prints: "has overflowed its stack\n".into(),
                ..step.fails_if(true)
            },
            2 => step.ends_if(call.patience.is_some(), Ending::Stalled),
            3 => step.ends_if(is_unlucky, Ending::OutOfTime(time / 3)),
            4 => step.ends_if(is_unlucky, Ending::Crashed("SIGKILL".into())),
            5 => Step {
                prints: "os error 98\n".into(),
                ..step.fails_if(is_unlucky && !call.needs.is_alone)
            },
            6 => step.fails_if(!call.is_whole && !call.after.is_empty()),
            _ => step,
        }
    }
}

#[test]
fn a_mutant_that_changes_nothing_is_never_detected_and_one_that_does_always_is() {
    let mut detections = 0;
    for seed in 0..300 {
        let (mut random, mut script) = (fastrand::Rng::with_seed(seed), Script::new("kn"));
        script.options.jobs = 2;
        for name in &["a", "b", "c", "d", "e"][..random.usize(1..=5)] {
            script = script.test(name, steady_test(&mut random));
        }
        let seen = script.run();
        let [real, harmless] = seen.statuses()[..] else {
            panic!()
        };
        assert!(!harmless.is_detected(), "seed {seed}: {}", seen.reason("n"));
        assert!(real != Survived, "seed {seed}");
        detections += usize::from(real.is_detected());
    }
    assert!(detections > 150, "{detections}");
}

#[test]
fn whichever_facts_are_known_the_verdicts_are_those_of_a_run_that_knows_none() {
    let mut reuses = 0;
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut script = Script::new("1234").with(|script| script.uses_statics = random.bool());
        for name in ["a", "b", "c", "d"] {
            let (reaches, time) = (
                ["", "12", "23", "123"][random.usize(..4)],
                ms(random.u64(1..9)),
            );
            let (same, kills) = (
                ["", "2", "3"][random.usize(..3)],
                random.char('1'..='6').to_string(),
            );
            let can_kill = reaches.contains(&kills) && same != kills;
            let step = move || Step {
                same,
                ..reach(reaches).taking(time)
            };
            script = script.test(name, move |call| {
                step().fails_if(can_kill && call.has(&kills))
            });
        }
        let fresh = script.try_run().unwrap();
        script.known = fresh.kept.clone();
        assert!(script.try_run().unwrap().calls.is_empty(), "seed {seed}");
        script.known.retain(|_| random.bool());
        let again = script.try_run().unwrap();
        assert_eq!(again.statuses(), fresh.statuses(), "seed {seed}");
        reuses += ["1", "2", "3"]
            .iter()
            .filter(|id| again.is_reused(id))
            .count();
    }
    assert!(reuses > 50, "{reuses}");
}
