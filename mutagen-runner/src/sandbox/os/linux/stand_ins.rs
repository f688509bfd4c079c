//! Tells whether a call would meet a stand-in for data that has not been copied.

use super::attempt::Attempt;
use std::fs;
use std::path::{Component, Path, PathBuf};

/// More links on one path than this are a loop.
const MOST_LINKS: usize = 40;

/// `stand_ins` have no link in them.
pub fn met_by(attempt: &Attempt, stand_ins: &[PathBuf]) -> Vec<PathBuf> {
    let mut met = Vec::new();
    for touch in attempt.touches.iter().filter(|_| !stand_ins.is_empty()) {
        let mut at = PathBuf::new();
        met.extend(first_on_the_way(&touch.path, &mut at, &mut 0, stand_ins).cloned());
        // They would move with the directory that holds them.
        let inside = stand_ins.iter().filter(|path| path.starts_with(&at));
        met.extend(inside.filter(|_| attempt.rename_flags.is_some()).cloned());
    }
    met
}

/// Follows a path from `at` as the kernel does, since it may lead into the data and out again.
fn first_on_the_way<'a>(
    path: &Path,
    at: &mut PathBuf,
    links: &mut usize,
    stand_ins: &'a [PathBuf],
) -> Option<&'a PathBuf> {
    for part in path.components() {
        match part {
            Component::ParentDir => _ = at.pop(),
            Component::CurDir => {}
            _ => at.push(part),
        }
        let mut met = stand_ins
            .iter()
            .find(|path| path.as_os_str() == at.as_os_str());
        if let (None, Component::Normal(_)) = (met, part)
            && let Ok(target) = fs::read_link(&at)
            && *links < MOST_LINKS
        {
            *links += 1;
            at.pop();
            met = first_on_the_way(&target, at, links, stand_ins);
        }
        if met.is_some() {
            return met;
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stand_in_is_met_by_any_path_that_passes_through_it() {
        let scratch = tempfile::tempdir().unwrap();
        let root = crate::system::files::canonical(&scratch).unwrap();
        for (link, target) in [
            ("link", "data/tool"),
            ("again", "link"),
            ("circle", "circle"),
        ] {
            std::os::unix::fs::symlink(target, root.join(link)).unwrap();
        }
        let stand_ins = [root.join("data")];
        for (path, is_met) in [
            ("data", true),
            ("src/../data/file", true),
            ("data/../src", true),
            ("again", true),
            (".", false),
            ("database", false),
            ("circle/data", false),
        ] {
            let met = first_on_the_way(&root.join(path), &mut PathBuf::new(), &mut 0, &stand_ins);
            assert_eq!(met.is_some(), is_met, "{path}");
        }
    }
}
