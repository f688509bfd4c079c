//! `report.json`: the Stryker report schema, with what it has no field for under the key `mutagen`.
//!
//! The same types are written and read. They hold `Cow`s so that writing borrows from the report.

use super::{Outcome, Report, Run};
use crate::error::{Context, Result};
use crate::mutant::{Mutant, MutantId};
use crate::source::{Location, Source};
use crate::verdict::{Cause, Status, Verdict};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Display;
use std::fs;
use std::path::Path;

pub const FILE_NAME: &str = "report.json";

/// The version of the `mutagen` objects. A new field leaves it alone; a changed or removed one raises it.
const FORMAT: u32 = 1;

pub fn render(report: &Report) -> String {
    serde_json::to_string(&Document::of(report)).expect("every key is a string") + "\n"
}

pub fn read(path: &Path) -> Result<Report> {
    let text = fs::read_to_string(path).cannot("read", path)?;
    parse(text.trim_start_matches('\u{feff}')).cannot("read", path)
}

fn parse(text: &str) -> Result<Report, String> {
    // The format is read alone first, since nothing else in a newer report need have the shape that we know.
    match serde_json::from_str(text) {
        Ok(Preview {
            mutagen: Version { format: FORMAT },
        }) => serde_json::from_str::<Document>(text)
            .map_err(damaged)?
            .into_report(),
        Ok(Preview {
            mutagen: Version { format },
        }) if format > FORMAT => Err(format!(
            "it has format {format}, and this version reads format {FORMAT}: upgrade cargo-mutagen"
        )),
        Err(cause) if !cause.is_data() => Err(damaged(cause)),
        _ => Err("it is not a report that mutagen wrote".into()),
    }
}

fn damaged(cause: impl Display) -> String {
    format!("it is damaged: {cause}")
}

#[derive(Deserialize)]
struct Preview {
    mutagen: Version,
}

#[derive(Deserialize)]
struct Version {
    format: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a> {
    #[serde(flatten, skip_deserializing)]
    preamble: Preamble,
    mutagen: RunDetails<'a>,
    files: BTreeMap<Cow<'a, str>, File<'a>>,
    test_files: BTreeMap<String, TestFile<'a>>,
}

/// What is the same in every report.
#[derive(Serialize)]
#[serde(transparent)]
struct Preamble(serde_json::Value);

impl Default for Preamble {
    fn default() -> Self {
        Preamble(serde_json::json!({
            "schemaVersion": "2",
            "framework": { "name": "mutagen", "version": env!("CARGO_PKG_VERSION") },
            // The schema demands these. They only choose the colours in Stryker's viewers.
            "thresholds": { "high": 80, "low": 60 },
        }))
    }
}

#[derive(Serialize, Deserialize)]
struct RunDetails<'a> {
    format: u32,
    #[serde(flatten)]
    run: Cow<'a, Run>,
}

#[derive(Serialize, Deserialize)]
struct File<'a> {
    language: Cow<'a, str>,
    source: Cow<'a, str>,
    mutants: Vec<Entry<'a>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    id: Cow<'a, MutantId>,
    mutator_name: Cow<'a, str>,
    location: Location,
    replacement: Cow<'a, str>,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    status_reason: Option<Cow<'a, str>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    killed_by: Vec<TestId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    covered_by: Vec<TestId>,
    mutagen: MutantDetails<'a>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct MutantDetails<'a> {
    function: Cow<'a, str>,
    twins: u32,
    debt: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<Cause>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_step: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<Cow<'a, str>>,
}

#[derive(Serialize, Deserialize)]
struct TestFile<'a> {
    tests: Vec<Test<'a>>,
}

#[derive(Serialize, Deserialize)]
struct Test<'a> {
    id: TestId,
    name: Cow<'a, str>,
}

/// A test's rank by name. The schema wants a string; a number spares an allocation for each mention.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
struct TestId(usize);

impl From<TestId> for String {
    fn from(id: TestId) -> Self {
        id.0.to_string()
    }
}

impl TryFrom<String> for TestId {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        id.parse()
            .map(TestId)
            .map_err(|_| format!("invalid test id {id:?}"))
    }
}

