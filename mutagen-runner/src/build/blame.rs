//! Decides, from rustc's errors, which mutants to withdraw.
//!
//! Most errors stand at a mutant's landmark, and name it outright. For the rest the search widens, an attempt at a
//! time: the likeliest mutant, then all the checked ones in the function, then the function.

use crate::model::listing::{Listed, Listing};
use crate::model::mutant::MutantId;
use crate::model::source::{Location, Position};
use mutagen_syntax::protocol::{Function, Instructions, Risk, Withdrawals, encode};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap, HashSet};

/// How many single mutants are tried for one error.
const GUESSES: usize = 3;
/// A value does not live long enough. A guard can cause these where the edit alone would not.
const LIFETIME_ERRORS: &[&str] = &["E0515", "E0597", "E0716"];

/// A call that cannot be made at compile time.
const NOT_CONST: &str = "E0015";
const CHANGES_CAPTURES: &str = "the edit changes what a `move` closure owns";

/// By the function's digest.
pub type Rulings = BTreeMap<String, Ruled>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ruled {
    pub mutants: BTreeMap<MutantId, Ruling>,
    /// Why the function cannot be rewritten at all.
    pub left_alone: Option<String>,
    /// It is a `const fn` or a macro's rule that something evaluates at compile time after all.
    pub is_evaluated: bool,
}

/// Each withdrawal has rustc's message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ruling {
    /// The edit does not compile.
    Rejected(String),
    /// The edit may compile, but not behind a guard.
    Unguardable(String),
    /// It stays, with a plainer guard.
    Unwatched,
}

/// One of rustc's errors.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CompilerError {
    pub code: String,
    pub message: String,
    /// All that it points at, the main one first.
    pub spots: Vec<Spot>,
}

/// A file, and a location in it.
pub type Spot = (String, Location);

/// The text of the file that tells the macro what to plant.
pub fn instructions(rules: &crate::select::rules::Rules, rulings: &Rulings) -> String {
    let withdrawals = rulings
        .iter()
        .map(|(digest, ruled)| (digest.clone(), ruled.withdrawals()));
    encode(&Instructions {
        withdrawals: withdrawals.collect(),
        ..rules.instructions()
    })
}

impl Ruled {
    fn withdrawals(&self) -> Withdrawals {
        let mut withdrawals = Withdrawals {
            is_left_alone: self.left_alone.is_some(),
            is_evaluated: self.is_evaluated,
            ..Withdrawals::default()
        };
        for (MutantId(id), ruling) in &self.mutants {
            match ruling {
                Ruling::Unwatched => withdrawals.unwatched.push(id.clone()),
                _ => withdrawals.mutants.push(id.clone()),
            }
        }
        withdrawals
    }
}

pub struct Blame<'a> {
    listing: &'a Listing,
    pub rulings: Rulings,
    by_landmark: HashMap<(&'a str, Position), &'a Listed>,
    /// The mutants withdrawn so far in the hope of ending each error.
    guesses: HashMap<(String, Option<Spot>), Vec<&'a Listed>>,
}

impl<'a> Blame<'a> {
    pub fn new(listing: &'a Listing, rulings: Rulings) -> Self {
        let landmarks = listing.present().flat_map(|(function, listed)| {
            let landmarks = [listed.record.landmark, listed.record.capture_landmark];
            landmarks
                .into_iter()
                .flatten()
                .map(move |at| ((&*function.file, at.into()), listed))
        });
        Blame {
            listing,
            rulings,
            by_landmark: landmarks.collect(),
            guesses: HashMap::new(),
        }
    }

