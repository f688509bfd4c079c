//! The accepted list: undetected mutants that the user has set aside, in a file meant for version control.

use crate::error::{Context, Result, fault};
use crate::mutant::{Mutant, MutantId};
use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::mem;
use std::path::Path;

pub const FILE_NAME: &str = "mutagen-accepted.txt";
const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Accepted {
    /// The comments above the version line.
    header: Vec<String>,
    entries: BTreeMap<MutantId, Commented>,
    /// The comments below the last entry.
    footer: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Commented {
    comments: Vec<String>,
    entry: Entry,
}

/// `id` and `twins` name the mutant. `file`, `function` and `operator` are for the reader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub id: MutantId,
    pub twins: u32,
    pub file: String,
    pub function: String,
    pub operator: String,
    pub acceptance: Acceptance,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Acceptance {
    /// Needs no test, and is left out of the score.
    Harmless { reason: String },
    /// Counts in the score, but fails no run.
    Debt,
}

impl Accepted {
    /// With no file, the list is empty.
    pub fn load(workspace_root: &Path) -> Result<Accepted> {
        let path = workspace_root.join(FILE_NAME);
        match std::fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Accepted::default()),
            text => Accepted::parse(&text.cannot("read", &path)?, &path),
        }
    }

    /// An entry holds only while the number of twins does, or else its id may have moved to another twin.
    pub fn get(&self, mutant: &Mutant) -> Option<&Acceptance> {
        let entry = &self.entries.get(&mutant.id)?.entry;
        (entry.twins == mutant.twins).then_some(&entry.acceptance)
    }

    /// In order of id.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values().map(|commented| &commented.entry)
    }

    /// The entries that hold for none of these mutants.
    pub fn unmatched<'a>(&'a self, mutants: &[Mutant]) -> Vec<&'a Entry> {
        let present: BTreeSet<_> = mutants
            .iter()
            .map(|mutant| (&mutant.id, mutant.twins))
            .collect();
        self.entries()
            .filter(|entry| !present.contains(&(&entry.id, entry.twins)))
            .collect()
    }

    fn parse(text: &str, path: &Path) -> Result<Accepted> {
        let (mut accepted, mut comments, mut has_version) =
            (Accepted::default(), Vec::new(), false);
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        for (line, number) in text.split(['\n', '\r']).map(str::trim).zip(1..) {
            let at_line = |cause: String| fault!("{}:{number}: {cause}", path.display());
            if line.starts_with('#') {
                comments.push(line.to_owned());
                comments.dedup();
            } else if ["<<<<<<<", "|||||||", "=======", ">>>>>>>"]
                .iter()
                .any(|marker| line.starts_with(marker))
            {
                return Err(at_line(
                    "a merge conflict is unresolved: keep both sides' entries".into(),
                ));
            } else if let Some(version) = line.strip_prefix("version") {
                check_version(version.trim()).map_err(at_line)?;
                has_version = true;
                add_new(&mut accepted.header, mem::take(&mut comments));
            } else if !line.is_empty() {
                if !has_version {
                    return Err(at_line(format!(
                        "expected `version {VERSION}` before anything but comments"
                    )));
                }
                let entry = Entry::parse(line).map_err(at_line)?;
                accepted
                    .add(entry, mem::take(&mut comments))
                    .map_err(at_line)?;
            }
        }
        *(if has_version {
            &mut accepted.footer
        } else {
            &mut accepted.header
        }) = comments;
        Ok(accepted)
    }

    /// A merge may repeat an entry, which is fine as long as both say the same.
    fn add(&mut self, entry: Entry, comments: Vec<String>) -> Result<(), String> {
        let first = Commented {
            comments: Vec::new(),
            entry: entry.clone(),
        };
        let known = self.entries.entry(entry.id.clone()).or_insert(first);
        if known.entry != entry {
            return Err(format!(
                "an earlier line has another entry for {}: keep one of the two",
                entry.id
            ));
        }
        add_new(&mut known.comments, comments);
        Ok(())
    }
}

