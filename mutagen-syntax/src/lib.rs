//! The rewriting behind the `#[mutate]` attribute. Not a stable interface.
//!
//! `rewrite` takes an item through these passes, none of which needs a compiler:
//!
//! 1. [`functions`] finds the functions, the constants and the rules of macros.
//! 2. `macros` and `nodes` list the nodes of each, and `find` shows them to the [`operators`].
//! 3. `noise` drops the mutants that no test should be asked to detect, and `ids` names the rest.
//! 4. `plan` decides which are compiled in, and describes them in the terms of [`protocol`].
//! 5. `guards` writes them into the code.

pub mod protocol;

pub use macros::may_hold_logic;
pub use noise::{is_all_noise, HINTS};

pub mod attribute;
mod captures;
pub mod cfg;
mod edit;
mod facts;
mod find;
pub mod functions;
mod guards;
mod ids;
mod known;
mod macros;
mod mutation;
mod nodes;
mod noise;
pub mod operators;
mod overlap;
mod plan;
mod rewrite;
mod shape;
mod site;
mod skipping;
#[cfg(test)]
mod snapshots;
#[cfg(test)]
mod testing;
mod tokens;

pub use tokens::Digest;
