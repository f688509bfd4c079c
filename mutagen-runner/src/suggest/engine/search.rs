//! Varies inputs, guided by the guards, until a mutant gives another result than the real code.

use super::protocol::{
    Assertion, Attempt, Case, DIRECTORY_VARIABLE, Input, Kind, ORDERS_FILE, Orders, RECORDS_FILE,
    Rank, Record, TemplateOrders, Trouble, UNRANKED, Value, Wire,
};
use super::random::{Random, mix};
use super::run::{Compiled, Outcome, Patience, Run, Runner};
use super::shrink::shrink;
use super::vary::{CAP, Varier};
use super::watch::{Mode, Visit};
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// An input that shows nothing new is tried with only so many of the mutants that it reaches.
const MUTANTS_PER_INPUT: usize = 8;
/// How many inputs that reach a mutant are kept for it, and as many again that infect it.
const LEADS: usize = 12;
/// How many samples a new template is first tried with.
const FIRST_SAMPLES: usize = 150;
/// How long one entry is varied for, so that slow code gets no more time than quick code.
const TURN: Duration = Duration::from_micros(1500);
const SLOW_RUN: Duration = Duration::from_millis(50);
const LONGEST_SHRINKING: Duration = Duration::from_millis(600);
/// The size of the table of what has been seen. A collision only loses a little guidance.
const FEATURES: usize = 1 << 22;

struct Template<'a> {
    code: Compiled,
    given: &'a TemplateOrders,
    /// Indices into the corpus.
    entries: Vec<usize>,
    is_capped: bool,
    has_returned: bool,
    has_hung: bool,
}

impl<'a> Template<'a> {
    /// `None` if a `cfg` has left it out.
    fn new(given: &'a TemplateOrders, compiled: &[Compiled]) -> Option<Self> {
        Some(Template {
            code: *compiled.iter().find(|code| code.0 == given.number)?,
            given,
            entries: Vec::new(),
            is_capped: given.is_capped,
            has_returned: false,
            has_hung: false,
        })
    }
}

/// An input that did something new.
struct Entry {
    template: usize,
    input: Input,
    used: u64,
    operands: Vec<(f64, f64)>,
}

#[derive(Default)]
struct Target {
    rank: Rank,
    /// Inputs that reached it and did not tell it apart, and how many of those it was run on.
    tries: u64,
    runs: u64,
    /// Entries that only reach it, and entries that infect it.
    leads: [Vec<usize>; 2],
}

struct Search<'a> {
    orders: &'a Orders,
    runner: Runner,
    random: Random,
    records: File,
    deadline: Instant,
    templates: Vec<Template<'a>>,
    targets: Vec<Target>,
    corpus: Vec<Entry>,
    seen: Vec<bool>,
    panics: HashSet<(String, u64)>,
}

/// Carries out the runner's orders, if there are any.
pub fn search(compiled: &[Compiled]) {
    let Some(directory) = std::env::var_os(DIRECTORY_VARIABLE).map(PathBuf::from) else {
        return;
    };
    let orders = fs::read_to_string(directory.join(ORDERS_FILE)).expect("the runner wrote them");
    let orders = &Orders::from_line(&orders).expect("the runner wrote them whole");
    let target = |&(_, rank): &(String, Rank)| Target {
        rank,
        ..Target::default()
    };
    let ids = orders.targets.iter().map(|(id, _)| id.clone()).collect();
    let mut search = Search {
        orders,
        records: File::create(directory.join(RECORDS_FILE)).expect("the job may write here"),
        runner: Runner::new(&directory, ids).expect("the job may write here"),
        random: Random(orders.seed),
        deadline: Instant::now() + Duration::from_millis(orders.milliseconds),
        templates: (orders.templates.iter())
            .filter_map(|given| Template::new(given, compiled))
            .collect(),
        targets: orders.targets.iter().map(target).collect(),
        corpus: Vec::new(),
        seen: vec![false; FEATURES],
        panics: HashSet::new(),
    };
    search.resume();
    search.try_seeds();
    while !search.is_over() && !search.corpus.is_empty() {
        search.take_turn();
    }
    let tries = search.targets.iter().map(|target| target.tries);
    let tries = search.runner.ids.iter().cloned().zip(tries).collect();
    search.write(Record::Tries(tries));
}

