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
use rustix::fs::MemfdFlags;
use rustix::process::Pid;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

const LIST: &str = "/etc/ld.so.preload";
const CACHE: &str = "/etc/ld.so.cache";
/// Every program needs it, and linkers name it last, or else just before Rust's unwinder.
const C_LIBRARY: &str = "libc.so.6";
const UNWINDER: &str = "libgcc_s.so.1";
/// Each is an open file, and a test may make new programs without end.
const MOST_LISTS: usize = 64;

#[derive(Default)]
pub struct Loader {
    /// By a digest of all that the search depends on.
    lists: HashMap<u64, Arc<File>>,
    /// The processes of the current command whose loaders are at work.
    stages: HashMap<Pid, Stage>,
    /// The loader's variables in its first process. Where a test sets others, it may make libraries too.
    variables: Option<Vec<Vec<u8>>>,
}

enum Stage {
    Starting,
    Searching(Search),
}

struct Search {
    key: u64,
    /// What it is given, if its program has run before.
    list: Option<Arc<File>>,
    found: Vec<PathBuf>,
}

impl Loader {
    /// Call this before each command.
    pub fn expect(&mut self) {
        self.stages.clear();
        self.variables = None;
        if self.lists.len() > MOST_LISTS {
            self.lists.clear();
        }
    }

    /// The process is about to run another program.
    pub fn begin(&mut self, process: Pid) {
        self.stages.insert(process, Stage::Starting);
    }

    /// The answer, if this call is only a step of the search. One that finds a library is more than that.
    pub fn answer(&mut self, caller: Pid, touch: &Touch) -> Option<Answer> {
        let (stage, answer) = match (self.stages.remove(&caller)?, touch.effect) {
            (Stage::Starting, Effect::Examine) if touch.path.as_os_str() == LIST => {
                let key = self.key_of(caller).filter(|_| !touch.path.exists())?;
                let (list, found) = (self.lists.get(&key).cloned(), Vec::new());
                let answer = list.as_ref().map_or(Answer::GoOn, |_| Answer::Done);
                (Stage::Searching(Search { key, list, found }), Some(answer))
            }
            // Its variables may have it open files before that.
            (Stage::Starting, _) => (Stage::Starting, None),
            (Stage::Searching(mut search), _) if search.may_make(touch) => {
                let answer = self.step(&mut search, touch);
                (Stage::Searching(search), answer)
            }
            _ => return None,
        };
        self.stages.insert(caller, stage);
        answer
    }

    fn key_of(&mut self, process: Pid) -> Option<u64> {
        let own = PathBuf::from(format!("/proc/{process}"));
        let environment = fs::read(own.join("environ")).ok()?;
        let variables = environment.split(|&byte| byte == 0);
        let variables = variables.filter(|it| it.starts_with(b"LD_"));
        let mut variables = Vec::from_iter(variables.map(<[u8]>::to_vec));
        variables.sort();
        if *self.variables.get_or_insert_with(|| variables.clone()) != variables {
            return None;
        }
        let [program, directory] = ["exe", "cwd"].map(|link| fs::read_link(own.join(link)));
        let (program, directory) = (program.ok()?, directory.ok()?);
        let writing = digest::of_writing(&program);
        Some(digest::digest((program, writing, directory, variables)))
    }

    fn step(&mut self, search: &mut Search, Touch { path, effect, .. }: &Touch) -> Option<Answer> {
        if path.as_os_str() == LIST {
            return search.list.clone().map(Answer::Open);
        } else if *effect != Effect::Read || path.as_os_str() == CACHE || !path.is_file() {
            return Some(Answer::GoOn);
        }
        // It passes over a library for another machine.
        search.found.retain(|it| it.file_name() != path.file_name());
        search.found.push(path.clone());
        if search.list.is_none() && search.has(C_LIBRARY) {
            let list = write_list(&search.found);
            self.lists.extend(list.map(|it| (search.key, Arc::new(it))));
        }
        None
    }
}

impl Search {
    fn has(&self, library: &str) -> bool {
        self.found.iter().any(|path| path.ends_with(library))
    }

    /// False once the call may be the program's own.
    fn may_make(&self, Touch { path, effect, .. }: &Touch) -> bool {
        let is_for_unwinder = || path.ends_with(UNWINDER) && !self.has(UNWINDER);
        !effect.is_change() && (!self.has(C_LIBRARY) || is_for_unwinder())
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
