use super::encoding::Encoded;
use super::*;
use std::fmt::Debug;

const AWKWARD: &str = "é\t%09%\r\n%25 \\\"";

fn region(line: u32, from: u32, to: u32) -> Region {
    Region {
        start: Point { line, column: from },
        end: Point { line, column: to },
    }
}

#[track_caller]
fn assert_round_trip<T: Encoded + PartialEq + Debug>(value: T) {
    let line = encode(&value);
    assert!(!line.contains(['\n', '\r']), "{line:?}");
    assert_eq!(decode::<T>(&format!("{line}\tmore")), None);
    assert_eq!(decode::<T>(line.rsplit_once('\t').unwrap().0), None);
    assert_eq!(decode(&line), Some(value));
}

#[test]
fn every_record_reads_back_as_written() {
    assert_round_trip(Record::Function(Function {
        file: AWKWARD.into(),
        path: String::new(),
        region: region(1, 2, 3),
        head: Point::default(),
        digest: "d".into(),
        has_statements: true,
        tells_of_calls: false,
        left_out: 3,
        awaits_expansion: false,
        assumes_run_time: true,
        can_be_copied: true,
    }));
    assert_round_trip(Record::Absent(vec!["a".into(), "b".into()]));
    assert_round_trip(Record::Omitted(Omitted {
        id: "id".into(),
        line: 7,
        reason: Reason::Unread("name".into()),
    }));
    assert_round_trip(Record::Expanded("d".into()));
    assert_round_trip(Record::Unseen((AWKWARD.into(), 7)));
    let sides = Probe::Sides((region(1, 1, 2), region(1, 5, 6)));
    for probe in [Probe::Results, Probe::Forced(false), sides] {
        assert_round_trip(Record::Mutant(Mutant {
            id: "id".into(),
            operator: "operator".into(),
            twins: 2,
            target: region(1, 3, 4),
            pieces: vec![Piece::Text(AWKWARD.into()), Piece::Code(region(2, 1, 9))],
            risk: Risk::Flow,
            proviso: Proviso::HasDefault,
            host: region(1, 1, 6),
            acts_on_entry: true,
            landmark: Some(region(4, 5, 6).start),
            capture_landmark: None,
            evidence: Evidence::Values,
            probe,
            site: region(1, 1, 5),
            advice: "Test `{site}`.".into(),
        }));
    }
}

#[test]
fn instructions_and_requests_read_back_as_written() {
    let operators = OperatorChoice {
        only: vec!["a".into()],
        except: vec![],
        also: vec!["b".into(), "c".into()],
    };
    let withdrawals = Withdrawals {
        mutants: vec!["m".into()],
        unwatched: vec!["u".into()],
        apart: vec!["a".into()],
        is_left_alone: true,
        is_evaluated: false,
    };
    assert_round_trip(Instructions::default());
    assert_round_trip(Instructions {
        in_question: vec![("a.rs".into(), Region::default())],
        operators: operators.clone(),
        mutate_unsafe: true,
        skipped_calls: vec![AWKWARD.into()],
        swaps: vec![("pay".into(), "refund".into())],
        withdrawals: vec![("digest".into(), withdrawals)],
    });
    assert_round_trip(Request {
        file: AWKWARD.into(),
        scope: vec!["m".into()],
        chosen: vec![FunctionKey {
            line: 3,
            name: "f".into(),
        }],
        operators,
        ..Request::default()
    });
}

#[test]
fn a_line_of_another_kind_is_refused() {
    for line in ["", "Other\t0", "Absent\tx", "Absent\t2\ta", "Unseen\tf\t-1"] {
        assert_eq!(decode::<Record>(line), None, "{line:?}");
    }
}

#[test]
fn a_region_contains_itself_and_nothing_that_sticks_out() {
    let outer = region(1, 2, 5);
    assert!(outer.contains(outer) && outer.contains(region(1, 3, 4)));
    assert!(!outer.contains(region(1, 1, 4)) && !outer.contains(region(1, 3, 6)));
}

#[test]
fn a_question_needs_only_the_items_that_hold_its_functions_or_that_lose_a_const() {
    let key = |line| FunctionKey {
        line,
        name: "f".into(),
    };
    let [start, end] = [3, 5].map(|line| Point { line, column: 1 });
    let question = Instructions {
        in_question: vec![("a.rs".into(), Region { start, end })],
        ..Instructions::default()
    };
    for (file, line, is_const, is_spare) in [
        ("a.rs", 3, false, false),
        ("a.rs", 6, false, true),
        ("b.rs", 3, false, true),
        ("b.rs", 3, true, false),
    ] {
        let item = Request {
            file: file.into(),
            chosen: vec![key(1), key(line)],
            unevaluated: Vec::from_iter(is_const.then(|| key(line))),
            ..Request::default()
        };
        assert_eq!(question.can_do_without(&item), is_spare, "{file}:{line}");
        assert!(!Instructions::default().can_do_without(&item));
    }
}
