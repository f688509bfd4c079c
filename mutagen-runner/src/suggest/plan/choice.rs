//! Chooses the templates that come nearest to the mutants, and a home for each.

use super::Planned;
use super::call_graph::CallGraph;
use crate::model::mutant::Mutant;
use crate::suggest::arguments::CallWriter;
use crate::suggest::engine::protocol::{Rank, Role};
use crate::suggest::sequences::Family;
use crate::suggest::survey::{Function, Reach, Receiver, Survey, Type};
use crate::suggest::template::{Draft, Template};
use crate::suggest::{from_tests, naming};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Each takes time to compile. These many for a package, and for one function with mutants.
const MOST_TEMPLATES: usize = 300;
const MOST_FOR_A_FUNCTION: usize = 40;
const MOST_HOLES: usize = 96;
/// More statements than these, taken from a test, are seldom all needed.
const SHORT_SETUP: usize = 3;

/// For each function with a mutant, the functions that may lead to it, and in how many calls.
type Nearness = Vec<BTreeMap<usize, usize>>;

pub fn function_of(target: &Mutant, survey: &Survey) -> Option<usize> {
    let mut modules = survey.modules.iter();
    let file = &modules.find(|it| it.file == target.file)?.content;
    let mark = file.source.text().len() - file.text().len();
    let offset = (file.source.offset(target.location.start)).saturating_sub(mark);
    let holds =
        |it: &Function| survey.module_of(it).file == target.file && it.range().contains(&offset);
    survey.functions.iter().position(holds)
}

pub fn nearness(survey: &Survey, calls: &CallGraph, functions: &[Option<usize>]) -> Nearness {
    let functions = BTreeSet::from_iter(functions.iter().copied());
    // Anything may lead to code that a macro writes.
    let product = (0..survey.functions.len())
        .filter(|it| !survey.module_of(&survey.functions[*it]).is_for_tests);
    let goals = |function: Option<usize>| function.map_or(product.clone().collect(), |it| vec![it]);
    functions
        .into_iter()
        .map(|it| calls.distances_to(goals(it)))
        .collect()
}

/// The parts of sequences, the most promising first, and the types that have any. Families are
/// numbered from `first`.
pub fn sequences<'a>(
    survey: &'a Survey,
    homes: &[usize],
    nearness: &Nearness,
    first: usize,
) -> (Vec<Template>, Vec<&'a Type>) {
    let distance = |function: &Function| {
        let index = survey
            .functions
            .iter()
            .position(|it| std::ptr::eq(it, function))?;
        nearness
            .iter()
            .filter_map(|it| it.get(&index))
            .min()
            .copied()
    };
    let (mut all, mut stateful) = (Vec::new(), Vec::new());
    for owner in &survey.types {
        let (name, module) = (&owner.definition.name, owner.definition.module);
        let writer = CallWriter::new(survey, module);
        let is_near = writer.members(owner).any(|it| distance(it).is_some());
        if survey.modules[module].is_for_tests || !is_near || !writer.has_state(owner) {
            continue;
        }
        for has_small_writer in [false, true] {
            let parts = |home| {
                let mut writer = CallWriter::new(survey, home);
                writer.has_small_writer = has_small_writer;
                let family = Family {
                    writer: &writer,
                    owner,
                    number: (first + all.len()) as u64,
                    distance: &distance,
                };
                let is_new = !has_small_writer
                    || writer.instance(owner) != CallWriter::new(survey, home).instance(owner);
                if is_new { family.parts() } else { Vec::new() }
            };
            let mut made = best_homes(survey, homes, module, name)
                .into_iter()
                .map(parts);
            let parts = made.find(|it| !it.is_empty()).unwrap_or_default();
            stateful.extend((!parts.is_empty()).then_some(owner));
            let delay = survey.export(&owner.definition).map_or(4, |_| 0);
            all.extend(parts.into_iter().map(|(promise, mut part)| {
                part.rank = part.rank.and(Rank::DETOUR.only_if(has_small_writer));
                (promise + delay, part)
            }));
        }
    }
    all.sort_by_key(|it| it.0);
    (all.into_iter().map(|it| it.1).collect(), stateful)
}

/// Whether it has a result, and all that it takes are values of known types that it cannot change.
fn is_plain(survey: &Survey, function: &Function) -> bool {
    let inputs = survey
        .module_of(function)
        .source(&function.signature.inputs);
    let outer = function.owner.iter().map(|it| &it.generics);
    let mut generics = outer.chain([&function.signature.generics]);
    function.result().is_some()
        && generics.all(|it| it.type_params().next().is_none())
        && !["mut ", "impl ", "dyn ", "fn("]
            .iter()
            .any(|it| inputs.contains(it))
}

/// With the indices of the plain functions that have any.
pub fn templates(
    survey: &Survey,
    homes: &[usize],
    nearness: &Nearness,
    stateful: &[&Type],
) -> (Vec<Template>, BTreeSet<usize>) {
    let (mut all, mut plain) = (Vec::new(), BTreeSet::new());
    for (index, function) in survey.functions.iter().enumerate() {
        let (module, is_test) = (function.definition.module, function.is_test());
        let is_near = nearness.iter().any(|it| it.contains_key(&index));
        if is_test || survey.modules[module].is_for_tests {
            let is_usable = function.owner.is_none() && !function.has("ignore");
            if is_usable && homes.contains(&module) && (is_test || is_near) {
                all.extend(from_tests::templates(survey, function));
                all.extend(CallWriter::new(survey, module).templates(function));
            }
        } else if is_near {
            let owner = CallWriter::new(survey, module).owner_of(function);
            let has_state = owner.is_some_and(|it| stateful.contains(&it));
            let is_method = function.receiver() != Receiver::None;
            if has_state && is_method && function.definition.reach == Reach::Public {
                continue;
            }
            let name = function
                .owner
                .as_ref()
                .map_or(function.name(), |it| &it.name);
            let homes = best_homes(survey, homes, module, name).into_iter();
            let mut made = homes.map(|home| CallWriter::new(survey, home).templates(function));
            let is_plain = !has_state && is_plain(survey, function);
            for template in made.find(|it| !it.is_empty()).unwrap_or_default() {
                plain.extend(is_plain.then_some(index));
                all.push(Template {
                    is_plain,
                    ..template
                });
            }
        }
    }
    (all, plain)
}

