//! Runs one program, and survives what it can.

use super::holes::Holes;
use super::machine::{self, Machine};
use super::protocol::{ATTEMPT_FILE, Assertion, Panic, Program, Wire};
use super::sequence::Parts;
use super::watch::{Mode, Runaway, Visit, Watch};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Seek, Write};
use std::panic;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// Code that counts no steps, or that waits, may take about this long.
const LONGEST_RUN: Duration = Duration::from_secs(2);
const MOST_LEAKED: usize = 128 << 20;

static RUNS: AtomicU64 = AtomicU64::new(0);
static LAST_PANIC: Mutex<Option<Panic>> = Mutex::new(None);

/// The templates as they were compiled, by number.
pub type Compiled = BTreeMap<u64, fn()>;

#[derive(Clone, PartialEq)]
pub enum Outcome {
    /// With the assertion that pins its value, if one can. A documented panic counts as a value.
    Returned(Option<Assertion>),
    Panicked(Panic),
    RanAway,
}

/// How many checkpoints a run may come to. The first may be a step away.
#[derive(Clone, Copy)]
pub enum Patience {
    Little = 2,
    /// For a mutant, on an input that takes the real code little.
    Much = 20,
    /// Before the real code is said to hang.
    Endless = 400,
}

pub struct Run {
    pub outcome: Outcome,
    /// With its input as the holes made it fit.
    pub program: Program,
    /// The index of the last call that it began.
    pub at: usize,
    /// Whether it read each hole.
    pub used: Vec<bool>,
    pub visits: Vec<Visit>,
}

impl Run {
    pub fn has_returned(&self) -> bool {
        matches!(self.outcome, Outcome::Returned(_))
    }

    pub fn assertion(&self) -> Option<&Assertion> {
        match &self.outcome {
            Outcome::Returned(assertion) => assertion.as_ref(),
            _ => None,
        }
    }
}

pub struct Runner<'a> {
    watch: &'static Watch,
    pub ids: Vec<String>,
    parts: &'a Parts<'a>,
    compiled: &'a Compiled,
    attempt: File,
    leaked: usize,
}

impl<'a> Runner<'a> {
    pub fn new(
        directory: &Path,
        ids: Vec<String>,
        parts: &'a Parts<'a>,
        compiled: &'a Compiled,
    ) -> std::io::Result<Self> {
        panic::set_hook(Box::new(note_panic));
        std::thread::spawn(end_when_stuck);
        Ok(Runner {
            watch: Watch::install(ids.iter().cloned()),
            ids,
            parts,
            compiled,
            attempt: File::create(directory.join(ATTEMPT_FILE))?,
            leaked: 0,
        })
    }

    /// Whether it is time for a new process.
    pub fn is_spent(&self) -> bool {
        self.leaked > MOST_LEAKED
    }

    /// Nothing pins a value that the real code would not give on another machine or day.
    pub fn run(&mut self, program: &Program, mode: Mode, patience: Patience) -> Run {
        let (mut run, has_consulted) = self.run_on(machine::USUAL, program, mode, patience);
        if has_consulted && run.assertion().is_some() && !matches!(mode, Mode::Mutant(_)) {
            let differs =
                |it| self.run_on(it, program, Mode::Real, patience).0.outcome != run.outcome;
            if machine::OTHERS.into_iter().any(differs) {
                run.outcome = Outcome::Returned(None);
            }
        }
        run
    }

    fn run_on(
        &mut self,
        on: Machine,
        program: &Program,
        mode: Mode,
        wait: Patience,
    ) -> (Run, bool) {
        self.announce(program, mode);
        RUNS.fetch_add(1, Relaxed);
        Holes::fill(program.input.clone());
        machine::show(on);
        self.watch.begin(mode, wait as u32);
        let mut at = 0;
        let result = panic::catch_unwind(panic::AssertUnwindSafe(|| {
            for (index, number) in program.calls.iter().enumerate() {
                at = index;
                // With a mutant, it is the mutant that is to blame.
                if index > 0 && !matches!(mode, Mode::Mutant(_)) {
                    self.overwrite(&format!("{index:02}"));
                }
                self.compiled[number]();
                Holes::pass(self.parts.0[number].kinds.len());
            }
        }));
        let visits = self.watch.end();
        let has_consulted = machine::show(machine::REAL);
        let filling = Holes::empty();
        self.leaked += filling.leaked;
        let outcome = match result {
            Ok(()) => Outcome::Returned(filling.assertion),
            Err(payload) if payload.is::<Runaway>() => Outcome::RanAway,
            Err(_) => {
                let panic = LAST_PANIC.lock().ok().and_then(|mut it| it.take());
                let panic = panic.unwrap_or_default();
                let is_documented = self.parts.0[&program.calls[at]].may_panic
                    && at + 1 == program.calls.len()
                    && filling.is_in_subject;
                match Assertion::of_panic(&panic.message).filter(|_| is_documented) {
                    Some(assertion) => Outcome::Returned(Some(assertion)),
                    None => Outcome::Panicked(panic),
                }
            }
        };
        let run = Run {
            outcome,
            program: Program {
                calls: program.calls.clone(),
                input: filling.input,
            },
            at,
            used: filling.used,
            visits,
        };
        (run, has_consulted)
    }

    /// Writes the fields of an `Attempt`.
    fn announce(&mut self, program: &Program, mode: Mode) {
        let mut line = String::with_capacity(256) + "00 ";
        program.put(&mut line);
        match mode {
            Mode::Mutant(target) => Some(self.ids[target].clone()).put(&mut line),
            Mode::Trace | Mode::Real => None::<String>.put(&mut line),
        }
        self.overwrite(&line);
    }

    fn overwrite(&mut self, start: &str) {
        _ = self.attempt.rewind();
        _ = self.attempt.write_all(start.as_bytes());
    }
}

fn note_panic(info: &panic::PanicHookInfo) {
    let text = info.payload().downcast_ref::<&str>().copied();
    let formatted = || info.payload().downcast_ref::<String>().map(String::as_str);
    if let (Ok(mut last), Some(place)) = (LAST_PANIC.lock(), info.location()) {
        *last = Some(Panic {
            file: place.file().to_owned(),
            line: place.line().into(),
            message: text.or_else(formatted).unwrap_or_default().to_owned(),
        });
    }
}

fn end_when_stuck() {
    loop {
        let before = RUNS.load(Relaxed);
        std::thread::sleep(LONGEST_RUN);
        if RUNS.load(Relaxed) == before {
            std::process::exit(1);
        }
    }
}
