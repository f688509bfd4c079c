//! Chooses the fewest cases that detect the most mutants, and groups them into tests.

use super::engine::protocol::{Case, Rank, SUBJECT};
use super::plan::Plan;
use super::test_names;
use super::tidy;
use crate::model::mutant::{Mutant, MutantId};
use std::collections::{BTreeMap, BTreeSet};

const MOST_CHECKS: usize = 6;
/// What a check costs its reader, in characters, beyond its own length.
const OVERHEAD: usize = 60;

/// An assertion with the statements before it.
#[derive(Clone)]
pub struct Check {
    code: String,
    /// The code without what it expects.
    call: String,
    failure: Option<String>,
    rank: Rank,
    template: usize,
    pub mutants: BTreeSet<MutantId>,
}

/// A test that has no name yet, and is not yet verified.
#[derive(Clone)]
pub struct Sketch {
    pub home: usize,
    /// Never empty.
    pub checks: Vec<Check>,
    /// Where most of its mutants are.
    function: String,
}

pub fn compose(plan: &Plan, cases: &[Case], targets: &[Mutant]) -> Vec<Sketch> {
    let checks = cases.iter().map(|case| Check::of(case, plan)).collect();
    let mut groups = BTreeMap::<_, Vec<Check>>::new();
    for (check, own) in cover(checks) {
        let mut counts = BTreeMap::<_, usize>::new();
        for target in targets.iter().filter(|it| own.contains(&it.id)) {
            *counts.entry(&target.function).or_default() += 1;
        }
        let function = counts
            .into_iter()
            .max_by_key(|(_, count)| *count)
            .map(|it| it.0);
        let template = &plan.templates[check.template].template;
        let kind = (
            &template.conditions,
            &template.runtime,
            check.failure.is_some(),
        );
        groups
            .entry((template.home, function, kind))
            .or_default()
            .push(check);
    }
    let mut sketches = Vec::new();
    for ((home, function, _), mut checks) in groups {
        checks.sort_by_key(|it| (it.failure.clone(), it.template, it.call.clone()));
        sketches.extend(checks.chunks(MOST_CHECKS).map(|checks| Sketch {
            home,
            checks: checks.to_vec(),
            function: function.cloned().unwrap_or_default(),
        }));
    }
    sketches
}

/// Takes the best rank first, and within it what detects the most for its length. Gives each with
/// the mutants that it was taken for.
fn cover(mut left: Vec<Check>) -> Vec<(Check, BTreeSet<MutantId>)> {
    let (mut chosen, mut detected) = (Vec::new(), BTreeSet::new());
    loop {
        left.retain(|it| !it.mutants.is_subset(&detected));
        let cost = |check: &Check| {
            let new = check.mutants.difference(&detected).count();
            (check.rank, 1000 * (check.code.len() + OVERHEAD) / new)
        };
        let Some(best) = (0..left.len()).min_by_key(|it| cost(&left[*it])) else {
            return chosen;
        };
        let check = left.remove(best);
        let own = &check.mutants - &detected;
        detected.extend(own.iter().cloned());
        chosen.push((check, own));
    }
}

impl Check {
    fn of(case: &Case, plan: &Plan) -> Check {
        let template = &plan.templates[case.template as usize].template;
        let mut code = template.written(&case.input, &case.assertion.text);
        for (path, name) in &plan.homes[template.home].imports {
            code = code.replace(&format!("{path}::"), &format!("{name}::"));
            code = code.replace(&format!("{path} "), &format!("{name} "));
        }
        Check {
            code: tidy::statements(&code, &plan.readers),
            call: template.written(&case.input, SUBJECT),
            failure: test_names::failure(&case.assertion.text),
            rank: template.rank + case.assertion.penalty,
            template: case.template as usize,
            mutants: case.mutants.iter().cloned().map(MutantId).collect(),
        }
    }
}

impl Sketch {
    /// Its name, which is added to those `taken`, and its code.
    pub fn written(&self, plan: &Plan, taken: &mut BTreeSet<String>) -> (String, String) {
        let (home, first) = (&plan.homes[self.home], &self.checks[0]);
        let template = &plan.templates[first.template].template;
        let calls: Vec<_> = self.checks.iter().map(|it| it.call.clone()).collect();
        let remark = match first.failure.as_deref() {
            same @ Some(_) if self.checks.iter().all(|it| it.failure == first.failure) => same,
            Some(_) => Some("rejects_bad_input"),
            None => test_names::peculiarity(&calls),
        };
        let subject_of = |it: &Check| &plan.templates[it.template].template.name;
        let is_uniform = self
            .checks
            .iter()
            .all(|it| *subject_of(it) == template.name);
        let subject = is_uniform.then_some(&*template.name);
        let name = test_names::name(subject, remark, &self.function, home, taken);

        let conditions = template
            .conditions
            .iter()
            .filter(|it| !home.conditions.contains(it));
        let conditions: BTreeSet<_> = conditions.map(|it| format!("{it}\n")).collect();
        let has_setup = self.checks.iter().any(|it| it.code.contains('\n'));
        let indented = |it: &Check| format!("    {}\n", it.code.replace(";\n", ";\n    "));
        let body = Vec::from_iter(self.checks.iter().map(indented));
        let body = body.join(if has_setup { "\n" } else { "" });
        let (attribute, keywords) = match &template.runtime {
            Some(attribute) => (attribute.as_str(), "async fn"),
            None => ("#[test]", "fn"),
        };
        let code = format!(
            "{attribute}\n{}{keywords} {name}() {{\n{body}}}\n",
            String::from_iter(conditions)
        );
        (name, code)
    }

    /// One for each check, since only one of them may be at fault. Nothing, if it has only one.
    pub fn split(&self) -> Vec<Sketch> {
        let alone = |check: &Check| Sketch {
            checks: vec![check.clone()],
            ..self.clone()
        };
        self.checks
            .iter()
            .filter(|_| self.checks.len() > 1)
            .map(alone)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_public_and_the_short_are_preferred_and_nothing_is_covered_twice() {
        let check = |code: &str, rank, mutants: &str| Check {
            code: code.into(),
            call: String::new(),
            failure: None,
            rank,
            template: 0,
            mutants: mutants.chars().map(|it| MutantId(it.into())).collect(),
        };
        let chosen = cover(vec![
            check("private", 1, "abcd"),
            check("narrow", 0, "a"),
            check("wide but long", 0, "ab"),
            check("wide", 0, "ab"),
            check("other", 0, "bc"),
        ]);
        let chosen = Vec::from_iter(chosen.iter().map(|(it, own)| (&*it.code, own.len())));
        assert_eq!(chosen, [("wide", 2), ("other", 1), ("private", 1)]);
    }
}
