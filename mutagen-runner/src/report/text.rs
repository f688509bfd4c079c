//! Small pieces of sentences.

use super::{MutantResult, Report};
use crate::model::mutant::Mutant;
use crate::model::source::Source;
use crate::model::verdict::Status;
use crate::wording::brief;
use std::fmt::{self, Display};

/// Its name in `report.json`, as plain words. The page makes the same of that name.
impl Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Status::Killed => "killed",
            Status::Timeout => "timeout",
            Status::Survived => "survived",
            Status::NoCoverage => "no coverage",
            Status::CompileError => "compile error",
            Status::Ignored => "ignored",
            Status::RuntimeError => "runtime error",
            Status::Pending => "pending",
        })
    }
}

/// For the start of a line.
pub fn capitalised(words: impl Display) -> String {
    let mut text = words.to_string();
    if let Some(initial) = text.get_mut(..1) {
        initial.make_ascii_uppercase();
    }
    text
}

/// What a mutant does, as the subject of a sentence: "Replacing `>=` with `>`".
pub fn change(mutant: &Mutant, source: &Source) -> String {
    let original = brief(source.slice(mutant.location));
    let replacement = brief(&mutant.replacement);
    if replacement.is_empty() {
        format!("Deleting `{original}`")
    } else if original.is_empty() {
        format!("Inserting `{replacement}`")
    } else {
        format!("Replacing `{original}` with `{replacement}`")
    }
}

/// An undetected mutant in plain text, a line each: the change, its cause, and what to do.
pub fn story(report: &Report, result: &MutantResult) -> String {
    let (mutant, verdict) = (&result.mutant, &result.verdict);
    let change = change(mutant, report.source_of(mutant));
    let mut lines = vec![format!("{change} in `{}` fails no test.", mutant.function)];
    lines.extend(verdict.reason.iter().chain(&verdict.next_step).cloned());
    lines.extend(report.suggestions.remark_on(&mutant.id));
    lines.join("\n")
}

/// A word as a POSIX shell needs it.
pub fn shell_word(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/_-.:=".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_word_that_a_shell_would_change_is_quoted() {
        let words = ["out/a-1.json", "", "it's $HOME"].map(shell_word);
        assert_eq!(words, ["out/a-1.json", "''", r"'it'\''s $HOME'"]);
    }
}
