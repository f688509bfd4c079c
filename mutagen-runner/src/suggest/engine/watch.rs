//! Directs the guards: it switches the active mutant, and with none active, traces the run.
//!
//! The code may use threads, so all is atomic. A race loses only a little guidance.

use mutagen::__private::{ID_LENGTH, WATCHER, Watcher};
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};

const MOST_SLOTS: usize = 1 << 17;
/// In place of an active slot: trace the real code.
const TRACING: usize = usize::MAX;
/// In place of an active slot: run the real code at full speed.
const IDLE: usize = usize::MAX - 1;

/// What a run that has taken too many steps unwinds with.
pub struct Runaway;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Trace,
    Real,
    /// With its index among the targets.
    Mutant(usize),
}

#[derive(Default)]
struct Slot {
    reached: AtomicU32,
    same: AtomicU32,
    /// The bits of the nearest operands, as `f64`.
    nearest: [AtomicU64; 2],
    has_operands: AtomicU32,
    /// One more than its index among the targets, or 0.
    target: AtomicUsize,
}

/// What a traced run did at one mutant's guard.
pub struct Visit {
    pub slot: usize,
    pub target: Option<usize>,
    pub times: u32,
    /// Whether the mutant might have computed another value.
    pub is_infected: bool,
    pub operands: Option<(f64, f64)>,
}

pub struct Watch {
    slots: Vec<Slot>,
    registered: Mutex<usize>,
    /// The slots that this run has reached.
    visited: Vec<AtomicUsize>,
    visits: AtomicUsize,
    /// Each target's id, and its slot once its function has been entered.
    targets: Vec<(String, AtomicUsize)>,
    active: AtomicUsize,
    checkpoints_left: AtomicU32,
}

impl Watch {
    pub fn install(targets: impl Iterator<Item = String>) -> &'static Watch {
        let watch = Box::leak(Box::new(Watch {
            slots: (0..MOST_SLOTS).map(|_| Slot::default()).collect(),
            registered: Mutex::new(0),
            visited: (0..MOST_SLOTS).map(|_| AtomicUsize::new(0)).collect(),
            visits: AtomicUsize::new(0),
            targets: targets.map(|id| (id, AtomicUsize::new(IDLE))).collect(),
            active: AtomicUsize::new(IDLE),
            checkpoints_left: AtomicU32::new(u32::MAX),
        }));
        _ = WATCHER.set(watch);
        watch
    }

    /// The run unwinds at its last checkpoint.
    pub fn begin(&self, mode: Mode, checkpoints: u32) {
        self.checkpoints_left.store(checkpoints, Relaxed);
        let active = match mode {
            Mode::Trace => TRACING,
            Mode::Real => IDLE,
            Mode::Mutant(target) => self.targets[target].1.load(Relaxed),
        };
        self.active.store(active, Relaxed);
    }

    /// Gives the trace, and clears it.
    pub fn end(&self) -> Vec<Visit> {
        self.begin(Mode::Real, u32::MAX);
        let count = self.visits.swap(0, Relaxed).min(MOST_SLOTS);
        let take = |counter: &AtomicU32| {
            let value = counter.load(Relaxed);
            counter.store(0, Relaxed);
            value
        };
        let visit = |index: &AtomicUsize| {
            let index = index.load(Relaxed);
            let slot = &self.slots[index];
            let times = take(&slot.reached);
            Visit {
                slot: index,
                target: slot.target.load(Relaxed).checked_sub(1),
                times,
                is_infected: take(&slot.same) != times,
                operands: (take(&slot.has_operands) != 0).then(|| slot.operands()),
            }
        };
        self.visited[..count].iter().map(visit).collect()
    }
}

impl Slot {
    fn operands(&self) -> (f64, f64) {
        let [left, right] = &self.nearest;
        let read = |bits: &AtomicU64| f64::from_bits(bits.load(Relaxed));
        (read(left), read(right))
    }
}

/// Adds one with no lock on the bus, and gives the value before.
fn count(counter: &AtomicU32) -> u32 {
    let before = counter.load(Relaxed);
    counter.store(before.saturating_add(1), Relaxed);
    before
}

impl Watcher for Watch {
    fn register(&self, ids: &'static str) -> Option<usize> {
        let mut registered = self.registered.lock().ok()?;
        let first = *registered;
        let slots = self.slots.get(first..first + ids.len() / ID_LENGTH)?;
        *registered += slots.len();
        for (offset, id) in ids.as_bytes().chunks(ID_LENGTH).enumerate() {
            let mut targets = self.targets.iter();
            if let Some(target) = targets.position(|(wanted, _)| wanted.as_bytes() == id) {
                slots[offset].target.store(target + 1, Relaxed);
                self.targets[target].1.store(first + offset, Relaxed);
            }
        }
        Some(first)
    }

    fn enter(&self, slots: Range<usize>) -> u64 {
        match self.active.load(Relaxed) {
            TRACING => u64::MAX,
            active if slots.contains(&active) => 1 << ((active - slots.start) % 64),
            _ => 0,
        }
    }

    fn reach(&self, slot: usize) -> bool {
        let active = self.active.load(Relaxed);
        if active == TRACING && count(&self.slots[slot].reached) == 0 {
            let next = self.visited.get(self.visits.fetch_add(1, Relaxed));
            next.inspect(|next| next.store(slot, Relaxed));
        }
        active == slot
    }

    fn compare(&self, slot: usize, is_same: bool, operands: Option<(f64, f64)>) {
        if self.active.load(Relaxed) != TRACING {
            return;
        }
        let slot = &self.slots[slot];
        if is_same {
            count(&slot.same);
        }
        let Some((left, right)) = operands else {
            return;
        };
        let (old_left, old_right) = slot.operands();
        if count(&slot.has_operands) == 0 || (left - right).abs() < (old_left - old_right).abs() {
            slot.nearest[0].store(left.to_bits(), Relaxed);
            slot.nearest[1].store(right.to_bits(), Relaxed);
        }
    }

    fn checkpoint(&self) {
        let left = self.checkpoints_left.load(Relaxed).saturating_sub(1);
        self.checkpoints_left.store(left, Relaxed);
        if left == 0 && !std::thread::panicking() {
            std::panic::resume_unwind(Box::new(Runaway));
        }
    }
}
