//! Keeps mutants from doing harm, and from swaying one another.
//!
//! A run takes a [`snapshot`] of the workspace. Tests see that, through one of the two kinds of
//! [`isolation`]. Each [`job`] runs them by way of a [`supervisor`], which bounds and ends them.

mod events;
pub mod isolation;
pub mod job;
pub mod os;
mod output;
pub mod protocol;
pub mod snapshot;
pub mod supervisor;
pub mod supervisors;
pub mod survey;
pub mod tree;
mod withheld;

use crate::model::error::{Context, Error, Result};
use crate::model::event::Observer;
use crate::system::files;
use isolation::{Isolation, Products, SHARED_MEMORY, SYSTEM_TMP, TARGET_TMP};
use protocol::{Confinement, Content, Mount};
use snapshot::Snapshot;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, RwLock};
use supervisors::{Supervisor, Supervisors};
use survey::{Entry, Manifest};
use tree::Tree;
use withheld::Withheld;

/// Where the user lets tests write.
#[derive(Clone, Debug, Hash)]
pub enum Rights {
    /// To their own workspace and temporary directory, and below these paths.
    Confined(Vec<PathBuf>),
    Unconfined,
}

/// What all the sandboxes of a run share.
pub struct Site<'a> {
    workspace: PathBuf,
    /// The runner's own directory.
    pub work: PathBuf,
    pub isolation: Isolation,
    pub rights: Rights,
    pub supervisors: &'a Arc<Supervisors>,
    pub observer: &'a dyn Observer,
    /// Every test process holds this. One that must be alone holds it for writing.
    floor: RwLock<()>,
    /// Found when the first test is about to run.
    sockets: OnceLock<Vec<Mount>>,
    /// Short, and outside any repository, like the temporary directory that tests are used to.
    scratch: tempfile::TempDir,
}

impl<'a> Site<'a> {
    /// `isolation` is the user's choice, if they made one.
    pub fn new(
        workspace: &Path,
        work: &Path,
        mut rights: Rights,
        isolation: Option<Isolation>,
        supervisors: &'a Arc<Supervisors>,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        let scratch = make_scratch()?;
        let isolation = match &mut rights {
            Rights::Unconfined => Isolation::Copy,
            Rights::Confined(writable) => {
                // The kernel can grant only a path that exists.
                for path in writable.iter_mut() {
                    if !path.exists() && !normal(path).starts_with(workspace) {
                        fs::create_dir_all(&path).cannot("create", &path)?;
                    }
                    *path = files::canonical(&path).unwrap_or_else(|_| normal(path));
                }
                Isolation::choose(
                    isolation,
                    workspace,
                    work,
                    scratch.path(),
                    supervisors,
                    observer,
                )?
            }
        };
        Ok(Site {
            workspace: workspace.to_owned(),
            work: work.to_owned(),
            isolation,
            rights,
            supervisors,
            observer,
            floor: RwLock::default(),
            sockets: OnceLock::new(),
            scratch,
        })
    }

    pub fn scratch_top(&self) -> &Path {
        self.scratch.path()
    }

    /// A directory for files that go when the run ends.
    pub fn scratch(&self, name: &str) -> Result<PathBuf> {
        let directory = self.scratch.path().join(name);
        fs::create_dir_all(&directory).cannot("create", &directory)?;
        Ok(directory)
    }
}

fn make_scratch() -> Result<tempfile::TempDir> {
    let make_in = |directory: &Path| {
        let real = files::canonical(directory).cannot("find", directory)?;
        let made = tempfile::Builder::new().prefix("mutagen-").tempdir_in(real);
        made.cannot("write to", directory)
    };
    // A socket's path may have 103 bytes on macOS, of which the usual directory takes over half.
    let short = cfg!(target_os = "macos").then(|| make_in(SYSTEM_TMP.as_ref()).ok());
    short
        .flatten()
        .map_or_else(|| make_in(&std::env::temp_dir()), Ok)
}

