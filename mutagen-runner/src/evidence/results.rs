//! The latest verdict of every mutant, whichever run or replay reached it. `show`, `replay`, `accept`
//! and `suggest` all read this one state.

use super::journal;
use crate::model::error::Result;
use crate::model::mutant::{Mutant, MutantId};
use crate::model::source::Source;
use crate::report::{MutantResult, Report, RunInfo};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::time::SystemTime;

const FILE: &str = "work/results";

/// The newest run comes first. Each mutant is in only one.
pub struct Results {
    runs: Vec<Run>,
}

#[derive(Serialize, Deserialize)]
struct Run {
    ended: SystemTime,
    arguments: Vec<String>,
    sources: BTreeMap<String, String>,
    results: Vec<MutantResult>,
}

impl Results {
    /// `home` is where the runner keeps all that it has.
    pub fn read(home: &Path) -> Results {
        Results {
            runs: journal::read(&home.join(FILE)),
        }
    }

    pub fn by_id(&self) -> HashMap<&MutantId, &MutantResult> {
        let results = self.runs.iter().flat_map(|run| &run.results);
        results.map(|it| (&it.mutant.id, it)).collect()
    }

    /// `is_gone` tells the mutants that this run would have had, if they still existed.
    pub fn save_with(
        mut self,
        home: &Path,
        latest: &Report,
        is_gone: impl Fn(&Mutant) -> bool,
    ) -> Result<()> {
        let results = Vec::from_iter(latest.results.iter().filter(|it| it.was_run()).cloned());
        let judged = HashSet::<_>::from_iter(results.iter().map(|it| it.mutant.id.clone()));
        for run in &mut self.runs {
            run.results
                .retain(|it| !judged.contains(&it.mutant.id) && !is_gone(&it.mutant));
        }
        let sources = latest.sources.iter();
        let run = Run {
            ended: SystemTime::now(),
            arguments: latest.run.arguments.clone(),
            sources: sources
                .map(|(file, it)| (file.clone(), it.text().to_owned()))
                .collect(),
            results,
        };
        self.runs.insert(0, run);
        self.runs.retain(|run| !run.results.is_empty());
        for Run {
            sources, results, ..
        } in &mut self.runs
        {
            sources.retain(|file, _| results.iter().any(|it| it.mutant.file == *file));
        }
        journal::write(&home.join(FILE), &self.runs)
    }

    /// The report with the verdicts that have been reached since it was written, and then the other
    /// mutants of each run. With `same_arguments`, only a run like the report's own can correct it.
    pub fn around(
        self,
        mut report: Report,
        written: SystemTime,
        same_arguments: bool,
    ) -> Vec<Report> {
        let places = report
            .mutants()
            .map(|it| (it.id.clone(), it.twins))
            .zip(0..);
        let (places, mut others) = (HashMap::<_, usize>::from_iter(places), Vec::new());
        for mut run in self.runs {
            run.results.retain(|it| {
                let Some(&place) = places.get(&(it.mutant.id.clone(), it.mutant.twins)) else {
                    return true;
                };
                let is_alike =
                    !same_arguments || report.run.arguments_for(&it.mutant.id) == run.arguments;
                let old = &mut report.results[place];
                if run.ended > written && is_alike {
                    (old.verdict, old.debt) = (it.verdict.clone(), it.debt);
                }
                !old.was_run()
            });
            let sources = run
                .sources
                .into_iter()
                .map(|(file, it)| (file, Source::new(it)));
            let info = RunInfo {
                arguments: run.arguments,
                ..RunInfo::default()
            };
            others.push(Report::new(sources.collect(), run.results, info));
        }
        others.insert(0, report);
        others
    }
}
