//! All that a test could depend on, as it is in this run. It finds the grounds of a new fact, and
//! tells whether those of an old one still hold.

use super::Store;
use super::code::{Code, Crate, merge};
use super::files::Files;
use super::grounds::{Change, Ground, Parts, Scope};
use crate::build::paths::Paths;
use crate::build::setup::Setup;
use crate::judge::Activation;
use crate::judge::facts::{Fact, Role, Trace};
use crate::judge::options::Options;
use crate::judge::suite::{Kind, Origin, Suite};
use crate::model::error::Result;
use crate::pipeline::planting::Planted;
use crate::sandbox::protocol::Look;
use crate::system::digest::{self, digest};
use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

/// How the names begin of variables that differ between two terminals, CI jobs or releases. One
/// is ignored only for a test whose binary does not have that text, and that starts no other program.
const PASSING: &str = "ACTIONS_ AGENT_ BITBUCKET_ BUILDKITE_ BUILD_ CARGO_PKG_ CIRCLE_ CI_ COLUMNS EXECUTOR_NUMBER \
    GITHUB_ HOSTNAME INVOCATION_ID ITERM_ JOB_ JOURNAL_STREAM KITTY_ LINES OLDPWD RUNNER_ RUN_ SHLVL SSH_ \
    SYSTEMD_EXEC_PID TERM_ TMUX TRAVIS_ VSCODE_ WINDOWID WT_ XDG_SESSION_";

pub struct Present {
    pub code: Code,
    files: Files,
    contexts: HashMap<Scope, Parts>,
    all_files: OnceLock<Option<Parts>>,
    /// The binaries of each suite.
    programs: HashMap<String, Vec<PathBuf>>,
    /// The store's numbers for the grounds that each thing stands for. `None` if it has none that can be relied on.
    numbers: Mutex<HashMap<Use, Option<Vec<u32>>>>,
}

/// Something that a run used.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Use {
    Function(String),
    Guards(Option<String>),
    File(PathBuf, Look),
    /// A file that it wrote and did not read.
    Output(PathBuf),
    Context(Scope),
}

/// The name under which a suite's contexts are known.
fn owner(suite: &Suite) -> String {
    match &suite.origin {
        Origin::Doctests { name, .. } => format!("the doctests of {name}"),
        _ => suite.name.clone(),
    }
}

impl Present {
    pub fn new(setup: &Setup, planted: &Planted, suites: &[Suite]) -> Present {
        let (config, paths) = (setup.config, planted.builder.paths());
        let (workspace, work) = (config.workspace, &setup.site.work);
        let code = Code::of(workspace, planted, &planted.builder.run_in_build());
        let content = |file: &str| digest::of_content(&planted.snapshot.root().join(file));

        let options = Options {
            jobs: 0,
            ..config.options.clone()
        };
        let rights = paths.portable(&format!("{:?}", config.rights));
        // The names of dependencies' files tell their versions, but not their commits.
        let lock =
            std::fs::read_to_string(planted.snapshot.root().join("Cargo.lock")).unwrap_or_default();
        let commits = Vec::from_iter(lock.lines().filter(|it| it.contains("\"git+")));
        let mut everyones = variables(
            std::env::vars_os().map(|(name, it)| (name, Some(it))),
            paths,
        );
        everyones.extend([
            (
                Change::Settings,
                digest((
                    options,
                    rights,
                    setup.site.isolation,
                    &config.args.test_arguments,
                )),
            ),
            (Change::Build, digest(&setup.toolchain.version)),
            (Change::File("Cargo.lock".into()), digest(commits)),
        ]);
        let with = |crates: &[&Crate]| {
            let mut parts = everyones.clone();
            crates
                .iter()
                .for_each(|it| merge(&mut parts, it.parts.clone()));
            parts
        };

        let others = Vec::from_iter(code.crates.iter().filter(|it| !it.is_libtest));
        let mut contexts = HashMap::from([(Scope::Programs, with(&others))]);
        let mut programs = HashMap::<_, Vec<_>>::new();
        let mut users = HashMap::new();
        for suite in suites {
            let name = owner(suite);
            programs
                .entry(name.clone())
                .or_default()
                .extend(suite.program.clone());
            if contexts.contains_key(&Scope::Suite(name.clone())) {
                continue;
            }
            let own = code
                .crates
                .iter()
                .find(|it| Some(&*it.stem) == suite.origin.stem());
            let is_linked = |it: &&Crate| {
                own.is_none_or(|own| {
                    let users = users.entry(it.package.clone());
                    let users = users.or_insert_with(|| {
                        workspace.with_dependents([&workspace.metadata[&it.package].id].into())
                    });
                    let is_library = crate::select::is_product(&it.target) && !it.target.is_bin();
                    it.stem == own.stem
                        || is_library
                            && !it.is_libtest
                            && it.target != own.target
                            && users.contains(&own.package)
                })
            };
            let crates = Vec::from_iter(code.crates.iter().filter(is_linked));
            let mut parts = with(&crates);
            let mut launch = variables(suite.launch.variables.iter().cloned(), paths);
            launch.insert(
                Change::Settings,
                digest(paths.portable(&format!("{:?}", setup.runner))),
            );
            merge(&mut parts, launch);
            if let (Origin::Doctests { files, .. }, Some(own)) = (&suite.origin, own) {
                merge(
                    &mut parts,
                    files
                        .iter()
                        .map(|it| (Change::File(it.clone()), content(it))),
                );
                parts.insert(Change::Tests, own.docs);
            }
            let sum = |part, of: fn(&Crate) -> u64| {
                Parts::from([(
                    part,
                    crates.iter().map(|it| of(it)).fold(0, u64::wrapping_add),
                )])
            };
            let bodies = sum(Change::Function(String::new()), |it| it.bodies);
            let tests = sum(Change::Tests, |it| it.tests * u64::from(it.is_libtest));
            contexts.insert(Scope::Bodies(name.clone()), bodies);
            contexts.insert(Scope::Tests(name.clone()), tests);
            contexts.insert(Scope::Suite(name), parts);
        }

        let copies = ["build", "edited", "snapshot", "tests"].map(|name| work.join(name));
        let mut built = [
            paths.built.clone(),
            crate::report::files(&config.output()).to_vec(),
        ]
        .concat();
        built.extend([
            workspace.root.join("target"),
            setup.site.scratch_top().to_owned(),
        ]);
        Present {
            files: Files::new(&workspace.root, copies.to_vec(), built, planted.taken),
            code,
            contexts,
            all_files: OnceLock::new(),
            programs,
            numbers: Mutex::default(),
        }
    }

