//! Everything that passes between the runner and the macro.
//!
//! The runner writes a [`Request`] into each attribute that it adds, and names a file of
//! [`Instructions`] in a variable. The macro answers with [`Record`]s: on rustc's output, or under
//! plain `cargo test` in the binary's registry.

pub(crate) mod effect;
mod encoding;
mod instructions;
mod listing;

pub use effect::{effect_of, Effect};
pub use encoding::{decode, encode};
pub use instructions::*;
pub use listing::*;

#[cfg(test)]
mod tests;
