//! Gives a report to the user: on the terminal, in files, and to GitHub.

use super::console;
use crate::error::{Context, Exit, Result};
use crate::files::write_atomically;
use crate::report::{Gate, Report, github, html, json, sarif, terminal};
use std::fs::File;
use std::io::Write;
use std::path::Path;

/// `prefix` is the workspace's path in its repository.
pub fn write(report: &Report, directory: &Path, prefix: &str) -> Result<()> {
    let [as_json, as_html, as_sarif] = crate::report::files(directory);
    write_atomically(&as_json, json::render(report))?;
    write_atomically(&as_html, html::render(report))?;
    write_atomically(&as_sarif, sarif::render(report, prefix))
}

/// `news` goes before the totals.
pub fn conclude(
    report: &Report,
    news: &str,
    directory: &Path,
    gate: Gate,
    prefix: &str,
) -> Result<Exit> {
    console::print(&format!(
        "\n{}{news}{}",
        terminal::survivors(report),
        terminal::totals(report)
    ));
    write(report, directory, prefix)?;
    let here = std::env::current_dir().unwrap_or_default();
    console::say(&format!(
        "Reports are in {}",
        directory.strip_prefix(here).unwrap_or(directory).display()
    ));
    if std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
        console::print_raw(github::annotations(report, prefix).as_bytes());
        if let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY") {
            let file = File::options().create(true).append(true).open(&path);
            file.and_then(|mut file| file.write_all(github::summary(report).as_bytes()))
                .cannot("write", &path)?;
        }
    }
    Ok(gate.check(report).map_or_else(
        |(exit, reason)| {
            console::error(&reason);
            exit
        },
        |()| Exit::Success,
    ))
}
