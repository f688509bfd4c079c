//! Makes a least program an ordinary one, since a reader takes all that is odd to be its point.

use super::protocol::{Kind, Program, Rank, Value};
use super::run::{Patience, Run};
use super::search::Search;
use super::sequence::joined;
use super::shrink::towards_sample;
use super::watch::Mode;
use std::time::{Duration, Instant};

/// How much longer an assertion may become for the sake of ordinary inputs.
const MOST_GROWTH: usize = 12;
const LONGEST_STOCKING: Duration = Duration::from_millis(40);
/// So many of the tests' own texts, of these lengths, are tried in place of one that does not matter.
const MOST_SAMPLES: usize = 30;
const PLAIN_LENGTHS: std::ops::RangeInclusive<usize> = 3..=12;
/// The ends of assertions that a value which does nothing would pass too.
const NOTHINGS: [&str; 7] = [
    ".is_empty());",
    ".is_none());",
    ", 0);",
    ", \"\");",
    "(0, Some(0)));",
    "[]\");",
    "{}\");",
];

/// Whether a run still shows what it should.
pub type Holds<'a, S> = &'a dyn Fn(&mut S, &Run) -> bool;

fn text(run: &Run) -> &str {
    run.assertion().map_or("", |it| &it.text)
}

/// Whether the two expect the same, but for their numbers.
fn is_alike(one: &Run, other: &Run) -> bool {
    let shape = |run| text(run).replace(|it: char| it.is_ascii_digit(), "");
    shape(one) == shape(other)
}

/// Whether the new one expects little more than the old.
fn is_as_short(old: &Run, new: &Run) -> bool {
    text(new).len() <= text(old).len() + MOST_GROWTH
}

/// The holes of this kind that the run has read.
fn holes(run: &Run, kinds: &[Kind], kind: Kind) -> Vec<usize> {
    Vec::from_iter((0..kinds.len()).filter(|it| run.used[*it] && kinds[*it] == kind))
}

/// The text with these letters in place of its words that are all `a`.
fn with_letters(text: &str, letters: &mut impl Iterator<Item = char>) -> String {
    let (all, mut new) = (Vec::from_iter(text.chars()), String::new());
    for word in all.chunk_by(|one, other| one.is_ascii_alphabetic() == other.is_ascii_alphabetic())
    {
        match word.iter().all(|it| *it == 'a') {
            true => new.extend(letters.by_ref().take(word.len())),
            false => new.extend(word),
        }
    }
    new
}

