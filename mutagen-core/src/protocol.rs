//! What passes between the runner and a process that runs mutated code: variables go in, and events come out.

use std::fmt::{self, Display};

/// The id of the active mutant.
pub const MUTANT_VARIABLE: &str = "MUTAGEN_MUTANT";
/// A file that events are appended to. With no active mutant, the process records what it reaches.
pub const LOG_VARIABLE: &str = "MUTAGEN_LOG";
/// How many steps one thread may take.
pub const BUDGET_VARIABLE: &str = "MUTAGEN_BUDGET";

pub const ID_LENGTH: usize = 12;
/// An id that no mutant has: the process is set up as for a trial, and nothing changes.
pub const NO_MUTANT: &str = "none";
/// The key of any function, in a process that has called more than it can tell apart.
pub const UNKNOWN_FUNCTION: &str = "unknown";

/// How many steps an [`Event::Steps`] stands for. It is a power of two.
pub const STEPS_PER_EVENT: u64 = 1 << 16;

/// The runner's log begins with this, a `u32` that counts the bytes taken of the room, and that room. Processes that
/// can map it put their events there, with no system call. All other events are appended.
pub const LOG_MARK: [u8; 4] = *b"\0log";
pub const LOG_HEADER: usize = LOG_MARK.len() + size_of::<u32>();
pub const LOG_ROOM: usize = 64 << 10;

/// Every program that holds guards holds this text, which is how the runner knows one.
pub const LOG_FAILURE: &str = "mutagen: cannot write to the file in MUTAGEN_LOG";

/// The registry's entry: the macro's description of some mutants, a line each.
pub struct Listing(pub &'static str);

inventory::collect!(Listing);

/// Every listing in this binary.
pub fn registry() -> impl Iterator<Item = &'static str> {
    inventory::iter::<Listing>
        .into_iter()
        .map(|listing| listing.0)
}

/// One line of the log. `V` is a primitive value in the process, and its text in the runner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event<'a, V> {
    /// A process that holds guards has found the log.
    Started,
    /// It called the function that has this key.
    Entered(&'a str),
    /// The process came to this mutant's guard. It counts as infected unless a `Same` follows.
    Reached(&'a str),
    /// The mutant would have computed `new` in place of `old`.
    Infected {
        id: &'a str,
        old: V,
        new: V,
    },
    /// At exit: the mutant would have computed the same value each of these times.
    Same {
        id: &'a str,
        times: u64,
    },
    /// At exit: the operands of a comparison came this near to being equal, from one side.
    Near {
        id: &'a str,
        left: V,
        right: V,
    },
    /// The guard met types that it cannot compute with.
    Inapplicable(&'a str),
    /// The active mutant ran.
    Fired,
    Steps,
    /// The step budget ran out, and the process ended itself.
    Runaway,
}

impl<V: Display> Display for Event<'_, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Event::Started => f.write_str("started"),
            Event::Entered(id) => write!(f, "entered\t{id}"),
            Event::Reached(id) => write!(f, "reached\t{id}"),
            Event::Infected { id, old, new } => write!(f, "infected\t{id}\t{old}\t{new}"),
            Event::Same { id, times } => write!(f, "same\t{id}\t{times}"),
            Event::Near { id, left, right } => write!(f, "near\t{id}\t{left}\t{right}"),
            Event::Inapplicable(id) => write!(f, "inapplicable\t{id}"),
            Event::Fired => f.write_str("fired"),
            Event::Steps => f.write_str("steps"),
            Event::Runaway => f.write_str("runaway"),
        }
    }
}

impl<'a> Event<'a, &'a str> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let mut fields = line.split('\t');
        let mut next = || fields.next();
        Some(match next()? {
            "started" => Event::Started,
            "entered" => Event::Entered(next()?),
            "reached" => Event::Reached(next()?),
            "infected" => Event::Infected {
                id: next()?,
                old: next()?,
                new: next()?,
            },
            "same" => Event::Same {
                id: next()?,
                times: next()?.parse().ok()?,
            },
            "near" => Event::Near {
                id: next()?,
                left: next()?,
                right: next()?,
            },
            "inapplicable" => Event::Inapplicable(next()?),
            "fired" => Event::Fired,
            "steps" => Event::Steps,
            "runaway" => Event::Runaway,
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_event_reads_back_as_written() {
        let id = "0123456789ab";
        for event in [
            Event::Started,
            Event::Entered(id),
            Event::Reached(id),
            Event::Infected {
                id,
                old: "' '",
                new: "-1",
            },
            Event::Same { id, times: 14 },
            Event::Near {
                id,
                left: "150",
                right: "100",
            },
            Event::Inapplicable(id),
            Event::Fired,
            Event::Steps,
            Event::Runaway,
        ] {
            assert_eq!(Event::parse(&event.to_string()), Some(event));
        }
    }
}
