//! Shares the time among the test modules, each of which searches in short-lived processes.

use super::bench::{Bench, ENGINE, Item, Run};
use super::engine::protocol::{
    ATTEMPT_FILE, Attempt, Brief, Case, ORDERS_FILE, Orders, RECORDS_FILE, Rank, Record, Trouble,
    UNRANKED, Wire,
};
use super::plan::{Plan, Planned};
use super::template::HOLES;
use crate::error::{Context, Result};
use crate::files;
use crate::judge::executor::Mode;
use crate::mutant::Mutant;
use crate::wording::counted;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// The name of the test that searches.
const DRIVER: &str = "__search";
/// One error can hide another, but not for long.
const MOST_BUILDS: usize = 5;
/// A template with which the real code ends the process so often is given up.
const MOST_CRASHES: usize = 3;
const SHORTEST_ROUND: Duration = Duration::from_millis(300);
const LONGEST_ROUND: Duration = Duration::from_secs(5);
/// For starting, and for finishing what was begun.
const GRACE: Duration = Duration::from_secs(20);

#[derive(Default)]
pub struct Results {
    pub cases: Vec<Case>,
    pub troubles: Vec<Trouble>,
    /// By id, how many inputs reached the mutant and did not tell it apart.
    pub tries: BTreeMap<String, u64>,
}

/// Gives the numbers of the templates that compile.
pub fn compile(bench: &mut Bench, plan: &Plan) -> Result<Vec<usize>> {
    let mut numbers = Vec::from_iter(0..plan.templates.len());
    let stage = format!("Building {} to vary", counted(numbers.len(), "call"));
    bench.setup.site.observer.stage(&stage, None);
    for _ in 0..MOST_BUILDS {
        let mut items: Vec<_> = numbers
            .iter()
            .map(|it| item(*it, &plan.templates[*it]))
            .collect();
        items.extend((0..plan.homes.len()).map(|home| driver(home, &numbers, plan)));
        let rejected = bench.build(&items)?;
        if rejected.is_empty() {
            break;
        }
        let has_driver = |number: usize| {
            !rejected.contains(&(numbers.len() + plan.templates[number].template.home))
        };
        let kept = numbers.iter().enumerate();
        let kept = kept.filter(|(index, number)| !rejected.contains(index) && has_driver(**number));
        numbers = kept.map(|(_, number)| *number).collect();
    }
    Ok(numbers)
}

fn item(
    number: usize,
    Planned {
        template, draft, ..
    }: &Planned,
) -> Item {
    let (conditions, setup, subject) = (template.conditions.concat(), &draft.setup, &draft.subject);
    let code = format!(
        "{conditions} fn __draft_{number}({HOLES}: &{ENGINE}::holes::Holes) \
         -> {ENGINE}::observe::Pinned {{ use self::{ENGINE}::observe::prelude::*;\n\
         {setup}return match (&&&&__Seen(&({subject}))).__open() {{ \
         __Ok((path, it)) => (&&&&__Seen(it)).__pin(path), \
         __Err((path, it)) => (&&&&__Seen(it)).__pin(path) }}; }}"
    );
    Item {
        home: template.home,
        code,
    }
}

fn driver(home: usize, numbers: &[usize], plan: &Plan) -> Item {
    let mut code = String::new();
    for number in numbers
        .iter()
        .filter(|it| plan.templates[**it].template.home == home)
    {
        let conditions = plan.templates[*number].template.conditions.concat();
        code += &format!("{conditions} all.add({number}, __draft_{number}); ");
    }
    if !code.is_empty() {
        code = format!(
            "#[test] fn {DRIVER}() {{ let mut all = {ENGINE}::Templates::default(); \
             {code}all.search(); }} extern crate {ENGINE};"
        );
    }
    Item { home, code }
}

/// The search in one test module.
#[derive(Default)]
struct Field {
    briefs: Vec<Brief>,
    crashes: BTreeMap<u64, usize>,
    fatal: Option<Attempt>,
    /// The mutants that its last whole round tried in vain.
    reached: Option<BTreeSet<String>>,
    spent: Duration,
    is_running: bool,
}

struct State<'a> {
    plan: &'a Plan,
    fields: Vec<Field>,
    ranks: BTreeMap<String, Rank>,
    results: Results,
    rounds: u64,
    /// The seconds that the observer has been told of.
    steps: u64,
}

