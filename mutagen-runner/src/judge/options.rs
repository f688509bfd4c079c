//! How the user wants tests run.

use super::suite::TestArguments;
use std::time::Duration;

#[derive(Clone, Debug, Hash)]
pub struct Options {
    pub jobs: usize,
    /// What a trial may take on top of a multiple of its clean run.
    pub timeout: Duration,
    /// The same, in steps.
    pub step_budget: Option<u64>,
    pub memory_cap: Option<u64>,
    /// Tests whose names contain one of these run alone.
    pub serial: Vec<String>,
    pub arguments: TestArguments,
    /// Every test binary runs whole for every mutant.
    pub exhaustive: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            jobs: std::thread::available_parallelism().map_or(1, usize::from),
            timeout: Duration::from_secs(4),
            step_budget: Some(3_000_000),
            memory_cap: Some(2 << 30),
            serial: Vec::new(),
            arguments: TestArguments::default(),
            exhaustive: false,
        }
    }
}