/// Without `..`, as far as the text tells.
pub fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            std::path::Component::ParentDir => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
}

/// The workspace that the tests of one build see.
pub struct Sandbox<'a> {
    pub site: &'a Site<'a>,
    /// The site's, or a directory inside that.
    pub work: PathBuf,
    root: PathBuf,
    /// The copy, or in a namespace, a layer that holds only the data that the snapshot withholds.
    tree: RwLock<Tree>,
    withheld: Arc<Mutex<Withheld>>,
    view: View,
}

enum View {
    Namespace {
        source: Vec<Mount>,
        built: Vec<Mount>,
    },
    Copy,
}

impl<'a> Sandbox<'a> {
    /// It is empty until [`Sandbox::fill`].
    pub fn new(site: &'a Site<'a>, work: &Path) -> Self {
        let tree = |name| Tree::new(&site.workspace, work.join(name));
        let (root, tree, view) = match site.isolation {
            Isolation::Namespace => {
                let (source, built) = (Vec::new(), Vec::new());
                (
                    site.workspace.clone(),
                    tree("data"),
                    View::Namespace { source, built },
                )
            }
            Isolation::Copy => {
                let copy = tree("tests");
                (copy.root.clone(), copy, View::Copy)
            }
        };
        Sandbox {
            site,
            work: work.to_owned(),
            withheld: Arc::new(Mutex::new(Withheld::new(&root))),
            root,
            tree: RwLock::new(tree),
            view,
        }
    }

    /// Where tests find the workspace.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// What tests get as `CARGO_TARGET_TMPDIR`. It is short, since a socket's path must be.
    pub fn target_tmp(&self) -> PathBuf {
        match self.is_copy() && cfg!(unix) {
            true => self.work.join("tmp"),
            false => self.root().join(TARGET_TMP),
        }
    }

    fn is_copy(&self) -> bool {
        matches!(self.view, View::Copy)
    }

    /// The stand-ins for withheld data, and what has been supplied of it.
    fn data(&self, tree: &Tree) -> Manifest {
        let mut entries = self.withheld.lock().unwrap().entries.clone();
        for entry in entries.values_mut().filter(|_| self.is_copy()) {
            if let Entry::Link(target) = entry {
                *target = tree.inside(target);
            }
        }
        entries
    }

    pub fn fill(&mut self, snapshot: &Snapshot, products: &[Products]) -> Result<()> {
        let short = self.target_tmp();
        for path in &snapshot.withheld {
            self.withheld.lock().unwrap().add(&snapshot.original, path);
        }
        let data = self.data(&self.tree.read().unwrap());
        let tree = self.tree.get_mut().unwrap();
        match &mut self.view {
            View::Copy => {
                tree.update(isolation::copy_manifest(tree, snapshot, data, products)?)?;
                tree.watch();
                let long = tree.root.join(TARGET_TMP);
                if short != long {
                    files::remove(&short)
                        .and_then(|()| os::link(&long, &short))
                        .cannot("create", &short)?;
                }
            }
            View::Namespace { source, built } => {
                tree.extend(data)?;
                *source = isolation::source_mounts(snapshot, &tree.root, &self.work);
                let overlay = |at, directories| Mount {
                    at,
                    content: Content::Overlay(directories),
                };
                *built = vec![overlay(
                    self.site.work.clone(),
                    vec![self.site.work.clone()],
                )];
                for Products { at, directories } in products {
                    let present: Vec<_> = directories
                        .iter()
                        .filter(|path| path.is_dir())
                        .cloned()
                        .collect();
                    if !present.is_empty() {
                        built.push(overlay(self.site.workspace.join(at), present));
                    }
                }
            }
        }
        Ok(())
    }

