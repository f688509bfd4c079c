//! Which mutants to plant in the chosen code.

use crate::error::{Result, fault};
use crate::spelling::suggestion;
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
    /// For the macro.
    pub fn orders(&self) -> String {
        let mut orders = self.operators.orders();
        orders.extend(self.mutate_unsafe.then_some("unsafe\n"));
        orders.extend(self.skip_calls.iter().map(|call| format!("skip\t{call}\n")));
        orders.extend(
            self.swaps
                .iter()
                .map(|(old, new)| format!("swap\t{old}\t{new}\n")),
        );
        orders
    }
}

/// Name, family, whether it is planted by default, what it does, and an example before and after.
pub const OPERATORS: &[(&str, &str, bool, &str, &str, &str)] = &mutagen::__private::catalogue!();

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
            OPERATORS
                .iter()
                .flat_map(|&(name, family, ..)| [name, family])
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
        OPERATORS.iter().filter(|(name, ..)| *name == operator).all(
            |&(name, family, by_default, ..)| {
                let is_in =
                    |list: &[String]| list.iter().any(|listed| listed == name || listed == family);
                !is_in(&self.except)
                    && if self.only.is_empty() {
                        by_default || is_in(&self.also)
                    } else {
                        is_in(&self.only)
                    }
            },
        )
    }

    /// Lines for the macro's orders.
    fn orders(&self) -> String {
        let lists = [
            ("only", &self.only),
            ("except", &self.except),
            ("also", &self.also),
        ];
        lists
            .iter()
            .flat_map(|(word, names)| names.iter().map(move |name| format!("{word}\t{name}\n")))
            .collect()
    }
}
