//! What the search is given: templates, the homes of their tests, and what is known of the packages.

mod call_graph;
mod choice;
mod conventions;

use super::engine::protocol::{Case, Input, Program, Rank, Role, SUBJECT};
use super::from_signatures::{COLLECT, FIRST_ITEMS};
use super::home::Home;
use super::naming::Names;
use super::naming::circumstance::Clue;
use super::survey::{Crate, CrateKind, Function, Reach, Receiver, Survey};
use super::template::{Draft, Template};
use super::vocabulary::Vocabulary;
use crate::config::Config;
use crate::index::layout::Layout;
use crate::index::{Index, on_deep_stack};
use crate::model::error::Result;
use crate::model::mutant::{Mutant, MutantId};
use crate::pipeline::planting::Planted;
use call_graph::CallGraph;
use cargo_metadata::Package;
use choice::{function_of, merged, nearest, nearness, sequences, templates};
use conventions::Conventions;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;

/// So many parts of sequences are compiled for a package.
const MOST_PARTS: usize = 900;
/// How odd a call is that no example makes, and what a step of oddness costs, in characters.
const RARE: usize = 7;
const ODDNESS: usize = 6;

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
    pub names: Names,
    /// The names of the functions whose documentation speaks of a panic.
    pub panicking: BTreeSet<String>,
    pub sites: BTreeMap<MutantId, Site>,
    /// The lines of the product that have a text in them.
    wording: String,
    /// The file and lines of each function that is not for tests.
    product: Vec<(String, RangeInclusive<usize>)>,
}

pub struct Planned {
    pub template: Template,
    pub draft: Draft,
    pub seeds: Vec<Input>,
    /// How hard it is to read, and to see the point of.
    pub cost: u64,
}

/// Where a mutant is.
pub struct Site {
    pub function: String,
    pub clue: Option<Clue>,
    /// What its function's one parameter looks up, such as `key`.
    pub lookup: Option<&'static str>,
}

impl Site {
    /// Whether it is in the last method of a call with this name.
    pub fn is_in(&self, call: &str) -> bool {
        call.ends_with(self.function.rsplit("::").next().unwrap_or_default())
    }
}

impl Planned {
    fn seeded(&self, last: &str) -> String {
        self.template.written(&self.seeds[0], last)
    }

    /// A call that the package's own `examples` often make is the one that its readers expect.
    fn cost(&self, examples: &str) -> u64 {
        let (template, name) = (&self.template, &self.template.name);
        if template.shows_contents() {
            return name.len() as u64 / 2;
        }
        let uses = ['.', ':'].map(|it| examples.matches(&format!("{it}{name}(")).count());
        let rarity = RARE.saturating_sub((1 + uses[0] + uses[1]).ilog2() as usize);
        let code = self.seeded(SUBJECT);
        let has_odd_bytes = code.contains("b\"") && !examples.contains("b\"");
        let oddness =
            rarity + 2 * usize::from(template.is_compound) + RARE * usize::from(has_odd_bytes);
        (code.len() + ODDNESS * oddness) as u64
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
        ranks.fold(
            case.program.penalty().and(case.assertion.penalty),
            Rank::and,
        )
    }

    /// Whether any of its calls is one that other crates cannot make.
    pub fn is_private(&self, program: &Program) -> bool {
        let mut parts = program.calls.iter().map(|it| self.template(*it));
        parts.any(|it| it.rank.has(Rank::PRIVATE))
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

    /// Whether the product's own code words this message, or a part of it.
    pub fn has_wording(&self, message: &str) -> bool {
        let words = Vec::from_iter(message.split(' '));
        let mut phrases = words.windows(words.len().min(3)).map(|it| it.join(" "));
        phrases.any(|it| self.wording.contains(&it))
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
        for (target, function) in targets.iter().zip(&functions) {
            let callers = calls.distances_to(Vec::from_iter(*function));
            let is_open = |it: &&usize| survey.functions[**it].definition.reach == Reach::Public;
            let mut open = callers.keys().filter(is_open).peekable();
            if open.peek().is_some() && open.all(|it| plain.contains(it)) {
                self.in_plain_view.insert(target.id.clone());
            }
        }
        let (mut numbers, examples) = (HashMap::new(), survey.examples());
        let conventions = Conventions::of(survey, &examples);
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
            conventions.apply(&mut planned);
            planned.cost = planned.cost(&examples);
            planned.template.home = *numbers.entry(module).or_insert_with(|| {
                self.homes
                    .push(home(survey, module, self.vocabularies.len()));
                self.homes.len() - 1
            });
            self.templates.push(planned);
        }

        self.add_sites(survey, targets, &functions);
        self.add_words(survey);
    }

    /// `functions` has the index of each target's function.
    fn add_sites(&mut self, survey: &Survey, targets: &[&Mutant], functions: &[Option<usize>]) {
        let (mut layouts, known) = (HashMap::new(), survey.known_words());
        for (target, function) in targets.iter().zip(functions) {
            let module = survey.modules.iter().find(|it| it.file == target.file);
            let clue = module.map(|it| &it.content.source).and_then(|source| {
                let layout = layouts.entry(&target.file);
                Clue::of(
                    target,
                    source,
                    layout.or_insert_with(|| Layout::of(source)),
                    &known,
                )
            });
            let site = Site {
                function: target.function.clone(),
                clue,
                lookup: function.and_then(|it| survey.functions[it].lookup()),
            };
            self.sites.insert(target.id.clone(), site);
        }
    }

    /// Notes the package's names, literals and messages.
    fn add_words(&mut self, survey: &Survey) {
        let functions = survey.functions.iter().map(|it| it.name().to_owned());
        self.names.functions.extend(functions);
        let panicking = survey.functions.iter().filter(|it| it.says(&["panic"]));
        self.panicking
            .extend(panicking.map(|it| it.name().to_owned()));
        let types = survey.types.iter().map(|it| it.definition.name.clone());
        self.names.types.extend(types);
        let files = survey
            .modules
            .iter()
            .filter(|it| it.depth == 0 && !it.is_for_tests);
        let has_text = |it: &&str| it.contains('"') && !it.trim_start().starts_with("//");
        self.wording
            .extend(files.flat_map(|it| it.text.lines()).filter(has_text));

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
