//! Numbers things that repeat, so that a file holds each only once.

use std::collections::HashMap;
use std::hash::Hash;

#[derive(Default)]
pub struct Table<T> {
    numbers: HashMap<T, usize>,
    /// In the order in which they were first met.
    pub items: Vec<T>,
}

impl<T: Copy + Eq + Hash> Table<T> {
    /// Its index in [`Self::items`].
    pub fn number(&mut self, item: T) -> usize {
        *self.numbers.entry(item).or_insert_with(|| {
            self.items.push(item);
            self.items.len() - 1
        })
    }
}
