//! Where tokens are, and what they say apart from their layout.

mod digest;
mod extent;
pub mod template;
mod trees;

pub use digest::Digest;
pub use extent::{end_of, start_of, Extent, Landmarks, Spans};
pub use trees::{flatten, names_in, regroup, respan, spell, walk};
