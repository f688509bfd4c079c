//! Bounds on a source file, far above real code, that keep parsing quick and within the stack.

use crate::model::error::{Result, fault};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::{panic, thread};
use syn::visit::{self, Visit};

pub const LARGEST_FILE: u64 = 16 << 20;
pub const DEEPEST_BRACKETS: usize = 256;
/// Tokens with no comma, semicolon or block between, which bounds how deep the parser goes.
pub const LONGEST_RUN: usize = 50_000;
pub const DEEPEST_EXPRESSION: usize = 1000;
/// Enough for the parser at these limits. Only the pages that are used take memory.
const STACK: usize = 1 << 30;

pub fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    thread::scope(|scope| {
        let parser = thread::Builder::new()
            .stack_size(STACK)
            .spawn_scoped(scope, work);
        let parser = parser.map_err(|cause| fault!("cannot start a thread: {cause}"))?;
        Ok(parser.join().unwrap_or_else(|it| panic::resume_unwind(it)))
    })
}

/// Does not recurse, since that is what it guards against.
pub fn check_nesting(tokens: TokenStream) -> Result<(), String> {
    // For each open bracket: the tokens left, and the length of the run so far and at the opening.
    let mut levels = vec![(tokens.into_iter().peekable(), 0, 0)];
    while let Some((trees, run, opening)) = levels.last_mut() {
        *run += 1;
        let length = *run;
        match trees.next() {
            None => _ = levels.pop(),
            Some(TokenTree::Punct(punct)) if matches!(punct.as_char(), ',' | ';') => {
                *run = *opening
            }
            Some(TokenTree::Group(group)) => {
                let goes_on =
                    matches!(trees.peek(), Some(TokenTree::Ident(word)) if word == "else");
                if group.delimiter() == Delimiter::Brace && !goes_on {
                    *run = *opening;
                }
                levels.push((group.stream().into_iter().peekable(), length, length));
            }
            Some(_) => {}
        }
        if levels.len() > DEEPEST_BRACKETS + 1 {
            return Err(format!(
                "its brackets nest deeper than the limit of {DEEPEST_BRACKETS}"
            ));
        } else if length > LONGEST_RUN {
            return Err(format!(
                "one of its expressions is past the limit of {LONGEST_RUN} tokens"
            ));
        }
    }
    Ok(())
}

pub fn check_expressions(items: &[syn::Item]) -> Result<(), String> {
    #[derive(Default)]
    struct Depth {
        now: usize,
        deepest: usize,
    }
    impl Visit<'_> for Depth {
        fn visit_expr(&mut self, expr: &syn::Expr) {
            self.now += 1;
            self.deepest = self.deepest.max(self.now);
            visit::visit_expr(self, expr);
            self.now -= 1;
        }
    }
    let mut depth = Depth::default();
    items.iter().for_each(|item| depth.visit_item(item));
    match depth.deepest > DEEPEST_EXPRESSION {
        true => Err(format!(
            "its expressions nest deeper than the limit of {DEEPEST_EXPRESSION}"
        )),
        false => Ok(()),
    }
}
