//! Writes the assertion that pins a value, whose type only the compiler knows.
//!
//! A method call takes the first impl that applies as references are taken off its receiver. So
//! `(&&&&&&Seen(&value)).__pin(..)` finds the best of several ways, each a trait with its own bounds.

use super::protocol::{Assertion, DEBUG_PENALTY, PRIVATE_PENALTY, Rank, SUBJECT};
use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt::{Debug, Display};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// Nobody would check a longer expectation.
const LONGEST: usize = 240;
const LONGEST_DEBUG: usize = 120;

pub type Pinned = Option<Assertion>;

/// For drafts. Its names, and those of the methods, must hide none of the project's.
pub mod prelude {
    pub use super::super::holes::Holes as __holes;
    pub use super::Seen as __Seen;
    pub use super::{OpenOpaqueResult as _, OpenOption as _, OpenResult as _, OpenWhole as _};
    pub use super::{
        PinDebug as _, PinDisplay as _, PinEqual as _, PinError as _, PinLiteral as _,
        PinOpaque as _,
    };
    pub use std::result::Result::{Err as __Err, Ok as __Ok};
}

pub struct Seen<'a, T>(pub &'a T);

/// Where a value is in the subject, and what can be asserted if the value itself cannot be.
#[derive(Clone, Copy)]
pub struct Path {
    access: &'static str,
    check: Option<&'static str>,
}

const WHOLE: Path = Path {
    access: "",
    check: None,
};

impl Path {
    const fn new(access: &'static str, check: &'static str) -> Path {
        let check = Some(check);
        Path { access, check }
    }

    fn assert(self, text: String, penalty: Rank, longest: usize) -> Option<Assertion> {
        let text = text.replace(SUBJECT, &format!("{SUBJECT}{}", self.access));
        let whole = Assertion {
            text,
            penalty,
            is_whole: true,
            ..Assertion::default()
        };
        match whole.text.chars().count() <= longest {
            true => Some(whole),
            // With no penalty, a needlessly long input would be preferred.
            false => self.check().map(|it| Assertion { penalty, ..it }),
        }
    }

    fn check(self) -> Option<Assertion> {
        let text = format!("assert!({SUBJECT}{});", self.check?);
        Some(Assertion {
            text,
            ..Assertion::default()
        })
    }

    fn debug(self, shown: &str, penalty: Rank) -> Option<Assertion> {
        // The allocator may give the same address each time, until the next process.
        let digits = |it: &str| it.chars().take_while(char::is_ascii_hexdigit).count();
        if shown == "()" || shown.split("0x").skip(1).any(|it| digits(it) >= 8) {
            return self.check();
        }
        let text = format!("assert_eq!(format!(\"{{:?}}\", {SUBJECT}), {shown:?});");
        self.assert(text, penalty, LONGEST_DEBUG)
    }
}

/// What is inside a `Result` or an `Option`, or else the value itself.
pub type Opened<'a, A, B> = Result<(Path, &'a A), (Path, &'a B)>;

pub trait OpenResult<'a, A, B> {
    fn __open(self) -> Opened<'a, A, B>;
}

impl<'a, A: Debug, B: Debug> OpenResult<'a, A, B> for &&&&Seen<'a, Result<A, B>> {
    fn __open(self) -> Opened<'a, A, B> {
        match self.0 {
            Ok(value) => Ok((Path::new(".unwrap()", ".is_ok()"), value)),
            Err(error) => Err((Path::new(".unwrap_err()", ".is_err()"), error)),
        }
    }
}

pub trait OpenOpaqueResult<'a, A, B> {
    fn __open(self) -> Opened<'a, A, B>;
}

impl<'a, A, B> OpenOpaqueResult<'a, A, B> for &&&Seen<'a, Result<A, B>> {
    fn __open(self) -> Opened<'a, A, B> {
        match self.0 {
            Ok(value) => Ok((Path::new(".ok().unwrap()", ".is_ok()"), value)),
            Err(error) => Err((Path::new(".err().unwrap()", ".is_err()"), error)),
        }
    }
}

pub struct Nothing;

pub trait OpenOption<'a, A> {
    fn __open(self) -> Opened<'a, A, Nothing>;
}

impl<'a, A> OpenOption<'a, A> for &&Seen<'a, Option<A>> {
    fn __open(self) -> Opened<'a, A, Nothing> {
        match self.0 {
            Some(value) => Ok((Path::new(".unwrap()", ".is_some()"), value)),
            None => Err((Path::new("", ".is_none()"), &Nothing)),
        }
    }
}

pub trait OpenWhole<'a, A> {
    fn __open(self) -> Opened<'a, A, Nothing>;
}

impl<'a, A> OpenWhole<'a, A> for &Seen<'a, A> {
    fn __open(self) -> Opened<'a, A, Nothing> {
        Ok((WHOLE, self.0))
    }
}

pub trait PinLiteral {
    fn __pin(self, path: Path) -> Pinned;
}

impl<T: Literal> PinLiteral for &&&&&&Seen<'_, T> {
    fn __pin(self, path: Path) -> Pinned {
        let text = self.0.assertion()?;
        match self.0.exact().filter(|it| text == equals(it)) {
            Some(exact) if path.check == Some(".is_some()") && exact.len() < LONGEST_DEBUG => {
                WHOLE.assert(equals(&format!("Some({exact})")), 0, LONGEST)
            }
            _ => path.assert(text, 0, LONGEST),
        }
    }
}