impl Search<'_> {
    pub(super) fn polished(
        &mut self,
        program: &Program,
        target: usize,
        holds: Holds<Self>,
    ) -> Program {
        let mut run = self.real(program);
        if program.calls.len() > 1 {
            run = self.stocked(run, target, holds);
            run = self.with_second_item(run, holds);
        }
        for step in [
            Self::like_samples,
            Self::with_longer_lists,
            Self::lettered,
            Self::numbered,
        ] {
            run = step(self, run, holds);
        }
        self.with_fresh_spares(&run).program
    }

    /// Gives a number of its own to each hole that was not read, as in a closure that never ran.
    fn with_fresh_spares(&mut self, run: &Run) -> Run {
        let (kinds, mut program) = (self.parts.kinds(&run.program), run.program.clone());
        let read = holes(run, &kinds, Kind::Integer);
        let is_fresh = |new: &Value| read.iter().all(|it| run.program.input[*it] != *new);
        let unread = (0..kinds.len()).filter(|it| kinds[*it] == Kind::Integer && !run.used[*it]);
        for (hole, new) in unread.zip((1..).map(Value::Integer).filter(is_fresh)) {
            program.input[hole] = new;
        }
        self.real(&program)
    }

    /// Whether its look finds nothing at any point, so that it hardly tests anything.
    fn is_vacuous(&mut self, program: &Program) -> bool {
        let calls = self.parts.split(program);
        let (look, before) = calls.split_last().expect("a program has a call");
        (1..=before.len()).all(|end| {
            let run = self.real(&joined(
                [&before[..end], std::slice::from_ref(look)].concat(),
            ));
            NOTHINGS.iter().any(|it| text(&run).ends_with(it))
        })
    }

    /// Gives an empty value some items, and fills one in the usual way if its constructor is odd.
    fn stocked(&mut self, run: Run, target: usize, holds: Holds<Self>) -> Run {
        let (parts, old, started) = (self.parts, &run.program, Instant::now());
        let family = &self.families[self.family(old)];
        let own = holes(&run, &parts.0[&old.calls[0]].kinds, Kind::Integer);
        let items = Vec::from_iter(own.into_iter().map(|it| old.input[it].integer()));
        let mut candidates = parts.with_plain_start(old, family, &items);
        // With a mutant in the constructor, it is the point that the value is new.
        let start = joined(parts.split(old)[..1].to_vec());
        let visits = self
            .runner
            .run(&start, Mode::Trace, Patience::Little)
            .visits;
        if visits.iter().all(|it| it.target != Some(target)) && self.is_vacuous(old) {
            candidates.extend(parts.with_items(old, family));
        }
        for new in (candidates.into_iter()).take_while(|_| started.elapsed() < LONGEST_STOCKING) {
            let new = self.real(&new);
            if holds(self, &new) && !self.is_vacuous(&new.program) && self.is_repeatable(&new) {
                return new;
            }
        }
        run
    }

    /// One item is both the first and the last, so a look that tells them apart gets two.
    fn with_second_item(&mut self, run: Run, holds: Holds<Self>) -> Run {
        let Some(new) = self.parts.with_second_item(&run.program) else {
            return run;
        };
        let new = self.real(&new);
        let tells_more = text(&new) != text(&run) && is_alike(&run, &new);
        match tells_more && holds(self, &new) && self.is_repeatable(&new) {
            true => new,
            false => run,
        }
    }

    /// The run with these values in these holes, if it is `fit` and still shows what it should.
    fn with_values(
        &mut self,
        run: Run,
        values: impl IntoIterator<Item = (usize, Value)>,
        fit: fn(&Run, &Run) -> bool,
        holds: Holds<Self>,
    ) -> Run {
        let mut program = run.program.clone();
        (values.into_iter()).for_each(|(hole, value)| program.input[hole] = value);
        if program == run.program {
            return run;
        }
        let new = self.real(&program);
        let is_better = new.program.input == program.input && fit(&run, &new) && holds(self, &new);
        if is_better { new } else { run }
    }

    /// A text with a fixed form stays long, and reads best as a small change to a known one. If
    /// nearly any text will do, a known one says more than a lone letter.
    fn like_samples(&mut self, mut run: Run, holds: Holds<Self>) -> Run {
        let (kinds, samples) = (self.parts.kinds(&run.program), &self.orders.samples);
        let texts = holes(&run, &kinds, Kind::Text);
        if let [only] = texts[..] {
            let is_plain = |it: &&String| {
                let is_plain = |it: char| it.is_ascii_alphanumeric() || " ._".contains(it);
                PLAIN_LENGTHS.contains(&it.len()) && it.chars().all(is_plain)
            };
            for sample in samples.iter().filter(is_plain).take(MOST_SAMPLES) {
                if ["a", "1"].contains(&run.program.input[only].text()) {
                    let fit = |old: &Run, new: &Run| {
                        text(old).split(',').next() == text(new).split(',').next()
                    };
                    run = self.with_values(run, [(only, Value::Text(sample.clone()))], fit, holds);
                }
            }
        }
        let mut program = run.program.clone();
        for hole in texts.into_iter().chain(holes(&run, &kinds, Kind::Bytes)) {
            let new = towards_sample(program.input[hole].text(), samples, |text| {
                if kinds[hole] == Kind::Bytes && !text.is_ascii() {
                    return false;
                }
                let mut changed = program.clone();
                changed.input[hole] = Value::Text(text.to_owned());
                let new = self.real(&changed);
                holds(self, &new)
            });
            program.input[hole] = Value::Text(new);
        }
        self.real(&program)
    }

    /// A list or a buffer of no more than one stays only if that matters.
    fn with_longer_lists(&mut self, mut run: Run, holds: Holds<Self>) -> Run {
        let (parts, kinds) = (self.parts, self.parts.kinds(&run.program));
        let calls = run.program.calls.clone();
        let seeds = calls.iter().flat_map(|it| &parts.0[it].seeds[0]);
        for (hole, seed) in seeds.enumerate() {
            let is_short = run.program.input[hole].integer() < seed.integer().min(2);
            if matches!(kinds[hole], Kind::Choice(2..)) && run.used[hole] && is_short {
                run = self.with_fresh_spares(&run);
                run = self.with_values(run, [(hole, seed.clone())], is_as_short, holds);
            }
        }
        run
    }

    /// Letters that could be any differ, so that a reader can follow each into the result.
    fn lettered(&mut self, mut run: Run, holds: Holds<Self>) -> Run {
        let kinds = self.parts.kinds(&run.program);
        let mut all = [Kind::Text, Kind::Bytes]
            .map(|it| holes(&run, &kinds, it))
            .concat();
        all.sort();
        let mut letters = ('a'..='z').cycle();
        for hole in all {
            let (old, mut left) = (run.program.input[hole].clone(), letters.clone());
            let new = Value::Text(with_letters(old.text(), &mut left));
            let fit = |old: &Run, new: &Run| text(old).len() == text(new).len();
            run = self.with_values(run, [(hole, new.clone())], fit, holds);
            if run.program.input[hole] == new {
                letters = left;
            }
        }
        run
    }

    /// A number is zero only if that matters. In a sequence, two are equal only if that matters,
    /// and they count up from 1.
    fn numbered(&mut self, mut run: Run, holds: Holds<Self>) -> Run {
        let kinds = self.parts.kinds(&run.program);
        for hole in holes(&run, &kinds, Kind::Float) {
            if run.program.input[hole].float() == 0.0 {
                run = self.with_values(run, [(hole, Value::Float(2.0))], is_alike, holds);
            }
        }
        let all = holes(&run, &kinds, Kind::Integer);
        let numbers =
            |run: &Run| Vec::from_iter(all.iter().map(|it| run.program.input[*it].integer()));
        let has_statements = self.rank(&run.program).has(Rank::SETUP);
        let in_start = self.parts.0[&run.program.calls[0]].kinds.len();
        for at in 0..all.len() {
            // A constructor's items are worth keeping apart, even if that gives more to expect.
            let is_item = run.program.calls.len() > 1 && all[at] < in_start;
            for is_together in [true, false] {
                let old = numbers(&run);
                if old[at] == 0 || has_statements && old[..at].contains(&old[at]) {
                    let new = Value::Integer((1..).find(|it| !old.contains(it)).unwrap_or(1));
                    let moves = |it: &usize| *it == at || is_together && old[*it] == old[at];
                    let values = (at..all.len())
                        .filter(moves)
                        .map(|it| (all[it], new.clone()));
                    let is_repeat = is_item && old[..at].contains(&old[at]);
                    let fit = if is_repeat { is_as_short } else { is_alike };
                    run = self.with_values(run, values, fit, holds);
                }
            }
        }
        let mut order = Vec::new();
        let counted = numbers(&run).into_iter().map(|number| {
            order.extend((!order.contains(&number)).then_some(number));
            Value::Integer(1 + order.iter().take_while(|it| **it != number).count() as i128)
        });
        let values = all.iter().copied().zip(counted).filter(|_| has_statements);
        self.with_values(run, values, is_alike, holds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_letters_that_shrinking_has_left_are_replaced() {
        assert_eq!(with_letters("aa Jan\ta1a", &mut ('a'..)), "ab Jan\tc1d");
    }
}
