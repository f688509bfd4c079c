//! The catalogue. An operator is one file here, and one line in [`ALL`].

pub use crate::model::operator::{Operator, Planted};

/// The test of an operator: pieces of code, each with every edit that the operator makes to it.
macro_rules! table {
    ($($code:literal => [$($edit:literal),* $(,)?],)*) => {
        #[test]
        fn table() {
            crate::testing::assert_edits(OPERATOR.name, &[$(($code, &[$($edit),*])),*]);
        }
    };
}

mod argument_order;
mod arithmetic;
mod bitwise;
mod body;
mod boolean;
mod branch_result;
mod character;
mod comparison;
mod condition;
mod deletion;
mod dropped_call;
mod empty_branch;
mod float;
mod format_text;
mod integer;
mod jump;
mod logic;
mod match_arm;
mod omitted_field;
mod operand;
mod panic;
mod parameter;
mod pattern;
mod predicate;
mod prelude;
mod range;
mod regex;
mod return_value;
mod some_to_none;
mod string;
mod swallowed_error;
mod swapped_call;
mod unary;
mod unchecked;
mod unwrapped_error;
mod variable;
mod variant;

/// Where two make the same edit, the one that comes first at a node keeps it.
pub const ALL: &[Operator] = &[
    arithmetic::OPERATOR,
    bitwise::OPERATOR,
    comparison::OPERATOR,
    logic::OPERATOR,
    unary::OPERATOR,
    condition::OPERATOR,
    operand::OPERATOR,
    predicate::OPERATOR,
    empty_branch::OPERATOR,
    match_arm::OPERATOR,
    pattern::OPERATOR,
    jump::OPERATOR,
    swapped_call::OPERATOR,
    dropped_call::OPERATOR,
    unchecked::OPERATOR,
    deletion::OPERATOR,
    omitted_field::OPERATOR,
    integer::OPERATOR,
    float::OPERATOR,
    boolean::OPERATOR,
    character::OPERATOR,
    string::OPERATOR,
    format_text::OPERATOR,
    variant::OPERATOR,
    range::OPERATOR,
    body::OPERATOR,
    panic::OPERATOR,
    branch_result::OPERATOR,
    some_to_none::OPERATOR,
    swallowed_error::OPERATOR,
    unwrapped_error::OPERATOR,
    regex::OPERATOR,
    parameter::OPERATOR,
    return_value::OPERATOR,
    variable::OPERATOR,
    argument_order::OPERATOR,
];

/// Every name that `only` and `except` take.
pub fn describe_names() -> String {
    let families = ALL
        .chunk_by(|one, next| one.family == next.family)
        .map(|family| {
            let names: Vec<_> = family.iter().map(|operator| operator.name).collect();
            format!("\n  {}: {}", family[0].family, names.join(", "))
        });
    format!("a family or an operator{}", families.collect::<String>())
}

#[test]
fn every_operator_is_described_and_has_an_example_that_changes_something() {
    for operator in ALL {
        let Operator {
            name,
            family,
            about,
            advice,
            example: (before, after),
            ..
        } = operator;
        assert!(
            [name, family, about, advice, before]
                .iter()
                .all(|text| !text.is_empty()),
            "{name}"
        );
        assert_eq!(after.is_empty(), *name == "deletion", "{name}");
        assert_ne!(before, after);
        let is_opt_in = ["inputs_outputs", "variables"].contains(family);
        assert_eq!(operator.planted == Planted::OnRequest, is_opt_in, "{name}");
    }
}

#[test]
fn every_name_that_has_an_effect_is_an_operators() {
    use crate::protocol::effect::{effect_of, Effect, EFFECTS};
    for (effect, names) in EFFECTS {
        for name in *names {
            assert!(ALL.iter().any(|known| known.name == *name), "{name}");
            assert_eq!(effect_of(name), *effect);
        }
    }
    assert_eq!(effect_of("unknown"), Effect::Other);
}
