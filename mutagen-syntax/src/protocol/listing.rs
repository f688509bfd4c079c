//! The macro's description of its mutants: a [`Record`] on each line.

use super::encoding::encoded;

/// Begins each record among the other lines that rustc prints.
pub const RECORD_PREFIX: &str = "mutagen\t";

encoded! {
    pub enum Record {
        /// The mutants that follow are in this function.
        Function(function: Function),
        Mutant(mutant: Mutant),
        /// Code in that function that has no mutants.
        Omitted(code: Omitted),
        /// The digest of a function in a macro, which is being expanded.
        Expanded(digest: String),
        /// The ids of mutants and of omitted code, and the digests of functions, that a `cfg` has compiled out.
        Absent(ids: Vec<String>),
        /// The file and line of a mark that the runner's attribute did not take over.
        Unseen(mark: (String, u32)),
    }
}

encoded! {
    /// A function or a constant.
    pub struct Function {
        pub file: String,
        pub path: String,
        pub region: Region,
        /// Where its attributes begin. A macro among them may move its errors there.
        pub head: Point,
        /// Changes with any change to the code.
        pub digest: String,
        /// It is a function with statements, so that having no mutant is worth a word.
        pub has_statements: bool,
        /// In a plain build it has no mutant, and says by its digest that it has been called.
        pub tells_of_calls: bool,
        /// Without the runner, how many of its mutants are not planted, since they may not compile.
        pub left_out: usize,
        /// It is in a macro, and is compiled only if a [`Record::Expanded`] says so.
        pub awaits_expansion: bool,
        /// Its guards compile only if nothing evaluates it at compile time.
        pub assumes_run_time: bool,
        /// A copy of its body means what the body does, so a mutant may be set apart in one.
        pub can_be_copied: bool,
    }
}

encoded! {
    pub struct Omitted {
        /// What [`Record::Absent`] knows it by.
        pub id: String,
        pub line: u32,
        pub reason: Reason,
    }
}

encoded! {
    pub enum Reason {
        /// It is a call to the macro of this name, whose arguments could not be read.
        Unread(name: String),
        /// It is an `unsafe` block, and those were not asked for.
        Unsafe,
    }
}

encoded! {
    pub struct Mutant {
        pub id: String,
        pub operator: String,
        /// How many mutants of the function make the same change to the same tokens.
        pub twins: u32,
        /// The edit puts `pieces` in place of `target`.
        pub target: Region,
        pub pieces: Vec<Piece>,
        pub risk: Risk,
        pub proviso: Proviso,
        /// The code that its guard wraps.
        pub host: Region,
        /// It acts as the function begins, although its host is the whole body.
        pub acts_on_entry: bool,
        /// Where rustc reports errors in its code.
        pub landmark: Option<Point>,
        /// Where rustc reports that the edit would change what a closure owns.
        pub capture_landmark: Option<Point>,
        pub evidence: Evidence,
        pub probe: Probe,
        /// The code that an explanation speaks of.
        pub site: Region,
        /// What test to write if it survives. `{site}`, `{function}` and `{replacement}` stand for
        /// their text.
        pub advice: String,
    }
}

encoded! {
    /// Lines and columns count from 1, in characters, in the text that rustc compiled.
    #[derive(Copy, Default, Eq, PartialOrd, Ord, Hash)]
    pub struct Point {
        pub line: u32,
        pub column: u32,
    }
}

encoded! {
    /// The end is exclusive.
    #[derive(Copy, Default, Eq, Hash)]
    pub struct Region {
        pub start: Point,
        pub end: Point,
    }
}

impl Region {
    pub fn contains(self, inner: Region) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }
}

encoded! {
    /// A part of a replacement.
    pub enum Piece {
        Text(text: String),
        /// The user's own code. Only the runner has its exact text.
        Code(region: Region),
    }
}

encoded! {
    /// What an error in a mutant's code would mean.
    #[derive(Copy)]
    pub enum Risk {
        /// It runs at compile time, and has no guard.
        Constant,
        /// The edit compiles, so an error is the guard's fault.
        Safe,
        /// As `Safe`, and there is a plainer guard to fall back on.
        Comparison,
        /// The edit may not compile.
        Checked,
        /// As `Checked`, and its errors may show elsewhere in the function.
        Flow,
    }
}

encoded! {
    /// What else must hold for a mutant that has compiled to count.
    #[derive(Copy)]
    pub enum Proviso {
        Nothing,
        /// rustc gives no warning, at its landmark, that its type has no default.
        HasDefault,
        /// Its function is left with no other mutant.
        IsAlone,
    }
}

encoded! {
    /// What the clean run's record can say about a mutant.
    #[derive(Copy)]
    pub enum Evidence {
        /// Only that it was reached.
        Reach,
        /// Its value always differs.
        Differs,
        /// Its values are recorded, but it also drops side effects.
        Values,
        /// Its values are recorded, and if they never differ then nothing does.
        Proof,
    }
}

encoded! {
    /// What the values in the record are.
    pub enum Probe {
        /// The site's value as written, and with the edit.
        Results,
        /// Those of a condition that the mutant holds at this value.
        Forced(value: bool),
        /// Those of the two sides of a comparison.
        Sides(sides: (Region, Region)),
        /// Whether a pattern matches as written, and with the edit.
        Matches,
        /// They are the same each time that a `?` meets no error.
        Errors,
    }
}
