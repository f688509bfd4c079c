//! `cargo mutagen suggest`.

use super::console::{self, Console};
use super::last_run::LastRun;
use super::output::{MessageFormat, Output};
use super::{replay, run};
use crate::config::Config;
use crate::config::flags::RunArgs;
use crate::config::quantities::duration;
use crate::model::error::{Exit, Result};
use crate::model::mutant::Mutant;
use crate::report::Report;
use crate::report::terminal::{BOLD, gap_heading, printable};
use crate::suggest::{self, Findings};
use crate::wording::counted;
use clap::Args;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

#[derive(Args)]
pub struct SuggestArgs {
    /// Ids of gaps or mutants, or unique prefixes [default: every undetected mutant]
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Print only a patch, for `git apply`
    #[arg(long)]
    patch: bool,
    /// Search for at most this long, not counting the builds
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "30s")]
    max_time: Duration,
    #[command(flatten)]
    last: LastRun,
}

pub fn suggest(args: &SuggestArgs, console: &Console) -> Result<Exit> {
    let (workspace, mut reports) = args.last.open()?;
    let (mut sought, arguments) = replay::chosen(&args.ids, &reports)?;
    let mut seen = BTreeSet::new();
    sought.retain(|mutant| {
        let mut results = reports.iter().flat_map(|report| &report.results);
        let latest = results.find(|it| it.mutant.id == mutant.id && it.was_run());
        latest.is_some_and(|it| it.is_undetected()) && seen.insert(mutant.id.clone())
    });
    let Some(arguments) = arguments.filter(|_| !sought.is_empty()) else {
        console::say("No mutant is undetected, so there is nothing to search for.");
        return Ok(Exit::Success);
    };
    let flags = RunArgs {
        shard: None,
        output: args.last.output.clone(),
        ..replay::flags_of(&arguments, &args.last)?
    };
    // The guards of the detected mutants guide the search too.
    let owner = |file: &str| workspace.owner(file).map(|package| &package.id);
    let files: BTreeSet<_> = sought.iter().map(|it| &it.file).collect();
    let owners: BTreeSet<_> = files.into_iter().map(|it| owner(it)).collect();
    let is_near = |it: &&Mutant| owners.contains(&owner(&it.file));
    let planted = reports[0].mutants().filter(is_near).chain(&sought);
    let config = Config::replaying(&flags, &workspace, planted.cloned().collect())?;

    let supervisors = run::supervisors(None)?;
    let findings = suggest::suggest(&config, &sought, args.max_time, &supervisors, console);
    console.finish();
    let findings = findings?;

    let report = &mut reports[0];
    findings.add_to(&mut report.suggestions, &sought);
    if args.patch {
        console::print_raw(findings.patch(&workspace.prefix()).as_bytes());
        console::say((troubles(&findings) + &totals(&findings, &sought)).trim_end());
    } else {
        let tests = tests(&findings, report);
        console::print(&(tests + &troubles(&findings) + &totals(&findings, &sought)));
    }
    let output = Output {
        directory: &config.output(),
        format: MessageFormat::Human,
        workspace: Some(&workspace),
    };
    output.write(report).map(|()| Exit::Success)
}

/// Each test, under the gap that it does the most for. The most telling gaps come first.
fn tests(findings: &Findings, report: &Report) -> String {
    let gaps = report.gaps();
    let mut by_gap = BTreeMap::<_, Vec<_>>::new();
    for test in findings.tests.iter().map(|it| &it.suggested) {
        let detected = |gap: &usize| gaps[*gap].detected_by(test);
        // Its mutants may be those of an earlier run, and so in no gap.
        let useful = (0..gaps.len()).rev().filter(|gap| detected(gap) > 0);
        by_gap
            .entry(useful.max_by_key(detected))
            .or_default()
            .push(test);
    }
    let mut text = String::new();
    for (gap, tests) in by_gap {
        text.extend(gap.map(|gap| gap_heading(&gaps[gap])));
        for test in tests {
            let own = gap.map_or(0, |gap| gaps[gap].detected_by(test));
            let share = gap.map(|gap| format!("{own} of {}", gaps[gap].results.len()));
            let others = test.mutants.len() - own;
            let others = (others > 0).then(|| format!("{} elsewhere", counted(others, "mutant")));
            let count = Vec::from_iter(share.into_iter().chain(others)).join(", and ");
            let heading = format!("This test for {} detects {count}:", test.file);
            text += &printable(&format!("{heading}\n\n{}\n", indented(&test.code)));
        }
    }
    text
}

fn troubles(findings: &Findings) -> String {
    let describe = |it: &suggest::PossibleBug| {
        let rest = printable(&format!("{}\n\n{}\n", it.what, indented(&it.code)));
        format!("{BOLD}Possible bug:{BOLD:#} {rest}")
    };
    findings.possible_bugs.iter().map(describe).collect()
}

fn indented(code: &str) -> String {
    let line = |line| format!("    {line}").trim_end().to_owned() + "\n";
    code.lines().map(line).collect()
}

fn totals(findings: &Findings, sought: &[Mutant]) -> String {
    let (all, detected) = (
        counted(sought.len(), "undetected mutant"),
        findings.detected().len(),
    );
    let mut text = match findings.tests.len() {
        0 => format!("Found no test for the {all}.\n"),
        tests => format!(
            "Found {}, detecting {detected} of {all}.\n\
             A test pins today's behaviour, so check each value that it expects.\n",
            counted(tests, "test")
        ),
    };
    for (reason, count) in &findings.lost {
        let count = counted(*count, "mutant");
        text += &printable(&format!("Told {count} apart, but the test {reason}.\n"));
    }
    if findings.is_unlinted {
        text += "The project's lints could not be run on the tests. suggest-log.txt says why.\n";
    }
    if let count @ 1.. = findings.possibly_equivalent.len() {
        let count = counted(count, "mutant");
        text += &format!("Possibly equivalent, since no input told them apart: {count}.\n");
    }
    text
}
