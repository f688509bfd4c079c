//! What excuses an undetected mutant: the accepted list, and under `--new-only` its age.

use super::stale::{self, Gone};
use crate::accepted::Accepted;
use crate::config::Config;
use crate::model::event::{Notice, Observer};
use crate::model::mutant::Mutant;
use crate::model::source::Source;
use crate::model::verdict::Verdict;
use crate::report::{MutantResult, RunInfo};
use crate::select::diff::Novelty;
use std::collections::BTreeMap;

pub struct Waivers<'a> {
    config: &'a Config<'a>,
    accepted: Accepted,
    novelty: Option<Novelty>,
}

impl<'a> Waivers<'a> {
    pub fn load(config: &'a Config<'a>) -> crate::model::error::Result<Self> {
        let root = &config.workspace.root;
        let changes = config.scope.changes().filter(|_| config.args.new_only);
        Ok(Waivers {
            config,
            accepted: Accepted::load(root)?,
            novelty: changes.map(|changes| changes.novelty(root)),
        })
    }

    /// Finds the entries that have moved or gone stale. `mutants` are all that the run has.
    pub fn review(
        &mut self,
        mutants: &[Mutant],
        sources: &BTreeMap<String, Source>,
        gone: &Gone,
        run: &mut RunInfo,
        observer: &dyn Observer,
    ) {
        let moved = self
            .accepted
            .follow(mutants, sources, &self.config.workspace.root);
        // Only a run that sees everything can rule out a second candidate for good.
        if !stale::sees_everything(self.config) {
            return;
        }
        let prune = run.command("accept --prune");
        if !moved.is_empty() {
            observer.notice(&Notice::Moved {
                mutants: moved.len(),
                prune: prune.clone(),
            });
        }
        run.moved = moved;
        for entry in stale::entries(&self.accepted, mutants, gone) {
            let (id, function, file) = (&entry.id, &entry.function, &entry.file);
            observer.notice(&Notice::Stale {
                id: id.clone(),
                file: file.clone(),
                function: function.clone(),
                prune: prune.clone(),
            });
            run.stale.push(id.clone());
        }
    }

    pub fn apply(&self, mutant: Mutant, verdict: Verdict) -> MutantResult {
        let mut result = MutantResult::new(mutant, verdict, &self.accepted);
        let is_old = |novelty: &Novelty| !novelty.introduced(&result.mutant);
        result.debt |= result.is_undetected() && self.novelty.as_ref().is_some_and(is_old);
        result
    }
}
