//! `report.html`: one page that holds `report.json` and the scripts that show it.

use super::{Report, json};
use crate::model::verdict::Status;
use crate::wording::counted;
use minijinja::{Environment, Value, context};

pub const FILE_NAME: &str = "report.html";

const TEMPLATE: &str = include_str!("html/page.html");
const STYLE: &str = include_str!("html/page.css");
const SCRIPT: &str = concat!(
    include_str!("html/elements.js"),
    include_str!("html/code.js"),
    include_str!("html/report.js"),
    include_str!("html/diff.js"),
    include_str!("html/cards.js"),
    include_str!("html/listing.js"),
    include_str!("html/view.js"),
    include_str!("html/scores.js"),
    include_str!("html/page.js"),
);

pub fn render(report: &Report) -> String {
    let score = report.score();
    // With no `<` in it, nothing in the data can end its script element or open a comment there.
    let data = json::render(report).replace('<', "\\u003c");
    let values = context! {
        score => score.percent().map(|_| score.to_string()),
        detected => score.detected,
        judged => counted(score.detected + score.undetected, "judged mutant"),
        unjudged => report.count(Status::RuntimeError),
        pending => report.count(Status::Pending),
        arguments => report.run.arguments,
        options => report.run.options(),
        shard => report.run.shard,
        unexamined => report.run.account.sentences(),
        style => Value::from_safe_string(STYLE.into()),
        script => Value::from_safe_string(SCRIPT.into()),
        data => Value::from_safe_string(data),
    };
    // The name's extension turns escaping on.
    Environment::new()
        .render_named_str(FILE_NAME, TEMPLATE, values)
        .expect("the template is valid")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::verdict::Status::*;
    use crate::report::sample;

    const MARKUP: &str = "</script><!--<script><img src=x onerror=alert(1)>";

    fn with_markup_everywhere() -> Report {
        let mut report = sample::survivor(MARKUP, MARKUP, "img", MARKUP);
        report.results[0].verdict.tests = vec![MARKUP.into()];
        report.run.arguments = vec![MARKUP.into()];
        report.run.notices = vec![MARKUP.into()];
        report.run.found_with = vec![format!("\"{MARKUP}")];
        report
    }

    #[test]
    fn markup_from_the_project_stays_text() {
        let page = render(&with_markup_everywhere());
        assert!(!page.contains("<img") && !page.contains("<!--"));
        assert_eq!(
            page.matches("</script").count(),
            TEMPLATE.matches("</script").count()
        );
    }

    #[test]
    fn the_page_holds_the_whole_json_report() {
        let report = with_markup_everywhere();
        let page = render(&report);
        let (_, rest) = page.split_once(r#"type="application/json">"#).unwrap();
        let (data, _) = rest.split_once("</script>").unwrap();
        let parse = |text| serde_json::from_str::<serde_json::Value>(text).unwrap();
        assert_eq!(parse(data), parse(&json::render(&report)));
    }

    #[test]
    fn the_heading_gives_the_score_and_what_it_leaves_out() {
        let page = render(&sample::with_statuses(&[
            Killed,
            Killed,
            Survived,
            RuntimeError,
            Pending,
            Pending,
        ]));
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
        assert!(render(&Report::default()).contains("<h1>No score</h1>"));
    }
}
