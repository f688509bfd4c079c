//! Gives a template the values of an input, in place of its literals.

use super::protocol::{Assertion, Input, Value};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// A template has at most this many holes.
pub const MOST_HOLES: usize = u64::BITS as usize;

/// One run's input. A number that does not fit the type of its hole is changed so that it does.
#[derive(Default)]
pub struct Holes {
    pub(super) input: RefCell<Input>,
    /// A bit for each hole that the run has read.
    pub(super) used: Cell<u64>,
    /// A literal lives for ever, so each text is leaked. This counts the bytes.
    pub(super) leaked: Cell<usize>,
    /// What pins the value that the run came to, if anything can.
    pub(super) assertion: Cell<Option<Assertion>>,
}

thread_local! {
    static CURRENT: RefCell<Rc<Holes>> = RefCell::default();
}

/// Those of the run that is under way.
pub fn current() -> Rc<Holes> {
    CURRENT.with_borrow(Rc::clone)
}

pub trait Number {
    fn fit(value: &mut Value) -> Self;
}

/// A size is often allocated or counted up to, and a test must also compile on 32 bits.
const SIZES: i128 = 1100;

macro_rules! integers {
    ($($type:ident $most:expr),*) => {$(
        impl Number for $type {
            fn fit(value: &mut Value) -> Self {
                let wanted = value.integer() % $most;
                let fitted = wanted.clamp($type::MIN as i128, $type::MAX.try_into().unwrap_or($most));
                *value = Value::Integer(fitted);
                fitted as $type
            }
        }
    )*};
}

const ANY: i128 = i128::MAX;
integers!(u8 ANY, u16 ANY, u32 ANY, u64 ANY, u128 ANY, usize SIZES);
integers!(i8 ANY, i16 ANY, i32 ANY, i64 ANY, i128 ANY, isize SIZES);

impl Number for f64 {
    fn fit(value: &mut Value) -> Self {
        value.float()
    }
}

impl Number for f32 {
    fn fit(value: &mut Value) -> Self {
        *value = Value::Float(value.float().clamp(-1e38, 1e38));
        // By way of its digits, as the compiler will read it.
        value.float().to_string().parse().unwrap_or_default()
    }
}

impl Value {
    pub fn integer(&self) -> i128 {
        match self {
            Value::Integer(number) => *number,
            _ => 0,
        }
    }

    pub fn float(&self) -> f64 {
        match self {
            Value::Float(number) => *number,
            _ => 0.0,
        }
    }

    pub fn text(&self) -> &str {
        match self {
            Value::Text(text) => text,
            _ => "",
        }
    }

    pub fn character(&self) -> char {
        char::from_u32(self.integer() as u32).unwrap_or('a')
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.text().chars().map(|it| it as u8).collect()
    }
}

impl Holes {
    pub(super) fn make_current(input: Input) -> Rc<Holes> {
        CURRENT.set(Rc::new(Holes {
            input: RefCell::new(input),
            ..Holes::default()
        }));
        current()
    }

    pub fn conclude(&self, assertion: Option<Assertion>) {
        self.assertion.set(assertion);
    }

    fn read<T>(&self, hole: usize, read: impl FnOnce(&mut Value) -> T) -> T {
        self.used.set(self.used.get() | (1 << hole));
        let value = &mut self.input.borrow_mut()[hole];
        self.leaked.set(self.leaked.get() + value.text().len() + 16);
        read(value)
    }

    /// It takes a literal, so that its type is inferred as a literal's would be.
    pub fn number<T: Number>(&self, hole: usize, _: T) -> T {
        self.read(hole, T::fit)
    }

    pub fn text(&self, hole: usize) -> &'static str {
        self.read(hole, |value| value.text().to_owned().leak())
    }

    pub fn bytes(&self, hole: usize) -> &'static [u8] {
        self.read(hole, |value| value.bytes().leak())
    }

    pub fn character(&self, hole: usize) -> char {
        self.read(hole, |value| value.character())
    }

    pub fn choice(&self, hole: usize) -> usize {
        self.read(hole, |value| value.integer() as usize)
    }

    /// As many of the items as the hole says.
    pub fn list<T, const N: usize>(&self, hole: usize, items: [&dyn Fn() -> T; N]) -> Vec<T> {
        let chosen = items.iter().take(self.choice(hole));
        chosen.map(|item| item()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_made_to_fit_its_type_so_that_its_literal_compiles() {
        let holes = Holes::make_current([300, -1, 7].map(Value::Integer).to_vec());
        assert_eq!((holes.number(0, 0u8), holes.number(1, 0u128)), (255, 0));
        assert_eq!(holes.used.get(), 0b11);
        assert_eq!(holes.input.take(), [255, 0, 7].map(Value::Integer));
    }
}
