//! All that the result of a test depends on, as it was in one run, and what has changed since.

use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
pub struct State {
    /// Of everything but the bodies and the tests. While it is the same, so are the functions.
    pub context: u64,
    /// Of the doc comments on which only doctests depend.
    pub docs: u64,
    /// In order of file and position.
    pub bodies: Vec<u64>,
    /// The numbers of the bodies whose guards tell when they run.
    pub guarded: BTreeSet<u32>,
    /// By the function's own name, which several may share.
    pub tests: BTreeMap<String, u64>,
}

/// How a state differs from an earlier one.
#[derive(Debug, Default)]
pub struct Edits {
    bodies: BTreeSet<u32>,
    tests: BTreeSet<String>,
    has_docs: bool,
}

impl State {
    /// `None` if something has changed that any test may depend on.
    pub fn edits_since(&self, then: &State) -> Option<Edits> {
        let pairs = (0..).zip(self.bodies.iter().zip(&then.bodies));
        let bodies: BTreeSet<u32> = pairs
            .filter(|(_, (now, then))| now != then)
            .map(|(number, _)| number)
            .collect();
        let names = self.tests.keys().chain(then.tests.keys());
        let tests = names
            .filter(|name| self.tests.get(*name) != then.tests.get(*name))
            .cloned()
            .collect();
        (self.context == then.context && bodies.is_subset(&then.guarded)).then_some(Edits {
            bodies,
            tests,
            has_docs: self.docs != then.docs,
        })
    }
}

/// The bodies that some tests ran.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ran {
    These(BTreeSet<u32>),
    Unknown,
}

impl Edits {
    pub fn are_none(&self) -> bool {
        self.bodies.is_empty() && self.tests.is_empty() && !self.has_docs
    }

    pub fn spare_bodies(&self, ran: &Ran) -> bool {
        match ran {
            Ran::These(bodies) => self.bodies.is_disjoint(bodies),
            Ran::Unknown => self.bodies.is_empty(),
        }
    }

    /// `name` is as reports give it: `a::b (src/lib.rs)`, `src/lib.rs - f (line 3)`, or a whole suite's.
    pub fn spare_test(&self, name: &str) -> bool {
        match name.split_once(" (").filter(|_| !name.starts_with('`')) {
            Some((_, suite)) if suite.starts_with("line ") => !self.has_docs,
            Some((path, _)) => !path.split("::").any(|part| self.tests.contains(part)),
            None => self.tests.is_empty() && !self.has_docs,
        }
    }
}