    fn context(&self, scope: &Scope) -> Option<&Parts> {
        let all_files = || {
            let part = |(file, state): (PathBuf, _)| {
                Some(Change::File(file.display().to_string())).zip(state)
            };
            self.files.everything().into_iter().map(part).collect()
        };
        match scope {
            Scope::Files => self.all_files.get_or_init(all_files).as_ref(),
            _ => self.contexts.get(scope),
        }
    }

    /// How the present differs from a ground, if it does.
    pub fn change(&self, ground: &Ground) -> Option<Change> {
        match ground {
            Ground::Body(digest, name) => {
                (!self.code.digests.contains(digest)).then(|| Change::Function(name.clone()))
            }
            Ground::Guards(body, then) => {
                let now = self.code.guards.get(body);
                now.filter(|now| *now != then).map(|_| Change::Mutants)
            }
            Ground::File(name, look, then) => (self.files.state(name.as_ref(), *look)
                != Some(*then))
            .then(|| Change::File(name.display().to_string())),
            Ground::Context(scope, then) => {
                let Some(now) = self.context(scope) else {
                    return Some(Change::Tests);
                };
                let mut changed = then
                    .keys()
                    .chain(now.keys())
                    .filter(|it| then.get(it) != now.get(it));
                changed.find(|part| !self.is_unread(part, scope)).cloned()
            }
        }
    }

    fn is_unread(&self, part: &Change, scope: &Scope) -> bool {
        let (Change::Variable(name), Scope::Suite(suite)) = (part, scope) else {
            return false;
        };
        PASSING
            .split(' ')
            .find(|it| name.starts_with(it))
            .is_some_and(|text| {
                let lacks =
                    |bytes: Vec<u8>| memchr::memmem::find(&bytes, text.as_bytes()).is_none();
                self.programs[suite]
                    .iter()
                    .all(|it| std::fs::read(it).is_ok_and(lacks))
            })
    }

    /// Keeps a fact, unless something that it depended on cannot be pinned down.
    pub fn keep(
        &self,
        store: &Store,
        activation: Activation,
        suite: &Suite,
        fact: &Fact,
        trace: &Trace,
    ) -> Result<()> {
        let numbers = &mut *self.numbers.lock().unwrap();
        let mut grounds = Vec::new();
        let Some(uses) = uses(activation, suite, fact, trace) else {
            return Ok(());
        };
        for used in uses {
            if !numbers.contains_key(&used) {
                let found = self
                    .grounds_of(&used)
                    .map(|it| it.iter().map(|it| store.number(it)).collect());
                numbers.insert(used.clone(), found.transpose()?);
            }
            match &numbers[&used] {
                Some(found) => grounds.extend(found),
                None => return Ok(()),
            }
        }
        store.keep(activation, fact, grounds)
    }

