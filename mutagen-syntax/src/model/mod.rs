//! What the stages share: a node of code, what is known of it without types, and an edit to it.

pub mod cfg;
pub mod edit;
pub mod facts;
pub mod known;
pub mod mutation;
pub mod operator;
pub mod overlap;
pub mod shape;
pub mod site;
pub mod skipping;
