//! Tells the mutants that a change introduced from those that were there before, for `--new-only`.
//!
//! The two sides are compared as words, so formatting does not count. They are cut into clauses: a
//! statement, a condition, an arm. A clause that stood anywhere in the changed files is old, so
//! moving does not count either. The other clauses of each file are compared word by word.

use crate::index::layout::{Layout, Word};
use crate::model::mutant::Mutant;
use crate::model::source::Source;
use similar::{Algorithm, DiffTag};
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// One changed file. A side on which it does not exist is empty.
pub struct Versions {
    pub path: PathBuf,
    pub old: String,
    pub new: String,
}

pub struct Novelty(BTreeMap<PathBuf, File>);

struct File {
    layout: Layout,
    /// For each word of the layout.
    is_new: Vec<bool>,
}

/// Indices into a layout's words.
type Clause = Range<usize>;

impl Novelty {
    pub fn of(
        files: impl Iterator<Item = Versions>,
        is_changed_line: impl Fn(&Path, u32) -> bool,
    ) -> Novelty {
        let read = |it: Versions| {
            (
                it.path,
                [it.old, it.new].map(|it| Layout::of(&Source::new(it))),
            )
        };
        let files: Vec<(PathBuf, [Layout; 2])> = files.map(read).collect();

        let mut unclaimed = Unclaimed::default();
        for (_, [old, _]) in &files {
            clauses(old).for_each(|clause| unclaimed.add(&old.words[clause]));
        }
        // Clauses on unchanged lines claim their originals first, so that a copy of one is new.
        let mut written = Vec::new();
        for (path, [_, new]) in &files {
            let is_changed = |word: &Word| is_changed_line(path, word.start.line);
            let mut left: Vec<Clause> = clauses(new).collect();
            left.retain(|clause| {
                let words = &new.words[clause.clone()];
                words.iter().any(is_changed) || !unclaimed.take(words)
            });
            written.push(left);
        }
        for ((_, [_, new]), left) in files.iter().zip(&mut written) {
            left.retain(|clause| !unclaimed.take(&new.words[clause.clone()]));
        }

        let mut marks = Vec::new();
        for ((_, [old, new]), written) in files.iter().zip(written) {
            let old_clauses = clauses(old).map(|clause| &old.words[clause]);
            let removed = old_clauses.filter(|words| unclaimed.take(words));
            let removed: Vec<_> = removed.map(texts).collect();
            marks.push(new_words(&removed, new, &written));
        }
        let files = files.into_iter().zip(marks);
        let files = files.map(|((path, [_, layout]), is_new)| (path, File { layout, is_new }));
        Novelty(files.collect())
    }

    /// Whether the change wrote most of the code that the mutant edits. For an operator, it is
    /// enough that the change wrote any part of an operand. In doubt, the answer is yes.
    pub fn introduced(&self, mutant: &Mutant) -> bool {
        let Some(File { layout, is_new }) = self.0.get(Path::new(&mutant.file)) else {
            return true;
        };
        let own = layout.range(mutant.location);
        if own.is_empty() {
            return true;
        }
        if layout.words[own.clone()].iter().all(is_operator) {
            return is_new[with_operands(own, &layout.words)].contains(&true);
        }
        // A function that keeps its name and some of its code had a body to replace before.
        let function = layout.function_around(mutant.location);
        if let Some(function) = function.filter(|function| function.body == mutant.location)
            && !is_new[layout.range(function.whole).start]
        {
            return !is_new[own].contains(&false);
        }
        is_mostly_new(own, layout, is_new)
    }
}

/// How often each clause of the old side is yet to be found on the new.
#[derive(Default)]
struct Unclaimed<'a>(HashMap<Vec<&'a str>, usize>);

impl<'a> Unclaimed<'a> {
    fn add(&mut self, clause: &'a [Word]) {
        *self.0.entry(texts(clause)).or_default() += 1;
    }

    fn take(&mut self, clause: &'a [Word]) -> bool {
        let count = self.0.get_mut(&texts(clause)).filter(|count| **count > 0);
        count.map(|count| *count -= 1).is_some()
    }
}

fn clauses(layout: &Layout) -> impl Iterator<Item = Clause> {
    let mut end = 0;
    let chunks = layout.words.chunk_by(|_, next| !next.follows_break);
    chunks.map(move |words| {
        end += words.len();
        end - words.len()..end
    })
}

fn texts(words: &[Word]) -> Vec<&str> {
    words.iter().map(|word| word.text.as_str()).collect()
}

/// Marks those words of the `written` clauses that were not among the `removed`.
fn new_words(removed: &[Vec<&str>], layout: &Layout, written: &[Clause]) -> Vec<bool> {
    let mut is_new = vec![false; layout.words.len()];
    let compare = |old: &[&str], new: Vec<usize>, is_new: &mut [bool]| {
        let words: Vec<&str> = new.iter().map(|&at| &*layout.words[at].text).collect();
        for operation in similar::capture_diff_slices(Algorithm::Myers, old, &words) {
            for &at in &new[operation.new_range()] {
                is_new[at] = operation.tag() != DiffTag::Equal;
            }
        }
    };
    // All at once, since a change may join clauses or split them.
    let all = written.iter().cloned().flatten().collect();
    compare(&removed.concat(), all, &mut is_new);
    for clause in written {
        // That may have given this clause's words to a neighbour.
        if is_mostly_new(clause.clone(), layout, &is_new)
            && let Some(old) = most_like(&texts(&layout.words[clause.clone()]), removed)
        {
            compare(old, clause.clone().collect(), &mut is_new);
        }
        // Any two clauses have a few words in common.
        if is_mostly_new(clause.clone(), layout, &is_new) {
            is_new[clause.clone()].fill(true);
        }
    }
    is_new
}

