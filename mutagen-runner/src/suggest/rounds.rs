//! Shares the time among the test modules, each of which searches in short-lived processes.

use super::draft_build::{DraftBuild, Run};
use super::drafts::DRIVER;
use super::engine::protocol::{
    ATTEMPT_FILE, Attempt, Case, ORDERS_FILE, Orders, Program, RECORDS_FILE, Rank, Record, SUBJECT,
    TemplateOrders, Tries, Trouble, Wire,
};
use super::plan::Plan;
use crate::judge::executor::Mode;
use crate::model::error::{Context, Result};
use crate::model::event::{Notice, Stage};
use crate::model::mutant::Mutant;
use crate::system::digest::digest;
use crate::system::files;
use crate::system::process::Ending;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// A template with which the real code ends the process so often is given up.
const MOST_CRASHES: usize = 3;
const SHORTEST_ROUND: Duration = Duration::from_millis(300);
const LONGEST_ROUND: Duration = Duration::from_secs(5);
/// Of the whole time, the share that may go to cutting down inputs that end the process.
const CUTTING_SHARE: f64 = 0.2;
/// For starting, and for finishing what was begun.
const GRACE: Duration = Duration::from_secs(20);

#[derive(Default)]
pub struct Results {
    pub cases: Vec<Case>,
    pub troubles: Vec<Trouble>,
    /// By the id of each mutant.
    pub tries: BTreeMap<String, Tries>,
    /// How many templates were given up for what the real code did.
    harmful: usize,
}

/// The search in one test module.
#[derive(Default)]
struct ModuleSearch {
    templates: Vec<TemplateOrders>,
    kept: Vec<Program>,
    crashes: BTreeMap<u64, usize>,
    fatal: Option<Fatal>,
    /// The mutants that its last whole round tried in vain.
    reached: Option<BTreeSet<String>>,
    spent: Duration,
    is_running: bool,
}

/// A mutant that ends the process, and the programs that it did so with, each better than the last.
struct Fatal {
    mutant: String,
    programs: Vec<Program>,
    is_least: bool,
}

struct State<'a> {
    plan: &'a Plan,
    searches: Vec<ModuleSearch>,
    ranks: BTreeMap<String, Rank>,
    sites: BTreeMap<String, u64>,
    results: Results,
    rounds: u64,
    time_for_cutting: Duration,
    /// The seconds that the observer has been told of.
    steps: u64,
}

pub fn search(
    build: &DraftBuild,
    plan: &Plan,
    compiled: &[usize],
    targets: &[Mutant],
    time: Duration,
) -> Result<Results> {
    let observer = build.setup.site.observer;
    // Nothing is called until each binary is known to be watched.
    let mut job = build.job(0)?;
    for home in 0..plan.homes.len() {
        build.usual_contacts(&mut job, home)?;
    }
    drop(job);
    observer.stage(Stage::Searching {
        mutants: targets.len(),
        seconds: time.as_secs() as usize,
    });
    let (state, started) = (
        &Mutex::new(State::new(plan, compiled, targets, time)),
        Instant::now(),
    );
    let jobs = build.setup.config.options.jobs.min(plan.homes.len());
    // Every module gets several turns.
    let round =
        (time * jobs as u32 / (4 * plan.homes.len() as u32)).clamp(SHORTEST_ROUND, LONGEST_ROUND);
    let work = |number| -> Result<()> {
        let mut job = build.job(number)?;
        let grounds = build.grounds(&job);
        let directory = &grounds.job;
        while let Some(left) = time.checked_sub(started.elapsed()) {
            let Some((home, orders)) = state.lock().unwrap().begin(round.min(left)) else {
                break;
            };
            let begun = Instant::now();
            for file in [RECORDS_FILE, ATTEMPT_FILE].map(|name| directory.join(name)) {
                files::remove(&file).cannot("remove", &file)?;
            }
            files::write_if_changed(&directory.join(ORDERS_FILE), orders.to_line())?;
            let run = Run {
                home,
                test: DRIVER,
                mode: Mode::Control,
                clock: round + GRACE,
                orders: Some(directory),
                has_variables: true,
            };
            let (ending, contacts) = build.run(&mut job, run)?;
            let harm = grounds.harm(contacts.as_ref());
            let read = |name| std::fs::read_to_string(directory.join(name)).unwrap_or_default();
            let (records, attempt) = (read(RECORDS_FILE), Attempt::from_line(&read(ATTEMPT_FILE)));
            let mut state = state.lock().unwrap();
            let file = &plan.homes[home].file;
            let crash = (ending != Ending::Passed).then(|| "ends the process".to_owned());
            let harm_or_crash = harm.as_ref().map(ToString::to_string).or(crash);
            if let Some((harm, attempt)) = harm_or_crash.zip(attempt.as_ref()) {
                let code = plan.written(&attempt.program, &[SUBJECT]);
                let with = attempt.mutant.as_deref().unwrap_or("the real code");
                observer.detail(&format!("with {with}, this {harm}:\n{code}"));
            }
            let records = records.lines().filter_map(Record::from_line);
            state.end(home, records, attempt, harm.is_some(), begun.elapsed());
            let found = state
                .ranks
                .values()
                .filter(|it| **it != Rank::UNFOUND)
                .count();
            observer.detail(&format!(
                "searched in {file}: {ending:?}, {found} told apart so far"
            ));
            while state.steps < started.elapsed().min(time).as_secs() {
                state.steps += 1;
                observer.on(crate::model::event::Event::Step);
            }
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs).map(|it| scope.spawn(move || work(it))).collect();
        workers
            .into_iter()
            .try_for_each(|it| it.join().expect("a job does not panic"))
    })?;
    let results = std::mem::take(&mut state.lock().unwrap().results);
    if results.harmful > 0 {
        observer.notice(&Notice::HarmfulCalls(results.harmful));
    }
    Ok(results)
}

