//! `report.sarif`: the undetected mutants as SARIF 2.1.0, for code scanning services and editors.

use super::text::story;
use super::{Gap, MutantResult, Report};
use crate::model::source::{Position, Source};
use serde_json::{Value, json};
use std::collections::BTreeSet;

pub const FILE_NAME: &str = "report.sarif";

/// GitHub refuses a file with more.
const MOST_RESULTS: usize = 25_000;

/// `prefix` is the workspace's path in its repository, which is where services look for files from.
pub fn render(report: &Report, gaps: &[Gap], prefix: &str) -> String {
    render_at_most(MOST_RESULTS, report, gaps, prefix)
}

fn render_at_most(most: usize, report: &Report, gaps: &[Gap], prefix: &str) -> String {
    let mut findings = findings(Gap::open(gaps));
    let left_out = findings.len().saturating_sub(most);
    findings.truncate(most);

    let operators = findings.iter().map(|(_, it)| it.mutant.operator.as_str());
    let rules: Value = BTreeSet::from_iter(operators)
        .into_iter()
        .map(rule)
        .collect();
    let driver = json!({ "name": "mutagen", "version": env!("CARGO_PKG_VERSION"), "rules": rules });
    let mut log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{ "tool": { "driver": driver }, "columnKind": "unicodeCodePoints" }],
    });
    // Moved in afterwards, as `json!` would copy them.
    let results = findings
        .iter()
        .map(|(gap, it)| result(report, gap, it, prefix));
    log["runs"][0]["results"] = results.collect();
    if left_out > 0 {
        let text = format!("Results left out for length: {left_out}. report.json has them all.");
        log["runs"][0]["invocations"] = json!([{
            "executionSuccessful": true,
            "toolExecutionNotifications": [{ "level": "warning", "message": { "text": text } }],
        }]);
    }
    serde_json::to_string(&log).expect("every key is a string") + "\n"
}

/// Every gap's example comes before any other mutant, so that a cut list still has every gap.
/// Known debt is left out, since GitHub would ignore its suppression and open an alert.
fn findings<'a>(gaps: &'a [Gap<'a>]) -> Vec<(&'a Gap<'a>, &'a MutantResult)> {
    let mut findings: Vec<_> = gaps.iter().map(|gap| (gap, gap.example())).collect();
    for gap in gaps {
        let others = gap.results[1..].iter().filter(|result| !result.debt);
        findings.extend(others.map(|&result| (gap, result)));
    }
    findings
}

fn rule(operator: &str) -> Value {
    json!({
        "id": operator,
        "shortDescription": { "text": format!("Undetected mutant: {operator}") },
        "fullDescription": {
            "text": format!("The {operator} operator changed this code, and no test failed."),
        },
        "help": {
            "text": "Add a test that fails with this change. If the change is harmless, record \
                     that with `cargo mutagen accept ID --reason TEXT`.",
        },
    })
}

fn result(report: &Report, gap: &Gap, result: &MutantResult, prefix: &str) -> Value {
    let mutant = &result.mutant;
    let source = report.source_of(mutant);
    let (start, end) = (mutant.location.start, mutant.location.end);
    let replay = report.run.command(&format!("replay {}", mutant.id));
    let message = format!("{}\nTo try a new test: `{replay}`", story(report, result));
    let uri = percent_encoded(&format!("{prefix}{}", mutant.file));
    json!({
        "ruleId": mutant.operator,
        "level": "warning",
        "message": { "text": literal(&message) },
        "locations": [{
            "physicalLocation": {
                "artifactLocation": { "uri": uri },
                "region": {
                    "startLine": start.line,
                    "startColumn": column(source, start),
                    "endLine": end.line,
                    "endColumn": column(source, end),
                },
            },
            "logicalLocations": [{ "fullyQualifiedName": mutant.function }],
        }],
        // GitHub follows an alert by the second. Its own hash, of the text from the line on, would
        // change with edits nearby, and be the same for two mutants of one line.
        "partialFingerprints": { "mutantId/v1": mutant.id, "primaryLocationLineHash": mutant.id },
        "suppressions": [],
        "properties": { "gap": gap.id },
    })
}

