//! Which mutants to plant in the chosen code.

use crate::model::error::{Result, fault};
use crate::wording::spelling::suggestion;
use mutagen_syntax::operators::ALL;
use mutagen_syntax::protocol::{Instructions, OperatorChoice};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Default, Hash, Serialize, Deserialize)]
pub struct Rules {
    pub operators: Operators,
    pub mutate_unsafe: bool,
    pub skip_calls: Vec<String>,
    pub swaps: BTreeMap<String, String>,
}

impl Rules {
    /// What the macro is told, before anything is withdrawn.
    pub fn instructions(&self) -> Instructions {
        Instructions {
            operators: self.operators.choice(),
            mutate_unsafe: self.mutate_unsafe,
            skipped_calls: self.skip_calls.clone(),
            swaps: self.swaps.clone().into_iter().collect(),
            ..Instructions::default()
        }
    }
}

/// Names of operators and families.
#[derive(Clone, Default, Hash, Serialize, Deserialize)]
pub struct Operators {
    pub only: Vec<String>,
    pub except: Vec<String>,
    pub also: Vec<String>,
}

impl Operators {
    pub fn check(&self) -> Result<()> {
        let valid = || {
            ALL.iter()
                .flat_map(|operator| [operator.name, operator.family])
        };
        match [&self.only, &self.except, &self.also]
            .into_iter()
            .flatten()
            .find(|name| !valid().any(|known| known == *name))
        {
            Some(name) => Err(fault!(
                "there is no operator or family `{name}`{} `cargo mutagen operators` lists them",
                suggestion(name, valid())
            )),
            None => Ok(()),
        }
    }

    /// Whether an operator is planted in unmarked code.
    pub fn include(&self, operator: &str) -> bool {
        let mut named = ALL.iter().filter(|known| known.name == operator);
        named.all(|known| known.is_chosen_by(&[&self.choice()]))
    }

    fn choice(&self) -> OperatorChoice {
        let Operators { only, except, also } = self.clone();
        OperatorChoice { only, except, also }
    }
}
