//! Writes the assertion that pins a value, whose type only the compiler knows.
//!
//! A method call takes the first impl that applies as references are taken off its receiver. So
//! `(&&&&&&Seen(&value)).__pin(..)` finds the best of several ways, each a trait with its own bounds.

use super::literal::{Literal, equals};
use super::protocol::{Assertion, Rank, SUBJECT};
use std::fmt::{Debug, Display};

/// Nobody would check a longer expectation.
pub const LONGEST: usize = 240;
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
                WHOLE.assert(equals(&format!("Some({exact})")), Rank::BEST, LONGEST)
            }
            _ => path.assert(text, Rank::BEST, LONGEST),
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
        let assertion = path.assert(text, Rank::BEST, LONGEST)?;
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
        let penalty = Rank::PRIVATE.only_if(shown.contains('{'));
        Some(path.debug(&shown, penalty)?.of::<T>(shown))
    }
}

pub trait PinDebug {
    fn __pin(self, path: Path) -> Pinned;
}

impl<T: Debug> PinDebug for &&Seen<'_, T> {
    fn __pin(self, path: Path) -> Pinned {
        let shown = format!("{:?}", self.0);
        let assertion = path.debug(&shown, Rank::DEBUG)?;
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

#[cfg(test)]
mod tests {
    use super::*;
    use std::borrow::Cow;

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
