//! Grows, changes and cuts sequences of calls on one value.

use super::protocol::{Input, Kind, Program, Role, TemplateOrders, Value};
use super::random::Random;
use std::collections::BTreeMap;

/// Nobody would merge a test with more between its first statement and its last.
const MOST_CHANGES: usize = 8;
const MOST_REPLACEMENTS: usize = 40;
const MOST_FIRSTS: usize = 3;
/// So many of the plainest changes are tried as the way to give a value its items.
const MOST_FILLERS: usize = 6;
/// A call with fewer holes takes no list.
const A_LIST: usize = 6;

/// The templates that a program can be made of, by number.
pub struct Parts<'a>(pub BTreeMap<u64, &'a TemplateOrders>);

/// A template's number, and the values of its holes.
pub type Call = (u64, Input);

/// The templates that work on one type of value. One that stands alone is a family's only start.
#[derive(Default)]
pub struct Family {
    pub starts: Vec<u64>,
    pub changes: Vec<u64>,
    pub looks: Vec<u64>,
}

impl Parts<'_> {
    pub fn families(&self) -> Vec<Family> {
        let mut families = BTreeMap::<_, Family>::new();
        for (&number, part) in &self.0 {
            let (key, list): (_, fn(&mut Family) -> &mut Vec<u64>) = match part.role {
                Role::Whole => (Err(number), |it| &mut it.starts),
                Role::Start(family) => (Ok(family), |it| &mut it.starts),
                Role::Change(family) => (Ok(family), |it| &mut it.changes),
                Role::Look(family) => (Ok(family), |it| &mut it.looks),
            };
            list(families.entry(key).or_default()).push(number);
        }
        families.retain(|key, it| key.is_err() || !(it.starts.is_empty() || it.looks.is_empty()));
        families.into_values().collect()
    }

    pub fn kinds(&self, program: &Program) -> Vec<Kind> {
        let kinds = program.calls.iter().flat_map(|it| &self.0[it].kinds);
        kinds.copied().collect()
    }

    pub fn split(&self, program: &Program) -> Vec<Call> {
        let mut values = program.input.iter().cloned();
        let call = |it: &u64| (*it, values.by_ref().take(self.0[it].kinds.len()).collect());
        program.calls.iter().map(call).collect()
    }

    /// Its numbers are small, so that the key which one call gives is often what another asks for.
    fn any(&self, numbers: &[u64], random: &mut Random) -> Option<Call> {
        let part = self.0[random.pick(numbers)?];
        let value = |(kind, seed): (&Kind, &Value)| match kind {
            Kind::Integer => Value::Integer(random.below(5) as i128),
            Kind::Choice(last) if random.one_in(2) => {
                Value::Integer(random.below(*last as usize + 1) as i128)
            }
            _ => seed.clone(),
        };
        let input = part.kinds.iter().zip(&part.seeds[0]).map(value).collect();
        Some((part.number, input))
    }

    /// A short sequence with this call in it, by number.
    pub fn around(&self, number: u64, family: &Family, random: &mut Random) -> Program {
        let choose = |all: &[u64], random: &mut Random| match all.contains(&number) {
            true => self.any(&[number], random),
            false => self.any(all, random),
        };
        let mut calls = Vec::from_iter(choose(&family.starts, random));
        for _ in 0..random.below(3) {
            calls.extend(self.any(&family.changes, random));
        }
        calls.extend(choose(&family.changes, random));
        calls.extend(choose(&family.looks, random));
        joined(calls)
    }

    /// `donor` is another program of the family. Both begin with a start and end with a look.
    pub fn rearranged(
        &self,
        [old, donor]: [&Program; 2],
        family: &Family,
        random: &mut Random,
    ) -> Program {
        let (mut calls, donor) = (self.split(old), self.split(donor));
        for _ in 0..[1, 1, 2, 3][random.below(4)] {
            let last = calls.len() - 1;
            let (gap, change) = (1 + random.below(last), 1 + random.below(last - 1));
            let (range, new) = match random.below(12) {
                0..=2 => (
                    last..last + 1,
                    Vec::from_iter(self.any(&family.looks, random)),
                ),
                3 => (0..1, Vec::from_iter(self.any(&family.starts, random))),
                4 => (gap..gap, donor[1..donor.len() - 1].to_vec()),
                5 => (0..gap, donor[..donor.len() - 1].to_vec()),
                6 | 7 if change < last => (change..change + 1, Vec::new()),
                8 if change < last => {
                    let again = |_| self.any(&[calls[change].0], random);
                    (gap..gap, (0..2).filter_map(again).collect())
                }
                _ => (gap..gap, Vec::from_iter(self.any(&family.changes, random))),
            };
            calls.splice(range, new);
            while calls.len() > MOST_CHANGES + 2 {
                calls.remove(1 + random.below(calls.len() - 2));
            }
        }
        joined(calls)
    }

    /// The program with fewer calls, those that leave out the most first.
    pub fn shorter(&self, program: &Program, family: &Family) -> Vec<Program> {
        let (calls, mut all) = (self.split(program), Vec::new());
        let last = calls.len() - 1;
        for length in (1..last).rev() {
            let without = |at: usize| joined([&calls[..at], &calls[at + length..]].concat());
            all.extend((1..=last - length).map(without));
        }
        for at in 1..last {
            let change = self.0[&calls[at].0];
            let first = change.kinds.first();
            let text = first.filter(|it| matches!(it, Kind::Text | Kind::Bytes));
            let takes_text = |it: &&u64| text.is_some() && self.0[*it].kinds.first() == text;
            // Two writes may do as one.
            if text.is_some() && calls[at + 1].0 == change.number {
                let mut both = calls[at].clone();
                both.1[0] = Value::Text(
                    [&calls[at], &calls[at + 1]]
                        .map(|it| it.1[0].text())
                        .concat(),
                );
                all.push(joined([&calls[..at], &[both], &calls[at + 2..]].concat()));
            }
            // If a mutant shows in a change, it is that call which the test should look at.
            for look in change
                .twin
                .iter()
                .chain(family.looks.iter().filter(takes_text))
            {
                let look = self.taking_over(*look, &calls[at]);
                all.extend(look.map(|it| joined([&calls[..at], &[it]].concat())));
            }
            // A constructor may take the items that the change was given.
            for start in family
                .starts
                .iter()
                .filter(|_| change.kinds.len() >= A_LIST)
            {
                let start = self.taking_over(*start, &calls[at]);
                all.extend(start.map(|it| joined([&[it], &calls[at + 1..]].concat())));
            }
        }
        all
    }

    /// The program with a plainer call in place of the one `at` this index, the plainest first.
    pub fn plainer(&self, program: &Program, at: usize, family: &Family) -> Vec<Program> {
        let calls = self.split(program);
        let old = self.0[&calls[at].0];
        let cheaper = |numbers: &[u64]| {
            let all = numbers.iter().map(|it| self.0[it]);
            Vec::from_iter(all.filter(|it| it.cost < old.cost))
        };
        let mut peers = match old.role {
            Role::Whole => {
                let whole = self.0.values().copied().filter(|it| it.role == Role::Whole);
                Vec::from_iter(whole.filter(|it| (it.rank, it.cost) < (old.rank, old.cost)))
            }
            Role::Start(_) => cheaper(&family.starts),
            Role::Change(_) => cheaper(&family.changes),
            Role::Look(_) => cheaper(&family.looks),
        };
        peers.sort_by_key(|it| it.cost);
        // In a whole call, the value that matters may be any of several.
        let is_own = |it: &usize| old.role == Role::Whole && calls[at].1[*it] != old.seeds[0][*it];
        let firsts = (1..old.kinds.len()).filter(is_own).take(MOST_FIRSTS);
        let firsts = Vec::from_iter([0].into_iter().chain(firsts));
        let peers = peers.into_iter().take(MOST_REPLACEMENTS);
        peers
            .flat_map(|it| firsts.iter().map(|first| (it.number, *first)))
            .filter_map(|(number, first)| self.taking_from(number, &calls[at], first))
            .map(|new| joined([&calls[..at], &[new], &calls[at + 1..]].concat()))
            .collect()
    }

    /// The program with items put in after its start, or with a start that may bring some.
    pub fn with_items(&self, program: &Program, family: &Family) -> Vec<Program> {
        let (calls, mut all) = (self.split(program), Vec::new());
        for change in self.plainest(&family.changes) {
            for (times, first) in [(2, 1), (2, 0), (1, 1), (1, 0)] {
                let items = self.filling(change, times, first..);
                all.push(joined([&calls[..1], &items, &calls[1..]].concat()));
            }
        }
        for start in self.plainest(&family.starts) {
            all.push(joined([&self.filling(start, 1, 1..), &calls[1..]].concat()));
        }
        all
    }

    /// The program with its only change made twice, the second time with new numbers.
    pub fn with_second_item(&self, program: &Program) -> Option<Program> {
        let [start, change, look] = self.split(program).try_into().ok()?;
        let most = program.input.iter().map(Value::integer).max()?;
        let again = self
            .filling(self.0[&change.0], 1, most.checked_add(1)?..)
            .pop()?;
        Some(joined(vec![start, change, again, look]))
    }

    /// The program with a plain start and plain changes, in place of a start that has these `items`.
    pub fn with_plain_start(&self, old: &Program, family: &Family, items: &[i128]) -> Vec<Program> {
        let (calls, mut all) = (self.split(old), Vec::new());
        let starts = family.starts.iter().map(|it| self.0[it]);
        let start = starts
            .min_by_key(|it| it.cost)
            .expect("a family has a start");
        let mut changes = self.plainest(&family.changes);
        changes.retain(|it| start.cost + it.cost < self.0[&calls[0].0].cost);
        for times in 1..=2 {
            for change in &changes {
                let new = self.filling(change, times, items.iter().copied().chain(1..));
                let start = [(start.number, start.seeds[0].clone())];
                all.push(joined([&start, &new[..], &calls[1..]].concat()));
            }
        }
        all
    }

    /// The plainest of these templates that take any value.
    fn plainest(&self, numbers: &[u64]) -> Vec<&TemplateOrders> {
        let mut all = Vec::from_iter(numbers.iter().map(|it| self.0[it]));
        all.retain(|it| !it.kinds.is_empty());
        all.sort_by_key(|it| it.cost);
        all.truncate(MOST_FILLERS);
        all
    }

    fn filling(
        &self,
        part: &TemplateOrders,
        times: usize,
        mut numbers: impl Iterator<Item = i128>,
    ) -> Vec<Call> {
        let mut letters = 'a'..='z';
        let mut value = |(kind, seed): (&Kind, &Value)| match kind {
            Kind::Integer => Value::Integer(numbers.next().unwrap_or_default()),
            Kind::Text => Value::Text(letters.next().into_iter().collect()),
            _ => seed.clone(),
        };
        let mut input = || {
            part.kinds
                .iter()
                .zip(&part.seeds[0])
                .map(&mut value)
                .collect()
        };
        (0..times).map(|_| (part.number, input())).collect()
    }

    /// A call of this template with the values of another call, as far as their kinds agree.
    pub fn taking_over(&self, number: u64, call: &Call) -> Option<Call> {
        self.taking_from(number, call, 0)
    }

    fn taking_from(&self, number: u64, (old, values): &Call, first: usize) -> Option<Call> {
        let new = self.0.get(&number)?;
        let mut left = self.0[old].kinds.iter().zip(values).skip(first);
        let value = |(kind, seed): (&Kind, &Value)| {
            let fits = |old: &Kind| old == kind || (*old, *kind) == (Kind::Bytes, Kind::Text);
            let skipped = left.clone().position(|it| fits(it.0));
            let old = skipped.and_then(|it| left.nth(it));
            old.map_or(seed, |it| it.1).clone()
        };
        let input = new.kinds.iter().zip(&new.seeds[0]).map(value).collect();
        Some((number, input))
    }
}

