//! Where the attribute can stand, and what its arguments choose.

use crate::support::{Build, REGISTRY_TEST, TestBinary, distinct, listed, manifest, package};
use mutagen_tests::find;

const MARKS: &str = r#"
#![deny(warnings)]
use mutagen::mutate;

#[mutate] pub fn function(n: u8) -> u8 { n + 2 }
#[cfg_attr(test, mutagen::mutate)] pub fn conditional(n: u8) -> u8 { n + 2 }
#[mutate(only(arithmetic))] pub fn only(n: u8) -> bool { n + 2 == 3 }
#[mutate(only(literals))] pub fn only_a_family(n: u8) -> (u8, bool) { (n + 2, true) }
#[mutate(except(arithmetic, integer))] pub fn except(n: u8) -> bool { n + 2 == 3 }
#[mutate(only(condition))] pub fn loosely_spaced(n: u8) -> u8 { if [1].contains( &n /* one */ ) { n } else { 0 } }
pub fn unmarked(n: u8) -> u8 { n + 2 }

pub struct Type;
impl Type {
    #[mutate] pub fn method(n: u8) -> u8 { n + 2 }
    pub fn unmarked(n: u8) -> u8 { n + 2 }
}
#[mutate] pub trait Trait { fn provided(n: u8) -> u8 { n + 2 } fn required(n: u8) -> u8; }
#[mutate] impl Trait for Type { fn required(n: u8) -> u8 { n + 2 } }

#[mutate(only(integer))]
pub mod module {
    use mutagen::mutate;
    pub fn inherits(n: u8) -> u8 { n + 2 }
    #[mutate] pub fn marked_again(n: u8) -> u8 { n + 2 }
    #[mutate(only(arithmetic))] pub fn chooses(n: u8) -> u8 { n + 2 }
    #[mutate(skip)] pub fn skipped(n: u8) -> u8 { n + 2 }
    #[cfg_attr(test, mutagen::mutate(skip))] pub mod skipped { pub fn inner(n: u8) -> u8 { n + 2 } }
    #[cfg(any())] pub fn compiled_out(n: u8) -> u8 { n + 2 }
    #[cfg(all(test, not(any())))] pub fn test_helper(n: u8) -> u8 { n + 2 }
    #[test] fn test() { assert_eq!(test_helper(1), 3); }
}
"#;

#[test]
fn marks_choose_the_same_functions_and_operators_with_and_without_the_command() {
    let project = package("marks", &[MARKS, REGISTRY_TEST].concat());
    let registry = TestBinary::build(&project, "marks").registry();
    let plain: Vec<_> = registry
        .iter()
        .map(|mutant| format!("{} {}", mutant.function, mutant.operator))
        .collect();
    let listed = listed(&project, "");
    let listed: Vec<_> = listed
        .iter()
        .map(|mutant| format!("{} {}", mutant.function, mutant.operator))
        .collect();

    let expected = [
        "<Type as Trait>::required arithmetic",
        "<Type as Trait>::required body",
        "<Type as Trait>::required integer",
        "Trait::provided arithmetic",
        "Trait::provided body",
        "Trait::provided integer",
        "Type::method arithmetic",
        "Type::method body",
        "Type::method integer",
        "conditional arithmetic",
        "conditional body",
        "conditional integer",
        "except body",
        "except comparison",
        "function arithmetic",
        "function body",
        "function integer",
        "loosely_spaced condition",
        "module::chooses arithmetic",
        "module::inherits integer",
        "module::marked_again integer",
        "only arithmetic",
        "only_a_family boolean",
        "only_a_family integer",
    ];
    assert_eq!(distinct(&plain), expected);
    assert_eq!(distinct(&listed), expected);
    let twice_marked = plain
        .iter()
        .filter(|mutant| mutant.starts_with("module::marked_again"));
    assert_eq!(twice_marked.count(), 2, "`2` to `3` and to `0`, once each");
}

#[test]
fn each_wrong_mark_gives_one_error_that_points_at_the_mistake() {
    let mistakes = [
        (
            "#[mutate(onyl(logic))] pub fn a() {}",
            "onyl",
            "expected `only(..)`, `except(..)` or `skip`",
        ),
        (
            "#[mutate(\"logic\")] pub fn b() {}",
            "\"logic\"",
            "expected `only(..)`, `except(..)` or `skip`",
        ),
        (
            "#[mutate(only(logic, sums))] pub fn c() {}",
            "sums",
            "operators: arithmetic, bitwise",
        ),
        ("#[mutate(only)] pub fn d() {}", "only", "takes a list"),
        (
            "#[mutate(except())] pub fn e() {}",
            "except",
            "takes a list",
        ),
        (
            "#[mutate(only = \"logic\")] pub fn f() {}",
            "only",
            "takes a list",
        ),
        (
            "#[mutate(only(logic) except(unary))] pub fn g() {}",
            "except",
            "expected `,`",
        ),
        (
            "#[mutate(only(logic), skip)] pub fn h() {}",
            "skip",
            "stands alone",
        ),
        (
            "#[mutate] mod m { #[crate::mutate(only(sums))] pub fn i() {} }",
            "sums",
            "unknown operator `sums`",
        ),
        (
            "#[mutate] pub struct S;",
            "#[mutate]",
            "function, method, impl, trait or inline module",
        ),
    ];
    // If a wrong mark dropped its item, this use of it would be a second error.
    let uses = "use mutagen::mutate; pub fn uses() -> (S, [fn(); 9]) { (S, [a, b, c, d, e, f, g, h, m::i]) }";
    let project = package(
        "mistakes",
        &(mistakes.map(|(line, ..)| line).join("\n") + "\n" + uses),
    );

    let errors = Build::of(&project, "test --lib --no-run").diagnostics();
    assert_eq!(errors.len(), mistakes.len(), "{errors:#?}");
    for (line, (error, (_, mistake, advice))) in (1..).zip(errors.iter().zip(mistakes)) {
        assert_eq!((error.line, error.points_at.as_str()), (line, mistake));
        assert!(error.message.contains(advice), "{error:#?}");
    }
}

