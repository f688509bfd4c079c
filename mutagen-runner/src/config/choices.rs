//! Which code of a package the flags and the settings choose.

use super::flags::RunArgs;
use super::settings::Settings;
use super::workspace::{self, Workspace};
use crate::model::error::{Context, Result};
use crate::model::piece::Reason;
use crate::select::PackageChoice;
use crate::select::choice::{Choice, FileGlob};
use crate::select::diff::Changes;
use crate::system::files::canonical;
use cargo_metadata::{Package, PackageId};
use std::collections::BTreeMap;
use std::path::Path;

/// The members that have a changed file.
pub fn owners<'a>(
    changes: &Changes,
    workspace: &'a Workspace,
) -> BTreeMap<&'a PackageId, &'a Package> {
    let owners = changes.files().filter_map(|file| workspace.owner(&file));
    owners.map(|package| (&package.id, package)).collect()
}

/// What would be chosen of the members that a diff changes, and that are not `selected`.
pub fn passed_over<'a>(
    changes: &Changes,
    selected: &[&Package],
    workspace: &'a Workspace,
    args: &RunArgs,
    shared: &Settings,
) -> Result<Vec<PackageChoice<'a>>> {
    // To run in a member's directory is to name it.
    let start = match &args.cargo.manifest_path {
        Some(manifest) => canonical(manifest).cannot("find", manifest)?,
        None => super::working_directory()?,
    };
    let is_in_member = (workspace.owner(&start.to_string_lossy()))
        .is_some_and(|member| workspace::directory(member) != workspace.root);
    let reason = match is_in_member || args.cargo.workspace || !args.cargo.package.is_empty() {
        true => Reason::OtherPackage,
        false => Reason::Unselected,
    };
    let mut owners = owners(changes, workspace);
    owners.retain(|id, _| !selected.iter().any(|package| package.id == **id));
    let choose = |package: &'a Package| {
        let own = Settings::read(&package.metadata, package.manifest_path.as_std_path())?;
        let settings = shared.clone().with(own);
        Ok(PackageChoice {
            passed_over: Some(reason),
            ..for_package(package, &workspace.root, args, &settings, &settings)?
        })
    };
    owners.into_values().map(choose).collect()
}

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
        directory,
        passed_over: None,
        choices,
        demanded,
        excluded,
    })
}
