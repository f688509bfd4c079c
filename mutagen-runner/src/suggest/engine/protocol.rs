//! What passes between the runner and the search: [`Orders`] go in, and [`Record`]s come out.

use std::fmt::Write;
use std::str::SplitWhitespace;

/// The directory that has the three files.
pub const DIRECTORY_VARIABLE: &str = "MUTAGEN_SEARCH";
pub const ORDERS_FILE: &str = "orders";
/// A record on each line.
pub const RECORDS_FILE: &str = "records";
/// Begins with the [`Attempt`] that is running, so that a crash has a culprit.
pub const ATTEMPT_FILE: &str = "attempt";

/// What a hole takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Text,
    /// Text whose characters stand for bytes.
    Bytes,
    /// An integer that is a character's code.
    Char,
    Integer,
    Float,
    /// An integer from 0 to this, of which 0 is the simplest.
    Choice(u64),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Text(String),
    Integer(i128),
    Float(f64),
}

/// A value for each hole of a template.
pub type Input = Vec<Value>;

/// Stands for `usize::MAX`, whatever that is where a test runs.
pub const LARGEST_SIZE: i128 = (1 << 100) + 12_345;

/// One whole template, or else a start, any changes and a look, with their inputs end to end.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    pub calls: Vec<u64>,
    pub input: Input,
}

impl Program {
    /// What its input adds to the rank of its calls.
    pub fn penalty(&self) -> Rank {
        const SHORT_TEXT: usize = 32;
        const FEW_CALLS: usize = 6;
        let is_long = |it: &Value| it.text().chars().count() > SHORT_TEXT;
        Rank::DETOUR.only_if(self.calls.len() > FEW_CALLS || self.input.iter().any(is_long))
    }
}

/// A template's place in a program. The parts of a sequence have the number of their family.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Role {
    #[default]
    Whole,
    /// It makes the value.
    Start(u64),
    Change(u64),
    /// It has the subject of the assertion.
    Look(u64),
}

/// What counts against a test. Lower is better, and each flaw outweighs all those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    flaws: u64,
}

impl Rank {
    pub const BEST: Rank = Rank { flaws: 0 };
    /// It has statements before its assertion.
    pub const SETUP: Rank = Rank { flaws: 1 };
    /// It has more code or text than its point may need.
    pub const DETOUR: Rank = Rank { flaws: 2 };
    pub const PRIVATE: Rank = Rank { flaws: 4 };
    /// It pins `Debug` output or a layout, which is no promise.
    pub const DEBUG: Rank = Rank { flaws: 8 };
    /// It pins what a harmless change would alter, so it is not offered.
    pub const INCIDENTAL: Rank = Rank { flaws: 16 };
    /// That of a mutant that nothing has told apart. It has every flaw.
    pub const UNFOUND: Rank = Rank { flaws: u64::MAX };

    pub fn has(self, flaw: Rank) -> bool {
        self.and(flaw) == self
    }

    pub fn and(self, other: Rank) -> Rank {
        let flaws = self.flaws | other.flaws;
        Rank { flaws }
    }

    pub fn only_if(self, holds: bool) -> Rank {
        if holds { self } else { Rank::BEST }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Orders {
    pub seed: u64,
    pub milliseconds: u64,
    /// Each mutant's id, and the best rank so far of a call that tells it apart.
    pub targets: Vec<(String, Rank)>,
    /// For each target, a number that it shares with the others on its line.
    pub sites: Vec<u64>,
    pub templates: Vec<TemplateOrders>,
    /// The programs that earlier processes found to be worth varying.
    pub kept: Vec<Program>,
    /// Whole inputs from the tests, and the literals of the code.
    pub samples: Vec<String>,
    pub words: Vec<String>,
    pub numbers: Vec<i128>,
    /// The files and lines of the panics that are known, since each takes long to shrink.
    pub panics: Vec<(String, u64)>,
    /// A program with which the only target ends the process. It is to be refined, with no search.
    pub fatal: Option<Program>,
    /// That program has been cut down already.
    pub is_least: bool,
}

/// What the search must know of a template.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TemplateOrders {
    pub number: u64,
    pub rank: Rank,
    pub kinds: Vec<Kind>,
    /// Never empty.
    pub seeds: Vec<Input>,
    pub role: Role,
    /// Of two that show a mutant, the one that costs less is the better to read.
    pub cost: u64,
    /// For a change, the look that makes the same call.
    pub twin: Option<u64>,
    /// Its documentation says that it can panic.
    pub may_panic: bool,
    /// It is one call, which can be given anything that a caller could give it.
    pub is_plain: bool,
    /// Large numbers make it slow, or make it crash.
    pub is_capped: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    /// The index of the call that the real code is in.
    pub at: u64,
    pub program: Program,
    pub mutant: Option<String>,
}

/// An assertion that holds, with [`SUBJECT`] in place of the expression that it is about.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Assertion {
    pub text: String,
    /// What it adds to the template's rank.
    pub penalty: Rank,
    /// It pins all that there is to the value.
    pub is_whole: bool,
    /// If it pins `Debug` output and the value can be compared or matched, that output and the type's name.
    pub comparable: Option<(String, String)>,
    /// If the subject panics, as much of its message as does not depend on the input.
    pub panic: Option<String>,
}

