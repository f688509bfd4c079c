use crate::protocol::{Function, Reason, Record, Risk, Withdrawals};
use crate::testing::Case;

fn functions(case: &Case) -> Vec<Function> {
    let function = |record| match record {
        Record::Function(function) => Some(function),
        _ => None,
    };
    case.rewritten()
        .records
        .into_iter()
        .filter_map(function)
        .collect()
}

fn code(case: &Case) -> String {
    case.rewritten().code.to_string().replace(' ', "")
}

/// The case after an attempt that has shown this about its first function.
fn after(mut case: Case, withdrawals: Withdrawals) -> Case {
    let digest = functions(&case).remove(0).digest;
    case.instructions.withdrawals = vec![(digest, withdrawals)];
    case
}

#[test]
fn only_chosen_functions_are_mutated_under_the_path_of_their_scope() {
    let mut case = Case::new("mod m { fn f() { fn g() {} } impl S { const A: T = a; } fn h() {} }");
    case.request.scope = vec!["outer".into()];
    case.request.chosen.retain(|key| key.name != "h");
    let found = functions(&case);
    let found = found.iter().map(|it| (&*it.path, it.has_statements));
    let expected = [
        ("outer::m::f", true),
        ("outer::m::f::g", false),
        ("outer::m::S::A", false),
    ];
    assert_eq!(Vec::from_iter(found), expected);
}

#[test]
fn a_digest_changes_with_the_code_and_for_a_macro_with_its_callers() {
    let digest = |code, callers: &str| {
        let mut case = Case::new(code);
        case.request.callers = callers.into();
        functions(&case).remove(0).digest
    };
    assert_ne!(digest("a", ""), digest("b", ""));
    assert_eq!(digest("a", ""), digest("a", "others"));
    let rule = "macro_rules! m { () => { a } }";
    assert_ne!(digest(rule, ""), digest(rule, "others"));
}

#[test]
fn a_withdrawn_mutant_is_listed_but_not_compiled() {
    let case = Case::new("g(a + b, c - d)").only("arithmetic");
    let before = case.mutants();
    let mutants = vec![before[0].id.clone()];
    let case = after(
        case,
        Withdrawals {
            mutants,
            ..Withdrawals::default()
        },
    );
    assert_eq!(case.mutants(), before);
    assert_ne!(before[0].landmark, before[1].landmark);
    assert!(code(&case).contains("g(a+b,(match"), "{}", code(&case));
}

#[test]
fn a_comparison_whose_operands_cannot_be_borrowed_is_copied() {
    let case = Case::new("g(a < b)").only("comparison");
    assert!(!code(&case).contains("a<=b"));
    let unwatched = vec![case.mutants().remove(0).id];
    let case = after(
        case,
        Withdrawals {
            unwatched,
            ..Withdrawals::default()
        },
    );
    assert!(code(&case).contains("a<=b") && code(&case).contains("a>=b"));
}

#[test]
fn a_const_fn_stays_as_written_once_it_is_found_to_be_evaluated_or_must_be_left_alone() {
    let case = Case::new("const fn f() { loop { g(true) } }").only("boolean");
    assert!(functions(&case)[0].assumes_run_time);
    let mut evaluated = case.clone();
    evaluated.request.unevaluated.clear();
    for case in [
        evaluated,
        after(
            case.clone(),
            Withdrawals {
                is_evaluated: true,
                ..Withdrawals::default()
            },
        ),
        after(
            case,
            Withdrawals {
                is_left_alone: true,
                ..Withdrawals::default()
            },
        ),
    ] {
        assert_eq!(code(&case), "constfnf(){loop{g(true)}}");
        assert_eq!(case.mutants()[0].risk, Risk::Constant);
    }
}

#[test]
fn a_function_that_is_left_alone_does_not_even_count_its_loops() {
    let withdrawals = Withdrawals {
        is_left_alone: true,
        ..Withdrawals::default()
    };
    let case = after(Case::new("loop { g(true) }"), withdrawals);
    assert_eq!(code(&case), "fnf(){loop{g(true)}}");
}

