//! All that is particular to an operating system. Each system's module offers the same names.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
pub use linux::*;

#[cfg(not(target_os = "linux"))]
mod portable;
#[cfg(not(target_os = "linux"))]
pub use portable::*;

use std::io;
use std::path::Path;

/// The variable that tells a program where its dynamic libraries are.
pub const LIBRARY_PATH: &str = if cfg!(windows) {
    "PATH"
} else if cfg!(target_os = "macos") {
    "DYLD_FALLBACK_LIBRARY_PATH"
} else {
    "LD_LIBRARY_PATH"
};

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
