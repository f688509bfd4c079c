//! A place in the code, as an editor gives it.

use crate::model::error::Result;
use crate::select::choice::FileGlob;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub file: PathBuf,
    pub line: u32,
}

impl Place {
    /// Matches its file, which may be written from the workspace root or from any of `bases`.
    pub fn glob(&self, root: &Path, bases: &[&Path]) -> Result<FileGlob> {
        // An editor may have come to the file through a link, or by way of `..`.
        let real = crate::system::files::canonical(&self.file).unwrap_or_default();
        let (file, bases) = match real.strip_prefix(root) {
            Ok(relative) => (relative, &[][..]),
            Err(_) => (&*self.file, bases),
        };
        let name = file
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/");
        FileGlob::new(&globset::escape(&name), root, bases)
    }
}

impl FromStr for Place {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Place, Self::Err> {
        let (rest, last) = split_number(text).ok_or("expected FILE:LINE, such as src/lib.rs:42")?;
        // If a number comes before it, the last is a column.
        let (file, line) = split_number(rest).unwrap_or((rest, last));
        let file = file.into();
        Ok(Place { file, line })
    }
}

fn split_number(text: &str) -> Option<(&str, u32)> {
    let (rest, number) = text.rsplit_once(':')?;
    Some((rest, number.parse().ok()?))
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.display(), self.line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_has_a_line_and_may_have_a_column() {
        let read = |text: &str| text.parse::<Place>().map(|place| place.to_string()).ok();
        assert_eq!(read("src/lib.rs:42:7").as_deref(), Some("src/lib.rs:42"));
        assert_eq!(read(r"C:\a.rs:42").as_deref(), Some(r"C:\a.rs:42"));
        assert_eq!([read("src/lib.rs"), read("src/lib.rs:x")], [None, None]);
    }

    #[test]
    fn its_file_is_a_name_and_no_pattern() {
        let place: Place = "src/[id].rs:1".parse().unwrap();
        let glob = place.glob(Path::new("/nowhere"), &[]).unwrap();
        assert!(glob.matches("src/[id].rs") && !glob.matches("src/i.rs"));
    }
}
