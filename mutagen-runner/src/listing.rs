//! Reads the macro's description of its mutants. The macro's `listing.rs` gives the format.

use crate::mutant::{Mutant, MutantId};
use crate::source::{Location, Position, Source};
use std::collections::HashSet;

#[derive(Default)]
pub struct Listing {
    pub functions: Vec<Function>,
    pub mutants: Vec<Listed>,
    /// Mutants that a `cfg` has compiled out.
    pub absent: HashSet<MutantId>,
    /// The file and line of each mark that the runner did not find.
    pub unseen: Vec<(String, u32)>,
}

pub struct Function {
    pub file: String,
    pub path: String,
    pub extent: Location,
    pub digest: String,
}

pub struct Listed {
    pub id: MutantId,
    /// An index into `functions`.
    pub function: usize,
    pub nature: Nature,
    /// The code that its guard wraps.
    pub host: Location,
    /// Where rustc reports errors in its code.
    pub landmark: Option<Position>,
    operator: String,
    twins: u32,
    evidence: Evidence,
    sides: Option<(Location, Location)>,
    target: Location,
    pieces: Vec<Piece>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Nature {
    /// It stands where no guard can.
    Constant,
    /// The edit compiles, so an error is the guard's fault.
    Safe,
    /// As `Safe`, and there is a plainer guard to fall back on.
    Comparison,
    Checked,
    /// Its errors may show elsewhere in the function.
    Flow,
}

/// What the clean run's record can say about a mutant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Evidence {
    /// Only that it was reached.
    Reach,
    /// Its value always differs.
    Differs,
    /// Its values are recorded, but it also drops side effects.
    Values,
    /// If its values never differ, nothing does.
    Proof,
}

enum Piece {
    Text(String),
    Code(Location),
}

/// A mutant to judge, with the source text that explains it.
#[derive(Clone, Debug)]
pub struct Subject {
    pub mutant: Mutant,
    pub evidence: Evidence,
    /// The expression that it changes.
    pub site: String,
    /// The two sides of a comparison.
    pub sides: Option<(String, String)>,
}

impl Listing {
    pub fn parse(text: &str) -> Listing {
        let mut listing = Listing::default();
        for line in text.lines() {
            listing
                .add(&line.split('\t').collect::<Vec<_>>())
                .expect("the macro is of the runner's own version");
        }
        listing
    }

    fn add(&mut self, fields: &[&str]) -> Option<()> {
        match *fields {
            ["function", file, path, extent, digest] => self.functions.push(Function {
                file: unescape(file),
                path: unescape(path),
                extent: location(extent)?,
                digest: digest.to_owned(),
            }),
            [
                "mutant",
                id,
                operator,
                twins,
                nature,
                evidence,
                host,
                landmark,
                sides,
                target,
                ref pieces @ ..,
            ] => {
                self.mutants.push(Listed {
                    id: MutantId(id.to_owned()),
                    function: self.functions.len().checked_sub(1)?,
                    operator: operator.to_owned(),
                    twins: twins.parse().ok()?,
                    nature: match nature {
                        "constant" => Nature::Constant,
                        "safe" => Nature::Safe,
                        "comparison" => Nature::Comparison,
                        "checked" => Nature::Checked,
                        "flow" => Nature::Flow,
                        _ => return None,
                    },
                    evidence: match evidence {
                        "reach" => Evidence::Reach,
                        "differs" => Evidence::Differs,
                        "values" => Evidence::Values,
                        "proof" => Evidence::Proof,
                        _ => return None,
                    },
                    host: location(host)?,
                    landmark: position(landmark),
                    sides: sides
                        .split_once(' ')
                        .and_then(|(left, right)| location(left).zip(location(right))),
                    target: location(target)?,
                    pieces: pieces
                        .iter()
                        .map(|text| piece(text))
                        .collect::<Option<_>>()?,
                });
            }
            ["absent", ref ids @ ..] => self
                .absent
                .extend(ids.iter().map(|&id| MutantId(id.to_owned()))),
            ["unseen", file, line] => self.unseen.push((unescape(file), line.parse().ok()?)),
            _ => return None,
        }
        Some(())
    }

    /// The mutants that were compiled, or would have been.
    pub fn present(&self) -> impl Iterator<Item = (&Function, &Listed)> {
        let present = self
            .mutants
            .iter()
            .filter(|listed| !self.absent.contains(&listed.id));
        present.map(|listed| (&self.functions[listed.function], listed))
    }
}

/// Splits what rustc printed into the text of a listing, and the rest.
pub fn separate(stdout: &[u8]) -> (String, String) {
    let (mut listing, mut rest) = (String::new(), String::new());
    for line in String::from_utf8_lossy(stdout).lines() {
        match line.strip_prefix("mutagen\t") {
            Some(line) => listing.extend([line, "\n"]),
            None if line.is_empty() => {}
            None => rest.extend([line, "\n"]),
        }
    }
    (listing, rest)
}

