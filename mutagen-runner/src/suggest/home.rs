//! A module that new tests can go in.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

pub const MARK: char = '\u{feff}';

#[derive(Clone, Default)]
pub struct Home {
    pub file: String,
    /// The file exactly as saved.
    pub text: String,
    /// Where the module's items end, in the text after any byte-order mark.
    pub end: usize,
    /// How many inline modules its items are in.
    pub depth: usize,
    /// Its path in its crate, and the name of that crate's suite.
    pub path: Vec<String>,
    pub suite: String,
    pub edition: &'static str,
    /// Its crate has `no_std`, perhaps on some condition.
    pub may_lack_std: bool,
    /// Which of `std` and `alloc` its crate's root declares, perhaps on some condition.
    pub declared: Vec<&'static str>,
    /// A test would bring the module with it.
    pub is_new: bool,
    /// The `cfg` attributes that it is under.
    pub conditions: Vec<String>,
    /// The names of its functions, and whether those of its tests begin with `test_`.
    pub taken: BTreeSet<String>,
    pub has_prefixes: bool,
    /// Paths from `std`, and its names for them.
    pub imports: Vec<(String, String)>,
    /// By the names of a type and of its variant, or the type's twice, the path that makes one.
    pub constructors: BTreeMap<(String, String), String>,
    /// The index of its package's vocabulary.
    pub vocabulary: usize,
}

/// Each file's text before and after it gets these tests, which come with the indices of their homes.
pub fn files_with<'a>(
    homes: &'a [Home],
    tests: impl Iterator<Item = (usize, &'a str)>,
) -> BTreeMap<&'a str, (&'a str, String)> {
    let mut by_place = BTreeMap::<_, Vec<_>>::new();
    for (home, code) in tests {
        let place = (homes[home].end, home);
        by_place.entry(place).or_default().push(code);
    }
    let mut files = BTreeMap::new();
    // From the end, so that the places before stay where they are.
    for ((_, home), tests) in by_place.into_iter().rev() {
        let Home { file, text, .. } = &homes[home];
        let (_, new) = files.entry(&**file).or_insert((&**text, text.clone()));
        *new = homes[home].with_tests(new, &tests);
    }
    files
}

impl Home {
    /// The name that libtest gives one of its tests.
    pub fn filter(&self, test: &str) -> String {
        self.path
            .iter()
            .map(|it| format!("{it}::"))
            .collect::<String>()
            + test
    }

    /// With the module round the items, if it is new.
    pub fn enclose(&self, items: &str) -> String {
        match self.path.last().filter(|_| self.is_new) {
            Some(name) => format!("#[cfg(test)]\nmod {name} {{\n    use super::*;\n\n{items}}}\n"),
            None => items.to_owned(),
        }
    }

    /// `text` is the file's, perhaps with more after this module. Each test ends in a line break.
    fn with_tests(&self, text: &str, tests: &[&str]) -> String {
        let mark = text.len() - text.trim_start_matches(MARK).len();
        let (before, after) = text.split_at(mark + self.end);
        let (code, space) = before.split_at(before.trim_end().len());
        let indentation = space.rsplit_once('\n').map_or("", |(_, last)| last);
        let added = format!("\n\n{}", self.enclose(&tests.join("\n")));
        let line_break = if text.contains("\r\n") { "\r\n" } else { "\n" };
        [code, &added.replace('\n', line_break), indentation, after].concat()
    }

    /// A function as the project's rustfmt would have it here, or else only indented.
    pub fn format(&self, code: &str, root: &Path) -> String {
        let nested = "mod m {\n".repeat(self.depth) + code + &"}\n".repeat(self.depth);
        let lines = |text: &str, depth, indentation: &str| {
            let lines: Vec<_> = text.lines().collect();
            let inner = lines.get(depth..lines.len().checked_sub(depth)?)?.iter();
            let line = |it| format!("{indentation}{it}").trim_end().to_owned() + "\n";
            Some(inner.map(line).collect::<String>())
        };
        let formatted = self
            .rustfmt(&nested, root)
            .and_then(|it| lines(&it, self.depth, ""));
        formatted
            .or_else(|| lines(code, 0, &"    ".repeat(self.depth)))
            .unwrap_or_default()
    }

    fn rustfmt(&self, code: &str, root: &Path) -> Option<String> {
        let mut command = Command::new(std::env::var_os("RUSTFMT").unwrap_or("rustfmt".into()));
        // It looks for its settings from there upwards.
        command.current_dir(root.join(&self.file).parent()?);
        command
            .args(["--edition", self.edition])
            .stderr(Stdio::null());
        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .ok()?;
        let written = process.stdin.take()?.write_all(code.as_bytes());
        let output = process.wait_with_output().ok()?;
        let has_worked = written.is_ok() && output.status.success() && !output.stdout.is_empty();
        has_worked.then(|| String::from_utf8(output.stdout).ok())?
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_go_at_the_end_of_their_module_with_the_files_own_line_breaks() {
        let text = "\u{feff}mod a {\r\n    mod b {\r\n        fn f() {}\r\n    }\r\n}";
        let home = Home {
            end: text.find("}\r\n}").unwrap() - MARK.len_utf8(),
            ..Home::default()
        };
        assert_eq!(
            home.with_tests(text, &["one\n", "two\n"]),
            "\u{feff}mod a {\r\n    mod b {\r\n        fn f() {}\r\n\r\none\r\n\r\ntwo\r\n    }\r\n}"
        );
    }

    #[test]
    fn a_new_module_follows_a_last_line_with_no_line_break() {
        let home = Home {
            end: 7,
            is_new: true,
            path: vec!["tests".into()],
            ..Home::default()
        };
        assert_eq!(
            home.with_tests("// last", &["    one\n"]),
            "// last\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n\n    one\n}\n"
        );
    }
}
