//! Chooses the templates that come nearest to the mutants, and a home for each.

use super::arguments::CallWriter;
use super::call_graph::CallGraph;
use super::engine::holes::MOST_HOLES;
use super::engine::protocol::{Input, SETUP_PENALTY, SUBJECT};
use super::from_tests;
use super::home::Home;
use super::survey::{Crate, CrateKind, Function, Receiver, Survey};
use super::template::{Draft, Template};
use super::vocabulary::Vocabulary;
use crate::config::Config;
use crate::index::{Index, on_deep_stack};
use crate::model::error::Result;
use crate::model::mutant::Mutant;
use crate::pipeline::planting::Planted;
use cargo_metadata::Package;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;

/// Each takes time to compile. These many for a package, and for one function with mutants.
const MOST_TEMPLATES: usize = 300;
const MOST_FOR_A_FUNCTION: usize = 40;

#[derive(Default)]
pub struct Plan {
    pub homes: Vec<Home>,
    /// Their `home` is an index into `homes`.
    pub templates: Vec<Planned>,
    pub vocabularies: Vec<Vocabulary>,
    /// The names of methods that never take `&mut self`.
    pub readers: BTreeSet<String>,
    /// The file and lines of each function that is not for tests.
    product: Vec<(String, RangeInclusive<usize>)>,
}

pub struct Planned {
    pub template: Template,
    pub draft: Draft,
    pub seeds: Vec<Input>,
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

    pub fn is_in_product(&self, file: &str, line: usize) -> bool {
        let file = file.replace('\\', "/");
        self.product
            .iter()
            .any(|(own, lines)| *own == file && lines.contains(&line))
    }

    fn add_package(&mut self, mut survey: Survey, targets: &[&Mutant], suites: &BTreeSet<String>) {
        let new = survey.add_missing_test_modules();
        let survey = &survey;
        let mut homes: Vec<_> = survey.tests().into_keys().chain(new).collect();
        let mut places = BTreeSet::new();
        homes.retain(|home| {
            let module = &survey.modules[*home];
            suites.contains(&survey.crates[module.krate].file)
                && places.insert((&module.file, module.range.end))
        });

        let calls = CallGraph::new(survey);
        let nearness = nearness(survey, &calls, targets);
        let all = merged(templates(survey, &homes, &nearness));
        let mut numbers = HashMap::new();
        for mut planned in nearest(all, survey, &calls, &nearness) {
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
        is_new: module.is_new,
        conditions: module.conditions.clone(),
        taken: names.collect(),
        has_prefixes: 2 * with_prefix > tests().count(),
        imports: survey.imports_from_std(index),
        vocabulary,
    }
}

/// For each function with a mutant, the functions that may lead to it, and in how many calls.
type Nearness = Vec<BTreeMap<usize, usize>>;

fn nearness(survey: &Survey, calls: &CallGraph, targets: &[&Mutant]) -> Nearness {
    let function_of = |target: &Mutant| {
        let file = &survey
            .modules
            .iter()
            .find(|it| it.file == target.file)?
            .content;
        let mark = file.source.text().len() - file.text().len();
        let offset = file
            .source
            .offset(target.location.start)
            .saturating_sub(mark);
        let holds = |it: &Function| {
            survey.module_of(it).file == target.file && it.range().contains(&offset)
        };
        survey.functions.iter().position(holds)
    };
    let functions: BTreeSet<_> = targets.iter().map(|it| function_of(it)).collect();
    // Anything may lead to code that a macro writes.
    let product = (0..survey.functions.len())
        .filter(|it| !survey.module_of(&survey.functions[*it]).is_for_tests);
    let goals = |function: Option<usize>| function.map_or(product.clone().collect(), |it| vec![it]);
    functions
        .into_iter()
        .map(|it| calls.distances_to(goals(it)))
        .collect()
}

fn templates(survey: &Survey, homes: &[usize], nearness: &Nearness) -> Vec<Template> {
    let mut all = Vec::new();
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
            let homes = best_homes(survey, homes, function).into_iter();
            let mut made = homes.map(|home| CallWriter::new(survey, home).templates(function));
            all.extend(made.find(|it| !it.is_empty()).unwrap_or_default());
        }
    }
    all
}

/// The homes that a function's test might go in, the best first.
fn best_homes(survey: &Survey, homes: &[usize], function: &Function) -> Vec<usize> {
    let own = function.definition.module;
    let name = function
        .owner
        .as_ref()
        .map_or(function.name(), |it| &it.name);
    let mut homes = homes.to_vec();
    homes.retain(|it| !survey.modules[*it].is_new || survey.modules[*it].parent == Some(own));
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
        if !draft.setup.is_empty() {
            template.rank += SETUP_PENALTY;
        }
        let shape: String = [&draft.setup, &draft.subject]
            .into_iter()
            .flat_map(|it| it.split_whitespace())
            .collect();
        let (key, seed) = (
            (template.home, shape, template.conditions.clone()),
            draft.seed.clone(),
        );
        let index = *known.entry(key).or_insert_with(|| {
            let seeds = Vec::new();
            all.push(Planned {
                template,
                draft,
                seeds,
            });
            all.len() - 1
        });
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
