//! Joins the appraisal of tests to a run: it tells it what is product code, and places its findings.

use super::ledger::Ledger;
use crate::config::workspace::Workspace;
use crate::index::test_code::{Product, under_test};
use crate::index::{Index, on_deep_stack, test_places};
use crate::judge::appraisal::Appraisal;
use crate::model::error::Result;
use crate::model::weakness::{TestFindings, WeakTest};
use std::path::Path;

pub fn begin(workspace: &Workspace, ledger: &Ledger) -> Result<Appraisal> {
    let product = Product::of(&workspace.root, under_test(workspace.members()))?;
    let ids = ledger.standings().map(|(it, _)| it.mutant.id.clone());
    let is_product = move |file: &str, line| product.has_line(file, line);
    Ok(Appraisal::new(ids.collect(), Box::new(is_product)))
}

/// `root` has the source that was judged.
pub fn findings(appraisal: &Appraisal, root: &Path) -> Result<TestFindings> {
    let merits = appraisal.merits();
    let (unsure, sure): (Vec<_>, Vec<_>) = merits.iter().partition(|(_, it)| it.is_in_doubt());
    let weak = sure
        .iter()
        .filter_map(|(name, it)| Some((name.as_str(), it.weakness()?)));
    let weak = Vec::from_iter(weak);
    let places =
        on_deep_stack(|| test_places::find(&Index::new(root), weak.iter().map(|it| it.0)))?;
    let mut weak = Vec::from_iter(weak.into_iter().zip(places).map(
        |((name, kind), (file, at))| WeakTest {
            kind,
            file,
            at,
            name: name.to_owned(),
        },
    ));
    weak.sort();
    Ok(TestFindings {
        reaching: merits.len(),
        weak,
        unsure: unsure.into_iter().map(|(name, _)| name.clone()).collect(),
    })
}
