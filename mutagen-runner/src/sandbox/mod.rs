//! Keeps mutants from doing harm: a copy of the workspace to run in, and wardens that bound and end processes.

pub mod os;
pub mod tree;
pub mod warden;
pub mod wardens;
