//! Reads the macro's records, and gives each mutant the user's own text.

use crate::model::mutant::{Mutant, MutantId};
use crate::model::source::{Location, Position, Source};
use mutagen_syntax::protocol::{self, Function, Piece, RECORD_PREFIX, Reason, Record, Region};
use std::collections::HashSet;

pub use mutagen_syntax::protocol::Evidence;

#[derive(Default)]
pub struct Listing {
    pub functions: Vec<Function>,
    pub mutants: Vec<Listed>,
    /// The line and name of each macro call that could not be read, with the index of its function.
    pub unread: Vec<(usize, u32, String)>,
    /// The line of each `unsafe` block that was left alone, with the index of its function.
    pub unsafe_blocks: Vec<(usize, u32)>,
    /// The ids of mutants, and digests of functions, that a `cfg` has compiled out.
    absent: HashSet<String>,
    expanded: HashSet<String>,
    /// The file and line of each mark that the runner did not find.
    pub unseen: Vec<(String, u32)>,
}

pub struct Listed {
    pub id: MutantId,
    /// An index into `functions`.
    pub function: usize,
    pub record: protocol::Mutant,
}

/// A mutant to judge, with the source text that explains it.
#[derive(Clone, Debug)]
pub struct Subject {
    pub mutant: Mutant,
    pub evidence: Evidence,
    /// The code that an explanation speaks of.
    pub site: String,
    pub probe: Probe,
    /// Its operator's template for the next step.
    pub advice: String,
}

/// What the values in the clean run's record are.
#[derive(Clone, Debug)]
pub enum Probe {
    /// The site's value as written, and with the edit.
    Results,
    /// Those of a condition that the mutant holds at this value.
    Forced(bool),
    /// Those of these two sides of a comparison.
    Sides(String, String),
    /// Whether a pattern matches as written, and with the edit.
    Matches,
    /// They are the same each time that a `?` meets no error.
    Errors,
}

#[cfg(test)]
impl Subject {
    pub fn example(mutant: Mutant, evidence: Evidence) -> Subject {
        Subject {
            mutant,
            evidence,
            site: "site".into(),
            probe: Probe::Results,
            advice: "Test `{site}`.".into(),
        }
    }
}

impl Listing {
    pub fn parse(text: &str) -> Listing {
        let decode = |line| protocol::decode(line).expect("the macro is of the runner's version");
        Listing::of(text.lines().map(decode))
    }

    pub fn of(records: impl IntoIterator<Item = Record>) -> Listing {
        let (mut listing, mut omitted) = (Listing::default(), Vec::new());
        for record in records {
            match record {
                Record::Function(function) => listing.functions.push(function),
                Record::Mutant(record) => listing.mutants.push(Listed {
                    id: MutantId(record.id.clone()),
                    function: listing.functions.len() - 1,
                    record,
                }),
                Record::Absent(ids) => listing.absent.extend(ids),
                Record::Expanded(digest) => _ = listing.expanded.insert(digest),
                Record::Omitted(code) => omitted.push((listing.functions.len() - 1, code)),
                Record::Unseen(mark) => listing.unseen.push(mark),
            }
        }
        for (function, code) in omitted {
            match code.reason {
                _ if listing.absent.contains(&code.id) => {}
                Reason::Unread(name) => listing.unread.push((function, code.line, name)),
                Reason::Unsafe => listing.unsafe_blocks.push((function, code.line)),
            }
        }
        listing
    }

    /// The mutants that were compiled, or would have been.
    pub fn present(&self) -> impl Iterator<Item = (&Function, &Listed)> {
        let all = self
            .mutants
            .iter()
            .map(|listed| (&self.functions[listed.function], listed));
        all.filter(|(function, listed)| {
            self.is_compiled(function) && !self.absent.contains(&listed.id.0)
        })
    }

    pub fn is_compiled(&self, function: &Function) -> bool {
        !self.absent.contains(&function.digest)
            && (!function.awaits_expansion || self.expanded.contains(&function.digest))
    }
}