    /// False if nothing is left to try.
    pub fn rule(&mut self, failures: &[CompilerError]) -> bool {
        let before = self.rulings.clone();
        // Other errors may only follow from these.
        failures
            .iter()
            .for_each(|failure| self.note_evaluation(failure));
        if self.rulings != before {
            return true;
        }
        let named: Vec<_> = failures
            .iter()
            .map(|failure| self.named_by(failure))
            .collect();
        let mut handled = HashSet::new();
        for (failure, listed) in failures
            .iter()
            .zip(&named)
            .filter_map(|(failure, named)| Some((failure, (*named)?)))
        {
            let at = failure.spots.first().map(|(_, spot)| spot.start);
            let ruling = match listed.record.risk {
                _ if at == listed.record.capture_landmark.map(Position::from) => {
                    Ruling::Unguardable(CHANGES_CAPTURES.to_owned())
                }
                Risk::Comparison if ruling_of(&before, self.listing, listed).is_none() => {
                    Ruling::Unwatched
                }
                _ => verdict_on(listed, failure),
            };
            self.record(listed, ruling);
            handled.insert(listed.function);
        }
        // An error with no culprit may only follow from one that has, and one guess may end several.
        for (failure, _) in failures
            .iter()
            .zip(&named)
            .filter(|(_, named)| named.is_none())
        {
            if let Some(function) = self
                .function_of(failure)
                .filter(|function| !handled.contains(function))
            {
                self.guess(function, failure, &before);
            }
        }
        self.rulings != before
    }

    /// Takes the guards from what an error shows to be evaluated at compile time.
    fn note_evaluation(&mut self, failure: &CompilerError) {
        let Some(called) = failure
            .message
            .split('`')
            .nth(1)
            .filter(|_| failure.code == NOT_CONST)
        else {
            return;
        };
        let names = Vec::from_iter(called.split("::").filter(|name| !name.starts_with('<')));
        let holder = self
            .function_of(failure)
            .filter(|_| called.contains("Function::"));
        for (index, function) in self.listing.functions.iter().enumerate() {
            let is_called = function.path.rsplit("::").next() == names.last().copied();
            if function.assumes_run_time && holder.map_or(is_called, |holder| holder == index) {
                self.rulings
                    .entry(function.digest.clone())
                    .or_default()
                    .is_evaluated = true;
            }
        }
    }

    fn is_live(&self, listed: &Listed) -> bool {
        is_live(&self.rulings, self.listing, listed)
    }

    fn record(&mut self, listed: &Listed, ruling: Ruling) {
        let digest = &self.listing.functions[listed.function].digest;
        self.rulings
            .entry(digest.clone())
            .or_default()
            .mutants
            .insert(listed.id.clone(), ruling);
    }

    fn named_by(&self, failure: &CompilerError) -> Option<&'a Listed> {
        let at = |(file, spot): &Spot| {
            self.by_landmark
                .get(&(&**file, spot.start))
                .filter(|_| spot.start == spot.end)
                .copied()
        };
        let mut named = failure
            .spots
            .iter()
            .map(|spot| at(spot).filter(|listed| self.is_live(listed)));
        // Errors also point at guards that merely stand in their way.
        named.next()?.or_else(|| {
            named
                .flatten()
                .filter(|listed| listed.record.risk != Risk::Safe)
                .min_by_key(|listed| match listed.record.risk {
                    Risk::Flow => 0,
                    Risk::Checked => 1,
                    _ => 2,
                })
        })
    }

    /// The innermost function that an error points into.
    fn function_of(&self, failure: &CompilerError) -> Option<usize> {
        failure.spots.iter().find_map(|(file, spot)| {
            let holds = |(_, function): &(usize, &Function)| {
                function.file == *file && contains(function.region.into(), *spot)
            };
            self.listing
                .functions
                .iter()
                .enumerate()
                .filter(holds)
                .max_by_key(|(_, function)| function.region.start)
                .map(|(index, _)| index)
        })
    }

    fn guess(&mut self, function: usize, failure: &CompilerError, before: &Rulings) {
        let (listing, key) = (
            self.listing,
            (failure.code.clone(), failure.spots.first().cloned()),
        );
        let Function { digest, .. } = &listing.functions[function];
        let is_suspect = |listed: &&Listed| {
            listing.functions[listed.function].digest == *digest
                && is_live(before, listing, listed)
                && listed.record.risk != Risk::Constant
        };
        let mut suspects: Vec<_> = listing
            .present()
            .map(|(_, listed)| listed)
            .filter(is_suspect)
            .filter_map(|listed| Some((likelihood(listed, failure)?, listed)))
            .collect();
        suspects.sort_by_key(|(likelihood, _)| *likelihood);

        let mut earlier = self.guesses.remove(&key).unwrap_or_default();
        // The error has outlived them, so it is not known that their edits fail to compile.
        earlier
            .iter()
            .for_each(|listed| self.record(listed, Ruling::Unguardable(failure.message.clone())));
        match suspects.first() {
            None => {
                let may_retreat = listing.functions[function].assumes_run_time;
                let has_retreated = before.get(digest).is_some_and(|ruled| ruled.is_evaluated);
                let ruled = self.rulings.entry(digest.clone()).or_default();
                match may_retreat && !has_retreated {
                    true => ruled.is_evaluated = true,
                    false => ruled.left_alone = Some(failure.message.clone()),
                }
            }
            Some(&(_, listed)) if earlier.len() < GUESSES => {
                self.record(listed, verdict_on(listed, failure));
                earlier.push(listed);
            }
            Some(_) => suspects.iter().for_each(|(_, listed)| {
                self.record(listed, Ruling::Unguardable(failure.message.clone()))
            }),
        }
        self.guesses.insert(key, earlier);
    }
}

