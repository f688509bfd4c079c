//! `#[mutate]` and the harness, as a user meets them: in real crates, under plain `cargo test` and the command.

mod activation;
mod attribute;
mod full_harness;
mod hard_rust;
mod harness;
mod kinds_of_crate;
mod property;
mod support;
