//! Writes values of the standard types as code.

use super::observe::LONGEST;
use super::protocol::SUBJECT;
use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt::Display;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// A value that can be written as code.
pub trait Literal {
    /// Code of exactly this type.
    fn exact(&self) -> Option<String>;

    /// The plainest code that it can be compared with.
    fn comparable(&self) -> Option<String> {
        self.exact()
    }

    fn assertion(&self) -> Option<String> {
        Some(equals(&self.comparable()?))
    }

    /// A reference to it as code.
    fn borrowed(&self) -> Option<String> {
        Some(match self.comparable()? {
            sum if sum.starts_with("std::time::UNIX_EPOCH +") => format!("&({sum})"),
            code => format!("&{code}"),
        })
    }

    /// The assertion for a reference to it.
    fn borrowed_assertion(&self) -> Option<String> {
        Some(equals(&self.borrowed()?))
    }

    /// Several of them as one text, if they read as one.
    fn as_text(_: &[Self]) -> Option<String>
    where
        Self: Sized,
    {
        None
    }
}

pub fn equals(expected: &str) -> String {
    format!("assert_eq!({SUBJECT}, {expected});")
}

/// With its digits in threes, if there are many.
pub fn grouped(number: impl Display) -> String {
    let mut text = number.to_string();
    let digits = text.trim_start_matches('-').len();
    let end = text.len();
    for group in (1..digits.div_ceil(3)).filter(|_| digits > 5) {
        text.insert(end - 3 * group, '_');
    }
    text
}

macro_rules! literals {
    ($($($type:ty),*: |$value:ident| $code:expr;)*) => {$($(
        impl Literal for $type {
            fn exact(&self) -> Option<String> {
                let $value = self;
                Some($code)
            }
        }
    )*)*};
}

literals! {
    u16, u32, u64, u128, i8, i16, i32, i64, i128, isize: |number| grouped(number);
    usize: |size| if *size == usize::MAX { "usize::MAX".into() } else { grouped(size) };
    char: |character| format!("{character:?}");
    Ordering: |order| format!("std::cmp::Ordering::{order:?}");
    Duration: |time| {
        let (seconds, nanoseconds) = (grouped(time.as_secs()), grouped(time.subsec_nanos()));
        match time.subsec_nanos() {
            0 => format!("std::time::Duration::from_secs({seconds})"),
            _ => format!("std::time::Duration::new({seconds}, {nanoseconds})"),
        }
    };
    SystemTime: |time| {
        let since = time.duration_since(UNIX_EPOCH).ok()?;
        format!("std::time::UNIX_EPOCH + {}", since.exact()?)
    };
}

impl Literal for u8 {
    fn exact(&self) -> Option<String> {
        Some(self.to_string())
    }

    fn as_text(bytes: &[u8]) -> Option<String> {
        let is_plain = |it: &u8| it.is_ascii_graphic() || b" \t\r\n\0".contains(it);
        let is_text = bytes.iter().all(is_plain) && bytes.iter().any(|it| *it >= b'\n');
        is_text.then(|| byte_string(bytes))
    }
}

pub fn byte_string(bytes: &[u8]) -> String {
    let byte = |it: &u8| match it {
        0 => "\\0".to_owned(),
        b'\'' => "'".to_owned(),
        _ => it.escape_ascii().to_string(),
    };
    format!("b\"{}\"", String::from_iter(bytes.iter().map(byte)))
}

/// The standard library's own messages are no promise.
impl Literal for std::io::Error {
    fn exact(&self) -> Option<String> {
        None
    }

    fn assertion(&self) -> Option<String> {
        Some(match self.get_ref() {
            Some(_) => format!("assert_eq!({SUBJECT}.to_string(), {:?});", self.to_string()),
            None => format!(
                "assert_eq!({SUBJECT}.kind(), std::io::ErrorKind::{:?});",
                self.kind()
            ),
        })
    }
}

impl Literal for bool {
    fn exact(&self) -> Option<String> {
        Some(self.to_string())
    }

    fn assertion(&self) -> Option<String> {
        let not = if *self { "" } else { "!" };
        Some(format!("assert!({not}{SUBJECT});"))
    }
}