fn ruling_of<'r>(rulings: &'r Rulings, listing: &Listing, listed: &Listed) -> Option<&'r Ruling> {
    rulings
        .get(&listing.functions[listed.function].digest)?
        .mutants
        .get(&listed.id)
}

fn is_live(rulings: &Rulings, listing: &Listing, listed: &Listed) -> bool {
    matches!(
        ruling_of(rulings, listing, listed),
        None | Some(Ruling::Unwatched)
    )
}

fn verdict_on(listed: &Listed, failure: &CompilerError) -> Ruling {
    let is_guards_fault = LIFETIME_ERRORS.contains(&&*failure.code)
        || failure.code == NOT_CONST
        || failure.message.contains("no two closures");
    let message = failure
        .message
        .lines()
        .next()
        .unwrap_or_default()
        .to_owned();
    match listed.record.risk {
        Risk::Checked | Risk::Flow if !is_guards_fault => Ruling::Rejected(message),
        _ => Ruling::Unguardable(message),
    }
}

fn contains(outer: Location, inner: Location) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// The lowest is the likeliest cause of an error that names no mutant. `None` if it can hardly be the cause.
fn likelihood(listed: &Listed, failure: &CompilerError) -> Option<(u8, u32, u32)> {
    let (host, spots) = (Location::from(listed.record.host), || {
        failure.spots.iter().map(|(_, spot)| *spot)
    });
    let main = spots().next()?;
    let gap = |one: Position, other: Position| {
        (
            one.line.abs_diff(other.line),
            one.column.abs_diff(other.column),
        )
    };
    // A move is an error once the jump or the assignment after it has gone.
    let is_about_moves = matches!(
        &*failure.code,
        "E0381" | "E0382" | "E0384" | "E0499" | "E0502" | "E0503" | "E0505" | "E0506"
    );
    let cause = spots().nth(1).unwrap_or(main);
    let (rank, (lines, columns)) = match listed.record.risk {
        Risk::Flow if is_about_moves && host.end >= cause.end => (0, gap(host.end, cause.end)),
        _ if host == main && !is_about_moves => {
            (u8::from(listed.record.risk == Risk::Safe), (0, 0))
        }
        Risk::Flow if contains(main, host) => (2, gap(host.end, main.end)),
        Risk::Flow if contains(cause, host) => (2, gap(host.end, cause.end)),
        Risk::Checked | Risk::Flow if !listed.record.acts_on_entry && contains(host, main) => {
            (3, gap(host.start, main.start))
        }
        Risk::Flow => (4, gap(host.start, main.start)),
        Risk::Checked if !listed.record.acts_on_entry => (5, gap(host.start, main.start)),
        _ if spots().any(|spot| contains(spot, host) || contains(host, spot)) => {
            (6, gap(host.start, main.start))
        }
        _ => return None,
    };
    Some((rank, lines, columns))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::listing::examples::{self, region};
    use mutagen_syntax::protocol::Mutant;

    /// A mutant of each risk, on the line of its number, with its landmarks at columns 5 and 6.
    fn listing() -> Listing {
        let risks = [
            Risk::Safe,
            Risk::Comparison,
            Risk::Checked,
            Risk::Flow,
            Risk::Flow,
        ];
        examples::listing((2..).zip(risks).map(|(line, risk)| Mutant {
            risk,
            capture_landmark: Some(region(line, 6, 6).start),
            ..examples::mutant(line, region(line, 5, 9))
        }))
    }

    fn error(code: &str, spots: &[(u32, u32, u32)]) -> [CompilerError; 1] {
        let spot = |&(line, from, to)| {
            (
                "lib.rs".into(),
                Location {
                    start: Position { line, column: from },
                    end: Position { line, column: to },
                },
            )
        };
        [CompilerError {
            code: code.into(),
            message: "no".into(),
            spots: spots.iter().map(spot).collect(),
        }]
    }

    fn rulings(blamer: &Blame) -> Vec<String> {
        blamer.rulings["digest"]
            .mutants
            .iter()
            .map(|(id, ruling)| format!("{id} {ruling:?}").replace("(\"no\")", ""))
            .collect()
    }

    #[test]
    fn an_error_at_a_landmark_is_the_edits_fault_only_if_the_edit_may_not_compile() {
        let listing = listing();
        let mut blamer = Blame::new(&listing, Rulings::new());
        assert!(
            blamer.rule(
                &[
                    error("E0308", &[(2, 5, 5)]),
                    error("E0369", &[(4, 5, 5)]),
                    error("E0716", &[(5, 5, 5)])
                ]
                .concat()
            )
        );
        assert_eq!(
            rulings(&blamer),
            ["2 Unguardable", "4 Rejected", "5 Unguardable"]
        );
    }

    #[test]
    fn a_comparison_gets_a_plainer_guard_before_it_is_withdrawn() {
        let (listing, borrowed) = (listing(), error("E0502", &[(3, 7, 9), (3, 5, 5)]));
        let mut blamer = Blame::new(&listing, Rulings::new());
        blamer.rule(&borrowed);
        assert_eq!(blamer.rulings["digest"].withdrawals().unwatched, ["3"]);
        blamer.rule(&borrowed);
        assert_eq!(blamer.rulings["digest"].withdrawals().mutants, ["3"]);
    }

    #[test]
    fn an_edit_that_changes_what_a_closure_owns_is_not_called_unviable() {
        let listing = listing();
        let mut blamer = Blame::new(&listing, Rulings::new());
        blamer.rule(&error("E0277", &[(4, 6, 6)]));
        assert_eq!(
            rulings(&blamer),
            [format!("4 Unguardable({CHANGES_CAPTURES:?})")]
        );
    }

    #[test]
    fn a_function_that_a_constant_calls_gets_its_const_back() {
        let mut listing = listing();
        listing.functions[0].assumes_run_time = true;
        for (called, spot, is_evaluated) in [
            ("T::<u8>::f::<1>", 20, true),
            ("T::g", 20, false),
            ("Function::on", 3, true),
        ] {
            let [mut failure] = error(NOT_CONST, &[(spot, 1, 2)]);
            failure.message = format!("cannot call non-const function `{called}` in constants");
            let mut blamer = Blame::new(&listing, Rulings::new());
            blamer.rule(&[failure]);
            assert_eq!(
                blamer.rulings.values().any(|ruled| ruled.is_evaluated),
                is_evaluated,
                "{called}"
            );
        }
    }

    #[test]
    fn a_guess_that_does_not_end_the_error_is_not_called_unviable() {
        let (listing, moved) = (listing(), error("E0382", &[(8, 1, 2), (4, 1, 2)]));
        let mut blamer = Blame::new(&listing, Rulings::new());
        blamer.rule(&moved);
        assert_eq!(rulings(&blamer), ["5 Rejected"]);
        blamer.rule(&moved);
        assert_eq!(rulings(&blamer), ["5 Unguardable", "6 Rejected"]);
    }

    #[test]
    fn the_search_widens_to_the_function_and_then_gives_up() {
        let (listing, stubborn) = (listing(), error("E0599", &[(8, 1, 2)]));
        let mut blamer = Blame::new(&listing, Rulings::new());
        assert_eq!((0..9).take_while(|_| blamer.rule(&stubborn)).count(), 4);
        assert_eq!(blamer.rulings["digest"].left_alone.as_deref(), Some("no"));
        assert!(!blamer.rule(&error("E0599", &[(20, 1, 2)])));
    }
}
