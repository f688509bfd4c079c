//! Writes checks as one test, and repairs that if it fails.

use super::check::Check;
use super::{spelling, table};
use crate::model::mutant::MutantId;
use crate::suggest::naming::Title;
use crate::suggest::plan::Plan;
use std::collections::BTreeSet;

/// A test that has no name yet, and is not yet verified.
#[derive(Clone)]
pub struct Sketch {
    pub home: usize,
    /// Never empty.
    pub(super) checks: Vec<(Title, Check)>,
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

impl Sketch {
    pub(super) fn new(title: Title, check: Check) -> Sketch {
        Sketch {
            home: check.frame.home,
            checks: vec![(title, check)],
            prelude: Prelude::Given,
            is_annotated: false,
            wordings: None,
        }
    }

    fn checks(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().map(|it| &it.1)
    }

    /// Its name, which is added to those `taken`, and its code.
    pub fn written(&self, plan: &Plan, taken: &mut BTreeSet<String>) -> (String, String) {
        if let Some((name, texts)) = &self.wordings {
            return (name.clone(), texts[0].clone());
        }
        let (name, first) = (self.name(plan, taken), &self.checks[0].1);
        let mut checks = self.statements();
        let (frame, variable) = (
            &first.frame,
            plan.template(first.case.program.calls[0]).variable.as_ref(),
        );
        if let Some((name, of_type)) = variable.filter(|_| self.is_annotated) {
            // Only as a type does a path get the defaults of its parameters.
            checks = checks.replace(&format!("&{of_type}::"), &format!("&<{of_type}>::"));
            checks = checks.replace(&format!("({of_type}::"), &format!("(<{of_type}>::"));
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

    /// Its checks as a table, or else one after another. They have their setup in common.
    fn statements(&self) -> String {
        let all = Vec::from_iter(self.checks().map(|it| &*it.code));
        table::written(&all).unwrap_or_else(|| {
            let assertions = all[1..].iter().filter_map(|it| it.lines().next_back());
            Vec::from_iter([all[0]].into_iter().chain(assertions)).join("\n")
        })
    }

    /// The lines that this code needs and its module lacks.
    fn imports(&self, plan: &Plan, code: &str) -> String {
        let home = &plan.homes[self.home];
        let parts = self.checks().flat_map(|it| &it.case.program.calls);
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
        let mut title = self.checks[0].0.clone();
        for (other, _) in &self.checks {
            title.details.retain(|it| other.details.contains(it));
        }
        title.name(&plan.homes[self.home], taken)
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
        let spare = |(title, mut check): (Title, Check)| {
            check.code = check.spare.take().unwrap_or(check.code);
            (title, check)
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
        } else if lacks_type && !self.is_annotated && self.checks[0].1.case.program.calls.len() > 1
        {
            vec![Sketch {
                is_annotated: true,
                ..self.clone()
            }]
        } else if self.has_spare() {
            vec![with(self.checks.iter().cloned().map(spare).collect())]
        } else {
            let checks = self.checks.iter().filter(|_| self.checks.len() > 1);
            checks.map(|it| with(vec![it.clone()])).collect()
        }
    }

    /// Whether it is written in a way that reads better, and may see less than the search did.
    pub fn has_spare(&self) -> bool {
        self.wordings.is_none() && self.checks().any(|it| it.spare.is_some())
    }

    pub fn is_served_by(&self, detected: &[MutantId]) -> bool {
        let mut own = self.checks().flat_map(|it| &it.own);
        own.all(|it| detected.contains(it))
    }

    pub fn claim(&self) -> &str {
        &self.checks[0].0.claim
    }

    pub fn mutants(&self) -> BTreeSet<&MutantId> {
        self.checks().flat_map(|it| &it.mutants).collect()
    }
}
