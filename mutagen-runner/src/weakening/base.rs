//! The workspace as it was at the base: a copy of today's, with the old content of each changed file.
//! So it has what git does not, such as ignored data, and git writes nothing.

use super::changes::OldFiles;
use crate::config::flags::RunArgs;
use crate::config::workspace::Workspace;
use crate::config::{Config, Scope};
use crate::edits;
use crate::model::error::{Context, Result};
use crate::sandbox::snapshot::Snapshot;
use crate::select::diff::{Changes, git};
use cargo_metadata::camino::Utf8PathBuf;
use std::path::Path;

pub fn old_files(commit: &str, root: &Path) -> Result<OldFiles> {
    let changed = git::changed_since(commit, root)?.into_iter();
    Ok(changed
        .map(|file| (file.clone(), git::content(commit, &file, root)))
        .collect())
}

pub struct Base {
    pub workspace: Workspace,
    /// Today's flags, without what the base lacks.
    pub args: RunArgs,
    snapshot: Snapshot,
}

impl Base {
    /// Keeps all that it has in `directory`. `None` if the base has none of the chosen packages.
    pub fn make(today: &Config, old_files: &OldFiles, directory: &Path) -> Result<Option<Base>> {
        let root = &today.workspace.root;
        let reports = crate::report::files(&today.output()).to_vec();
        let excluded = [today.workspace.build_directories(), reports].concat();
        let mut snapshot = Snapshot::take(root, directory, excluded)?;
        let untracked = git::untracked(root)?.into_iter();
        let untracked = untracked.map(|it| it.to_string_lossy().into_owned());
        let untracked = untracked.filter(|it| it.ends_with(".rs") || it.ends_with("Cargo.toml"));
        let new = old_files
            .iter()
            .filter(|(_, old)| old.is_none())
            .map(|it| it.0.clone());
        for file in new.chain(untracked) {
            edits::lay_over(&mut snapshot, &file, None)?;
        }
        // Git gives a link's target as its content.
        for (file, old) in old_files
            .iter()
            .filter(|(it, old)| old.is_some() && !root.join(it).is_symlink())
        {
            edits::lay_over(&mut snapshot, file, old.as_deref())?;
        }
        let Some(manifest) = edits::read(snapshot.root(), "Cargo.toml")? else {
            return Ok(None);
        };
        // Cargo would climb out of the copy, and find today's workspace.
        let is_workspace = |text: &str| {
            text.parse()
                .is_ok_and(|it: toml::Table| it.contains_key("workspace"))
        };
        if !is_workspace(&manifest)
            && edits::read(root, "Cargo.toml")?.is_some_and(|it| is_workspace(&it))
        {
            let manifest = format!("{manifest}\n[workspace]\n");
            edits::lay_over(&mut snapshot, "Cargo.toml", Some(manifest.as_bytes()))?;
        }

        let manifest = snapshot.root().join("Cargo.toml");
        let mut workspace = Workspace::load(Some(&manifest))?;
        // Cargo names a crate's files by its path in the workspace, so they must not meet today's.
        let target =
            Utf8PathBuf::try_from(directory.join("target")).cannot("build in", directory)?;
        let metadata = &mut workspace.metadata;
        metadata.build_directory = metadata.build_directory.as_ref().map(|_| target.clone());
        metadata.target_directory = target;

        let mut args = flags(today, &workspace);
        args.cargo.manifest_path = Some(manifest);
        Ok((!args.cargo.package.is_empty()).then_some(Base {
            workspace,
            args,
            snapshot,
        }))
    }

    /// It chooses what today's run would, had the change touched every line.
    pub fn config(&self) -> Result<Config<'_>> {
        let (mut config, mut everything) = (
            Config::new(&self.args, &self.workspace)?,
            Changes::default(),
        );
        let files = self.snapshot.files().map(|(path, _)| path);
        files
            .filter(|it| crate::build::tree::is_rust(it))
            .for_each(|it| everything.mark_new(it));
        config.scope = Scope::Changed(everything);
        config.wanted.iter_mut().for_each(|it| it.demanded.clear());
        Ok(config)
    }
}

fn flags(today: &Config, base: &Workspace) -> RunArgs {
    let mut args = RunArgs {
        since: None,
        new_only: false,
        output: None,
        ..today.args.clone()
    };
    let exists = |name: &String| base.members().iter().any(|it| *it.name == *name);
    let wanted = today.wanted.iter().map(|it| it.package.name.to_string());
    let testing = today.testing.iter().map(|it| it.name.to_string());
    args.test_package = testing.filter(exists).collect();

    let cargo = &mut args.cargo;
    (cargo.workspace, cargo.exclude) = (false, Vec::new());
    cargo.package = wanted.filter(exists).collect();
    let has_feature = |name: &&str| {
        name.contains('/')
            || base
                .members()
                .iter()
                .any(|it| it.features.contains_key(*name))
    };
    let features = cargo.features.iter().flat_map(|it| it.split([',', ' ']));
    cargo.features = features.filter(has_feature).map(String::from).collect();
    let chosen = &mut cargo.targets;
    let targets = base.members().iter().flat_map(|it| &it.targets);
    for names in [
        &mut chosen.bin,
        &mut chosen.test,
        &mut chosen.example,
        &mut chosen.bench,
    ] {
        names.retain(|name| targets.clone().any(|it| it.name == *name));
    }
    // The lock file is today's, unless git has the old one.
    (cargo.offline, cargo.locked, cargo.frozen) = (cargo.offline || cargo.frozen, false, false);
    args
}