#[test]
fn a_borrowed_constant_with_many_mutants_is_a_table_but_a_macro_call_is_not() {
    let risk = |code: &str, count| {
        let code = code.replace("..", &"true,".repeat(count));
        Case::new(&code).only("boolean").mutants()[0].risk
    };
    assert_eq!(risk("&[..]", 24), Risk::Checked);
    assert_eq!(risk("&[..]", 25), Risk::Constant);
    assert_eq!(risk("own!(..)", 25), Risk::Checked);
}

#[test]
fn only_a_plain_build_has_a_function_with_no_mutant_tell_of_its_calls() {
    let tells = |case: Case| functions(&case.only("boolean"))[0].tells_of_calls;
    assert!(tells(Case::new("g()").plain()));
    assert!(!tells(Case::new("g()")));
    assert!(!tells(Case::new("g(true)").plain()));
    assert!(!tells(Case::new("const fn f() { g() }").plain()));
}

#[test]
fn an_opt_in_operator_is_planted_if_some_choice_asks_for_it_and_none_forbids_it() {
    let edits = |mark: &str, also: &[&str]| {
        let mut case = Case::new(&format!(
            "#[mutate({mark})] mod m {{ fn f() -> ! {{ g(a, true) }} }}"
        ));
        case.instructions.operators.also = also.iter().map(|it| it.to_string()).collect();
        Vec::from_iter(case.mutants().into_iter().map(|it| it.operator))
    };
    assert_eq!(edits("", &[]), ["boolean"]);
    assert_eq!(edits("", &["variables"]), ["argument_order", "boolean"]);
    assert_eq!(
        edits("except(literals)", &["variables"]),
        ["argument_order"]
    );
    assert_eq!(edits("only(boolean)", &["variables"]), ["boolean"]);
    assert_eq!(edits("skip", &[]), [""; 0]);

    let mut case = Case::new("fn f() -> ! { g(true) }");
    case.request.operators.except = vec!["boolean".into()];
    assert_eq!(case.edits(), [""; 0]);
}