fn add_new(known: &mut Vec<String>, mut comments: Vec<String>) {
    comments.retain(|comment| !known.contains(comment));
    known.append(&mut comments);
}

fn check_version(version: &str) -> Result<(), String> {
    match version.parse() {
        Ok(VERSION) => Ok(()),
        Ok(newer) if newer > VERSION => Err(format!(
            "the list has format version {newer}, and this mutagen reads {VERSION}: update mutagen"
        )),
        _ => Err(format!("expected `version {VERSION}`")),
    }
}

impl Entry {
    fn parse(line: &str) -> Result<Entry, String> {
        // The reason comes last, so it may hold the separator.
        let fields: Vec<String> = line.splitn(7, '|').map(fold).collect();
        let [kind, id, twins, file, function, operator, reason @ ..] = &fields[..] else {
            return Err("expected `kind | id | twins | file | function | operator | reason`, or a `#` comment".into());
        };
        let acceptance = match (kind.as_str(), reason.concat().as_str()) {
            ("harmless", "") => {
                return Err("a harmless entry needs a reason, after one more `|`".into());
            }
            ("harmless", reason) => Acceptance::Harmless {
                reason: reason.to_owned(),
            },
            ("debt", "") => Acceptance::Debt,
            ("debt", _) => {
                return Err("debt takes no reason: put it in a `#` comment above the entry".into());
            }
            _ => return Err(format!("the kind is `{kind}`, not `harmless` or `debt`")),
        };
        if id.len() != 12 || !id.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Err(format!("the id is `{id}`, not twelve hexadecimal digits"));
        }
        Ok(Entry {
            id: MutantId(id.to_ascii_lowercase()),
            twins: twins
                .parse()
                .map_err(|_| format!("the number of twins is `{twins}`, not a whole number"))?,
            file: file.clone(),
            function: function.clone(),
            operator: operator.clone(),
            acceptance,
        })
    }
}

/// Puts the text on one line, with single spaces. A control character would make git take the file for binary.
fn fold(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// Only the command changes the list.
#[cfg(feature = "cli")]
mod edit {
    use super::*;
    use crate::source::Source;
    use std::fmt::{self, Display};

    const HEADER: &str = "\
# Mutants that no test detects and that this project accepts. `cargo mutagen accept` writes this file, and you may
# edit it. A comment stays with the entry below it.
#
#   kind | id | twins | file | function | operator | reason
#
# A `harmless` mutant is left out of the score. `debt` has no reason and counts in the score, but fails no run.
# `twins` counts the like mutants in the function. An entry goes stale when that number or its code changes, and
# `cargo mutagen accept --prune` removes it.";

    impl Accepted {
        pub fn save(&self, workspace_root: &Path) -> Result<()> {
            crate::files::write_atomically(&workspace_root.join(FILE_NAME), self.to_string())
        }

        /// Replaces any entry of that id and keeps its comments, but a mutant that is harmless never becomes debt.
        pub fn insert(&mut self, mutant: &Mutant, source: &Source, acceptance: Acceptance) {
            let acceptance = match acceptance {
                Acceptance::Debt => self.get(mutant).cloned().unwrap_or(Acceptance::Debt),
                Acceptance::Harmless { reason } => Acceptance::Harmless {
                    reason: fold_or(&reason, "(no reason)"),
                },
            };
            let field = |text: &str| fold(text).replace('|', "¦");
            let entry = Entry {
                id: mutant.id.clone(),
                twins: mutant.twins,
                file: field(&mutant.file),
                function: field(&mutant.function),
                operator: field(&mutant.operator),
                acceptance,
            };
            let change = || {
                format!(
                    "# {} => {}",
                    excerpt(source.slice(mutant.location)),
                    excerpt(&mutant.replacement)
                )
            };
            let comments = self
                .entries
                .remove(&mutant.id)
                .map_or_else(|| vec![change()], |old| old.comments);
            self.entries
                .insert(mutant.id.clone(), Commented { comments, entry });
        }

        /// Removes an entry with its comments, and tells whether there was one.
        pub fn remove(&mut self, id: &MutantId) -> bool {
            self.entries.remove(id).is_some()
        }
    }

    fn fold_or(text: &str, if_blank: &str) -> String {
        Some(fold(text))
            .filter(|text| !text.is_empty())
            .unwrap_or_else(|| if_blank.to_owned())
    }

    fn excerpt(code: &str) -> String {
        let code = fold_or(code, "(nothing)");
        match code.char_indices().nth(50) {
            Some((cut, _)) => format!("{}...", &code[..cut]),
            None => code,
        }
    }

    /// Sorted by place, so that branches which work on different code change different lines.
    impl Display for Accepted {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            let header = if self.header.is_empty() {
                HEADER
            } else {
                &self.header.join("\n")
            };
            writeln!(f, "{header}\nversion {VERSION}")?;
            let mut entries: Vec<_> = self.entries.values().collect();
            entries.sort_by_key(|Commented { entry, .. }| {
                (&entry.file, &entry.function, &entry.operator, &entry.id)
            });
            for Commented { comments, entry } in entries {
                writeln!(f)?;
                comments
                    .iter()
                    .try_for_each(|comment| writeln!(f, "{comment}"))?;
                writeln!(f, "{entry}")?;
            }
            if !self.footer.is_empty() {
                writeln!(f, "\n{}", self.footer.join("\n"))?;
            }
            Ok(())
        }
    }

    impl Display for Entry {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            let Entry {
                id,
                twins,
                file,
                function,
                operator,
                acceptance,
            } = self;
            let mutant = format!("{id} | {twins} | {file} | {function} | {operator}");
            match acceptance {
                Acceptance::Harmless { reason } => write!(f, "harmless | {mutant} | {reason}"),
                Acceptance::Debt => write!(f, "debt     | {mutant}"),
            }
        }
    }
}

