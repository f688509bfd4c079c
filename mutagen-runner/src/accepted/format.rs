//! The accepted list as text.

use super::{Acceptance, Accepted, Commented, Entry, Fingerprint};
use crate::model::error::{Result, fault};
use crate::model::mutant::MutantId;
use std::fmt::{self, Display};
use std::mem;
use std::path::Path;

const VERSION: u32 = 1;
const CONFLICT_MARKERS: [&str; 4] = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];
/// A fingerprint is a comment, so that a mutagen that does not know them still reads the list.
const FINGERPRINT: &str = "# fingerprint ";

const HEADER: &str = "\
# Mutants that no test detects and that this project accepts. `cargo mutagen accept` writes this
# file, and you may edit it. A comment stays with the entry below it.
#
#   kind | id | twins | file | function | operator | reason
#
# A `harmless` mutant is left out of the score. `debt` has no reason and counts in the score, but
# fails no run. `twins` counts the like mutants in the function. An entry goes stale when that
# number or its code changes, and `cargo mutagen accept --prune` removes it. By its fingerprint, an
# entry follows a function that is moved or renamed.";

pub fn parse(text: &str, path: &Path) -> Result<Accepted> {
    let mut reader = Reader::default();
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    for (line, number) in text.split(['\n', '\r']).zip(1..) {
        let at_line = |cause| fault!("{}:{number}: {cause}", path.display());
        reader.read(line.trim()).map_err(at_line)?;
    }
    match reader.has_version {
        true => reader.list.footer = reader.comments,
        false => reader.list.header = reader.comments,
    }
    Ok(reader.list)
}

#[derive(Default)]
struct Reader {
    list: Accepted,
    has_version: bool,
    /// These two wait for the entry below them.
    comments: Vec<String>,
    fingerprint: Option<Fingerprint>,
}

impl Reader {
    fn read(&mut self, line: &str) -> Result<(), String> {
        if let Some(fingerprint) = line.strip_prefix(FINGERPRINT).and_then(read_fingerprint) {
            self.fingerprint = Some(fingerprint);
        } else if line.starts_with('#') {
            self.comments.push(line.to_owned());
            self.comments.dedup();
        } else if CONFLICT_MARKERS.iter().any(|it| line.starts_with(it)) {
            return Err("a merge conflict is unresolved: keep both sides' entries".into());
        } else if let Some(version) = line.strip_prefix("version") {
            check_version(version.trim())?;
            self.has_version = true;
            add_new(&mut self.list.header, mem::take(&mut self.comments));
        } else if !line.is_empty() {
            if !self.has_version {
                return Err(format!(
                    "expected `version {VERSION}` before anything but comments"
                ));
            }
            self.add(read_entry(line)?)?;
        }
        Ok(())
    }

    /// A merge may repeat an entry, which is fine as long as both say the same.
    fn add(&mut self, entry: Entry) -> Result<(), String> {
        let first = Commented {
            comments: Vec::new(),
            fingerprint: None,
            entry: entry.clone(),
        };
        let known = self.list.entries.entry(entry.id.clone()).or_insert(first);
        if known.entry != entry {
            let id = entry.id;
            return Err(format!(
                "an earlier line has another entry for {id}: keep one of the two"
            ));
        }
        add_new(&mut known.comments, mem::take(&mut self.comments));
        known.fingerprint = self.fingerprint.take().or(known.fingerprint.take());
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

fn read_fingerprint(text: &str) -> Option<Fingerprint> {
    let (body, change) = text.split_once(' ')?;
    (is_digest(body) && is_digest(change)).then(|| Fingerprint {
        body: body.to_owned(),
        change: change.to_owned(),
    })
}

fn is_digest(text: &str) -> bool {
    text.len() == 12 && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

fn read_entry(line: &str) -> Result<Entry, String> {
    // The reason comes last, so it may hold the separator.
    let fields: Vec<String> = line.splitn(7, '|').map(one_line).collect();
    let [kind, id, twins, file, function, operator, reason @ ..] = &fields[..] else {
        let fields = "kind | id | twins | file | function | operator | reason";
        return Err(format!("expected `{fields}`, or a `#` comment"));
    };
    let acceptance = read_acceptance(kind, reason.concat())?;
    if !is_digest(id) {
        return Err(format!("the id is `{id}`, not twelve hexadecimal digits"));
    }
    let Ok(twins) = twins.parse() else {
        return Err(format!(
            "the number of twins is `{twins}`, not a whole number"
        ));
    };
    Ok(Entry {
        id: MutantId(id.to_ascii_lowercase()),
        twins,
        file: file.clone(),
        function: function.clone(),
        operator: operator.clone(),
        acceptance,
    })
}

fn read_acceptance(kind: &str, reason: String) -> Result<Acceptance, String> {
    match (kind, reason.is_empty()) {
        ("harmless", false) => Ok(Acceptance::Harmless { reason }),
        ("harmless", true) => Err("a harmless entry needs a reason, after one more `|`".into()),
        ("elsewhere", false) => Ok(Acceptance::Elsewhere { reason }),
        ("elsewhere", true) => Err("name the test that detects it, after one more `|`".into()),
        ("debt", true) => Ok(Acceptance::Debt),
        ("debt", false) => {
            Err("debt takes no reason: put it in a `#` comment above the entry".into())
        }
        _ => Err(format!(
            "the kind is `{kind}`, not `harmless`, `debt` or `elsewhere`"
        )),
    }
}

/// With single spaces. A control character would make git take the file for binary.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ")
}

/// Text for any field but the last.
pub fn field(text: &str) -> String {
    one_line(text).replace('|', "¦")
}

/// Sorted by place, so that branches which work on different code change different lines.
impl Display for Accepted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.header.is_empty() {
            true => writeln!(f, "{HEADER}")?,
            false => writeln!(f, "{}", self.header.join("\n"))?,
        }
        writeln!(f, "version {VERSION}")?;
        let mut entries: Vec<_> = self.entries.values().collect();
        entries.sort_by_key(|Commented { entry, .. }| {
            (&entry.file, &entry.function, &entry.operator, &entry.id)
        });
        for commented in entries {
            writeln!(f)?;
            for comment in &commented.comments {
                writeln!(f, "{comment}")?;
            }
            if let Some(Fingerprint { body, change }) = &commented.fingerprint {
                writeln!(f, "{FINGERPRINT}{body} {change}")?;
            }
            writeln!(f, "{}", commented.entry)?;
        }
        if !self.footer.is_empty() {
            writeln!(f, "\n{}", self.footer.join("\n"))?;
        }
        Ok(())
    }
}

impl Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = [&*self.file, &self.function, &self.operator].join(" | ");
        let mutant = format!("{} | {} | {place}", self.id, self.twins);
        match &self.acceptance {
            Acceptance::Harmless { reason } => write!(f, "harmless | {mutant} | {reason}"),
            Acceptance::Elsewhere { reason } => write!(f, "elsewhere | {mutant} | {reason}"),
            Acceptance::Debt => write!(f, "debt     | {mutant}"),
        }
    }
}
