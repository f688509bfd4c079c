//! The rewriting behind the `#[mutate]` attribute. Not a stable interface.
//!
//! `rewrite` takes an item through three stages, none of which needs a compiler. Each part below
//! imports only those above it.
//!
//! | Part | Job |
//! |---|---|
//! | [`protocol`], `tokens` | What passes between the macro and the runner, and where tokens are. |
//! | `model` | What the stages share: a node of code, what is known of it, and an edit to it. |
//! | [`operators`] | The catalogue. Each offers its edits to one node. |
//! | `parse` | Finds the functions in an item, opens their macro calls and lists their nodes. |
//! | `validate` | Shows the nodes to the operators, drops the noise and names the rest. |
//! | `expand` | Decides which mutants are compiled in, and writes their guards. |
//! | `rewrite`, [`attribute`] | Join the stages, and speak to the compiler. |

pub mod attribute;
mod expand;
mod model;
pub mod operators;
mod parse;
pub mod protocol;
mod rewrite;
#[cfg(test)]
mod snapshots;
#[cfg(test)]
mod testing;
mod tokens;
mod validate;

pub use model::cfg;
pub use parse::functions;
pub use parse::macros::may_hold_logic;
pub use tokens::Digest;
pub use validate::noise::{is_all_noise, HINTS};
