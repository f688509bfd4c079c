//! Judges the mutants that no guard can, each as a plain edit with a build of its own.

use super::client::RunClient;
use super::ledger::{Need, Standing};
use crate::build::packages::Packages;
use crate::build::plan::Style;
use crate::build::setup::Setup;
use crate::build::tree::Texts;
use crate::build::{Builder, Built, Failure};
use crate::judge::executor::{Execution, Executor, Invocation, Mode};
use crate::judge::facts::Trace;
use crate::judge::options::Options;
use crate::judge::record::Record;
use crate::judge::suite::Suite;
use crate::judge::{self, Activation, Effort, Task};
use crate::model::error::{Error, Result, fault};
use crate::model::event::Stage;
use crate::model::listing::Subject;
use crate::model::mutant::{Mutant, MutantId};
use crate::model::verdict::Status;
use crate::sandbox::job::Job;
use crate::sandbox::snapshot::Snapshot;
use crate::select::Selection;
use crate::system::process::Ending;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// Each further job builds the dependencies for itself, which takes this many mutants to pay.
const MUTANTS_PER_JOB: usize = 8;

/// What the jobs share.
struct Edits<'a> {
    setup: &'a Setup<'a>,
    snapshot: &'a Snapshot,
    selection: &'a Selection,
    subjects: &'a [Subject],
    begun: AtomicUsize,
}

/// `suites` are those of the build with guards. Nothing is built unless a fact is missing.
pub fn judge<'a>(
    client: RunClient<'a>,
    snapshot: &'a Snapshot,
    selection: &'a Selection,
    packages: &Packages<'a>,
    suites: &[Suite],
    effort: &mut Effort,
) -> Result<()> {
    let (setup, activation) = (client.setup, Activation::Build);
    let subjects = &client.ledger.subjects(|standing| match standing {
        Standing::NeedsBuild(Need::Unguardable(_) | Need::Unsure) => true,
        Standing::NeedsBuild(_) => setup.config.rebuilds,
        _ => false,
    });
    if subjects.is_empty() {
        return Ok(());
    }

    let jobs = setup
        .config
        .options
        .jobs
        .min(1 + subjects.len() / MUTANTS_PER_JOB);
    let options = Options {
        jobs,
        ..setup.config.options.clone()
    };
    let edits = Edits {
        setup,
        snapshot,
        selection,
        subjects,
        begun: AtomicUsize::new(0),
    };
    let rebuilder = |number| Rebuilder::new(number, &edits, packages.clone(), &options);
    let mut rebuilders = (0..jobs).map(rebuilder).collect::<Result<Vec<_>>>()?;

    let task = Task {
        subjects,
        wanted: &Vec::from_iter(0..subjects.len()),
        suites,
        activation,
        options: &options,
        patience: None,
    };
    let client = RunClient {
        activation,
        ..client
    };
    let (known, observer) = (client.recall().facts, setup.site.observer);
    judge::judge(&mut rebuilders, &task, known, &client, observer, effort).map(drop)
}

/// One job, with a build directory of its own.
struct Rebuilder<'a> {
    edits: &'a Edits<'a>,
    builder: Builder<'a>,
    job: Job<'a>,
    current: Option<Build>,
    /// How long a build may take, once one with no mutant has shown that.
    clock: Option<Duration>,
}

struct Build {
    mutant: Option<MutantId>,
    built: Built,
    /// Doctests are added only when one is needed, since most kills need none.
    suites: Vec<Suite>,
}

impl<'a> Rebuilder<'a> {
    fn new(
        number: usize,
        edits: &'a Edits<'a>,
        packages: Packages<'a>,
        options: &'a Options,
    ) -> Result<Self> {
        let main = &edits.setup.site.work;
        let work = if number == 0 {
            main.clone()
        } else {
            main.join(format!("jobs/{number}"))
        };
        let builder = Builder::new(
            edits.setup,
            packages,
            edits.snapshot,
            &work,
            Style::Verbatim,
        )?;
        Ok(Rebuilder {
            edits,
            job: Job::new(number, &builder.sandbox, options)?,
            builder,
            current: None,
            clock: None,
        })
    }

