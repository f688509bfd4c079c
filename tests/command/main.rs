//! `cargo mutagen` as its users meet it, one module for each topic.

mod accepting;
mod catalogue;
mod changed_lines;
mod choosing;
mod compile_time;
mod exit_codes;
mod layouts;
mod left_alone;
mod macros;
mod released;
mod reports;
mod reuse;
mod reviewing;
mod second_run;
mod shards;
mod suggesting;
mod support;
mod terminal;
mod trying;
mod weak_tests;
