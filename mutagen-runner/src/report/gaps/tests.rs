use super::*;
use crate::model::verdict::Cause::{self, *};
use crate::report::sample::{self, Line};

const KILLED: Option<Cause> = None;

/// Each gap's sentence and size, the most telling first.
fn told(code: &str, mutants: &[Line]) -> Vec<(String, usize)> {
    let report = sample::of(code, mutants);
    let tell = |gap: Gap| (gap.summary, gap.results.len());
    report.gaps().into_iter().map(tell).collect()
}

#[track_caller]
fn assert_told(code: &str, mutants: &[Line], expected: &[(&str, usize)]) {
    let told = told(code, mutants);
    let told: Vec<_> = told.iter().map(|(text, size)| (&**text, *size)).collect();
    assert_eq!(told, expected);
}

const PRICE: &str = "fn price(n: u32) -> u32 { if n >= 100 { n * 2 + 3 } else { n - 4 } }";
const UNTAKEN: [Line; 6] = [
    ("price", "condition", "n >= 100", "true", KILLED),
    ("price", "condition", "n >= 100", "false", Some(SameValue)),
    ("price", "comparison", ">=", ">", Some(SameValue)),
    ("price", "arithmetic", "*", "/", Some(Unreached)),
    ("price", "integer", "+ «3»", "4", Some(Unreached)),
    ("price", "integer", "4", "5", Some(Unnoticed)),
];

#[test]
fn a_branch_that_never_runs_is_one_gap_with_its_condition() {
    assert_told(
        PRICE,
        &UNTAKEN,
        &[
            ("In `price`, no test makes `n >= 100` true.", 4),
            ("In `price`, no test fails if `4` becomes `5`.", 1),
        ],
    );
}

#[test]
fn an_else_or_an_arm_that_never_runs_is_named_by_its_head() {
    assert_told(
        PRICE,
        &[
            ("price", "arithmetic", "*", "/", KILLED),
            ("price", "integer", "4", "5", Some(Unreached)),
        ],
        &[(
            "In `price`, no test takes the `else` branch of `if n >= 100`.",
            1,
        )],
    );
    assert_told(
        "fn f(op: Op) -> u8 { match op { Op::A => 1, Op::B => 2 } }",
        &[
            ("f", "integer", "1", "0", KILLED),
            ("f", "integer", "2", "0", Some(Unreached)),
        ],
        &[("In `f`, no test takes the match arm for `Op::B`.", 1)],
    );
}

#[test]
fn the_arms_that_never_run_are_one_gap() {
    let arm = |number| ("f", "integer", number, "0", Some(Unreached));
    let mut mutants = ["2", "3", "4", "5"]
        .repeat(2)
        .into_iter()
        .map(arm)
        .collect::<Vec<_>>();
    mutants.push(("f", "integer", "1", "0", KILLED));
    assert_told(
        "fn f() { match x { A => 1, B => 2 * 3, C => 4 * 5 } }",
        &mutants,
        &[("In `f`, no test takes the match arm for `B` or `C`.", 8)],
    );
}

#[test]
fn a_call_that_several_functions_can_drop_is_one_gap_and_comes_before_a_shortcut() {
    let code = "fn a() { if n == 0 { return; } } fn b() { log.add(1); } fn c() { log.add(f(2)); }";
    assert_told(
        code,
        &[
            ("a", "condition", "n == 0", "false", Some(SameValue)),
            ("a", "deletion", "return;", "", Some(Unreached)),
            ("b", "deletion", "log.add(1);", "", Some(Unchecked)),
            ("c", "deletion", "log.add(f(2));", "", Some(Unchecked)),
        ],
        &[
            (
                "No test fails if the call of `log.add` is deleted, in `b` or `c`.",
                2,
            ),
            ("In `a`, no test makes `n == 0` true.", 2),
        ],
    );
}

#[test]
fn no_test_is_asked_of_a_branch_that_is_only_unreachable() {
    let code = "fn f() { if let Some(x) = y { g(7) } else { core::unreachable!(\"no\") } }";
    let mutants = [
        ("f", "condition", "let Some(x) = y", "true", Some(SameValue)),
        ("f", "string", "\"no\"", "\"\"", Some(Unreached)),
        ("f", "variable", "y", "z", Some(Unnoticed)),
    ];
    let last = "Code that is marked as unreachable in `f` needs no test.";
    let first = "In `f`, no test fails if `y` in `let Some(x) = y` becomes `z`.";
    assert_told(code, &mutants, &[(first, 1), (last, 2)]);
    let ordinary = told(&code.replace("unreachable", "panic"), &mutants);
    assert_eq!(
        ordinary[0].0,
        "In `f`, no test makes `y` anything but `Some(x)`."
    );
}

