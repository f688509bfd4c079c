//! macOS confines a process, and all that it starts, by a profile. `sandbox-exec` makes the same call,
//! but as a system program it would drop the `DYLD_` variables.

use crate::system::files::canonical;
use std::ffi::{CString, c_char, c_int};
use std::io;
use std::path::PathBuf;

unsafe extern "C" {
    fn sandbox_init(profile: *const c_char, flags: u64, error: *mut *mut c_char) -> c_int;
}

/// The later of two rules holds. `ps` is a set-user-id program, which no sandbox may hold.
const RULES: &str = r#"(version 1)
(allow default)
(deny file-write*)
(allow process-exec (with no-sandbox) (literal "/bin/ps"))
(allow file-write* (regex #"^/dev/(null|zero|u?random|tty.*|ptmx|fd/.*|std.*|dtracehelper)$"))
"#;

/// It does nothing inside another sandbox, which the proof of confinement then shows.
pub fn confine_writes(files: &[PathBuf], builds: &[PathBuf]) -> io::Result<()> {
    let mut profile = RULES.to_owned();
    for path in files.iter().chain(builds).flat_map(canonical) {
        let path = path
            .to_string_lossy()
            .replace('\\', r"\\")
            .replace('"', "\\\"");
        profile += &format!("(allow file-write* (subpath \"{path}\"))\n");
    }
    let (profile, mut error) = (CString::new(profile)?, std::ptr::null_mut());
    // SAFETY: with no flags it reads the text as a profile, and writes only the pointer.
    unsafe { sandbox_init(profile.as_ptr(), 0, &mut error) };
    Ok(())
}
