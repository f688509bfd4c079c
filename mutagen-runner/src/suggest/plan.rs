//! Chooses the templates that come nearest to the mutants, and a home for each.

use super::arguments::CallWriter;
use super::call_graph::CallGraph;
use super::engine::protocol::{
    Case, DETOUR_PENALTY, Input, Program, Rank, Role, SETUP_PENALTY, SUBJECT,
};
use super::from_signatures::{COLLECT, FIRST_ITEMS};
use super::from_tests;
use super::home::Home;
use super::sequences::Family;
use super::survey::{Crate, CrateKind, Function, Reach, Receiver, Survey, Type};
use super::template::{Draft, Template};
use super::vocabulary::Vocabulary;
use crate::config::Config;
use crate::index::{Index, on_deep_stack};
use crate::model::error::Result;
use crate::model::mutant::{Mutant, MutantId};
use crate::pipeline::planting::Planted;
use cargo_metadata::Package;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;

/// Each takes time to compile. These many for a package, and for one function with mutants.
const MOST_TEMPLATES: usize = 300;
const MOST_FOR_A_FUNCTION: usize = 40;
/// And these many parts of sequences, which are smaller.
const MOST_PARTS: usize = 900;
const MOST_HOLES: usize = 96;
/// More statements than these, taken from a test, are seldom all needed.
const SHORT_SETUP: usize = 3;

#[derive(Default)]
pub struct Plan {
    pub homes: Vec<Home>,
    /// Their `home` is an index into `homes`.
    pub templates: Vec<Planned>,
    pub vocabularies: Vec<Vocabulary>,
    /// The names of methods that never take `&mut self`.
    pub readers: BTreeSet<String>,
    /// The mutants that callers can come to only by calls that take and give plain values.
    pub in_plain_view: BTreeSet<MutantId>,
    /// The file and lines of each function that is not for tests.
    product: Vec<(String, RangeInclusive<usize>)>,
}

pub struct Planned {
    pub template: Template,
    pub draft: Draft,
    pub seeds: Vec<Input>,
}

impl Planned {
    fn seeded(&self, last: &str) -> String {
        self.template.written(&self.seeds[0], last)
    }

    /// How hard it is to read, and to see the point of.
    pub fn cost(&self) -> u64 {
        let length = match self.template.shows_contents() {
            true => self.template.name.len() / 2,
            false => self.seeded(SUBJECT).len() + 12 * usize::from(self.template.is_compound),
        };
        length as u64
    }
}

impl Plan {
    pub fn new(config: &Config, planted: &Planted, targets: &[Mutant]) -> Result<Plan> {
        let root = planted.snapshot.root();
        let suites = planted.builder.suites(&planted.built);
        let suites: BTreeSet<_> = suites.into_iter().map(|suite| suite.name).collect();
        let mut packages = BTreeMap::<_, (Vec<Crate>, Vec<&Mutant>)>::new();
        for target in targets {
            if let Some(package) = config.workspace.owner(&target.file) {
                let entry = packages.entry(&package.id);
                entry
                    .or_insert_with(|| (crates(config, package), Vec::new()))
                    .1
                    .push(target);
            }
        }
        on_deep_stack(|| {
            let (index, mut plan) = (Index::new(root), Plan::default());
            for (crates, targets) in packages.into_values() {
                let mut survey = Survey::default();
                (crates.into_iter()).for_each(|it| survey.add_crate(it, &index));
                plan.add_package(survey, &targets, &suites);
            }
            plan
        })
    }

    pub fn template(&self, number: u64) -> &Template {
        &self.templates[number as usize].template
    }

    pub fn rank(&self, case: &Case) -> Rank {
        let ranks = case.program.calls.iter().map(|it| self.template(*it).rank);
        ranks.max().unwrap_or_default() + case.program.penalty() + case.assertion.penalty
    }

    /// For a change, the look that makes the same call and does no more.
    pub fn twin(&self, number: usize) -> Option<u64> {
        let change = &self.templates[number];
        let Role::Change(family) = change.template.role else {
            return None;
        };
        let statement = change.seeded("").replace("let _ = ", "");
        let is_twin = |look: &Planned| {
            let call = look.seeded(SUBJECT).replace(FIRST_ITEMS, "");
            let rest = statement.strip_prefix(call.trim_end_matches(COLLECT));
            look.draft.kinds == change.draft.kinds && matches!(rest, Some(";\n" | ".unwrap();\n"))
        };
        let is_alike =
            |it: &Template| it.role == Role::Look(family) && it.name == change.template.name;
        let mut all = self.templates.iter();
        Some(all.position(|it| is_alike(&it.template) && is_twin(it))? as u64)
    }

