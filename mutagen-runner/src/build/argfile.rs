//! rustc and rustdoc read `@FILE` as one argument on each of its lines. Cargo falls back on that
//! when a command is too long for the system.

use crate::model::error::{Context, Result};
use std::ffi::OsString;
use std::fs;
use std::path::Path;

/// In bytes. Every system takes a command of this length.
const LONGEST_PLAIN: usize = 24_000;

pub fn expand(words: &[OsString]) -> Result<Vec<String>> {
    let mut arguments = Vec::new();
    for word in words.iter().map(|word| word.to_string_lossy()) {
        match word.strip_prefix('@') {
            Some(file) => arguments.extend(
                fs::read_to_string(file)
                    .cannot("read", file)?
                    .lines()
                    .map(String::from),
            ),
            None => arguments.push(word.into_owned()),
        }
    }
    Ok(arguments)
}

/// The arguments, or else one that names `file`, which then holds them.
pub fn shorten(arguments: &[String], file: &Path) -> Result<Vec<String>> {
    let lines = arguments.join("\n");
    if lines.len() <= LONGEST_PLAIN || arguments.iter().any(|argument| argument.contains('\n')) {
        return Ok(arguments.to_vec());
    }
    fs::write(file, lines).cannot("write", file)?;
    Ok(vec![format!("@{}", file.display())])
}

/// The value of each `FLAG VALUE` and `FLAG=VALUE`.
pub fn values<'a>(arguments: &'a [String], flag: &'a str) -> impl Iterator<Item = &'a str> {
    let arguments_and_next = arguments.iter().zip(1..);
    arguments_and_next.filter_map(move |(argument, next)| match argument.strip_prefix(flag)? {
        "" => arguments.get(next).map(String::as_str),
        rest => rest.strip_prefix('='),
    })
}

/// Removes each `FLAG VALUE` and `FLAG=VALUE` whose value begins with `start`.
pub fn remove(arguments: &mut Vec<String>, flag: &str, start: &str) {
    while let Some(at) = arguments
        .windows(2)
        .position(|pair| pair[0] == flag && pair[1].starts_with(start))
    {
        arguments.drain(at..=at + 1);
    }
    arguments.retain(|argument| !argument.starts_with(&format!("{flag}={start}")));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_long_command_goes_into_a_file_and_it_reads_back_the_same() {
        let scratch = tempfile::tempdir().unwrap();
        for (length, count) in [(1, 2), (LONGEST_PLAIN, 1)] {
            let arguments = vec!["a b".to_owned(), "x".repeat(length)];
            let short = shorten(&arguments, &scratch.path().join("file")).unwrap();
            assert_eq!(short.len(), count);
            assert_eq!(
                expand(&short.iter().map(Into::into).collect::<Vec<_>>()).unwrap(),
                arguments
            );
        }
    }

    #[test]
    fn a_flag_is_read_and_removed_with_its_value_in_either_form() {
        let mut arguments = ["-C", "ab", "-C", "b", "-C=a", "a"]
            .map(String::from)
            .to_vec();
        assert_eq!(Vec::from_iter(values(&arguments, "-C")), ["ab", "b", "a"]);
        remove(&mut arguments, "-C", "a");
        assert_eq!(arguments, ["-C", "b", "a"]);
    }
}
