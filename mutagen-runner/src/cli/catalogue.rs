//! The operators, as the macro describes them.

use super::settings::suggestion;
use crate::error::{Result, fault};
use crate::report::terminal::{BOLD, DIM, GREEN, RED};

/// Name, family, whether it is planted by default, what it does, and an example before and after.
const OPERATORS: &[(&str, &str, bool, &str, &str, &str)] = &mutagen::__private::catalogue!();

/// Names of operators and families.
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
    pub fn orders(&self) -> String {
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

pub fn describe() -> String {
    let mut text = String::new();
    for family in OPERATORS.chunk_by(|one, next| one.1 == next.1) {
        text += &format!(
            "{BOLD}{}{BOLD:#}{}\n",
            family[0].1,
            if family[0].2 {
                ""
            } else {
                " (only with --also or --only)"
            }
        );
        for (name, _, _, about, before, after) in family {
            let after = if after.is_empty() { "(nothing)" } else { after };
            text += &format!(
                "  {name:16}{about}\n  {:16}{RED}{before}{RED:#} {DIM}becomes{DIM:#} {GREEN}{after}{GREEN:#}\n",
                ""
            );
        }
    }
    text
}
