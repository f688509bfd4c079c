//! How a run's verdicts stand to earlier ones.

use super::ledger::{Ledger, Standing};
use crate::evidence::Change;
use crate::evidence::results::Results;
use crate::judge::Origin;
use crate::model::mutant::MutantId;
use std::collections::{BTreeMap, HashMap};

#[derive(Clone, Default, PartialEq)]
pub struct News {
    /// How many of its mutants an earlier run judged.
    pub known: usize,
    pub reused: usize,
    pub newly_detected: usize,
    pub newly_undetected: usize,
    /// If few of those were reused, the change that ended the most.
    pub cause: Option<Change>,
}

impl News {
    /// `changes` has what ended each mutant's earlier outcome.
    pub fn of(ledger: &Ledger, earlier: &Results, changes: &HashMap<MutantId, Change>) -> News {
        let (mut news, earlier, mut causes) = (News::default(), earlier.by_id(), BTreeMap::new());
        for (subject, standing) in ledger.standings() {
            let Standing::Judged(verdict, origin) = standing else {
                continue;
            };
            let (id, now) = (&subject.mutant.id, verdict.status);
            let before = earlier.get(id).map(|it| it.verdict.status);
            let before = before.filter(|it| it.is_detected() || it.is_undetected());
            news.known += usize::from(before.is_some());
            news.reused += usize::from(origin == Origin::Reused);
            news.newly_detected +=
                usize::from(now.is_detected() && before.is_some_and(|it| it.is_undetected()));
            news.newly_undetected +=
                usize::from(now.is_undetected() && before.is_some_and(|it| it.is_detected()));
            if let Some(change) = changes.get(id).filter(|_| origin == Origin::New) {
                *causes.entry(change).or_insert(0) += 1;
            }
        }
        let is_little = causes.values().sum::<usize>() > news.reused;
        let commonest = causes.into_iter().max_by_key(|(_, count)| *count);
        news.cause = commonest.filter(|_| is_little).map(|(it, _)| it.clone());
        news
    }
}
