//! Cuts down what the search has hit upon, and records it.

use super::protocol::{Assertion, Case, Program, Rank, Record, Trouble};
use super::run::{Outcome, Patience, Run};
use super::search::{Entry, Search};
use super::sequence::joined;
use super::shrink::shrink;
use super::watch::Mode;
use std::time::{Duration, Instant};

/// A result must come this often in a row. Each new hash map has an order of its own.
const REPEATS: usize = 12;
const LONGEST_SHRINKING: Duration = Duration::from_millis(600);
/// So many variations are tried, for so long at most, to detect so many of a mutant's neighbours.
const WIDENINGS: usize = 24;
const LONGEST_WIDENING: Duration = Duration::from_millis(50);
const MOST_NEIGHBOURS: usize = 3;

impl Search<'_> {
    pub(super) fn real(&mut self, program: &Program) -> Run {
        self.runner.run(program, Mode::Real, Patience::Little)
    }

    fn is_steady(&mut self, run: &Run, repeats: usize) -> bool {
        let mut again = || self.runner.run(&run.program, Mode::Real, Patience::Much);
        (0..repeats).all(|_| again().outcome == run.outcome)
    }

    /// Another look, or more items, may show the order of a hash map.
    pub(super) fn is_repeatable(&mut self, run: &Run) -> bool {
        self.is_steady(run, REPEATS / 2)
    }

    /// Whether a test of this rank or better would detect all these targets.
    fn detects(&mut self, run: &Run, targets: &[usize], rank: Rank) -> bool {
        let own = run.assertion().map(|it| it.penalty);
        own.is_some_and(|it| it.and(self.rank(&run.program)) <= rank)
            && (targets.iter()).all(|it| self.tells_apart(run, *it, Patience::Little))
    }

    pub(super) fn note_case(&mut self, found: &Run, target: usize, rank: Rank) {
        if !self.is_steady(found, 1) || !self.tells_apart(found, target, Patience::Much) {
            return;
        }
        // It will not be offered, so nobody will read it.
        if rank.has(Rank::INCIDENTAL) {
            self.record(found.program.clone());
            return;
        }
        let (program, targets) = self.widened(found, target, rank);
        let holds = |search: &mut Self, run: &Run| search.detects(run, &targets, rank);
        let least = self.shrunk(&program, holds);
        let polished = self.polished(&least, target, &holds);
        if !self.record(polished) {
            self.record(least);
        }
    }

    /// The one target has ended a process with this program. A better one that does so too ends
    /// this process, and the next goes on from there.
    pub(super) fn note_fatal(&mut self, program: &Program) {
        let run = self.runner.run(program, Mode::Trace, Patience::Little);
        let Some(assertion) = run.assertion() else {
            return;
        };
        self.write_case(program.clone(), assertion, self.runner.ids.clone());
        let rank = self.rank(program).and(assertion.penalty);
        let holds = |search: &mut Self, run: &Run| {
            run.program != *program && search.detects(run, &[0], rank)
        };
        let least = match self.orders.is_least {
            true => program.clone(),
            false => self.shrunk(program, holds),
        };
        self.write(Record::Least);
        let polished = self.polished(&least, 0, &holds);
        if polished != *program {
            self.record(polished);
        }
    }

    /// Gives whether its result is steady enough for a test.
    fn record(&mut self, program: Program) -> bool {
        let run = self.runner.run(&program, Mode::Trace, Patience::Much);
        let Some(assertion) = run.assertion().filter(|_| self.is_steady(&run, REPEATS)) else {
            return false;
        };
        let (rank, mut mutants) = (self.rank(&program).and(assertion.penalty), Vec::new());
        for visit in run.visits.iter().filter(|visit| visit.is_infected) {
            let detected = |it: &usize| self.tells_apart(&run, *it, Patience::Much);
            if let Some(target) = visit.target.filter(detected) {
                self.targets[target].rank = self.targets[target].rank.min(rank);
                mutants.push(self.runner.ids[target].clone());
            }
        }
        self.write_case(program, assertion, mutants);
        true
    }

    fn write_case(&mut self, program: Program, assertion: &Assertion, mutants: Vec<String>) {
        let mut calls = self.parts.split(&program);
        let before = (calls.len() > 2).then(|| {
            calls.remove(calls.len() - 2);
            Some(self.real(&joined(calls)).assertion()?.text.clone())
        });
        let case = Case {
            earlier: self.result_of_last_change(&program),
            before: before.flatten(),
            program,
            assertion: assertion.clone(),
            mutants,
        };
        self.write(Record::Found(case.into()));
    }

    /// A like program that detects the most mutants on the target's line, and those mutants. So a
    /// `len` that can give 0 or 1 gets one test with two items, and not one with none and one with one.
    fn widened(&mut self, found: &Run, target: usize, rank: Rank) -> (Program, Vec<usize>) {
        let (sites, started) = (&self.orders.sites, Instant::now());
        let infected = found.visits.iter().filter(|it| it.is_infected);
        let is_near = |it: &usize| *it != target && sites[*it] == sites[target];
        let near = infected.filter_map(|it| it.target.filter(is_near));
        let near = Vec::from_iter(near.take(MOST_NEIGHBOURS));
        let detected = |search: &mut Self, run: &Run| {
            let is_detected = |it: &usize| search.detects(run, &[*it], rank);
            let others = near.iter().copied().filter(is_detected);
            Vec::from_iter([target].into_iter().chain(others))
        };
        let mut best = (found.program.clone(), detected(self, found));
        let entry = Entry {
            program: found.program.clone(),
            used: found.used.clone(),
            operands: Vec::new(),
        };
        for _ in 0..WIDENINGS {
            if best.1.len() > near.len() || started.elapsed() > LONGEST_WIDENING {
                break;
            }
            let other = self.varied(&entry);
            let run = self.real(&other);
            if self.detects(&run, &[target], rank) {
                let targets = detected(self, &run);
                if targets.len() > best.1.len() {
                    best = (run.program, targets);
                }
            }
        }
        best
    }

    /// Shrinks for a limited time, while the real run satisfies `holds`.
    fn shrunk(
        &mut self,
        program: &Program,
        mut holds: impl FnMut(&mut Self, &Run) -> bool,
    ) -> Program {
        let (parts, family) = (self.parts, &self.families[self.family(program)]);
        let (mut program, started) = (program.clone(), Instant::now());
        let mut fitted = |new: &Program, old: &[u64]| {
            let run = (started.elapsed() < LONGEST_SHRINKING).then(|| self.real(new))?;
            let has_same_look = new.calls.last() == old.last();
            (holds(self, &run) && (has_same_look || self.is_repeatable(&run)))
                .then_some(run.program)
        };
        // Plainer values may let a call go, and a call that has gone may have needed odd values.
        for turn in 0.. {
            let before = program.calls.clone();
            while let Some(shorter) =
                (parts.shorter(&program, family).iter()).find_map(|it| fitted(it, &program.calls))
            {
                program = shorter;
            }
            for at in (0..program.calls.len()).rev() {
                let plainer = parts.plainer(&program, at, family);
                let plainer = plainer.iter().find_map(|it| fitted(it, &program.calls));
                program = plainer.unwrap_or(program);
            }
            if turn > 0 && program.calls == before {
                break;
            }
            let kinds = parts.kinds(&program);
            program.input = shrink(program.input.clone(), &kinds, |input| {
                let (calls, input) = (program.calls.clone(), input.clone());
                Some(fitted(&Program { calls, input }, &program.calls)?.input)
            });
        }
        program
    }

    /// A test of what a call has changed should not ignore what that call returns.
    fn result_of_last_change(&mut self, program: &Program) -> Option<(u64, Assertion)> {
        let calls = self.parts.split(program);
        let [before @ .., change, _] = &calls[..] else {
            return None;
        };
        let twin = self.parts.0[&change.0].twin?;
        let look = self.parts.taking_over(twin, change)?;
        let run = self.real(&joined([before, &[look]].concat()));
        let is_plain = |it: &&Assertion| it.penalty == Rank::BEST && it.is_whole;
        let assertion = run.assertion().filter(is_plain)?;
        (self.is_steady(&run, REPEATS)).then(|| (twin, assertion.clone()))
    }

    /// Notes the first panic at each place that no documentation allows, and each family's first hang.
    pub(super) fn note_trouble(&mut self, run: Run) {
        let place = |run: &Run| match &run.outcome {
            Outcome::Panicked(panic) => Some((panic.file.clone(), panic.line)),
            _ => None,
        };
        let (parts, family) = (self.parts, self.family(&run.program));
        let is_allowed = |run: &Run| parts.0[&run.program.calls[run.at]].may_panic;
        let is_first = match place(&run) {
            Some(place) => !is_allowed(&run) && self.panics.insert(place),
            None => !std::mem::replace(&mut self.progress[family].has_hung, true),
        };
        if !is_first {
            return;
        }
        let program = self.shrunk(&run.program, |_, smaller| {
            !smaller.has_returned() && place(smaller) == place(&run) && smaller.at <= run.at
        });
        let last = self.runner.run(&program, Mode::Real, Patience::Endless);
        let program = joined(parts.split(&program)[..=last.at].to_vec());
        let panic = match &last.outcome {
            Outcome::Panicked(panic) if !is_allowed(&last) => Some(panic.clone()),
            Outcome::RanAway => None,
            _ => return,
        };
        self.write(Record::Trouble(Trouble { program, panic }));
    }
}
