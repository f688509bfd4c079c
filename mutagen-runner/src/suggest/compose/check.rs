//! Writes one case as a person would: an assertion, with the statements before it.

use super::{spelling, tidy};
use crate::model::mutant::MutantId;
use crate::suggest::engine::protocol::{Assertion, Case, Program, Rank, SUBJECT};
use crate::suggest::from_signatures::{COLLECT, FIRST_ITEMS};
use crate::suggest::naming::outcome::{self, Outcome};
use crate::suggest::naming::{Facts, Sequence, Title};
use crate::suggest::plan::Plan;
use std::collections::{BTreeMap, BTreeSet};

/// rustfmt gives up on a statement whose text does not fit in a line.
const LONGEST_MESSAGE: usize = 80;

#[derive(Clone, Default)]
pub struct Check {
    pub code: String,
    /// Another spelling, for when that one does not compile, or does not detect enough.
    pub spare: Option<String>,
    pub rank: Rank,
    pub frame: Frame,
    pub case: Case,
    pub mutants: BTreeSet<MutantId>,
    /// Those of them that it was chosen for.
    pub own: BTreeSet<MutantId>,
}

/// What the checks of one test must have in common.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Frame {
    pub home: usize,
    pub conditions: BTreeSet<String>,
    pub runtime: Option<String>,
    pub panic: Option<String>,
}

impl Check {
    pub fn of(case: &Case, plan: &Plan) -> Check {
        let (program, assertion) = (&case.program, &case.assertion);
        let parts = || program.calls.iter().map(|it| plan.template(*it));
        let last = parts().next_back().expect("a program has a call");
        let home = &plan.homes[last.home];
        let write = |program: &Program, assertions: &[&str]| {
            let mut code = plan.written(program, assertions);
            code = code.replace(" + std::time::Duration::from_secs(0)", "");
            code = code.replace("&(std::time::UNIX_EPOCH)", "&std::time::UNIX_EPOCH");
            for (path, name) in &home.imports {
                code = spelling::with_import(&code, path, name);
            }
            let is_short = assertion.text.matches(',').count() < 20;
            if is_short && (assertion.is_whole || assertion.panic.is_some()) {
                code = code.replace(FIRST_ITEMS, "");
            }
            tidy::statements(&code, &plan.readers)
        };
        let text = match assertion.panic {
            Some(_) if !last.is_statement => format!("let _ = {SUBJECT};"),
            _ => assertion.text.clone(),
        };
        let by_value = |it: &Assertion| spelling::by_value(it, home);
        let best = by_value(assertion).or_else(|| without_wording(assertion, plan));
        let best = best.unwrap_or(text.clone());
        let mutants = BTreeSet::from_iter(case.mutants.iter().cloned().map(MutantId));
        let is_in = |name: &str| mutants.iter().any(|it| plan.sites[it].is_in(name));
        // The result of a call that only prepares the value is not the point.
        let is_point = |twin: u64| assertion.panic.is_none() && is_in(&plan.template(twin).name);
        let code = match case.earlier.as_ref().filter(|it| is_point(it.0)) {
            Some((twin, earlier)) => {
                let mut fuller = program.clone();
                fuller.calls[program.calls.len() - 2] = *twin;
                let earlier = by_value(earlier).unwrap_or(earlier.text.clone());
                write(&fuller, &[&earlier, &best])
            }
            None => write(program, &[&best]),
        };
        let code = code.replace(&format!("{COLLECT}.is_empty()"), ".next().is_none()");
        let code = tidy::with_equality_macro(&code);
        let plain = write(program, &[&text]);
        let shows_fields = |code: &str| {
            let shown = code.split_once("format!(\"{:?}\"");
            shown.is_some_and(|it| it.1.contains(" { ")) && !is_in("fmt")
        };
        // How another crate's type looks in `Debug` output is that crate's affair.
        let is_foreign = (assertion.comparable.as_ref()).is_some_and(|(shown, of_type)| {
            plain.contains("format!(") && !shown.starts_with('[') && plan.names.is_foreign(of_type)
        });
        let conditions = parts().flat_map(|it| it.conditions.clone());
        let own_wording = |it: &String| {
            if plan.has_wording(it) {
                it.clone()
            } else {
                String::new()
            }
        };
        Check {
            rank: (plan.rank(case))
                .and(Rank::INCIDENTAL.only_if(is_foreign || shows_fields(&code))),
            spare: Some(plain).filter(|it| *it != code && !shows_fields(it)),
            code,
            frame: Frame {
                home: last.home,
                conditions: (conditions.filter(|it| !home.conditions.contains(it))).collect(),
                runtime: parts().find_map(|it| it.runtime.clone()),
                panic: assertion.panic.as_ref().map(own_wording),
            },
            case: case.clone(),
            mutants,
            own: BTreeSet::new(),
        }
    }

