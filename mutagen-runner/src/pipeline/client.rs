//! Joins the policy to a run: it gives it the stored facts, and takes its new ones and its verdicts.

use super::ledger::{Ledger, Need, Standing};
use crate::build::plain::Plain;
use crate::build::setup::Setup;
use crate::evidence::present::Present;
use crate::evidence::{Recalled, Reuse, Store};
use crate::judge::appraisal::Appraisal;
use crate::judge::facts::{Fact, Trace};
use crate::judge::suite::Suite;
use crate::judge::test::Test;
use crate::judge::{Activation, Client, Origin};
use crate::model::error::Result;
use crate::model::listing::Subject;
use crate::model::verdict::{Cause, Verdict};
use crate::weakening::touched::Touched;
use std::collections::BTreeSet;

#[derive(Clone, Copy)]
pub struct RunClient<'a> {
    pub setup: &'a Setup<'a>,
    pub plain: &'a Plain<'a>,
    pub ledger: &'a Ledger<'a>,
    pub present: &'a Present,
    pub store: &'a Store,
    pub appraisal: Option<&'a Appraisal>,
    /// Only these tests judge.
    pub touched: Option<&'a Touched<'a>>,
    pub activation: Activation,
    /// What tests take in such a build says nothing of the usual one, and their failures nothing of the project.
    pub is_optimised: bool,
}

impl RunClient<'_> {
    pub fn recall(&self) -> Recalled {
        let reuse = self.setup.config.reuse;
        let change = |ground: &_| self.present.change(ground);
        let mut recalled = self.store.recall(self.activation, reuse, change);
        if reuse == Reuse::CleanRuns {
            recalled.facts.outcomes.clear();
        }
        recalled
    }
}

impl Client for RunClient<'_> {
    fn deliver(&self, Subject { mutant, .. }: &Subject, verdict: Verdict, origin: Origin) {
        let is_guarded = self.activation == Activation::Guard;
        let may_act_in_build = is_guarded && self.present.code.may_act_in_build(mutant);
        let standing = match verdict.cause {
            Some(Cause::NotRun) if is_guarded => Standing::Guarded,
            Some(Cause::NotRun | Cause::NeedsRebuild) => Standing::NeedsBuild(Need::Unsure),
            _ if may_act_in_build && verdict.status.is_undetected() => {
                Standing::NeedsBuild(Need::Unsure)
            }
            _ => Standing::Judged(verdict, origin),
        };
        self.ledger.set(&mutant.id, standing);
    }

    fn passes_plainly(&self) -> Result<Option<bool>> {
        match self.is_optimised {
            true => Ok(Some(false)),
            false => self.plain.passes().map(Some),
        }
    }

    fn keeps_state(&self, entered: &BTreeSet<String>) -> bool {
        self.present.keeps_state(entered)
    }

    fn admits(&self, test: &Test) -> bool {
        // A plain edit has no probes, so nothing tells what its tests run.
        let touched = self
            .touched
            .filter(|_| self.activation == Activation::Guard);
        touched.is_none_or(|it| it.has(test, self.store))
    }

    fn appraisal(&self) -> Option<&Appraisal> {
        self.appraisal
    }

    fn keep(&self, suite: &Suite, fact: &Fact, trace: &Trace) -> Result<()> {
        match fact {
            Fact::Recording(..) | Fact::Profile(..) if self.is_optimised => Ok(()),
            _ => (self.present).keep(self.store, self.activation, suite, fact, trace),
        }
    }

    fn forget(&self, test: &str) -> Result<()> {
        self.store.forget(test)
    }
}
