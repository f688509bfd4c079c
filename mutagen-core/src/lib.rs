//! Mutation testing for stable Rust.
//!
//! Coverage says that a line ran. Mutation testing says whether any test would notice if it were wrong.
//! [`#[mutate]`](mutate) compiles small faults, *mutants*, into the marked code, each behind a guard:
//!
//! ```
//! #[mutagen::mutate]
//! fn free_shipping(total: u32) -> bool {
//!     total >= 100
//! }
//!
//! assert!(free_shipping(100));
//! ```
//!
//! `cargo mutagen`, or the harness of `mutagen-runner` inside `cargo test`, activates each in turn and shows those
//! that no test detects. `MUTAGEN_MUTANT=<id> cargo test` activates one by hand. Outside test builds the marked item
//! is left exactly as written.

mod budget;
mod default;
mod entry;
mod flags;
mod function;
mod log;
mod primitive;
mod protocol;
mod recording;
mod result;
mod session;
mod watcher;

pub use mutagen_macros::mutate;

/// For generated code and the runner. Not a stable interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::budget::{spin, step};
    pub use crate::default::{Defaulted, NO_DEFAULT};
    pub use crate::entry::enter;
    pub use crate::function::{Function, Witness};
    pub use crate::primitive::{assign, compute};
    pub use crate::protocol::*;
    pub use crate::result::Returns;
    pub use crate::watcher::{WATCHER, Watcher};
    pub use core::panic;
    pub use inventory::submit;
    pub use mutagen_macros::{announce, features, instrument, overlay};
}