impl Search<'_> {
    fn write(&mut self, record: Record) {
        let written = self.records.write_all(record.to_line().as_bytes());
        written.expect("the job may write here");
    }

    fn is_over(&self) -> bool {
        let is_settled = self.targets.iter().all(|target| target.rank == 0);
        is_settled || self.runner.is_spent() || Instant::now() > self.deadline
    }

    fn run(&mut self, template: usize, input: &Input, mode: Mode, patience: Patience) -> Run {
        let code = self.templates[template].code;
        self.runner.run(code, input, mode, patience)
    }

    /// Takes up where the last process ended.
    fn resume(&mut self) {
        let orders = self.orders;
        for template in 0..self.templates.len() {
            let given = self.templates[template].given;
            for input in &given.kept {
                let run = self.run(template, input, Mode::Trace, Patience::Little);
                if self.is_new(template, &run) {
                    self.keep(template, &run);
                }
            }
            let fatal = orders.fatal.as_ref();
            if let Some(fatal) = fatal.filter(|fatal| fatal.template == given.number) {
                self.note_fatal(template, fatal);
            }
        }
    }

    /// A mutant that ends the process is detected. It cannot be run again, so nothing is shrunk.
    fn note_fatal(&mut self, template: usize, fatal: &Attempt) {
        let run = self.run(template, &fatal.input, Mode::Real, Patience::Little);
        if let Outcome::Returned(Some(assertion)) = run.outcome {
            self.write(Record::Found(Case {
                template: fatal.template,
                input: run.input,
                assertion,
                mutants: fatal.mutant.iter().cloned().collect(),
            }));
        }
    }

    /// Tries each seed, and gives new templates some samples in place of their texts.
    fn try_seeds(&mut self) {
        let orders = self.orders;
        for turn in 0..FIRST_SAMPLES {
            for template in 0..self.templates.len() {
                let given = self.templates[template].given;
                let has_texts = given.kinds.contains(&Kind::Text);
                let mut input = match given.seeds.get(turn) {
                    _ if self.is_over() => return,
                    Some(seed) => seed.clone(),
                    None if has_texts && given.kept.is_empty() => given.seeds[0].clone(),
                    None => continue,
                };
                let holes = input.iter_mut().zip(&given.kinds);
                for (value, _) in holes.filter(|it| *it.1 == Kind::Text) {
                    let sample = self.random.pick(&orders.samples);
                    if let Some(sample) = sample.filter(|_| turn >= given.seeds.len()) {
                        *value = Value::Text(sample.clone());
                    }
                }
                self.try_input(template, &input);
            }
        }
    }

    /// Mostly an entry that leads to a mutant, and otherwise any, the later ones more often.
    fn choose_entry(&mut self) -> usize {
        for _ in 0..if self.random.one_in(3) { 0 } else { 50 } {
            let target = &self.targets[self.random.below(self.targets.len())];
            // A better test for a mutant matters less than a first one for another.
            if target.rank != UNRANKED && !self.random.one_in(4) {
                continue;
            }
            let leads = &target.leads[usize::from(!self.random.one_in(4))];
            let leads = [leads, &target.leads[0]][usize::from(leads.is_empty())];
            let is_useful = |entry: &&usize| {
                self.templates[self.corpus[**entry].template].given.rank < target.rank
            };
            if let Some(entry) = self.random.pick(leads).filter(is_useful) {
                return *entry;
            }
        }
        let entries = &self.templates[self.random.below(self.templates.len())].entries;
        let later = (self.random.below(entries.len())).max(self.random.below(entries.len()));
        let any = self.random.below(self.corpus.len());
        entries.get(later).copied().unwrap_or(any)
    }

    fn take_turn(&mut self) {
        let (chosen, started) = (self.choose_entry(), Instant::now());
        loop {
            let entry = &self.corpus[chosen];
            let (index, template) = (entry.template, &self.templates[entry.template]);
            let donor = self.random.pick(&template.entries).unwrap_or(&chosen);
            let mut varier = Varier {
                random: &mut self.random,
                orders: self.orders,
                donor: &self.corpus[*donor].input,
                operands: &entry.operands,
                is_capped: template.is_capped,
            };
            let input = varier.input(&entry.input, &template.given.kinds, entry.used);
            if entry.used == 0 || started.elapsed() > TURN {
                return;
            } else if input != entry.input {
                self.try_input(index, &input);
            }
        }
    }

    fn try_input(&mut self, template: usize, input: &Input) {
        let started = Instant::now();
        let run = self.run(template, input, Mode::Trace, Patience::Little);
        let Template {
            given, is_capped, ..
        } = self.templates[template];
        let is_slow = run.outcome == Outcome::RanAway || started.elapsed() > SLOW_RUN;
        if is_slow && has_large_numbers(&run.input, &given.kinds) {
            self.templates[template].is_capped = true;
            if !is_capped {
                self.write(Record::Capped(given.number));
            }
            return;
        }
        let Outcome::Returned(assertion) = &run.outcome else {
            // Until some input gets through, those that fail are all there is to vary.
            let Template {
                entries,
                has_returned,
                ..
            } = &self.templates[template];
            if !has_returned && (entries.is_empty() | self.is_new(template, &run)) {
                self.keep(template, &run);
            }
            return self.note_trouble(template, run);
        };
        let is_new = self.is_new(template, &run);
        if is_new {
            self.keep(template, &run);
            self.write(Record::Kept(Attempt {
                template: given.number,
                input: run.input.clone(),
                mutant: None,
            }));
        }
        let Some(assertion) = assertion else { return };

        let rank = given.rank + assertion.penalty;
        let mut infected = Vec::new();
        for visit in &run.visits {
            match visit.target.filter(|it| self.targets[*it].rank > rank) {
                Some(target) if visit.is_infected => infected.push(target),
                Some(target) => self.targets[target].tries += 1,
                None => {}
            }
        }
        if !is_new {
            infected.sort_by_key(|target| self.targets[*target].runs);
            infected.truncate(MUTANTS_PER_INPUT);
        }
        for target in infected {
            self.targets[target].runs += 1;
            if self.targets[target].rank <= rank {
            } else if self.tells_apart(template, &run, target, Patience::Little) {
                self.note_case(template, &run, target, rank);
            } else {
                self.targets[target].tries += 1;
            }
        }
    }

    fn tells_apart(&mut self, template: usize, real: &Run, target: usize, wait: Patience) -> bool {
        let mutated = self.run(template, &real.input, Mode::Mutant(target), wait);
        mutated.outcome != real.outcome
    }

    /// Whether the run did anything that no other run of its template has.
    fn is_new(&mut self, template: usize, run: &Run) -> bool {
        let mut is_new = false;
        let kind = 2 * template as u64 + u64::from(run.has_returned());
        for visit in &run.visits {
            let place = (kind << 44) | ((visit.slot as u64) << 20);
            for feature in features(visit) {
                let seen = &mut self.seen[mix(place | feature) as usize % FEATURES];
                is_new |= !std::mem::replace(seen, true);
            }
        }
        is_new
    }

    fn keep(&mut self, template: usize, run: &Run) {
        let entry = self.corpus.len();
        let mut operands = Vec::new();
        for visit in &run.visits {
            let open = visit.target.filter(|it| self.targets[*it].rank > 0);
            if let Some(target) = open {
                let leads = &mut self.targets[target].leads[usize::from(visit.is_infected)];
                if leads.len() == LEADS {
                    leads.swap_remove(self.random.below(LEADS));
                }
                leads.push(entry);
            }
            // Those of a mutant that is sought count several times.
            let weight = if open.is_some() { 4 } else { 1 };
            for (left, right) in (0..weight).filter_map(|_| visit.operands) {
                operands.extend([(left, right), (right, left)]);
            }
        }
        let own = &mut self.templates[template];
        if run.has_returned() && !std::mem::replace(&mut own.has_returned, true) {
            own.entries.clear();
        }
        own.entries.push(entry);
        self.corpus.push(Entry {
            template,
            input: run.input.clone(),
            used: run.used,
            operands,
        });
    }

    /// Shrinks for a limited time, while the real run satisfies `holds`.
    fn shrunk(
        &mut self,
        template: usize,
        input: &Input,
        mut holds: impl FnMut(&mut Self, &Run) -> bool,
    ) -> Input {
        let (given, started) = (self.templates[template].given, Instant::now());
        shrink(input.clone(), &given.kinds, |input| {
            let has_time = started.elapsed() < LONGEST_SHRINKING;
            let run = has_time.then(|| self.run(template, input, Mode::Real, Patience::Little))?;
            holds(self, &run).then_some(run.input)
        })
    }

    fn note_case(&mut self, template: usize, found: &Run, target: usize, rank: Rank) {
        let given = self.templates[template].given;
        let is_as_good = |run: &Run| pinned(run).is_some_and(|it| given.rank + it.penalty <= rank);
        let again = self.run(template, &found.input, Mode::Real, Patience::Little);
        if again.outcome != found.outcome
            || !self.tells_apart(template, found, target, Patience::Much)
        {
            return;
        }
        let input = self.shrunk(template, &found.input, |search, run| {
            is_as_good(run) && search.tells_apart(template, run, target, Patience::Little)
        });
        let run = self.run(template, &input, Mode::Trace, Patience::Much);
        let again = self.run(template, &input, Mode::Real, Patience::Much);
        let Some(assertion) = pinned(&run).filter(|_| again.outcome == run.outcome) else {
            return;
        };
        let mut mutants = Vec::new();
        for visit in run.visits.iter().filter(|visit| visit.is_infected) {
            let detected = |it: &usize| self.tells_apart(template, &run, *it, Patience::Much);
            if let Some(target) = visit.target.filter(detected) {
                self.targets[target].rank = self.targets[target].rank.min(rank);
                mutants.push(self.runner.ids[target].clone());
            }
        }
        self.write(Record::Found(Case {
            template: given.number,
            input,
            assertion: assertion.clone(),
            mutants,
        }));
    }

    /// Notes the first panic at each place, and each template's first hang.
    fn note_trouble(&mut self, template: usize, run: Run) {
        let place = |run: &Run| match &run.outcome {
            Outcome::Panicked(panic) => Some((panic.file.clone(), panic.line)),
            _ => None,
        };
        let is_first = match place(&run) {
            Some(place) => self.panics.insert(place),
            None => !std::mem::replace(&mut self.templates[template].has_hung, true),
        };
        if !is_first {
            return;
        }
        let input = self.shrunk(template, &run.input, |_, smaller| {
            !smaller.has_returned() && place(smaller) == place(&run)
        });
        let last = self.run(template, &input, Mode::Real, Patience::Endless);
        let panic = match last.outcome {
            Outcome::Returned(_) => return,
            Outcome::Panicked(panic) => Some(panic),
            Outcome::RanAway => None,
        };
        self.write(Record::Trouble(Trouble {
            template: self.templates[template].given.number,
            input,
            panic,
        }));
    }
}

fn pinned(run: &Run) -> Option<&Assertion> {
    match &run.outcome {
        Outcome::Returned(assertion) => assertion.as_ref(),
        _ => None,
    }
}

fn has_large_numbers(input: &Input, kinds: &[Kind]) -> bool {
    let mut holes = input.iter().zip(kinds);
    holes.any(|(value, kind)| *kind == Kind::Integer && value.integer().abs() > CAP)
}

/// Roughly how often a guard was reached, and how near its operands came, from which side.
fn features(visit: &Visit) -> [u64; 2] {
    let times = u64::from(visit.times.min(32).checked_ilog2().unwrap_or(0));
    let nearness = visit.operands.map_or(0, |(left, right)| {
        let distance = (left - right).abs().ceil() as u64;
        let roughly = match distance.checked_ilog2() {
            None => 0,
            // A mutant that is sought is worth approaching in small steps.
            Some(bits) if visit.target.is_some() => 1 + u64::from(bits),
            Some(bits) => 1 + u64::from(bits.min(1)),
        };
        2 * roughly + u64::from(left < right)
    });
    [2 * times + u64::from(visit.is_infected), 64 + nearness]
}