impl<'a> Document<'a> {
    fn of(report: &'a Report) -> Self {
        let mut names = BTreeSet::new();
        names.extend(
            report
                .outcomes
                .iter()
                .flat_map(|outcome| &outcome.verdict.tests)
                .map(String::as_str),
        );
        let ids: HashMap<&str, TestId> = names.iter().copied().zip((0..).map(TestId)).collect();
        let tests = names
            .into_iter()
            .map(|name| Test {
                id: ids[name],
                name: name.into(),
            })
            .collect();

        let mut files = BTreeMap::new();
        for (path, source) in &report.sources {
            files.insert(
                path.into(),
                File {
                    language: "rust".into(),
                    source: source.text().into(),
                    mutants: vec![],
                },
            );
        }
        for outcome in &report.outcomes {
            let file = files
                .get_mut(outcome.mutant.file.as_str())
                .expect("a report holds the source of its mutants");
            file.mutants.push(Entry::of(outcome, &ids));
        }
        Document {
            preamble: Preamble::default(),
            mutagen: RunDetails {
                format: FORMAT,
                run: Cow::Borrowed(&report.run),
            },
            files,
            // Test binaries do not say which file a test is in, so all share one group with no name.
            test_files: [(String::new(), TestFile { tests })].into(),
        }
    }

    fn into_report(self) -> Result<Report, String> {
        let tests = self.test_files.values().flat_map(|file| &file.tests);
        let names: HashMap<TestId, &str> = tests.map(|test| (test.id, &*test.name)).collect();
        let mut report = Report {
            run: self.mutagen.run.into_owned(),
            ..Report::default()
        };
        for (path, file) in self.files {
            for entry in file.mutants {
                report.outcomes.push(entry.into_outcome(&path, &names)?);
            }
            report
                .sources
                .insert(path.into(), Source::new(file.source.into()));
        }
        Ok(report)
    }
}

impl<'a> Entry<'a> {
    fn of(
        Outcome {
            mutant,
            verdict,
            debt,
        }: &'a Outcome,
        ids: &HashMap<&str, TestId>,
    ) -> Self {
        let tests = verdict
            .tests
            .iter()
            .map(|name| ids[name.as_str()])
            .collect();
        let (killed_by, covered_by) = if verdict.status.is_detected() {
            (tests, vec![])
        } else {
            (vec![], tests)
        };
        Entry {
            id: Cow::Borrowed(&mutant.id),
            mutator_name: Cow::from(&mutant.operator),
            location: mutant.location,
            replacement: Cow::from(&mutant.replacement),
            status: verdict.status,
            status_reason: verdict.reason.as_ref().map(Cow::from),
            killed_by,
            covered_by,
            mutagen: MutantDetails {
                function: Cow::from(&mutant.function),
                twins: mutant.twins,
                debt: *debt,
                cause: verdict.cause,
                next_step: verdict.next_step.as_ref().map(Cow::from),
                output: verdict.output.as_ref().map(Cow::from),
            },
        }
    }

