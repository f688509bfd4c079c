//! Finds the functions of a file that are there only for its debug assertions.

use crate::index::layout::{Function, Layout};
use crate::model::source::Location;
use std::collections::{BTreeMap, BTreeSet};

/// The names of those that only assert, and of the private ones that only such code calls.
pub fn of(layout: &Layout) -> BTreeSet<&str> {
    let first_word = |code: Location| layout.words_at(code).next().unwrap_or_default();
    let is_assertion = |it: &Location| first_word(*it).starts_with("debug_assert");
    let mut checks = Vec::from_iter(layout.statements.iter().copied().filter(is_assertion));
    let mut names = BTreeSet::new();
    if checks.is_empty() {
        return names;
    }
    let mut uses = BTreeMap::<_, Vec<_>>::new();
    for pair in layout.words.windows(2).filter(|it| it[0].text != "fn") {
        uses.entry(&*pair[1].text).or_default().push(pair[1].start);
    }
    let only_asserts = |function: &Function| {
        let inside = layout
            .statements
            .iter()
            .filter(|it| function.body.contains(**it));
        let mut deeds = inside.filter(|it| first_word(**it) != "if").peekable();
        deeds.peek().is_some() && deeds.all(is_assertion)
    };
    let (mut found, mut left): (Vec<&Function>, Vec<_>) =
        layout.functions.iter().partition(|it| only_asserts(it));
    left.retain(|it| !is_public(it, layout));
    loop {
        names.extend(found.iter().map(|it| first_word(it.whole)));
        checks.extend(found.iter().map(|it| it.body));
        let is_checking = |&start| {
            checks
                .iter()
                .any(|it| it.contains(Location { start, end: start }))
        };
        let only_serves = |it: &mut &Function| {
            uses.get(first_word(it.whole))
                .is_some_and(|it| it.iter().all(is_checking))
        };
        found = left.extract_if(.., only_serves).collect();
        if found.is_empty() {
            return names;
        }
    }
}

/// The longest way to begin is `pub(crate) const unsafe fn`.
fn is_public(function: &Function, layout: &Layout) -> bool {
    let before = layout.words[..layout.range(function.whole).start].iter();
    before.rev().take(7).any(|it| it.text == "pub")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::source::Source;

    #[test]
    fn a_function_is_one_if_it_only_asserts_or_only_assertions_call_it() {
        let code = "fn check() { if cfg!(test) { debug_assert!(is_sound() && size() > 0); } }
            fn is_sound() -> bool { mask() == 0 && is_open() } fn mask() -> u8 { 1 }
            fn size() -> u8 { 2 } fn add() { debug_assert!(true); check(); size(); } pub fn is_open() {}";
        let layout = Layout::of(&Source::new(code.to_owned()));
        assert_eq!(of(&layout), ["check", "is_sound", "mask"].into());
    }
}
