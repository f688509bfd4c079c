//! Which functions may call which, as far as their names tell.

use super::survey::{Function, Module, Survey};
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

/// Code that has one of these could do harm with an input that nobody chose, or waits.
const OUTSIDE_WORLD: &[&str] = &[
    "fs::",
    "process::",
    "net::",
    "env::",
    "libc::",
    "os::",
    "File",
    "OpenOptions",
    "Command",
    "Path",
    "PathBuf",
    "TcpStream",
    "TcpListener",
    "UdpSocket",
    "UnixStream",
    "UnixListener",
    "connect",
    "hyper::",
    "reqwest::",
    "ureq::",
    "sqlx::",
    "nix::",
    "rustix::",
    "stdin",
    "sleep",
    "remove_file",
    "remove_dir_all",
];

pub struct CallGraph<'a> {
    survey: &'a Survey,
    by_name: HashMap<&'a str, Vec<usize>>,
    /// For each function, those that may call it.
    callers: Vec<Vec<usize>>,
    touching_the_world: BTreeMap<usize, usize>,
}

/// A name in some code, and what stands before and after it.
struct Mention<'a> {
    name: &'a str,
    before: &'a str,
    after: &'a str,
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
                after: &line[start + name.len()..],
            }
        })
    })
}

/// `module` is where the code is, and may have imported such things under any name.
fn touches_the_world(code: &str, module: &Module) -> bool {
    let is_outside = |part: &String| {
        OUTSIDE_WORLD
            .iter()
            .any(|it| it.trim_end_matches(':') == part)
    };
    let imported = module
        .imports
        .iter()
        .filter(|it| it.path.iter().any(is_outside));
    let imported: Vec<_> = imported.map(|it| it.name.as_deref()).collect();
    // A glob could have brought in any name.
    imported.contains(&None)
        || mentions(code).any(|mention| {
            imported.contains(&Some(mention.name))
                || OUTSIDE_WORLD.iter().any(|it| match it.strip_suffix("::") {
                    Some(module) => mention.name == module && mention.after.starts_with("::"),
                    None => mention.name == *it,
                })
        })
}

impl<'a> CallGraph<'a> {
    pub fn new(survey: &'a Survey) -> Self {
        let mut calls = CallGraph {
            survey,
            by_name: HashMap::new(),
            callers: vec![Vec::new(); survey.functions.len()],
            touching_the_world: BTreeMap::new(),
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
        let mut touching = Vec::new();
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
            touching.extend(touches_the_world(code, survey.module_of(function)).then_some(index));
        }
        calls.touching_the_world = calls.distances_to(touching);
        calls
    }

    /// The functions that this code may call directly.
    pub fn made_by(&self, code: &str) -> BTreeSet<usize> {
        let mut called = BTreeSet::new();
        for Mention { name, before, .. } in mentions(code) {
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

    /// Whether the code seems to use no files, processes or network, however indirectly.
    pub fn is_self_contained(&self, code: &str, called: &BTreeSet<usize>, module: usize) -> bool {
        let touches = |callee| self.touching_the_world.contains_key(callee);
        !touches_the_world(code, &self.survey.modules[module]) && !called.iter().any(touches)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_that_may_lead_to_the_file_system_is_not_self_contained() {
        let survey = Survey::example(&[(
            "src/lib.rs",
            "fn wipe(name: &str) { std::fs::remove_dir(name); }
             impl Cache { fn new() -> Self { wipe(\"\") } fn len(&self) {} }
             impl Drop for Lock { fn drop(&mut self) { Cache::new(); } }
             use std::fs::write as save; fn note(name: &str) { save(name, \"\"); }
             impl Lock { fn take() -> Self {} }
             impl Cart { fn new() -> Self { process(Vec::new().len()) } }",
        )]);
        let calls = CallGraph::new(&survey);
        let all = [
            "wipe(a)",
            "note(a)",
            "Cache::new()",
            "Lock::take()",
            "Cart::new()",
        ];
        assert_eq!(
            all.map(|it| calls.is_self_contained(it, &calls.made_by(it), 0)),
            [false, false, false, false, true]
        );
    }
}
