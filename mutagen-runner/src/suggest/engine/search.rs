//! Varies programs, guided by the guards, until a mutant gives another result than the real code.

use super::protocol::{
    DIRECTORY_VARIABLE, Kind, ORDERS_FILE, Orders, Program, RECORDS_FILE, Rank, Record, Tries,
    Value, Wire,
};
use super::random::{Random, mix};
use super::run::{Compiled, Outcome, Patience, Run, Runner};
use super::sequence::{Family, Parts, joined};
use super::vary::{CAP, Varier};
use super::watch::{Mode, Visit};
use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// An input that shows nothing new is tried with only so many of the mutants that it reaches.
const MUTANTS_PER_INPUT: usize = 8;
/// How many inputs that reach a mutant are kept for it, and as many again that infect it.
const LEADS: usize = 12;
/// How many samples a new template is first tried with, and in how many sequences a new part is.
const FIRST_SAMPLES: usize = 150;
const FIRST_SEQUENCES: usize = 3;
/// How long one entry is varied for, so that slow code gets no more time than quick code.
const TURN: Duration = Duration::from_micros(1500);
const SLOW_RUN: Duration = Duration::from_millis(50);
/// The size of the table of what has been seen. A collision only loses a little guidance.
const FEATURES: usize = 1 << 22;

/// How the search has gone with one family.
#[derive(Default)]
pub struct Progress {
    /// Indices into the corpus.
    entries: Vec<usize>,
    has_returned: bool,
    pub has_hung: bool,
}

/// A program that did something new.
pub struct Entry {
    pub program: Program,
    pub used: Vec<bool>,
    pub operands: Vec<(f64, f64)>,
}

#[derive(Default)]
pub struct Target {
    pub rank: Rank,
    tries: Tries,
    /// How many inputs it was run on.
    runs: u64,
    /// Entries that only reach it, and entries that infect it.
    leads: [Vec<usize>; 2],
}

pub struct Search<'a> {
    pub orders: &'a Orders,
    pub parts: &'a Parts<'a>,
    pub families: &'a [Family],
    /// By the number of each template that can be used, the index of its family.
    family_of: BTreeMap<u64, usize>,
    pub progress: Vec<Progress>,
    /// The templates that large numbers make slow.
    capped: HashSet<u64>,
    /// No program here has a better one.
    best_rank: Rank,
    pub runner: Runner<'a>,
    random: Random,
    records: File,
    deadline: Instant,
    pub targets: Vec<Target>,
    corpus: Vec<Rc<Entry>>,
    seen: Vec<bool>,
    pub panics: HashSet<(String, u64)>,
}

/// Carries out the runner's orders, if there are any.
pub fn search(compiled: &Compiled) {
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
    // A `cfg` may have left some out.
    let present = || (orders.templates.iter()).filter(|it| compiled.contains_key(&it.number));
    let parts = &Parts(present().map(|it| (it.number, it)).collect());
    let (families, mut family_of) = (&parts.families(), BTreeMap::new());
    for (index, family) in families.iter().enumerate() {
        let all = [&family.starts, &family.changes, &family.looks];
        family_of.extend(all.into_iter().flatten().map(|it| (*it, index)));
    }
    let mut search = Search {
        orders,
        parts,
        families,
        family_of,
        progress: families.iter().map(|_| Progress::default()).collect(),
        capped: present()
            .filter(|it| it.is_capped)
            .map(|it| it.number)
            .collect(),
        best_rank: present().map(|it| it.rank).min().unwrap_or(Rank::UNFOUND),
        records: File::create(directory.join(RECORDS_FILE)).expect("the job may write here"),
        runner: Runner::new(&directory, ids, parts, compiled).expect("the job may write here"),
        random: Random(orders.seed),
        deadline: Instant::now() + Duration::from_millis(orders.milliseconds),
        targets: orders.targets.iter().map(target).collect(),
        corpus: Vec::new(),
        seen: vec![false; FEATURES],
        panics: orders.panics.iter().cloned().collect(),
    };
    match &orders.fatal {
        Some(fatal) if search.can_run(fatal) => search.note_fatal(fatal),
        Some(_) => {}
        None => search.explore(),
    }
    let tries = search.targets.iter().map(|target| target.tries);
    let tries = search.runner.ids.iter().cloned().zip(tries).collect();
    search.write(Record::Tries(tries));
}

