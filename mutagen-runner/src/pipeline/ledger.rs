//! Where each mutant of a run stands. Nothing else holds that.

use crate::build::candidates::Planting;
use crate::judge::Origin;
use crate::model::event::{Event, Observer};
use crate::model::listing::Subject;
use crate::model::mutant::MutantId;
use crate::model::verdict::{Cause, Status, Verdict};
use std::collections::HashMap;
use std::sync::Mutex;

#[derive(Clone, Debug, PartialEq)]
pub enum Standing {
    /// It is behind a guard, and waits for its trials.
    Guarded,
    NeedsBuild(Need),
    Judged(Verdict, Origin),
}

/// Why only a build of its own can judge a mutant.
#[derive(Clone, Debug, PartialEq)]
pub enum Need {
    Constant,
    /// Its guard left a doubt: it may also act in a macro or a build script, or have used up the stack.
    Unsure,
    /// These two have rustc's message.
    Unguardable(String),
    RewriteFailed(String),
}

impl Standing {
    fn of(planting: Planting) -> Standing {
        match planting {
            Planting::Guarded => Standing::Guarded,
            Planting::CompileTime => Standing::NeedsBuild(Need::Constant),
            Planting::Unguardable(error) => Standing::NeedsBuild(Need::Unguardable(error)),
            Planting::RewriteFailed(error) => Standing::NeedsBuild(Need::RewriteFailed(error)),
            Planting::Unviable(error) => {
                Standing::Judged(Verdict::new(Status::CompileError, error), Origin::New)
            }
        }
    }

    /// What to report if the run goes no further. Only a constant may be left
    /// for `--rebuild` in a run that passes.
    pub fn verdict(&self) -> Verdict {
        match self {
            Standing::Judged(verdict, _) => verdict.clone(),
            Standing::Guarded | Standing::NeedsBuild(Need::Unguardable(_) | Need::Unsure) => {
                Verdict::not_run()
            }
            Standing::NeedsBuild(Need::Constant) => Verdict::pending(
                Cause::NeedsRebuild,
                "It is part of a constant, so only `--rebuild` can judge it.",
            ),
            Standing::NeedsBuild(Need::RewriteFailed(error)) => Verdict {
                next_step: Some(
                    "Judge it with `--rebuild`, or skip its function with `#[mutate(skip)]`."
                        .into(),
                ),
                ..Verdict::new(
                    Status::RuntimeError,
                    format!("Its function does not compile with guards: {error}"),
                )
            },
        }
    }
}

pub struct Ledger<'a> {
    entries: Vec<(Subject, Mutex<Standing>)>,
    by_id: HashMap<MutantId, usize>,
    observer: &'a dyn Observer,
}

impl<'a> Ledger<'a> {
    pub fn new(planted: Vec<(Subject, Planting)>, observer: &'a dyn Observer) -> Self {
        let by_id = planted
            .iter()
            .map(|(subject, _)| subject.mutant.id.clone())
            .zip(0..)
            .collect();
        let entries = planted
            .into_iter()
            .map(|(subject, planting)| (subject, Mutex::new(Standing::of(planting))));
        let ledger = Ledger {
            entries: entries.collect(),
            by_id,
            observer,
        };
        ledger
            .standings()
            .for_each(|(subject, standing)| ledger.announce(subject, &standing));
        ledger
    }

    pub fn standings(&self) -> impl Iterator<Item = (&Subject, Standing)> {
        self.entries
            .iter()
            .map(|(subject, standing)| (subject, standing.lock().unwrap().clone()))
    }

    pub fn subjects(&self, is_wanted: impl Fn(&Standing) -> bool) -> Vec<Subject> {
        let wanted = self.standings().filter(|(_, standing)| is_wanted(standing));
        wanted.map(|(subject, _)| subject.clone()).collect()
    }

    /// Whether it is in the run, and waits for its trials.
    pub fn is_guarded(&self, id: &MutantId) -> bool {
        let standing = self.by_id.get(id).map(|&it| &self.entries[it].1);
        standing.is_some_and(|it| *it.lock().unwrap() == Standing::Guarded)
    }

    pub fn set(&self, id: &MutantId, standing: Standing) {
        let (subject, place) = &self.entries[self.by_id[id]];
        self.announce(subject, &standing);
        *place.lock().unwrap() = standing;
    }

    fn announce(&self, subject: &Subject, standing: &Standing) {
        if let Standing::Judged(verdict, _) = standing {
            self.observer.on(Event::Verdict(&subject.mutant, verdict));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_mutant_of_compile_time_code_may_wait_for_a_rebuild() {
        let left_as = |planting| {
            let verdict = Standing::of(planting).verdict();
            (verdict.status, verdict.cause)
        };
        assert_eq!(
            left_as(Planting::CompileTime),
            (Status::Pending, Some(Cause::NeedsRebuild))
        );
        assert_eq!(
            left_as(Planting::Unguardable("E".into())),
            (Status::Pending, Some(Cause::NotRun))
        );
        assert_eq!(
            left_as(Planting::RewriteFailed("E".into())),
            (Status::RuntimeError, None)
        );
    }
}
