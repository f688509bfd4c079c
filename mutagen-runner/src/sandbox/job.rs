//! One job: it runs test processes for the policy, one at a time, in the sandbox.

use super::events::Events;
use super::protocol::{Contacts, Reply, Request};
use super::supervisors::Supervisor;
use super::{Rights, Sandbox};
use crate::judge::executor::{Execution, Executor, Invocation, Mode, Refusal};
use crate::judge::facts::Trace;
use crate::judge::options::Options;
use crate::judge::record::Record;
use crate::judge::suite::{self, Kind, Suite};
use crate::model::error::{Context, Result};
use crate::system::process::{Ending, Launch};
use crate::system::{env, files};
use std::fs;
use std::path::{Path, PathBuf};

/// For a test whose guards make it overflow the usual stack: eight times that.
const LARGE_STACK: usize = 16 << 20;
/// These make snapshot tests pass whatever happens, and write to the workspace.
pub const BLESSINGS: [&str; 8] = [
    "INSTA_UPDATE",
    "INSTA_FORCE_PASS",
    "INSTA_FORCE_UPDATE",
    "INSTA_FORCE_UPDATE_SNAPSHOTS",
    "UPDATE_EXPECT",
    "UPDATE_GOLDENFILES",
    "SNAPSHOTS",
    "TRYCMD",
];
/// So that a test of random cases gives the same verdict on every run.
const SEEDS: &[(&str, &str)] = &[("PROPTEST_RNG_SEED", "1")];
/// A test that builds a new workspace each time would otherwise fill the disk.
const MOST_NESTED_BUILDS: usize = 16;

pub struct Job<'a> {
    number: usize,
    options: &'a Options,
    /// The log and the temporary directory are here.
    directory: PathBuf,
    log: Events,
    supervisor: Option<Supervisor>,
    is_sealed: bool,
}

/// A job at work in a sandbox.
pub struct SandboxExecutor<'a> {
    pub job: Job<'a>,
    pub sandbox: &'a Sandbox<'a>,
}

impl<'a> SandboxExecutor<'a> {
    /// One for each job.
    pub fn all(sandbox: &'a Sandbox<'a>, options: &'a Options) -> Result<Vec<Self>> {
        let executor = |number| {
            Ok(SandboxExecutor {
                job: Job::new(number, sandbox, options)?,
                sandbox,
            })
        };
        (0..options.jobs).map(executor).collect()
    }
}

impl Executor for SandboxExecutor<'_> {
    fn list(&mut self, suite: &Suite) -> Result<Vec<String>> {
        self.job.list(self.sandbox, suite)
    }

    fn run(&mut self, invocation: Invocation) -> Result<Execution> {
        self.job.run(self.sandbox, invocation.suite(), invocation)
    }

    fn holds_guards(&self, suite: &Suite) -> bool {
        // A command is judged by what it starts, and is of no use unless that holds guards.
        let holds = |bytes: Vec<u8>| {
            memchr::memmem::find(&bytes, mutagen::__private::LOG_FAILURE.as_bytes()).is_some()
        };
        suite
            .program
            .as_ref()
            .is_none_or(|program| fs::read(program).is_ok_and(holds))
    }

    fn shares_files(&self) -> bool {
        self.sandbox.is_copy()
    }
}

impl<'a> Job<'a> {
    pub fn new(number: usize, sandbox: &Sandbox, options: &'a Options) -> Result<Self> {
        let directory = sandbox.site.scratch(&number.to_string())?;
        let path = directory.join("log");
        Ok(Job {
            number,
            options,
            directory,
            log: Events::create(&path).cannot("create", &path)?,
            supervisor: None,
            is_sealed: false,
        })
    }