    fn grounds_of(&self, used: &Use) -> Option<Vec<Ground>> {
        // A function that is not known here is inside one that is, or outside all bodies.
        let functions = |key: &String| self.code.functions.get(key).into_iter().flatten();
        let guards = |body| Ground::Guards(body, self.code.guards.get(&body).copied().unwrap_or(0));
        Some(match used {
            Use::Function(key) => functions(key)
                .map(|it| Ground::Body(it.digest, it.name.clone()))
                .collect(),
            Use::Guards(Some(key)) => functions(key).map(|it| guards(Some(it.digest))).collect(),
            Use::Guards(None) => vec![guards(None)],
            Use::Context(scope) => {
                vec![Ground::Context(scope.clone(), self.context(scope)?.clone())]
            }
            // It may write a missing snapshot, and compare with one that is there. Writes elsewhere last, as to a log.
            Use::Output(path) if self.files.is_in_workspace(path) => {
                return self.grounds_of(&Use::File(path.clone(), Look::Examined));
            }
            Use::Output(_) => Vec::new(),
            Use::File(path, look) => {
                let ground = |name: PathBuf| {
                    let state = self.files.state(&name, *look)?;
                    Some(Ground::File(OsString::from(name), *look, state))
                };
                return self.files.names(path).into_iter().map(ground).collect();
            }
        })
    }

    pub fn keeps_state(&self, entered: &BTreeSet<String>) -> bool {
        let functions = entered.iter().flat_map(|key| self.code.functions.get(key));
        // Without probes, nothing tells.
        self.code.functions.is_empty() || functions.flatten().any(|it| it.keeps_state)
    }
}

/// All that a fact depended on. `None` if that includes whatever is behind a socket.
fn uses(activation: Activation, suite: &Suite, fact: &Fact, trace: &Trace) -> Option<Vec<Use>> {
    let (name, entered) = (owner(suite), trace.entered.iter().cloned());
    let mut scopes = vec![Scope::Suite(name.clone())];
    let is_whole = suite.kind == Kind::Libtest && fact.tests().contains(&suite.name);
    let is_ignored = matches!(fact, Fact::Recording(_, it) if it.role == Role::Ignored);
    if is_whole || is_ignored || suite.program.is_none() {
        scopes.push(Scope::Tests(name.clone()));
    }
    // A plain edit has no probes, and a macro may make tests of anything.
    if activation == Activation::Build || matches!(fact, Fact::Listing(..)) {
        scopes.extend([Scope::Tests(name.clone()), Scope::Bodies(name)]);
    }
    let mut files = Vec::new();
    match &trace.contacts {
        _ if trace.entered.contains(mutagen::__private::UNKNOWN_FUNCTION) => return None,
        Some(contacts) if contacts.used_socket => return None,
        Some(contacts) => {
            let has_no_probes = activation == Activation::Build && contacts.started_program;
            scopes.extend(contacts.started_program.then_some(Scope::Programs));
            scopes.extend(has_no_probes.then_some(Scope::Files));
            files.extend(contacts.files.iter().map(|(path, look)| {
                match *look == Look::Examined && contacts.written.contains(path) {
                    true => Use::Output(path.clone()),
                    false => Use::File(path.clone(), *look),
                }
            }));
        }
        None => scopes.extend([Scope::Programs, Scope::Files]),
    }
    let mut uses = Vec::from_iter(scopes.into_iter().map(Use::Context).chain(files));
    uses.extend(entered.clone().map(Use::Function));
    if matches!(fact, Fact::Recording(..)) && activation == Activation::Guard {
        uses.extend(entered.map(Some).chain([None]).map(Use::Guards));
    }
    Some(uses)
}

/// Only digests of their values are kept, since those may be secrets.
fn variables(all: impl Iterator<Item = (OsString, Option<OsString>)>, paths: &Paths) -> Parts {
    let part = |(name, value): (OsString, Option<OsString>)| {
        let name = name.to_string_lossy().into_owned();
        let value = value.map(|it| paths.portable(&it.to_string_lossy()));
        (!crate::sandbox::job::is_not_inherited(&name))
            .then(|| (Change::Variable(name), digest(value)))
    };
    all.filter_map(part).collect()
}
