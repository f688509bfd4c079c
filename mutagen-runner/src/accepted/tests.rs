use super::*;
use crate::model::source::{Location, Position, Source};
use crate::report::sample;

const LIST: &str = "\
# Ours.
version 1

# a < b => a <= b
# Seen in review.
harmless | 00000000000b | 1 | src/a.rs | min | comparison | equal either way

debt     | 00000000000a | 2 | src/b.rs | max | comparison

# The end.
";

fn parse(text: &str) -> Result<Accepted, String> {
    format::parse(text, Path::new("list")).map_err(|error| error.to_string())
}

fn mutant(id: u64, twins: u32, file: &str, function: &str) -> Mutant {
    Mutant {
        id: MutantId(format!("{id:012x}")),
        file: file.into(),
        function: function.into(),
        operator: "comparison".into(),
        location: Location {
            start: Position { line: 1, column: 1 },
            end: Position { line: 2, column: 8 },
        },
        replacement: "a <= b".into(),
        twins,
    }
}

fn source() -> Source {
    Source::new("a\r\n    < b".into())
}

fn harmless(reason: &str) -> Acceptance {
    Acceptance::Harmless {
        reason: reason.into(),
    }
}

#[test]
fn an_entry_holds_only_while_id_and_twins_agree() {
    let list = parse(LIST).unwrap();
    let mutants = [
        mutant(0xb, 1, "", ""),
        mutant(0xa, 3, "", ""),
        mutant(0xc, 1, "", ""),
    ];
    assert_eq!(
        mutants.each_ref().map(|it| list.get(it)),
        [Some(&harmless("equal either way")), None, None]
    );
    assert_eq!(
        list.unmatched(&mutants)
            .iter()
            .map(|entry| &entry.id)
            .collect::<Vec<_>>(),
        [&mutants[1].id]
    );
}

#[test]
fn a_rewrite_sorts_entries_and_keeps_their_comments() {
    let mut list = parse(LIST).unwrap();
    let new = mutant(0xc, 1, "src/a.rs", "clamp");
    list.insert(&new, &source(), Acceptance::Debt);
    list.insert(
        &mutant(0xb, 1, "src/a.rs", "min"),
        &source(),
        harmless("a tie"),
    );
    let added = "version 1\n\n# a < b => a <= b\ndebt     | 00000000000c | 1 | src/a.rs | clamp | comparison\n";
    let edited = LIST.replace("equal either way", "a tie");
    assert_eq!(list.to_string(), edited.replace("version 1\n", added));
    assert!(list.remove(&new.id).is_some() && list.remove(&new.id).is_none());
    assert_eq!(list.to_string(), edited);
}

#[test]
fn debt_replaces_a_harmless_entry_only_once_that_is_stale() {
    let mut list = parse(LIST).unwrap();
    for (twins, expected) in [(1, harmless("equal either way")), (2, Acceptance::Debt)] {
        let mutant = mutant(0xb, twins, "src/a.rs", "min");
        list.insert(&mutant, &source(), Acceptance::Debt);
        assert_eq!(list.get(&mutant), Some(&expected));
    }
}

#[test]
fn any_text_survives_saving_and_loading() {
    let root = tempfile::tempdir().unwrap();
    let mut list = Accepted::load(root.path()).unwrap();
    let mut odd = mutant(1, 1, "src/größe #1.rs", "<Flags<{ A | B }>>::get");
    odd.replacement = "ß\n".repeat(100);
    list.insert(&odd, &source(), harmless("a | b\r\n# größer\0\n======= "));
    list.insert(&mutant(2, 1, "", ""), &source(), harmless("\n"));
    list.save(root.path()).unwrap();
    let loaded = Accepted::load(root.path()).unwrap();
    assert_eq!(loaded.entries, list.entries);
    assert_eq!(loaded.to_string(), list.to_string());
    assert_eq!(loaded.get(&odd), Some(&harmless("a | b # größer =======")));
    assert_eq!(loaded.entries().next().unwrap().file, odd.file);
    assert!(
        loaded
            .to_string()
            .contains(&format!("\n# a < b => {}...\n", "ß ".repeat(25)))
    );
}

#[test]
fn an_untidy_file_reads_like_a_clean_one() {
    for untidy in [
        format!("\u{feff}{}", LIST.replace('\n', "\r\n")),
        LIST.replace('\n', " \t\n\n  ").replace(" | ", "\t|"),
        LIST.lines()
            .map(|line| format!("{line}\n{line}\n"))
            .collect(),
        LIST.replace("# The end.", LIST),
        LIST.replace("\n\n", "\n").trim_end().to_owned(),
    ] {
        assert_eq!(parse(&untidy).unwrap().to_string(), LIST, "{untidy:?}");
    }
}