impl Listed {
    /// Whether it acts as the function begins, although its host is the whole body.
    pub fn is_on_entry(&self) -> bool {
        self.operator == "body" || self.operator == "parameter"
    }

    /// `unshift` takes a position in the text that rustc compiled to its place without the overlay.
    pub fn in_source(
        &self,
        function: &Function,
        source: &Source,
        unshift: impl Fn(Position) -> Position,
    ) -> Subject {
        // rustc does not count a byte-order mark.
        let place = |at: Position| {
            let Position { line, column } = unshift(at);
            Position {
                line,
                column: column + u32::from(line == 1 && source.text().starts_with('\u{feff}')),
            }
        };
        let locate = |compiled: Location| Location {
            start: place(compiled.start),
            end: place(compiled.end),
        };
        let text = |compiled| source.slice(locate(compiled)).to_owned();
        let pieces = self.pieces.iter().map(|piece| match piece {
            Piece::Text(piece) => piece.clone(),
            Piece::Code(code) => text(*code),
        });
        let location = locate(self.target);
        let mutant = Mutant {
            id: self.id.clone(),
            file: function.file.clone(),
            function: function.path.clone(),
            operator: self.operator.clone(),
            location,
            replacement: set_apart(pieces.collect(), source, location),
            twins: self.twins,
        };
        let sides = self.sides.map(|(left, right)| (text(left), text(right)));
        Subject {
            mutant,
            evidence: self.evidence,
            site: text(self.host),
            sides,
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

fn piece(text: &str) -> Option<Piece> {
    match text.split_at_checked(1)? {
        ("=", text) => Some(Piece::Text(unescape(text))),
        (_, code) => location(code).map(Piece::Code),
    }
}

fn position(text: &str) -> Option<Position> {
    let (line, column) = text.split_once(':')?;
    Some(Position {
        line: line.parse().ok()?,
        column: column.parse().ok()?,
    })
}

fn location(text: &str) -> Option<Location> {
    let (start, end) = text.split_once('-')?;
    Some(Location {
        start: position(start)?,
        end: position(end)?,
    })
}

fn unescape(text: &str) -> String {
    text.replace("%09", "\t")
        .replace("%0A", "\n")
        .replace("%0D", "\r")
        .replace("%25", "%")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mutants(text: &str, edits: &[&str]) -> (Source, Vec<Mutant>) {
        let lines: String = edits
            .iter()
            .map(|edit| format!("mutant\tid\top\t1\tsafe\treach\t1:1-1:2\t\t\t{edit}\n"))
            .collect();
        let (listing, source) = (
            Listing::parse(&format!("function\tlib.rs\tf\t1:1-1:2\td\n{lines}")),
            Source::new(text.into()),
        );
        let mutants = listing
            .present()
            .map(|(function, listed)| listed.in_source(function, &source, |at| at).mutant)
            .collect();
        (source, mutants)
    }

    fn edited(text: &str, edit: &str) -> String {
        let (source, mutants) = mutants(text, &[edit]);
        source.edited(mutants[0].location, &mutants[0].replacement)
    }

    #[test]
    fn a_replacement_is_made_of_text_and_of_the_users_own_code() {
        assert_eq!(
            edited("\u{feff}f(é, b)", "1:3-1:7\t@1:6-1:7\t=%25%09\t@1:3-1:4"),
            "\u{feff}f(b%\té)"
        );
    }

    #[test]
    fn a_replacement_does_not_run_into_its_neighbours() {
        assert_eq!(edited("a**p", "1:2-1:3\t=/"), "a/ *p");
        assert_eq!(edited("if!x", "1:3-1:5\t@1:4-1:5"), "if x");
    }

    #[test]
    fn an_edit_that_changes_nothing_or_repeats_another_is_dropped() {
        let (source, mutants) = mutants(
            "{ go(); }",
            &["1:1-1:10\t={}", "1:3-1:8", "1:3-1:5\t=go", "1:3-1:5\t=stop"],
        );
        let mut edits = DistinctEdits::default();
        assert_eq!(
            mutants
                .iter()
                .map(|mutant| edits.admit(mutant, &source))
                .collect::<Vec<_>>(),
            [true, false, false, true]
        );
    }

    #[test]
    fn a_body_that_keeps_its_result_repeats_the_deletion_before_it() {
        let (source, mutants) = mutants("{ go(); Ok(()) }", &["1:3-1:8", "1:1-1:17\t={ Ok(()) }"]);
        let mut edits = DistinctEdits::default();
        assert!(edits.admit(&mutants[0], &source) && !edits.admit(&mutants[1], &source));
    }
}
