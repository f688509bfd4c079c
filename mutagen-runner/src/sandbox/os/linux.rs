//! Linux: Landlock, resource limits, a subreaper and inotify.

use landlock::{
    ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, path_beneath_rules,
};
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use rustix::process::{self, Pid, Resource, Rlimit, Signal, WaitOptions};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

const HARMLESS_DEVICES: &[&str] = &[
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts",
    "/dev/shm",
];

/// From here on, orphans among this process's descendants become its children, and none of them dumps core.
pub fn become_warden() {
    _ = process::set_child_subreaper(Some(process::getpid()));
    _ = process::setrlimit(
        Resource::Core,
        Rlimit {
            current: Some(0),
            maximum: Some(0),
        },
    );
}

/// Lets this thread and its children write only below these paths. False if the kernel cannot.
pub fn confine_writes(writable: &[PathBuf]) -> bool {
    let writes = AccessFs::from_write(ABI::V3);
    let paths = writable
        .iter()
        .map(PathBuf::as_path)
        .chain(HARMLESS_DEVICES.iter().map(Path::new));
    Ruleset::default()
        .handle_access(writes)
        .and_then(Ruleset::create)
        .and_then(|rules| rules.add_rules(path_beneath_rules(paths, writes)))
        .and_then(|rules| rules.restrict_self())
        .is_ok_and(|status| status.ruleset != RulesetStatus::NotEnforced)
}

/// Caps the heap of this process and of the children that it starts, or lifts the cap.
pub fn cap_memory(bytes: Option<u64>) {
    let maximum = process::getrlimit(Resource::Data).maximum;
    let current = bytes.into_iter().chain(maximum).min();
    _ = process::setrlimit(Resource::Data, Rlimit { current, maximum });
}

pub fn end_group(leader: u32) {
    if let Some(leader) = Pid::from_raw(leader.cast_signed()) {
        _ = process::kill_process_group(leader, Signal::KILL);
    }
}

/// Ends and reaps every child, and then their children as they are handed down, daemons included.
pub fn end_orphans() {
    while let Ok(exited) = process::wait(WaitOptions::NOHANG) {
        if exited.is_none() {
            children().for_each(|child| _ = process::kill_process(child, Signal::KILL));
            std::thread::sleep(Duration::from_micros(200));
        }
    }
}

fn children() -> impl Iterator<Item = Pid> {
    let own = std::process::id().to_string();
    fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(move |entry| {
            let process = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            (*statistics(&entry.path())?.get(1)? == own).then_some(process)
        })
}

/// The fields of `stat` after the program's name, which may hold anything.
fn statistics(process: &Path) -> Option<Vec<String>> {
    let stat = fs::read(process.join("stat")).ok()?;
    Some(
        String::from_utf8_lossy(&stat)
            .rsplit_once(')')?
            .1
            .split_whitespace()
            .map(String::from)
            .collect(),
    )
}

/// Of this process, and of the children that it has reaped.
pub fn processor_time() -> Duration {
    let fields = statistics(Path::new("/proc/self")).unwrap_or_default();
    let ticks: u64 = fields
        .iter()
        .skip(11)
        .take(4)
        .filter_map(|field| field.parse::<u64>().ok())
        .sum();
    Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second())
}

/// Notices changes in directories, at the cost of one system call.
pub struct Watch(OwnedFd);

impl Watch {
    pub fn new() -> io::Result<Watch> {
        Ok(Watch(inotify::init(
            CreateFlags::CLOEXEC | CreateFlags::NONBLOCK,
        )?))
    }

    pub fn add(&self, directory: &Path) -> io::Result<()> {
        let reads = WatchFlags::ACCESS | WatchFlags::OPEN | WatchFlags::CLOSE_NOWRITE;
        Ok(inotify::add_watch(&self.0, directory, WatchFlags::ALL_EVENTS - reads).map(drop)?)
    }

    /// Whether anything has changed since the last call.
    pub fn take_changes(&self) -> bool {
        let mut events = [0; 4096];
        std::iter::from_fn(|| rustix::io::read(&self.0, &mut events).ok()).count() > 0
    }
}
