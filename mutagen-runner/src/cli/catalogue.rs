//! Prints the catalogue of operators.

use crate::report::terminal::{BOLD, DIM, GREEN, RED};
use mutagen_syntax::operators::{ALL, Operator, Planted};

pub fn describe() -> String {
    let mut text = String::new();
    for family in ALL.chunk_by(|one, next| one.family == next.family) {
        let remark = match family[0].planted {
            Planted::ByDefault => "",
            Planted::OnRequest => " (only with --also or --only)",
        };
        text += &format!("{BOLD}{}{BOLD:#}{remark}\n", family[0].family);
        for Operator {
            name,
            about,
            example: (before, after),
            ..
        } in family
        {
            let after = if after.is_empty() { "(nothing)" } else { after };
            text += &format!("  {name:16}{about}\n  {:16}", "");
            text += &format!("{RED}{before}{RED:#} {DIM}becomes{DIM:#} {GREEN}{after}{GREEN:#}\n");
        }
    }
    text
}
