//! Writes each template as a function that the search can call, and keeps those that compile.

use super::draft_build::{DraftBuild, ENGINE, Item};
use super::plan::{Plan, Planned};
use super::template::HOLES;
use crate::model::error::Result;
use crate::model::event::Stage;

/// The name of the test that searches.
pub const DRIVER: &str = "__search";
/// One error can hide another, but not for long.
const MOST_BUILDS: usize = 5;

/// Gives the numbers of the templates that compile.
pub fn compile(build: &mut DraftBuild, plan: &Plan) -> Result<Vec<usize>> {
    let mut numbers = Vec::from_iter(0..plan.templates.len());
    build
        .setup
        .site
        .observer
        .stage(Stage::BuildingCalls(numbers.len()));
    for _ in 0..MOST_BUILDS {
        let mut items: Vec<_> = numbers
            .iter()
            .map(|it| draft(*it, &plan.templates[*it]))
            .collect();
        items.extend((0..plan.homes.len()).map(|home| driver(home, &numbers, plan)));
        let rejected = build.build(&items)?;
        if rejected.is_empty() {
            break;
        }
        let has_driver = |number: usize| {
            !rejected.contains(&(numbers.len() + plan.templates[number].template.home))
        };
        let kept = numbers.iter().enumerate();
        let kept = kept.filter(|(index, number)| !rejected.contains(index) && has_driver(**number));
        numbers = kept.map(|(_, number)| *number).collect();
    }
    Ok(numbers)
}

/// It takes and returns nothing, so that the attribute of an `async` test can give it a runtime.
fn draft(number: usize, planned: &Planned) -> Item {
    let Planned {
        template, draft, ..
    } = planned;
    let (conditions, setup, subject) = (template.conditions.concat(), &draft.setup, &draft.subject);
    let start = match &template.runtime {
        Some(attribute) => format!("{attribute} async fn"),
        None => "fn".to_owned(),
    };
    let code = format!(
        "{conditions} {start} __draft_{number}() {{ use self::{ENGINE}::observe::prelude::*; \
         let {HOLES} = &*self::{ENGINE}::holes::current();\n\
         {setup}{HOLES}.conclude(match (&&&&__Seen(&({subject}))).__open() {{ \
         __Ok((path, it)) => (&&&&__Seen(it)).__pin(path), \
         __Err((path, it)) => (&&&&__Seen(it)).__pin(path) }}); }}"
    );
    Item {
        home: template.home,
        code,
    }
}

fn driver(home: usize, numbers: &[usize], plan: &Plan) -> Item {
    let mut code = String::new();
    for number in numbers
        .iter()
        .filter(|it| plan.templates[**it].template.home == home)
    {
        let conditions = plan.templates[*number].template.conditions.concat();
        code += &format!("{conditions} all.add({number}, __draft_{number}); ");
    }
    if !code.is_empty() {
        code = format!(
            "#[test] fn {DRIVER}() {{ let mut all = {ENGINE}::Templates::default(); \
             {code}all.search(); }} extern crate {ENGINE};"
        );
    }
    Item { home, code }
}
