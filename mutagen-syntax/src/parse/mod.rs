//! The first stage: from an item to the nodes of each function in it.

pub mod functions;
pub mod macros;
pub mod nodes;