impl<'a> State<'a> {
    fn new(plan: &'a Plan, compiled: &[usize], targets: &[Mutant], time: Duration) -> Self {
        let mut searches = Vec::from_iter(plan.homes.iter().map(|_| ModuleSearch::default()));
        for &number in compiled {
            let planned = &plan.templates[number];
            let template = &planned.template;
            searches[template.home].templates.push(TemplateOrders {
                number: number as u64,
                rank: template.rank,
                kinds: planned.draft.kinds.clone(),
                seeds: planned.seeds.clone(),
                role: template.role,
                cost: planned.cost,
                twin: plan.twin(number),
                may_panic: template.may_panic,
                is_plain: template.is_plain,
                is_capped: false,
            });
        }
        State {
            plan,
            searches,
            ranks: targets
                .iter()
                .map(|it| (it.id.0.clone(), Rank::UNFOUND))
                .collect(),
            sites: targets
                .iter()
                .map(|it| (it.id.0.clone(), digest((&it.file, it.location.start.line))))
                .collect(),
            results: Results::default(),
            rounds: 0,
            time_for_cutting: time.mul_f64(CUTTING_SHARE),
            steps: 0,
        }
    }

    /// A module's share of the time grows with the mutants that it may yet do something for.
    fn weight(&self, search: &ModuleSearch) -> f64 {
        let Some(best) = search.templates.iter().map(|it| it.rank).min() else {
            return 0.0;
        };
        let open = Vec::from_iter(self.ranks.iter().filter(|(_, rank)| **rank > best));
        let is_reached = |id| search.reached.as_ref().is_none_or(|it| it.contains(id));
        let reached = open.iter().filter(|(id, _)| is_reached(*id)).count();
        reached as f64 + open.len().min(1) as f64 / 2.0
    }

    /// The module that has a fatal program to cut down, or else the one that is furthest behind.
    fn next_home(&self) -> Option<usize> {
        let waiting = || (self.searches.iter().enumerate()).filter(|(_, it)| !it.is_running);
        let is_settled = self.ranks.values().all(|rank| *rank <= Rank::SETUP);
        let weights = waiting().map(|(home, it)| (home, it.spent.as_secs_f64(), self.weight(it)));
        let due = weights
            .filter(|it| it.2 > 0.0 && !is_settled)
            .map(|(home, spent, weight)| (home, spent / weight));
        let due = due.min_by(|one, other| one.1.total_cmp(&other.1));
        let cutting = waiting().find(|(_, it)| it.fatal.is_some());
        cutting.map(|it| it.0).or(due.map(|it| it.0))
    }

