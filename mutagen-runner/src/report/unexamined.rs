//! The chosen code that a score says nothing about.

use super::left_out::Group;
use crate::model::mutant::Mutant;
use crate::model::piece::Part;
use crate::wording::counted;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashSet};

/// A sentence names this many places of a kind.
const MOST_NAMED: usize = 3;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unexamined(pub BTreeSet<Spot>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Spot {
    pub file: String,
    pub line: u32,
    #[serde(flatten)]
    pub what: What,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "kind", content = "name", rename_all = "camelCase")]
pub enum What {
    ChangedLine,
    Function(String),
    /// Its arguments could not be read.
    MacroCall(String),
}

impl Unexamined {
    pub fn add(&mut self, file: &str, line: u32, what: What) {
        let file = file.to_owned();
        self.0.insert(Spot { file, line, what });
    }

    /// Drops the functions that these mutants are in, and the lines on which they start.
    pub fn clear_by<'a>(&mut self, judged: impl IntoIterator<Item = &'a Mutant>) {
        let (mut functions, mut lines) = (HashSet::new(), HashSet::new());
        for mutant in judged {
            functions.insert((&mutant.file, &mutant.function));
            lines.insert((&mutant.file, mutant.location.start.line));
        }
        self.0.retain(|spot| match &spot.what {
            What::ChangedLine => !lines.contains(&(&spot.file, spot.line)),
            What::Function(path) => !functions.contains(&(&spot.file, path)),
            What::MacroCall(_) => true,
        });
    }

    pub fn groups(&self) -> Vec<Group> {
        let (mut lines, mut functions, mut calls) = (Vec::new(), Vec::new(), Vec::new());
        for Spot { file, line, what } in &self.0 {
            let part = |name| Part::new(file, *line..=*line, name);
            match what {
                What::ChangedLine => lines.push(part(None)),
                What::Function(path) => functions.push(part(Some(path))),
                What::MacroCall(name) => calls.push(part(Some(&format!("{name}!")))),
            }
        }
        let kinds = [
            (lines, "changed line", "with no mutant to judge"),
            (functions, "function", "with no mutant to judge"),
            (calls, "macro call", "that could not be read"),
        ];
        let group = |(parts, noun, why): (Vec<Part>, _, _)| Group {
            label: "Not examined",
            what: format!("{} {why}", counted(parts.len(), noun)),
            remedy: None,
            parts,
        };
        let present = kinds.into_iter().filter(|(parts, ..)| !parts.is_empty());
        present.map(group).collect()
    }

    /// One for each kind, with code between backticks.
    pub fn sentences(&self) -> Vec<String> {
        let sentence = |it: &Group| format!("{}: {}", it.label, it.naming(MOST_NAMED));
        self.groups().iter().map(sentence).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::sample;

    #[test]
    fn a_mutant_clears_its_own_function_and_its_first_line_but_no_macro_call() {
        let report = sample::survivor("a.rs", "x\n+ y", "x\n+ y", "x");
        let function = || What::Function(report.results[0].mutant.function.clone());
        let mut left = Unexamined::default();
        left.add("a.rs", 1, What::MacroCall("html".into()));
        left.add("a.rs", 1, What::Function("other".into()));
        left.add("a.rs", 2, What::ChangedLine);
        left.add("b.rs", 1, What::ChangedLine);
        left.add("b.rs", 1, function());

        let mut all = left.clone();
        all.add("a.rs", 1, What::ChangedLine);
        all.add("a.rs", 7, function());
        all.clear_by(report.mutants());
        assert_eq!(all, left);
    }

    #[test]
    fn each_kind_has_one_sentence_that_names_three_places_at_most() {
        let mut unexamined = Unexamined::default();
        assert_eq!(unexamined.sentences(), [""; 0]);
        (8..12).for_each(|line| unexamined.add("a.rs", line, What::ChangedLine));
        unexamined.add("a.rs", 2, What::MacroCall("html".into()));
        unexamined.add("a.rs", 1, What::Function("Page::new".into()));
        assert_eq!(
            unexamined.sentences(),
            [
                "Not examined: 4 changed lines with no mutant to judge (a.rs:8, a.rs:9, a.rs:10, …)",
                "Not examined: 1 function with no mutant to judge (`Page::new` at a.rs:1)",
                "Not examined: 1 macro call that could not be read (`html!` at a.rs:2)",
            ]
        );
    }
}
