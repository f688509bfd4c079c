//! Mutation testing for stable Rust: the `cargo mutagen` command, and a [`harness!`] that runs inside `cargo test`.
//!
//! For the harness, turn the default features off, since they are only the command's:
//!
//! ```toml
//! [dev-dependencies]
//! mutagen-core = "0.1"
//! mutagen-runner = { version = "0.1", default-features = false }
//! ```

// The harness uses only a part of the engine. With the command, dead code is still found.
#![cfg_attr(not(feature = "cli"), allow(dead_code))]

mod accepted;
mod digest;
mod env;
mod error;
mod event;
mod files;
mod harness;
mod judge;
mod layout;
mod listing;
mod mutant;
mod process;
mod report;
mod sandbox;
mod source;
mod verdict;
mod wording;

#[cfg(feature = "cli")]
mod build;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod config;
#[cfg(feature = "cli")]
mod fingerprint;
#[cfg(feature = "cli")]
mod pipeline;
#[cfg(feature = "cli")]
mod role;
#[cfg(feature = "cli")]
mod select;
#[cfg(feature = "cli")]
mod spelling;
#[cfg(feature = "cli")]
mod store;

/// Adds a test that judges the crate's marked code with the other tests of the same test binary.
///
/// The test, `mutagen_harness`, activates each mutant in a child process, and fails with the diffs of those that no
/// test detects. With `min_score`, it fails only below that percentage. It also fails if nothing is marked. Under
/// `cargo mutagen`, or with a mutant active, it does nothing.
///
/// ```
/// #[cfg_attr(test, mutagen::mutate)]
/// fn is_adult(age: u32) -> bool {
///     age >= 18
/// }
///
/// // In the crate's test module:
/// mutagen_runner::harness!(min_score = 90);
///
/// #[test]
/// fn adults_are_eighteen_or_more() {
///     assert!(is_adult(18) && !is_adult(17));
/// }
/// # assert!(is_adult(18));
/// ```
#[expect(clippy::test_attr_in_doctest, reason = "the example is about tests")]
#[macro_export]
macro_rules! harness {
    ($(min_score = $score:expr $(,)?)?) => {
        #[test]
        fn mutagen_harness() {
            let min_score = ::core::option::Option::None $(.or(::core::option::Option::Some(f64::from($score))))?;
            $crate::__private::Harness { module: module_path!(), file: file!(), package: env!("CARGO_MANIFEST_DIR"), min_score }.run();
        }
    };
}

/// For [`harness!`] and the command's `main`. Not a stable interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::harness::Harness;
    #[cfg(feature = "cli")]
    pub use crate::role::main;
}