/// The homes that a test of this item of module `own` might go in, the best first.
fn best_homes(survey: &Survey, homes: &[usize], own: usize, name: &str) -> Vec<usize> {
    let mut homes = homes.to_vec();
    homes.retain(|it| {
        !survey.modules[*it].is_new || survey.modules[*it].file == survey.modules[own].file
    });
    homes.sort_by_cached_key(|home| {
        let module = &survey.modules[*home];
        let text = &module.text[module.range.clone()];
        let lower = naming::snake_case(name);
        let mentions = text.matches(name).count() + text.matches(&format!("{lower}(")).count();
        let is_apart = module.parent != Some(own);
        (
            module.is_new,
            is_apart,
            module.conditions.len(),
            std::cmp::Reverse(mentions),
        )
    });
    homes
}

/// Templates that differ only in their literals become one, with several seeds.
pub fn merged(templates: Vec<Template>) -> Vec<Planned> {
    let (mut all, mut known) = (Vec::<Planned>::new(), HashMap::new());
    for mut template in templates {
        let draft = template.draft();
        if !draft.setup.is_empty() || template.role != Role::Whole {
            template.rank = template.rank.and(Rank::SETUP);
        }
        let setup = template.written(&draft.seed, "");
        let is_long = setup.matches(";\n").count() > SHORT_SETUP || setup.contains("for ");
        if template.role == Role::Whole && !draft.setup.is_empty() && is_long {
            template.rank = template.rank.and(Rank::DETOUR);
        }
        let shape: String = [&draft.setup, &draft.subject]
            .into_iter()
            .flat_map(|it| it.split_whitespace())
            .collect();
        let (key, seed) = (
            (
                template.home,
                template.role,
                shape,
                template.conditions.clone(),
            ),
            draft.seed.clone(),
        );
        let (is_plain, may_panic) = (template.is_plain, template.may_panic);
        let index = *known.entry(key).or_insert_with(|| {
            let seeds = Vec::new();
            all.push(Planned {
                template,
                draft,
                seeds,
                cost: 0,
            });
            all.len() - 1
        });
        all[index].template.is_plain |= is_plain;
        all[index].template.may_panic |= may_panic;
        if !all[index].seeds.contains(&seed) {
            all[index].seeds.push(seed);
        }
    }
    all.retain(|it| it.draft.kinds.len() <= MOST_HOLES);
    all
}

/// Each function with a mutant takes its nearest template in turn.
pub fn nearest(
    all: Vec<Planned>,
    survey: &Survey,
    calls: &CallGraph,
    nearness: &Nearness,
) -> Vec<Planned> {
    let mut usable = Vec::new();
    for mut planned in all {
        let code = format!("{}{}", planned.draft.setup, planned.draft.subject);
        let mut called = calls.made_by(&code);
        if let Some(methods) = &planned.template.methods {
            called.retain(|it| !survey.functions[*it].is_inherent() || methods.contains(it));
        }
        let is_deprecated = |it: &usize| survey.functions[*it].has("deprecated");
        let is_dated = called.iter().any(is_deprecated) && planned.template.methods.is_none();
        planned.template.rank = planned.template.rank.and(Rank::DETOUR.only_if(is_dated));
        usable.push((planned, called));
    }
    let queue = |distances: &BTreeMap<usize, usize>| {
        let key = |(index, (planned, called)): (usize, &(Planned, BTreeSet<usize>))| {
            let distance = called.iter().filter_map(|it| distances.get(it)).min()?;
            let Draft { setup, kinds, .. } = &planned.draft;
            Some((
                distance + setup.lines().count() / 2,
                std::cmp::Reverse(kinds.len()),
                index,
            ))
        };
        let sorted: BTreeSet<_> = usable.iter().enumerate().filter_map(key).collect();
        Vec::from_iter(sorted.into_iter().map(|it| it.2))
    };
    let queues: Vec<_> = nearness.iter().map(queue).collect();
    let mut chosen = BTreeSet::new();
    for turn in 0..MOST_FOR_A_FUNCTION {
        for index in queues.iter().filter_map(|it| it.get(turn)) {
            if chosen.len() < MOST_TEMPLATES {
                chosen.insert(*index);
            }
        }
    }
    let numbered = usable.into_iter().enumerate();
    numbered
        .filter(|(index, _)| chosen.contains(index))
        .map(|(_, it)| it.0)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_is_plain_only_if_its_result_is_all_that_a_caller_sees() {
        let source = "fn a(n: &[u8]) -> u8 {} fn b(n: u8) {} fn c(n: &mut u8) -> u8 {}
            fn d<T>(n: T) -> u8 {} fn e(n: impl Fn()) -> u8 {} impl S { fn f(&mut self) -> u8 {} }";
        let survey = Survey::example(&[("src/lib.rs", source)]);
        let plain = survey.functions.iter().filter(|it| is_plain(&survey, it));
        assert_eq!(Vec::from_iter(plain.map(Function::name)), ["a"]);
    }
}
