//! Runs of whole suites and of named tests, with no plan: for mutants that are built in, and for `replay`.

use super::lab::{Ending, Lab, Mode, Order};
use super::plan;
use super::suite::Suite;
use super::test::{Arrangement, Habits, Test};
use crate::error::{Error, Result};
use crate::mutant::MutantId;
use crate::verdict::{Cause, Status, Verdict};
use std::collections::HashMap;

/// How each suite passes with no mutant, by its name.
pub struct Control(HashMap<String, Habits>);

const ALONE: Arrangement = Arrangement {
    is_alone: true,
    is_uncapped: false,
    is_unconfined: false,
};

/// In the strictest arrangement that works, and otherwise with its failure.
fn pass(lab: &Lab, test: &Test) -> Result<Result<(), String>> {
    let (mut benches, tests, mut output) = (lab.benches()?, [test], String::new());
    for arrangement in [
        ALONE,
        Arrangement {
            is_unconfined: true,
            ..ALONE
        },
        Arrangement {
            is_unconfined: true,
            is_uncapped: true,
            ..ALONE
        },
    ] {
        let run = benches[0].run(Order {
            arrangement,
            ..Order::new(&tests, Mode::Control)
        })?;
        if run.passed() {
            test.learn(|habits| (habits.arrangement, habits.time) = (arrangement, run.time));
            return Ok(Ok(()));
        }
        output = run.output;
    }
    Ok(Err(output))
}

impl Control {
    pub fn run(lab: &Lab, suites: &[Suite]) -> Result<Control> {
        let habits = |suite: &Suite| {
            let test = Test::new(suite, None);
            pass(lab, &test)?.map_err(|output| {
                Error::BrokenProject(format!("{} fails with no mutant:\n{output}", suite.name))
            })?;
            Ok((suite.name.clone(), test.habits()))
        };
        suites
            .iter()
            .map(habits)
            .collect::<Result<_>>()
            .map(Control)
    }

    /// The verdict on a build that has one mutant as a plain edit. A failure counts if it happens twice.
    pub fn judge(&self, lab: &Lab, suites: &[Suite]) -> Result<Verdict> {
        let mut benches = lab.benches()?;
        for suite in suites {
            let test = Test::new(suite, None);
            test.learn(|habits| *habits = self.0.get(&suite.name).copied().unwrap_or_default());
            let tests = [&test];
            let order = Order {
                clock: Some(plan::clock(&tests, lab.options)),
                ..Order::new(&tests, Mode::Control)
            };
            if benches[0].run(order)?.passed() {
                continue;
            }
            let run = benches[0].run(order)?;
            let (status, what) = match run.ending {
                Ending::Passed => (Status::RuntimeError, "failed, and then passed"),
                Ending::Clock(_) => (Status::Timeout, "did not end"),
                _ => (Status::Killed, "failed"),
            };
            let verdict = Verdict::new(
                status,
                format!("Built with this edit, {} {what}.", suite.name),
            );
            return Ok(Verdict {
                tests: vec![test.name],
                output: Some(run.output),
                ..verdict
            });
        }
        Ok(Verdict {
            cause: Some(Cause::Unchecked),
            next_step: Some("Assert on a case that depends on this code.".to_owned()),
            ..Verdict::new(Status::Survived, "Built with this edit, every test passed.")
        })
    }
}

/// The suite of the test that reports give this name, and the test's name to libtest.
pub fn find<'a>(suites: &'a [Suite], name: &'a str) -> Option<(&'a Suite, Option<&'a str>)> {
    suites.iter().find_map(
        |suite| match name.strip_suffix(&format!(" ({})", suite.name)) {
            Some(filter) => Some((suite, Some(filter))),
            None => (suite.name == name).then_some((suite, None)),
        },
    )
}

/// What the named test prints with the mutant active.
pub fn output_of(
    lab: &Lab,
    suites: &[Suite],
    name: &str,
    mutant: &MutantId,
) -> Result<Option<String>> {
    let Some(test) = find(suites, name).map(|(suite, filter)| Test::new(suite, filter)) else {
        return Ok(None);
    };
    let tests = [&test];
    _ = pass(lab, &test)?;
    let order = Order {
        clock: Some(plan::clock(&tests, lab.options)),
        ..Order::new(&tests, Mode::Trial(mutant))
    };
    Ok(Some(lab.benches()?[0].run(order)?.output))
}
