//! Which code of a package the flags and the settings choose.

use super::flags::RunArgs;
use super::settings::Settings;
use super::workspace;
use crate::model::error::Result;
use crate::select::PackageChoice;
use crate::select::choice::{Choice, FileGlob};
use cargo_metadata::Package;
use std::path::Path;

/// It is a mistake if a choice in the flags, or else in `binding`, matches nothing.
pub fn for_package<'a>(
    package: &'a Package,
    root: &Path,
    args: &RunArgs,
    settings: &Settings,
    binding: &Settings,
) -> Result<PackageChoice<'a>> {
    let (here, directory) = (super::working_directory()?, workspace::directory(package));
    let globs = |texts: &[String]| -> Result<Vec<_>> {
        texts
            .iter()
            .map(|text| FileGlob::new(text, root, &[&directory, &here]))
            .collect()
    };
    let choose =
        |all: bool, functions: &[String], modules: &[String], files: &[String]| -> Result<_> {
            let mut choices: Vec<_> = functions.iter().cloned().map(Choice::Function).collect();
            choices.extend(modules.iter().cloned().map(Choice::Module));
            choices.extend(globs(files)?.into_iter().map(Choice::File));
            choices.extend(all.then_some(Choice::All));
            Ok(choices)
        };
    let set_in = |set: &Settings| {
        choose(
            set.all == Some(true),
            &set.functions,
            &set.modules,
            &set.files,
        )
    };

    let mut flagged = choose(args.all, &args.function, &args.module, &args.file)?;
    for place in &args.at {
        flagged.push(Choice::Place {
            file: place.glob(root, &[&directory, &here])?,
            line: place.line,
            text: place.to_string(),
        });
    }
    let (choices, demanded) = match flagged.is_empty() {
        true => (
            [vec![Choice::Marked], set_in(settings)?].concat(),
            set_in(binding)?,
        ),
        false => (flagged.clone(), flagged),
    };
    let excluded = globs(&[&args.exclude_file[..], &settings.exclude_files].concat())?;
    Ok(PackageChoice {
        package,
        choices,
        demanded,
        excluded,
    })
}