impl Assertion {
    /// `None` for an overflow, which an optimised build does not check, and for an `unwrap`.
    pub fn of_panic(message: &str) -> Option<Assertion> {
        let is_end = |it: char| it.is_ascii_digit() || ['\n', '"'].contains(&it);
        let start = message.split(is_end).next().unwrap_or_default();
        // The text of an `assert!` is no promise.
        let start = if start.starts_with("assertion") {
            ""
        } else {
            start
        };
        (!["attempt to", "called `"]
            .iter()
            .any(|it| message.starts_with(it)))
        .then(|| Assertion {
            text: format!("{SUBJECT};"),
            penalty: Rank::DETOUR,
            panic: Some(start.trim_end_matches([' ', '(', ':', '-']).to_owned()),
            ..Assertion::default()
        })
    }
}

/// No literal has it, since control characters are escaped.
pub const SUBJECT: &str = "\u{1}";

/// An input that tells mutants apart.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Case {
    pub program: Program,
    pub assertion: Assertion,
    /// The twin of its last change, and what pins the result of that.
    pub earlier: Option<(u64, Assertion)>,
    /// The text of the assertion that would hold without its last change.
    pub before: Option<String>,
    pub mutants: Vec<String>,
}

/// An input on which the real code fails.
#[derive(Clone, Debug, PartialEq)]
pub struct Trouble {
    pub program: Program,
    /// A hang has none.
    pub panic: Option<Panic>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Panic {
    pub file: String,
    pub line: u64,
    pub message: String,
}

/// What came of the inputs that reached a mutant.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tries {
    pub reached: u64,
    /// It computed another value in a plain call, and the whole result was the same.
    pub in_vain: u64,
    /// It may have changed the result, in a way that no assertion pins.
    pub unseen: u64,
    /// Those that were calls of the public API, with a result that can be pinned.
    pub in_public: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Record {
    Kept(Program),
    Found(Box<Case>),
    Trouble(Trouble),
    Capped(u64),
    /// The fatal program can be cut down no further.
    Least,
    /// For each mutant. It is the last record.
    Tries(Vec<(String, Tries)>),
}

/// Written as words, with a space after each.
pub trait Wire: Sized {
    fn put(&self, line: &mut String);

    fn take(words: &mut SplitWhitespace) -> Option<Self>;

    fn to_line(&self) -> String {
        let mut line = String::new();
        self.put(&mut line);
        line + "\n"
    }

