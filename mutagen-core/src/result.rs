//! Values for a function to return in place of its body, where no runner can ask rustc whether they
//! fit. A written `String` or `Result` may be any type, so the real type decides.

use std::marker::PhantomData;
use std::ops::Deref;

/// Stands for a function's return type. Method lookup finds its `value` if the type is [`Plain`],
/// and otherwise goes on to that of [`Opaque`].
pub struct Returns<T>(Opaque<T>);

pub struct Opaque<T>(PhantomData<fn() -> T>);

impl<T> Returns<T> {
    pub const UNKNOWN: Self = Returns(Opaque(PhantomData));

    /// Returning this, in code that never runs, tells rustc the type.
    pub fn witness(&self) -> T {
        unreachable!("only the type of this call matters")
    }
}

impl<T: Plain> Returns<T> {
    pub fn value(&self, code: &str) -> Option<T> {
        T::written_as(code)
    }
}

impl<T> Opaque<T> {
    pub fn value(&self, _: &str) -> Option<T> {
        None
    }
}

impl<T> Deref for Returns<T> {
    type Target = Opaque<T>;

    fn deref(&self) -> &Opaque<T> {
        &self.0
    }
}

/// A type of the standard library, whose simplest values can be told from their code.
pub trait Plain: Sized {
    fn written_as(code: &str) -> Option<Self>;
}

macro_rules! parsed {
    ($($primitive:ty)*) => {$(
        impl Plain for $primitive {
            fn written_as(code: &str) -> Option<Self> {
                code.parse().ok()
            }
        }
    )*};
}

parsed!(bool f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

/// Gives a type the values of these expressions.
macro_rules! listed {
    ($([$($parameter:ident)?] $plain:ty: $($code:literal => $value:expr),+;)*) => {$(
        impl<$($parameter)?> Plain for $plain {
            fn written_as(code: &str) -> Option<Self> {
                match code {
                    $($code => Some($value),)+
                    _ => None,
                }
            }
        }
    )*};
}

listed! {
    [] (): "" => (), "()" => ();
    [] &str: "\"\"" => "", "\"xyzzy\"" => "xyzzy";
    [] String: "String::new()" => String::new(), "String::from(\"xyzzy\")" => "xyzzy".into();
    [T] &[T]: "&[]" => &[];
    [T] Option<T>: "None" => None;
    [T] Vec<T>: "Vec::new()" => Vec::new();
}

impl<T: Plain, E> Plain for Result<T, E> {
    fn written_as(code: &str) -> Option<Self> {
        T::written_as(code.strip_prefix("Ok(")?.strip_suffix(')')?).map(Ok)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_made_only_if_its_code_fits_the_real_type() {
        struct Own;
        let result = Returns::<Result<Option<Own>, Own>>::UNKNOWN;
        assert!(matches!(result.value("Ok(None)"), Some(Ok(None))));
        assert!(result.value("Ok(true)").is_none());
        assert_eq!(Returns::<u8>::UNKNOWN.value("1"), Some(1));
        assert!(Returns::<Own>::UNKNOWN.value("String::new()").is_none());
    }
}
