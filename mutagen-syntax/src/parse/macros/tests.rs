use crate::protocol::{Omitted, Reason, Record};
use crate::testing::{assert_edits, Case};

#[test]
fn arguments_that_are_code_have_mutants() {
    assert_edits(
        "arithmetic condition",
        &[
            (
                r#"g(vec![a + b; c - d], format!("{x}", x = a * b))"#,
                &["+ → -", "- → +", "* → /"],
            ),
            (
                "own!(a + b, k => c - d; x: e * f, y = g / h)",
                &["+ → -", "- → +", "* → /", "/ → *"],
            ),
            ("own! { let a = b + c; g(a - d) }", &["+ → -", "- → +"]),
            (r#"ensure!(a, "{}", b + c);"#, &["a → true", "a → false"]),
            ("ensure_eq!(a, b + c);", &["+ → -"]),
            (
                r#"json!({ "a": a + b, (k + l): [null, { "c": c - d }], e: [x].len() * y })"#,
                &["+ → -", "- → +", "* → /"],
            ),
            (
                "select! { biased; a = g(b + c), if d => { e - f } else => h * i, }",
                &["+ → -", "d → true", "d → false", "- → +", "* → /"],
            ),
            (
                "select! { recv(r) -> m => a + b, default => {} }",
                &["+ → -"],
            ),
        ],
    );
}

#[test]
fn messages_assertions_and_quoted_code_have_none() {
    assert_edits(
        "arithmetic string",
        &[
            (
                r#"assert!(a + b); debug_assert_eq!(a + b, c); bail!("{}", a + b); info_span!("s", n = a + b);"#,
                &[],
            ),
            (
                r#"g(stringify!(a + b), quote!(a + b), concat!("a", "b"), format_args!("a"))"#,
                &[],
            ),
            (r#"own!("a message", "{x}", "tag")"#, &[r#""tag" → """#]),
        ],
    );
}

#[test]
fn lazy_statics_are_functions() {
    assert_edits(
        "arithmetic",
        &[
            (
                "thread_local!(static A: u8 = a + b; pub static B: T<U = V> = const { c - d });",
                &["+ → -", "- → +"],
            ),
            (
                r#"mod m { lazy_static! { #[doc = ""] static ref A: u8 = a + b; #[cfg(test)] static ref B: u8 = c - d; } }"#,
                &["+ → -"],
            ),
        ],
    );
}

#[test]
fn a_macros_rules_have_mutants() {
    assert_edits("arithmetic deletion match_arm", &[
("macro_rules! m { ($a:expr) => { $a + 1 }; (@ $a:expr) => ( g($a - 1) ) }", &["+ → -", "- → +"]),
("macro_rules! m { () => { $(g($a);)* $a $op $b; $c += $($d)*; $(h(); $e;)* } }", &["+= → -=", "$c += $($d)*; →", "h(); →"]),
("macro_rules! m { () => { match a { $($p => $b + c,)* 0 => $d, _ => e } } }", &["0 → 0 if false"]),
("macro_rules! m { () => { $(impl<$($g)*> T for $t { $(#[$m])* $v fn $f($($p)*) { a + b } })* } }", &["+ → -"]),
("macro_rules! m { () => { #[test] fn t() { a + b } impl Debug for $t { fn f() { a + b } } } }", &[]),
("macro_rules! m { () => { g(m!($a)); other!(a + b) } }",
                &["g(m!($a)); →"],),
("macro_rules! log_it { () => { a + b } }", &[]),
]);
}

fn unread(code: &str) -> Vec<String> {
    let name = |record| match record {
        Record::Omitted(Omitted {
            reason: Reason::Unread(name),
            ..
        }) => Some(name),
        _ => None,
    };
    Case::new(code)
        .only("jump")
        .rewritten()
        .records
        .into_iter()
        .filter_map(name)
        .collect()
}

#[test]
fn a_call_that_may_hold_logic_and_is_not_read_is_named() {
    assert_eq!(
        unread("html!(<b>{a + 1}</b>); at!(v, 1).x = y; sql!(SELECT a); assert!(<1>);"),
        ["html", "at"]
    );
    assert_eq!(
        unread(&format!("large!({})", "a + 1, ".repeat(76))),
        ["large"]
    );
    assert_eq!(
        unread(&format!("small!({})", "a + 1, ".repeat(75))),
        [""; 0]
    );
}

#[test]
fn any_operator_branch_or_number_may_be_logic_unless_it_is_only_logged() {
    assert_eq!(
        unread("a!(@ if x); m::b!(@ match x); c!(@ x %); d!(@ 1u8); e!(@ (x1)); g.expect(f!(@ 1)); thread_local!(1);"),
        ["a", "b", "c", "d"]
    );
    assert_eq!(unread("macro_rules! m { () => { g($(@ 1)*) } }"), [""; 0]);
    assert_eq!(unread("a!(@ x == y); b!(@ x < = y);"), ["a"]);
    assert_eq!(unread("g(T![+], T![..=], T![if], T![==]);"), [""; 0]);
}

fn code(case: Case) -> String {
    case.only("arithmetic")
        .rewritten()
        .code
        .to_string()
        .replace(' ', "")
}

#[test]
fn an_unknown_macro_gets_only_the_users_text_or_the_edited_text() {
    let code = code(Case::new("own!(|| a + b);"));
    assert!(
        code.contains("own!(||a+b)") && code.contains("own!(||a-b)"),
        "{code}"
    );
}

#[test]
fn a_macro_that_declares_a_variable_stays_in_its_scope() {
    let mut own = Case::new("own!(a + b);");
    own.request.declarations.declaring_macros = vec!["own".into()];
    for code in [code(own), code(Case::new("defer!(a + b);"))] {
        assert_eq!(code.matches("!((match").count(), 1, "{code}");
        assert!(code.contains("__MUTAGEN.enter().1||"), "{code}");
    }
}

#[test]
fn an_exported_macro_names_the_runtime_through_its_own_crate() {
    let rules = "macro_rules! m { ($a:expr) => { $a + 1 } }";
    let exported = code(Case::new(&format!("#[macro_export] {rules}")));
    assert!(exported.contains("$crate::__mutagen_runtime") && !exported.contains("r#runtime"));
    assert!(code(Case::new(rules)).contains("announce!(\"Expanded"));
    assert_eq!(code(Case::new(rules).plain()), rules.replace(' ', ""));
}

fn last_id(code: &str) -> String {
    let mut mutants = Case::new(code).only("arithmetic").mutants();
    mutants.pop().unwrap().id
}

#[test]
fn a_mutant_in_a_macro_call_does_not_renumber_its_twin_outside() {
    assert_eq!(last_id("own!(a + b); a + b;"), last_id("a + b;"));
}

#[test]
fn the_branches_that_a_cfg_chooses_among_have_mutants_unless_they_are_for_tests() {
    assert_edits(
        "arithmetic deletion",
        &[
            (
                "cfg_if::cfg_if! { if #[cfg(test)] { g(); } else if #[cfg(a)] { h(); } else { a + b } }",
                &["h(); →", "+ → -"],
            ),
            (
                r#"g(cfg_select! { any(a, b = "c") => a + b, d => { c - d } _ => if e { f * g } })"#,
                &["g(cfg_select! { any(a, b = \"c\") => a + b, d => { c - d } _ => if e { f * g } }) →", "+ → -", "- → +", "* → /"],
            ),
            (
                "cfg_select! { a => { let v = Vec::new(); v.push(b); } }",
                &["v.push(b) → if false { v.push(b); }"],
            ),
        ],
    );
    let code = code(Case::new("cfg_select! { a => 1, b => 2, _ => c + d }"));
    assert!(code.contains("all(not(any(all(a),all(b))),)"), "{code}");
    assert_eq!(
        unread("cfg_if! { if #[cfg(a)] { fn g() {} } } cfg_select!(a => @ 1); own! { fn g() {} }"),
        ["cfg_if", "cfg_select", "own"]
    );
}

#[test]
fn a_repetition_is_no_constant_and_no_guard_regroups_it() {
    let rule = |body: &str| Case::new(&format!("macro_rules! m {{ () => {{ {body} }} }}"));
    assert!(code(rule("($($t)*) * 2")).contains("keeps_operator"));
    let bare = code(rule("a - $($t)* * 2"));
    assert!(!bare.contains("keeps_operator"), "{bare}");
    for copy in ["(a-$($t)**2)", "(a+$($t)**2)", "(a-$($t)*/2)"] {
        assert!(bare.contains(copy), "{bare}");
    }
}

#[test]
fn what_stands_beside_an_item_in_a_rule_has_mutants_or_is_named() {
    let rule = |body: &str| format!("macro_rules! m {{ () => {{ {body} }} }}");
    let mixed =
        rule("fn f() { a + b } if c { d - e } else { g() } struct S<$($t)*>; $(h($i * j);)*");
    let constants = rule("impl T for $t { const A: u8 = S { a } + b; $(const $n: u8 = c - d;)* }");
    assert_edits(
        "arithmetic",
        &[
            (&mixed, &["- → +", "* → /", "+ → -"]),
            (&constants, &["+ → -", "- → +"]),
        ],
    );
    assert_eq!(unread(&rule("struct S; other!(a + b);")), ["other"]);
}

#[test]
fn a_mutant_in_a_new_place_renumbers_no_twin() {
    assert_eq!(
        last_id("cfg_select! { a => a + b } own!(a + b);"),
        last_id("own!(a + b);")
    );
    assert_eq!(
        last_id("macro_rules! m { (a) => { struct S; a + b }; () => { a + b } }"),
        last_id("macro_rules! m { () => { a + b } }")
    );
}
