//! Chooses the fewest cases that detect the most mutants, and makes tests of them.

use super::engine::protocol::{Case, Rank, Role, SUBJECT};
use super::from_signatures::FIRST_ITEMS;
use super::plan::Plan;
use super::{spelling, test_names, tidy};
use crate::model::mutant::{Mutant, MutantId};
use std::collections::{BTreeMap, BTreeSet};

const MOST_CHECKS: usize = 4;
/// What a check costs its reader, in characters, beyond its own length.
const OVERHEAD: usize = 60;

/// An assertion with the statements before it.
#[derive(Clone, Default)]
pub struct Check {
    code: String,
    /// Another spelling, for when that one does not compile or does not hold.
    spare: Option<String>,
    /// The code without what it expects.
    call: String,
    /// Words for a name: how it expects the call to fail, or else what it expects of it.
    failure: Option<String>,
    expectation: Option<String>,
    rank: Rank,
    /// The numbers of its templates.
    calls: Vec<u64>,
    frame: Frame,
    pub mutants: BTreeSet<MutantId>,
}

/// What the checks of one test must have in common.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Frame {
    home: usize,
    conditions: BTreeSet<String>,
    runtime: Option<String>,
    panic: Option<String>,
}

/// A test that has no name yet, and is not yet verified.
#[derive(Clone)]
pub struct Sketch {
    pub home: usize,
    /// Never empty.
    pub checks: Vec<Check>,
    /// Where most of its mutants are.
    function: String,
    /// Its module has none of the prelude of `std`.
    brings_std: bool,
}

/// The checks that no sketch has taken yet.
pub struct Composer<'a> {
    left: Vec<Check>,
    targets: &'a [Mutant],
}

impl<'a> Composer<'a> {
    pub fn new(plan: &Plan, cases: &[Case], targets: &'a [Mutant]) -> Self {
        let left = cases.iter().map(|case| Check::of(case, plan)).collect();
        Composer { left, targets }
    }

    /// Sketches for the mutants that are not `settled`. Only checks of one line share a test.
    pub fn compose(&mut self, settled: BTreeSet<MutantId>) -> Vec<Sketch> {
        let mut groups = BTreeMap::<_, Vec<Check>>::new();
        for (number, (check, own)) in cover(&mut self.left, settled).into_iter().enumerate() {
            let mut counts = BTreeMap::<_, usize>::new();
            for target in self.targets.iter().filter(|it| own.contains(&it.id)) {
                *counts.entry(&target.function).or_default() += 1;
            }
            let function = counts.into_iter().max_by_key(|it| it.1).map(|it| it.0);
            let alone =
                (check.code.contains('\n') || check.frame.panic.is_some()).then_some(number);
            let key = (
                check.frame.clone(),
                function,
                check.failure.is_some(),
                alone,
            );
            groups.entry(key).or_default().push(check);
        }
        let mut sketches = Vec::new();
        for ((frame, function, ..), mut checks) in groups {
            checks.sort_by_key(|it| (it.failure.clone(), it.calls.clone(), it.call.clone()));
            sketches.extend(checks.chunks(MOST_CHECKS).map(|checks| Sketch {
                home: frame.home,
                checks: checks.to_vec(),
                function: function.cloned().unwrap_or_default(),
                brings_std: false,
            }));
        }
        sketches
    }
}

