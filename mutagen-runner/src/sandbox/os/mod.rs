//! All that is particular to an operating system. Only the Linux path is tested.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
pub use linux::*;

// Compiled on Linux too, so that it is at least checked.
#[cfg_attr(target_os = "linux", expect(dead_code))]
mod portable;
#[cfg(not(target_os = "linux"))]
pub use portable::*;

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

/// Starts the command as the leader of a process group, which Ctrl-C does not reach and which can be ended whole.
pub fn lead_group(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command
}

#[cfg(unix)]
pub fn link(target: &Path, at: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, at)
}

/// Links need a privilege here, so a file is copied.
#[cfg(windows)]
pub fn link(target: &Path, at: &Path) -> io::Result<()> {
    match at.with_file_name("").join(target) {
        file if file.is_file() => std::fs::copy(file, at).map(drop),
        _ => std::os::windows::fs::symlink_dir(target, at),
    }
}

/// The program and arguments that run a line of shell.
pub fn shell(line: &str) -> [&str; 3] {
    if cfg!(windows) {
        ["cmd", "/C", line]
    } else {
        ["sh", "-c", line]
    }
}

/// Gives the owner every right to a directory again.
pub fn unlock_directory(directory: &Path) {
    #[cfg(unix)]
    let _ = std::fs::set_permissions(
        directory,
        std::os::unix::fs::PermissionsExt::from_mode(0o755),
    );
}