    /// A program's statements. Each call with a subject is written in the next of the `assertions`.
    pub fn written(&self, program: &Program, assertions: &[&str]) -> String {
        let (mut code, mut input) = (String::new(), &program.input[..]);
        let mut assertions = assertions.iter().copied();
        for number in &program.calls {
            let Planned {
                template, draft, ..
            } = &self.templates[*number as usize];
            let own = input.split_off(..draft.kinds.len());
            let has_subject = !template.subject.0.is_empty();
            let last = has_subject.then(|| assertions.next()).flatten();
            let own = own.expect("a program has a value for each hole");
            code += &template.written(own, last.unwrap_or_default());
        }
        let parts = || program.calls.iter().map(|it| self.template(*it));
        match parts().all(|it| it.role != Role::Whole && !it.changes) {
            true => code.replacen("let mut ", "let ", 1),
            false => code,
        }
    }

    pub fn is_in_product(&self, file: &str, line: usize) -> bool {
        let file = file.replace('\\', "/");
        self.product
            .iter()
            .any(|(own, lines)| *own == file && lines.contains(&line))
    }

    fn add_package(&mut self, mut survey: Survey, targets: &[&Mutant], suites: &BTreeSet<String>) {
        let new = survey.add_missing_test_modules();
        let survey = &survey;
        let mut homes: Vec<_> = survey.test_modules().into_iter().chain(new).collect();
        let mut places = BTreeSet::new();
        homes.retain(|home| {
            let module = &survey.modules[*home];
            suites.contains(&survey.crates[module.krate].file)
                && places.insert((&module.file, module.range.end))
        });

        let calls = CallGraph::new(survey);
        let functions = Vec::from_iter(targets.iter().map(|it| function_of(it, survey)));
        let nearness = nearness(survey, &calls, &functions);
        let (parts, stateful) = sequences(survey, &homes, &nearness, self.templates.len());
        let (all, plain) = templates(survey, &homes, &nearness, &stateful);
        for (target, function) in targets.iter().zip(functions) {
            let callers = calls.distances_to(Vec::from_iter(function));
            let is_open = |it: &&usize| survey.functions[**it].definition.reach == Reach::Public;
            let mut open = callers.keys().filter(is_open).peekable();
            if open.peek().is_some() && open.all(|it| plain.contains(it)) {
                self.in_plain_view.insert(target.id.clone());
            }
        }
        let mut numbers = HashMap::new();
        let all = nearest(merged(all), survey, &calls, &nearness);
        for mut planned in all
            .into_iter()
            .chain(merged(parts).into_iter().take(MOST_PARTS))
        {
            let module = planned.template.home;
            let Draft { setup, subject, .. } = &planned.draft;
            if setup.contains(".await") || subject.contains(".await") {
                planned.template.runtime = Some(survey.attribute_for_async_tests());
            }
            planned.template.home = *numbers.entry(module).or_insert_with(|| {
                self.homes
                    .push(home(survey, module, self.vocabularies.len()));
                self.homes.len() - 1
            });
            self.templates.push(planned);
        }

        let methods = |is_mutable: bool| -> BTreeSet<_> {
            let all = survey.functions.iter();
            let some = all.filter(|it| (it.receiver() == Receiver::Mutable) == is_mutable);
            some.map(|it| it.name().to_owned()).collect()
        };
        self.readers.extend(&methods(false) - &methods(true));
        self.readers.insert("clone".into());

        let mut vocabulary = Vocabulary::default();
        for function in &survey.functions {
            let module = survey.module_of(function);
            let is_for_tests = module.is_for_tests || function.is_test();
            let tokens = module.source(&function.body).parse().unwrap_or_default();
            vocabulary.add(tokens, is_for_tests);
            let braces = function.body.brace_token.span;
            let lines = braces.open().start().line..=braces.close().end().line;
            self.product
                .extend((!is_for_tests).then(|| (module.file.clone(), lines)));
        }
        self.vocabularies.push(vocabulary);
    }
}