#[test]
fn a_sentence_shows_the_part_of_a_long_statement_that_is_changed() {
    let code = format!("fn f() {{ g({}, n < m); }}", "a".repeat(70));
    let told = told(&code, &[("f", "comparison", "<", "<=", Some(SameValue))]);
    assert!(told[0].0.ends_with("a, n < m)`."), "{told:?}");
}

#[test]
fn a_sentence_shows_where_long_code_differs() {
    let old = format!("{}.min(b)", "a".repeat(70));
    let new = old.replace("min", "max");
    let mutants = [("f", "swapped_call", &*old, &*new, Some(Unnoticed))];
    let told = told(&format!("fn f() {{ {old} }}"), &mutants);
    assert!(told[0].0.contains("a.min(b)` becomes `…a"), "{told:?}");
}

#[test]
fn a_branch_whose_removal_goes_unnoticed_is_one_gap() {
    assert_told(
        PRICE,
        &[
            ("price", "condition", "n >= 100", "false", Some(Unnoticed)),
            ("price", "arithmetic", "*", "/", Some(Unnoticed)),
        ],
        &[(
            "In `price`, no test fails if the branch for `n >= 100` is skipped.",
            2,
        )],
    );
}

#[test]
fn a_boundary_takes_its_literal_along_and_nothing_else() {
    let mut mutants = vec![
        ("price", "integer", "100", "99", Some(Unchecked)),
        ("price", "comparison", ">=", ">", Some(SameValue)),
    ];
    mutants.push(("price", "integer", "4", "5", Some(Unnoticed)));
    let boundary = "In `price`, no test is on the boundary of the `>=` in `n >= 100`.";
    let other = "In `price`, no test fails if `4` becomes `5`.";
    assert_told(PRICE, &mutants, &[(boundary, 2), (other, 1)]);
}

#[test]
fn a_function_whose_body_can_be_replaced_is_one_gap() {
    let body = &PRICE[PRICE.find('{').unwrap()..];
    let mut mutants = UNTAKEN.to_vec();
    mutants.push(("price", "body", body, "{ 0 }", Some(Unchecked)));
    let text = "In `price`, no test fails if the whole body is just `0`.";
    assert_told(PRICE, &mutants, &[(text, 6)]);
}

#[test]
fn a_sentence_has_a_short_name_and_the_call_before_a_question_mark() {
    let (code, function) = (
        "fn a() { let n = 2 + f(x(1, 2)?); }",
        "<It<'_, T> as Read<u8>>::a",
    );
    let mutants = [(
        function,
        "swallowed_error",
        "?",
        ".unwrap()",
        Some(Unchecked),
    )];
    let text = "In `It::a`, no test checks what happens when `x(1, 2)` fails.";
    assert_told(code, &mutants, &[(text, 1)]);
}

#[test]
fn the_functions_of_one_name_that_no_test_runs_are_one_gap() {
    let code = "fn a() { 1 } fn b() { 2 } fn c() { 3 }";
    assert_told(
        code,
        &[
            ("S<T>::a", "body", "{ 1 }", "{}", Some(Unreached)),
            ("<R as X>::a", "body", "{ 2 }", "{}", Some(Unreached)),
            ("c", "integer", "3", "0", Some(Unreached)),
        ],
        &[
            ("No test calls `S::a` or `<R as X>::a`.", 2),
            ("No test runs this code in `c`.", 1),
        ],
    );
}

#[test]
fn uncalled_functions_of_one_form_are_one_gap() {
    assert_told(
        "fn kb() { n * KB } fn mb() { n * MB } fn half() { n / 2 }",
        &[
            ("kb", "body", "{ n * KB }", "{ 0 }", Some(Unreached)),
            ("mb", "body", "{ n * MB }", "{ 0 }", Some(Unreached)),
            ("half", "body", "{ n / 2 }", "{ 0 }", Some(Unreached)),
        ],
        &[
            ("No test calls `kb` or `mb`.", 2),
            ("No test calls `half`.", 1),
        ],
    );
}

