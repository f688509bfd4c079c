//! One test, and what has been learnt about running it.

use super::executor::{Execution, Refusal};
use super::suite::{Kind, Suite};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::sync::Mutex;
use std::time::Duration;

pub struct Test<'a> {
    /// As reports give it.
    pub name: String,
    pub suite: &'a Suite,
    /// Its name to libtest. Without one, it is the whole suite.
    pub filter: Option<String>,
    profile: Mutex<Profile>,
    /// What was refused in a run that passed.
    tolerated: Mutex<HashSet<Refusal>>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Profile {
    pub needs: Needs,
    pub trust: Trust,
    /// It has failed in one process with other tests.
    pub needs_own_process: bool,
    /// What its clean run took.
    pub time: Duration,
    /// The part of that which any test of its binary takes.
    pub starting: Duration,
    /// The processor time and the steps in it.
    pub busy: Duration,
    pub steps: u64,
    pub clean_passes: u32,
    #[serde(skip)]
    pub kills: u32,
    /// A digest of its record.
    pub pattern: u64,
    /// It may use something that all jobs share, such as a port.
    pub is_exposed: bool,
    pub starts_programs: bool,
    /// It has been seen to reach other code from one run to the next.
    pub varies: bool,
}

impl Profile {
    pub fn own_time(&self) -> Duration {
        self.time.saturating_sub(self.starting)
    }
}

/// The conditions in which a test passes. The default is the strictest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Needs {
    /// Nothing else may run at the same time.
    pub is_alone: bool,
    pub is_uncapped: bool,
    /// Guards make stack frames larger, and its threads overflow the stack that cargo gives them.
    pub has_large_stack: bool,
}

impl Needs {
    pub fn with(self, other: Needs) -> Needs {
        Needs {
            is_alone: self.is_alone || other.is_alone,
            is_uncapped: self.is_uncapped || other.is_uncapped,
            has_large_stack: self.has_large_stack || other.has_large_stack,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Trust {
    #[default]
    Steady,
    /// It has failed with no mutant, seemingly only beside other jobs. Each of its failures is
    /// confirmed.
    Doubted,
    /// It judges nothing.
    Flaky,
}

impl<'a> Test<'a> {
    pub fn new(suite: &'a Suite, filter: Option<&str>) -> Self {
        Test {
            name: suite.name_of(filter),
            suite,
            filter: filter.map(String::from),
            profile: Mutex::default(),
            tolerated: Mutex::default(),
        }
    }

    pub fn profile(&self) -> Profile {
        *self.profile.lock().unwrap()
    }

    pub fn learn<T>(&self, change: impl FnOnce(&mut Profile) -> T) -> T {
        change(&mut self.profile.lock().unwrap())
    }

    pub fn trust(&self) -> Trust {
        self.profile().trust
    }

    pub fn is_flaky(&self) -> bool {
        self.trust() == Trust::Flaky
    }

    /// Whether it is all the tests of a libtest binary, run as cargo runs them.
    pub fn is_whole_binary(&self) -> bool {
        self.filter.is_none() && self.suite.kind == Kind::Libtest
    }

    pub fn tolerate(&self, refused: &[Refusal]) {
        self.tolerated
            .lock()
            .unwrap()
            .extend(refused.iter().cloned());
    }

    /// Tests with the same group can run in one process.
    pub fn group(&self) -> Option<(*const Suite, Needs)> {
        let Profile {
            needs,
            needs_own_process,
            trust,
            ..
        } = self.profile();
        let can_share = self.filter.is_some() && !needs_own_process && trust == Trust::Steady;
        can_share.then_some((std::ptr::from_ref(self.suite), needs))
    }
}

/// A refusal that may be why these tests failed: none of them is known to pass despite it.
pub fn refusal<'e>(tests: &[&Test], failure: &'e Execution) -> Option<&'e Refusal> {
    let is_tolerated = |path: &Refusal| {
        tests
            .iter()
            .any(|test| test.tolerated.lock().unwrap().contains(path))
    };
    failure.refused.iter().find(|path| !is_tolerated(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_says_which_suite_the_test_is_in() {
        let suite = Suite::example("src/lib.rs");
        let names = [Some("adds"), None].map(|filter| Test::new(&suite, filter).name);
        assert_eq!(names, ["adds (src/lib.rs)", "src/lib.rs"]);
    }

    #[test]
    fn its_own_time_leaves_out_starting_the_binary() {
        let [time, starting] = [5, 2].map(Duration::from_millis);
        let profile = Profile {
            time,
            starting,
            ..Profile::default()
        };
        assert_eq!(profile.own_time(), Duration::from_millis(3));
    }

    #[test]
    fn only_a_steady_test_with_a_name_can_share_a_process() {
        let suite = Suite::example("lib");
        let (named, whole) = (Test::new(&suite, Some("a")), Test::new(&suite, None));
        assert!(named.group().is_some() && whole.group().is_none());
        named.learn(|profile| profile.trust = Trust::Doubted);
        assert!(named.group().is_none());
    }

    #[test]
    fn a_command_is_not_a_whole_binary() {
        let command = Suite {
            kind: Kind::Whole,
            ..Suite::example("make check")
        };
        assert!(Test::new(&Suite::example("lib"), None).is_whole_binary());
        assert!(!Test::new(&command, None).is_whole_binary());
    }
}
