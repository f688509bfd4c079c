//! Lets a search for new tests take over the guards, and so try many mutants in one process.

use std::sync::OnceLock;

/// Once this is set, it directs every function that has not yet been entered.
pub static WATCHER: OnceLock<&'static dyn Watcher> = OnceLock::new();

/// It knows each mutant by a slot. The slots of one function's mutants are consecutive.
pub trait Watcher: Sync {
    /// Takes a function's ids, end to end. Gives its first slot, unless there is no room.
    fn register(&self, ids: &'static str) -> Option<usize>;

    /// As [`Function::enter`](crate::function::Function::enter), for the function with these slots.
    fn enter(&self, slots: std::ops::Range<usize>) -> u64;

    /// The mutant's guard was reached. Says whether it is to run.
    fn reach(&self, slot: usize) -> bool;

    /// Whether the mutant would have computed the same value, and from which operands, roughly.
    fn compare(&self, slot: usize, is_same: bool, operands: Option<(f64, f64)>);

    /// A thread has taken many steps. This may unwind, to end it.
    fn checkpoint(&self);
}
