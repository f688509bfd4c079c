//! The search itself, which runs inside the project's test binaries.
//!
//! The runner carries these files as text, and has the project's rustc compile them as a crate. So
//! they use only `std` and `mutagen-core`, and keep to the oldest Rust that a project may have.

pub mod holes;
pub mod literal;
mod machine;
pub mod observe;
mod polish;
pub mod protocol;
mod random;
mod refine;
mod run;
mod search;
mod sequence;
mod shrink;
mod vary;
mod watch;

/// The templates of one test module, as they were compiled.
#[derive(Default)]
pub struct Templates(run::Compiled);

impl Templates {
    pub fn add(&mut self, number: u64, code: fn()) {
        self.0.insert(number, code);
    }

    pub fn search(&self) {
        search::search(&self.0);
    }
}
