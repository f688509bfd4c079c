//! Works out the [`State`] of this run from its snapshot, its build and its settings.

use super::state::{Ran, State};
use crate::build::Built;
use crate::build::candidates::{Candidates, Planting};
use crate::config::Config;
use crate::index::fingerprint::{Body, Fingerprint};
use crate::judge::options::Options;
use crate::model::mutant::Mutant;
use crate::sandbox::snapshot::Snapshot;
use crate::system::digest::{self, digest};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// With more bytes of other files than this, they are known by their times, which is quicker.
const MOST_READ: u64 = 32 << 20;

/// Variables that differ between two terminals, or two runs of a CI job, and that tests do not read.
const PASSING_NAMES: &str = "_ CI COLUMNS HOSTNAME INVOCATION_ID JOURNAL_STREAM LINES OLDPWD PWD SHLVL \
    SYSTEMD_EXEC_PID WINDOWID BUILD_DISPLAY_NAME BUILD_ID BUILD_NUMBER BUILD_TAG BUILD_URL EXECUTOR_NUMBER";
const PASSING_PREFIXES: &str = "ACTIONS_ AGENT_ BITBUCKET_ BUILDKITE_ BUILD_BUILD CIRCLE_ CI_ GITHUB_ ITERM_ JOB_ \
    KITTY_ RUNNER_ RUN_ SSH_ TERM_ TMUX TRAVIS_ VSCODE_ WT_ XDG_SESSION_";

pub struct Context {
    pub state: State,
    /// The number of the body that each mutant is in, by its id.
    bodies: HashMap<String, Option<u32>>,
    /// The mutants whose functions name a static that can change.
    near_statics: HashSet<String>,
}

impl Context {
    pub fn of(
        config: &Config,
        snapshot: &Snapshot,
        built: &Built,
        candidates: &Candidates,
    ) -> Context {
        let compiled: BTreeSet<&String> = built
            .units
            .iter()
            .flat_map(|(_, _, unit)| &unit.files)
            .collect();
        let read = |file: &&String| {
            Some((
                PathBuf::from(file),
                Fingerprint::of_file(&snapshot.root().join(file))?,
            ))
        };
        let prints: BTreeMap<PathBuf, Fingerprint> = compiled.iter().filter_map(read).collect();

        let outsides: Vec<_> = prints
            .iter()
            .map(|(file, print)| (file, print.outside))
            .collect();
        let context = digest((
            outsides,
            other_files(snapshot, &prints),
            of_build(config, built),
            of_settings(config),
        ));
        let mut state = State {
            context,
            ..State::default()
        };
        let mut numbered: HashMap<&Path, Vec<(u32, &Body)>> = HashMap::new();
        for (file, print) in &prints {
            numbered.insert(
                file,
                (state.bodies.len() as u32..).zip(&print.bodies).collect(),
            );
            state
                .bodies
                .extend(print.bodies.iter().map(|body| body.digest));
            state.docs = digest((state.docs, print.docs));
            for test in &print.tests {
                let namesakes = state.tests.entry(test.name.clone()).or_default();
                *namesakes = digest((*namesakes, file, test.digest));
            }
        }

        let statics: BTreeSet<_> = prints
            .values()
            .flat_map(|print| print.statics.clone())
            .collect();
        let at_build_time = config.workspace.running_at_build_time();
        let runs_unseen = |file: &str| {
            config
                .workspace
                .owner(file)
                .is_none_or(|owner| at_build_time.contains(&owner.id))
        };
        let mut unseen = HashMap::new();
        let mut context = Context {
            state,
            bodies: HashMap::new(),
            near_statics: HashSet::new(),
        };
        for (subject, planting) in &candidates.entries {
            let Mutant {
                id,
                file,
                function,
                location,
                ..
            } = &subject.mutant;
            let mut bodies = numbered.get(Path::new(file)).into_iter().flatten();
            let body = bodies
                .find(|(_, body)| (body.extent.start..=body.extent.end).contains(&location.start));
            context
                .bodies
                .insert(id.0.clone(), body.map(|(number, _)| *number));
            let Some((number, body)) = body else { continue };
            // The guards of a function inside another do not tell when the outer one runs.
            let is_own = function.rsplit("::").next() == Some(&body.name);
            if *planting == Planting::Guarded
                && is_own
                && !*unseen.entry(file).or_insert_with(|| runs_unseen(file))
            {
                context.state.guarded.insert(*number);
            }
            if !body.capitals.is_disjoint(&statics) {
                context.near_statics.insert(id.0.clone());
            }
        }
        context
    }

    /// `entered` has the id of the first guard in each function that ran.
    pub fn ran(&self, entered: &BTreeSet<String>) -> Ran {
        let bodies: Option<Vec<_>> = entered
            .iter()
            .map(|id| self.bodies.get(id).copied())
            .collect();
        bodies.map_or(Ran::Unknown, |bodies| {
            Ran::These(bodies.into_iter().flatten().collect())
        })
    }

    pub fn uses_statics(&self, mutant: &Mutant) -> bool {
        self.near_statics.contains(&mutant.id.0)
    }
}

fn other_files(snapshot: &Snapshot, prints: &BTreeMap<PathBuf, Fingerprint>) -> u64 {
    let is_other = |(path, _): &(&Path, &Path)| {
        !prints.contains_key(*path) && *path != crate::accepted::FILE_NAME
    };
    let files: Vec<_> = snapshot.files().filter(is_other).collect();
    let size: u64 = files
        .iter()
        .flat_map(|(_, copy)| copy.metadata())
        .map(|file| file.len())
        .sum();
    let of_file = if size <= MOST_READ {
        digest::of_content
    } else {
        digest::of_writing
    };
    let digests: Vec<_> = files
        .iter()
        .map(|(path, copy)| (path, of_file(copy)))
        .collect();
    digest((digests, snapshot.links().collect::<Vec<_>>()))
}

fn of_build(config: &Config, built: &Built) -> u64 {
    let is_member = |id: &cargo_metadata::PackageId| {
        config
            .workspace
            .members()
            .iter()
            .any(|member| member.id == *id)
    };
    let dependencies: Vec<_> = built
        .stamps
        .iter()
        .filter(|(id, _)| !is_member(id))
        .collect();
    let units: Vec<_> = built
        .units
        .iter()
        .map(|(_, _, unit)| unit.surroundings)
        .collect();
    let generated = built.generated.iter().filter(|(id, _)| is_member(id));
    let generated =
        generated.flat_map(|(_, directory)| WalkDir::new(directory).sort_by_file_name());
    let generated: Vec<_> = generated
        .flatten()
        .map(|file| digest::of_content(file.path()))
        .collect();
    digest((
        dependencies,
        units,
        generated,
        built.launches(),
        digest::OF_RUNNER,
    ))
}

fn of_settings(config: &Config) -> u64 {
    let variables: BTreeMap<_, _> = std::env::vars_os()
        .filter(|(name, _)| !is_passing(&name.to_string_lossy()))
        .collect();
    let options = Options {
        jobs: 0,
        ..config.options.clone()
    };
    digest((
        variables,
        options,
        &config.rights,
        &config.test_command,
        &config.args.test_arguments,
    ))
}

fn is_passing(variable: &str) -> bool {
    PASSING_NAMES.split(' ').any(|name| name == variable)
        || PASSING_PREFIXES
            .split(' ')
            .any(|prefix| variable.starts_with(prefix))
}
