use crate::testing::{assert_edits, Case};

#[test]
fn logging_messages_and_hints_have_no_mutants() {
    assert_edits("arithmetic condition deletion body", &[
(r#"log::record(a + b); tracing::f(a + b)?; info!("{}", a + b); debug_assert!(a);"#, &[]),
(r#"if a + b > c.len() { warn!("w"); } else if d { log::f().await; } else { dbg!(a) }"#, &[]),
(r#"fn f() -> ! { if g(a) { warn!("w"); } }"#, &["g(a) → true", "g(a) → false"]),
(r#"fn f() -> ! { if a { warn!("w"); } else { b } }"#, &["a → true", "a → false"]),
("fn f() -> ! { (a + b).expect(c - d).with_context(|| e - f) }", &["+ → -"]),
("fn f() -> ! { let n = a + b; let m = c - d; g(Vec::with_capacity(n), w.reserve(m), m) }", &["- → +"]),
("fn f() -> ! { (a + b).reserve(c - d) }", &["+ → -"]),
("fn size_hint() { a + b }", &[]),
("impl Debug for T { fn fmt() { a + b } }", &[]),
("unsafe fn f() { a + b }", &[]),
("fn f() -> ! { unsafe { a + b } }", &[]),
]);
}

#[test]
fn a_boundary_that_a_condition_rules_out_is_not_moved() {
    assert_edits(
        "comparison",
        &[
            ("if a != b { return a > b; }", &["!= → ==", "> → <="]),
            (
                "if a.len() == b {} else if b < a.len() {}",
                &["== → !=", "< → >="],
            ),
            ("if a == b {} else { a >= b }", &["== → !=", ">= → <"]),
            (
                "(c && a != b && a < b, a == b || a < b)",
                &["!= → ==", "< → >=", "== → !=", "< → >="],
            ),
            ("a == b && a < b", &["== → !=", "< → <=", "< → >="]),
            (
                "if a != b { a += 1; a < b }",
                &["!= → ==", "< → <=", "< → >="],
            ),
            (
                "if a != b { while a < b {} }",
                &["!= → ==", "< → <=", "< → >="],
            ),
            ("if a != c { a < b }", &["!= → ==", "< → <=", "< → >="]),
            ("if a != g() { a < g() }", &["!= → ==", "< → <=", "< → >="]),
            (
                "if a != b {} else { a < b }",
                &["!= → ==", "< → <=", "< → >="],
            ),
        ],
    );
}

#[test]
fn a_body_is_not_replaced_by_another_spelling_of_itself() {
    assert_edits(
        "body",
        &[
            ("fn f() -> Duration { Duration::from_secs(0) }", &[]),
            (
                "fn f() -> T { T { a: false, b: (None, T::ZERO), c: Bag(vec![]), d: &[] } }",
                &[],
            ),
            (
                r#"fn f() -> String { "".to_string() }"#,
                &[r#"{ "".to_string() } → { String::from("xyzzy") }"#],
            ),
            ("fn f() -> u32 { u32::MIN }", &["{ u32::MIN } → { 1 }"]),
            (
                "fn f() -> T { i32::MIN }",
                &["{ i32::MIN } → { Default::default() }"],
            ),
            (
                "fn f() -> Option<u8> { Some(0) }",
                &["{ Some(0) } → { None }"],
            ),
            (
                "fn f() -> T { T(1) }",
                &["{ T(1) } → { Default::default() }"],
            ),
            ("const fn f() -> T { T(1) }", &[]),
        ],
    );
}

#[test]
fn every_spelling_of_zero_is_known() {
    let is_replaced = |body| {
        !Case::new(&format!("fn f() -> T {{ {body} }}"))
            .only("body")
            .edits()
            .is_empty()
    };
    let zeros = r#"T(0.0) T::EMPTY PhantomData T::zero() T::empty() T::new(0) "".to_owned() [].to_vec() 0.into()"#;
    assert_eq!(zeros.split(' ').find(|it| is_replaced(*it)), None);
    let others = r#"T("a") T(true) Some(0) Err(0) T(0,1) a.into() 0.g() vec![a] own!() T{..a} T{a:0,b} (0,a) [0] &a a+b"#;
    assert_eq!(others.split(' ').find(|it| !is_replaced(*it)), None);
}

#[test]
fn every_hint_message_and_logging_macro_is_known() {
    let calls = "with_capacity with_capacity_and_hasher with_capacity_in reserve reserve_exact \
        try_reserve try_reserve_exact shrink_to shrink_to_fit expect expect_err context \
        with_context wrap_err wrap_err_with instrument";
    for name in calls.split(' ') {
        assert_edits("boolean", &[(&format!("a.{name}(true)"), &[])]);
    }
    for name in "trace debug info warn error log event dbg debug_assert_eq".split(' ') {
        assert_edits(
            "condition body",
            &[(&format!("if a {{ {name}!(b) }}"), &[])],
        );
    }
    assert_edits(
        "boolean",
        &[
            ("#[unsafe(naked)] fn f() { true }", &[]),
            ("log(true)", &["true → false"]),
        ],
    );
}

#[test]
fn a_mere_check_has_one_mutant() {
    assert_edits(
        "deletion swallowed_error",
        &[(
            "fn f() -> Result<T, E> { check_size(a)?; b.validate()?; }",
            &[
                "check_size(a)? → _ = check_size(a)",
                "b.validate()? → _ = b.validate()",
            ],
        )],
    );
}

#[test]
fn a_table_of_data_has_no_mutants() {
    let count = |items: usize, last: &str| {
        let table = format!("static T: T = [{}{last}];", "0, ".repeat(items));
        Case::new(&table).only("integer").mutants().len()
    };
    assert_eq!(
        [count(100, ""), count(101, ""), count(101, "|| a")],
        [100, 0, 101]
    );
}

#[test]
fn the_settings_add_calls_to_skip_and_bring_in_unsafe_code() {
    let mut case =
        Case::new("m::f(a + b); f(a - b); own!(a * b); unsafe { a / b }").only("arithmetic");
    case.instructions.skipped_calls = vec!["m::f".into(), "own!".into()];
    case.instructions.mutate_unsafe = true;
    assert_eq!(case.edits(), ["- → +", "/ → *"]);
}

#[test]
fn neither_more_noise_nor_less_renumbers_a_twin() {
    let ids = |code, false_hints: &[String]| {
        let mut case = Case::new(code).only("arithmetic");
        case.request.declarations.false_hints = false_hints.to_vec();
        Vec::from_iter(case.mutants().into_iter().map(|mutant| mutant.id))
    };
    let both = ids("g(a + b); a + b", &[]);
    assert_eq!(ids("r.context(a + b); a + b", &[]), both[1..]);
    let with_own_method = ids("seats.reserve(a + b); a + b", &["reserve".into()]);
    assert_eq!(with_own_method[1..], both[..1]);
}

#[test]
fn a_boundary_stays_where_the_sides_may_have_become_equal() {
    let boundaries = |code| {
        let edits = Case::new(code).only("comparison").edits();
        edits.iter().filter(|edit| *edit == "< → <=").count()
    };
    for code in [
        "if a != b { loop { a < b } }",
        "if a != b { for x in a < b {} }",
        "if a != b { || a < b }",
        "if a != b { { a < b } }",
        "if a.g() != b { a.g() < b }",
        "if m!() != b { m!() < b }",
        "if a == b || c {} else { g(); a < b }",
        "if a == b && c {} else { a < b }",
        "if c {} else if a < b {}",
        "if a < b || a == b {}",
        "(a != b) & (a < b)",
    ] {
        assert_eq!(boundaries(code), 1, "{code}");
    }
    assert_eq!(boundaries("if c || a == b {} else { a < b }"), 0);
}

#[test]
fn an_if_that_does_more_than_log_is_no_noise() {
    for code in [
        "if a { warn!(); g(); }",
        "if a { warn!(); let b = c; }",
        "if a { warn!() } else if b { g() }",
        "if a.g(b) { warn!() }",
    ] {
        let edits = Case::new(code).only("condition").edits();
        assert!(edits[0].ends_with("→ true"), "{code}");
    }
}

#[test]
fn a_skipped_call_is_known_by_the_end_of_its_path() {
    let mut case = Case::new("a::m::f(true); m::f::g(false);").only("boolean");
    case.instructions.skipped_calls = vec!["m::f".into()];
    assert_eq!(case.edits(), ["false → true"]);
    assert_edits(
        "boolean",
        &[
            ("Vec::with_capacity(true)", &[]),
            ("impl Other for T { fn f() { true } }", &["true → false"]),
        ],
    );
}
