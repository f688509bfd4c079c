//! What a mutant does, as far as gaps need to know.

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

pub fn effect_of(operator: &str) -> Effect {
    match operator {
        mutagen_syntax::protocol::BODY_OPERATOR => Effect::ReplacesBody,
        "condition" => Effect::ForcesCondition,
        "empty_branch" => Effect::EmptiesBranch,
        "match_arm" => Effect::RemovesArm,
        "comparison" => Effect::ChangesComparison,
        "swallowed_error" | "unwrapped_error" => Effect::LosesError,
        "deletion" | "dropped_call" | "branch_result" | "omitted_field" => Effect::RemovesCode,
        "integer" | "float" | "character" => Effect::ShiftsLiteral,
        _ => Effect::Other,
    }
}