/// Takes the best rank first, and within it what detects the most for its length. Gives each with
/// the mutants that it was taken for.
fn cover(
    left: &mut Vec<Check>,
    mut detected: BTreeSet<MutantId>,
) -> Vec<(Check, BTreeSet<MutantId>)> {
    let mut chosen = Vec::new();
    loop {
        let cost = |(index, check): (usize, &Check)| {
            let new = check.mutants.difference(&detected).count();
            let each = (1000 * (check.code.len() + OVERHEAD)).checked_div(new)?;
            Some((check.rank, each, index))
        };
        let Some((.., best)) = left.iter().enumerate().filter_map(cost).min() else {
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
        let (program, assertion) = (&case.program, &case.assertion);
        let parts = || program.calls.iter().map(|it| plan.template(*it));
        let last = parts().next_back().expect("a program has a call");
        let home = &plan.homes[last.home];
        let write = |text: &str| {
            let mut code = plan.written(program, text);
            for (path, name) in &home.imports {
                code = code.replace(&format!("{path}::"), &format!("{name}::"));
                code = code.replace(&format!("{path} "), &format!("{name} "));
            }
            if assertion.text.matches(',').count() < 20
                && (assertion.is_whole || assertion.panic.is_some())
            {
                code = code.replace(FIRST_ITEMS, "");
            }
            tidy::statements(&code, &plan.readers)
        };
        let text = match assertion.panic {
            Some(_) if !last.is_statement => format!("let _ = {SUBJECT};"),
            _ => assertion.text.clone(),
        };
        let by_value = spelling::by_value(assertion, home);
        let conditions = parts().flat_map(|it| it.conditions.clone());
        let code = write(by_value.as_ref().unwrap_or(&text));
        let shown = assertion.comparable.as_ref().map(|it| &*it.0);
        Check {
            expectation: test_names::expectation(&code, shown),
            code,
            spare: by_value.map(|_| write(&text)),
            call: plan.written(program, SUBJECT),
            failure: match assertion.panic {
                Some(_) => Some("panics".into()),
                None => test_names::failure(&text),
            },
            rank: plan.rank(case),
            calls: program.calls.clone(),
            frame: Frame {
                home: last.home,
                conditions: conditions
                    .filter(|it| !home.conditions.contains(it))
                    .collect(),
                runtime: parts().find_map(|it| it.runtime.clone()),
                panic: assertion.panic.clone(),
            },
            mutants: case.mutants.iter().cloned().map(MutantId).collect(),
        }
    }
}

impl Sketch {
    /// Its name, which is added to those `taken`, and its code.
    pub fn written(&self, plan: &Plan, taken: &mut BTreeSet<String>) -> (String, String) {
        let (name, frame) = (self.name(plan, taken), &self.checks[0].frame);
        let checks = Vec::from_iter(self.checks.iter().map(|it| &*it.code)).join("\n");
        let mut attributes = vec![frame.runtime.clone().unwrap_or("#[test]".into())];
        attributes.extend(frame.conditions.iter().cloned());
        attributes.extend(frame.panic.as_deref().map(|it| match it {
            "" => "#[should_panic]".to_owned(),
            message => format!("#[should_panic(expected = {message:?})]"),
        }));
        if tidy::has_reversed_range(&checks) {
            attributes.push("#[allow(clippy::reversed_empty_ranges)]".into());
        }
        let keywords = if frame.runtime.is_some() {
            "async fn"
        } else {
            "fn"
        };
        let body = self.imports(plan, &checks) + &checks;
        let (attributes, body) = (attributes.join("\n"), body.replace(";\n", ";\n    "));
        let code = format!("{attributes}\n{keywords} {name}() {{\n    {body}\n}}\n");
        (name, code)
    }

    /// The lines that this code needs and its module lacks.
    fn imports(&self, plan: &Plan, code: &str) -> String {
        let home = &plan.homes[self.home];
        let parts = self.checks.iter().flat_map(|it| &it.calls);
        let traits = parts.flat_map(|it| &plan.template(*it).imports);
        let traits = traits.filter(|(_, sign)| code.contains(sign));
        let mut paths = BTreeSet::from_iter(traits.map(|(path, _)| path.clone()));
        paths.extend(
            spelling::from_std(code)
                .filter(|_| self.brings_std)
                .map(String::from),
        );
        paths.retain(|path| home.imports.iter().all(|(own, _)| own != path));
        let lines = String::from_iter(paths.iter().map(|it| format!("use {it};\n")));
        let needs_crate = self.brings_std && (lines.contains("std::") || code.contains("std::"));
        "extern crate std;\n".repeat(needs_crate.into()) + &lines
    }

    fn name(&self, plan: &Plan, taken: &mut BTreeSet<String>) -> String {
        let (home, first) = (&plan.homes[self.home], &self.checks[0]);
        let template = plan.template(first.calls[0]);
        if template.role != Role::Whole {
            let mut names = Vec::from_iter(first.calls.iter().map(|it| &*plan.template(*it).name));
            let setting = first.code.lines().next().and_then(test_names::setting);
            let setting = setting.map(|it| format!("with_{}", it.trim_start_matches("with_")));
            names[0] = setting.as_deref().unwrap_or(names[0]);
            let expected = first.failure.as_deref().or(first.expectation.as_deref());
            return test_names::of_sequence(&names, expected, &self.function, home, taken);
        }
        let calls: Vec<_> = self.checks.iter().map(|it| it.call.clone()).collect();
        let remark = match first.failure.as_deref() {
            same @ Some(_) if self.checks.iter().all(|it| it.failure == first.failure) => same,
            Some(_) => Some("rejects_bad_input"),
            None if self.checks.len() == 1 && first.expectation.is_some() => {
                first.expectation.as_deref()
            }
            None => test_names::peculiarity(&calls),
        };
        let mut subjects = self
            .checks
            .iter()
            .map(|it| &plan.template(it.calls[0]).name);
        let is_uniform = subjects.all(|it| *it == template.name);
        let subject = is_uniform.then_some(&*template.name);
        test_names::name(subject, remark, &self.function, home, taken)
    }

    /// What to try in its place, given rustc's `error`, or none if it compiled and failed. With
    /// several checks, only one may be at fault.
    pub fn repaired(&self, error: Option<&str>) -> Vec<Sketch> {
        let with = |checks| Sketch {
            checks,
            ..self.clone()
        };
        let spare = |check: &Check| Check {
            code: check.spare.clone().unwrap_or(check.code.clone()),
            spare: None,
            ..check.clone()
        };
        if !self.brings_std && error.is_some_and(spelling::lacks_std) {
            vec![Sketch {
                brings_std: true,
                ..self.clone()
            }]
        } else if self.checks.iter().any(|it| it.spare.is_some()) {
            vec![with(self.checks.iter().map(spare).collect())]
        } else {
            let checks = self.checks.iter().filter(|_| self.checks.len() > 1);
            checks.map(|it| with(vec![it.clone()])).collect()
        }
    }

    pub fn mutants(&self) -> BTreeSet<&MutantId> {
        self.checks.iter().flat_map(|it| &it.mutants).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_public_and_the_short_are_preferred_and_nothing_is_covered_twice() {
        let check = |code: &str, rank, mutants: &str| Check {
            code: code.into(),
            rank,
            mutants: mutants.chars().map(|it| MutantId(it.into())).collect(),
            ..Check::default()
        };
        let mut left = vec![
            check("private", 1, "abcd"),
            check("narrow", 0, "a"),
            check("wide but long", 0, "ab"),
            check("wide", 0, "ab"),
            check("other", 0, "bc"),
        ];
        let chosen = cover(&mut left, BTreeSet::new());
        let chosen = Vec::from_iter(chosen.iter().map(|(it, own)| (&*it.code, own.len())));
        assert_eq!(chosen, [("wide", 2), ("other", 1), ("private", 1)]);
        assert_eq!(left.len(), 2);
    }
}