#[cfg(all(test, feature = "cli"))]
mod tests {
    use super::*;
    use crate::source::{Location, Position, Source};

    const LIST: &str = "\
# Ours.
version 1

# a < b => a <= b
# Seen in review.
harmless | 00000000000b | 1 | src/a.rs | min | comparison | equal either way

debt     | 00000000000a | 2 | src/b.rs | max | comparison

# The end.
";

    fn parse(text: &str) -> Result<Accepted, String> {
        Accepted::parse(text, Path::new("list")).map_err(|error| error.to_string())
    }

    fn mutant(id: u64, twins: u32, file: &str, function: &str) -> Mutant {
        Mutant {
            id: MutantId(format!("{id:012x}")),
            file: file.into(),
            function: function.into(),
            operator: "comparison".into(),
            location: Location {
                start: Position { line: 1, column: 1 },
                end: Position { line: 2, column: 8 },
            },
            replacement: "a <= b".into(),
            twins,
        }
    }

    fn source() -> Source {
        Source::new("a\r\n    < b".into())
    }

    fn harmless(reason: &str) -> Acceptance {
        Acceptance::Harmless {
            reason: reason.into(),
        }
    }

    #[test]
    fn an_entry_holds_only_while_id_and_twins_agree() {
        let list = parse(LIST).unwrap();
        let mutants = [
            mutant(0xb, 1, "", ""),
            mutant(0xa, 3, "", ""),
            mutant(0xc, 1, "", ""),
        ];
        assert_eq!(
            mutants.each_ref().map(|it| list.get(it)),
            [Some(&harmless("equal either way")), None, None]
        );
        assert_eq!(
            list.unmatched(&mutants)
                .iter()
                .map(|entry| &entry.id)
                .collect::<Vec<_>>(),
            [&mutants[1].id]
        );
    }

