//! A command to run, and how a run of one ends.

use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fmt::{self, Display};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

/// A command, apart from how it is run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Launch {
    /// The program, then its arguments.
    pub words: Vec<OsString>,
    /// Variables to set, or with `None` to remove. A later one overrides an earlier.
    pub variables: Vec<(OsString, Option<OsString>)>,
    pub directory: PathBuf,
}

impl Launch {
    pub fn new(program: impl Into<OsString>, directory: impl Into<PathBuf>) -> Launch {
        Launch {
            words: vec![program.into()],
            variables: Vec::new(),
            directory: directory.into(),
        }
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.push((name.into(), Some(value.into())));
    }

    /// Sets a variable, unless this command or the user's environment does.
    pub fn set_default(&mut self, name: &str, value: &str) {
        if std::env::var_os(name).is_none() {
            self.variables.insert(0, (name.into(), Some(value.into())));
        }
    }

    pub fn unset(&mut self, name: &str) {
        self.variables.push((name.into(), None));
    }

    pub fn add<Word: Into<OsString>>(&mut self, words: impl IntoIterator<Item = Word>) {
        self.words.extend(words.into_iter().map(Into::into));
    }

    pub fn command(&self) -> Command {
        let mut command = crate::sandbox::os::command(&self.words);
        command.current_dir(&self.directory);
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }
}

/// The words, for a POSIX shell. Variables are left out, since they may hold secrets.
impl Display for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words: Vec<_> = self.words.iter().map(|word| quoted(word)).collect();
        f.write_str(&words.join(" "))
    }
}

/// One word of POSIX shell.
pub fn quoted(word: &OsStr) -> Cow<'_, str> {
    let text = word.to_string_lossy();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/_-.:=".contains(c);
    match !text.is_empty() && text.chars().all(is_plain) {
        true => text,
        false => format!("'{}'", text.replace('\'', r"'\''")).into(),
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    Passed,
    Failed,
    /// With the signal, or on Windows the exception, in words.
    Crashed(String),
    OutOfSteps,
    /// One of its processes used more than the cap.
    OutOfMemory,
    /// With the time for which it had a processor.
    OutOfTime(Duration),
    /// It took no step for a while, but may yet have gone on.
    Stalled,
    /// Every thread was waiting, and nothing could have woken any.
    Deadlocked,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_quoted_where_a_shell_would_change_them() {
        let mut launch = Launch::new("/bin/t", ".");
        launch.add(["--exact", "", "it's $HOME"]);
        launch.set("SECRET", "1");
        assert_eq!(launch.to_string(), r"/bin/t --exact '' 'it'\''s $HOME'");
    }
}