impl Search<'_> {
    pub fn write(&mut self, record: Record) {
        let written = self.records.write_all(record.to_line().as_bytes());
        written.expect("the job may write here");
    }

    fn is_over(&self) -> bool {
        let is_settled = self.targets.iter().all(|it| it.rank <= self.best_rank);
        is_settled || self.runner.is_spent() || Instant::now() > self.deadline
    }

    pub fn family(&self, program: &Program) -> usize {
        self.family_of[&program.calls[0]]
    }

    pub fn rank(&self, program: &Program) -> Rank {
        let ranks = program.calls.iter().map(|it| self.parts.0[it].rank);
        ranks.fold(program.penalty(), Rank::and)
    }

    fn can_run(&self, program: &Program) -> bool {
        (program.calls.iter()).all(|it| self.family_of.contains_key(it))
    }

    fn explore(&mut self) {
        self.resume();
        self.try_seeds();
        while !self.is_over() && !self.corpus.is_empty() {
            self.take_turn();
        }
    }

    /// Takes up where the last process ended. Slow code leaves half of its time for what is new.
    fn resume(&mut self) {
        let (orders, started) = (self.orders, Instant::now());
        let mut kept = Vec::from_iter(orders.kept.iter().filter(|it| self.can_run(it)));
        while !kept.is_empty() && 2 * started.elapsed().as_millis() < orders.milliseconds.into() {
            let program = kept.swap_remove(self.random.below(kept.len()));
            let run = self.runner.run(program, Mode::Trace, Patience::Little);
            if self.is_new(&run) {
                self.keep(&run);
            }
        }
    }

    /// Tries each seed, and gives new templates some samples in place of their texts.
    fn try_seeds(&mut self) {
        let (orders, families) = (self.orders, self.families);
        let known = HashSet::<u64>::from_iter(orders.kept.iter().flat_map(|it| it.calls.clone()));
        let mut numbers = Vec::from_iter(self.family_of.keys().copied());
        // A short round may not come to them all.
        let first = self.random.below(numbers.len());
        numbers.rotate_left(first);
        for turn in 0..FIRST_SAMPLES {
            for &number in &numbers {
                let (given, family) = (self.parts.0[&number], &families[self.family_of[&number]]);
                let is_new = !known.contains(&number);
                let mut program = match given.seeds.get(turn) {
                    _ if family.looks.is_empty() && turn >= given.seeds.len() => {
                        if !is_new || !given.kinds.contains(&Kind::Text) {
                            continue;
                        }
                        joined(vec![(number, given.seeds[0].clone())])
                    }
                    Some(seed) if family.looks.is_empty() => joined(vec![(number, seed.clone())]),
                    _ if is_new && turn < FIRST_SEQUENCES => {
                        self.parts.around(number, family, &mut self.random)
                    }
                    _ => continue,
                };
                let kinds = self.parts.kinds(&program);
                for (value, kind) in program.input.iter_mut().zip(kinds) {
                    let sample = self.random.pick(&orders.samples);
                    if let (Some(sample), Kind::Text, None) = (sample, kind, given.seeds.get(turn))
                    {
                        *value = Value::Text(sample.clone());
                    }
                }
                if self.is_over() {
                    return;
                }
                self.try_program(&program);
            }
        }
    }

    /// Mostly an entry that leads to a mutant, and otherwise any, the later ones more often.
    fn choose_entry(&mut self) -> usize {
        for _ in 0..if self.random.one_in(3) { 0 } else { 50 } {
            let target = &self.targets[self.random.below(self.targets.len())];
            // A better test for a mutant matters less than a first one for another.
            if !target.rank.has(Rank::INCIDENTAL) && !self.random.one_in(4) {
                continue;
            }
            let leads = &target.leads[usize::from(!self.random.one_in(4))];
            let leads = [leads, &target.leads[0]][usize::from(leads.is_empty())];
            let lead = self.random.pick(leads);
            if let Some(entry) =
                lead.filter(|it| self.rank(&self.corpus[**it].program) < target.rank)
            {
                return *entry;
            }
        }
        // A family's share grows with its templates.
        let family = self.random.below(self.family_of.len());
        let entries = &self.progress[*self.family_of.values().nth(family).unwrap_or(&0)].entries;
        let later = (self.random.below(entries.len())).max(self.random.below(entries.len()));
        let any = self.random.below(self.corpus.len());
        entries.get(later).copied().unwrap_or(any)
    }

    fn take_turn(&mut self) {
        let (chosen, started) = (self.choose_entry(), Instant::now());
        let entry = self.corpus[chosen].clone();
        let can_vary = entry.program.calls.len() > 1 || entry.used.contains(&true);
        while can_vary && started.elapsed() < TURN {
            let new = self.varied(&entry);
            if new != entry.program {
                self.try_program(&new);
            }
        }
    }

    pub fn varied(&mut self, entry: &Entry) -> Program {
        let (old, index) = (&entry.program, self.family(&entry.program));
        let donor = self.random.pick(&self.progress[index].entries);
        let donor = donor.map_or(old, |it| &self.corpus[*it].program);
        let is_sequence = old.calls.len() > 1;
        let is_rearranged = is_sequence && !(entry.used.contains(&true) && self.random.one_in(2));
        let mut new = match is_rearranged {
            true => (self.parts).rearranged([old, donor], &self.families[index], &mut self.random),
            false => old.clone(),
        };
        if !is_rearranged || self.random.one_in(3) {
            let (kinds, all) = (self.parts.kinds(&new), vec![true; new.input.len()]);
            let donor = [&new, donor][usize::from(donor.calls == new.calls)];
            let mut varier = Varier {
                random: &mut self.random,
                orders: self.orders,
                donor: &donor.input,
                operands: &entry.operands,
                is_capped: new.calls.iter().any(|it| self.capped.contains(it)),
                prefers_small: is_sequence,
            };
            let used = if is_rearranged { &all } else { &entry.used };
            new.input = varier.input(&new.input, &kinds, used);
        }
        new
    }

    fn try_program(&mut self, program: &Program) {
        let started = Instant::now();
        let run = self.runner.run(program, Mode::Trace, Patience::Little);
        let is_slow = run.outcome == Outcome::RanAway || started.elapsed() > SLOW_RUN;
        if is_slow && self.cap_large_numbers(&run.program) {
            return;
        }
        if !run.has_returned() {
            // Until some input gets through, those that fail are all there is to vary.
            let progress = &self.progress[self.family(program)];
            if !progress.has_returned && (progress.entries.is_empty() | self.is_new(&run)) {
                self.keep(&run);
            }
            return self.note_trouble(run);
        }
        let is_new = self.is_new(&run);
        if is_new {
            self.keep(&run);
            self.write(Record::Kept(run.program.clone()));
        }
        let rank = run.assertion().map(|it| self.rank(program).and(it.penalty));
        let is_plain = self.parts.0[&program.calls[0]].is_plain;
        let is_seen_whole = run.assertion().is_some_and(|it| it.is_whole);
        let mut infected = Vec::new();
        for visit in &run.visits {
            let Some(index) = visit.target else { continue };
            let target = &mut self.targets[index];
            target.tries.reached += 1;
            target.tries.in_public += u64::from(rank.is_some_and(|it| !it.has(Rank::PRIVATE)));
            target.tries.unseen += u64::from(visit.is_infected && is_plain && !is_seen_whole);
            if visit.is_infected && rank.is_some_and(|it| it < target.rank) {
                infected.push(index);
            }
        }
        let Some(rank) = rank else { return };
        if !is_new {
            infected.sort_by_key(|target| self.targets[*target].runs);
            infected.truncate(MUTANTS_PER_INPUT);
        }
        for target in infected {
            self.targets[target].runs += 1;
            if self.targets[target].rank <= rank || Instant::now() > self.deadline {
            } else if self.tells_apart(&run, target, Patience::Little) {
                self.targets[target].tries.unseen += 1;
                self.note_case(&run, target, rank);
            } else {
                self.targets[target].tries.in_vain += u64::from(is_plain && is_seen_whole);
            }
        }
    }

    /// Gives whether the program has any.
    fn cap_large_numbers(&mut self, program: &Program) -> bool {
        let mut has_any = false;
        for (number, input) in self.parts.split(program) {
            let mut holes = input.iter().zip(&self.parts.0[&number].kinds);
            if holes.any(|(value, kind)| *kind == Kind::Integer && value.integer().abs() > CAP) {
                has_any = true;
                if self.capped.insert(number) {
                    self.write(Record::Capped(number));
                }
            }
        }
        has_any
    }

    /// The real code runs again from here, since an address on the stack depends on the caller.
    pub fn tells_apart(&mut self, real: &Run, target: usize, wait: Patience) -> bool {
        let mut is_same = |mode| self.runner.run(&real.program, mode, wait).outcome == real.outcome;
        !is_same(Mode::Mutant(target)) && is_same(Mode::Real)
    }

    /// Whether the run did anything that no other run of its family has.
    fn is_new(&mut self, run: &Run) -> bool {
        let mut is_new = false;
        let kind = 2 * self.family(&run.program) as u64 + u64::from(run.has_returned());
        for visit in &run.visits {
            let place = (kind << 44) | ((visit.slot as u64) << 20);
            for feature in features(visit) {
                let seen = &mut self.seen[mix(place | feature) as usize % FEATURES];
                is_new |= !std::mem::replace(seen, true);
            }
        }
        is_new
    }

    fn keep(&mut self, run: &Run) {
        let entry = self.corpus.len();
        let mut operands = Vec::new();
        for visit in &run.visits {
            let open = (visit.target).filter(|it| self.targets[*it].rank > self.best_rank);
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
        let family = self.family(&run.program);
        let own = &mut self.progress[family];
        if run.has_returned() && !std::mem::replace(&mut own.has_returned, true) {
            own.entries.clear();
        }
        own.entries.push(entry);
        self.corpus.push(Rc::new(Entry {
            program: run.program.clone(),
            used: run.used.clone(),
            operands,
        }));
    }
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