#[test]
fn a_bad_line_is_refused_with_its_place_and_cause() {
    for (old, new, expected) in [
        (
            "version 1",
            "version 2",
            "list:2: the list has format version 2",
        ),
        ("version 1", "", "list:6: expected `version 1`"),
        (
            "# Seen in review.",
            "<<<<<<< HEAD",
            "list:5: a merge conflict",
        ),
        (
            "# Seen in review.",
            "Ask Kim.",
            "list:5: expected `kind | id",
        ),
        ("harmless", "fine", "list:6: the kind is `fine`"),
        (
            " | equal either way",
            "",
            "list:6: a harmless entry needs a reason",
        ),
        ("harmless", "debt", "list:6: debt takes no reason"),
        ("00000000000a", "000a", "list:8: the id is `000a`"),
        ("| 2 |", "| two |", "list:8: the number of twins is `two`"),
        (
            "00000000000a",
            "00000000000b",
            "list:8: an earlier line has another entry for 00000000000b",
        ),
    ] {
        let error = parse(&LIST.replace(old, new)).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
#[cfg(unix)]
fn a_list_behind_a_symbolic_link_is_edited_there_and_the_link_stays() {
    let root = tempfile::tempdir().unwrap();
    let (link, shared) = (root.path().join(FILE_NAME), root.path().join("shared.txt"));
    std::fs::write(&shared, LIST).unwrap();
    std::os::unix::fs::symlink("shared.txt", &link).unwrap();

    let mut list = Accepted::load(root.path()).unwrap();
    list.insert(
        &mutant(0xc, 1, "src/c.rs", "f"),
        &source(),
        Acceptance::Debt,
    );
    list.save(root.path()).unwrap();
    assert_eq!(std::fs::read_link(&link).unwrap(), Path::new("shared.txt"));
    assert_eq!(std::fs::read_to_string(&shared).unwrap(), list.to_string());
    assert_eq!(list.entries().count(), 3);
}

/// Accepts the second `<` of `min` in `a.rs`, and then edits the files. Each function that is
/// named in `judged` has both mutants. Gives those to which the entry now applies.
fn followed(files: &[(&str, &str)], judged: &[(&str, &str)]) -> Vec<String> {
    let report = |file: &str, text: &str, function: &str, number: usize| {
        let start = text.find(&format!("fn {function}")).unwrap();
        let mut operators = text[start..].match_indices('<').map(|(at, _)| start + at);
        let marked = [(); 2].map(|()| format!("{}«<»", &text[..operators.next().unwrap()]));
        let lines = marked
            .each_ref()
            .map(|it| (function, "comparison", &**it, "<=", None));
        let mut report = sample::in_file(file, text, &lines);
        for (result, id) in report.results.iter_mut().zip(2 * number..) {
            result.mutant.id = sample::id(id);
        }
        report
    };
    let before = report("a.rs", MIN, "min", 0);
    let (mut list, accepted) = (Accepted::default(), &before.results[1].mutant);
    list.insert(accepted, before.source_of(accepted), harmless("a tie"));
    list.take_fingerprints([accepted], &before.sources);
    let mut list = parse(&list.to_string()).unwrap();

    let root = tempfile::tempdir().unwrap();
    let files = BTreeMap::from_iter(files.iter().copied());
    for (file, text) in &files {
        std::fs::write(root.path().join(file), text).unwrap();
    }
    let (mut mutants, mut sources) = (Vec::new(), BTreeMap::new());
    for (&(file, function), number) in judged.iter().zip(1..) {
        let after = report(file, files[file], function, number);
        mutants.extend(after.results.into_iter().map(|result| result.mutant));
        sources.extend(after.sources);
    }
    list.follow(&mutants, &sources, root.path());
    mutants.retain(|mutant| list.get(mutant) == Some(&harmless("a tie")));
    let name = |mutant: &Mutant| format!("{} {}", mutant.function, mutant.place());
    mutants.iter().map(name).collect()
}

const MIN: &str = "fn min() { a < b && a < b }";

#[test]
fn an_entry_follows_a_function_that_is_renamed_or_moved() {
    let renamed = "fn least() {\n    a < b\n        && a < b // Tidied.\n}";
    assert_eq!(
        followed(&[("a.rs", renamed)], &[("a.rs", "least")]),
        ["least a.rs:3:14"]
    );
    let moved = [("a.rs", "pub use b::min;"), ("b.rs", MIN)];
    assert_eq!(followed(&moved, &[("b.rs", "min")]), ["min b.rs:1:23"]);
    assert_eq!(followed(&moved[1..], &[("b.rs", "min")]), ["min b.rs:1:23"]);
}

#[test]
fn an_entry_follows_no_edited_body_no_copy_and_neither_of_two() {
    let edited = "fn least() { a < b && a < b && c }";
    assert!(followed(&[("a.rs", edited)], &[("a.rs", "least")]).is_empty());
    assert!(followed(&[("a.rs", MIN), ("b.rs", MIN)], &[("b.rs", "min")]).is_empty());
    let beside = format!("{MIN} {}", MIN.replace("min", "copy"));
    assert!(followed(&[("a.rs", &beside)], &[("a.rs", "copy")]).is_empty());
    let both = [("b.rs", "min"), ("c.rs", "min")];
    assert!(followed(&[("b.rs", MIN), ("c.rs", MIN)], &both).is_empty());
}
