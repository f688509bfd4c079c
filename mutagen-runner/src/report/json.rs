//! `report.json`: the Stryker report schema, with what it has no field for under the key `mutagen`.
//!
//! The same types are written and read. They hold `Cow`s so that writing borrows from the report.
//! Gaps are only written: they follow from the rest.

use super::gaps::Kind;
use super::table::Table;
use super::{Gap, GapId, MutantResult, Report, RunInfo, Suggestions};
use crate::model::error::{Context, Result};
use crate::model::mutant::{Mutant, MutantId};
use crate::model::source::{Location, Source};
use crate::model::verdict::{Cause, Status, Verdict};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::fs;
use std::path::Path;

pub const FILE_NAME: &str = "report.json";

/// The version of the `mutagen` objects. A changed or removed field raises it, but no new one.
const FORMAT: u32 = 1;

#[cfg(test)]
pub fn render(report: &Report) -> String {
    render_with(report, &report.gaps())
}

pub fn render_with(report: &Report, gaps: &[Gap]) -> String {
    serde_json::to_string(&Document::of(report, gaps)).expect("every key is a string") + "\n"
}

pub fn read(path: &Path) -> Result<Report> {
    let text = fs::read_to_string(path).cannot("read", path)?;
    parse(text.trim_start_matches('\u{feff}')).cannot("read", path)
}

fn parse(text: &str) -> Result<Report, String> {
    let format = match serde_json::from_str::<Document>(text) {
        Ok(document) if document.mutagen.format == FORMAT => return document.into_report(),
        Ok(document) => Some(document.mutagen.format),
        // The rest of a newer report may have any shape, so its format is read alone.
        Err(damage) => match serde_json::from_str::<Preview>(text) {
            Ok(preview) if preview.mutagen.format == FORMAT => return Err(damaged(damage)),
            Err(cause) if !cause.is_data() => return Err(damaged(cause)),
            preview => preview.ok().map(|it| it.mutagen.format),
        },
    };
    Err(match format {
        Some(format) if format > FORMAT => format!(
            "it has format {format}, and this version reads format {FORMAT}: upgrade cargo-mutagen"
        ),
        _ => "it is not a report that mutagen wrote".into(),
    })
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
    run: Cow<'a, RunInfo>,
    #[serde(default)]
    suggestions: Cow<'a, Suggestions>,
    #[serde(skip_deserializing)]
    gaps: Vec<GapEntry<'a>>,
}

#[derive(Serialize)]
struct GapEntry<'a> {
    id: &'a GapId,
    kind: Kind,
    summary: &'a str,
    file: &'a str,
    location: Location,
    debt: bool,
    mutants: Vec<&'a MutantId>,
    /// An index into the suggested tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    suggestion: Option<usize>,
}

impl<'a> GapEntry<'a> {
    fn of(gap: &'a Gap, report: &Report) -> Self {
        let example = &gap.example().mutant;
        GapEntry {
            suggestion: gap.suggestion_index(report),
            file: &example.file,
            location: example.location,
            debt: gap.is_debt(),
            mutants: gap.results.iter().map(|it| &it.mutant.id).collect(),
            id: &gap.id,
            kind: gap.kind,
            summary: &gap.summary,
        }
    }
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
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    gap: Option<&'a GapId>,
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

/// A test's place in the list. The schema wants a string; a number spares each mention an allocation.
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
    fn of(report: &'a Report, gaps: &'a [Gap]) -> Self {
        let gaps: Vec<GapEntry> = gaps.iter().map(|gap| GapEntry::of(gap, report)).collect();
        let mut gap_of = HashMap::new();
        for gap in &gaps {
            gap_of.extend(gap.mutants.iter().map(|&mutant| (mutant, gap.id)));
        }

        let (mut files, mut names) = (BTreeMap::new(), Table::default());
        for (path, results) in report.by_file() {
            let entry = |it: &'a MutantResult| {
                Entry::of(it, gap_of.get(&it.mutant.id).copied(), &mut names)
            };
            let file = File {
                language: "rust".into(),
                source: report.sources[path].text().into(),
                mutants: results.iter().map(entry).collect(),
            };
            files.insert(path.into(), file);
        }
        let test = |(id, name): (_, &'a str)| Test {
            id: TestId(id),
            name: name.into(),
        };
        let tests = names.items.into_iter().enumerate().map(test).collect();
        Document {
            preamble: Preamble::default(),
            mutagen: RunDetails {
                format: FORMAT,
                run: Cow::Borrowed(&report.run),
                suggestions: Cow::Borrowed(&report.suggestions),
                gaps,
            },
            files,
            // Test binaries do not say which file a test is in, so all share one nameless group.
            test_files: [(String::new(), TestFile { tests })].into(),
        }
    }

    fn into_report(self) -> Result<Report, String> {
        let tests = self.test_files.values().flat_map(|file| &file.tests);
        let names: HashMap<TestId, &str> = tests.map(|test| (test.id, &*test.name)).collect();
        let (mut sources, mut results) = (BTreeMap::new(), Vec::new());
        for (path, file) in self.files {
            for entry in file.mutants {
                results.push(entry.into_result(&path, &names)?);
            }
            sources.insert(path.into(), Source::new(file.source.into()));
        }
        let run = self.mutagen.run.into_owned();
        Ok(Report {
            suggestions: self.mutagen.suggestions.into_owned(),
            ..Report::new(sources, results, run)
        })
    }
}

