//! What a search has found, for the terminal, the report and the patch.

use super::compose::tidy;
use super::engine::protocol::{LARGEST_SIZE, Role, SUBJECT, Trouble, Value};
use super::home::{self, Home};
use super::plan::Plan;
use super::rounds::Results;
use super::verify::Verified;
use crate::model::mutant::{Mutant, MutantId};
use crate::report::{SuggestedTest, Suggestions, patch};
use std::collections::{BTreeMap, BTreeSet};

/// A mutant that computed another value on fewer inputs than this has only been tried too little.
const MANY_TRIES: u64 = 1000;

#[derive(Default)]
pub struct Findings {
    pub tests: Vec<Test>,
    /// With the number of inputs that reached each.
    pub possibly_equivalent: BTreeMap<MutantId, u64>,
    pub possible_bugs: Vec<PossibleBug>,
    /// How many mutants some input told apart and no test detects, for each reason.
    pub lost: BTreeMap<String, usize>,
    /// The project's lints could not be run on some test.
    pub is_unlinted: bool,
    homes: Vec<Home>,
}

pub struct Test {
    pub suggested: SuggestedTest,
    pub(super) home: usize,
    /// Indented for its module.
    pub(super) code: String,
}

/// A call of the public API on which the real code panics or hangs.
pub struct PossibleBug {
    pub what: String,
    pub code: String,
}

/// A panic in a test's own code only says that the input is not one that the test would give.
fn possible_bugs(plan: &Plan, troubles: &[Trouble]) -> Vec<PossibleBug> {
    let mut shortest = BTreeMap::<_, PossibleBug>::new();
    for Trouble { program, panic } in troubles {
        let template = plan.template(program.calls[program.calls.len() - 1]);
        let code = plan.written(program, &[&format!("{SUBJECT};")]);
        let is_private = plan.is_private(program);
        let (key, what) = match panic {
            _ if is_private || program.input.contains(&Value::Integer(LARGEST_SIZE)) => continue,
            None => (template.name.clone(), "this seems not to end.".to_owned()),
            Some(_) if calls_any(&code, &plan.panicking) => continue,
            Some(panic) if plan.is_in_product(&panic.file, panic.line as usize) => {
                let place = format!("{}:{}", panic.file, panic.line);
                let message = panic.message.lines().next().unwrap_or_default();
                (place.clone(), format!("this panics at {place}: {message}"))
            }
            Some(_) => continue,
        };
        // If it is a constructor that fails, nothing uses its value.
        let code = match template.role {
            Role::Start(_) => code.replacen("let mut ", "let ", 1),
            _ => tidy::statements(&code, &plan.readers),
        };
        if shortest
            .get(&key)
            .is_none_or(|it| code.len() < it.code.len())
        {
            shortest.insert(key, PossibleBug { what, code });
        }
    }
    shortest.into_values().collect()
}

/// Whether the last statement calls a function with one of these names.
fn calls_any(code: &str, names: &BTreeSet<String>) -> bool {
    let last = code.trim_end().rsplit(";\n").next().unwrap_or_default();
    let before = last.match_indices('(').map(|(at, _)| &last[..at]);
    let mut called = before.filter_map(|it| {
        it.rsplit(|it: char| !it.is_alphanumeric() && it != '_')
            .next()
    });
    called.any(|it| names.contains(it))
}

impl Findings {
    pub(super) fn new(plan: Plan, results: &Results, verified: Verified) -> Self {
        let told_apart: BTreeSet<_> = results.cases.iter().flat_map(|it| &it.mutants).collect();
        let tried_in_vain = |id: &MutantId| {
            let tries = results.tries.get(&id.0)?;
            let has_seen_all = tries.unseen == 0 && !told_apart.contains(&id.0);
            (has_seen_all && tries.in_vain >= MANY_TRIES).then(|| (id.clone(), tries.in_vain))
        };
        let mut lost = BTreeMap::new();
        for reason in verified.lost.into_values() {
            *lost.entry(reason).or_default() += 1;
        }
        Findings {
            tests: verified.tests,
            lost,
            is_unlinted: verified.is_unlinted,
            possibly_equivalent: plan
                .in_plain_view
                .iter()
                .filter_map(tried_in_vain)
                .collect(),
            possible_bugs: possible_bugs(&plan, &results.troubles),
            homes: plan.homes,
        }
    }

    pub fn detected(&self) -> BTreeSet<&MutantId> {
        self.tests
            .iter()
            .flat_map(|it| &it.suggested.mutants)
            .collect()
    }

    /// What earlier searches found stays, unless these findings supersede it.
    pub fn add_to(&self, suggestions: &mut Suggestions, sought: &[Mutant]) {
        let detected = self.detected();
        let Suggestions {
            tests,
            possibly_equivalent,
        } = suggestions;
        tests.retain(|test| !test.mutants.iter().all(|it| detected.contains(it)));
        tests.extend(self.tests.iter().map(|it| it.suggested.clone()));
        possibly_equivalent.retain(|id, _| sought.iter().all(|it| it.id != *id));
        possibly_equivalent.extend(self.possibly_equivalent.clone());
        possibly_equivalent.retain(|id, _| !tests.iter().any(|it| it.mutants.contains(id)));
    }

    /// `prefix` is the workspace's path in its repository.
    pub fn patch(&self, prefix: &str) -> String {
        let tests = self.tests.iter().map(|it| (it.home, &*it.code));
        let files = home::files_with(&self.homes, tests).into_iter();
        files
            .map(|(file, (old, new))| patch::between(old, &new, file, prefix))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_documented_if_any_call_of_its_statement_says_so() {
        let names = &["set".to_owned()].into();
        assert!(calls_any("let v = new();\nv.set(1).all();", names));
        assert!(!calls_any("v.set(0);\nv.reset(1);\n", names));
    }
}
