//! Runs one template on one input, and survives what it can.

use super::holes::Holes;
use super::protocol::{ATTEMPT_FILE, Assertion, Input, Panic, Wire};
use super::watch::{Mode, Runaway, Visit, Watch};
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

/// A template as it was compiled, with its number.
pub type Compiled = (u64, fn());

#[derive(Clone, PartialEq)]
pub enum Outcome {
    /// With the assertion that pins its value, if one can.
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
    /// As the holes made it fit.
    pub input: Input,
    pub used: u64,
    pub visits: Vec<Visit>,
}

impl Run {
    pub fn has_returned(&self) -> bool {
        matches!(self.outcome, Outcome::Returned(_))
    }
}

pub struct Runner {
    watch: &'static Watch,
    pub ids: Vec<String>,
    attempt: File,
    leaked: usize,
}

impl Runner {
    pub fn new(directory: &Path, ids: Vec<String>) -> std::io::Result<Runner> {
        panic::set_hook(Box::new(note_panic));
        std::thread::spawn(end_when_stuck);
        Ok(Runner {
            watch: Watch::install(ids.iter().cloned()),
            ids,
            attempt: File::create(directory.join(ATTEMPT_FILE))?,
            leaked: 0,
        })
    }

    /// Whether it is time for a new process.
    pub fn is_spent(&self) -> bool {
        self.leaked > MOST_LEAKED
    }

    pub fn run(&mut self, code: Compiled, input: &Input, mode: Mode, patience: Patience) -> Run {
        self.announce(code.0, input, mode);
        RUNS.fetch_add(1, Relaxed);
        let holes = Holes::make_current(input.clone());
        self.watch.begin(mode, patience as u32);
        let result = panic::catch_unwind(code.1);
        let visits = self.watch.end();
        self.leaked += holes.leaked.get();
        let last_panic = || LAST_PANIC.lock().ok()?.take();
        Run {
            outcome: match result {
                Ok(()) => Outcome::Returned(holes.assertion.take()),
                Err(payload) if payload.is::<Runaway>() => Outcome::RanAway,
                Err(_) => Outcome::Panicked(last_panic().unwrap_or_default()),
            },
            input: holes.input.take(),
            used: holes.used.get(),
            visits,
        }
    }

    /// Writes the fields of an `Attempt`.
    fn announce(&mut self, template: u64, input: &Input, mode: Mode) {
        let mut line = String::with_capacity(256);
        template.put(&mut line);
        input.put(&mut line);
        match mode {
            Mode::Mutant(target) => Some(self.ids[target].clone()).put(&mut line),
            Mode::Trace | Mode::Real => None::<String>.put(&mut line),
        }
        _ = self.attempt.rewind();
        _ = self.attempt.write_all(line.as_bytes());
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
