//! Chooses the fewest cases that detect the most mutants, and makes tests of them.

use super::engine::protocol::{Assertion, Case, Rank, SUBJECT};
use super::from_signatures::{COLLECT, FIRST_ITEMS};
use super::plan::Plan;
use super::{spelling, test_names, tidy};
use crate::model::mutant::{Mutant, MutantId};
use std::collections::{BTreeMap, BTreeSet};

/// Checks share a test only while it has no more than these.
const MOST_CHECKS: usize = 4;
const MOST_STATEMENTS: usize = 6;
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
    /// The numbers of its templates, and their names with no repeats.
    calls: Vec<u64>,
    names: Vec<String>,
    frame: Frame,
    pub mutants: BTreeSet<MutantId>,
    /// Those of them that it was chosen for.
    own: BTreeSet<MutantId>,
}

/// What the checks of one test must have in common.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Frame {
    home: usize,
    conditions: BTreeSet<String>,
    runtime: Option<String>,
    panic: Option<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Behaviour {
    Gives {
        /// Where its mutants are.
        function: String,
        input: Option<&'static str>,
        result: Option<String>,
    },
    Fails(String),
    /// A test ends at its first panic, so each has a number of its own.
    Panics(usize),
}

/// A test that has no name yet, and is not yet verified.
#[derive(Clone)]
pub struct Sketch {
    pub home: usize,
    /// Never empty.
    pub checks: Vec<Check>,
    /// Where most of its mutants are.
    function: String,
    prelude: Prelude,
    /// Its value's type is written out, since rustc could not infer it.
    is_annotated: bool,
    /// Once a lint has objected, its name, and the whole texts that are left to try.
    wordings: Option<(String, Vec<String>)>,
}

/// Where a test gets the likes of `Vec` and `format!`.
#[derive(Clone, Copy, PartialEq)]
enum Prelude {
    Given,
    /// From `std` or `alloc`, if its `no_std` crate declares one.
    Declared,
    /// From an `extern crate std` of its own.
    Brought,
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

