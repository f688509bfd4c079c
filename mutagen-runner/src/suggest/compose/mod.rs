//! Chooses the fewest cases that detect the most mutants, and makes tests of them.

mod check;
mod sketch;
pub mod spelling;
mod table;
pub mod tidy;
mod withheld;

pub use sketch::Sketch;

use super::naming::Title;
use super::plan::Plan;
use super::rounds::Results;
use crate::model::mutant::MutantId;
use check::Check;
use std::collections::{BTreeMap, BTreeSet};
use table::Row;

/// So many checks share a test, unless they make a table.
const MOST_CHECKS: usize = 5;
/// What a check costs its reader, in characters, beyond its own length.
const OVERHEAD: usize = 60;

/// The checks that no sketch has taken yet.
pub struct Composer<'a> {
    plan: &'a Plan,
    left: Vec<Check>,
    /// The mutants that some check is not offered for, and why.
    pub withheld: BTreeMap<MutantId, String>,
}

impl<'a> Composer<'a> {
    pub fn new(plan: &'a Plan, results: &Results) -> Self {
        let (mut left, mut withheld) = (BTreeMap::new(), BTreeMap::new());
        for case in &results.cases {
            let mut check = Check::of(case, plan);
            let mut offered = BTreeSet::new();
            for id in std::mem::take(&mut check.mutants) {
                match withheld::reason(&check, &id, plan, results) {
                    Some(reason) => _ = withheld.insert(id, reason.to_owned()),
                    None => _ = offered.insert(id),
                }
            }
            // Cases that are written alike are one check.
            let key = (check.frame.clone(), check.code.clone());
            let known: &mut Check = left.entry(key).or_insert(check.clone());
            known.rank = known.rank.min(check.rank);
            known.mutants.extend(offered);
        }
        Composer {
            plan,
            left: left.into_values().collect(),
            withheld,
        }
    }

    /// Sketches for the mutants that are not `settled`. Checks share one if one name says it all.
    pub fn compose(&mut self, settled: BTreeSet<MutantId>) -> Vec<Sketch> {
        let mut groups = BTreeMap::<_, Vec<(Title, Check)>>::new();
        for check in cover(&mut self.left, settled) {
            let title = check.title(self.plan);
            let details = check
                .has_setup()
                .then(|| (title.owner.clone(), title.details.clone()));
            let key = (check.frame.clone(), title.claim.clone(), details);
            groups.entry(key).or_default().push((title, check));
        }
        let mut sketches = Vec::<Sketch>::new();
        for mut checks in groups.into_values() {
            checks
                .sort_by_cached_key(|(_, it)| (Row::of(&it.code).shape.concat(), it.code.clone()));
            let first = sketches.len();
            for (title, check) in checks {
                match sketches[first..]
                    .last_mut()
                    .filter(|it| has_room(it, &check))
                {
                    Some(sketch) => sketch.checks.push((title, check)),
                    None => sketches.push(Sketch::new(title, check)),
                }
            }
        }
        sketches
    }
}

/// A test ends at its first panic, so that has no room for more.
fn has_room(sketch: &Sketch, check: &Check) -> bool {
    let checks = sketch.checks.iter().map(|it| &it.1).chain([check]);
    let code = Vec::from_iter(checks.map(|it| &*it.code));
    let is_short = match table::written(&code) {
        Some(_) => code.len() <= table::MOST_ROWS,
        None => check.shares_setup(&sketch.checks[0].1) && code.len() <= MOST_CHECKS,
    };
    is_short && check.frame.panic.is_none()
}

/// Takes the best rank first, and within it what detects the most for its length.
fn cover(left: &mut Vec<Check>, mut detected: BTreeSet<MutantId>) -> Vec<Check> {
    let (mut chosen, settled) = (Vec::<Check>::new(), detected.clone());
    loop {
        let cost = |(index, check): (usize, &Check)| {
            let new = check.mutants.difference(&detected).count();
            let each = (1000 * (check.code.len() + OVERHEAD)).checked_div(new)?;
            Some((check.rank, each, index))
        };
        let Some((.., best)) = left.iter().enumerate().filter_map(cost).min() else {
            break;
        };
        let mut check = left.remove(best);
        check.own = &check.mutants - &detected;
        detected.extend(check.own.iter().cloned());
        chosen.push(check);
    }
    // One that was taken early may add nothing to those that came after it. It stays in reserve.
    for at in (0..chosen.len()).rev() {
        let rank = chosen[at].rank;
        let others = || (chosen.iter().enumerate()).filter(|it| it.0 != at && it.1.rank <= rank);
        let is_covered = |id| others().any(|(_, other)| other.mutants.contains(id));
        if chosen[at].mutants.difference(&settled).all(is_covered) {
            left.push(chosen.remove(at));
        }
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suggest::engine::protocol::Rank;

    #[test]
    fn the_public_and_the_short_are_preferred_and_nothing_is_covered_twice() {
        let check = |code: &str, rank, mutants: &str| Check {
            code: code.into(),
            rank,
            mutants: mutants.chars().map(|it| MutantId(it.into())).collect(),
            ..Check::default()
        };
        let mut left = vec![
            check("private", Rank::PRIVATE, "abcd"),
            check("narrow", Rank::BEST, "a"),
            check("wide but long", Rank::BEST, "ab"),
            check("wide", Rank::BEST, "ab"),
            check("other", Rank::BEST, "bc"),
        ];
        let chosen = cover(&mut left, BTreeSet::new());
        let chosen = Vec::from_iter(chosen.iter().map(|it| (&*it.code, it.own.len())));
        assert_eq!(chosen, [("wide", 2), ("other", 1), ("private", 1)]);
        assert_eq!(left.len(), 2);

        let mut left = vec![
            check("", Rank::BEST, "a"),
            check(&"long".repeat(30), Rank::BEST, "ab"),
        ];
        assert_eq!(cover(&mut left, BTreeSet::new()).len(), 1);
    }
}