    fn into_outcome(self, file: &str, names: &HashMap<TestId, &str>) -> Result<Outcome, String> {
        let name = |test: &TestId| match names.get(test) {
            Some(&name) => Ok(name.to_owned()),
            None => Err(damaged(format!(
                "mutant {} names test {}, which `testFiles` lacks",
                self.id, test.0
            ))),
        };
        let verdict = Verdict {
            tests: self
                .killed_by
                .iter()
                .chain(&self.covered_by)
                .map(name)
                .collect::<Result<_, _>>()?,
            status: self.status,
            cause: self.mutagen.cause,
            reason: self.status_reason.map(String::from),
            next_step: self.mutagen.next_step.map(String::from),
            output: self.mutagen.output.map(String::from),
        };
        let mutant = Mutant {
            id: self.id.into_owned(),
            file: file.into(),
            function: self.mutagen.function.into(),
            operator: self.mutator_name.into(),
            location: self.location,
            replacement: self.replacement.into(),
            twins: self.mutagen.twins,
        };
        Ok(Outcome {
            mutant,
            verdict,
            debt: self.mutagen.debt,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::{Seconds, Shard, sample};
    use crate::verdict::Status::*;
    use serde_json::{Value, json};

    fn read_saved(text: &str) -> Result<Report, String> {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join(FILE_NAME);
        fs::write(&path, text).unwrap();
        read(&path).map_err(|error| error.to_string().replace(path.to_str().unwrap(), "PATH"))
    }

    fn rendered(report: &Report) -> Value {
        serde_json::from_str(&render(report)).unwrap()
    }

    #[test]
    fn every_field_survives_a_round_trip() {
        let statuses = [
            Killed,
            Timeout,
            Survived,
            NoCoverage,
            CompileError,
            Ignored,
            RuntimeError,
            Pending,
        ];
        let mut report = sample::with_statuses(&statuses);
        let other = sample::survivor("src/é.rs", "\u{feff}// 🦀\r\na\r\n+ b", "a\r\n+", "");
        report.sources.extend(other.sources);
        report.outcomes.extend(other.outcomes);
        report.outcomes[2].debt = true;
        report.outcomes[2].mutant.twins = 3;
        report.run = Run {
            arguments: vec!["--all".into()],
            notices: vec!["A test is flaky.".into()],
            stale: vec![MutantId("0123456789ab".into())],
            shard: Some(Shard { index: 1, count: 3 }),
            digest: "f00d".into(),
            seconds: Seconds {
                build: 1.5,
                clean_run: 0.1,
                trials: 12.0,
            },
        };
        assert_eq!(read_saved(&render(&report)), Ok(report));
    }

    #[test]
    fn a_survivor_has_the_documented_fields() {
        let document = rendered(&sample::with_statuses(&[Survived]));
        assert_eq!(
            (&document["schemaVersion"], &document["mutagen"]["format"]),
            (&json!("2"), &json!(1))
        );
        let expected = json!({
            "id": "000000000000",
            "mutatorName": "comparison",
            "location": { "start": { "line": 2, "column": 11 }, "end": { "line": 2, "column": 13 } },
            "replacement": ">",
            "status": "Survived",
            "statusReason": "`total` was never 100.",
            "coveredBy": ["1", "0"],
            "mutagen": {
                "function": "free_shipping",
                "twins": 1,
                "debt": false,
                "cause": "sameValue",
                "nextStep": "Test with `total` at 100.",
            },
        });
        assert_eq!(document["files"][sample::FILE]["mutants"][0], expected);
    }

    #[test]
    fn a_killer_is_named_through_the_table_of_tests() {
        let document = rendered(&sample::with_statuses(&[Killed]));
        assert_eq!(
            document["files"][sample::FILE]["mutants"][0]["killedBy"],
            json!(["0"])
        );
        assert_eq!(
            document["testFiles"][""]["tests"],
            json!([{ "id": "0", "name": "large_orders" }])
        );
    }

    #[test]
    fn a_report_saved_again_with_a_byte_order_mark_and_crlf_is_read() {
        let report = sample::with_statuses(&[Survived]);
        let saved = format!("\u{feff}{:#}\n", rendered(&report)).replace('\n', "\r\n");
        assert_eq!(read_saved(&saved), Ok(report));
    }

    #[test]
    fn a_missing_file_is_named() {
        let error = read(Path::new("nowhere/report.json"))
            .unwrap_err()
            .to_string();
        assert!(
            error.starts_with("cannot read nowhere/report.json: "),
            "{error}"
        );
    }

    #[test]
    fn a_cut_or_altered_file_is_called_damaged() {
        let text = render(&sample::with_statuses(&[Killed]));
        let unknown_test = text.replace(r#""killedBy":["0"]"#, r#""killedBy":["7"]"#);
        for text in [
            "",
            &text[..text.len() / 2],
            &text.replace("Killed", "Slain"),
            &unknown_test,
        ] {
            let error = read_saved(text).unwrap_err();
            assert!(
                error.starts_with("cannot read PATH: it is damaged: "),
                "{error}"
            );
        }
    }

    #[test]
    fn json_from_another_tool_is_refused() {
        for text in [r#"{"schemaVersion":"2","files":{}}"#, "[]", "7"] {
            assert_eq!(
                read_saved(text).unwrap_err(),
                "cannot read PATH: it is not a report that mutagen wrote"
            );
        }
    }

    #[test]
    fn a_newer_format_asks_for_an_upgrade_whatever_its_shape() {
        assert_eq!(
            read_saved(r#"{"files":7,"mutagen":{"format":2}}"#).unwrap_err(),
            "cannot read PATH: it has format 2, and this version reads format 1: upgrade cargo-mutagen"
        );
    }
}