    /// Calls `run`, which runs one command, and calls it again alone if that may have met a damaged
    /// copy, whoever damaged it, or lacked data. Also says whether it was seen to change the copy.
    fn when_whole<T>(
        &self,
        is_alone: bool,
        mut run: impl FnMut() -> Result<T>,
    ) -> Result<(T, bool)> {
        let is_damaged = || self.is_copy() && self.tree.read().unwrap().is_damaged();
        let is_whole = || !is_damaged() && !self.withheld.lock().unwrap().is_wanted();
        if !is_alone {
            let _shared = self.site.floor.read().unwrap();
            if let Some(result) = is_whole().then(&mut run).filter(|_| is_whole()) {
                return Ok((result?, false));
            }
        }
        let _alone = self.site.floor.write().unwrap();
        let restore = || Ok::<_, Error>(self.is_copy() && self.tree.read().unwrap().restore()?);
        self.with_data(|| {
            restore()?;
            Ok((run()?, restore()?))
        })
    }

    /// Calls `run`, which runs one command, until that has had all the data that it asked for. No
    /// other command may be running in this sandbox.
    pub fn with_data<T>(&self, mut run: impl FnMut() -> Result<T>) -> Result<T> {
        let is_wanted = || self.withheld.lock().unwrap().is_wanted();
        loop {
            if is_wanted() {
                let (workspace, work) = (&self.site.workspace, &self.site.work);
                self.withheld.lock().unwrap().supply(workspace, work)?;
                let tree = &mut *self.tree.write().unwrap();
                tree.extend(self.data(tree))?;
                if self.is_copy() {
                    tree.watch();
                }
            }
            let result = run();
            if !is_wanted() {
                return result;
            }
        }
    }

    /// A supervisor for tests, whose writes last in `own` directories only.
    fn supervisor(&self, name: &str, own: &[PathBuf]) -> Result<Supervisor> {
        let built = match &self.view {
            View::Namespace { built, .. } => built.clone(),
            View::Copy => Vec::new(),
        };
        self.start(name, own, built)
    }

    /// A supervisor for a build that may run mutants, as macros or in build scripts.
    pub fn build_supervisor(&self, own: &[PathBuf]) -> Result<Supervisor> {
        self.start("build", own, Vec::new())
    }

    fn start(&self, name: &str, own: &[PathBuf], mounts: Vec<Mount>) -> Result<Supervisor> {
        let supervisor = self
            .site
            .supervisors
            .start(&self.confinement(name, own, mounts)?)?;
        Ok(supervisor.minding(self.withheld.clone()))
    }

    fn confinement(
        &self,
        name: &str,
        own: &[PathBuf],
        mut mounts: Vec<Mount>,
    ) -> Result<Confinement> {
        let Rights::Confined(granted) = &self.site.rights else {
            return Ok(Confinement::Anywhere);
        };
        Ok(match &self.view {
            View::Copy => {
                let top = self.tree.read().unwrap().top().to_owned();
                let memory = Some(PathBuf::from(SHARED_MEMORY))
                    .filter(|path| !self.site.workspace.starts_with(path));
                let is_scratch = |path: &PathBuf| path.starts_with(&self.site.scratch);
                let (mut files, builds): (Vec<_>, _) = own.iter().cloned().partition(is_scratch);
                files.extend([top].into_iter().chain(memory));
                files.extend_from_slice(granted);
                Confinement::Paths { files, builds }
            }
            View::Namespace { source, .. } => {
                // Inside the workspace, tests can write anyway.
                let granted = granted
                    .iter()
                    .filter(|path| !path.starts_with(&self.site.workspace));
                let real = |path: &PathBuf| Mount {
                    at: path.clone(),
                    content: Content::Real(path.clone()),
                };
                mounts.splice(..0, own.iter().chain(granted).map(real));
                let sockets = self
                    .site
                    .sockets
                    .get_or_init(|| isolation::sockets(&self.site.workspace));
                mounts.extend(sockets.iter().chain(source).cloned());
                let scratch = self.work.join("overlays").join(name);
                isolation::namespace(mounts, &self.site.workspace, &self.work, scratch)?
            }
        })
    }
}
