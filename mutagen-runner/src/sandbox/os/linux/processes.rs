//! Starting, bounding and ending a command with all that it starts.

use super::deadlock::Sleepers;
use rustix::process::{self, Pid, Resource, Rlimit, Signal, WaitOptions};
use std::cell::RefCell;
use std::collections::HashSet;
use std::io::Read;
use std::os::fd::AsRawFd;
use std::os::unix::fs::DirEntryExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;
use std::{fs, io};

/// From here on, orphans among this process's descendants become its children, and none of them
/// dumps core.
pub fn become_supervisor() {
    _ = process::set_child_subreaper(Some(process::getpid()));
    // Where dumps are piped to a crash reporter, the kernel ignores every limit but exactly 1. That
    // is also too small for a file.
    let limit = |bytes| Rlimit {
        current: Some(bytes),
        maximum: Some(bytes),
    };
    _ = process::setrlimit(Resource::Core, limit(1));
}

/// A value of `RLIMIT_RSS`, which Linux hands down to children and otherwise ignores.
const UNCAPPED: u64 = 1 << 62;

/// Frees this process, and those that it starts, from the supervisor's cap.
pub fn lift_memory_cap() {
    let (current, maximum) = (Some(UNCAPPED), process::getrlimit(Resource::Rss).maximum);
    _ = process::setrlimit(Resource::Rss, Rlimit { current, maximum });
}

/// A command, and every process that descends from it.
pub struct Group(Pid);

impl Group {
    pub fn spawn(mut command: Command) -> io::Result<(Group, Child)> {
        let leader = command.process_group(0).spawn()?;
        Ok((Group(Pid::from_child(&leader)), leader))
    }

    /// The memory that its largest process uses.
    pub fn memory(&self) -> u64 {
        let capped = descendants()
            .into_iter()
            .filter(|process| process.is_capped);
        capped
            .filter_map(|process| memory_of(process.id))
            .max()
            .unwrap_or(0)
    }

    pub fn end(&self) {
        _ = process::kill_process_group(self.0, Signal::KILL);
    }

    /// Ends and reaps every child, and then their children as they are handed down, daemons
    /// included. The leader must have been waited for.
    pub fn end_orphans(&self) {
        while let Ok(exited) = process::wait(WaitOptions::NOHANG) {
            if exited.is_none() {
                for orphan in descendants() {
                    _ = process::kill_process(orphan.id, Signal::KILL);
                }
                std::thread::sleep(Duration::from_micros(200));
            }
        }
    }

    /// Of this process, and of the children that it has reaped.
    pub fn processor_time(&self) -> Duration {
        let of = |whom| {
            // SAFETY: the structure is plain numbers.
            let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
            // SAFETY: the call fills in such a structure.
            unsafe { libc::getrusage(whom, &mut usage) };
            [usage.ru_utime, usage.ru_stime]
        };
        let times = [libc::RUSAGE_SELF, libc::RUSAGE_CHILDREN]
            .into_iter()
            .flat_map(of);
        times
            .map(|time| Duration::new(time.tv_sec as u64, 1000 * time.tv_usec as u32))
            .sum()
    }

    pub fn sleepers(&self) -> Option<Sleepers> {
        let processes: Vec<_> = descendants().iter().map(|process| process.id).collect();
        Sleepers::among(&processes)
    }
}

/// Reaps orphans meanwhile, as init would: a test may be waiting for one to go.
pub fn wait_for(leader: Child) -> ExitStatus {
    loop {
        match process::wait(WaitOptions::empty()) {
            Ok(Some((exited, status))) if exited == Pid::from_child(&leader) => {
                return ExitStatus::from_raw(status.as_raw());
            }
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(error) => panic!("only this thread waits for the command: {error}"),
        }
    }
}

/// All that is in a pipe, unless something could still write to it.
pub fn drain(pipe: &mut io::PipeReader) -> Option<Vec<u8>> {
    let (fd, events) = (pipe.as_raw_fd(), 0);
    let mut polled = libc::pollfd {
        fd,
        events,
        revents: 0,
    };
    // SAFETY: it is given one structure, and does not wait.
    unsafe { libc::poll(&mut polled, 1, 0) };
    let mut bytes = Vec::with_capacity(4096);
    (polled.revents & libc::POLLHUP != 0 && pipe.read_to_end(&mut bytes).is_ok()).then_some(bytes)
}

/// What it has written to, and so what no file could give back.
fn memory_of(process: Pid) -> Option<u64> {
    let of_thread = |thread: io::Result<fs::DirEntry>| {
        let status = fs::read(thread.ok()?.path().join("status")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let kibibytes = |name| {
            let line = status.lines().find_map(|line| line.strip_prefix(name))?;
            line.split_whitespace().next()?.parse::<u64>().ok()
        };
        ["RssAnon:", "RssShmem:", "VmSwap:"]
            .into_iter()
            .filter_map(kibibytes)
            .reduce(u64::saturating_add)
    };
    // A first thread that has exited tells nothing.
    let mut threads = fs::read_dir(format!("/proc/{process}/task")).ok()?;
    Some(threads.find_map(of_thread)? << 10)
}

struct Process {
    id: Pid,
    parent: Option<Pid>,
    started: u64,
    is_capped: bool,
}

impl Process {
    fn read(id: Pid) -> Option<Process> {
        let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
        // The second field is the program's name, which may hold anything.
        let after_name = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
        let field = |number: usize| {
            after_name
                .split_whitespace()
                .nth(number - 3)?
                .parse::<u64>()
                .ok()
        };
        Some(Process {
            id,
            parent: Pid::from_raw(field(4)? as i32),
            started: field(22)?,
            is_capped: field(25)? != UNCAPPED,
        })
    }
}

fn descendants() -> Vec<Process> {
    thread_local! {
        /// The entries of processes older than this one, which need not be read again. An id that
        /// is used anew gets another inode.
        static ELDERS: RefCell<HashSet<(Pid, u64)>> = RefCell::default();
    }
    let own = process::getpid();
    let birth = Process::read(own).map_or(0, |own| own.started);
    let younger = |entry: fs::DirEntry| {
        let id = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let is_known = ELDERS.with_borrow(|elders| elders.contains(&(id, entry.ino())));
        let process = (!is_known).then(|| Process::read(id))??;
        if process.started < birth {
            ELDERS.with_borrow_mut(|elders| elders.insert((id, entry.ino())));
        }
        Some(process)
    };
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let mut others: Vec<Process> = entries.filter_map(younger).collect();
    let (mut ids, mut found) = (vec![Some(own)], Vec::new());
    while let Some(at) = others.iter().position(|other| ids.contains(&other.parent)) {
        ids.push(Some(others[at].id));
        found.push(others.swap_remove(at));
    }
    found
}
