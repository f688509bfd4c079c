//! What is known of macros by their names.

use super::grammars::{self, Grammar};
use crate::model::shape::{self, last_name};
use crate::tokens::template;
use syn::Macro;

/// How mutants in a call's arguments are switched on.
#[derive(Clone, Copy, PartialEq)]
pub enum Guarding {
    /// The arguments are code like any other.
    Standard,
    /// The call expands to the one of its branches that a `cfg` chooses.
    Conditional,
    /// Guards go in the arguments, which the macro may move into a closure or another function.
    InPlace,
    /// The macro may print or match the text of its arguments, so they stay as they are, and each
    /// mutant is an edited copy of the call.
    Copied,
}

/// A macro with one of these words in its name checks, logs, fails or quotes.
const QUIET_WORDS: &str = "assert panic unreachable todo unimplemented bail anyhow eyre abort \
    trace debug info warn warning error err log event dbg span quote stringify concat cfg env \
    include asm addr offset detected";

/// A macro with one of these words in its name may declare a variable for the code after it.
const DECLARING_WORDS: &str = "let pin defer guard scope lock timer declare define";

fn has_word(name: &str, words: &str) -> bool {
    name.split('_')
        .any(|word| words.split(' ').any(|known| known == word))
}

/// Whether the call's arguments are no logic of the function that it is in.
pub fn is_quiet(call: &Macro) -> bool {
    has_quiet_name(&last_name(&call.path)) && !is_conditional(call) || declares_statics(call)
}

pub fn is_conditional(call: &Macro) -> bool {
    ["cfg_if", "cfg_select"].contains(&&*last_name(&call.path))
}

pub fn has_quiet_name(name: &str) -> bool {
    has_word(name, QUIET_WORDS)
}

pub fn may_declare(name: &str) -> bool {
    has_word(name, DECLARING_WORDS)
}

/// Each of the statics is a function of its own.
pub fn declares_statics(call: &Macro) -> bool {
    ["thread_local", "lazy_static"].contains(&&*last_name(&call.path))
}

/// `None` if the arguments are to be left alone.
pub fn treatment(call: &Macro) -> Option<(Guarding, Grammar)> {
    use Guarding::{Conditional, Copied, InPlace, Standard};
    let name = last_name(&call.path);
    Some(match (shape::std_macro(call).as_deref(), name.as_str()) {
        (Some("matches"), _) => (Standard, grammars::matches),
        (Some("vec" | "try"), _) => (Standard, |input| grammars::standard(input, None)),
        (Some("write" | "writeln"), _) => (Standard, |input| grammars::standard(input, Some(1))),
        (Some(_), _) => (Standard, |input| grammars::standard(input, Some(0))),
        _ if template::is_repetition(&name) => (Standard, grammars::any_code),
        _ if is_quiet(call) => return None,
        (_, "cfg_if") => (Conditional, grammars::cfg_if),
        (_, "cfg_select") => (Conditional, grammars::cfg_select),
        (_, "format_args") => (InPlace, |input| grammars::standard(input, Some(0))),
        (_, "select" | "select_biased") => (InPlace, grammars::select),
        (_, "json") => (InPlace, grammars::json),
        (_, "stream" | "try_stream" | "join" | "try_join" | "ready" | "pin") => {
            (InPlace, grammars::any_code)
        }
        _ if has_word(&name, "ensure require") && !has_word(&name, "eq ne") => {
            (Copied, grammars::condition)
        }
        _ => (Copied, grammars::any_code),
    })
}