pub trait PinError {
    fn __pin(self, path: Path) -> Pinned;
}

/// Its variant, if the runner can write that, will outlast the wording of its message.
impl<T: std::error::Error + PartialEq> PinError for &&&&&Seen<'_, T> {
    fn __pin(self, path: Path) -> Pinned {
        let (assertion, shown) = (PinDisplay::__pin(*self, path)?, format!("{:?}", self.0));
        let name = std::any::type_name::<T>().to_owned();
        let is_plain = path.access == ".unwrap_err()" && !shown.contains(['{', '"']);
        Some(Assertion {
            comparable: is_plain.then_some((shown, name)),
            ..assertion
        })
    }
}

pub trait PinDisplay {
    fn __pin(self, path: Path) -> Pinned;
}

impl<T: Display> PinDisplay for &&&&Seen<'_, T> {
    fn __pin(self, path: Path) -> Pinned {
        let shown = self.0.to_string();
        let text = format!("assert_eq!({SUBJECT}.to_string(), {shown:?});");
        let assertion = path.assert(text, 0, LONGEST)?;
        Some(Assertion {
            is_whole: false,
            ..assertion
        })
    }
}

pub trait PinEqual {
    fn __pin(self, path: Path) -> Pinned;
}

/// The runner may be able to write it as a value, unless it has fields, which are often private.
impl<T: Debug + PartialEq> PinEqual for &&&Seen<'_, T> {
    fn __pin(self, path: Path) -> Pinned {
        let shown = format!("{:?}", self.0);
        let penalty = PRIVATE_PENALTY * Rank::from(shown.contains('{'));
        Some(path.debug(&shown, penalty)?.of::<T>(shown))
    }
}

pub trait PinDebug {
    fn __pin(self, path: Path) -> Pinned;
}

impl<T: Debug> PinDebug for &&Seen<'_, T> {
    fn __pin(self, path: Path) -> Pinned {
        let shown = format!("{:?}", self.0);
        let assertion = path.debug(&shown, DEBUG_PENALTY)?;
        // A variant may do as a pattern.
        let is_variant = shown.starts_with(char::is_uppercase) && !shown.contains('{');
        Some(match is_variant {
            true => assertion.of::<T>(shown),
            false => assertion,
        })
    }
}

impl Assertion {
    /// With what the runner needs to write the value in place of its `Debug` output.
    fn of<T>(mut self, shown: String) -> Assertion {
        let name = std::any::type_name::<T>().to_owned();
        self.comparable = self.is_whole.then_some((shown, name));
        self
    }
}

pub trait PinOpaque {
    fn __pin(self, path: Path) -> Pinned;
}

impl<T> PinOpaque for &Seen<'_, T> {
    fn __pin(self, path: Path) -> Pinned {
        path.check()
    }
}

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

fn equals(expected: &str) -> String {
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
        format!("std::time::Duration::new({seconds}, {nanoseconds})")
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

#[cfg(test)]
mod tests {
    use super::*;

    /// As the drafts of templates do it.
    macro_rules! pinned {
        ($value:expr) => {
            match (&&&&Seen(&$value)).__open() {
                Ok((path, value)) => (&&&&&&Seen(value)).__pin(path),
                Err((path, value)) => (&&&&&&Seen(value)).__pin(path),
            }
            .map_or(String::new(), |it| it.text.replace(SUBJECT, "x"))
        };
    }

    #[test]
    fn each_value_gets_the_plainest_assertion_that_its_type_allows() {
        struct Opaque;
        #[derive(Debug)]
        struct Shown;
        for (written, expected) in [
            (pinned!(1234567), "assert_eq!(x, 1_234_567);"),
            (pinned!(false), "assert!(!x);"),
            (pinned!(0.5), "assert_eq!(x, 0.5);"),
            (pinned!(-1.0 / 3.0), "assert!((x + 0.333333).abs() < 1e-6);"),
            (pinned!(f64::NAN), ""),
            (pinned!(vec![Cow::from("\n")]), r#"assert_eq!(x, ["\n"]);"#),
            (pinned!(Vec::<u8>::new()), "assert!(x.is_empty());"),
            (
                pinned!((String::new(), 1)),
                r#"assert_eq!(x, ("".into(), 1));"#,
            ),
            (pinned!(Some('a')), "assert_eq!(x, Some('a'));"),
            (pinned!(Some(&mut 1)), "assert_eq!(x, Some(&mut 1));"),
            (pinned!(&b"a\n"[..]), r#"assert_eq!(x, b"a\n");"#),
            (
                pinned!(vec![vec![b'a']]),
                r#"assert_eq!(x, [b"a".to_vec()]);"#,
            ),
            (pinned!(vec![1u8, 0]), "assert_eq!(x, [1, 0]);"),
            (pinned!(None::<u8>), "assert!(x.is_none());"),
            (pinned!(Ok::<_, u8>(Opaque)), "assert!(x.is_ok());"),
            (pinned!(Ok::<_, u8>(())), "assert!(x.is_ok());"),
            (
                pinned!(Shown),
                r#"assert_eq!(format!("{:?}", x), "Shown");"#,
            ),
            (pinned!(Opaque), ""),
            (pinned!(vec![1].as_ptr()), ""),
            (pinned!("long".repeat(100)), ""),
            (
                pinned!("300".parse::<bool>()),
                r#"assert_eq!(x.unwrap_err().to_string(), "provided string was not `true` or `false`");"#,
            ),
        ] {
            assert_eq!(written, expected);
        }
    }
}
