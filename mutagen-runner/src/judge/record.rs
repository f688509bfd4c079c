//! What a run's events say, and what the clean runs together say about each mutant.

use mutagen::__private::{Event, STEPS_PER_EVENT};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap};

/// The events of one test's processes.
#[derive(Debug, Default)]
pub struct Record {
    /// Some process that holds guards found the log.
    pub started: bool,
    /// The keys of the functions that ran, until the executor moves them to its trace.
    pub entered: BTreeSet<String>,
    pub fired: bool,
    pub ran_away: bool,
    pub steps: u64,
    /// By the mutant's id.
    pub sightings: HashMap<String, Sighting>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    /// The processes that reached it, and those of them in which it never computed another value.
    reached: u32,
    same: u32,
    times: u64,
    example: Option<Pair>,
    near: Vec<Pair>,
    is_inapplicable: bool,
}

impl Sighting {
    /// `None` if it was not reached.
    pub fn infection(&self) -> Option<Infection> {
        match self.example {
            _ if self.reached == 0 => None,
            Some(_) => Some(Infection::Differs),
            None if self.same < self.reached => Some(Infection::Unknown),
            None => Some(Infection::Same),
        }
    }
}

/// The sightings of a recording. They stay encoded until they are read, since a store holds very many,
/// and those that no longer hold are never read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sightings(#[serde(with = "serde_bytes")] Vec<u8>);

impl Sightings {
    /// Each with its mutant's id.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Sighting)> {
        let mut rest = &self.0[..];
        std::iter::from_fn(move || {
            let taken = (!rest.is_empty()).then(|| postcard::take_from_bytes(rest))?;
            let (next, later) = taken.expect("this program encoded them");
            rest = later;
            Some(next)
        })
    }
}

/// Two primitive values, as text.
pub type Pair = (String, String);

impl Record {
    pub fn parse(events: &str) -> Record {
        let mut record = Record::default();
        for event in events.lines().filter_map(Event::parse) {
            match event {
                Event::Started => record.started = true,
                Event::Entered(id) => _ = record.entered.insert(id.to_owned()),
                Event::Fired => record.fired = true,
                Event::Runaway => record.ran_away = true,
                Event::Steps => record.steps += STEPS_PER_EVENT,
                Event::Reached(id) => record.of(id).reached += 1,
                Event::Inapplicable(id) => record.of(id).is_inapplicable = true,
                Event::Infected { id, old, new } => {
                    record.of(id).example = Some((old.into(), new.into()))
                }
                Event::Near { id, left, right } => {
                    record.of(id).near.push((left.into(), right.into()))
                }
                Event::Same { id, times } => {
                    let sighting = record.of(id);
                    sighting.same += 1;
                    sighting.times += times;
                }
            }
        }
        record
    }

    /// A digest of what it saw, which is the same for each run of a test that has no chance in it.
    pub fn pattern(&self) -> u64 {
        let of_one = |(id, it): (&String, &Sighting)| {
            crate::system::digest::digest((
                id,
                it.infection().map(|it| it as u8),
                it.times,
                &it.example,
            ))
        };
        self.sightings.iter().map(of_one).fold(0, u64::wrapping_add)
    }

    pub fn encoded_sightings(&self) -> Sightings {
        let add = |bytes, one| postcard::to_extend(&one, bytes).expect("a vector has room");
        Sightings(self.sightings.iter().fold(Vec::new(), add))
    }

    fn of(&mut self, id: &str) -> &mut Sighting {
        self.sightings.entry(id.to_owned()).or_default()
    }
}

/// Whether a mutant would compute another value in a test. The likeliest to kill comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Infection {
    Differs,
    Unknown,
    Same,
}

/// What the clean runs saw of one mutant.
#[derive(Debug, Default)]
pub struct Coverage {
    /// The tests that reach it, by number.
    pub tests: Vec<(u32, Infection)>,
    /// How often it computed the same value, in tests where it always did.
    pub times_same: u64,
    /// The old and the new value, in the first test where they differ.
    pub example: Option<(u32, Pair)>,
    /// The nearest operands of a comparison, with the left one above the right one, and below it.
    pub nearest: [Option<Pair>; 2],
    /// Its guard met types that it cannot compute with.
    pub is_inapplicable: bool,
}

impl Coverage {
    pub fn add(&mut self, test: u32, sighting: Sighting) {
        self.is_inapplicable |= sighting.is_inapplicable;
        let Some(infection) = sighting.infection() else {
            return;
        };
        let examples = [
            self.example.take(),
            sighting.example.map(|pair| (test, pair)),
        ];
        self.example = examples.into_iter().flatten().min();
        self.tests.push((test, infection));
        self.times_same += sighting.times;
        for pair in sighting.near {
            let nearest = &mut self.nearest[usize::from(gap(&pair) < 0.0)];
            let order = |one: &Pair, other: &Pair| {
                gap(one)
                    .abs()
                    .total_cmp(&gap(other).abs())
                    .then(one.cmp(other))
            };
            *nearest = nearest.take().into_iter().chain([pair]).min_by(order);
        }
    }
}

/// The left value less the right one, which are numbers or characters.
fn gap((left, right): &Pair) -> f64 {
    let number = |text: &str| {
        text.parse().unwrap_or_else(|_| {
            text.chars()
                .nth(1)
                .map_or(0.0, |quoted| u32::from(quoted).into())
        })
    };
    number(left) - number(right)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn coverage(tests: &[&str]) -> Coverage {
        let mut coverage = Coverage::default();
        for (test, events) in (0..).zip(tests) {
            coverage.add(test, Record::parse(events).sightings.remove("m").unwrap());
        }
        coverage
    }

    #[test]
    fn a_mutant_is_uninfected_only_if_every_process_says_so() {
        let coverage = coverage(&[
            "reached\tm\nsame\tm\t3",
            "reached\tm\nreached\tm\nsame\tm\t1",
            "reached\tm\ninfected\tm\t1\t2",
            "inapplicable\tm",
            "reached\tm\ninfected\tm\t3\t4",
        ]);
        assert_eq!(
            coverage.tests[..3],
            [
                (0, Infection::Same),
                (1, Infection::Unknown),
                (2, Infection::Differs)
            ]
        );
        assert_eq!(coverage.tests[3..], [(4, Infection::Differs)]);
        assert_eq!(coverage.example, Some((2, ("1".into(), "2".into()))));
        assert_eq!((coverage.times_same, coverage.is_inapplicable), (4, true));
    }

    #[test]
    fn the_nearest_operands_are_kept_from_each_side() {
        let nearest = |lefts: [&str; 4], right: &str| {
            let tests = lefts.map(|left| format!("reached\tm\nnear\tm\t{left}\t{right}"));
            coverage(&tests.each_ref().map(String::as_str))
                .nearest
                .map(|pair| pair.unwrap().0)
        };
        assert_eq!(nearest(["900", "150", "20", "3"], "100"), ["150", "20"]);
        assert_eq!(nearest(["0.5", "2", "-7", "-0.5"], "0"), ["0.5", "-0.5"]);
        assert_eq!(nearest(["'a'", "'k'", "'z'", "'n'"], "'m'"), ["'n'", "'k'"]);
    }

    #[test]
    fn steps_add_up() {
        let record = Record::parse("steps\nfired\nsteps\nrunaway\n");
        assert_eq!(
            (record.steps, record.fired, record.ran_away),
            (2 * STEPS_PER_EVENT, true, true)
        );
    }
}
