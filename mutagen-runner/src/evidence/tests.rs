use super::files::Files;
use super::*;
use crate::judge::facts::Outcome;
use crate::sandbox::protocol::Look;
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

/// A store in a directory of its own.
struct Place(tempfile::TempDir);

impl Place {
    fn new() -> Place {
        Place(tempfile::tempdir().unwrap())
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("evidence")
    }

    fn open(&self, reuse: Reuse) -> Store {
        Store::open(&self.path(), reuse).unwrap()
    }

    /// The mutants with an outcome that holds while only this version of a function exists.
    fn holding(&self, reuse: Reuse, version: u64) -> Vec<String> {
        let recalled = recall(&self.open(reuse), reuse, version);
        let mut ids = Vec::from_iter(recalled.facts.outcomes.into_keys().map(|it| it.0));
        ids.sort();
        ids
    }
}

fn recall(store: &Store, reuse: Reuse, version: u64) -> Recalled {
    store.recall(Activation::Guard, reuse, |ground| {
        (*ground != Ground::Body(version, "f".into())).then(|| Change::Function("f".into()))
    })
}

fn keep(store: &Store, mutant: &str, test: &str, version: u64) {
    let outcome = Outcome {
        tests: vec![test.into()],
        shown: Shown::Overflowed,
    };
    let ground = store.number(&Ground::Body(version, "f".into())).unwrap();
    let fact = Fact::Outcome(MutantId(mutant.into()), outcome);
    store.keep(Activation::Guard, &fact, vec![ground]).unwrap();
}

#[test]
fn a_fact_holds_whenever_its_grounds_do_and_otherwise_names_the_change() {
    let place = Place::new();
    keep(&place.open(Reuse::Everything), "a", "t", 1);
    keep(&place.open(Reuse::Everything), "b", "t", 2);
    assert_eq!(place.holding(Reuse::Everything, 2), ["b"]);
    assert_eq!(place.holding(Reuse::Everything, 1), ["a"]);
    let store = place.open(Reuse::Everything);
    let changes = recall(&store, Reuse::Everything, 1).changes;
    assert_eq!(
        changes,
        [(MutantId("b".into()), Change::Function("f".into()))].into()
    );
    let rebuilt = store.recall(Activation::Build, Reuse::Everything, |_| None);
    assert!(rebuilt.facts.outcomes.is_empty());
}

#[test]
fn a_fresh_run_discards_at_once_and_ci_takes_only_what_a_stopped_run_left() {
    let place = Place::new();
    let finished = place.open(Reuse::Everything);
    keep(&finished, "a", "t", 1);
    finished.finish().unwrap();
    keep(&place.open(Reuse::Unfinished), "b", "t", 1);
    assert_eq!(place.holding(Reuse::Unfinished, 1), ["b"]);
    assert_eq!(place.holding(Reuse::Everything, 1), ["a", "b"]);
    keep(&place.open(Reuse::Nothing), "c", "t", 1);
    assert_eq!(place.holding(Reuse::Everything, 1), ["c"]);
}

#[test]
fn forgetting_a_test_takes_back_only_its_earlier_facts() {
    let place = Place::new();
    let store = place.open(Reuse::Everything);
    keep(&store, "a", "t", 1);
    keep(&store, "b", "u", 1);
    store.forget("t").unwrap();
    keep(&store, "c", "t", 1);
    assert_eq!(place.holding(Reuse::Everything, 1), ["b", "c"]);
}

#[test]
fn an_unfinished_entry_costs_itself_and_a_damaged_one_costs_all() {
    let place = Place::new();
    for mutant in ["a", "b"] {
        keep(&place.open(Reuse::Everything), mutant, "t", 1);
    }
    let mut bytes = fs::read(place.path()).unwrap();
    fs::write(place.path(), &bytes[..bytes.len() - 1]).unwrap();
    keep(&place.open(Reuse::Everything), "c", "t", 1);
    assert_eq!(place.holding(Reuse::Everything, 1), ["a", "c"]);
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(place.path(), bytes).unwrap();
    assert!(place.holding(Reuse::Everything, 1).is_empty());
}

#[test]
fn the_store_is_bounded_and_keeps_what_is_in_use_and_what_is_recent() {
    let (place, count) = (Place::new(), SPARE_FACTS / 4);
    keep(&place.open(Reuse::Everything), "lasting", "t", 0);
    for version in 1..=12 {
        let store = place.open(Reuse::Everything);
        recall(&store, Reuse::Everything, 0);
        (0..count).for_each(|it| keep(&store, &it.to_string(), "t", version));
        store.finish().unwrap();
    }
    let sizes = [0, 1, 11, 12].map(|version| place.holding(Reuse::Everything, version).len());
    assert_eq!(sizes, [1, 0, count, count]);
}

fn files_of(root: &Path, since: SystemTime) -> Files {
    let copies = vec![root.join("target/tests")];
    Files::new(root, copies, vec![root.join("target")], since)
}

#[cfg(unix)]
#[test]
fn a_file_counts_by_its_content_mode_link_and_absence_but_not_its_time() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let place = Place::new();
    let (root, later) = (place.0.path(), SystemTime::now() + Duration::from_secs(999));
    let state = |name: &str, look| files_of(root, later).state(name.as_ref(), look).unwrap();
    let mut seen = vec![(state("a", Look::Examined), state("", Look::Read))];
    let mut differs = |change: std::io::Result<()>| {
        change.unwrap();
        seen.push((state("a", Look::Examined), state("", Look::Read)));
        let [.., before, after] = seen[..] else {
            panic!()
        };
        (before.0 != after.0, before.1 != after.1)
    };
    let (a, b) = (root.join("a"), root.join("b"));
    assert_eq!(differs(fs::write(&a, "1")), (true, true));
    assert_eq!(differs(fs::write(&a, "1")), (false, false));
    assert_eq!(differs(fs::write(&a, "2")), (true, false));
    assert_eq!(
        differs(fs::set_permissions(&a, PermissionsExt::from_mode(0o700))),
        (true, false)
    );
    assert_eq!(
        differs(fs::rename(&a, &b).and(symlink("b", &a))),
        (true, true)
    );
    assert_eq!(differs(fs::write(&b, "3")), (true, false));
    assert_eq!(differs(fs::create_dir(root.join("target"))), (false, false));

    let earlier = files_of(root, SystemTime::UNIX_EPOCH);
    assert_eq!(
        ["a", "gone"].map(|it| earlier.state(it.as_ref(), Look::Read)),
        [None; 2]
    );
}

#[cfg(unix)]
#[test]
fn a_file_is_known_by_paths_that_hold_when_the_checkout_moves() {
    let files = files_of("/no/such/project".as_ref(), SystemTime::now());
    for (seen, names) in [
        ("/no/such/project/data", &["data"][..]),
        ("/no/such/project/../vectors", &["../vectors"]),
        (
            "/no/such/project/target/tests/no/such/project/data",
            &["data"],
        ),
        ("/no/other", &["../../other", "/no/other"]),
        ("/etc/hosts", &["/etc/hosts"]),
        ("/no/such/project/target/debug/program", &[]),
        ("/proc/12/maps", &[]),
    ] {
        assert_eq!(
            files.names(seen.as_ref()),
            Vec::from_iter(names.iter().map(PathBuf::from))
        );
    }
}