    fn mutant(&self, id: &MutantId) -> &'a Mutant {
        let mut mutants = self.edits.subjects.iter().map(|subject| &subject.mutant);
        mutants
            .find(|mutant| mutant.id == *id)
            .expect("it is one of the subjects")
    }

    fn build(&mut self, id: Option<&MutantId>) -> Result<Result<(), Failure>> {
        if self
            .current
            .take_if(|build| build.mutant.as_ref() != id)
            .is_none()
            && self.current.is_some()
        {
            return Ok(Ok(()));
        }
        let edit = |Mutant {
                        file,
                        location,
                        replacement,
                        ..
                    }: &Mutant| {
            (
                file.clone(),
                self.edits.selection.overlays[file]
                    .source
                    .edited(*location, replacement),
            )
        };
        let texts: Texts = id.map(|id| edit(self.mutant(id))).into_iter().collect();
        if self.clock.is_none() {
            self.edits.setup.site.observer.stage(Stage::BuildingPlain);
        }
        self.job.look_again();
        let started = Instant::now();
        let outcome = self.builder.build(
            self.edits.snapshot,
            &texts,
            self.clock.filter(|_| id.is_some()),
        )?;
        self.clock
            .get_or_insert(3 * self.edits.setup.config.options.timeout + 5 * started.elapsed());
        // What a build script wrote is not for the tests.
        self.builder.fill_sandbox(self.edits.snapshot)?;
        Ok(outcome.map(|built| {
            self.current = Some(Build {
                mutant: id.cloned(),
                suites: self.builder.suites(&built),
                built,
            });
        }))
    }

    /// For a build that is known to work.
    fn switch_to(&mut self, id: Option<&MutantId>) -> Result<()> {
        self.build(id)?
            .map_err(|failure| fault!("in a build for --rebuild, {}", Error::from(failure)))
    }

    fn add_doctests(&mut self) -> Result<&[Suite]> {
        let build = self.current.as_mut().expect("it follows a build");
        self.job.look_again();
        build
            .suites
            .extend(self.builder.doctests(&build.built, self.edits.snapshot)?);
        Ok(&build.suites)
    }

    /// This job's build of a suite.
    fn own(&mut self, suite: &Suite) -> Result<Suite> {
        let find = |suites: &[Suite]| suites.iter().find(|own| own.name == suite.name).cloned();
        match self.current.as_ref().and_then(|build| find(&build.suites)) {
            Some(own) => Ok(own),
            None => find(self.add_doctests()?)
                .ok_or_else(|| fault!("{} is missing from a build", suite.name)),
        }
    }
}

impl Executor for Rebuilder<'_> {
    fn list(&mut self, suite: &Suite) -> Result<Vec<String>> {
        self.switch_to(None)?;
        let own = self.own(suite)?;
        self.job.list(&self.builder.sandbox, &own)
    }

    fn run(&mut self, invocation: Invocation) -> Result<Execution> {
        let mutant = match invocation.mode {
            Mode::Trial(id) => Some(id),
            Mode::Record | Mode::Control => None,
        };
        self.switch_to(mutant)?;
        let mut execution = match self.own(invocation.suite()) {
            // With the edit, a doctest does not compile, or compiles where it should not.
            Err(Error::BrokenProject(output)) => Execution {
                ending: Ending::Failed,
                output,
                time: Duration::ZERO,
                busy: Duration::ZERO,
                record: Record::default(),
                trace: Trace::of_nothing(),
                is_exposed: false,
                refused: Vec::new(),
                wrote: false,
            },
            own => self.job.run(&self.builder.sandbox, &own?, invocation)?,
        };
        execution.record.fired = mutant.is_some();
        Ok(execution)
    }

    fn holds_guards(&self, _: &Suite) -> bool {
        false
    }

    fn shares_files(&self) -> bool {
        false
    }

    fn prepare(&mut self, id: &MutantId) -> Result<Option<(Status, String)>> {
        if self
            .current
            .as_ref()
            .is_some_and(|build| build.mutant.as_ref() == Some(id))
        {
            return Ok(None);
        }
        let (edits, mutant) = (self.edits, self.mutant(id));
        if self.clock.is_none() {
            self.switch_to(None)?;
        }
        let (number, of) = (edits.begun.fetch_add(1, SeqCst) + 1, edits.subjects.len());
        edits
            .setup
            .site
            .observer
            .stage(Stage::Rebuilding { number, of, mutant });
        Ok(self.build(Some(id))?.err().map(|failure| match failure {
            Failure::TakesTooLong => (Status::Timeout, "Its build did not end.".into()),
            Failure::DoesNotCompile(errors) => (
                Status::CompileError,
                errors.lines().next().unwrap_or_default().into(),
            ),
        }))
    }
}
