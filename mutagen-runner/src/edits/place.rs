//! A mutant that is given as a line, the text that starts on it, and the text to put there.

use super::{Edit, plain, within};
use crate::model::error::{Result, fault};
use crate::model::source::{Position, Source};
use std::path::Path;

/// `file` may be from the working directory, `here`, or from the workspace root.
pub fn edit(
    root: &Path,
    here: &Path,
    (file, line): (&Path, u32),
    old: &str,
    new: &str,
) -> Result<Edit> {
    let mut paths = [here, root].into_iter().map(|it| it.join(file));
    let name = paths.find(|it| it.is_file());
    let name = name.and_then(|it| within(root, &it));
    let name = name.ok_or_else(|| fault!("the workspace has no file {}", file.display()))?;
    let mut edit = Edit::default();
    let source = Source::new(edit.text(root, &name)?.unwrap_or_default());
    let edited = replace(&source, line, &plain(old), &plain(new));
    let edited = edited.map_err(|why| fault!("in {name}, {why}"))?;
    edit.set(root, &name, Some(edited))?;
    Ok(edit)
}

fn replace(source: &Source, line: u32, old: &str, new: &str) -> Result<String, String> {
    let (text, count) = (source.text(), source.text().lines().count());
    if old.is_empty() {
        return Err("--old must give some text. To insert, repeat it in --new".into());
    } else if !(1..=count).contains(&(line as usize)) {
        return Err(format!("there is no line {line}: the last is {count}"));
    }
    let starts_on = |line| {
        let start = source.offset(Position { line, column: 1 });
        let places = source.lines(line..=line).char_indices();
        let places = places.map(|(at, _)| start + at);
        Vec::from_iter(places.filter(|&at| text[at..].starts_with(old)))
    };
    let shown = source.lines(line..=line).trim();
    match starts_on(line)[..] {
        [at] => Ok([&text[..at], new, &text[at + old.len()..]].concat()),
        [] => {
            let others = (1..=count as u32).filter(|&it| !starts_on(it).is_empty());
            let nearest = others.min_by_key(|it| it.abs_diff(line));
            let hint = nearest.map(|it| format!(". The nearest is on line {it}"));
            let hint = hint.unwrap_or_default();
            Err(format!(
                "`{old}` does not start on line {line}, which is `{shown}`{hint}"
            ))
        }
        ref all => Err(format!(
            "`{old}` starts {} times on line {line}, which is `{shown}`. Give more of the text",
            all.len()
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_must_start_once_on_its_line_and_the_file_keeps_its_form() {
        let (root, _directory) = super::super::example(&[("a.rs", "\u{feff}x + é\r\n+ 1 + 2\r\n")]);
        let after =
            |file: &str, line, old| match edit(&root, &root, (file.as_ref(), line), old, "-") {
                Ok(edit) => edit.files["a.rs"].after.clone().unwrap(),
                Err(error) => error.to_string(),
            };
        assert_eq!(after("a.rs", 1, "+"), "\u{feff}x - é\r\n+ 1 + 2\r\n");
        assert_eq!(after("./a.rs", 1, "é\n+"), "\u{feff}x + - 1 + 2\r\n");
        assert!(after("a.rs", 2, "+").contains("starts 2 times on line 2"));
        assert!(after("a.rs", 2, "x").ends_with("`+ 1 + 2`. The nearest is on line 1"));
        assert!(after("a.rs", 3, "x").ends_with("no line 3: the last is 2"));
        assert!(after("a.rs", 1, "").contains("--old must"));
        assert_eq!(after("b.rs", 1, "x"), "the workspace has no file b.rs");
    }
}