    #[test]
    fn a_rewrite_sorts_entries_and_keeps_their_comments() {
        let mut list = parse(LIST).unwrap();
        let new = mutant(0xc, 1, "src/a.rs", "clamp");
        list.insert(&new, &source(), Acceptance::Debt);
        list.insert(
            &mutant(0xb, 1, "src/a.rs", "min"),
            &source(),
            harmless("a tie"),
        );
        let added = "version 1\n\n# a < b => a <= b\ndebt     | 00000000000c | 1 | src/a.rs | clamp | comparison\n";
        let edited = LIST.replace("equal either way", "a tie");
        assert_eq!(list.to_string(), edited.replace("version 1\n", added));
        assert_eq!([list.remove(&new.id), list.remove(&new.id)], [true, false]);
        assert_eq!(list.to_string(), edited);
    }

    #[test]
    fn debt_replaces_a_harmless_entry_only_once_that_is_stale() {
        let mut list = parse(LIST).unwrap();
        for (twins, expected) in [(1, harmless("equal either way")), (2, Acceptance::Debt)] {
            let mutant = mutant(0xb, twins, "src/a.rs", "min");
            list.insert(&mutant, &source(), Acceptance::Debt);
            assert_eq!(list.get(&mutant), Some(&expected));
        }
    }

    #[test]
    fn any_text_survives_saving_and_loading() {
        let root = tempfile::tempdir().unwrap();
        let mut list = Accepted::load(root.path()).unwrap();
        let mut odd = mutant(1, 1, "src/größe #1.rs", "<Flags<{ A | B }>>::get");
        odd.replacement = "ß\n".repeat(100);
        list.insert(&odd, &source(), harmless("a | b\r\n# größer\0\n======= "));
        list.insert(&mutant(2, 1, "", ""), &source(), harmless("\n"));
        list.save(root.path()).unwrap();
        let loaded = Accepted::load(root.path()).unwrap();
        assert_eq!(loaded.entries, list.entries);
        assert_eq!(loaded.to_string(), list.to_string());
        assert_eq!(loaded.get(&odd), Some(&harmless("a | b # größer =======")));
        assert_eq!(loaded.entries().next().unwrap().file, odd.file);
        assert!(
            loaded
                .to_string()
                .contains(&format!("\n# a < b => {}...\n", "ß ".repeat(25)))
        );
    }

    #[test]
    fn an_untidy_file_reads_like_a_clean_one() {
        for untidy in [
            format!("\u{feff}{}", LIST.replace('\n', "\r\n")),
            LIST.replace('\n', " \t\n\n  ").replace(" | ", "\t|"),
            LIST.lines()
                .map(|line| format!("{line}\n{line}\n"))
                .collect(),
            LIST.replace("# The end.", LIST),
            LIST.replace("\n\n", "\n").trim_end().to_owned(),
        ] {
            assert_eq!(parse(&untidy).unwrap().to_string(), LIST, "{untidy:?}");
        }
    }

    #[test]
    fn a_bad_line_is_refused_with_its_place_and_cause() {
        for (old, new, expected) in [
            (
                "version 1",
                "version 2",
                "list:2: the list has format version 2",
            ),
            ("version 1", "", "list:6: expected `version 1`"),
            (
                "# Seen in review.",
                "<<<<<<< HEAD",
                "list:5: a merge conflict",
            ),
            (
                "# Seen in review.",
                "Ask Kim.",
                "list:5: expected `kind | id",
            ),
            ("harmless", "fine", "list:6: the kind is `fine`"),
            (
                " | equal either way",
                "",
                "list:6: a harmless entry needs a reason",
            ),
            ("harmless", "debt", "list:6: debt takes no reason"),
            ("00000000000a", "000a", "list:8: the id is `000a`"),
            ("| 2 |", "| two |", "list:8: the number of twins is `two`"),
            (
                "00000000000a",
                "00000000000b",
                "list:8: an earlier line has another entry for 00000000000b",
            ),
        ] {
            let error = parse(&LIST.replace(old, new)).unwrap_err();
            assert!(error.starts_with(expected), "{error}");
        }
    }
}