#[test]
fn the_alternatives_that_a_function_can_lose_are_one_gap() {
    assert_told(
        "fn f() { match x { A | B => 1, C | D => 2 } }",
        &[
            ("f", "alternative", "| B", "", Some(Unchecked)),
            ("f", "alternative", "C |", "", Some(Unchecked)),
        ],
        &[("In `f`, no test fails if a pattern loses `B` or `C`.", 2)],
    );
}

#[test]
fn an_arm_is_not_called_untaken_for_an_arm_within_it() {
    let code = "fn f() { g(1); match a { A => match b { B => c, C => 2 }, D => d } }";
    assert_told(
        code,
        &[
            ("f", "integer", "1", "0", KILLED),
            ("f", "integer", "2", "3", Some(Unreached)),
        ],
        &[("In `f`, no test takes the match arm for `C`.", 1)],
    );
}

#[test]
fn functions_of_one_name_whose_bodies_can_be_the_same_value_are_one_gap() {
    assert_told(
        "fn eq() { a } fn eq() { b }",
        &[
            ("A::eq", "body", "{ a }", "{ true }", Some(Unnoticed)),
            ("Bag::eq", "body", "{ b }", "{ true }", Some(Unnoticed)),
        ],
        &[(
            "No test fails if the whole body is just `true`, in `A::eq` or `Bag::eq`.",
            2,
        )],
    );
}

#[test]
fn a_gap_with_a_suggested_test_moves_up() {
    let mut report = sample::of(PRICE, &UNTAKEN);
    let last = report.gaps()[1].example().mutant.id.clone();
    report.suggestions.tests.push(SuggestedTest {
        file: "src/lib.rs".into(),
        code: String::new(),
        mutants: vec![last.clone()],
    });
    assert_eq!(report.gaps()[0].example().mutant.id, last);
}

#[test]
fn a_check_and_the_calls_of_it_are_one_gap() {
    let code = "fn check() { debug_assert!(is_sound()); } fn is_sound() -> bool { a() } fn add() { check(); }";
    assert_told(
        code,
        &[
            ("is_sound", "body", "{ a() }", "{ true }", Some(Unnoticed)),
            ("add", "deletion", "check();", "", Some(Unnoticed)),
        ],
        &[(
            "Changes to what only serves debug assertions go undetected, in `is_sound` or `add`.",
            2,
        )],
    );
}

#[test]
fn deprecated_code_and_reserved_memory_come_last() {
    let code = "#[deprecated(note = \"no\")] #[inline] pub(crate) fn outer() { fn old() { 1 } }
        fn new() { let v = Vec::with_capacity(n + 2); if v.len() < v.capacity() { g(3) } }";
    assert_told(
        code,
        &[
            ("old", "body", "{ 1 }", "{ 0 }", Some(Unreached)),
            ("new", "integer", "2", "3", Some(Unnoticed)),
            ("new", "comparison", "<", "<=", Some(Unnoticed)),
        ],
        &[
            (
                "In `new`, no test fails if `<` in `v.len() < v.capacity()` becomes `<=`.",
                1,
            ),
            (
                "In `new`, changes to how much memory is reserved go undetected.",
                1,
            ),
            (
                "Changes go undetected in deprecated, hidden or dead code: `old`.",
                1,
            ),
        ],
    );
}

#[test]
fn a_boundary_at_which_a_branch_does_nothing_comes_after_another() {
    let code = "fn f() { if a > most { most = a } if b < least { least = 0 } }";
    let mutants = [
        ("f", "comparison", ">", ">=", Some(SameValue)),
        ("f", "comparison", "<", "<=", Some(SameValue)),
    ];
    assert!(told(code, &mutants)[0].0.contains("b < least"));
}

#[test]
fn the_errors_that_a_function_can_lose_are_one_gap() {
    let code = "fn a() { x()?; y()?; } fn b() { if bad { return Err(E); } }";
    let mutants = [
        ("a", "swallowed_error", "x()?", "_ = x()", Some(Unchecked)),
        ("a", "swallowed_error", "y()?", "_ = y()", Some(Unchecked)),
        ("b", "condition", "bad", "false", Some(SameValue)),
        ("b", "deletion", "return Err(E);", "", Some(Unreached)),
    ];
    assert_told(
        code,
        &mutants,
        &[
            (
                "In `a`, no test checks what happens when `x()` or `y()` fails.",
                2,
            ),
            (
                "In `b`, no test checks the error that is returned if `bad`.",
                2,
            ),
        ],
    );
}