    /// Its runs are observed, and end when they try to act outside its directory.
    pub fn sealed(mut self) -> Self {
        self.is_sealed = true;
        self
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    pub fn temporary(&self) -> PathBuf {
        self.directory.join("tmp")
    }

    /// An overlay need not show changes to the files below it, so this must follow a build.
    pub fn look_again(&mut self) {
        self.supervisor = None;
    }

    /// The tests of a libtest binary that the user's filters choose.
    pub fn list(&mut self, sandbox: &Sandbox, suite: &Suite) -> Result<Vec<String>> {
        Ok(sandbox
            .when_whole(false, || self.list_once(sandbox, suite))?
            .0)
    }

    fn list_once(&mut self, sandbox: &Sandbox, suite: &Suite) -> Result<Vec<String>> {
        let mut launch = suite.launch.clone();
        launch.add(self.options.arguments.all());
        launch.add(["--list", "--format", "terse"]);
        launch.unset(env::MUTANT);
        let (directory, request) = (
            self.directory.clone(),
            Request {
                launch,
                ..Request::default()
            },
        );
        let request = self.surround(sandbox, suite, request)?;
        let (reply, listed) = self
            .supervisor(sandbox, suite)?
            .capture(request, &directory)?;
        if reply.ending != Ending::Passed {
            return Err(reply.output.trim()).cannot("list the tests of", &suite.name);
        }
        Ok(suite::listed_tests(&listed).map(String::from).collect())
    }

    pub fn run(
        &mut self,
        sandbox: &Sandbox,
        suite: &Suite,
        invocation: Invocation,
    ) -> Result<Execution> {
        let run = || self.run_once(sandbox, suite, invocation);
        let (mut execution, wrote) = sandbox.when_whole(invocation.needs.is_alone, run)?;
        execution.wrote |= wrote;
        Ok(execution)
    }

    fn run_once(
        &mut self,
        sandbox: &Sandbox,
        suite: &Suite,
        invocation: Invocation,
    ) -> Result<Execution> {
        let log = self.directory.join("log");
        let request = Request {
            launch: self.launch(suite, invocation, &log),
            memory: self
                .options
                .memory_cap
                .filter(|_| !invocation.needs.is_uncapped),
            clock: invocation.clock,
            stall: invocation.patience.map(|patience| (log.clone(), patience)),
            deadlock_after: invocation.deadlock_after,
            stop_at: invocation.stops_early.then(|| suite::FAILURE.to_owned()),
            is_metered: invocation.mode == Mode::Record,
            is_observed: true,
            is_offline: self.is_sealed,
            sealed_in: self.is_sealed.then(|| vec![self.directory.clone()]),
            ..Request::default()
        };
        let request = self.surround(sandbox, suite, request)?;
        let Reply {
            ending,
            output,
            time,
            busy,
            refused,
            wrote,
            contacts,
            unprivileged,
            ..
        } = self.supervisor(sandbox, suite)?.run(request)?;
        let mut record = Record::parse(&self.log.take().cannot("read", &log)?);
        // Cargo does without these writes.
        let writes = refused
            .into_iter()
            .filter(|path| !files::is_cargos_bookkeeping(path));
        let refused = writes
            .map(Refusal::Write)
            .chain(unprivileged.map(Refusal::Privileges))
            .collect();
        let is_exposed = contacts
            .as_ref()
            .is_none_or(|it| self.is_exposed(it, sandbox));
        let entered = std::mem::take(&mut record.entered);
        let ending = match (ending, suite.kind) {
            _ if record.ran_away => Ending::OutOfSteps,
            (Ending::Passed, Kind::MustFail) => Ending::Failed,
            (Ending::Failed | Ending::Crashed(_), Kind::MustFail) => Ending::Passed,
            (ending, _) => ending,
        };
        Ok(Execution {
            ending,
            output,
            time,
            busy,
            record,
            trace: Trace { entered, contacts },
            is_exposed,
            refused,
            wrote,
        })
    }

    /// Whether a command used something that other jobs could be using too.
    fn is_exposed(&self, contacts: &Contacts, sandbox: &Sandbox) -> bool {
        let is_shared = |path: &PathBuf| match &sandbox.site.rights {
            Rights::Confined(granted) if !sandbox.is_copy() => {
                granted.iter().any(|it| path.starts_with(it))
            }
            _ => !path.starts_with(&self.directory) && path != Path::new("/dev/null"),
        };
        contacts.used_socket || contacts.written.iter().any(is_shared)
    }

    fn launch(&self, suite: &Suite, invocation: Invocation, log: &Path) -> Launch {
        let (mut launch, arguments) = (suite.launch.clone(), &self.options.arguments);
        if invocation.tests[0].filter.is_some() {
            launch.add(&arguments.options);
            launch.add(["--test-threads=1", "--exact"]);
            launch.add(invocation.tests.iter().flat_map(|test| &test.filter));
        } else if suite.kind == Kind::Libtest {
            launch.add(arguments.all());
            // Serial tests must not meet in one process either.
            if !self.options.serial.is_empty() {
                launch.set_default("RUST_TEST_THREADS", "1");
            }
        }
        launch.set(env::LOG, log);
        launch.set(
            env::BUDGET,
            invocation
                .budget
                .map(|steps| steps.to_string())
                .unwrap_or_default(),
        );
        match invocation.mode {
            Mode::Record => launch.unset(env::MUTANT),
            Mode::Control => launch.set(env::MUTANT, mutagen::__private::NO_MUTANT),
            Mode::Trial(id) => launch.set(env::MUTANT, &id.0),
        }
        if invocation.needs.has_large_stack {
            let usual = std::env::var("RUST_MIN_STACK")
                .ok()
                .and_then(|it| it.parse().ok());
            launch.set(
                "RUST_MIN_STACK",
                LARGE_STACK.max(8 * usual.unwrap_or(0usize)).to_string(),
            );
        }
        launch
    }

    /// Gives a process an empty temporary directory, and the variables that every test gets.
    fn surround(&self, sandbox: &Sandbox, suite: &Suite, mut request: Request) -> Result<Request> {
        let (launch, temporary) = (&mut request.launch, self.temporary());
        if !is_as_new(&temporary, &self.directory) {
            files::empty_directory(&temporary).cannot("empty", &temporary)?;
        }
        for name in ["TMPDIR", "TMP", "TEMP"] {
            launch.set(name, &temporary);
        }
        launch.set(env::JOB, self.number.to_string());
        // A backtrace takes longer than most tests, and `_` tells only how this program was started.
        launch
            .variables
            .splice(..0, ["RUST_BACKTRACE", "_"].map(|name| (name.into(), None)));
        BLESSINGS.iter().for_each(|name| launch.unset(name));
        SEEDS
            .iter()
            .for_each(|(name, seed)| launch.set_default(name, seed));
        if suite.program.is_some() {
            // A test's own cargo keeps its intermediate files, or it would build them every time.
            let nested = self.nested_builds(sandbox);
            let builds: Vec<_> = fs::read_dir(&nested)
                .into_iter()
                .flatten()
                .flatten()
                .collect();
            for build in builds.iter().filter(|_| builds.len() > MOST_NESTED_BUILDS) {
                files::remove(&build.path()).cannot("empty", &nested)?;
            }
            launch.set(
                "CARGO_BUILD_BUILD_DIR",
                nested.join("{workspace-path-hash}"),
            );
        }
        Ok(request)
    }

    fn nested_builds(&self, sandbox: &Sandbox) -> PathBuf {
        sandbox.work.join("nested").join(self.number.to_string())
    }

    fn supervisor(&mut self, sandbox: &Sandbox, suite: &Suite) -> Result<&mut Supervisor> {
        if self.supervisor.is_none() {
            let nested = self.nested_builds(sandbox);
            fs::create_dir_all(&nested).cannot("create", &nested)?;
            let mut own = vec![self.directory.clone(), nested];
            // A command's cargo builds where ours did, which in a namespace is an overlay.
            if suite.program.is_none() && sandbox.is_copy() {
                own.push(sandbox.work.join("target"));
            }
            self.supervisor = Some(sandbox.supervisor(&self.number.to_string(), &own)?);
        }
        Ok(self.supervisor.as_mut().expect("it was just started"))
    }
}

/// Whether tests get a value for this variable that does not come from the user.
pub fn is_not_inherited(name: &str) -> bool {
    BLESSINGS.contains(&name)
        || ["_", "PWD", "TMPDIR", "TMP", "TEMP"].contains(&name)
        || name.starts_with("MUTAGEN_")
}

/// Whether a directory is empty, and has the permissions of the one that it was made in.
fn is_as_new(directory: &Path, parent: &Path) -> bool {
    let permissions = |path: &Path| {
        path.symlink_metadata()
            .ok()
            .map(|found| found.permissions())
    };
    permissions(directory) == permissions(parent)
        && fs::read_dir(directory).is_ok_and(|mut left| left.next().is_none())
}