    fn from_line(line: &str) -> Option<Self> {
        Self::take(&mut line.split_whitespace())
    }
}

macro_rules! wire {
    (words $($type:ty),*) => {$(
        impl Wire for $type {
            fn put(&self, line: &mut String) {
                _ = write!(line, "{self:?} ");
            }

            fn take(words: &mut SplitWhitespace) -> Option<Self> {
                words.next()?.parse().ok()
            }
        }
    )*};
    (struct $name:ident: $($field:ident),*) => {
        impl Wire for $name {
            fn put(&self, line: &mut String) {
                $(self.$field.put(line);)*
            }

            fn take(words: &mut SplitWhitespace) -> Option<Self> {
                Some($name { $($field: Wire::take(words)?),* })
            }
        }
    };
    (enum $name:ident: $($variant:ident $(($field:ident))?),*) => {
        impl Wire for $name {
            fn put(&self, line: &mut String) {
                match self {
                    $($name::$variant $(($field))? => {
                        line.push_str(concat!(stringify!($variant), " "));
                        $($field.put(line);)?
                    })*
                }
            }

            fn take(words: &mut SplitWhitespace) -> Option<Self> {
                match words.next()? {
                    $(stringify!($variant) => {
                        $(let $field = Wire::take(words)?;)?
                        Some($name::$variant $(($field))?)
                    })*
                    _ => None,
                }
            }
        }
    };
}

wire!(words u64, i128, f64, bool);
wire!(enum Kind: Text, Bytes, Char, Integer, Float, Choice(last));
wire!(enum Value: Text(text), Integer(number), Float(number));
wire!(enum Record: Kept(it), Found(it), Trouble(it), Capped(it), Least, Tries(it));
wire!(enum Role: Whole, Start(family), Change(family), Look(family));
wire!(struct Orders: seed, milliseconds, targets, sites, templates, kept, samples, words, numbers, panics, fatal, is_least);
wire!(struct TemplateOrders: number, rank, kinds, seeds, role, cost, twin, may_panic, is_plain, is_capped);
wire!(struct Rank: flaws);
wire!(struct Program: calls, input);
wire!(struct Attempt: at, program, mutant);
wire!(struct Assertion: text, penalty, is_whole, comparable, panic);
wire!(struct Case: program, assertion, earlier, before, mutants);
wire!(struct Trouble: program, panic);
wire!(struct Tries: reached, in_vain, unseen, in_public);
wire!(struct Panic: file, line, message);

/// A quote, and then two letters for each byte.
impl Wire for String {
    fn put(&self, line: &mut String) {
        let letters = self.bytes().flat_map(|byte| [byte >> 4, byte & 15]);
        line.push('\'');
        line.extend(letters.map(|half| char::from(b'a' + half)));
        line.push(' ');
    }

    fn take(words: &mut SplitWhitespace) -> Option<Self> {
        let pairs = words.next()?.strip_prefix('\'')?.as_bytes().chunks_exact(2);
        let half = |letter: u8| letter.wrapping_sub(b'a') & 15;
        let bytes = pairs.map(|pair| (half(pair[0]) << 4) | half(pair[1]));
        String::from_utf8(bytes.collect()).ok()
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, line: &mut String) {
        (self.len() as u64).put(line);
        self.iter().for_each(|item| item.put(line));
    }

    fn take(words: &mut SplitWhitespace) -> Option<Self> {
        (0..u64::take(words)?).map(|_| T::take(words)).collect()
    }
}

impl<T: Wire> Wire for Box<T> {
    fn put(&self, line: &mut String) {
        (**self).put(line);
    }

    fn take(words: &mut SplitWhitespace) -> Option<Self> {
        T::take(words).map(Box::new)
    }
}

impl<T: Wire> Wire for Option<T> {
    fn put(&self, line: &mut String) {
        self.is_some().put(line);
        self.iter().for_each(|item| item.put(line));
    }

    fn take(words: &mut SplitWhitespace) -> Option<Self> {
        match bool::take(words)? {
            true => T::take(words).map(Some),
            false => Some(None),
        }
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    fn put(&self, line: &mut String) {
        self.0.put(line);
        self.1.put(line);
    }

    fn take(words: &mut SplitWhitespace) -> Option<Self> {
        Some((A::take(words)?, B::take(words)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_reads_back_as_written_unless_it_was_cut_short() {
        let record = Record::Found(Box::new(Case {
            program: Program {
                calls: vec![3],
                input: vec![
                    Value::Text("two\nlines, ünd more".into()),
                    Value::Text(String::new()),
                    Value::Integer(i128::MIN),
                    Value::Float(1e-300),
                ],
            },
            assertion: Assertion {
                text: format!("assert!({SUBJECT});"),
                penalty: Rank::SETUP,
                ..Assertion::default()
            },
            earlier: None,
            before: None,
            mutants: vec!["0123456789ab".into()],
        }));
        let line = record.to_line();
        assert_eq!(line.lines().count(), 1);
        assert_eq!(Record::from_line(&line), Some(record));
        assert_eq!(Record::from_line(&line[..line.len() / 2]), None);
    }
}
