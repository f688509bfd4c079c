//! Files, processes and variables, as every stage uses them.

pub mod digest;
pub mod env;
pub mod files;
pub mod parallel;
pub mod process;
