//! Makes a new input from an old one.

use super::protocol::{Input, Kind, LARGEST_SIZE, Orders, Value};
use super::random::Random;

const LONGEST_TEXT: usize = 96;
/// The largest number that a capped template gets.
pub const CAP: i128 = 1000;
/// Those that code often treats apart: of each length in UTF-8, wide, combining and invisible.
const SPECIAL: &str = "\t\n\r \0\u{1b}\u{7f}\u{a0}\u{ad}éßÿĀλЖ\u{301}\u{200b}€中😀";
/// The first letter and the size of some alphabets, for texts of many distinct characters.
const ALPHABETS: [(char, usize); 6] = [
    ('a', 26),
    ('a', 3),
    ('0', 10),
    ('α', 25),
    ('а', 32),
    ('一', 200),
];

pub struct Varier<'a> {
    pub random: &'a mut Random,
    pub orders: &'a Orders,
    /// Another input of the same template, to take parts from.
    pub donor: &'a Input,
    /// The operands that the old input brought to comparisons.
    pub operands: &'a [(f64, f64)],
    pub is_capped: bool,
    /// Its numbers are mostly keys and places, which must meet one another.
    pub prefers_small: bool,
}

impl Varier<'_> {
    /// `used` says which holes matter.
    pub fn input(&mut self, old: &Input, kinds: &[Kind], used: &[bool]) -> Input {
        let mut input = old.clone();
        let is_used = |hole: &usize| used[*hole];
        let holes: Vec<usize> = (0..kinds.len()).filter(is_used).collect();
        let changes = [1, 1, 1, 2, 2, 3, 4, 8][self.random.below(8)];
        for _ in 0..changes {
            // A text has far more to it than a number has.
            let mut picks = (0..2).filter_map(|_| self.random.pick(&holes).copied());
            let (Some(one), Some(other)) = (picks.next(), picks.next()) else {
                break;
            };
            let is_text = matches!(kinds[one], Kind::Text | Kind::Bytes);
            let hole = if is_text { one } else { other };
            let peers = holes.iter().filter(|&&peer| kinds[peer] == kinds[hole]);
            let peers: Vec<&Value> = peers.map(|&peer| &input[peer]).collect();
            let peer = match self.random.one_in(3) {
                true => &self.donor[hole],
                false => peers[self.random.below(peers.len())],
            };
            // A character often matters by being in a text, as a delimiter does.
            let near = input
                .iter()
                .zip(kinds)
                .filter(|_| kinds[hole] != Kind::Integer);
            let near = near.map(|(value, kind)| match kind {
                Kind::Char => value.character().into(),
                _ => value.text().to_owned(),
            });
            let near = Vec::from_iter(String::from_iter(near).chars());
            input[hole] = self.value(kinds[hole], &input[hole], peer, &near);
        }
        input
    }

    fn value(&mut self, kind: Kind, old: &Value, peer: &Value, near: &[char]) -> Value {
        match kind {
            _ if peer != old && self.random.one_in(8) => peer.clone(),
            Kind::Text => Value::Text(
                self.text(old.text(), peer.text(), near)
                    .into_iter()
                    .collect(),
            ),
            Kind::Bytes => {
                let text = self.text(old.text(), peer.text(), near).into_iter();
                Value::Text(text.map(|it| char::from(it as u8)).collect())
            }
            Kind::Char => Value::Integer(u32::from(self.character(near)).into()),
            Kind::Integer if self.prefers_small && self.random.one_in(2) => {
                Value::Integer(self.random.below(6) as i128)
            }
            Kind::Integer if self.is_capped => {
                Value::Integer(self.integer(old.integer()).clamp(-CAP, CAP))
            }
            Kind::Integer if self.random.one_in(24) => Value::Integer(LARGEST_SIZE),
            Kind::Integer => Value::Integer(self.integer(old.integer())),
            Kind::Float => Value::Float(self.float(old.float())),
            Kind::Choice(5..) if self.random.one_in(2) => {
                Value::Integer(self.random.below(4) as i128)
            }
            Kind::Choice(last) => Value::Integer(self.random.below(last as usize + 1) as i128),
        }
    }

    fn nudge(&mut self) -> i128 {
        self.random.below(3) as i128 - 1
    }

    fn integer(&mut self, old: i128) -> i128 {
        let known = self.random.pick(&self.orders.numbers).copied().unwrap_or(1);
        let (left, right) = self.random.pick(self.operands).copied().unwrap_or_default();
        let gap = (right - left) as i128;
        let new = match self.random.below(16) {
            0 | 1 => self.random.below(4) as i128,
            2 | 3 => self.random.below(32) as i128,
            4 => old.saturating_add(1),
            5 => old.saturating_sub(1),
            6 => old.saturating_add(self.random.below(21) as i128 - 10),
            7 | 8 => known.saturating_add(self.nudge()),
            9 => old.saturating_add(known.saturating_mul(self.nudge())),
            10 => old.saturating_add(gap.saturating_mul(self.nudge())),
            11 => (right as i128).saturating_add(self.nudge()),
            12 => (1 << [7, 8, 15, 16, 31, 32, 63, 64][self.random.below(8)]) + self.nudge(),
            13 => 10i128.pow(self.random.below(20) as u32) + self.nudge(),
            14 => (self.random.bits() >> self.random.below(64)).into(),
            _ => [old / 2, old.saturating_mul(2), -old, old / known.max(1)][self.random.below(4)],
        };
        new.clamp(-i128::MAX, i128::MAX)
    }

    fn float(&mut self, old: f64) -> f64 {
        let (_, right) = self.random.pick(self.operands).copied().unwrap_or_default();
        let new = match self.random.below(8) {
            0 => right,
            1 => self.random.below(101) as f64 / 100.0,
            2 => old + self.nudge() as f64 / 2.0,
            3 => -old,
            4 if !self.is_capped => [1e-9, 1e9, 1e100, 1e300][self.random.below(4)],
            _ => self.integer(old as i128).clamp(-CAP * CAP, CAP * CAP) as f64,
        };
        if new.is_finite() { new } else { 0.0 }
    }

    fn character(&mut self, near: &[char]) -> char {
        let shifted = |from: char, by: i128| char::from_u32((from as i128 + by) as u32);
        let chosen = match self.random.below(8) {
            0 | 1 => self.random.pick(near).copied(),
            2 => (self.random.pick(near).copied()).and_then(|it| shifted(it, self.nudge())),
            3 => shifted('0', self.random.below(10) as i128),
            4 => SPECIAL
                .chars()
                .nth(self.random.below(SPECIAL.chars().count())),
            5 => self.word().first().copied(),
            _ => shifted(' ', self.random.below(95) as i128),
        };
        chosen.unwrap_or('a')
    }

    fn word(&mut self) -> Vec<char> {
        let word = self.random.pick(&self.orders.words);
        word.map_or(Vec::new(), |word| word.chars().collect())
    }

    fn sample(&mut self) -> Vec<char> {
        let sample = self.random.pick(&self.orders.samples);
        sample.map_or(Vec::new(), |sample| sample.chars().collect())
    }

    /// A range that is more often short than long.
    fn part(&mut self, length: usize) -> std::ops::Range<usize> {
        let start = self.random.below(length + 1);
        let most = [1, 2, 4, length][self.random.below(4)];
        start..length.min(start + 1 + self.random.below(most))
    }

    fn text(&mut self, old: &str, peer: &str, near: &[char]) -> Vec<char> {
        let mut text: Vec<char> = old.chars().collect();
        let (part, at) = (self.part(text.len()), self.random.below(text.len() + 1));
        let (point, end) = (at..at, text.len()..text.len());
        let (range, new) = match self.random.below(20) {
            0 | 1 => (part, Vec::new()),
            2 | 3 => (point, vec![self.character(near)]),
            4 | 5 => (at..text.len().min(at + 1), vec![self.character(near)]),
            6 => (point, self.word()),
            7 => (part, self.word()),
            8 => (end, self.word()),
            9 => (0..text.len(), self.sample()),
            10 | 11 => {
                let source = match self.random.one_in(2) {
                    true => self.sample(),
                    false => peer.chars().collect(),
                };
                let taken = self.part(source.len());
                match self.random.below(3) {
                    0 => (end, source[taken.start..].to_vec()),
                    1 => (part, source[taken].to_vec()),
                    _ => (point, source[taken].to_vec()),
                }
            }
            12 => (point, text[part].to_vec()),
            13 => (part.clone(), text[part].repeat(2 + self.random.below(32))),
            14 => (part.clone(), text[part].iter().rev().copied().collect()),
            15 => {
                let (first, size) = ALPHABETS[self.random.below(ALPHABETS.len())];
                let count = 1 + self.random.below(24);
                let letter = |_| char::from_u32(first as u32 + self.random.below(size) as u32);
                (part, (0..count).filter_map(letter).collect())
            }
            16 => (at..text.len(), Vec::new()),
            _ => self.number_in(&text, at),
        };
        text.splice(range, new);
        text.truncate(LONGEST_TEXT);
        text
    }

    /// Another number in place of the first from `at` on, often with as many digits.
    fn number_in(&mut self, text: &[char], at: usize) -> (std::ops::Range<usize>, Vec<char>) {
        let is_digit = |at: &usize| text[*at].is_ascii_digit();
        let inside = (at..text.len()).chain(0..at).find(is_digit).unwrap_or(at);
        let start = (0..inside).rev().take_while(is_digit).last();
        let start = start.unwrap_or(inside);
        let end = (inside..text.len()).find(|at| !is_digit(at));
        let digits = start..end.unwrap_or(text.len());
        let old = String::from_iter(&text[digits.clone()])
            .parse()
            .unwrap_or(0);
        let width = if self.random.one_in(2) {
            digits.len()
        } else {
            0
        };
        let new = format!("{:0width$}", self.integer(old).abs());
        (digits, new.chars().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_used_holes_vary_and_each_keeps_to_its_kind() {
        let kinds = [Kind::Bytes, Kind::Choice(2), Kind::Integer, Kind::Text];
        let text = || Value::Text("a1".into());
        let mut input = vec![text(), Value::Integer(0), Value::Integer(0), text()];
        let (donor, mut seen) = (input.clone(), std::collections::HashSet::new());
        let mut varier = Varier {
            random: &mut Random(1),
            orders: &Orders::default(),
            donor: &donor,
            operands: &[(f64::MAX, f64::MIN)],
            is_capped: true,
            prefers_small: false,
        };
        for _ in 0..5000 {
            input = varier.input(&input, &kinds, &[true, true, true, false]);
            assert!(input[0].text().chars().all(|it| it <= 'ÿ'));
            assert!(input[0].text().chars().count() <= LONGEST_TEXT);
            assert!((0..=2).contains(&input[1].integer()) && input[2].integer().abs() <= CAP);
            assert_eq!(input[3], text());
            seen.insert(format!("{input:?}"));
        }
        assert!(seen.len() > 2500, "{}", seen.len());
    }
}