pub fn joined(calls: Vec<Call>) -> Program {
    let (calls, inputs): (_, Vec<_>) = calls.into_iter().unzip();
    let input = inputs.concat();
    Program { calls, input }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sequence_keeps_its_shape_however_it_is_rearranged_or_cut() {
        let roles = [
            Role::Start(0),
            Role::Change(0),
            Role::Change(0),
            Role::Look(0),
        ];
        let part = |number: usize| TemplateOrders {
            number: number as u64,
            role: roles[number],
            cost: number as u64,
            twin: Some(3),
            kinds: vec![Kind::Integer; number],
            seeds: vec![vec![Value::Integer(0); number]],
            ..TemplateOrders::default()
        };
        let all = [0, 1, 2, 3].map(part);
        let parts = Parts(all.iter().map(|it| (it.number, it)).collect());
        let (family, random) = (&parts.families()[0], &mut Random(1));
        let (donor, mut lengths) = (parts.around(2, family, random), [0; MOST_CHANGES + 3]);
        let mut program = donor.clone();
        for _ in 0..500 {
            program = parts.rearranged([&program, &donor], family, random);
            lengths[program.calls.len()] += 1;
            let others = [
                parts.shorter(&program, family),
                parts.plainer(&program, 1, family),
                parts.with_items(&program, family),
            ]
            .concat();
            for it in others.iter().chain([&program]) {
                let [0, changes @ .., 3] = &it.calls[..] else {
                    panic!("{it:?}")
                };
                assert!(changes.iter().all(|it| family.changes.contains(it)));
                assert_eq!(it.input.len(), parts.kinds(it).len());
            }
        }
        assert!(lengths[3..].iter().all(|it| *it > 0), "{lengths:?}");
    }
}
