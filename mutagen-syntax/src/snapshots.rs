//! Pins all that the passes give for small pieces of code, which are kept in `snapshots/`.
//!
//! A case is a line `> OPERATORS | CODE`, and the indented lines below it are its result. Running
//! the tests with `UPDATE_SNAPSHOTS=1` writes the results anew. An id in them must never change.

use crate::protocol::{Evidence, Mutant, Probe};
use crate::testing::Case;
use std::{env, fs};

macro_rules! snapshots {
    ($folder:ident, $describe:expr, [$($name:ident),* $(,)?]) => {
        mod $folder {
            use super::*;
            $(#[test]
            fn $name() {
                check(concat!(stringify!($folder), "/", stringify!($name)), $describe);
            })*
        }
    };
}

snapshots!(
    mutants,
    mutants,
    [operators, branches, literals, calls, results, patterns, places, macros]
);
snapshots!(
    runner,
    guards,
    [operators, branches, layouts, entries, macros]
);
snapshots!(plain, |case| guards(case.plain()), [operators, entries]);

fn check(name: &str, describe: fn(Case) -> Vec<String>) {
    let path = format!("{}/snapshots/{name}.txt", env!("CARGO_MANIFEST_DIR"));
    let (text, updates) = (
        fs::read_to_string(&path).unwrap(),
        env::var_os("UPDATE_SNAPSHOTS").is_some(),
    );
    let (mut lines, mut updated) = (text.lines().peekable(), String::new());
    while let Some(line) = lines.next() {
        updated.extend([line, "\n"]);
        let Some(case) = line.strip_prefix("> ") else {
            continue;
        };
        let (operators, code) = case.split_once(" | ").unwrap();
        let found = describe(Case::new(code).only(operators));
        let results = std::iter::from_fn(|| lines.next_if(|line| line.starts_with("  ")));
        let pinned = Vec::from_iter(results.map(|line| &line[2..]));
        assert!(
            updates || found == pinned,
            "{path}: {case}\ngave {found:#?}\nnot {pinned:#?}"
        );
        updated.extend(found.iter().flat_map(|line| ["  ", line, "\n"]));
    }
    if updates {
        fs::write(path, updated).unwrap();
    }
}

/// A line for each mutant, which ends in `plain` if plain `cargo test` plants it too.
fn mutants(case: Case) -> Vec<String> {
    let plain = case.clone().plain().mutants();
    let describe = |mutant: &Mutant| {
        let mut traits = vec![format!("{:?}", mutant.risk)];
        if mutant.evidence != Evidence::Reach {
            traits.push(format!(
                "{:?} of `{}`",
                mutant.evidence,
                case.text(mutant.site)
            ));
        }
        match &mutant.probe {
            Probe::Results => {}
            Probe::Sides((left, right)) => traits.push(format!(
                "sides `{}` and `{}`",
                case.text(*left),
                case.text(*right)
            )),
            other => traits.push(format!("{other:?}")),
        }
        traits.extend((mutant.twins > 1).then(|| format!("{} twins", mutant.twins)));
        traits.extend(mutant.acts_on_entry.then(|| "on entry".into()));
        traits.extend(
            plain
                .iter()
                .any(|it| it.id == mutant.id)
                .then(|| "plain".into()),
        );
        format!(
            "{} {} [{}]",
            mutant.id,
            case.edit(mutant),
            traits.join(", ")
        )
    };
    case.mutants().iter().map(describe).collect()
}

/// The rewritten code, without the runtime's path and the text of records.
fn guards(case: Case) -> Vec<String> {
    let code = case
        .rewritten()
        .code
        .to_string()
        .replace(":: r#runtime :: __private :: ", "")
        .replace("\\\"", "");
    let mut lines = vec![String::new()];
    for (text, is_quoted) in code.split('"').zip([false, true].into_iter().cycle()) {
        let text = match is_quoted {
            true if text.contains("\\t") => "\"…\"".to_owned(),
            true => format!("\"{text}\""),
            false => [" .", ". ", " ,", " ;", " ::", ":: "]
                .iter()
                .fold(text.to_owned(), |text, loose| {
                    text.replace(loose, loose.trim())
                }),
        };
        for word in text.split_inclusive(' ') {
            if lines.last().unwrap().len() + word.len() > 100 {
                lines.push(String::new());
            }
            *lines.last_mut().unwrap() += word;
        }
    }
    lines.iter().map(|line| line.trim().to_owned()).collect()
}
