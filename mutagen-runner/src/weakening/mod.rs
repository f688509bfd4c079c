//! The gate on weakened tests, which finds the mutants that were detected before a change and no
//! longer are.
//!
//! If a change has taken anything from the tests ([`changes`]), the [`base`] is built. There only the
//! tests that were [`touched`] judge. Today's tests then judge what those detected, wherever
//! it has [`moved`].

mod base;
pub mod changes;
mod moved;
pub mod touched;

use crate::config::flags::RunArgs;
use crate::config::{Config, Scope};
use crate::model::error::{Error, Result};
use crate::model::event::{Event, Observer, Stage};
use crate::model::mutant::MutantId;
use crate::model::source::Source;
use crate::model::verdict::Status;
use crate::pipeline::work::WorkDirectory;
use crate::pipeline::{Goal, Pipeline};
use crate::report::{MutantResult, Report};
use crate::select::diff::{Changes, git};
use base::Base;
use changes::TestChanges;
use std::collections::{BTreeMap, HashSet};

#[derive(Default)]
pub struct Weakening {
    /// Each mutant that a touched test detected at the base, with that test.
    killers: BTreeMap<MutantId, String>,
    /// What today's tests do with those that still exist, and the files that they are in.
    results: Vec<MutantResult>,
    sources: moved::Sources,
    /// Why the base could not be judged.
    obstacle: Option<String>,
}

/// `run` is the one that the gate belongs to.
pub fn find(run: &Pipeline, observer: &dyn Observer) -> Result<Weakening> {
    let (config, root) = (run.config, &run.config.workspace.root);
    let since = config.args.since.as_ref();
    let Some(reference) = since.filter(|_| config.args.new_only && run.goal == Goal::Judge) else {
        return Ok(Weakening::default());
    };
    let old_files = base::old_files(&git::merge_base(reference, root)?, root)?;
    let changes = TestChanges::among(&old_files, config.workspace)?;
    if changes.is_empty() {
        return Ok(Weakening::default());
    }
    let observer = &WithoutNotices(observer);
    let judge = |config: &Config, judges| {
        let arguments = run.arguments.clone();
        let (goal, supervisors) = (Goal::Judge, run.supervisors);
        let findings = Pipeline {
            config,
            goal,
            arguments,
            supervisors,
            judges,
        }
        .run(observer)?;
        findings.ending.map(|()| findings.report)
    };

    let work = WorkDirectory::take(config.workspace, run.supervisors, observer)?;
    observer.stage(Stage::JudgingBase);
    let Some(base) = Base::make(config, &old_files, &work.path.join("base"))? else {
        return Ok(Weakening::default());
    };
    let before = match judge(&base.config()?, Some(&changes)) {
        // The change may be what mends it.
        Err(Error::BrokenProject(failure)) => {
            return Ok(Weakening {
                obstacle: failure
                    .lines()
                    .next()
                    .map(|it| it.trim_end_matches(':').into()),
                ..Weakening::default()
            });
        }
        report => report?,
    };
    drop((base, work));

    let killer = |it: &MutantResult| {
        let test = it
            .verdict
            .tests
            .first()
            .filter(|_| it.verdict.status.is_detected());
        Some((it.mutant.id.clone(), test?.clone()))
    };
    let killers = BTreeMap::from_iter(before.results.iter().filter_map(killer));
    let mut weakening = Weakening {
        killers,
        ..Weakening::default()
    };
    let judge_today = |config: Config| {
        observer.stage(Stage::JudgingOldKills);
        let reuse = run.config.reuse;
        judge(&Config { reuse, ..config }, None)
    };
    let args = &RunArgs {
        new_only: false,
        ..config.args.clone()
    };
    let mut killed = Vec::from_iter(before.mutants());
    killed.retain(|it| weakening.killers.contains_key(&it.id));
    let in_place = killed.iter().filter(|it| root.join(&it.file).exists());
    let in_place = Vec::from_iter(in_place.map(|&it| it.clone()));
    if !in_place.is_empty() {
        let today = judge_today(Config::replaying(args, config.workspace, in_place)?)?;
        (weakening.results, weakening.sources) = (today.results, today.sources);
    }

    let found = HashSet::<_>::from_iter(weakening.results.iter().map(|it| &it.mutant.id));
    killed.retain(|it| !found.contains(&it.id));
    let changed = config.scope.changes().into_iter().flat_map(Changes::files);
    let read = |file: String| {
        let text = std::fs::read_to_string(root.join(&file)).ok()?;
        Some((file, Source::new(text)))
    };
    let changed = changed.filter(|_| !killed.is_empty()).filter_map(read);
    let moved = moved::destinations(&killed, &before.sources, &changed.collect());
    if !moved.is_empty() {
        let mut files = Changes::default();
        moved.iter().for_each(|it| files.mark_new(&it.file));
        let today = judge_today(Config {
            scope: Scope::Changed(files),
            ..Config::replaying(args, config.workspace, moved)?
        })?;
        weakening.follow(&before, today);
    }
    Ok(weakening)
}

