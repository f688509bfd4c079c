//! Ends a hang in milliseconds, by counting function entries and loop turns.

use crate::protocol::{Event, STEPS_PER_EVENT};
use crate::session::Session;
use crate::watcher::WATCHER;
use std::cell::Cell;
use std::ops::RangeInclusive;
use std::thread::LocalKey;
use std::time::Duration;

/// A mutant that took a shortcut away is often slow but right. Loops get this many times the budget,
/// unless the mutant fires on every turn or they are bare `loop`s.
const PATIENCE_WITH_LOOPS: u64 = 20;
/// Endless recursion ends itself, so calls with few turns need a budget only for loops that count none.
const PATIENCE_WITH_CALLS: u64 = 200;
/// A loop fires its mutant at a few depths of the stack, and a recursion at many.
const DEPTHS_OF_A_LOOP: RangeInclusive<u32> = 1..=5;

thread_local! {
    static CALLS: Cell<u64> = const { Cell::new(0) };
    static TURNS: Cell<u64> = const { Cell::new(0) };
    /// A bit for each depth of the stack at which the mutant fired, or a bare `loop` turned, since the last checkpoint.
    static DEPTHS: Cell<u64> = const { Cell::new(0) };
    static HAS_PAUSED: Cell<bool> = const { Cell::new(false) };
}

/// Counts a turn of a loop.
#[inline(never)]
pub fn step() {
    count(&TURNS);
}

/// Counts a turn of a `loop`, which has no condition of its own to end it.
#[inline(never)]
pub fn spin() {
    note_depth();
    count(&TURNS);
}

/// Counts a call of a function.
#[inline(always)]
pub fn count_step() {
    count(&CALLS);
}

#[inline(always)]
fn count(counter: &'static LocalKey<Cell<u64>>) {
    let steps = counter.get() + 1;
    counter.set(steps);
    if steps & (STEPS_PER_EVENT - 1) == 0 {
        checkpoint();
    }
}

pub fn note_depth() {
    let here = 0u8;
    let depth = (&raw const here).addr() / 16;
    DEPTHS.set(DEPTHS.get() | 1 << (depth % 61));
}

#[cold]
fn checkpoint() {
    if let Some(watcher) = WATCHER.get() {
        return watcher.checkpoint();
    }
    let Some(session) = Session::get() else {
        return;
    };
    session.log(Event::Steps);
    let Some(budget) = session.budget else { return };
    let is_looping = DEPTHS_OF_A_LOOP.contains(&DEPTHS.take().count_ones());
    let (calls, turns) = (CALLS.get(), TURNS.get());
    let steps = match is_looping {
        true => calls + turns,
        false if turns > budget => (calls + turns) / PATIENCE_WITH_LOOPS,
        false => calls / PATIENCE_WITH_CALLS,
    };
    if steps <= budget {
        return;
    }
    if HAS_PAUSED.replace(true) {
        session.log(Event::Runaway);
        std::process::abort();
    }
    // This may be a spin that waits for another thread, which a busy machine has not run yet.
    std::thread::sleep(Duration::from_millis(5));
}
