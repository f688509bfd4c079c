//! The workspace as cargo describes it, and the packages that cargo's flags choose.

use super::cargo::CargoConfig;
use super::flags::CargoArgs;
use super::toolchain::Toolchain;
use crate::model::error::{Context, Result, fault};
use crate::system::files;
use crate::wording::spelling::suggestion;
use cargo_metadata::{DependencyKind, Metadata, MetadataCommand, Package, PackageId};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub struct Workspace {
    pub metadata: Metadata,
    /// With no link in it.
    pub root: PathBuf,
}

impl Workspace {
    pub fn load(manifest: Option<&Path>) -> Result<Workspace> {
        let mut command = MetadataCommand::new();
        manifest.map(|manifest| command.manifest_path(manifest));
        let metadata = command.no_deps().exec();
        // An old cargo says too little, or nothing that can be read. Its age is the thing to tell.
        if !metadata
            .as_ref()
            .is_ok_and(|read| read.workspace_default_members.is_available())
            && let Ok(cargo) = CargoConfig::load(&super::working_directory()?)
            && let Ok(toolchain) = Toolchain::find(&cargo)
        {
            toolchain.check_age()?;
        }
        let metadata = metadata.map_err(|error| match error {
            cargo_metadata::Error::CargoMetadata { stderr } => {
                fault!("{}", stderr.trim().trim_start_matches("error: "))
            }
            other => fault!("cannot run cargo: {other}"),
        })?;
        Ok(Workspace {
            root: files::canonical(&metadata.workspace_root)
                .cannot("find", &metadata.workspace_root)?,
            metadata,
        })
    }

    /// Where reports go by default, and where all that the runner keeps is.
    pub fn home(&self) -> PathBuf {
        self.metadata.target_directory.join("mutagen").into()
    }

    /// Where cargo puts what it builds.
    pub fn build_directories(&self) -> Vec<PathBuf> {
        let all = [
            Some(&self.metadata.target_directory),
            self.metadata.build_directory.as_ref(),
        ];
        all.into_iter().flatten().map(PathBuf::from).collect()
    }

    /// The member whose directory holds a file.
    pub fn owner(&self, file: &str) -> Option<&Package> {
        let holds = |package: &&Package| self.root.join(file).starts_with(directory(package));
        self.members()
            .iter()
            .filter(holds)
            .max_by_key(|package| directory(package))
    }

    /// Its path below the root of its repository, with a final `/`, or nothing.
    pub fn prefix(&self) -> String {
        let repository = self
            .root
            .ancestors()
            .find(|directory| directory.join(".git").exists());
        let below = repository.and_then(|repository| self.root.strip_prefix(repository).ok());
        below
            .into_iter()
            .flatten()
            .map(|part| format!("{}/", part.display()))
            .collect()
    }

    pub fn members(&self) -> &[Package] {
        &self.metadata.packages
    }

    /// The packages that `cargo test` would test with these flags.
    pub fn chosen(&self, flags: &CargoArgs) -> Result<Vec<&Package>> {
        let excluded = self.named(&flags.exclude)?;
        Ok(match &flags.package[..] {
            _ if flags.workspace => self
                .members()
                .iter()
                .filter(|package| !excluded.iter().any(|other| other.id == package.id))
                .collect(),
            [] => self.metadata.workspace_default_packages(),
            specs => self.named(specs)?,
        })
    }

    pub fn named(&self, specs: &[String]) -> Result<Vec<&Package>> {
        let is_named = |package: &Package, spec: &str| {
            let glob = globset::Glob::new(spec.split('@').next().unwrap_or(spec));
            package.id.repr == spec
                || glob.is_ok_and(|glob| glob.compile_matcher().is_match(&*package.name))
        };
        if let Some(unknown) = specs
            .iter()
            .find(|spec| !self.members().iter().any(|package| is_named(package, spec)))
        {
            let hint = suggestion(
                unknown,
                self.members().iter().map(|package| package.name.as_str()),
            );
            return Err(fault!("the workspace has no package `{unknown}`{hint}"));
        }
        Ok(self
            .members()
            .iter()
            .filter(|package| specs.iter().any(|spec| is_named(package, spec)))
            .collect())
    }

    /// These packages, and every member that may depend on one of them.
    pub fn with_dependents<'a>(
        &'a self,
        mut found: BTreeSet<&'a PackageId>,
    ) -> BTreeSet<&'a PackageId> {
        let may_use = |package: &Package, found: &BTreeSet<&PackageId>| {
            package
                .dependencies
                .iter()
                .any(|dependency| match self.member(&dependency.name) {
                    Some(member) => found.contains(&member.id),
                    // A crate from outside may lead back in.
                    None => dependency.path.is_some(),
                })
        };
        while let Some(package) = self
            .members()
            .iter()
            .find(|package| !found.contains(&package.id) && may_use(package, &found))
        {
            found.insert(&package.id);
        }
        found
    }

    /// These packages, and every member that one of them may depend on.
    pub fn with_dependencies<'a>(&'a self, packages: &[&'a Package]) -> Vec<&'a Package> {
        let (mut found, mut waiting) = (Vec::<&Package>::new(), packages.to_vec());
        while let Some(package) = waiting.pop() {
            if found.iter().all(|it| it.id != package.id) {
                found.push(package);
                for dependency in &package.dependencies {
                    match self.member(&dependency.name) {
                        None if dependency.path.is_some() => {
                            return self.members().iter().collect();
                        }
                        member => waiting.extend(member),
                    }
                }
            }
        }
        found
    }

    /// The members whose code can run during a build: procedural macros, and what those and build scripts use.
    pub fn running_at_build_time(&self) -> BTreeSet<&PackageId> {
        let used = |package: &Package, kind| {
            let dependencies = package
                .dependencies
                .iter()
                .filter(|dependency| dependency.kind == kind && dependency.path.is_some());
            dependencies
                .filter_map(|dependency| self.member(&dependency.name))
                .collect::<Vec<_>>()
        };
        let macros = self
            .members()
            .iter()
            .filter(|package| package.targets.iter().any(|target| target.is_proc_macro()));
        let mut waiting: Vec<_> = macros
            .chain(
                self.members()
                    .iter()
                    .flat_map(|package| used(package, DependencyKind::Build)),
            )
            .collect();
        let mut found = BTreeSet::new();
        while let Some(package) = waiting.pop() {
            if found.insert(&package.id) {
                waiting.extend(used(package, DependencyKind::Normal));
            }
        }
        found
    }

    fn member(&self, name: &str) -> Option<&Package> {
        self.members().iter().find(|package| *package.name == name)
    }
}

pub fn directory(package: &Package) -> PathBuf {
    let directory = package.manifest_path.as_std_path().with_file_name("");
    files::canonical(&directory).unwrap_or(directory)
}
