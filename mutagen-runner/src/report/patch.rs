//! A mutant as a patch for `git apply`.

use crate::model::mutant::Mutant;
use crate::model::source::Source;
use similar::TextDiff;

/// `workspace_prefix` is the workspace's path below the repository's root: empty, or ending in `/`.
///
/// The patch applies from any directory of the repository that contains the file. From others git
/// skips it silently.
pub fn render(mutant: &Mutant, source: &Source, workspace_prefix: &str) -> String {
    let edited = source.edited(mutant.location, &mutant.replacement);
    between(source.text(), &edited, &mutant.file, workspace_prefix)
}

/// As [`render`], for any change to a file.
pub fn between(old: &str, new: &str, file: &str, workspace_prefix: &str) -> String {
    let [old_name, new_name] =
        ["a", "b"].map(|side| quote(&format!("{side}/{workspace_prefix}{file}")));
    let mut patch = format!("diff --git {old_name} {new_name}\n--- {old_name}\n+++ {new_name}\n");

    // similar would end a line at a lone carriage return, which git does not. So lines are split
    // and written here.
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let diff = TextDiff::from_slices(&old, &new);
    for hunk in diff.unified_diff().iter_hunks() {
        patch += &format!("{}\n", hunk.header());
        for change in hunk.iter_changes() {
            let ending = if change.value().ends_with('\n') {
                ""
            } else {
                "\n\\ No newline at end of file\n"
            };
            patch += &format!("{}{}{ending}", change.tag(), change.value());
        }
    }
    patch
}

/// Spells a name as a C string if it could otherwise be misread.
fn quote(name: &str) -> String {
    let is_special = |c: char| c.is_ascii_control() || matches!(c, '"' | '\\');
    if !name.contains(|c| c == ' ' || is_special(c)) {
        return name.to_owned();
    }
    let escape = |c| {
        if is_special(c) {
            format!("\\{:03o}", u32::from(c))
        } else {
            c.to_string()
        }
    };
    format!("\"{}\"", name.chars().map(escape).collect::<String>())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::model::mutant::MutantId;
    use crate::model::source::{Location, Position};
    use std::fs;
    use std::process::Command;

    /// Has git apply, in `directory`, the patch that turns `1 + 2` into `replacement`.
    fn assert_applies(text: &str, replacement: &str, prefix: &str, file: &str, directory: &str) {
        let position = |offset: usize| {
            let lines: Vec<_> = text[..offset].split('\n').collect();
            Position {
                line: lines.len() as u32,
                column: lines[lines.len() - 1].chars().count() as u32 + 1,
            }
        };
        let (start, end) = (text.find('1').unwrap(), text.find('2').unwrap() + 1);
        let mutant = Mutant {
            id: MutantId("000000000000".into()),
            file: file.into(),
            function: "f".into(),
            operator: "arithmetic".into(),
            location: Location {
                start: position(start),
                end: position(end),
            },
            replacement: replacement.into(),
            twins: 1,
        };
        let root = tempfile::tempdir().unwrap();
        let (path, patch) = (
            root.path().join(prefix).join(file),
            root.path().join("mutant.patch"),
        );
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        fs::write(&patch, render(&mutant, &Source::new(text.into()), prefix)).unwrap();
        for (arguments, directory) in [
            (["init", "-q"], ""),
            (["apply", patch.to_str().unwrap()], directory),
        ] {
            let mut git = Command::new("git");
            git.args(arguments).current_dir(root.path().join(directory));
            let output = git
                .env_clear()
                .env("PATH", std::env::var_os("PATH").unwrap())
                .output()
                .unwrap();
            assert!(
                output.status.success(),
                "{text:?} in {file}: {}",
                String::from_utf8_lossy(&output.stderr)
            );
        }
        assert_eq!(
            fs::read_to_string(path).unwrap(),
            [&text[..start], replacement, &text[end..]].concat()
        );
    }

    #[test]
    fn git_applies_a_patch_whatever_the_line_endings() {
        for text in [
            "a\nb\nc\nd\n1 + 2\ne\nf\ng\nh\n",
            "a\r\n1\r\n    + 2\r\nb\r\n",
            "// a\rb\n/* \r */ 1 + 2\n// c\r",
            "\u{feff}1 + 2\n",
            "a\n1 + 2",
            "1 + 2\nb",
            "1 + 2",
        ] {
            for replacement in ["1 - 2", "{\n    0\n}", ""] {
                assert_applies(text, replacement, "", "lib.rs", "");
            }
        }
    }

    #[test]
    fn git_applies_a_patch_whatever_the_file_is_called() {
        for file in ["two words.rs", "größe.rs", "größe 2.rs", "\"a\"\t\\b.rs"] {
            assert_applies("1 + 2\n", "1 - 2", "", file, "");
        }
    }

    #[test]
    fn a_patch_applies_from_every_directory_above_its_file() {
        for directory in ["", "sub", "sub/dir", "sub/dir/src"] {
            assert_applies("1 + 2\n", "1 - 2", "sub/dir/", "src/lib.rs", directory);
        }
    }
}
