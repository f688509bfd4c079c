//! What earlier runs showed spares trials, but never the clean run.

use super::*;

fn recalling(recall: fn() -> Recollection) -> Script {
    let script = Script::new("1")
        .test("a", |_| reach("1"))
        .test("b", |_| reach("1").taking(ms(50)));
    script.with(|script| script.recall = recall)
}

fn passed(tests: &[&str]) -> Recollection {
    Recollection {
        passed: tests.iter().map(|test| format!("{test} (lib)")).collect(),
        ..Recollection::default()
    }
}

fn killed_by(test: &str) -> Recollection {
    Recollection {
        last_killer: Some(format!("{test} (lib)")),
        detection: Some(Verdict::new(Killed, "then")),
        ..passed(&[])
    }
}

#[test]
fn a_survivor_meets_only_the_tests_that_it_has_not_passed() {
    let seen = recalling(|| passed(&["a"])).run();
    assert_eq!(
        (
            seen.statuses(),
            &*seen.met("1"),
            seen.judgement("1").is_reused
        ),
        (vec![Survived], "b", false)
    );
    let unviable = Some(Verdict::new(CompileError, "it is not asked"));
    let seen = recalling(|| passed(&["a", "b"]))
        .with(|script| script.prepared = unviable)
        .run();
    assert_eq!(
        (
            seen.statuses(),
            &*seen.met("1"),
            seen.judgement("1").is_reused
        ),
        (vec![Survived], "", true)
    );
    assert!(seen.calls.iter().all(|call| call.is_recording));
}

#[test]
fn a_detection_stands_while_its_test_is_there_and_steady() {
    let seen = recalling(|| killed_by("b")).run();
    assert_eq!(
        (seen.reason("1"), seen.judgement("1").is_reused),
        ("then", true)
    );
    assert!(seen.calls.iter().all(|call| call.is_recording));
    assert_eq!(recalling(|| killed_by("c")).run().statuses(), [Survived]);
    let flaky = recalling(|| killed_by("c")).test("c", |call| reach("1").fails_if(call.runs == 0));
    assert_eq!(flaky.run().statuses(), [Survived]);
}

#[test]
fn the_last_killer_goes_first_and_can_be_the_only_test_to_run() {
    let script = recalling(|| Recollection {
        detection: None,
        ..killed_by("b")
    });
    assert_eq!(script.run().met("1"), "ba");
    let seen = script
        .with(|script| script.only_tests = Some(["b (lib)".into()].into()))
        .run();
    assert!(seen.calls.iter().all(|call| call.test == "b") && seen.met("1") == "b");
}

#[test]
fn the_functions_that_the_clean_run_entered_are_known() {
    let script = Script::new("123").test("a", |_| reach("1"));
    let entered = script.test("b", |_| reach("3")).run().effort.entered;
    assert_eq!(Vec::from_iter(entered), ["1", "3"]);
}
