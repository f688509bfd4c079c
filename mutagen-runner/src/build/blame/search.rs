//! The search for the mutants that do not compile, from one attempt to the next.

use super::suspects::{is_about_captures, is_about_moves, is_edits_fault, likelihood};
use super::{CompilerError, Question, Ruling, Rulings, Spot};
use crate::model::listing::{Listed, Listing};
use crate::model::mutant::MutantId;
use crate::model::source::{Location, Position};
use mutagen_syntax::protocol::{Function, Point, Region, Risk};
use std::collections::{BTreeMap, HashMap, HashSet};

/// How many times as many suspects an error gets each time that its function fails again.
const WIDENING: usize = 4;
/// With suspects put back in this many functions, one of them is likely to fail again.
const MANY_RESTORED: usize = 4;
/// A call that cannot be made at compile time.
const NOT_CONST: &str = "E0015";
const CHANGES_CAPTURES: &str = "the edit changes what a `move` closure owns";

pub struct Blame<'a> {
    listing: &'a Listing,
    pub rulings: Rulings,
    by_landmark: HashMap<(&'a str, Position), &'a Listed>,
    /// The rulings of the last attempt.
    before: Rulings,
    /// By the function's digest.
    searches: HashMap<&'a str, Search<'a>>,
    /// The digests of the functions that had errors in the last attempt.
    failed: HashSet<&'a str>,
    /// Of those that have had suspects put back since.
    restored: HashSet<&'a str>,
    /// Each is put back only once, so that the search ends.
    put_back: HashSet<&'a MutantId>,
}

#[derive(Default)]
struct Search<'a> {
    /// In how many attempts in a row the function had an error whose cause was in doubt.
    rounds: u32,
    doubts: Vec<Doubt<'a>>,
}

