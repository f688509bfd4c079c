// Part of the generated crates: runs a function, and reduces all that it did to a digest.

use std::cell::{Cell, RefCell};
use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{self, AssertUnwindSafe};

#[derive(Default)]
pub struct Trace {
    events: RefCell<Vec<String>>,
    turns: Cell<u32>,
}

pub struct Held<'a> {
    value: u8,
    trace: &'a Trace,
}

pub struct Pair<'a> {
    value: u8,
    held: Held<'a>,
}

impl Held<'_> {
    fn note(&self) {
        self.trace.note(self.value);
    }
}

impl Trace {
    fn pair(&self, value: u8) -> Pair<'_> {
        Pair { value, held: self.hold(value) }
    }

    fn note<T: Debug>(&self, value: T) -> T {
        self.events.borrow_mut().push(format!("{value:?}"));
        value
    }

    /// A temporary that shows when it is dropped.
    fn hold(&self, value: u8) -> Held<'_> {
        Held { value: self.note(value), trace: self }
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.trace.note(("dropped", self.value));
    }
}

macro_rules! burn {
    ($trace:ident) => {
        assert!($trace.turns.replace($trace.turns.get() + 1) < 20)
    };
}

pub fn observe<T: Debug>(function: fn(i32, u8, bool, f64, &str, Option<u8>, &Trace) -> T) -> String {
    panic::set_hook(Box::new(|_| {}));
    let mut digest = DefaultHasher::new();
    for (i, u, b, x, s, o) in [
        (0, 0, false, 0.0, "", None),
        (1, 1, true, 0.5, "a", Some(1)),
        (2, 3, false, -2.0, " b ", Some(0)),
        (-3, 2, true, 7.25, "ab", None),
        (7, 5, true, f64::NAN, "b", Some(200)),
        (16, 48, false, 2.0, "é", Some(3)),
    ] {
        let trace = Trace::default();
        _ = panic::catch_unwind(AssertUnwindSafe(|| trace.note(("returned", function(i, u, b, x, s, o, &trace)))));
        trace.events.into_inner().hash(&mut digest);
    }
    format!("observed {:016x}", digest.finish())
}
