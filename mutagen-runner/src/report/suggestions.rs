//! What a search for new tests has found.

use crate::model::mutant::MutantId;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Suggestions {
    pub tests: Vec<SuggestedTest>,
    /// Mutants that many inputs reached and none told apart, with the number of those inputs.
    pub possibly_equivalent: BTreeMap<MutantId, u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SuggestedTest {
    /// Where it belongs, from the workspace root.
    pub file: String,
    /// The whole function, with its attribute.
    pub code: String,
    /// The mutants that it detects.
    pub mutants: Vec<MutantId>,
}

impl Suggestions {
    pub fn remark_on(&self, id: &MutantId) -> Option<String> {
        let tries = self.possibly_equivalent.get(id)?;
        Some(format!(
            "Possibly equivalent: {tries} inputs reached it, and none told it apart."
        ))
    }

    /// Of the tests that detect the first of these mutants, or else any, the one that detects the most.
    pub fn best_for(&self, mutants: &[&MutantId]) -> Option<&SuggestedTest> {
        let detected = |test: &SuggestedTest| {
            let among_them = test.mutants.iter().filter(|id| mutants.contains(id));
            among_them.count()
        };
        // Reversed, since the last of equals would win.
        let useful = self.tests.iter().rev().filter(|test| detected(test) > 0);
        useful.max_by_key(|test| (test.mutants.contains(mutants[0]), detected(test)))
    }
}
