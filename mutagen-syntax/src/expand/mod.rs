//! The last stage: from mutants to the code that switches them on, and the records that describe them.

pub mod announce;
mod captures;
pub mod guards;
pub mod plan;
