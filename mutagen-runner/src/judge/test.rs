//! One test, and what has been learnt about running it.

use super::suite::Suite;
use std::sync::Mutex;
use std::time::Duration;

pub struct Test<'a> {
    /// As reports give it.
    pub name: String,
    pub suite: &'a Suite,
    /// Its name to libtest. Without one, it is the whole suite.
    pub filter: Option<String>,
    habits: Mutex<Habits>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Habits {
    pub arrangement: Arrangement,
    pub trust: Trust,
    /// It has failed in one process with other tests.
    pub needs_own_process: bool,
    /// What its clean run took.
    pub time: Duration,
    /// The part of that which any test of its binary takes.
    pub starting: Duration,
    pub steps: u64,
    pub clean_passes: u32,
    pub kills: u32,
}

impl Habits {
    pub fn own_time(&self) -> Duration {
        self.time.saturating_sub(self.starting)
    }
}

/// The conditions that a test needs in order to pass. The default is the strictest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Arrangement {
    /// Nothing else may run at the same time.
    pub is_alone: bool,
    pub is_uncapped: bool,
    pub is_unconfined: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub enum Trust {
    #[default]
    Steady,
    /// It has failed with no mutant, seemingly only beside other jobs. Each of its failures is confirmed.
    Doubted,
    /// It judges nothing.
    Flaky,
}

impl<'a> Test<'a> {
    pub fn new(suite: &'a Suite, filter: Option<&str>) -> Self {
        let name = filter.map_or(suite.name.clone(), |filter| {
            format!("{filter} ({})", suite.name)
        });
        Test {
            name,
            suite,
            filter: filter.map(String::from),
            habits: Mutex::default(),
        }
    }

    pub fn habits(&self) -> Habits {
        *self.habits.lock().unwrap()
    }

    pub fn learn<T>(&self, change: impl FnOnce(&mut Habits) -> T) -> T {
        change(&mut self.habits.lock().unwrap())
    }

    /// Tests with the same group can run in one process.
    pub fn group(&self) -> Option<(*const Suite, Arrangement)> {
        let Habits {
            arrangement,
            needs_own_process,
            trust,
            ..
        } = self.habits();
        let can_share = self.filter.is_some() && !needs_own_process && trust == Trust::Steady;
        can_share.then_some((std::ptr::from_ref(self.suite), arrangement))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_says_which_suite_the_test_is_in() {
        let suite = Suite {
            name: "src/lib.rs".into(),
            launch: Default::default(),
            kind: super::super::suite::Kind::Libtest,
        };
        assert_eq!(
            [Some("adds"), None].map(|filter| Test::new(&suite, filter).name),
            ["adds (src/lib.rs)", "src/lib.rs"]
        );
    }

    #[test]
    fn its_own_time_leaves_out_starting_the_binary() {
        let [time, starting] = [5, 2].map(Duration::from_millis);
        assert_eq!(
            Habits {
                time,
                starting,
                ..Habits::default()
            }
            .own_time(),
            Duration::from_millis(3)
        );
    }
}