macro_rules! floats {
    ($($type:ty, $decimals:literal;)*) => {$(
        impl Literal for $type {
            fn exact(&self) -> Option<String> {
                self.is_finite().then(|| format!("{self:?}"))
            }

            /// The last digits of a long one would change with any reordering of the arithmetic.
            fn assertion(&self) -> Option<String> {
                let (exact, rounded) = (self.exact()?, format!("{self:.0$}", $decimals));
                let error = format!("({SUBJECT} - {rounded})").replace("- -", "+ ");
                Some(match exact.len() <= rounded.len() {
                    true => equals(&exact),
                    false => format!("assert!({error}.abs() < 1e-{});", $decimals),
                })
            }
        }
    )*};
}

floats!(f32, 4; f64, 6;);

impl Literal for str {
    fn exact(&self) -> Option<String> {
        Some(format!("{self:?}"))
    }

    fn borrowed(&self) -> Option<String> {
        self.exact()
    }
}

macro_rules! texts {
    ($($type:ty),*) => {$(
        impl Literal for $type {
            fn exact(&self) -> Option<String> {
                Some(format!("{self:?}.into()"))
            }

            fn comparable(&self) -> Option<String> {
                (**self).exact()
            }

            fn borrowed(&self) -> Option<String> {
                self.comparable()
            }
        }
    )*};
}

texts!(String, Cow<'_, str>);

impl<T: Literal + ?Sized> Literal for &T {
    fn exact(&self) -> Option<String> {
        (**self).borrowed()
    }

    fn assertion(&self) -> Option<String> {
        (**self).borrowed_assertion()
    }
}

impl<T: Literal + ?Sized> Literal for &mut T {
    fn exact(&self) -> Option<String> {
        let borrowed = (**self).borrowed()?;
        Some(format!("&mut {}", borrowed.strip_prefix('&')?))
    }

    fn assertion(&self) -> Option<String> {
        let exact = self.exact();
        let is_slice = exact.as_ref().is_none_or(|it| it.ends_with("[..]"));
        if is_slice {
            (**self).borrowed_assertion()
        } else {
            Some(equals(&exact?))
        }
    }
}

fn joined<T>(items: &[T], code: impl Fn(&T) -> Option<String>) -> Option<String> {
    let items: Option<Vec<_>> = items.iter().take(LONGEST).map(code).collect();
    Some(items?.join(", "))
}

impl<T: Literal> Literal for [T] {
    fn exact(&self) -> Option<String> {
        Some(format!("[{}][..]", joined(self, T::comparable)?))
    }

    /// The type of an empty literal's items could not be inferred.
    fn borrowed_assertion(&self) -> Option<String> {
        Some(match T::as_text(self) {
            Some(text) => equals(&text),
            None if self.is_empty() => format!("assert!({SUBJECT}.is_empty());"),
            None => equals(&format!("[{}]", joined(self, T::comparable)?)),
        })
    }
}

impl<T: Literal, const N: usize> Literal for [T; N] {
    fn exact(&self) -> Option<String> {
        Some(format!("[{}]", joined(self, T::exact)?))
    }
}

impl<T: Literal> Literal for Vec<T> {
    fn exact(&self) -> Option<String> {
        let text = T::as_text(self).map(|it| it + ".to_vec()");
        text.or_else(|| Some(format!("vec![{}]", joined(self, T::exact)?)))
    }

    fn comparable(&self) -> Option<String> {
        match T::as_text(self) {
            Some(_) => self.exact(),
            None => Some(format!("vec![{}]", joined(self, T::comparable)?)),
        }
    }

    fn assertion(&self) -> Option<String> {
        self[..].borrowed_assertion()
    }
}

impl<T: Literal + Clone> Literal for Cow<'_, [T]> {
    fn exact(&self) -> Option<String> {
        Some(self.to_vec().exact()? + ".into()")
    }

    fn assertion(&self) -> Option<String> {
        let assertion = self[..].borrowed_assertion()?;
        Some(assertion.replace("assert_eq!(", "assert_eq!(&*"))
    }
}

impl<T: Literal> Literal for Option<T> {
    fn exact(&self) -> Option<String> {
        match self {
            Some(value) => Some(format!("Some({})", value.exact()?)),
            None => Some("None".into()),
        }
    }
}

impl<A: Literal, B: Literal> Literal for (A, B) {
    fn exact(&self) -> Option<String> {
        Some(format!("({}, {})", self.0.exact()?, self.1.exact()?))
    }
}

impl<A: Literal, B: Literal, C: Literal> Literal for (A, B, C) {
    fn exact(&self) -> Option<String> {
        let parts = [self.0.exact()?, self.1.exact()?, self.2.exact()?];
        Some(format!("({})", parts.join(", ")))
    }
}
