//! Why a check that detects a mutant is still not offered for it.

use super::check::Check;
use crate::model::mutant::MutantId;
use crate::suggest::engine::protocol::Rank;
use crate::suggest::plan::Plan;
use crate::suggest::rounds::Results;

/// With fewer calls than these, the public API has only been tried too little.
const MANY_TRIES: u64 = 1000;
const MOST_CALLS: usize = 8;

pub fn reason(
    check: &Check,
    id: &MutantId,
    plan: &Plan,
    results: &Results,
) -> Option<&'static str> {
    let program = &check.case.program;
    let layout = plan.template(*program.calls.last()?).layout.as_ref();
    let is_private = plan.is_private(program);
    if check.rank.has(Rank::INCIDENTAL) || layout.is_some_and(|it| !plan.sites[id].is_in(it)) {
        Some("would pin a spare capacity or the insides of a value, which are no promise")
    } else if is_private && is_often_run_in_public(&plan.sites[id].function, plan, results) {
        Some("would call a private function, to show what its public callers never showed")
    } else if program.calls.len() > MOST_CALLS {
        Some("would be too long to follow")
    } else {
        None
    }
}

/// A mutant of it that those calls never showed may need an argument that no caller gives.
fn is_often_run_in_public(function: &str, plan: &Plan, results: &Results) -> bool {
    let own = plan.sites.iter().filter(|(_, it)| it.function == function);
    let mut tries = own.filter_map(|(id, _)| results.tries.get(&id.0));
    tries.any(|it| it.in_public >= MANY_TRIES)
}
