//! The programs that hold tests, and how to speak to libtest.

use crate::system::process::Launch;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

/// A test binary, a doctest or a command.
#[derive(Clone, Debug)]
pub struct Suite {
    /// Its source file, or what else tells it from the others.
    pub name: String,
    pub launch: Launch,
    pub kind: Kind,
    /// The binary that `launch` leads to. A command has none.
    pub program: Option<PathBuf>,
    /// The mutated files that its package depends on, if that is known.
    pub files: Option<Arc<BTreeSet<String>>>,
    pub origin: Origin,
}

/// What a suite was compiled from. A crate is known by the name of the file that rustc made of it.
#[derive(Clone, Debug)]
pub enum Origin {
    Crate(String),
    Doctests {
        name: String,
        library: String,
        /// The other files of the workspace that rustdoc may have read.
        files: Arc<BTreeSet<String>>,
    },
    Unknown,
}

impl Origin {
    pub fn stem(&self) -> Option<&str> {
        match self {
            Origin::Crate(stem) | Origin::Doctests { library: stem, .. } => Some(stem),
            Origin::Unknown => None,
        }
    }
}

impl Suite {
    pub fn may_reach(&self, file: &str) -> bool {
        self.files.as_ref().is_none_or(|files| files.contains(file))
    }

    /// The name that reports give one of its tests, or all of it.
    pub fn name_of(&self, filter: Option<&str>) -> String {
        filter.map_or(self.name.clone(), |filter| {
            format!("{filter} ({})", self.name)
        })
    }

    #[cfg(test)]
    pub fn example(name: &str) -> Suite {
        Suite {
            name: name.into(),
            launch: Launch::new("runner", "."),
            kind: Kind::Libtest,
            program: None,
            files: None,
            origin: Origin::Unknown,
        }
    }
}

/// The suite of the test that reports give this name, and the test's name to libtest.
pub fn find<'a>(suites: &'a [Suite], name: &'a str) -> Option<(&'a Suite, Option<&'a str>)> {
    suites.iter().find_map(
        |suite| match name.strip_suffix(&format!(" ({})", suite.name)) {
            Some(filter) => Some((suite, Some(filter))),
            None => (suite.name == name).then_some((suite, None)),
        },
    )
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Its tests can be listed, and run by name.
    Libtest,
    /// One test, which passes by exiting with 0.
    Whole,
    /// One test, which passes by failing: a `should_panic` doctest.
    MustFail,
}

/// The arguments after `--`, sorted by what they do to libtest.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct TestArguments {
    /// For listing tests, and for running a whole suite. Beside a test's name, a filter would choose too many.
    pub filters: Vec<String>,
    /// Passed on every time.
    pub options: Vec<String>,
}

impl TestArguments {
    pub fn sort(arguments: &[String]) -> TestArguments {
        let mut sorted = TestArguments::default();
        let mut arguments = arguments.iter().cloned();
        while let Some(argument) = arguments.next() {
            let name = argument.split('=').next().unwrap_or_default().to_owned();
            let takes_value = [
                "--skip",
                "--test-threads",
                "--format",
                "--color",
                "--logfile",
                "--shuffle-seed",
                "-Z",
            ];
            let value = takes_value
                .contains(&argument.as_str())
                .then(|| arguments.next())
                .flatten();
            let kind = match name.as_str() {
                // The runner reads the output, and so decides its form.
                "--format" | "--color" | "--logfile" | "-q" | "--quiet" => continue,
                "--skip" | "--exact" | "--test-threads" => &mut sorted.filters,
                _ if name.starts_with('-') => &mut sorted.options,
                _ => &mut sorted.filters,
            };
            kind.extend([argument].into_iter().chain(value));
        }
        sorted
    }

    pub fn all(&self) -> impl Iterator<Item = &String> {
        self.options.iter().chain(&self.filters)
    }
}

/// The end of the line that libtest prints as soon as a test fails.
pub const FAILURE: &str = " ... FAILED\n";

