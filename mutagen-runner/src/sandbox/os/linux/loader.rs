//! Spares glibc's loader its search for the libraries of a program that has run before.
//!
//! With the `LD_LIBRARY_PATH` that cargo sets, that search takes some 160 calls, and to answer them
//! costs half as much again as a small test. But the loader first asks for a list of libraries to
//! load, and is given those that it found the last time, in the same order. A variable could do that
//! too, but the test would see it and hand it on.

use super::attempt::Touch;
use super::calls::Effect;
use super::seccomp::Answer;
use crate::system::digest;
use crate::system::process::Launch;
use rustix::fs::MemfdFlags;
use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const LIST: &str = "/etc/ld.so.preload";
const CACHE: &str = "/etc/ld.so.cache";
/// Every program needs it, and linkers name it last.
const C_LIBRARY: &str = "libc.so.6";

#[derive(Default)]
pub struct Loader {
    /// By a digest of all that the search depends on.
    lists: HashMap<u64, Arc<File>>,
    key: u64,
    stage: Stage,
}

#[derive(Default)]
enum Stage {
    Starting,
    /// With the libraries that it has found.
    Searching(Vec<PathBuf>),
    #[default]
    Over,
}

impl Loader {
    /// Call this before each command.
    pub fn expect(&mut self, launch: &Launch) {
        let program = Path::new(&launch.words[0]);
        let is_for_loader =
            |(name, _): &&(std::ffi::OsString, _)| name.as_bytes().starts_with(b"LD_");
        let variables: Vec<_> = launch.variables.iter().filter(is_for_loader).collect();
        self.key = digest::digest((
            program,
            digest::of_writing(program),
            &launch.directory,
            variables,
        ));
        self.stage = match program.is_absolute() && !Path::new(LIST).exists() {
            true => Stage::Starting,
            false => Stage::Over,
        };
    }

    /// The answer, if this call of the command's own program is only a step of the search. One that
    /// finds a library is more than that.
    pub fn answer(&mut self, Touch { path, effect, .. }: &Touch) -> Option<Answer> {
        let (is_list, list) = (path.as_os_str() == LIST, self.lists.get(&self.key));
        match (&mut self.stage, effect) {
            (Stage::Starting, Effect::Examine) if is_list => {
                self.stage = Stage::Searching(Vec::new());
                Some(list.map_or(Answer::GoOn, |_| Answer::Done))
            }
            (Stage::Searching(_), Effect::Read) if is_list => list.cloned().map(Answer::Open),
            (Stage::Searching(found), Effect::Read)
                if path.as_os_str() != CACHE && path.is_file() =>
            {
                // It passes over a library for another machine.
                found.retain(|earlier| earlier.file_name() != path.file_name());
                found.push(path.clone());
                if path.ends_with(C_LIBRARY) {
                    let new = list.is_none().then(|| write_list(found)).flatten();
                    self.lists
                        .extend(new.map(|list| (self.key, Arc::new(list))));
                    self.stage = Stage::Over;
                }
                None
            }
            (Stage::Searching(_), Effect::Read | Effect::Examine) => Some(Answer::GoOn),
            // Its variables may have it open files before that.
            (Stage::Starting, effect) if *effect != Effect::Execute => None,
            _ => {
                self.stage = Stage::Over;
                None
            }
        }
    }
}

fn write_list(libraries: &[PathBuf]) -> Option<File> {
    let mut list = File::from(rustix::fs::memfd_create("libraries", MemfdFlags::CLOEXEC).ok()?);
    for library in libraries {
        // The list has no way to quote these.
        let path = library
            .to_str()
            .filter(|path| !path.contains([' ', '\t', '\n', ':', '#', '$']))?;
        writeln!(list, "{path}").ok()?;
    }
    Some(list)
}
