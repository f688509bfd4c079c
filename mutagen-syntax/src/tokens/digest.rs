//! The hash behind ids.

use proc_macro2::{Delimiter, TokenTree};
use quote::ToTokens;
use std::fmt;

/// FNV-1a. Ids are stored by users, so the hash is fixed here and not left to a library's next version.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Digest(u64);

impl Digest {
    pub const EMPTY: Digest = Digest(0xcbf2_9ce4_8422_2325);

    pub fn text(self, text: &str) -> Digest {
        let bytes = text.bytes().chain([0xff]);
        Digest(bytes.fold(self.0, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        }))
    }

    /// Leaves out what rustfmt adds and removes: commas, semicolons, braces and a pattern's leading
    /// bar. Every other bar goes with that one, so equal digests do not prove equal code.
    pub fn code(mut self, node: &impl ToTokens) -> Digest {
        for tree in node.to_token_stream() {
            self = match &tree {
                TokenTree::Punct(punct) if matches!(punct.as_char(), ',' | ';' | '|') => self,
                TokenTree::Group(group) => match group.delimiter() {
                    Delimiter::Brace | Delimiter::None => self.code(&group.stream()),
                    Delimiter::Parenthesis | Delimiter::Bracket => {
                        self.text("(").code(&group.stream()).text(")")
                    }
                },
                other => self.text(&other.to_string()),
            };
        }
        self
    }
}

/// Twelve hexadecimal digits.
impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // FNV mixes its last bytes poorly, and shards split by these digits.
        let mixed = (self.0 ^ self.0 >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        write!(f, "{:012x}", mixed >> 16)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proc_macro2::TokenStream;
    use quote::quote;

    fn digest(code: TokenStream) -> String {
        Digest::EMPTY.code(&code).to_string()
    }

    #[test]
    fn a_digest_ignores_what_rustfmt_changes() {
        assert_eq!(
            digest(quote!(f(|x| x + 1, y))),
            digest(quote!(f(|x| { x + 1 }, y,)))
        );
        assert_ne!(digest(quote!((a + b) * c)), digest(quote!(a + b * c)));
    }
}
