//! Stands between cargo and rustc for the workspace's crates. It compiles the copy, again and again
//! until rustc accepts every mutant that is left.

mod compilation;
mod errors;
mod inputs;
mod memory;

use super::blame::{Blame, CompilerError, Defaults, Rulings};
use super::plan::{Plan, Style, Unit};
use super::tools::exit_code;
use super::tree::{DRAFT, is_rust};
use crate::model::error::{Context, Result};
use crate::model::listing::{self, Listing};
use crate::sandbox::os;
use crate::system::digest;
use crate::system::env::build::{RULES_STAMP, STAMP};
use cargo_metadata::diagnostic::DiagnosticLevel::{self, Error, Warning};
use compilation::Compilation;
use inputs::Inputs;
use mutagen_syntax::protocol::encode;
use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::Output;
use std::{env, fs, io};

/// A second definition of a language item, such as the panic handler.
const DUPLICATE_OF_STD: &str = "E0152";

/// Whose cargo it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Caller {
    Build,
    /// A test that builds the workspace's crates again, perhaps for a project of its own.
    Test,
}

/// `words` are rustc and its arguments. Gives rustc's exit code.
pub fn run(plan: &Plan, caller: Caller, mut words: Vec<OsString>) -> Result<i32> {
    // A test may be running cargo, and the cap is not for the compiler.
    os::lift_memory_cap();
    if let (Caller::Build, Some(wrapper)) = (caller, &plan.wrapper) {
        words.insert(0, wrapper.into());
    }
    let Some(mut compilation) = Compilation::recognise(plan, &words)? else {
        return exit_code(&mut compilation::command(&words));
    };
    // A test that checks rustc's messages must see the source as it was written.
    if caller == Caller::Test && !compilation.makes_code() && plan.style != Style::Verbatim {
        let code = exit_code(&mut compilation::command(&words))?;
        return write_inputs(&compilation, read_inputs(&compilation), &[STAMP]).map(|()| code);
    }

    let is_unoptimised = compilation
        .option("opt-level")
        .is_none_or(|level| level == "0");
    let stem = |file: &Path| {
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        name.strip_prefix("lib").unwrap_or(&name).to_owned()
    };
    let links = compilation.dependencies().map(stem).collect();
    compilation.adapt()?;
    let known = match caller {
        Caller::Build if !matches!(plan.style, Style::Optimised(_)) => memory::recall(&compilation),
        _ => memory::of_the_build(&compilation),
    };
    let mut unit = Unit {
        stem: compilation.stem.clone(),
        is_libtest: compilation.is_libtest(),
        is_unoptimised,
        links,
        ..Unit::default()
    };
    let (mut output, rulings) = compile(&compilation, &mut unit, known.unwrap_or_default())?;
    if !unit.listing.is_empty() {
        // These rulings are not remembered, so that the next build compiles the same code.
        let listing = Listing::parse(&unit.listing);
        let defaults = Defaults::read(&listing, said(&compilation, &output, Warning));
        let absent = defaults.settle(&mut unit.rulings);
        unit.listing.extend([&encode(&absent), "\n"]);
    }
    output.stderr = errors::without_warnings(&output.stderr);
    unit.time = compilation.last_time.get();
    if output.status.success() {
        let inputs = read_inputs(&compilation);
        describe_inputs(&compilation, &inputs, &mut unit);
        redirect_inputs(&compilation, &inputs, &unit)?;
        if caller == Caller::Build {
            if unit.left_alone.is_none() {
                memory::keep(&compilation, inputs, rulings);
            }
            output.stderr.extend(note(&unit).bytes());
        }
    }
    // Only the last attempt speaks: a second notice of metadata would crash cargo.
    _ = io::stdout().write_all(listing::separate(&output.stdout).1.as_bytes());
    _ = io::stderr().write_all(&output.stderr);
    Ok(output.status.code().unwrap_or(1))
}

