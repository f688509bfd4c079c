//! Gives a template the values of an input, in place of its literals.

use super::protocol::{Assertion, Input, LARGEST_SIZE, Value};
use std::any::Any;
use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What a draft reads its holes from. It holds nothing, so a closure that uses it captures nothing.
pub struct Holes;

/// One run's input. A number that does not fit the type of its hole is changed so that it does.
#[derive(Default)]
pub struct Filling {
    pub input: Input,
    /// Whether the run has read each hole.
    pub used: Vec<bool>,
    /// Where the holes of the running template begin.
    first: usize,
    /// A literal lives for ever, so each text is leaked. This counts the bytes.
    pub leaked: usize,
    /// The statements before the subject have all run.
    pub is_in_subject: bool,
    /// What pins the value that the run came to, if anything can.
    pub assertion: Option<Assertion>,
}

static FILLING: Mutex<Option<Filling>> = Mutex::new(None);

thread_local! {
    /// The value of a sequence, between two of its calls.
    static VALUE: Cell<Option<Box<dyn Any>>> = const { Cell::new(None) };
}

fn filling() -> MutexGuard<'static, Option<Filling>> {
    FILLING.lock().unwrap_or_else(PoisonError::into_inner)
}

fn with<T>(work: impl FnOnce(&mut Filling) -> T) -> T {
    work(filling().get_or_insert_default())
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
                if value.integer() == LARGEST_SIZE && stringify!($type) == "usize" {
                    return $type::MAX;
                }
                let wanted = value.integer() % $most;
                let wanted = if wanted == LARGEST_SIZE { u64::MAX.into() } else { wanted };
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
    pub(super) fn fill(input: Input) {
        let used = vec![false; input.len()];
        *filling() = Some(Filling {
            input,
            used,
            ..Filling::default()
        });
    }

    /// Goes on to the next template, from one with this many holes.
    pub(super) fn pass(holes: usize) {
        with(|it| it.first += holes);
    }

    pub(super) fn empty() -> Filling {
        filling().take().unwrap_or_default()
    }

    pub fn put<T: Any>(&self, value: T) {
        VALUE.set(Some(Box::new(value)));
    }

    pub fn take<T: Any>(&self) -> T {
        let value = VALUE.take().and_then(|it| it.downcast().ok());
        *value.expect("the call before has put it there")
    }

    pub fn begin_subject(&self) {
        with(|it| it.is_in_subject = true);
    }

    pub fn conclude(&self, assertion: Option<Assertion>) {
        with(|it| it.assertion = assertion);
    }

    fn read<T>(&self, hole: usize, read: impl FnOnce(&mut Value) -> T) -> T {
        with(|it| {
            it.used[it.first + hole] = true;
            let value = &mut it.input[it.first + hole];
            it.leaked += value.text().len() + 16;
            read(value)
        })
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

    pub fn byte(&self, hole: usize) -> u8 {
        self.read(hole, |value| {
            *value = Value::Integer(value.integer() & 0xff);
            value.integer() as u8
        })
    }

    /// As many of the item as the hole says.
    pub fn buffer<T: Clone>(&self, hole: usize, item: T) -> Vec<T> {
        vec![item; self.choice(hole)]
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
        Holes::fill([9, 300, -1, 7].map(Value::Integer).to_vec());
        Holes::pass(1);
        assert_eq!((Holes.number(0, 0u8), Holes.number(1, 0u128)), (255, 0));
        let filling = Holes::empty();
        assert_eq!(filling.used, [false, true, true, false]);
        assert_eq!(filling.input, [9, 255, 0, 7].map(Value::Integer));
    }
}
