//! Where tests run: the copy that all jobs share, and a bench of its own for each job.

use super::record::Record;
use super::suite::{self, Kind, TestArguments};
use super::test::{Arrangement, Test};
use crate::env;
use crate::error::{Context, Result};
use crate::mutant::MutantId;
use crate::progress::Progress;
use crate::sandbox::tree::{self, Tree};
use crate::sandbox::warden::{End, Launch, Reply, Request};
use crate::sandbox::wardens::{Warden, Wardens};
use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Once, RwLock};
use std::time::Duration;

/// Guards make stack frames larger, so test threads get four times the usual stack.
const TEST_STACK: &str = "8388608";

#[derive(Clone, Debug)]
pub struct Options {
    pub jobs: usize,
    /// What a trial may take on top of a multiple of its clean run.
    pub timeout: Duration,
    /// The same, in steps.
    pub step_budget: Option<u64>,
    pub memory_cap: Option<u64>,
    /// Paths that tests may write to beside their own, or `None` if they may write anywhere.
    pub writable: Option<Vec<PathBuf>>,
    /// Tests whose names contain one of these run alone.
    pub serial: Vec<String>,
    pub arguments: TestArguments,
    /// Every test runs for every mutant.
    pub exhaustive: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            jobs: std::thread::available_parallelism().map_or(1, usize::from),
            timeout: Duration::from_secs(4),
            step_budget: Some(3_000_000),
            memory_cap: Some(2 << 30),
            writable: Some(Vec::new()),
            serial: Vec::new(),
            arguments: TestArguments::default(),
            exhaustive: false,
        }
    }
}

pub struct Lab<'a> {
    pub options: &'a Options,
    pub progress: &'a dyn Progress,
    tree: &'a Tree,
    wardens: &'a Arc<Wardens>,
    /// Every run holds this. One that must be alone holds it for writing.
    floor: RwLock<()>,
    /// Short, and outside any repository, like the temporary directory that tests are used to.
    scratch: tempfile::TempDir,
    unconfined_notice: Once,
}

impl<'a> Lab<'a> {
    pub fn new(
        options: &'a Options,
        progress: &'a dyn Progress,
        tree: &'a Tree,
        wardens: &'a Arc<Wardens>,
    ) -> Result<Self> {
        let scratch = tempfile::Builder::new()
            .prefix("mutagen-")
            .tempdir()
            .cannot("write to", std::env::temp_dir())?;
        tree.watch();
        Ok(Lab {
            options,
            progress,
            tree,
            wardens,
            floor: RwLock::default(),
            scratch,
            unconfined_notice: Once::new(),
        })
    }

    pub fn benches(&self) -> Result<Vec<Bench<'_>>> {
        let bench = |job: usize| {
            let directory = self.scratch.path().join(job.to_string());
            let log_path = directory.join("log");
            fs::create_dir_all(&directory).cannot("create", &directory)?;
            let log = File::options()
                .read(true)
                .write(true)
                .create(true)
                .truncate(true)
                .open(&log_path)
                .cannot("create", &log_path)?;
            Ok(Bench {
                lab: self,
                job,
                directory,
                log_path,
                log,
                confined: None,
                unconfined: None,
            })
        };
        (0..self.options.jobs).map(bench).collect()
    }
}

