//! `report.sarif`: the undetected mutants as SARIF 2.1.0, for code scanning services and editors.

use super::github::message;
use super::{Outcome, Report};
use crate::source::{Position, Source};
use serde_json::{Value, json};
use std::collections::BTreeSet;

pub const FILE_NAME: &str = "report.sarif";

/// `prefix` is the workspace's path in its repository, which is where services look for files from.
pub fn render(report: &Report, prefix: &str) -> String {
    let undetected = || {
        report
            .outcomes
            .iter()
            .filter(|outcome| outcome.verdict.status.is_undetected())
    };
    let operators: BTreeSet<&str> = undetected()
        .map(|outcome| outcome.mutant.operator.as_str())
        .collect();
    let rules: Value = operators.into_iter().map(rule).collect();
    let mut log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "mutagen", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "columnKind": "unicodeCodePoints",
        }],
    });
    // Moved in afterwards, as `json!` would copy them.
    log["runs"][0]["results"] = undetected()
        .map(|outcome| result(report, outcome, prefix))
        .collect();
    format!("{log}\n")
}

fn rule(operator: &str) -> Value {
    json!({
        "id": operator,
        "shortDescription": { "text": format!("Undetected mutant: {operator}") },
        "fullDescription": { "text": format!("The {operator} operator changed this code, and no test failed.") },
        "help": {
            "text": "Add a test that fails with this change. If the change is harmless, record that with \
                     `cargo mutagen accept ID --reason TEXT`.",
        },
    })
}

fn result(report: &Report, outcome: &Outcome, prefix: &str) -> Value {
    let mutant = &outcome.mutant;
    let source = report.source_of(mutant);
    let (start, end) = (mutant.location.start, mutant.location.end);
    let debt = outcome
        .debt
        .then(|| json!({ "kind": "external", "justification": "Accepted as known debt." }));
    json!({
        "ruleId": mutant.operator,
        "level": "warning",
        "message": { "text": literal(&message(report, outcome)) },
        "locations": [{
            "physicalLocation": {
                "artifactLocation": { "uri": percent_encoded(&format!("{prefix}{}", mutant.file)) },
                "region": {
                    "startLine": start.line,
                    "startColumn": column(source, start),
                    "endLine": end.line,
                    "endColumn": column(source, end),
                },
            },
            "logicalLocations": [{ "fullyQualifiedName": mutant.function }],
        }],
        "partialFingerprints": { "mutantId/v1": mutant.id },
        // SARIF wants this list on every result or on none.
        "suppressions": debt.as_slice(),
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
    use crate::report::sample;
    use crate::verdict::Status::*;

    fn run(report: &Report) -> Value {
        serde_json::from_str::<Value>(&render(report, "crates/")).unwrap()["runs"][0].take()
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
    fn known_debt_is_suppressed() {
        let mut report = sample::with_statuses(&[Survived, Survived]);
        report.outcomes[1].debt = true;
        let results = &run(&report)["results"];
        assert_eq!(results[0]["suppressions"], json!([]));
        assert_eq!(results[1]["suppressions"][0]["kind"], "external");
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
