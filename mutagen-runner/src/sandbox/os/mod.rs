//! All that is particular to an operating system. Each system's module offers the same names.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
pub use linux::*;

#[cfg(all(unix, not(target_os = "linux")))]
mod unix;
#[cfg(all(unix, not(target_os = "linux")))]
pub use unix::*;

#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub use windows::*;

#[cfg(not(target_os = "linux"))]
mod lacking;
#[cfg(not(target_os = "linux"))]
pub use lacking::*;

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Command;

/// The variable that tells a program where its dynamic libraries are.
pub const LIBRARY_PATH: &str = if cfg!(windows) {
    "PATH"
} else if cfg!(target_os = "macos") {
    "DYLD_FALLBACK_LIBRARY_PATH"
} else {
    "LD_LIBRARY_PATH"
};

/// The words that come before a line of shell.
pub const SHELL: &[&str] = if cfg!(windows) {
    &["cmd", "/D", "/S", "/C"]
} else {
    &["sh", "-c"]
};

/// `words` are a program and its arguments.
pub fn command(words: &[OsString]) -> Command {
    let mut command = Command::new(&words[0]);
    // `cmd` does not undo the usual quoting. With `/S` it only takes off the outer quotes.
    #[cfg(windows)]
    if let Some((line, shell)) = words.split_last().filter(|(_, shell)| *shell == SHELL) {
        use std::os::windows::process::CommandExt;
        let line = format!("\"{}\"", line.display());
        command.args(&shell[1..]).raw_arg(line);
        return command;
    }
    command.args(&words[1..]);
    command
}

/// Says whether the file system took the link.
#[cfg(unix)]
pub fn link(target: &Path, at: &Path) -> io::Result<bool> {
    std::os::unix::fs::symlink(target, at).map(|()| true)
}

/// A symbolic link needs a privilege here, and a junction does not. It leads only to a directory, by
/// its absolute path, and only NTFS and ReFS have them.
#[cfg(windows)]
pub fn link(target: &Path, at: &Path) -> io::Result<bool> {
    match junction::create(target, at).is_ok() && at.is_symlink() {
        true => Ok(true),
        false => crate::system::files::remove(at).map(|()| false),
    }
}
