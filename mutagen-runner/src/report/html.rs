//! `report.html`: one page that holds the report's data and the scripts that show it.

mod data;

use super::{Gap, Report};
use crate::model::verdict::Status;
use crate::wording::counted;
use data::Data;

pub const FILE_NAME: &str = "report.html";

const SCRIPT: &str = concat!(
    include_str!("html/elements.js"),
    include_str!("html/lists.js"),
    include_str!("html/code.js"),
    include_str!("html/report.js"),
    include_str!("html/search.js"),
    include_str!("html/view.js"),
    include_str!("html/diff.js"),
    include_str!("html/cards.js"),
    include_str!("html/tabs/gaps.js"),
    include_str!("html/tabs/mutants.js"),
    include_str!("html/tabs/omissions.js"),
    include_str!("html/tabs/tests.js"),
    include_str!("html/scores.js"),
    include_str!("html/history.js"),
    include_str!("html/keys.js"),
    include_str!("html/page.js"),
);

/// The project's own text goes only into the data, so nothing else needs escaping.
pub fn render(report: &Report, gaps: &[Gap]) -> String {
    let score = report.score();
    let data = serde_json::to_string(&Data::of(report, gaps)).expect("every key is a string");
    format!(
        include_str!("html/page.html"),
        score = score
            .percent()
            .map_or("No score".into(), |_| score.to_string()),
        totals = totals(report),
        style = include_str!("html/page.css"),
        script = SCRIPT,
        // With no `<` in it, nothing in the data can end its script element or open a comment.
        data = data.replace('<', "\\u003c"),
    )
}

fn totals(report: &Report) -> String {
    let score = report.score();
    let mut text = match score.detected + score.undetected {
        0 => "No mutant was judged.".to_owned(),
        judged => {
            let judged = counted(judged, "judged mutant");
            format!("The tests detected {} of {judged}.", score.detected)
        }
    };
    for (status, words) in [
        (Status::RuntimeError, "could not be judged"),
        (Status::Pending, "pending"),
    ] {
        if let count @ 1.. = report.count(status) {
            text += &format!(" <strong>{count} {words}.</strong>");
        }
    }
    if let Some(shard) = report.run.shard {
        text += &format!(" This is shard {}/{}.", shard.index, shard.count);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::piece::{Part, Reason};
    use crate::model::verdict::Status::*;
    use crate::report::sample;
    use crate::report::unexamined::What;
    use serde_json::{Value, json};

    const MARKUP: &str = "</script><!--<script><img src=x onerror=alert(1)>";

    fn page(report: &Report) -> String {
        render(report, &report.gaps())
    }

    fn data(report: &Report) -> Value {
        let page = page(report);
        let (_, rest) = page.split_once(r#"type="application/json">"#).unwrap();
        serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
    }

    #[test]
    fn markup_from_the_project_stays_text() {
        let mut report = sample::survivor(MARKUP, MARKUP, "img", MARKUP);
        report.results[0].verdict.tests = vec![MARKUP.into()];
        report.run.arguments = vec![MARKUP.into()];
        report.run.notices = vec![MARKUP.into()];
        report.run.found_with = vec![format!("\"{MARKUP}")];
        let unexamined = &mut report.run.account.unexamined;
        unexamined.add(MARKUP, 1, What::ChangedLine);

        let page = page(&report);
        assert!(!page.contains("<img") && !page.contains("<!--"));
        assert_eq!(page.matches("</script").count(), 2);
        assert_eq!(data(&report)["files"][0]["source"], MARKUP);
    }

    #[test]
    fn what_mutants_share_is_held_once() {
        let mut report = sample::with_statuses(&[Killed, Killed]);
        report.results[1].verdict.output = Some("at 99\r\nassertion failed\r\n".into());
        let data = data(&report);
        let texts = json!([
            "comparison",
            "free_shipping",
            ">",
            "`large_orders` did not pass",
            "",
            "assertion failed",
            "at 99",
            "large_orders",
        ]);
        assert_eq!(data["texts"], texts);
        assert_eq!(data["testLists"], json!([[7]]));
        let (place, words) = ([2, 11, 2, 13], [0, 1, 2, 3, 4]);
        let row = json!([sample::id(1), "Killed", 0, place, words, 0, [6, 5]]);
        assert_eq!(data["files"][0]["mutants"][1], row);
    }

    #[test]
    fn each_kind_of_omission_has_all_its_places_and_what_fails_the_run_is_first() {
        let mut report = Report::default();
        let account = &mut report.run.account;
        (1..6).for_each(|line| account.unexamined.add("a.rs", line, What::ChangedLine));
        let function = What::Function("f".into());
        account.unexamined.add("a.rs", 3, function);
        account.left_out.add(Part::whole("b.rs"), Reason::Generated);
        account.left_out.add(Part::whole("c.rs"), Reason::Unparsed);

        let data = data(&report);
        let kinds = data["omissions"].as_array().unwrap();
        let expected = [
            ("Not judged: 1 item that cannot be parsed. Mark", 1),
            ("Not examined: 5 changed lines", 5),
            ("Not examined: 1 function", 1),
            ("Left alone: 1 file", 1),
        ];
        assert_eq!(kinds.len(), expected.len());
        for (kind, (heading, places)) in kinds.iter().zip(expected) {
            let found = kind["heading"].as_str().unwrap();
            assert!(found.starts_with(heading), "{found}");
            assert_eq!(kind["places"].as_array().unwrap().len(), places);
        }
    }

    #[test]
    fn the_heading_gives_the_score_and_what_it_leaves_out() {
        let statuses = [Killed, Killed, Survived, RuntimeError, Pending, Pending];
        let page = page(&sample::with_statuses(&statuses));
        for words in [
            "<title>66.6% ",
            "2 of 3 judged mutants",
            "1 could not be judged",
            "2 pending",
        ] {
            assert!(page.contains(words), "{words}");
        }
    }

    #[test]
    fn a_run_that_judged_nothing_has_no_score() {
        assert!(page(&Report::default()).contains("<h1>No score</h1>"));
    }
}