/// The names in the output of `--list --format terse`.
pub fn listed_tests(output: &str) -> impl Iterator<Item = &str> {
    output.lines().filter_map(|line| {
        line.strip_suffix(": test")
            .or_else(|| line.strip_suffix(": benchmark"))
    })
}

/// The test that failed, or else the one that was running last, in the output of tests run on one thread.
pub fn suspect(output: &str) -> Option<&str> {
    let until_failure = output
        .split_once(FAILURE)
        .map_or(output, |(before, _)| before);
    until_failure
        .lines()
        .rev()
        .find_map(|line| line.strip_prefix("test ")?.split(' ').next())
}

/// The first test that libtest says has failed.
pub fn failed_test(output: &str) -> Option<&str> {
    suspect(output).filter(|_| output.contains(FAILURE))
}

pub fn was_ignored(output: &str) -> bool {
    output.contains("test result: ok. 0 passed; 0 failed; 1 ignored;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_suspect_is_the_first_failure_or_the_test_still_running() {
        assert_eq!(
            suspect("test a ... ok\ntest b - should panic ... FAILED\ntest c ... "),
            Some("b")
        );
        assert_eq!(
            suspect("running 2 tests\ntest a ... ok\ntest m::b ... "),
            Some("m::b")
        );
        assert_eq!(suspect("running 2 tests\n"), None);
    }

    #[test]
    fn a_test_that_is_still_running_has_not_failed() {
        assert_eq!(failed_test("test a ... FAILED\ntest b ... "), Some("a"));
        assert_eq!(failed_test("test a ... ok\ntest b ... "), None);
    }

    #[test]
    fn a_suite_may_reach_only_the_files_that_it_is_known_to_depend_on() {
        let suite = Suite {
            files: Some(Arc::new(["a.rs".to_owned()].into())),
            ..Suite::example("lib")
        };
        assert!(suite.may_reach("a.rs") && !suite.may_reach("b.rs"));
    }

    #[test]
    fn a_reported_name_leads_back_to_its_suite_and_test() {
        let suites = ["a.rs", "b.rs"].map(Suite::example);
        let found = |name| find(&suites, name).map(|(suite, filter)| (&*suite.name, filter));
        assert_eq!(found("m::t (b.rs)"), Some(("b.rs", Some("m::t"))));
        assert_eq!(found("b.rs"), Some(("b.rs", None)));
        assert_eq!(found("t (c.rs)"), None);
    }

    #[test]
    fn filters_are_kept_apart_from_options() {
        let arguments = [
            "parse",
            "--skip",
            "slow",
            "--test-threads",
            "1",
            "--include-ignored",
            "--format=terse",
        ];
        let sorted = TestArguments::sort(&arguments.map(String::from));
        assert_eq!(
            sorted.filters,
            ["parse", "--skip", "slow", "--test-threads", "1"]
        );
        assert_eq!(sorted.options, ["--include-ignored"]);
    }

    #[test]
    fn a_value_stays_with_its_flag_and_the_form_of_the_output_is_dropped() {
        let sort = |words: &str| {
            TestArguments::sort(&words.split(' ').map(String::from).collect::<Vec<_>>())
        };
        let sorted = sort(
            "-q --quiet --format terse --color never --logfile log -Z unstable-options --shuffle-seed 7 name",
        );
        assert_eq!(
            sorted.options,
            ["-Z", "unstable-options", "--shuffle-seed", "7"]
        );
        assert_eq!(sorted.filters, ["name"]);
        assert_eq!(sort("--skip -odd").filters, ["--skip", "-odd"]);
    }

    #[test]
    fn tests_and_benchmarks_are_listed() {
        assert_eq!(
            listed_tests("a: test\nnoise\nm::b: benchmark\n").collect::<Vec<_>>(),
            ["a", "m::b"]
        );
    }

    #[test]
    fn an_ignored_test_is_told_from_one_that_passed() {
        assert!(was_ignored(
            "test result: ok. 0 passed; 0 failed; 1 ignored; 0 measured"
        ));
        assert!(!was_ignored(
            "test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured"
        ));
    }
}
