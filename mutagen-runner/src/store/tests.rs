//! Which results are reused after which edits.

use super::*;

/// Bodies 0 and 1 have guards, and 2 has none.
fn state() -> State {
    let tests = [("one".into(), 0), ("two".into(), 0)].into();
    State {
        context: 0,
        docs: 0,
        bodies: vec![0; 3],
        guarded: [0, 1].into(),
        tests,
    }
}

fn id(name: &str) -> MutantId {
    MutantId(name.into())
}

const PASSED: [&str; 4] = [
    "m::one (a.rs)",
    "m::two::case (a.rs)",
    "a.rs - f (line 1)",
    "a.rs",
];

fn killed() -> Judgement {
    Judgement {
        killer: Some(PASSED[0].into()),
        ..Judgement::of(Verdict::new(Status::Killed, ""))
    }
}

fn survived(tests: &[&str]) -> Judgement {
    Judgement {
        passed: tests.iter().map(|test| test.to_string()).collect(),
        ..Judgement::of(Verdict::new(Status::Survived, ""))
    }
}

struct Runs(tempfile::TempDir);

impl Runs {
    /// After a run that has a kill, a survivor and a rebuilt mutant.
    fn new() -> Runs {
        let runs = Runs(tempfile::tempdir().unwrap());
        let store = runs.open(|_| {}, Reuse::Everything);
        store
            .keep(&id("killed"), &killed(), Ran::These([0].into()))
            .unwrap();
        store
            .keep(&id("survived"), &survived(&PASSED), Ran::These([0].into()))
            .unwrap();
        store.keep_rebuilt(&id("rebuilt"), &killed()).unwrap();
        runs
    }

    fn open(&self, edit: fn(&mut State), reuse: Reuse) -> Store {
        let mut now = state();
        edit(&mut now);
        Store::open(&self.0.path().join("verdicts"), &now, reuse).unwrap()
    }
}

/// Whether the kill holds, the numbers of the passes that do, and whether the rebuilt verdict does.
fn holding(store: &Store) -> (bool, Vec<usize>, bool) {
    let passed = store.recall(&id("survived")).passed;
    let numbers = (0..PASSED.len()).filter(|&number| passed.contains(PASSED[number]));
    (
        store.recall(&id("killed")).detection.is_some(),
        numbers.collect(),
        store.rebuilt(&id("rebuilt")).is_some(),
    )
}

#[test]
fn a_result_holds_until_something_that_it_may_depend_on_changes() {
    let runs = Runs::new();
    let after = |edit| holding(&runs.open(edit, Reuse::Everything));
    let nothing = (false, vec![], false);
    assert_eq!(after(|now| now.context = 1), nothing);
    assert_eq!(after(|now| now.bodies[0] = 1), nothing);
    assert_eq!(after(|now| now.bodies[2] = 1), nothing);
    assert_eq!(
        after(|now| now.bodies[1] = 1),
        (true, vec![0, 1, 2, 3], false)
    );
    assert_eq!(
        after(|now| _ = now.tests.insert("new".into(), 1)),
        (true, vec![0, 1, 2], false)
    );
    assert_eq!(
        after(|now| _ = now.tests.insert("one".into(), 1)),
        (false, vec![1, 2], false)
    );
    assert_eq!(
        after(|now| _ = now.tests.remove("two")),
        (true, vec![0, 2], false)
    );
    assert_eq!(after(|now| now.docs = 1), (true, vec![0, 1], false));
    assert_eq!(after(|_| {}), (true, vec![0, 1, 2, 3], true));
}

#[test]
fn a_new_pass_joins_those_that_hold_and_a_correction_clears_all() {
    let (runs, edit) = (Runs::new(), |now: &mut State| {
        _ = now.tests.insert("one".into(), 1)
    });
    let store = runs.open(edit, Reuse::Everything);
    store
        .keep(&id("survived"), &survived(&PASSED[..1]), Ran::Unknown)
        .unwrap();
    assert_eq!(holding(&runs.open(edit, Reuse::Everything)).1, [0, 1, 2]);

    let store = runs.open(|_| {}, Reuse::Everything);
    store
        .keep(
            &id("killed"),
            &Judgement::of(Verdict::not_run()),
            Ran::Unknown,
        )
        .unwrap();
    let store = runs.open(|_| {}, Reuse::Everything);
    assert_eq!(
        (holding(&store).0, store.was_detected(&id("killed"))),
        (false, Some(true))
    );
}

#[test]
fn without_reuse_only_a_stopped_run_is_resumed_and_killers_are_still_hints() {
    let runs = Runs::new();
    for _ in 0..2 {
        let store = runs.open(|_| {}, Reuse::Unfinished);
        assert!(holding(&store).0 && store.resumes(&id("killed")));
    }
    let store = runs.open(|_| {}, Reuse::Nothing);
    assert!(!holding(&store).0 && store.recall(&id("killed")).last_killer.is_some());
    store.finish().unwrap();
    assert!(!holding(&runs.open(|_| {}, Reuse::Unfinished)).0);
    assert!(!runs.open(|_| {}, Reuse::Everything).resumes(&id("killed")));
}