    pub fn has_setup(&self) -> bool {
        self.code.contains('\n')
    }

    /// Whether both have no setup, or only read a value that the same statement makes.
    pub fn shares_setup(&self, other: &Check) -> bool {
        let [own, its] = [self, other].map(|it| it.code.rsplit_once('\n').unwrap_or_default().0);
        own == its && !own.contains('\n') && !own.contains("mut ")
    }

    /// The function that has the most of its own mutants.
    fn function<'a>(&self, plan: &'a Plan) -> &'a str {
        let mut counts = BTreeMap::<_, usize>::new();
        for id in &self.own {
            *counts.entry(&*plan.sites[id].function).or_default() += 1;
        }
        counts
            .into_iter()
            .max_by_key(|it| it.1)
            .map_or("", |it| it.0)
    }

    pub fn title(&self, plan: &Plan) -> Title {
        let Case {
            program,
            assertion,
            before,
            ..
        } = &self.case;
        let parts = Vec::from_iter(program.calls.iter().map(|it| plan.template(*it)));
        let (last, function) = (parts[parts.len() - 1], self.function(plan));
        let code = &plan.written(program, &[SUBJECT]);
        let sites = self.own.iter().map(|it| &plan.sites[it]);
        let mut sites = sites.filter(|it| it.function == function).peekable();
        let plainer = without_wording(assertion, plan).filter(|_| self.code.contains("is_err()"));
        let plainer = plainer.map(|text| Assertion {
            text,
            ..assertion.clone()
        });
        let facts = Facts {
            code,
            samples: &plan.vocabularies[plan.homes[last.home].vocabulary].samples,
            outcome: Outcome::of(
                plainer.as_ref().unwrap_or(assertion),
                code,
                last.is_compound,
            ),
            function,
            lookup: sites.peek().and_then(|it| it.lookup),
            clue: sites.find_map(|it| it.clue.as_ref().filter(|it| it.shows_in(code))),
        };
        let Some((variable, _)) = &last.variable else {
            return Title::of_call(facts, &plan.names);
        };
        let before = before.as_ref().filter(|_| last.shows_contents());
        let sequence = Sequence {
            calls: &Vec::from_iter(parts.iter().map(|it| &*it.name)),
            variable,
            effect: before.map(|it| outcome::effect(it, &assertion.text)),
        };
        Title::of_sequence(facts, sequence)
    }
}

/// That a call fails, in place of a message that another crate words, or that is long, or that says
/// nothing to name a test by.
fn without_wording(assertion: &Assertion, plan: &Plan) -> Option<String> {
    let (_, message) = assertion.text.split_once("err().to_string(), ")?;
    let message = message.trim_end_matches(");").trim_matches('"');
    let is_telling = Outcome::of(assertion, "", false).words() != "fails";
    let is_worth_pinning =
        plan.has_wording(message) && is_telling && message.len() <= LONGEST_MESSAGE;
    (!is_worth_pinning).then(|| format!("assert!({SUBJECT}.is_err());"))
}
