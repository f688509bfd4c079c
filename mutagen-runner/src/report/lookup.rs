//! Finds a mutant or a gap by the start of its id.

use super::{Gap, MutantResult, Report};
use crate::model::error::{Result, fault};

pub enum Found<'a> {
    Mutant(&'a MutantResult),
    Gap(Gap<'a>),
}

impl<'a> Found<'a> {
    /// Never empty, and all in one file. A gap's example comes first.
    pub fn results(&self) -> &[&'a MutantResult] {
        match self {
            Found::Mutant(result) => std::slice::from_ref(result),
            Found::Gap(gap) => &gap.results,
        }
    }

    pub fn id(&self) -> &str {
        match self {
            Found::Mutant(result) => &result.mutant.id.0,
            Found::Gap(gap) => &gap.id.0,
        }
    }
}

/// Of several reports that have it, the first with a verdict for it is the one.
pub fn find<'a>(reports: &'a [Report], prefix: &str) -> Result<(&'a Report, Found<'a>)> {
    let start = prefix.trim().to_lowercase();
    let is_gap = start.starts_with('g');
    let mut found = Vec::new();
    for report in reports {
        let all: Vec<_> = match is_gap {
            true => report.gaps().into_iter().map(Found::Gap).collect(),
            false => report.results.iter().map(Found::Mutant).collect(),
        };
        let matching = all.into_iter().filter(|it| it.id().starts_with(&start));
        found.extend(matching.map(|it| (report, it)));
    }
    found.sort_by_key(|(_, it)| (it.id().to_owned(), !it.results()[0].was_run()));
    found.dedup_by(|(_, later), (_, first)| later.id() == first.id());

    if let [(_, one), (_, other), ..] = &found[..] {
        let (count, one, other) = (found.len(), one.id(), other.id());
        return Err(fault!(
            "`{prefix}` is ambiguous: {count} ids begin so, such as {one} and {other}"
        ));
    }
    let kind = if is_gap { "gap" } else { "mutant" };
    found.pop().ok_or_else(|| {
        fault!("the last run has no {kind} `{prefix}`. Run `cargo mutagen` again on its code")
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::verdict::Status::*;
    use crate::report::sample;

    #[test]
    fn a_unique_prefix_finds_a_mutant_or_all_of_a_gap() {
        let report = sample::with_statuses(&[Survived, Killed, Survived]);
        let reports = [
            sample::with_statuses(&[Pending]),
            report.clone(),
            report.clone(),
        ];
        assert_eq!(find(&reports, "000000000000").unwrap().0, &report);
        let size = |prefix: &str| match find(&reports, prefix) {
            Ok((_, found)) => Ok(found.results().len()),
            Err(error) => Err(error.to_string()),
        };
        assert_eq!(size("000000000001"), Ok(1));
        assert_eq!(size(&report.gaps()[0].id.0[..4].to_uppercase()), Ok(2));
        let ambiguous = "`0` is ambiguous: 3 ids begin so, such as 000000000000 and 000000000001";
        assert_eq!(size("0"), Err(ambiguous.into()));
        assert!(size("f").unwrap_err().contains("no mutant `f`"));
        assert!(size("gz").unwrap_err().contains("no gap `gz`"));
    }
}