pub fn search(
    bench: &Bench,
    plan: &Plan,
    compiled: &[usize],
    targets: &[Mutant],
    time: Duration,
) -> Result<Results> {
    let observer = bench.setup.site.observer;
    let stage = format!(
        "Searching for inputs that tell {} apart",
        counted(targets.len(), "mutant")
    );
    observer.stage(&stage, Some(time.as_secs() as usize));
    let (state, started) = (
        &Mutex::new(State::new(plan, compiled, targets)),
        Instant::now(),
    );
    let jobs = bench.setup.config.options.jobs.min(plan.homes.len());
    // Every module gets several turns.
    let round =
        (time * jobs as u32 / (4 * plan.homes.len() as u32)).clamp(SHORTEST_ROUND, LONGEST_ROUND);
    let work = |number| -> Result<()> {
        let (mut job, directory) = (bench.job(number)?, bench.directory(number)?);
        while let Some(left) = time.checked_sub(started.elapsed()) {
            let Some((home, orders)) = state.lock().unwrap().begin(round.min(left)) else {
                break;
            };
            for file in [RECORDS_FILE, ATTEMPT_FILE].map(|name| directory.join(name)) {
                files::remove(&file).cannot("remove", &file)?;
            }
            files::write_if_changed(&directory.join(ORDERS_FILE), orders.to_line())?;
            let run = Run {
                home,
                test: DRIVER,
                mode: Mode::Control,
                clock: round + GRACE,
                orders: Some(&directory),
            };
            let ending = bench.run(&mut job, run)?;
            let read = |name| std::fs::read_to_string(directory.join(name)).unwrap_or_default();
            let (records, attempt) = (read(RECORDS_FILE), Attempt::from_line(&read(ATTEMPT_FILE)));
            let mut state = state.lock().unwrap();
            let file = &plan.homes[home].file;
            state.end(home, records.lines().filter_map(Record::from_line), attempt);
            let found = state.ranks.values().filter(|it| **it != UNRANKED).count();
            observer.detail(&format!(
                "searched in {file}: {ending:?}, {found} told apart so far"
            ));
            while state.steps < started.elapsed().min(time).as_secs() {
                state.steps += 1;
                observer.on(crate::event::Event::Step);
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
    Ok(std::mem::take(&mut state.lock().unwrap().results))
}

impl<'a> State<'a> {
    fn new(plan: &'a Plan, compiled: &[usize], targets: &[Mutant]) -> Self {
        let mut fields = Vec::from_iter(plan.homes.iter().map(|_| Field::default()));
        for &number in compiled {
            let Planned {
                template,
                draft,
                seeds,
            } = &plan.templates[number];
            fields[template.home].briefs.push(Brief {
                number: number as u64,
                rank: template.rank,
                kinds: draft.kinds.clone(),
                seeds: seeds.clone(),
                ..Brief::default()
            });
        }
        State {
            plan,
            fields,
            ranks: targets
                .iter()
                .map(|it| (it.id.0.clone(), UNRANKED))
                .collect(),
            results: Results::default(),
            rounds: 0,
            steps: 0,
        }
    }

    /// A module's share of the time grows with the mutants that it may yet do something for.
    fn weight(&self, field: &Field) -> f64 {
        let Some(best) = field.briefs.iter().map(|it| it.rank).min() else {
            return 0.0;
        };
        let open = Vec::from_iter(self.ranks.iter().filter(|(_, rank)| **rank > best));
        let is_reached = |id| field.reached.as_ref().is_none_or(|it| it.contains(id));
        let reached = open.iter().filter(|(id, _)| is_reached(*id)).count();
        reached as f64 + open.len().min(1) as f64 / 2.0
    }

    fn begin(&mut self, time: Duration) -> Option<(usize, Orders)> {
        let waiting = self
            .fields
            .iter()
            .enumerate()
            .filter(|(_, it)| !it.is_running);
        let weights = waiting.map(|(home, it)| (home, it.spent.as_secs_f64(), self.weight(it)));
        let due = weights
            .filter(|it| it.2 > 0.0)
            .map(|(home, spent, weight)| (home, spent / weight));
        let (home, _) = due.min_by(|one, other| one.1.total_cmp(&other.1))?;
        let field = &mut self.fields[home];
        (field.is_running, field.spent) = (true, field.spent + time);
        self.rounds += 1;
        let vocabulary = &self.plan.vocabularies[self.plan.homes[home].vocabulary];
        let orders = Orders {
            seed: self.rounds << 32,
            milliseconds: time.as_millis() as u64,
            targets: Vec::from_iter(self.ranks.clone()),
            templates: field.briefs.clone(),
            samples: Vec::from_iter(vocabulary.samples.clone()),
            words: Vec::from_iter(vocabulary.words.clone()),
            numbers: Vec::from_iter(vocabulary.numbers.clone()),
            fatal: field.fatal.take(),
        };
        Some((home, orders))
    }

    /// `last` is what the process was doing when it ended.
    fn end(&mut self, home: usize, records: impl Iterator<Item = Record>, last: Option<Attempt>) {
        let (field, mut has_finished) = (&mut self.fields[home], false);
        field.is_running = false;
        for record in records {
            match record {
                Record::Kept(it) => field.change(it.template, |brief| brief.kept.push(it.input)),
                Record::Tamed(template) => field.change(template, |brief| brief.is_tamed = true),
                Record::Trouble(it) => self.results.troubles.push(it),
                Record::Found(case) => {
                    let template = &self.plan.templates[case.template as usize].template;
                    for id in &case.mutants {
                        let rank = self.ranks.entry(id.clone()).or_insert(UNRANKED);
                        *rank = (template.rank + case.assertion.penalty).min(*rank);
                    }
                    self.results.cases.push(case);
                }
                Record::Tries(mut all) => {
                    all.retain(|(_, tries)| *tries > 0);
                    for (id, tries) in &all {
                        *self.results.tries.entry(id.clone()).or_default() += tries;
                    }
                    field.reached = Some(all.into_iter().map(|(id, _)| id).collect());
                    has_finished = true;
                }
            }
        }
        match last {
            _ if has_finished => {}
            None => field.briefs.clear(),
            Some(Attempt {
                template,
                mutant: None,
                ..
            }) => field.note_crash(template),
            Some(attempt) => {
                // It is sought no more, since each further find would end a process.
                self.ranks
                    .retain(|id, _| Some(id) != attempt.mutant.as_ref());
                field.fatal = Some(attempt);
            }
        }
    }
}

impl Field {
    fn change(&mut self, template: u64, change: impl FnOnce(&mut Brief)) {
        self.briefs
            .iter_mut()
            .find(|it| it.number == template)
            .map(change);
    }

    fn note_crash(&mut self, template: u64) {
        self.change(template, |brief| brief.is_tamed = true);
        let crashes = self.crashes.entry(template).or_default();
        *crashes += 1;
        self.briefs
            .retain(|it| it.number != template || *crashes < MOST_CRASHES);
    }
}
