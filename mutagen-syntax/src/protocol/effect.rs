//! What kind of change a mutant is, for a report, which keeps only its operator's name.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    ReplacesBody,
    ForcesCondition,
    EmptiesBranch,
    RemovesArm,
    ChangesComparison,
    LosesError,
    RemovesCode,
    ShiftsLiteral,
    Other,
}

const EFFECTS: &[(Effect, &[&str])] = &[
    (Effect::ReplacesBody, &["body", "panic"]),
    (Effect::ForcesCondition, &["condition"]),
    (Effect::EmptiesBranch, &["empty_branch"]),
    (Effect::RemovesArm, &["match_arm"]),
    (Effect::ChangesComparison, &["comparison"]),
    (Effect::LosesError, &["swallowed_error", "unwrapped_error"]),
    (
        Effect::RemovesCode,
        &["deletion", "dropped_call", "branch_result", "omitted_field"],
    ),
    (Effect::ShiftsLiteral, &["integer", "float", "character"]),
];

pub fn effect_of(operator: &str) -> Effect {
    let known = EFFECTS.iter().find(|(_, names)| names.contains(&operator));
    known.map_or(Effect::Other, |(effect, _)| *effect)
}

#[test]
fn every_name_is_an_operators() {
    for (effect, names) in EFFECTS {
        for name in *names {
            assert!(
                crate::operators::ALL
                    .iter()
                    .any(|known| known.name == *name),
                "{name}"
            );
            assert_eq!(effect_of(name), *effect);
        }
    }
    assert_eq!(effect_of("unknown"), Effect::Other);
}
