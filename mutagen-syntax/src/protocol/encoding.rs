//! A value as one line: its fields in order, with tabs between.
//!
//! This is not serde, because every user's toolchain has to build this crate.

use std::str::Split;

pub trait Encoded: Sized {
    fn write(&self, fields: &mut Vec<String>);
    fn read(fields: &mut Split<char>) -> Option<Self>;
}

pub fn encode(value: &impl Encoded) -> String {
    let mut fields = Vec::new();
    value.write(&mut fields);
    fields.join("\t")
}

/// `None` unless the line is exactly one value of this type.
pub fn decode<T: Encoded>(line: &str) -> Option<T> {
    let mut fields = line.split('\t');
    let value = T::read(&mut fields)?;
    fields.next().is_none().then_some(value)
}

/// The first is escaped first, and so is restored last.
const ESCAPES: [(char, &str); 4] = [('%', "%25"), ('\t', "%09"), ('\n', "%0A"), ('\r', "%0D")];

impl Encoded for String {
    fn write(&self, fields: &mut Vec<String>) {
        let escape = |text: String, &(raw, escaped): &(char, &str)| match text.contains(raw) {
            true => text.replace(raw, escaped),
            false => text,
        };
        fields.push(ESCAPES.iter().fold(self.clone(), escape));
    }

    fn read(fields: &mut Split<char>) -> Option<Self> {
        let restore = |text: String, &(raw, escaped): &(char, &str)| match text.contains('%') {
            true => text.replace(escaped, &raw.to_string()),
            false => text,
        };
        Some(ESCAPES.iter().rfold(fields.next()?.to_owned(), restore))
    }
}

macro_rules! scalars {
    ($($scalar:ty),*) => {$(
        impl Encoded for $scalar {
            fn write(&self, fields: &mut Vec<String>) {
                fields.push(self.to_string());
            }

            fn read(fields: &mut Split<char>) -> Option<Self> {
                fields.next()?.parse().ok()
            }
        }
    )*};
}
scalars!(bool, u32, usize);

impl<T: Encoded> Encoded for Vec<T> {
    fn write(&self, fields: &mut Vec<String>) {
        self.len().write(fields);
        self.iter().for_each(|item| item.write(fields));
    }

    fn read(fields: &mut Split<char>) -> Option<Self> {
        (0..usize::read(fields)?).map(|_| T::read(fields)).collect()
    }
}

impl<T: Encoded> Encoded for Option<T> {
    fn write(&self, fields: &mut Vec<String>) {
        self.is_some().write(fields);
        self.iter().for_each(|item| item.write(fields));
    }

    fn read(fields: &mut Split<char>) -> Option<Self> {
        match bool::read(fields)? {
            true => T::read(fields).map(Some),
            false => Some(None),
        }
    }
}

impl<A: Encoded, B: Encoded> Encoded for (A, B) {
    fn write(&self, fields: &mut Vec<String>) {
        self.0.write(fields);
        self.1.write(fields);
    }

    fn read(fields: &mut Split<char>) -> Option<Self> {
        Some((A::read(fields)?, B::read(fields)?))
    }
}

/// Defines a struct or an enum, and its encoding. A variant holds one value at most.
macro_rules! encoded {
    ($(#[$meta:meta])* pub struct $name:ident {
        $($(#[$field_meta:meta])* pub $field:ident: $type:ty,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name {
            $($(#[$field_meta])* pub $field: $type,)*
        }

        impl $crate::protocol::encoding::Encoded for $name {
            fn write(&self, fields: &mut Vec<String>) {
                $(self.$field.write(fields);)*
            }

            fn read(fields: &mut std::str::Split<char>) -> Option<Self> {
                Some($name { $($field: <$type>::read(fields)?,)* })
            }
        }
    };
    ($(#[$meta:meta])* pub enum $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident $(($value:ident: $type:ty))?,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        pub enum $name {
            $($(#[$variant_meta])* $variant $(($type))?,)*
        }

        impl $crate::protocol::encoding::Encoded for $name {
            fn write(&self, fields: &mut Vec<String>) {
                match self {
                    $($name::$variant $(($value))? => {
                        fields.push(stringify!($variant).to_owned());
                        $($value.write(fields);)?
                    })*
                }
            }

            fn read(fields: &mut std::str::Split<char>) -> Option<Self> {
                match fields.next()? {
                    $(stringify!($variant) => Some($name::$variant $((<$type>::read(fields)?))?),)*
                    _ => None,
                }
            }
        }
    };
}
pub(super) use encoded;