#[test]
fn two_functions_share_a_gap_for_a_copied_piece_of_code() {
    let sizes = |code: &str| {
        let mutants = [
            ("a", "comparison", "a() { x.f(0) «<»", "<=", Some(SameValue)),
            ("b", "comparison", "b() { x.f(0) «<»", "<=", Some(SameValue)),
        ];
        Vec::from_iter(told(code, &mutants).into_iter().map(|(_, size)| size))
    };
    assert_eq!(sizes("fn a() { x.f(0) < y } fn b() { x.f(0) < y }"), [2]);
    assert_eq!(sizes("fn a() { x.f(0) < y } fn b() { x.f(0) < z }"), [1, 1]);
}

#[test]
fn a_gap_gets_the_test_that_detects_its_example_and_what_may_be_equivalent_ranks_last() {
    let mut report = sample::of(PRICE, &UNTAKEN);
    report.suggestions.tests = [&[1][..], &[1, 2], &[2, 3, 4]]
        .map(sample::suggested_test)
        .into();
    let suggestions: Vec<_> = report.gaps().iter().map(|gap| gap.suggestion).collect();
    assert_eq!(suggestions, [Some(&report.suggestions.tests[1]), None]);
    let (gap, all) = (&report.gaps()[0], &report.suggestions.tests);
    assert_eq!(gap.tests(&report), [&all[1], &all[2]]);
    assert!(gap.heading_of(&all[2]).contains("detects 3 of 4"));

    report.suggestions.possibly_equivalent = (1..5).map(|it| (sample::id(it), 9)).collect();
    assert_eq!(report.gaps()[0].example().mutant.id, sample::id(5));
}

#[test]
fn a_condition_that_is_meant_never_to_vary_is_not_the_example() {
    for (code, value) in [
        ("fn f() { if p.is_null() { abort() } g(7) }", "false"),
        (
            "fn f() { if p == 0 {} else if p.is_null() {} g(7) }",
            "true",
        ),
    ] {
        let mutants = [
            ("f", "condition", "p.is_null()", value, Some(SameValue)),
            ("f", "integer", "7", "8", Some(Unnoticed)),
        ];
        assert!(told(code, &mutants)[0].0.contains("`7` becomes"), "{code}");
        let ordinary = code.replace("abort", "stop").replace("p == 0", "q == 0");
        assert!(
            told(&ordinary, &mutants)[0].0.contains("no test makes"),
            "{code}"
        );
    }
}

#[test]
fn ids_survive_reformatting_edits_elsewhere_and_known_debt() {
    let ids = |report: &Report| Vec::from_iter(report.gaps().into_iter().map(|gap| gap.id));
    let before = ids(&sample::of(PRICE, &UNTAKEN));
    assert_ne!(before[0], before[1]);

    let moved = format!("struct Added;\n{}", PRICE.replace("{ ", "{\n    "));
    let mut report = sample::of(&moved, &UNTAKEN);
    report.results.iter_mut().for_each(|it| it.debt = true);
    assert_eq!(ids(&report), before);
}

#[test]
fn known_debt_comes_last_and_is_never_the_example_beside_a_new_mutant() {
    let mut report = sample::of(PRICE, &UNTAKEN);
    let mut accept_all_but = |replacement: &str| {
        for result in &mut report.results {
            result.debt = result.mutant.replacement != replacement;
        }
        let tell = |gap: &Gap| (gap.example().mutant.replacement.clone(), gap.is_debt());
        Vec::from_iter(report.gaps().iter().map(tell))
    };
    let told = |gaps: [(&str, bool); 2]| gaps.map(|(text, debt)| (text.to_owned(), debt));
    assert_eq!(accept_all_but("5"), told([("5", false), ("false", true)]));
    assert_eq!(accept_all_but("/"), told([("/", false), ("5", true)]));
}

#[test]
fn a_source_that_does_not_lex_still_has_its_gaps() {
    let told = told(&format!("{PRICE} \""), &UNTAKEN);
    assert_eq!(told.iter().map(|(_, size)| size).sum::<usize>(), 5);
}