/// An error, and the mutants that are out of their places for it, the likeliest first.
struct Doubt<'a> {
    failure: CompilerError,
    suspects: Vec<&'a Listed>,
    /// The error has come again without them.
    is_outlived: bool,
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
            before: Rulings::new(),
            searches: HashMap::new(),
            failed: HashSet::new(),
            restored: HashSet::new(),
            put_back: HashSet::new(),
        }
    }

    /// While the search is unlikely to end with the next attempt, that need only check the functions
    /// that are in doubt.
    pub fn question(&self) -> Option<Question> {
        let mut doubts = self.searches.values().flat_map(|search| &search.doubts);
        let is_hard =
            |it: &Doubt| it.suspects.len() > 1 || it.is_outlived || !self.put_back.is_empty();
        if !doubts.any(is_hard) && self.restored.len() < MANY_RESTORED {
            return None;
        }
        let is_in_doubt =
            |digest: &str| self.failed.contains(digest) || self.restored.contains(digest);
        let mut rulings = self.rulings.clone();
        for (Function { digest, .. }, listed) in self.listing.present() {
            if !is_in_doubt(digest) {
                let mutants = &mut rulings.entry(digest.clone()).or_default().mutants;
                mutants.insert(listed.id.clone(), Ruling::Unguardable(String::new()));
            }
        }
        let functions = self.listing.functions.iter();
        let in_doubt = functions.filter(|it| is_in_doubt(&it.digest));
        let functions = in_doubt.map(|it| (it.file.clone(), it.region)).collect();
        Some(Question { rulings, functions })
    }

    /// Takes in the errors of an attempt. False if nothing has changed.
    pub fn rule(&mut self, failures: &[CompilerError]) -> bool {
        self.before = self.rulings.clone();
        // Other errors may only follow from these.
        failures
            .iter()
            .for_each(|failure| self.note_evaluation(failure));
        if self.rulings != self.before {
            return true;
        }

        let (mut named, mut doubted) = (Vec::new(), BTreeMap::<_, (_, Vec<_>)>::new());
        self.failed.clear();
        self.restored.clear();
        for failure in failures {
            let listed = self
                .named_by(failure)
                .or_else(|| self.caller_of(failure, failures));
            let index = listed
                .map(|it| it.function)
                .or_else(|| self.function_of(failure));
            let Some(function) = index.map(|index| &self.listing.functions[index]) else {
                continue;
            };
            self.failed.insert(&function.digest);
            match listed {
                Some(listed)
                    if self.was_apart(listed) || is_edits_fault(function, listed, failure) =>
                {
                    named.push((listed, failure))
                }
                _ => {
                    let entry = doubted.entry(&*function.digest);
                    entry.or_insert((function, Vec::new())).1.push(failure)
                }
            }
        }
        for (function, failures) in doubted.values() {
            self.suspect(function, failures);
        }
        for (listed, failure) in named {
            // Another mutant may have given a variable the wrong type. If not, the error will come again.
            let is_alone = self.was_apart(listed) || listed.record.acts_on_entry;
            if is_alone || !doubted.contains_key(self.digest(listed)) {
                self.record(listed, Some(Ruling::Rejected(failure.message.clone())));
            }
        }
        let ended = self
            .searches
            .extract_if(|digest, _| !doubted.contains_key(digest));
        let doubts = Vec::from_iter(ended.flat_map(|(_, search)| search.doubts));
        self.settle(&doubts);
        self.rulings != self.before
    }

    /// Takes the likeliest causes of a function's errors out of their places.
    fn suspect(&mut self, function: &'a Function, failures: &[&CompilerError]) {
        let mut search = self.searches.remove(&*function.digest).unwrap_or_default();
        for doubt in &mut search.doubts {
            let CompilerError { code, spots, .. } = &doubt.failure;
            let is_same =
                |it: &&CompilerError| it.code == *code && it.spots.first() == spots.first();
            doubt.is_outlived |= failures.iter().any(is_same);
        }
        for &failure in failures {
            let mut suspects = self.suspects(function, failure, search.rounds);
            if suspects.is_empty() {
                search.doubts.clear();
                let ruled = self.rulings.entry(function.digest.clone()).or_default();
                let has_retreated = self
                    .before
                    .get(&function.digest)
                    .is_some_and(|it| it.is_evaluated);
                match function.assumes_run_time && !has_retreated {
                    true => ruled.is_evaluated = true,
                    false => ruled.left_alone = Some(failure.message.clone()),
                }
            }
            for listed in &suspects {
                let ruling = match self.earlier(listed) {
                    None if listed.record.risk == Risk::Comparison => Ruling::Unwatched,
                    None | Some(Ruling::Unwatched) if function.can_be_copied => Ruling::Apart,
                    _ if is_about_captures(listed, failure) => {
                        Ruling::Unguardable(CHANGES_CAPTURES.into())
                    }
                    _ => Ruling::Unguardable(failure.message.clone()),
                };
                self.record(listed, Some(ruling));
            }
            suspects.retain(|listed| !self.put_back.contains(&listed.id));
            search.doubts.extend((!suspects.is_empty()).then(|| Doubt {
                failure: failure.clone(),
                suspects,
                is_outlived: false,
            }));
        }
        search.rounds += 1;
        self.searches.insert(&function.digest, search);
    }

    /// Those that the error points at, and then the likeliest of the rest.
    fn suspects(
        &self,
        function: &Function,
        failure: &CompilerError,
        rounds: u32,
    ) -> Vec<&'a Listed> {
        let all = self.listing.present().map(|(_, listed)| listed);
        let own =
            all.filter(|listed| self.digest(listed) == function.digest && self.was_live(listed));
        let own = own.filter(|listed| listed.record.risk != Risk::Constant);
        let (apart, mut rest): (Vec<_>, Vec<_>) = own.partition(|listed| self.was_apart(listed));

        // Errors also point at guards that merely stand in their way.
        let shown = failure.spots.iter().filter_map(|spot| self.at(spot));
        let shown = shown.filter(|listed| listed.record.risk != Risk::Safe);
        let mut suspects = Vec::from_iter(self.named_by(failure).into_iter().chain(shown));
        suspects.retain(|listed| rest.iter().any(|other| other.id == listed.id));

        let is_watching = |listed: &&Listed| {
            listed.record.risk == Risk::Comparison && self.earlier(listed).is_none()
        };
        if suspects.is_empty() || is_about_moves(failure) && !suspects.iter().all(is_watching) {
            // A copy costs far less than an attempt, but those that cannot be put back again should be few.
            let is_wide =
                is_about_moves(failure) && !rest.iter().any(|it| self.put_back.contains(&it.id));
            let count = WIDENING.saturating_pow(rounds + 2 * u32::from(is_wide));
            rest.retain(|listed| likelihood(listed, failure).is_some());
            rest.sort_by_key(|listed| likelihood(listed, failure));
            suspects.extend(rest.into_iter().take(count));
        }
        let mut seen = HashSet::new();
        suspects.retain(|listed| seen.insert(&listed.id));
        if suspects.is_empty() { apart } else { suspects }
    }

    /// Puts back the suspects of errors that have ended. Where none of an error's was rejected, it
    /// came of a guard or of two mutants together, and the likeliest stays out of its place.
    fn settle(&mut self, doubts: &[Doubt<'a>]) {
        let is_rejected = |listed: &&Listed| {
            matches!(
                ruling_of(&self.rulings, self.digest(listed), listed),
                Some(Ruling::Rejected(_))
            )
        };
        let unexplained = doubts
            .iter()
            .filter(|it| !it.is_outlived && !it.suspects.iter().any(is_rejected));
        let kept = HashSet::<_>::from_iter(unexplained.map(|it| &it.suspects[0].id));
        let suspects = doubts.iter().flat_map(|it| it.suspects.iter().copied());
        for listed in
            Vec::from_iter(suspects.filter(|it| !is_rejected(it) && !kept.contains(&it.id)))
        {
            self.put_back.insert(&listed.id);
            self.restored.insert(self.digest(listed));
            self.record(listed, None);
        }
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

    fn digest(&self, listed: &Listed) -> &'a str {
        &self.listing.functions[listed.function].digest
    }

    fn earlier(&self, listed: &Listed) -> Option<&Ruling> {
        ruling_of(&self.before, self.digest(listed), listed)
    }

    fn was_apart(&self, listed: &Listed) -> bool {
        self.earlier(listed) == Some(&Ruling::Apart)
    }

    fn was_live(&self, listed: &Listed) -> bool {
        !matches!(
            self.earlier(listed),
            Some(Ruling::Rejected(_) | Ruling::Unguardable(_))
        )
    }

    fn record(&mut self, listed: &Listed, ruling: Option<Ruling>) {
        let ruled = self.rulings.entry(self.digest(listed).to_owned());
        let mutants = &mut ruled.or_default().mutants;
        match ruling {
            Some(ruling) => mutants.insert(listed.id.clone(), ruling),
            None => mutants.remove(&listed.id),
        };
    }

    /// The mutant whose landmark this is.
    fn at(&self, (file, spot): &Spot) -> Option<&'a Listed> {
        let listed = self.by_landmark.get(&(&**file, spot.start)).copied();
        listed.filter(|listed| spot.start == spot.end && self.was_live(listed))
    }

    /// The mutant in whose code the error stands, perhaps by way of a macro that has no mutants.
    fn named_by(&self, failure: &CompilerError) -> Option<&'a Listed> {
        let is_ours = |spot: &&Spot| self.at(spot).is_some() || self.function_at(spot).is_some();
        self.at(failure.spots.iter().find(is_ours)?)
    }

    /// For an error in a macro's rule, the mutant that calls the macro, unless other calls fail there too.
    fn caller_of(&self, failure: &CompilerError, all: &[CompilerError]) -> Option<&'a Listed> {
        let rule = self.function_of(failure)?;
        let caller = |failure: &CompilerError| {
            let mut shown = failure.spots.iter().filter_map(|spot| self.at(spot));
            shown.find(|listed| listed.function != rule)
        };
        let mut alike = all
            .iter()
            .filter(|it| it.spots.first() == failure.spots.first());
        let is_rule = !self.listing.functions[rule].can_be_copied;
        caller(failure).filter(|_| is_rule && alike.all(|it| caller(it).is_some()))
    }

    fn function_of(&self, failure: &CompilerError) -> Option<usize> {
        failure.spots.iter().find_map(|spot| self.function_at(spot))
    }

    /// The innermost one round the spot, or else the one that has it among its attributes.
    fn function_at(&self, (file, spot): &Spot) -> Option<usize> {
        let functions = self.listing.functions.iter().enumerate();
        let functions = functions.filter(|(_, it)| it.file == *file);
        let holds =
            |start: Point, end: Point| Location::from(Region { start, end }).contains(*spot);
        let round = functions
            .clone()
            .filter(|(_, it)| holds(it.region.start, it.region.end));
        let mut below = functions.filter(|(_, it)| holds(it.head, it.region.start));
        Some(
            round
                .max_by_key(|(_, it)| it.region.start)
                .or_else(|| below.next())?
                .0,
        )
    }
}

fn ruling_of<'r>(rulings: &'r Rulings, digest: &str, listed: &Listed) -> Option<&'r Ruling> {
    rulings.get(digest)?.mutants.get(&listed.id)
}