const IN_MACROS: &str = r#"
#![deny(warnings)]
macro_rules! scaled {
    ($name:ident, $n:ident, $factor:expr) => {
        #[mutagen::mutate]
        pub fn $name($n: u8) -> u8 { let n = 1; if $n > 0 { $n * $factor + n } else { n } }
    };
}
scaled!(scaled, n, 1 + 2);

macro_rules! marked { ($($item:item)*) => { $(#[mutagen::mutate] $item)* }; }
marked! { pub fn passed_in(n: u8) -> u8 { n + 2 } }

#[mutagen::mutate]
pub mod outer {
    use mutagen::mutate as renamed;
    #[renamed] pub fn marked_twice(n: u8) -> u8 { n + 2 }
}

#[test]
fn values() {
    assert_eq!([scaled(0), scaled(1), scaled(4), passed_in(3), outer::marked_twice(3)], [1, 4, 13, 5, 5]);
}
"#;

#[test]
fn marks_made_by_macro_rules_or_under_another_name_keep_hygiene_and_grouping() {
    let project = package("in_macros", &[IN_MACROS, REGISTRY_TEST].concat());
    let tests = TestBinary::build(&project, "in_macros");
    tests.run("values").exits(0).says("1 passed");

    let registry = tests.registry();
    assert_eq!(
        distinct(registry.iter().map(|mutant| &mutant.function)),
        ["outer::marked_twice", "passed_in", "scaled"]
    );
    for mutant in registry
        .iter()
        .filter(|mutant| mutant.operator == "arithmetic")
    {
        tests.run_with(&mutant.id, "values").exits(101);
    }
}

const DOUBLING_MACRO: &str = r#"
use proc_macro::{Delimiter, Group, TokenStream, TokenTree};

/// Doubles a function's result, with tokens that are not in the user's source.
#[proc_macro_attribute]
pub fn doubled(_: TokenStream, item: TokenStream) -> TokenStream {
    let mut tokens: Vec<TokenTree> = item.into_iter().collect();
    let mut body: TokenStream = "2 *".parse().unwrap();
    body.extend(tokens.pop());
    tokens.push(Group::new(Delimiter::Brace, body).into());
    tokens.into_iter().collect()
}
"#;

const BESIDE_OTHERS: &str = r#"
#![deny(warnings)]
use doubling::doubled;

#[doubled] #[mutagen::mutate] pub fn before(n: u8) -> u8 { n + 2 }
#[mutagen::mutate] #[doubled] pub fn after(n: u8) -> u8 { n + 2 }
#[mutagen::mutate] pub mod around { #[super::doubled] pub fn inside(n: u8) -> u8 { n + 2 } }

#[test]
fn values() {
    let values = [before(5), after(5), around::inside(5)];
    assert!(values == [14; 3], "{values:?}");
}
"#;

#[test]
fn other_attribute_macros_run_before_or_after_and_their_own_code_is_not_mutated() {
    let project = package("beside_others", &[BESIDE_OTHERS, REGISTRY_TEST].concat());
    project.append("Cargo.toml", "doubling = { path = \"doubling\" }\n");
    project.write(
        "doubling/Cargo.toml",
        manifest("doubling", "2024") + "[lib]\nproc-macro = true\n",
    );
    project.write("doubling/src/lib.rs", DOUBLING_MACRO);
    let tests = TestBinary::build(&project, "beside_others");
    tests.run("values").exits(0).says("1 passed");

    project.mutagen("--lib").exits(0);
    let (judged, registry) = (project.mutants(), tests.registry());
    // In a plain build, the body that the attribute gets on `before` is already the other macro's.
    let in_both = judged
        .iter()
        .filter(|mutant| mutant.function != "before" || mutant.operator != "body");
    assert_eq!(
        distinct(registry.iter().map(|mutant| &mutant.id)),
        distinct(in_both.map(|mutant| &mutant.id))
    );
    for (function, values) in [
        ("before", "[6, 14, 14]"),
        ("after", "[14, 6, 14]"),
        ("around::inside", "[14, 14, 6]"),
    ] {
        tests
            .run_with(&find(&judged, function, "+", "-").id, "values")
            .exits(101)
            .says(values);
    }
}
