use super::*;
use crate::model::listing::Listing;
use crate::model::listing::examples::{self, region};
use crate::model::source::Position;
use mutagen_syntax::protocol::{Mutant, Proviso, Record, Risk};

/// A mutant of each risk, on the line of its number, with its landmarks at columns 5 and 6.
fn listing() -> Listing {
    let risks = [
        Risk::Safe,
        Risk::Comparison,
        Risk::Checked,
        Risk::Flow,
        Risk::Flow,
    ];
    examples::listing((2..).zip(risks).map(|(line, risk)| Mutant {
        risk,
        capture_landmark: Some(region(line, 6, 6).start),
        ..examples::mutant(line, region(line, 5, 9))
    }))
}

fn error(code: &str, spots: &[(u32, u32, u32)]) -> [CompilerError; 1] {
    let spot = |&(line, from, to)| {
        (
            "lib.rs".into(),
            Location {
                start: Position { line, column: from },
                end: Position { line, column: to },
            },
        )
    };
    [CompilerError {
        code: code.into(),
        message: "no".into(),
        spots: spots.iter().map(spot).collect(),
    }]
}

fn rulings(blamer: &Blame) -> Vec<String> {
    blamer.rulings["digest"]
        .mutants
        .iter()
        .map(|(id, ruling)| format!("{id} {ruling:?}").replace("(\"no\")", ""))
        .collect()
}

#[test]
fn a_function_that_a_constant_calls_gets_its_const_back() {
    let mut listing = listing();
    listing.functions[0].assumes_run_time = true;
    for (called, spot, is_evaluated) in [
        ("T::<u8>::f::<1>", 20, true),
        ("T::g", 20, false),
        ("Function::on", 3, true),
    ] {
        let [mut failure] = error("E0015", &[(spot, 1, 2)]);
        failure.message = format!("cannot call non-const function `{called}` in constants");
        let mut blamer = Blame::new(&listing, Rulings::new());
        blamer.rule(&[failure]);
        assert_eq!(
            blamer.rulings.values().any(|ruled| ruled.is_evaluated),
            is_evaluated,
            "{called}"
        );
    }
}

#[test]
fn only_an_error_that_no_guard_could_cause_rejects_its_mutant_at_once() {
    let listing = listing();
    for (code, line, column, expected) in [
        ("E0369", 4, 5, "4 Rejected"),
        ("E0308", 5, 5, "5 Rejected"),
        ("E0308", 4, 5, "4 Apart"),
        ("E0716", 5, 5, "5 Apart"),
        ("E0369", 2, 5, "2 Apart"),
        ("E0277", 4, 6, "4 Apart"),
    ] {
        let mut blame = Blame::new(&listing, Rulings::new());
        let failure = error(code, &[(line, column, column)]);
        assert!(blame.rule(&failure) && blame.question().is_none());
        assert_eq!(rulings(&blame), [expected]);
        if expected.ends_with("Apart") {
            blame.rule(&failure);
        }
        assert_eq!(rulings(&blame), [format!("{line} Rejected")]);
    }
}

#[test]
fn an_error_that_may_follow_from_another_mutants_type_rejects_nothing() {
    let listing = listing();
    let mut blame = Blame::new(&listing, Rulings::new());
    blame.rule(&[error("E0308", &[(4, 5, 5)]), error("E0599", &[(5, 5, 5)])].concat());
    assert_eq!(rulings(&blame), ["4 Apart"]);
}

#[test]
fn a_comparison_gets_a_plainer_guard_before_it_is_set_apart() {
    let (listing, borrowed) = (listing(), error("E0502", &[(3, 7, 9), (3, 5, 5)]));
    let mut blame = Blame::new(&listing, Rulings::new());
    blame.rule(&borrowed);
    assert_eq!(rulings(&blame), ["3 Unwatched"]);
    blame.rule(&borrowed);
    assert_eq!(blame.rulings["digest"].withdrawals().apart[0], "3");
}

#[test]
fn without_a_copy_of_the_body_a_suspect_is_never_called_unviable() {
    let (mut listing, moved) = (listing(), error("E0382", &[(8, 1, 2), (4, 1, 2)]));
    listing.functions[0].can_be_copied = false;
    let mut blame = Blame::new(&listing, Rulings::new());
    blame.rule(&moved);
    blame.rule(&[]);
    assert_eq!(rulings(&blame), ["5 Unguardable"]);
}

#[test]
fn the_search_widens_to_the_function_and_then_gives_up() {
    let (listing, stubborn) = (listing(), error("E0599", &[(8, 1, 2)]));
    let mut blame = Blame::new(&listing, Rulings::new());
    assert_eq!((0..9).take_while(|_| blame.rule(&stubborn)).count(), 4);
    assert_eq!(blame.rulings["digest"].left_alone.as_deref(), Some("no"));
    assert!(!blame.rule(&error("E0599", &[(20, 1, 2)])));
}

