//! Writes each template as a function that the search can call, and keeps those that compile.

use super::compose::spelling;
use super::draft_build::{DraftBuild, ENGINE, Item};
use super::engine::protocol::Role;
use super::plan::{Plan, Planned};
use super::template::HOLES;
use crate::model::error::Result;
use crate::model::event::{Notice, Stage};
use std::collections::BTreeSet;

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
        let mut items: Vec<_> = numbers.iter().map(|it| draft(*it, plan)).collect();
        items.extend((0..plan.homes.len()).map(|home| driver(home, &numbers, plan)));
        let rejected = build.build(&items)?;
        if rejected.is_empty() {
            break;
        }
        let has_driver = |number: usize| {
            !rejected.contains_key(&(numbers.len() + plan.templates[number].template.home))
        };
        let kept = numbers.iter().enumerate();
        let kept =
            kept.filter(|(index, number)| !rejected.contains_key(index) && has_driver(**number));
        numbers = kept.map(|(_, number)| *number).collect();
    }
    let (observer, all) = (build.setup.site.observer, plan.templates.len());
    match all - numbers.len() {
        0 => {}
        // Some guesses at a type are always wrong.
        rejected if rejected <= all / 2 => {
            observer.detail(&format!("rustc rejected {rejected} of {all} calls"))
        }
        rejected => observer.notice(&Notice::RejectedCalls { rejected, all }),
    }
    Ok(numbers)
}

/// It takes and returns nothing, so that the attribute of an `async` test can give it a runtime.
fn draft(number: usize, plan: &Plan) -> Item {
    let Planned {
        template, draft, ..
    } = &plan.templates[number];
    let (conditions, setup, subject) = (template.conditions.concat(), &draft.setup, &draft.subject);
    let start = match &template.runtime {
        Some(attribute) => format!("{attribute} async fn"),
        None => "fn".to_owned(),
    };
    let pin = "(path, it)) => (&&&&&&__Seen(it)).__pin(path)";
    let look = format!(
        "{HOLES}.begin_subject(); {HOLES}.conclude(match (&&&&__Seen(&({subject}))).__open() \
         {{ __Ok({pin}, __Err({pin} }});"
    );
    let (name, of_type) = template.variable.clone().unwrap_or_default();
    let take = format!("let mut {name}: {of_type} = {HOLES}.take();");
    let put = format!("{HOLES}.put::<{of_type}>({name});");
    let body = match template.role {
        Role::Whole => format!("{setup}{look}"),
        Role::Start(_) => format!("{setup}{put}"),
        Role::Change(_) => format!("{take} {setup}{put}"),
        Role::Look(_) => format!("{take} {setup}{look}"),
    };
    let traits = BTreeSet::from_iter(template.imports.iter().map(|it| &it.0));
    let traits = String::from_iter(traits.iter().map(|it| format!("use {it} as _; ")));
    let prelude = spelling::from_std(&body).filter(|_| plan.homes[template.home].may_lack_std);
    let prelude = String::from_iter(prelude.map(|it| format!("use {it}; ")));
    let code = format!(
        "{conditions} {start} __draft_{number}() {{ extern crate std; {prelude}{traits}\
         use self::{ENGINE}::observe::prelude::*;\n{body} }}"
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
