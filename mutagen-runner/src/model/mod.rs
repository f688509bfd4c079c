//! The values that the stages of a run pass to one another.

pub mod error;
pub mod event;
pub mod listing;
pub mod mutant;
pub mod piece;
pub mod source;
pub mod verdict;
pub mod weakness;