/// Gives the last attempt, and all withdrawals, those that were known included.
fn compile(
    compilation: &Compilation,
    unit: &mut Unit,
    known: Rulings,
) -> Result<(Output, Rulings)> {
    let Plan {
        paths,
        style,
        overlaid,
        ..
    } = compilation.plan;
    let as_written = |unit: &mut Unit| {
        unit.is_as_written = true;
        compilation.attempt(&paths.snapshot, &Rulings::new())
    };
    let mut output = compilation.attempt(&paths.mutated, &known)?;
    (unit.listing, unit.attempts) = (listing::separate(&output.stdout).0, 1);
    if *style == Style::Verbatim {
        return Ok((output, Rulings::new()));
    }

    let listing = Listing::parse(&unit.listing);
    let mut blame = Blame::new(&listing, known);
    let mut question = None;
    loop {
        let strays = Defaults::read(&listing, said(compilation, &output, Warning)).strays;
        let has_compiled = output.status.success() && strays.is_empty();
        if has_compiled && question.is_none() {
            break;
        }
        unit.attempts += 1;
        let errors = [said(compilation, &output, Error), strays].concat();
        // A crate that stands in for `std` cannot link the runtime, and no test binary can link it.
        if !unit.is_libtest && errors.iter().any(|error| error.code == DUPLICATE_OF_STD) {
            unit.listing.clear();
            return Ok((as_written(unit)?, Rulings::new()));
        }
        unit.rejected = errors.iter().filter_map(errors::in_draft).collect();
        if !unit.rejected.is_empty() || !(blame.rule(&errors) || has_compiled) {
            // If the crate fails as the user wrote it too, that is the error to show.
            unit.left_alone = Some(
                errors
                    .first()
                    .map_or("rustc crashed", |error| &error.message)
                    .to_owned(),
            );
            return Ok((as_written(unit)?, Rulings::new()));
        }
        question = blame.question();
        output = match &question {
            Some(question) => compilation.check(&paths.mutated, question)?,
            None => compilation.attempt(&paths.mutated, &blame.rulings)?,
        };
    }
    // Withdrawals change it: a function whose mutants have all gone gets another.
    unit.listing = listing::separate(&output.stdout).0;

    // With no mutants of its own, the crate may have taken a mutated file as text.
    let is_overlaid = |file: &_| {
        below(&paths.mutated, &paths.mutated.join(file))
            .is_some_and(|file| overlaid.contains(&file))
    };
    let has_drafts = overlaid.iter().any(|file| file.ends_with(DRAFT));
    if unit.listing.is_empty()
        && !has_drafts
        && read_inputs(compilation).files.iter().any(is_overlaid)
    {
        output = as_written(unit)?;
    }
    let functions = listing.functions.iter();
    let own = functions.filter_map(|function| blame.rulings.get_key_value(&function.digest));
    unit.rulings = own
        .map(|(digest, ruled)| (digest.clone(), ruled.clone()))
        .collect();
    Ok((output, blame.rulings))
}

fn said(compilation: &Compilation, output: &Output, level: DiagnosticLevel) -> Vec<CompilerError> {
    let root = &compilation.plan.paths.mutated;
    errors::read(&output.stderr, level, root, &compilation.remappings())
}

fn read_inputs(compilation: &Compilation) -> Inputs {
    Inputs::parse(&fs::read_to_string(compilation.inputs_file()).unwrap_or_default())
}

fn write_inputs(compilation: &Compilation, mut inputs: Inputs, stamps: &[&str]) -> Result<()> {
    inputs
        .variables
        .extend(stamps.iter().map(|name| name.to_string()));
    let (path, text) = (
        compilation.inputs_file(),
        inputs.render(&compilation.stem, |name| env::var(name).ok()),
    );
    fs::write(&path, text).cannot("write", &path)
}

fn describe_inputs(compilation: &Compilation, inputs: &Inputs, unit: &mut Unit) {
    let (snapshot, mut others) = (&compilation.plan.paths.snapshot, Vec::new());
    for file in &inputs.files {
        match below(snapshot, &snapshot.join(file)) {
            Some(own) if is_rust(&own) => unit.files.push(own),
            Some(own) => unit.data.push(own),
            None => others.push(digest::of_content(&snapshot.join(file))),
        }
    }
    let portable = |value: OsString| compilation.plan.paths.portable(&value.to_string_lossy());
    let variables = Vec::from_iter(
        inputs
            .variables
            .iter()
            .map(|it| env::var_os(it).map(portable)),
    );
    unit.surroundings = digest::digest((compilation.flags, others, variables));
}

/// Tells cargo that the crate was built from the copy, and by this plan.
fn redirect_inputs(compilation: &Compilation, inputs: &Inputs, unit: &Unit) -> Result<()> {
    let Plan {
        paths, overlaid, ..
    } = compilation.plan;
    let files = inputs
        .files
        .iter()
        .map(|file| paths.mutated.join(file))
        .chain(unit.rejected.iter().map(|it| paths.mutated.join(&it.0)))
        .collect();
    let has_mutants = unit.files.iter().any(|file| overlaid.contains(file));
    let stamps = if has_mutants {
        &[STAMP, RULES_STAMP][..]
    } else {
        &[STAMP]
    };
    write_inputs(
        compilation,
        Inputs {
            files,
            variables: inputs.variables.clone(),
        },
        stamps,
    )
}

/// A diagnostic that shows nothing.
fn note(unit: &Unit) -> String {
    let note = serde_json::json!({
        "$message_type": "diagnostic", "level": "note", "message": "mutagen", "rendered": "",
        "code": null, "spans": [], "children": [], "mutagen": unit,
    });
    format!("{note}\n")
}

/// A file's path from `root`, with no link in it.
fn below(root: &Path, file: &Path) -> Option<String> {
    let real = crate::system::files::canonical(file).ok()?;
    Some(
        real.strip_prefix(root)
            .ok()?
            .to_string_lossy()
            .replace('\\', "/"),
    )
}
