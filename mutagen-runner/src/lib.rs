//! Mutation testing for stable Rust: the `cargo mutagen` command, and a [`harness!`] that runs
//! inside `cargo test`.
//!
//! The default features are the command, which `harness!(full)` needs too. For the light
//! `harness!()`, turn them off:
//!
//! ```toml
//! [dev-dependencies]
//! mutagen-core = "0.1"
//! mutagen-runner = { version = "0.1", default-features = false }
//! ```

// The light harness uses only a part of the engine. With the command, dead code is still found.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod accepted;
mod harness;
mod index;
mod judge;
mod model;
mod report;
mod sandbox;
mod system;
mod wording;

#[cfg(feature = "cli")]
mod build;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod config;
#[cfg(feature = "cli")]
mod edits;
#[cfg(feature = "cli")]
mod evidence;
#[cfg(feature = "cli")]
mod pipeline;
#[cfg(feature = "cli")]
mod select;
#[cfg(feature = "cli")]
mod suggest;
#[cfg(feature = "cli")]
mod weakening;

/// Adds the test `mutagen_harness`, which fails with the diffs of the mutants that no test detects.
///
/// | Form | Judges |
/// |---|---|
/// | `harness!()` | the marked code's mutants in this test binary, by its other tests |
/// | `harness!(full)` | as `cargo mutagen` does, with a build of its own and every test of the package |
///
/// With `min_score = 90` as a further argument, it fails only below that percentage. It also fails
/// if nothing is marked. Under `cargo mutagen`, or with a mutant active, it does nothing.
///
/// Put `harness!(full)` alone in a file such as `tests/mutagen.rs`. The crate that holds it links
/// `serde_json`, with which rustc can no longer infer the types in some assertions.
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
    (full $(, $(min_score = $score:expr $(,)?)?)?) => {
        #[test]
        fn mutagen_harness() {
            $crate::__run_full!($crate::__harness!($($($score)?)?));
        }
    };
    ($(min_score = $score:expr $(,)?)?) => {
        #[test]
        fn mutagen_harness() {
            $crate::__harness!($($score)?).run();
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __harness {
    ($($score:expr)?) => {
        $crate::__private::Harness {
            module: module_path!(),
            file: file!(),
            package: env!("CARGO_MANIFEST_DIR"),
            min_score: ::core::option::Option::None
                $(.or(::core::option::Option::Some(f64::from($score))))?,
        }
    };
}

#[cfg(feature = "cli")]
#[doc(hidden)]
#[macro_export]
macro_rules! __run_full {
    ($harness:expr) => {
        $harness.run_full(&$crate::__private::features!())
    };
}

#[cfg(not(feature = "cli"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __run_full {
    ($harness:expr) => {
        compile_error!(
            "`harness!(full)` needs the default features of mutagen-runner: remove \
             `default-features = false` from Cargo.toml"
        )
    };
}

/// For [`harness!`] and the command's `main`. Not a stable interface.
#[doc(hidden)]
pub mod __private {
    #[cfg(feature = "cli")]
    pub use crate::cli::role::main;
    pub use crate::harness::Harness;
    pub use mutagen::__private::features;
}
