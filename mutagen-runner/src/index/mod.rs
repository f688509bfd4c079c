//! What the workspace's source holds. A file is read once, and is lexed once, when something first
//! needs its tokens. The other stages' knowledge of the source is a view of this.

#[cfg(feature = "cli")]
mod files;
#[cfg(feature = "cli")]
pub mod fingerprint;
pub mod layout;
#[cfg(feature = "cli")]
mod limits;
#[cfg(feature = "cli")]
pub mod modules;
#[cfg(feature = "cli")]
pub mod test_code;
#[cfg(feature = "cli")]
pub mod test_places;
pub mod tokens;

#[cfg(feature = "cli")]
pub use files::{Index, SourceFile, parse_items};
#[cfg(feature = "cli")]
pub use limits::on_deep_stack;
