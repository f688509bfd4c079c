//! Hints for a misspelt name.

/// ". Did you mean `NAME`?", with the nearest of the valid names.
pub fn suggestion<'a>(wrong: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    let likeness = |name: &&str| {
        strsim::jaro_winkler(wrong, name) + strsim::normalized_damerau_levenshtein(wrong, name)
    };
    let nearest = valid
        .into_iter()
        .max_by(|one, other| likeness(one).total_cmp(&likeness(other)));
    nearest
        .map(|name| format!(". Did you mean `{name}`?"))
        .unwrap_or_default()
}