    fn begin(&mut self, time: Duration) -> Option<(usize, Orders)> {
        let home = self.next_home()?;
        let search = &mut self.searches[home];
        search.is_running = true;
        self.rounds += 1;
        let vocabulary = &self.plan.vocabularies[self.plan.homes[home].vocabulary];
        let panics = self
            .results
            .troubles
            .iter()
            .filter_map(|it| it.panic.as_ref());
        let targets = match &search.fatal {
            Some(fatal) => vec![(fatal.mutant.clone(), Rank::UNFOUND)],
            None => Vec::from_iter(self.ranks.clone()),
        };
        let orders = Orders {
            seed: self.rounds << 32,
            milliseconds: time.as_millis() as u64,
            sites: targets.iter().map(|it| self.sites[&it.0]).collect(),
            targets,
            templates: search.templates.clone(),
            kept: search.kept.clone(),
            samples: Vec::from_iter(vocabulary.samples.clone()),
            words: Vec::from_iter(vocabulary.words.clone()),
            numbers: Vec::from_iter(vocabulary.numbers.clone()),
            panics: panics.map(|it| (it.file.clone(), it.line)).collect(),
            fatal: (search.fatal.as_ref()).and_then(|it| it.programs.last().cloned()),
            is_least: search.fatal.as_ref().is_some_and(|it| it.is_least),
        };
        Some((home, orders))
    }

    /// `last` is what the process was doing when it ended.
    fn end(
        &mut self,
        home: usize,
        records: impl Iterator<Item = Record>,
        last: Option<Attempt>,
        did_harm: bool,
        took: Duration,
    ) {
        let (search, mut has_finished) = (&mut self.searches[home], false);
        search.is_running = false;
        let mut fatal = search.fatal.take();
        // One that a mutant ends has used less than its share.
        search.spent += took;
        for record in records {
            match record {
                Record::Kept(it) => search.kept.push(it),
                Record::Capped(template) => {
                    search.change(template, |orders| orders.is_capped = true)
                }
                Record::Trouble(it) => self.results.troubles.push(it),
                Record::Least => fatal.iter_mut().for_each(|it| it.is_least = true),
                Record::Found(case) if fatal.is_some() => {
                    // A crash may not come again, so those before it stay in reserve.
                    for old in self
                        .results
                        .cases
                        .iter_mut()
                        .filter(|it| it.mutants == case.mutants)
                    {
                        old.assertion.penalty = old.assertion.penalty.and(Rank::DETOUR);
                    }
                    self.results.cases.push(*case);
                }
                Record::Found(case) => {
                    for id in &case.mutants {
                        let rank = self.ranks.entry(id.clone());
                        rank.and_modify(|it| *it = self.plan.rank(&case).min(*it));
                    }
                    self.results.cases.push(*case);
                }
                Record::Tries(_) if fatal.is_some() => has_finished = true,
                Record::Tries(mut all) => {
                    all.retain(|(_, tries)| tries.reached > 0);
                    for (id, tries) in &all {
                        let all = self.results.tries.entry(id.clone()).or_default();
                        all.in_vain += tries.in_vain;
                        all.unseen += tries.unseen;
                        all.in_public += tries.in_public;
                    }
                    search.reached = Some(all.into_iter().map(|(id, _)| id).collect());
                    has_finished = true;
                }
            }
        }
        if let Some(mut fatal) = fatal {
            self.time_for_cutting = self.time_for_cutting.saturating_sub(took);
            let goes_on = !has_finished && !did_harm && !self.time_for_cutting.is_zero();
            let is_new =
                |it: &Attempt| it.mutant.is_some() && !fatal.programs.contains(&it.program);
            if let Some(attempt) = last.filter(|it| goes_on && is_new(it)) {
                fatal.programs.push(attempt.program);
                search.fatal = Some(fatal);
            }
            return;
        }
        match last {
            _ if has_finished => {}
            None => search.templates.clear(),
            Some(Attempt {
                at,
                program,
                mutant: None,
            }) => {
                let template = program.calls[at as usize];
                if did_harm {
                    search.templates.retain(|it| it.number != template);
                    self.results.harmful += 1;
                } else {
                    search.note_crash(template);
                }
            }
            Some(Attempt {
                program,
                mutant: Some(mutant),
                ..
            }) => {
                // It is sought no more, since each further find would end a process.
                self.ranks.remove(&mutant);
                self.results.tries.remove(&mutant);
                // Had the seal not ended it, the call might have given the right value.
                let programs = vec![program];
                search.fatal = (!did_harm).then_some(Fatal {
                    mutant,
                    programs,
                    is_least: false,
                });
            }
        }
    }
}

impl ModuleSearch {
    fn change(&mut self, template: u64, change: impl FnOnce(&mut TemplateOrders)) {
        self.templates
            .iter_mut()
            .find(|it| it.number == template)
            .map(change);
    }

    fn note_crash(&mut self, template: u64) {
        self.change(template, |orders| orders.is_capped = true);
        let crashes = self.crashes.entry(template).or_default();
        *crashes += 1;
        self.templates
            .retain(|it| it.number != template || *crashes < MOST_CRASHES);
    }
}
