//! A closer look at one mutant: what its tests print, or how to run one by hand.

use crate::judge::executor::{Invocation, Mode};
use crate::judge::options::Options;
use crate::judge::suite::{self, Suite};
use crate::judge::test::Test;
use crate::model::error::{Result, fault};
use crate::model::mutant::MutantId;
use crate::sandbox::Sandbox;
use crate::sandbox::job::Job;
use crate::system::process::quoted;
use std::time::Duration;

/// Of the tests that a mutant survives, this many show their output.
const SHOWN_TESTS: usize = 5;
/// They have just passed with it, so this only bounds the unforeseen.
const CLOCK: Duration = Duration::from_secs(600);

pub fn output(
    sandbox: &Sandbox,
    options: &Options,
    suites: &[Suite],
    tests: &[String],
    id: &MutantId,
) -> Result<String> {
    let mut options = options.clone();
    options.arguments.options.push("--show-output".into());
    let (mut job, mut output) = (Job::new(0, sandbox, &options)?, String::new());
    for (suite, filter) in tests
        .iter()
        .filter_map(|name| suite::find(suites, name))
        .take(SHOWN_TESTS)
    {
        let tests = [&Test::new(suite, filter)];
        let invocation = Invocation {
            clock: Some(CLOCK),
            ..Invocation::new(&tests, Mode::Trial(id))
        };
        output += &job.run(sandbox, suite, invocation)?.output;
    }
    Ok(output.trim().to_owned())
}

/// One line of POSIX shell. The program comes last but for its arguments, so that a debugger's name
/// can go before it.
pub fn command(suites: &[Suite], tests: &[String], id: &MutantId) -> Result<String> {
    let test = tests.first().and_then(|name| suite::find(suites, name));
    let (suite, filter) = test.ok_or_else(|| {
        fault!("no test runs {id} behind a guard, so there is no command to print")
    })?;
    let mut launch = suite.launch.clone();
    launch.set(crate::system::env::MUTANT, &id.0);
    if let Some(filter) = filter {
        launch.add(["--exact", filter, "--include-ignored", "--nocapture"]);
    }
    let mut line = format!("(cd {} && env", quoted(launch.directory.as_ref()));
    for (name, value) in &launch.variables {
        if let Some(value) = value {
            line += &format!(" {}", quoted(&[name.as_os_str(), value].join("=".as_ref())));
        }
    }
    Ok(format!("{line} {launch})\n"))
}