fn crates(config: &Config, package: &Package) -> Vec<Crate> {
    let root = &config.workspace.metadata.workspace_root;
    let of = |target: &cargo_metadata::Target| {
        Some(Crate {
            name: target.name.replace('-', "_"),
            file: target
                .src_path
                .strip_prefix(root)
                .ok()?
                .as_str()
                .replace('\\', "/"),
            kind: match () {
                _ if target.is_test() => CrateKind::Test,
                _ if target.is_bin() => CrateKind::Program,
                _ if crate::select::is_product(target) => CrateKind::Library,
                _ => return None,
            },
            edition: target.edition,
        })
    };
    package.targets.iter().filter_map(of).collect()
}

fn home(survey: &Survey, index: usize, vocabulary: usize) -> Home {
    let module = &survey.modules[index];
    let is_here = |it: &&Function| it.definition.module == index;
    let tests = || {
        survey
            .functions
            .iter()
            .filter(is_here)
            .filter(|it| it.is_test())
    };
    let with_prefix = tests().filter(|it| it.name().starts_with("test_")).count();
    let root = survey.modules.iter().find(|it| it.krate == module.krate);
    // A test would hide a function that a glob brings in.
    let names = survey.functions.iter().map(|it| it.name().to_owned());
    Home {
        file: module.file.clone(),
        text: module.content.source.text().to_owned(),
        end: module.range.end,
        depth: module.depth,
        path: module.path.clone(),
        suite: survey.crates[module.krate].file.clone(),
        edition: survey.crates[module.krate].edition.as_str(),
        may_lack_std: root.is_some_and(|it| it.text.contains("no_std")),
        declared: ["std", "alloc"]
            .into_iter()
            .filter(|name| {
                root.is_some_and(|it| it.text.contains(&format!("extern crate {name};")))
            })
            .collect(),
        is_new: module.is_new,
        conditions: module.conditions.clone(),
        taken: names.collect(),
        has_prefixes: 2 * with_prefix > tests().count(),
        imports: survey.imports_from_std(index),
        constructors: survey.constructors(index),
        vocabulary,
    }
}

/// For each function with a mutant, the functions that may lead to it, and in how many calls.
type Nearness = Vec<BTreeMap<usize, usize>>;

fn function_of(target: &Mutant, survey: &Survey) -> Option<usize> {
    let mut modules = survey.modules.iter();
    let file = &modules.find(|it| it.file == target.file)?.content;
    let mark = file.source.text().len() - file.text().len();
    let offset = (file.source.offset(target.location.start)).saturating_sub(mark);
    let holds =
        |it: &Function| survey.module_of(it).file == target.file && it.range().contains(&offset);
    survey.functions.iter().position(holds)
}

fn nearness(survey: &Survey, calls: &CallGraph, functions: &[Option<usize>]) -> Nearness {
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
fn sequences<'a>(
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
        let parts = |home| {
            let (writer, number) = (&CallWriter::new(survey, home), (first + all.len()) as u64);
            Family {
                writer,
                owner,
                number,
                distance: &distance,
            }
            .parts()
        };
        let mut made = best_homes(survey, homes, module, name)
            .into_iter()
            .map(parts);
        if let Some(parts) = made.find(|it| !it.is_empty()) {
            let delay = if survey.export(&owner.definition).is_some() {
                0
            } else {
                4
            };
            all.extend(
                parts
                    .into_iter()
                    .map(|(promise, part)| (promise + delay, part)),
            );
            stateful.push(owner);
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
fn templates(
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
        let lower = super::test_names::snake_case(name);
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
fn merged(templates: Vec<Template>) -> Vec<Planned> {
    let (mut all, mut known) = (Vec::<Planned>::new(), HashMap::new());
    for mut template in templates {
        let draft = template.draft();
        if !draft.setup.is_empty() || template.role != Role::Whole {
            template.rank += SETUP_PENALTY;
        }
        let setup = template.written(&draft.seed, "");
        let is_long = setup.matches(";\n").count() > SHORT_SETUP || setup.contains("for ");
        if template.role == Role::Whole && !draft.setup.is_empty() && is_long {
            template.rank += DETOUR_PENALTY;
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
fn nearest(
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
        let written = planned.template.written(&planned.seeds[0], SUBJECT);
        planned.template.name = super::test_names::subject(&written, survey);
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