/// Splits what rustc printed into the text of a listing, and the rest.
pub fn separate(stdout: &[u8]) -> (String, String) {
    let (mut listing, mut rest) = (String::new(), String::new());
    for line in String::from_utf8_lossy(stdout).lines() {
        match line.strip_prefix(RECORD_PREFIX) {
            Some(line) => listing.extend([line, "\n"]),
            None if line.is_empty() => {}
            None => rest.extend([line, "\n"]),
        }
    }
    (listing, rest)
}

impl Listed {
    /// `unshift` takes a position in the text that rustc compiled to its place without the overlay.
    pub fn in_source(
        &self,
        function: &Function,
        source: &Source,
        unshift: impl Fn(Position) -> Position,
    ) -> Subject {
        let record = &self.record;
        let locate = |compiled: Region| Location {
            start: source.counting_mark(unshift(compiled.start.into())),
            end: source.counting_mark(unshift(compiled.end.into())),
        };
        let text = |compiled| source.slice(locate(compiled)).to_owned();
        let pieces = record.pieces.iter().map(|piece| match piece {
            Piece::Text(piece) => piece.clone(),
            Piece::Code(code) => text(*code),
        });
        let location = locate(record.target);
        let mutant = Mutant {
            id: self.id.clone(),
            file: function.file.clone(),
            function: function.path.clone(),
            operator: record.operator.clone(),
            location,
            replacement: set_apart(pieces.collect(), source, location),
            twins: record.twins,
        };
        Subject {
            mutant,
            evidence: record.evidence,
            site: text(record.site),
            probe: match record.probe {
                protocol::Probe::Results => Probe::Results,
                protocol::Probe::Matches => Probe::Matches,
                protocol::Probe::Errors => Probe::Errors,
                protocol::Probe::Forced(value) => Probe::Forced(value),
                protocol::Probe::Sides((left, right)) => Probe::Sides(text(left), text(right)),
            },
            advice: record.advice.clone(),
        }
    }
}

/// Adds a space where the replacement would run into its neighbour: `a**p` must not become `a/*p`.
fn set_apart(replacement: String, source: &Source, location: Location) -> String {
    let gap = |left: Option<char>, right: Option<char>| {
        let is_word = |character: char| character.is_alphanumeric() || "_\"'".contains(character);
        let joins = |(left, right): (char, char)| {
            is_word(left) && is_word(right)
                || ["/*", "<-", "&&", "||", "<<", "->"].contains(&&*format!("{left}{right}"))
        };
        if left.zip(right).is_some_and(joins) {
            " "
        } else {
            ""
        }
    };
    let range = source.range(location);
    let (before, after) = (
        source.text()[..range.start].chars().next_back(),
        source.text()[range.end..].chars().next(),
    );
    [
        gap(before, replacement.chars().next()),
        &replacement,
        gap(replacement.chars().next_back().or(before), after),
    ]
    .concat()
}

/// Tells whether a mutant's edit is new: neither the program as it is, nor that of an earlier mutant.
#[derive(Default)]
pub struct DistinctEdits(HashSet<(String, usize, String, String)>);

impl DistinctEdits {
    pub fn admit(&mut self, mutant: &Mutant, source: &Source) -> bool {
        let range = source.range(mutant.location);
        let (old, new) = (&source.text()[range.clone()], mutant.replacement.as_str());
        // Braces and layout round the change are no part of it.
        let is_wrapping =
            |character: char| character.is_whitespace() || character == '{' || character == '}';
        let mut start = range.start + (old.len() - old.trim_start_matches(is_wrapping).len());
        let [old, new] =
            [old, new].map(|text| text.trim_matches(is_wrapping).trim_end_matches(';'));
        // To keep only the end is to delete the start.
        let (old, new) = old.strip_suffix(new).map_or((old, new), |start| {
            (start.trim_end().trim_end_matches(';'), "")
        });
        // To delete any of several equal statements in a row is to delete the first.
        while let Some(before) = source.text()[..start]
            .trim_end()
            .strip_suffix(';')
            .and_then(|text| text.strip_suffix(old))
            && new.is_empty()
            && before.trim_end().ends_with([';', '{', '}'])
        {
            start = before.len();
        }
        old != new
            && self
                .0
                .insert((mutant.file.clone(), start, old.to_owned(), new.to_owned()))
    }
}