/// Our columns count a byte-order mark, and SARIF's do not.
fn column(source: &Source, at: Position) -> u32 {
    let follows_mark = at.line == 1 && at.column > 1 && source.text().starts_with('\u{feff}');
    at.column - u32::from(follows_mark)
}

/// In a SARIF message `{0}` is a placeholder and `[a](b)` is a link.
fn literal(text: &str) -> String {
    text.replace('{', "{{")
        .replace('}', "}}")
        .replace("](", "] (")
}

fn percent_encoded(path: &str) -> String {
    let encode = |byte: u8| match byte {
        b'/' | b'-' | b'.' | b'_' | b'~' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    path.bytes().map(encode).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::verdict::Status::*;
    use crate::report::sample;

    fn run(report: &Report) -> Value {
        let text = render(report, &report.gaps(), "crates/");
        serde_json::from_str::<Value>(&text).unwrap()["runs"][0].take()
    }

    #[test]
    fn only_undetected_mutants_are_results_and_an_operator_has_one_rule() {
        let run = run(&sample::with_statuses(&[
            Killed, Survived, Ignored, NoCoverage, Pending,
        ]));
        let results = run["results"].as_array().unwrap();
        let ids: Vec<_> = results
            .iter()
            .map(|result| &result["partialFingerprints"]["mutantId/v1"])
            .collect();
        assert_eq!(ids, ["000000000001", "000000000003"]);
        let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
        assert_eq!(
            rules.iter().map(|rule| &rule["id"]).collect::<Vec<_>>(),
            [&results[0]["ruleId"]]
        );
    }

    #[test]
    fn a_clean_run_has_an_empty_list_of_results() {
        assert_eq!(run(&sample::with_statuses(&[Killed]))["results"], json!([]));
    }

    #[test]
    fn known_debt_is_left_out_and_github_knows_an_alert_by_the_mutants_id() {
        let mut report = sample::with_statuses(&[Survived, Survived]);
        report.results[1].debt = true;
        let results = run(&report)["results"].take();
        assert_eq!(results.as_array().unwrap().len(), 1);
        let hash = &results[0]["partialFingerprints"]["primaryLocationLineHash"];
        assert_eq!(hash, "000000000000");
    }

    #[test]
    fn a_cut_list_keeps_every_gap_and_says_that_it_is_cut() {
        let mut report = sample::with_statuses(&[Survived; 4]);
        report.results[3].mutant.function = "other".into();
        report.results[3].mutant.replacement = "<".into();
        let text = render_at_most(2, &report, &report.gaps(), "");
        let log: Value = serde_json::from_str(&text).unwrap();
        let results = log["runs"][0]["results"].as_array().unwrap();
        let gaps: Vec<_> = results.iter().map(|it| &it["properties"]["gap"]).collect();
        assert!(gaps.len() == 2 && gaps[0] != gaps[1], "{gaps:?}");
        let notes = log["runs"][0]["invocations"].to_string();
        assert!(notes.contains("left out for length: 2."), "{notes}");
    }

    #[test]
    fn a_place_is_an_encoded_uri_and_code_points_after_any_byte_order_mark() {
        let run = run(&sample::survivor(
            "a:b/é #1%.rs",
            "\u{feff}'🦀' >= c",
            ">=",
            ">",
        ));
        let expected = json!({
            "artifactLocation": { "uri": "crates/a%3Ab/%C3%A9%20%231%25.rs" },
            "region": { "startLine": 1, "startColumn": 5, "endLine": 1, "endColumn": 7 },
        });
        assert_eq!(
            run["results"][0]["locations"][0]["physicalLocation"],
            expected
        );
    }

    #[test]
    fn code_in_a_message_is_neither_placeholder_nor_link() {
        let run = run(&sample::survivor(
            sample::FILE,
            "calls[i](1)",
            "calls[i](1)",
            "{0}",
        ));
        let text = run["results"][0]["message"]["text"].as_str().unwrap();
        assert!(text.contains("`calls[i] (1)` with `{{0}}`"), "{text}");
    }
}
