//! Ends a hang in milliseconds, by counting function entries and loop turns.

use crate::protocol::{Event, STEPS_PER_EVENT};
use crate::session::Session;
use crate::watcher::WATCHER;
use std::cell::Cell;
use std::ops::RangeInclusive;
use std::time::Duration;

/// A mutant that took a shortcut away, or that fires all through a recursion, is often slow but right. It gets this
/// many times the budget of one that fires on every turn of a loop, or that is caught in a bare `loop`.
const PATIENCE: u64 = 20;
/// A loop fires its mutant at a few depths of the stack, and a recursion at many.
const DEPTHS_OF_A_LOOP: RangeInclusive<u32> = 1..=5;

thread_local! {
    static STEPS: Cell<u64> = const { Cell::new(0) };
    /// A bit for each depth of the stack at which the mutant fired, or a bare `loop` turned, since the last checkpoint.
    static DEPTHS: Cell<u64> = const { Cell::new(0) };
    static HAS_PAUSED: Cell<bool> = const { Cell::new(false) };
}

/// Counts one step of this thread.
#[inline(never)]
pub fn step() {
    count_step();
}

/// Counts a turn of a `loop`, which has no condition of its own to end it.
#[inline(never)]
pub fn spin() {
    note_depth();
    count_step();
}

#[inline(always)]
pub fn count_step() {
    let steps = STEPS.get() + 1;
    STEPS.set(steps);
    if steps & (STEPS_PER_EVENT - 1) == 0 {
        checkpoint(steps);
    }
}

pub fn note_depth() {
    let here = 0u8;
    let depth = (&raw const here).addr() / 16;
    DEPTHS.set(DEPTHS.get() | 1 << (depth % 61));
}

#[cold]
fn checkpoint(steps: u64) {
    if let Some(watcher) = WATCHER.get() {
        return watcher.checkpoint();
    }
    let Some(session) = Session::get() else {
        return;
    };
    session.log(Event::Steps);
    let Some(budget) = session.budget else { return };
    let is_looping = DEPTHS_OF_A_LOOP.contains(&DEPTHS.take().count_ones());
    if steps
        <= if is_looping {
            budget
        } else {
            budget.saturating_mul(PATIENCE)
        }
    {
        return;
    }
    if HAS_PAUSED.replace(true) {
        session.log(Event::Runaway);
        std::process::abort();
    }
    // This may be a spin that waits for another thread, which a busy machine has not run yet.
    std::thread::sleep(Duration::from_millis(5));
}