/// Records for tests: a function `f` of `lib.rs`, on its first nine lines.
#[cfg(test)]
pub mod examples {
    use super::*;
    use mutagen_syntax::protocol::{Point, Risk};

    pub fn region(line: u32, from: u32, to: u32) -> Region {
        Region {
            start: Point { line, column: from },
            end: Point { line, column: to },
        }
    }

    pub fn mutant(id: impl ToString, target: Region) -> protocol::Mutant {
        protocol::Mutant {
            id: id.to_string(),
            operator: "operator".into(),
            twins: 1,
            target,
            pieces: Vec::new(),
            risk: Risk::Safe,
            proviso: protocol::Proviso::Nothing,
            host: target,
            acts_on_entry: false,
            landmark: Some(target.start),
            capture_landmark: None,
            evidence: Evidence::Reach,
            probe: protocol::Probe::Results,
            site: target,
            advice: String::new(),
        }
    }

    pub fn listing(mutants: impl IntoIterator<Item = protocol::Mutant>) -> Listing {
        let function = Record::Function(Function {
            file: "lib.rs".into(),
            path: "f".into(),
            region: Region {
                end: Point { line: 9, column: 2 },
                ..region(1, 1, 1)
            },
            head: protocol::Point { line: 1, column: 1 },
            digest: "digest".into(),
            has_statements: true,
            tells_of_calls: false,
            left_out: 0,
            awaits_expansion: false,
            assumes_run_time: false,
            can_be_copied: true,
        });
        Listing::of(
            [function]
                .into_iter()
                .chain(mutants.into_iter().map(Record::Mutant)),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::examples::{listing, mutant, region};
    use super::*;

    /// The mutant that puts these pieces between two columns of the first line.
    fn edit(source: &Source, from: u32, to: u32, pieces: &[Piece]) -> Mutant {
        let listing = listing([protocol::Mutant {
            pieces: pieces.to_vec(),
            ..mutant("id", region(1, from, to))
        }]);
        let (function, listed) = listing.present().next().unwrap();
        listed.in_source(function, source, |at| at).mutant
    }

    fn edited(text: &str, from: u32, to: u32, pieces: &[Piece]) -> String {
        let source = Source::new(text.into());
        let mutant = edit(&source, from, to, pieces);
        source.edited(mutant.location, &mutant.replacement)
    }

    fn admitted(text: &str, edits: &[(u32, u32, &str)]) -> Vec<bool> {
        let (source, mut distinct) = (Source::new(text.into()), DistinctEdits::default());
        let admit = |&(from, to, new): &(u32, u32, &str)| {
            distinct.admit(
                &edit(&source, from, to, &[Piece::Text(new.into())]),
                &source,
            )
        };
        edits.iter().map(admit).collect()
    }

    #[test]
    fn a_replacement_is_made_of_text_and_of_the_users_own_code() {
        let code = |at| Piece::Code(region(1, at, at + 1));
        let pieces = [code(6), Piece::Text("%\t".into()), code(3)];
        assert_eq!(edited("\u{feff}f(é, b)", 3, 7, &pieces), "\u{feff}f(b%\té)");
    }

    #[test]
    fn a_replacement_does_not_run_into_its_neighbours() {
        assert_eq!(edited("a**p", 2, 3, &[Piece::Text("/".into())]), "a/ *p");
        assert_eq!(
            edited("if!x", 3, 5, &[Piece::Code(region(1, 4, 5))]),
            "if x"
        );
    }

    #[test]
    fn an_edit_that_changes_nothing_or_repeats_another_is_dropped() {
        let edits = [(1, 10, "{}"), (3, 8, ""), (3, 5, "go"), (3, 5, "stop")];
        assert_eq!(admitted("{ go(); }", &edits), [true, false, false, true]);
    }

    #[test]
    fn a_body_that_keeps_its_result_repeats_the_deletion_before_it() {
        let edits = [(3, 8, ""), (1, 17, "{ Ok(()) }")];
        assert_eq!(admitted("{ go(); Ok(()) }", &edits), [true, false]);
    }
}
