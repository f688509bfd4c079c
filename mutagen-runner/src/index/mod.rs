//! What the workspace's source holds.

#[cfg(feature = "cli")]
pub mod fingerprint;
pub mod layout;
