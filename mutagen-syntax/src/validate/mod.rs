//! The second stage: from nodes to the mutants that are worth judging, each with its id.

pub mod find;
pub mod ids;
pub mod noise;