    /// Sketches for the mutants that are not `settled`. Checks share one if they make the same
    /// calls to show the same behaviour.
    pub fn compose(&mut self, settled: BTreeSet<MutantId>) -> Vec<Sketch> {
        let mut groups = BTreeMap::<_, Vec<(Check, String)>>::new();
        for (number, check) in cover(&mut self.left, settled).into_iter().enumerate() {
            let mut counts = BTreeMap::<_, usize>::new();
            for target in self.targets.iter().filter(|it| check.own.contains(&it.id)) {
                *counts.entry(&target.function).or_default() += 1;
            }
            let function = counts.into_iter().max_by_key(|it| it.1);
            let function = function.map(|it| it.0.clone()).unwrap_or_default();
            let has_setup = check.code.contains('\n');
            let behaviour = match &check.failure {
                Some(_) if check.frame.panic.is_some() => Behaviour::Panics(number),
                Some(words) => Behaviour::Fails(words.clone()),
                None => Behaviour::Gives {
                    function: function.clone(),
                    input: test_names::peculiarity(std::slice::from_ref(&check.call)),
                    result: check.expectation.clone().filter(|_| has_setup),
                },
            };
            let key = (
                check.frame.clone(),
                check.names.clone(),
                has_setup,
                behaviour,
            );
            groups.entry(key).or_default().push((check, function));
        }
        let mut sketches = Vec::new();
        for ((frame, ..), mut checks) in groups {
            checks.sort_by_key(|(it, _)| (it.calls.clone(), it.call.clone()));
            let longest = checks.iter().map(|it| it.0.code.lines().count()).max();
            let most = (MOST_STATEMENTS / longest.unwrap_or(1)).clamp(1, MOST_CHECKS);
            sketches.extend(checks.chunks(most).map(|checks| Sketch {
                home: frame.home,
                checks: checks.iter().map(|it| it.0.clone()).collect(),
                function: checks[0].1.clone(),
                prelude: Prelude::Given,
                is_annotated: false,
                wordings: None,
            }));
        }
        sketches
    }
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

impl Check {
    fn of(case: &Case, plan: &Plan) -> Check {
        let (program, assertion) = (&case.program, &case.assertion);
        let parts = || program.calls.iter().map(|it| plan.template(*it));
        let last = parts().next_back().expect("a program has a call");
        let home = &plan.homes[last.home];
        let write = |program, assertions: &[&str]| {
            let mut code = plan.written(program, assertions);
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
        let by_value = |it: &Assertion| spelling::by_value(it, home);
        let best = by_value(assertion).unwrap_or(text.clone());
        let mut fuller = program.clone();
        let code = match case.earlier.as_ref().filter(|_| assertion.panic.is_none()) {
            Some((twin, earlier)) => {
                fuller.calls[program.calls.len() - 2] = *twin;
                let earlier = by_value(earlier).unwrap_or(earlier.text.clone());
                write(&fuller, &[&earlier, &best])
            }
            None => write(program, &[&best]),
        };
        let code = code.replace(&format!("{COLLECT}.is_empty()"), ".next().is_none()");
        let conditions = parts().flat_map(|it| it.conditions.clone());
        let plain = write(program, &[&text]);
        let mut names = Vec::from_iter(parts().map(|it| it.name.clone()));
        names.dedup();
        Check {
            expectation: test_names::expectation(assertion).map(|it| match &*it {
                "returns_true" | "returns_false" if last.is_compound => "comparison".into(),
                _ => it,
            }),
            spare: (plain != code).then(|| plain.clone()),
            code,
            names,
            call: plan.written(program, &[SUBJECT]),
            failure: match assertion.panic {
                Some(_) => Some("panics".into()),
                None => plain.lines().next_back().and_then(test_names::failure),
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
            own: BTreeSet::new(),
        }
    }
}

impl Sketch {
    /// Its name, which is added to those `taken`, and its code.
    pub fn written(&self, plan: &Plan, taken: &mut BTreeSet<String>) -> (String, String) {
        if let Some((name, texts)) = &self.wordings {
            return (name.clone(), texts[0].clone());
        }
        let (name, first) = (self.name(plan, taken), &self.checks[0]);
        let mut checks = self.statements();
        let (frame, variable) = (
            &first.frame,
            plan.template(first.calls[0]).variable.as_ref(),
        );
        if let Some((name, of_type)) = variable.filter(|_| self.is_annotated) {
            for start in [format!("let {name}"), format!("let mut {name}")] {
                let typed = format!("{start}: {} =", of_type.replace("::<", "<"));
                checks = checks.replace(&format!("{start} ="), &typed);
            }
        }
        let mut attributes = vec![frame.runtime.clone().unwrap_or("#[test]".into())];
        attributes.extend(frame.conditions.iter().cloned());
        attributes.extend(frame.panic.as_deref().map(|it| match it {
            "" => "#[should_panic]".to_owned(),
            message => format!("#[should_panic(expected = {message:?})]"),
        }));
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

    /// Its checks as paragraphs. Those that only read a value share the statement that makes it.
    fn statements(&self) -> String {
        let (mut code, mut shared) = (String::new(), None);
        for check in &self.checks {
            let (setup, assertion) = check.code.rsplit_once('\n').unwrap_or(("", &check.code));
            if shared != Some(setup) {
                code += &format!("\n{setup}\n");
            }
            code += &format!("{assertion}\n");
            shared = Some(setup).filter(|it| it.lines().count() < 2 && !it.contains("mut "));
        }
        code.trim().to_owned()
    }

    /// The lines that this code needs and its module lacks.
    fn imports(&self, plan: &Plan, code: &str) -> String {
        let home = &plan.homes[self.home];
        let parts = self.checks.iter().flat_map(|it| &it.calls);
        let traits = parts.flat_map(|it| &plan.template(*it).imports);
        let traits = traits.filter(|(_, sign)| code.contains(sign));
        let mut paths = BTreeSet::from_iter(traits.map(|(path, _)| path.clone()));
        let from_std = spelling::from_std(code).filter(|_| self.prelude != Prelude::Given);
        paths.extend(from_std.map(String::from));
        paths.retain(|path| home.imports.iter().all(|(own, _)| own != path));
        let lines = String::from_iter(paths.iter().map(|it| format!("use {it};\n")));
        let declares = |name| self.prelude == Prelude::Declared && home.declared.contains(&name);
        let is_in_alloc = |path: &String| spelling::is_in_alloc(path) || !path.starts_with("std::");
        if declares("alloc") && !code.contains("std::") && paths.iter().all(is_in_alloc) {
            return lines.replace("use std::", "use alloc::");
        }
        let names_std = lines.contains("std::") || code.contains("std::");
        let needs_crate = self.prelude != Prelude::Given && names_std && !declares("std");
        "extern crate std;\n".repeat(needs_crate.into()) + &lines
    }

    fn name(&self, plan: &Plan, taken: &mut BTreeSet<String>) -> String {
        let (home, first) = (&plan.homes[self.home], &self.checks[0]);
        let template = plan.template(first.calls[0]);
        let is_common = self
            .checks
            .iter()
            .all(|it| it.expectation == first.expectation);
        let expectation = first.expectation.as_deref().filter(|_| is_common);
        let expected = first.failure.as_deref().or(expectation);
        if let Some((variable, _)) = &template.variable {
            let names = Vec::from_iter(first.calls.iter().map(|it| &*plan.template(*it).name));
            let sequence = test_names::Sequence {
                calls: &names,
                first_line: first.code.lines().next().unwrap_or_default(),
                variable,
                shows_contents: plan.template(first.calls[names.len() - 1]).shows_contents(),
            };
            return sequence.name(expected, &self.function, home, taken);
        }
        let calls: Vec<_> = self.checks.iter().map(|it| it.call.clone()).collect();
        let function = self.function.rsplit("::").next().unwrap_or_default();
        let (setup, _) = first.code.rsplit_once('\n').unwrap_or_default();
        let is_cause = setup.contains(&format!(".{function}(")) && function != template.name;
        let circumstance = match is_cause {
            true => Some(format!("after_{function}")),
            false => test_names::peculiarity(&calls).map(String::from),
        };
        let circumstance = circumstance.as_deref().filter(|_| first.failure.is_none());
        let remark = Vec::from_iter(expected.into_iter().chain(circumstance)).join("_");
        let remark = Some(&*remark).filter(|it| !it.is_empty());
        test_names::name(&template.name, remark, &self.function, home, taken)
    }

    /// What to try when a lint objects to it. Only the first objection's `remedies` are tried.
    pub fn reworded(&self, name: &str, remedies: Vec<String>) -> Option<Sketch> {
        let left = (self.wordings.as_ref()).map_or(remedies, |(_, texts)| texts[1..].to_vec());
        (!left.is_empty()).then(|| Sketch {
            wordings: Some((name.to_owned(), left)),
            ..self.clone()
        })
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
        let lacks_type = error.is_some_and(|it| it.contains("type annotations needed"));
        if let Some((name, _)) = &self.wordings {
            Vec::from_iter(self.reworded(name, Vec::new()))
        } else if self.prelude != Prelude::Brought && error.is_some_and(spelling::lacks_std) {
            let prelude = match self.prelude {
                Prelude::Given => Prelude::Declared,
                _ => Prelude::Brought,
            };
            vec![Sketch {
                prelude,
                ..self.clone()
            }]
        } else if lacks_type && !self.is_annotated && self.checks[0].calls.len() > 1 {
            vec![Sketch {
                is_annotated: true,
                ..self.clone()
            }]
        } else if self.has_spare() {
            vec![with(self.checks.iter().map(spare).collect())]
        } else {
            let checks = self.checks.iter().filter(|_| self.checks.len() > 1);
            checks.map(|it| with(vec![it.clone()])).collect()
        }
    }

    /// Whether it is written in a way that reads better, and may see less than the search did.
    pub fn has_spare(&self) -> bool {
        self.wordings.is_none() && self.checks.iter().any(|it| it.spare.is_some())
    }

    pub fn is_served_by(&self, detected: &[MutantId]) -> bool {
        let mut own = self.checks.iter().flat_map(|it| &it.own);
        own.all(|it| detected.contains(it))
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
