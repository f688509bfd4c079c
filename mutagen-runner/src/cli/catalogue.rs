//! Prints the catalogue of operators.

use crate::report::terminal::{BOLD, DIM, GREEN, RED};
use crate::select::rules::OPERATORS;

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
