//! Whether to optimise the macro. That makes the runtime's build three times as long, and halves
//! what the macro adds to each build of a project, so it waits until there have been enough of those.

use std::path::Path;

/// By about this many mutants, the quick macro has lost as much time as optimising takes.
const ENOUGH_MUTANTS: usize = 30_000;
/// The file in the cache that counts the mutants of all runs.
const TALLY: &str = "mutants-built";

#[derive(Clone, Copy, Debug, Hash, PartialEq)]
pub enum Grade {
    Quick,
    Optimised,
}

impl Grade {
    pub fn due(cache: &Path) -> Grade {
        if tally(cache) < ENOUGH_MUTANTS {
            Grade::Quick
        } else {
            Grade::Optimised
        }
    }

    pub fn opt_level(self) -> u8 {
        match self {
            Grade::Quick => 0,
            Grade::Optimised => 1,
        }
    }
}

/// A count that is lost only puts the optimised build off.
pub fn count(cache: &Path, mutants: usize) {
    if Grade::due(cache) == Grade::Quick {
        _ = crate::system::files::write_atomically(
            &cache.join(TALLY),
            (tally(cache) + mutants).to_string(),
        );
    }
}

fn tally(cache: &Path) -> usize {
    let text = std::fs::read_to_string(cache.join(TALLY)).unwrap_or_default();
    text.trim().parse().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_macro_is_optimised_once_runs_have_had_enough_mutants() {
        let cache = tempfile::tempdir().unwrap();
        count(cache.path(), ENOUGH_MUTANTS - 1);
        assert_eq!(Grade::due(cache.path()), Grade::Quick);
        count(cache.path(), 1);
        assert_eq!(Grade::due(cache.path()), Grade::Optimised);
    }
}
