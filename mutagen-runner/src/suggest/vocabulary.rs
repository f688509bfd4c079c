//! The literals that the search builds its inputs from.

use proc_macro2::{TokenStream, TokenTree};
use std::collections::BTreeSet;

const LONGEST_SAMPLE: usize = 96;
const LONGEST_WORD: usize = 12;

/// A package's literals: whole texts from its tests, and short ones and numbers from its code.
#[derive(Default)]
pub struct Vocabulary {
    pub samples: BTreeSet<String>,
    pub words: BTreeSet<String>,
    pub numbers: BTreeSet<i128>,
}

impl Vocabulary {
    pub fn add(&mut self, tokens: TokenStream, is_for_tests: bool) {
        for tree in tokens {
            match tree {
                TokenTree::Group(group) => self.add(group.stream(), is_for_tests),
                TokenTree::Literal(it) => self.add_literal(syn::Lit::new(it), is_for_tests),
                _ => {}
            }
        }
    }

    fn add_literal(&mut self, literal: syn::Lit, is_for_tests: bool) {
        let text = match literal {
            syn::Lit::Str(it) => it.value(),
            syn::Lit::ByteStr(it) => String::from_utf8_lossy(&it.value()).into_owned(),
            syn::Lit::Char(it) => it.value().into(),
            syn::Lit::Byte(it) => char::from(it.value()).into(),
            syn::Lit::Int(it) if !is_for_tests => {
                return self.numbers.extend(it.base10_parse::<i128>());
            }
            _ => return,
        };
        match text.chars().count() {
            1..=LONGEST_WORD if !is_for_tests => _ = self.words.insert(text),
            1..=LONGEST_SAMPLE if is_for_tests => _ = self.samples.insert(text),
            _ => {}
        }
    }
}