/// Each fault is a set of mutants that fail together, with an error that points at any bystander.
#[test]
fn exactly_the_mutants_that_fail_by_themselves_are_rejected_and_none_needs_a_build() {
    let place = |index: u32| (2 + index / 5, 5 + index % 5 * 10);
    let listing = examples::listing((0..30).map(|index| Mutant {
        risk: Risk::Flow,
        ..examples::mutant(
            index,
            region(place(index).0, place(index).1, place(index).1 + 4),
        )
    }));
    let at_landmark = |index| error("E0382", &[(place(index).0, place(index).1, place(index).1)]);
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let faults = Vec::from_iter((0..random.u32(1..5)).map(|_| {
            let count = random.usize(1..3);
            (random.choose_multiple(0..30, count), random.u32(0..30))
        }));
        let culprits =
            Vec::from_iter((0..30).filter(|index| faults.iter().any(|(set, _)| *set == [*index])));
        let ruling = |rulings: &Rulings, index: u32| {
            rulings
                .get("digest")?
                .mutants
                .get(&MutantId(index.to_string()))
                .cloned()
        };
        let rustc = |rulings: &Rulings| {
            let in_place = faults
                .iter()
                .filter(|(set, _)| set.iter().all(|&it| ruling(rulings, it).is_none()));
            let apart = culprits
                .iter()
                .filter(|&&it| ruling(rulings, it) == Some(Ruling::Apart));
            let mut failures = Vec::from_iter(in_place.flat_map(|&(_, bystander)| {
                let (line, column) = place(bystander);
                let shown = u32::from(ruling(rulings, bystander).is_none());
                error("E0382", &[(line, 1, 2), (line, column, column + 1 - shown)])
            }));
            failures.extend(apart.flat_map(|&it| at_landmark(it)));
            failures
        };

        let mut blame = Blame::new(&listing, Rulings::new());
        for attempt in 1.. {
            let question = blame.question();
            let failures = rustc(question.as_ref().map_or(&blame.rulings, |it| &it.rulings));
            if question.is_none() && failures.is_empty() {
                break;
            }
            assert!(blame.rule(&failures) || failures.is_empty(), "{seed}");
            assert!(attempt < 10, "{seed}");
        }
        for index in 0..30 {
            let expected = match culprits.contains(&index) {
                true => vec![Some(Ruling::Rejected("no".into()))],
                false => vec![None, Some(Ruling::Apart)],
            };
            assert!(expected.contains(&ruling(&blame.rulings, index)), "{seed}");
        }
    }
}

#[test]
fn a_macro_that_refuses_a_literal_refuses_the_edit_and_not_its_guard() {
    let listing = listing();
    for (token, is_rejected) in [("'x'", true), ("{", false)] {
        let [mut failure] = error("", &[(4, 5, 5)]);
        failure.message = format!("no rules expected `{token}`");
        let mut blame = Blame::new(&listing, Rulings::new());
        blame.rule(&[failure]);
        assert_eq!(rulings(&blame)[0].contains("Rejected"), is_rejected);
    }
}

#[test]
fn an_error_in_a_macro_that_only_a_mutant_meets_is_that_mutants() {
    let mut listing = listing();
    listing.functions.push(mutagen_syntax::protocol::Function {
        region: region(20, 1, 9),
        head: region(20, 1, 9).start,
        digest: "rule".into(),
        can_be_copied: false,
        ..listing.functions[0].clone()
    });
    let failure = error("", &[(20, 2, 3), (4, 5, 5)]);
    let mut blame = Blame::new(&listing, Rulings::new());
    assert!(blame.rule(&failure) && blame.rule(&failure));
    assert_eq!(rulings(&blame), ["4 Rejected"]);

    let mut blame = Blame::new(&listing, Rulings::new());
    blame.rule(&[failure, error("", &[(20, 2, 3), (8, 1, 2)])].concat());
    assert!(!blame.rulings.contains_key("digest"));
}

#[test]
fn a_warning_rejects_only_the_mutant_at_whose_landmark_it_stands() {
    let mut listing = listing();
    listing.mutants[2].record.proviso = Proviso::HasDefault;
    listing.mutants[3].record.proviso = Proviso::IsAlone;
    let lack = format!(
        "use of deprecated method: {}",
        mutagen::__private::NO_DEFAULT
    );
    for (message, spot, is_rejected, strays) in [
        (&*lack, (4, 5, 5), true, 0),
        (&*lack, (4, 5, 9), false, 1),
        (&*lack, (2, 5, 5), false, 1),
        (
            "use of a deprecated item of the user's",
            (4, 5, 5),
            false,
            0,
        ),
    ] {
        let [mut warning] = error("deprecated", &[spot]);
        warning.message = message.into();
        let (defaults, mut rulings) = (Defaults::read(&listing, vec![warning]), Rulings::new());
        let spare = Vec::from_iter((!is_rejected).then(|| "5".into()));
        assert_eq!(defaults.settle(&mut rulings), Record::Absent(spare));
        assert_eq!(
            (!rulings.is_empty(), defaults.strays.len()),
            (is_rejected, strays)
        );
    }
}

#[test]
fn a_question_is_about_the_functions_in_doubt_alone() {
    let mut listing = listing();
    listing.functions.push(mutagen_syntax::protocol::Function {
        region: region(20, 1, 9),
        head: region(20, 1, 9).start,
        digest: "sound".into(),
        ..listing.functions[0].clone()
    });
    let mut blame = Blame::new(&listing, Rulings::new());
    blame.rule(&error("E0382", &[(8, 1, 2), (4, 1, 2)]));
    let in_doubt = ("lib.rs".into(), listing.functions[0].region);
    assert_eq!(blame.question().unwrap().functions, [in_doubt]);
}

#[test]
fn an_error_at_a_functions_attribute_costs_only_that_function() {
    let mut listing = listing();
    listing.functions[0].region.start.line = 2;
    let (mut blame, moved) = (
        Blame::new(&listing, Rulings::new()),
        error("E0277", &[(1, 1, 9)]),
    );
    while blame.rule(&moved) {}
    assert_eq!(blame.rulings["digest"].left_alone.as_deref(), Some("no"));
}
