//! `Default::default()` for a mutant, in a form that compiles whether or not the type has a default.
//!
//! Most edits that do not compile lack only that. An error would cost the runner another attempt at the
//! crate, so rustc is made to say it in a warning.

use std::marker::PhantomData;
use std::ops::Deref;

/// Method lookup finds its `value` if the type has a default, and otherwise goes on to that of [`Lacking`].
pub struct Defaulted<T>(Lacking<T>);

pub struct Lacking<T>(PhantomData<fn() -> T>);

/// How rustc's warning ends.
pub const NO_DEFAULT: &str = "the type does not implement `Default`";

impl<T> Defaulted<T> {
    pub const UNKNOWN: Self = Defaulted(Lacking(PhantomData));

    /// Giving this, in code that never runs, tells rustc the type.
    pub fn witness(&self) -> T {
        unreachable!("only the type of this call matters")
    }
}

impl<T: Default> Defaulted<T> {
    pub fn value(&self) -> T {
        T::default()
    }
}

impl<T> Lacking<T> {
    #[deprecated = "the type does not implement `Default`"]
    pub fn value(&self) -> T {
        unreachable!("{NO_DEFAULT}")
    }
}

impl<T> Deref for Defaulted<T> {
    type Target = Lacking<T>;

    fn deref(&self) -> &Lacking<T> {
        &self.0
    }
}
