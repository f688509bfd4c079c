//! How `cargo mutagen tests` ends.

use super::console;
use super::output::{MessageFormat, Output};
use crate::config::workspace::Workspace;
use crate::model::error::{Exit, Result};
use crate::model::source::Source;
use crate::report::{Gate, Report, diagnostics, terminal};

/// Its findings fail nothing, and neither do undetected mutants.
pub fn conclude(output: &Output, report: &Report, workspace: &Workspace) -> Result<Exit> {
    let (findings, format) = (report.run.tests.clone().unwrap_or_default(), output.format);
    if format == MessageFormat::Human {
        console::print(&(findings.lists() + "\n"));
    }
    for test in &findings.weak {
        let read = || std::fs::read_to_string(workspace.root.join(&test.file)).unwrap_or_default();
        let line = match format {
            MessageFormat::Human => break,
            MessageFormat::Short => test.short(),
            MessageFormat::Json => test.json(&Source::new(read()), workspace.owner(&test.file)),
        };
        console::print_raw(line.as_bytes());
    }
    // A run that was cut short has no findings.
    let totals = report.run.tests.as_ref().map(|it| it.totals());
    let parts = [
        terminal::unjudged(report),
        terminal::totals(report),
        totals.unwrap_or_default(),
    ];
    format.tell(&parts.concat());
    output.write(report)?;
    output.say_where();

    let fault = Gate::default()
        .check(report)
        .err()
        .filter(|it| it.0 == Exit::Fault);
    if format == MessageFormat::Json {
        console::print_raw(diagnostics::finished(fault.is_none()).as_bytes());
    }
    fault.iter().for_each(|(_, reason)| console::error(reason));
    Ok(fault.map_or(Exit::Success, |(exit, _)| exit))
}
