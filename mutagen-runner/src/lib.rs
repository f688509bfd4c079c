//! The engine.

mod accepted;
mod error;
mod files;
mod mutant;
mod report;
mod source;
mod verdict;

#[cfg(feature = "cli")]
mod select;
