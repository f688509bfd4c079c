//! The page's data, which `report.js` unpacks.
//!
//! Most of a report repeats itself: reasons, lists of tests, and the lines that libtest prints. So
//! a mutant is a row of indices into tables that hold each of these once.

use crate::model::mutant::MutantId;
use crate::model::piece::Part;
use crate::model::source::Location;
use crate::model::verdict::Status;
use crate::model::weakness::WeakTest;
use crate::report::left_out::Group;
use crate::report::table::Table;
use crate::report::{Account, Gap, GapId, MutantResult, Report, Suggestions};
use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Data<'a> {
    arguments: &'a [String],
    /// What each command needs to find this report.
    options: String,
    notices: &'a [String],
    /// The sentences that sum up the `omissions`.
    caveats: Vec<String>,
    omissions: Vec<Omissions>,
    /// By kind, each with its heading.
    weak_tests: Vec<(&'static str, &'a [WeakTest])>,
    suggestions: &'a Suggestions,
    gaps: Vec<GapEntry<'a>>,
    files: Vec<File<'a>>,
    test_lists: Vec<Vec<Text>>,
    texts: Vec<&'a str>,
}

/// An index into [`Data::texts`].
type Text = usize;

#[derive(Serialize)]
struct Omissions {
    heading: String,
    places: Vec<Part>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct GapEntry<'a> {
    id: &'a GapId,
    summary: &'a str,
    mutants: Vec<&'a MutantId>,
    suggestion: Option<usize>,
    wants_test: bool,
}

#[derive(Serialize)]
struct File<'a> {
    name: &'a str,
    source: &'a str,
    mutants: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a>(
    &'a MutantId,
    Status,
    /// 1 for known debt.
    u8,
    /// The line and column of its start, and of its end.
    [u32; 4],
    /// The operator, function, replacement, reason and next step.
    [Text; 5],
    /// An index into [`Data::test_lists`].
    usize,
    /// The lines of the test's output.
    Vec<Text>,
);

impl<'a> Data<'a> {
    pub fn of(report: &'a Report, gaps: &'a [Gap]) -> Self {
        let (mut texts, mut lists) = (Table::default(), Table::default());
        let file = |(name, results): (&'a str, &'a [MutantResult])| File {
            name,
            source: report.sources[name].text(),
            mutants: Vec::from_iter(results.iter().map(|it| row(it, &mut texts, &mut lists))),
        };
        let files = report.by_file().map(file).collect();
        let list = |tests: &'a [String]| tests.iter().map(|test| texts.number(test)).collect();
        let gap = |gap: &'a Gap| GapEntry {
            id: &gap.id,
            summary: &gap.summary,
            mutants: gap.results.iter().map(|it| &it.mutant.id).collect(),
            suggestion: gap.suggestion_index(report),
            wants_test: gap.wants_test(),
        };
        Data {
            arguments: &report.run.arguments,
            options: report.run.options(),
            notices: &report.run.notices,
            caveats: report.run.account.sentences(),
            omissions: omissions(&report.run.account),
            weak_tests: (report.run.tests.iter().flat_map(|it| it.by_kind()))
                .map(|tests| (tests[0].kind.heading(), tests))
                .collect(),
            suggestions: &report.suggestions,
            gaps: gaps.iter().map(gap).collect(),
            files,
            test_lists: lists.items.into_iter().map(list).collect(),
            texts: texts.items,
        }
    }
}

fn row<'a>(
    result: &'a MutantResult,
    texts: &mut Table<&'a str>,
    lists: &mut Table<&'a [String]>,
) -> Row<'a> {
    let (mutant, verdict) = (&result.mutant, &result.verdict);
    let Location { start, end } = mutant.location;
    let [reason, next_step, output] = [&verdict.reason, &verdict.next_step, &verdict.output]
        .map(|text| text.as_deref().unwrap_or_default());
    let (operator, function) = (&*mutant.operator, &*mutant.function);
    let words = [operator, function, &mutant.replacement, reason, next_step];
    Row(
        &mutant.id,
        verdict.status,
        result.debt.into(),
        [start.line, start.column, end.line, end.column],
        words.map(|text| texts.number(text)),
        lists.number(&verdict.tests),
        output.lines().map(|line| texts.number(line)).collect(),
    )
}

/// What fails the run comes first.
fn omissions(account: &Account) -> Vec<Omissions> {
    let mut groups = account.unexamined.groups();
    groups.extend(account.left_out.groups());
    groups.sort_by_key(|group| group.remedy.is_none());
    let omissions = |group: Group| {
        let remedy = group.remedy.map_or(String::new(), |it| format!(". {it}"));
        Omissions {
            heading: format!("{}: {}{remedy}", group.label, group.what),
            places: group.parts,
        }
    };
    groups.into_iter().map(omissions).collect()
}
