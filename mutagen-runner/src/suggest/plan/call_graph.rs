//! Which functions may call which, as far as their names tell.

use crate::suggest::survey::{Function, Survey};
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

pub struct CallGraph<'a> {
    survey: &'a Survey,
    by_name: HashMap<&'a str, Vec<usize>>,
    /// For each function, those that may call it.
    callers: Vec<Vec<usize>>,
}

/// A name in some code, and what stands before it.
struct Mention<'a> {
    name: &'a str,
    before: &'a str,
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn mentions(code: &str) -> impl Iterator<Item = Mention<'_>> {
    let lines = code.lines().filter(|it| !it.trim_start().starts_with("//"));
    lines.flat_map(|line| {
        let names = line.split(|it| !is_in_name(it)).filter(|it| !it.is_empty());
        names.map(move |name| {
            let start = name.as_ptr().addr() - line.as_ptr().addr();
            Mention {
                name,
                before: &line[..start],
            }
        })
    })
}

impl<'a> CallGraph<'a> {
    pub fn new(survey: &'a Survey) -> Self {
        let mut calls = CallGraph {
            survey,
            by_name: HashMap::new(),
            callers: vec![Vec::new(); survey.functions.len()],
        };
        let functions = || (survey.functions.iter().enumerate()).filter(|(_, it)| !it.is_test());
        for (index, function) in functions() {
            // Operators and macros call a trait's functions without naming them.
            let owner = function.owner.as_ref().filter(|it| it.of_trait.is_some());
            for name in owner
                .map(|it| &*it.name)
                .into_iter()
                .chain([function.name()])
            {
                calls.by_name.entry(name).or_default().push(index);
            }
        }
        for (index, function) in functions() {
            let code = &survey.module_of(function).text[function.range()];
            let owner = function.owner.as_ref().map_or("", |it| &it.name);
            for callee in calls.made_by(&code.replace("Self", owner)) {
                let is_for_tests = |it: usize| survey.module_of(&survey.functions[it]).is_for_tests;
                // Only by way of a trait can the product come to the code of its tests.
                let is_of_trait = survey.functions[callee].of_trait().is_some();
                if is_for_tests(index) || !is_for_tests(callee) || is_of_trait {
                    calls.callers[callee].push(index);
                }
            }
        }
        calls
    }

    /// The functions that this code may call directly.
    pub fn made_by(&self, code: &str) -> BTreeSet<usize> {
        let mut called = BTreeSet::new();
        for Mention { name, before } in mentions(code) {
            let path = before.strip_suffix("::");
            let qualifier = path.and_then(|it| it.rsplit(|it| !is_in_name(it)).next());
            let qualifier = qualifier.filter(|it| !it.starts_with(char::is_lowercase));
            let fits = |function: &Function| match (&function.owner, qualifier) {
                _ if function.name() != name => true,
                (None, _) => !before.ends_with('.') && qualifier.is_none(),
                (Some(_), None) => before.ends_with('.'),
                (Some(owner), Some(it)) => {
                    it.is_empty() || owner.name == it || owner.of_trait.is_some()
                }
            };
            let named = self.by_name.get(name).into_iter().flatten();
            called.extend(named.filter(|it| fits(&self.survey.functions[**it])));
        }
        called
    }

    /// Each function that may lead to one of these, and in how many calls.
    pub fn distances_to(&self, functions: Vec<usize>) -> BTreeMap<usize, usize> {
        let mut distances: BTreeMap<_, _> = functions.iter().map(|it| (*it, 0)).collect();
        let mut queue = VecDeque::from(functions);
        while let Some(callee) = queue.pop_front() {
            let distance = distances[&callee] + 1;
            for &caller in &self.callers[callee] {
                distances.entry(caller).or_insert_with(|| {
                    queue.push_back(caller);
                    distance
                });
            }
        }
        distances
    }
}