impl Weakening {
    /// Takes the results of those mutants of today that were detected under another id.
    fn follow(&mut self, before: &Report, today: Report) {
        let [then, now] = [before, &today].map(|it| (it.mutants().collect(), &it.sources));
        let old_ids = moved::old_ids(then, now);
        for result in today.results {
            let id = &result.mutant.id;
            if let Some(test) = old_ids.get(id).and_then(|old| self.killers.get(old)) {
                self.killers.insert(id.clone(), test.clone());
                self.results.push(result);
            }
        }
        self.sources.extend(today.sources);
    }

    /// Adds the mutants that are no longer known to be detected, and gives what to tell of the gate.
    pub fn add_to(self, report: &mut Report) -> String {
        if let Some(obstacle) = self.obstacle {
            let notice =
                format!("weakened tests cannot be found, since before the change {obstacle}");
            report.run.notices.push(notice.clone());
            return crate::report::capitalised(notice) + "\n";
        }
        let (sources, mut results) = (self.sources, self.results);
        let (count, kept) = (
            results.len(),
            results
                .iter()
                .filter(|it| it.verdict.status.is_detected())
                .count(),
        );
        results.retain(|it| it.is_open() || it.verdict.status == Status::RuntimeError);
        let mut text = String::new();
        for MutantResult {
            mutant, verdict, ..
        } in results.iter_mut().filter(|it| it.is_open())
        {
            let test = &self.killers[&mutant.id];
            let reason = verdict.reason.take().unwrap_or_default();
            verdict.reason = Some(format!(
                "Before this change, the test {test} detected it. {reason}"
            ));
            let (place, change) = (
                mutant.place(),
                crate::report::change(mutant, &sources[&mutant.file]),
            );
            text += &format!(
                "No longer detected: {place} {change} ({}), which used to fail {test}\n",
                mutant.id
            );
            report.run.weakened.insert(mutant.id.clone(), test.clone());
        }
        if count > 0 {
            text += &format!(
                "Of the mutants that the changed tests used to detect, {kept} of {count} still are\n"
            );
        }

        let old = std::mem::take(report);
        let is_replaced =
            |old: &MutantResult| results.iter().any(|it| it.mutant.id == old.mutant.id);
        let others = Vec::from_iter(old.results.into_iter().filter(|it| !is_replaced(it)));
        let sources = sources.into_iter().chain(old.sources).collect();
        *report = Report::new(sources, [others, results].concat(), old.run);
        text
    }
}

/// What they say of the base would mislead, and the run itself gives those of today.
struct WithoutNotices<'a>(&'a dyn Observer);

impl Observer for WithoutNotices<'_> {
    fn on(&self, event: Event) {
        if !matches!(event, Event::Notice(_)) {
            self.0.on(event);
        }
    }
}
