//! The chosen or changed code that has no mutants, and the words for why.

use crate::model::piece::{Class, Part, Reason};
use crate::wording::counted;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// A sentence about missed code names this many places.
const MOST_NAMED: usize = 10;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LeftOut(pub BTreeSet<Omission>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Omission {
    #[serde(flatten)]
    pub part: Part,
    pub reason: Reason,
}

/// All the places that have no verdict for one reason.
pub struct Group {
    /// "Left alone", for one.
    pub label: &'static str,
    /// "3 items marked to skip".
    pub what: String,
    /// What to do, if they fail the run.
    pub remedy: Option<&'static str>,
    pub parts: Vec<Part>,
}

impl LeftOut {
    pub fn add(&mut self, part: Part, reason: Reason) {
        self.0.insert(Omission { part, reason });
    }

    pub fn missed(&self) -> usize {
        let is_missed = |it: &&Omission| it.reason.class() == Class::Missed;
        self.0.iter().filter(is_missed).count()
    }

    pub fn groups(&self) -> Vec<Group> {
        let mut by_reason = BTreeMap::<_, Vec<_>>::new();
        for Omission { part, reason } in &self.0 {
            by_reason.entry(*reason).or_default().push(part.clone());
        }
        let group = |(reason, parts): (Reason, Vec<Part>)| {
            let (noun, why, remedy) = words(reason);
            let is_missed = reason.class() == Class::Missed;
            Group {
                label: if is_missed {
                    "Not judged"
                } else {
                    "Left alone"
                },
                what: format!("{} {why}", counted(parts.len(), noun)),
                remedy: is_missed.then_some(remedy),
                parts,
            }
        };
        by_reason.into_iter().map(group).collect()
    }

    /// One for all that was left alone on purpose, and one for each reason that fails the run.
    pub fn sentences(&self) -> Vec<String> {
        let mut sentences = Vec::<String>::new();
        for group in self.groups() {
            let label = group.label;
            match (group.remedy, sentences.last_mut()) {
                (Some(remedy), _) => {
                    sentences.push(format!("{label}: {}. {remedy}", group.naming(MOST_NAMED)))
                }
                (None, Some(sentence)) => *sentence += &format!("; {}", group.naming(1)),
                (None, None) => sentences.push(format!("{label}: {}", group.naming(1))),
            }
        }
        sentences
    }
}

impl Group {
    /// What it is, and its first few places.
    pub fn naming(&self, most: usize) -> String {
        let place = |part: &Part| match part {
            Part {
                file,
                line,
                name: Some(name),
                ..
            } => format!("`{name}` at {file}:{line}"),
            _ if *part == Part::whole(&part.file) => part.file.clone(),
            Part { file, line, .. } => format!("{file}:{line}"),
        };
        let more = (self.parts.len() > most).then(|| "…".to_owned());
        let places = Vec::from_iter(self.parts.iter().take(most).map(place).chain(more));
        format!("{} ({})", self.what, places.join(", "))
    }
}

/// What is counted, why it was left out, and what to do if that fails the run.
#[rustfmt::skip]
fn words(reason: Reason) -> (&'static str, &'static str, &'static str) {
    use Reason::*;
    match reason {
        Skipped => ("item", "marked to skip", ""),
        Excluded => ("file", "excluded", ""),
        Generated => ("file", "marked as generated", ""),
        NotChosen => ("changed item", "not chosen", ""),
        OtherPackage => ("changed item", "in other packages", ""),
        OtherTarget => ("item", "in other targets", ""),
        NoCrate => ("changed file", "in no library or binary", ""),
        CompiledOut => ("item", "compiled out", ""),
        Unexpanded => ("macro rule", "never expanded", ""),
        Unsafe => ("piece", "of `unsafe` code", ""),
        Noise => ("item", "not worth a mutant", ""),
        NoMutant => ("item", "that no operator fits", ""),
        Macro => ("macro", "that cannot be read", ""),
        Included => ("file", "that only a macro leads to", ""),
        OutsideWorkspace => ("file", "outside the workspace", ""),
        Unselected => ("changed item", "in a package that is not selected",
            "Pass `--workspace`, or name the packages that you mean with `--package`"),
        NotBuilt => ("item", "in a crate that `cargo test` does not build",
            "Remove its `test = false`, or list its files under `exclude-files`"),
        NoModule => ("changed file", "that no `mod` leads to",
            "Declare each as a module, or list it under `exclude-files`"),
        Unparsed => ("item", "that cannot be parsed",
            "Mark each to skip, or list its file under `exclude-files`"),
        Interrupted => ("item", "whose build did not end", "Run the command again"),
        Unexplained => ("item", "that the build did not report",
            "Mark each to skip, or list its file under `exclude-files`"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_left_alone_shares_one_sentence_and_what_is_missed_is_named() {
        let mut left_out = LeftOut::default();
        assert_eq!(left_out.sentences(), [""; 0]);
        left_out.add(Part::whole("gen.rs"), Reason::Generated);
        for line in [3, 4] {
            left_out.add(Part::new("a.rs", line..=line, None), Reason::Unsafe);
            left_out.add(Part::new("b.rs", line..=9, Some("f")), Reason::Interrupted);
        }
        assert_eq!(
            left_out.sentences(),
            [
                "Left alone: 1 file marked as generated (gen.rs); 2 pieces of `unsafe` code (a.rs:3, …)",
                "Not judged: 2 items whose build did not end (`f` at b.rs:3, `f` at b.rs:4). Run the \
                 command again",
            ]
        );
        assert_eq!(left_out.missed(), 2);
    }

    #[cfg(feature = "cli")]
    #[test]
    fn a_reason_from_a_later_version_fails_the_run() {
        let text = r#"[{"file": "a.rs", "line": 1, "endLine": 2, "reason": "later"}]"#;
        assert_eq!(serde_json::from_str::<LeftOut>(text).unwrap().missed(), 1);
    }
}