/// Does the work for each item, on all benches, and stops at the first error.
pub fn share<'l, T: Sync>(
    benches: &mut [Bench<'l>],
    items: &[T],
    work: impl Fn(&mut Bench<'l>, &T) -> Result<()> + Sync,
) -> Result<()> {
    let (next, has_failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let results = on_each(benches, |bench| {
        let mut taken = std::iter::from_fn(|| {
            items
                .get(next.fetch_add(1, SeqCst))
                .filter(|_| !has_failed.load(SeqCst))
        });
        taken
            .try_for_each(|item| work(bench, item))
            .inspect_err(|_| has_failed.store(true, SeqCst))
    });
    results.map(drop)
}

/// Does the same work on every bench at once.
pub fn on_each<'l, T: Send>(
    benches: &mut [Bench<'l>],
    work: impl Fn(&mut Bench<'l>) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    std::thread::scope(|scope| {
        let jobs: Vec<_> = benches
            .iter_mut()
            .map(|bench| scope.spawn(|| work(bench)))
            .collect();
        jobs.into_iter()
            .map(|job| {
                job.join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .collect()
    })
}

pub struct Bench<'l> {
    pub lab: &'l Lab<'l>,
    job: usize,
    directory: PathBuf,
    log_path: PathBuf,
    log: File,
    confined: Option<Warden>,
    unconfined: Option<Warden>,
}

/// One process to run.
#[derive(Clone, Copy)]
pub struct Order<'a> {
    /// All of one suite.
    pub tests: &'a [&'a Test<'a>],
    pub mode: Mode<'a>,
    pub arrangement: Arrangement,
    pub clock: Option<Duration>,
    /// Give up after this long without a step.
    pub patience: Option<Duration>,
    pub budget: Option<u64>,
    /// End the process as soon as libtest reports a failure.
    pub stops_early: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode<'a> {
    Record,
    /// As a trial, with no mutant.
    Control,
    Trial(&'a MutantId),
}

impl<'a> Order<'a> {
    /// As the tests need it, with no limit on time.
    pub fn new(tests: &'a [&'a Test<'a>], mode: Mode<'a>) -> Self {
        Order {
            tests,
            mode,
            arrangement: tests[0].habits().arrangement,
            clock: None,
            patience: None,
            budget: None,
            stops_early: tests.len() > 1,
        }
    }

    pub fn alone(self) -> Self {
        Order {
            arrangement: Arrangement {
                is_alone: true,
                ..self.arrangement
            },
            ..self
        }
    }
}

pub struct Run {
    pub ending: Ending,
    pub output: String,
    pub time: Duration,
    pub record: Record,
    /// It changed the copy, which has been restored.
    pub wrote: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Passed,
    Failed,
    /// With the signal, in words.
    Crashed(String),
    /// The step budget ran out.
    Runaway,
    /// With the time for which it had a processor.
    Clock(Duration),
    Stalled,
}

impl Run {
    pub fn passed(&self) -> bool {
        self.ending == Ending::Passed
    }
}

impl Bench<'_> {
    /// A run that may have met a damaged copy, whoever damaged it, is done again alone.
    pub fn run(&mut self, order: Order) -> Result<Run> {
        let Lab { floor, tree, .. } = self.lab;
        if !order.arrangement.is_alone {
            let _shared = floor.read().unwrap();
            let run = (!tree.is_damaged()).then(|| self.run_once(order));
            if let Some(run) = run.filter(|_| !tree.is_damaged()) {
                return run;
            }
        }
        let _alone = floor.write().unwrap();
        tree.restore()?;
        let run = self.run_once(order)?;
        Ok(Run {
            wrote: tree.restore()?,
            ..run
        })
    }

    fn run_once(&mut self, order: Order) -> Result<Run> {
        let suite = order.tests[0].suite;
        let mut launch = suite.launch.clone();
        let arguments = &self.lab.options.arguments;
        if order.tests[0].filter.is_some() {
            launch.add(
                arguments
                    .options
                    .iter()
                    .map(String::as_str)
                    .chain(["--test-threads=1", "--exact"]),
            );
            launch.add(order.tests.iter().flat_map(|test| &test.filter));
        } else if suite.kind == Kind::Libtest {
            launch.add(arguments.all());
        }
        launch.set(env::LOG, &self.log_path);
        launch.set(
            env::BUDGET,
            order
                .budget
                .map(|steps| steps.to_string())
                .unwrap_or_default(),
        );
        match order.mode {
            Mode::Record => launch.unset(env::MUTANT),
            Mode::Control => launch.set(env::MUTANT, mutagen::__private::NO_MUTANT),
            Mode::Trial(id) => launch.set(env::MUTANT, &id.0),
        }
        let request = Request {
            launch,
            memory: self
                .lab
                .options
                .memory_cap
                .filter(|_| !order.arrangement.is_uncapped),
            clock: order.clock,
            stall: order
                .patience
                .map(|patience| (self.log_path.clone(), patience)),
            stop_at: order.stops_early.then(|| suite::FAILURE.to_owned()),
            stdout: None,
        };
        let Reply { end, output, time } = self.supervise(request, order.arrangement)?;
        let record = self.take_record()?;
        let ending = match (end, suite.kind) {
            _ if record.ran_away => Ending::Runaway,
            (End::Clock(used), _) => Ending::Clock(used),
            (End::Stalled, _) => Ending::Stalled,
            (End::Success, Kind::MustFail) => Ending::Failed,
            (End::Success, _) | (_, Kind::MustFail) => Ending::Passed,
            (End::Crash(signal), _) => Ending::Crashed(signal),
            _ => Ending::Failed,
        };
        Ok(Run {
            ending,
            output,
            time,
            record,
            wrote: false,
        })
    }

    /// The tests of a libtest binary that the user's filters choose.
    pub fn list(&mut self, suite: &Launch) -> Result<Vec<String>> {
        let (mut launch, path) = (suite.clone(), self.directory.join("list"));
        launch.add(
            self.lab
                .options
                .arguments
                .all()
                .map(String::as_str)
                .chain(["--list", "--format", "terse"]),
        );
        launch.unset(env::MUTANT);
        let request = Request {
            launch,
            stdout: Some(path.clone()),
            ..Request::default()
        };
        let reply = self.supervise(
            request,
            Arrangement {
                is_unconfined: true,
                ..Arrangement::default()
            },
        )?;
        if reply.end != End::Success {
            return Err(reply.output.trim())
                .cannot("list the tests of", &suite.words[suite.words.len() - 1]);
        }
        let listed = fs::read(&path).cannot("read", &path)?;
        Ok(suite::listed_tests(&String::from_utf8_lossy(&listed))
            .map(String::from)
            .collect())
    }

    fn supervise(&mut self, mut request: Request, arrangement: Arrangement) -> Result<Reply> {
        let temporary = self.directory.join("tmp");
        if fs::read_dir(&temporary).map_or(true, |mut left| left.next().is_some()) {
            tree::remove(&temporary)
                .and_then(|()| fs::create_dir(&temporary))
                .cannot("empty", &temporary)?;
        }
        for name in ["TMPDIR", "TMP", "TEMP"] {
            request.launch.set(name, &temporary);
        }
        request.launch.set(env::JOB, self.job.to_string());
        // A backtrace takes longer than most tests.
        request
            .launch
            .variables
            .insert(0, ("RUST_BACKTRACE".into(), None));
        if std::env::var_os("RUST_MIN_STACK").is_none() {
            request
                .launch
                .variables
                .insert(0, ("RUST_MIN_STACK".into(), Some(TEST_STACK.into())));
        }
        self.warden(arrangement)?.run(request)
    }

    fn warden(&mut self, arrangement: Arrangement) -> Result<&mut Warden> {
        let lab = self.lab;
        let extra = lab
            .options
            .writable
            .as_ref()
            .filter(|_| !arrangement.is_unconfined);
        let slot = if extra.is_some() {
            &mut self.confined
        } else {
            &mut self.unconfined
        };
        if let Some(warden) = slot {
            return Ok(warden);
        }
        let writable = extra.map(|extra| {
            [
                &[lab.tree.top().to_owned(), self.directory.clone()],
                &extra[..],
            ]
            .concat()
        });
        let warden = lab.wardens.start(writable.as_deref())?;
        if writable.is_some() && !warden.is_confining {
            let notice =
                "this system has no Landlock, so a mutant can write wherever the tests can";
            lab.unconfined_notice
                .call_once(|| lab.progress.notice(notice.to_owned()));
        }
        Ok(slot.insert(warden))
    }

    /// Reads on from where the last run's events ended. Emptying the file each time would be slower.
    fn take_record(&mut self) -> Result<Record> {
        let mut events = Vec::new();
        self.log
            .read_to_end(&mut events)
            .cannot("read", &self.log_path)?;
        if self
            .log
            .stream_position()
            .is_ok_and(|length| length > 1 << 20)
        {
            self.log
                .set_len(0)
                .and_then(|()| self.log.rewind())
                .cannot("empty", &self.log_path)?;
        }
        Ok(Record::parse(&String::from_utf8_lossy(&events)))
    }
}