#[test]
fn items_in_test_code_within_a_body_are_not_mutated() {
    let case = Case::new(
        "#[cfg(test)] { fn a() {} } #[cfg(test)] let x = { fn b() {} };
        match x { #[cfg(test)] A => { fn c() {} } #[a] B => { fn d() {} } }",
    );
    let paths = functions(&case).into_iter().map(|it| it.path);
    assert_eq!(Vec::from_iter(paths), ["f", "f::d"]);
}

#[test]
fn the_settings_add_calls_to_swap_one_way() {
    let mut case = Case::new("pay(a); refund(a);").only("swapped_call");
    case.instructions.swaps = vec![("pay".into(), "refund".into())];
    assert_eq!(case.edits(), ["pay → refund"]);
}

#[test]
fn a_mutant_that_is_set_apart_is_a_plain_edit_in_a_copy_of_the_body() {
    let mut case = Case::new("g(true); h(false)").only("boolean");
    let before = case.mutants();
    let withdrawals = Withdrawals {
        apart: vec![before[0].id.clone()],
        ..Withdrawals::default()
    };
    case.instructions.withdrawals = vec![(functions(&case)[0].digest.clone(), withdrawals)];
    let code = case.rewritten().code.to_string().replace(' ', "");
    assert!(
        code.contains("{return{g(false);h(false)};}g(true);h(("),
        "{code}"
    );
    assert_eq!(case.mutants()[1], before[1]);

    let can_be_copied = |code| functions(&Case::new(code))[0].can_be_copied;
    assert!(can_be_copied("fn f(a: impl T) {}") && !can_be_copied("fn f() -> impl T {}"));
}

#[test]
fn withdrawals_hold_only_for_the_code_that_they_were_found_in() {
    let withdrawals = Withdrawals {
        is_left_alone: true,
        ..Withdrawals::default()
    };
    let mut case = Case::new("g(true)");
    case.instructions.withdrawals = vec![("another digest".into(), withdrawals)];
    assert_ne!(case.mutants()[0].risk, Risk::Constant);
}

#[test]
fn a_rule_that_is_evaluated_has_no_guards_and_waits_for_no_expansion() {
    let mut case = Case::new("macro_rules! m { () => { g(true) } }").only("boolean");
    assert!(functions(&case)[0].awaits_expansion);
    case.request.unevaluated.clear();
    assert!(!functions(&case)[0].awaits_expansion);
    assert_eq!(case.mutants()[0].risk, Risk::Constant);
}

#[test]
fn the_registry_gets_a_line_for_a_function_and_for_each_of_its_mutants() {
    let code = Case::new("g(true)")
        .only("boolean")
        .plain()
        .rewritten()
        .code;
    let texts = crate::tokens::flatten(code)
        .into_iter()
        .map(|tree| tree.to_string());
    let mut literals = texts.flat_map(|text| syn::parse_str::<syn::LitStr>(&text));
    let listing = literals
        .find(|it| it.value().starts_with("Function"))
        .unwrap()
        .value();
    let records = Vec::from_iter(listing.lines().filter_map(crate::protocol::decode));
    assert!(matches!(
        records[..],
        [Record::Function(_), Record::Mutant(_)]
    ));
}

#[test]
fn each_outermost_unsafe_block_that_is_left_alone_is_listed() {
    let lines = |case: &Case| {
        let line = |record| match record {
            Record::Omitted(code) if code.reason == Reason::Unsafe => Some(code.line),
            _ => None,
        };
        Vec::from_iter(case.rewritten().records.into_iter().filter_map(line))
    };
    let mut case =
        Case::new("unsafe {\nunsafe { a } }\ng(|| unsafe { b });\nx.expect(unsafe { c })");
    assert_eq!(lines(&case), [1, 3]);
    case.instructions.mutate_unsafe = true;
    assert_eq!(lines(&case), [0; 0]);

    let conditional = Case::new("#[cfg(a)] unsafe { a }").only("jump");
    assert!(code(&conditional).contains("announce!(\"Absent"));
}

#[test]
fn a_function_panics_only_where_no_other_guard_is_compiled_in() {
    let operators = |case: &Case| Vec::from_iter(case.mutants().into_iter().map(|it| it.operator));
    let case = Case::new("fn f() -> &T { g(true) }");
    assert_eq!(operators(&case), ["boolean"]);
    let before = case.mutants().remove(0);
    let withdrawals = Withdrawals {
        mutants: vec![before.id.clone()],
        ..Withdrawals::default()
    };
    let case = after(case, withdrawals);
    assert_eq!(operators(&case), ["boolean", "panic"]);
    assert_eq!(case.mutants()[0], before);

    let conditional = Case::new("fn f() -> &T { #[cfg(a)] let b = true; c }");
    assert_eq!(operators(&conditional), ["boolean", "panic"]);
    let mut evaluated = Case::new("const fn f() -> &T { a }");
    evaluated.request.unevaluated.clear();
    assert_eq!(operators(&evaluated), [""; 0]);
}

#[test]
fn a_plain_build_counts_the_mutants_that_it_leaves_out() {
    let case = Case::new("fn f() -> &T { g(); h(true); a }");
    assert_eq!(functions(&case)[0].left_out, 0);
    assert_eq!(functions(&case.plain())[0].left_out, 2);
}

#[test]
fn alternatives_that_overlap_before_a_guard_with_effects_stay_as_written() {
    let is_kept = |pattern: &str, guard| {
        let case = Case::new(&format!("matches!(a,{pattern} if {guard})")).only("pattern");
        code(&case).contains(&format!("matches!(a,{pattern}if"))
    };
    assert!(is_kept("(A,_)|(_,A)", "g()"));
    assert!(!is_kept("(A,_)|(_,A)", "b") && !is_kept("A|B", "g()"));
}

#[test]
fn the_runners_probe_gives_its_key_to_the_table_and_changes_nothing_else() {
    const PROBE: &str = "::__mutagen::__private::enter(0x0123456789ab);";
    let (bare, probed) = (Case::new("g(true)"), Case::new(&format!("{PROBE} g(true)")));
    let ids = |case: &Case| Vec::from_iter(case.mutants().into_iter().map(|it| it.id));
    assert_eq!(ids(&probed), ids(&bare));
    assert_eq!(functions(&probed)[0].digest, functions(&bare)[0].digest);
    assert!(code(&probed).contains("new(\"0123456789ab\"") && !code(&probed).contains(PROBE));

    let withdrawals = Withdrawals {
        is_left_alone: true,
        ..Withdrawals::default()
    };
    let left_alone = after(probed, withdrawals);
    assert_eq!(code(&left_alone), format!("fnf(){{{PROBE}g(true)}}"));
}