/// The candidate with the most words in `clause`, of those that have most of theirs in it.
fn most_like<'a>(clause: &[&str], candidates: &'a [Vec<&'a str>]) -> Option<&'a Vec<&'a str>> {
    let shared = |words: &Vec<&str>| words.iter().filter(|word| clause.contains(word)).count();
    let alike = candidates.iter().filter(|it| 2 * shared(it) > it.len());
    alike.max_by_key(|it| shared(it))
}

fn is_mostly_new(words: Range<usize>, layout: &Layout, is_new: &[bool]) -> bool {
    let telling = words.filter(|&at| !is_joint(&layout.words[at]));
    let (new, old): (Vec<_>, Vec<_>) = telling.partition(|&at| is_new[at]);
    new.len() > old.len()
}

/// Widens an operator to the next one on each side, within its clause.
fn with_operands(operator: Range<usize>, words: &[Word]) -> Range<usize> {
    let is_operand = |at: usize| !is_operator(&words[at]) || is_joint(&words[at]);
    let before = (1..=operator.start).rev();
    let before = before.take_while(|&at| !words[at].follows_break && is_operand(at - 1));
    let after = operator.end..words.len();
    let after = after.take_while(|&at| !words[at].follows_break && is_operand(at));
    operator.start - before.count()..operator.end + after.count()
}

fn is_operator(word: &Word) -> bool {
    matches!(word.text.as_bytes(), [mark] if mark.is_ascii_punctuation() && *mark != b'_')
}

/// What holds a path or a call together.
fn is_joint(word: &Word) -> bool {
    ["(", ")", ".", ":"].contains(&&*word.text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::sample;

    /// Whether the mutant between `«` and `»` is new. Its file is the first, and a line of it has
    /// changed if the old side lacks it.
    fn is_introduced(files: &[(&str, &str)]) -> bool {
        let unmarked = |text: &str| text.replace(['«', '»'], "");
        let (old, marked) = files[0];
        let new = unmarked(marked);
        let versions = files
            .iter()
            .enumerate()
            .map(|(number, (old, new))| Versions {
                path: number.to_string().into(),
                old: unmarked(old),
                new: unmarked(new),
            });
        let novelty = Novelty::of(versions, |_, line| {
            let line = new.lines().nth(line as usize - 1);
            !old.lines().any(|old| Some(old) == line)
        });
        let report = sample::in_file("0", &new, &[("f", "any", marked, "", None)]);
        novelty.introduced(&report.results[0].mutant)
    }

    #[test]
    fn formatting_renaming_and_touching_up_introduce_nothing() {
        for sides in [
            ("fn f() { a < b }", "fn f() {\n    a «<» b // Tidy.\n}"),
            ("fn f() { a < b }", "fn renamed() «{ a < b }»"),
            (
                "fn f() { a(); b(); c(); }",
                "fn f() «{ a(); b(); c(); d(); }»",
            ),
            ("fn f() { a(); b }", "fn f() «{ a(); let c = d(e); c }»"),
            (
                "fn f() { g(S { raw }); if raw { a } }",
                "fn f() { g(S { raw: o.raw }); if «o.raw» { a } }",
            ),
            ("fn f() { g(&x, 1); }", "fn f() { g(x, «1»); }"),
            ("fn f() { g(&x, 1); }", "fn f() { «g(x, 1);» }"),
            (
                "fn f() { if quick { a } }",
                "fn f() { if «options.quick» { a } }",
            ),
            ("fn f() { g(|x| x + 1) }", "fn f() { g(|x| { x «+» 1 }) }"),
            ("fn f() { a < b && c }", "fn f() { a «<» b && d }"),
            (
                "fn f() { a + 1 } fn g() { b * 2 }",
                "fn g() { b * 2 } fn f() { a «+» 1 }",
            ),
        ] {
            assert!(!is_introduced(&[sides]), "{sides:?}");
        }
    }

    #[test]
    fn code_that_comes_from_another_file_is_old_unless_it_is_still_there() {
        let (old, new) = ("fn f() { a < b }", "fn f() { a «<» b }");
        assert!(!is_introduced(&[("", new), (old, "")]));
        assert!(is_introduced(&[("", new)]));
        assert!(is_introduced(&[(
            old,
            &format!("fn g() {{ a «<» b }}\n{old}")
        )]));
    }

    #[test]
    fn a_new_operator_operand_literal_call_or_statement_is_introduced() {
        for sides in [
            ("fn f() { a < b }", "fn f() { a «<=» b }"),
            ("fn f() { a < x.b }", "fn f() { a «<» x.c }"),
            ("fn f() { a >= 100 }", "fn f() { a «>=» 90 }"),
            ("fn f() { a >= 100 }", "fn f() { a >= «90» }"),
            ("fn f() { a.b().c() }", "fn f() { a.b()«.trim()».c() }"),
            ("fn f() { a(); }", "fn f() { a(); «b();» }"),
            ("fn f() { a(1); }", "fn f() { let other = b(c, «1»); }"),
            ("fn f() { a }", "fn f() { a } fn g() «{ b(c) }»"),
            ("fn f() { todo!() }", "fn f() «{ a.b(c) }»"),
            ("", "fn f() { «a» } \""),
        ] {
            assert!(is_introduced(&[sides]), "{sides:?}");
        }
    }
}