impl<'a> Entry<'a> {
    fn of(result: &'a MutantResult, gap: Option<&'a GapId>, names: &mut Table<&'a str>) -> Self {
        let (mutant, verdict) = (&result.mutant, &result.verdict);
        let id = |name: &'a String| TestId(names.number(name));
        let tests = verdict.tests.iter().map(id).collect();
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
                debt: result.debt,
                gap,
                cause: verdict.cause,
                next_step: verdict.next_step.as_ref().map(Cow::from),
                output: verdict.output.as_ref().map(Cow::from),
            },
        }
    }

    fn into_result(
        self,
        file: &str,
        names: &HashMap<TestId, &str>,
    ) -> Result<MutantResult, String> {
        let name = |test: &TestId| match names.get(test) {
            Some(&name) => Ok(name.to_owned()),
            None => Err(damaged(format!(
                "mutant {} names test {}, which `testFiles` lacks",
                self.id, test.0
            ))),
        };
        let tests = self.killed_by.iter().chain(&self.covered_by);
        let verdict = Verdict {
            tests: tests.map(name).collect::<Result<_, _>>()?,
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
        Ok(MutantResult {
            mutant,
            verdict,
            debt: self.mutagen.debt,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::piece::{Part, Reason};
    use crate::model::verdict::Status::*;
    use crate::report::{OtherRun, Seconds, Shard, sample, unexamined::What};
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
        report.results.extend(other.results);
        report.results[2].debt = true;
        report.results[2].mutant.twins = 3;
        report.run = RunInfo {
            arguments: vec!["--all".into()],
            found_with: vec!["--output".into(), "out".into()],
            notices: vec!["A test is flaky.".into()],
            account: Default::default(),
            stale: vec![MutantId("0123456789ab".into())],
            moved: [(sample::id(1), sample::id(2))].into(),
            other_runs: vec![OtherRun {
                arguments: vec!["--all-features".into()],
                mutants: vec![sample::id(2)],
            }],
            weakened: [(sample::id(1), "t (src/lib.rs)".into())].into(),
            tests: Some(Default::default()),
            shard: Some(Shard { index: 1, count: 3 }),
            digest: "f00d".into(),
            seconds: Seconds {
                build: 1.5,
                clean_run: 0.1,
                trials: 12.0,
            },
        };
        for what in [What::ChangedLine, What::Function("f".into())] {
            report.run.account.unexamined.add("src/lib.rs", 1, what);
        }
        let left_out = &mut report.run.account.left_out;
        left_out.add(Part::new("a.rs", 1..=2, Some("f")), Reason::NotBuilt);
        left_out.add(Part::whole("b.rs"), Reason::Generated);
        report.run.account.has_code = true;
        report.suggestions.tests = vec![sample::suggested_test(&[2])];
        report.suggestions.possibly_equivalent = [(sample::id(3), 4000)].into();
        assert_eq!(read_saved(&render(&report)), Ok(report));
    }

    #[test]
    fn a_survivor_has_the_documented_fields() {
        let document = rendered(&sample::with_statuses(&[Survived]));
        assert_eq!(
            (&document["schemaVersion"], &document["mutagen"]["format"]),
            (&json!("2"), &json!(1))
        );
        let [start, end] = [11, 13].map(|column| json!({ "line": 2, "column": column }));
        let gap = json!({
            "id": "gdd7fa53c8ab",
            "kind": "boundary",
            "summary":
                "In `free_shipping`, no test is on the boundary of the `>=` in `total >= 100`.",
            "file": "src/lib.rs",
            "location": { "start": start, "end": end },
            "debt": false,
            "mutants": ["000000000000"],
        });
        assert_eq!(document["mutagen"]["gaps"], json!([gap]));
        let expected = json!({
            "id": "000000000000",
            "mutatorName": "comparison",
            "location": gap["location"],
            "replacement": ">",
            "status": "Survived",
            "statusReason": "`total` was never 100.",
            "coveredBy": ["0", "1"],
            "mutagen": {
                "function": "free_shipping",
                "twins": 1,
                "debt": false,
                "gap": gap["id"],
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
            "cannot read PATH: it has format 2, and this version reads format 1: upgrade \
             cargo-mutagen"
        );
    }
}
