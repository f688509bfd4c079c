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

pub(crate) const EFFECTS: &[(Effect, &[&str])] = &[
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
